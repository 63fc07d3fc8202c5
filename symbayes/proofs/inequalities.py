"""Proofs of inequalities: the difference of the two sides is shown to equal something that is never negative."""

from collections.abc import Sequence
from itertools import groupby, takewhile

from symbayes.derivation.step import Step
from symbayes.proofs.averaging import Averaging
from symbayes.proofs.certificates import CertificateSearch
from symbayes.proofs.matching import contains, kind_of
from symbayes.proofs.nonnegativity import Certificate, branches, by_inspection, gap_of, sides_of
from symbayes.proofs.polynomials import collected, key, look, polynomial, same
from symbayes.proofs.rewriting import Move, Moves, Rewriter, is_backward, opened, reverse
from symbayes.proofs.rules import conditioning, moments
from symbayes.syntax.chances import both, negated
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Div,
    Mul,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    relation,
)
from symbayes.syntax.walk import names, substitute

_MOST_SPLITS = 3
_LINEAR = (None, moments.expanded, moments.linearity)


def prove_inequality(claim: Rel, rewriter: Rewriter, splits: int = _MOST_SPLITS) -> list[Step] | None:
    gap, strict = gap_of(claim), claim.ops[0] in "<>"
    if steps := _by_complement(claim, rewriter):
        return steps
    for found in CertificateSearch(gap, rewriter, strict).certificates():
        if (found.strict or not strict) and (steps := _concluded(claim, found, rewriter)):
            return steps
    if not splits:
        return None
    ways = (_of_size, _by_branches, _by_squaring)
    split = next(filter(None, (way(claim, rewriter, splits - 1) for way in ways)), None)
    return split or _by_logarithms(claim, rewriter)


def _by_complement(claim: Rel, rewriter: Rewriter) -> list[Step] | None:
    """A lower bound on the probability of a comparison, from the upper bound on that of its opposite."""
    match sides_of(claim):
        case Add((one, Neg(bound))), Operator("P", (Rel(_, (_,)) as event,), given) if one == ONE:
            opposite = relation(Operator("P", (negated(event),), given), claim.ops[0].replace(">", "<"), bound)
            proof = prove_inequality(opposite, rewriter, 0)
            return proof and [*proof, Step(say("Take the complement."), claim)]
    return None


def _concluded(claim: Rel, found: Certificate, rewriter: Rewriter) -> list[Step] | None:
    gap, sides = gap_of(claim), sides_of(claim)
    if ZERO not in sides and (forward := _by_averaging(claim, found, rewriter)):
        return forward
    steps, verdict = _grouped(found.steps), "positive" if claim.ops[0] in "<>" else "never negative"
    if look(gap) == look(found.node):
        last = steps[-1].claim if steps else None
        if isinstance(last, Rel) and (look(last) == look(claim) or (ZERO in sides and key(last.terms[0]) == key(gap))):
            return steps
        return [*steps, Step(say("That is,") if steps else say("{} is {}, so", found.node, verdict), claim)]
    if isinstance(found.node, Add):
        found, steps = _with_means_expanded(found, steps, rewriter)
    conclusion = Step(say("{} is {}, so", found.node, verdict), claim)
    is_scaled = isinstance(found.node, Mul | Div)
    if ZERO not in sides and not is_scaled and (path := _with_the_gap(*sides, found.node, rewriter)):
        if len(steps) == 1 and isinstance(found.node, Pow) and found.node.exponent == TWO:
            steps, conclusion = [], Step(say("A square is never negative, so"), claim)
        return [*steps, *(move.step() for move in path), conclusion]
    if steps and (path := _of_bounded_term(gap, found.node, rewriter)):
        return [*steps, *(move.step() for move in path), Step(say("Put that into the bound, and rearrange."), claim)]
    if not (path := rewriter.chain(gap, found.node)):
        return None
    if steps and ZERO not in sides and path[0].rule is None and path[1:] and is_backward(path):
        *moves, _ = reverse(path)
        return [*steps, *(move.step() for move in moves), Step(say("That is {}. Rearrange.", verdict), claim)]
    opening = "Now take the difference of the two sides." if steps else "Take the difference of the two sides."
    return [*steps, *(opened(opening, path) if ZERO not in sides else (move.step() for move in path)), conclusion]


def _of_bounded_term(gap: Node, certificate: Node, rewriter: Rewriter) -> Moves | None:
    """Where the certificate bounds one quantity by a number, as 1 - P(A ∪ B) does, the moves that work that out."""
    match certificate:
        case Add((Num() as bound, Neg(Operator() as bounded))) if same(bound - rewriter.normal(bounded), gap):
            return rewriter.simplified(bounded)
    return None


