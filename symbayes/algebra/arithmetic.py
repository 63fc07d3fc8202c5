"""SymPy's sums, products and powers, built without its questions about every operand.

`sympy.Mul` takes each factor apart and builds it again, asking whether it is zero, infinite or imaginary. Here a factor
that meets no other is kept as it is. The results equal SymPy's own, and whatever needs its rules is handed to it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cmp_to_key, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import sympy

if TYPE_CHECKING:
    from symbayes.algebra.bridge import Expr

T = TypeVar("T")

_ZERO, _ONE, _MINUS_ONE = sympy.S.Zero, sympy.S.One, sympy.S.NegativeOne
_ONE_ARGUMENT = sympy.FiniteSet(1)
_NOTHING: frozenset[Any] = frozenset()
_INEXACT = (sympy.Order, sympy.AccumBounds)
_remembered = lru_cache(maxsize=16384, typed=True)
_canonical_order = cmp_to_key(_remembered(sympy.Basic.compare))


@_remembered
def sum_of(*terms: Expr) -> Expr:
    if not all(map(_is_ordinary, terms)):
        return sympy.Add(*terms)
    if len(terms) == 1:
        return terms[0]
    numbers, like = _gathered(sympy.Add, terms, _monomial)
    kept = []
    for monomial, (first, *others) in like.items():
        if not others:
            kept.append(first)
        elif scale := sum((each.as_coeff_Mul()[0] for each in others), first.as_coeff_Mul()[0]):
            kept.append(product_of(scale, monomial))
    if any(term.is_Add for term in kept):
        return sympy.Add(*terms)
    return _joined(sympy.Add, sum(numbers[1:], numbers[0]) if numbers else _ZERO, kept)


@_remembered
def product_of(*factors: Expr) -> Expr:
    if not all(map(_is_ordinary, factors)):
        return sympy.Mul(*factors)
    if len(factors) == 1:
        return factors[0]
    numbers, like = _gathered(sympy.Mul, factors, _base)
    scale, kept = _ONE, []
    for number in numbers:
        scale = number if scale is _ONE else scale if number is _ONE else scale * number
    for (base, _), parts in like.items():
        if len(parts) == 1:
            kept += parts
        elif base is None or not _is_inert(base):
            return sympy.Mul(*factors)
        elif (exponent := sum_of(*[part.exp if part.is_Pow else _ONE for part in parts])) is not _ZERO:
            kept.append(raised_to(base, exponent))
    if scale is _ZERO:
        return _ZERO
    if scale is not _ONE and len(kept) == 1 and kept[0].is_Add:
        return sum_of(*[product_of(scale, term) for term in kept[0].args])
    return _joined(sympy.Mul, scale, kept)


@_remembered
def raised_to(base: Expr, exponent: Expr | int) -> Expr:
    power = sympy.Integer(exponent) if isinstance(exponent, int) else exponent
    if power is _ONE:
        return base
    if power is not _ZERO and _is_ordinary(base) and _is_ordinary(power):
        if power.is_Integer and base.is_Mul:
            return product_of(*[raised_to(factor, power) for factor in base.args])
        if power.is_Integer and type(base) is sympy.exp:
            return exp_of(product_of(base.exp, power))
        if power.is_Integer and base.is_Pow and _is_inert(base.base):
            return raised_to(base.base, product_of(base.exp, power))
        if base is sympy.E:
            return exp_of(power)
        if base is _ONE:
            return base
        is_plain = base.p > 0 if base.is_Integer else base.is_Mul and not base.is_number
        if (_is_inert(base) or (is_plain and not power.is_number)) and not parts_of(power, sympy.log):
            made = sympy.Basic.__new__(sympy.Pow, base, power)
            made.is_commutative = True
            return made
        if power is sympy.S.Half and base.is_Mul:  # SymPy would first ask at length whether the product is imaginary
            return sympy.Pow(base, power, evaluate=False)._eval_expand_power_base()
    return sympy.Pow(base, power)


def _unless_inverse(function: type, inverse: type) -> Callable[[Expr], Expr]:
    """SymPy's search for a simpler form is slow, and on symbols it finds one only where the two functions meet."""

    def built(arg: Expr) -> Expr:
        is_plain = _is_ordinary(arg) and not (arg.is_number or parts_of(arg, inverse))
        return unevaluated(function, arg) if is_plain else function(arg)

    return built


def unevaluated(function: type, arg: Expr) -> Expr:
    """`function(arg, evaluate=False)`, which would spend most of its time on building the set {1} anew."""
    made = sympy.Basic.__new__(function, arg)
    made.nargs = _ONE_ARGUMENT
    return made


