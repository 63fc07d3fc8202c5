"""A law as finitely many weighted points, which is how expectations over a whole sample are computed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import count, islice, pairwise
from typing import TypeAlias

from symbayes.model.families.densities import pieces
from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Unevaluable, real, value
from symbayes.syntax.evaluation.calculus import levels
from symbayes.syntax.evaluation.evaluator import at, kinks
from symbayes.syntax.evaluation.functions import FUNCTIONS
from symbayes.syntax.evaluation.numbers import product, total

Atoms: TypeAlias = Sequence[tuple[Number, Number]]  # each point with its probability

_NEGLIGIBLE = 1e-22
_MOST = 1500
_LONGEST_TAIL = 1000  # times the width of the bulk
# Mean 0 and variance 1, and skewed, so that nothing holds of `any` by symmetry.
_STANDARD = ((Fraction(-1), Fraction(1, 3)), (Fraction(0), Fraction(1, 2)), (Fraction(2), Fraction(1, 6)))


def atoms(law: Law, env: Environment, fineness: int) -> Atoms:
    """Exact for a finite law. For a density they are the points of a quadrature, twice as many at each `fineness`."""
    if law.density is None:
        mean, deviation = value(law.parameters["mean"], env), FUNCTIONS["sqrt"](value(law.parameters["var"], env))
        return [(total((mean, product((deviation, z)))), weight) for z, weight in _STANDARD]
    formula = law.density

    def density(point: Number) -> Number:
        return value(formula, at(law.variable, point, env))

    found: list[tuple[Number, Number]] = []
    for low, high in pieces(law.variable, law.support, env):
        if law.discrete:
            found += _masses(density, low, high)
            continue
        inner = {real(point) for point in (*kinks(law.variable, [formula], env), *_centre(law, env))}
        inner = {point for point in inner if real(low) < point < real(high)}
        if low == -MP.inf and high == MP.inf:
            inner = inner or {MP.zero}
        for a, b in pairwise([real(low), *sorted(inner), real(high)]):
            rows = islice(levels(density, a, b), fineness + 1)
            found += [(point, term / 2 ** (fineness + 1)) for row in rows for point, term in row]
    found = [(point, weight) for point, weight in found if real(weight) > _NEGLIGIBLE]
    if abs(real(total(weight for _, weight in found)) - 1) > 1e-6:
        raise Unevaluable("a law whose mass could not be found")
    return found


def gauss(given: Atoms, size: int) -> Atoms:
    """`size` points with the same first 2*size - 1 moments, by the Lanczos recurrence."""
    import numpy as np

    if len(given) <= size:
        return given
    points, weights = np.array(given, dtype=float).T
    low, high = np.quantile(points, (0.01, 0.99), weights=weights, method="inverted_cdf")
    if np.ptp(points) > _LONGEST_TAIL * (high - low) > 0:  # every point would go there, and rules agree on nonsense
        raise Unevaluable("a law with heavy tails")
    basis = np.sqrt(weights / weights.sum())[None, :]
    # einsum, because a matrix product would start threads that cost more than these small arrays do.
    while len(basis) < size:
        fresh = start = points * basis[-1]
        for _ in range(2):
            fresh = fresh - np.einsum("k,kj", np.einsum("kj,j", basis, fresh), basis)
        if (length := np.sqrt(np.sum(fresh**2))) <= 1e-12 * np.max(np.abs(start)):
            break
        basis = np.vstack([basis, fresh / length])
    nodes, vectors = np.linalg.eigh(np.einsum("ij,kj", basis * points, basis))
    return list(zip(map(MP.mpf, nodes.tolist()), map(MP.mpf, (vectors[0] ** 2).tolist()), strict=True))


def sum_of(parts: Sequence[Atoms], size: int | None) -> Atoms:
    """The sum of independent variables, kept to `size` points or, with None, exact."""
    result: Atoms = [(Fraction(0), Fraction(1))]
    rules = {id(part): part for part in parts}
    rules = {key: gauss(part, size) if size else part for key, part in rules.items()}
    for part in (rules[id(each)] for each in parts):
        if size is not None and len(part) * len(result) > size:
            first, second = ([(float(x), float(p)) for x, p in each] for each in (result, part))
            result = gauss([(x + y, p * q) for x, p in first for y, q in second], size)
            result = [(MP.mpf(x), MP.mpf(p)) if isinstance(x, float) else (x, p) for x, p in result]
        elif len(part) * len(result) > 20 * _MOST:
            raise Unevaluable("a sum with too many values")
        else:
            merged: dict[Number, list[Number]] = {}
            for x, p in result:
                for y, q in part:
                    merged.setdefault(total((x, y)), []).append(product((p, q)))
            result = [(point, total(weights)) for point, weights in merged.items()]
    return result


def largest_of(parts: Sequence[Atoms]) -> Atoms:
    """The maximum of independent variables, whose distribution function is the product of theirs."""
    below = [MP.zero] * len(parts)
    result: list[tuple[Number, Number]] = []
    before = MP.zero
    for _, k, point, weight in sorted((real(x), k, x, p) for k, part in enumerate(parts) for x, p in part):
        below[k] += real(weight)
        now = MP.fprod(below)
        if result and result[-1][0] == point:
            before -= result.pop()[1]
        result.append((point, now - before))
        before = now
    return [(point, weight) for point, weight in result if weight]


def _masses(mass: Callable[[Number], Number], low: Number, high: Number) -> Iterator[tuple[Number, Number]]:
    if low == -MP.inf:
        raise Unevaluable("a mass function on all the integers")
    first, so_far = int(FUNCTIONS["ceil"](low)), MP.zero
    for k in map(Fraction, count(first)):
        if real(k) > real(high):
            return
        if k - first > _MOST:
            raise Unevaluable("a mass function with a long tail")
        weight = mass(k)
        so_far += real(weight)
        yield k, weight
        if high == MP.inf and so_far > 1 - 1e-9 and real(weight) < _NEGLIGIBLE:
            return


def _centre(law: Law, env: Environment) -> list[Number]:
    """Quadrature does best from near the peak, and a family's first argument is often there."""
    return [value(argument, env) for argument in islice(law.parameters.values(), 1)]
