"""Writing a formula as a sum or product of bounds."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.simplex import Polytope, Row
from symbayes.proofs.bounds import Bound, Bounds
from symbayes.proofs.evident import Surplus, evident
from symbayes.proofs.rewriting import Rewriter
from symbayes.proofs.terms import Polynomial, collected, factors_in, key, node_of, numerator, polynomial
from symbayes.syntax.tree import ONE, Add, Node, add, multiply, node

_MOST_PAIRED = 16


class Search:
    """For ways to write a formula with non-negative parts. The caller checks that each way is equal to it."""

    def __init__(self, gap: Node, rewriter: Rewriter, strict: bool) -> None:
        self.gap, self.rewriter, self.setting, self.strict = gap, rewriter, rewriter.setting, strict
        self._pending = iter(Bounds(gap, rewriter))
        self._bounds: list[tuple[Bound, Polynomial]] = []
        self._proofs: dict[Node, Surplus | None] = {}

    def surpluses(self) -> Iterator[Surplus]:
        if found := evident(self.gap, self.setting):
            yield found
        target = polynomial(self.rewriter.normal(self.gap))
        forms = (polynomial(move.after) for move in self.rewriter.simplified(self.gap))
        short = (node_of(form) for form in forms if len(form) <= max(3, len(target)))
        yield from filter(None, (evident(form, self.setting) for form in short))
        for attempt in (self._one_bound, self._mixture, self._by_factors, self._with_remainder, self._with_products):
            if found := attempt(target):
                yield found

    def impossibility(self) -> Surplus | None:
        """Something non-negative that the assumptions make negative, or something positive that they make 0."""
        return self._weighted(polynomial(-ONE), False) or self._weighted({}, True)

    def _known(self) -> Iterator[tuple[Bound, Polynomial]]:
        """Each bound with its normal form, worked out when first needed."""
        yield from list(self._bounds)
        for bound in self._pending:
            try:
                terms = polynomial(form := self.rewriter.normal(bound.node))
                if any(isinstance(each, Add) for each in numerator(terms)[1]):
                    terms = polynomial(self._factored(form))
            except ZeroDivisionError:
                continue
            self._bounds.append((bound, terms))
            yield bound, terms

    def _factored(self, form: Node) -> Node:
        return self.setting.node(factored(self.setting.expr(form)))

    def _proof(self, bound: Bound) -> Surplus | None:
        if bound.node not in self._proofs:
            self._proofs[bound.node] = bound.proof()
        return self._proofs[bound.node]

    def _one_bound(self, target: Polynomial) -> Surplus | None:
        """The target is one bound, times a non-negative product of factors."""
        for bound, terms in self._known() if target else ():
            for scale in self._ratios(target, terms):
                weight = evident(scale, self.setting)
                if weight and (proof := self._proof(bound)) and (not self.strict or (weight.strict and proof.strict)):
                    return _product([weight, proof])
        return None

    def _ratios(self, target: Polynomial, terms: Polynomial) -> Iterator[Node]:
        """Single terms that take `terms` to `target`, and that divide by nothing which may be 0."""
        if len(terms) != len(target):
            return
        first, allowed = next(iter(terms.values())).node(), set(map(key, numerator(target)[1]))
        for scale in dict.fromkeys(collected(term.node() / first) for term in target.values()):
            if not polynomial(node_of(target) - scale * node_of(terms)):
                below = numerator(polynomial(scale))[1]
                if all(key(each) in allowed or self.setting.sign(each).nonzero for each in below):
                    yield scale

    def _mixture(self, target: Polynomial) -> Surplus | None:
        return self._weighted(target, self.strict)

    def _weighted(
        self, target: Polynomial, strict: bool, more: Iterable[tuple[Bound, Polynomial]] = ()
    ) -> Surplus | None:
        """The target is a sum of bounds with non-negative weights, found by linear programming."""
        known = [(Bound.of(_number(1)), polynomial(ONE)), *self._known(), *more]
        while True:
            known = [each for each in known if self._proofs.get(each[0].node, True)]
            weights = _weights(target, known, strict)
            if weights is None:
                return None
            parts = [(weight, self._proof(bound)) for weight, (bound, _) in zip(weights, known, strict=True) if weight]
            if all(proof for _, proof in parts):
                return _sum([_product([_number(weight), proof]) for weight, proof in parts if proof])

    def _by_factors(self, target: Polynomial) -> Surplus | None:
        """Each factor is a square, or has a sign of its own."""
        scale, found = factors(self.setting.expr(node_of(target)))
        if not scale or [power for _, power in found] == [1]:
            return None
        side, above = 1 if scale > 0 else -1, [_number(abs(Fraction(scale.p, scale.q)))]
        below: list[Surplus] = []
        for factor, power in found:
            base, times = self.setting.node(factor), abs(int(power))
            if times % 2 == 0:
                part = evident(base**times, self.setting)
            else:
                if not (part := self._linear(base)):
                    part, side = self._linear(collected(-base)), -side
                part = part and part._replace(node=part.node**times)
            if not part:
                return None
            (above if power > 0 else below).append(part)
        top, bottom = _product(above), _product(below)
        return Surplus(top.node / bottom.node, (*top.steps, *bottom.steps), top.strict) if side > 0 else None

    def _linear(self, factor: Node) -> Surplus | None:
        """Strictly positive if that is wanted and can be shown."""
        found = evident(factor, self.setting)
        if found and (found.strict or not self.strict):
            return found
        terms = polynomial(factor)
        stricter = self._one_bound(terms) or (self._weighted(terms, True) if self.strict else None)
        return stricter or found or self._weighted(terms, False)

    def _with_remainder(self, target: Polynomial) -> Surplus | None:
        """One bound accounts for one term, and what is left is plainly non-negative."""
        for bound, terms in self._known():
            for powers in (each for each in terms if each and each in target):
                weight = target[powers].scale / terms[powers].scale
                rest = collected(node_of(target) - node(weight) * node_of(terms))
                if weight > 0 and {*map(key, factors_in(polynomial(rest)))} < {*map(key, factors_in(target))}:
                    remainder = evident(self._factored(rest), self.setting) or evident(rest, self.setting)
                    if remainder and (proof := self._proof(bound)):
                        return _sum([_product([_number(weight), proof]), remainder])
        return None

    def _with_products(self, target: Polynomial) -> Surplus | None:
        """For a quadratic, products of two linear bounds are bounds too."""
        linear = [
            (proof, terms) for bound, terms in self._known() if _degree(terms) == 1 and (proof := self._proof(bound))
        ]
        if _degree(target) != 2 or len(linear) > _MOST_PAIRED:
            return None
        pairs = [
            (Bound.of(_product([first, second])), polynomial(node_of(ours) * node_of(theirs)))
            for (first, ours), (second, theirs) in combinations_with_replacement(linear, 2)
        ]
        return self._weighted(target, self.strict, pairs)


def _number(positive: Fraction | int) -> Surplus:
    return Surplus(node(positive), (), True)


def _degree(terms: Polynomial) -> int:
    return max((sum(abs(power) for _, power in powers) for powers in terms), default=0)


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
