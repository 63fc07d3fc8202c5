"""Variables of which only means, variances and covariances are stated.

Those are the unknowns, one set for each outcome of the listed variables that appear with them. Any set with a positive
semidefinite covariance matrix belongs to some distribution, so nothing more constrains them.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import combinations, product

import sympy

from symbayes.algebra.bridge import Expr, symbol
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions.region import linked
from symbayes.probability.credal.exact import Quantity, Values, expression, quantity
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.tables import Constraints
from symbayes.syntax.tree import Name, Node, Operator
from symbayes.syntax.walk import walk

_MOST_CORRELATED = 6


class Moments:
    def __init__(self, layout: Layout, constraints: Constraints) -> None:
        self.space = space = layout.space
        self.constraints, self.vague = constraints, space.vague
        parts = (part for root in (*space.facts, *space.asked) for part in walk(root) if isinstance(part, Operator))
        together = {name for part in parts if set(self.vague) & set(space.bases(part)) for name in space.bases(part)}
        self.context = [name for name in space.values if name in together]
        self.independent: list[set[str]] = []
        for structure in layout.structures:
            if layout.variables_in([structure]).isdisjoint(self.vague):
                continue
            members = [each.id for each in structure.members if isinstance(each, Name) and each.id in self.vague]
            if self.context or structure.given or len(members) < len(structure.members):
                raise self.needs_ranges()
            self.independent += map(set, [members] if structure.kind == "independent" else combinations(members, 2))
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
        distinct = set(factors)
        if len(distinct) > 1 and any(distinct <= group for group in self.independent):
            return sympy.Mul(*(self._product([name] * factors.count(name), given) for name in distinct))
        return self._product(factors, given)

    def _product(self, factors: list[str], given: Values) -> Expr:
        if len(factors) > 2:
            raise self.needs_ranges()
        means = sympy.Mul(*(self._unknown("E", (name,), given) for name in factors))
        return means + self._covariance(factors[0], factors[1], given) if len(factors) == 2 else means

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
        xs = {symbol(name) for name in self.vague}
        ties = [symbol(a) + symbol(b) for a, b in combinations(self.vague, 2) if self._covariance(a, b, given)]
        for members, _ in linked([*xs, *ties], xs):
            group = [name for name in self.vague if symbol(name) in members]
            if len(group) > _MOST_CORRELATED:
                raise Unworkable(f"more than {_MOST_CORRELATED} variables may be correlated with each other")
            for name in group:
                self._unknown("E", (name,), given)
            for chosen in (each for size in range(len(group)) for each in combinations(group, size + 1)):
                self.constraints.require(self._matrix(list(chosen), given).det("berkowitz").expand(), ">=")

    def outcomes(self, given: Values, point: Mapping[Expr, Expr]) -> Iterator[tuple[dict[str, Expr], Expr]]:
        """A finite distribution with the moments at `point`: the means plus L·Z, where the covariance is L·D·Lᵀ and
        the Z are independent, with two values each and variances D."""
        rest, columns = self._matrix(self.vague, given).xreplace(point), []
        for k in range(len(self.vague)):
            if spread := sympy.simplify(rest[k, k]):
                column, up = rest[:, k] / spread, Fraction(k + 2, 3)
                rest -= spread * column * column.T
                share = spread / (spread + up**2)
                columns.append([(up * column, share), (-spread / up * column, 1 - share)])
        means = sympy.Matrix([self._unknown("E", (name,), given).xreplace(point) for name in self.vague])
        for chosen in product(*columns):
            values = sum((shift for shift, _ in chosen), means)
            yield dict(zip(self.vague, values, strict=True)), sympy.Mul(*(share for _, share in chosen))
