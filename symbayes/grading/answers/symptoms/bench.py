"""A true formula and its trials, which can be changed at will as far as the problem allows."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeAlias, TypeVar

from symbayes.errors import LimitError
from symbayes.grading.answers.cases import ByCases
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import precise_value
from symbayes.grading.answers.reference import Example, Reference
from symbayes.model.trials import Replay
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Value, close, real
from symbayes.syntax.evaluation.numbers import ZERO, total
from symbayes.syntax.printing import prose_text
from symbayes.syntax.prose import listed
from symbayes.syntax.tree import ONE, IndexRange, Name, Node
from symbayes.syntax.walk import names

Change: TypeAlias = Callable[[Environment], Mapping[str, Value]]  # the new values that it gives to some names
Used: TypeAlias = frozenset[str]  # the names in the truth or in the answer
P = ParamSpec("P")
T = TypeVar("T")

TOLERANCE = 1e-9
_MOST_TRIALS = 16


class Move(NamedTuple):
    """A trial before and after a change."""

    before: Example
    after: Example


def once(source: Callable[Concatenate["Bench", P], Iterator[T]]) -> Callable[Concatenate["Bench", P], Iterator[T]]:
    """For what rests on the truth and not on the answer, and so is worked out once for a whole class."""

    def replayed(bench: "Bench", /, *args: P.args, **keywords: P.kwargs) -> Iterator[T]:
        return iter(bench.kept.setdefault((source, *args), Replay(partial(source, bench, *args, **keywords))))

    return replayed


class Bench:
    def __init__(self, key: Key, reference: Reference) -> None:
        self.key, self.reference, self.truth = key, reference, reference.truth

    @cached_property
    def kept(self) -> dict[Hashable, Replay[Any]]:
        return {}

    @cached_property
    def value(self) -> Callable[[Node, Environment], Value | None]:
        """Several checks want an answer's value on one trial."""
        return lru_cache(maxsize=256)(self._value)

    @cached_property
    def _is_allowed(self) -> Callable[[Environment, Used], bool]:
        @lru_cache(maxsize=4096)
        def is_allowed(env: Environment, used: Used) -> bool:
            with suppress(Undefined, LimitError):
                return self.allows(env, used)
            return False

        return is_allowed

    def used(self, answer: Node) -> Used:
        return frozenset((*names(self.truth), *names(answer)))

    @cached_property
    def examples(self) -> tuple[Example, ...]:
        found = self.reference.first if self.reference.is_constant else self.reference.many
        return found[:: 1 + len(found) // _MOST_TRIALS]

    @cached_property
    def sizes(self) -> Collection[str]:
        """The names that count observations or groups, or that pick one."""
        return self.reference.sizes

    @property
    def fixed(self) -> Collection[str]:
        """The names that keep the problem's own numbers."""
        return self.reference.fixed

    @property
    def is_result(self) -> bool:
        """Whether the truth is what was asked for, and not one of its parameters or ends."""
        key = self.key
        if key.result.formula is None:
            return False
        return self.truth in (key.result.formula, key.truth, key.result.number) or self.truth == key.on_data(key.truth)

    def _value(self, formula: Node, env: Environment) -> Value | None:
        with suppress(LimitError):
            return precise_value(formula, env, lenient=True)
        return None

    def agree(self, first: Value, second: Value) -> bool:
        return close(first, second, TOLERANCE)

    def distance(self, first: Value, second: Value = ZERO) -> Number:
        return abs(real(total([first], [second])))

    def allows(self, env: Environment, used: Collection[str]) -> bool:
        sizes = (env.values.get(name, 1) for name in names(*self.rows.values()))
        is_whole = all(size % 1 == 0 and size >= 1 for size in sizes if isinstance(size, Fraction))
        return is_whole and self.reference.allows(env, used)

    def free(self, *formulas: Node) -> list[str]:
        """The names in them that hold numbers or arrays of numbers, and that may be changed alone."""
        values = self.examples[0].env.values if self.examples else {}
        found = (name for name in names(*formulas) if name not in self.fixed and name in values)
        return [name for name in found if name not in self.sizes and is_numeric(values[name])]

    def arrays(self, *formulas: Node) -> list[str]:
        return [name for name in self.free(*formulas) if isinstance(self.examples[0].env.values[name], tuple | dict)]

    def bare_sizes(self, *formulas: Node) -> list[str]:
        """Where the formulas have no array, a size is a number like any other."""
        values = self.examples[0].env.values
        used = [name for name in names(*formulas) if name in values]
        if self.key.problem.plates or any(isinstance(values[name], tuple | dict) for name in used):
            return []
        return [name for name in used if name in self.sizes and name not in self.fixed]

    @property
    def rows(self) -> Mapping[str, IndexRange]:
        """What the first index of each sample runs over."""
        if plates := self.key.problem.plates:
            return {name: axes[0] for name, axes in plates.axes.items() if axes and axes[0].index == "i"}
        return self.key.problem.scope.samples

    def resampled(self, used: Used, pick: Callable[[tuple[int, ...]], tuple[int, ...]]) -> Change | None:
        """Keeps the rows that `pick` lists. None unless the formulas have samples of one size, which is free."""
        match list({(span.low, span.high) for name, span in self.rows.items() if name in used}):
            case [(low, Name(size))] if low == ONE:
                samples = [name for name, span in self.rows.items() if span.high == Name(size)]
            case _:
                return None

        def change(env: Environment) -> dict[str, Value]:
            picked = pick(tuple(range(1, int(env.values[size]) + 1)))
            found = {name: _rows(env.values[name], picked) for name in samples if name in env.values}
            return {**found, size: Fraction(len(picked))}

        is_free = size in self.examples[0].env.values
        return change if is_free and {*self.fixed}.isdisjoint({*samples, size} & self.key.problem.data.keys()) else None

    def moves(self, change: Change) -> Iterable[Move]:
        """The trials on which the truth still has a value after the change. The problem may not allow them."""

        def moved() -> Iterator[Move]:
            for before in self.examples:
                with suppress(Undefined, LimitError):
                    if (truth := self._value(self.truth, env := before.env.given(change(before.env)))) is not None:
                        yield Move(before, Example(env, truth))

        return Replay(moved)

    def allowed(self, moves: Iterable[Move], used: Used) -> Iterator[Move]:
        return (move for move in moves if self._is_allowed(move.after.env, used))

    def cases(self, change: Change, used: Used) -> Iterator[Example]:
        """The changed trials that the problem allows."""
        return (after for _, after in self.allowed(self.moves(change), used))

    def given(self, answer: Node, example: Example) -> Value | None:
        """The answer's value. It has none where it need not state one, as outside the range of a density."""
        is_stated = not isinstance(self.reference, ByCases) or self.reference.shape.is_main(example.truth)
        return self.value(answer, example.env) if is_stated else None

    def fails(self, answer: Node, example: Example) -> bool:
        return (given := self.given(answer, example)) is not None and not self.agree(given, example.truth)

    def spoken(self, chosen: Iterable[str]) -> str:
        """`μ and every x`."""
        values = self.examples[0].env.values
        each = (("every ",) * isinstance(values[name], tuple | dict) + (Name(name),) for name in chosen)
        return prose_text(listed(sorted(each, key=len)))


@lru_cache(maxsize=64)
def bench_of(key: Key, reference: Reference) -> Bench:
    return Bench(key, reference)


def entrywise(function: Callable[[Value], Value], given: Value) -> Value:
    if isinstance(given, dict):
        return {place: entrywise(function, each) for place, each in given.items()}
    return tuple(entrywise(function, each) for each in given) if isinstance(given, tuple) else function(given)


def _rows(array: Value, picked: tuple[int, ...]) -> Value:
    """A sample is a tuple. An array is a dict, from one index or from a tuple of them."""
    if isinstance(array, tuple):
        return tuple(array[row - 1] for row in picked)
    if not isinstance(next(iter(array)), tuple):
        return {new: array[old] for new, old in enumerate(picked, 1)}
    cells = ((new, old, place) for new, old in enumerate(picked, 1) for place in array)
    return {(Fraction(new), *place[1:]): array[place] for new, old, place in cells if place[0] == old}


def is_numeric(given: Value) -> bool:
    if isinstance(given, dict | tuple):
        return all(map(is_numeric, given.values() if isinstance(given, dict) else given))
    return isinstance(given, Fraction | MP.mpf) or hasattr(given, "shape")
