"""A chart as lines and labels in the unit square, and those as SVG or TikZ."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import cycle, groupby
from typing import NamedTuple, TypeAlias

from symbayes.derivation.step import Chart, Curve
from symbayes.render.outline import INKS
from symbayes.syntax.printing import prose_text, unicode
from symbayes.syntax.prose import Prose

Point: TypeAlias = tuple[float, float]

_GREY = "444444"
_DASHES = ((), (6, 3), (1.5, 2.5), (6, 2, 1.5, 2))  # so that curves can be told apart in black and white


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


class Stroke(NamedTuple):
    points: list[Point]
    ink: str = _GREY
    thickness: float = 0.7
    dashes: tuple[float, ...] = ()
    has_dot: bool = False  # at its end


class Caption(NamedTuple):
    at: Point
    text: Prose
    anchor: str = "middle"  # or "start" or "end"


def _drawing(chart: Chart) -> Iterator[Stroke | Caption]:
    frame = Frame(chart)
    for y, text in frame.y.ticks(5):
        yield from (Stroke([(0, y), (1, y)], "E4E4E4", 0.6), Caption((-0.02, y), (text,), "end"))
    for x, text in frame.x.ticks(5):
        yield from (Stroke([(x, 0), (x, -0.02)]), Caption((x, -0.075), (text,)))
    yield from (Stroke([(0, 1), (0, 0), (1, 0)]), Caption((0.5, -0.18), (chart.variable,)))
    keys = []
    stemmed = [curve for curve in chart.curves if curve.discrete]
    for curve, ink, dashes in zip(chart.curves, cycle(INKS), cycle(_DASHES), strict=False):
        aside = 0.008 * (stemmed.index(curve) - (len(stemmed) - 1) / 2) if curve.discrete else 0  # or one hides another
        keys.append((curve.label, Stroke([], ink, 1.6, dashes)))
        for stroke in frame.strokes(curve):
            stems = (Stroke([(x + aside, 0), (x + aside, y)], ink, 1, dashes, has_dot=True) for x, y in stroke)
            yield from stems if curve.discrete else [Stroke(stroke, ink, 1.6, dashes)]
    for (name, x), dashes in zip(frame.marks, cycle(_DASHES[1:]), strict=False):
        keys.append((name, Stroke([(x, 0), (x, 1)], _GREY, 0.8, dashes)))
        yield keys[-1][1]
    for row, (name, path) in enumerate(keys):
        y = 0.95 - row * 0.11
        yield from (path._replace(points=[(1.05, y), (1.12, y)]), Caption((1.14, y), name, "start"))


def svg(chart: Chart) -> str:
    parts = []
    for each in _drawing(chart):
        points = [(300 * x, 170 * (1 - y)) for x, y in ([each.at] if isinstance(each, Caption) else each.points)]
        x, y = points[-1]
        if isinstance(each, Caption):
            text = escape(prose_text(each.text))
            parts.append(f'<text x="{x:.1f}" y="{y + 3.5:.1f}" text-anchor="{each.anchor}">{text}</text>')
            continue
        listing, dashes = " ".join(f"{x:.1f},{y:.1f}" for x, y in points), " ".join(map(str, each.dashes)) or "none"
        style = f'fill="none" stroke="#{each.ink}" stroke-width="{each.thickness}" stroke-dasharray="{dashes}"'
        parts.append(f'<polyline points="{listing}" {style}/>')
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.2" fill="#{each.ink}"/>'] * each.has_dot
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="631.2" viewBox="-56 -8 526 218" role="img" font-size="11" '
        f'font-family="Libertinus Serif, Cambria, Georgia, serif"><title>{escape(description(chart))}</title>'
        f'<rect x="-56" y="-8" width="526" height="218" fill="white"/>{"".join(parts)}</svg>'
    )


def tikz(chart: Chart, typeset: Callable[[Prose], str]) -> str:
    """A picture in TeX's own terms, so that a LaTeX document needs no other file."""
    drawing = list(_drawing(chart))
    inks = sorted({each.ink for each in drawing if isinstance(each, Stroke)})
    lines = [rf"\definecolor{{ink{ink}}}{{HTML}}{{{ink}}}" for ink in inks]
    for each in drawing:
        if isinstance(each, Caption):
            anchor = {"start": "west", "middle": "center", "end": "east"}[each.anchor]
            lines.append(rf"\node[anchor={anchor},inner sep=0] at {_place(each.at)} {{{typeset(each.text)}}};")
            continue
        lengths = (f"{word} {size * 0.8:g}pt" for word, size in zip(cycle(("on", "off")), each.dashes, strict=False))
        style = f"ink{each.ink},line width={each.thickness * 0.7:.2f}pt,dash pattern={' '.join(lengths)}"
        lines.append(rf"\draw[{style}] plot coordinates {{{' '.join(map(_place, each.points))}}};")
        lines += [rf"\fill[ink{each.ink}] {_place(each.points[-1])} circle[radius=1.5pt];"] * each.has_dot
    start = r"\nopagebreak\medskip\begin{tikzpicture}[x=0.5\linewidth,y=4.8cm,font=\footnotesize]"
    return "\n".join((start, *lines, r"\end{tikzpicture}"))


def description(chart: Chart) -> str:
    return f"Plot of {', '.join(prose_text(curve.label) for curve in chart.curves)} against {unicode(chart.variable)}"


def _place(point: Point) -> str:
    return f"({point[0]:.3f},{point[1]:.3f})"
