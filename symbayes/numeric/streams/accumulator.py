"""`evaluate` on rows that come in batches. It runs the code that the exported accumulator has."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

from symbayes.derivation.result import Solution
from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate, Problem
from symbayes.numeric.evaluation import Asked, answers, asked, gathered, items_of, points_of
from symbayes.numeric.frames import columns_of, naming_missing_values, without_missing_rows
from symbayes.numeric.idle_rows import allowing_idle_rows
from symbayes.numeric.refusals import CannotStream, ConditionFails, Inexpressible, NoValue
from symbayes.numeric.settling import again, in_floats
from symbayes.numeric.streams.program import Tallies, program_of
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import is_computable, refuse_shifts
from symbayes.syntax.printing import prose_text
from symbayes.syntax.tree import Name
from symbayes.syntax.walk import has_numeric_part, names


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
        """A batch may have any length, even where the whole sample has a stated one."""
        scope = self._problem.scope
        spans = {
            name: span if names(span.high) else replace(span, high=Name(f"#{span.index}"))
            for name, span in scope.samples.items()
        }
        given = gathered(replace(self._problem, scope=replace(scope, samples=spans)), data, points_of(self._solutions))
        return {name: each for name, each in given.items() if not name.startswith("#")}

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
        tasks = [(each.view, each.task) for each in self._goals]
        is_estimate = any(isinstance(each.goal, Estimate) for each in self._goals)
        self._program = program_of(problem, tasks, constants, extremes=is_estimate)

    def update(self, data: Any = None, /, *, dropna: bool = False, **values: Any) -> Self:
        """Adds a row or a batch, given as to `evaluate`, and returns itself. After an error nothing is added."""
        problem = self._problem
        columns = {key: _rows(each) for key, each in items_of(columns_of(problem, self._solutions, data, values))}
        with naming_missing_values(problem, None if dropna else columns):
            return self._add(self._gathered(without_missing_rows(problem, columns) if dropna else columns))

    def _add(self, given: dict[str, Any]) -> Self:
        scope = self._problem.scope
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
