"""Cancels the gamma functions and powers that integrals leave behind, and factors what remains."""

from collections.abc import Callable

import sympy
from sympy import gamma

from symbayes.algebra.arithmetic import applied, exp_of, parts_of, product_of, quotient_of, raised_to, replaced, sum_of
from symbayes.algebra.bridge import Aggregate, Expr, opaque, piecewise
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.factoring import factored, factors, is_zero
from symbayes.algebra.integrals.kernel import ONE, ZERO, spread
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Facts, is_integer, sign
from symbayes.syntax.tree import Node, call

_LONGEST_SHIFT = 24
_LONG = 12  # symbols in a bracket that is worth trying to take apart


def tidy(expr: Expr, facts: Facts) -> Expr:
    """An equal expression, as one factored quotient where it can be."""
    expr = sympy.S(expr)
    if isinstance(expr, sympy.Piecewise):
        return _on_whole_line(
            piecewise(*((tidy(piece, facts.in_case(case)), case) for piece, case in expr.args)), facts
        )
    if not expr.args or isinstance(expr, Aggregate):
        return expr
    atoms = _Atoms(facts)
    rational = atoms.frozen(cancel_gammas(spread(expr, facts)))
    return _gathered(replaced(factored(rational), atoms.meanings), facts)


def _on_whole_line(choice: Expr, facts: Facts) -> Expr:
    """A distribution function is 0 and 1 beyond the support, so the cases that only say so are needless."""
    if not choice.is_Piecewise or not (last := choice.args[-1].expr).has(Cdf):
        return choice
    for piece, case in choice.args[:-1]:
        if not case.is_Relational or case.rel_op not in ("<", "<=", ">", ">="):
            return choice
        there = facts.in_case(case)
        if not is_zero(last.xreplace({each: _settled(each, there) for each in last.atoms(Cdf)}) - piece):
            return choice
    return last


def _settled(function: Cdf, facts: Facts) -> Expr:
    """0 or 1, where the facts put the bound beyond the support."""
    (low, high), bound = function.ends, function.bound
    bound = sympy.floor(bound) if function.law.discrete and not is_integer(bound, facts) else bound
    if high != sympy.oo and sign(bound - high, facts).nonnegative:
        return ONE
    return ZERO if low != -sympy.oo and sign(low - int(function.law.discrete) - bound, facts).nonnegative else function


def shortest(expr: Expr) -> Expr:
    """Factored or, where that is shorter, as a sum of factored parts, which is how a completed square shows itself."""
    whole = factored(expr)
    brackets = [factor for factor, power in factors(expr)[1] if power == 1 and factor.is_Add]
    bracket = max(brackets, key=size, default=ONE)
    if size(bracket) < _LONG:
        return min(whole, expr, key=size)
    forms, terms = [whole, expr], sympy.Add.make_args(bracket)
    powers = [term.as_powers_dict() for term in terms]
    for atom in {base: None for each in powers for base in each if not base.is_number}:
        if len({each.get(atom, 0) for each in powers} - {0}) == 1 and not (whole / bracket).has(atom):
            holding = sum_of(*(term for term, each in zip(terms, powers, strict=True) if atom in each))
            forms.append(factored(holding * whole / bracket) + factored((bracket - holding) * whole / bracket))
    best = min(forms, key=size)
    return sum_of(*map(shortest, best.args)) if best.is_Add and best not in (whole, expr) else best


