"""One attempt at a variant's numbers: each name after those that it rests on, whatever the order of the statements."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from fractions import Fraction
from functools import lru_cache, partial
from itertools import count, cycle, islice
from typing import Any, NamedTuple, TypeAlias

from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS
from symbayes.model.contents import located
from symbayes.model.data import number_of
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import TRUNCATED, Law
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Problem
from symbayes.model.variants.chance import uniform
from symbayes.model.variants.choices import Rejected, choices
from symbayes.model.variants.inversion import inverse_of, row_of
from symbayes.model.variants.variation import Rule
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, holds, value
from symbayes.syntax.evaluation.numbers import exact, integer
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.missing import cannot
from symbayes.syntax.tree import ONE, Group, IndexRange, Name, Node, Pow, Reduction, call, node
from symbayes.syntax.walk import literal, mentions, names, substitute, substitute_everywhere

Quantiles: TypeAlias = Callable[[Fraction], Fraction]  # the value at each share

_MOST_REDRAWN = 1000  # values in a row that a truncation throws away


class Draw(NamedTuple):
    """What the paper shows."""

    data: tuple[tuple[str, Any], ...]
    statistics: tuple[tuple[str, Node, Fraction], ...]

    @property
    def summaries(self) -> dict[Node, Fraction]:
        return {statistic: number for _, statistic, number in self.statistics}

    def __str__(self) -> str:
        """Records of papers are compared by it, so it owes nothing to how formulas are printed."""

        def written(given: Any) -> str:
            if isinstance(given, tuple):
                return f"[{', '.join(map(written, given))}]"
            is_decimal = given.denominator > 1 and (10**20 % given.denominator == 0 or given.denominator > 10**20)
            return str(float(given) if is_decimal else given)

        pairs = sorted((*self.data, *((name, number) for name, _, number in self.statistics)))
        return "; ".join(f"{name} = {written(given)}" for name, given in pairs)


class Drawer:
    """Of one problem. It keeps what its draws have in common."""

    def __init__(self, problem: Problem) -> None:
        assert problem.variation is not None
        self.problem, self.variation = problem, problem.variation
        self.given = {name: number_of(each) for name, each in problem.fixed.items()} | {**problem.data}
        self.indices = {span.index for span in problem.scope.samples.values()}
        self.shown = [(name, rule) for name, rule in self.variation.rules.items() if _is_shown(name, rule, problem)]
        self.choices: dict[str, Quantiles] = {}  # that rest on no other name
        self.laws: dict[str, tuple[Law, list[str]]] = {}  # each with the names that it rests on
        self.column = lru_cache(maxsize=256)(self._column)

    def draw(self, id: str, attempt: int) -> Draw:
        """Raises Rejected if the numbers are outside a law's range, or break a condition after `where`."""
        return _Drawing(self, id, attempt).shown()

    def _column(self, name: str, places: range, *values: Any) -> list[tuple[Environment, Quantiles]]:
        """Each element's law, given the `values` of the names that it rests on."""
        (law, used), rule = self.laws[name], self.variation.rules.get(name)
        rows = _rows(name, law, places, dict(zip(used, values, strict=True)))
        inverses = [inverse_of(law, row) for row in (rows if _varies_by_row(law) else rows[:1])]
        decimals = [*rule.values.children()] if rule else []
        step = _step(decimals[0]) if decimals else min(each.table.step for each in inverses)
        return list(zip(rows, cycle([each.on_grid(step) for each in inverses])))


