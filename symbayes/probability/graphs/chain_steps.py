"""The working of the forward, backward and Viterbi passes."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from symbayes.derivation.step import Step, Table
from symbayes.probability.graphs.chain import Chain, Message, Passes, State, Viterbi
from symbayes.probability.numerals import Fractions
from symbayes.probability.tabulating import label
from symbayes.syntax.chances import Events, chance
from symbayes.syntax.decimals import decimal
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.reading.drafts import DOTS
from symbayes.syntax.tree import Add, Alias, Indexed, Mul, Name, Node, Operator, add, node
from symbayes.syntax.walk import literal, rewrite

_MOST_ROWS = 12
_MOST_WORKED = 2  # times whose arithmetic is written out
_MOST_STATES = 4  # for which it is
_MOST_EVENTS = 6  # in one probability


def brief(formula: Operator, most: int = _MOST_EVENTS) -> Node:
    """With dots in place of the middle of a long list."""
    args, given = ((*each[:2], DOTS, each[-1]) if len(each) > most else each for each in (formula.args, formula.given))
    return formula if (short := Operator(formula.name, args, given)) == formula else Alias(short, formula)


class Working:
    """Of the passes over one list of `events`."""

    def __init__(self, chain: Chain, events: Events, numerals: Fractions) -> None:
        self.chain, self.numerals, tables = chain, numerals, chain.tables
        self.passes = Passes(chain, tables.allowed(events))
        self.events = sorted(
            ((chain.moments[tables.restriction(each).variable].time, each) for each in events), key=_first
        )
        self.last_seen = self.events[-1][0] if events else chain.times[0] - 1

    def seen(self, first: float, last: float) -> Events:
        return tuple(event for time, event in self.events if first <= time <= last)

    def introduction(self) -> Step:
        state = listed(map(self._at_any_time, map(Name, self.chain.carriers[self.chain.times[-1]])))
        reason = "The state at time {} is {}. Given it, what comes later is independent of what came before."
        return Step(say(reason, Name("t"), state))

    def forward(self, last: int) -> Iterator[Step]:
        """Filtering up to a time, and beyond the last evidence forecasting."""
        first = self.chain.times[0]
        if filtered := range(first, min(last, self.last_seen) + 1):
            reason = (
                "The forward pass. At each time, predict the state from the one before, weigh it by the likelihood of "
                "the new evidence, and normalise. The normaliser is the probability of the new evidence given the old."
            )
            worked = [step for time in filtered[: _MOST_WORKED + 1] for step in self._one_time(time)]
            yield Step(say(reason), steps=tuple(worked[: 2 * _MOST_WORKED]))
            yield Step(say("Each row gives the next."), figure=self._filtering(filtered))
        if ahead := range(max(first, self.last_seen + 1), last + 1):
            worked = [step for time in ahead[: _MOST_WORKED + 1] for step in self._one_time(time)]
            reason = f"With no {'more ' * bool(filtered)}evidence, only predict: sum over the state before."
            yield Step(say(reason), steps=tuple(worked[:_MOST_WORKED]))
            rows = {time: self._beliefs(time, self.passes.forward[time], time) for time in _shown(ahead)}
            yield Step(say("Each row gives the next."), figure=_table(self._titles("predicted", last), rows))

    def _predicted(self, time: int) -> Message:
        return self.chain.link(time, {}).forward(self.passes.forward[time - 1]).normalised()

    def _one_time(self, time: int) -> Iterator[Step]:
        chain, tree, states = self.chain, self.numerals.tree, list(self.chain.states(time))
        before, predicted = self.passes.forward[time - 1].normalised(), self._predicted(time)
        if len(states) > _MOST_STATES:
            return
        own, old, link = chain.events(time, states[0]), self.seen(0, time - 1), chain.link(time, {})
        if time > chain.times[0]:
            terms = (Mul((tree(link.at(each, states[0])), tree(before.at(each)))) for each in chain.states(time - 1))
            claim = self.numerals.chain(brief(chance(own, old)), add(terms), value=predicted.at(states[0]))
            yield Step(say("Predict time {}.", str(time)), claim)
        if new := self.seen(time, time):
            joint = self.passes.links[time].forward(before)
            products = [
                Mul((tree(joint.at(each) / prior), tree(prior))) if (prior := predicted.at(each)) else node(0)
                for each in states
            ]
            asked, value = brief(chance(own, (*old, *new))), joint.normalised().at(states[0])
            claim = self.numerals.chain(asked, products[0] / Add(tuple(products)), value=value)
            yield Step(say("Weigh by the likelihood of {}.", listed(new)), claim)

    def _filtering(self, times: range) -> Table:
        is_narrow = len(self._columns(times[-1])) == 1
        rows = {}
        for time in _shown(times):
            new, old, forward = self.seen(time, time), self.seen(0, time - 1), self.passes.forward
            normaliser = self._cell(chance(new, old), forward[time].total / forward[time - 1].total) if new else ()
            predicted = self._beliefs(time, self._predicted(time), time - 1) if is_narrow else []
            rows[time] = [_joined(new), *predicted, *self._beliefs(time, forward[time], time), normaliser]
        predictions = self._titles("predicted", times[-1]) * is_narrow
        return _table([("evidence",), *predictions, *self._titles("filtered", times[-1]), ("normaliser",)], rows)

    def backward(self, first: int, messages: dict[int, Message]) -> Iterator[Step]:
        chain, tree, last = self.chain, self.numerals.tree, self.last_seen
        reason = (
            "The backward pass finds the probability of the later evidence, given the state. It is 1 at the end. One "
            "time earlier, sum over the next state: the probability of moving to it with its evidence, times its own."
        )
        worked = []
        for time in range(last - 1, first - 1, -1)[:_MOST_WORKED]:
            state, link, later = next(chain.states(time)), self.passes.links[time + 1], list(chain.states(time + 1))
            if len(later) <= _MOST_STATES and self.passes.forward[time].at(state):
                terms = add(Mul((tree(link.at(state, each)), tree(messages[time + 1].at(each)))) for each in later)
                asked = brief(chance(self.seen(time + 1, last), chain.events(time, state)))
                claim = self.numerals.chain(asked, terms, value=messages[time].at(state))
                worked.append(Step(say("Back to time {}.", str(time)), claim))
        yield Step(say(reason), steps=tuple(worked))

        def cell(time: int, state: State) -> Prose:
            asked, value = chance(self.seen(time + 1, last), chain.events(time, state)), messages[time].at(state)
            return self._cell(asked, value) if self.passes.forward[time].at(state) else (_short(value),)

        times = _shown(range(last, first - 1, -1))
        rows = {time: [cell(time, state) for state in chain.states(time)] for time in times}
        titles = [say("given {}", self._label(last, state)) for state in chain.states(last)]
        yield Step(say("Each row gives the next."), figure=_table(titles, rows))

    def viterbi(self, found: Viterbi) -> Iterator[Step]:
        chain, times = self.chain, found.times
        reason = (
            "Viterbi's algorithm. For each state keep the probability of the likeliest path to it, together with the "
            "evidence so far: the largest, over the state before, of that state's own number times the probability of "
            "the move and of the new evidence. Note which state that was."
        )
        earlier = " The states before the first that is asked for are summed out." * (times[0] > chain.times[0])

        def cell(time: int, state: State) -> Prose:
            value, origins = found.best[time].at(state), found.origins.get(time, {}).get(state, [])
            sources = listed((label(chain.events(time - 1, each)) for each in origins), "or")
            return say("{}{}", _short(value), say(" from {}", sources) if sources and value else ())

        rows = {t: [_joined(self.seen(t, t)), *(cell(t, state) for state in chain.states(t))] for t in _shown(times)}
        titles = [("evidence",), *(self._label(times[-1], state) for state in chain.states(times[-1]))]
        yield Step(say("{}{}", reason, earlier), figure=_table(titles, rows))

    def _columns(self, time: int) -> list[State]:
        """Of two states, the first says it all."""
        states = list(self.chain.states(time))
        return states[:1] if len(states) == 2 else states

    def _titles(self, kind: str, time: int) -> list[Prose]:
        return [say("{} {}", kind, self._label(time, state)) for state in self._columns(time)]

    def _label(self, time: int, state: State) -> Prose:
        return _joined(tuple(map(self._at_any_time, self.chain.events(time, state))))

    def _at_any_time(self, event: Node) -> Node:
        def element(part: Node) -> Node:
            moment = self.chain.moments.get(part.id) if isinstance(part, Name) else None
            return Indexed(moment.process, Name("t")) if moment else part

        return rewrite(event, element)

    def _beliefs(self, time: int, message: Message, until: int) -> list[Prose]:
        seen, law = self.seen(0, until), message.normalised()
        return [self._cell(chance(self.chain.events(time, each), seen), law.at(each)) for each in self._columns(time)]

    def _cell(self, meaning: Node, value: Fraction) -> Prose:
        return (Alias(_short(value), meaning),)


def _short(value: Fraction) -> Node:
    """A small fraction as it is, unless a short decimal is exact. Any other is rounded."""
    return node(value) if value.denominator < 100 and literal(decimal(value)) != value else decimal(value)


def _first(pair: tuple[int, Node]) -> int:
    return pair[0]


def _joined(events: Events) -> Prose:
    return say(", ".join(["{}"] * len(events)), *events)


def _shown(times: range) -> Sequence[int]:
    return times if len(times) <= _MOST_ROWS else [*times[:5], *times[-3:]]


def _table(titles: Sequence[Prose], rows: dict[int, list[Prose]]) -> Table:
    lines: list[tuple[Prose, ...]] = []
    previous = next(iter(rows))
    for time, cells in rows.items():
        lines += [((DOTS,),) * (len(titles) + 1)] * (abs(time - previous) > 1)
        lines.append(((node(time),), *cells, *[()] * (len(titles) - len(cells)))[: len(titles) + 1])
        previous = time
    return Table(((Name("t"),), *titles), tuple(lines))