def _with_means_expanded(found: Certificate, steps: list[Step], rewriter: Rewriter) -> tuple[Certificate, list[Step]]:
    """E[X (1 - X)] ≥ 0 is used as E[X] - E[X²] ≥ 0, so that no step has to factorise it again."""
    products = (
        each for each in found.node.children() if kind_of(each) == "E" and isinstance(next(each.children()), Mul)
    )
    forms = {each: form for each in products if (form := rewriter.normal(each)) != each and len(polynomial(form)) > 1}
    for mean, form in forms.items():
        place = next((k for k, step in enumerate(steps) if step.claim == relation(mean, ">=", ZERO)), None)
        if place is None or any(move.rule not in _LINEAR for move in rewriter.simplified(mean)):
            continue
        step = Step(say("Take expectations, and expand by linearity."), Rel((form, mean, ZERO), ("=", ">=")))
        steps = [*steps[:place], step, *steps[place + 1 :]]
        found = found._replace(node=substitute(found.node, {mean: form}))
    return found, steps


def _with_the_gap(small: Node, large: Node, gap: Node, rewriter: Rewriter) -> Moves | None:
    """The side that needs more work comes to the other and the gap: P(A ∪ B) = P(A) + P(B) - P(A, B)."""
    work = [len(rewriter.simplified(each)) for each in (small, large, gap)]
    from_small = work[0] > work[1] + work[2] or not names(large)
    start, end = (small, large - gap) if from_small else (large, small + gap)
    has_cancelling = isinstance(end, Add) and len(polynomial(end)) < len(end.terms) and not same(start, end)
    path = rewriter.chain(start, collected(end) if has_cancelling else end) if work[0] or work[1] else None
    return path and (reverse(path) if is_backward(path) else path)


def _by_averaging(claim: Rel, found: Certificate, rewriter: Rewriter) -> list[Step] | None:
    """Forwards from a bound at each outcome, where the certificate is its mean: 1(X ≥ a) ≤ X/a gives Markov's."""
    mean, (op,) = found.node, claim.ops
    if not (isinstance(mean, Operator) and mean.name == "E" and found.steps[1:] and op not in "<>"):
        return None
    *before, pointwise, _ = found.steps
    average = Averaging(rewriter.context, mean.given)
    if pointwise.claim != relation(mean.args[0], ">=", ZERO) or not (pair := _parted(mean.args[0], claim, average)):
        return None
    bound = Rel(pair if op == "<=" else pair[::-1], (op,))
    means = bound.map(average.of)
    first, last = (_worked_out(*ends, rewriter) for ends in zip(means.terms, claim.terms, strict=True))
    if first is None or last is None:
        return None
    reason = "Taking expectations keeps the inequality."
    if [move.rule for move in first] == [conditioning.indicator_mean]:
        reason = "Take expectations. An indicator's mean is the probability of its event."
        first, means = [], Rel((claim.terms[0], means.terms[1]), means.ops)
        if routine := list(takewhile(lambda move: move.rule in (moments.linearity, conditioning.indicator_mean), last)):
            reason = "Take expectations, which are linear. An indicator's mean is the probability of its event."
            means, last = Rel((*means.terms, routine[-1].after), (op, "=")), last[len(routine) :]
    return [
        *_grouped(before),
        Step(_why_bounded(*pair) or pointwise.reason, bound),
        *(move.step() for move in reverse(first)),
        Step(say(reason), means),
        *(move.step() for move in last),
    ]


def _worked_out(mean: Node, side: Node, rewriter: Rewriter) -> Moves | None:
    """The last of the algebra takes no step of its own."""
    match [] if mean == side else rewriter.chain(mean, side):
        case [*moves, move, Move(None, _, _)]:
            return [*moves, move._replace(after=side)]
        case path:
            return path


def _why_bounded(small: Node, large: Node) -> Prose | None:
    if isinstance(small, Call) and small.name == "indicator" and not contains(large, "indicator"):
        return say("Bound the indicator by something that is never negative, and is at least 1 where {}.", *small.args)
    counted = large.terms if isinstance(large, Add) else ()
    if counted and all(kind_of(each) == "indicator" for each in (small, *counted)):
        return say("Where the event on the left happens, so does at least one of those on the right.")
    is_size = isinstance(large, Call) and large.name == "abs" and small in branches(large)
    return say("Nothing exceeds its absolute value.") if is_size else None


def _parted(gap: Node, claim: Rel, average: Averaging) -> tuple[Node, Node] | None:
    """A gap between outcomes as its smaller and its larger side, whose means are those of the claim."""
    small, large = map(average.integrand, sides_of(claim))
    if small and large and same(large - small, gap):
        return small, large
    match gap:
        case Add((*above, Neg(below))):
            return below, add(above)
    return None


def _grouped(steps: Sequence[Step]) -> list[Step]:
    return [_together(list(alike)) for _, alike in groupby(dict.fromkeys(steps), key=lambda step: step.reason)]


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


def _of_size(claim: Rel, rewriter: Rewriter, splits: int) -> list[Step] | None:
    """|a| ≤ b, with a root in it, follows from a² ≤ b²."""
    small, large = sides_of(claim)
    if kind_of(small) != "abs" or not contains(claim, "sqrt") or not by_inspection(large, rewriter.context):
        return None
    inside, op = next(small.children()), claim.ops[0].replace(">", "<")
    squared = relation(collected(collected(inside**2)), op, collected(collected(large**2)))
    proof = prove_inequality(squared, rewriter, splits)
    return proof and [*proof, Step(say("Take square roots."), claim)]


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
    typed = sides_of(claim)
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
