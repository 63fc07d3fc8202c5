"""The best covariance, precision or variance, by one lemma: −a ln det Σ − tr(Σ⁻¹B) is greatest at Σ = B/a."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.matrices import Definiteness, MatrixAlgebra, NotLinear
from symbayes.algebra.matrices.polynomial import scalar
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Status
from symbayes.derivation.step import Step
from symbayes.matrices.gradients import folded, gradient
from symbayes.matrices.quadratics import Optimum, positive
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.prose import say
from symbayes.syntax.tree import CONST, Alias, Name, Node, call, equal, node, relation
from symbayes.syntax.walk import literal, mentions, names, substitute


@dataclass(frozen=True, slots=True)
class LogDetPlusTrace:
    """The objective is −weight ln det θ − tr(θ⁻¹ scatter) and a constant, where θ is the unknown to this `power`."""

    unknown: Node
    power: int
    weight: Node
    scatter: Node


def is_scale(algebra: MatrixAlgebra, unknown: Node) -> bool:
    """Whether it is kept positive, as a covariance, a variance or a vector of variances is."""
    if algebra.shapes.of(unknown).is_vector:
        return algebra.entries_sign(unknown) == Definiteness.DEFINITE
    return algebra.definiteness(unknown) == Definiteness.DEFINITE


def recognised(algebra: MatrixAlgebra, ascent: Node, unknown: Node) -> LogDetPlusTrace | None:
    """From the objective's gradient, which fixes it up to a constant."""
    with suppress(NotLinear):
        return (_of_matrix if algebra.shapes.of(unknown).is_matrix else _of_scalar)(algebra, ascent, unknown)
    return None


def _of_matrix(algebra: MatrixAlgebra, ascent: Node, unknown: Node) -> LogDetPlusTrace:
    """For a covariance, ΣGΣ is B − aΣ. For a precision, G is aΛ⁻¹ − B."""
    form = algebra.form(expands=False, active=unknown)
    for power, formula, own in ((1, unknown * ascent * unknown, unknown), (-1, -ascent, inverse(unknown))):
        terms = form.of(formula)
        if (weight := terms.terms.get((own,))) is not None:
            scatter = form.tree(terms - form.monomial((own,)).scaled(weight))
            if not mentions(scatter, names(unknown)[:1]):
                scatter = scatter if algebra.is_symmetric(scatter) else (scatter + transpose(scatter)) / 2
                return LogDetPlusTrace(unknown, power, form.tree(scalar(-weight)), scatter)
    raise NotLinear


def _of_scalar(algebra: MatrixAlgebra, ascent: Node, unknown: Node) -> LogDetPlusTrace:
    """With θ = sᵖ, s times the derivative in s is p(B/θ − a)."""
    form = algebra.form(expands=False)
    own, by_power = form.of(unknown).value, defaultdict[Expr, Expr](lambda: sympy.S.Zero)
    for term in sympy.Add.make_args(sympy.expand(own * form.of(ascent).value, log=False, power_exp=False)):
        coefficient, exponent = term.as_coeff_exponent(own)
        by_power[exponent] += coefficient
    constant = by_power.pop(sympy.S.Zero, None)
    if constant is None or len(by_power) != 1 or not (exponent := next(iter(by_power))).is_Integer:
        raise NotLinear
    weight, scatter = (form.tree(scalar(each / exponent)) for each in (constant, -by_power[exponent]))
    return LogDetPlusTrace(unknown, -int(exponent), weight, scatter)