exp_of, ln_of = _unless_inverse(sympy.exp, sympy.log), _unless_inverse(sympy.log, sympy.exp)


def opposite_of(expr: Expr) -> Expr:
    return product_of(_MINUS_ONE, expr)


def signed(side: int, expr: Expr) -> Expr:
    """`expr` times 1, -1 or 0."""
    return expr if side == 1 else product_of(sympy.Integer(side), expr)


def difference_of(first: Expr, second: Expr) -> Expr:
    return sum_of(first, product_of(_MINUS_ONE, second))


def quotient_of(top: Expr, bottom: Expr) -> Expr:
    return product_of(top, raised_to(bottom, _MINUS_ONE))


def has_minus(term: Expr) -> bool:
    """Whether the number that leads it is negative."""
    number = term.as_coeff_Mul()[0]
    return bool(number.p < 0 if number.is_Rational else number.is_extended_negative)


def applied(function: Any, args: Iterable[Expr]) -> Expr:
    """`function(*args)`, for putting an expression together again from its `func`."""
    return _BUILDERS.get(function, function)(*args)


def replaced(expr: Expr, changes: Mapping[Expr, Expr]) -> Expr:
    """`xreplace`."""
    if expr in changes:
        return changes[expr]
    args = tuple([replaced(arg, changes) for arg in expr.args])
    return expr if args == expr.args else applied(expr.func, args)


@_remembered
def parts_of(expr: Expr, *kinds: type) -> frozenset[Expr]:
    """`atoms`."""
    inner = united([parts_of(arg, *kinds) for arg in expr.args])
    return inner | {expr} if isinstance(expr, kinds) else inner


def united(sets: Iterable[frozenset[T]]) -> frozenset[T]:
    """Their union. It is one of them where it can be, since many are remembered and each burdens the collector."""
    first, *others = [*filter(None, sets)] or [_NOTHING]
    return first.union(*others) if others else first


_OPERATIONS = {sympy.Add: sum_of, sympy.Mul: product_of, sympy.Pow: raised_to}
_BUILDERS: dict[type, Callable[..., Expr]] = {**_OPERATIONS, sympy.exp: exp_of, sympy.log: ln_of}


def _gathered(
    operation: type, operands: Iterable[Expr], key: Callable[[Expr], Any]
) -> tuple[list[Expr], dict[Any, list[Expr]]]:
    """The numbers among the flattened operands, and the rest in groups with the same key."""
    numbers: list[Expr] = []
    like: dict[Any, list[Expr]] = {}
    for operand in operands:
        for part in operand.args if type(operand) is operation else (operand,):
            (numbers if part.is_Rational else like.setdefault(key(part), [])).append(part)
    return numbers, like


def _joined(operation: Any, number: Expr, parts: list[Expr]) -> Expr:
    parts.sort(key=_canonical_order)
    return _shared(operation, *parts) if number is operation.identity else _shared(operation, number, *parts)


@_remembered
def _shared(operation: Any, *args: Expr) -> Expr:
    """One object for equal expressions, so that they are compared at a glance."""
    return operation._from_args(args, True)


def _monomial(term: Expr) -> Expr:
    """A term without its number."""
    return _shared(sympy.Mul, *term.args[1:]) if term.is_Mul and term.args[0].is_Rational else term


def _base(factor: Expr) -> tuple[Expr | None, Expr | None]:
    """What two powers must share to combine: x^a x^2a does, and x^a x does not. Any powers of numbers may."""
    if not (factor.is_Pow or type(factor) is sympy.exp):
        return factor, None
    base, exponent = factor.base, factor.exp
    return (None, None) if base.is_Number else (base, None if exponent.is_Rational else _monomial(exponent))


def _is_inert(base: Expr) -> bool:
    """Whether SymPy leaves its powers as they are, unlike those of |x| or of a product."""
    return base.is_Add or type(base)._eval_power is sympy.Expr._eval_power  # type: ignore[attr-defined]


@_remembered
def _is_ordinary(expr: Any) -> bool:
    """Whether it is a scalar with no float, infinity or imaginary unit among its terms and factors."""
    if type(expr) in _OPERATIONS:
        return all(map(_is_ordinary, expr.args))
    if isinstance(expr, sympy.Atom):
        return isinstance(expr, sympy.Rational | sympy.Symbol | sympy.NumberSymbol) and expr.is_commutative
    return isinstance(expr, sympy.Expr) and not isinstance(expr, _INEXACT) and not expr.is_Matrix
