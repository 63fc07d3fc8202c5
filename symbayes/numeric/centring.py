"""Differences of large sums, rewritten as sums of small differences. Σx² − (Σx)²/n becomes Σ(x − x̄)²."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement, permutations

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factors
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.terms import Product, divided, factors_of, size_of, terms_of, times
from symbayes.syntax.tree import (
    ONE,
    TWO,
    Add,
    Call,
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
    node,
)
from symbayes.syntax.walk import literal, mentions, names, substitute

_MOST_SUMS = 21  # those of a regression on five covariates


def centred(root: Node, domain: InputDomain, unknowns: tuple[str, ...] = ()) -> Node:
    """What holds one of the `unknowns` is left as it is: a search must not go back to the data for it."""
    if isinstance(root, Add) and not domain.varies(root) and not mentions(root, unknowns):
        root = _merged_logs(root, domain)
        while (shorter := _Sums(root, domain).orthogonalised()) is not None:
            root = shorter
        if shifted := _shifted(root.map(lambda child: centred(child, domain))):
            return shifted
    is_square = isinstance(root, Pow) and root.exponent == TWO and not mentions(root, unknowns)
    if is_square and (span := domain.span_of(root)):
        root = root.map(lambda part: _regrouped(part, span))
    return root.map(lambda child: centred(child, domain, unknowns))


def _regrouped(residual: Node, span: IndexRange) -> Node:
    """y − a − b t as (y − ȳ) − b (t − t̄) and a remainder, whose rounding error is the same in every row."""
    moving, fixed = [], []
    for term in terms_of(residual):
        elements = [
            part for part in factors_of(term).above if isinstance(part, Indexed) and part.index == Name(span.index)
        ]
        if not mentions(term, (span.index,)):
            fixed.append(times(term))
        elif elements and not mentions(weight := divided(term, elements[0]), (span.index,)):
            moving.append((weight, elements[0]))
        else:
            return residual
    if len(moving) < 2 or not any(names(weight) for weight, _ in moving):
        return residual
    # Without an intercept the rows may differ in scale, and then only the least of them is a safe origin.
    means = Counter(_unordered(-times(weight, Reduction("mean", element, span))) for weight, element in moving)
    op = "mean" if means == Counter(map(_unordered, fixed)) else "min"
    remainder = add((*fixed, *(times(weight, Reduction(op, element, span)) for weight, element in moving)))
    deviations = [times(weight, Add((element, -Reduction(op, element, span)))) for weight, element in moving]
    return Add((*deviations, *([remainder] if op == "min" else [])))


def _unordered(term: Node) -> object:
    scale, above, below = factors_of(term)
    return scale, frozenset(Counter(above).items()), frozenset(Counter(below).items())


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


def _shifted(root: Node) -> Node | None:
    """mean(x) − min(x) as mean(x − min(x)), and the like."""
    terms = list(terms_of(root))
    for (k, first), (j, second) in permutations(enumerate(terms), 2):
        for total in factors_of(first).above:
            if not (
                isinstance(total, Reduction) and total.op in ("sum", "mean") and isinstance(total.span, IndexRange)
            ):
                continue
            weight = divided(first, total)
            origin = divided(-second, times(weight, size_of(total.span)) if total.op == "sum" else weight)
            match origin:
                case Reduction("mean", body, span):
                    rest = -times(divided(-second, origin), Reduction("mean", Add((body, -origin)), span))
                case Reduction("min" | "max" | "median") | Name() | Call("log", (Name() | Reduction("min" | "max"),)):
                    rest = add(())
                case _:
                    continue
            if origin != size_of(total.span):
                terms[k], terms[j] = times(weight, Reduction(total.op, Add((total.body, -origin)), total.span)), rest
                return add(terms)
    return None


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
                total = self.atom(Reduction("sum", body, span))
                own = self.sums.setdefault(span, {sympy.S.One: to_sympy(self.outside(high))})
                own[to_sympy(self.inside(body))] = to_sympy(total)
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
