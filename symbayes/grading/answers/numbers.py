"""A number as an answer: exact, rounded, worked from rounded numbers, or read from a table of the normal law."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import product
from math import ceil, floor

from symbayes.grading.answers.precision import precise_value, value_or_none
from symbayes.grading.answers.reference import Comparison, Reference, witness
from symbayes.grading.tolerance import Tolerance
from symbayes.syntax.evaluation import Environment, Value, close, real, rounds_to
from symbayes.syntax.evaluation.comparing import last_place, written
from symbayes.syntax.evaluation.numbers import exact
from symbayes.syntax.tree import Call, Node, Num, call, node
from symbayes.syntax.walk import rewrite, substitute, walk

_FLOAT_ERROR, _SEARCH_ERROR = 1e-14, 1e-6
_FLOAT_DIGITS = 14
_THREE_DIGITS = 1e-3  # the relative error of arithmetic on rounded numbers that needs no second look
MANY_DIGITS = 4  # enough for the last to be out by one, and the number not wrong
_TABLE_PLACE = Fraction(1, 1000)  # `0.000` may be a tiny value as a table prints it
_NORMAL = call("Normal", 0, 1)


def number_comparison(
    reference: Reference, answer: Node, stated: Collection[Num], tolerance: Tolerance | None = None
) -> Comparison:
    """For an answer and a truth that are both constants. The numbers `stated` in the problem are not rounded ones."""
    (env, truth), number = reference.on_data[0], written(answer)
    is_searched = bool(reference.fixed and (shown := written(reference.truth)) and shown.digits)
    if number is None and not is_searched and (exactly := reference.compare(answer)).outcome != "different":
        return exactly
    if (given := precise_value(answer, env)) is None:
        return Comparison("unsure")
    is_exact = type(truth) is type(given) is Fraction and not is_searched
    if tolerance and tolerance.allows(given, truth):
        return Comparison("same", is_exact)
    if tolerance:
        return Comparison("different", is_exact, witness(env, (), given, truth))
    if given == truth or _is_rounding(answer, given, truth, env, stated):
        return Comparison("same", is_exact)
    tabled = list(_from_tables(reference.truth, env))
    if any(is_nearest and _is_rounding(answer, given, each, env, stated) for each, is_nearest in tabled):
        return Comparison("same")
    # The last digits of a calculator's result, or of our own search, may be out.
    slack = (_SEARCH_ERROR if is_searched else _FLOAT_ERROR) * abs(real(truth)) + rounding_slack(answer, env, stated)
    if number is not None and significant_digits(trimmed := _without_final_zeros(number)) > 1:
        slack += real(last_place(trimmed) / 2) * (trimmed is not number)
    if number is not None and significant_digits(number) >= MANY_DIGITS:  # cut short, or worked from rounded numbers
        slack += real(last_place(number) / 2) * bool(number.digits or not _is_count(truth))
    if number is not None and not number.value and last_place(number) <= _TABLE_PLACE:
        slack += real(last_place(number) / 2)
    if any(abs(real(given) - real(each)) <= slack for each in (truth, *(each for each, _ in tabled))):
        return Comparison("unsure")
    return Comparison("different", is_exact, witness(env, (), given, truth))


def _is_rounding(answer: Node, given: Value, truth: Value, env: Environment, stated: Collection[Num]) -> bool:
    if number := written(answer):
        if number.digits and significant_digits(number) > _FLOAT_DIGITS:  # as a program prints it
            return abs(real(given) - real(truth)) <= _FLOAT_ERROR * abs(real(truth))
        trimmed = substitute(answer, {number: _without_final_zeros(number)})
        if number.digits and number.value < 1 and significant_digits(number) == 1 and number.digits[-1].isdigit():
            answer = substitute(answer, {number: Num(number.value, f"{Decimal(number.digits):.2e}")})  # 0.9 as 0.900
        return rounds_to(truth, answer) or (not _is_count(truth) and rounds_to(truth, trimmed, 3))
    error = abs(real(given) - real(truth))
    return close(given, truth) or error <= min(rounding_slack(answer, env, stated), _THREE_DIGITS * abs(real(truth)))


def _is_count(truth: Value) -> bool:
    return type(truth) is Fraction and truth.denominator == 1


def _without_final_zeros(number: Num) -> Num:
    """Those of a whole number may only hold its place: 14300 as 143e2."""
    if number.digits or not number.value or number.value % 10:
        return number
    digits = str(number.value)
    return Num(number.value, f"{digits.rstrip('0')}e{len(digits) - len(digits.rstrip('0'))}")


def significant_digits(number: Num) -> int:
    return len(str(number.value // last_place(number)))


def decimals(*formulas: Node) -> list[Num]:
    return list({part: None for each in formulas for part in walk(each) if isinstance(part, Num) and part.digits})


def nudged(formula: Node, number: Num, way: int = 1) -> Node:
    """With that number larger, or with -1 smaller, by half its last digit."""
    return substitute(formula, {number: Num(abs(number.value + way * last_place(number) / 2))})


def rounding_slack(formula: Node, env: Environment, stated: Collection[Num] = ()) -> Value:
    """How far it moves when each of its decimals of two digits or more moves by half its last digit."""
    lone = written(formula)
    rounded = [lone] if lone else [each for each in decimals(formula) if each not in stated]
    others = (nudged(formula, each) for each in rounded if significant_digits(each) > 1)
    here, *moved = (value_or_none(each, env) for each in (formula, *others))
    moves = (abs(real(each) - real(here)) for each in moved if here is not None and each is not None)
    return sum(moves, real(0)) * (1 if lone else 1.01)


def needs_a_table(formula: Node) -> bool:
    return any(map(_is_tabled, walk(rewrite(formula, _by_phi))))


def _from_tables(truth: Node, env: Environment) -> Iterator[tuple[Value, bool]]:
    """What a printed table makes of the truth, and whether it was entered at the nearest row.

    Its rows are z to two decimals, its entries have four, and its quantiles two or three.
    """
    formula = rewrite(truth, _by_phi)
    entries = list(dict.fromkeys(part for part in walk(formula) if _is_tabled(part)))[:4]
    for choice in product(*(_looked_up(entry, env) for entry in entries)) if entries else ():
        found = value_or_none(substitute(formula, {entry: node(each) for entry, each, _ in choice}), env, lenient=True)
        if found:
            yield found, all(is_nearest for *_, is_nearest in choice)


def _by_phi(part: Node) -> Node:
    return (
        2 * call("Phi", part.args[0] * call("sqrt", 2)) - 1 if isinstance(part, Call) and part.name == "erf" else part
    )


def _is_tabled(part: Node) -> bool:
    return isinstance(part, Call) and (part.name == "Phi" or (part.name == "quantile" and part.args[0] == _NORMAL))


def _looked_up(entry: Node, env: Environment) -> list[tuple[Node, Fraction, bool]]:
    assert isinstance(entry, Call)
    is_quantile = entry.name == "quantile"
    if (found := value_or_none(entry if is_quantile else entry.args[0], env, lenient=True)) is None:
        return []
    z = round(exact(found), 12)
    rows = {Fraction(step(100 * z), 100) for step in (floor, ceil)}
    if is_quantile:
        return [(entry, row, abs(row - z) < Fraction(55, 10**4)) for row in (*rows, round(z, 3))]
    areas = {row: exact(value_or_none(call("Phi", node(row)), env)) for row in (*rows, z)}
    printed = ((row, each) for row, area in areas.items() for each in (area, round(area, 4)))
    return [(entry, each, abs(row - z) <= Fraction(1, 200)) for row, each in printed]
