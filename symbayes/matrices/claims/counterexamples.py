"""Tries a claim on small whole numbers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice, product

from symbayes.derivation.result import Counterexample, Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.matrices.claims.finite_laws import FiniteLaw, with_finite_law
from symbayes.matrices.context import Context
from symbayes.model.matrices.draws import Drawer, flattened, unflattened
from symbayes.model.matrices.model import MatrixModel
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, as_node
from symbayes.syntax.evaluation.matrices import cases, holds, value
from symbayes.syntax.matrices import Shape
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Call, IndexRange, Name, Node, Operator, Text, equal, node
from symbayes.syntax.walk import has_operator, literal, names, outermost, rewrite

_LARGEST = 6  # dimension that is worked with
_SIZES, _DRAWS, _GENERAL_DRAWS = 40, 12, 3


class Search:
    """The claim is tried as typed. Where it is about laws or estimates, it is tried as `worked` out by the `steps`."""

    def __init__(
        self, context: Context, claim: Node, worked: Node, conditions: Sequence[Node], steps: Sequence[Step] = ()
    ) -> None:
        self.model, self.claim, self.conditions = context.model, claim, tuple(conditions)
        is_typed = not (self.model.laws or self.model.log_likelihoods or self.model.objective)
        self.tried, self.steps = (claim, ()) if is_typed else (worked, steps)
        self.drawer = Drawer(self.model, conditions, integers=True)
        sizes = (size for shape in self.model.shapes.values() for size in shape)
        ends = (span.high for span in self.model.samples.values())
        self.numbers = sorted({number for each in (*sizes, *ends) if (number := literal(each)) and number > 1})
        self.is_small = max(self.numbers, default=0) <= _LARGEST
        averaged = names(*outermost(self.tried, (Operator,)), *filter(has_operator, self.model.facts))
        self.random = [name for name in averaged if name in self.model.random] if has_operator(self.tried) else []

    def _truth(self, env: Environment) -> bool | None:
        """None where it has no value."""
        with suppress(Undefined):
            return all(truth for _, truth in cases(self.tried, env))
        return None

    def _with_law(self, drawer: Drawer, env: Environment | None) -> Environment | None:
        is_needed = self.random or any(map(has_operator, self.model.facts))
        return with_finite_law(drawer, env) if env and is_needed else env

    @cached_property
    def _general(self) -> list[tuple[Environment, bool | None]]:
        """At unequal dimensions and with no special values."""
        drawer = Drawer(self.model, self.conditions)
        drawn = islice(drawer.environments(), _GENERAL_DRAWS * self.is_small)
        return [(own, self._truth(own)) for env in drawn if (own := self._with_law(drawer, env))]

    @property
    def fails_in_general(self) -> bool:
        return any(truth is False for _, truth in self._general)

    def unmet(self) -> tuple[Node, ...]:
        """What is assumed or needed of the matrices' ranks, if no draw met it. A proof would then say nothing."""
        facts = tuple(each for each in self.model.facts if isinstance(each, Call))
        ranks = (*facts, *self.conditions)
        if self._general or not ranks:
            return ()
        kept = facts if not self.conditions else tuple(each for each in self.model.facts if not has_operator(each))
        smaller = {number: at + 2 for at, number in enumerate(self.numbers)} if not self.is_small else {}
        model = _resized(replace(self.model, facts=(*kept, *self.conditions), laws=()), smaller)
        return () if next(Drawer(model).environments(), None) else ranks

    def refutation(self) -> Solution | None:
        general = (env for env, truth in self._general if truth is False)
        found = next((env for env in self._small() if self._truth(env) is False), None) or next(general, None)
        return self._shown(self._shrunk(found)) if found and self._meets_all(found) else None

    def _small(self) -> Iterator[Environment]:
        drawer = self.drawer
        sizes = (*drawer.dimensions, *drawer.counts)
        tuples = sorted(product((1, 2, 3), repeat=min(len(sizes), 7)), key=lambda each: (3 in each, sum(each)))
        tuples = tuples if len(tuples) <= _SIZES else [*tuples[: _SIZES - 2], (2,) * 7, (3,) * 7]
        for own in tuples * self.is_small:
            start = Environment({name: own[at % 7] for at, name in enumerate(sizes)})
            failures = 0
            for _ in range(max(_DRAWS, 120 // len(tuples))):
                if (env := drawer.redrawn(drawer.names, start)) is None and (failures := failures + 1) > 2:
                    break
                if env := self._with_law(drawer, env):
                    yield env

    def _shrunk(self, env: Environment) -> Environment:
        """With as many entries 0 or 1 as can be."""
        for name in (each for each in self._shown_names if each not in self.random):
            for at in range(len(flattened(env.values[name]))):
                for number in (Fraction(0), Fraction(1)):
                    column = flattened(old := env.values[name]).copy()
                    if column[at, 0] == number:
                        break
                    column[at, 0] = number
                    other = env.given({name: unflattened(column, old)})
                    if self._truth(other) is False and self._meets_all(other):
                        env = other
                        break
        return env

    def _meets_all(self, env: Environment) -> bool:
        outcomes = env.measure.environments(env) if isinstance(env.measure, FiniteLaw) else [env]
        with suppress(Unevaluable):
            return all(holds(condition, each) for each in outcomes for condition in self.drawer.conditions)
        return False

    @cached_property
    def _shown_names(self) -> list[str]:
        used = {*names(self.claim, self.tried, *self.drawer.conditions)} - {
            name for law in self.model.laws for name in law.names if name not in names(self.tried)
        }
        return [name for name in self.drawer.names if name in used]

    def _shown(self, env: Environment) -> Solution:
        env, _ = next(pair for pair in cases(self.tried, env) if not pair[1])
        law = env.measure if isinstance(env.measure, FiniteLaw) else None
        outside = names(rewrite(self.tried, lambda part: node(0) if isinstance(part, Operator) else part))
        own = [name for name in self._shown_names if name in outside or not (law and name in law.names)]
        sizes = [name for name in env.values if name not in self.drawer.names]
        values: list[tuple[Node, Node]] = [(Name(name), as_node(env.values[name])) for name in (*sizes, *own)]
        steps = [*self.steps, Step(say("Take {}.", listed(equal(*pair) for pair in values)))] if values else []
        if law:
            values += law.masses()
            steps.append(Step(say("Take these outcomes, and no others."), figure=law.table()))
        sides = [as_node(value(side, env)) for side in self.tried.children()]
        for opening, shown, number in zip(("Then {}.", "And {}."), self.claim.children(), sides, strict=False):
            steps += [Step(say(opening, equal(shown, number)))] * bool(names(shown))
        if isinstance(self.claim, Call):
            sides.append(Text(f"not {self.claim.name}"))
        steps.append(Step(say("So the claim is false.")))
        example = Counterexample(tuple(values), *sides)
        result = Result("", Status.REFUTED, self.claim, counterexample=example)
        matrices = [Name(each) for each in own if law and each in law.names and self.model.shapes[each].is_matrix]
        if matrices:
            result = replace(result, reason=say("Here {} is random. If it is not, assume it constant.", matrices[0]))
        return Solution((), (result,), tuple(steps))


def _resized(model: MatrixModel, smaller: Mapping[Fraction, int]) -> MatrixModel:
    """With large dimensions made small, in the same order."""

    def size(part: Node) -> Node:
        return node(smaller[number]) if (number := literal(part)) in smaller and number else part

    def within(part: Node) -> Node:
        is_sized = isinstance(part, Call) and part.name in ("identity", "ones", "zeros")
        return part.map(size) if is_sized or isinstance(part, IndexRange) else part

    return replace(
        model,
        shapes={name: Shape(*map(size, shape)) for name, shape in model.shapes.items()},
        samples={name: span.map(size) for name, span in model.samples.items()},
        facts=tuple(rewrite(each, within) for each in model.facts),
    )
