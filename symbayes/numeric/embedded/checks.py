"""Reading and checking the arguments, and the arithmetic that the formulas share."""

from collections.abc import Callable
from typing import Any

import numpy as np

_BLOCK = 10_000  # above this, BLAS would start threads for each block


class DataError(ValueError):
    """The data are empty, not finite, or outside the model's support."""


class ConditionError(ValueError):
    """The data are valid, but the formula does not hold for them."""


class RoundingError(ValueError):
    """The formula holds, but its terms cancel so far that double precision cannot give it to 9 digits."""


def _number(name: str, given: Any) -> Any:
    try:
        values = np.asarray(given)
        if values.dtype.kind in "cmM":
            raise TypeError(f"it is of type {values.dtype}")
        values = values.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"{name} must be made of real numbers: {error}") from None
    if hasattr(given, "filled"):  # a masked value is a missing one
        values = np.where(given.mask, np.nan, values)
    _check(np.isfinite(values), "finite numbers", {name: values})
    return values[()]


def _samples(axis: int | None, samples: dict[str, Any], *beside: Any) -> list[Any]:
    """Each sample with its observations along the first axis, and room for all to broadcast along the others."""
    arrays = {}
    for name, given in samples.items():
        if given is not None:
            values = _number(name, given)
            if values.ndim == 0 or (values.ndim > 1 and axis is None):
                raise DataError(f"{name} must be one list of numbers, or many with axis=; its shape is {values.shape}")
            arrays[name] = values = np.moveaxis(values, axis or 0, 0) if values.ndim > 1 else values
            if not len(values):
                raise DataError(f"{name} is empty")
    depth = max([0, *(values.ndim - 1 for values in arrays.values()), *(getattr(each, "ndim", 0) for each in beside)])
    if depth:
        arrays = {name: np.expand_dims(v, tuple(range(1, depth + 2 - v.ndim))) for name, v in arrays.items()}
    return [arrays.get(name) for name in samples]


def _size(samples: dict[str, Any], expected: int | None = None) -> Any:
    """As a NumPy float, so that dividing by n - 1 can fail a check but never raise."""
    lengths = {name: len(values) for name, values in samples.items() if values is not None}
    if len({*lengths.values(), *filter(None, [expected])}) > 1:
        found = " and ".join(f"{name} has {length}" for name, length in lengths.items())
        raise DataError(f"expected {expected or 'equally many'} values, but {found}")
    return np.float64(max(lengths.values(), default=0))


def _check(holds: Any, rule: str, values: dict[str, Any]) -> None:
    if not (holds.all() if holds.ndim else holds):
        place = tuple(np.argwhere(~holds)[0])
        found = (f"{name} = {np.broadcast_to(each, holds.shape)[place]:.15g}" for name, each in values.items())
        where = f" (value {place[0] + 1} of {len(holds)})" if holds.ndim == 1 else ""
        raise DataError(f"the model needs {rule}, but the data have {' and '.join(found)}{where}")


def _require(holds: Any, condition: str) -> None:
    if not (holds.all() if holds.ndim else holds):
        raise ConditionError(f"the result holds only if {condition}, which fails on these data")


def _accurate(holds: Any, result: str) -> None:
    if not (holds.all() if holds.ndim else holds):
        raise RoundingError(f"rounding would leave fewer than 9 digits of {result} on these data")


def _finite(*results: Any) -> Any:
    for result in results:
        _require(abs(result) < np.inf, "it is finite in floating point")
    return results


def _in_blocks(statistics: Callable[..., Any], columns: tuple[Any, ...], kinds: str) -> Any:
    """A pass over long columns, in blocks that stay in the processor's cache and need no large temporary."""
    if (rows := len(columns[0])) <= _BLOCK:
        return statistics(*columns)
    starts = range(0, rows, _BLOCK)
    parts = zip(*(statistics(*(each[k : k + _BLOCK] for each in columns)) for k in starts), strict=True)
    sizes = np.diff([*starts, rows])
    return [
        np.average(each, axis=0, weights=sizes) if kind == "mean" else getattr(np, kind)(each, axis=0)
        for kind, each in zip(kinds.split(), parts, strict=True)
    ]


def _weighted(weight: Any, value: Any) -> Any:
    """Their product, with 0 * log(0) = 0."""
    return np.where(weight == 0, 0.0, weight * value)[()]


def _log_add_exp(u: Any, v: Any) -> Any:
    """As np.logaddexp, which is several times slower."""
    return np.maximum(u, v) + np.log1p(np.fmin(np.exp(-np.abs(u - v)), 1))


def _expit(u: Any) -> Any:
    return 1 / (1 + np.exp(-u))
