"""Variables of which only means, variances and covariances are stated.

Those are the unknowns, one set for each outcome of the listed variables that appear with them. Any set with a positive
semidefinite covariance matrix belongs to some distribution, so nothing more constrains them.
"""

from itertools import combinations, groupby

import sympy

from symbayes.algebra.bridge import Expr, symbol
from symbayes.algebra.integrals import Unworkable
from symbayes.model.symbols import components
from symbayes.probability.credal.chain_graph import ChainGraph, mutual_sets
from symbayes.probability.credal.exact import Quantity, Values, expression, quantity
from symbayes.probability.credal.parameters import Constraints
from symbayes.probability.credal.variables import formulas_in
from symbayes.syntax.tree import Name, Node, Operator
from symbayes.syntax.walk import walk

_MOST_CORRELATED = 6


class SecondMoments:
    def __init__(self, graph: ChainGraph, constraints: Constraints) -> None:
        self.space = space = graph.space
        self.constraints, self.vague = constraints, space.vague
        parts = (part for root in (*space.facts, space.asked) for part in walk(root) if isinstance(part, Operator))
        together = space.variables(part for part in parts if set(self.vague) & set(space.bases(part)))
        self.context = [name for name in space.values if name in together]
        self.independent: list[set[str]] = []
        for structure in graph.structures:
            members = [each.id for each in structure.members if isinstance(each, Name) and each.id in self.vague]
            if set(self.vague) & set(space.variables(formulas_in([structure]))):
                if self.context or structure.given or len(members) < len(structure.members):
                    raise self.needs_ranges()
                self.independent += map(set, mutual_sets(structure, members))
        if space.problem.network:
            raise self.needs_ranges()
        for given in space.assignments(self.context):
            self._require_semidefinite(given)

    def needs_ranges(self) -> Unworkable:
        name = self.vague[0]
        return Unworkable(f"{name} may take values that the facts never name. Declare them: {name} in {{...}}")

    def mean(self, formula: Node, values: Values) -> Quantity:
        """Of a polynomial, given the values of the context."""
        given = {name: values[name] for name in self.context}
        body, xs = expression(formula, values), [symbol(name) for name in self.vague]
        if not body.is_polynomial(*xs):
            raise self.needs_ranges()
        terms = sympy.Poly(body, *xs).terms()
        return quantity(sympy.Add(*(scale * self._monomial(powers, given) for powers, scale in terms)))

    def _monomial(self, powers: tuple[int, ...], given: Values) -> Expr:
        factors = [name for name, power in zip(self.vague, powers, strict=True) for _ in range(power)]
        are_independent = any(set(factors) <= group for group in self.independent)
        groups = [[*same] for _, same in groupby(factors)] if are_independent else [factors]
        if any(len(group) > 2 for group in groups):
            raise self.needs_ranges()
        means = (sympy.Mul(*(self._unknown("E", (name,), given) for name in group)) for group in groups)
        covariances = (self._covariance(group[0], group[1], given) if len(group) == 2 else 0 for group in groups)
        return sympy.Mul(*map(sympy.Add, means, covariances))

    def _unknown(self, kind: str, variables: tuple[str, ...], given: Values) -> Expr:
        return self.constraints.unknown(Operator(kind, tuple(map(Name, variables)), self.space.events_of(given)))

    def _covariance(self, first: str, second: str, given: Values) -> Expr:
        if first == second:
            return self._unknown("Var", (first,), given)
        if any({first, second} <= group for group in self.independent):
            return sympy.S.Zero
        return self._unknown("Cov", tuple(sorted((first, second), key=self.vague.index)), given)

    def _matrix(self, variables: list[str], given: Values) -> sympy.Matrix:
        return sympy.Matrix([[self._covariance(row, column, given) for column in variables] for row in variables])

    def _require_semidefinite(self, given: Values) -> None:
        pairs = (pair for pair in combinations(self.vague, 2) if self._covariance(*pair, given))
        for members in components([*([name] for name in self.vague), *pairs]):
            group = [name for name in self.vague if name in members]
            if len(group) > _MOST_CORRELATED:
                raise Unworkable(f"more than {_MOST_CORRELATED} variables may be correlated with each other")
            for name in group:
                self._unknown("E", (name,), given)
            for chosen in (each for size in range(len(group)) for each in combinations(group, size + 1)):
                self.constraints.require(self._matrix(list(chosen), given).det("berkowitz").expand(), ">=")
