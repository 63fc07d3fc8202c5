"""Vectors and matrices: reading them, and their arithmetic. A further, first axis runs over the rows of a sample."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from symbayes.numeric.embedded.checks import ConditionError, DataError
from symbayes.numeric.embedded.groups import GroupError, _Array, _array, _constant, _extent, _in_order, _require_labels

_EPSILON = 2.0**-52
_TYPED = 1e-9  # the relative error that an equation allows, as its numbers may have been rounded to be typed


class _Sizes:
    """The dimensions, each as it was given or as the first array to have it says."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.known: dict[str, tuple[int, str]] = {}
        for name, size in given.items():
            if size is not None:
                if (size := _extent(name, _constant(name, size), {})) < 1:
                    raise DataError(f"{name} is a dimension, so it must be a whole number from 1")
                self.known[name] = size, "the data say so"

    def read(self, name: str, given: Any, *sizes: str, low: int = 1, words: Any = None) -> Any:
        """Each size is a number or a name. A vector may be given as one column or row, and 1 x 1 as a number."""
        if given is None:
            return None
        if words:
            given = _in_order(name, given, [words])
        if isinstance(given, int | float):
            given = np.reshape(given, (1,) * len(sizes))
        shape: tuple[int, ...] = (0,)
        with suppress(ValueError):  # rows of unequal length, which _array names
            shape = np.shape(given)
        if len(sizes) == 1 and len(shape) == 2 and 1 in shape:
            given = np.asanyarray(given).ravel()
        elif len(shape) != len(sizes) and all(shape):
            raise DataError(f"{name} must be {_spoken(sizes)}, but the data for it are {_spoken(shape)}")
        try:
            values = _array(name, given, (low, 1, 1)[: len(sizes)]).values.astype(float, copy=False)
        except DataError as error:
            raise DataError(str(error).partition(". ")[0]) from None  # its advice is for models with groups
        own = f"{name} is {_spoken(values.shape)}"
        for size, length in zip(sizes, values.shape, strict=True):
            known, source = (int(size), "") if size.isdigit() else self.known.setdefault(size, (length, own))
            if known != length:
                beside = f", and {size} = {known} since {source}" * (source not in ("", own))
                raise DataError(f"{name} must be {_spoken(sizes)}, but {own}{beside}")
        return values

    def count(self, name: str, labels: Any) -> None:
        """A number of classes that nothing else gives is the greatest label."""
        size = _extent(name, None, {}, [_Array(name, labels, (1,))])
        self.known.setdefault(name, (size, f"the greatest label is {size}"))

    def agree(self, name: str, size: Any) -> None:
        """For a size such as d + 1."""
        if name in self.known and self.known[name][0] != size:
            raise DataError(f"{name} is {size:g}, but {self.known[name][1]}")

    def __getitem__(self, name: str) -> Any:
        if name not in self.known:
            raise DataError(f"the data have no value for {name}, and no array with that dimension")
        return np.float64(self.known[name][0])


def _spoken(shape: Sequence[Any]) -> str:
    return " x ".join(map(str, shape)) if shape[1:] else f"a list of length {shape[0]}" if shape else "one number"


def _labels(name: str, values: Any, low: Any, high: Any) -> None:
    _require_labels(_Array(name, values, (1,)), int(low), int(high))


def _assume(holds: Any, rule: str) -> None:
    if not np.all(holds):
        raise DataError(f"the model needs {rule}")


def _guard(holds: Any, status: str, reason: str) -> None:
    if not np.all(holds):
        raise GroupError(status, reason) if status else ConditionError(reason)


def _guard_each(holds: Any, status: str, reason: str, letter: str, low: Any, words: Any) -> None:
    """Names the first class for which it fails."""
    for place in np.flatnonzero(np.logical_not(holds))[:1]:
        raise GroupError(status, f"for {letter} = {words[place] if words else int(low + place)}, {reason}")


def _rounding(rows: int) -> float:
    """What rounding may leave of a quantity that is 0, for each unit of the numbers from which it was computed."""
    return float(_EPSILON * (16 + rows**0.5))


def _net(total: Any, sizes: Any, along_rows: bool = False) -> Any:
    """A sum of terms of these sizes, as 0 where it is nothing but their rounding error."""
    error = _rounding(len(sizes)) * sizes.max(axis=0) if along_rows else _rounding(1) * sizes
    return np.where(abs(total) <= error, 0.0, total)[()]


def _is_close(left: Any, right: Any, sizes: Any) -> Any:
    return abs(left - right) <= _TYPED * np.max(sizes)


def _is_symmetric(matrix: Any) -> Any:
    scale = np.sqrt(abs(np.diagonal(matrix, axis1=-2, axis2=-1)))
    sizes = np.maximum(scale[..., None] * scale[..., None, :], abs(matrix))
    return np.all(abs(matrix - matrix.mT) <= _TYPED * sizes, axis=(-2, -1))


def _is_semidefinite(matrix: Any) -> Any:
    values = np.linalg.eigvalsh(matrix)
    return _is_symmetric(matrix) & (values[..., 0] >= -_rounding(values.shape[-1] ** 2) * values[..., -1])


def _symmetrised(matrix: Any) -> Any:
    return (matrix + matrix.mT) / 2


def _scaled(weights: Any, rows: Any) -> Any:
    """diag(weights) * rows."""
    return (rows.T * weights).T


def _total(rows: Any, weights: Any = None) -> Any:
    """rows' * weights, in short runs that are then added pairwise, so that rounding does not grow with the sample."""
    weights, whole = np.ones(len(rows)) if weights is None else weights, len(rows) // 128 * 128
    runs = weights[:whole].reshape(-1, 1, 128) @ rows[:whole].reshape(-1, 128, rows.shape[1])
    return np.ascontiguousarray(runs[:, 0].T).sum(axis=1) + weights[whole:] @ rows[whole:]


def _place(index: Any, low: Any, size: Any, name: str) -> Any:
    places = np.asarray(index - low)
    if (outside := (places < 0) | (places >= size) | (places % 1 != 0)).any():
        raise DataError(f"{name} has no element with the index {(places + low)[outside][0]:g}")
    return places.astype(np.intp)[()]


def _each(function: Callable[[Any], Any], low: Any, high: Any) -> list[Any]:
    return [function(index) for index in np.arange(low, high + 1.0)]


def _blocks(rows: Sequence[Sequence[Any]]) -> Any:
    """As np.block, where only some of the blocks may vary with the row of a sample."""
    first = np.broadcast_shapes(*(block.shape[:-2] for row in rows for block in row))
    return np.block([[np.broadcast_to(block, first + block.shape[-2:]) for block in row] for row in rows])


def _log_sum_exp(values: Any, axis: int = -1) -> Any:
    top = np.max(values, axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)


def _log_softmax(values: Any) -> Any:
    values = values - values.max(axis=-1, keepdims=True)
    return values - np.log(np.exp(values).sum(axis=-1, keepdims=True))


def _in_range(logarithm: Any) -> Any:
    """The exponential, unless floating point cannot hold it."""
    if np.ndim(logarithm) == 0 and 708 < abs(logarithm) < np.inf:
        size = "small" if logarithm < 0 else "large"
        raise ConditionError(f"the result is about exp({logarithm:.12g}), which is too {size} for floating point")
    return np.exp(logarithm)
