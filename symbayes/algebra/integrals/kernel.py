"""A product taken apart by how each factor depends on one variable."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy

from symbayes.algebra.arithmetic import applied, exp_of, product_of, raised_to, sum_of
from symbayes.algebra.bridge import Aggregate, Expr
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import log_of, power_of
from symbayes.algebra.signs import Facts, sign

ZERO, ONE, TWO = sympy.S.Zero, sympy.S.One, sympy.S(2)


@dataclass(frozen=True, slots=True)
class Kernel:
    """constant · Π base^power · exp(Σ coefficient · core), where only the bases and the cores hold the variable."""

    variable: Expr
    constant: Expr
    powers: Mapping[Expr, Expr]
    exponent: Mapping[Expr, Expr]

    @property
    def shape(self) -> Expr:
        """All but the constant."""
        inside = sum_of(*(product_of(coefficient, core) for core, coefficient in self.exponent.items()))
        return product_of(*(raised_to(base, power) for base, power in self.powers.items()), exp_of(inside))

    @property
    def degree(self) -> Expr:
        """The power of the variable itself."""
        return self.powers.get(self.variable, ZERO)

    @property
    def brackets(self) -> dict[Expr, Expr]:
        """The other bases, with their powers."""
        return {base: power for base, power in self.powers.items() if base != self.variable}

    def parts(self, expr: Expr) -> dict[Expr, Expr]:
        return linear_parts(expr, self.variable.__eq__)

    def terms(self, parts: Mapping[Expr, Expr]) -> dict[Expr, Expr] | None:
        """{k: c} where the parts add up to Σ c · variable^k."""
        found: dict[Expr, Expr] = {}
        for core, coefficient in parts.items():
            pairs = [] if core == 1 else [factor.as_base_exp() for factor in sympy.Mul.make_args(core)]
            if any(base != self.variable or power.has(self.variable) for base, power in pairs):
                return None
            degree = sum_of(*(power for _, power in pairs))
            found[degree] = found.get(degree, ZERO) + coefficient
        return found

    def binomial(self, base: Expr) -> tuple[Expr, Expr, Expr] | None:
        """(c, d, k) where the base is c + d · variable^k."""
        terms = self.terms(self.parts(base)) or {}
        constant = terms.pop(ZERO, ZERO)
        return (constant, *next(iter(terms.items()))[::-1]) if len(terms) == 1 else None

    def line(self, base: Expr) -> tuple[Expr, Expr] | None:
        """(c, d) where the base is c + d · variable."""
        found = self.binomial(base)
        return found[:2] if found and found[2] == 1 else None

    def with_power(self, base: Expr, power: Expr) -> Kernel:
        powers = {**self.powers, base: power}
        return replace(self, powers={base: power for base, power in powers.items() if power != 0})


def kernel_of(expr: Expr, variable: Expr, facts: Facts) -> Kernel:
    constants, inside = [], []
    powers: dict[Expr, Expr] = {}
    for factor in sympy.Mul.make_args(spread(expr, facts, variable)):
        base, power = factor.as_base_exp()
        if not factor.has(variable):
            constants.append(factor)
        elif power.has(variable):
            inside.append(power * log_of(base, facts))
        else:
            powers[base] = powers.get(base, ZERO) + power
    exponent = {}
    for core, coefficient in linear_parts(sum_of(*inside), variable.__eq__).items():
        if core == 1:
            constants.append(exponential(coefficient))
        elif isinstance(core, sympy.log):
            powers[core.args[0]] = powers.get(core.args[0], ZERO) + coefficient
        else:
            exponent[core] = coefficient
    kernel = Kernel(variable, product_of(*constants), {b: p for b, p in powers.items() if p != 0}, exponent)
    return merged(kernel, facts)


def merged(kernel: Kernel, facts: Facts) -> Kernel:
    """Gathers brackets that are multiples of each other, such as 1 + x/s and s + x."""
    pairs = {base: own for base in kernel.powers if (own := kernel.binomial(base))} if len(kernel.powers) > 1 else {}
    for base, (c, d, k) in pairs.items():
        for other, (e, f, degree) in pairs.items():
            if other == base or degree != k or base not in kernel.powers or other not in kernel.powers:
                continue
            power = kernel.powers[other]
            if is_zero(c * f - d * e) and (power.is_Integer or sign(f / d, facts).positive):
                kernel = replace(kernel, constant=kernel.constant * (f / d) ** power)
                kernel = kernel.with_power(other, ZERO).with_power(base, kernel.powers[base] + power)
    return kernel


def exponential(exponent: Expr) -> Expr:
    """exp(exponent), with each c · log(b) in it turned back into the power b^c."""
    if not exponent.has(sympy.log):
        return exp_of(exponent)
    logarithms = {log: sympy.Dummy() for log in exponent.atoms(sympy.log)}
    restore = {dummy: log for log, dummy in logarithms.items()}
    factors, rest = [], []
    for core, coefficient in linear_parts(exponent.xreplace(logarithms), restore.__contains__).items():
        if core in restore:
            factors.append(restore[core].args[0] ** coefficient)
        else:
            rest.append(coefficient * core.xreplace(restore))
    return product_of(*factors, exp_of(sum_of(*rest)))


def spread(expr: Expr, facts: Facts, variable: Expr | None = None) -> Expr:
    """Takes powers and logarithms into products, as far as the signs of the factors allow.

    With a variable, only what holds it is touched, and a bracket gives up its denominators in it.
    """
    if not expr.args or isinstance(expr, Aggregate) or (variable is not None and not expr.has(variable)):
        return expr
    if isinstance(expr, sympy.Piecewise):
        return expr
    args = [spread(arg, facts, variable) for arg in expr.args]
    if expr.is_Pow:
        base, power = args
        base = base if variable is None else _one_fraction(base, variable)
        return power_of(base, power, facts)
    if isinstance(expr, sympy.log):
        base = args[0] if variable is None else _one_fraction(args[0], variable)
        return log_of(base, facts)
    if isinstance(expr, sympy.Abs):
        known = sign(args[0], facts)
        if known.nonnegative or known.nonpositive:
            return args[0] if known.nonnegative else -args[0]
    return expr if tuple(args) == expr.args else applied(expr.func, args)


def _one_fraction(base: Expr, variable: Expr) -> Expr:
    if not base.is_Add:
        return base
    factors = [factor.as_base_exp() for term in base.args for factor in sympy.Mul.make_args(term)]
    below = any(power.is_Integer and power < 0 and inner.has(variable) for inner, power in factors)
    return sympy.together(base) if below or all(term.has(variable) for term in base.args) else base
