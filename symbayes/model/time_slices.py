"""Writes a problem's statements for every t out, one slice of time after another."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS
from symbayes.model.contents import Contents, located
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.timeline import Moment, Repeated, Timeline
from symbayes.syntax.chances import conjuncts, operators
from symbayes.syntax.evaluation import Environment, Undefined, value
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.resolving import combined
from symbayes.syntax.tree import Call, Group, Indexed, IndexRange, Name, Node, Operator, Reduction, Rel, node
from symbayes.syntax.walk import literal, names, walk

Times = Mapping[str, Fraction]  # the value of each index


def write_out(contents: Contents) -> Timeline | None:
    return _Slices(contents).timeline() if contents.processes else None


class _Slices:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.processes = contents, contents.processes
        given = [(target.id, each) for target, each in contents.data if isinstance(target, Name)]
        given += ((name, contents.expanded(Name(name))) for name in contents.definitions)
        self.numbers = {name: number for name, each in given if (number := literal(each)) is not None}
        self.moments: dict[str, Moment] = {}
        self.used: set[str] = set()  # the constants that a time was computed from

    def timeline(self) -> Timeline:
        contents, statements = self.contents, tuple(self.contents.repeated)
        contents.repeated = []
        for goal in contents.goals:
            with located(contents.text, goal.at):
                self.written(goal.nodes[0], {})
        for name in (name for name in contents.supplied if name in self.processes):
            raise SymbayesError(f"{name} is random, so its values belong after the bar, as in P(... | {name}[1]).")
        asked, self.moments = self.moments, {}
        contents.laws = [copy for law in contents.laws for copy in self.laws(law)]
        observed, self.moments = self.moments, asked
        contents.change(lambda part: self.written(part, {}))
        ranges = [each for each in statements if self.is_range(each)]
        self.add([each for each in statements if each not in ranges], observed)
        contents.fixed |= {name: node(self.numbers[name]) for name in self.used if name in contents.supplied}
        for each in ranges:
            element, values = each.statement.children()
            with located(contents.text, each.at):
                for name in (name for name, at in self.moments.items() if at.process == names(element)[0]):
                    contents.add_fact(Rel((Name(name), values), ("in",)))
        indices = {name for each in statements for name in self.indices(each)}
        kept = (name for name in contents.order if name not in self.processes and name not in indices)
        contents.order = dict.fromkeys((*kept, *self.moments))
        samples = {name: span for name, span in contents.scope.samples.items() if name not in self.processes}
        contents.scope = replace(contents.scope, samples=samples)
        return Timeline(statements, self.moments)

    def add(self, statements: list[Repeated], observed: dict[str, Moment]) -> None:
        """A range with no stated end runs as far as anything else does, since later times bear on no earlier one."""
        contents = self.contents
        asked = dict(self.moments) | dict(self.named(*(goal.nodes[0] for goal in contents.goals)))
        used, self.moments = set(self.used), observed
        endless = [each for each in statements if self.indices(each) and not (each.span and self.has_end(each.span))]
        for each in (each for each in statements if each not in endless):
            with located(contents.text, each.at):
                self.add_copies(each, self.times(each.span, {}) if each.span else [{}])
        used |= {name for each in statements if not each.span for name in self.used & {*names(each.statement)}}
        times = [at.time for at in (*asked.values(), *self.moments.values())]
        starts = {at.process: at.time for at in sorted(self.moments.values(), reverse=True)}
        has_ends = any(each.span for each in statements if each not in endless) and not any(e.span for e in endless)
        last = max((at.time for at in self.moments.values()), default=1) if has_ends else max([*times, 2]) + 1
        for each in endless:
            with located(contents.text, each.at):
                self.add_copies(each, self.times_until(each, starts, last))
        self.used = used
        for name, (process, time) in asked.items():
            if name not in self.moments:
                own = [at.time for at in self.moments.values() if at.process == process]
                reach = f"run from {process}[{min(own)}] to {process}[{max(own)}]" if own else f"never reach {process}"
                with located(contents.text, contents.goals[-1].at):
                    raise SymbayesError(f"there is no {process}[{time}]: the facts {reach}.")

    def laws(self, law: Law) -> Iterator[Law]:
        with located(self.contents.text, self.contents.places.get(law.names[0], 0)):
            for times in self.times(law.span, {}) if law.span else [{}]:
                written, *variables = (self.written(each, times) for each in (law.written, *law.variables))
                assert isinstance(written, Call)
                yield build_law(written, tuple(variables), None)

    def add_copies(self, repeated: Repeated, times: list[Times]) -> None:
        for copy in (self.written(repeated.statement, each) for each in times):
            if repeated.kind == "network":
                self.contents.draw([copy])
            else:
                self.contents.add_fact(copy)

    def named(self, *formulas: Node) -> Iterator[tuple[str, Moment]]:
        """The variables that are already written out, as R2 is."""
        for name in names(*formulas):
            if (found := re.fullmatch(r"(.*?)(0|[1-9][0-9]{0,8})", name)) and found[1] in self.processes:
                yield name, Moment(found[1], int(found[2]))

    def elements(self, formula: Node) -> list[Indexed]:
        return [part for part in walk(formula) if isinstance(part, Indexed) and part.base in self.processes]

    def indices(self, repeated: Repeated) -> list[str]:
        inside = {*names(*(each.index for each in self.elements(repeated.statement)))} - self.numbers.keys()
        free = [name for name in names(repeated.statement) if name in inside]
        return [repeated.span.index] if repeated.span else free

    def is_range(self, repeated: Repeated) -> bool:
        """`W[t] in {sun, rain}` gives the values at every time."""
        match repeated.statement:
            case Rel((Indexed(_, Name()), Group("{}")), ("in",)):
                return True
        return False

    def has_end(self, span: IndexRange) -> bool:
        return span.high != Name("oo") and self.numbers.keys() >= {*names(span.high)}

    def times(self, span: IndexRange, outer: Times) -> list[Times]:
        low, high = self.whole(span.low, outer), self.whole(span.high, outer)
        return _between(span.index, low, high, outer)

    def times_until(self, repeated: Repeated, starts: Mapping[str, int], last: int) -> list[Times]:
        index, goals = self.indices(repeated)[0], self.contents.goals
        is_long_run = any(each.name == "Stationary" for goal in goals for each in operators(goal.nodes[0]))
        if not (self.contents.network or is_long_run):
            raise SymbayesError(f"say how far {index} runs, as in for {index} in 1..10, or add assume network.")
        moving = [each for each in self.elements(repeated.statement) if index in names(each.index)]
        shifts = [(each.base, self.whole(each.index, {index: Fraction(0)})) for each in moving]
        latest = max((shift for _, shift in shifts), default=0)
        earliest = max([1 - latest, *(starts.get(process, 0) - shift for process, shift in shifts)])
        low = self.whole(repeated.span.low, {}) if repeated.span else earliest
        return _between(index, low, max(last - latest, low), {})

    def whole(self, formula: Node, times: Times) -> int:
        constants = [name for name in names(formula) if name not in times]
        for name in (name for name in constants if name not in self.numbers):
            raise SymbayesError(f"{plain(formula)} must be a number here. Type one, or add data {name} = 10.")
        self.used.update(constants)
        try:
            found = value(formula, Environment({**self.numbers, **times}))
        except Undefined:
            found = None
        if not isinstance(found, Fraction) or found.denominator != 1:
            raise SymbayesError(f"a time is a whole number, and {plain(formula)} is not.")
        return int(found)

    def variable(self, process: str, time: int) -> Name:
        if time < 0:
            raise SymbayesError(f"there is no {process}[{time}]: times start at 0 or later.")
        name, moment = f"{process}{time}", Moment(process, time)
        if (other := self.moments.setdefault(name, moment)) != moment:
            raise SymbayesError(f"{process}[{time}] and {other.process}[{other.time}] are both {name}. Rename one.")
        return Name(name)

    def written(self, formula: Node, times: Times) -> Node:
        match formula:
            case Name(name) if name in times:
                return node(times[name])
            case Operator("Stationary", (Indexed(process, Name()),), ()) if process in self.processes:
                return Operator("Stationary", (Name(process),))
            case Indexed(process, index, False) if process in self.processes:
                return self.variable(process, self.whole(index, times))
            case Reduction(op, body, IndexRange() as span) if op != "median" and self.elements(body):
                if not (terms := [self.written(body, each) for each in self.times(span, times)]):
                    raise SymbayesError(f"{plain(formula)} has no terms.")
                return combined(op, terms)
            case Operator("P" | "ML" | "MAP" as name, args, given):
                return Operator(name, self.listed(args, times), self.listed(given, times))
        return formula.map(lambda part: self.written(part, times))

    def listed(self, items: tuple[Node, ...], times: Times) -> tuple[Node, ...]:
        """`U[1], ..., U[T]` is as many items."""
        found = ((each, self.written(each, times)) for each in items)
        return tuple(part for old, new in found for part in (conjuncts(new) if isinstance(old, Reduction) else (new,)))


def _between(index: str, low: int, high: int, outer: Times) -> list[Times]:
    LIMITS.require("characters", 10 * (high - low), "A range has too many values to write out")
    return [{**outer, index: Fraction(time)} for time in range(low, high + 1)]
