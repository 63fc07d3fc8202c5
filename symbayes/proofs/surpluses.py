"""Writing a formula as a sum or product of bounds."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.simplex import Polytope, Row
from symbayes.notation.tree import (
    ONE,
    Add,
    Node,
    add,
    multiply,
    node,
)
from symbayes.proofs.bounds import Bound, Bounds
from symbayes.proofs.evident import Surplus, evident
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import (
    Polynomial,
    collected,
    factors_in,
    key,
    node_of,
    numerator,
    polynomial,
    product,
)

_MOST_PAIRED = 16


class Search:
    """For ways to write a formula with non-negative parts. The caller checks that each way is equal to it."""

    def __init__(self, gap: Node, rewriter: Rewriter, strict: bool) -> None:
        self.gap, self.rewriter, self.setting, self.strict = gap, rewriter, rewriter.setting, strict
        self._pending = iter(Bounds(gap, rewriter))
        self._bounds: list[tuple[Bound, Polynomial]] = []
        self._proofs: dict[Node, Surplus | None] = {}

    def surpluses(self) -> Iterator[Surplus]:
        forms = [self.gap, *(collected(move.after) for move in self.rewriter.simplified(self.gap))]
        yield from filter(None, (evident(form, self.setting) for form in forms[:1]))
        target = polynomial(self.rewriter.normal(self.gap))
        yield from filter(None, (evident(form, self.setting) for form in forms[1:] if _is_short(form, forms[-1])))
        for attempt in (self._one_bound, self._mixture, self._by_factors, self._with_remainder, self._with_products):
            if found := attempt(target):
                yield found

    def impossibility(self) -> Surplus | None:
        """Something non-negative that the assumptions make negative, or something positive that they make 0."""
        self.strict = False
        if found := self._mixture(polynomial(-ONE)):
            return found
        self.strict = True
        return self._mixture({})

    def bounds(self) -> Iterator[tuple[Bound, Polynomial]]:
        """Each with its normal form, worked out when first needed."""
        yield from list(self._bounds)
        for bound in self._pending:
            try:
                terms = polynomial(form := self.rewriter.normal(bound.node))
                if any(isinstance(each, Add) for each in numerator(terms)[1]):
                    terms = polynomial(self.setting.node(factored(self.setting.expr(form))))
            except ZeroDivisionError:
                continue
            self._bounds.append((bound, terms))
            yield bound, terms

    def _proof(self, bound: Bound) -> Surplus | None:
        if bound.node not in self._proofs:
            self._proofs[bound.node] = bound.proof()
        return self._proofs[bound.node]

    def _one_bound(self, target: Polynomial) -> Surplus | None:
        """The target is one bound, times a non-negative product of factors."""
        for bound, terms in self.bounds() if target else ():
            if len(terms) == len(target):
                first = next(iter(terms.values())).node()
                for scale in dict.fromkeys(collected(term.node() / first) for term in target.values()):
                    if _divides_safely(scale, target, self) and not polynomial(
                        node_of(target) - scale * node_of(terms)
                    ):
                        weight = evident(scale, self.setting)
                        proof = weight and self._proof(bound)
                        if weight and proof and (not self.strict or (weight.strict and proof.strict)):
                            return _product([weight, proof])
        return None

    def _mixture(self, target: Polynomial, more: Iterable[tuple[Bound, Polynomial]] = ()) -> Surplus | None:
        """The target is a sum of bounds with non-negative weights, found by linear programming."""
        one = Bound(ONE, lambda: Surplus(ONE, (), True), True)
        known = [(one, polynomial(ONE)), *self.bounds(), *more]
        while True:
            known = [each for each in known if self._proofs.get(each[0].node, True)]
            weights = _weights(target, known, self.strict)
            if weights is None:
                return None
            parts = [(weight, self._proof(bound)) for weight, (bound, _) in zip(weights, known, strict=True) if weight]
            if all(proof for _, proof in parts):
                return _sum([_product([Surplus(node(weight), (), True), proof]) for weight, proof in parts if proof])

    def _by_factors(self, target: Polynomial) -> Surplus | None:
        scale, found = factors(self.setting.expr(node_of(target)))
        if len(found) == 1 and found[0][1] == 1:
            return None
        parts, negative = [], scale < 0
        for factor, power in found:
            base = self.setting.node(factor)
            if power % 2 == 0:
                even = evident(base ** abs(power), self.setting)
                parts.append((even or Surplus(base), power // abs(power)))
                continue
            for flipped in (False, True):
                if part := self._linear(collected(-base) if flipped else base):
                    negative ^= flipped
                    parts.append((part, int(power)))
                    break
            else:
                return None
        if negative:
            return None
        top = _product(
            [
                Surplus(node(abs(Fraction(scale.p, scale.q))), (), scale != 0),
                *(part._replace(node=part.node**power) for part, power in parts if power > 0),
            ]
        )
        below = [part._replace(node=part.node**-power) for part, power in parts if power < 0]
        return Surplus(
            top.node / multiply(part.node for part in below),
            (*top.steps, *(step for part in below for step in part.steps)),
            top.strict,
        )

    def _linear(self, factor: Node) -> Surplus | None:
        if found := evident(factor, self.setting):
            if found.strict or not self.strict:
                return found
        terms = polynomial(factor)
        for bound, own in self.bounds():
            if any(power < 0 for term in own.values() for _, power in term.factors.values()):
                cleared, denominators = numerator(own)
                if len(cleared) == len(terms) and (ratio := _ratio(terms, cleared)) and ratio > 0:
                    weights = [evident(each, self.setting) or self._mixture(polynomial(each)) for each in denominators]
                    if all(weights) and (proof := self._proof(bound)):
                        return _product(
                            [
                                Surplus(node(ratio), (), True),
                                *(each._replace(strict=True) for each in weights if each),
                                proof,
                            ]
                        )
        strict, self.strict = self.strict, False
        relaxed = found or self._mixture(terms)
        self.strict = strict
        return (self._mixture(terms) if strict and relaxed else None) or relaxed

    def _with_remainder(self, target: Polynomial) -> Surplus | None:
        """One bound accounts for one term, and what is left is plainly non-negative."""
        for bound, terms in self.bounds():
            for powers in (each for each in terms if each and each in target):
                weight = target[powers].scale / terms[powers].scale
                rest = collected(node_of(target) - node(weight) * node_of(terms))
                simpler = {*map(key, factors_in(polynomial(rest)))} < {*map(key, factors_in(target))}
                if weight > 0 and simpler and (remainder := _squares(rest, self)) and (proof := self._proof(bound)):
                    return _sum([_product([Surplus(node(weight), (), True), proof]), remainder])
        return None

    def _with_products(self, target: Polynomial) -> Surplus | None:
        linear = [(bound, terms) for bound, terms in self.bounds() if _degree(terms) == 1 and self._proof(bound)]
        if _degree(target) != 2 or len(linear) > _MOST_PAIRED:
            return None
        pairs = []
        for (first, ours), (second, theirs) in combinations_with_replacement(linear, 2):
            both = _product([proof for each in (first, second) if (proof := self._proof(each))])
            pairs.append(
                (Bound(both.node, lambda both=both: both, both.strict), polynomial(node_of(ours) * node_of(theirs)))
            )  # type: ignore[misc]
        return self._mixture(target, pairs)


def _squares(rest: Node, search: Search) -> Surplus | None:
    scale, found = factors(search.setting.expr(rest))
    written = multiply(
        search.setting.node(factor) ** int(power) if power > 0 else 1 / search.setting.node(factor) ** int(-power)
        for factor, power in found
    )
    return evident(product(node(Fraction(scale.p, scale.q)), written), search.setting) or evident(rest, search.setting)


def _divides_safely(scale: Node, target: Polynomial, search: Search) -> bool:
    """Whether the weight divides only by what the claim does."""
    allowed = set(map(key, numerator(target)[1]))
    return all(key(each) in allowed or search.setting.sign(each).nonzero for each in numerator(polynomial(scale))[1])


def _is_short(form: Node, normal: Node) -> bool:
    return len(polynomial(form)) <= max(3, len(polynomial(normal)))


def _degree(terms: Polynomial) -> int:
    return max((sum(abs(power) for _, power in powers) for powers in terms), default=0)


def _ratio(first: Polynomial, second: Polynomial) -> Fraction | None:
    ratios = {term.scale / second[powers].scale if powers in second else None for powers, term in first.items()}
    return ratios.pop() if len(ratios) == 1 else None


def _weights(target: Polynomial, known: Sequence[tuple[Bound, Polynomial]], strict: bool) -> list[Fraction] | None:
    monomials = dict.fromkeys(powers for terms in (target, *(terms for _, terms in known)) for powers in terms)
    rows: list[Row] = [
        (
            [terms[powers].scale if powers in terms else 0 for _, terms in known],
            "=",
            target[powers].scale if powers in target else 0,
        )
        for powers in monomials
    ]
    marked = [int(bound.strict) for bound, _ in known]
    if not strict:
        return Polytope(rows).lowest([len(known) + place for place in range(len(known))])
    # Only a contradiction lets the strict bounds weigh more than this.
    most = 1 + 100 * sum(abs(term.scale) for term in target.values())
    weights = Polytope([*rows, (marked, "<=", most)]).lowest([-each for each in marked])
    return weights if weights and any(weight and mark for weight, mark in zip(weights, marked, strict=True)) else None


def _product(parts: Sequence[Surplus]) -> Surplus:
    written = multiply(part.node for part in parts)
    return Surplus(written, tuple(step for part in parts for step in part.steps), all(part.strict for part in parts))


def _sum(parts: Sequence[Surplus]) -> Surplus:
    return Surplus(
        add(part.node for part in parts),
        tuple(step for part in parts for step in part.steps),
        any(part.strict for part in parts),
    )
