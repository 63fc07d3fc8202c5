"""Derivatives of lowered formulas. SymPy's would multiply out the very forms that keep them accurate."""

from collections.abc import Callable
from fractions import Fraction

from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.terms import divided, summed, times, weighted
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    ONE,
    PI,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    IndexRange,
    Keyword,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    add,
    call,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, without_keyword

_TINY = node(Fraction(1, 10**6))
DERIVATIVES: dict[str, Callable[[Node], Node]] = {
    "exp": lambda u: call("exp", u),
    "expm1": lambda u: call("exp", u),
    "log": lambda u: 1 / u,
    "log1p": lambda u: 1 / (1 + u),
    "sqrt": lambda u: 1 / (2 * call("sqrt", u)),
    "lgamma": lambda u: call("digamma", u),
    "digamma": lambda u: call("trigamma", u),
    "expit": lambda u: call("expit", u) * call("expit", -u),
    "erf": lambda u: 2 * call("exp", -(u**2)) / call("sqrt", PI),
    "Phi": lambda u: call("exp", -(u**2) / 2) / call("sqrt", 2 * PI),
    "wright_omega": lambda u: call("wright_omega", u) / (1 + call("wright_omega", u)),
    "log_Phi": lambda u: call("exp", -(u**2) / 2 - call("log_Phi", u)) / call("sqrt", 2 * PI),
    "LambertW": lambda u: 1 / (u + call("exp", call("LambertW", u))),
    "atan": lambda u: 1 / (1 + u**2),
    "sin": lambda u: call("cos", u),
    "cos": lambda u: -call("sin", u),
    "tan": lambda u: 1 / call("cos", u) ** 2,
    "sinh": lambda u: call("cosh", u),
    "cosh": lambda u: call("sinh", u),
    "tanh": lambda u: 1 / call("cosh", u) ** 2,
    "abs": lambda u: call("sign", u),
}


def slope(root: Node, name: str) -> Node:
    if not mentions(root, (name,)):
        return ZERO
    match root:
        case Name():
            return ONE
        case Call("held" | "sign" | "floor" | "ceil"):
            return ZERO
        case Neg(operand):
            return -slope(operand, name)
        case Add(terms):
            return add(slope(term, name) for term in terms)
        case Mul(parts):
            return add(times(*parts[:k], slope(part, name), *parts[k + 1 :]) for k, part in enumerate(parts))
        case Div(top, bottom):
            return divided(slope(top, name), bottom) - times(root, divided(slope(bottom, name), bottom))
        case Pow(Div(top, bottom), Name() as exponent) if not mentions(top * exponent, (name,)):
            return -times(exponent, root, divided(slope(bottom, name), bottom))
        case Pow(base, exponent) if not mentions(exponent, (name,)):
            power = literal(exponent)
            return times(exponent, base ** (exponent - 1 if power is None else node(power - 1)), slope(base, name))
        case Pow(base, exponent):
            return weighted(root, slope(exponent * call("log", base), name))
        case Reduction("sum" | "mean" as op, body, IndexRange() as span):
            return summed(op, slope(body, name), span)
        case Choice(then, condition, otherwise):
            return Choice(slope(then, name), condition, slope(otherwise, name))
        case Call("weighted", (weight, rest)):
            return times(slope(weight, name), rest) + weighted(weight, slope(rest, name))
        case Call("logaddexp", (u, v)):
            return times(call("expit", u - v), slope(u, name)) + times(call("expit", v - u), slope(v, name))
        case Call("min" | "max" as op, (first, *others)):
            rest = call(op, *others) if len(others) > 1 else others[0]
            return Choice(slope(first, name), relation(first, "<=" if op == "min" else ">=", rest), slope(rest, name))
        case Call("log", (Call("abs", (inner,)),)):
            return divided(slope(inner, name), inner)
        case Call("cdf" | "survival", (law, bound)) if not mentions(bound, (name,)):
            return add(
                times(_in_argument(root, place), slope(without_keyword(each), name))
                for place, each in enumerate(law.children())
                if mentions(each, (name,))
            )
        case Call(function, (inner,)) if function in DERIVATIVES:
            return times(DERIVATIVES[function](inner), slope(inner, name))
    raise Inexpressible(f"There is no numeric code for the derivative of {plain(root)}.")


def _in_argument(tail: Call, place: int) -> Node:
    """A tail has no formula for its derivative in a shape, so this is a central difference, good to ten digits."""
    law, bound = tail.args
    assert isinstance(law, Call)
    slot, value = law.args[place], without_keyword(law.args[place])
    step = call("held", (call("abs", value) + _TINY) / 10**5)

    def at(moved: Node) -> Node:
        changed = Keyword(slot.name, moved) if isinstance(slot, Keyword) else moved
        return call(tail.name, Call(law.name, (*law.args[:place], changed, *law.args[place + 1 :])), bound)

    return (at(value + step) - at(value - step)) / (2 * step)