class _Drawing:
    def __init__(self, drawer: Drawer, id: str, attempt: int) -> None:
        self.drawer, self.problem, self.rules = drawer, drawer.problem, drawer.variation.rules
        self.uniform = partial(uniform, id, attempt)
        self.values: dict[str, Any] = dict(drawer.given)
        self.waiting: list[str] = []

    def shown(self) -> Draw:
        for name in sorted(self.rules):
            self.value_of(name)
        for condition in self.drawer.variation.conditions:
            if not self.meets(condition := self.problem.defined(condition)):
                raise Rejected(f"{plain(condition)} fails")
        rules = self.drawer.shown
        return Draw(
            tuple((name, self.values[name]) for name, rule in rules if not rule.is_statistic),
            tuple((name, rule.target, self.values[name]) for name, rule in rules if rule.is_statistic),
        )

    def meets(self, condition: Node) -> bool:
        """One with a free index must hold for every element."""
        spans = (span for span in self.problem.scope.samples.values() if span.index in names(condition))
        for span in dict.fromkeys(spans):
            condition = Reduction("all", condition, span)
        try:
            return holds(condition, self.environment(condition))
        except Unevaluable as cause:
            raise SymbayesError(f"The condition after where cannot be checked: {cause}.") from None

    def value_of(self, name: str) -> Any:
        if name in self.values:
            return self.values[name]
        if name in self.waiting:
            circle = " → ".join((*self.waiting[self.waiting.index(name) :], name))
            raise SymbayesError(f"these values rest on each other: {circle}.")
        self.waiting.append(name)
        rule = self.rules.get(name)
        with located(self.problem.text, rule.at) if rule else nullcontext():
            try:
                self.values |= {name: self.picked(name, rule)} if rule and not rule.is_sampled else self.sampled(name)
            except Unevaluable as cause:
                raise SymbayesError(f"{name} cannot be drawn: {cause}.") from None
            except Undefined as cause:
                raise Rejected(f"{name} has no value ({cause})") from None
        self.waiting.pop()
        return self.values[name]

    def environment(self, formula: Node) -> Environment:
        wanted = (name for name in names(formula) if name not in self.drawer.indices)
        return Environment({}, calls=CALLS).given({name: self.value_of(name) for name in wanted})

    def number(self, formula: Node) -> Fraction:
        if isinstance(formula, Name) and formula.id in self.rules:
            return exact(self.value_of(formula.id))
        formula = self.problem.defined(formula) if (number := literal(formula)) is None else formula
        return exact(value(formula, self.environment(formula))) if number is None else number

    def picked(self, name: str, rule: Rule) -> Any:
        span = self.problem.scope.samples.get(name)
        if isinstance(rule.values, Group) and rule.values.brackets == "[]":
            return tuple(map(self.number, rule.values.items))
        places = self.places(span) if span else range(1)
        choice = self.drawer.choices.get(name) or choices(rule.values, self.number)
        if not names(rule.values):
            self.drawer.choices[name] = choice
        picked = tuple(choice(self.uniform(name, place)) for place in places)
        return picked if span else _from_square(rule.target, picked[0])

    def places(self, span: IndexRange) -> range:
        """The values of a sample's index. Its size may come from another sample that is given whole."""
        if isinstance(span.high, Name) and span.high.id not in (*self.values, *self.rules):
            for name in (name for name, own in self.problem.scope.samples.items() if own == span):
                if name in self.rules and getattr(self.rules[name].values, "brackets", "") == "[]":
                    self.values[span.high.id] = self.number(span.low) + len(self.value_of(name)) - 1
        low, high = map(self.number, (span.low, span.high))
        if high < low or high.denominator > 1:
            raise Rejected(f"a sample cannot run to {plain(span.high)} = {high}")
        LIMITS.require("drawn", high - low + 1, "A sample is too long to draw")
        return range(int(low), int(high) + 1)

    def sampled(self, name: str) -> dict[str, Any]:
        """With the other variables of its law."""
        if name not in self.drawer.laws:
            law = self.law_of(name)
            own = (*self.drawer.indices, *law.names)
            self.drawer.laws[name] = law, [each for each in names(law.stated) if each not in own]
        law, used = self.drawer.laws[name]
        values = {each: self.value_of(each) for each in used}
        places = self.places(law.span) if law.span else range(1)
        if law.variables[1:]:
            rows = _rows(name, law, places, values)
            drawn = [self.together(law, place, row) for place, row in zip(places, rows, strict=True)]
            columns = zip(law.names, zip(*drawn, strict=True), strict=True)
            return {each: own if law.span else own[0] for each, own in columns}
        column = tuple(self.column(law, places, self.drawer.column(name, places, *values.values())))
        return {name: column if law.span else _from_square(law.variable, column[0])}

    def law_of(self, name: str) -> Law:
        problem = self.problem
        if problem.plates or problem.matrices:
            raise SymbayesError(cannot("draw data with several indices or with vectors", "them with data"))
        law = next((each for each in problem.laws if name in each.names), None)
        if law is None:
            example = "6" if name in names(*problem.scope.samples.values()) else "2"
            example = "[1, 2, 3]" if name in problem.scope.samples else example
            if name in self.rules:
                raise SymbayesError(f"{name} has no law to be drawn from. Give its values, as in vary {name} in 2..5.")
            raise SymbayesError(f"the draw needs a value of {name}. Give one, as in given {name} = {example}.")
        if law.density is None or law.censorings or not (law.variables[1:] == () or _has_rows(law)):
            raise SymbayesError(cannot(f"draw {name} from this law", f"its values, as in vary {name} in 2..5"))
        law = law.map(problem.defined) if problem.definitions else law
        if law.is_named:
            return law
        # A constant that only makes the density add up to 1 needs no value.
        scales = (
            each for each in law.lone_factors if each.id not in (*self.values, *self.rules, *problem.symbols.random)
        )
        return law.map(partial(substitute, replacements=dict.fromkeys(scales, ONE)))

    def column(self, law: Law, places: range, rows: list[tuple[Environment, Quantiles]]) -> Iterator[Fraction]:
        (name,) = law.names
        kept = [clause.value for clause in law.clauses if clause.name == TRUNCATED]
        for place, (row, at) in zip(places, rows, strict=True):
            if not kept:
                yield at(self.uniform(name, place))
                continue
            # A value that a truncation throws away gives way to that of a place beyond the sample's end.
            tried = (at(self.uniform(name, each)) for each in count(place, len(places)))
            for number in islice(tried, _MOST_REDRAWN):
                if all(holds(substitute_everywhere(each, {law.variable: node(number)}), row) for each in kept):
                    yield number
                    break
            else:
                raise SymbayesError(f"almost no value of {name} has {plain(kept[0])}, so none was drawn.")

    def together(self, law: Law, place: int, row: Environment) -> tuple[Fraction, ...]:
        """A multinomial's counts are binomial in turn, given those before."""
        if law.written.name != "Multinomial":
            return row_of(law, self.uniform(law.names[0], place), row)
        left, rest, counts = exact(value(law.written.args[0], row)), Fraction(1), []
        for name, chance in zip(law.names, (exact(value(each, row)) for each in law.parameters.values()), strict=True):
            share = min(chance / rest, Fraction(1)) if rest > 0 else Fraction(0)
            own = build_law(call("Binomial", Name("m"), Name("p")), (Name("count"),))
            inverse = inverse_of(own, row.given({"m": left, "p": share}))
            counts.append(inverse.on_grid(Fraction(1))(self.uniform(name, place)))
            left, rest = left - counts[-1], rest - chance
        return tuple(counts)


