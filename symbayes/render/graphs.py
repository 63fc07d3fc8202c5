"""A network laid out in layers, and that as SVG or TikZ. Lengths are in points."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from html import escape
from itertools import pairwise
from math import hypot
from statistics import fmean
from typing import TypeAlias

from symbayes.derivation.step import Graph
from symbayes.model.symbols import parents_first
from symbayes.render.charts import Point
from symbayes.render.outline import INKS
from symbayes.syntax.printing import unicode
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Name

Arrow: TypeAlias = tuple[str, str]
_RADIUS, _LETTER, _GAP, _ROW = 11.0, 3.1, 22.0, 44.0  # _LETTER is half the width of one
_WIDEST, _TALLEST = 380.0, 420.0
_MOST_DOWN = 5  # layers; a deeper graph runs from left to right if it fits better so
_SWEEPS = 6
_SHADE, _PLAIN, _MARKED = "D9D9D9", "333333", INKS[1]


class Layout:
    """`at` has the centre of each variable, and `bends` the points that each arrow passes on its way."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.radii = {name: max(_RADIUS, 6 + _LETTER * len(unicode(Name(name)))) for name in graph.variables}
        column = 2 * max(self.radii.values()) + _GAP
        places, routes = _in_grid(graph) if graph.places else _in_layers(graph)
        across, down = (max(each[k] for each in places.values()) + 1 for k in (0, 1))
        if not graph.places and down > across and (down * column <= _WIDEST or down * _ROW > _TALLEST > across * _ROW):
            places = {key: (y, x) for key, (x, y) in places.items()} if across <= 2 or down > _MOST_DOWN else places
        points = {key: (x * column + column / 2, y * _ROW + _RADIUS + 3) for key, (x, y) in places.items()}
        self.at = {name: points[name] for name in graph.variables}
        self.bends = {arrow: [points[each] for each in route] for arrow, route in routes.items()}
        self.width = max(x for x, _ in points.values()) + column / 2
        self.height = max(y for _, y in points.values()) + _RADIUS + 3
        self.scale = min(1.0, _WIDEST / self.width, _TALLEST / self.height)
        self.shown = self.width * self.scale

    def arrows(self) -> Iterator[tuple[list[Point], list[Point], str, float]]:
        """Each line, its head, its ink and its thickness."""
        for arrow, bends in self.bends.items():
            parent, child = arrow
            way = [self.at[parent], *bends, self.at[child]]
            start, (x, y) = self._rim(parent, way[1]), self._rim(child, way[-2])
            length = hypot(x - way[-2][0], y - way[-2][1])
            dx, dy = 6 * (x - way[-2][0]) / length, 6 * (y - way[-2][1]) / length
            head = [(x, y), (x - dx - 0.4 * dy, y - dy + 0.4 * dx), (x - dx + 0.4 * dy, y - dy - 0.4 * dx)]
            is_marked = arrow in self.graph.marked
            yield [start, *bends, (x - dx, y - dy)], head, _MARKED if is_marked else _PLAIN, 1.8 if is_marked else 0.7

    def _rim(self, name: str, towards: Point) -> Point:
        x, y = self.at[name]
        dx, dy = towards[0] - x, towards[1] - y
        share = 1 / hypot(dx / self.radii[name], dy / _RADIUS)
        return x + share * dx, y + share * dy


Placed: TypeAlias = tuple[dict[Hashable, Point], dict[Arrow, list[Hashable]]]


def _in_grid(graph: Graph) -> Placed:
    """An arrow that would run through a variable bends round it."""
    places: dict[Hashable, Point] = dict(zip(graph.variables, graph.places, strict=True))
    routes: dict[Arrow, list[Hashable]] = {}
    for arrow in graph.arrows:
        (x, y), (u, v) = places[arrow[0]], places[arrow[1]]
        routes[arrow] = [arrow] * (max(abs(u - x), abs(v - y)) > 1)
        places |= {arrow: ((x + u) / 2 + 0.45 * (y != v), (y + v) / 2 + 0.45 * (y == v))} if routes[arrow] else {}
    return places, routes


