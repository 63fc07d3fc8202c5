"""Ends a derivation by putting the problem's own data in."""

from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import replace
from fractions import Fraction
from typing import Any

from symbayes.errors import NoEstimate
from symbayes.language.problem import Estimate, Goal, Problem
from symbayes.notation.decimals import decimal, with_decimal
from symbayes.notation.evaluation import as_node
from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import INFINITY, Alias, Call, Group, Indexed, Keyword, Name, Node, Over, Rel, equal, node
from symbayes.notation.walk import literal, names, substitute, walk
from symbayes.numeric.exact import Exact, as_fraction, count
from symbayes.numeric.settling import NoValue, in_floats, settle
from symbayes.numeric.tasks import COMPUTABLE, NO_ESTIMATE, missing, parts_of, task_of
from symbayes.steps.result import Result, Solution, Status
from symbayes.steps.step import Step

_MOST_EXACT = 200  # values in the samples
_MOST_SHOWN = 12
_DIGITS = 6


def with_data(problem: Problem, solution: Solution) -> Solution:
    own = tuple(result.name for result in solution.results)
    goal = next(goal for goal in problem.goals if (getattr(goal, "names", None) or (getattr(goal, "name", ""),)) == own)
    if any(result.status not in COMPUTABLE + NO_ESTIMATE for result in solution.results):
        return solution
    return _Worked(problem, goal, solution).solution()


class _Worked:
    def __init__(self, problem: Problem, goal: Goal, solution: Solution) -> None:
        self.problem, self.goal, self.symbolic = problem, goal, solution
        self.task = task_of(problem, goal, solution)
        self.values: dict[str, Any] = dict(problem.data)
        self.exactly = count(self.values) <= _MOST_EXACT
        self.value_of: Callable[[Node], Fraction | float]
        self.pinned: tuple[Node, ...] = ()  # the data, as conditions of the claims
        if self.exactly:
            exact = Exact(problem, self.values)
            exact.check(self.task.facts)
            self.value_of = exact.value
            self.pinned = tuple(equal(Name(name), _exactly(each)) for name, each in exact.values.items())
        else:
            import numpy as np

            self.values |= {
                name: np.array(each, float) for name, each in self.values.items() if isinstance(each, Sized)
            }
            self.value_of = in_floats(problem, self.values)

    def solution(self) -> Solution:
        symbolic = self.symbolic
        if missing(self.problem, self.goal, symbolic, self.values):
            return replace(symbolic, steps=(*symbolic.steps, *self.laws()))
        if not self.task.needs(self.problem) and not self.task.search and self.task.outputs:
            return symbolic
        try:
            holding, numbers = settle(self.problem, self.goal, symbolic, self.values, self.exactly)
        except NoEstimate as refusal:
            return self.without(Status(refusal.status), refusal.reason)
        except NoValue as refusal:
            maximised = isinstance(self.goal, Estimate) and self.goal.method != "moments"
            return self.without(Status.UNSOLVED if maximised else Status.UNDEFINED, str(refusal))
        shown = {name: _shown(number) for name, number in numbers.items()}
        results = tuple(replace(result, number=_number(result, shown)) for result in symbolic.results)
        if holding is symbolic and not self.task.search:
            steps = list(self.substituted(numbers))
        else:
            reason = "A numeric search for the global maximum, not an exact argument, gives {}."
            steps = [] if holding is symbolic else list(holding.steps)
            found = (_chain([result.subject], numbers[result.name]) for result in symbolic.results)
            steps.append(
                Step(
                    say(
                        f"{{}}: {reason[0].lower()}{reason[1:]}" if holding.search else "{}, this gives {}.",
                        self.opening(),
                        listed(found),
                    )
                )
            )
        return replace(symbolic, results=results, steps=(*symbolic.steps, *steps))

    def without(self, status: Status, why: str) -> Solution:
        reason = say(
            "{}, there is no {}. {}",
            self.opening(),
            "value" if status == Status.UNDEFINED else "one estimate" if status == Status.NOT_UNIQUE else "estimate",
            why,
        )
        results = tuple(replace(result, status=status, reason=reason) for result in self.symbolic.results)
        return replace(self.symbolic, results=results, steps=(*self.symbolic.steps, Step(reason)))

    def opening(self, used: tuple[str, ...] = ()) -> Prose:
        """ "With T = 3 and H = 7", or for long samples "With the 500 values of x"."""
        wanted = used or self.task.needs(self.problem) or tuple(self.values)
        parts: list[Node | Prose] = []
        for name, each in self.values.items():
            if name in wanted and isinstance(each, Sized) and len(each) > _MOST_SHOWN:
                parts.append(say("the {} values of {}", f"{len(each):,}", Name(name)))
            elif name in wanted:
                numbers = Group("()", tuple(map(_typed, each))) if isinstance(each, Sized) else _typed(each)  # type: ignore[call-overload]
                parts.append(equal(Name(name), numbers))
        return say("With {}", listed(parts))

    def claim(self, reason: Prose, chain: Rel) -> Step:
        """Claims about long data are not kept, since the data that they rest on are not."""
        return Step(reason, chain, self.pinned)

    def substituted(self, numbers: Mapping[str, Fraction | float]) -> Iterator[Step]:
        known: dict[Node, Node] = {
            Name(name): _typed(each) for name, each in self.values.items() if not isinstance(each, Sized)
        }
        reason = say("{}:", self.opening())
        for result in self.symbolic.results:
            for name, formula in parts_of(result).items():
                if name not in numbers:
                    continue
                for statistic in dict.fromkeys(_statistics(formula)):
                    if statistic not in known and statistic != formula:
                        number = self.value_of(statistic)
                        known[statistic] = _shown(number, working=True)
                        yield self.claim(reason, _chain([statistic], number))
                        reason = say("Also:")
                filled = substitute(formula, known)
                whole = name == result.name
                sides = [result.subject if whole else formula, formula if formula in _statistics(formula) else filled]
                rounded = any(
                    isinstance(self.value_of(each), float)
                    or known[each] != _shown(self.value_of(each), working=True, rounded=False)
                    for each in _statistics(formula)
                    if each in known
                )
                yield self.claim(
                    reason if reason != say("Also:") else say("So:"),
                    _chain(sides[:1] if rounded else sides, numbers[name]),
                )
                known.setdefault(formula, _shown(numbers[name], working=True))
                reason = say("Next:")

    def laws(self) -> Iterator[Step]:
        """A posterior's density still has its variable, but its family's arguments are now numbers."""
        for result in self.symbolic.results:
            match result.statement:
                case Rel((_, Call(family, args)), ("~",)) if names(*args) and set(names(*args)) <= self.values.keys():
                    filled = tuple(
                        Keyword(arg.name, _shown(self.value_of(arg.value)))
                        if isinstance(arg, Keyword)
                        else _shown(self.value_of(arg))
                        for arg in args
                    )
                    yield Step(say("{}, this is {}.", self.opening(names(*args)), Call(family, filled)))


