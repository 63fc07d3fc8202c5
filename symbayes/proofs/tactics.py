"""Picks the way to prove a claim by its shape: an equation, an inequality, a chain of them, or an implication."""

from collections.abc import Iterable
from dataclasses import replace

from symbayes.algebra.factoring import factored
from symbayes.derivation.step import Step, under
from symbayes.model.problem import Problem
from symbayes.proofs.bounds import kinks_in
from symbayes.proofs.context import ProofContext
from symbayes.proofs.equational import prove_equal, rewriter_for
from symbayes.proofs.inequalities import prove_inequality
from symbayes.proofs.logic import complement_of, implications
from symbayes.proofs.matching import contains
from symbayes.proofs.polynomials import product
from symbayes.proofs.rewriting import Rewriter
from symbayes.syntax.chances import clauses
from symbayes.syntax.prose import say
from symbayes.syntax.relations import elementary
from symbayes.syntax.tree import Logic, Node, Rel, equal, relation
from symbayes.syntax.walk import has_operator, mentions


def proof_of(claim: Node, rewriter: Rewriter) -> list[Step] | None:
    context = rewriter.context
    match claim:
        case Logic() if context.is_random(claim) and not has_operator(claim):
            sure = not context.possible(complement_of(claim))
            return [Step(say("It holds in each possible case of which events happen."), claim)] if sure else None
        case _ if len(parts := clauses([claim])) > 1:
            return _each(proof_of(part, rewriter) for part in parts)
        case Logic("implies" | "iff", (_, _)):
            return _each(_supposing(*pair, context.problem) for pair in implications(claim))
        case Rel((left, right), ("=",)):
            return (
                prove_equal(left, right, rewriter) or _by_left_over(left, right, rewriter) or _squeezed(claim, rewriter)
            )
        case Rel((left, right), ("!=",)):
            steps = next(filter(None, (prove_inequality(relation(left, op, right), rewriter) for op in "<>")), None)
            return steps and [*steps, Step(say("So the two sides differ."), claim)]
        case Rel(_, ("<" | "<=" | ">" | ">=",)):
            return prove_inequality(claim, rewriter) or _by_order(claim, context)
    return None


def _each(parts: Iterable[list[Step] | None]) -> list[Step] | None:
    """What an earlier part has shown is not shown again."""
    proofs = list(parts)
    return list(dict.fromkeys(step for proof in proofs for step in proof or ())) if all(proofs) else None


def _supposing(premise: Node, conclusion: Node, problem: Problem) -> list[Step] | None:
    context = ProofContext(replace(problem, facts=(*problem.facts, *elementary(premise))), conclusion)
    # Assumed, a premise about one outcome or one element would be taken to hold for all.
    is_particular = context.is_random(premise) or mentions(premise, context.indices)
    steps = None if is_particular else proof_of(conclusion, rewriter_for(context))
    return steps and [Step(say("Suppose that {}.", premise)), *under((premise,), steps)]


def _by_order(claim: Rel, context: ProofContext) -> list[Step] | None:
    """Where the means in a claim bend at two constants, either of the two may be the larger."""
    match kinks_in(claim, context):
        case [first, second] if context.facts and not context.sign(first - second).side:
            cases = _each(_supposing(relation(first, op, second), claim, context.problem) for op in (">=", "<="))
            return cases and [*cases, Step(say("So in either case,"), claim)]
    return None


def _by_left_over(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    """The sides differ by a multiple of something that is assumed to be 0."""
    context = rewriter.context
    for zero, _, fact, steps in context.substitutions.left_over:
        ratio = factored(context.expr(rewriter.normal(left - right) / zero))
        longer = right + product(context.node(ratio), zero)
        if ratio.as_numer_denom()[1].is_number and (path := rewriter.chain(left, longer)):
            vanishing = Step(say("By assumption: {}.", fact), equal(longer, right), steps=steps)
            return [*(move.step() for move in path if move.before != move.after), vanishing]
    return None


def _squeezed(claim: Rel, rewriter: Rewriter) -> list[Step] | None:
    """Where assumptions or branches leave no room: each side is at most the other, or their gap has no square."""
    if not (rewriter.context.facts or contains(claim, "abs", "max", "min", "integral")):
        return None
    first = prove_inequality(Rel(claim.terms, ("<=",)), rewriter)
    if first and (second := prove_inequality(Rel(claim.terms, (">=",)), rewriter)):
        return [*first, *second, Step(say("Each side is at most the other, so"), claim)]
    squared = prove_inequality(relation((claim.terms[0] - claim.terms[1]) ** 2, "<=", 0), rewriter, splits=0)
    return squared and [*squared, Step(say("Only 0 has a square that is not positive, so"), claim)]
