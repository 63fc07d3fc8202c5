"""Formulas in the operations that floating point does well: products and gamma functions go through logarithms.

Beyond the language's own functions the result may call `lgamma`, `log_Phi`, `log1p`, `expm1`, `logaddexp`, `clip`,
`wright_omega`, `weighted` (see `terms.weighted`) and `held`, a shift that cancels and so counts as a constant.
"""

from fractions import Fraction

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import to_sympy
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.rounding import ROUNDING
from symbayes.numeric.terms import Product, divided, factors_of, scaled, size_of, summed, terms_of, times, weighted
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Neg,
    Node,
    Pow,
    Reduction,
    Rel,
    Values,
    add,
    call,
    equal,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names

_GAMMAS = ("gamma", "factorial", "binomial")
_HALF = node(Fraction(1, 2))


def lowered(root: Node, domain: InputDomain) -> Node:
    return _Lowering(domain).value(root)


def _is_product(root: Node) -> bool:
    return (isinstance(root, Call) and root.name in _GAMMAS) or (isinstance(root, Reduction) and root.op == "prod")


def _is_vast(root: Node) -> bool:
    """Whether it may overflow or underflow on ordinary data."""
    match root:
        case Call("exp" | "erf" | "Phi"):
            return True
        case Pow(Add(terms), exponent) if exponent == TWO and any(names(t) and not _is_vast(t) for t in terms):
            return False  # a squared residual, which passes through zero
        case Pow(base, exponent):
            power = literal(exponent)
            return power is None or abs(power) > 8 or _is_vast(base)
        case Add() | Mul() | Div() | Neg() | Choice() | Call("sqrt"):
            return any(map(_is_vast, root.children()))
        case Reduction("sum" | "mean", body):
            return _is_vast(body)
    return _is_product(root)


def _as_gammas(root: Node) -> Node:
    match root:
        case Call("factorial", (count,)):
            return call("gamma", count + 1)
        case Call("binomial", (top, bottom)):
            return call("gamma", top + 1) / (call("gamma", bottom + 1) * call("gamma", top - bottom + 1))
    return root


def _as_tail(root: Node) -> Node | None:
    """1 ± erf(u) and 1 − Φ(z) as multiples of Φ, which keeps its digits far out."""
    match sorted(map(factors_of, terms_of(root)), key=lambda term: len(term.above)):
        case [Product(c, (), ()), Product(k, (Call("erf", (u,)),), ())] if abs(c) == abs(k):
            return times(node(2 * c), call("Phi", times(node(k / c), call("sqrt", 2), u)))
        case [Product(c, (), ()), Product(k, (Call("Phi", (z,)),), ())] if c == -k:
            return times(node(c), call("Phi", -z))
    return None


