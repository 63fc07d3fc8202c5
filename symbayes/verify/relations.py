"""Equalities, inequalities, and equality up to a constant. Derivatives and limits are sides like any other."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from symbayes.errors import LimitError
from symbayes.syntax.evaluation import MP, Environment, Measure, Number, Undefined, Unevaluable, close, real
from symbayes.syntax.evaluation.calculus import TOLERANCE
from symbayes.syntax.evaluation.comparing import last_place, written
from symbayes.syntax.evaluation.evaluator import bound_value, compare, tolerance
from symbayes.syntax.evaluation.numbers import Real, product, quotient, total
from symbayes.syntax.relations import COMPARISONS
from symbayes.syntax.tree import (
    CONST,
    ONE,
    ZERO,
    Add,
    Call,
    Derivative,
    Logic,
    Neg,
    Node,
    Operator,
    Reduction,
    Rel,
    equal,
    node,
)
from symbayes.syntax.walk import has_operator, names, substitute, walk
from symbayes.verify.findings import Breach
from symbayes.verify.measure import ReferenceMeasure
from symbayes.verify.obligation import Obligation, where_defined

_ERRORS = 6  # standard errors within which two sides agree. They differ beyond twice as many
_RESOLUTION = 0.04  # sides that agree no better than this say too little
_GREATER_EFFORT = 4
_HAIR = node(Fraction(1, 10**8))
_STRICT = ("<", ">", "!=")


def true(statement: Node, obligation: Obligation, env: Environment) -> Breach | None:
    result = bound_value(statement, env)
    if not isinstance(result, bool):
        raise Unevaluable("it is a formula, and claims nothing")
    if result:
        return None
    if isinstance(statement, Logic) and len(statement.args) == 2:
        return Breach(env, *(bound_value(side, env) for side in statement.args))
    return Breach(env, False, True)


def related(link: Rel, obligation: Obligation, env: Environment) -> Breach | None:
    left, right = (bound_value(side, env) for side in link.terms)
    op, measure, kinds = link.ops[0], env.measure, {type(left), type(right)}
    is_simulated = isinstance(measure, ReferenceMeasure) and measure.is_simulated
    if is_simulated and any(isinstance(part, Derivative) and has_operator(part) for part in walk(link)):
        raise Unevaluable("the derivative of a simulated value")
    is_fitted = isinstance(measure, ReferenceMeasure) and measure.fit_error and has_operator(link)
    is_inexact = Real in kinds or (is_fitted and kinds == {Fraction})
    is_finite = is_inexact and op != "in" and MP.inf not in (abs(left), abs(right))
    if is_finite and isinstance(measure, ReferenceMeasure) and (measure.is_simulated or measure.fit_error):
        is_true = _holds_within_its_error(link, (real(left), real(right)), measure, env)
    elif op in COMPARISONS:
        allowed = tolerance(link, env) if is_inexact else 0
        if op in _STRICT and allowed and close(left, right, allowed):
            raise Undefined("the sides are too close to tell apart")
        is_true = compare(left, op, right, allowed)
    else:
        is_true = bound_value(link, env)
    if not is_true and is_finite and op in ("=", "≈"):
        is_differenced = any(isinstance(part, Derivative) for part in walk(link))
        least = 1e-12 if is_differenced else 0 if left and right else 1e-40
        if abs(real(left) - real(right)) < least or has_cancelled(link, env):
            raise Undefined("its digits were lost to cancellation")
        if any(not side and _may_be_missed(term) for side, term in zip((left, right), link.terms, strict=True)):
            raise Unevaluable("an integral whose weight may have been missed")
    return None if is_true or _is_one_sided_limit(link, env) else Breach(env, left, right)


def _may_be_missed(term: Node) -> bool:
    """As that of a density on a short interval is, unless its ends are found."""
    integrals = (part for part in walk(term) if isinstance(part, Reduction) and part.op == "integral")
    return any(isinstance(part, Operator) and part.name == "pdf" for each in integrals for part in walk(each))


def _is_one_sided_limit(link: Rel, env: Environment) -> bool:
    """Where a density jumps, it may be given its value on either side."""
    match link:
        case Rel((Operator("pdf", (Rel((formula, point), ("=",)),), given), claimed), ("=",)) if not names(point):
            with suppress(Undefined):
                near = (Operator("pdf", (equal(formula, point + way * _HAIR),), given) for way in (-1, 1))
                below, above, own = (bound_value(each, env) for each in (*near, claimed))
                is_dense = bool(below or above) and not close(below, above, 0.1)
                return is_dense and any(
                    abs(real(own) - real(each)) <= 0.02 * real(below + above) for each in (below, above)
                )
    return False


def _holds_within_its_error(link: Rel, sides: Sequence[Number], measure: ReferenceMeasure, env: Environment) -> bool:
    """False only if it fails by far more than its replicates differ, or by much more and again with more points."""
    op, size, doubts = link.ops[0], max(map(abs, sides)), 0
    if op not in _STRICT and close(sides[0], sides[1], TOLERANCE):
        return True
    rounding = [real(last_place(each) / 2) for each in map(written, link.terms) if each and op == "≈"]
    if op == "≈" and not rounding:
        raise Unevaluable("≈ needs a rounded number on one side")
    # A zero that was computed has an error, and one that was claimed has none.
    may_be_zero = all(has_operator(term) or abs(side) < 1e-12 for term, side in zip(link.terms, sides, strict=True))
    for effort in (1, _GREATER_EFFORT):
        gap, error = _gap(link, sides, measure.replicates(effort), env)
        slack = _ERRORS * error + max(TOLERANCE, env.tolerance) * size + 10 * measure.fit_error * (1 + size)
        excess = {"<": gap, ">": -gap, "!": -abs(gap)}.get(op[0], abs(gap) - max(rounding, default=0))
        if excess < -slack or excess > (2 if doubts or not measure.is_simulated else 20) * slack:
            return excess < 0
        is_zero = may_be_zero and size <= slack
        if excess > 2 * slack:
            doubts += 1
        elif op in _STRICT or (slack > 5 * _RESOLUTION * size and not is_zero):
            break
        elif excess <= slack and (slack <= _RESOLUTION * size or (is_zero and (slack < _RESOLUTION or effort > 1))):
            return True
    raise Unevaluable("an expectation that could not be computed accurately")


def _gap(link: Rel, sides: Sequence[Number], replicates: Sequence[Measure], env: Environment) -> tuple[Number, Number]:
    """The mean of the left side less the right, and its standard error."""
    gaps = []
    for there in (env.given({}, each) for each in replicates):
        pairs = zip(link.terms, sides, strict=True)
        left, right = (real(bound_value(term, there)) if has_operator(term) else side for term, side in pairs)
        gaps.append(left - right)
    mean = MP.fsum(gaps) / len(gaps)
    return mean, MP.sqrt(MP.fsum((each - mean) ** 2 for each in gaps)) / max(len(gaps) - 1, 1)


def equal_up_to_a_constant(link: Rel, obligation: Obligation, env: Environment) -> Breach | None:
    """The ratio of the sides, or with `+ const` their difference, must not change with the variables."""
    if link.ops[0] not in ("=", "∝") or not obligation.about:
        raise Unevaluable("nothing says what the constant is free of")
    added = [_is_added(side) for side in link.terms if CONST in walk(side)]
    is_sum = bool(added) and all(added)
    if any(added) and (not is_sum or link.ops[0] == "∝"):
        raise Unevaluable("it has both a constant term and a constant factor")
    sides = [substitute(side, {CONST: ZERO if is_sum else ONE}) for side in link.terms]
    first, compared, points = None, False, (env, *obligation.moved(env, 4))
    pairs = list(where_defined(lambda here: [bound_value(side, here) for side in sides], points))
    if not is_sum and not all(any(pair[k] for _, pair in pairs) for k in (0, 1)):
        raise Undefined("a side is zero throughout")
    for there, (left, right) in pairs:
        if MP.isinf(real(left)) or MP.isinf(real(right)) or not (is_sum or left or right):
            continue
        if not is_sum and not (left and right):
            return Breach(there, left, right)
        if first is None:
            first = left, right
            continue
        # The right side, with the constant that made the two agree at the first point.
        expected = total((right, first[0], -first[1])) if is_sum else product((right, quotient(*first)))
        if not close(left, expected, tolerance(link, there)):
            return Breach(there, left, expected, "with the constant that fits another point")
        compared = compared or there.values != env.values
    if not compared:
        raise Undefined("the sides are defined at too few points")
    return None


def _is_added(side: Node) -> bool:
    return any(term in (CONST, Neg(CONST)) for term in (side.terms if isinstance(side, Add) else (side,)))


def has_cancelled(formula: Node, env: Environment) -> bool:
    """Whether a difference such as 1 - Φ(40) has lost its digits, so that its value here shows nothing."""
    for part in (each for each in walk(formula) if isinstance(each, Add) and not has_operator(each)):
        if any(isinstance(each, Call) and each.name in ("Phi", "erf", "cdf") for each in walk(part)):
            with suppress(Undefined, LimitError):
                terms = [real(bound_value(term, env)) for term in part.terms]
                if abs(MP.fsum(terms)) < 1e-25 * max(map(abs, terms)):
                    return True
    return False
