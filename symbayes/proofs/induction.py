"""Induction on the number of terms."""

from dataclasses import replace

from symbayes.derivation.step import Step
from symbayes.proofs.assumptions import learn
from symbayes.proofs.knowledge import Known
from symbayes.proofs.rewriting import Rewriter, steps_of
from symbayes.proofs.rules import FIRST_PRINCIPLES, sums
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import key
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, IndexRange, Name, Node, Reduction, Rel, equal, relation
from symbayes.syntax.walk import mentions, names, substitute, walk


def by_induction(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    claim, span = equal(left, right), _shared_span(left - right)
    if span is None or not _shrinks(claim, span.high, rewriter.setting):
        return None
    size, least = span.high, span.low
    first, earlier = (
        equal(substitute(left, {size: count}), substitute(right, {size: count})) for count in (least, size - 1)
    )
    if not (start := rewriter.chain(first.terms[0], first.terms[1])):
        return None
    setting = Setting(rewriter.setting.cast)
    rules = [rule for rule in rewriter.rules if rule not in FIRST_PRINCIPLES]
    stepping = Rewriter(setting, (sums.last_term, *rules), rewriter.shortcuts)
    learn(stepping)
    setting.known.particular[key(earlier.terms[0])] = Known(earlier.terms[0], earlier.terms[1], earlier)
    if not (onward := stepping.chain(left, right)):
        return None
    larger = (relation(size, ">", least),)
    return [
        Step(say("By induction on {}. It holds for one term.", size), first, steps=tuple(steps_of(start))),
        Step(say("Suppose that it holds up to {}.", size - 1), earlier, larger),
        *(replace(step, conditions=(*step.conditions, *larger)) for step in steps_of(onward)),
    ]


def _shared_span(formula: Node) -> IndexRange | None:
    """0..n or 1..n, if every sum and product runs over it."""
    overs = [part for part in walk(formula) if isinstance(part, Reduction)]
    if not overs or any(over.op not in ("sum", "prod", "all", "any") for over in overs):
        return None
    span = overs[0].span
    alike = len({tuple(over.span.children()) for over in overs}) == 1
    return (
        span
        if alike and isinstance(span, IndexRange) and span.low in (ZERO, ONE) and isinstance(span.high, Name)
        else None
    )


def _shrinks(claim: Node, size: Node, setting: Setting) -> bool:
    """Whether all that is assumed, and all that the claim needs in order to be defined, holds for fewer terms too."""
    cast = setting.cast
    if cast.is_about_chance(size) or not cast.indices.isdisjoint(names(claim)):
        return False
    if any(each.kind == "partition" for each in cast.structures):
        return False
    if any(mentions(each, names(size)) for each in (*setting.facts, *(law.written for law in cast.laws))):
        return False
    assumed = Setting(cast)
    assumed.domain = [each for each in setting.domain if not mentions(each, names(size))]
    needs = [each.terms[0] for each in setting.domain if isinstance(each, Rel) and mentions(each, names(size))]
    return all(assumed.sign(each).positive for each in needs)
