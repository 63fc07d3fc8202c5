"""The facts about a named law that a course has already shown, and that one line may therefore quote."""

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.integrals.kernel import kernel_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.textbook import textbook
from symbayes.derivation.context import Context
from symbayes.distributions.integration import expectation
from symbayes.distributions.space import Space
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import TYPED, Law
from symbayes.model.families.tables import rows_of
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ZERO, Add, Call, Div, Keyword, Name, Neg, Node, add, call
from symbayes.syntax.walk import names, rewrite, substitute

_MOMENTS = {1: "mean", 2: "mean and variance", 3: "moments", 4: "moments"}
_LETTERS = {
    "m": "n", "rate": "lambda", "shape": "alpha", "scale": "theta", "sd": "sigma", "var": "v", "df": "k", "loc": "mu",
    "population": "N", "successes": "K", "draws": "n",
}  # fmt: skip


def is_quotable(law: Law) -> bool:
    """Whether its mean and variance go without working: it is a named law of one variable, or just states them."""
    return law.written.name not in (*TYPED, "Categorical") and not law.variables[1:]


def use(fact: str, law: Law) -> Prose:
    """`Use the mean of Poisson(λ)`."""
    return say("Use the {} of {}", fact, law.written) if law.is_named else say("Use the given {}", fact)


def quotation(expr: Expr, law: Law) -> Prose:
    """The words that quote the mean of a short polynomial or of exp(tX). For any other formula, none."""
    x = to_sympy(law.variable)
    if not is_quotable(law) or not x.is_Symbol or not expr.has(x) or expr.has(sympy.Piecewise):
        return ()
    if expr.is_polynomial(x):
        fact = _MOMENTS.get(sympy.degree(expr, x))
        return use(fact, law) if fact else ()
    moving = expr.as_independent(x, as_Add=False)[1]
    is_generating = isinstance(moving, sympy.exp) and slope_of(moving.exp, x) is not None
    return use("moment generating function", law) if is_generating else ()


def in_powers(context: Context, generating: Expr, t: Expr, facts: Facts) -> Node:
    """A normal law's generating function, as exp(μt + σ²t²/2)."""
    exponent = kernel_of(generating, t, facts).exponent
    mean, variance = (context.neat(k * exponent.get(t**k, sympy.S.Zero), facts) for k in (1, 2))
    letter = context.tree(t)
    square = weighed(context.neat(exponent[t**2], facts) if isinstance(variance, Div) else variance / 2, letter**2)
    return call("exp", (weighed(mean, letter) if mean != ZERO else ZERO) + square)


def in_generator(context: Context, formula: Node, of: Node, space: Space) -> Node:
    """The mean `of` s^X or exp(tX), with each bracket gathered in s or exp(t), as 1 − (1 − p) s is."""
    base, power = to_sympy(of).as_base_exp()
    point, count = power.as_independent(*(to_sympy(law.variable) for law in space.laws), as_Add=False)
    if not (count.is_Symbol and space.laws_in(count)) or (z := base**point).is_number or space.is_random(z):
        return formula

    if isinstance(formula, Call) and formula.name == "exp" and point.is_Symbol:
        exponent = to_sympy(formula.args[0])
        if exponent.is_polynomial(point) and sympy.degree(exponent, point) == 2 and not exponent.subs(point, 0):
            return in_powers(context, to_sympy(formula), point, space.facts)

    (law, *_) = space.laws_in(count)
    if (rows := rows_of(law)) and not (law.variables[1:] or space.given or space.parents(law)):
        return add(mass * context.tree(base ** (point * to_sympy(value))) for (value,), mass in rows)
    if base == sympy.E and point.is_Symbol:
        formula = as_one_power(context, formula, point, space.facts)

    def gathered(part: Node) -> Node:
        parts = sympy.collect(to_sympy(part), z, evaluate=False) if isinstance(part, Add) else {}
        if parts.keys() != {1, z} or not parts[z].is_Add or parts[sympy.S.One] != 1:
            return part
        way = sign(parts[z], space.facts).side or 1
        return 1 + times(context.tree(sympy.S(way)), context.neat(way * parts[z], space.facts) * context.tree(z))

    return rewrite(formula, gathered)


