"""The arithmetic that formulas share."""

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats


def _weighted(weight: Floats | float, value: Floats | float) -> Array:
    """Their product, with 0 * log(0) = 0."""
    return np.where(weight == 0, 0.0, weight * value)[()]


def _log_add_exp(u: Floats | float, v: Floats | float) -> Array:
    """As np.logaddexp, which is several times slower."""
    return np.maximum(u, v) + np.log1p(np.fmin(np.exp(-np.abs(u - v)), 1))


def _expit(u: Floats | float) -> Array:
    return 1 / (1 + np.exp(-np.asarray(u)))
