"""The search for a non-negativity certificate: a formula written as a sum or product of lemmas."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import TypeAlias

from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.simplex import Polytope, Row
from symbayes.proofs.bounds import Bounds
from symbayes.proofs.lemmas import Lemma, Lemmas
from symbayes.proofs.nonnegativity import Certificate, by_inspection, composed
from symbayes.proofs.polynomials import Polynomial, collected, factors_in, key, node_of, numerator, polynomial
from symbayes.proofs.rewriting import Rewriter
from symbayes.syntax.tree import ONE, Add, Node, Pow, add, multiply, node

_MOST_PAIRED = 16
_Expanded: TypeAlias = tuple[Lemma, Polynomial]  # with its normal form


class CertificateSearch:
    """Proposes certificates for `gap`. The caller checks that the formula of each is equal to it."""

    def __init__(self, gap: Node, rewriter: Rewriter, strict: bool) -> None:
        self.gap, self.rewriter, self.context, self.strict = gap, rewriter, rewriter.context, strict
        self._candidates = Lemmas(gap, rewriter)
        self._pending = iter(self._candidates)
        self._expanded: list[_Expanded] = []
        self._proofs: dict[Node, Certificate | None] = {}

    def certificates(self) -> Iterator[Certificate]:
        yield from filter(None, [by_inspection(self.gap, self.context)])
        target = self.rewriter.expanded(self.gap)
        forms = (polynomial(move.after) for move in self.rewriter.simplified(self.gap))
        short = (node_of(form) for form in forms if len(form) <= max(3, len(target)))
        for found in filter(None, (by_inspection(form, self.context) for form in short)):
            square = isinstance(found.node, Add) and self._factored(found.node)
            yield from filter(None, [isinstance(square, Pow) and by_inspection(square, self.context), found])
        attempts = (self._one_lemma, self._weighted, self._by_factors, self._with_remainder, self._with_products)
        yield from filter(None, (attempt(target) for attempt in attempts[:2]))
        yield from filter(self._is_the_gap, Bounds(self._candidates))
        yield from filter(None, (attempt(target) for attempt in attempts[2:]))

    def _is_the_gap(self, found: Certificate) -> bool:
        with suppress(ZeroDivisionError):
            return self.rewriter.through_normal_forms(self.gap, found.node) is not None
        return False

    def impossibility(self) -> Certificate | None:
        """For something non-negative that the assumptions make negative, or something positive that they make 0."""
        return self._weighted(polynomial(-ONE), False) or self._weighted({}, True)

    def _lemmas(self) -> Iterator[_Expanded]:
        """Each normal form is worked out when it is first needed."""
        yield from list(self._expanded)
        for lemma in self._pending:
            with suppress(ZeroDivisionError):
                terms = self.rewriter.expanded(lemma.node)
                if any(isinstance(each, Add) for each in numerator(terms)[1]):
                    terms = polynomial(self._factored(self.rewriter.normal(lemma.node)))
                self._expanded.append((lemma, terms))
                yield lemma, terms

    def _factored(self, form: Node) -> Node:
        return self.context.node(factored(self.context.expr(form)))

    def _proof(self, lemma: Lemma) -> Certificate | None:
        if lemma.node not in self._proofs:
            self._proofs[lemma.node] = lemma.proof()
        return self._proofs[lemma.node]

    def _one_lemma(self, target: Polynomial) -> Certificate | None:
        """The target is one lemma, times a non-negative monomial that divides by nothing which may be 0."""
        allowed = set(map(key, numerator(target)[1]))
        for lemma, terms in (each for each in self._lemmas() if len(each[1]) == len(target)) if target else ():
            first = next(iter(terms.values())).node()
            for scale in dict.fromkeys(collected(term.node() / first) for term in target.values()):
                if polynomial(node_of(target) - scale * node_of(terms)):
                    continue
                below = (each for each in numerator(polynomial(scale))[1] if key(each) not in allowed)
                weight = all(self.context.sign(each).nonzero for each in below) and by_inspection(scale, self.context)
                if weight and (proof := self._proof(lemma)) and (not self.strict or (weight.strict and proof.strict)):
                    return _product(weight, proof)
        return None

    def _weighted(
        self, target: Polynomial, strict: bool | None = None, more: Iterable[_Expanded] = ()
    ) -> Certificate | None:
        """The target is a sum of lemmas with non-negative weights, found by linear programming."""
        known = [(Lemma.of(_number(1)), polynomial(ONE)), *self._lemmas(), *more]
        while True:
            known = [each for each in known if self._proofs.get(each[0].node, True)]
            if (weights := _weights(target, known, self.strict if strict is None else strict)) is None:
                return None
            parts = [(weight, self._proof(lemma)) for weight, (lemma, _) in zip(weights, known, strict=True) if weight]
            if all(proof for _, proof in parts):
                return _sum(*(_product(_number(weight), proof) for weight, proof in parts if proof))

    def _by_factors(self, target: Polynomial) -> Certificate | None:
        """Each factor is a square, or has a sign of its own."""
        scale, found = factors(self.context.expr(node_of(target)))
        if not scale or [power for _, power in found] == [1]:
            return None
        is_negative, above = bool(scale < 0), [_number(abs(Fraction(scale.p, scale.q)))]
        below: list[Certificate] = []
        for factor, power in found:
            base, times = self.context.node(factor), abs(int(power))
            part = self._of_factor(base) if times % 2 else by_inspection(base**times, self.context)
            if not part and (part := self._of_factor(collected(-base))):
                is_negative = not is_negative
            if not part:
                return None
            (above if power > 0 else below).append(part._replace(node=part.node**times) if times % 2 else part)
        top, bottom = _product(*above), _product(*below)
        return None if is_negative else composed(top.node / bottom.node, (top, bottom), top.strict)

    def _of_factor(self, factor: Node) -> Certificate | None:
        """Strictly positive if that is wanted and can be shown."""
        found, terms = by_inspection(factor, self.context), polynomial(factor)
        if found and (found.strict or not self.strict):
            return found
        stricter = self._one_lemma(terms) or (self.strict and self._weighted(terms))
        return stricter or found or self._weighted(terms, False)

    def _with_remainder(self, target: Polynomial) -> Certificate | None:
        """One lemma accounts for one term, and what is left is plainly non-negative."""
        for lemma, terms in self._lemmas():
            for powers in (each for each in terms if each and each in target):
                weight = target[powers].scale / terms[powers].scale
                rest = collected(node_of(target) - node(weight) * node_of(terms))
                if weight > 0 and {*map(key, factors_in(polynomial(rest)))} < {*map(key, factors_in(target))}:
                    remainder = by_inspection(self._factored(rest), self.context) or by_inspection(rest, self.context)
                    if remainder and (proof := self._proof(lemma)):
                        return _sum(_product(_number(weight), proof), remainder)
        return None

    def _with_products(self, target: Polynomial) -> Certificate | None:
        """For a quadratic, products of two linear lemmas are lemmas too."""
        linear = (each for each in self._lemmas() if _degree(each[1]) == 1 and _degree(target) == 2)
        proved = [(proof, node_of(terms)) for lemma, terms in linear if (proof := self._proof(lemma))]
        pairs = (
            (Lemma.of(_product(first, second)), polynomial(ours * theirs))
            for (first, ours), (second, theirs) in combinations_with_replacement(proved, 2)
        )
        return self._weighted(target, more=pairs) if 0 < len(proved) <= _MOST_PAIRED else None


def _degree(terms: Polynomial) -> int:
    return max((sum(abs(power) for _, power in powers) for powers in terms), default=0)


def _weights(target: Polynomial, known: Sequence[_Expanded], strict: bool) -> list[Fraction] | None:
    columns = [target, *(terms for _, terms in known)]
    rows: list[Row] = []
    for powers in dict.fromkeys(powers for terms in columns for powers in terms):
        wanted, *scales = (terms[powers].scale if powers in terms else 0 for terms in columns)
        rows.append((scales, "=", wanted))
    if not strict:
        return Polytope(rows).lowest([len(known) + place for place in range(len(known))])
    # Only a contradiction lets the strict lemmas weigh more than this.
    marked, most = [int(lemma.strict) for lemma, _ in known], 1 + 100 * sum(abs(term.scale) for term in target.values())
    weights = Polytope([*rows, (marked, "<=", most)]).lowest([-each for each in marked])
    return weights if weights and any(weight and mark for weight, mark in zip(weights, marked, strict=True)) else None


def _number(positive: Fraction | int) -> Certificate:
    return Certificate(node(positive), (), True)


def _product(*parts: Certificate) -> Certificate:
    return composed(multiply(part.node for part in parts), parts, all(part.strict for part in parts))


def _sum(*parts: Certificate) -> Certificate:
    return composed(add(part.node for part in parts), parts, any(part.strict for part in parts))
