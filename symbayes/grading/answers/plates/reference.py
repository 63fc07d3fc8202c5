"""A true formula with free indices, and the small data on which answers are held against it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import islice

from symbayes.algebra.nested_sums import provably_equal_arrays
from symbayes.errors import LimitError
from symbayes.grading.answers.reference import Comparison, Example, Reference, binds
from symbayes.grading.extremes import STAIRS
from symbayes.model.problem import Problem
from symbayes.model.trials import Replay
from symbayes.syntax.evaluation import Environment, Undefined, Value, holds, real, value
from symbayes.syntax.evaluation.evaluator import bound_value, switches
from symbayes.syntax.relations import elementary
from symbayes.syntax.tree import Call, IndexRange, Node, Reduction, Rel, call, node
from symbayes.syntax.walk import names, walk, without_aliases
from symbayes.verify.plates.cells import base_of
from symbayes.verify.plates.datasets import Setting, requirements

_FIRST, _MANY, _LARGE = 2, 12, 2  # data sets
_LONG = 120  # nodes in a formula, beyond which no proof is tried. One that is slow gets a third of the trials


class PlateReference(Reference):
    """Each data set gives a trial for each value of the `free` indices."""

    def __init__(self, problem: Problem, truth: Node, setting: Setting, free: Sequence[IndexRange]) -> None:
        super().__init__(problem, truth, tuple(setting.conditions), setting.fixed)
        self.setting, self.free = setting, free
        self.is_long = _work(truth) > 2 * _LONG
        self._sets = Replay(lambda: islice(self._examples(1), _MANY // 3 if self.is_long else _MANY))

    @cached_property
    def first(self) -> tuple[Example, ...]:
        return tuple(each for examples in islice(self._sets, _FIRST) for each in examples)

    @cached_property
    def on_data(self) -> tuple[Example, ...]:
        return self.first

    @property
    def first_set(self) -> list[Example]:
        return next(iter(self._sets), [])

    @cached_property
    def many(self) -> tuple[Example, ...]:
        return tuple(each for examples in self._sets for each in examples)

    @cached_property
    def large(self) -> tuple[Example, ...]:
        sets = islice(self._examples(2, 2), 1 if self.is_long else _LARGE)
        return tuple(each for examples in sets for each in examples)

    @cached_property
    def branches(self) -> tuple[Example, ...]:
        return ()

    @cached_property
    def sizes(self) -> tuple[str, ...]:
        return *self.setting.sizes, *self.setting.letters

    def allows(self, env: Environment, used: Collection[str]) -> bool:
        dataset = self.setting.dataset_of(env)
        facts = (*dataset.facts, *(each for law in dataset.laws for each in requirements(law)))
        kept = (*used, *self.sizes, *self.setting.model.labels)
        unused = [name for name in dataset.values if base_of(name) not in kept]
        links = (link for fact in facts for link in elementary(fact) if binds(link, unused))
        cells = Environment(dataset.values, calls=env.calls)
        places = ((fact, place) for fact in self.conditions for place in dataset.cells.free_places(fact))
        return all(holds(link, cells) for link in links) and all(holds(fact, env.given(at)) for fact, at in places)

    def compare(self, answer: Node) -> Comparison:
        defined, difference = self._tried(answer, self.first)
        if difference or (defined and self._proves(answer)):
            return difference or Comparison("same", proved=True)
        defined, difference = self._tried(answer, everywhere := (*self.many, *self.large))
        if difference:
            return difference
        is_seen = self._hides_nothing(answer, (each.env for each in everywhere))
        is_sure = (
            everywhere and 4 * defined > len(everywhere) and is_seen and self._took_every_branch(answer, everywhere)
        )
        return Comparison("same" if is_sure else "unsure")

    def _examples(self, scale: int, most: int | None = None) -> Iterator[list[Example]]:
        for dataset in islice(self.setting.datasets(scale), 3 * _MANY):
            envs = map(dataset.env.given, dataset.cells.places(self.free, {}))
            if examples := list(islice(self._where_defined(envs), most)):
                yield examples

    def _proves(self, answer: Node) -> bool:
        answer, truth = without_aliases(answer), without_aliases(self.truth)
        if answer == truth or any(sum(1 for _ in walk(each)) > _LONG for each in (answer, truth)):
            return answer == truth
        with suppress(LimitError):
            return provably_equal_arrays(answer, truth, self.setting.model)
        return False

    def _took_every_branch(self, answer: Node, tried: Sequence[Example]) -> bool:
        """Each step or corner that only one of the formulas has was seen from both sides.

        A step among fractions could be a little out of place, and wrong only on a sliver that trials miss.
        """
        if self.is_constant and self.is_fixed(answer):
            return True
        formulas = without_aliases(answer), without_aliases(self.truth)
        own, true = ({part for part in walk(each) if _is_switch(part)} for each in formulas)
        watched, seen = list(own ^ true), defaultdict[int, set[object]](set)

        def with_watches(part: Node) -> Node:
            inner = part.map(with_watches)
            return call("watched", inner, node(watched.index(part))) if part in watched else inner

        def watch(watching: Call, env: Environment) -> Value:
            part, number = watching.args[0], int(bound_value(watching.args[1], env))
            found = bound_value(part, env)
            gaps = [bound_value(gap, env) for gap in islice(switches(part), 1)]
            if isinstance(part, Rel) and not all(type(gap) is Fraction and gap % 1 == 0 for gap in gaps):
                seen[number].add(None)
            seen[number].add(real(gaps[0]) > 0 if gaps and isinstance(part, Call) else found)
            return found

        for formula in map(with_watches, formulas if watched else ()):
            for env, _ in tried:
                with suppress(Undefined, LimitError):
                    value(formula, Environment(env.values, calls={**env.calls, "watched": watch}))
        return all(len(seen[k]) > 1 and None not in seen[k] for k in range(len(watched)))


def _work(formula: Node) -> int:
    return 1 + sum(map(_work, formula.children())) * (3 if isinstance(formula, Reduction) else 1)


def _is_switch(part: Node) -> bool:
    is_rough = isinstance(part, Call) and part.name in (*STAIRS, "min", "max", "abs") and part.name != "binomial"
    return (is_rough or isinstance(part, Rel)) and bool(names(part))
