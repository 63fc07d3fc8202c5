"""What is to be exported, whatever the target: the results, their plan, and the words that describe them."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from symbayes.algebra.signs import Facts, follows
from symbayes.derivation.result import Solution, Status
from symbayes.errors import LeftOut, SymbayesError
from symbayes.model.optimisation import height, worded
from symbayes.model.problem import Estimate, Goal, Plot, Problem, Prove
from symbayes.numeric.evaluation import gathered
from symbayes.numeric.exact import Exact
from symbayes.numeric.idle_rows import allowing_idle_rows
from symbayes.numeric.plan import Plan
from symbayes.numeric.planning import plan_of, unsquared
from symbayes.numeric.tasks import COMPUTABLE, Task, parts_of, refuse_shifts, task_of, with_given_statistics, with_hats
from symbayes.solving import Solved, solve
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Group, Indexed, IndexRange, Name, Node, Reduction, Rel, node
from symbayes.syntax.walk import has_numeric_part, literal, names, outermost, substitute

_WIDEST = 110  # of a line of statements that stays whole
Asked = tuple[Goal, Solution]
UNTITLED = "Derived by symbayes."


class Job:
    """`estimate` computes the estimates or, in a problem with none, the answers to `find`."""

    def __init__(self, solved: Solved, values: Mapping[str, Any]) -> None:
        if any(result.status not in COMPUTABLE for result in solved.results) and solved.problem.data:
            solved = solve(replace(solved.problem, data={}))  # the code is for all data, not only the problem's own
        self.problem = problem = solved.problem
        refuse_shifts(problem)
        pairs = [
            pair for pair in zip(problem.goals, solved.solutions, strict=True) if not isinstance(pair[0], Prove | Plot)
        ]
        pairs = [(goal, with_given_statistics(solution, values)) for goal, solution in pairs]
        self.main = [pair for pair in pairs if isinstance(pair[0], Estimate)] or pairs
        self.others = [pair for pair in pairs if pair not in self.main]
        for result in (result for _, solution in self.main for result in solution.results):
            if result.status not in COMPUTABLE:
                why = prose_text(result.reason)
                raise SymbayesError(f"There is no formula for {result.name} to export: it is {result.status}. {why}")
            if any(map(has_numeric_part, parts_of(result).values())):
                raise SymbayesError(f"{result.name} takes a numeric method that exported code lacks. Use evaluate.")
        if not any(task.outputs for task in self.tasks(self.main)):
            raise SymbayesError("There is nothing to export: ask for a number or a formula with estimate or find.")
        self.left_out: list[str] = []
        self.fixed = {name: node(number) for name, number in self._fixed(values).items()}

    def _fixed(self, values: Mapping[str, Any]) -> dict[str, Any]:
        problem = replace(self.problem, data={})
        model, scope = problem.model, problem.scope
        points = [name for _, own in self.main for each in own.results if each.law for name in each.law.names]
        for key in values:  # one at a time, since `gathered` passes over foreign keys beside known ones
            gathered(problem, {key: values[key]}, points)
        given = gathered(problem, values, points)
        for name in given:
            if name in scope.samples or (model and name in model.unknown_names and self.estimates):
                raise SymbayesError(f"Only known constants can be fixed, and {name} is not one.")
        needed = [name for task in self.tasks(self.main) for name in task.needs(problem)]
        for size in given.keys() & names(*(span for name, span in scope.samples.items() if name in needed)):
            raise SymbayesError(f"{size} is the size of a sample, so it comes from the data.")
        exact = Exact(problem, given)
        exact.check(tuple(fact for task in self.tasks(self.main) for fact in task.facts))
        return exact.values

    def tasks(self, pairs: Sequence[Asked]) -> list[Task]:
        tasks = [task_of(self.problem, goal, solution) for goal, solution in pairs]
        tasks = [allowing_idle_rows(self.problem, task) for task in tasks] if self.estimates else tasks
        return [replace(task, facts=self.unimplied(task.facts, task.conditions)) for task in tasks]

    def unimplied(self, facts: Iterable[Node], conditions: Iterable[Node] = ()) -> tuple[Node, ...]:
        """Without those that another check on the same column makes needless, as `x[i] > 0` does `x[i] >= 0`."""
        kept, spans = [*dict.fromkeys(facts)], self.problem.scope.samples.values()
        for fact in filter(_is_on_one_column, [*kept]):
            others = (*(each for each in kept if each != fact), *conditions)
            alike = (each for each in others if names(each) == names(fact) and _is_on_one_column(each))
            if any(_implies(each, fact, spans) for each in alike):
                kept.remove(fact)
        return tuple(kept)

    def finds(self) -> Iterator[tuple[Asked, Task]]:
        """Those beside an estimate that have a closed form. The others are left out."""
        for pair, task in zip(self.others, self.tasks(self.others), strict=True):
            if failed := [result for result in pair[1].results if result.status not in COMPUTABLE]:
                self.leave_out(pair, f"It is {failed[0].status}.")
            elif task.search or any(map(has_numeric_part, task.outputs.values())):
                self.leave_out(pair, "It takes a numeric method. Use evaluate.")
            elif not task.outputs:
                self.leave_out(pair, "It is not a number.")
            else:
                yield pair, task

    def leave_out(self, pair: Asked, why: str) -> None:
        self.left_out.append(left_out(pair[1], why))

    def free_in(self, task: Task) -> list[str]:
        """What it needs beyond the data and the model's constants: an unknown, say, or a new observation."""
        given = {*self.data_names, *self.fixed, *names(*self.problem.scope.samples.values())}
        return [name for name in task.needs(self.problem) if name not in given]

    @property
    def continuous(self) -> tuple[str, ...]:
        """The observations whose law has a density."""
        laws = self.problem.model.observations if self.problem.model else ()
        return tuple(name for law in laws if law.density and not law.discrete for name in law.names)

    @property
    def estimates(self) -> bool:
        return any(isinstance(goal, Estimate) for goal, _ in self.main)

    @property
    def observed(self) -> tuple[str, ...]:
        """What an estimate rests on, and so must be checked even where its formula uses only the size."""
        return self.problem.model.observed if self.problem.model and self.estimates else ()

    @property
    def data_names(self) -> tuple[str, ...]:
        """What is checked if it is given. The law of a statistic takes the size of a sample, and not its values."""
        model, results = self.problem.model, (each for _, solution in self.main for each in solution.results)
        if all(each.law or getattr(each.subject, "name", "") in ("P", "pdf") for each in results):
            return model.knowns if model else ()
        return (*model.observed, *model.knowns) if model else ()

    def plan(
        self, tasks: Sequence[Task], optional: Sequence[str] = (), given: Sequence[str] = (), finite: bool = True
    ) -> Plan:
        model = self.problem.model
        renamed = unsquared(model.unknowns) if model and not any(task.search for task in tasks) else {}
        return plan_of(
            self.problem, tasks, given=given, optional=optional, fixed=self.fixed, renamed=renamed, finite=finite
        )

    def require_closed_form(self, target: str) -> None:
        for result in (result for _, solution in self.main for result in solution.results):
            if result.status == Status.IMPLICIT:
                raise SymbayesError(
                    f"{result.name} is implicit: it takes a numeric search, which {target} code does not have. "
                    "Export it to numpy."
                )

    def description(self, finds: Sequence[Asked] = (), conditions: bool = True) -> list[str]:
        return printable((*self._lines([*self.main, *finds], conditions), *[""] * bool(self.left_out), *self.left_out))

    def _lines(self, pairs: Sequence[Asked], with_conditions: bool) -> Iterator[str]:
        yield from model_lines(self.problem)
        if self.fixed:
            yield f"    with {', '.join(f'{name} = {plain(number)}' for name, number in self.fixed.items())}"
        yield from ("", "Result:")
        for task in (tasks := self.tasks(pairs)):
            search = task.search
            if search:
                what = worded("the global maximiser", self.problem.sense)
                yield f"    {', '.join(map(plain, search.unknowns))} = {what}, found numerically, of"
                yield f"        {plain(height(search.objective, self.problem.sense))}"
            formulas = {plain(unknown): formula for unknown, formula in search.eliminated} if search else {}
            formulas |= {
                name: formula for name, formula in task.outputs.items() if not search or name != plain(formula)
            }
            for name, formula in formulas.items():
                yield f"    {name} = {plain(with_hats(formula, own=True))}"
        if conditions := dict.fromkeys(each for task in tasks for each in task.conditions if with_conditions):
            yield from ("", "Conditions:", *(f"    {plain(with_hats(condition))}" for condition in conditions))


