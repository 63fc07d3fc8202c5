"""The checks of `evaluate`, and of a model with groups or matrices, with an error for each cause."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symbayes.numeric.embedded.arguments import Array, Floats, _Checks

Real = Floats | float
Truth = bool | np.bool | NDArray[np.bool]
Words = Sequence[str] | None  # the labels along an axis, if they are text


class DataError(ValueError):
    """The data are empty, not finite, or outside the model's support."""


class ConditionError(ValueError):
    """The data are valid, but the formula does not hold for them or rounding would spoil it."""


class _SortedChecks(_Checks):
    """For a caller that must tell bad data from a formula that fails."""

    def read(self, samples: dict[str, ArrayLike], /, **constants: ArrayLike) -> list[Array]:
        try:
            return super().read(samples, **constants)
        except (TypeError, ValueError, OverflowError) as error:
            given = " and ".join(samples | constants)
            is_ours = isinstance(error, DataError) or str(error).startswith(
                ("expected", *(f"{name} " for name in samples | constants))
            )
            raise DataError(str(error) if is_ours else f"{given} must be made of real numbers: {error}") from None

    def require(self, holds: np.bool | NDArray[np.bool], message: str, /, **data: Floats) -> None:
        try:
            super().require(holds, message, **data)
        except ValueError as error:
            raise (DataError if data else ConditionError)(str(error)) from None


class GroupError(ConditionError):
    """A result does not exist on these data. `status` is "not-unique", "no-maximum" or "undefined"."""

    def __init__(self, status: str, words: str) -> None:
        super().__init__(words)
        self.status = status


def _floats(name: str, given: object, low: int = 1) -> Array:
    """An argument as finite floats. An error counts the rows from `low`."""
    try:
        values = np.asanyarray(given)
        values = values.astype(float, casting="unsafe" if values.dtype.kind in "OU" else "same_kind", copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(_why_no_array(name, given, error)) from None
    if not values.size:
        raise DataError(f"{name} is empty")
    if not np.isfinite(values := np.asarray(np.ma.filled(values, np.nan))).all():  # what is masked is missing
        place = np.argwhere(~np.isfinite(values))[0] + [low, 1, 1][: values.ndim]
        raise DataError(f"{name}{place.tolist() or ''} is missing, or is not a finite number")
    return values


def _why_no_array(name: str, given: object, error: Exception, words: Words = None) -> str:
    items = list(given) if isinstance(given, Collection) and getattr(given, "shape", None) != () else []
    rows = [len(row) for row in items if isinstance(row, Collection) and not isinstance(row, str)]
    for place, size in enumerate(rows):
        if size != rows[0]:
            own, first = (words[place], words[0]) if words else (place + 1, 1)
            return f"row {own} of {name} has {size} value{'s' * (size != 1)}, and row {first} has {rows[0]}"
    if 0 < len(rows) < len(items):
        return f"{name} has both single numbers and lists of them"
    return f"{name} must be made of real numbers: {str(error).replace('np.str_', '')}"


def _constant(name: str, given: object) -> Array:
    if (number := _floats(name, given)).ndim:
        raise DataError(f"{name} must be one number, since it has no index")
    return number[()]


def _root_of(name: str, given: object) -> Array:
    square = _constant(name, given)
    _check(square >= 0, f"{name} >= 0", {name: square})
    return np.sqrt(square)


def _check(holds: Truth, rule: str, values: Mapping[str, Real] | None = None) -> None:
    """Of what the model assumes. An error shows the `values` where it first fails."""
    if not np.all(holds):
        shape, place = np.shape(holds), tuple(np.argwhere(np.logical_not(holds))[0])
        found = [f"{name} = {np.broadcast_to(each, shape)[place]:.15g}" for name, each in (values or {}).items()]
        rule += f", but the data have {' and '.join(found)}" if found else ""
        rule += f" (value {place[0] + 1} of {shape[0]})" if found and place else ""
        raise DataError(f"the model needs {rule}")


def _require(holds: Truth, condition: str) -> None:
    if not np.all(holds):
        raise ConditionError(f"the result holds only if {condition}, which fails on these data")


def _finite(result: Real) -> Array:
    _require(np.isfinite(result), "it is finite in floating point")
    return np.asarray(result)[()]


def _check_labels(values: Array, low: int, high: int, element: Callable[[Truth], str]) -> None:
    """`element` names the first value that is meant."""
    if values.min() < low or values.max() > high or (values.dtype.kind == "f" and (values != np.floor(values)).any()):
        is_bad = (values < low) | (values > high) | (values != np.floor(values))
        advice = f". Add 1 to every label, or let them run from {low - 1}" * bool(values.min() == low - 1 == 0)
        raise DataError(f"{element(is_bad)} is {values[is_bad][0]:g}, which is not in {low}..{high}{advice}")
