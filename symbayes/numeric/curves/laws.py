"""The density or mass function of each law in a `plot`, on one chart."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from symbayes.derivation.result import Result
from symbayes.derivation.step import Chart, Curve, Step
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.families.densities import on_support, pieces
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Data
from symbayes.numeric.curves.framing import MOST_STEMS, capped, points_between, stretch
from symbayes.numeric.curves.shapes import Array, Interval, Shape
from symbayes.syntax.evaluation import MP, Environment, Undefined, real, value
from symbayes.syntax.evaluation.evaluator import kinks
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Node, Operator, Rel
from symbayes.syntax.walk import names, walk


class LawCurve:
    """A law on numbers. One that lives on a lattice is followed by its count of steps from the `origin`."""

    def __init__(self, result: Result, data: Data) -> None:
        if (law := result.law) is None:
            raise SymbayesError(prose_text(result.reason))
        self.law, self.subject, self.density = law, result.subject, on_support(law)
        if absent := [name for name in names(self.density, *result.conditions) if name not in (*data, *law.names)]:
            raise SymbayesError(f"A plot needs a value for {', '.join(absent)}. Give it with data {absent[0]} = ...")
        if result.status != "determined":
            raise SymbayesError(prose_text(result.reason))
        self.env = Environment({**data}, calls=CALLS)
        self.listed = [value(each, self.env) for each in law.listed(law.variable)]
        counts = [part.args[0] for part in walk(self.density) if isinstance(part, Call) and part.name == "integer"]
        start, following = (self._at(counts[0], Fraction(k)) for k in (0, 1)) if counts else (0, 1)
        self.discrete, self.unit = bool(counts or self.listed), 1 / Fraction(following - start)
        self.origin = -start * self.unit
        ends = self.listed or [end for piece in pieces(law.variable, law.support, self.env) for end in piece]
        low, high = (self._steps(each(map(float, ends))) for each in (min, max))
        self.shape = Shape(self._logs, (low, high), self.discrete)

    @property
    def label(self) -> Prose:
        assert isinstance(self.subject, Operator)
        (formula,), given = self.subject.args, self.subject.given
        return say("{} given {}", formula, listed(given)) if given else (formula,)

    def _steps(self, point: float) -> float:
        steps = (point - self.origin) / self.unit
        return round(steps, 9) if self.discrete else steps

    def _at(self, formula: Node, point: Fraction) -> Fraction:
        return value(formula, self.env.given({self.law.names[0]: point}))

    def _log_at(self, point: Fraction) -> float:
        with suppress(Undefined, LimitError):
            height = real(self._at(self.density, point))
            return float(MP.log(height)) if height >= 0 else np.nan
        return np.nan

    def _logs(self, steps: Array) -> Array:
        if not self.discrete:
            return np.array([self._log_at(MP.mpf(step)) for step in steps.tolist()])
        return np.array([self._log_at(self.origin + self.unit * int(step)) for step in steps.tolist()])

    def window(self) -> Interval:
        if self.listed:
            return float(min(self.listed)), float(max(self.listed))
        low, high = self.shape.bounds
        if not (self.discrete and high - low < MOST_STEMS / 2):
            low, high = stretch([self.shape], list(filter(None, [self.shape.window(0.0)])), ())
        return float(self.origin + self.unit * low), float(self.origin + self.unit * high)

    def masses(self, low: float, high: float) -> Curve:
        steps = points_between(self._steps(low), self._steps(high), (), whole=True)
        points = self.listed or [self.origin + self.unit * int(step) for step in steps]
        pairs = [(float(each), mass) for each in points if (mass := float(np.exp(self._log_at(each)))) > 0]
        if not pairs:
            raise SymbayesError(f"With these numbers no value of {plain(self.subject)} was found.")
        x, y = zip(*pairs, strict=True)
        return Curve(self.label, x, y, len(pairs) <= MOST_STEMS)

    def corners(self) -> list[float]:
        return [float(each) for each in kinks(self.law.variable, (self.density,), self.env)]


def law_chart(results: Sequence[Result], data: Mapping[str, Fraction | tuple[Fraction, ...]]) -> Step:
    laws = [LawCurve(result, data) for result in results]
    lows, highs = zip(*(law.window() for law in laws), strict=True)
    low, high, notes = min(lows), max(highs), list[str]()
    dense = [law for law in laws if not law.discrete]
    curves = {law: law.masses(low, high) for law in laws if law.discrete}
    if dense:
        margin = (high - low) * 0.04  # so that a jump at the end of the support shows
        edges = [at for law in dense for at in law.corners()]
        points = points_between(low - margin, high + margin, edges, whole=False)
        heights = {f"density of {prose_text(law.label)}": np.exp(law.shape.log(points)) for law in dense}
        shown = capped(points, heights, notes, edges).values()
        curves |= {
            law: Curve(law.label, tuple(points.tolist()), tuple(y.tolist()))
            for law, y in zip(dense, shown, strict=True)
        }
    each = (say("the {} of {}", "mass function" if law.discrete else "density", law.label) for law in laws)
    claims = (result.statement for result in results if result.law and isinstance(result.statement, Rel))
    families = listed(claim for claim in claims if claim.ops == ("~",))
    caption = say(
        "This is {}.{}{}",
        listed(each),
        say(" Here {}.", families) if families else (),
        tuple(f" {note}" for note in notes),
    )
    return Step(caption, figure=Chart(laws[0].law.variable, tuple(curves[law] for law in laws)))
