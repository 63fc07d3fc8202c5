"""The rules of differentiation on trees, one at a time, as a book applies them."""

from collections import Counter
from math import prod
from typing import NamedTuple

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.derivatives import NotSmooth, derivative
from symbayes.syntax.tidying import times
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Alias,
    Call,
    Choice,
    Derivative,
    Div,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, rewrite, substitute, walk

_INNER = Name("_inner")
_IN_WORDS = {"log": "the logarithm", "exp": "the exponential", "sqrt": "the root", "abs": "the absolute value"}


class Applied(NamedTuple):
    rule: str
    formula: Node  # in which the derivatives of the parts are still to be taken
    needs: tuple[Node, ...] = ()  # where the rule holds


def sigmoid(argument: Node) -> Alias:
    return Alias(call("sigmoid", argument), 1 / (1 + call("exp", -argument)))


def sigmoid_of(part: Node) -> Node | None:
    """Its argument, if it is a sigmoid."""
    match part:
        case Alias(Call("sigmoid", (argument,))):
            return argument
    return None


def with_sigmoids(root: Node) -> Node:
    """Names each 1/(1 + exp(−u))."""

    def named(part: Node) -> Node:
        match part:
            case Div(top, Add((one, Call("exp", (Neg(argument),))))) if top == one == ONE:
                return sigmoid(argument)
        return part

    return rewrite(root, named)


def applied(of: Node, x: Node) -> Applied:
    """The one rule that the outermost operation calls for. Raises NotSmooth where there is none."""

    def d(part: Node) -> Node:
        if isinstance(part, Neg):
            return -d(part.operand)
        if isinstance(part, Add) and len(moving := list(filter(moves, part.terms))) == 1:
            return d(moving[0])
        return _at_sight(part, x) or Derivative(part, x)

    def moves(part: Node) -> bool:
        return mentions(part, names(x))

    if found := _at_sight(of, x):
        rule = (
            "Use the power rule" + ", term by term" * isinstance(of, Add) if moves(found) else "Differentiate directly"
        )
        return Applied(rule if moves(of) else "A constant has the derivative 0", found)
    if inner := sigmoid_of(of):
        return _chained("Differentiate the sigmoid", _times(of, 1 - of), d(inner))
    match of:
        case Name():  # σ, where the variable is σ²
            return Applied("Use the power rule", 1 / (2 * of), (relation(of, "!=", 0),))
        case Add(terms):
            return Applied("Differentiate term by term", add(map(d, terms)))
        case Neg(operand):
            return Applied("Take the constant factor out", -d(operand))
        case Reduction("sum" | "mean" as op, body, IndexRange() as span) if not moves(span):
            return Applied(f"Differentiate under the {op}", Reduction(op, d(body), span))
        case Mul(factors) if not all(map(moves, factors)):
            fixed = (each for each in factors if not moves(each))
            return Applied("Take the constant factor out", _times(*fixed, d(multiply(filter(moves, factors)))))
        case Mul(factors):
            terms = tuple(_times(*factors[:k], d(each), *factors[k + 1 :]) for k, each in enumerate(factors))
            return Applied("Use the product rule", add(terms))
        case Div(top, bottom) if not moves(bottom):
            return Applied("Take the constant factor out", Div(d(top), bottom))
        case Div(top, bottom) if not moves(top):
            return _chained("Use the reciprocal rule", -(top / bottom**2), d(bottom))
        case Div(top, bottom):
            cross = add((_times(d(top), bottom), -_times(top, d(bottom))))
            return Applied("Use the quotient rule", cross / bottom**2)
        case Pow(base, exponent) if not moves(exponent):
            power = literal(exponent)
            lower = base ** (exponent - 1) if power is None else base if power == 2 else base ** node(power - 1)
            needs = (relation(base, ">", 0),) * (power is not None and power.denominator > 1 and power < 1)
            return _chained("Use the power rule", _times(exponent, ONE if power == 1 else lower), d(base), needs)
        case Pow(base, exponent) if not moves(base):
            return _chained(
                "Differentiate the exponential",
                _times(of, call("log", base)),
                d(exponent),
                (relation(base, ">", 0),),
            )
        case Pow(base, exponent):
            slope = _times(of, d(exponent * call("log", base)))
            return Applied(
                "Write the power as an exponential, and use the chain rule", slope, (relation(base, ">", 0),)
            )
        case Call("max" | "min" as op, (first, second)):
            first, second = (first, second) if moves(first) else (second, first)
            cases = Choice(d(first), relation(first, ">" if op == "max" else "<", second), d(second))
            return Applied("Differentiate each case, away from the kink", cases, (relation(first, "!=", second),))
        case Choice(then, Rel() as test, otherwise) if "=" not in test.ops:
            joins = tuple(Rel(link.terms, ("!=",)) for link in test.links() if moves(link))
            return Applied(
                "Differentiate each case, away from where they meet", Choice(d(then), test, d(otherwise)), joins
            )
        case Call(name, (inner,)):
            slope, where = _slope_of(name, inner)
            return _chained(f"Differentiate {_IN_WORDS.get(name, name)}", slope, d(inner), where)
    raise NotSmooth


