"""Expectations over the laws whose values cannot be listed, each integrated given its arguments."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

import sympy
from sympy.core.relational import Relational

from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.integrals import Unworkable, given
from symbayes.algebra.regions.region import linear_in
from symbayes.algebra.signs import Facts, facts_in, holds
from symbayes.distributions.integration import Moment, expectation, range_of
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.probability.credal.exact import (
    NEVER,
    Quantity,
    Values,
    bound,
    exact,
    expression,
    quantity,
    total,
    written,
)
from symbayes.probability.credal.space import Space
from symbayes.syntax.chances import both, conjuncts, negated
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Keyword, Name, Node, Rel, call
from symbayes.syntax.walk import mentions, names

_MOST_TERMS = 200


class Integrator:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.conditions: dict[Expr, None] = {}  # on the symbols, which the values so far rest on
        self.facts = cache(self._facts)

    def pending(self, variables: Iterable[str], fixed: Iterable[str] = ()) -> list[str]:
        """The unlisted variables among these and their arguments, parents first."""
        wanted = set(variables).difference(fixed)
        for name in reversed(self.space.unlisted):
            if name in wanted:
                wanted |= set(self.space.arguments[name]).difference(fixed)
        return [name for name in self.space.unlisted if name in wanted]

    def mean(self, formula: Node, events: Sequence[Node], values: Values) -> Quantity:
        """E[formula · 1(events)], where `values` fixes every listed variable that matters."""
        formula, events = bound(formula, values), conjuncts(*(bound(event, values) for event in events))
        if NEVER in events:
            return Fraction(0)
        laws = {name: self.space.law_given(name, values) for name in self.pending(names(formula, *events), values)}
        for k, event in enumerate(events):
            if case := self._general_value(event, laws):
                others = (*events[:k], *events[k + 1 :])
                return case[1] * self.mean(formula, others, {**values, **case[0]})
            if cases := self._few_values(event, laws):
                return total(mass * self.mean(formula, events, {**values, **case}) for case, mass in cases)
            if self._few_values(negated(event), laws):
                others = (*events[:k], *events[k + 1 :])
                return self.mean(formula, others, values) - self.mean(formula, (*others, negated(event)), values)
        body, condition = expression(formula, {}), _in_intervals(expression(both(events), {}))
        if merged := self.as_one_normal(body, condition, laws):
            condition, law = merged[:2]
            laws = {names(law.variable)[0]: law}
        body *= sympy.Piecewise((1, condition), (0, True))
        while laws:
            body = self.moment(body, laws.pop(next(reversed(laws))), laws).value
        return quantity(self._main_case(body))

    def _main_case(self, value: Expr) -> Expr:
        """Where a value has cases in the symbols, as P(X > t) has at t = 0: the richest, with its conditions noted."""
        value = sympy.piecewise_fold(value) if value.has(sympy.Piecewise) else value
        if not value.is_Piecewise or any(name.name in self.space.random for name in value.free_symbols):
            return value
        k = max(range(len(value.args)), key=lambda place: sympy.count_ops(value.args[place].expr))
        needed = sympy.And(value.args[k].cond, *(~earlier.cond for earlier in value.args[:k])).to_nnf()
        if not all(each.is_Relational for each in sympy.And.make_args(needed)):
            raise Unworkable("the answer has several cases. Say with `assume` where the symbols lie")
        self.conditions |= dict.fromkeys(sympy.And.make_args(needed))
        return self._main_case(value.args[k].expr)

    def moment(self, body: Expr, law: Law, outer: dict[str, Law]) -> Moment:
        """Over one law, with the `outer` variables held fixed."""
        known = [each for other in outer.values() for each in (*other.ranges, *other.support)]
        known += [call("integer", other.variable) for other in outer.values() if other.discrete]
        for fact in (fact for each in law.ranges if mentions(each, outer) for fact in facts_in(each)):
            # The end of a range may be reached, since one point of a continuous argument has no weight.
            if not holds(replace(fact, op=">=") if fact.op == ">" else fact, self.facts(tuple(known))):
                raise Unworkable(f"an argument of {plain(law.written)} may be out of its range")
        found = expectation(body, law, given(self.facts((*known, *law.ranges)), *self.conditions))
        if any(name.name in self.space.random for each in found.conditions for name in each.free_symbols):
            raise Unworkable("the integral may diverge for some values of another variable")
        self.conditions |= dict.fromkeys(found.conditions)
        return found

    def _facts(self, relations: tuple[Node, ...]) -> Facts:
        return self.space.known.plus(fact for each in relations for fact in facts_in(each))

    def _general_value(self, event: Node, laws: dict[str, Law]) -> tuple[Values, Quantity] | None:
        """For the event X = k with a symbol k, that value and its mass, on condition that the law allows it."""
        match event:
            case Rel((Name(name), level), ("=",)) if name in laws and names(level) and not self.space.bases(level):
                law, case = laws[name], {name: to_sympy(level)}
                if law.discrete and law.density and not self.space.bases(law.written, name):
                    allowed = (to_sympy(bound(each, case)) for each in (*law.support, call("integer", law.variable)))
                    self.conditions |= dict.fromkeys(allowed)
                    return case, exact(law.density, case)
        return None

    def _few_values(self, event: Node, laws: dict[str, Law]) -> list[tuple[Values, Quantity]]:
        """Where an event such as X + Y = 5 bounds a sum of counts, the values of its first term, with their masses."""
        inside = [name for name in laws if name in names(event)]
        if not isinstance(event, Rel) or len(inside) < 2 or not all(laws[name].discrete for name in inside):
            return []
        terms = linear_in(to_sympy(event.terms[0] - event.terms[1]), set(map(symbol, inside)))
        if terms is None or not all(each.is_Rational for each in terms.values()) or symbol(inside[0]) not in terms:
            return []
        level, law = terms.pop(None, 0), laws[inside[0]]
        way = sympy.sign(terms[to_sympy(law.variable)])
        is_ceiling = event.ops[0] in ("=", *(("<", "<=") if way > 0 else (">", ">=")))
        if not is_ceiling or self.space.bases(law.written, inside[0]):
            return []
        lows = {symbol(name): range_of(Name(name), laws[name].support, self.facts(()), True).low for name in inside}
        if not all(way * terms[x] > 0 and lows[x].is_Integer for x in terms):
            return []
        room = -(level + sum(terms[x] * lows[x] for x in terms)) / terms[to_sympy(law.variable)]
        if room > _MOST_TERMS or law.density is None:
            return []
        cases = [{inside[0]: Fraction(int(lows[to_sympy(law.variable)]) + k)} for k in range(max(0, int(room)) + 1)]
        allowed = [{exact(each, case) for each in law.support} for case in cases]
        return [
            (case, Fraction(0) if False in tests else exact(law.density, case))
            for case, tests in zip(cases, allowed, strict=True)
        ]

    def as_one_normal(self, body: Expr, condition: Expr, laws: dict[str, Law]) -> tuple[Expr, Law, Expr] | None:
        """An event about one linear form in independent normals: the event and the law with the first variable standing
        for that form, and the form."""
        xs = [symbol(name) for name in laws]
        is_plain = all(
            law.written.name == "Normal" and not set(names(law.written)) & set(laws) for law in laws.values()
        )
        relations = sorted(condition.atoms(Relational), key=str)
        if len(xs) < 2 or not is_plain or body.has(*xs) or not relations:
            return None
        lines = [linear_in(each.lhs - each.rhs, set(xs)) or {} for each in relations]
        if not all(set(xs) <= line.keys() for line in lines):
            return None
        slopes = {x: lines[0][x] for x in xs}
        if slopes[xs[0]].could_extract_minus_sign():
            slopes = {x: -slope for x, slope in slopes.items()}
        changed = {}
        for relation, line in zip(relations, lines, strict=True):
            scale = line[xs[0]] / slopes[xs[0]]
            if not all(is_zero(line[x] - scale * slopes[x]) for x in xs):
                return None
            changed[relation] = relation.func(scale * xs[0], -line.get(None, 0), evaluate=False)
        means = {x: self.moment(x, laws[x.name], {}).value for x in xs}
        spread = sum(slopes[x] ** 2 * self.moment((x - means[x]) ** 2, laws[x.name], {}).value for x in xs)
        arguments = written(sum(slopes[x] * means[x] for x in xs)), Keyword("var", written(spread))
        law = build_law(Call("Normal", arguments), (Name(xs[0].name),))
        return condition.xreplace(changed), law, sum(slopes[x] * x for x in xs)


def _in_intervals(condition: Expr) -> Expr:
    """With each polynomial inequality in one variable, such as X^2 < 1, solved for it."""
    solved = {}
    for relation in condition.atoms(Relational):
        gap = relation.lhs - relation.rhs
        if len(gap.free_symbols) == 1 and gap.is_polynomial() and sympy.degree(gap, *gap.free_symbols) > 1:
            solved[relation] = relation.as_set().as_relational(*gap.free_symbols)
    return condition.xreplace(solved)
