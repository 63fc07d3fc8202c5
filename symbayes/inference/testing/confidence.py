"""A confidence interval: the values that the two-sided test does not reject."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, opaque, to_sympy
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.equality import canonical
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.intervals import inside, range_of
from symbayes.algebra.inversion import inverses
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import Fact, Facts, essential, holds, is_integer, sign
from symbayes.derivation.builder import Builder, NoAnswer, integrating, unsolved
from symbayes.derivation.step import Step
from symbayes.distributions.distribution import bounds_of
from symbayes.inference.answer import Answer
from symbayes.inference.estimators import at_estimates
from symbayes.inference.levels import share, tails
from symbayes.inference.likelihood import is_plain, require_unknown
from symbayes.inference.monotone_maps import carried_over
from symbayes.inference.testing.choosing import exact_pivot
from symbayes.inference.testing.hypotheses import Hypotheses, restriction, unknowns_in
from symbayes.inference.testing.likelihood_ratio import best_fit, ranges_of
from symbayes.inference.testing.pivots import VARIABLE, Pivot, is_symmetric, quantile, tail_of
from symbayes.inference.testing.wilks import deviance, require_inside
from symbayes.model.families.law import Law
from symbayes.model.families.tails import POINT, law_in
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    Alias,
    Call,
    Choice,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    SetEnd,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import mentions, names, substitute, walk, without_hats

_PROFILE = say(
    "This is the profile-likelihood interval. It is approximate: it rests on Wilks' theorem for large samples."
)
_HELD = Name("_statistic")


def confidence(work: Builder, asked: Call) -> Answer:
    context = work.context
    typed, low, high = tails(work, asked)
    target = without_hats(context.problem.defined(typed))
    require_unknown(context, asked.name, target)
    first, *others = (each for each in context.model.unknowns if mentions(target, names(each)))
    with integrating(asked):
        found = _Inversion(work, target if others else first, low, high).answer()
    if others or target == first:
        return found
    assert found.bounds is not None
    where = range_of(first, (each for each in ranges_of(context) if len(names(each)) == 1), context.sampling_facts)
    return replace(found, bounds=carried_over(work, target, first, where, found.bounds, context.interior_facts))


class _Inversion:
    """`value` stands for each value of the target in turn."""

    def __init__(self, work: Builder, target: Node, low: Node, high: Node) -> None:
        self.work, self.context, self.target, self.levels = work, work.context, target, (low, high)
        own = f"{names(target)[0]}_0" if isinstance(target, Name) else "v" if isinstance(target, Pow) else "d"
        self.value = self.context.fresh(own, "d", "d_0")
        self.x, self.outer = to_sympy(self.value), work
        self.work = work.branch(keeping_needs=True)
        null = equal(target, self.value)
        at_null = restriction(self.work, [null], null)[0]
        self.stated = Hypotheses(null, relation(target, "!=", self.value), (null,), at_null, 1)
        if sign(to_sympy(target), self.context.interior_facts).positive:
            self.work.require([Fact(self.x, ">")], self.context.facts)
        self.domain = self._domain()
        self.inverting = Step(
            say("The interval holds each value {} for which the test of {} does not reject.", self.value, null)
        )

    @property
    def facts(self) -> Facts:
        return self.context.interior_facts.plus(self.work.needs)

    def answer(self) -> Answer:
        work = self.work
        work.add(self.inverting)
        found = self._exact(pivot[0]) if (pivot := exact_pivot(work, self.stated)) else self._profile()
        self.outer.add(*work.finished(work.conditions()))
        self.outer.require((fact for fact in work.needs if not fact.expr.has(self.x)), self.context.sampling_facts)
        self.outer.search, self.outer.remarks = work.search, work.remarks
        return found

    def _domain(self) -> tuple[Node, ...]:
        """Where the value may lie: between bounds, and where the model's other needs of it hold for every index."""
        context = self.context
        there = Facts.of(context.put(each, self.stated.at_null) for each in ranges_of(context)).all
        own = (fact for fact in (*self.work.needs, *there) if fact.op in (">", ">=") and fact.expr.has(self.x))
        alone = (fact for fact in own if not unknowns_in(context, fact.expr))
        needs = dict.fromkeys(Fact(essential(factored(fact.expr), context.facts), fact.op) for fact in alone)
        relations = {fact: relation(context.tree(fact.expr), fact.op, 0) for fact in needs}
        where = range_of(self.value, (relations[f] for f in needs if not context.span_of(f.expr)), context.facts)
        box = bounds_of(context, self.value, replace(where, restriction=sympy.S.One))
        others = (
            relation(Reduction("min", context.tree(fact.expr), span), fact.op, 0) if span else relations[fact]
            for fact in needs
            for span in [context.span_of(fact.expr)]
            if not holds(Fact(fact.expr, ">="), inside(self.x, where, context.facts, False))
        )
        whole = [call("integer", self.value)] * is_integer(to_sympy(self.target), context.facts)
        return (*whole, *box, *others)

    def _estimate(self) -> Node:
        return at_estimates(self.work, self.context.neat(to_sympy(self.target).xreplace(best_fit(self.work).values)))

    def _profile(self) -> Answer:
        work, (low, high) = self.work, self.levels
        limit = call("quantile", call("ChiSquared", 1), share(work, high - low))
        kept = relation(Alias(self.context.fresh("G", "W"), self._deviance()), "<=", limit)
        work.step(say("By Wilks' theorem that is nearly χ², so keep the values at which it is at most {}.", limit))
        ends = [SetEnd(op, self.value, kept, self.domain, self._estimate()) for op in ("min", "max")]
        return Answer(None, remark=_PROFILE, is_approximate=True, bounds=(ends[0], ends[1]))

    def _deviance(self) -> Node:
        """For every value in the range. If the maximiser's formula holds only for some, a search takes its place."""
        require_inside(self.work, self.stated)
        facts, attempt = self.facts, self.work.branch(keeping_needs=True)
        with suppress(NoAnswer):
            twice = deviance(attempt, self.stated)
            new = (fact for fact in attempt.needs if fact.expr.has(self.x) and fact not in self.work.needs)
            if all(fact.op == "!=" or holds(Fact(fact.expr, ">="), facts) for fact in new):
                self.work.merge(attempt, self.context.sampling_facts)
                return twice
        return deviance(self.work, self.stated, by_search=True)

    def _exact(self, pivot: Pivot) -> Answer:
        self.work.quote()
        null = pivot.at(self.context, self.stated.at_null, self.facts)
        if not pivot.way:
            raise unsolved("The values of {} that are not rejected need not form an interval.", self.target)
        ends = None
        if self.value.id not in names(null.law.written, *null.law.support):
            with suppress(Unworkable):
                ends = self._by_quantiles(null)
        is_pivoted, known = bool(ends), len(self.work.steps)
        ends = ends or [self._by_tail(null, end) for end in (-1, 1)]
        if not (is_pivoted or null.law.discrete or any(isinstance(each, SetEnd) for each in ends)):
            self.work.steps[known:], is_pivoted = [self._by_uniform(null)], True
        idle = (*pivot.motive, *[self.inverting] * is_pivoted)  # a pivot needs no test
        self.work.steps = [each for each in self.work.steps if each not in idle]
        solved_for = self.target if is_pivoted else self.value
        covers = Operator("P", (Rel((ends[0], self.target, ends[1]), ("<", "<")),))
        claim = equal(covers, share(self.work, self.levels[1] - self.levels[0])) if is_pivoted else None
        ends = self._cut(*ends)
        points = (part for end in ends for part in walk(end) if isinstance(part, Call) and part.name == "quantile")
        if not is_pivoted and (point := next(points, None)) and isinstance(law := point.args[0], Call):
            reason = "As a function of {}, each of those tails is a tail of a {} law, so the ends are its quantiles."
            self.work.step(say(reason, solved_for, law.name.lower()))
        else:
            self.work.step(say("Solve for {} to get the two ends.", solved_for), claim)
        remark = say("The data are discrete, so it covers with at least this probability.") if null.law.discrete else ()
        return Answer(None, remark=remark, bounds=(ends[0], ends[1]))

    def _by_uniform(self, null: Pivot) -> Step:
        """The step that makes a pivot of a continuous statistic's own distribution function."""
        facts = inside(to_sympy(_HELD), range_of(VARIABLE, null.law.support, self.facts), self.facts)
        below = tail_of(self.work, null.law, "<=", _HELD, facts, is_inside=True)
        below = substitute(below, {_HELD: null.formula(self.context, self.facts), self.value: self.target})
        low, high = (share(self.work, each) for each in self.levels)
        claim = equal(Operator("P", (Rel((low, below, high), ("<", "<")),)), share(self.work, high - low))
        reason = "Its distribution function, taken at the statistic itself, is uniform on (0, 1). So that is a pivot."
        return Step(say(reason), claim)

    def _by_quantiles(self, null: Pivot) -> list[Node]:
        """Where the law is free of the value, the pivot lies between two of its quantiles."""
        work, context, facts = self.work, self.context, self.facts
        low, high = (quantile(work, null.law, level, facts) for level in self.levels)
        low = -high if is_symmetric(null.law) else low
        between = Rel((low, null.formula(context, facts), high), ("<", "<"))
        chance = Operator("P", (substitute(between, {self.value: self.target}),))
        covered = share(work, self.levels[1] - self.levels[0])
        work.step(
            say("That is a pivot: its law is free of the unknowns. Leave out equal tails."), equal(chance, covered)
        )
        if is_symmetric(null.law) and null.centre == self.x and not null.unit.has(self.x):
            centre, margin = null.named or context.neat(null.statistic, facts), high * null.shown_unit(context, facts)
            return [centre - margin, centre + margin]
        held = to_sympy(_HELD)
        is_scale = null.centre == 0 and not is_symmetric(null.law)
        ends = []
        for end in map(opaque, (high, low)[:: null.way]):
            known = facts.plus(Fact(each, ">") for each in (held, end) * is_scale)
            root = self._solved((held - null.centre) / null.unit, end, known)
            root = root.xreplace({held: null.statistic})
            is_root = root.is_Mul and all(
                abs(each.as_base_exp()[1]) == sympy.S.Half for each in root.args if not each.is_Rational
            )
            ends.append(
                call("sqrt", context.neat(root**2, known)) if is_root and is_scale else context.neat(root, known)
            )
        return ends

    def _solved(self, left: Expr, right: Expr, facts: Facts) -> Expr:
        found = inverses(left, right, self.x, facts)
        if found is None or len(found) != 1:
            raise Unworkable("the test was not solved for the value")
        root = tidy(found[0], facts)
        if not all(holds(fact, _with_quantiles(self.context.tree(root), facts)) for fact in domain_of(root)):
            raise Unworkable("on some data no value is on the test's boundary")
        return root

    def _by_tail(self, null: Pivot, end: int) -> Node:
        """The lower (-1) or upper (1) end, at which the tail that shrinks towards it has just its share."""
        work, context, law = self.work, self.context, null.law
        op, level = "<=" if end * null.way > 0 else ">=", self.levels[0]
        statistic = null.formula(context, self.facts)
        kept = relation(tail_of(work, law, op, statistic, self.facts), ">", level)
        work.step(say("A value is not too {} if {}.", "small" if end < 0 else "large", kept))
        if not is_integer(to_sympy(self.target), context.facts) and not mentions(statistic, (self.value.id,)):
            with suppress(Unworkable):
                return substitute(self._inverted(law, op, level, end), {_HELD: statistic})
        where = range_of(self.value, self.domain, context.facts)
        near = context.tree(
            (where.low + where.high) / 2 if where.is_bounded else sympy.Min(sympy.Max(1, where.low + 1), where.high - 1)
        )
        return SetEnd("min" if end < 0 else "max", self.value, kept, self.domain, near, is_ray=True)

    def _inverted(self, law: Law, op: str, level: Node, end: int) -> Node:
        """A count's tail is, in the parameter, the distribution function of a beta or gamma law."""
        context, held = self.context, to_sympy(_HELD)
        where = range_of(VARIABLE, law.support, self.facts, law.discrete)
        last = (where.high if op == "<=" else where.low) if law.discrete else sympy.oo  # where the tail is all of it
        shift = sympy.Integer(law.discrete)
        inner = replace(where, high=where.high - shift) if op == "<=" else replace(where, low=where.low + shift)
        facts = inside(held, inner, self.facts, law.discrete).plus([Fact(held, "integer")] * law.discrete)
        tail = to_sympy(tail_of(self.work, law, op, _HELD, facts, is_inside=True))
        tail = tail.xreplace({each: _in_parameter(each, self.x, facts) for each in tail.atoms(Cdf)})
        formula = context.neat(self._solved(tail, to_sympy(level), facts), facts)
        if last.is_infinite:
            return formula
        own = range_of(self.value, self.domain, context.facts)
        edge = context.tree(own.low if end < 0 else own.high)
        return Choice(formula, relation(_HELD, "<" if op == "<=" else ">", context.tree(last)), edge)

    def _cut(self, low: Node, high: Node) -> list[Node]:
        """Down to the range that is assumed, unless the model's own needs give that."""
        context = self.context
        cuts = context.cuts(names(self.target))
        if not is_plain(self.target) or isinstance(low, SetEnd):
            return [low, high]
        where = range_of(self.target, (each for each in cuts if len(names(each)) == 1), context.facts)
        is_positive = where.low == 0 and sign(to_sympy(low), _with_quantiles(low, self.facts)).nonnegative
        floor = -sympy.oo if is_positive or (isinstance(self.target, Pow) and where.low == 0) else where.low
        ends = [
            end if bound.is_infinite else call(op, end, context.tree(bound))
            for op, end, bound in (("max", low, floor), ("min", high, where.high))
        ]
        if ends != [low, high]:
            self.work.require([Fact(to_sympy(ends[1] - ends[0]), ">=")], context.facts)
        return ends


def _with_quantiles(formula: Node, facts: Facts) -> Facts:
    """Each quantile of a continuous law lies inside its support."""
    found = (part for part in walk(formula) if isinstance(part, Call) and part.name == "quantile")
    supports = (substitute(each, {POINT: part}) for part in found for each in law_in(part.args[0]).support)
    return facts.plus(replace(fact, op=">") for fact in Facts.of(supports).all)


def _in_parameter(function: Cdf, x: Expr, facts: Facts) -> Expr:
    """With x in the bound, and rising there."""
    found = canonical(function, facts)
    for each in found.atoms(Cdf):
        if each.law.written.name == "Beta" and sign(each.bound.diff(x), facts).negative:
            a, b, z = each.args
            found = found.xreplace({each: 1 - each.func(b, a, tidy(1 - z, facts))})
    return found
