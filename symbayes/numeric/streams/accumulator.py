"""`evaluate` on rows that come in batches. It runs the code that the exported accumulator has."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np

from symbayes.derivation.result import Solution
from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate, Problem
from symbayes.numeric.evaluation import Asked, answers, asked, gathered, items_of, missing_data, points_of
from symbayes.numeric.idle_rows import allowing_idle_rows
from symbayes.numeric.numpy_code import NumpyCode, executed
from symbayes.numeric.plan import Plan
from symbayes.numeric.planning import plan_of
from symbayes.numeric.refusals import CannotStream, ConditionFails, Inexpressible, NoValue
from symbayes.numeric.running import EMBEDDED, meaning_of, refusing, with_diagnosis
from symbayes.numeric.settling import again, in_floats
from symbayes.numeric.streams.numpy_code import TallyCode, constants_in, result_source
from symbayes.numeric.streams.planning import Streamer
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import Task, is_computable, refuse_shifts
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Indexed, Name, Reduction
from symbayes.syntax.walk import has_numeric_part, names

Tallies = tuple[tuple[float, ...], ...]
_CHECKS = "_SortedChecks"


@dataclass(frozen=True)
class _Request:
    meaning: Hashable
    given: tuple[str, ...]
    problem: Problem = field(compare=False)
    goals: Sequence[Asked] = field(compare=False)


class _Program:
    """The compiled functions that tally rows, merge tallies and give results."""

    def __init__(self, request: _Request) -> None:
        self.problem, self.given = request.problem, request.given
        self.plans = [self.plan(each.view, each.task) for each in request.goals]
        if any(isinstance(each.goal, Estimate) for each in request.goals):  # maximising again starts from the extremes
            needed = {
                each.name: each.span for plan in self.plans for each in plan.inputs if each.span and not each.optional
            }
            ends = (
                Reduction(op, Indexed(name, Name(span.index)), span)
                for name, span in needed.items()
                for op in ("min", "max")
            )
            self.plans.append(self.plan(self.problem, Task({plain(each): each for each in ends})))
        streamer = Streamer(self.problem, self.plans)
        self.constants, tallies = streamer.constants(), streamer.tallies()
        self.codes = [TallyCode(each, self.constants, len(tallies) == 1, _CHECKS) for each in tallies]
        self.functions = executed("\n\n\n".join(part for each in self.codes for part in each.parts), dict(EMBEDDED))
        any_of = tuple(replace(each, optional=True) for each in self.constants.inputs)
        self.checker = NumpyCode(replace(self.constants, inputs=any_of), "_constants", _CHECKS)
        executed(self.checker.definition("Any", "_outputs"), self.functions)
        self.results: dict[Hashable, tuple[Callable[..., Any], list[str]]] = {}

    def plan(self, view: Problem, task: Task, finite: bool = True) -> Plan:
        given = [name for name in names(*task.facts) if name in self.given]
        samples = [name for name in view.scope.samples if name in names(*task.facts)]
        return plan_of(view, [task], given=given, optional=samples, finite=finite)

    def check(self, constants: Mapping[str, Any]) -> None:
        """Those that are given so far."""
        there = (each.name for each in self.constants.inputs if each.name in constants)
        with refusing(self.problem):
            self.functions["_constants"](**{self.checker.name(name): constants[name] for name in there})

    def tallied(self, values: Mapping[str, Any]) -> Iterator[tuple[float, ...]]:
        for code in self.codes:
            there = [each.name for each in code.columns if each.name in values]
            needed = [each.name for each in (*code.columns, *code.constants) if not each.optional]
            if there and (absent := [name for name in needed if name not in values]):
                raise missing_data(absent)
            if not any(len(values[name]) for name in there):
                yield (0.0,) * len(code.tally.fields)
                continue
            with refusing(self.problem):
                given = {code.batch.name(name): values[name] for name in (*there, *needed)}
                yield tuple(map(float, self.functions[code.tallied](**given)))

    def merged(self, *sides: Tallies) -> Tallies:
        pairs = zip(self.codes, zip(*map(self.records, sides), strict=True), strict=True)
        return tuple(tuple(map(float, self.functions[code.merged](*pair))) for code, pair in pairs)

    def records(self, tallies: Tallies) -> list[Any]:
        return [self.functions[code.kind](*np.array(each)) for code, each in zip(self.codes, tallies, strict=True)]

    def run(self, tallies: Tallies, view: Problem, task: Task, values: Mapping[str, Any], finite: bool = True) -> Any:
        """As `running.run`, for any task whose statistics follow from those that are kept."""

        def attempt(task: Task) -> dict[str, Any]:
            if (key := (meaning_of(view, task), finite)) not in self.results:
                self.results[key] = self.compiled(self.plan(view, task, finite))
            function, constants = self.results[key]
            if absent := [name for name in constants if name not in values]:
                raise missing_data(absent)
            found = function(*self.records(tallies), *(np.float64(values[name]) for name in constants))
            return dict(zip(task.outputs, found, strict=True))

        return with_diagnosis(view, task, attempt)

    def compiled(self, plan: Plan) -> tuple[Callable[..., Any], list[str]]:
        streamer = Streamer(self.problem, self.plans)
        result = streamer.result(plan)
        if [[*each.fields] for each in streamer.statistics.values()] != [[*each.tally.fields] for each in self.codes]:
            raise CannotStream("it takes a statistic that was not kept")
        source = result_source(result, self.codes, "_outputs", _CHECKS)
        function = executed(source, self.functions | {"Estimate": Any})["_result"]
        return function, [each.name for each in constants_in(result, self.codes)]


_program = lru_cache(maxsize=32)(_Program)


class Accumulator:
    """The results on rows that come in batches, in any order. It keeps a few numbers and no rows, and it pickles.

    >>> import symbayes
    >>> gaussian = symbayes.derive("x[i] ~ Normal(mu, sigma^2)")
    >>> gaussian.accumulator().update(x=[1, 2]).merge(gaussian.accumulator().update(x=6)).result()["mu"]
    3.0
    """

    def __init__(self, problem: Problem, solutions: Sequence[Solution], constants: Mapping[str, Any]) -> None:
        refuse_shifts(problem)
        scope = problem.scope
        self._sizes = names(*scope.samples.values())
        own = {name: each for name, each in problem.data.items() if name not in (*scope.samples, *self._sizes)}
        self._problem, self._solutions = replace(problem, data={}, summaries={}), solutions
        given = self._gathered(constants)
        if samples := [name for name in given if name in (*scope.samples, *self._sizes)]:
            raise SymbayesError(f"{samples[0]} comes from the rows, which go to update. Give only constants here.")
        self._defaults, self._stated = own, given
        self._tallies: Tallies = ()
        self._compile()
        self._program.check(self._constants)

    @property
    def _constants(self) -> dict[str, Any]:
        return self._defaults | self._stated

    def _gathered(self, data: Any) -> dict[str, Any]:
        return gathered(self._problem, data, points_of(self._solutions))

    def _compile(self) -> None:
        problem, constants = self._problem, self._constants
        for result in (each for solution in self._solutions for each in solution.results):
            if result.formula and has_numeric_part(result.formula):
                raise CannotStream(f"{result.name} takes a numeric integral or search. Use evaluate")
        there = dict.fromkeys((*problem.scope.samples, *self._sizes)) | constants
        goals = (each for each in asked(problem, self._solutions, there, Summaries(problem, there)) if not each.is_free)
        self._goals = [
            each._replace(task=allowing_idle_rows(each.view, each.task)) if isinstance(each.goal, Estimate) else each
            for each in goals
        ]
        if not any(each.task.outputs for each in self._goals):
            raise CannotStream("it has no result that the rows alone make a number")
        for result in (each for goal in self._goals for each in goal.solution.results if not is_computable(each)):
            raise CannotStream(f"{result.name} is {result.status}. {prose_text(result.reason).rstrip('.')}")
        meaning = tuple(meaning_of(each.view, each.task) for each in self._goals)
        self._program = _program(_Request(meaning, tuple(sorted(constants)), problem, self._goals))

    def update(self, data: Any = None, /, **values: Any) -> Self:
        """Adds a row or a batch, given as to `evaluate`, and returns itself. After an error nothing is added."""
        scope = self._problem.scope
        for key in values:  # a frame may have other columns, but a keyword is meant
            self._gathered({key: np.atleast_1d(values[key])})
        given = self._gathered({key: _rows(each) for key, each in (*items_of(data), *values.items())})
        constants = {name: each for name, each in given.items() if name not in (*scope.samples, *self._sizes)}
        updated = self._with(constants)
        tallies = tuple(updated._program.tallied(updated._constants | given))
        updated._tallies = updated._program.merged(self._tallies, tallies) if self._tallies else tallies
        vars(self).update(vars(updated))
        return self

    def _with(self, constants: Mapping[str, Any]) -> Self:
        """A copy that knows these constants too. Once there are rows, they must be as they were."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _stated=self._stated | dict(constants))
        for name, number in constants.items():
            before = (self._constants if self._has_rows else self._stated).get(name)
            if (self._has_rows or before is not None) and (before is None or float(before) != float(number)):
                was = "not given" if before is None else f"{float(before):.15g}"
                raise SymbayesError(
                    f"{name} is one number for all the rows: it was {was}, and now is {float(number):.15g}."
                )
        if other._constants.keys() != self._constants.keys():
            other._tallies = ()
            other._compile()
        if other._constants != self._constants:
            other._program.check(other._constants)
        return other

    @property
    def _has_rows(self) -> bool:
        return any(tally[0] for tally in self._tallies)

    def merge(self, other: Self) -> Self:
        """A new accumulator with the rows of both, which are left as they are."""
        if not isinstance(other, Accumulator) or self._problem.text != other._problem.text:
            raise SymbayesError("An accumulator merges only with another of the same problem.")
        if not (self._has_rows and other._has_rows):
            full, empty = (self, other) if self._has_rows else (other, self)
            return full._with(empty._stated)
        both = self._with(other._constants)
        other._with(self._constants)
        both._tallies = self._program.merged(self._tallies, other._tallies)
        return both

    def result(self) -> dict[str, Any]:
        """The results on the rows so far, keyed as by `evaluate`."""
        if not self._has_rows:
            raise SymbayesError("The accumulator has no rows yet. Give it some with update.")
        counts = {
            next(iter(code.tally.fields)): int(each[0])
            for code, each in zip(self._program.codes, self._tallies, strict=True)
        }
        values = self._constants | {name: size for name, size in counts.items() if name in self._sizes}
        return {
            name: value
            for goal in self._goals
            for name, value in answers(goal.solution, self._numbers(goal, values)).items()
        }

    def _numbers(self, each: Asked, values: Mapping[str, Any]) -> Mapping[str, Any]:
        """Where a condition fails the likelihood is maximised again, if the statistics that are kept allow it."""
        run = partial(self._program.run, self._tallies)
        try:
            return {name: float(number) for name, number in run(each.view, each.task, values).items()}
        except ConditionFails as failure:
            if isinstance(each.goal, Estimate) and each.goal.method != "moments":
                with suppress(Inexpressible, NoValue):
                    return again(each.view, each.goal, values, in_floats(each.view, values, run), run).numbers
            raise failure from None

    def __getstate__(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if name not in ("_program", "_goals")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compile()

    def __repr__(self) -> str:
        rows = " and ".join(f"{tally[0]:,.0f}" for tally in self._tallies) or "0"
        return f"<Accumulator of {', '.join(name for each in self._goals for name in each.task.outputs)}: {rows} rows>"


def _rows(given: Any) -> Any:
    """A single value is one row."""
    return given if hasattr(given, "__len__") and getattr(given, "ndim", None) != 0 else [given]
