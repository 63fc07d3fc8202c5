"""A true formula, and the small data on which answers are held against it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import Literal, NamedTuple

from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import Facts, sign
from symbayes.errors import LimitError
from symbayes.language.problem import Data, Problem
from symbayes.limits import LIMITS, within
from symbayes.notation.bridge import to_sympy
from symbayes.notation.evaluation import MP, Undefined, Unevaluable, Value, World, as_node, close, holds, real, value
from symbayes.notation.evaluation.evaluator import switches, tolerance
from symbayes.notation.tree import Name, Node, Over, node, relation
from symbayes.notation.walk import names, walk
from symbayes.steps.result import Counterexample
from symbayes.worlds.data import trials

_FIRST, _MANY = 2, 14  # trials before a proof is tried, and in place of one
_RESOLUTION_BITS = 70  # a part much smaller or larger than this could hide from 50 digits
_PROOF_SHARE = 1 / 3  # of an answer's time


class Trial(NamedTuple):
    world: World
    truth: Value


@dataclass(frozen=True, slots=True)
class Comparison:
    outcome: Literal["same", "different", "unsure"]
    proved: bool = False
    witness: Counterexample | None = None


class Reference:
    """Trials are kept only as finished tuples, so that an answer cut short leaves nothing half made for the next."""

    def __init__(self, problem: Problem, truth: Node, conditions: tuple[Node, ...], fixed: Data) -> None:
        self.problem, self.truth, self.conditions, self.fixed = problem, truth, conditions, fixed
        self.is_constant = self.is_fixed(truth)

    @cached_property
    def first(self) -> tuple[Trial, ...]:
        return self._trials(_FIRST)

    @cached_property
    def many(self) -> tuple[Trial, ...]:
        return (*self._trials(_MANY), *self._on_each_branch(self.truth))

    @cached_property
    def facts(self) -> Facts:
        model = self.problem.model
        stated = self.problem.facts if model is None else model.facts()
        return Facts.of((*stated, *self.conditions), self.problem.scope.samples.values())

    def compare(self, answer: Node) -> Comparison:
        defined, difference = self._tried(answer, self.first)
        if difference:
            return difference
        if defined and self.is_constant and self.is_fixed(answer):
            world, truth = self.first[0]
            if type(truth) is type(value(answer, world)) is Fraction:
                return Comparison("same", proved=True)
        if defined and self._proves(answer):
            return Comparison("same", proved=True)
        everywhere = (*self.many, *self._on_each_branch(answer))
        defined, difference = self._tried(answer, everywhere)
        if difference:
            return difference
        is_thorough = 4 * defined > len(everywhere) and self._is_resolved(answer, everywhere)
        return Comparison("same" if is_thorough else "unsure")

    def is_fixed(self, formula: Node) -> bool:
        return all(name in self.fixed for name in names(formula))

    def _trials(self, count: int, *further: Node) -> tuple[Trial, ...]:
        found = []
        worlds = trials(self.problem, (*self.conditions, *further), also=names(self.truth), fixed=self.fixed)
        for world in islice(worlds, 3 * count):
            with suppress(Undefined):
                found.append(Trial(world, value(self.truth, world)))
            if len(found) == count:
                break
        return tuple(found)

    def _on_each_branch(self, formula: Node) -> tuple[Trial, ...]:
        """Data on both sides of every min, max, absolute value and condition."""
        sides = (relation(gap, op, 0) for gap in self._switches(formula) for op in "<>")
        return tuple(chain.from_iterable(self._trials(2, side) for side in sides))

    def _switches(self, formula: Node) -> list[Node]:
        """Those that depend on the data: every sample takes both sides of `i < j`."""
        indices = {part.span.index for part in walk(formula) if isinstance(part, Over)}
        return [gap for gap in dict.fromkeys(switches(formula)) if not indices.issuperset(names(gap))]

    def _tried(self, answer: Node, tried: Iterable[Trial]) -> tuple[int, Comparison | None]:
        """On how many trials the answer has the true value, and the first on which it has another."""
        agreed = 0
        for world, truth in tried:
            given = value_or_none(answer, world)
            if given is None:
                continue
            if given == truth or close(given, truth, max(tolerance(answer, world), tolerance(self.truth, world))):
                agreed += 1
                continue
            exact = type(given) is type(truth) is Fraction
            return agreed, Comparison("different", exact, witness(world, (answer, self.truth), given, truth))
        return agreed, None

    def _proves(self, answer: Node) -> bool:
        sides = [with_values(side, World(self.fixed)) if self.fixed else side for side in (answer, self.truth)]
        try:
            return within(LIMITS.answer_seconds * _PROOF_SHARE, lambda: provably_equal(*sides, facts=self.facts))
        except (TimeoutError, LimitError):
            return False

    def _is_resolved(self, answer: Node, tried: Sequence[Trial]) -> bool:
        """Whether trials can vouch for it: they took each of its branches, and could see each of its parts."""
        own = set(walk(self.truth))
        for gap in set(self._switches(answer)) - set(self._switches(self.truth)):
            unseen = any(all(holds(relation(gap, op, 0), world) for world, _ in tried) for op in ("<=", ">="))
            if unseen and not sign(to_sympy(gap), self.facts).side:
                return False
        parts = [part for part in walk(answer) if part not in own]
        sizes = (value_or_none(part, tried[0].world, lenient=True) for part in parts)
        return all(abs(MP.mag(real(size))) < _RESOLUTION_BITS for size in sizes if size and not isinstance(size, bool))


def value_or_none(formula: Node, world: World, lenient: bool = False) -> Value | None:
    """None where it is undefined. What merely cannot be computed raises Unevaluable, unless `lenient`."""
    try:
        return value(formula, world)
    except Undefined as error:
        if isinstance(error, Unevaluable) and not lenient:
            raise
        return None


def witness(world: World, formulas: Iterable[Node], given: Value, truth: Value) -> Counterexample:
    shown = [name for name in names(*formulas) if name in world.values]
    digits = next((k for k in (6, 12, 24) if as_node(given, k) != as_node(truth, k)), 45)
    values = tuple((Name(name), as_node(world.values[name])) for name in shown)
    return Counterexample(values, as_node(given, digits), as_node(truth, digits))


def with_values(formula: Node, world: World) -> Node:
    """With each name and statistic that has an exact value in `world` replaced by it."""
    if isinstance(formula, Name | Over) and type(found := value_or_none(formula, world, lenient=True)) is Fraction:
        return node(found)
    return formula.map(lambda child: with_values(child, world))
