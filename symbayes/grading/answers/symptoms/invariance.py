"""What an answer depends on, and how it responds when the data are rescaled, shifted, reordered or repeated."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, product
from operator import mul
from typing import TypeAlias

from symbayes.grading.answers.symptoms.bench import Bench, Change, Move, entrywise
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


def wrong_dependence(bench: Bench, answer: Node) -> Iterator[str]:
    """One formula lacks a name, and the other changes with it."""
    for name in (*bench.free(answer, bench.truth), *bench.bare_sizes(answer, bench.truth)):
        if mentions(answer, [name]) == mentions(bench.truth, [name]):
            continue
        moves = (move for change in _nudges(name) for move in bench.moves(change))
        if mentions(answer, [name]):
            telling = (move for move in moves if _lacks(bench, answer, move, _SHIFTS[_UNCHANGED]))
            words = "It depends on {}, but the right answer does not."
        else:
            telling = (move for move in moves if not bench.agree(move.before.truth, move.after.truth))
            words = "It does not depend on {}, but the right answer does."
        if any(bench.allowed(telling, answer)):
            yield words.format(unicode(Name(name)))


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
    data = bench.arrays(bench.truth)
    change = bench.resampled(answer, lambda rows: rows[::-1])
    if change and _missed(bench, answer, change, {_UNCHANGED: _SHIFTS[_UNCHANGED]}):
        yield "It changes with the order of the observations, but the right answer does not."
    for name in data:
        for done, response in _symmetries(bench, answer, name, _DONE, _SCALINGS):
            yield f"Check the units: with {done}, the answer should {response}. Yours does not."
    for name in data if not bench.key.problem.matrices else ():
        for done, response in _symmetries(bench, answer, name, {"raised by 1": _SHIFTS["go up by 1"]}, _SHIFTS):
            yield f"Check how it moves with the data: with {done}, the answer should {response}. Yours does not."
    if change := bench.resampled(answer, lambda rows: rows * 2):
        for response in _missed(bench, answer, change, _SCALINGS):
            yield f"Check how it uses the sample size: with every observation repeated, the answer should {response}."


def wrong_scaling(bench: Bench, answer: Node) -> Iterator[str]:
    """How the truth scales with a constant is most of its formula, so that is left for the student to work out."""
    for name in (name for name in bench.free(bench.truth) if name not in bench.arrays(bench.truth)):
        for done, _ in _symmetries(bench, answer, name, _DONE, _SCALINGS):
            yield f"Check the units: work out what should happen to the answer with {done}. Yours scales otherwise."


def _symmetries(
    bench: Bench, answer: Node, lead: str, ways: Mapping[str, Map], responses: Mapping[str, Map]
) -> Iterator[tuple[str, str]]:
    """In words, a change and the truth's response that the answer lacks. The `lead` goes the first of the `ways`."""
    others = [name for name in bench.free(bench.truth) if name != lead]
    plans = (
        {lead: next(iter(ways)), **dict(zip(moved, chosen, strict=True))}
        for count in range(len(others) + 1)
        for moved in combinations(others, count)
        for chosen in product(ways, repeat=count)
    )
    for plan in islice(plans, _MOST_CHANGES):
        change = _applied({name: ways[way] for name, way in plan.items()})
        for response in _missed(bench, answer, change, responses):
            groups = ((way, [name for name in plan if plan[name] == way]) for way in ways)
            yield ", and ".join(f"{bench.spoken(group)} {way}" for way, group in groups if group), response


def _missed(bench: Bench, answer: Node, change: Change, responses: Mapping[str, Map]) -> Iterable[str]:
    """The response that the truth has on every trial, if the answer lacks it on one of the first."""
    moves, first = bench.moves(change), []
    for move in islice(moves, _LEAST_TRIALS):
        responses = {words: each for words, each in responses.items() if _has(bench, move, each)}
        if not responses:
            return ()
        first.append(move)
    if len(first) < _LEAST_TRIALS or len(responses) > 1:
        return ()
    ((words, response),) = responses.items()
    telling = (move for move in first if _lacks(bench, answer, move, response))
    return [words] * (any(bench.allowed(telling, answer)) and all(_has(bench, move, response) for move in moves))


def _has(bench: Bench, move: Move, response: Map) -> bool:
    return bench.agree(response(move.before.truth), move.after.truth)


def _lacks(bench: Bench, answer: Node, move: Move, response: Map) -> bool:
    old, new = (bench.given(answer, each) for each in move)
    return old is not None and new is not None and not bench.agree(response(old), new)


def _applied(maps: Mapping[str, Map]) -> Change:
    return lambda env: {name: entrywise(each, env.values[name]) for name, each in maps.items()}
