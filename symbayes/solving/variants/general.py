"""A problem solved once with no data, and what that solution comes to on one draw."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import Any

from symbayes.derivation.deferred import Deferred
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import under
from symbayes.errors import LimitError, SymbayesError, absence
from symbayes.limits import LIMITS, within
from symbayes.model.families.densities import on_support
from symbayes.model.families.quantiles import CALLS
from symbayes.model.families.tails import law_in
from symbayes.model.problem import Estimate, Find, Goal, Plot, Problem, asked_in
from symbayes.model.questions import has_limit
from symbayes.model.variants.choices import Rejected
from symbayes.model.variants.drawing import Draw
from symbayes.model.variants.filling import data_of, filled
from symbayes.model.wording import Wording
from symbayes.numeric.exact import Exact
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import task_of
from symbayes.solving.dispatch import guarded, on_data, solve, withheld
from symbayes.solving.engines import Engine
from symbayes.solving.notation import in_users_notation
from symbayes.syntax.evaluation import Environment, Number, Undefined, value
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Node, Rel, equal
from symbayes.syntax.walk import has_operator, names, without_aliases

# These are so of the draw itself, and so in every release. That a draw is unsolved says something only of this one.
_NO_ANSWER = {
    Status.NO_MAXIMUM: "has no estimate",
    Status.NOT_UNIQUE: "is not unique",
    Status.UNDEFINED: "has no value",
    Status.INCONSISTENT: "rests on facts that contradict each other",
}
_IN_GENERAL = (Status.CLOSED_FORM, Status.DETERMINED, Status.UNDETERMINED, Status.IMPLICIT, Status.PROVED)


class General:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        goals: tuple[Goal, ...] = tuple(goal for goal in problem.goals if not isinstance(goal, Plot))
        self.solved = solve(replace(problem, goals=goals, data={}, summaries={}))
        found, view = dict(zip(goals, self.solved.solutions, strict=True)), self.solved.problem.for_goal
        self.parts = [
            _Part(view(goal), goal, found.get(goal, Solution((), (), ())), self.solved.constants.get(goal, {}))
            for goal in problem.goals
        ]

    def on(self, drawn: Draw, wording: Wording) -> tuple[Problem, Sequence[Solution], Exact]:
        """Raises Rejected unless every goal has an answer. What is sure to have one is worked out when it is read."""
        data, summaries = data_of(self.problem, drawn), {**self.problem.summaries, **drawn.summaries}
        goals = self.problem.goals
        problem = replace(self.solved.problem, goals=goals, data=data, summaries=summaries, wording=wording)
        typed = partial(replace, self.problem, data=data, summaries=summaries)
        exact = Exact(problem, {name: each for name, each in data.items() if _is_plain(name, each, problem)})
        for part in self.parts:
            part.check(problem, exact)
        return problem, _Lazy([part.on(typed, problem, exact) for part in self.parts]), exact


class _Part:
    """One goal with its solution in symbols."""

    def __init__(self, view: Problem, goal: Goal, general: Solution, constants: Mapping[Node, Node]) -> None:
        self.view, self.goal, self.general = view, goal, general
        self.constants = tuple(equal(*each) for each in constants.items())  # that make a typed law add up to 1
        self.is_scalar = not (view.plates or view.matrices)
        self.task = task_of(view, goal, general)
        stated = model.facts if (model := view.plates or view.matrices) else self.task.facts
        self.facts = tuple(dict.fromkeys(view.defined(fact) for fact in stated if not has_operator(fact)))
        self.statuses = {result.status for result in general.results}

    def check(self, problem: Problem, exact: Exact) -> None:
        """Rejects numbers that break what the problem states, or what its laws need."""
        try:
            exact.check(self.facts)
            if problem.summaries:
                Summaries(problem.for_goal(self.goal), problem.data).check(problem.data)
        except LimitError:
            raise
        except SymbayesError as refusal:
            raise Rejected(str(refusal)) from None

    def on(self, typed: Callable[..., Problem], problem: Problem, exact: Exact) -> Callable[[], Solution]:
        """`typed` makes the problem with the draw for its data, and `problem` is that with its laws worked out."""
        if isinstance(plot := self.goal, Plot):
            return lambda: _plotted(typed(), plot)
        broken = self.broken(exact)
        if broken and isinstance(self.goal, Estimate) and {*names(broken)} <= {*names(*exact.samples.values())}:
            # An even sample has one median only if its middle values tie, and such draws are no fair samples.
            raise Rejected(f"the result needs {plain(broken)}")
        if broken or not self.carries_over(problem, exact):
            solution = self.answered(lambda: solve(typed(goals=(self.goal,))).solutions[0])
            if broken and any(result.status == Status.UNSOLVED for result in solution.results):
                raise Rejected(f"the result needs {plain(broken)}")
        elif self.is_scalar and not problem.summaries and self.has_value(exact):
            return partial(self.unwritten, problem, exact)
        else:
            solution = self.answered(partial(self.with_numbers, problem, exact))
        return lambda: solution

    def answered(self, work: Engine) -> Solution:
        """Where the problem has no answer whatever its numbers are, to say so is the answer."""
        solution = work() if Status.UNSOLVED in self.statuses else _decided(self.goal, work)
        for result in solution.results:
            if result.status in _NO_ANSWER and result.status not in self.statuses:
                raise Rejected(f"{result.name} {_NO_ANSWER[result.status]}. {prose_text(result.reason)}")
        return solution

    def carries_over(self, problem: Problem, exact: Exact) -> bool:
        """Whether the solution in symbols holds for these numbers."""
        if not self.statuses <= {*_IN_GENERAL} or any(map(has_limit, asked_in(self.goal))):
            return False
        if not self.is_scalar:
            return isinstance(self.goal, Estimate)
        if self.heeds(frozenset(problem.data), frozenset(problem.summaries)):
            return not any(map(has_operator, self.view.facts)) or self.are_consistent(exact.values)
        return False

    @cached_property
    def heeds(self) -> Callable[[frozenset[str], frozenset[Any]], bool]:
        """Whether it may be given beside data with these names, as it may not if they are outcomes that it ignores."""

        def heeds(data: frozenset[str], summaries: frozenset[Any]) -> bool:
            view = replace(self.view, data=dict.fromkeys(data, ()), summaries=dict.fromkeys(summaries, Fraction(0)))
            return not withheld(view, self.goal, self.general.heeded)

        return cache(heeds)

    def broken(self, exact: Exact) -> Node | None:
        """A condition of the result that fails."""
        there = {*exact.values, *(span.index for span in exact.samples.values())}
        conditions = self.task.conditions if self.is_scalar else ()
        return next((each for each in conditions if there >= {*names(each)} and exact.failure(each)), None)

    def are_consistent(self, values: dict[str, Any]) -> bool:
        """Whether the stated probabilities and moments are sure to fit together. Raises Rejected if they cannot."""
        fits = self.consistency(values) if self.consistency else None
        if fits is False:
            raise Rejected("the stated probabilities and moments contradict each other")
        return bool(fits)

    @cached_property
    def consistency(self) -> Callable[[dict[str, Any]], bool | None] | None:
        from symbayes.probability.consistency import consistency

        return consistency(self.view, self.goal.asked) if isinstance(self.goal, Find) and not self.view.laws else None

    def has_value(self, exact: Exact) -> bool:
        """False if only the full computation can tell. An estimate's conditions vouch for it."""
        if Status.IMPLICIT in self.statuses:
            return False
        formulas = () if isinstance(self.goal, Estimate) else self.task.outputs.values()
        env = Environment({}, calls=CALLS | {"quantile": _any_quantile}).given(exact.values)
        with suppress(Undefined):
            for formula in (each for each in formulas if exact.values.keys() >= {*names(each)}):
                value(formula, env)
            return True
        return False

    def unwritten(self, problem: Problem, exact: Exact) -> Solution:
        """With its results. Most readers want no more, so its steps wait until they are read."""
        found = guarded(self.goal, partial(self.with_numbers, problem, exact, brief=True))
        parts = {each.name: getattr(found, each.name) for each in fields(found)}
        parts["steps"] = lambda: guarded(self.goal, partial(self.with_numbers, problem, exact)).steps
        return _Unwritten(**parts)

    def with_numbers(self, problem: Problem, exact: Exact, brief: bool = False) -> Solution:
        if problem.plates:
            from symbayes.solving.plates.numbers import with_data as in_plates

            return in_plates(problem, self.general)
        if problem.matrices:
            from symbayes.solving.matrices.numbers import with_data

            return with_data(problem, self.goal, self.general)
        view = problem.for_goal(self.goal)
        begun = (self.task, exact) if exact.values.keys() == view.data.keys() else None
        found = on_data(view, self.goal, self.general, begun=begun, brief=brief)
        if any(result.number is None for result in found.results):
            found = replace(found, results=tuple(_with_remark(result, view) for result in found.results))
        if brief:
            return found
        added = in_users_notation(under(self.constants, found.steps[len(self.general.steps) :]), problem)
        return replace(found, steps=(*self.general.steps, *added))


