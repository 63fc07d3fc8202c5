"""The mean of a formula in independent variables, with its error, by the best method that fits."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import product as combinations
from typing import Any, TypeAlias

from symbayes.model.families.densities import against, element
from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Unevaluable, real, value
from symbayes.syntax.evaluation.evaluator import at, bound_value, switches
from symbayes.syntax.evaluation.numbers import ONE, as_number, product, total
from symbayes.syntax.tree import Call, Indexed, IndexRange, Name, Node, Operator, Reduction, node
from symbayes.syntax.walk import mentions, names, substitute, walk, without_indices
from symbayes.verify.atoms import Atoms, atoms, gauss, largest_of, sum_of

Approximation: TypeAlias = tuple[Number, float]  # a value and its relative error
Grid: TypeAlias = list[tuple[Environment, Number]]

_POINTS = 1400  # in a product of rules
_ATOMS_ERROR = 1e-5
_STATISTIC = Name("the statistic")


@dataclass(frozen=True, slots=True)
class Quadrature:
    laws: Mapping[str, Law]
    known: dict[object, Any]

    def mean(self, body: Node, drawn: Sequence[Law], env: Environment) -> Approximation:
        is_rough = any(mentions(gap, self.laws) for gap in _roughness(body))
        has_densities = all(law.density is not None and len(law.variables) == 1 for law in drawn)
        if len(drawn) == 1 and has_densities:
            return _nested(body, drawn, env), 0
        if reduced := self._statistic(body):
            return self._through(*reduced, env)
        if is_rough and all(law.discrete or law.density is None for law in drawn):
            return _average(body, self._grid(drawn, env, lambda law, there: self._atoms(law, there, 3)))[0], 0
        if is_rough and len(drawn) == 2 and has_densities:
            return _nested(body, drawn, env), 0
        if is_rough or 3 ** len(drawn) > _POINTS:
            raise Unevaluable("an expectation over too many variables")
        # Gauss rules with k points are exact up to degree 2k - 1, so polynomials end this early.
        largest = int(_POINTS ** (1 / len(drawn)))
        before = self._by_gauss(body, drawn, env, 2)
        for size in sorted({3, min(4, largest), max(3, largest // 2), largest}):
            now = self._by_gauss(body, drawn, env, size)
            if size == largest or _agree(before, now):
                break
            before = now
        return _compared(before, now, 10)

    def likely(self, drawn: Sequence[Law], env: Environment) -> Grid:
        """A few of the likeliest outcomes."""

        def pick(law: Law, there: Environment) -> Atoms:
            every = self._atoms(law, there, 3, None if law.discrete else 3)
            return sorted(every, key=lambda atom: -real(atom[1]))[: 3 if len(drawn) < 3 else 2]

        return self._grid(drawn, env, pick)[:: 3 if len(drawn) > 3 else 1]

    def _by_gauss(self, body: Node, drawn: Sequence[Law], env: Environment, size: int) -> tuple[Number, Number]:
        # A count that another law takes as its argument must stay whole.
        arguments = names(*(law.written for law in drawn if law.written.name not in ("density", "pmf")))

        def rule(law: Law, there: Environment) -> Atoms:
            return self._atoms(law, there, 3, None if law.discrete and name_of(law.variable) in arguments else size)

        return _average(body, self._grid(drawn, env, rule))

    def _grid(self, drawn: Sequence[Law], env: Environment, rule: Callable[[Law, Environment], Atoms]) -> Grid:
        grid: Grid = [(env, ONE)]
        for law in drawn:
            if len(law.variables) > 1:
                grid = [(each, product((p, q))) for there, p in grid for each, q in _compositions(law, there)]
                continue
            rows = [rule(law, there) for there, _ in grid]
            if sum(map(len, rows)) > 4 * _POINTS:
                raise Unevaluable("an expectation over too many outcomes")
            pairs = zip(grid, rows, strict=True)
            grid = [(at(law.variable, x, there), product((p, q))) for (there, p), row in pairs for x, q in row]
        return grid

    def _atoms(self, law: Law, env: Environment, fineness: int, size: int | None = None) -> Atoms:
        """Kept by the values of the arguments, so that the elements of an i.i.d. sample share theirs."""
        own = name_of(law.variable)
        parts = (part for part in walk(law.written) if name_of(part) != own and name_of(part) in env.values)
        form = without_indices(law.written)
        key = own, form, fineness, size, *(value(part, env) for part in parts)
        if key not in self.known:
            self.known[key] = gauss(self._atoms(law, env, fineness), size) if size else atoms(law, env, fineness)
        return self.known[key]

    def _statistic(self, body: Node) -> tuple[Node, Reduction, Law] | None:
        """`body` as a function of one sum, maximum or minimum over a sample, where it is one."""
        found: set[Reduction] = set()

        def reduce(part: Node) -> Node:
            if isinstance(part, Operator) and not part.given:
                return part
            if not (isinstance(part, Reduction) and isinstance(part.span, IndexRange) and mentions(part, self.laws)):
                return part.map(reduce)
            found.add(Reduction("sum" if part.op == "mean" else part.op, part.body, part.span))
            return _STATISTIC / (part.span.high - part.span.low + 1) if part.op == "mean" else _STATISTIC

        reduced = reduce(body)
        if len(found) != 1 or any(name_of(part) in self.laws for part in _outside_operators(reduced)):
            return None
        (statistic,) = found
        parts = list(_outside_operators(statistic.body))
        if statistic.op not in ("sum", "min", "max") or any(
            isinstance(p, Reduction) and mentions(p, self.laws) for p in parts
        ):
            return None
        match list({part for part in parts if name_of(part) in self.laws}):
            case [Indexed(name, Name(index), False)] if index == statistic.span.index:
                law = self.laws[name]
                return None if mentions(law.written, self.laws.keys() - {name}) else (reduced, statistic, law)
        return None

    def _through(self, body: Node, statistic: Reduction, law: Law, env: Environment) -> Approximation:
        """From the law of the statistic, which is built up one element at a time."""
        span, is_sum = statistic.span, statistic.op == "sum"
        assert isinstance(span, IndexRange)
        is_rough = any(mentions(gap, [_STATISTIC.id]) for gap in _roughness(body))
        if is_rough and not (law.discrete or law.density is None):
            raise Unevaluable("a function of a statistic that is not smooth")
        sign = -ONE if statistic.op == "min" else ONE

        own = {law.variable: _STATISTIC, Indexed(name_of(law.variable), Name(span.index)): _STATISTIC}
        is_iid = not mentions(substitute(law.written + statistic.body, own), [span.index, *names(law.variable)[1:]])

        def terms(k: int, fineness: int) -> Atoms:
            each, there = element(law, node(k)), env.given({span.index: Fraction(k)})
            points = ((at(each.variable, x, there), p) for x, p in self._atoms(each, env, fineness))
            return [(product((sign, as_number(value(statistic.body, here)))), p) for here, p in points]

        @cache
        def parts(fineness: int) -> list[Atoms]:
            indices = range(int(value(span.low, env)), int(value(span.high, env)) + 1)
            return [terms(indices[0], fineness)] * len(indices) if is_iid else [terms(k, fineness) for k in indices]

        def average(fineness: int, size: int) -> tuple[Number, Number]:
            points = sum_of(parts(fineness), None if is_rough else size) if is_sum else largest_of(parts(fineness))
            return _average(body, [(env.given({_STATISTIC.id: product((sign, x))}), p) for x, p in points])

        finer = 3 if is_sum and not any(_roughness(statistic.body)) else 4
        coarse, fine = average(3, 3), average(finer, 5)  # exact for a polynomial
        if is_sum and not _agree(coarse, fine):
            coarse, fine = average(3, 20), average(finer, 40)
        return _compared(coarse, fine, 4)


def name_of(variable: Node) -> str:
    return variable.id if isinstance(variable, Name) else variable.base if isinstance(variable, Indexed) else ""


def _nested(body: Node, drawn: Sequence[Law], env: Environment) -> Number:
    if not drawn:
        return as_number(bound_value(body, env))
    law = drawn[0]
    assert law.density is not None

    def inner(there: Environment) -> Number:
        return _nested(body, drawn[1:], there)

    rough = [body] if len(drawn) == 1 else []
    return against(law.density, law.variable, law.support, inner, env, discrete=law.discrete, rough=rough)


def _compositions(law: Law, env: Environment) -> Iterator[tuple[Environment, Number]]:
    """Every way to share out the total of a Multinomial's counts."""
    counts = names(*law.variables)
    if not law.discrete or law.density is None or not all(name in env.values for name in counts):
        raise Unevaluable("a law of several variables")
    size = int(total(env.values[name] for name in counts))
    if math.comb(size + len(counts) - 1, size) > 4 * _POINTS:
        raise Unevaluable("an expectation over too many outcomes")
    for first in combinations(range(size + 1), repeat=len(counts) - 1):
        if sum(first) <= size:
            there = env.given(dict(zip(counts, map(Fraction, (*first, size - sum(first))), strict=True)))
            yield there, value(law.density, there)


