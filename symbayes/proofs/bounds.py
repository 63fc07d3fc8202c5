"""Inequalities that may help with a claim, each with its proof from first principles."""

from collections.abc import Callable, Iterator
from itertools import combinations
from itertools import product as choices
from typing import NamedTuple, TypeAlias

from symbayes.algebra.bridge import symbol
from symbayes.derivation.step import Step
from symbayes.proofs.averages import Average, curvature, under_one
from symbayes.proofs.evident import Surplus, evident, shown
from symbayes.proofs.logic import all_of, negated, simple_events, threshold
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.rules.sums import size
from symbayes.proofs.terms import Term, collected, conjuncts, key, polynomial
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    IndexRange,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    call,
    equal,
    multiply,
)
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk

_MOST_EVENTS = 5
_MOST_ROOTS = 6


class Bound(NamedTuple):
    """`node` may be non-negative. `proof` is asked for only once it is known to help, and may fail."""

    node: Node
    proof: Callable[[], Surplus | None]
    strict: bool = False

    @staticmethod
    def of(surplus: Surplus) -> "Bound":
        return Bound(surplus.node, lambda: surplus, surplus.strict)


Averaged: TypeAlias = dict[Average, list[Node]]


class Bounds:
    """For a formula that should be non-negative, going by what it and the assumptions mention."""

    def __init__(self, target: Node, rewriter: Rewriter) -> None:
        self.target, self.rewriter, self.setting = target, rewriter, rewriter.setting
        facts = [fact for fact in self.setting.facts if isinstance(fact, Rel)]
        roots = (target, rewriter.normal(target), *(side for fact in facts for side in fact.terms))
        self.parts = list(
            dict.fromkeys(part for root in roots for part in walk(root) if isinstance(part, Operator | Reduction))
        )
        self.averaged: Averaged = {}
        for part in self.parts:
            if isinstance(part, Operator) and part.name in ("E", "Var", "Cov"):
                inside = part.args if part.name != "Var" else (part.args[0], part.args[0] ** 2)
                self.averaged.setdefault(Average(part.given), []).extend(inside)
            elif isinstance(part, Reduction) and part.op in ("sum", "mean") and isinstance(part.span, IndexRange):
                self.averaged.setdefault(Average(span=part.span), []).append(part.body)

    def __iter__(self) -> Iterator[Bound]:
        kinds = (
            self.assumed,
            self.regions,
            self.squares,
            self.pointwise,
            self.tails,
            self.unions,
            self.cauchy_schwarz,
            self.jensen,
            self.tangents,
        )
        found = (bound for kind in kinds for bound in kind() if self._is_about_target(bound.node))
        seen = set()
        for bound in found:
            if key(bound.node) not in seen:
                seen.add(key(bound.node))
                yield bound

    def _is_about_target(self, bound: Node) -> bool:
        """Not if it holds a free index or a random variable that the target does not."""
        setting, own = self.setting, names(self.target)
        if own and setting.cast.indices.intersection(names(bound)).difference(own):
            return False
        return not setting.is_random(bound) or setting.is_random(self.target) or not has_operator(self.target)

    def _plain(self, node: Node) -> Bound:
        return Bound(node, lambda: evident(node, self.setting))

    def assumed(self) -> Iterator[Bound]:
        """As typed, and times the probabilities of their conditions."""
        for fact in self.setting.facts:
            if (gap := gap_of(fact)) is not None and isinstance(fact, Rel) and not self.setting.cast.is_narrowed(fact):
                stated = shown(gap, "By the assumption {}:", fact, strict=fact.ops[0] in "<>")
                yield Bound.of(stated)
                needs = [
                    need.terms[0] for need in self.setting.needs(fact) if isinstance(need, Rel) and need.ops == (">",)
                ]
                if weights := list(dict.fromkeys(need for need in needs if isinstance(need, Operator))):
                    yield Bound.of(stated._replace(node=multiply((*weights, gap))))
        for known in self.setting.known.left_over:
            for gap in (known.subject, collected(-known.subject)):
                yield Bound.of(
                    Surplus(gap, (Step(say("By the assumption {}:", known.fact), equal(gap, ZERO), steps=known.steps),))
                )

    def regions(self) -> Iterator[Bound]:
        """The probability of each region of the Venn diagram."""
        chances = [part for part in self.parts if isinstance(part, Operator) and part.name == "P"]
        unions = (self.setting.outcomes.union_of(each) for each in self.setting.outcomes.exclusive)
        chances += [Operator("P", (union,)) for union in unions if isinstance(union, Reduction)]
        for variables in dict.fromkeys(self.setting.event_parts(each.given)[1] for each in chances):
            events = [
                event
                for each in chances
                for part in (*each.args, *self.setting.event_parts(each.given)[0])
                for event in simple_events(part)
            ]
            events = [
                each
                for each in {key(event): event for event in events}.values()
                if set(names(each)) <= {*self.setting.cast.constants, *self.setting.cast.random, *names(self.target)}
            ]
            if len(events) > _MOST_EVENTS:
                events = [each for each in events if each in walk(self.target)]
            for signs in choices((True, False), repeat=len(events)) if 0 < len(events) <= _MOST_EVENTS else ():
                region = tuple(
                    event if happens else negated(event) for event, happens in zip(events, signs, strict=True)
                )
                if self.setting.outcomes.possible(*region):
                    yield self._plain(Operator("P", region, variables))
        for each in chances:
            if not each.given and self.setting.is_conditioned_on(each.args):
                yield self._plain(each)._replace(strict=True)

    def roots(self, average: Average) -> list[Node]:
        """What is squared or multiplied under the average."""
        found: list[Node] = []
        for inside in self.averaged[average]:
            for term in polynomial(inside, lambda bracket: False).values():
                moving = {own: pair for own, pair in term.factors.items() if average.varies(pair[0], self.setting)}
                if moving and all(power % 2 == 0 for _, power in moving.values()):
                    found.append(
                        Term(ONE.value, {own: (base, power // 2) for own, (base, power) in moving.items()}).node()
                    )
                elif moving and all(power == 1 for _, power in moving.values()):
                    bases = [base for base, _ in moving.values()]
                    barred = (base.args[0] for base in bases if isinstance(base, Call) and base.name == "abs")
                    found += [*bases, *(call("abs", each) for whole in barred for each in _factors(whole))]
        return list({key(each): each for each in found}.values())[:_MOST_ROOTS]

    def squares(self) -> Iterator[Bound]:
        conditions = [average.given for average in self.averaged if self.setting.event_parts(average.given)[1]]
        for average in self.averaged:
            roots = self.roots(average)
            mixed = [each for u, v in combinations(roots, 2) for each in (collected(u - v), collected(u + v))]
            for u in (*roots, *mixed):
                spread = (
                    average.total((u - average.of(u)) ** 2) if average.span else Operator("Var", (u,), average.given)
                )
                yield self._plain(spread)
                if not average.span and not average.given:
                    yield from (self._plain(Operator("E", (Operator("Var", (u,), given),))) for given in conditions)
            for u in (*mixed, *roots):
                yield self._plain(average.total(u**2))
                yield self._plain(average.of(u) ** 2)

    def pointwise(self) -> Iterator[Bound]:
        """Averages of what is non-negative at every outcome: the whole claim under one average, or assumed gaps."""
        setting = self.setting
        gaps = [gap for fact in setting.facts if not has_operator(fact) and (gap := gap_of(fact)) is not None]
        events = {
            key(each)
            for part in self.parts
            if isinstance(part, Operator)
            for arg in part.args
            for each in simple_events(arg)
        }
        by_regions = not setting.cast.variables and len(events) <= _MOST_EVENTS
        averages = list(self.averaged) or [Average()] * (not by_regions)
        for average in averages:
            own = [gap for gap in gaps if average.varies(gap, setting)]
            wholes = (under_one(form, average, setting) for form in (self.target, self.rewriter.normal(self.target)))
            for inside in (*own, *filter(None, wholes), *(a * b for a, b in combinations(own, 2))):
                yield self._plain(average.total(inside))._replace(
                    strict=inside in own and setting.sign(inside).positive
                )
            for a, b in combinations(own, 2):
                yield self._plain(average.of(a) * average.of(b))
            for inside in self.averaged.get(average, ()):
                if isinstance(inside, Call) and inside.name in ("abs", "max", "min"):
                    for arg in (inside.args[0], -inside.args[0]) if inside.name == "abs" else inside.args:
                        yield self._plain(average.total(arg - inside if inside.name == "min" else inside - arg))

    def tails(self) -> Iterator[Bound]:
        """Markov's and Chebyshev's: an indicator lies below a line or a parabola."""
        for part in self.parts:
            if isinstance(part, Operator) and part.name == "P":
                ends = [threshold(event, self.setting.is_random) for event in conjuncts(part.args)]
                happens = call("indicator", all_of(part.args))
                match ends:
                    case [(variable, level, above)]:
                        yield from self._beyond(variable, level, happens if above else 1 - happens, Average(part.given))
                    case [(variable, low, True), (other, high, False)] if variable == other:
                        middle, reach = collected((low + high) / 2), collected((high - low) / 2)
                        if self.setting.sign(reach).positive:
                            yield self._plain(
                                Operator("E", ((variable - middle) ** 2 / reach**2 - (1 - happens),), part.given)
                            )

    def _beyond(self, variable: Node, level: Node, indicator: Node, average: Average) -> Iterator[Bound]:
        if self.setting.sign(level).positive:
            yield self._plain(average.of(variable / level - indicator))
            why = "Where the indicator is 1 the ratio is at least 1, and elsewhere it is at least 0:"
            yield self._averaged(average, shown(variable**2 / level**2 - indicator, why))
        mean = collected(self.rewriter.normal(average.of(variable)))
        if not has_operator(mean) and self.setting.sign(level - mean).nonzero:
            yield self._plain(average.of((variable - mean) ** 2 / (level - mean) ** 2 - indicator))

    def tangents(self) -> Iterator[Bound]:
        for part in walk(self.target):
            if isinstance(part, Call) and part.name in ("exp", "log") and not self.setting.is_random(part):
                gap = part - 1 - part.args[0] if part.name == "exp" else part.args[0] - 1 - part
                why = (
                    "convex, so it lies above its tangent at 0"
                    if part.name == "exp"
                    else "concave, so it lies below its tangent at 1"
                )
                yield Bound.of(shown(gap, f"The function {part.name} is {why}."))

    def unions(self) -> Iterator[Bound]:
        """Boole's and Bonferroni's, for any number of events."""
        for part in self.parts:
            match part:
                case Operator("P", (Reduction("any" | "all" as op, body, IndexRange() as span) as whole,), given):
                    counted = Reduction("sum", call("indicator", body), span)
                    if op == "any":
                        gap, why = (
                            counted - call("indicator", whole),
                            "If any of the events happens, at least one indicator is 1.",
                        )
                    else:
                        gap = call("indicator", whole) + size(span) - 1 - counted
                        why = "Unless all the events happen, at least one indicator is 0."
                    yield self._averaged(Average(given), shown(gap, why))

    def _averaged(self, average: Average, pointwise: Surplus) -> Bound:
        node = average.total(pointwise.node)
        reason = (
            "Add up over the sample."
            if average.span
            else "Take expectations: a weighted sum of such values is never negative."
        )
        return Bound(node, lambda: shown(node, reason, after=pointwise.steps))

    def cauchy_schwarz(self) -> Iterator[Bound]:
        for average in self.averaged:
            for u, v in combinations(self.roots(average), 2):
                yield self._discriminant(u, v, average.product)
                if not average.span:
                    yield self._discriminant(u, v, average.covariance)

    def _discriminant(self, u: Node, v: Node, inner: Callable[[Node, Node], Node]) -> Bound:
        gap = inner(u, u) * inner(v, v) - inner(u, v) ** 2

        def proof() -> Surplus | None:
            combination = inner(v, v) * u - inner(u, v) * v
            square = inner(combination, combination)
            start, path = evident(square, self.setting), self.rewriter.chain(square, inner(v, v) * gap)
            if not start or path is None:
                return None
            reason = (
                "Divide by {}. If that is 0, then {} is a line in {} that is never negative, so {} = 0 too. "
                "This is the Cauchy–Schwarz inequality."
            )
            t = Name(self.setting.fresh("tsr", u, v))
            line = u - t * v
            fillers = (inner(v, v), inner(line, line), t, inner(u, v))
            return shown(gap, reason, *fillers, after=(*start.steps, *(move.step() for move in path)))

        return Bound(gap, proof)

    def jensen(self) -> Iterator[Bound]:
        """A convex function lies above its tangent at the mean."""
        setting, t = self.setting, Name(self.setting.fresh("tuv", self.target))
        for average, insides in self.averaged.items():
            for whole, u in choices(dict.fromkeys(insides), repeat=2):
                function = substitute(whole, {u: t})
                if (
                    whole == u
                    or not average.varies(u, setting)
                    or average.varies(function, setting)
                    or not mentions(function, [t.id])
                ):
                    continue
                if any(isinstance(part, Operator | Reduction) and mentions(part, [t.id]) for part in walk(function)):
                    continue
                if side := curvature(setting.expr(function), symbol(t.id), u, setting):
                    mean, slope = average.of(u), setting.node(setting.expr(function).diff(symbol(t.id)))
                    tangent = substitute(function, {t: mean}) + substitute(slope, {t: mean}) * (u - mean)
                    words = "convex, so it lies above" if side > 0 else "concave, so it lies below"
                    reason = f"By the sign of its second derivative, {{}} is {words} its tangent at {{}}."
                    yield self._averaged(
                        average,
                        shown(whole - tangent if side > 0 else tangent - whole, reason, function, equal(t, mean)),
                    )


def gap_of(fact: Node) -> Node | None:
    """The larger side of an inequality less the smaller."""
    if not (isinstance(fact, Rel) and fact.ops[0] in ("<", "<=", ">", ">=")):
        return None
    small, large = fact.terms if "<" in fact.ops[0] else fact.terms[::-1]
    return large - small


def _factors(node: Node) -> list[Node]:
    return [base for term in polynomial(node, lambda bracket: False).values() for base, _ in term.factors.values()]
