"""Exact values of formulas: a Fraction wherever the value is rational, and otherwise a SymPy expression."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions.region import Region, defined, fraction
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.evaluation import Environment, Unbound, Undefined, Unevaluable, Value, value
from symbayes.syntax.printing import plain
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.tree import OMEGA, Alias, Choice, Logic, Name, Node, Rel, Text, node
from symbayes.syntax.walk import names, rewrite, substitute, walk

Quantity: TypeAlias = Any  # a Fraction or a SymPy expression
Values: TypeAlias = Mapping[str, Value]

NEVER = Logic("not", (OMEGA,))
_PLAIN = (Fraction, bool, str)


def exact(formula: Node, values: Values) -> Value:
    """A Quantity, a bool or a named value. Raises Undefined where there is none."""
    if all(isinstance(each, _PLAIN) for each in values.values()):
        try:
            if isinstance(found := value(formula, Environment(values, calls=CALLS)), _PLAIN):
                return found
        except Unbound:
            pass
        except Unevaluable as reason:
            raise Unworkable(f"{plain(formula)} cannot be worked out: {reason}") from None
    found = expression(formula, values)
    if not defined(found):
        raise Undefined("a division by zero")
    if isinstance(found, sympy.Expr) and not found.has(sympy.Piecewise):
        return quantity(found)
    if (settled := found.doit() if found.free_symbols else found.simplify()) in (sympy.true, sympy.false):
        return bool(settled)
    raise Unworkable(f"{plain(formula)} depends on how large the symbols are")


def exact_with(formula: Node, parts: Mapping[Any, Quantity]) -> Quantity:
    """The formula's value, given that of each operator in it."""
    holes: dict[Node, Node] = {part: Name(f"#{k}") for k, part in enumerate(parts)}
    return exact(substitute(formula, holes), {f"#{k}": each for k, each in enumerate(parts.values())})


def expression(formula: Node, values: Values) -> Expr:
    simple = {name: each for name, each in values.items() if isinstance(each, _PLAIN)}
    others = {symbol(name): each for name, each in values.items() if name not in simple}
    formula = bound(formula, simple)
    if any(isinstance(part, Text) for part in walk(formula)):
        raise Unworkable(f"{plain(formula)} mixes named values with numbers")
    return to_sympy(formula).xreplace({symbol(OMEGA.id): sympy.true, **others})


def bound(formula: Node, values: Values) -> Node:
    """With the values put in, and each statement or choice that they settle replaced by its outcome."""
    match formula:
        case Name(name) if name in values:
            return written(values[name])
        case Choice(then, condition, otherwise) if _settled(condition, values):
            return bound(then if exact(condition, values) else otherwise, values)
        case Rel() | Logic() if _settled(formula, values):
            return written(exact(formula, values))
    return formula.map(lambda part: bound(part, values))


def _settled(statement: Node, values: Values) -> bool:
    return all(isinstance(values.get(name), _PLAIN) for name in names(statement))


def written(result: Value, order: Sequence[str] = ()) -> Node:
    if isinstance(result, bool):
        return OMEGA if result else NEVER
    if isinstance(result, str):
        return Alias(Name(result), Text(result)) if result.isidentifier() else Text(result)
    return node(result) if isinstance(result, Fraction | int) else from_sympy(result, order)


def as_typed(formula: Node) -> str:
    return plain(rewrite(formula, shown))


def quantity(expr: Quantity) -> Quantity:
    return fraction(expr) if isinstance(expr, sympy.Rational) else expr


def total(terms: Iterable[Quantity]) -> Quantity:
    terms = list(terms)
    plain_sum = sum((each for each in terms if isinstance(each, Fraction | int)), Fraction(0))
    others = [each for each in terms if not isinstance(each, Fraction | int)]
    return quantity(sympy.Add(plain_sum, *others)) if others else plain_sum


def lowest_terms(number: Quantity) -> Quantity:
    """A second pass sees what the first multiplied out, such as the square of a root."""
    if isinstance(number, Fraction | int):
        return Fraction(number)
    once = factored(number)
    return quantity(factored(once) if any(not power.exp.is_Integer for power in once.atoms(sympy.Pow)) else once)


def reduced(number: Quantity, region: Region) -> Quantity:
    """In the unknowns that the region leaves free."""
    return lowest_terms(region.reduce(number) if isinstance(number, sympy.Expr) else number)
