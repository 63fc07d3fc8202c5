"""Ends a derivation by putting the problem's own data in."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Cue, Step
from symbayes.errors import NoEstimate
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.long_samples import is_on_disk
from symbayes.model.optimisation import worded
from symbayes.model.problem import Estimate, Goal, Problem
from symbayes.numeric.exact import MOST_EXACT, Exact, as_fraction, count
from symbayes.numeric.refusals import ConditionFails, Inaccurate, NoValue
from symbayes.numeric.settling import in_floats, settle
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import NO_ESTIMATE, Task, is_computable, missing, parts_of, task_of, with_given_statistics
from symbayes.syntax.decimals import decimal, with_decimal
from symbayes.syntax.evaluation import MP, Number, as_node
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.records import formulas_in, with_formulas
from symbayes.syntax.tree import (
    INFINITY,
    Alias,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    Keyword,
    Logic,
    Name,
    Neg,
    Node,
    Num,
    Reduction,
    Rel,
    Text,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import literal, names, outermost, substitute, walk, without_aliases

_MOST_SHOWN = 12
_DIGITS = 6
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
            return self.tabled() or replace(symbolic, steps=(*symbolic.steps, *self.laws()))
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
        shown = {name: _shown(number) for name, number in numbers.items()}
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
                _chain([result.subject], numbers[result.name])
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
                parts.append(equal(Name(name), _typed(each)))
            elif len(each) > _MOST_SHOWN:
                parts.append(say("the {} values of {}", f"{len(each):,}", Name(name)))
            else:
                parts.append(equal(Name(name), Group("()", tuple(map(_typed, each)))))
        parts += (equal(statistic, _typed(each)) for statistic, each in self.problem.summaries.items())
        return say("With {}", listed(parts)) if parts else say("As the problem stands")

    def substituted(self, numbers: Mapping[str, Number]) -> Iterator[Step]:
        """The statistics that a formula uses, then the formula with their values in."""
        samples = self.problem.scope.samples
        known: dict[Node, Node] = {
            Name(name): _typed(each) for name, each in self.values.items() if name not in samples
        }
        data = self.exact.values if self.exact else {}
        pinned = tuple(equal(Name(name), _exactly(each)) for name, each in data.items())  # the claims' conditions
        opening = self.opening()
        rounded: set[Node] = set()  # statistics whose shown value is not exact, and so cannot be put in
        parts = [
            (result.label if name == result.name else formula, formula, numbers[name])
            for result in self.symbolic.results
            for name, formula in parts_of(result).items()
            if not isinstance(result.formula, Rel | Logic)
        ]
        for region in (each.formula for each in self.symbolic.results if isinstance(each.formula, Rel | Logic)):
            compared = (side for part in outermost(region, (Rel,)) for side in part.children() if literal(side) is None)
            parts += ((side, side, self.value_of(side)) for side in dict.fromkeys(compared))
        meanings = {without_aliases(formula) for _, formula, _ in parts}
        parts.sort(key=lambda part: len(meanings.intersection(walk(without_aliases(part[1])))))  # b before a = ȳ − b t̄

        def learn(formula: Node, number: Number) -> None:
            shown = known[without_aliases(formula)] = _shown(number)
            rounded.update([without_aliases(formula)] * (literal(shown) != number))

        for subject, formula, number in parts:
            bare = without_aliases(formula)
            used = {without_aliases(each): each for each in _statistics(formula, bare)}
            found = []
            for statistic in (each for meaning, each in used.items() if meaning not in known and meaning != bare):
                learn(statistic, own := self.value_of(statistic))
                found.append(Rel((statistic, _shown(own)), ("≈" if without_aliases(statistic) in rounded else "=",)))
            sides = [subject, *([formula] if bare in used else [self.filled(bare, known)] * rounded.isdisjoint(used))]
            reason = say("{}, we have {}, so:", opening, listed(found)) if found else say("{}:", opening)
            if self.problem.summaries:  # no one sample could be pinned for a claim
                yield Step(say("{} {}.", reason, _chain(sides, number)), cue=Cue.ON_SUMMARIES)
            else:
                yield Step(reason, _chain(sides, number), pinned, cue=Cue.ON_DATA)
            learn(formula, number)

    def filled(self, formula: Node, known: Mapping[Node, Node]) -> Node:
        """With the values put in, the arguments of laws and of Γ worked out, and only the case that holds."""

        def worked(argument: Node) -> Node:
            if isinstance(argument, Keyword):
                return argument.map(worked)
            if names(argument) or literal(argument) is not None:
                return argument
            number = self.value_of(argument)
            return short if literal(short := _shown(number)) == number else argument

        def settled(part: Node) -> Node:
            match part:
                case Choice(then, condition, otherwise) if self.exact and not names(condition):
                    return settled(otherwise if self.exact.failure(condition) else then)
                case Call(name) if name in FAMILIES or name == "gamma":
                    return part.map(worked)
            return part.map(settled)

        return settled(substitute(formula, known))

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

    def laws(self) -> Iterator[Step]:
        """A posterior's density still has its variable, but its family's arguments are now numbers."""

        def filled(argument: Node) -> Node:
            return argument.map(filled) if isinstance(argument, Keyword) else _shown(self.value_of(argument))

        for result in self.symbolic.results:
            match result.statement:
                case Rel((_, Call() as law), ("~",)) if names(law) and self.values.keys() >= set(names(law)):
                    yield Step(say("{}, this is {}.", self.opening(names(law)), law.map(filled)), cue=Cue.ON_DATA)
            if result.law and self.problem.scope.points & self.values.keys() and result.law.names[0] not in self.values:
                yield Step(say("For a value of {}, give data for {}.", result.label, result.law.variable))


def _statistics(root: Node, whole: Node) -> Iterator[Node]:
    """The outermost parts that are read off a sample. The name of the `whole` formula is not one, unless it is x̄."""
    if isinstance(root, Alias) and not isinstance(root.meaning, Reduction) and without_aliases(root) == whole:
        root = root.meaning
    named = isinstance(root, Alias) and any(isinstance(part, Reduction | Indexed) for part in walk(root))
    if named or _is_from_summaries(root) or isinstance(root, Reduction | Indexed):
        yield root
    else:
        for child in root.children():
            yield from _statistics(child, whole)


def _is_from_summaries(part: Node) -> bool:
    """Whether it is a statistic such as s that follows from stated ones, and has no other short name in it."""
    if not isinstance(part, Alias) or literal(part.meaning) is not None:
        return False
    first, *inner = (each.shown for each in walk(part) if isinstance(each, Alias))
    has_sample = any(isinstance(each, Indexed) for shown in (first, *inner) for each in walk(shown))
    return has_sample and not any(isinstance(each, Name) for each in inner)


def _exactly(given: Any) -> Node:
    return Group("[]", tuple(map(node, given))) if isinstance(given, tuple) else node(given)


def _typed(number: Any) -> Node:
    """A datum as it was most likely written: 0.25, but 1/3."""
    exact = as_fraction(number)
    written = decimal(exact, 17)
    return node(exact) if exact.denominator == 1 else written if literal(written) == exact else as_node(exact)


def _shown(number: Number) -> Node:
    """A short fraction or decimal exactly, and any other number rounded."""
    if not isinstance(number, Fraction) and abs(number) == float("inf"):
        return INFINITY if number > 0 else -INFINITY
    if not isinstance(number, Fraction | float):
        power = int(MP.floor(MP.log10(abs(number))))
        return decimal(float(number / MP.mpf(10) ** power), _DIGITS) * node(10) ** node(power)
    if isinstance(number, Fraction) and number.denominator == 1 and abs(number) < 10**15:
        return node(number)
    short = decimal(number, _DIGITS)
    if isinstance(number, float):
        return short
    simple = abs(number) < 1 and number.denominator <= 20
    return short if number.denominator >= 10_000 or (literal(short) == number and not simple) else as_node(number)


def _chain(sides: list[Node], number: Number) -> Rel:
    """The sides, then the exact value where it is short, then the decimal."""
    shown = _shown(number)
    is_exact = isinstance(number, Fraction) and literal(shown) == number
    terms = [side for k, side in enumerate(sides) if side not in sides[:k] and (k == 0 or side != shown)]
    if not is_exact:
        whole = isinstance(number, float) and (number.is_integer() or abs(number) == float("inf"))
        return Rel((*terms, shown), (*"=" * (len(terms) - 1), "=" if whole else "≈"))
    chain = equal(*terms, shown)
    return chain if isinstance(shown.operand if isinstance(shown, Neg) else shown, Num) else with_decimal(chain, number)


def _as_entry(number: Number) -> Node:
    """Of a table: a fraction has its decimal beside it."""
    shown = _shown(number)
    return with_decimal(Rel((shown,), ()), number) if isinstance(shown, Div) else shown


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
