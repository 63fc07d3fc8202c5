"""Distributions of formulas in finite variables, by elimination. A long sum is built up one term at a time."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from math import lcm, prod

import sympy
from sympy.polys.rings import sring

from symbayes.algebra.elimination import Net, Stage, Variable, Weight, mask_of
from symbayes.limits import LIMITS, counted
from symbayes.probability.credal.exact import Quantity, exact, quantity
from symbayes.probability.credal.space import SampleSpace
from symbayes.probability.credal.tables import Key, Table
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.tree import Add, Call, Logic, Mul, Name, Node

Joiner = Callable[[tuple[Node, ...]], Node]
_TABULATED = 64  # a formula with no more cases than this is worked out case by case


class Outcomes:
    """Where a formula is undefined its value is None."""

    def __init__(self, space: SampleSpace, tables: Iterable[Table]) -> None:
        self.space, self.net = space, Net()
        self.variables: dict[Node, Variable] = {}
        self.meanings: dict[Variable, Node] = {}
        self.tables = list(tables)
        self._places: dict[Variable, dict[Value, int]] = {}
        for table, (weights, scale) in zip(self.tables, _cleared(self.tables), strict=True):
            children = [self._variable(Name(name), space.values[name]) for name in table.children]
            parents = [self.variables[Name(name)] for name in table.parents]
            keys = (
                self._key(parents, given) | self._key(children, own) for given, row in table.rows.items() for own in row
            )
            self.net.define(children, parents, dict(zip(keys, weights, strict=True)), scale)

    def distribution(
        self, formulas: Sequence[Node], events: Sequence[Node] = (), stages: list[Stage] | None = None
    ) -> dict[Key, Quantity]:
        """The probability that the formulas have each set of values and all the events happen, if it is not 0."""
        kept = [self.variable(self.space.expanded(each)) for each in formulas]
        evidence: dict[Variable, Value] = {}
        doubtful = []
        for event in conjuncts(*map(self.space.expanded, events)):
            found = self.space.literal(event)
            variable, value = (self.variables[Name(found[0])], found[1]) if found else (self.variable(event), True)
            if None in variable.values:
                doubtful.append(variable)
            elif value not in self._places[variable] or evidence.setdefault(variable, value) != value:
                return {}
        key = self._key(evidence, evidence.values())
        cells, scale = self.net.joint(mask_of((*kept, *doubtful)), mask_of(evidence), key, stages)
        found_cells = {}
        for cell, weight in sorted(cells.items(), key=lambda item: [item[0] & each.mask for each in kept]):
            truths = [variable.value(cell) for variable in doubtful]
            if weight and False not in truths:
                if None in truths:
                    raise Undefined("an event that is not defined for every outcome")
                found_cells[tuple(variable.value(cell) for variable in kept)] = ratio(weight, scale)
        return found_cells

    def variable(self, formula: Node) -> Variable:
        """Adds the formula to the net if it is not there."""
        if formula in self.variables:
            return self.variables[formula]
        bases = self.space.bases(formula)
        if len(bases) <= 1 or self.space.size(bases) <= _TABULATED:
            return self._tabulated(formula, formula, {name: self.variables[Name(name)] for name in bases})
        parts = list(formula.children())
        if len(parts) > 2 and (join := _joiner(formula)):
            made = self.variable(join(tuple(parts[:2])))
            for k in range(3, len(parts) + 1):
                made = self._joined(join, parts[:k], made)
            return made
        holes = {part: Name(f"#{k}") for k, part in enumerate(parts) if self.space.bases(part)}
        inputs = {hole.id: self.variable(part) for part, hole in holes.items()}
        return self._tabulated(formula, formula.map(lambda part: holes.get(part, part)), inputs)

    def _joined(self, join: Joiner, parts: list[Node], earlier: Variable) -> Variable:
        formula = join(tuple(parts))
        inputs = {"#0": earlier, "#1": self.variable(parts[-1])}
        return self.variables.get(formula) or self._tabulated(formula, join((Name("#0"), Name("#1"))), inputs)

    def _tabulated(self, formula: Node, rule: Node, inputs: dict[str, Variable]) -> Variable:
        parents = list(dict.fromkeys(inputs.values()))
        size = prod(len(parent.values) for parent in parents)
        LIMITS.require("cells", size, f"Exact inference would need a table of {counted(size)} cells")
        places = {name: parents.index(variable) for name, variable in inputs.items()}
        results = {}
        for values in product(*(parent.values for parent in parents)):
            try:
                case = {name: values[place] for name, place in places.items() if values[place] is not None}
                result = exact(rule, case) if len(case) == len(places) else None
            except Undefined:
                result = None
            results[self._key(parents, values)] = result
        distinct = list(dict.fromkeys(results.values()))
        made = self._variable(
            formula, sorted(distinct) if all(type(each) is Fraction for each in distinct) else distinct
        )
        self.net.define([made], parents, {key | self._places[made][each]: 1 for key, each in results.items()}, 1)
        return made

    def _variable(self, formula: Node, values: Sequence[Value]) -> Variable:
        made = self.variables[formula] = self.net.variable(f"#{len(self.variables)}", values)
        self.meanings[made] = formula
        self._places[made] = {value: made.key(index) for index, value in enumerate(values)}
        return made

    def _key(self, variables: Iterable[Variable], values: Iterable[Value]) -> int:
        return sum(self._places[variable][value] for variable, value in zip(variables, values, strict=True))


def _joiner(formula: Node) -> Joiner | None:
    """What builds a formula of this kind from its parts, if their grouping does not matter."""
    match formula:
        case Add() | Mul():
            return type(formula)
        case Logic("and" | "or" as op):
            return partial(Logic, op)
        case Call("min" | "max" as name):
            return partial(Call, name)
    return None


def ratio(weight: Weight, scale: Weight) -> Quantity:
    if isinstance(weight, int) and isinstance(scale, int):
        return Fraction(weight, scale)
    top, bottom = (sympy.Integer(each) if isinstance(each, int) else each.as_expr() for each in (weight, scale))
    return quantity(top / bottom)


def _cleared(tables: Sequence[Table]) -> list[tuple[list[Weight], Weight]]:
    """Each table's cells over a common denominator: whole numbers, or polynomials where it has symbols."""
    found: list[tuple[list[Weight], Weight]] = []
    for table in tables:
        cells = [each for row in table.rows.values() for each in row.values()]
        if all(isinstance(each, Fraction) for each in cells):
            scale = lcm(*{each.denominator for each in cells})
            found.append(([each.numerator * (scale // each.denominator) for each in cells], scale))
        else:
            pairs = [sympy.S(each).as_numer_denom() for each in cells]
            belows = {below for _, below in pairs}
            scale = sympy.Integer(lcm(*(int(below) for below in belows if below.is_Integer)))
            scale *= sympy.Mul(*(below for below in belows if not below.is_Integer))
            found.append(([above * (scale / below) for above, below in pairs], scale))
    symbolic = [each for cells, scale in found if not isinstance(scale, int) for each in (*cells, scale)]
    if not symbolic:
        return found
    polynomials = dict(zip(symbolic, sring([*symbolic, sympy.Dummy()], domain=sympy.QQ)[1], strict=False))
    return [
        (cells, scale) if isinstance(scale, int) else ([polynomials[each] for each in cells], polynomials[scale])
        for cells, scale in found
    ]
