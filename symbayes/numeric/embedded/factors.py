"""Factors of a square matrix, which solve with it and give its rank and determinant. None multiplies by an inverse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, solve_triangular

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.checks import Real, _require
from symbayes.numeric.embedded.shaped import _EPSILON, _is_symmetric, _rounding, _scaled

_CHUNK = 2048  # rows, which stay in the processor's cache


class _Term(NamedTuple):
    """rows' * weight * metric * rows. No `rows` stands for I, and `weight` is one number or one for each row."""

    rows: Array | None
    weight: Real = 1.0
    metric: "_Factor | None" = None  # the factor of the matrix `times` or, with none, of the metric's inverse
    times: Array | None = None
    sizes: Array | None = None  # of the terms that were added up to give the rows

    def is_diagonal(self) -> bool:
        return self.rows is None and self.metric is None

    def whitened(self, values: Array) -> Array:
        if self.metric is None:
            return values
        return self.metric.whiten(values) if self.times is None else self.metric.root @ values

    def root(self, size: int) -> Array:
        values = self.whitened(np.eye(size) if self.rows is None else self.rows)
        return values if np.all(self.weight == 1) else _scaled(np.sqrt(self.weight), values)

    def noise(self) -> Real:
        """For each column, the sum of the squares of the numbers from which it was computed."""
        if self.sizes is None:
            return 0.0
        if np.ndim(self.weight):
            return np.einsum("i,ij,ij->j", self.weight, self.sizes, self.sizes)
        return self.weight * np.einsum("ij,ij->j", self.sizes, self.sizes)

    def pulled(self, values: Array) -> Array:
        """rows' * metric * values."""
        if self.metric is not None:
            values = self.metric.solve(values) if self.times is None else self.times @ values
        return values if self.rows is None else self.rows.T @ values


class _Factor:
    """Of G = root' * root, unless a subclass says otherwise. It is `regular` if its rank is full beyond rounding."""

    terms: Sequence[_Term] = ()
    sign: Real = 1.0

    def __init__(self, name: str, root: Array, regular: bool | np.bool) -> None:
        self.name, self.root, self.size = name, root, len(root)
        self.regular: np.bool | NDArray[np.bool] = np.bool(regular)
        self.definite = self.regular
        self.log_det: Real = 2 * np.log(abs(np.diagonal(root))).sum() if regular else np.float64(-np.inf)

    def whiten(self, right: Array) -> Array:
        return solve_triangular(self.root, right, trans="T", check_finite=False)

    def unwhiten(self, right: Array) -> Array:
        return solve_triangular(self.root, right, check_finite=False)

    def require_regular(self) -> None:
        _require(self.regular, f"{self.name} is invertible")

    def solve(self, right: Array) -> Array:
        self.require_regular()
        return self.unwhiten(self.whiten(right))

    def inverse(self) -> Array:
        return self.solve(np.eye(self.size))

    def fits(self, term: _Term) -> bool:
        """Whether `least_squares` takes a target for the term."""
        return False

    def least_squares(self, targets: dict[int, Array]) -> Array:
        raise NotImplementedError

    def fit(self, *sides: Array | None) -> Array:
        """Solves G w = the sum of rows' * metric * side, with a side or None for each term in turn."""
        self.require_regular()
        targets, parts = {}, []
        for place, (term, side) in enumerate(zip(self.terms, sides, strict=False)):
            if side is None:
                continue
            shape, side = side.shape[1:], side.reshape(len(side), -1)
            if self.fits(term) and (np.all(term.weight) or not _scaled(np.equal(term.weight, 0), side).any()):
                targets[place] = _scaled(np.where(term.weight > 0, term.weight, 1) ** -0.5, term.whitened(side))
            else:
                parts.append(self.solve(term.pulled(side)))
        if targets:
            parts.append(self.least_squares(targets))
        return np.sum(parts, axis=0).reshape(self.size, *shape)


