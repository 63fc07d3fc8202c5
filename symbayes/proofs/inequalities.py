"""Proofs of inequalities: the difference of the two sides is shown to equal something that is never negative."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from symbayes.derivation.step import Step
from symbayes.proofs.bounds import gap_of
from symbayes.proofs.evident import Surplus, evident
from symbayes.proofs.rewriting import Rewriter, opened
from symbayes.proofs.rules.rule import kind_of
from symbayes.proofs.surpluses import Search
from symbayes.proofs.terms import collected, key, look, node_of, polynomial
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ZERO, Call, Logic, Node, Operator, Reduction, Rel, call, relation
from symbayes.syntax.walk import substitute, walk

_MOST_SPLITS = 3


def prove_inequality(claim: Rel, rewriter: Rewriter, splits: int = _MOST_SPLITS) -> list[Step] | None:
    gap, strict = gap_of(claim), claim.ops[0] in "<>"
    assert gap is not None
    for surplus in Search(gap, rewriter, strict).surpluses():
        if (surplus.strict or not strict) and (steps := _concluded(claim, gap, surplus, rewriter)):
            return steps
    if not splits:
        return None
    split = _by_branches(claim, rewriter, splits - 1) or _by_squaring(claim, rewriter, splits - 1)
    return split or _by_logarithms(claim, rewriter)


def _concluded(claim: Rel, gap: Node, surplus: Surplus, rewriter: Rewriter) -> list[Step] | None:
    path = [] if look(gap) == look(surplus.node) else rewriter.chain(gap, surplus.node)
    if path is None:
        return None
    steps = [_together(list(alike)) for _, alike in groupby(dict.fromkeys(surplus.steps), key=lambda step: step.reason)]
    if path:
        opening = "Now take the difference of the two sides." if steps else "Take the difference of the two sides."
        steps += opened(opening, path) if ZERO not in claim.terms else [move.step() for move in path]
    last = steps[-1].claim if steps and not path else None
    if ZERO in claim.terms and isinstance(last, Rel) and key(last.terms[0]) == key(gap):
        return steps
    verdict = "positive" if claim.ops[0] in "<>" else "never negative"
    return [*steps, Step(say("{} is {}, so", surplus.node, verdict) if path or not steps else say("That is,"), claim)]


def _together(steps: Sequence[Step]) -> Step:
    """Claims with the same reason share a step."""
    claims = tuple(step.claim for step in steps if step.claim)
    return (
        Step(steps[0].reason, Logic("and", claims), steps=tuple(each for step in steps for each in step.steps))
        if len(claims) > 1
        else steps[0]
    )


def _top_level(claim: Rel, names: Sequence[str]) -> Iterator[Call]:
    def within(part: Node) -> Iterator[Call]:
        if isinstance(part, Call) and part.name in names:
            yield part
        elif not isinstance(part, Operator | Reduction):
            yield from (each for child in part.children() for each in within(child))

    return within(claim)


def _by_branches(claim: Rel, rewriter: Rewriter, splits: int) -> list[Step] | None:
    """An absolute value, a maximum or a minimum equals one of its branches, so it is enough to treat each."""
    for part in _top_level(claim, ("abs", "max", "min")):
        if rewriter.setting.is_random(part):
            continue
        branches = (part.args[0], -part.args[0]) if part.name == "abs" else part.args
        steps = []
        for branch in branches:
            case = Rel(tuple(substitute(side, {part: branch}) for side in claim.terms), claim.ops)
            if not (proof := prove_inequality(case, rewriter, splits)):
                break
            steps.append(Step(say("With {} in place of {}:", branch, part), case, steps=tuple(proof)))
        else:
            return [*steps, Step(say("{} is one of these, so", part), claim)]
    return None


def _by_squaring(claim: Rel, rewriter: Rewriter, splits: int) -> list[Step] | None:
    """`small <= large` follows from the same for their squares, where `large` is not negative."""
    if not any(_top_level(claim, ("sqrt",))):
        return None
    gap = polynomial(rewriter.normal(gap_of(claim) or ZERO))
    rooted = {
        powers: term for powers, term in gap.items() if any(_top_level(relation(term.node(), "=", ZERO), ("sqrt",)))
    }
    roots, others = node_of(rooted), node_of({powers: term for powers, term in gap.items() if powers not in rooted})
    typed = claim.terms if "<" in claim.ops[0] else claim.terms[::-1]
    op = "<" if claim.ops[0] in "<>" else "<="
    for small, large in (typed, (-typed[1], -typed[0]), (collected(-others), roots), (collected(-roots), others)):
        if not (start := evident(large, rewriter.setting)):
            continue
        # The second pass sees the roots that the first multiplied together.
        squared = relation(collected(collected(small**2)), op, collected(collected(large**2)))
        fewer = len(set(_top_level(squared, ("sqrt",)))) < len(set(_top_level(claim, ("sqrt",))))
        if fewer and (proof := prove_inequality(squared, rewriter, splits)):
            rearranged = [] if (small, large) == typed else [Step(say("Rearrange."), claim)]
            root = Step(
                say("Take square roots, as {} is not negative.", large),
                relation(small, op, large) if rearranged else claim,
            )
            return [*proof, *start.steps, root, *rearranged]
    return None


def _by_logarithms(claim: Rel, rewriter: Rewriter) -> list[Step] | None:
    """The logarithm and the exponential are increasing, so either can be applied to both sides."""
    setting = rewriter.setting
    if any(isinstance(side, Call) and side.name == "log" for side in claim.terms):
        inner = claim.map(
            lambda side: side.args[0] if isinstance(side, Call) and side.name == "log" else call("exp", side)
        )
        undone = "logarithm"
    elif any(kind_of(part) in ("exp", "prod") for part in walk(claim)):
        if not all((part := evident(side, setting)) and part.strict for side in claim.terms):
            return None
        inner, undone = claim.map(lambda side: call("log", side)), "exponential"
    else:
        return None
    proof = prove_inequality(inner, rewriter, 0)
    return proof and [*proof, Step(say("Take the {} of both sides, which keeps their order.", undone), claim)]
