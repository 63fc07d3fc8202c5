"""A formula by cases, tried in every stretch between the places where it or the answer changes case."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice, pairwise
from math import ceil, floor
from typing import Literal, TypeAlias

from symbayes.errors import LimitError
from symbayes.grading.answers.numbers import decimals, significant_digits
from symbayes.grading.answers.precision import precise_value, value_or_none
from symbayes.grading.answers.reference import Comparison, Example, Reference
from symbayes.model.problem import Data, Problem
from symbayes.model.trials import numeric_facts
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import MP, Environment, Undefined, Value, holds, real
from symbayes.syntax.evaluation.comparing import last_place
from symbayes.syntax.evaluation.evaluator import switches
from symbayes.syntax.evaluation.numbers import exact
from symbayes.syntax.evaluation.solutions import solutions
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import without_membership
from symbayes.syntax.tree import INFINITY, UNSTATED, ZERO, Alias, Call, Choice, Name, Node, Num, Rel, call, equal
from symbayes.syntax.walk import has_cases, literal, mentions, names, rewrite, substitute, walk, without_aliases

Kind: TypeAlias = Literal["density", "mass", "probability", "mean"]

_SETTINGS = 4  # of the constants, at each of which the points are swept
_SHARES = (Fraction(3, 11), Fraction(10, 13))  # of the way from one edge to the next
_BEYOND = (Fraction(2, 7), Fraction(16, 13), Fraction(37, 11))  # the last edge
_STEPS = range(-2, 10)  # of a staircase
_HAIR = Fraction(1, 10**14)


@dataclass(frozen=True, slots=True)
class Shape:
    """What a formula gives, and the names of the points at which it gives that."""

    kind: Kind
    points: tuple[str, ...]

    def is_main(self, truth: Value) -> bool:
        """Whether an answer must state this value, as it need not state the 0 of a density or the 1 of a cdf."""
        return self.kind == "mean" or (truth != 0 and (self.kind != "probability" or truth != 1))


class ByCases(Reference):
    def __init__(self, problem: Problem, truth: Node, conditions: tuple[Node, ...], fixed: Data, shape: Shape) -> None:
        super().__init__(problem, truth, conditions, fixed)
        self.shape, self.points = shape, [name for name in shape.points if name not in fixed]

    @cached_property
    def first(self) -> tuple[Example, ...]:
        return self.many[:2]

    @cached_property
    def on_data(self) -> tuple[Example, ...]:
        return self.first

    @cached_property
    def many(self) -> tuple[Example, ...]:
        lines = islice(self._lines(self.truth), 2)
        return tuple(each for line in lines for each in self._examples(line) if self.shape.is_main(each.truth))

    @cached_property
    def telling(self) -> tuple[Example, ...]:
        """Two from each case."""
        by_case: dict[Node, list[Example]] = {}
        for each in self.many:
            by_case.setdefault(case_at(self.truth, each.env), []).append(each)
        return tuple(each for own in by_case.values() for each in (own[0], own[-1]))

    def examples(self, answer: Node) -> Iterator[Example]:
        return (each for line in self._lines(answer) for each in self._examples(line))

    def compare(self, answer: Node) -> Comparison:
        """An answer with no cases speaks only of where the truth is neither 0 nor 1."""
        if plain(answer) == plain(self.truth):
            return Comparison("same", proved=True)
        filled, says_where = substitute(answer, {UNSTATED: ZERO}), has_cases(answer)
        agreed, is_sure = [], True
        for line in self._lines(answer):
            examples = list(self._examples(line))
            if says_where and self.points and not any(value_or_none(filled, env, lenient=True) for env in line):
                # It leaves out these constants altogether, which is no claim about them.
                is_sure = is_sure and not any(self.shape.is_main(each.truth) for each in examples)
                continue
            is_sure = is_sure and not (says_where and self._goes_beyond(filled, line))
            for example in sorted(examples, key=lambda each: -abs(real(each.truth))):  # a far tail is no witness
                is_main, is_stated = self.shape.is_main(example.truth), case_at(answer, example.env) != UNSTATED
                if not (is_main or (says_where and is_stated)):
                    continue
                count, difference = 0, None
                with suppress(LimitError):
                    count, difference = self._tried(filled, (example,))
                if difference and (is_stated or self.shape.kind != "mean") and not _is_rounded(filled, example):
                    return difference
                is_sure = is_sure and not difference and bool(count or not is_main)
                agreed += [example.env] * (count and is_main)
        if not (is_sure and self._hides_nothing(filled, agreed) and self._finds_its_edges(answer)):
            return Comparison("unsure")
        cases = {case_at(self.truth, env) for env in agreed}
        return Comparison("same", not says_where and cases == {without_aliases(answer)})

    def _finds_its_edges(self, answer: Node) -> bool:
        """A condition that was never seen to change may hold on a sliver that the sweep has missed."""
        envs = [env for env, _ in islice(self._small, _SETTINGS)]

        def changes(gap: Node) -> bool:
            return any(_zeros(gap, name, env) for env in envs for name in names(gap) if self._is_free(name, env))

        own = (gap for gap in _edges_of(answer) - _edges_of(self.truth) if not self.is_fixed(gap))
        return all(changes(gap) or self._keeps_its_sign(gap) for gap in own)

    def _goes_beyond(self, answer: Node, line: Sequence[Environment]) -> bool:
        """Whether it has weight at a point where the truth is not known, being outside the result's conditions."""
        bounds = [each for each in self.conditions if mentions(each, self.points) and not is_wholeness(each)]
        outside = (env for env in line if not all(holds(each, env) for each in bounds))
        return self.shape.kind != "probability" and any(value_or_none(answer, env, lenient=True) for env in outside)

    def _examples(self, line: Sequence[Environment]) -> Iterator[Example]:
        facts = [fact for fact in self._facts if mentions(fact, self.points)]
        return self._where_defined(env for env in line if all(holds(fact, env) for fact in facts))

    @cached_property
    def _facts(self) -> list[Node]:
        """Those that do not speak of a sample, unless the truth does."""
        unused = self.problem.scope.samples.keys() - set(names(self.truth))
        return [fact for fact in (*numeric_facts(self.problem), *self.conditions) if not mentions(fact, unused)]

    def _lines(self, answer: Node) -> Iterator[list[Environment]]:
        """For each setting of the constants, the points in every stretch."""
        both = (self.truth, answer)
        usual = [env for env, _ in (*islice(self._small, _SETTINGS), *self.large[:1])]
        for place, env in enumerate(usual):
            others = [name for name in names(*_edges_of(*both)) if name not in self.points and self._is_free(name, env)]
            moved = (each for name in others * (place < 2) for each in self._along(name, env, both))
            for setting in (env, *filter(self._is_allowed, moved)):
                line = [setting]
                for name in self.points:
                    line = [each for start in line for each in self._along(name, start, both)]
                yield line

    def _is_free(self, name: str, env: Environment) -> bool:
        return name not in self.fixed and isinstance(env.values.get(name), Fraction | MP.mpf)

    def _is_allowed(self, env: Environment) -> bool:
        sizes = (env.values.get(name, 1) for name in names(*self.problem.scope.samples.values()))
        facts = (fact for fact in self._facts if not mentions(fact, self.points))
        return all(size >= 1 and size % 1 == 0 for size in sizes) and all(holds(fact, env) for fact in facts)

    def _along(self, name: str, env: Environment, formulas: tuple[Node, ...]) -> list[Environment]:
        bounds = (each for each in self.conditions if not is_wholeness(each))
        zeros = (zero for gap in _edges_of(*formulas, *bounds) for zero in _zeros(gap, name, env))
        edges = sorted({Fraction(0), *zeros})
        edges = [edges[0], *(high for low, high in pairwise(edges) if high - low > _HAIR)]
        places = [low + share * (high - low) for low, high in pairwise(edges) for share in _SHARES]
        places += (end + way * step for end, way in ((edges[0], -1), (edges[-1], 1)) for step in _BEYOND)
        if counts := self._counts(name):
            near = [env.given({name: each}) for each in (*edges, *places)]
            found = (value_or_none(counts[0], each, lenient=True) for each in near)
            steps = {step(exact(each)) for each in found if each is not None for step in (floor, ceil)}
            steps |= {k + way for k in steps for way in (-1, 1)}
            places = [zero for k in sorted(steps) for zero in _zeros(counts[0] - k, name, env)]
        elif name in self.points:
            places += (edge for edge in edges if self._jumps(name, edge, env))
        else:
            places = places[::2] + [Fraction(ceil(each)) for each in places[-2:]]
        return [env.given({name: each}) for each in dict.fromkeys(places)]

    def _counts(self, name: str) -> list[Node]:
        """What must be a whole number for the truth to be asked about: k, or n t for the mean of n counts."""
        own = conjuncts(self.truth.condition) if isinstance(self.truth, Choice) and self.shape.kind == "mass" else ()
        wholes = (each for each in (*self._facts, *own) if is_wholeness(each))
        counts = (next(part for part in walk(each) if isinstance(part, Call)).args[0] for each in wholes)
        return [each for each in counts if mentions(each, (name,))]

    def _jumps(self, name: str, edge: Fraction, env: Environment) -> bool:
        """Only there does the value on an edge matter."""
        if self.shape.kind == "density":
            return False
        near = [value_or_none(self.truth, env.given({name: edge + k * _HAIR}), lenient=True) for k in (-1, 0, 1)]
        return None not in near and max(map(real, near)) - min(map(real, near)) > 1e-3 ** (
            1 + (self.shape.kind == "mass")
        )


