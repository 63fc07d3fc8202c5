"""The compiled code of running statistics, which an accumulator and a sample on disk share."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.model.long_samples import BLOCK, LongSample
from symbayes.model.problem import Problem
from symbayes.numeric.evaluation import missing_data
from symbayes.numeric.numpy_code import NumpyCode, executed
from symbayes.numeric.plan import Plan
from symbayes.numeric.planning import plan_of
from symbayes.numeric.refusals import CannotStream
from symbayes.numeric.running import EMBEDDED, Recipe, compiled, meaning_of, refusing, with_diagnosis
from symbayes.numeric.streams.numpy_code import TallyCode, constants_in, result_source
from symbayes.numeric.streams.planning import Streamer
from symbayes.numeric.tasks import Task
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Indexed, Name, Reduction
from symbayes.syntax.walk import names

Tallies = tuple[tuple[float, ...], ...]
Tasks = Sequence[tuple[Problem, Task]]  # each with its view of the problem
_PLACE = re.compile(r"\(value (\d+) of \d+\)")
_CHECKS = "_SortedChecks"


class Program:
    """The compiled functions that tally rows, merge tallies and give results."""

    def __init__(self, problem: Problem, tasks: Tasks, given: tuple[str, ...], extremes: bool) -> None:
        self.problem, self.given = problem, given
        self.plans = [self.plan(view, task) for view, task in tasks]
        if extremes:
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
        executed(self.checker.definition("Floats", "tuple"), self.functions)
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
        source = result_source(result, self.codes, "tuple", _CHECKS)
        function = executed(source, self.functions | {"Estimate": Any})["_result"]
        return function, [each.name for each in constants_in(result, self.codes)]


def program_of(problem: Problem, tasks: Tasks, given: Iterable[str], extremes: bool = False) -> Program:
    """`given` names the constants. Maximising again starts from the samples' `extremes`, if those are kept."""
    constants = tuple(sorted(given))
    meaning = (Program, tuple(meaning_of(*each) for each in tasks), constants, extremes)
    return compiled(Recipe(meaning, lambda: Program(problem, tasks, constants, extremes)))


def run_in_blocks(problem: Problem, task: Task, values: Mapping[str, Any], finite: bool = True) -> dict[str, Any]:
    """As `running.run`, with one block of the samples in memory at a time. It may raise `CannotStream`."""
    samples = {name: each for name, each in values.items() if name in problem.scope.samples}
    constants = {name: each for name, each in values.items() if name not in samples}
    program, tallies = program_of(problem, [(problem, task)], constants), None
    program.check(constants)
    samples = {name: each if isinstance(each, LongSample) else np.asanyarray(each) for name, each in samples.items()}
    for start in range(0, max(map(len, samples.values())), BLOCK):
        block = {name: _block(each, start) for name, each in samples.items()}
        try:
            own = tuple(program.tallied(constants | block))
        except SymbayesError as error:
            if place := _PLACE.search(message := str(error)):
                error.args = (message.replace(place[0], f"(value {start + int(place[1])})"),)
            raise
        tallies = program.merged(tallies, own) if tallies else own
    return program.run(tallies or (), problem, task, constants, finite)


def _block(sample: Any, start: int) -> Any:
    return sample.floats(start, BLOCK) if isinstance(sample, LongSample) else sample[start : start + BLOCK]
