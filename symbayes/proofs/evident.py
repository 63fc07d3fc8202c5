"""Formulas that are plainly never negative, and why."""

from collections.abc import Iterable
from typing import NamedTuple

import sympy

from symbayes.algebra.signs import Facts, facts_in, holds, sign
from symbayes.derivation.step import Step
from symbayes.proofs.logic import all_of
from symbayes.proofs.rules.moments import mean_squared_deviation
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import collected, conjuncts
from symbayes.syntax import chances
from symbayes.syntax.prose import listed, say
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
from symbayes.syntax.walk import has_operator, literal, walk

_MOST_CASES = 10  # yes-or-no questions


class Surplus(NamedTuple):
    """`node` is never negative, or always positive if `strict`, as the steps show."""

    node: Node
    steps: tuple[Step, ...] = ()
    strict: bool = False

    def claim(self) -> Rel:
        return relation(self.node, ">" if self.strict else ">=", ZERO)


def shown(node: Node, reason: str, *fillers: Node, strict: bool = False, after: Iterable[Step] = ()) -> Surplus:
    return Surplus(node, (*after, Step(say(reason, *fillers), Surplus(node, (), strict).claim())), strict)


def evident(node: Node, setting: Setting) -> Surplus | None:
    if (number := literal(node)) is not None:
        return Surplus(node, (), number > 0) if number >= 0 else None
    found = _by_shape(node, setting)
    if found and (found.strict or not setting.facts):
        return found
    return (
        _by_signs(node, setting, strictly=bool(found))
        or found
        or (None if has_operator(node) and not setting.is_random(node) else by_cases(node, setting))
    )


def _by_shape(node: Node, setting: Setting) -> Surplus | None:
    match node:
        case Operator("P", _, given):
            reason = "A conditional probability is a ratio of probabilities, which" if given else "Probabilities"
            if not given and setting.is_conditioned_on(node.args):
                return Surplus(node, (), True)
            return shown(node, f"{reason} are never negative (an axiom).")
        case Operator("pdf"):
            return shown(node, "A density is never negative, or some event would have a negative probability.")
        case Operator("Var"):
            claim = Rel((node, mean_squared_deviation(node), ZERO), ("=", ">="))
            reason = (
                "By definition a variance is a sum of squares weighted by probabilities, and neither is ever negative."
            )
            return Surplus(node, (Step(say(reason), claim),))
        case Operator("E", (inside,)) if part := evident(inside, setting):
            reason = "An expectation is a sum of values weighted by probabilities, and here no value is {}."
            return shown(
                node,
                reason.format("zero or negative" if part.strict else "negative"),
                strict=part.strict,
                after=part.steps,
            )
        case Operator("E", (inside,), given) if events := setting.event_parts(given)[0]:
            there = setting.signs.plus(fact for each in setting.relations(events) for fact in facts_in(each))
            if (found := sign(setting.expr(inside), there)).nonnegative:
                least = "above" if found.positive else "at least"
                reason = f"Only values with {{}} have any weight, and each is {least} 0."
                return shown(node, reason, all_of(events), strict=found.positive)
        case Reduction("sum" | "mean" | "prod" | "min" | "max", body, span) if part := evident(body, setting):
            # A claim about one term makes sense on its own only where the index is that of a sample.
            before = [step if span.index in setting.cast.indices else Step(step.reason) for step in part.steps]
            return shown(node, "No term is negative.", strict=part.strict and span in setting.cast.spans, after=before)
        case Pow(_, exponent) if (power := literal(exponent)) is not None and power % 2 == 0:
            return shown(node, "A square is never negative.")
        case Pow(base, _) if part := evident(base, setting):
            return part._replace(node=node)
        case Call("abs" | "sqrt" | "indicator" | "exp" as name):
            return Surplus(node, (), name == "exp")
        case Add() | Mul() | Div():
            parts = []
            for child in node.children():
                if not (part := evident(child, setting)):
                    return None
                parts.append(part)
            strictly = [each.strict for each in (parts[:1] if isinstance(node, Div) else parts)]
            strict = any(strictly) if isinstance(node, Add) else all(strictly)
            return Surplus(node, tuple(dict.fromkeys(step for each in parts for step in each.steps)), strict)
    return None


def _by_signs(node: Node, setting: Setting, strictly: bool) -> Surplus | None:
    found = setting.sign(node)
    if not (found.positive if strictly else found.nonnegative):
        return None
    grounds = [fact for fact in setting.facts if fact in found.because]
    if isinstance(node, Name) and not setting.is_random(node):
        return Surplus(node, (), found.positive)
    reason = say("As {}:", listed(grounds)) if grounds else say("By the signs of its factors:")
    return Surplus(node, (Step(reason, Surplus(node, (), found.positive).claim()),), found.positive)


def by_cases(node: Node, setting: Setting) -> Surplus | None:
    """On whether each indicator's event happens, and which way each `abs`, `min` and `max` goes."""
    if _question(node) is None or not _in_every_case(node, (), setting.signs, setting):
        return None
    events = list(
        dict.fromkeys(part.args[0] for part in walk(node) if isinstance(part, Call) and part.name == "indicator")
    )
    if len(events) == 1:
        return shown(node, "Whether or not {} holds:", events[0])
    return shown(node, "In each possible case:")


def _question(node: Node) -> tuple[Node, Node, Node, Node] | None:
    """The innermost part that depends on a yes or no: that part, the question, and its two values."""
    if isinstance(node, Operator | Reduction):
        return None
    if found := next(filter(None, map(_question, node.children())), None):
        return found
    match node:
        case Call("indicator", (event,)) if len(parts := conjuncts((event,))) > 1:
            return node, parts[0], Call("indicator", (all_of(parts[1:]),)), ZERO
        case Call("indicator", (event,)):
            return node, event, ONE, ZERO
        case Call("abs", (inside,)):
            return node, relation(inside, ">=", ZERO), inside, -inside
        case Call("max" | "min" as name, (first, second)):
            return node, relation(first, ">=" if name == "max" else "<=", second), first, second
        case Choice(then, condition, otherwise):
            return node, condition, then, otherwise
    return None


def _in_every_case(node: Node, held: tuple[Node, ...], facts: Facts, setting: Setting) -> bool:
    if not (question := _question(node)):
        gap = collected(node)
        number = literal(gap)
        return (
            number >= 0
            if number is not None
            else sign(sympy.powsimp(setting.expr(gap), combine="exp"), facts).nonnegative
        )
    if len(held) >= _MOST_CASES:
        return False
    part, asked, *values = question
    for answer, value in zip((asked, chances.negated(asked)), values, strict=True):
        more = [fact for each in setting.relations(conjuncts((answer,))) for fact in facts_in(each)]
        possible = setting.outcomes.possible(*held, answer) and not any(holds(fact, facts) is False for fact in more)
        if possible and not _in_every_case(_replaced(node, part, value), (*held, answer), facts.plus(more), setting):
            return False
    return True


def _replaced(node: Node, part: Node, value: Node) -> Node:
    """Outside the operators only: inside one, the variables take other values."""
    if node == part:
        return value
    return node if isinstance(node, Operator | Reduction) else node.map(lambda child: _replaced(child, part, value))
