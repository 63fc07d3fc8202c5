"""The trials of a formula in vectors and matrices, for its symptoms."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache

from symbayes.grading.answers.matrices.comparing import true_values
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.reference import Example
from symbayes.grading.answers.symptoms.bench import TOLERANCE, Bench
from symbayes.syntax.evaluation import Environment, Number, Undefined, Value
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import cases, value
from symbayes.syntax.tree import IndexRange, Node
from symbayes.syntax.walk import mentions


class MatrixBench(Bench):
    key: MatrixKey

    def __init__(self, key: MatrixKey, truth: Node) -> None:
        self.key, self.truth = key, truth

    @cached_property
    def examples(self) -> tuple[Example, ...]:
        return tuple(Example(*each) for each in true_values(self.key, self.truth))

    @cached_property
    def sizes(self) -> Collection[str]:
        drawer = self.key.trials.drawer()
        return [name for name in drawer.counts if name not in drawer.dimensions]

    @property
    def rows(self) -> Mapping[str, IndexRange]:
        samples = self.key.model.samples
        return {name: span for name, span in samples.items() if span.index == "i" and mentions(span, self.sizes)}

    @cached_property
    def fixed(self) -> Collection[str]:
        """Dimensions, indices, and variables whose law may bound them."""
        drawer, model = self.key.trials.drawer(), self.key.model
        bounded = (name for law in model.laws if law.scalar and law.scalar.support for name in law.names)
        indices = (span.index for span in model.samples.values())
        return {*drawer.dimensions, *bounded, *indices, *self.key.scope.held, *self.key.data}

    @property
    def is_result(self) -> bool:
        return False

    def _value(self, formula: Node, env: Environment) -> Value | None:
        with suppress(Undefined):
            return value(formula, env)
        return None

    def given(self, answer: Node, example: Example) -> Value | None:
        return self.value(answer, example.env)

    def agree(self, first: Value, second: Value) -> bool:
        return la.agree(first, second, TOLERANCE)

    def distance(self, first: Value, second: Value = None) -> Number:
        return la.largest(first if second is None else la.subtracted(first, second))

    def allows(self, env: Environment, used: Collection[str]) -> bool:
        facts = (*self.key.model.assumptions, *map(self.key.trials.explained, self.key.conditions))
        return all(holds for fact in facts for _, holds in cases(fact, env))


@lru_cache(maxsize=64)
def bench_of(key: MatrixKey, truth: Node) -> MatrixBench:
    return MatrixBench(key, truth)
