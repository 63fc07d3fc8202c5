"""Variances and covariances of linear statistics, where a stated covariance ties the elements of samples.

A covariance is bilinear. So it is what it would be with no tie, plus the stated one times the weights that it joins.
"""

from copy import copy
from dataclasses import replace
from functools import partial

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.equality import canonical
from symbayes.algebra.signs import facts_in, holds
from symbayes.derivation.builder import NoAnswer, chain, unsolved
from symbayes.derivation.context import context_of
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.distributions.quadratic_forms import degree_in
from symbayes.model.premises import Kind
from symbayes.model.problem import Find, Problem
from symbayes.solving.dispatch import unsolved_goal
from symbayes.solving.engines import Ask
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Indexed, Name, Node, Operator, Rel, element, relation
from symbayes.syntax.walk import has_operator, mentions, names, rewrite, without_aliases

_HEEDED = frozenset({Kind.LAW, Kind.CONSTRAINT, Kind.MOMENT, Kind.DATA})
_ONLY = "Of samples that a covariance ties, symbayes has the variances and covariances of linear statistics."


def by_bilinearity(problem: Problem, goal: Find, ask: Ask) -> Solution:
    try:
        return _Tie(problem, ask).solution(goal)
    except NoAnswer as failure:
        found = unsolved_goal(goal, failure.reason, failure.status)
        return replace(found, heeded=_HEEDED) if failure.status == Status.INCONSISTENT else found


class _Tie:
    """Cov(x[i], y[i]) = c for pairs, or Cov(x[i], x[j]) = c for i != j. Normal laws can have any that is possible."""

    def __init__(self, problem: Problem, ask: Ask) -> None:
        self.problem, table, facts = problem, problem.symbols, [*map(problem.defined, problem.facts)]
        match [each for each in facts if mentions(each, table.random)]:
            case [Rel((Operator("Cov", (Indexed(_, Name()) as one, Indexed(_, Name()) as other), ()), value), ("=",))]:
                self.first, self.second, self.value = one, other, value
            case _:
                raise unsolved(_ONLY)
        self.is_paired, letters = one.base != other.base, names(one.index, other.index)
        apart = [each for each in facts if mentions(each, letters) and not has_operator(each)]
        wanted = [relation(a.index, "!=", b.index) for a, b in ((one, other), (other, one))]
        are_apart = len(letters) == 2 and len(apart) == 1 and apart[0] in wanted
        is_stated = not (letters[1:] or apart) if self.is_paired else are_apart
        laws = [table[name].law for name in table.random]
        is_plain = all(e and e.written.name in ("Normal", "any") and not table.parents(e.names[0]) for e in laws)
        spans = {problem.scope.samples[each.base] for each in (one, other)}
        if not (is_stated and is_plain and len(spans) == 1) or mentions(value, (*letters, *table.random)):
            raise unsolved(_ONLY)
        if problem.structures or not table.random.isdisjoint(problem.data):
            raise unsolved(_ONLY)
        (self.span,), contents = spans, copy(problem.contents)
        contents.facts = [each for each in contents.facts if not mentions(each, letters)]
        self.ask, self.conditions = partial(ask, replace(problem, contents=contents)), list[Node]()

    def solution(self, goal: Find) -> Solution:
        problem, context, c = self.problem, context_of(self.problem), self.value
        match problem.defined(goal.asked):
            case Operator("Var" | "Cov", args, ()) if all(degree_in(problem.symbols.random, e) == 1 for e in args):
                f, g = args[0], args[-1]
            case _:
                raise unsolved(_ONLY)
        x, y = self.first.base, self.second.base
        own, other = (self._untied(Operator("Var", (element(name, Name(self.span.index)),))) for name in (x, y))
        if mentions(own * other, (self.span.index,)) or any(name.endswith("_new") for name in names(f, g)):
            raise unsolved(_ONLY)

        def overlap(left: str, right: str) -> Node:
            """The sum of the products of the two statistics' weights."""
            return self._untied(Operator("Cov", (self._part(f, left, x), self._part(g, right, x)))) / own

        if self.is_paired:
            weights, needs = overlap(x, y) + overlap(y, x), [relation(c**2, "<=", own * other)]
        else:
            first, second = (self._part(each, x, ONE) - self._part(each, x, ZERO) for each in (f, g))
            weights = first * second - overlap(x, x)
            needs = [relation(c, "<=", own), relation(own + (self.span.high - self.span.low) * c, ">=", 0)]
        for need in (each.map(lambda side: context.neat(to_sympy(side))) for each in needs):
            truths = {holds(fact, context.facts) for fact in facts_in(need)}
            if False in truths:
                raise NoAnswer(Status.INCONSISTENT, say("No variables have that covariance, as it needs {}.", need))
            self.conditions += [need] * (truths != {True})
        weights = context.neat(canonical(to_sympy(weights), context.facts))
        alone = self._untied(Operator("Cov", (f, g)))
        formula = context.neat(to_sympy(alone + c * weights))
        reason = "A covariance is bilinear. Each element with itself gives {}. The pairs with covariance {} weigh {}."
        step = Step(say(reason, alone, c, weights), chain(goal.asked, alone + c * weights, formula))
        conditions = tuple(dict.fromkeys(self.conditions))
        result = Result(goal.name, Status.DETERMINED, goal.asked, formula, conditions)
        return Solution(say("{}", goal.asked), (result,), under(conditions, [step]), heeded=_HEEDED)

    def _part(self, statistic: Node, sample: str, stand_in: str | Node) -> Node:
        """Its terms in one sample, with another sample or a number in that one's place."""

        def changed(part: Node) -> Node:
            if not isinstance(part, Name | Indexed) or self.problem.symbols.random.isdisjoint(names(part)[:1]):
                return part
            if not isinstance(part, Indexed) or part.base != sample:
                return ZERO
            if part.ranked:
                raise unsolved(_ONLY)
            return replace(part, base=stand_in) if isinstance(stand_in, str) else stand_in

        return rewrite(statistic, changed)

    def _untied(self, moment: Operator) -> Node:
        if not all(mentions(each, self.problem.symbols.random) for each in moment.args):
            return ZERO
        (result,) = self.ask(moment, {}).results
        if result.status != Status.DETERMINED or result.formula is None:
            raise unsolved(_ONLY)
        self.conditions += result.conditions
        return without_aliases(result.formula)