class _Unwritten(Solution):
    steps: Any = Deferred(())


def _decided(goal: Goal, work: Engine) -> Solution:
    """A slow machine, or one that lacks a library, must stop, and not keep a draw that another would draw again."""

    def with_libraries() -> Solution:
        try:
            return work()
        except ModuleNotFoundError as error:
            raise SymbayesError(f"Cannot tell whether a draw has an answer. {absence(error)}") from None

    try:
        return within(LIMITS.seconds, partial(guarded, goal, with_libraries))
    except TimeoutError:
        raise LIMITS.refuse("seconds", "Telling whether a draw has an answer ran out of time") from None


def _is_plain(name: str, given: object, problem: Problem) -> bool:
    """Whether it is a number or a sample of numbers, and not a table or a matrix."""
    is_flat = isinstance(given, tuple) and not (problem.plates or problem.matrices)
    return is_flat or (isinstance(given, Fraction) and name not in problem.scope.samples)


def _any_quantile(call: Call, env: Environment) -> Number:
    """In place of a quantile, which is slow to find, and exists if its law does and its level is between 0 and 1."""
    if not 0 < (level := value(call.args[1], env)) < 1:
        raise Undefined("a quantile outside 0 to 1")
    law = law_in(call.args[0])
    if not all(value(fact, env) for fact in law.ranges):
        raise Undefined("a law outside its range")
    return level


