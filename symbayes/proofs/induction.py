"""Induction on the number of terms."""

from symbayes.derivation.step import Step, under
from symbayes.proofs.context import ProofContext
from symbayes.proofs.matching import subtrees
from symbayes.proofs.orienting import orient_equations
from symbayes.proofs.polynomials import key
from symbayes.proofs.rewriting import Rewriter, steps_of
from symbayes.proofs.rules import FIRST_PRINCIPLES
from symbayes.proofs.rules.sums import one_more
from symbayes.proofs.substitutions import Substitution
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Name, Node, Reduction, equal, relation
from symbayes.syntax.walk import mentions, names, substitute


def by_induction(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    """On n, where every sum and product runs over 0..n, or every one over 1..n."""
    claim, overs = equal(left, right), list(subtrees(Reduction, left, right))
    match list({tuple(over.span.children()) for over in overs}):
        case [(least, Name() as size)] if least in (ZERO, ONE) and all(each.op in one_more.kinds for each in overs):
            context = ProofContext(rewriter.context.problem, rewriter.context.claim)
        case _:
            return None
    first, earlier = (equal(*(substitute(side, {size: k}) for side in claim.terms)) for k in (least, size - 1))
    if not _shrinks(claim, size, context) or not (start := rewriter.chain(first.terms[0], first.terms[1])):
        return None
    rules = (one_more, *(rule for rule in rewriter.rules if rule not in FIRST_PRINCIPLES))
    orient_equations(context, rules[1:])
    context.reductions += subtrees(Reduction, earlier)  # so that the last term is set apart
    context.substitutions.particular[key(earlier.terms[0])] = Substitution(earlier.terms[0], earlier.terms[1], earlier)
    if not (onward := Rewriter(context, rules, rewriter.shortcuts).chain(left, right)):
        return None
    larger = (relation(size, ">", least),)
    return [
        Step(say("By induction on {}. It holds for one term.", size), first, steps=tuple(steps_of(start))),
        Step(say("Suppose that it holds up to {}.", size - 1), earlier, larger),
        *under(larger, steps_of(onward)),
    ]


def _shrinks(claim: Node, size: Name, context: ProofContext) -> bool:
    """Whether all that is assumed, and all that the claim needs in order to be defined, holds for fewer terms too."""
    is_stated = size.id in names(*context.facts, *(law.written for law in context.laws))
    if is_stated or context.is_random(size) or mentions(claim, context.indices) or context.solver.covers:
        return False
    needs = [each for each in context.domain if size.id in names(each)]
    without = ProofContext(context.problem, context.claim)
    without.domain = [each for each in context.domain if each not in needs]
    return all(without.sign(each.terms[0]).positive for each in needs)
