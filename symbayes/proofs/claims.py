"""Proofs of whole claims: equations, inequalities, chains of them, and implications."""

from dataclasses import replace

from symbayes.algebra.factoring import factored
from symbayes.derivation.step import Step
from symbayes.model.problem import Problem
from symbayes.proofs.equations import prove_equal, rewriter_of
from symbayes.proofs.inequalities import prove_inequality
from symbayes.proofs.logic import negated
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.rules.rule import kind_of
from symbayes.proofs.terms import product
from symbayes.syntax.prose import say
from symbayes.syntax.relations import elementary
from symbayes.syntax.tree import Logic, Node, Rel, equal, relation
from symbayes.syntax.walk import has_operator, names, walk


def proof_of(claim: Node, rewriter: Rewriter) -> list[Step] | None:
    setting = rewriter.setting
    match claim:
        case Logic() if setting.is_random(claim) and not has_operator(claim):
            sure = not setting.outcomes.possible(negated(claim))
            return [Step(say("It holds in each possible case of which events happen."), claim)] if sure else None
        case Logic("and", parts):
            return _each([proof_of(part, rewriter) for part in parts])
        case Logic("implies" | "iff" as op, (first, second)):
            ways = [(first, second), (second, first)][: 1 + (op == "iff")]
            return _each([_supposing(premise, conclusion, setting.cast.problem) for premise, conclusion in ways])
        case Rel(_, ops) if len(ops) > 1:
            return _each([proof_of(link, rewriter) for link in claim.links()])
        case Rel((left, right), ("=",)):
            return (
                prove_equal(left, right, rewriter) or _by_left_over(left, right, rewriter) or _squeezed(claim, rewriter)
            )
        case Rel((left, right), ("!=",)):
            steps = next(filter(None, (prove_inequality(relation(left, op, right), rewriter) for op in "<>")), None)
            return steps and [*steps, Step(say("So the two sides differ."), claim)]
        case Rel(_, ("<" | "<=" | ">" | ">=",)):
            return prove_inequality(claim, rewriter)
    return None


def _each(proofs: list[list[Step] | None]) -> list[Step] | None:
    """What an earlier part has shown is not shown again."""
    return list(dict.fromkeys(step for proof in proofs for step in proof or ())) if all(proofs) else None


def _supposing(premise: Node, conclusion: Node, problem: Problem) -> list[Step] | None:
    rewriter = rewriter_of(replace(problem, facts=(*problem.facts, *elementary(premise))), conclusion)
    cast = rewriter.setting.cast
    # Assumed, a premise about one outcome or one element would be taken to hold for all.
    if (
        cast.depends(premise)
        or not cast.indices.isdisjoint(names(premise))
        or not (steps := proof_of(conclusion, rewriter))
    ):
        return None
    return [
        Step(say("Suppose that {}.", premise)),
        *(replace(step, conditions=(*step.conditions, premise)) for step in steps),
    ]


def _by_left_over(left: Node, right: Node, rewriter: Rewriter) -> list[Step] | None:
    """The sides differ by a multiple of something that is assumed to be 0."""
    setting = rewriter.setting
    for known in setting.known.left_over:
        ratio = factored(setting.expr(rewriter.normal(left - right) / known.subject))
        multiple = product(setting.node(ratio), known.subject)
        if ratio.as_numer_denom()[1].is_number and (path := rewriter.chain(left, right + multiple)):
            vanishing = Step(say("By assumption: {}.", known.fact), equal(right + multiple, right), steps=known.steps)
            return [*(move.step() for move in path if move.before != move.after), vanishing]
    return None


def _squeezed(claim: Rel, rewriter: Rewriter) -> list[Step] | None:
    """Where assumptions or branches leave no room: each side is at most the other, or their gap has no square."""
    if not (rewriter.setting.facts or any(kind_of(part) in ("abs", "max", "min") for part in walk(claim))):
        return None
    first = prove_inequality(Rel(claim.terms, ("<=",)), rewriter)
    if first and (second := prove_inequality(Rel(claim.terms, (">=",)), rewriter)):
        return [*first, *second, Step(say("Each side is at most the other, so"), claim)]
    squared = prove_inequality(relation((claim.terms[0] - claim.terms[1]) ** 2, "<=", 0), rewriter, splits=0)
    return squared and [*squared, Step(say("Only 0 has a square that is not positive, so"), claim)]