def _varies_by_row(law: Law) -> bool:
    return bool(law.span and law.span.index in names(law.written))


def _rows(name: str, law: Law, places: range, values: dict[str, Any]) -> list[Environment]:
    """The values for each element. Raises Rejected if they are outside the law's range."""
    env = Environment({}, calls=CALLS).given(values)
    rows = [env.given({law.span.index: integer(place)} if law.span else {}) for place in places]
    for need in (each for each in law.ranges if not mentions(each, law.names)):
        if not all(holds(need, row) for row in (rows if law.span and law.span.index in names(need) else rows[:1])):
            raise Rejected(f"the law of {name} needs {plain(need)}")
    return rows


def _has_rows(law: Law) -> bool:
    is_multinomial = law.written.name == "Multinomial" and len(law.written.args) > len(law.variables)
    return is_multinomial or all(map(law.listed, law.variables))


def _step(decimals: Node) -> Fraction:
    if (number := literal(decimals)) not in range(13):
        raise SymbayesError("data are rounded to a whole number of decimals, from 0 to 12.")
    return Fraction(1, 10 ** int(number or 0))


def _from_square(target: Node, number: Fraction) -> Fraction:
    if isinstance(target, Pow) and number < 0:
        raise Rejected(f"{plain(target)} is negative")
    return number_of(call("sqrt", number)) if isinstance(target, Pow) else number


def _is_shown(name: str, rule: Rule, problem: Problem) -> bool:
    """What the problem takes for a size, a constant or a covariate is always shown, since the student needs it."""
    if rule.is_shown or name in names(*problem.scope.samples.values()):
        return True
    models = [model for view in (problem, *problem.views.values()) if (model := view.model)]
    return any(name in each.knowns for each in models) and not any(name in each.unknown_names for each in models)
