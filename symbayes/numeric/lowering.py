"""Formulas in the operations that floating point does well: products and gamma functions go through logarithms.

Beyond the language's own functions the result may call `lgamma`, `log_Phi`, `log1p`, `expm1`, `logaddexp`,
`wright_omega`, `survival` (1 - cdf), `weighted` (see `terms.weighted`) and `held`, a shift that
cancels and so counts as a constant.
"""

from fractions import Fraction
from itertools import permutations

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import to_sympy
from symbayes.model.families.tails import as_phi, law_in
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.rounding import ROUNDING
from symbayes.numeric.terms import (
    GAMMAS,
    Product,
    distributed,
    divided,
    factors_of,
    is_product,
    is_vast,
    summed,
    terms_of,
    times,
    weighted,
)
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    PI,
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
    add,
    call,
    equal,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, walk

_HALF = node(Fraction(1, 2))


def lowered(root: Node, domain: InputDomain) -> Node:
    return _Lowering(domain).value(root)


def _as_gammas(root: Node) -> Node:
    match root:
        case Call("factorial", (count,)):
            return call("gamma", count + 1)
        case Call("binomial", (top, bottom)):
            return call("gamma", top + 1) / (call("gamma", bottom + 1) * call("gamma", top - bottom + 1))
    return root


def as_tails(root: Node) -> Node:
    """A sum with each pair of terms that cancel far out, such as 1 − erf(u), written with Φ, which keeps its digits."""
    terms = list(terms_of(root)) if isinstance(root, Add) else []
    for (k, first), (j, second) in permutations(enumerate(terms), 2):
        match factors_of(Div(second, first)):
            case Product(1 | -1 as sign, (Call("erf", (u,)),), ()):
                pair = times(TWO, first, _tail(times(node(-sign), u)))
            case Product(-1, (Call("Phi", (z,)),), ()):
                pair = times(first, call("Phi", -z))
            case Product(-1, (Call("cdf", args),), ()):
                pair = times(first, Call("survival", args))
            case Product(-1, (Call("erf", (u,)),), (Call("erf", (v,)) as own,)):
                side = Choice(ONE, relation(u + v, ">", 0), -ONE)
                pair = times(TWO, side, divided(first, own), _tail(times(side, u)) - _tail(times(side, v)))
            case Product(-1, (Call("Phi", (u,)),), (Call("Phi", (v,)) as own,)) if not _has_side(u):
                side = Choice(-ONE, relation(u + v, ">", 0), ONE)
                ends = [call("Phi", times(side, each)) for each in (v, u)]
                pair = times(side, divided(first, own), ends[0] - ends[1])
            case _:
                continue
        return as_tails(add(pair if place == k else term for place, term in enumerate(terms) if place != j))
    return root


def _has_side(u: Node) -> bool:
    """Whether it was turned to the lower tail already."""
    return any(isinstance(part, Choice) for part in walk(u))


def _tail(u: Node) -> Node:
    """(1 − erf(u))/2."""
    return call("Phi", -times(call("sqrt", 2), u))


