"""The maximum of a smooth concave function of vectors and matrices, by Newton's method with damped steps."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from symbayes.numeric.embedded.checks import ConditionError
from symbayes.numeric.embedded.groups import GroupError

_MOST_STEPS = 400


class _Hill:
    """The function of one long vector. With no Hessian, its curvature comes from differences of its gradient."""

    def __init__(self, shapes: Sequence[Any], objective: Any, gradient: Any, hessian: Any) -> None:
        self.shapes = [tuple(map(int, shape)) for shape in shapes]
        self.ends = np.cumsum([np.prod(shape, dtype=int) for shape in self.shapes])
        self.objective, self.gradient, self.hessian = objective, gradient, hessian
        self.reach = np.ones(self.ends[-1])  # of each unknown: a move over which the function bends by about 1
        self.resolution = 1e-15 if hessian else 1e-10  # the least curvature that can be told from 0, beside 1

    def unknowns(self, point: Any) -> list[Any]:
        return [part.reshape(shape)[()] for part, shape in zip(np.split(point, self.ends), self.shapes, strict=False)]

    def height(self, point: Any) -> float:
        try:
            return float(np.nan_to_num(self.objective(*self.unknowns(point)), nan=-np.inf, neginf=-np.inf))
        except ConditionError:
            return -np.inf

    def slope(self, point: Any) -> Any:
        return np.concatenate([np.ravel(each) for each in self.gradient(*self.unknowns(point))])

    def curvature(self, point: Any) -> Any:
        if self.hessian:
            return -np.reshape(self.hessian(*self.unknowns(point)), (len(point), len(point)))
        columns = []
        for place, axis in enumerate(np.eye(len(point))):
            for _ in range(8):  # until the step suits the units of this unknown
                step = 1e-4 * self.reach[place]
                column = (self.slope(point - step * axis) - self.slope(point + step * axis)) / (2 * step)
                reach = self.reach[place] / 1e3 if np.isnan(column[place]) else column[place] ** -0.5
                if not reach < self.reach[place] / 10:
                    break
                self.reach[place] = max(reach, self.reach[place] / 1e6)
            columns.append(column)
        return (np.array(columns) + np.array(columns).T) / 2

    def axes(self, curvature: Any) -> Any:
        """Columns along which the curvature is 1, the flattest first. Times their transpose, they give its inverse."""
        if not np.isfinite(curvature).all():
            raise ConditionError("the numeric search met a point where the objective is not smooth")
        scale = np.sqrt(np.where(np.diagonal(curvature) > 0, np.diagonal(curvature), 1.0))
        values, vectors = np.linalg.eigh(curvature / scale / scale[:, None])
        return vectors / scale[:, None] / np.sqrt(np.maximum(values, self.resolution * max(values[-1], 1)))

    def turns(self, point: Any, move: Any, bend: float) -> bool:
        """Whether it is falling after 16 such moves. Near a maximum it falls by about 16 times `bend` in each."""
        far = point + 16 * move
        return self.height(far) == -np.inf or not self.slope(far) @ move > -bend / 2


def _concave_maximum(
    shapes: Sequence[Any], objective: Callable[..., Any], gradient: Callable[..., Any], hessian: Any = None
) -> list[Any]:
    """With no Hessian it is a quasi-Newton method. Where there is no one maximum it raises GroupError."""
    hill = _Hill(shapes, objective, gradient, hessian)
    point = _start(hill)
    height, slope, axes = hill.height(point), hill.slope(point), hill.axes(hill.curvature(point))
    inverse, is_fresh, first = axes @ axes.T, True, height
    for _ in range(_MOST_STEPS):
        step = axes @ (slope @ axes) if is_fresh else inverse @ slope
        gain, least = step @ slope, 1e3 * hill.resolution * (abs(height) + (height - first) / 100) or 1e-30
        length = (
            next((t for t in 0.5 ** np.arange(120) if hill.height(point + t * step) > height + t * gain / 4), 0)
            if gain > least
            else 0
        )
        if not length and is_fresh:
            return hill.unknowns(_summit(hill, point, axes, max(gain, least)))
        point, before = point + length * step, slope
        height, slope = hill.height(point), hill.slope(point)
        move, change = length * step, before - slope
        if is_fresh := bool(hessian or not move @ change > 0):
            axes = hill.axes(hill.curvature(point))
            inverse = axes @ axes.T
        else:  # the update of Broyden, Fletcher, Goldfarb and Shanno
            bent, moved = move @ change, inverse @ change
            inverse += (np.outer(move, (1 + change @ moved / bent) * move - moved) - np.outer(moved, move)) / bent
        if abs(point).max() > 1e100:
            break
    if not hill.turns(point, 1e6 * step, 0.0):
        raise _endless()
    raise ConditionError(f"the numeric search did not settle in {_MOST_STEPS} steps")


def _start(hill: _Hill) -> Any:
    ones = np.concatenate([np.ravel(np.eye(*own) if len(own) == 2 else np.ones(own)) for own in hill.shapes])
    for point in (0 * ones, ones, -ones, ones / (2 * len(ones))):
        if np.isfinite(hill.height(point)) and np.isfinite(hill.slope(point)).all():
            return point
    raise ConditionError("the numeric search found no point at which the objective is finite")


def _endless() -> GroupError:
    words = "the objective keeps improving along one direction, as it does when the data are separable"
    return GroupError("no-maximum", f"by a numeric search, {words}")


def _summit(hill: _Hill, point: Any, axes: Any, bend: float) -> Any:
    """Where the ascent has levelled out, the function must fall away ahead, and both ways along its flattest axis."""
    along = hill.slope(point) @ axes
    moves = [axes[:, 0], *([axes @ along / np.linalg.norm(along)] if along.any() else [])]
    falls = [[hill.turns(point, sign * bend**0.5 * move, bend) for sign in (1, -1)] for move in moves]
    if any(ahead != behind for ahead, behind in falls):
        raise _endless()
    if not all(map(all, falls)):
        raise GroupError("not-unique", "by a numeric search, the objective is flat along one direction at its optimum")
    for _ in range(60):
        if hill.hessian:
            axes = hill.axes(hill.curvature(point))
        step, units = axes @ (hill.slope(point) @ axes), np.linalg.norm(axes, axis=1) * bend**0.5
        point = point + step
        if np.all(abs(step) <= 1e-8 * abs(point) + 1e-5 * units):
            return point
    raise ConditionError("the numeric search cannot place the optimum, as the objective is nearly flat there")
