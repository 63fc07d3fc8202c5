"""A Bayes net from a file, queried from Python."""

import os
from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import lcm
from pathlib import Path

from symbayes.algebra.elimination import Net, Variable
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.bif import Conditional, load_bif


class Network:
    """`states` and `parents` describe each variable, parents first."""

    def __init__(self, tables: Iterable[Conditional]) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self.parents: dict[str, tuple[str, ...]] = {}
        self._net = Net()
        self._variables: dict[str, Variable] = {}
        self._keys: dict[str, dict[str, int]] = {}
        for table in tables:
            self._add(table)

    def _add(self, table: Conditional) -> None:
        name = table.variable
        self.states[name], self.parents[name] = table.states, table.parents
        variable = self._variables[name] = self._net.variable(name, table.states)
        self._keys[name] = {state: variable.key(index) for index, state in enumerate(table.states)}
        scale = lcm(*{cell.denominator for row in table.rows.values() for cell in row})
        cells = {}
        for given, row in table.rows.items():
            key = sum(self._keys[parent][state] for parent, state in zip(table.parents, given, strict=True))
            for index, cell in enumerate(row):
                cells[key | variable.key(index)] = cell.numerator * (scale // cell.denominator)
        self._net.define([variable], [self._variables[parent] for parent in table.parents], cells, scale)

    def query(self, variable: str, evidence: Mapping[str, object] | None = None) -> dict[str, Fraction]:
        """The exact probability of each state of `variable`, given the states of others."""
        asked, seen, key = self._variable(variable), 0, 0
        for name, state in (evidence or {}).items():
            seen |= self._variable(name).mask
            keys = self._keys[name]
            if str(state) not in keys:
                hint = did_you_mean(str(state), keys)
                raise SymbayesError(f"{name} has no state {state}: its states are {', '.join(keys)}.{hint}")
            key |= keys[str(state)]
        weights = self._net.proportional(asked.mask, seen, key)
        total = sum(weights.values())
        if not total:
            raise SymbayesError("The evidence has probability 0, so a probability given it is undefined.")
        return {state: Fraction(weights.get(key, 0), total) for state, key in self._keys[variable].items()}

    def _variable(self, name: str) -> Variable:
        if name not in self._variables:
            raise SymbayesError(f"The network has no variable {name}.{did_you_mean(str(name), self._variables)}")
        return self._variables[name]

    def __repr__(self) -> str:
        return f"<Network of {len(self.states)} variables>"


def load_network(path: str | os.PathLike[str]) -> Network:
    """Reads a BIF file."""
    return Network(load_bif(Path(path)))