def with_phi(expr: Expr, show: Callable[[Expr], Node]) -> Expr:
    """For display: the normal distribution function in place of the error function, its argument as `show` has it."""
    functions = expr.atoms(sympy.erf)

    def facing(way: int) -> Expr:
        phis = {f: opaque(call("Phi", show(way * sympy.sqrt(2) * f.args[0]))) for f in functions}
        return expr.xreplace({f: way * (2 * phi - 1) for f, phi in phis.items()})

    # Where 1 - Φ(z) has been multiplied out, it loses its digits in the tail, and Φ(-z) is also shorter.
    is_scattered = any(expr.count(f) > 1 for f in functions)
    return min((factored(facing(way)) for way in (1, -1)), key=size) if is_scattered else facing(1)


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
            return applied(expr.func, map(self.frozen, expr.args))
        if isinstance(expr, sympy.exp):
            whole, parts = self.exponent_parts(expr.exp)
            powers = [(sympy.E, whole), *((exp_of(u), times) for u, times in parts)]
            return product_of(*(raised_to(self.named(base), power) for base, power in powers))
        if not expr.is_Pow:
            return inner if (inner := self.inside(expr)).is_Rational else self.named(inner)
        if expr.exp.is_Integer:
            return raised_to(self.frozen(expr.base), expr.exp)
        whole, parts = self.exponent_parts(expr.exp)
        found = []
        for base, power in self.base_parts(expr.base, all(is_integer(part, self.facts) for part, _ in parts)):
            found.append(self.frozen(base**power) ** whole)
            for part, times in parts:
                if (part * power).is_Integer:
                    found.append(self.frozen(base) ** (part * power * times))
                elif power.is_Integer:
                    found.append(self.named(base**part) ** (power * times))
                else:
                    found.append(self.named(base ** (part * power)) ** times)
        return product_of(*found)

    def exponent_parts(self, power: Expr) -> tuple[Expr, list[tuple[Expr, Expr]]]:
        """The whole part, and pairs (part, whole multiple) for the rest."""
        parts = (each for term in sympy.Add.make_args(power) for each in sympy.Mul.make_args(term))
        is_flat = all(each.is_Atom or (each.is_Pow and each.base.is_Atom and each.exp.is_Integer) for each in parts)
        constant, rest = (power if is_flat or power.has(Aggregate) else sympy.expand(power)).as_coeff_Add()
        terms = [constant - constant // 1, *sympy.Add.make_args(rest)]
        pairs = [term.as_coeff_Mul() for term in terms if term != 0]
        return constant // 1, [(quotient_of(part, sympy.S(scale.q)), sympy.S(scale.p)) for scale, part in pairs]

    def base_parts(self, base: Expr, is_whole: bool) -> list[tuple[Expr, Expr]]:
        """The base in factors, none of them negative unless its power `is_whole`."""
        if not base.is_Add:
            return [(base, ONE)]
        whole = shortest(tidy(base, self.facts))
        content, rest = whole.primitive()  # SymPy multiplies 2(n - 1) out again
        pieces = (content, rest) if whole.is_Add and content.is_Integer and content > 1 else sympy.Mul.make_args(whole)
        parts = [each.as_base_exp() for each in pieces]
        signs = [sign(inner, self.facts) for inner, _ in parts]
        if not all(known.nonnegative or known.nonpositive for known in signs):
            if not (is_whole and any(power == -1 for _, power in parts)):
                return [(base, ONE)]
            top, bottom = whole.as_numer_denom()
            way = sign(bottom, self.facts).side or 1
            return [(way * top, ONE), (way * bottom, -ONE)]
        return [(b if known.nonnegative else -b, p) for (b, p), known in zip(parts, signs, strict=True) if b != -1]

    def inside(self, expr: Expr) -> Expr:
        if isinstance(expr, Cdf):
            known = _settled(expr, self.facts)
            return expr.at(min(tidy(expr.bound, self.facts), expr.bound, key=size)) if known == expr else known
        if isinstance(expr, sympy.erf | sympy.atan):
            return expr.func(tidy(expr.args[0], self.facts))
        return tidy(expr, self.facts) if isinstance(expr, sympy.Piecewise) else expr


def _gathered(expr: Expr, facts: Facts) -> Expr:
    """One power for each base, and each bracket the positive way round where that is known."""
    if expr.is_Add:
        return sum_of(*(_gathered(term, facts) for term in expr.args))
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
        powers[base] = sum_of(powers.get(base, ZERO), power)
    for base in [base for base, power in powers.items() if base.is_Add and not power.is_Integer]:
        for bracket in [other for other, power in powers.items() if other.is_Add and power.is_Integer]:
            if not (ratio := factored(bracket / base)).has(sympy.Add):  # the same bracket, multiplied out
                scale *= ratio ** powers[bracket]
                powers[base] += powers.pop(bracket)
    return product_of(
        scale, *(raised_to(base, shortest(power) if base == sympy.E else power) for base, power in powers.items())
    )


def cancel_gammas(expr: Expr) -> Expr:
    """Γ(z + 1) = z Γ(z), and its like for the digamma function, wherever arguments differ by a whole number."""
    found = parts_of(expr, gamma, sympy.factorial, sympy.binomial, sympy.polygamma)
    if len(found) < 2:
        return expr
    found -= {inner for each in expr.atoms(Aggregate) for inner in each.atoms(*{type(f) for f in found})}
    arguments = {each: pairs for each in found if not any(map(_is_vast, pairs := _arguments(each)))}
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
            return gamma(least) * product_of(*steps)
        order = each.args[0]
        return each.func(order, least) + (-1) ** order * gamma(order + 1) * sum(z ** (-order - 1) for z in steps)

    return expr.xreplace(
        {
            each: product_of(*(lowered(each, argument) ** power for argument, power in pairs))
            for each, pairs in arguments.items()
            if any(len(groups[_group(each, argument)]) > 1 for argument, _ in pairs)
        }
    )


def _is_vast(pair: tuple[Expr, int]) -> bool:
    """Whether SymPy would write the gamma function out in thousands of digits."""
    return bool(pair[0].is_Rational and abs(pair[0]) > 1000)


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
