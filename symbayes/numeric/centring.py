"""Differences of large sums, rewritten as sums of small differences. Σx² − (Σx)²/n becomes Σ(x − x̄)²."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations_with_replacement, permutations
from random import Random

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factors
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.terms import Product, divided, factors_of, terms_of, times
from symbayes.syntax.evaluation import Environment, holds
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    add,
    call,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, substitute

_MOST_SUMS = 21  # those of a regression on five covariates


def centred(root: Node, domain: InputDomain, unknowns: tuple[str, ...] = ()) -> Node:
    """What holds one of the `unknowns` is left as it is: a search must not go back to the data for it."""
    if isinstance(root, Add) and not domain.varies(root) and not mentions(root, unknowns):
        root = _merged_logs(root, domain)
        while (shorter := _Sums(root, domain).orthogonalised()) is not None:
            root = shorter
        root = root.map(lambda child: centred(child, domain))
        return _shifted(root, domain) or _rationalised(root, domain) or root
    if isinstance(root, Reduction | Pow) and not mentions(root, unknowns):
        root = _with_deviations(root, domain)
    return root.map(lambda child: centred(child, domain, unknowns))


def is_zero(root: Node, domain: InputDomain) -> bool:
    """Whether it is 0 identically, as a rational function of its sums and other parts."""
    return _Sums(root, domain).is_zero()


def _with_deviations(root: Reduction | Pow, domain: InputDomain) -> Node:
    """A squared residual, or a weighted sum of them, with the residual regrouped."""
    term = root.body if isinstance(root, Reduction) else root
    for square in factors_of(term).above:
        if isinstance(square, Pow) and square.exponent == TWO and (span := domain.span_of(square)):
            residual = _regrouped(square.base, divided(term, square), span, domain)
            changed = substitute(term, {square: Pow(residual, TWO)})
            return replace(root, body=changed) if isinstance(root, Reduction) else changed
    return root


def _regrouped(residual: Node, weight: Node, span: IndexRange, domain: InputDomain) -> Node:
    """y − a − b t as (y − ȳ) − b (t − t̄), with means under the `weight`, and a remainder if there is one."""
    moving, fixed = [], []
    for term in terms_of(residual):
        elements = [part for part in factors_of(term).above if _is_column(part, span)]
        if not mentions(term, (span.index,)):
            fixed.append(times(term))
        elif elements and not mentions(slope := divided(term, elements[0]), (span.index,)):
            moving.append((slope, elements[0]))
        else:
            return residual
    if len(moving) < 2 or not any(names(slope) for slope, _ in moving):
        return residual

    def around(origin: Callable[[Node], Node]) -> tuple[list[Node], Node]:
        deviations = [_scaled_once(slope, Add((element, -origin(element)))) for slope, element in moving]
        return deviations, add((*fixed, *(_scaled_once(slope, origin(element)) for slope, element in moving)))

    deviations, remainder = around(lambda element: _mean(element, weight, span))
    if is_zero(remainder, domain):
        return Add(tuple(deviations))
    # Without an intercept the rows may differ in scale, and then only the least of them is a safe origin.
    deviations, remainder = around(lambda element: Reduction("min", element, span))
    return Add((*deviations, remainder))


def _is_column(root: Node, span: IndexRange) -> bool:
    """x[i], or its logarithm."""
    element = root.args[0] if isinstance(root, Call) and root.name == "log" else root
    return isinstance(element, Indexed) and element.index == Name(span.index)


def _scaled_once(slope: Node, deviation: Node) -> Node:
    """Their product, with the slope kept whole so that it is not worked out again for each row."""
    return (
        -_scaled_once(slope.operand, deviation)
        if isinstance(slope, Neg)
        else deviation
        if slope == ONE
        else Mul((slope, deviation))
    )


def _mean(element: Node, weight: Node, span: IndexRange) -> Node:
    if not mentions(weight, (span.index,)):
        return Reduction("mean", element, span)
    return Reduction("sum", times(element, weight), span) / Reduction("sum", weight, span)


def _rationalised(root: Node, domain: InputDomain) -> Node | None:
    """√(B² + D) − B as D/(√(B² + D) + B) where B is positive, since a small D would be lost beside B²."""
    for radical in terms_of(root):
        for part in factors_of(radical).above:
            if isinstance(part, Call) and part.name == "sqrt":
                rest, factor = add(term for term in terms_of(root) if term != radical), divided(radical, part)
                for square in terms_of(part.args[0]):
                    if is_zero(factor**2 * square - rest**2, domain):
                        small = add(term for term in terms_of(part.args[0]) if term != square)
                        conjugate, signs = times(factor, factor, small) / (radical - rest), times(factor, rest)
                        return (
                            conjugate
                            if domain.sign(signs).negative
                            else Choice(conjugate, relation(signs, "<", 0), root)
                        )
    return None


def _merged_logs(root: Node, domain: InputDomain) -> Node:
    """log(B^k + D) − k log B as log(1 + D/B^k), where a positive D would be lost beside B^k."""
    for first, second in permutations(map(factors_of, terms_of(root)), 2) if len(list(terms_of(root))) == 2 else ():
        match first, second:
            case Product(p, (Call("log", (whole,)),), ()), Product(q, (Call("log", (base,)),), ()) if p * q < 0:
                main = base ** node(-q / p)
                rest = [term for term in terms_of(whole) if term != main]
                if main in terms_of(whole) and domain.sign(add(rest)).nonnegative:
                    return times(node(p), call("log", 1 + add(rest) / main))
    return root


def _shifted(root: Node, domain: InputDomain) -> Node | None:
    """mean(x) − min(x) as mean(x − min(x)), and the like."""
    terms = list(terms_of(root))
    for (k, first), (j, second) in permutations(enumerate(terms), 2):
        for total in factors_of(first).above:
            if not (
                isinstance(total, Reduction) and total.op in ("sum", "mean") and isinstance(total.span, IndexRange)
            ):
                continue
            weight = divided(first, total)
            origin = divided(-second, times(weight, count_of(total.span)) if total.op == "sum" else weight)
            match origin:
                case Reduction("mean", body, span) if _can_be_close(total.body, body, domain):
                    rest = -times(divided(-second, origin), Reduction("mean", Add((body, -origin)), span))
                case Reduction("min" | "max" | "median") | Name() | Call("log", (Name() | Reduction("min" | "max"),)):
                    rest = add(())
                case _:
                    continue
            if origin != count_of(total.span):
                terms[k], terms[j] = times(weight, Reduction(total.op, Add((total.body, -origin)), total.span)), rest
                return add(terms)
    return None


def _can_be_close(first: Node, second: Node, domain: InputDomain) -> bool:
    """Whether two columns may agree in many digits, as a value and a square do not, nor values of 0 and 1."""
    is_flag = domain.is_whole(first) and domain.sign(first).nonnegative and domain.sign(1 - first).nonnegative
    return isinstance(first, Pow) == isinstance(second, Pow) and not is_flag


class _Sums:
    """A formula as a rational function of its sums, and each summand as a product of powers."""

    def __init__(self, root: Node, domain: InputDomain) -> None:
        self.domain = domain
        self.atoms: dict[Node, Name] = {}
        self.sums: dict[IndexRange, dict[Expr, Expr]] = {}  # for each span, the symbol of the sum of each summand
        self.formula = self.outside(root)

    def atom(self, root: Node) -> Name:
        return self.atoms.setdefault(root, Name(f"#{len(self.atoms):03}"))

    def outside(self, root: Node) -> Node:
        match root:
            case Reduction("sum" | "mean" as op, body, IndexRange(_, low, high) as span) if low == ONE:
                own = self.sums.setdefault(span, {sympy.S.One: to_sympy(self.outside(high))})
                # The order of a summand's factors makes no other sum.
                summand = to_sympy(self.inside(body))
                total = Name(own[summand].name) if summand in own else self.atom(Reduction("sum", body, span))
                own[summand] = to_sympy(total)
                return total if op == "sum" else total / self.outside(high)
            case Add() | Mul() | Div() | Neg() | Num():
                return root.map(self.outside)
            case Pow(base, Num(power)) if power.denominator == 1:
                return Pow(self.outside(base), root.exponent)
        return self.atom(root)

    def inside(self, root: Node) -> Node:
        if isinstance(root, Pow) and literal(root.exponent) is not None:
            return Pow(self.inside(root.base), root.exponent)
        return root.map(self.inside) if isinstance(root, Mul | Div | Neg | Num) else self.atom(root)

    def is_zero(self) -> bool:
        """Whether it is 0 identically. A rational function that is not has no root at a point drawn at random."""
        draws = Random(0)
        point = {name.id: draws.getrandbits(64) for name in self.atoms.values()}
        return holds(equal(self.formula, ZERO), Environment(point))

    def restored(self, expr: Expr) -> Node:
        meanings: dict[Node, Node] = {name: meaning for meaning, name in self.atoms.items()}
        return substitute(from_sympy(expr, sorted(name.id for name in self.atoms.values())), meanings)

    def orthogonalised(self) -> Node | None:
        """One step of Gram–Schmidt, if some sum makes a pivot that leaves the formula with fewer terms."""
        if not 2 < sum(map(len, self.sums.values())) <= _MOST_SUMS + 1:
            return None
        formula = to_sympy(self.formula)
        options = [formula.xreplace(changes) for changes in self.pivots() if changes]
        best = min(options, key=_cost, default=formula)
        if _cost(best)[0] >= min(_cost(formula)[0], _additions(formula)):
            return None
        scale, found = factors(best)
        return self.restored(sympy.Mul(scale, *(factor**power for factor, power in found)))

    def pivots(self) -> Iterator[dict[Expr, Expr]]:
        """With weights h, and f h = g k: Σf = Σ h (g/h − Σg/Σh)(k/h − Σk/Σh) + Σg Σk / Σh."""
        for span, sums in self.sums.items():
            for h in sums:
                others = [g for g in sums if g != h]
                pairs = [(g * k / h, g, k) for g, k in combinations_with_replacement(others, 2)]
                pairs = [(f, g, k) for f, g, k in pairs if f in sums and f not in (1, h)]
                if pairs and self.domain.sign(self.restored(h)).nonnegative:
                    yield {sums[f]: self.residual(span, h, g, k) + sums[g] * sums[k] / sums[h] for f, g, k in pairs}

    def residual(self, span: IndexRange, h: Expr, *sides: Expr) -> Expr:
        sums, body, outside = self.sums[span], h, sympy.S.One
        for g in sides:
            top, bottom = (g, h) if h == 1 else sympy.fraction(g / h)
            if top == 1:
                difference = Add((self.ratio(span, h, g), -self.restored(bottom)))
                outside *= sums[g] / sums[h]
            else:
                difference = Add((self.restored(top), -times(self.ratio(span, g, h), self.restored(bottom))))
            body *= to_sympy(self.atom(difference)) / bottom
        return outside * to_sympy(self.atom(Reduction("sum", self.restored(body), span)))

    def ratio(self, span: IndexRange, top: Expr, bottom: Expr) -> Node:
        if bottom == 1:
            return Reduction("mean", self.restored(top), span)
        return self.restored(self.sums[span][top] / self.sums[span][bottom])


def _additions(expr: Expr) -> int:
    return sum(len(part.args) - 1 for part in sympy.preorder_traversal(expr) if part.is_Add)


def _cost(expr: Expr) -> tuple[int, int]:
    found = factors(expr)[1]
    return sum(_additions(factor) for factor, _ in found), len(found)
