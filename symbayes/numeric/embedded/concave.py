"""The maximum of a smooth concave function of vectors and matrices, by Newton's method with damped steps."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.checks import ConditionError, GroupError, Real

Shapes = Sequence[Sequence[Real]]  # of each unknown
Height = Callable[..., Real]  # of the unknowns
Slopes = Callable[..., Sequence[Real]]
_MOST_STEPS = 400


class _Hill:
    """The function of one long vector. With no Hessian, its curvature comes from differences of its gradient."""

    def __init__(self, shapes: Shapes, objective: Height, gradient: Slopes, hessian: Height | None) -> None:
        self.shapes = [tuple(map(int, shape)) for shape in shapes]
        self.ends = np.cumsum([np.prod(shape, dtype=int) for shape in self.shapes])
        self.objective, self.gradient, self.hessian = objective, gradient, hessian

    def unknowns(self, point: Array) -> list[Array]:
        return [part.reshape(shape)[()] for part, shape in zip(np.split(point, self.ends), self.shapes, strict=False)]

    def height(self, point: Array) -> float:
        try:
            return float(np.nan_to_num(self.objective(*self.unknowns(point)), nan=-np.inf, neginf=-np.inf))
        except ConditionError:
            return -np.inf

    def slope(self, point: Array) -> Array:
        return np.concatenate([np.ravel(each) for each in self.gradient(*self.unknowns(point))])

    def curvature(self, point: Array, moves: Array) -> Array:
        """With no Hessian, from the gradient at both ends of each column of `moves`, which are short."""
        if self.hessian:
            return -np.reshape(self.hessian(*self.unknowns(point)), (len(point), len(point)))
        bends = moves.T @ np.array([self.slope(point - move) - self.slope(point + move) for move in moves.T]).T
        return np.asarray(np.linalg.solve(moves.T, np.linalg.solve(moves.T, (bends + bends.T) / 4).T), float)

    def first_moves(self, point: Array) -> Array:
        """One along each unknown, in its own units."""
        moves = np.eye(len(point)) / 100
        for move in () if self.hessian else moves:
            for _ in range(12):
                bend = (self.slope(point - move) - self.slope(point + move)) @ move
                if 1e-6 < bend < 1e-2 or bend == 0:
                    break
                move *= np.clip(np.nan_to_num(1e-4 / bend) ** 0.5, 1e-3, 1e3) if bend > 0 else 1e-3
        return moves

    def axes(self, point: Array, moves: Array) -> Array:
        """Columns along which the curvature is 1, the flattest first. Times their transpose, they give its inverse."""
        if not np.isfinite(curvature := self.curvature(point, moves)).all():
            raise ConditionError("the numeric search met a point where the objective is not smooth")
        scale = np.sqrt(np.where(np.diagonal(curvature) > 0, np.diagonal(curvature), 1.0))
        values, vectors = np.linalg.eigh(curvature / scale / scale[:, None])
        return vectors / scale[:, None] / np.sqrt(np.maximum(abs(values), 1e-15 * max(values[-1], 1)))

    def is_straight(self, point: Array, axis: Array) -> bool:
        """Whether an axis has none of the curvature that it was taken to have."""
        return bool(abs((self.slope(point - axis) - self.slope(point + axis)) @ axis) < 1e-3)

    def stride(self, point: Array, step: Array, height: float, gain: float) -> float:
        """The share of a step that gives a fair part of the `gain` that its slope promises, or 0."""
        shares = 0.5 ** np.arange(120)
        return next((each for each in shares if self.height(point + each * step) > height + each * gain / 4), 0.0)

    def turns(self, point: Array, move: Array, bend: float) -> bool:
        """Whether it is falling after 16 such moves. Near a maximum it falls by about 16 times `bend` in each."""
        far = point + 16 * move
        return self.height(far) == -np.inf or not self.slope(far) @ move > -bend / 2


def _concave_maximum(shapes: Shapes, objective: Height, gradient: Slopes, hessian: Height | None = None) -> list[Array]:
    """With no Hessian it tries a quasi-Newton method first. Where there is no one maximum it raises GroupError."""
    hill = _Hill(shapes, objective, gradient, hessian)
    point = _start(hill)
    first, axes = hill.height(point), hill.axes(point, hill.first_moves(point))
    for _ in range(0 if hessian else 2):  # differences along the axes themselves are the more exact
        axes = hill.axes(point, axes / 100)
    if flat := sum(1 for _ in takewhile(partial(hill.is_straight, point), axes.T)):
        _refuse_flat(hill, point, axes[:, :flat], axes[:, flat:])
    if not hessian and (summit := _by_secants(hill, point, axes)) is not None:
        return hill.unknowns(summit)
    for _ in range(_MOST_STEPS):
        height, slope = hill.height(point), hill.slope(point)
        step = axes @ (slope @ axes)
        gain, least = float(step @ slope), 1e-12 * (abs(height) + (height - first) / 100) or 1e-30
        if not (length := gain > least and hill.stride(point, step, height, gain)):
            _require_peak(hill, point, axes, max(gain, least))
            if (summit := _polished(hill, point, axes, least)) is None:
                raise ConditionError("the numeric search cannot place the optimum, as the objective is nearly flat")
            return hill.unknowns(summit)
        if abs(point := point + length * step).max() > 1e100:
            break
        axes = hill.axes(point, axes * min(gain, 1) ** 0.5 / 50)
    if not hill.turns(point, 1e6 * step, 0.0):
        raise _endless()
    raise ConditionError(f"the numeric search did not settle in {_MOST_STEPS} steps")


def _by_secants(hill: _Hill, point: Array, first: Array) -> Array | None:
    """The method of Broyden, Fletcher, Goldfarb and Shanno. It gives None unless it ends on a well-curved peak."""
    height, slope, inverse = hill.height(point), hill.slope(point), first @ first.T
    for _ in range(_MOST_STEPS):
        step, least = inverse @ slope, 1e-10 * (abs(height) + 1e-4)
        if not (length := step @ slope > least and hill.stride(point, step, height, float(step @ slope))):
            break
        point, before = point + length * step, slope
        height, slope = hill.height(point), hill.slope(point)
        move, change = length * step, before - slope
        if (bent := move @ change) > 0:
            moved = inverse @ change
            inverse += (np.outer(move, (1 + change @ moved / bent) * move - moved) - np.outer(moved, move)) / bent
    axes = hill.axes(point, first / 1e3)
    if np.linalg.norm(np.linalg.solve(first, axes), 2) > 30:
        return None
    is_peak = all(hill.turns(point, sign * least**0.5 * axes[:, 0], least) for sign in (1, -1))
    return _polished(hill, point, axes, least) if is_peak else None


def _start(hill: _Hill) -> Array:
    ones = np.concatenate([np.ravel(np.eye(*own) if len(own) == 2 else np.ones(own)) for own in hill.shapes])
    for point in (0 * ones, ones, -ones, ones / (2 * len(ones))):
        if np.isfinite(hill.height(point)) and np.isfinite(hill.slope(point)).all():
            return point
    raise ConditionError("the numeric search found no point at which the objective is finite")


def _endless() -> GroupError:
    words = "the objective keeps improving along one direction, as it does when the data are separable"
    return GroupError("no-maximum", f"by a numeric search, {words}")


def _refuse_flat(hill: _Hill, point: Array, flat: Array, curved: Array) -> None:
    """A concave function that is straight along one line is so along every parallel one, and has no one maximum."""
    slope = hill.slope(point)
    if np.linalg.norm(slope @ flat) > 1 + np.linalg.norm(slope @ curved):
        raise _endless()
    if curved.size:
        _concave_maximum(
            [curved.shape[1:]],
            lambda rest: hill.height(point + curved @ rest),
            lambda rest: [hill.slope(point + curved @ rest) @ curved],
            (lambda rest: -curved.T @ hill.curvature(point + curved @ rest, flat) @ curved) if hill.hessian else None,
        )
    raise GroupError("not-unique", "by a numeric search, the objective is flat along one direction")


def _require_peak(hill: _Hill, point: Array, axes: Array, bend: float) -> None:
    """Where the ascent has levelled out, the function must fall away ahead, and both ways along its flattest axis."""
    along = hill.slope(point) @ axes
    moves = [axes[:, 0], *([axes @ along / np.linalg.norm(along)] if along.any() else [])]
    if not all(hill.turns(point, sign * bend**0.5 * move, bend) for move in moves for sign in (1, -1)):
        raise _endless()


def _polished(hill: _Hill, point: Array, axes: Array, bend: float) -> Array | None:
    """After full Newton steps, which rounding would hide from the objective. It is None if they do not die away."""
    for _ in range(60):
        step = axes @ (hill.slope(point) @ axes)
        point = point + step
        if np.all(abs(step) <= 1e-8 * abs(point) + 1e-5 * bend**0.5 * np.linalg.norm(axes, axis=1)):
            return point if hill.hessian or _is_parabolic(hill, point, 100 * bend**0.5 * axes, 1e4 * bend) else None
        axes = hill.axes(point, axes) if hill.hessian else axes
    return None


def _is_parabolic(hill: _Hill, point: Array, moves: Array, bend: float) -> bool:
    """Whether the slope changes as the curvature says. Differences on a plateau give a curvature that is all noise."""
    return all(0.5 < -hill.slope(point + move) @ move / bend < 2 for move in (*moves.T, *-moves.T))