def is_wholeness(fact: Node) -> bool:
    match fact:
        case Call("integer"):
            return True
        case Rel((Call("mod", (_, unit)), rest), ("=",)):
            return (literal(unit), literal(rest)) == (1, 0)
    return False


def case_at(formula: Node, env: Environment) -> Node:
    """The case that is taken."""
    while isinstance(formula, Choice | Alias):
        if isinstance(formula, Alias):
            formula = formula.meaning
        else:
            formula = formula.then if holds(formula.condition, env) else formula.otherwise
    return formula


def _edges_of(*formulas: Node) -> set[Node]:
    """The gaps that vanish where a formula changes case, and at the first steps of each staircase."""
    plain = [rewrite(without_aliases(each), without_membership) for each in formulas]
    stairs = (
        part for each in plain for part in walk(each) if isinstance(part, Call) and part.name in ("floor", "ceil")
    )
    gaps = {*(gap for each in plain for gap in switches(each)), *(part.args[0] - k for part in stairs for k in _STEPS)}
    return {
        gap for gap in gaps if not any(part == INFINITY or getattr(part, "name", "") == "mod" for part in walk(gap))
    }


def _zeros(gap: Node, name: str, env: Environment) -> list[Fraction]:
    with suppress(Undefined, LimitError):
        if mentions(gap, (name,)) and (found := list(islice(solutions(equal(gap, 0), Name(name), env), 8))):
            return [exact(each) for each in found if abs(each) < 10**9]
    return []


def _is_rounded(answer: Node, example: Example) -> bool:
    """Whether rounding its decimals, in a formula or at the end of a range, accounts for its error here."""
    env, truth = example
    slack, given = real(0), precise_value(answer, env)
    for number in (each for each in decimals(answer) if significant_digits(each) > 1):
        nudged = (substitute(answer, {number: Num(number.value + way * last_place(number) / 2)}) for way in (-1, 1))
        moved = (value_or_none(each, env, lenient=True) for each in nudged)
        slack += max((abs(real(each) - real(given)) for each in moved if each is not None), default=0)
    return bool(slack) and abs(real(given) - real(truth)) <= slack * 1.01


def whole_points(shape: Shape) -> tuple[Node, ...]:
    return tuple(call("integer", Name(name)) for name in shape.points)
