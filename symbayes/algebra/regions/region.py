"""A piece of a solution set, and the linear forms in its constraints."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from fractions import Fraction

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.simplex import Form

Linear = dict[Expr | None, Expr]  # a coefficient for each variable, and the constant under None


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

    @property
    def pinned(self) -> dict[Expr, Expr]:
        """The symbols that turned out not to be generic."""
        return {name: self.reduce(name) for name in self.solved if name not in self.unknowns}

    @property
    def is_plain(self) -> bool:
        """Linear with rational numbers, so that having been solved shows that it has a point."""
        atoms = {atom for expr in self.nonnegative for atom in form_of(expr)}
        return not self.whole and all(atom is None or atom.is_Symbol for atom in atoms)


def form_of(expr: Expr) -> Form:
    """Whatever is not linear counts as a variable of its own, which can only add solutions."""
    terms = (term.as_coeff_Mul(rational=True) for term in sympy.Add.make_args(multiplied_out(expr)))
    return {None if atom == 1 else atom: fraction(scale) for scale, atom in terms if scale}


def linear_in(expr: Expr, variables: Set[Expr]) -> Linear | None:
    found: Linear = {}
    for term in sympy.Add.make_args(multiplied_out(expr)):
        moving = [factor for factor in sympy.Mul.make_args(term) if factor.free_symbols & variables]
        if len(moving) > 1 or (moving and not moving[0].is_Symbol):
            return None
        key = moving[0] if moving else None
        found[key] = found.get(key, 0) + (term / key if moving else term)
    return found


def multiplied_out(expr: Expr) -> Expr:
    flat = all(term.as_coeff_Mul()[1].is_Atom for term in sympy.Add.make_args(expr))
    return expr if flat else sympy.expand(expr, power_base=False, power_exp=False, log=False)


def linked(constraints: Iterable[Expr], variables: Set[Expr]) -> list[tuple[set[Expr], list[Expr]]]:
    """The groups of variables that no constraint joins, each with its constraints."""
    groups: list[tuple[set[Expr], list[Expr]]] = []
    for constraint in constraints:
        if members := constraint.free_symbols & variables:
            met = [group for group in groups if group[0] & members]
            groups = [group for group in groups if not group[0] & members]
            joined = [each for _, older in met for each in older]
            groups.append((members.union(*(names for names, _ in met)), [*joined, constraint]))
    return groups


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
