"""Tests and intervals for linear functions of the coefficients of a normal linear model: z, t, χ² and F."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step
from symbayes.inference.testing.studentised import Pivot, by_pivot
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import unknowns_of
from symbayes.matrices.gaussians.questions import answered, any_law
from symbayes.matrices.information import parameters_of
from symbayes.matrices.questions import estimator, existence, worked_out
from symbayes.model.problem import Estimate, Find
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Call,
    Name,
    Node,
    Operator,
    call,
    has_law,
)
from symbayes.syntax.walk import is_hat, mentions, names, substitute, walk, without_aliases

_ONLY = "Beside vectors, tests and intervals are for linear functions of the coefficients of one normal vector's mean."


def tested(context: Context, goal: Find) -> Solution:
    return by_pivot(goal, lambda target, null: _Pivot(_with_unknowns(context), target, null))


def _with_unknowns(context: Context) -> Context:
    """With no `estimate`, the law's vectors and scalars are the unknowns, unless they have data."""
    problem, model = context.problem, context.model
    if len(model.laws) != 1 or model.laws[0].family != "Normal" or model.log_likelihoods:
        raise unsolved(_ONLY)
    if any(isinstance(each, Estimate) for each in problem.goals):
        return context
    shapes = context.algebra.shapes
    own = (each for each in parameters_of(context) if not (shapes.of(each).is_matrix or mentions(each, problem.data)))
    targets = tuple(each**2 if each**2 in walk(model.laws[0].written) else each for each in own)
    return Context(replace(problem, goals=(Estimate(targets, tuple(map(plain, targets)), "MLE"), *problem.goals)))


class _Pivot(Pivot):
    def __init__(self, context: Context, target: Node, null: Node) -> None:
        (goal, *others), (law,) = (e for e in context.problem.goals if isinstance(e, Estimate)), context.model.laws
        self.context, self.steps, self.conditions = context, list[Step](), list[Node]()
        if mentions(null, names(*goal.targets)):
            target, null = target - null, ZERO
        slopes = [each for each in unknowns_of(goal) if mentions(law.parameters["mean"], names(each))]
        scales = [each for each in goal.targets if mentions(law.parameters["covariance"], names(each))]
        is_free = not any(mentions(fact, names(*slopes)) for fact in context.model.facts)
        is_plain = not mentions(target - null, (*law.names, *names(*scales)))
        is_estimated = goal.method == "MLE" and not others and mentions(target, names(*slopes))
        if scales[1:] or not (is_free and is_plain and is_estimated):
            raise unsolved(_ONLY)
        shape = context.algebra.shapes.of(target)
        estimate = substitute(target, {each: call("hat", each) for each in slopes})
        spread = self._worked(Operator("Var" if shape.is_scalar else "Cov", (estimate,)))
        for scale in scales:
            unbiased = context.algebra.tidy(scale / self._worked(Operator("E", (call("hat", scale),))))
            spread = context.algebra.tidy(spread / scale)
            if mentions(spread * unbiased, names(scale)):
                raise unsolved(_ONLY)
            self.steps.append(Step(say("So {} estimates {} without bias.", unbiased * call("hat", scale), scale)))
            spread = (unbiased * call("hat", scale)) * spread

        def standardised(error: Node) -> Node:
            if shape.is_scalar:
                return error / call("sqrt", spread)
            return transpose(error) * inverse(spread) * error / (shape.rows if scales else ONE)

        found = answered(context, Operator("Law", (pivot := standardised(estimate - target),)), any_law)
        if mentions(found.formula, names(*goal.targets)) or not (shape.is_scalar or shape.is_vector):
            raise unsolved(_ONLY)
        self.steps += [*found.steps[:-1], Step(found.steps[-1].reason, has_law(pivot, (), found.formula))]
        self.steps = [step.map(self._on_data) for step in self.steps]
        self._require(*existence(context, pivot), *found.conditions, units=names(*scales))
        assert isinstance(found.formula, Call)
        self.law, self.is_scalar = found.formula, shape.is_scalar
        self.size = context.algebra.shapes.of(law.variable).rows * (count_of(law.span) if law.span else ONE)
        is_zero = context.algebra.equal(null, ZERO)
        self.statistic = self._on_data(standardised(estimate if is_zero else estimate - null))
        self.estimate, self.spread = self._on_data(estimate), self._on_data(spread)

    def tidy(self, formula: Node) -> Node:
        return self.context.algebra.tidy(formula)

    def _require(self, *conditions: Node, units: Sequence[str]) -> None:
        """A scale is positive, so it may be taken for 1 in a condition."""
        algebra = self.context.algebra
        for each in conditions:
            if mentions(each, units):
                each = substitute(each, dict.fromkeys(map(Name, units), ONE)).map(algebra.kept)
            if each not in self.conditions and not algebra.assuming(*self.conditions).follows(each):
                self.conditions.append(each)

    def _worked(self, moment: Node) -> Node:
        found, steps, conditions = worked_out(self.context, moment)
        self.steps += (each for each in steps if each not in self.steps)
        self.conditions += conditions
        return without_aliases(found)

    def _on_data(self, formula: Node) -> Node:
        hats = (each for each in walk(formula) if is_hat(each))
        return substitute(formula, {each: Alias(each, estimator(self.context, each)[0]) for each in hats})
