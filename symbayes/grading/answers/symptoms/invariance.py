"""What an answer depends on, and how it responds when the data are rescaled, shifted, reordered or repeated."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, product
from operator import mul
from typing import NamedTuple, TypeAlias

from symbayes.grading.answers.symptoms.bench import Bench, Change, Move, Used, entrywise, once
from symbayes.syntax.evaluation import Environment, Value
from symbayes.syntax.printing import unicode
from symbayes.syntax.tree import Name, Node
from symbayes.syntax.walk import mentions

Map: TypeAlias = Callable[[Value], Value]

_UNCHANGED = "stay the same"
_SCALED = {_UNCHANGED: 1, "double": 2, "halve": 1 / 2, "be 4 times as large": 4, "be a quarter as large": 1 / 4}
_SCALINGS: Mapping[str, Map] = {words: partial(mul, Fraction(factor)) for words, factor in _SCALED.items()}
_SHIFTS: Mapping[str, Map] = {_UNCHANGED: lambda v: v, "go up by 1": lambda v: v + 1, "go down by 1": lambda v: v - 1}
_NUDGES: tuple[Map, ...] = (lambda v: 2 * v, lambda v: v / 2, lambda v: v + 1, lambda v: 1 - v)
_DONE: Mapping[str, Map] = {
    "doubled": _SCALINGS["double"],
    "halved": _SCALINGS["halve"],
    "multiplied by 4": partial(mul, 4),
}
_LEAST_TRIALS, _MOST_CHANGES = 3, 64


class _Response(NamedTuple):
    """What the truth does on every trial after a change."""

    done: str  # the change
    words: str
    expected: Map
    moves: list[Move]  # the first few


def wrong_dependence(bench: Bench, answer: Node) -> Iterator[str]:
    """One formula lacks a name, and the other changes with it."""
    for name in (*bench.free(answer, bench.truth), *bench.bare_sizes(answer, bench.truth)):
        if mentions(answer, [name]) == mentions(bench.truth, [name]):
            continue
        if mentions(answer, [name]):
            telling = (move for move in _nudged(bench, name) if _lacks(bench, answer, move, _SHIFTS[_UNCHANGED]))
            words = "It depends on {}, but the right answer does not."
        else:
            telling = (move for move in _nudged(bench, name) if not _has(bench, move, _SHIFTS[_UNCHANGED]))
            words = "It does not depend on {}, but the right answer does."
        if any(bench.allowed(telling, bench.used(answer))):
            yield words.format(unicode(Name(name)))


@once
def _nudged(bench: Bench, name: str) -> Iterator[Move]:
    return (move for change in _nudges(name) for move in bench.moves(change))


def _nudges(name: str) -> Iterator[Change]:
    def backwards(env: Environment) -> dict[str, Value]:
        if isinstance(given := env.values[name], dict):
            return {name: dict(zip(given, reversed(given.values()), strict=True))}
        return {name: given[::-1] if isinstance(given, tuple) else given}

    def levelled(env: Environment) -> dict[str, Value]:
        given = env.values[name]
        return {name: dict.fromkeys(given, next(iter(given.values()))) if isinstance(given, dict) else given}

    yield from (_applied({name: nudge}) for nudge in _NUDGES)
    yield from (backwards, levelled)


def wrong_response(bench: Bench, answer: Node) -> Iterator[str]:
    """The data change, with as few constants as need to go along, so that the truth responds in a simple way."""
    return (words for words, response in _to_data(bench, bench.used(answer)) if _misses(bench, answer, response))


@once
def _to_data(bench: Bench, used: Used) -> Iterator[tuple[str, _Response]]:
    data = bench.arrays(bench.truth)
    for each in _response(bench, bench.resampled(used, lambda rows: rows[::-1]), {_UNCHANGED: _SHIFTS[_UNCHANGED]}):
        yield "It changes with the order of the observations, but the right answer does not.", each
    for each in (each for name in data for each in _symmetries(bench, name, _DONE, _SCALINGS)):
        yield f"Check the units: with {each.done}, the answer should {each.words}. Yours does not.", each
    for name in data if not bench.key.problem.matrices else ():
        for each in _symmetries(bench, name, {"raised by 1": _SHIFTS["go up by 1"]}, _SHIFTS):
            should = f"with {each.done}, the answer should {each.words}"
            yield f"Check how it moves with the data: {should}. Yours does not.", each
    for each in _response(bench, bench.resampled(used, lambda rows: rows * 2), _SCALINGS):
        should = f"with every observation repeated, the answer should {each.words}"
        yield f"Check how it uses the sample size: {should}.", each


def wrong_scaling(bench: Bench, answer: Node) -> Iterator[str]:
    """How the truth scales with a constant is most of its formula, so that is left for the student to work out."""
    for each in (each for each in _to_constants(bench) if _misses(bench, answer, each)):
        yield f"Check the units: work out what should happen to the answer with {each.done}. Yours scales otherwise."


@once
def _to_constants(bench: Bench) -> Iterator[_Response]:
    for name in (name for name in bench.free(bench.truth) if name not in bench.arrays(bench.truth)):
        yield from _symmetries(bench, name, _DONE, _SCALINGS)


def _symmetries(bench: Bench, lead: str, ways: Mapping[str, Map], responses: Mapping[str, Map]) -> Iterator[_Response]:
    """The `lead` goes the first of the `ways`."""
    others = [name for name in bench.free(bench.truth) if name != lead]
    plans = (
        {lead: next(iter(ways)), **dict(zip(moved, chosen, strict=True))}
        for count in range(len(others) + 1)
        for moved in combinations(others, count)
        for chosen in product(ways, repeat=count)
    )
    for plan in islice(plans, _MOST_CHANGES):
        for found in _response(bench, _applied({name: ways[way] for name, way in plan.items()}), responses):
            groups = ((way, [name for name in plan if plan[name] == way]) for way in ways)
            yield found._replace(done=", and ".join(f"{bench.spoken(group)} {way}" for way, group in groups if group))


def _response(bench: Bench, change: Change | None, responses: Mapping[str, Map]) -> Iterator[_Response]:
    """The one that the truth has on every trial, if there is one."""
    moves = bench.moves(change) if change else ()
    held = {words: each for words, each in responses.items() if all(_has(bench, move, each) for move in moves)}
    if len(held) == 1 and len(first := list(islice(moves, _LEAST_TRIALS))) == _LEAST_TRIALS:
        yield _Response("", *held.popitem(), first)


def _misses(bench: Bench, answer: Node, response: _Response) -> bool:
    telling = (move for move in response.moves if _lacks(bench, answer, move, response.expected))
    return any(bench.allowed(telling, bench.used(answer)))


def _has(bench: Bench, move: Move, response: Map) -> bool:
    return bench.agree(response(move.before.truth), move.after.truth)


def _lacks(bench: Bench, answer: Node, move: Move, response: Map) -> bool:
    old, new = (bench.given(answer, each) for each in move)
    return old is not None and new is not None and not bench.agree(response(old), new)


def _applied(maps: Mapping[str, Map]) -> Change:
    return lambda env: {name: entrywise(each, env.values[name]) for name, each in maps.items()}
