"""The logarithm of a likelihood whose rows have weights, or fall into cases with shares such as y and 1 - y.

A share stays in one piece, so that the rows with y = 0 have the total Σ(1 - y)x, and not Σx - Σxy.
"""

from collections.abc import Iterator

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Aggregate, Expr, opaque, symbols_of, to_sympy
from symbayes.algebra.equality import gammas_cancelled
from symbayes.algebra.factoring import factored
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import log_of, size
from symbayes.algebra.signs import Fact, Facts, follows, sign
from symbayes.algebra.statistics import over
from symbayes.algebra.sums import joined, normal_form, statistics_in
from symbayes.estimation.context import EstimationContext
from symbayes.model.cases import bounds_by_case, labels_in
from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.syntax import tree
from symbayes.syntax.tree import Node

_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


class Shares:
    """Those of the model's laws that have weights or cases."""

    def __init__(self, context: EstimationContext) -> None:
        self.context, model = context, context.model
        laws = (law for law in model.observations if law.density)
        self.laws = [law for law in laws if law.weight != tree.ONE or model.cases(law)[1:]]
        factors = (each for law in self.laws for case in model.cases(law) for each in _factors(case.share))
        weights = (each for law in self.laws for each in _factors(law.weight) if isinstance(each, tree.Add))
        self.symbols = {each: self._symbol(each) for each in (*factors, *weights)}
        self.sums = {atom: self._opened(each) for each, atom in self.symbols.items() if isinstance(each, tree.Add)}
        context.weights |= {*map(_as_read, self.symbols), *(f for law in self.laws for f in _factors(law.weight))}
        context.weights -= {tree.ONE}

    def _symbol(self, share: Node) -> Expr:
        return self.context.convert(share) if isinstance(share, tree.Indexed | tree.Num) else opaque(_as_read(share))

    def _opened(self, share: Node) -> Expr:
        if isinstance(share, tree.Add):
            return sum_of(*map(self._opened, share.terms))
        if isinstance(share, tree.Neg):
            return -self._opened(share.operand)
        return opaque(share) if isinstance(share, tree.Call) else self.context.convert(share)

    def facts(self, known: Facts) -> Iterator[Fact]:
        in_cases = {
            each for law in self.laws for case in self.context.model.cases(law) for each in _factors(case.share)
        }
        for share, atom in self.symbols.items():
            if not atom.is_number and (share in in_cases or sign(to_sympy(share), known).nonnegative):
                yield Fact(atom, ">=")

    def logarithm(self, law: Law, facts: Facts) -> Expr:
        """Of the law's part of the likelihood. What all the cases have in common stands once, with no share."""
        terms = []
        for case in self.context.model.cases(law):
            density = gammas_cancelled(self.context.convert(case.density))
            known = facts if sign(density, facts).nonnegative else facts.assuming(density, ">=")
            logarithm = joined(normal_form(log_of(density, known), self.context.unknowns, known))
            terms.append(self._product(law.weight * case.share) * logarithm)
        shares = {atom for each in (*self.symbols.values(), *self.sums.values()) for atom in symbols_of(each)}
        parts = linear_parts(sum_of(*terms), lambda atom: atom not in shares, powers=False)
        body = joined({core: self._shortest(coefficient) for core, coefficient in parts.items()})
        return over("sum", body, law.span) if law.span else body

    def is_partial(self, statistic: Aggregate) -> bool:
        """Whether it runs over the rows of one case only."""
        factors = sympy.Mul.make_args(statistic.body)
        return any(part.is_Piecewise or part in self.symbols.values() for part in factors)

    def together(self, coefficient: Expr) -> Expr:
        """With Σy + Σ(1 - y) as n: a share is multiplied out where its rows are added to others."""
        opened = {
            each: joined({_total(each, core): scale for core, scale in self._spread(each).items()})
            for each in statistics_in(coefficient)
            if each.op == "sum" and each.body.has(*self.sums)
        }
        other = sympy.expand_mul(coefficient.xreplace(opened)) if opened else coefficient
        is_mixed = any(not each.body.has(*self.sums) for each in statistics_in(coefficient))
        return other if is_mixed or len(statistics_in(other)) < len(statistics_in(coefficient)) else coefficient

    def _spread(self, statistic: Aggregate) -> dict[Expr, Expr]:
        return linear_parts(statistic.body.xreplace(self.sums), lambda _: True, powers=False)

    def _product(self, share: Node) -> Expr:
        return product_of(*(self.symbols[f] if f in self.symbols else self.context.convert(f) for f in _factors(share)))

    def _shortest(self, coefficient: Expr) -> Expr:
        for atom, meaning in self.sums.items():
            other = sympy.expand_mul(coefficient.xreplace({atom: meaning}))
            coefficient = other if size(other) < size(coefficient) else coefficient
        return coefficient


def _as_read(share: Node) -> Node:
    """1 - 1(c > 3) as 1(c <= 3)."""
    match share:
        case tree.Add((tree.ONE, tree.Neg(tree.Call("indicator", (tree.Rel(terms, (op,)),))))) if op in _OPPOSITES:
            return tree.call("indicator", tree.Rel(terms, (_OPPOSITES[op],)))
    return share


def _total(like: Aggregate, body: Expr) -> Expr:
    return like.size if body == 1 else like.of(body)


def _factors(share: Node) -> tuple[Node, ...]:
    return share.factors if isinstance(share, tree.Mul) else (share,)


def with_bounds_by_case(model: Model, with_prior: bool) -> Iterator[Node]:
    """The model's facts. An upper end that a label chooses bounds y x in every row, if it is not below 0."""
    labels = labels_in(model.observations, model.assumed)
    for fact in (facts := model.facts(with_prior)):
        laws = model.observations if fact in model.supports else ()
        pairs = [pair for law in laws for pair in bounds_by_case(fact, law, labels, model.unknown_names)]
        if pairs and all(follows(tree.relation(end, ">=", 0), Facts.of(facts)) for _, end in pairs):
            yield from (tree.relation(value, "<=", end) for value, end in pairs)
        else:
            yield fact


def signs_of_totals(form: dict[Expr, Expr], facts: Facts) -> Iterator[Fact]:
    """Σw - Σwx is not negative if w(1 - x) is not."""
    for coefficient in form.values():
        sums = [each for each in statistics_in(coefficient) if each.op == "sum"]
        marks = {each: sympy.Dummy() for each in sums}
        scales = linear_parts(coefficient.xreplace(marks), {*marks.values()}.__contains__)
        if sums[1:] and scales.keys() == {*marks.values()} and len({each.args[1:] for each in sums}) == 1:
            body = factored(sum_of(*(scales[mark] * each.body for each, mark in marks.items())))
            if side := sign(body, facts).side:
                yield Fact(side * coefficient, ">=")
