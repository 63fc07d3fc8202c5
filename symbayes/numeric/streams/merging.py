"""The running statistics of one row, of a batch of rows, and of two tallies together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import comb

from symbayes.numeric.naming import Namer
from symbayes.numeric.plan import Let
from symbayes.numeric.streams.statistics import Moments, Statistics
from symbayes.numeric.terms import times
from symbayes.syntax.tree import ONE, ZERO, Add, Choice, Indexed, Name, Node, Reduction, add, call, equal, node
from symbayes.syntax.walk import substitute, substitute_everywhere, without_indices

SIDES = ("left", "right")


def of_row(statistics: Statistics) -> dict[str, Node]:
    """Whatever measures spread is 0."""
    found: dict[str, Node] = {name: ONE if name == statistics.count.id else ZERO for name in statistics.fields}
    for statistic, name in statistics.plain.items():
        found[name.id] = _unscaled(statistics, name, statistic.body, lambda *_: ONE)
    for moments in statistics.moments.values():
        found |= {mean.id: column for column, (mean, _) in moments.means.items() if column not in statistics.floors}
    return {name: without_indices(value) for name, value in found.items()}


def _unscaled(statistics: Statistics, total: Name, body: Node, instead: Callable[[Node, Node], Node]) -> Node:
    """The terms of a sum, with `instead(u, max(u))` for the factor exp(u − max(u)) if they have one."""
    if total not in statistics.peaks:
        return body
    power, peak = statistics.peaks[total]
    return times(substitute(body, {call("exp", Add((power, -peak))): instead(power, peak)}))


def _scale(power: Node, peak: Node) -> Node:
    """exp(power − peak), though both be −∞."""
    return Choice(ONE, equal(power, peak), call("exp", Add((power, -peak))))


def _share(part: Node, whole: Node) -> Node:
    return Choice(ZERO, equal(whole, 0), part / whole)


@dataclass(slots=True)
class _Rows:
    """Deviations under a weight: those of a batch, or the one row that stands for a part of a tally."""

    weight: Node
    columns: dict[Node, Node]


class _Lines:
    def __init__(self, statistics: Statistics) -> None:
        self.statistics, self.span = statistics, statistics.span
        self.namer = Namer(statistics.namer.taken)
        self.lets: list[Let] = []

    def set(self, field: Name, value: Node) -> None:
        self.lets.append(Let(field.id, value))

    def let(self, wish: str, value: Node) -> Node:
        varies = self.statistics.domain.varies(value)
        self.lets.append(Let(name := self.namer.fresh(wish), value, self.span if varies else None))
        return Indexed(name, Name(self.span.index)) if varies else Name(name)

    def total(self, *factors: Node) -> Node:
        term = times(*factors)
        return Reduction("sum", term, self.span) if self.statistics.domain.varies(term) else term

    def orthogonalise(self, moments: Moments, parts: list[_Rows]) -> None:
        """Modified Gram–Schmidt, which is as stable as a QR factorisation."""
        columns = list(moments.squares)
        for k, (column, squares) in enumerate(moments.squares.items()):
            own = [(rows, rows.columns[column]) for rows in parts if column in rows.columns]
            self.set(squares, add(self.total(rows.weight, ONE if d == ONE else d**2) for rows, d in own))
            for later in columns[k + 1 :]:
                slope = moments.slopes[column, later]
                self.set(
                    slope, _share(add(self.total(rows.weight, d, rows.columns[later]) for rows, d in own), squares)
                )
                for rows, d in own:
                    left = Add((rows.columns[later], -times(slope, d)))
                    wish = f"residual_{self.statistics.label(later)[0]}"
                    rows.columns[later] = left if later == columns[-1] == columns[k + 1] else self.let(wish, left)


def of_batch(statistics: Statistics) -> list[Let]:
    """A line for each field but the count."""
    lines = _Lines(statistics)
    for statistic, name in statistics.plain.items():
        body = _unscaled(statistics, name, statistic.body, _scale)
        lines.set(name, Reduction(statistic.op, body, statistic.span))
    for moments in statistics.moments.values():
        weight, deviations = moments.weight, {}
        if weight != ONE and not isinstance(weight, Indexed):
            weight = lines.let("weight", weight)
        divide = Node.__truediv__ if weight == ONE else _share
        for column, (mean, rest) in moments.means.items():
            word = statistics.label(column)[0]
            values = column if isinstance(column, Indexed) else lines.let(word, column)
            lines.set(mean, divide(lines.total(weight, values), moments.total))
            lines.set(rest, divide(lines.total(weight, Add((values, -mean))), moments.total))
            if column in moments.squares or (column, 2) in moments.powers:
                deviations[column] = lines.let(f"d{'_' * (len(word) > 1)}{word}", Add((values, -mean, -rest)))
        for (column, power), name in moments.powers.items():
            lines.set(name, lines.total(weight, deviations[column] ** power))
        lines.orthogonalise(moments, [_Rows(weight, deviations)])
    return lines.lets


def of_two(statistics: Statistics) -> list[Let]:
    """A line for each field, from those of the two `SIDES`."""
    lines = _Lines(statistics)
    lines.set(statistics.count, add(_both(statistics.count)))
    for statistic, name in statistics.plain.items():
        sides = _both(name)
        if name in statistics.peaks:
            peak = statistics.peaks[name][1]
            sides = [total * _scale(own, peak) for total, own in zip(sides, _both(peak), strict=True)]
        lines.set(name, add(sides) if statistic.op == "sum" else call(statistic.op, *sides))
    for moments in statistics.moments.values():
        _merge_moments(lines, moments)
    return lines.lets


def _both(field: Name) -> list[Node]:
    return [Name(f"{side}.{field.id}") for side in SIDES]


def _merge_moments(lines: _Lines, moments: Moments) -> None:
    """The update of Chan, Golub and LeVeque, with each mean in two parts so that the gap between two is accurate."""
    statistics, totals = lines.statistics, _both(moments.total)
    divide = Node.__truediv__ if moments.weight == ONE else _share
    shares = [lines.let(f"{side}_share", divide(own, moments.total)) for side, own in zip(SIDES, totals, strict=True)]
    gaps = {}
    for column, (mean, rest) in moments.means.items():
        word, means, rests = statistics.label(column)[0], _both(mean), _both(rest)
        if column in statistics.floors:  # each side measured from its own least value
            u, least = statistics.floors[column]
            moved = (
                own + substitute_everywhere(column, {u: low}) for own, low in zip(means, _both(least), strict=True)
            )
            means = [lines.let(f"{side}_{mean.id}", each) for side, each in zip(SIDES, moved, strict=True)]
        lines.set(mean, add(shares[k] * (means[k] + rests[k]) for k in (0, 1)))
        offsets = [Add((own, -mean, low)) for own, low in zip(means, rests, strict=True)]
        lines.set(rest, add(share * offset for share, offset in zip(shares, offsets, strict=True)))
        if column in moments.squares or (column, 2) in moments.powers:
            gaps[column] = lines.let(f"gap_{word}", Add((means[1], -means[0], Add((rests[1], -rests[0])))))
    for (column, power), name in moments.powers.items():
        moves = -shares[1] * gaps[column], shares[0] * gaps[column]
        lines.set(name, add(term for k in (0, 1) for term in _shifted(moments, column, power, k, moves[k])))
    parts = [
        _Rows(
            _both(squares)[k],
            {column: ONE} | {later: _both(slope)[k] for (on, later), slope in moments.slopes.items() if on == column},
        )
        for column, squares in moments.squares.items()
        for k in (0, 1)
    ]
    lines.orthogonalise(moments, [*parts, _Rows(totals[0] * shares[1], gaps)])


def _shifted(moments: Moments, column: Node, power: int, side: int, offset: Node) -> Iterator[Node]:
    """The terms of one side's Σ w (d + offset)^power, by the binomial theorem."""
    yield _both(moments.total)[side] * offset**power
    for k in range(2, power + 1):
        own = _both(moments.powers[column, k])[side]
        yield own if k == power else node(comb(power, k)) * own * offset ** (power - k)
