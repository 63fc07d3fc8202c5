"""Equalities, inequalities, and equality up to a constant. Derivatives and limits are sides like any other."""

from __future__ import annotations

from fractions import Fraction

from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, close, real
from symbayes.syntax.evaluation.evaluator import bound_value, tolerance
from symbayes.syntax.evaluation.numbers import Real, product, quotient, total
from symbayes.syntax.tree import CONST, ONE, ZERO, Add, Logic, Neg, Node, Operator, Rel, node
from symbayes.syntax.walk import substitute, walk
from symbayes.verify.findings import Breach
from symbayes.verify.trial import Trial, where_defined


def true(statement: Node, trial: Trial, env: Environment) -> Breach | None:
    result = bound_value(statement, env)
    if not isinstance(result, bool):
        raise Unevaluable("it is a formula, and claims nothing")
    if result:
        return None
    if isinstance(statement, Logic) and len(statement.args) == 2:
        return Breach(env, *(bound_value(side, env) for side in statement.args))
    return Breach(env, False, True)


def related(link: Rel, trial: Trial, env: Environment) -> Breach | None:
    if bound_value(link, env):
        return None
    left, right = (bound_value(side, env) for side in link.terms)
    allowed = tolerance(link, env)
    if link.ops[0] in ("<", ">", "!=") and allowed and close(left, right, allowed):
        raise Undefined("the sides are too close to tell apart")
    if allowed and link.ops[0] != "≈" and Real in (type(left), type(right)):
        gap, slack = abs(real(left) - real(right)), _inherited_error(link.terms[0] - link.terms[1], allowed, env)
        if gap <= slack:
            if "=" in link.ops[0] and (allowed < 1e-3 or slack < 0.03 * abs(real(left))):
                return None
            raise Undefined("the sides are too close to tell apart")
    return Breach(env, left, right)


def _inherited_error(formula: Node, allowed: float, env: Environment) -> Number:
    """From the error of each expectation in it. `E[T] - θ` has a larger share of error than `E[T]`."""

    def nudged(part: Node, chosen: Node) -> Node:
        if isinstance(part, Operator):
            return part * node(1 + Fraction(allowed)) if part == chosen else part
        return part.map(lambda child: nudged(child, chosen))

    operators = {part for part in walk(formula) if isinstance(part, Operator)}
    return MP.fsum(abs(real(bound_value(nudged(formula, each) - formula, env))) for each in operators)


def equal_up_to_a_constant(link: Rel, trial: Trial, env: Environment) -> Breach | None:
    """The ratio of the sides, or with `+ const` their difference, must not change with the variables."""
    if link.ops[0] not in ("=", "∝") or not trial.about:
        raise Unevaluable("nothing says what the constant is free of")
    added = [_is_added(side) for side in link.terms if CONST in walk(side)]
    is_sum = bool(added) and all(added)
    if any(added) and (not is_sum or link.ops[0] == "∝"):
        raise Unevaluable("it has both a constant term and a constant factor")
    sides = [substitute(side, {CONST: ZERO if is_sum else ONE}) for side in link.terms]
    first, compared, points = None, False, (env, *trial.moved(env, 4))
    for there, (left, right) in where_defined(lambda here: [bound_value(side, here) for side in sides], points):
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
