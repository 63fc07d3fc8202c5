"""Ends a derivation by putting the problem's own data in."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Cue, Step
from symbayes.errors import NoEstimate
from symbayes.model.long_samples import is_on_disk
from symbayes.model.optimisation import worded
from symbayes.model.problem import Estimate, Goal, Problem
from symbayes.numeric.arithmetic import Arithmetic, as_typed, datum, ending_in, in_digits
from symbayes.numeric.exact import MOST_EXACT, Exact, count
from symbayes.numeric.refusals import ConditionFails, Inaccurate, NoValue
from symbayes.numeric.settling import in_floats, settle
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import NO_ESTIMATE, Task, is_computable, missing, parts_of, task_of, with_given_statistics
from symbayes.syntax.decimals import decimal, with_decimal
from symbayes.syntax.evaluation import Number
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.records import formulas_in, with_formulas
from symbayes.syntax.tree import (
    Call,
    Div,
    Group,
    Logic,
    Name,
    Node,
    Rel,
    Text,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import literal, names

_MOST_SHOWN = 12
_PLAINEST = 200  # denominator of a table's entry, past which the decimal alone is shown
_LACKING = {
    Status.NO_MAXIMUM: "there is no estimate",
    Status.NOT_UNIQUE: "the estimate is not unique",
    Status.UNDEFINED: "there is no value",
    Status.UNSOLVED: "no estimate was found",
}


def with_data(
    problem: Problem, goal: Goal, solution: Solution, begun: tuple[Task, Exact] | None = None, brief: bool = False
) -> Solution:
    """`begun` has the solution's task and the data's values, if they are at hand. `brief` may leave out steps."""
    has_numbers = all(is_computable(result) or result.status in NO_ESTIMATE for result in solution.results)
    if not has_numbers or any(result.best for result in solution.results):
        return solution
    summaries = Summaries(problem, problem.data)
    summaries.check(problem.data)
    named = summaries.in_solution(with_given_statistics(solution, problem.data))
    is_same = named == solution and not summaries.samples
    task, exact = begun if begun and is_same else (task_of(problem, goal, named), None)
    found = _Worked(problem, goal, named, task, exact).solution(brief)
    if is_same:
        return found
    sizes = [
        name for name in missing(problem, task, named, problem.data) if name in names(*problem.scope.samples.values())
    ]
    remark = summaries.lacking(*task.formulas) or (
        f"For a number, give {sizes[0]} too." if sizes and summaries.samples else ""
    )
    results = tuple(
        replace(
            old,
            status=new.status,
            number=new.number,
            numbers=new.numbers,
            in_numbers=new.in_numbers,
            reason=(*new.reason, *[" " * bool(new.reason) + remark] * bool(remark)),
        )
        for old, new in zip(solution.results, found.results, strict=True)
    )
    return replace(found, results=results, search=solution.search)


class _Worked:
    def __init__(self, problem: Problem, goal: Goal, solution: Solution, task: Task, exact: Exact | None) -> None:
        self.problem, self.goal, self.symbolic, self.task = problem, goal, solution, task
        self.values: dict[str, Any] = dict(problem.data)
        self.exact = (exact or Exact(problem, self.values)) if count(self.values) <= MOST_EXACT else None
        self.value_of: Callable[[Node], Number]
        if exact := self.exact:
            exact.check(self.task.facts)
            self.value_of = exact.value
        else:
            import numpy as np

            held = [name for name in problem.scope.samples if name in self.values and not is_on_disk(self.values[name])]
            self.values |= {name: np.asarray(self.values[name], float) for name in held}
            self.value_of = in_floats(problem, self.values)

    def solution(self, brief: bool) -> Solution:
        symbolic = self.symbolic
        if missing(self.problem, self.task, symbolic, self.values):
            settled = (each for each in self.task.conditions if self.values.keys() >= set(names(each)))
            broken = [each for each in settled if self.exact and self.exact.failure(each)]
            if broken and not isinstance(self.goal, Estimate):
                return self.without(Status.UNDEFINED, f"The formula holds only if {plain(broken[0])}.")
            return self.tabled() or self.in_part()
        is_plain = all(is_computable(each) and each.status != Status.IMPLICIT for each in symbolic.results)
        if is_plain and not (self.task.search or self.task.needs(self.problem) or self.problem.summaries):
            return symbolic
        try:
            holding, numbers = settle(self.problem, self.goal, symbolic, self.task, self.values, self.exact)
        except NoEstimate as refusal:
            return self.without(Status(refusal.status), refusal.reason)
        except Inaccurate as refusal:
            return replace(
                symbolic,
                steps=(
                    *symbolic.steps,
                    Step(say("{}, no number is given. {}", self.opening(), str(refusal)), cue=Cue.ON_DATA),
                ),
            )
        except NoValue as refusal:
            maximised = isinstance(self.goal, Estimate) and self.goal.method != "moments"
            is_numeric = symbolic.results[0].status == Status.IMPLICIT and not isinstance(refusal, ConditionFails)
            if is_numeric and not isinstance(self.goal, Estimate):
                return self.without(Status.UNSOLVED, str(refusal), "no number was found")
            return self.without(Status.UNSOLVED if maximised else Status.UNDEFINED, str(refusal))
        shown = {name: in_digits(number) for name, number in numbers.items()}
        standing = symbolic if all(map(is_computable, symbolic.results)) else holding
        results = tuple(replace(result, number=_number(result, shown)) for result in standing.results)
        if not isinstance(self.goal, Estimate) and all(
            each.status == Status.IMPLICIT and parts_of(each) for each in results
        ):
            steps = [
                Step(
                    say("{}, a numeric method gives {}.", self.opening(), listed(map(_outcome, results))),
                    cue=Cue.ON_DATA,
                )
            ]
        elif holding is symbolic and not self.task.search:
            steps = [] if brief else list(self.substituted(numbers))
        else:
            how = "a numeric search for the global maximum gives" if holding.search else "the maximum is at"
            found = listed(
                ending_in([result.subject], numbers[result.name])
                if result.name in numbers
                else relation(result.subject, "≈", result.number or result.subject)
                for result in results
            )
            steps = [
                *(() if holding is symbolic else holding.steps),
                Step(say("{}, {} {}.", self.opening(), worded(how, self.problem.sense), found), cue=Cue.ON_DATA),
            ]
        return replace(symbolic, results=results, steps=(*symbolic.steps, *steps))

    def without(self, status: Status, why: str, lacking: str = "") -> Solution:
        reason = say("{}, {}. {}", self.opening(), lacking or worded(_LACKING[status], self.problem.sense), why)
        results = tuple(replace(result, status=status, reason=reason) for result in self.symbolic.results)
        return replace(self.symbolic, results=results, steps=(*self.symbolic.steps, Step(reason, cue=Cue.ON_DATA)))

    def opening(self, used: tuple[str, ...] = ()) -> Prose:
        """As in: With T = 3 and H = 7, or With the 500 values of x."""
        wanted = used or self.task.needs(self.problem) or tuple(self.values)
        parts: list[Node | Prose] = []
        for name, each in self.values.items():
            if name not in wanted:
                continue
            if name not in self.problem.scope.samples:
                parts.append(datum(name, each))
            elif len(each) > _MOST_SHOWN:
                parts.append(say("the {} values of {}", f"{len(each):,}", Name(name)))
            else:
                parts.append(equal(Name(name), Group("()", tuple(map(as_typed, each)))))
        parts += (equal(statistic, as_typed(each)) for statistic, each in self.problem.summaries.items())
        return say("With {}", listed(parts)) if parts else say("As the problem stands")

    def tabled(self) -> Solution | None:
        """A posterior on a few values, with its table in numbers."""
        result, *others = self.symbolic.results
        if others or not (result.is_tabled_law and (table := result.table)):
            return None
        used = names(*formulas_in(table.rows))
        if not used or not self.values.keys() >= set(used):
            return None
        rows = tuple(
            (row[0], *with_formulas(row[1:], lambda cell: _as_entry(self.value_of(cell)))) for row in table.rows
        )
        numbers = replace(table, rows=rows)
        step = Step(
            say("{}, work out each weight and its share of their total.", self.opening(used)),
            figure=numbers,
            cue=Cue.ON_DATA,
        )
        return replace(self.symbolic, results=(replace(result, numbers=numbers),), steps=(*self.symbolic.steps, step))

    def in_part(self) -> Solution:
        """What data settle that leave something open: the arguments of a posterior, or a test's critical values."""
        results, steps = [], list(self.symbolic.steps)
        for result in self.symbolic.results:
            arithmetic, found = self.arithmetic(), None
            match result.statement or result.formula:
                case Rel((_, Call() as law), ("~",)) if names(law) and self.values.keys() >= set(names(law)):
                    exact, *rounded = arithmetic.law(law)
                    found = say("this is {}{}", exact, say(", or about {}", *rounded) if rounded else ())
                    steps.append(Step(say("{} {}.", arithmetic.lead(self.opening(names(law))), found), cue=Cue.ON_DATA))
                case Rel() | Logic() as region if self.exact and not result.statement:
                    if (settled := arithmetic.region(region)) != region:
                        found = say("reject if {}", settled)
                        steps.append(Step(say("{} {}.", arithmetic.lead(self.opening()), found), cue=Cue.ON_DATA))
            if result.law and self.problem.scope.points & self.values.keys() and result.law.names[0] not in self.values:
                steps.append(Step(say("For a value of {}, give data for {}.", result.label, result.law.variable)))
            results.append(replace(result, in_numbers=found or ()))
        return replace(self.symbolic, results=tuple(results), steps=tuple(steps))

    def arithmetic(self) -> Arithmetic:
        return Arithmetic(self.problem, self.values, self.value_of, self.exact)

    def substituted(self, numbers: Mapping[str, Number]) -> Iterator[Step]:
        data = self.exact.values if self.exact else {}
        pinned = tuple(equal(Name(name), _exactly(each)) for name, each in data.items())  # the claims' conditions
        for reason, chain in self.arithmetic().lines(self.symbolic.results, numbers, self.opening()):
            if chain is None:
                yield Step(reason)
            elif self.problem.summaries:  # no one sample could be pinned for a claim
                yield Step(say("{} {}.", reason, chain), cue=Cue.ON_SUMMARIES)
            else:
                yield Step(reason, chain, pinned, cue=Cue.ON_DATA)


def _exactly(given: Any) -> Node:
    return Group("[]", tuple(map(node, given))) if isinstance(given, tuple) else node(given)


def _as_entry(number: Number) -> Node:
    """Of a table: a short fraction has its decimal beside it."""
    shown = in_digits(number)
    if isinstance(number, Fraction) and isinstance(shown, Div):
        return with_decimal(Rel((shown,), ()), number) if number.denominator <= _PLAINEST else decimal(number, 6)
    return shown


def _outcome(result: Result) -> Node:
    assert result.number is not None
    return result.number if isinstance(result.number, Text) else relation(result.subject, "≈", result.number)


def _number(result: Result, shown: Mapping[str, Node]) -> Node | None:
    if isinstance(result.formula, Rel | Logic):
        return Text("reject" if literal(shown[result.name]) else "do not reject")
    if result.name in shown:
        return shown[result.name]
    if result.bounds or isinstance(result.formula, Group):
        return Group("[]" if result.bounds else "()", tuple(shown[name] for name in parts_of(result)))
    return None
