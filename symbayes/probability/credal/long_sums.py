"""The many independent terms of a sum as one variable, whose table is the convolution of theirs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from math import lcm, prod
from operator import or_
from typing import TYPE_CHECKING, Any

from symbayes.algebra.convolution import Weights, convolution
from symbayes.algebra.elimination import NetVariable, Potential
from symbayes.probability.credal.exact import exact
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.tree import ZERO, Add, Alias, Div, Mul, Name, Neg, Node, Rel, node
from symbayes.syntax.walk import literal

if TYPE_CHECKING:
    from symbayes.probability.credal.formula_net import FormulaNet

FEW_TERMS = 12  # which are added one at a time


class LongSums:
    """Those in the formulas of one query.

    Terms are taken together if each is a function of a variable on which nothing else in the query depends, and they
    have the same parents and stand in the same sums. They are then independent given those parents.
    """

    def __init__(self, net: FormulaNet, formulas: Sequence[Node]) -> None:
        self.net, self.bases = net, net.space.bases
        self.sums: dict[Node, list[Node]] = {}
        self.uses: dict[str, list[tuple[Node | None, Node]]] = defaultdict(list)  # each as a sum and its term
        if any(len(self.bases(each)) > FEW_TERMS for each in formulas):
            for formula in formulas:
                self._survey(formula)
        self.groups = self._groups() if self.sums else {}

    def _survey(self, formula: Node) -> None:
        if formula in self.sums:
            return
        if len(self.bases(formula)) <= FEW_TERMS:
            for name in self.bases(formula):
                self.uses[name].append((None, formula))
            return
        if terms := self._terms_of(formula):
            self.sums[formula] = terms
        for part in terms or formula.children():
            if terms and len(bases := self.bases(part)) == 1:
                self.uses[bases[0]].append((formula, part))
            else:
                self._survey(part)

    def _terms_of(self, formula: Node) -> list[Node]:
        """Those of a sum, or of the difference of two long sides that are compared."""
        match formula:
            case Add():
                return list(_terms(formula))
            case Rel((left, right), (_,)) if min(len(self.bases(left)), len(self.bases(right))) > FEW_TERMS:
                sides = [*_terms(left)], [*_terms(right, Fraction(-1))]
                return [*sides[0], *sides[1]] if all(each[1:] for each in sides) else []
        return []

    def _groups(self) -> dict[Node, Node]:
        """For each term that is taken with others, the variable that they make."""
        net, variables = self.net, {name: self.net.variables[Name(name)] for name in self.uses}
        tables = net.ancestral(sum(each.mask for each in variables.values()))
        own = {each.children: each for each in tables}
        parents = reduce(or_, (each.scope ^ each.children for each in tables))
        alike: dict[Hashable, dict[Node, Potential]] = defaultdict(dict)
        for name, uses in self.uses.items():
            (term, *others), sums = {term for _, term in uses}, [each for each, _ in uses]
            table = own.get(variables[name].mask)
            if table and not (others or None in sums or table.children & parents) and len({*sums}) == len(sums):
                alike[table.scope ^ table.children, *map(id, sums)][term] = table
        made = ((terms, self._variable(terms)) for terms in alike.values() if len(terms) > 1)
        return {term: variable for terms, variable in made if variable for term in terms}

    def _variable(self, terms: dict[Node, Potential]) -> Node | None:
        """None unless each term is always a fraction. The alias keeps it apart from the sum of its variables."""
        net, label = self.net, Alias(Add(tuple(terms)), Add(tuple(terms)))
        if label in net.variables:
            return label
        tables = list(terms.values())
        try:
            values = [self._values(term, net.members(table.children)[0]) for term, table in terms.items()]
        except Undefined:
            return None
        if not all(type(each) is Fraction for own in values for each in own.values()):
            return None
        unit = lcm(*{each.denominator for own in values for each in own.values()})
        parents = net.members(tables[0].scope ^ tables[0].children)
        rows = {}
        for row in map(sum, product(*(each.keys.values() for each in parents))):
            weights: list[Weights] = [defaultdict(int) for _ in tables]
            for found, own, table in zip(weights, values, tables, strict=True):
                for key in (key for key in own if row | key in table.cells):
                    found[int(own[key] * unit)] += table.cells[row | key]
            rows[row] = convolution(weights)
        totals = sorted({total for each in rows.values() for total in each})
        made = net.variables[label] = net.variable(label, [Fraction(total, unit) for total in totals])
        keys = dict(zip(totals, made.keys.values(), strict=True))
        cells = {row | keys[total]: weight for row, each in rows.items() for total, weight in each.items()}
        net.define(parents, [made], cells, prod(table.scale for table in tables))
        return label

    @staticmethod
    def _values(term: Node, variable: NetVariable) -> dict[int, Any]:
        return {key: exact(term, {variable.label.id: value}) for value, key in variable.keys.items()}

    def convolved(self, formula: Node) -> Node:
        """With each group of terms as its one variable."""
        if not self.groups or len(self.bases(formula)) <= FEW_TERMS:
            return formula
        if formula not in self.sums:
            return formula.map(self.convolved)
        terms = self.sums[formula]
        parts = (*dict.fromkeys(self.groups[each] for each in terms if each in self.groups),)
        parts += tuple(self.convolved(each) for each in terms if each not in self.groups)
        total = Add(parts) if parts[1:] else parts[0]
        return Rel((total, ZERO), formula.ops) if isinstance(formula, Rel) else total


def _terms(formula: Node, times: Fraction = Fraction(1)) -> Iterator[Node]:
    """With brackets multiplied out, where they have a number before them."""
    match formula:
        case Add(terms):
            yield from (each for term in terms for each in _terms(term, times))
        case Neg(inner):
            yield from _terms(inner, -times)
        case Div(inner, bottom) if number := literal(bottom):
            yield from _terms(inner, times / number)
        case Mul((first, inner)) if number := literal(first):
            yield from _terms(inner, times * number)
        case _:
            yield formula if times == 1 else Neg(formula) if times == -1 else Mul((node(times), formula))
