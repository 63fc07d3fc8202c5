"""One value from a range or a set, each as likely as the others."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import lcm

from symbayes.errors import SymbayesError
from symbayes.model.statements.variations import PROGRESSION
from symbayes.syntax.evaluation.comparing import last_place
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Node, Num
from symbayes.syntax.walk import names, walk


class Rejected(Exception):
    """This draw cannot be used, though another may. The message says why."""


def choices(values: Node, number: Callable[[Node], Fraction]) -> Callable[[Fraction], Fraction]:
    """Gives the value that lies at a share of the way through them, in ascending order."""
    typed = list(values.children())
    numbers = list(map(number, typed))
    if not isinstance(values, Call):
        ascending = sorted({*numbers})
        return lambda share: ascending[whole_part(share, len(ascending))]
    if values.name == PROGRESSION:
        first, last, step = numbers[0], numbers[-1], numbers[1] - numbers[0]
        if not step or (last - first) % step or any(b - a != step for a, b in pairwise(numbers[:-1])):
            raise SymbayesError("these values do not go in equal steps to the last. List them all.")
        low, high, step = (first, last, step) if step > 0 else (last, first, -step)
    else:
        low, high, step = numbers if numbers[2:] else (*numbers, _usual_step(typed, numbers))
    if step <= 0:
        raise SymbayesError("the step must be above 0, as in 0.1..0.9 step 0.2.")
    if low > high:
        is_empty = f"the range from {plain(typed[0])} to {plain(typed[1])} is empty"
        raise Rejected(is_empty) if names(values) else SymbayesError(f"{is_empty}. Put the smaller end first.")
    count, at = (high - low) // step + 1, lru_cache(lambda place: low + step * place)
    return lambda share: at(whole_part(share, count))


def whole_part(share: Fraction, count: int) -> int:
    """⌊share × count⌋."""
    top, bottom = share.as_integer_ratio()
    return top * count // bottom


def _usual_step(ends: list[Node], numbers: list[Fraction]) -> Fraction:
    """The last decimal place that is typed; between fractions, one over their common denominator."""
    places = [last_place(part) for end in ends for part in walk(end) if isinstance(part, Num) and part.digits]
    if names(*ends):
        return min([Fraction(1), *places])
    return min(places) if places else Fraction(1, lcm(*(each.denominator for each in numbers)))