class _Lowering:
    def __init__(self, domain: InputDomain) -> None:
        self.domain = domain

    def value(self, root: Node) -> Node:
        match root:
            case Add() if tail := _as_tail(root):
                return self.value(tail)
            case Call("log", (inner,)):
                return self.log(inner) if _is_vast(inner) else self.plain_log(inner)
            case Call(name) if name in _GAMMAS and not names(root) and (exact := to_sympy(root)).is_Rational:
                return from_sympy(exact)
            case Call("LambertW", (inner,)) if _is_vast(inner) and self.domain.sign(inner).positive:
                return call("wright_omega", self.log(inner))
            case Call("floor", (inner,)):
                return call("floor", self.nudged(inner, 1))
            case Call("ceil", (inner,)):
                return call("ceil", self.nudged(inner, -1))
            case Call("mod", (top, bottom)) if not all(map(self.domain.is_whole, root.args)):
                return self.value(top) - self.value(bottom * call("floor", top / bottom))
            case Call("indicator", (condition,)):
                return Choice(ONE, self.value(condition), ZERO)
            case Call("integer", (inner,)):
                above, below = self.nudged(inner, 1), self.nudged(inner, -1)
                return equal(call("floor", above), below if above == below else call("ceil", below))
            case Rel((element, Group("{}", items)), ("in",)):
                return self.value(Logic("or", tuple(equal(element, item) for item in items)))
            case Rel((size, zero), (">",)) if zero == ZERO and _is_vast(size) and self.domain.sign(size).nonnegative:
                return relation(self.log(size), ">", -INFINITY)
            case Rel(_, ops) if len(ops) > 1:
                return self.value(Logic("and", tuple(root.links())))
            case Reduction(op, body, IndexRange() as span) if op != "prod" and not mentions(body, (span.index,)):
                return self.value(times(size_of(span), body) if op == "sum" else body)
            case Add():
                return self.difference(root)
        return self.through_logs(root) or root.map(self.value)

    def nudged(self, root: Node, side: int) -> Node:
        """3/0.1 is 30, wherever rounding puts it. Inputs and quotients of whole numbers need no help."""
        inner, parts = self.value(root), factors_of(root)
        if not parts.below and len(parts.above) == 1 and parts.scale == 1 and not isinstance(root, Add):
            return inner
        if all(map(self.domain.is_whole, parts.above + parts.below)):
            return times(inner)
        error = ROUNDING * call("abs", inner)
        return inner + error if side > 0 else inner - error

    def difference(self, root: Add) -> Node:
        match root.terms:
            case (Call("log", (Indexed() as u,)) as first, Neg(Reduction("mean", body, span))) if body == first:
                return self.deviation(call("log", u / Reduction("min", u, span)), span)
            case (first, Neg(Reduction("mean", body, span))) if body == first:
                return self.deviation(first, span)
            case (Call("log", (u,)), Neg(Call("log", (v,)))) if self.domain.varies(u) and not self.domain.varies(v):
                return self.value(call("log", u / v))
            case (first, Neg(second)) if ONE in (first, second):
                power = second if first == ONE else first
                if _is_vast(power) and isinstance(power, Call | Pow) and self.domain.sign(power).nonnegative:
                    less_one = call("expm1", self.log(power))
                    return -less_one if first == ONE else less_one
        return root.map(self.value)

    def deviation(self, body: Node, span: IndexRange | Values) -> Node:
        """A rounded mean can fall outside the data, which would give constant data a spread."""
        inner = self.value(body)
        low, mean, high = (Reduction(op, inner, span) for op in ("min", "mean", "max"))
        return Add((inner, -call("clip", mean, low, high)))

    def through_logs(self, root: Node) -> Node | None:
        """A product whose factors could overflow though it does not."""
        if not isinstance(root, Mul | Div | Pow) and not _is_product(root):
            return None
        scale, above, below = factors_of(root)
        signs = {factor: sign for factor in above + below if _is_vast(factor) and (sign := self.unit(factor))}
        risky = (_is_product(factor) or (isinstance(factor, Pow) and _is_vast(factor.base)) for factor in signs)
        if len(signs) < 2 and not any(risky):
            return None
        kept = (tuple(self.value(signs.get(factor, factor)) for factor in side) for side in (above, below))
        inside = Product(Fraction(1), *(tuple(factor for factor in side if factor in signs) for side in (above, below)))
        return times(Product(scale, *kept).joined(), call("exp", self.log(inside.joined())))

    def unit(self, root: Node) -> Node | None:
        """The sign of a factor as ±1, where there is a formula for it."""
        if self.domain.sign(root).nonnegative:
            return ONE
        match _as_gammas(root):
            case Call("gamma", (z,)):
                whole = self.domain.is_whole(z) or self.domain.sign(z).positive
                return ONE if whole else Choice(ONE, relation(z, ">", 0), 1 - 2 * call("mod", call("floor", z), 2))
            case Div(top, Mul(bottom)):
                return multiply(self.unit(part) or ONE for part in (top, *bottom))
            case Reduction("prod", body, span):
                return 1 - 2 * call("mod", Reduction("sum", call("indicator", relation(body, "<", 0)), span), 2)
        return None

    def plain_log(self, root: Node) -> Node:
        match root:
            case Add(terms) if ONE in terms:
                place = terms.index(ONE)
                return call("log1p", self.value(add(terms[:place] + terms[place + 1 :])))
            case Div(top, bottom) if self.domain.varies(root) and self.domain.sign(top).nonnegative:
                lowest = isinstance(bottom, Reduction) and (bottom.op, bottom.body) == ("min", top)
                if lowest or self.domain.sign(top - bottom).nonnegative:
                    return call("log1p", Div(Add((self.value(top), -self.value(bottom))), self.value(bottom)))
                if self.domain.sign(top - bottom).nonpositive:
                    return -call("log1p", Div(Add((self.value(bottom), -self.value(top))), self.value(top)))
        return ZERO if root == ONE else call("log", self.value(root))

    def log(self, root: Node) -> Node:
        """The logarithm of the absolute value."""
        match _as_gammas(root):
            case Call("exp", (power,)):
                return self.value(power)
            case Call("sqrt", (inner,)):
                return scaled(_HALF, self.log(inner))
            case Add() if tail := _as_tail(root):
                return self.log(tail)
            case Call("Phi", (z,)):
                return call("log_Phi", self.value(z))
            case Call("gamma", (z,)):
                return call("lgamma", self.value(z))
            case Pow(base, exponent):
                safe = literal(exponent) or self.domain.sign(base).positive or self.domain.sign(exponent).nonzero
                inner, power = self.log(base), self.value(exponent)
                return times(power, inner) if safe else weighted(power, inner)
            case Reduction("prod", body, IndexRange() as span):
                return summed("sum", self.log(body), span)
            case Reduction("sum" | "mean" as op, body, span) if _is_vast(body) and self.domain.sign(body).nonnegative:
                inner = self.log(body)
                peak = call("held", Reduction("max", inner, span))
                return peak + call("log", Reduction(op, call("exp", Add((inner, -peak))), span))
            case Choice(then, condition, otherwise):
                return Choice(self.log(then), self.value(condition), self.log(otherwise))
            case Mul() | Div() | Neg() as product if (parts := factors_of(product)).above != (product,):
                scale = self.log(node(abs(parts.scale)))
                return add((scale, *map(self.log, parts.above), *(-self.log(factor) for factor in parts.below)))
            case Add() if _is_vast(root) and (stable := self.log_of_sum(root)):
                return stable
        if root == ZERO:
            return -INFINITY
        return self.plain_log(root if self.domain.sign(root).nonnegative else call("abs", root))

    def log_of_sum(self, root: Node) -> Node | None:
        terms = list(terms_of(root))
        if all(self.domain.sign(term).nonnegative for term in terms):
            return call("logaddexp", self.log(terms[0]), self.log(add(terms[1:])))
        match terms:
            case [first, Neg(Div(top, Add(parts) as bottom))] if (shared := divided(top, first)) in parts:
                # 1 − 1/(1 + u) is u/(1 + u).
                return self.log(first * add(part for part in parts if part != shared) / bottom)
            case [first, Neg(second)] | [Neg(second), first]:
                if self.domain.sign(first).positive and self.domain.sign(second).nonnegative:
                    gap = self.log(second) - self.log(first)
                    small = call("log1p", -call("exp", -call("abs", gap))) + call("max", gap, 0)
                    near_one = call("log", call("abs", call("expm1", gap)))
                    return self.log(first) + Choice(small, relation(call("abs", gap), ">", 1), near_one)
        return None