class _Square(_Factor):
    """Array square matrix, or a stack of them: QR, after rows and columns are brought to one scale."""

    def __init__(self, name: str, matrix: Array) -> None:
        self.name, self.size = name, matrix.shape[-1]
        self.across = _or_one(abs(matrix).max(axis=-1, keepdims=True))
        self.down = _or_one(abs(matrix / self.across).max(axis=-2, keepdims=True))
        scaled = matrix / self.across / self.down
        self.q, self.r = np.linalg.qr(scaled)
        values = np.linalg.svd(self.r, compute_uv=False)
        self.regular = values[..., -1] > 4 * self.size * _EPSILON * values[..., 0]
        self.definite = self.regular & _is_symmetric(matrix) & (np.linalg.eigvalsh(_unit_diagonal(matrix))[..., 0] > 0)
        self.sign, log_det = np.linalg.slogdet(matrix)
        self.log_det = np.where(self.regular, log_det, -np.inf)[()]

    def solve(self, right: Array) -> Array:
        self.require_regular()
        if right.ndim == 1:
            return self.solve(right[:, None])[..., 0]
        return np.linalg.solve(self.r, self.q.mT @ (right / self.across)) / self.down.mT


class _Stacked(_Factor):
    """QR of the terms' roots, one above another: first in chunks, and then of the triangles that those leave."""

    def __init__(self, name: str, size: Real, *terms: _Term) -> None:
        size, self.terms, self.chunks, tops, count = int(size), terms, [], [], 0
        for place, term in enumerate(terms):
            root, step = term.root(size), max(_CHUNK, 8 * size)
            for start in range(0, len(root), step):
                top, reflectors = root[start : start + step], None
                if len(top) > size:
                    reflectors = lapack.dgeqrt(min(size, 8 if size < 100 else 32), top)[:2]
                    top = np.triu(reflectors[0][:size])
                self.chunks.append((place, slice(start, start + step), reflectors, len(top)))
                tops.append(top)
            count += len(root)
        stack = np.vstack([*tops, np.zeros((size * (count < size), size))])
        _require(np.isfinite(stack), f"{name} is finite in floating point")
        self.order = np.argsort(-abs(stack).max(axis=1))  # reflections are accurate when the heavy rows come first
        self.q, root = np.linalg.qr(stack[self.order])
        lengths = _or_one(np.maximum(np.hypot.reduce(root, axis=0), np.sqrt(sum(term.noise() for term in terms))))
        super().__init__(name, root, np.linalg.svd(root / lengths, compute_uv=False)[-1] > _rounding(count))

    def fits(self, term: _Term) -> bool:
        return True

    def least_squares(self, targets: dict[int, Array]) -> Array:
        width, tops = next(iter(targets.values())).shape[1], []
        for place, rows, reflectors, height in self.chunks:
            top = targets[place][rows] if place in targets else np.zeros((height, width))
            if reflectors and place in targets:
                top = lapack.dgemqrt(*reflectors, top, trans="T")[0][:height]
            tops.append(top)
        return self.unwhiten(self.q.T @ np.vstack(tops)[self.order])


class _LowRank(_Factor):
    """A positive diagonal and a few rows. A thin singular value decomposition spares the whole matrix."""

    def __init__(self, name: str, diagonal: Array, roots: dict[int, Array]) -> None:
        self.name, self.size, self.scale = name, len(diagonal), diagonal**-0.5
        self.heights = {place: len(root) for place, root in roots.items()}
        rows = np.vstack([*roots.values()]) * self.scale
        _require(np.isfinite(rows), f"{name} is finite in floating point")
        self.axes, self.values, self.left = np.linalg.svd(rows.T, full_matrices=False)
        self.regular = self.definite = np.True_
        self.log_det = np.log(diagonal).sum() + np.log1p(self.values**2).sum()

    def shrunk(self, right: Array) -> Array:
        along = self.axes.T @ right
        return right - self.axes @ along + self.axes @ _scaled(1 / np.hypot(1, self.values), along)

    def whiten(self, right: Array) -> Array:
        return self.shrunk(_scaled(self.scale, right))

    def unwhiten(self, right: Array) -> Array:
        return _scaled(self.scale, self.shrunk(right))

    def fits(self, term: _Term) -> bool:
        return not term.is_diagonal()

    def least_squares(self, targets: dict[int, Array]) -> Array:
        width = next(iter(targets.values())).shape[1]
        target = np.vstack([targets.get(place, np.zeros((height, width))) for place, height in self.heights.items()])
        return _scaled(self.scale, self.axes @ _scaled(self.values / (1 + self.values**2), self.left @ target))


