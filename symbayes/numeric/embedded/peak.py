"""An objective that is proved to have no second peak, so that one ascent is enough."""

from typing import NamedTuple

import numpy as np

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.batches import Routine

_PRECISION = 4e-15  # the rounding error of the objective, relative to the size of its terms
_SHARP = 1e-9  # a peak is sharp if its rounding error is this small beside its curvature
_CLEAR = 1000  # so many rounding errors are no accident
_MISFIT = 0.2  # the share by which the fall beside a peak may differ from what its curvature predicts


class _Objective(NamedTuple):
    terms: Routine
    slopes: Routine
    lower: Array
    upper: Array
    columns: list[Array]
    constants: Array

    def height(self, point: Array) -> tuple[float, float]:
        """The value, which is -inf where there is none, and a bound on its rounding error."""
        terms = np.array(self.terms(*point, *self.columns, *self.constants))
        return terms.sum() if terms.sum() < np.inf else -np.inf, _PRECISION * (abs(terms).sum() + 1)

    def start(self, location: float = 0, scale: float = 1) -> Array:
        """Midway between two bounds, a `scale` away from the only one, or else at the `location`."""
        low, high = self.lower, self.upper
        with_low = np.where(high < np.inf, (low + high) / 2, low + np.maximum(scale, abs(low)))
        without_low = np.where(high < np.inf, high - np.maximum(scale, abs(high)), location)
        return np.where(low >= high, np.nan, np.where(low > -np.inf, with_low, without_low))

    def thinned(self, rows: int = 2000) -> "_Objective":
        return self._replace(columns=[column[:: len(column) // rows or 1] for column in self.columns])

    def moved(self, point: Array, step: Array) -> Array:
        """A bounded unknown moves on a log or logit scale, which keeps it inside and suits any units."""
        below, above = 1 / (point - self.lower), 1 / (self.upper - point)
        return point + np.where(below + above == 0, step, np.expm1(step) / (below + above * np.exp(step)))

    def derivatives(self, point: Array) -> tuple[Array, Array]:
        """The gradient, and minus the Hessian, in the step that `moved` takes."""
        size, slopes = len(point), np.array(self.slopes(*point, *self.columns, *self.constants))
        nearness = 1 / (point - self.lower) + 1 / (self.upper - point)
        stretch = np.where(nearness == 0, 1, 1 / nearness)
        return slopes[:size] * stretch, -slopes[size:].reshape(size, size) * stretch * stretch[:, None]