def _implies(known: Node, statement: Node, spans: Iterable[IndexRange]) -> bool:
    match known:
        case Rel((Indexed() as element, Group("{}", items)), ("in",)) if all(literal(u) is not None for u in items):
            return all(follows(substitute(statement, {element: each}), Facts()) for each in items)
    return follows(statement, Facts.of((known,), spans))


def _is_on_one_column(statement: Node) -> bool:
    parts = {*outermost(statement, (Indexed, Name, Reduction))}
    return len(parts) == 1 and isinstance(parts.pop(), Indexed)


def left_out(solution: Solution, why: str) -> str:
    """Warns of it, and gives the same words for the code's comment."""
    note = f"Left out: {', '.join(result.name for result in solution.results)}. {why}"
    warnings.warn_explicit(note, LeftOut, "symbayes.export", 0)
    return note


def model_lines(problem: Problem) -> Iterator[str]:
    yield from (problem.title or UNTITLED, "", "Model:")
    statements = (line.strip() for line in problem.text.splitlines())
    for line in (each for each in statements if each and not each.lower().startswith(("#", "title ", "data "))):
        parts = re.split(r"; (?![^\[(]*[\])])", line) if len(line) > _WIDEST and not {*line} & {'"', "#"} else [line]
        yield from (f"    {part}" for part in parts)


def printable(lines: Iterable[str]) -> list[str]:
    """Each target must still escape its own comment marks."""
    return ["".join(each if each.isprintable() else " " for each in line).rstrip() for line in lines]
