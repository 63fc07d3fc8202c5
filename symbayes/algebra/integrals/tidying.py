"""Cancels the gamma functions and powers that integrals leave behind, and factors what remains."""

import sympy
from sympy import gamma

from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals.kernel import ONE, ZERO, spread
from symbayes.algebra.signs import Facts, sign
from symbayes.notation.bridge import Aggregate, Expr

_LONGEST_SHIFT = 24


def tidy(expr: Expr, facts: Facts) -> Expr:
    """An equal expression, as one factored quotient where it can be."""
    expr = sympy.S(expr)
    if isinstance(expr, sympy.Piecewise):
        return sympy.Piecewise(*((tidy(piece, facts), case) for piece, case in expr.args))
    if not expr.args or isinstance(expr, Aggregate):
        return expr
    atoms = _Atoms(facts)
    rational = atoms.frozen(_cancel_gammas(spread(expr, facts)))
    return _gathered(factored(rational).xreplace(atoms.meanings), facts)


class _Atoms:
    """Names whatever is not rational. b^(2a + 1) becomes b · (b^a)², so that powers of one base can cancel."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.names: dict[Expr, Expr] = {}
        self.meanings: dict[Expr, Expr] = {}

    def named(self, expr: Expr) -> Expr:
        if expr not in self.names:
            self.names[expr] = sympy.Symbol(f"_t{len(self.names)}")
            self.meanings[self.names[expr]] = expr
        return self.names[expr]

    def frozen(self, expr: Expr) -> Expr:
        if expr.is_Symbol or expr.is_Rational:
            return expr
        if expr.is_Add or expr.is_Mul:
            return expr.func(*map(self.frozen, expr.args))
        base, power = expr.as_base_exp()
        if power == 1 and base != sympy.E:
            return self.named(self.inside(expr))
        if power.is_Integer and base != sympy.E:
            return self.frozen(base) ** power
        whole, parts = self.exponent_parts(power)
        factors = [self.frozen(base) ** whole] if whole else []
        for inner, times in self.base_parts(base):
            for part, multiple in parts:
                if (part * times).is_Integer and inner != sympy.E:
                    factors.append(self.frozen(inner) ** (part * times * multiple))
                elif times.is_Integer:
                    factors.append(self.named(inner**part) ** (times * multiple))
                else:
                    factors.append(self.named(inner ** (part * times)) ** multiple)
        return (
            sympy.Mul(*factors) if base != sympy.E else sympy.Mul(*factors[bool(whole) :]) * self.named(base) ** whole
        )

    def exponent_parts(self, power: Expr) -> tuple[Expr, list[tuple[Expr, Expr]]]:
        """The whole part, and pairs (part, whole multiple) for the rest."""
        constant, rest = (power if power.has(Aggregate) else sympy.expand(power)).as_coeff_Add()
        terms = [constant - constant // 1, *sympy.Add.make_args(rest)]
        pairs = [term.as_coeff_Mul() for term in terms if term != 0]
        return constant // 1, [(part / scale.q, sympy.S(scale.p)) for scale, part in pairs]

    def base_parts(self, base: Expr) -> list[tuple[Expr, Expr]]:
        """The base in factors, none of them negative."""
        if not base.is_Add:
            return [(base, ONE)]
        parts = [factor.as_base_exp() for factor in sympy.Mul.make_args(tidy(base, self.facts))]
        signs = [sign(inner, self.facts) for inner, _ in parts]
        if not all(known.nonnegative or known.nonpositive for known in signs):
            return [(base, ONE)]
        return [(b if known.nonnegative else -b, p) for (b, p), known in zip(parts, signs, strict=True) if b != -1]

    def inside(self, expr: Expr) -> Expr:
        if isinstance(expr, sympy.erf | sympy.atan):
            return expr.func(tidy(expr.args[0], self.facts))
        return tidy(expr, self.facts) if isinstance(expr, sympy.Piecewise) else expr


def _gathered(expr: Expr, facts: Facts) -> Expr:
    """One power for each base, and each bracket the positive way round where that is known."""
    if expr.is_Add:
        return sympy.Add(*(_gathered(term, facts) for term in expr.args))
    if not (expr.is_Mul or expr.is_Pow):
        return expr
    scale, rest = expr.as_coeff_Mul()
    powers: dict[Expr, Expr] = {}
    for factor in sympy.Mul.make_args(rest):
        base, power = factor.as_base_exp()
        if base.is_Add and power.is_Integer:
            base = _gathered(base, facts)
            if sign(base, facts).side < 0:
                base, scale = -base, scale * (-1) ** (power % 2)
        powers[base] = powers.get(base, ZERO) + power
    return sympy.Mul(
        scale, *(base ** (factored(power) if base == sympy.E else power) for base, power in powers.items())
    )


def _cancel_gammas(expr: Expr) -> Expr:
    """Γ(z + 1) = z Γ(z), and its like for the digamma function, wherever arguments differ by a whole number."""
    found = expr.atoms(gamma, sympy.factorial, sympy.binomial, sympy.polygamma)
    if len(found) < 2:
        return expr
    found -= {inner for each in expr.atoms(Aggregate) for inner in each.atoms(*{type(f) for f in found})}
    arguments = {each: _arguments(each) for each in found}
    groups: dict[tuple[Expr, Expr, Expr], list[Expr]] = {}
    for each, pairs in arguments.items():
        for argument, _ in pairs:
            groups.setdefault(_group(each, argument), []).append(argument)

    def lowered(each: Expr, argument: Expr) -> Expr:
        least = min(groups[_group(each, argument)], key=lambda other: other - argument)
        steps = [least + k for k in range(argument - least)] if argument - least <= _LONGEST_SHIFT else None
        if steps is None:
            least, steps = argument, []
        if not isinstance(each, sympy.polygamma):
            return gamma(least) * sympy.Mul(*steps)
        order = each.args[0]
        return each.func(order, least) + (-1) ** order * gamma(order + 1) * sum(z ** (-order - 1) for z in steps)

    return expr.xreplace(
        {
            each: sympy.Mul(*(lowered(each, argument) ** power for argument, power in pairs))
            for each, pairs in arguments.items()
            if any(len(groups[_group(each, argument)]) > 1 for argument, _ in pairs)
        }
    )


def _arguments(function: Expr) -> list[tuple[Expr, int]]:
    """The arguments of the gamma functions that it stands for, with their powers."""
    if isinstance(function, sympy.binomial):
        top, bottom = function.args
        return [(top + 1, 1), (bottom + 1, -1), (top - bottom + 1, -1)]
    argument = function.args[-1] + isinstance(function, sympy.factorial) * ONE
    return [(argument if argument.has(Aggregate) else sympy.expand(argument), 1)]


def _group(function: Expr, argument: Expr) -> tuple[Expr, Expr, Expr]:
    constant, rest = argument.as_coeff_Add()
    return function.args[0] if isinstance(function, sympy.polygamma) else -ONE, constant % 1, rest
