"""Breaks statements into two-term relations, and finds those that a formula takes for granted."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from symbayes.errors import SymbayesError
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    INFINITY,
    PI,
    Add,
    Call,
    Choice,
    Div,
    Group,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    call,
    multiply,
    relation,
)
from symbayes.syntax.walk import literal, names

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_CLOSED = {"<": "<=", ">": ">="}


def elementary(statement: Node) -> Iterator[Node]:
    """`0 < x < oo` gives `0 < x`; `x in (0, 1]` its two bounds; `N in ℕ` that N is whole and not negative."""
    match statement:
        case Logic("and", parts):
            for part in parts:
                yield from elementary(part)
        case Rel(terms, ops) if len(ops) > 1:
            # In P(A) = P(B) = 1/3, each side equals the last.
            links = (relation(term, "=", terms[-1]) for term in terms[:-1]) if set(ops) == {"="} else statement.links()
            for link in links:
                yield from elementary(link)
        case Rel((member, collection), ("in",)):
            yield from _membership(member, collection)
        case Rel((left, right), ("<" | "<=" | ">" | ">=" as op,)):
            low, high = (left, right) if op[0] == "<" else (right, left)
            if low != Neg(INFINITY) and high != INFINITY:
                yield statement
        case Rel(_, ("=" | "!=",)) | Call("integer") | Logic():
            yield statement
        case _:
            raise SymbayesError(f"expected a relation such as x > 0, but found {plain(statement)}.")


def _membership(member: Node, collection: Node) -> Iterator[Node]:
    match collection:
        case Group("{}"):
            yield relation(member, "in", collection)
        case Group("()" | "[]" | "(]" | "[)" as brackets, (low, high)):
            ops = ("<" if brackets[0] == "(" else "<=", "<" if brackets[1] == ")" else "<=")
            yield from elementary(Rel((low, member, high), ops))
        case Name("ℤ" | "Z"):
            yield call("integer", member)
        case Name("ℕ"):
            yield from (call("integer", member), relation(member, ">=", 0))
        case Name("ℝ" | "R"):
            pass
        case _:
            raise SymbayesError(f"expected a set {{a, b}} or an interval [a, b], but found {plain(collection)}.")


def memberships(ranges: Mapping[str, tuple[Node, ...]]) -> list[Node]:
    """`x in {1, 2}` for each name and its values."""
    return [relation(Name(name), "in", Group("{}", values)) for name, values in ranges.items()]


def listed_values(facts: Iterable[Node], variable: Node) -> tuple[Node, ...]:
    """Those of the first fact that lists them."""
    for fact in facts:
        match fact:
            case Rel((member, Group("{}", values)), ("in",)) if member == variable:
                return values
    return ()


def mirrored(fact: Rel) -> Rel:
    """`b > a` for `a < b`."""
    return Rel(fact.terms[::-1], tuple(op.translate(str.maketrans("<>", "><")) for op in fact.ops[::-1]))


def closed(fact: Node) -> Node:
    """The same bound with its end point."""
    return Rel(fact.terms, tuple(_CLOSED.get(op, op) for op in fact.ops)) if isinstance(fact, Rel) else fact


def is_plainly(fact: Node) -> bool | None:
    """Whether a fact about plain numbers holds; None for any other fact."""
    if isinstance(fact, Call) and fact.name == "integer":
        value = literal(fact.args[0])
        return None if value is None else value.denominator == 1
    if isinstance(fact, Rel) and len(fact.ops) == 1 and fact.ops[0] in COMPARISONS:
        left, right = map(_plain_sum, fact.terms)
        return None if left is None or right is None else COMPARISONS[fact.ops[0]](left, right)
    return None


def _plain_sum(node: Node) -> Fraction | None:
    if not isinstance(node, Add):
        return literal(node)
    terms = [literal(term) for term in node.terms]
    return None if None in terms else sum(filter(None, terms), Fraction(0))


def nonnegativity(density: Node) -> list[Node]:
    """What a density or likelihood implies: it is not negative, nor is the base of a symbolic power or a logarithm."""
    signed = [radicand for part in _unconditional(density) if (radicand := _radicand(part)) is not None]
    parts = [_signed_part(node) for node in (*signed, density)]
    return list(dict.fromkeys(relation(part, ">=", 0) for part in parts if names(part)))


def factor_signs(likelihood: Node) -> list[Node]:
    """That no base among a product's factors is negative, as none would be if the powers were symbols."""
    factors = likelihood.factors if isinstance(likelihood, Mul) else ()
    bases = (each.base if isinstance(each, Pow) else each for each in factors)
    return [relation(base, ">=", 0) for base in bases if isinstance(base, Name | Add) and names(base)]


def _unconditional(root: Node) -> Iterator[Node]:
    yield root
    if not isinstance(root, Choice):
        for child in root.children():
            yield from _unconditional(child)


def _radicand(node: Node) -> Node | None:
    if isinstance(node, Pow) and ((power := literal(node.exponent)) is None or power.denominator != 1):
        return node.base
    return node.args[0] if isinstance(node, Call) and node.name in ("sqrt", "log") else None


def _signed_part(node: Node) -> Node:
    """The product of the factors whose sign is not plain to see. It has the sign of `node`."""
    return multiply(_signed_factors(node))


def _signed_factors(node: Node) -> Iterator[Node]:
    match node:
        case Mul(factors):
            for factor in factors:
                yield from _signed_factors(factor)
        case Div(top, bottom):
            yield from _signed_factors(top)
            yield from _signed_factors(bottom)
        case Pow(base, exponent) if (power := literal(exponent)) is not None and power % 2 == 1:
            yield from _signed_factors(base)
        case Reduction("prod", body):
            yield from _signed_factors(body)
        case Add(terms) if not any(any(_signed_factors(term)) for term in terms):
            pass
        case Num() | Pow() | Choice() | Call("exp" | "sqrt" | "abs" | "indicator" | "factorial" | "binomial" | "gamma"):
            pass
        case _ if node != PI:
            yield node


def without_membership(part: Node) -> Node:
    """`x in {1, 2}` as `x = 1 or x = 2`, and `x in (0, 1]` as `0 < x <= 1`. Any other node stays as it is."""
    match part:
        case Rel((member, Group("{}", items)), ("in",)):
            return Logic("or", tuple(relation(member, "=", item) for item in items))
        case Rel((member, Group(brackets, (low, high))), ("in",)):
            return Rel((low, member, high), tuple("<=" if bracket in "[]" else "<" for bracket in brackets))
    return part