def _chained(rule: str, outer: Node, inner: Node, needs: tuple[Node, ...] = ()) -> Applied:
    return Applied(rule + ", with the chain rule" * (inner != ONE), _times(outer, inner), needs)


def _slope_of(function: str, inner: Node) -> tuple[Node, tuple[Node, ...]]:
    """The slope of a function of one argument, and where it has that."""
    if function in ("abs", "sign"):
        return call("sign", inner) if function == "abs" else ZERO, (relation(inner, "!=", 0),)
    slope = from_sympy(derivative(to_sympy(call(function, _INNER)), symbol(_INNER.id)))
    return substitute(slope, {_INNER: inner}), (relation(inner, ">", 0),) * (function in ("log", "sqrt"))


def _at_sight(of: Node, x: Node) -> Node | None:
    """The derivative of a constant or of a polynomial in powers of x, which no book spends a step on."""
    if of == x or not mentions(of, names(x)):
        return ONE if of == x else ZERO
    match of:
        case Pow(base, Num(power)) if base == x and power.denominator == 1 and power > 1:
            return node(power) * x ** node(power - 1)
        case Neg(operand) if slope := _at_sight(operand, x):
            return -slope
        case Add(terms) if all(slopes := [_at_sight(term, x) for term in terms]):
            return add(filter(None, slopes))
        case Div(top, bottom) if not mentions(bottom, names(x)) and (slope := _at_sight(top, x)):
            return Div(slope, bottom)
        case Mul(factors):
            moving, *others = (each for each in factors if mentions(each, names(x)))
            if not others and (slope := _at_sight(moving, x)):
                return _times(*(slope if each == moving else each for each in factors))
    return None


def has_derivative(root: Node) -> bool:
    return any(isinstance(part, Derivative) for part in walk(root))


def tidied(part: Node) -> Node:
    """A node whose parts have just been replaced, without the zeros, ones and double signs that this leaves."""
    match part:
        case Mul(factors):
            return _times(*factors)
        case Add(terms):
            return add(terms)
        case Neg(operand):
            return -operand
        case Div(top) | Reduction("sum" | "mean", top) if top == ZERO:
            return ZERO
    return part


def _times(*factors: Node) -> Node:
    if ZERO in factors:
        return ZERO
    product = times(*factors)
    size = product.operand if isinstance(product, Neg) else product
    parts = sorted(size.factors, key=_place) if isinstance(size, Mul) else [size]
    wholes = [each for each in parts if isinstance(each, Num) and not each.digits]
    counts = Counter(each for each in parts if each not in wholes)
    size = multiply((node(prod(each.value for each in wholes)), *(each**count for each, count in counts.items())))
    return -size if isinstance(product, Neg) else size


def _place(factor: Node) -> int:
    """Numbers come first, then names, as in 2x exp(x²)."""
    return 0 if isinstance(factor, Num) else 1 if isinstance(factor, Name) else 2