def best_scale(algebra: MatrixAlgebra, profile: Alias, unknown: Node, sign: int, optimum: Optimum) -> tuple[Node, Node]:
    """The power of the unknown that is a scale, and its best value. `profile` is `sign` times what is maximised."""
    shape, formula = algebra.shapes.of(unknown), profile.meaning
    is_diagonal = shape.is_vector or algebra.is_assumed("diagonal", unknown)
    whole = free = call("diag", unknown) if shape.is_vector else unknown
    if is_diagonal:  # the lemma holds among diagonal matrices too, with the diagonal of B
        free = Name("·D")
        algebra = algebra.assuming(call("positive definite", free), **{free.id: algebra.shapes.of(whole)})
        formula = substitute(formula, {whole: free})
        if mentions(formula, names(unknown)[:1]):
            raise unsolved("symbayes estimates the positive vector {} only as the diagonal of a covariance.", unknown)
    slope, steps = gradient(algebra, formula, free, None if is_diagonal else profile)
    found = recognised(algebra, slope if sign > 0 else -slope, free)
    if found is None or mentions(found.scatter * found.weight, (*names(free)[:1], *names(unknown)[:1])):
        raise unsolved("The equation for {} has no closed solution that symbayes finds.", unknown)
    optimum.steps += [folded(steps, unknown)] * (shape.is_matrix and not is_diagonal)
    theta, whole = unknown ** abs(found.power), whole ** abs(found.power)
    factor = node(Fraction(str(abs(algebra.form(expands=False).of(found.scatter).content().as_coeff_Mul()[0]))))
    scatter, count = algebra.gathered(found.scatter / factor), algebra.tidy(found.weight / factor)
    fit = (inverse(whole) if found.power > 0 else whole) * scatter
    kernel = (count if found.power > 0 else -count) * call("log", call("det", whole)) + call("tr", fit)
    form = equal(profile, algebra.kept(node(-sign) * factor * kernel) + CONST)
    optimum.steps.append(Step(say("As a function of {}, the objective has this form.", theta), form, about=(unknown,)))
    _require_maximum(algebra, call("diag", scatter) if is_diagonal else scatter, count, theta, optimum)
    spread = call("diag", call("diag", scatter)) if is_diagonal else scatter
    value = spread / count if found.power > 0 else count * inverse(spread)
    value = algebra.gathered(value * call("ones", shape.rows) if shape.is_vector else value)
    if shape.is_scalar and found.power > 0:
        gap, way = scatter - count * theta if sign > 0 else count * theta - scatter, ("positive", "negative")
        share = Fraction(literal(factor) or 1)
        slope = share.numerator * gap / (share.denominator * unknown ** (2 * found.power))
        reason = "Its derivative with respect to {} is {}, which passes from {} to {} at {}."
        optimum.steps.append(Step(say(reason, theta, slope, *way[::sign], equal(theta, value))))
        return theta, value
    optimum.steps.append(
        _lemma(
            algebra.kept(fit / count),
            "" if shape.is_scalar else "diagonal entries" if is_diagonal else "eigenvalues",
            equal(theta, value),
        )
    )
    return theta, value


def _require_maximum(algebra: MatrixAlgebra, scatter: Node, count: Node, theta: Node, optimum: Optimum) -> None:
    if not algebra.sign(count).positive:
        reason = "{} is not positive, so there is no best {}."
        optimum.require(relation(count, ">", 0), Status.NO_MAXIMUM, reason, count, theta)
    if not algebra.follows(needed := positive(algebra, scatter)):
        shape = algebra.shapes.of(scatter)
        flat = "singular" if shape.is_matrix else "zero" if shape.is_scalar else "zero in some entry"
        flat = flat if shape.is_vector or algebra.definiteness(scatter) else "not positive"
        reason = f"{{}} is {flat}, so the objective improves without end, and there is no best {{}}."
        optimum.require(needed, Status.NO_MAXIMUM, reason, scatter, theta)


def _lemma(ratio: Node, parts: str, best: Node) -> Step:
    t = Name("t")
    where = say(f"summed over the {parts} {{}} of {{}}", t, ratio) if parts else say("with {}", equal(t, ratio))
    reason = "But for a constant and a factor, that is {}, {}. Since {}, with equality only at {}, the best is {}."
    return Step(say(reason, call("log", t) - t, where, relation(call("log", t) - t, "<=", -1), equal(t, 1), best))
