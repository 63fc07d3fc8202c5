"""A chart as a TikZ picture, so that a LaTeX document needs no other file."""

from collections.abc import Callable, Iterable
from itertools import cycle

from symbayes.derivation.step import Chart
from symbayes.render.charts import DASHES, Frame, Point
from symbayes.render.outline import INKS
from symbayes.syntax.prose import Prose


def tikz(chart: Chart, typeset: Callable[[Prose], str]) -> str:
    frame = Frame(chart)
    lines = [rf"\definecolor{{ink{ink}}}{{HTML}}{{{ink}}}" for ink in INKS[: len(chart.curves)]]
    lines += (
        rf"\draw[black!10] (1,{y:.3f}) -- (0,{y:.3f}) node[left,black] {{{text}}};" for y, text in frame.y.ticks(5)
    )
    lines += (rf"\draw ({x:.3f},0) -- ({x:.3f},-0.02) node[below] {{{text}}};" for x, text in frame.x.ticks(5))
    lines += r"\draw (0,1) -- (0,0) -- (1,0);", rf"\node at (0.5,-0.19) {{{typeset((chart.variable,))}}};"
    keys = []
    for curve, ink, dashes in zip(chart.curves, cycle(INKS), cycle(DASHES), strict=False):
        style = f"ink{ink},line width=1.1pt{_dashed(dashes)}"
        keys.append((curve.label, style))
        for stroke in frame.strokes(curve):
            plot = "plot[ycomb,mark=*,mark size=1.2pt,mark options=solid]" if curve.discrete else "plot"
            lines.append(rf"\draw[{style}] {plot} coordinates {{{_listing(stroke)}}};")
    for (label, x), dashes in zip(frame.marks, cycle(DASHES[1:]), strict=False):
        keys.append((label, f"black!75{_dashed(dashes)}"))
        lines.append(rf"\draw[{keys[-1][1]}] ({x:.3f},0) -- ({x:.3f},1);")
    for row, (label, style) in enumerate(keys):
        level = f"{0.95 - row * 0.11:.2f}"
        lines.append(rf"\draw[{style}] (1.05,{level}) -- (1.12,{level}) node[right,black] {{{typeset(label)}}};")
    return "\n".join(
        (
            r"\nopagebreak\medskip\begin{tikzpicture}[x=0.5\linewidth,y=4.8cm,font=\footnotesize]",
            *lines,
            r"\end{tikzpicture}",
        )
    )


def _dashed(dashes: tuple[float, ...]) -> str:
    pattern = " ".join(f"{word} {length * 0.8:g}pt" for word, length in zip(cycle(("on", "off")), dashes, strict=False))
    return f",dash pattern={pattern}" if dashes else ""


def _listing(points: Iterable[Point]) -> str:
    return " ".join(f"({x:.3f},{y:.3f})" for x, y in points)