def _in_layers(graph: Graph) -> Placed:
    """Sugiyama's method: a long arrow has a place in each layer that it crosses, and each sits near its neighbours."""
    parents = {name: [a for a, b in graph.arrows if b == name] for name in graph.variables}
    depth: dict[Hashable, int] = {}
    for name in (order := parents_first(parents)):
        depth[name] = max((depth[each] + 1 for each in parents[name]), default=0)
    for name in (name for name in order if not parents[name]):
        depth[name] = min((depth[b] - 1 for a, b in graph.arrows if a == name), default=0)
    routes: dict[Arrow, list[Hashable]] = {}
    above: dict[Hashable, list[Hashable]] = defaultdict(list)
    below: dict[Hashable, list[Hashable]] = defaultdict(list)
    for arrow in graph.arrows:
        crossed: dict[Hashable, int] = {(arrow, k): k for k in range(depth[arrow[0]] + 1, depth[arrow[1]])}
        routes[arrow], depth = list(crossed), depth | crossed
        for upper, lower in pairwise((arrow[0], *crossed, arrow[1])):
            above[lower].append(upper)
            below[upper].append(lower)
    keys = dict.fromkeys((*graph.variables, *depth))
    layers = [[each for each in keys if depth[each] == k] for k in range(max(depth.values()) + 1)]
    x = {each: float(place) for layer in layers for place, each in enumerate(layer)}
    for sweep in range(2 * _SWEEPS + 1):
        near = below if sweep % 2 else above
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wanted = {each: fmean(x[other] for other in near[each] or [each]) for each in layer}
            layer.sort(key=wanted.__getitem__)
            x |= zip(layer, _spread([wanted[each] for each in layer]), strict=True)
    left = min(x.values())
    return {each: (x[each] - left, depth[each]) for each in keys}, routes


def _spread(wanted: list[float]) -> list[float]:
    """The nearest places that are 1 apart and in this order, by pooling adjacent violators."""
    pools: list[list[float]] = []
    for place, each in enumerate(wanted):
        pools.append([each - place])
        while pools[1:] and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    return [mean + place for place, mean in enumerate(fmean(pool) for pool in pools for _ in pool)]


def svg(graph: Graph) -> str:
    layout, parts = Layout(graph), []
    for line, head, ink, thickness in layout.arrows():
        points, corners = (" ".join(f"{x:.1f},{y:.1f}" for x, y in each) for each in (line, head))
        parts.append(f'<polyline points="{points}" fill="none" stroke="#{ink}" stroke-width="{thickness}"/>')
        parts.append(f'<polygon points="{corners}" fill="#{ink}"/>')
    for name, (x, y) in layout.at.items():
        style = f'fill="#{_SHADE if name in graph.given else "FFFFFF"}" stroke="#{_PLAIN}" stroke-width="0.7"'
        parts.append(f'<ellipse cx="{x:.1f}" cy="{y:.1f}" rx="{layout.radii[name]:.1f}" ry="{_RADIUS}" {style}/>')
        parts.append(f'<text x="{x:.1f}" y="{y + 3.5:.1f}" text-anchor="middle">{escape(unicode(Name(name)))}</text>')
    shown = f'width="{1.5 * layout.shown:.0f}" height="{1.5 * layout.scale * layout.height:.0f}"'
    size = f"{layout.width:.0f} {layout.height:.0f}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {shown} viewBox="0 0 {size}" role="img" '
        f'font-size="10.5" font-family="Libertinus Serif, Cambria, Georgia, serif"><title>{escape(description(graph))}'
        f'</title><rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def tikz(graph: Graph, typeset: Callable[[Prose], str]) -> str:
    layout = Layout(graph)
    lines = [rf"\definecolor{{ink{ink}}}{{HTML}}{{{ink}}}" for ink in (_SHADE, _PLAIN, _MARKED)]
    for line, head, ink, thickness in layout.arrows():
        points, corners = (" -- ".join(f"({x:.1f},{y:.1f})" for x, y in each) for each in (line, head))
        lines.append(rf"\draw[ink{ink},line width={thickness}pt,rounded corners=4pt] {points};")
        lines.append(rf"\fill[ink{ink}] {corners} -- cycle;")
    for name, (x, y) in layout.at.items():
        fill, at = f"ink{_SHADE}" if name in graph.given else "white", f"({x:.1f},{y:.1f})"
        lines.append(
            rf"\draw[ink{_PLAIN},fill={fill}] {at} ellipse[x radius={layout.radii[name]:.1f},y radius={_RADIUS}];"
        )
        lines.append(rf"\node[inner sep=0] at {at} {{{typeset((Name(name),))}}};")
    options = rf"x=1pt,y=-1pt,scale={layout.scale:.3f},transform shape,font=\small"
    return "\n".join(
        (rf"\nopagebreak\medskip\hspace*{{1em}}\begin{{tikzpicture}}[{options}]", *lines, r"\end{tikzpicture}\medskip")
    )


def description(graph: Graph) -> str:
    return "Graph with the arrows " + ", ".join(f"{unicode(Name(a))} → {unicode(Name(b))}" for a, b in graph.arrows)
