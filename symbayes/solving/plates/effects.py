"""Least squares for effects that add up, as in μ + a[i] + b[j], under constraints that identify them."""

from collections.abc import Sequence
from dataclasses import replace
from operator import sub

from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.array_formulas import lettered, tidiest
from symbayes.algebra.array_polynomials import slope_in_element, with_members
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.nested_sums import NestedSums
from symbayes.algebra.sum_atoms import with_own_letters
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.model.families.construction import build_law, is_bare_square, variance_of
from symbayes.model.plates.model import PlateModel
from symbayes.model.problem import Estimate, Problem
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ONE, Add, Name, Node, Rel, call, equal, nested, relation
from symbayes.syntax.walk import mentions, names, substitute


def by_normal_equations(problem: Problem, goal: Estimate, unknowns: Sequence[str]) -> Solution:
    """For one normal law with one variance. Raises NoAnswer."""
    model = problem.plates
    assert model is not None
    law, *others = model.laws
    if others or law.written.name != "Normal" or law.statement.given or model.likelihoods or model.hidden:
        raise unsolved("Effects that add up are estimated only under one normal law.")
    own = build_law(law.written, (law.variable,))
    mean, variance = own.parameters["mu"], variance_of(own)
    effects = [model.member(name) for name in unknowns if mentions(mean, [name])]
    ties = [each for each in model.facts if mentions(each, (*unknowns, law.name))]
    is_plain = isinstance(variance.base if is_bare_square(variance) else variance, Name) or not names(variance)
    are_equations = all(isinstance(each, Rel) and each.ops == ("=",) for each in ties)
    if not (is_plain and are_equations and effects) or mentions(mean, (law.name, *names(variance))):
        raise unsolved("Effects that add up are estimated only with one variance, and under equations.")
    squares = nested("sum", (law.variable - mean) ** 2, law.spans)
    reason = "Whatever the variance, the likelihood is greatest where {} is least. That is convex in the effects."
    steps = [Step(say(reason, squares))]
    values = _solved(problem, model, mean, squares, effects, steps)
    free = NestedSums(replace(model, facts=tuple(each for each in model.facts if each not in ties)), *ties)
    for tie in (each for each in ties if not free.is_zero(with_members(sub(*each.children()), values))):
        raise unsolved("The least squares without {} were not shown to satisfy it.", tie)
    steps += [Step(say("These satisfy the constraints, so they are the one maximum."))] * bool(ties)
    rest = lettered(with_members(squares, values), model, problem.order)
    conditions: tuple[Node, ...] = ()
    spread: dict[Node, Node] = {}
    if mentions(variance, unknowns):
        size = tidiest(free.form(nested("sum", ONE, law.spans)), free, problem.order)
        conditions, spread = (relation(rest, ">", 0),), {variance: rest / size}
        reason = "As ln t − t ≤ −1, the likelihood is then greatest where the variance is the mean square."
        steps.append(Step(say(reason), equal(call("hat", variance), rest / size), conditions))
    results = []
    for name, target in zip(goal.names, goal.targets, strict=True):
        formula = lettered(substitute(with_members(target, values), spread), model, problem.order)
        if mentions(formula, unknowns):
            raise unsolved("Beside effects that add up, symbayes estimates the variance as the law has it.")
        results.append(Result(name, Status.CLOSED_FORM, call("hat", target), formula, conditions))
    return Solution(say("Maximum likelihood estimates of {}", listed(goal.targets)), tuple(results), tuple(steps))


def _solved(
    problem: Problem, model: PlateModel, mean: Node, squares: Node, effects: Sequence[Node], steps: list[Step]
) -> dict[Node, Node]:
    """The constraints must leave in each normal equation only its own effect, and those with fewer indices."""
    (law,) = model.laws
    sums, values, own = NestedSums(model, *effects), dict[Node, Node](), [names(each)[0] for each in effects]
    for effect in sorted(effects, key=lambda each: len(names(each))):
        try:
            if mentions(slope_in_element(mean, effect), own):
                raise NotExpressible("The mean is not linear.")
            slope = from_sympy(sums.form(slope_in_element(with_own_letters(squares), effect)))
        except NotExpressible:
            raise unsolved("The mean is not linear in {}.", effect) from None
        parts = linear_parts(sums.form(with_members(slope, values)), (atom := sums.form(effect)).__eq__)
        weight, rest = (from_sympy(parts.get(each, atom * 0)) for each in (atom, atom**0))
        if mentions(rest, own) or not sums.facts.sign(weight).positive:
            raise unsolved("The constraints do not leave an equation for {} alone.", effect)
        values[effect] = tidiest(sums.form(-rest / weight), sums, problem.order)
        residuals = nested("sum", law.variable - mean, [s for s in law.spans if not mentions(effect, [s.index])])
        reason = say("Set the derivative with respect to {} to 0.", effect)
        is_plain = effect in mean.children() and isinstance(mean, Add) and not model.labels
        steps.append(Step(reason, equal(residuals, 0)).unaudited() if is_plain else Step(reason))
        reason = say("By the constraints, the other effects sum out or are known already. Solve for {}.", effect)
        steps.append(Step(reason if model.facts else say("Solve."), equal(call("hat", effect), values[effect])))
    return values
