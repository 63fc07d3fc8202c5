"""Vectors and matrices: reading them, and their arithmetic. A further, first axis runs over the rows of a sample."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.checks import (
    ConditionError,
    DataError,
    GroupError,
    Real,
    Truth,
    Words,
    _check_labels,
    _constant,
    _floats,
)
from symbayes.numeric.embedded.groups import _MOST_CELLS

_Item = TypeVar("_Item")
_EPSILON = 2.0**-52
_TYPED = 1e-9  # the relative error that an equation allows, as its numbers may have been rounded to be typed


class _Sizes:
    """The dimensions, each as it was given or as the first array to have it says."""

    def __init__(self, given: dict[str, ArrayLike | None]) -> None:
        self.known: dict[str, tuple[int, str]] = {}
        for name, size in given.items():
            if size is not None:
                if (size := _constant(name, size)) < 1 or size % 1:
                    raise DataError(f"{name} is a dimension, so it must be a whole number from 1")
                self.known[name] = int(size), "the data say so"

    def read(self, name: str, given: object, *sizes: str, low: int = 1) -> Array:
        """Each size is a number or a name. A vector may be given as one column or row, and 1 x 1 as a number."""
        values = _floats(name, given, low)
        if not values.ndim or (len(sizes) == 1 and values.ndim == 2 and 1 in values.shape):
            values = values.reshape([values.size] * len(sizes))
        if values.ndim != len(sizes):
            raise DataError(f"{name} must be {_spoken(sizes)}, but the data for it are {_spoken(values.shape)}")
        own = f"{name} is {_spoken(values.shape)}"
        for size, length in zip(sizes, values.shape, strict=True):
            known, source = (int(size), "") if size.isdigit() else self.known.setdefault(size, (length, own))
            if known != length:
                beside = f", and {size} = {known} since {source}" * (source not in ("", own))
                raise DataError(f"{name} must be {_spoken(sizes)}, but {own}{beside}")
        return values

    def count_classes(self, name: str, labels: Array) -> None:
        """A number of classes that nothing else gives is the greatest label."""
        if (size := int(labels.max())) > _MOST_CELLS:
            raise DataError(f"{name} must be a whole number of at most {_MOST_CELLS:,}, and is {size:.15g}")
        self.known.setdefault(name, (size, f"the greatest label is {size}"))

    def agree(self, name: str, size: Real) -> None:
        """For a size such as d + 1."""
        if name in self.known and self.known[name][0] != size:
            raise DataError(f"{name} is {size:g}, but {self.known[name][1]}")

    def __getitem__(self, name: str) -> Array:
        if name not in self.known:
            raise DataError(f"the data have no value for {name}, and no array with that dimension")
        return np.array(self.known[name][0], float)[()]


def _spoken(shape: Sequence[int | str]) -> str:
    return " x ".join(map(str, shape)) if shape[1:] else f"a list of length {shape[0]}" if shape else "one number"


def _labels(name: str, values: Array, low: Real, high: Real) -> None:
    _check_labels(values, int(low), int(high), lambda is_bad: f"{name}[{np.argmax(is_bad) + 1}]")


def _guard(holds: Truth, status: str, reason: str) -> None:
    if not np.all(holds):
        raise GroupError(status, reason) if status else ConditionError(reason)


def _guard_each(holds: Truth, status: str, reason: str, letter: str, low: Real, words: Words) -> None:
    """Names the first class for which it fails."""
    for place in np.flatnonzero(np.logical_not(holds))[:1]:
        raise GroupError(status, f"for {letter} = {words[place] if words else int(low + place)}, {reason}")


def _rounding(rows: int) -> float:
    """What rounding may leave of a quantity that is 0, for each unit of the numbers from which it was computed."""
    return float(_EPSILON * (16 + rows**0.5))


def _net(total: Real, sizes: Real, along_rows: bool = False) -> Array:
    """A sum of terms of these sizes, as 0 where it is nothing but their rounding error."""
    error = _rounding(np.shape(sizes)[0]) * np.max(sizes, axis=0) if along_rows else _rounding(1) * sizes
    return np.where(np.abs(total) <= error, 0.0, total)[()]


def _is_close(left: Real, right: Real, sizes: Real) -> NDArray[np.bool]:
    return np.asarray(np.abs(left - right) <= _TYPED * np.max(sizes))


def _is_symmetric(matrix: Array) -> np.bool | NDArray[np.bool]:
    scale = np.sqrt(abs(np.diagonal(matrix, axis1=-2, axis2=-1)))
    sizes = np.maximum(scale[..., None] * scale[..., None, :], abs(matrix))
    return np.all(abs(matrix - matrix.mT) <= _TYPED * sizes, axis=(-2, -1))


def _is_semidefinite(matrix: Array) -> np.bool | NDArray[np.bool]:
    values = np.linalg.eigvalsh(matrix)
    return _is_symmetric(matrix) & (values[..., 0] >= -_rounding(values.shape[-1] ** 2) * values[..., -1])


def _symmetrised(matrix: Array) -> Array:
    return (matrix + matrix.mT) / 2


def _scaled(weights: Real | NDArray[np.bool], rows: Array) -> Array:
    """diag(weights) * rows."""
    return (rows.T * weights).T


def _total(rows: Array, weights: Array | None = None) -> Array:
    """rows' * weights, in short runs that are then added pairwise, so that rounding does not grow with the sample."""
    weights, whole = np.ones(len(rows)) if weights is None else weights, len(rows) // 128 * 128
    runs = weights[:whole].reshape(-1, 1, 128) @ rows[:whole].reshape(-1, 128, rows.shape[1])
    return np.ascontiguousarray(runs[:, 0].T).sum(axis=1) + weights[whole:] @ rows[whole:]


def _place(index: Real, low: Real, size: Real, name: str) -> NDArray[np.intp]:
    places = np.asarray(index - low)
    if (outside := (places < 0) | (places >= size) | (places % 1 != 0)).any():
        raise DataError(f"{name} has no element with the index {(places + low)[outside][0]:g}")
    return places.astype(np.intp)[()]


def _each(function: Callable[[Array], _Item], low: Real, high: Real) -> list[_Item]:
    return [function(index) for index in np.arange(float(low), float(high) + 1)]


def _blocks(rows: Sequence[Sequence[Array]]) -> Array:
    """As np.block, where only some of the blocks may vary with the row of a sample."""
    first = np.broadcast_shapes(*(block.shape[:-2] for row in rows for block in row))
    return np.block([[np.broadcast_to(block, first + block.shape[-2:]) for block in row] for row in rows])


def _log_sum_exp(values: Array, axis: int = -1) -> Array:
    top = np.max(values, axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)


def _log_softmax(values: Array) -> Array:
    values = values - values.max(axis=-1, keepdims=True)
    return values - np.log(np.exp(values).sum(axis=-1, keepdims=True))


def _in_range(logarithm: Real) -> Array:
    """The exponential, unless floating point cannot hold it."""
    if np.ndim(logarithm) == 0 and 708 < np.abs(logarithm) < np.inf:
        size = "small" if logarithm < 0 else "large"
        raise ConditionError(f"the result is about exp({logarithm:.12g}), which is too {size} for floating point")
    return np.exp(logarithm)
