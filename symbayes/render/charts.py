"""Where a chart's lines go, and the chart as SVG."""

import math
from dataclasses import dataclass
from html import escape
from itertools import cycle, groupby
from typing import TypeAlias

from symbayes.derivation.step import Chart, Curve
from symbayes.render.outline import INKS
from symbayes.syntax.printing import prose_text, unicode

Point: TypeAlias = tuple[float, float]

DASHES = ((), (6, 3), (1.5, 2.5), (6, 2, 1.5, 2))  # so that curves can be told apart in black and white


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float

    def place(self, value: float) -> float:
        """From 0 at the low end to 1 at the high end."""
        return (value - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """The places of round values, with their labels."""
        rough = (self.high - self.low) / most
        exponent = math.floor(math.log10(rough))
        step = next(size for size in (1, 2, 5, 10) if size * 10.0**exponent >= rough * 0.999) * 10.0**exponent
        values = [k * step for k in range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)]
        digits = max(6, math.ceil(math.log10(max(abs(self.low), abs(self.high)))) - exponent)
        ticks = [(self.place(value), f"{value:.{digits}g}".replace("-", "−")) for value in values]
        return ticks[:: 1 + (max(len(label) for _, label in ticks) > 7)]  # long labels would touch


class Frame:
    """A chart with everything placed in the unit square."""

    def __init__(self, chart: Chart) -> None:
        points = [point for curve in chart.curves for point in zip(curve.x, curve.y, strict=True)]
        heights = [y for _, y in points if math.isfinite(y)] or [0.0]
        discrete = any(curve.discrete for curve in chart.curves)
        low, high = min(x for x, _ in points), max(x for x, _ in points)
        margin = ((high - low) * 0.06 if discrete else 0) if high > low else 1
        self.x = Axis(low - margin, high + margin)
        bottom, top = min(0.0, *heights), max(heights)
        self.y = Axis(bottom, top + ((top - bottom) * 0.06 or 1))
        self.marks = [(label, self.x.place(at)) for label, at in chart.marks if low <= at <= high]

    def strokes(self, curve: Curve) -> list[list[Point]]:
        """The curve's unbroken stretches: it has a gap wherever it is undefined or out of the picture."""
        points = [(self.x.place(x), self.y.place(y)) for x, y in zip(curve.x, curve.y, strict=True)]
        return [list(run) for drawn, run in groupby(points, lambda point: math.isfinite(point[1])) if drawn]


_LEFT, _TOP, _WIDTH, _HEIGHT, _LEGEND = 56, 8, 300, 170, 170


def svg(chart: Chart) -> str:
    frame = Frame(chart)
    parts: list[str] = []
    for place, label in frame.y.ticks(5):
        parts += _path([(0, place), (1, place)], "E4E4E4", 0.6), _text(-6, _y(place) + 3.5, label, "end")
    for place, label in frame.x.ticks(5):
        parts += _path([(place, 0), (place, -0.02)], "444444", 0.7), _text(place * _WIDTH, _y(0) + 16, label, "middle")
    parts.append(_path([(0, 1), (0, 0), (1, 0)], "444444", 0.7))
    parts.append(_text(_WIDTH / 2, _y(0) + 32, unicode(chart.variable), "middle"))
    keys = []
    for curve, ink, dashes in zip(chart.curves, cycle(INKS), cycle(DASHES), strict=False):
        keys.append((curve.label, ink, 1.6, dashes))
        for stroke in frame.strokes(curve):
            if curve.discrete:
                parts += (_path([(x, 0), (x, y)], ink, 1, dashes) + _dot(x, y, ink) for x, y in stroke)
            else:
                parts.append(_path(stroke, ink, 1.6, dashes))
    for (name, place), dashes in zip(frame.marks, cycle(DASHES[1:]), strict=False):
        keys.append((name, "444444", 0.8, dashes))
        parts.append(_path([(place, 0), (place, 1)], "444444", 0.8, dashes))
    for row, (name, ink, thickness, dashes) in enumerate(keys):
        level = 0.95 - row * 0.1
        parts.append(_path([(1.05, level), (1.12, level)], ink, thickness, dashes))
        parts.append(_text(1.14 * _WIDTH, _y(level) + 3.5, prose_text(name), "start"))
    width, height = _LEFT + _WIDTH + _LEGEND, _TOP + _HEIGHT + 40
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * 1.2:g}" viewBox="{-_LEFT} {-_TOP} {width} {height}" '
        'role="img" font-size="11" font-family="Libertinus Serif, Cambria, Georgia, serif">'
        f"<title>{escape(description(chart))}</title>"
        f'<rect x="{-_LEFT}" y="{-_TOP}" width="{width}" height="{height}" fill="white"/>{"".join(parts)}</svg>'
    )


def description(chart: Chart) -> str:
    return f"Plot of {', '.join(prose_text(curve.label) for curve in chart.curves)} against {unicode(chart.variable)}"


def _y(place: float) -> float:
    return (1 - place) * _HEIGHT


def _path(points: list[Point], ink: str, thickness: float, dashes: tuple[float, ...] = ()) -> str:
    listing = " ".join(f"{x * _WIDTH:.1f},{_y(y):.1f}" for x, y in points)
    dashed = f' stroke-dasharray="{" ".join(map(str, dashes))}"' if dashes else ""
    return f'<polyline points="{listing}" fill="none" stroke="#{ink}" stroke-width="{thickness}"{dashed}/>'


def _dot(x: float, y: float, ink: str) -> str:
    return f'<circle cx="{x * _WIDTH:.1f}" cy="{_y(y):.1f}" r="2.2" fill="#{ink}"/>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