def _with_remark(result: Result, problem: Problem) -> Result:
    """A result that is no number, such as a density or a bias, is shown with the numbers in."""
    match result:
        case Result(statement=Rel((_, family), ("~",))):
            formula: Node | None = family
        case _:
            formula = on_support(result.law) if result.law else result.formula
    if result.number is not None or formula is None or result.status not in (Status.DETERMINED, Status.CLOSED_FORM):
        return result
    own = filled(bare := without_aliases(formula), problem.data)
    if own == bare:
        return result
    return replace(result, reason=(*result.reason, *say("{}On the data, this is {}.", " " * bool(result.reason), own)))


def _plotted(problem: Problem, plot: Plot) -> Solution:
    """With the estimates, which it marks."""
    estimates = (goal for goal in problem.goals if isinstance(goal, Estimate))
    return solve(replace(problem, goals=(*estimates, plot))).solutions[-1]


class _Lazy(Sequence[Solution]):
    """Each solution is worked out when it is first read."""

    def __init__(self, works: Sequence[Callable[[], Solution]]) -> None:
        self._works, self._done = works, dict[int, Solution]()

    def __len__(self) -> int:
        return len(self._works)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return tuple(self[each] for each in range(len(self))[place])
        place = range(len(self))[place]
        return self._done.get(place) or self._done.setdefault(place, self._works[place]())
