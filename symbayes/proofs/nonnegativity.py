"""Certificates that a formula is never negative, and those that its shape, its signs or a few cases give at once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sympy

from symbayes.algebra.signs import Facts, holds, sign
from symbayes.derivation.step import Step
from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import all_of
from symbayes.proofs.matching import subtrees
from symbayes.proofs.polynomials import collected
from symbayes.proofs.rules.moments import mean_squared_deviation
from symbayes.syntax.chances import clauses, negated
from symbayes.syntax.prose import Phrase, listed, say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Mul,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    relation,
)
from symbayes.syntax.walk import has_operator, literal, outermost, substitute

_MOST_CASES = 10  # yes-or-no questions


class Certificate(NamedTuple):
    """`node` is never negative, or always positive if `strict`, as the steps show."""

    node: Node
    steps: tuple[Step, ...] = ()
    strict: bool = False

    def claim(self) -> Rel:
        return relation(self.node, ">" if self.strict else ">=", ZERO)


def certified(
    node: Node, reason: str, *fillers: Phrase, strict: bool = False, after: Iterable[Step] = ()
) -> Certificate:
    """A certificate whose last step claims it for this reason."""
    return Certificate(node, (*after, Step(say(reason, *fillers), Certificate(node, (), strict).claim())), strict)


def composed(node: Node, parts: Sequence[Certificate], strict: bool) -> Certificate:
    """For a sum, a product or a quotient of the parts."""
    return Certificate(node, tuple(dict.fromkeys(step for each in parts for step in each.steps)), strict)


def sides_of(inequality: Rel) -> tuple[Node, Node]:
    """The smaller side, and the larger."""
    left, right = inequality.terms
    return (left, right) if "<" in inequality.ops[0] else (right, left)


def gap_of(inequality: Rel) -> Node:
    """The larger side less the smaller."""
    small, large = sides_of(inequality)
    return large - small


def branches(part: Call) -> tuple[Node, ...]:
    """What an absolute value, a maximum or a minimum can be."""
    return (part.args[0], -part.args[0]) if part.name == "abs" else part.args


def by_inspection(node: Node, context: ProofContext) -> Certificate | None:
    if (number := literal(node)) is not None:
        return Certificate(node, (), number > 0) if number >= 0 else None
    found = _by_shape(node, context)
    if found and found.steps[1:] and isinstance(node, Mul) and context.facts and not has_operator(node):
        found = _by_signs(node, context, strictly=found.strict) or found  # one step will do for all its factors
    if found and (found.strict or not context.facts):
        return found
    return _by_signs(node, context, strictly=bool(found)) or found or _by_cases(node, context)


def _by_shape(node: Node, context: ProofContext) -> Certificate | None:
    match node:
        case Operator("P", events, ()) if context.is_conditioned_on(events):
            return Certificate(node, (), True)
        case Operator("P", _, given):
            subject = "A conditional probability is a ratio of probabilities, which" if given else "Probabilities"
            return certified(node, "{} are never negative (an axiom).", subject)
        case Operator("pdf"):
            return certified(node, "A density is never negative, or some event would have a negative probability.")
        case Operator("Var"):
            why = "A variance is the mean of a square, which is never negative."
            return Certificate(node, (Step(say(why), Rel((node, mean_squared_deviation(node), ZERO), ("=", ">="))),))
        case Operator("E", (inside,)) if part := by_inspection(inside, context):
            why = "An expectation is a sum of values weighted by probabilities, and here no value is {}negative."
            return certified(node, why, "zero or " * part.strict, strict=part.strict, after=part.steps)
        case Operator("E", (inside,), given) if events := context.split(given)[0]:
            if (found := sign(context.expr(inside), context.signs.plus(context.consequences(events)))).nonnegative:
                why = "Only values with {} have any weight, and each is {} 0."
                least = "above" if found.positive else "at least"
                return certified(node, why, all_of(events), least, strict=found.positive)
        case Reduction("sum" | "mean" | "prod" | "min" | "max", body, span) if part := by_inspection(body, context):
            # A claim about one term makes sense on its own only where the index is that of a sample.
            before = [step if span.index in context.indices else Step(step.reason) for step in part.steps]
            return certified(node, "No term is negative.", strict=part.strict and span in context.spans, after=before)
        case Pow(_, exponent) if (power := literal(exponent)) is not None and power % 2 == 0:
            return certified(node, "A square is never negative.")
        case Pow(base, _) if part := by_inspection(base, context):
            return part._replace(node=node)
        case Call("abs" | "sqrt" | "indicator" | "exp" as name):
            return Certificate(node, (), name == "exp")
        case Add() | Mul() | Div():
            parts = []
            for child in node.children():
                if not (part := by_inspection(child, context)):
                    return None
                parts.append(part)
            strictly = [each.strict for each in (parts[:1] if isinstance(node, Div) else parts)]
            return composed(node, parts, any(strictly) if isinstance(node, Add) else all(strictly))
    return None


def _by_signs(node: Node, context: ProofContext, strictly: bool) -> Certificate | None:
    found = context.sign(node)
    if not (found.positive if strictly else found.nonnegative):
        return None
    if isinstance(node, Name) and not context.is_random(node):
        return Certificate(node, (), found.positive)
    grounds = listed(fact for fact in context.facts if fact in found.because)
    why = say("As {}", grounds) if grounds else "By the signs of its factors"
    return certified(node, "{}:", why, strict=found.positive)


def _by_cases(node: Node, context: ProofContext) -> Certificate | None:
    """On whether each indicator's event happens, and which way each `abs`, `min` and `max` goes."""
    is_pointwise = context.is_random(node) or not has_operator(node)
    if not (is_pointwise and _first_branching(node) and _in_every_case(node, (), context.signs, context)):
        return None
    event, *others = {part.args[0] for part in subtrees(Call, node) if part.name == "indicator"} or [ONE, ONE]
    return certified(node, "In each possible case:") if others else certified(node, "Whether or not {} holds:", event)


def _first_branching(node: Node) -> tuple[Node, Choice] | None:
    """The innermost part that depends on a yes or no, and the same as a choice."""
    if isinstance(node, Operator | Reduction):
        return None
    if found := next(filter(None, map(_first_branching, node.children())), None):
        return found
    match node:
        case Call("indicator", events) if parts := clauses(events):
            return node, Choice(Call("indicator", (all_of(parts[1:]),)) if parts[1:] else ONE, parts[0], ZERO)
        case Call("abs", (inside,)):
            return node, Choice(inside, relation(inside, ">=", ZERO), -inside)
        case Call("max" | "min" as name, (first, second)):
            return node, Choice(first, relation(first, ">=" if name == "max" else "<=", second), second)
    return (node, node) if isinstance(node, Choice) else None


def _in_every_case(node: Node, held: tuple[Node, ...], facts: Facts, context: ProofContext) -> bool:
    if not (found := _first_branching(node)):
        return sign(sympy.powsimp(context.expr(collected(node)), combine="exp"), facts).nonnegative
    part, choice = found
    for answer, value in ((choice.condition, choice.then), (negated(choice.condition), choice.otherwise)):
        more, now = context.consequences([answer]), (*held, answer)
        if not context.possible(*now) or any(holds(fact, facts) is False for fact in more):
            continue
        # Outside the operators only: inside one, the variables take other values.
        case = substitute(node, {**{each: each for each in outermost(node)}, part: value})
        if len(now) > _MOST_CASES or not _in_every_case(case, now, facts.plus(more), context):
            return False
    return True
