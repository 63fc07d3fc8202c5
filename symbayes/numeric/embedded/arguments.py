"""Reading the arguments of a function, and checking them and its results."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Floats = np.float64 | Array  # a number, or one for each sample of a batch


class _Checks:
    """A check that fails raises ValueError or, with `nan_on_error`, turns that sample's results to NaN."""

    def __init__(self, axis: int | None = None, nan_on_error: bool = False, batch_ndim: int = 0) -> None:
        self.axis, self.nan_on_error, self.batch_ndim, self.passed = axis, nan_on_error, batch_ndim, np.array(True)

    def read(self, samples: dict[str, ArrayLike], /, **constants: ArrayLike) -> list[Array]:
        """The samples' size, then each argument as floats. Observations run along the first axis."""
        arrays, size = {name: np.asanyarray(given) for name, given in (samples | constants).items()}, 0
        self.batch_ndim = max([self.batch_ndim] + [each.ndim - (name in samples) for name, each in arrays.items()])
        for name, values in arrays.items():
            if values.dtype.kind in "cmM" or not values.size:
                raise ValueError(f"{name} must be made of real numbers" if values.size else f"{name} is empty")
            arrays[name] = values = np.ma.filled(values.astype(float, copy=False), np.nan)[()]  # masked is missing
            if name in samples and values.ndim != 1 and (self.axis is None or not values.ndim):
                raise ValueError(f"{name} must be one list of numbers, or many with axis=; its shape is {values.shape}")
            if name in samples and self.batch_ndim:
                values = np.moveaxis(values, (self.axis or 0) if values.ndim > 1 else 0, 0)
                arrays[name] = values = np.expand_dims(values, tuple(range(1, 2 + self.batch_ndim - values.ndim)))
            if name in samples and (size := size or len(values)) != len(values):
                raise ValueError(f"expected equally many values, but {name} has {len(values)} and not {size}")
            self.require(np.isfinite(values), "the model needs finite numbers", **{name: values})
        return [np.array(size, float)[()], *arrays.values()]

    def require(self, holds: np.bool | NDArray[np.bool], message: str, /, **data: Floats) -> None:
        if self.nan_on_error:
            self.passed = self.passed & (holds.all(axis=0) if holds.ndim > self.batch_ndim else holds)
        elif np.count_nonzero(holds) < holds.size if holds.ndim else not holds:
            place = np.argwhere(~holds)[0].tolist()
            found = [f"{name} = {np.broadcast_to(each, holds.shape)[*place]:.15g}" for name, each in data.items()]
            message += f", but the data have {' and '.join(found)}" if data else ""
            message += f" (value {place.pop(0) + 1} of {np.shape(holds)[0]})" if holds.ndim > self.batch_ndim else ""
            raise ValueError(f"{message}, in the sample at index {place}" if place else message)

    def results(self, *values: Floats) -> tuple[Floats, ...]:
        for value in values:
            self.require(value * 0 == 0, "the result holds only if it is finite in floating point")  # a quick isfinite
        return tuple(np.where(self.passed, each, np.nan)[()] for each in values) if self.nan_on_error else values