def _or_one(scales: Array) -> Array:
    return np.where(scales > 0, scales, 1.0)


def _unit_diagonal(matrix: Array) -> Array:
    scale = np.sqrt(_or_one(np.diagonal(matrix, axis1=-2, axis2=-1)))
    return matrix / scale[..., None] / scale[..., None, :]


def _factor(name: str, matrix: Array) -> _Factor:
    """Cholesky's, where the matrix is positive definite."""
    _require(np.isfinite(matrix), f"{name} is finite in floating point")
    if matrix.ndim == 2 and _is_symmetric(matrix):
        scaled = _unit_diagonal((matrix + matrix.T) / 2)
        root, failed = lapack.dpotrf(scaled)
        if not failed and lapack.dpocon(root, abs(scaled).sum(axis=0).max())[0] > 4 * len(root) * _EPSILON:
            return _Factor(name, root * np.sqrt(np.diagonal(matrix)), True)
    return _Square(name, matrix)


def _formed(name: str, size: int, terms: Sequence[_Term]) -> _Factor:
    """Terms that cancel leave rounding error, which is no rank."""
    rows = [np.eye(size) if term.rows is None else term.rows for term in terms]
    wholes = [term.pulled(_scaled(term.weight, own)) for term, own in zip(terms, rows, strict=True)]
    factor, sizes = _factor(name, total := np.sum(wholes, axis=0)), np.abs(wholes).sum(axis=0)
    across = _or_one(np.diagonal(sizes))[:, None] ** 0.5
    if np.linalg.svd(total / across / across.T, compute_uv=False)[-1] <= _rounding(sum(map(len, rows))):
        factor.regular = factor.definite = np.False_
    return factor


def _of_roots(name: str, size: Real, *terms: _Term) -> _Factor:
    """Of a sum of terms that all have roots. That sum, which would square the condition number, is never formed."""
    size = int(size)
    diagonal = np.zeros(size) + sum(term.weight for term in terms if term.is_diagonal())
    others = {place: term for place, term in enumerate(terms) if not term.is_diagonal()}
    height = sum(size if term.rows is None else len(term.rows) for term in others.values())
    if not (diagonal.all() and 0 < 2 * height < size):
        return _Stacked(name, size, *terms)
    factor = _LowRank(name, diagonal, {place: term.root(size) for place, term in others.items()})
    factor.terms = terms
    return factor


def _gram(name: str, size: Real, *terms: _Term) -> _Factor:
    """Of the sum of any terms, which is formed only if one of them has no root."""
    metrics = [term.metric for term in terms if term.metric]
    is_rooted = all(not isinstance(each, _Square) and each.definite for each in metrics)
    if is_rooted and all(np.all(term.weight >= 0) for term in terms):
        return _of_roots(name, size, *terms)
    factor = _formed(name, int(size), terms)
    factor.terms = terms
    return factor


def _is_definite(matrix: Array, term: _Term) -> bool:
    """Whether the `matrix` that a term comes to is positive definite. Only where that is in doubt does it take QR."""
    lengths = np.sqrt(np.maximum(np.diagonal(matrix), term.noise()))
    error = 4 * _EPSILON * len(matrix) * len(matrix if term.rows is None else term.rows)
    scaled = matrix / lengths / lengths[:, None]
    if np.isfinite(scaled).all() and np.linalg.eigvalsh(scaled)[0] > error:
        return True
    return bool(_Stacked("a sum of outer products", len(matrix), term).definite)
