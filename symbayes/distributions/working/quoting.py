"""The facts about a named law that a course has already shown, and that one line may therefore quote."""

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.linearity import slope_of
from symbayes.model.families.law import TYPED, Law
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Call

_MOMENTS = {1: "mean", 2: "mean and variance", 3: "moments", 4: "moments"}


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


def family_name(family: Call) -> str:
    """As it stands in a sentence: `normal`, but `Poisson`."""
    plain = {"ChiSquared": "chi-squared", "NegativeBinomial": "negative binomial"}
    is_common = family.name in ("Normal", "Gamma", "Exponential", "Binomial", "Geometric")
    return family.name.lower() if is_common else plain.get(family.name, family.name)
