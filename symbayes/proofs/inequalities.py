"""Proofs of inequalities: the difference of the two sides is shown to equal something that is never negative."""

from collections.abc import Sequence
from itertools import groupby

from symbayes.derivation.step import Step
from symbayes.proofs.certificates import CertificateSearch
from symbayes.proofs.matching import contains, kind_of
from symbayes.proofs.nonnegativity import Certificate, branches, by_inspection, gap_of
from symbayes.proofs.polynomials import collected, key, look
from symbayes.proofs.rewriting import Rewriter, opened
from symbayes.syntax.chances import both
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ZERO, Call, Node, Operator, Reduction, Rel, add, call, relation
from symbayes.syntax.walk import substitute

_MOST_SPLITS = 3


def prove_inequality(claim: Rel, rewriter: Rewriter, splits: int = _MOST_SPLITS) -> list[Step] | None:
    gap, strict = gap_of(claim), claim.ops[0] in "<>"
    for found in CertificateSearch(gap, rewriter, strict).certificates():
        if (found.strict or not strict) and (steps := _concluded(claim, found, rewriter)):
            return steps
    if not splits:
        return None
    split = _by_branches(claim, rewriter, splits - 1) or _by_squaring(claim, rewriter, splits - 1)
    return split or _by_logarithms(claim, rewriter)


def _concluded(claim: Rel, found: Certificate, rewriter: Rewriter) -> list[Step] | None:
    gap = gap_of(claim)
    path = [] if look(gap) == look(found.node) else rewriter.chain(gap, found.node)
    if path is None:
        return None
    steps = [_together(list(alike)) for _, alike in groupby(dict.fromkeys(found.steps), key=lambda step: step.reason)]
    if path:
        opening = "Now take the difference of the two sides." if steps else "Take the difference of the two sides."
        steps += opened(opening, path) if ZERO not in claim.terms else [move.step() for move in path]
    last = steps[-1].claim if steps and not path else None
    if ZERO in claim.terms and isinstance(last, Rel) and key(last.terms[0]) == key(gap):
        return steps
    verdict = "positive" if claim.ops[0] in "<>" else "never negative"
    return [*steps, Step(say("{} is {}, so", found.node, verdict) if path or not steps else say("That is,"), claim)]


def _together(steps: Sequence[Step]) -> Step:
    """Claims with the same reason share a step."""
    claims, inner = [step.claim for step in steps if step.claim], tuple(each for step in steps for each in step.steps)
    return Step(steps[0].reason, both(claims), steps=inner) if claims[1:] else steps[0]


def _calls(formula: Node, *wanted: str) -> list[Call]:
    """The outermost calls of these functions that stand inside no operator and no sum."""
    if isinstance(formula, Call) and formula.name in wanted:
        return [formula]
    inside = () if isinstance(formula, Operator | Reduction) else formula.children()
    return [each for child in inside for each in _calls(child, *wanted)]


def _by_branches(claim: Rel, rewriter: Rewriter, splits: int) -> list[Step] | None:
    """An absolute value, a maximum or a minimum equals one of its branches, so it is enough to treat each."""
    for part in (each for each in _calls(claim, "abs", "max", "min") if not rewriter.context.is_random(each)):
        steps = []
        for branch in branches(part):
            case = Rel(tuple(substitute(side, {part: branch}) for side in claim.terms), claim.ops)
            if not (proof := prove_inequality(case, rewriter, splits)):
                break
            steps.append(Step(say("With {} in place of {}:", branch, part), case, steps=tuple(proof)))
        else:
            return [*steps, Step(say("{} is one of these, so", part), claim)]
    return None


def _by_squaring(claim: Rel, rewriter: Rewriter, splits: int) -> list[Step] | None:
    """`small <= large` follows from the same for their squares, where `large` is not negative."""
    if not (count := len({*_calls(claim, "sqrt")})):
        return None
    terms = [term.node() for term in rewriter.expanded(gap_of(claim)).values()]
    roots, others = (add(term for term in terms if bool(_calls(term, "sqrt")) == wanted) for wanted in (True, False))
    typed = claim.terms if "<" in claim.ops[0] else claim.terms[::-1]
    op = claim.ops[0].replace(">", "<")
    for small, large in (typed, (-typed[1], -typed[0]), (collected(-others), roots), (collected(-roots), others)):
        # The second pass sees the roots that the first multiplied together.
        squared = relation(collected(collected(small**2)), op, collected(collected(large**2)))
        start = len({*_calls(squared, "sqrt")}) < count and by_inspection(large, rewriter.context)
        if start and (proof := prove_inequality(squared, rewriter, splits)):
            why = say("Take square roots, as {} is not negative.", large)
            rearranged = [Step(why, relation(small, op, large)), Step(say("Rearrange."), claim)]
            return [*proof, *start.steps, *([Step(why, claim)] if (small, large) == typed else rearranged)]
    return None


def _by_logarithms(claim: Rel, rewriter: Rewriter) -> list[Step] | None:
    """The logarithm and the exponential are increasing, so either can be applied to both sides."""
    signs = (by_inspection(side, rewriter.context) for side in claim.terms)
    if "log" in map(kind_of, claim.terms):
        inner = claim.map(lambda side: next(side.children()) if kind_of(side) == "log" else call("exp", side))
        undone = "logarithm"
    elif contains(claim, "exp", "prod") and all(each and each.strict for each in signs):
        inner, undone = claim.map(lambda side: call("log", side)), "exponential"
    else:
        return None
    proof = prove_inequality(inner, rewriter, 0)
    return proof and [*proof, Step(say("Take the {} of both sides, which keeps their order.", undone), claim)]
