"""A Bayes net from a file, queried from Python."""

import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path

from symbayes.algebra.elimination import Net, NetVariable, key_of
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.bif import Conditional, load_bif


class Network:
    """`states` and `parents` describe each variable, parents first."""

    def __init__(self, tables: Sequence[Conditional]) -> None:
        self.states = {table.variable: table.states for table in tables}
        self.parents = {table.variable: table.parents for table in tables}
        self._net = Net()
        self._variables = {name: self._net.variable(name, states) for name, states in self.states.items()}
        for table in tables:
            parents, own = list(map(self._variable, table.parents)), self._variable(table.variable)
            rows = ((key_of(parents, given), row) for given, row in table.rows.items())
            cells = {given | key: cell for given, row in rows for key, cell in zip(own.keys.values(), row, strict=True)}
            self._net.define(parents, [own], cells)

    def query(self, variable: str, evidence: Mapping[str, object] | None = None) -> dict[str, Fraction]:
        """The exact probability of each state of `variable`, given the states of others."""
        asked, seen, key = self._variable(variable), 0, 0
        for name, state in (evidence or {}).items():
            observed = self._variable(name)
            if str(state) not in observed.keys:
                hint = did_you_mean(str(state), observed.values)
                raise SymbayesError(f"{name} has no state {state}: its states are {', '.join(observed.values)}.{hint}")
            seen, key = seen | observed.mask, key | observed.keys[str(state)]
        weights = self._net.proportional(asked.mask, seen, key)
        if not (total := sum(weights.values())):
            raise SymbayesError("The evidence has probability 0, so a probability given it is undefined.")
        return {state: Fraction(weights.get(key, 0), total) for state, key in asked.keys.items()}

    def _variable(self, name: str) -> NetVariable:
        if name not in self._variables:
            raise SymbayesError(f"The network has no variable {name}.{did_you_mean(str(name), self._variables)}")
        return self._variables[name]

    def __repr__(self) -> str:
        return f"<Network of {len(self.states)} variables>"


def load_network(path: str | os.PathLike[str]) -> Network:
    """Reads a BIF file."""
    return Network(load_bif(Path(path)))