def _average(body: Node, grid: Grid) -> tuple[Number, Number]:
    """The mean, and the mean size, against which its error is judged."""
    terms = [product((weight, as_number(bound_value(body, there)))) for there, weight in grid if weight]
    return total(terms), MP.fsum(abs(real(term)) for term in terms)


def _agree(coarse: tuple[Number, Number], fine: tuple[Number, Number]) -> bool:
    return abs(real(coarse[0]) - real(fine[0])) <= _ATOMS_ERROR / 10 * fine[1]


def _compared(coarse: tuple[Number, Number], fine: tuple[Number, Number], margin: int) -> Approximation:
    (before, _), (result, size) = coarse, fine
    gap = abs(real(result) - real(before))
    if max(gap, abs(real(result))) <= _ATOMS_ERROR / 10 * size:
        return MP.zero, _ATOMS_ERROR
    error = (margin * gap + _ATOMS_ERROR / 10 * size) / abs(real(result)) if result else math.inf
    return real(result), max(float(error), _ATOMS_ERROR)


def _roughness(body: Node) -> Iterator[Node]:
    """The quantities at whose values `body` may jump or bend."""
    yield from switches(body)
    for part in walk(body):
        match part:
            case (
                Call("floor" | "ceil" | "mod" | "integer", _)
                | Reduction("min" | "max" | "median", _, _)
                | Indexed(_, _, True)
            ):
                yield part


def _outside_operators(root: Node) -> Iterator[Node]:
    yield root
    for child in root.given if isinstance(root, Operator) else root.children():
        yield from _outside_operators(child)
