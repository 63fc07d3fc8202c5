"""Proving an objective concave, so that a numeric search may stop at the first maximum that it finds."""

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.derivatives import NotSmooth, derivative, poles
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.sums import joined
from symbayes.estimation.profile import Profile
from symbayes.estimation.region import is_linear


def is_concave(profile: Profile) -> bool:
    """On a convex region, by the rules for composing convex functions, or by the second derivative."""
    unknowns, facts = profile.unknowns, profile.inside
    if profile.ranges or profile.loose:
        return False
    if not all(fact.op in (">", ">=", "=") and is_linear(fact.expr, unknowns) for fact in profile.constraints):
        return False
    held = (pole for core in profile.form for pole in poles(core) if not symbols_of(pole).isdisjoint(unknowns))
    if not all(sign(pole, facts).nonzero for pole in held):
        return False
    form = _without_beta(profile.form, unknowns, facts)
    rest = sum_of(*(value * core for core, value in form.items() if not _bends(value * core, -1, unknowns, facts)))
    if rest == 0:
        return True
    if len(unknowns) > 1:
        return False
    try:
        return sign(derivative(derivative(joined(form), *unknowns), *unknowns), facts).nonpositive
    except NotSmooth:
        return False


def as_rates(profile: Profile) -> dict[Expr, Expr] | None:
    """What stands for each unknown if the objective is concave in 1/s and m/s, for a scale s and any locations m.

    That change is one to one, so a local maximum is still the global one. It covers every log-concave density.
    """
    unknowns, facts = profile.unknowns, profile.inside
    match profile.constraints:
        case [fact] if fact.op == ">" and (scale := fact.expr) in unknowns and not (profile.ranges or profile.loose):
            changes = {each: (1 if each == scale else each) / scale for each in unknowns}  # which is its own inverse
        case _:
            return None
    changed = joined(profile.form).xreplace(changes).replace(sympy.log(1 / scale), -sympy.log(scale))
    changed = changed.replace(sympy.exp, lambda power: sympy.exp(sympy.expand_mul(power)))
    is_smooth = all(
        pole == scale or symbols_of(pole).isdisjoint(unknowns) or sign(pole, facts).nonzero for pole in poles(changed)
    )
    return changes if is_smooth and _bends(changed, -1, unknowns, facts) else None


def _bends(expr: Expr, way: int, unknowns: tuple[Expr, ...], facts: Facts) -> bool:
    """Whether it is convex (1) or concave (-1) in all the unknowns together."""
    for core, coefficient in linear_parts(expr, unknowns.__contains__, powers=False).items():
        if core != 1 and not core.is_Symbol:
            side = sign(coefficient, facts).side
            if not side or not _core_bends(core, way * side, unknowns, facts):
                return False
    return True


def _core_bends(core: Expr, way: int, unknowns: tuple[Expr, ...], facts: Facts) -> bool:
    if isinstance(core, Aggregate):
        return core.op in ("sum", "mean") and _bends(core.body, way, unknowns, facts)
    inner = core.args[0]
    if isinstance(core, sympy.log):
        return _bends(inner, -1, unknowns, facts) if way < 0 else _is_log_convex(inner, unknowns, facts)
    if isinstance(core, sympy.Abs) or (core.is_Pow and core.exp == 2):
        return way > 0 and is_linear(inner, unknowns)
    return way > 0 and _is_log_convex(core, unknowns, facts)


def _is_log_convex(expr: Expr, unknowns: tuple[Expr, ...], facts: Facts) -> bool:
    """Sums and products of positive constants, exponentials of linear terms, and gamma functions."""
    if symbols_of(expr).isdisjoint(unknowns):
        return sign(expr, facts).nonnegative
    if expr.is_Add or expr.is_Mul:
        return all(_is_log_convex(arg, unknowns, facts) for arg in expr.args)
    if isinstance(expr, Aggregate):
        return expr.op in ("sum", "mean") and _is_log_convex(expr.body, unknowns, facts)
    if isinstance(expr, sympy.gamma):
        return is_linear(expr.args[0], unknowns) and sign(expr.args[0], facts).positive
    base, exponent = expr.as_base_exp()
    return symbols_of(base).isdisjoint(unknowns) and sign(base, facts).nonnegative and is_linear(exponent, unknowns)


def _without_beta(form: dict[Expr, Expr], unknowns: tuple[Expr, ...], facts: Facts) -> dict[Expr, Expr]:
    """log Γ(a + b + …) - log Γ(a) - log Γ(b) - … is concave, though its first term is not."""

    def log_gamma(argument: Expr) -> Expr:
        return sympy.log(sympy.gamma(argument), evaluate=False)

    for core, weight in form.items():
        if isinstance(core, sympy.log) and isinstance(core.args[0], sympy.gamma) and sign(weight, facts).positive:
            terms = sympy.Add.make_args(core.args[0].args[0])
            parts = [log_gamma(term) for term in terms if not symbols_of(term).isdisjoint(unknowns)]
            plain = all(sign(term, facts).positive and is_linear(term, unknowns) for term in terms)
            if plain and len(terms) > 1 and all(form.get(part) == -weight for part in parts):
                return {each: value for each, value in form.items() if each != core and each not in parts}
    return form
