"""Links that hold only once rounding is allowed for, as `P(A | B) ≈ 0.2/0.527` and `0.018/0.067 = 0.269` do."""

from collections.abc import Callable, Collection, Iterable
from fractions import Fraction

from symbayes.grading.answers.numbers import MANY_DIGITS, decimals, nudged, significant_digits
from symbayes.syntax.evaluation.comparing import last_place, written
from symbayes.syntax.tree import CONST, Node, Num, Rel, add, call, node, relation
from symbayes.syntax.walk import walk
from symbayes.verify import Finding

Check = Callable[[Node], Finding | None]

_GROSS = 10  # times the error that rounding can explain
_FINE = 3  # digits: too many to hide a slip
_CARRIED = Fraction(1, 100)  # the relative error that rounded numbers may hand on
_NEAR = Fraction(1, 20)


def with_rounding(claim: Node, shown: Collection[Num], stated: Collection[Num], check: Check) -> Finding | None:
    """Right if rounding explains the gap, wrong if it cannot, and else for a person.

    A short number such as 0.2 explains nothing, unless the working has `shown` it to be rounded. Those `stated` in the
    problem are exact.
    """
    if not isinstance(claim, Rel) or claim.ops not in (("=",), ("≈",)) or CONST in walk(claim):
        return check(claim)
    finding, (left, right) = _by_its_own_digits(claim, shown, stated, check), claim.terms
    is_carried = shown and decimals(right) and not decimals(left)
    if finding and finding.fails and is_carried and not check(_is_near(left, right, _CARRIED)):
        return Finding(claim, reason="the rounding of earlier lines leaves it in doubt")
    is_long = (number := written(right)) and number.digits and significant_digits(number) >= MANY_DIGITS
    if finding and finding.fails and number and is_long and not check(_within(claim, [number], 2)):
        return Finding(claim, reason="its last digit is out by one")
    return finding


def _is_near(left: Node, right: Node, share: Fraction) -> Node:
    return relation(call("abs", left - right), "<=", node(share) * call("abs", left))


def _by_its_own_digits(claim: Rel, shown: Collection[Num], stated: Collection[Num], check: Check) -> Finding | None:
    finding = check(claim)
    if claim.ops == ("=",) and finding and finding.fails:
        return _equal_once_rounded(claim, finding, shown, stated, check)
    if claim.ops != ("≈",) or (finding and finding.fails):
        return finding
    if finding is None:
        return _too_coarse(claim, check)
    if not (every := decimals(claim)):
        return finding
    if (gross := check(_within(claim, every, _GROSS))) and gross.fails:
        return check(Rel(claim.terms, ("=",)))
    return _explained(claim, every, shown, check)


def _equal_once_rounded(
    link: Rel, exact: Finding, shown: Collection[Num], stated: Collection[Num], check: Check
) -> Finding | None:
    """The side that brings the decimals in may have rounded them. The other is taken as it stands."""
    left, right = link.terms
    new = right if decimals(right) or written(right) else left
    if number := written(new):
        rounded, is_plain = [number], significant_digits(number) >= (2 if number.digits else _FINE)
        if not number.digits and number.value < 10:
            return exact
    else:
        rounded, is_plain = (
            [each for each in decimals(new) if each not in stated and significant_digits(each) > 1],
            False,
        )
    rounded += [each for each in decimals(link) if each in shown and each not in rounded]
    if not rounded or check(_within(link, rounded)):
        return exact
    return None if is_plain else _explained(link, rounded, shown, check)


def _explained(link: Rel, numbers: Iterable[Num], shown: Collection[Num], check: Check) -> Finding | None:
    rounded = [each for each in numbers if each in shown or significant_digits(each) >= _FINE]
    return check(_within(link, rounded)) and Finding(link, reason="its rounded numbers leave it in doubt")


def _too_coarse(link: Rel, check: Check) -> Finding | None:
    """Rounding must keep a significant digit of the value: 0.63 is about 0.6, and not about 1."""
    for side, other in (link.terms, link.terms[::-1]):
        if (number := written(side)) and number.value in (0, last_place(number)) and not written(other):
            least = relation(call("abs", other), ">=", node((1 - _NEAR) * last_place(number)))
            if check(least) and (unequal := check(Rel(link.terms, ("=",)))):
                is_arguable = number.digits or not check(relation(call("abs", other), "<", node(_NEAR)))
                return Finding(link, reason="it is rounded too far") if is_arguable else Finding(link, unequal.breach)
    return None


def _within(link: Rel, rounded: Iterable[Num], times: int = 1) -> Node:
    """That the sides differ by no more than they move when each rounded number moves by half its last digit."""
    left, right = link.terms
    moves = (nudged(side, each) - side for each in rounded for side in link.terms)
    return relation(call("abs", left - right), "<=", times * add(call("abs", move) for move in moves))
