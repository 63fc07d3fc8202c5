"""A minimum of f is found as the maximum of −f. The reader sees each step as it would be written for f itself."""

from dataclasses import replace

from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step
from symbayes.model.optimisation import height, reworded
from symbayes.syntax.tree import (
    CONST,
    ZERO,
    Add,
    Alias,
    ArgMax,
    Call,
    Div,
    Logic,
    Mul,
    Neg,
    Node,
    Rel,
    add,
    multiply,
)
from symbayes.syntax.walk import literal, rewrite, walk

_REVERSED = str.maketrans("<>", "><")


def in_own_terms(solution: Solution, sense: str, letter: str) -> Solution:
    """`letter` names what was maximised, and from now on names the objective."""

    def is_label(part: Node) -> bool:
        return isinstance(part, Alias) and isinstance(part.shown, Call) and part.shown.name in (letter, f"{letter}_p")

    def relabelled(part: Node) -> Node:
        return Alias(part.shown, _negative(part.meaning)) if isinstance(part, Alias) and is_label(part) else part

    def mirrored(claim: Node) -> Node:
        """A side with the label in it is linear in that label."""
        if isinstance(claim, Logic):
            return claim.map(mirrored)
        if not isinstance(claim, Rel):
            return claim
        if any(isinstance(term, ArgMax) for term in claim.terms):
            return claim.map(least)
        has_label = [any(map(is_label, walk(term))) for term in claim.terms]
        if not any(has_label):
            return claim
        sides = (
            rewrite(term, relabelled) if has else _negative(term)
            for term, has in zip(claim.terms, has_label, strict=True)
        )
        return Rel(tuple(sides), tuple(op.translate(_REVERSED) for op in claim.ops))

    def least(term: Node) -> Node:
        if not isinstance(term, ArgMax):
            return term
        own = relabelled(term.objective) if is_label(term.objective) else _negative(term.objective)
        return replace(term, objective=Neg(own))

    def turned(claim: Node | None) -> Node | None:
        return mirrored(claim) if claim and sense == "minimize" else claim

    def step(each: Step) -> Step:
        return replace(
            each, reason=reworded(each.reason, sense), claim=turned(each.claim), steps=tuple(map(step, each.steps))
        )

    def defining(statement: Node | None) -> Node | None:
        """An implicit result sets the objective's own derivative to zero."""
        match statement:
            case Rel((slope, zero), ("=",)) if zero == ZERO and sense == "minimize" and solution.search:
                return Rel((_negative(slope), ZERO), ("=",))
        return turned(statement)

    results = (
        replace(each, reason=reworded(each.reason, sense), statement=defining(each.statement))
        for each in solution.results
    )
    return replace(solution, results=tuple(results), steps=tuple(map(step, solution.steps)))


def _negative(formula: Node) -> Node:
    """With the sign taken in where that saves one."""
    match formula:
        case Neg(operand):
            return operand
        case Alias(shown, meaning) if shown == CONST:
            return Alias(shown, Neg(meaning))
        case Add(terms):
            turned = sorted(map(_negative, terms), key=lambda term: literal(term) is not None)
            lead = next(
                (
                    place
                    for place, term in enumerate(turned)
                    if not _is_negative(term) and getattr(term, "shown", None) != CONST
                ),
                0,
            )
            return add((turned.pop(lead), *turned))
        case Div(top, bottom) if _is_negative(top) or isinstance(top, Add):
            return Div(_negative(top), bottom)
        case Mul(factors):
            for place, factor in enumerate(factors):
                if _is_negative(factor) or (isinstance(factor, Add) and any(map(_is_negative, factor.terms))):
                    return multiply((*factors[:place], _negative(factor), *factors[place + 1 :]))
    return formula if formula == ZERO else height(formula, "minimize")


def _is_negative(formula: Node) -> bool:
    return isinstance(formula, Neg) or (isinstance(formula, Mul | Div) and _is_negative(next(formula.children())))
