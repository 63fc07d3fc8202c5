"""Tests and intervals in a normal linear model, from a pivot that the engine for vectors or for indices has found."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import TypeGuard

from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.errors import SymbayesError
from symbayes.model.problem import Find
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Call, Logic, Node, Rel, call, equal, multiply, relation
from symbayes.syntax.walk import literal, names

_SIDES = {("=", "!="): 0, ("=", ">"): 1, ("<=", ">"): 1, ("=", "<"): -1, (">=", "<"): -1}


class Pivot(ABC):
    """The estimate's error over its standard error, or for a vector the mean square of that. It follows `law`."""

    law: Call
    is_scalar: bool
    estimate: Node
    spread: Node  # the estimate's variance, estimated without bias
    statistic: Node  # at the null value
    size: Node  # the number of observations
    steps: list[Step]
    conditions: list[Node]

    @abstractmethod
    def tidy(self, formula: Node) -> Node: ...

    def likelihood_ratio(self) -> Node:
        """The greatest likelihood is exp(−RSS/2) for a known covariance, and else RSS^(−n/2), up to a factor."""
        square = self.statistic**2 if self.is_scalar else self.statistic
        if self.law.name in ("Normal", "ChiSquared"):
            return call("exp", -square / 2)
        *rank, freedom = self.law.args
        return (1 + self.tidy(multiply((*rank, square)) / freedom)) ** -(self.tidy(self.size) / 2)

    def cdf(self, point: Node) -> Node:
        return call("Phi", point) if self.law.name == "Normal" else call("cdf", self.law, point)

    def quantile(self, chance: Node) -> Node:
        chance = self.tidy(chance)
        chance = chance if (number := literal(chance)) is None else as_decimal(number)
        return call("probit", chance) if self.law.name == "Normal" else call("quantile", self.law, chance)


def is_test(asked: Node) -> TypeGuard[Call]:
    return isinstance(asked, Call) and asked.name in ("Test", "PValue", "Confidence", "LikelihoodRatio")


def by_pivot(goal: Find, pivot_for: Callable[[Node, Node], Pivot]) -> Solution:
    """`pivot_for` takes what is tested, and its null value."""
    assert is_test(goal.asked)
    name, (subject, *levels) = goal.asked.name, goal.asked.args
    level = next(iter(levels), ONE / 2)  # which a p-value does not use
    has_level = name in ("Test", "Confidence")
    if len(levels) != has_level or ((number := literal(level)) is not None and not 0 < number < 1):
        wanted = "a level between 0 and 1, as a fraction or with %" if has_level else "no level"
        raise SymbayesError(f"{name} takes {wanted}.")
    target, null, side = (subject, ZERO, 0) if name == "Confidence" else _hypothesis(subject)
    pivot = pivot_for(target, null)
    conditions = [*pivot.conditions, *(relation(level, ">", 0), relation(level, "<", 1)) * bool(names(level))]
    if not pivot.is_scalar and (side or name == "Confidence"):
        raise unsolved("{} is a vector. Ask about one entry, or test it against any other value.", target)
    result = Result(goal.name, Status.DETERMINED, goal.asked, conditions=tuple(dict.fromkeys(conditions)))
    is_two_tailed = pivot.is_scalar and not side
    statistic = call("abs", pivot.statistic) if is_two_tailed else -pivot.statistic if side < 0 else pivot.statistic
    if name == "Confidence":
        reach = pivot.quantile((1 + level) / 2) * call("sqrt", pivot.spread)
        result = replace(result, bounds=(pivot.estimate - reach, pivot.estimate + reach))
        last = Step(say("Keep that between its two quantiles, and solve for {}.", target))
    elif name == "LikelihoodRatio":
        if side:
            raise unsolved("Here the likelihood ratio is for an equation against any other value.")
        result = replace(result, formula=pivot.likelihood_ratio())
        reason = "Under the hypothesis the least sum of squares grows by the statistic's own square form. So:"
        last = Step(say(reason), equal(goal.asked, pivot.likelihood_ratio()))
    elif name == "PValue":
        result = replace(result, formula=(1 + is_two_tailed) * (1 - pivot.cdf(statistic)))
        last = Step(say("Put in the null value. The p-value is the chance of a statistic at least as extreme."))
    else:
        limit = pivot.quantile(1 - level / (1 + is_two_tailed))
        result = replace(result, formula=relation(statistic, ">=", limit))
        last = Step(say("Put in the null value, and reject in the tail{} of that law.", "s" * is_two_tailed))
    return Solution(say("{}", goal.asked), (result,), under(result.conditions, (*pivot.steps, last)))


def _hypothesis(typed: Node) -> tuple[Node, Node, int]:
    """What is tested, its null value, and the side on which the alternative lies, or 0."""
    match typed:
        case Rel((target, null), ("=",)):
            return target, null, 0
        case Logic("vs", (Rel((target, null), (op,)), Rel(terms, (other,)))) if terms == (target, null):
            if (op, other) in _SIDES:
                return target, null, _SIDES[op, other]
    raise unsolved("Beside vectors or indices, type one equation and its alternative, as in c^T*b = 0 vs c^T*b > 0.")
