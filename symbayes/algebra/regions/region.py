"""A piece of a solution set, and the linear forms in its constraints."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from operator import attrgetter
from typing import Self

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.simplex import Form
from symbayes.model.symbols import components

Linear = dict[Expr | None, Expr]  # a coefficient for each variable, and the constant under None
Block = tuple[list[Expr], list[Expr]]  # some variables, and the constraints on them

by_name = attrgetter("name")


@dataclass(frozen=True, slots=True)
class Region:
    """The variables in `solved` follow from the rest. A symbol that is not an unknown has one generic value."""

    unknowns: frozenset[Expr] = frozenset()
    nonnegative: tuple[Expr, ...] = ()
    nonzero: tuple[Expr, ...] = ()
    whole: tuple[Expr, ...] = ()
    solved: Mapping[Expr, Expr] = field(default_factory=dict)

    def reduce(self, expr: Expr) -> Expr:
        """In the variables that are left free."""
        while self.solved and (changed := expr.xreplace(self.solved)) is not expr:
            expr = changed
        return expr

    def simplified(self) -> Self | None:
        """With what is solved put into the constraints, and those that always hold left out. None if one fails."""
        nonnegative, nonzero, whole = ([*map(self.reduce, e)] for e in (self.nonnegative, self.nonzero, self.whole))
        if not all(map(defined, (*nonnegative, *nonzero, *whole))) or any(map(vanishes, nonzero)):
            return None
        nonnegative = [each if each.is_number else multiplied_out(each) for each in nonnegative]
        is_negative = any(each.is_number and sign_of(each) < 0 for each in nonnegative)
        if is_negative or any(each.is_number and not each.is_integer for each in whole):
            return None
        return replace(self, nonnegative=_open(nonnegative), nonzero=_open(nonzero), whole=_open(whole))

    def at(self, values: Mapping[Expr, Expr]) -> Self | None:
        """With values for some free variables. None if they break a constraint."""
        return replace(self, solved={**self.solved, **values}).simplified()

    @property
    def pinned(self) -> dict[Expr, Expr]:
        """The symbols that turned out not to be generic."""
        return {name: self.reduce(name) for name in self.solved if name not in self.unknowns}


def _open(constraints: Iterable[Expr]) -> tuple[Expr, ...]:
    return tuple(dict.fromkeys(each for each in constraints if not each.is_number))


def vanishes(expr: Expr) -> bool:
    return sign_of(expr) == 0 if expr.is_number else is_zero(expr)


def form_of(expr: Expr) -> Form:
    """Whatever is not linear counts as a variable of its own, which can only add solutions."""
    terms = (term.as_coeff_Mul(rational=True) for term in sympy.Add.make_args(multiplied_out(expr)))
    return {None if atom == 1 else atom: fraction(scale) for scale, atom in terms if scale}


def linear_in(expr: Expr, variables: Set[Expr]) -> Linear | None:
    parts = {None if core == 1 else core: scale for core, scale in linear_parts(expr, variables.__contains__).items()}
    return parts if all(core is None or core.is_Symbol for core in parts) else None


def multiplied_out(expr: Expr) -> Expr:
    flat = all(term.as_coeff_Mul()[1].is_Atom for term in sympy.Add.make_args(expr))
    return expr if flat else sympy.expand(expr, power_base=False, power_exp=False, log=False)


def linked(constraints: Sequence[Expr], variables: Set[Expr]) -> list[Block]:
    """The variables in groups that no constraint joins, each with its constraints."""
    scopes = [each.free_symbols & variables for each in constraints]
    groups = components([*({name} for name in sorted(variables, key=by_name)), *filter(None, scopes)])
    return [
        (sorted(group, key=by_name), [each for each, scope in zip(constraints, scopes, strict=True) if scope & group])
        for group in groups
    ]


def sign_of(number: Expr) -> int:
    """Of an expression with no symbols, exactly."""
    if number.is_Rational or number in (sympy.oo, -sympy.oo):
        return int(sympy.sign(number))
    if is_zero(number):
        return 0
    rounded = number.evalf(30, maxn=2000)
    if rounded.is_comparable and rounded:
        return int(sympy.sign(rounded))
    if number.equals(0):
        return 0
    raise Unworkable("the sign of a number could not be decided")


def fraction(number: Expr) -> Fraction:
    return Fraction(number.p, number.q)


def defined(expr: Expr) -> bool:
    return not expr.has(sympy.nan, sympy.zoo, sympy.I)
