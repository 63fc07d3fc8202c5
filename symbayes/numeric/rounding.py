"""Conditions that rounding cannot fool: a difference counts as nonzero only when it exceeds its rounding error."""

from fractions import Fraction

from symbayes.numeric.domain import InputDomain
from symbayes.numeric.terms import size_of, terms_of
from symbayes.syntax.tree import (
    ZERO,
    Add,
    Call,
    Div,
    Indexed,
    IndexRange,
    Logic,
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
    relation,
)
from symbayes.syntax.walk import literal

ROUNDING = Num(Fraction(4, 10**15))  # relative, of a short computation in double precision


def tolerant(condition: Node, domain: InputDomain, lenient: bool = False) -> Node:
    """`lenient` also lets `<=` and `>=` fail by a rounding error, as 0.1 + 0.2 <= 0.3 does."""
    if isinstance(condition, Logic) and condition.op in ("and", "or"):
        return condition.map(lambda part: tolerant(part, domain, lenient))
    if not isinstance(condition, Rel) or condition.ops == ("in",) or domain.varies(condition):
        return condition
    if len(condition.ops) > 1:
        return tolerant(Logic("and", tuple(condition.links())), domain, lenient)
    (left, right), (op,) = condition.terms, condition.ops
    error = _Errors(domain).near_zero(left - right) if lenient or op not in ("<=", ">=") else ZERO
    if error == ZERO:
        return condition
    if op in ("=", "!="):
        return relation(call("abs", left - right), "<=" if op == "=" else ">", error)
    return relation(left, op, right + error if op in (">", "<=") else right - error)


class _Errors:
    def __init__(self, domain: InputDomain) -> None:
        self.domain = domain

    def near_zero(self, root: Node) -> Node:
        """How large `root` can come out when it is truly zero."""
        match root:
            case Neg(inner) | Call("abs", (inner,)) | Reduction("min" | "max", inner):
                return self.near_zero(inner)
            case Add():
                return self.of_sum(list(terms_of(root)))
            case Mul(factors):
                errors = [(k, error) for k, factor in enumerate(factors) if (error := self.near_zero(factor)) != ZERO]
                return add(multiply((error, *map(self.size, factors[:k] + factors[k + 1 :]))) for k, error in errors)
            case Div(top, bottom) if (error := self.near_zero(top)) != ZERO:
                return error * self.size(1 / bottom)
            case Pow(base, Num() as power) if (error := self.near_zero(base)) != ZERO:
                return Pow(error, power)
            case Call("sqrt", (base,)) if (error := self.near_zero(base)) != ZERO:
                return call("sqrt", error)
            case Call("mod", (top, _)) if not all(map(self.domain.is_whole, root.args)):
                return ROUNDING * self.size(top)
            case Reduction("sum" | "mean" as op, body, IndexRange() as span) if not self.domain.is_whole(body):
                sign = self.domain.sign(body)
                each = self.near_zero(body) if sign.nonnegative or sign.nonpositive else ROUNDING * self.size(body)
                return size_of(span) * each if op == "sum" and each != ZERO else each
        return ZERO

    def of_sum(self, terms: list[Node]) -> Node:
        if all(map(self.domain.is_whole, terms)) or (len(terms) == 2 and self.compare_exactly(*terms)):
            return ZERO
        signs = [self.domain.sign(term) for term in terms]
        if all(sign.nonnegative for sign in signs) or all(sign.nonpositive for sign in signs):
            return add(map(self.near_zero, terms))
        return ROUNDING * add(map(self.size, terms))

    def compare_exactly(self, *terms: Node) -> bool:
        """Two values as they were given, or a function of one sample and its mean, which is held within its range."""
        first, second = (term.operand if isinstance(term, Neg) else term for term in terms)
        if isinstance(second, Reduction) and second.op in ("mean", "min", "max", "median") and second.body == first:
            return self.is_given(first.args[0] if isinstance(first, Call) else first)
        return self.is_given(first) and self.is_given(second)

    def is_given(self, root: Node) -> bool:
        if isinstance(root, Reduction):
            whole = root.op == "mean" and self.domain.is_whole(root.body)
            return whole or (root.op in ("min", "max") and self.is_given(root.body))
        return isinstance(root, Name | Indexed) or literal(root) is not None

    def size(self, root: Node) -> Node:
        """One number that bounds `root` and every term that went into it."""
        match root:
            case Neg(inner):
                return self.size(inner)
            case Add(terms):
                return add(map(self.size, terms))
            case Mul(factors):
                return multiply(map(self.size, factors))
            case Call("log") if not self.domain.varies(root):
                return call("abs", root) + 1
        if span := self.domain.span_of(root):
            return call("max", Reduction("max", root, span), -Reduction("min", root, span))
        return root if self.domain.sign(root).nonnegative else call("abs", root)