class _Lowering:
    def __init__(self, domain: InputDomain) -> None:
        self.domain = domain

    def value(self, root: Node) -> Node:
        match root:
            case Add() if (tail := as_tails(root)) != root:
                return self.value(tail)
            case Call("log", (inner,)):
                return self.log(inner) if is_vast(inner) else self.plain_log(inner)
            case Call(name) if name in GAMMAS and not names(root) and (exact := to_sympy(root)).is_Rational:
                return from_sympy(exact)
            case Call("LambertW", (inner,)) if is_vast(inner) and self.domain.sign(inner).positive:
                return call("wright_omega", self.log(inner))
            case Call("cdf" | "survival" as name, (law, bound)) if law_in(law).discrete:
                return call(
                    name, self.value(law), self.value(bound if self.domain.is_whole(bound) else call("floor", bound))
                )
            case Call("cdf" | "survival" as name) if isinstance(phi := as_phi(root), Call) and phi != root:
                return self.value(phi if name == "cdf" else call("Phi", -phi.args[0]))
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
            case Rel((size, zero), (">",)) if zero == ZERO and is_vast(size) and self.domain.sign(size).nonnegative:
                return relation(self.log(size), ">", -INFINITY)
            case Rel(_, ops) if len(ops) > 1:
                return self.value(Logic("and", tuple(root.links())))
            case Reduction(op, body, IndexRange() as span) if op != "prod" and not mentions(body, (span.index,)):
                return self.value(times(count_of(span), body) if op == "sum" else body)
            case Mul((*weights, Call("log", (inner,)) as logarithm)) if self.may_vanish_with(times(*weights), inner):
                return weighted(self.value(times(*weights)), self.value(logarithm))
            case Add():
                return self.difference(root)
            case Pow(Add(terms) as base) if ONE in terms and is_vast(root) and self.domain.sign(base).nonnegative:
                return call("exp", self.log(root))
        return self.through_logs(root) or root.map(self.value)

    def may_vanish_with(self, weight: Node, inner: Node) -> bool:
        """As the count does in k log(p), where p may then be 0."""
        is_count = self.domain.is_whole(weight) and not self.domain.sign(weight).nonzero
        return is_count and not self.domain.sign(inner).positive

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
            case (Call("log", (Indexed() as u,)) as first, Neg(Reduction("mean", body, span))) if (
                body == first and self.domain.sign(u).nonnegative
            ):
                inner = self.value(call("log", u / Reduction("min", u, span)))
                return Add((inner, -Reduction("mean", inner, span)))
            case (Call("log", (u,)), Neg(Call("log", (v,)))) if self.domain.varies(u) and not self.domain.varies(v):
                return self.value(call("log", u / v))
            case (first, Neg(second)) if ONE in (first, second):
                power = second if first == ONE else first
                if is_vast(power) and isinstance(power, Call | Pow) and self.domain.sign(power).nonnegative:
                    less_one = call("expm1", self.log(power))
                    return -less_one if first == ONE else less_one
        return root.map(self.value)

    def through_logs(self, root: Node) -> Node | None:
        """A product whose factors could overflow though it does not."""
        if not isinstance(root, Mul | Div | Pow) and not is_product(root):
            return None
        scale, above, below = factors_of(root)
        signs = {factor: sign for factor in above + below if is_vast(factor) and (sign := self.unit(factor))}
        risky = (is_product(factor) or (isinstance(factor, Pow) and is_vast(factor.base)) for factor in signs)
        if len(signs) < 2 and not any(risky):
            return None
        kept = (tuple(self.value(signs.get(factor, factor)) for factor in side) for side in (above, below))
        inside = Product(Fraction(1), *(tuple(factor for factor in side if factor in signs) for side in (above, below)))
        return times(Product(scale, *kept).joined(), call("exp", self.log(inside.joined())))

    def unit(self, root: Node) -> Node | None:
        """The sign of a factor as ±1, where there is a formula for it."""
        if (sign := self.domain.sign(root)).nonnegative or sign.nonpositive:
            return ONE if sign.nonnegative else -ONE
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
                return distributed(_HALF, self.log(inner))
            case Add() if (tail := as_tails(root)) != root:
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
            case Reduction("sum" | "mean" as op, body, span) if is_vast(body) and self.domain.sign(body).nonnegative:
                inner = self.log(body)
                peak = call("held", Reduction("max", inner, span))
                return peak + call("log", Reduction(op, call("exp", Add((inner, -peak))), span))
            case Choice(then, condition, otherwise):
                return Choice(self.log(then), self.value(condition), self.log(otherwise))
            case Mul() | Div() | Neg() as product if (parts := factors_of(product)).above != (product,):
                above = [factor for factor in parts.above if factor != PI]
                scale = self.plain_log(times(node(abs(parts.scale)), *[PI] * (len(parts.above) - len(above))))
                return add((scale, *map(self.log, above), *(-self.log(factor) for factor in parts.below)))
            case Add() if is_vast(root) and (stable := self.log_of_sum(root)):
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
