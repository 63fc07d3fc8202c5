"""A sum of squares in two parts: add and subtract, expand the square, and the cross term vanishes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import TypeAlias

from symbayes.derivation.step import Step
from symbayes.proofs.polynomials import Predicate, look, same
from symbayes.proofs.rules.moments import mean_squared_deviation
from symbayes.syntax.prose import say
from symbayes.syntax.tree import TWO, ZERO, Add, Alias, Group, Mul, Neg, Node, Operator, Pow, Reduction, Rel, add, equal
from symbayes.syntax.walk import names

Equate: TypeAlias = Callable[[Node, Node], list[Step] | None]


def by_splitting_a_square(
    claim: Rel, opened: Callable[[Node], Node], equate: Equate, is_random: Predicate = lambda part: True
) -> list[Step] | None:
    """`opened` puts in the names that stand for whole sums, and `equate` proves the smaller equations."""
    for whole, parts in (claim.terms, claim.terms[::-1]):
        total, apart = opened(whole), opened(parts)
        if not (pair := _two_parts(total, apart)):
            continue
        u, v = pair
        squares = Add((_under(total, u**2), _under(total, v**2)))
        if not (vanishing := _vanishing(total, u, v, equate, is_random)):
            continue
        if (ending := [] if look(squares) == look(apart) else equate(squares, apart)) is not None:
            split = _under(total, Add((_in_brackets(u), _in_brackets(v))) ** 2)
            expanded = Add((squares.terms[0], TWO * _under(total, Mul(pair)), squares.terms[1]))
            left = equal(*dict.fromkeys((whole, squares) if ending else (whole, apart, parts)))
            return [
                Step(say("Add and subtract, to split the bracket."), equal(*dict.fromkeys((whole, total, split)))),
                Step(say("Expand the square."), equal(split, expanded)),
                vanishing,
                Step(say("That leaves the two squares."), left),
                *ending,
                *[Step(say("By definition."), equal(apart, parts))] * bool(ending and apart != parts),
            ]
    return None


def _two_parts(total: Node, apart: Node) -> tuple[Node, Node] | None:
    """What the two terms square, each one way round or the other, if they add up to what the total squares."""
    terms = apart.terms if isinstance(apart, Add) else ()
    match _innermost(total), [_root(each) for each in (total, *terms)]:
        case Reduction(_, Pow()) | Operator("E", (Pow(),)), [Add() as whole, Add() as first, Add() as second]:
            ways = product((first, _turned(first)), (second, _turned(second)))
            return next((pair for pair in ways if same(whole, pair[0] + pair[1])), None)
    return None


def _root(term: Node) -> Node | None:
    """What is squared in the term, under any sums, means and constant factors."""
    match term:
        case Pow(base, exponent) if exponent == TWO:
            return base
        case Reduction("sum" | "mean", inside) | Operator("E", (inside,)) | Mul((*_, inside)):
            return _root(inside)
        case Operator("Var"):
            return _root(mean_squared_deviation(term))
    return None


def _turned(bracket: Add) -> Node:
    return add(sorted((-each for each in bracket.terms), key=lambda each: isinstance(each, Neg)))


def _in_brackets(part: Node) -> Node:
    return Alias(Group("()", (part,)), part)


def _innermost(total: Node) -> Node:
    return _innermost(total.body) if isinstance(total, Reduction) and isinstance(total.body, Reduction) else total


def _under(total: Node, body: Node) -> Node:
    """The same sums or mean, of another body in place of the square."""
    if isinstance(total, Reduction):
        return replace(total, body=_under(total.body, body))
    return replace(total, args=(body,)) if isinstance(total, Operator) else body


def _vanishing(total: Node, u: Node, v: Node, equate: Equate, is_random: Predicate) -> Step | None:
    """Most often one factor is the same in every term of the innermost sum, and the other adds up to 0."""
    cross, inner = _under(total, Mul((u, v))), _innermost(total)
    for moving, fixed in ((u, v), (v, u)):
        moves = inner.span.index in names(fixed) if isinstance(inner, Reduction) else is_random(fixed)
        if not moves and (steps := equate(deviations := _under(inner, moving), ZERO)):
            reason = say("The cross term vanishes, as {} comes out as a factor and {}.", fixed, equal(deviations, 0))
            return Step(reason, equal(cross, 0), steps=tuple(steps))
    steps = equate(cross, ZERO)
    return Step(say("The cross term vanishes."), equal(cross, 0), steps=tuple(steps)) if steps else None
