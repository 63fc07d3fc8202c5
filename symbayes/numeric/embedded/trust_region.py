"""The ascent to a single peak in several unknowns."""

import numpy as np

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.peak import _CLEAR, _MISFIT, _PRECISION, _SHARP, _Objective

_LAST_STEP = 1e-5  # relative to the unknown: Newton's method leaves an error of about its square


def _warm_newton(objective: _Objective) -> Array:
    """It starts from the best guess at a location and a scale or rate, refined on a few rows of a long sample."""
    few = objective.thinned()
    moments = [(column.mean(), sd) for column in few.columns if (sd := column.std()) > 0]
    guesses = [(0, 1), *moments, *((0, 1 / sd) for _, sd in moments)]
    start = max((few.start(*guess) for guess in guesses), key=lambda point: few.height(point)[0])
    near = _newton(few, start) if len(few.columns[0]) < len(objective.columns[0]) else start
    return _newton(objective, near if np.isfinite(near).all() else start)


def _newton(objective: _Objective, start: Array | None = None, attempts: int = 5) -> Array:
    """The one peak that the derivation proved, or NaN. Where Newton's steps fail, a trust region gets nearer."""
    point = objective.start() if start is None else start
    for _ in range(attempts):
        if (peak := _newton_steps(objective, point)) is not None:
            return peak
        try:
            point = _trust_region(objective, point)
        except ValueError:  # SciPy refuses derivatives that overflow
            break
    return point * np.nan


def _trust_region(objective: _Objective, point: Array) -> Array:
    from scipy import optimize

    units = np.fmin(np.abs(objective.derivatives(point)[1].diagonal()) ** -0.5, np.abs(point) + 1)  # of unit curvature

    def loss(step: Array) -> tuple[float, Array]:
        there = objective.moved(point, step * units)
        return -objective.height(there)[0], -objective.derivatives(there)[0] * units

    def hessian(step: Array) -> Array:
        return objective.derivatives(objective.moved(point, step * units))[1] * np.outer(units, units)

    found = optimize.minimize(loss, np.zeros_like(point), method="trust-exact", jac=True, hess=hessian)
    return objective.moved(point, found.x * units)


def _newton_steps(objective: _Objective, point: Array, most_steps: int = 30) -> Array | None:
    """The peak, if they reach it from here and rounding leaves no doubt that it is one."""
    is_bounded = np.isfinite(objective.lower) | np.isfinite(objective.upper)
    few, last_gain = objective.thinned(), np.nan  # a few rows are enough to size the rounding error
    for _ in range(most_steps):
        gradient, curvature = objective.derivatives(point)
        if (axes := _principal_axes(curvature)) is None:
            return None
        step = axes @ (gradient @ axes)
        gain, units = float(gradient @ step), np.where(is_bounded, 1, np.abs(point))
        point = objective.moved(point, step / np.abs(step[is_bounded]).max(initial=1))  # by a factor of e at most
        has_converged = gain < last_gain / _CLEAR and (np.abs(step) < _LAST_STEP * units).all()
        if has_converged and (few.height(point)[1] * (axes**2).sum(axis=1) < _SHARP * units**2).all():
            return point
        if last_gain / 4 <= gain <= few.height(point)[1]:  # the steps no longer halve, and only rounding moves it
            return point if _falls_away(objective, point, axes) else None
        last_gain = gain
    return None


def _principal_axes(curvature: Array) -> Array | None:
    """As columns, each so long that the objective falls by 1/2 along it. A saddle or a level ridge has none."""
    scale = np.sqrt(curvature.diagonal())
    scaled = curvature / scale / scale[:, None]
    eigenvalues, vectors = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, -1))  # an overflow counts as a saddle
    return vectors / np.sqrt(eigenvalues) / scale[:, None] if eigenvalues[0] > _CLEAR * _PRECISION else None


def _falls_away(objective: _Objective, point: Array, axes: Array) -> bool:
    """Whether it falls on all sides as its curvature says, which it does not where it only levels out."""
    top, error = objective.height(point)
    steps = np.sqrt(2 * _CLEAR * error) * np.vstack([axes.T, -axes.T])
    heights, errors = np.transpose([objective.height(objective.moved(point, step)) for step in steps])
    return all(abs((top - heights) / (_CLEAR * error) - 1) < _MISFIT) and all(errors < 2 * error)
