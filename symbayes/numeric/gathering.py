"""A lowered log-likelihood or score with its like terms gathered, as a textbook would write it.

A linear form in the unknowns, such as a residual, is never multiplied out: that would cost digits.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from operator import and_

from symbayes.numeric.domain import InputDomain
from symbayes.numeric.terms import Product, collected, divided, factors_of, summed, terms_of, times, total_of, weighted
from symbayes.syntax.tree import (
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    add,
)
from symbayes.syntax.walk import mentions, outermost, rewrite, walk


def gathered(root: Node, domain: InputDomain, unknowns: Sequence[str], is_score: bool = False) -> Node:
    if isinstance(root, Choice):
        return Choice(gathered(root.then, domain, unknowns), root.condition, root.otherwise)
    gathering = _Gathering(domain, unknowns)
    root = rewrite(collected(root, domain.indices), lambda part: _plainer(part, domain))
    forms = [gathering.total(each, is_score) for each in dict.fromkeys((root, rewrite(root, _mirrored)))]
    return collected(min(forms, key=lambda form: len([*walk(form)])), domain.indices)


def _plainer(root: Node, domain: InputDomain) -> Node:
    """A small power as a product, whose factors can cancel, and what lowering took apart put together again."""
    match root:
        case Pow(Name() as base, Num(power)) if power in (2, 3, 4):
            return Mul((base,) * int(power))
        case Call("exp", (Add((Mul((k, Call("log", (u,)))), Neg(Mul((same, Call("log", (v,))))))),)) if k == same:
            return Pow(u / v, k)
        case Add((Call("log", (Call("abs", (u,)),)), Call("log", (Call("abs", (v,)),)))):
            return Call("log", (u * v,)) if domain.sign(u * v).nonnegative else root
    return root


def _mirrored(root: Node) -> Node:
    """log(1 + exp(−u)) as log(1 + exp(u)) − u."""
    match root:
        case Call("logaddexp", (zero, Neg(inner))) if zero == ZERO:
            return Add((Call("logaddexp", (inner, zero)), Neg(inner)))
    return root


class _Gathering:
    def __init__(self, domain: InputDomain, unknowns: Sequence[str]) -> None:
        self.domain, self.unknowns = domain, unknowns

    def total(self, root: Node, is_score: bool) -> Node:
        terms, rows = list[Product](), dict[IndexRange, list[Product]]()
        for term in self.terms(root):
            match [part for part in term.above if isinstance(part, Reduction) and part.op == "sum"]:
                case [Reduction(_, body, IndexRange() as span) as total]:
                    rows.setdefault(span, []).extend(self.terms(divided(term.joined(), total) * body))
                case _:
                    terms.append(term)
        sums = (term for span, own in rows.items() for term in self.sums(own, span))
        terms = _grouped((*sums, *terms), lambda part: isinstance(part, Call | Reduction), by_bottom=True)
        return _positive_first(self.with_one_sum(terms) if is_score else terms)

    def terms(self, root: Node) -> Iterator[Product]:
        """Multiplied out."""
        match root:
            case Add(parts) if not self.is_linear_form(root):
                yield from (term for part in parts for term in self.terms(part))
            case Neg(inner):
                yield from (term._replace(scale=-term.scale) for term in self.terms(inner))
            case Mul(parts):
                for own in product(*map(self.terms, parts)):
                    yield factors_of(Mul(tuple(term.joined() for term in own)))
            case Div(top, bottom):
                yield from (factors_of(Div(term.joined(), bottom)) for term in self.terms(top))
            case Call("weighted", (weight, rest)):
                yield from self.weighted(weight, rest)
            case _:
                yield factors_of(root)

    def is_linear_form(self, root: Node) -> bool:
        is_linear = not any(mentions(part, self.unknowns) for part in outermost(root, (Call, Pow, Div)))
        return is_linear and self.domain.varies(root) and mentions(root, self.unknowns)

    def weighted(self, weight: Node, rest: Node) -> Iterator[Product]:
        """0 log 0 needs care only in those terms that can be infinite."""
        terms = [*self.terms(rest)]
        risky = [term for term in terms if not self.is_finite(term.joined())]
        yield from self.terms(Mul((weight, add(term.joined() for term in terms if term not in risky))))
        if risky:
            side = -1 if risky[0].scale < 0 else 1
            inner = add(term._replace(scale=side * term.scale).joined() for term in risky)
            yield Product(Fraction(side), (weighted(weight, inner),))

    def is_finite(self, root: Node) -> bool:
        match root:
            case Call("log", (inner,)):
                return self.domain.sign(inner).positive
            case Div(top, bottom):
                return self.is_finite(top) and self.domain.sign(bottom).nonzero
            case Pow(base, exponent):
                return self.is_finite(base) and self.domain.sign(exponent).positive
            case Call() | Choice():
                return False
        return all(map(self.is_finite, root.children()))

    def sums(self, terms: list[Product], span: IndexRange) -> Iterator[Product]:
        """One for each function of the unknowns, which has all its coefficients in the data together."""
        rows = [*_alike(terms)]
        moving = [term for term in rows if any(self.is_moving(part) for part in term.above + term.below)]
        fixed = [term for term in rows if term not in moving]
        for term in (*_grouped(moving, lambda part: mentions(part, self.unknowns)), *fixed):
            match term:
                case Product(scale, (Call("weighted", (weight, rest)),), ()) if (
                    not self.domain.varies(rest) and self.domain.sign(weight).nonnegative
                ):
                    count = _positive_first(map(factors_of, terms_of(summed("sum", weight, span))))
                    yield Product(scale, (weighted(count, rest),))
                case _:
                    yield factors_of(total_of("sum", term.joined(), span))

    def is_moving(self, root: Node) -> bool:
        return self.domain.varies(root) and mentions(root, self.unknowns)

    def with_one_sum(self, terms: list[Product]) -> list[Product]:
        """Σ y t − Σ p t as Σ (y − p) t."""
        sums = [part for term in terms for part in term.above if isinstance(part, Reduction) and part.op == "sum"]
        is_plain = all(not term.below and len(term.above) == 1 for term in terms) and len(sums) == len(terms) == 2
        if not is_plain or sums[0].span != sums[1].span or not any(mentions(each, self.unknowns) for each in sums):
            return terms
        rows = [factors_of(each.body) for each in sums]
        rows = [row._replace(scale=row.scale * term.scale) for row, term in zip(rows, terms, strict=True)]
        return [factors_of(Reduction("sum", _factored(rows).joined(), sums[0].span))]


def _key(above: Iterable[Node], below: Iterable[Node]) -> Hashable:
    return frozenset(Counter(above).items()), frozenset(Counter(below).items())


def _alike(terms: Iterable[Product]) -> Iterator[Product]:
    """With those that differ only in their numbers added up."""
    found: dict[Hashable, Product] = {}
    for term in terms:
        first = found.setdefault(key := _key(term.above, term.below), term._replace(scale=Fraction(0)))
        found[key] = first._replace(scale=first.scale + term.scale)
    return (term for term in found.values() if term.scale)


def _grouped(terms: Iterable[Product], is_main: Callable[[Node], bool], by_bottom: bool = False) -> list[Product]:
    """One term for all that have the same main factors and, `by_bottom`, the same denominator."""
    groups: dict[Hashable, list[Product]] = {}
    for term in _alike(terms):
        key = _key(filter(is_main, term.above), term.below if by_bottom else filter(is_main, term.below))
        groups.setdefault(key, []).append(term)
    return [*map(_factored, groups.values())]


def _factored(terms: Sequence[Product]) -> Product:
    """Their sum, with what they share outside the bracket and plain names first."""
    above = reduce(and_, (Counter(term.above) for term in terms))
    below = reduce(and_, (Counter(term.below) for term in terms))
    scale = min(abs(term.scale) for term in terms) * (-1 if all(term.scale < 0 for term in terms) else 1)
    shared = Product(scale, (*above.elements(),), (*below.elements(),))
    bracket = _positive_first(factors_of(Div(term.joined(), shared.joined())) for term in terms)
    whole = factors_of(times(bracket, shared.joined()))
    return whole._replace(above=tuple(sorted(whole.above, key=lambda part: not isinstance(part, Name))))


def _positive_first(terms: Iterable[Product]) -> Node:
    own = [*terms]
    first = next((term for term in own if term.scale > 0), None)
    return add(term.joined() for term in sorted(own, key=lambda term: term is not first))