def _statistics(root: Node) -> Iterator[Node]:
    """The outermost parts that are read off a sample."""
    named = isinstance(root, Alias) and any(isinstance(part, Over | Indexed) for part in walk(root))
    if named or isinstance(root, Over | Indexed):
        yield root
    else:
        for child in root.children():
            yield from _statistics(child)


def _exactly(given: Any) -> Node:
    return Group("[]", tuple(map(node, given))) if isinstance(given, tuple) else node(given)


def _typed(number: Any) -> Node:
    """A datum as it was most likely written: 0.25, but 1/3."""
    exact = as_fraction(number)
    written = decimal(exact, 17)
    return node(exact) if exact.denominator == 1 else written if literal(written) == exact else as_node(exact)


def _shown(number: Fraction | float, working: bool = False, rounded: bool = True) -> Node:
    if isinstance(number, float):
        return (INFINITY if number > 0 else -INFINITY) if abs(number) == float("inf") else decimal(number, _DIGITS)
    if not rounded:
        return _typed(number) if literal(_typed(number)) == number else Name("")
    short = decimal(number, _DIGITS)
    if number.denominator != 1 and literal(short) == number and (working or number.denominator > 20):
        return short
    return as_node(number, _DIGITS)


def _chain(sides: list[Node], number: Fraction | float) -> Rel:
    """The sides, then the exact value where it is short, then the decimal."""
    shown = _shown(number)
    is_exact = isinstance(number, Fraction) and literal(shown) == number
    terms = [side for k, side in enumerate(sides) if side not in sides[:k] and (k == 0 or side != shown)]
    if not is_exact:
        whole = isinstance(number, float) and (number.is_integer() or abs(number) == float("inf"))
        return Rel((*terms, shown), (*"=" * (len(terms) - 1), "=" if whole else "≈"))
    chain = equal(*terms, shown)
    return chain if shown == decimal(number, _DIGITS) else with_decimal(chain, number)


def _number(result: Result, shown: Mapping[str, Node]) -> Node | None:
    if result.name in shown:
        return shown[result.name]
    if result.bounds or isinstance(result.formula, Group):
        return Group("[]" if result.bounds else "()", tuple(shown[name] for name in parts_of(result)))
    return None
