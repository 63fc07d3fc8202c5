"""A network whose variables depend only on their own time and the one before, as a chain of states.

Messages are whole numbers over a scale, so that a step reduces no fraction, and each time costs the same few products.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from math import lcm
from typing import Any, NamedTuple, TypeAlias

from symbayes.algebra.integrals import Unworkable
from symbayes.limits import LIMITS
from symbayes.model.symbols import ancestors
from symbayes.model.timeline import Moment
from symbayes.probability.graphs.tables import Allowed, Key, Tables
from symbayes.syntax.chances import Events
from symbayes.syntax.evaluation import Value

State: TypeAlias = Key  # a value of each variable that the next time can depend on


class Message(NamedTuple):
    weights: dict[State, int]
    scale: int

    def at(self, state: State) -> Fraction:
        return Fraction(self.weights.get(state, 0), self.scale)

    @property
    def total(self) -> Fraction:
        return Fraction(sum(self.weights.values()), self.scale)

    def normalised(self) -> "Message":
        return Message(self.weights, sum(self.weights.values()))

    def times(self, other: "Message") -> "Message":
        weights = {state: each * other.weights.get(state, 0) for state, each in self.weights.items()}
        return Message(weights, self.scale * other.scale)


class Link(NamedTuple):
    """The probability of a state together with its time's evidence, given the state before."""

    weights: dict[tuple[State, State], int]
    scale: int

    def at(self, before: State, after: State) -> Fraction:
        return Fraction(self.weights.get((before, after), 0), self.scale)

    def forward(self, message: Message) -> Message:
        weights: dict[State, int] = defaultdict(int)
        for (before, after), each in self.weights.items():
            weights[after] += each * message.weights.get(before, 0)
        return Message(dict(weights), self.scale * message.scale)

    def backward(self, message: Message) -> Message:
        return Link({(after, before): each for (before, after), each in self.weights.items()}, self.scale).forward(
            message
        )


START = Message({(): 1}, 1)


class Chain:
    """Up to the last time of the `variables`. Raises Unworkable unless every table is stated, and in numbers."""

    def __init__(self, tables: Tables, moments: Mapping[str, Moment], variables: Collection[str]) -> None:
        self.tables, self.moments = tables, moments
        if not (tables.is_numeric and moments.keys() >= tables.parents.keys() >= {*variables} and variables):
            raise Unworkable("not every variable has a time and a table of numbers")
        arrows = [(moments[each], moments[name]) for name, own in tables.parents.items() for each in own]
        if not all(map(tables.is_complete, tables.parents)) or any(b.time - a.time not in (0, 1) for a, b in arrows):
            raise Unworkable("the network is not a chain with all its tables")
        carried = {parent.process for parent, child in arrows if parent.time < child.time}
        if not carried:
            raise Unworkable("nothing depends on an earlier time")
        last = max(moments[name].time for name in variables)
        states = {name for name in tables.parents if moments[name].process in carried and moments[name].time <= last}
        self.slices: dict[int, list[str]] = defaultdict(list)
        for name in sorted(ancestors({*variables, *states}, tables.parents.__getitem__), key=tables.order.__getitem__):
            self.slices[moments[name].time].append(name)
        self.times = range(min(self.slices), last + 1)
        self.carriers = {time: sorted(states.intersection(self.slices[time])) for time in self.times}
        if not all(self.carriers.values()):
            raise Unworkable("some time has no state")

    def states(self, time: int) -> Iterator[State]:
        return self.tables.keys(self.carriers.get(time, ()))

    def events(self, time: int, state: State) -> Events:
        return self.tables.events(self.carriers[time], state)

    def link(self, time: int, allowed: Allowed) -> Link:
        tables, earlier = self.tables, self.carriers.get(time - 1, [])
        free = [name for name in self.slices[time] if len(allowed.get(name, tables.values[name])) > 1]
        LIMITS.require("cells", tables.size((*earlier, *free)), f"The table of time {time} is too large")
        cases: list[tuple[dict[str, Value], Fraction]] = [
            (dict(zip(earlier, state, strict=True)), Fraction(1)) for state in self.states(time - 1)
        ]
        for name in self.slices[time]:
            cases = [
                ({**case, name: value}, weight * entry)
                for case, weight in cases
                for value, entry in tables.rows[name][tuple(case[each] for each in tables.parents[name])].items()
                if entry and (name not in allowed or value in allowed[name])
            ]
        scale, weights = lcm(*(weight.denominator for _, weight in cases)), defaultdict[tuple[State, State], int](int)
        for case, weight in cases:
            pair = tuple(case[each] for each in earlier), tuple(case[each] for each in self.carriers[time])
            weights[pair] += weight.numerator * (scale // weight.denominator)
        return Link(dict(weights), scale)


class Passes:
    """`forward[t]` is the probability of each state with the evidence up to t."""

    def __init__(self, chain: Chain, allowed: Allowed) -> None:
        self.chain = chain
        self.links = {time: chain.link(time, allowed) for time in chain.times}
        self.forward = {chain.times[0] - 1: START}
        for time, link in self.links.items():
            self.forward[time] = link.forward(self.forward[time - 1])
        self.evidence = self.forward[chain.times[-1]].total

    def backward(self, first: int) -> dict[int, Message]:
        """The probability of the later evidence given each state, from the last time down to `first`."""
        last = self.chain.times[-1]
        found = {last: Message(dict.fromkeys(self.chain.states(last), 1), 1)}
        for time in range(last, first, -1):
            found[time - 1] = self.links[time].backward(found[time])
        return found


class Viterbi:
    """The likeliest states over `times`, with the earlier and later ones summed out.

    `best[t]` is, for each state, the probability of the likeliest path to it together with the evidence up to t.
    """

    def __init__(self, passes: Passes, times: range) -> None:
        self.times, self.best = times, {times[0]: passes.forward[times[0]]}
        self.origins: dict[int, dict[State, list[State]]] = {}
        for time in times[1:]:
            link, earlier = passes.links[time], self.best[time - 1]
            scores: dict[State, dict[State, int]] = defaultdict(dict)
            for (before, after), each in link.weights.items():
                scores[after][before] = each * earlier.weights.get(before, 0)
            self.best[time] = Message({s: max(own.values()) for s, own in scores.items()}, link.scale * earlier.scale)
            self.origins[time] = {state: _largest(own) for state, own in scores.items()}
        self.ends = self.best[times[-1]].times(passes.backward(times[-1])[times[-1]])
        self.mass = Fraction(max(self.ends.weights.values()), self.ends.scale)

    def paths(self, most: int) -> list[tuple[State, ...]]:
        """All that tie, if there are no more than `most`, and otherwise one more than that."""
        found: list[tuple[State, Any]] = [(state, None) for state in _largest(self.ends.weights)]  # as linked lists
        for time in reversed(self.times[1:]):
            found = [(before, path) for path in found for before in self.origins[time][path[0]]][: most + 1]
        return [tuple(_unlinked(path)) for path in found]


def _unlinked(path: Any) -> Iterator[State]:
    while path:
        state, path = path
        yield state


def _largest(scores: Mapping[State, int]) -> list[State]:
    top = max(scores.values())
    return [state for state, each in scores.items() if each == top]
