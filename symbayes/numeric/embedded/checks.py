"""The checks of `evaluate`, and of a model with groups or matrices, with an error for each cause."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symbayes.numeric.embedded.arguments import Array, Floats, _Checks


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


def _number(name: str, given: Any) -> Any:
    return _SortedChecks().read({}, **{name: given})[1]


def _check(holds: Any, rule: str, values: dict[str, Any]) -> None:
    _SortedChecks().require(holds, f"the model needs {rule}", **values)


def _require(holds: Any, condition: str) -> None:
    _SortedChecks().require(np.all(holds), f"the result holds only if {condition}, which fails on these data")


def _finite(*results: Any) -> Any:
    for result in results:
        _require(abs(result) < np.inf, "it is finite in floating point")
    return results
