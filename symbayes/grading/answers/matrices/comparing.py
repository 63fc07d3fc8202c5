"""Whether two formulas in vectors and matrices are the same wherever the result's conditions hold."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction

from symbayes.derivation.result import Counterexample
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.numbers import MANY_DIGITS, significant_digits
from symbayes.grading.answers.reference import Comparison
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, Value, as_node, real, rounds_to
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.comparing import last_place, written
from symbayes.syntax.evaluation.matrices import cases, tolerance, value
from symbayes.syntax.tree import Call, Choice, Name, Node, Text
from symbayes.syntax.walk import entries_of, names, walk

_DRAWS = 4  # and four times as many where a formula has cases
_KINKS = ("abs", "sign", "min", "max", "floor", "ceil")


def compared(
    key: MatrixKey,
    answer: Node,
    truth: Node,
    fixed: Mapping[str, Value] | None = None,
    slack: float = 0,
) -> Comparison:
    """An answer that is right wherever it has a value, but lacks one where the truth has one, is "unsure"."""
    parts = (part for each in (answer, truth) for part in walk(each))
    has_cases = any(isinstance(part, Choice) or (isinstance(part, Call) and part.name in _KINKS) for part in parts)
    draws = key.trials.environments(key.conditions, _DRAWS * (1 + 3 * has_cases), fixed)
    agreed, lacking = 0, []
    for env, expected in _truths(key, truth, draws):
        try:
            given = value(answer, env)
        except Unevaluable:
            raise
        except Undefined:
            lacking.append(_witness(env, (answer, truth), None, expected))
            continue
        if not la.agree(given, expected, max(slack, tolerance(answer - truth, env))):
            is_exact = all(type(each) is Fraction for own in (given, expected) for each in la.entries(own))
            return Comparison("different", is_exact, _witness(env, (answer, truth), given, expected))
        agreed += 1
    if lacking and not agreed:
        return Comparison("different", False, lacking[0])
    return Comparison("same" if agreed > 1 and not lacking else "unsure")


def true_values(key: MatrixKey, truth: Node) -> list[tuple[Environment, Value]]:
    return list(_truths(key, truth, key.trials.environments(key.conditions, _DRAWS)))


def simplest(key: MatrixKey, answer: Node, truth: Node) -> Counterexample | None:
    """Small whole numbers on which they differ."""
    for env, expected in _truths(key, truth, key.trials.environments(key.conditions, _DRAWS, integers=True)):
        with suppress(Undefined):
            if not la.agree(given := value(answer, env), expected, 1e-4):
                return _witness(env, (answer, truth), given, expected)
    return None


def _truths(key: MatrixKey, truth: Node, draws: Iterable[Environment]) -> Iterator[tuple[Environment, Value]]:
    for env in draws:
        if (truth, id(env)) not in key.values:
            try:
                key.values[truth, id(env)] = list(cases(truth, env))
            except Unevaluable:
                raise
            except Undefined:
                key.values[truth, id(env)] = []
        yield from key.values[truth, id(env)]


def _witness(env: Environment, formulas: Iterable[Node], given: Value, expected: Value) -> Counterexample:
    values = tuple((Name(name), as_node(env.values[name])) for name in names(*formulas) if name in env.values)
    return Counterexample(values, Text("undefined") if given is None else as_node(given), as_node(expected))


def numbers_compared(key: MatrixKey, answer: Node, truth: Node) -> Comparison:
    """Entry by entry on the problem's data, each exact or rounded to two digits or more. A vector lies either way."""
    env = Environment(key.data, key.trials.measure)
    found = [each for _, each in cases(truth, env)]
    expected, typed = [entry for each in found for entry in la.entries(each)], list(entries_of(answer))
    given = [value(each, env) for each in typed]
    witness = Counterexample((), answer, as_node(found[0] if len(found) == 1 else tuple(found)))
    if len(given) != len(expected):
        return Comparison("unsure" if found[1:] else "different", True, witness)
    outcomes = set(map(_entry_compared, typed, given, expected))
    outcome = next(each for each in ("different", "unsure", "same") if each in outcomes)
    return Comparison(outcome, outcome == "different" or given == expected, witness)


def _entry_compared(typed: Node, given: Value, expected: Value) -> str:
    if la.agree(given, expected, 1e-12) or rounds_to(expected, typed):
        return "same"
    number = written(typed)
    if number is None or not number.digits:
        return "unsure" if number is None and la.agree(real(given), expected, 1e-2) else "different"
    places = 1 if significant_digits(number) >= MANY_DIGITS - 1 else Fraction(1, 2)
    return "unsure" if abs(real(given) - real(expected)) <= real(places * last_place(number)) else "different"