def as_one_power(context: Context, generating: Node, t: Expr, facts: Facts) -> Node:
    """A gamma law's generating function, as (λ/(λ − t))^a or 1/(1 − 2t)^a. Any other stays as it is."""
    kernel = kernel_of(expr := to_sympy(generating), t, facts)
    if kernel.exponent or len(kernel.powers) != 1 or expr.has(sympy.Piecewise):
        return generating
    ((base, power),) = kernel.powers.items()
    is_single = power.is_number and power >= -1
    if not (line := kernel.line(base)) or is_single or line[0] == 0 or tidy(expr.subs(t, 0), facts) != 1:
        return generating
    top, bottom = sympy.fraction(factored(-line[1] / line[0]))
    bracket, exponent = context.tree(bottom) - context.tree(top * t), context.neat(-power, facts)
    return 1 / bracket**exponent if bottom == 1 else (context.tree(bottom) / bracket) ** exponent


def by_formula(context: Context, law: Law, moment: str) -> tuple[Prose, tuple[Node, ...]] | None:
    """For a family with numbers as its arguments: its general `mean` or `variance`, and that with the numbers in."""
    if not is_quotable(law) or not law.is_named or law.clauses or names(law.written) or not law.parameters:
        return None
    letters = {slot: context.fresh(_LETTERS.get(slot, slot), f"{slot[0]}0") for slot in law.parameters}
    is_named = any(isinstance(each, Keyword) for each in law.written.args) or law.written.name == "Normal"
    family = Call(law.written.name, tuple(Keyword(*pair) if is_named else pair[1] for pair in letters.items()))
    general = build_law(family, law.variables)
    facts, x = Facts.of((*general.ranges, *general.wholeness)), to_sympy(law.variable)
    try:
        first, second = (expectation(x**k, general, facts).value for k in (1, 1 + (moment == "variance")))
    except (Diverges, Unworkable):
        return None
    value = tidy(first if moment == "mean" else second - first**2, facts)
    formula = textbook(value, facts, names(family))
    filled = substitute(formula, {letters[slot]: each for slot, each in law.parameters.items()})
    if isinstance(formula, Name):
        return say("{}.", use(moment, law)), ()
    return say("The {} of {} is {}.", moment, family, formula), (filled,)


def in_two_moments(expr: Expr, law: Law, space: Space) -> tuple[Node, ...]:
    """A quadratic's mean in E[X] and Var(X), and with their values."""
    x = to_sympy(law.variable)
    if expr.is_polynomial(x) and sympy.degree(expr, x) == 1 and expr != x:
        slope, shift = map(space.shown, sympy.Poly(expr, x).all_coeffs())
        return (weighed(slope, space.label("E", law.variable)) + shift,)
    if not expr.is_polynomial(x) or sympy.degree(expr, x) != 2 or space.given:
        return ()
    first, second = (expectation(x**k, law, space.facts).value for k in (1, 2))
    a, b, c = map(space.shown, sympy.Poly(expr, x).all_coeffs())

    def combined(mean: Node, variance: Node) -> Node:
        terms = times(a, variance + (mean if mean == ZERO else mean**2)), times(b, mean), c
        return add(sorted(terms, key=lambda term: isinstance(term, Neg)))

    labels = (space.label(name, law.variable) for name in ("E", "Var"))
    return combined(*labels), combined(space.shown(first), space.shown(second - first**2))


def weighed(weight: Node, term: Node) -> Node:
    """Their product, with the weight's denominator under the term, and its logarithm last."""
    if isinstance(weight, Neg):
        return -weighed(weight.operand, term)
    if isinstance(weight, Div):
        return weighed(weight.top, term) / weight.bottom
    return term * weight if isinstance(weight, Call) and weight.name == "log" else weight * term


def times(scale: Node, formula: Node) -> Node:
    if ZERO in (scale, formula):
        return ZERO
    return -times(scale.operand, formula) if isinstance(scale, Neg) else scale * formula


def family_name(family: Call) -> str:
    """As it stands in a sentence: `normal`, but `Poisson`."""
    plain = {"ChiSquared": "chi-squared", "NegativeBinomial": "negative binomial"}
    is_common = family.name in ("Normal", "Gamma", "Exponential", "Binomial", "Geometric")
    return family.name.lower() if is_common else plain.get(family.name, family.name)
