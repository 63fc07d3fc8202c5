"""What `hat(mu[k])` means in a question about a plate model."""

from collections.abc import Set
from dataclasses import replace
from functools import cached_property

from symbayes.algebra.arrays import ranges_of
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Status
from symbayes.derivation.step import Cue, Step
from symbayes.model.plates.indices import put
from symbayes.model.plates.model import PlateModel, elements_in
from symbayes.model.problem import Estimate, Goal, Problem, asked_in
from symbayes.solving.plates.estimates import estimate
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Call, Indexed, Name, Node, call, equal
from symbayes.syntax.walk import is_hat, mentions, names, substitute, walk


class Estimators:
    """For one goal. Each is derived once, and adds its `steps` and `conditions`."""

    def __init__(self, problem: Problem, goal: Goal) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.goal = problem, problem.plates, goal
        self.observed = observed_in(self.model)
        self.stated = [each for each in problem.goals if isinstance(each, Estimate)]
        self.steps: list[Step] = []
        self.conditions: list[Node] = []
        self._known: dict[Node, Node] = {}

    def of(self, hat: Call) -> Node:
        """The formula, under its short name."""
        (target,) = hat.args
        match [*elements_in(target)]:
            case [Indexed(base, _) as own, *inner] if all(each in walk(own) for each in inner):
                member = self.model.member(base)
                letters = dict(zip(names(member)[1:], own.indices, strict=True))
                return Alias(hat, put(self._formula(substitute(target, {own: member})), letters))
        return Alias(hat, self._formula(target))

    @cached_property
    def held(self) -> set[str]:
        """The variables that stay at their true values, in a goal about an estimator. Random effects do not."""
        parts = [part for asked in asked_in(self.goal) for part in walk(asked)]
        properties = [part for part in parts if isinstance(part, Call) and part.name in ("Bias", "MSE")]
        if not (properties or self._hats):
            return set()
        wanted = {law.name for law in self.model.laws if not law.spans}
        wanted.update(names(*(target for each in properties for target in each.args[1:])))
        wanted.update(self._unknowns() if self._hats or self.stated else ())
        return {name for name in with_ancestors(wanted - {*self.observed}, self.model) if self.model.law_of(name)}

    @property
    def _hats(self) -> list[Node]:
        return [part for asked in asked_in(self.goal) for part in walk(asked) if is_hat(part)]

    def _unknowns(self) -> list[str]:
        """With no `estimate`, the parameters of the observations that are neither known nor one for each of them."""
        if self.stated:
            return [*names(*(target for goal in self.stated for target in goal.targets))]
        model, hats = self.model, self._hats
        known = {*self.problem.data, *model.constants, *model.sizes, *model.labels}
        known.update(names(*(arg for law in model.laws if law.vector for arg in law.written.args[:-1])))
        known.update(plate.index for plate in self.problem.scope.plates)
        parameters = {name for law in model.laws for name in law.arguments} - {*model.sizes}
        indices = names(*(each.index for each in elements_in(*hats)))
        found = [name for name in names(*hats) if name in parameters and name not in (*model.constants, *indices)]
        for law in (each for each in model.laws if each.name in self.observed):
            rows = {Name(span.index) for span in law.spans}
            covariates = [each.base for each in elements_in(law.written) if rows <= {*each.indices}]
            counts = names(
                *(fact for fact in ranges_of(law, model) if isinstance(fact, Call) and fact.name == "integer")
            )
            found += [name for name in law.arguments if name not in (*known, *covariates, *counts)]
        return [*dict.fromkeys(found)]

    def _formula(self, target: Node) -> Node:
        if target in self._known:
            return self._known[target]
        unknowns = self._unknowns()
        if not mentions(target, unknowns):
            raise unsolved("{} is not estimated here. Add it to estimate.", target)
        usual = "MAP" if any(map(self.model.law_of, unknowns)) else "MLE"
        goal = Estimate((target,), (plain(target),), self.stated[0].method if self.stated else usual)
        members = tuple(map(self.model.member, unknowns))
        goals = self.stated or [Estimate(members, tuple(map(plain, members)), usual)]
        solution = estimate(replace(self.problem, goals=(*goals, goal)), goal)
        (result,) = solution.results
        if result.status != Status.CLOSED_FORM or result.formula is None:
            raise NoAnswer(
                Status.UNSOLVED, say("{} has no closed form to average. {}", call("hat", target), result.reason)
            )
        self.conditions += result.conditions
        working = () if self.stated or self._known else solution.steps
        claim = equal(call("hat", target), result.formula)
        self.steps.append(Step(say("Start from the estimator."), claim, steps=working, cue=Cue.QUOTES))
        self._known[target] = result.formula
        return result.formula


def with_ancestors(found: set[str], model: PlateModel, barred: Set[str] = frozenset()) -> set[str]:
    more = {name for law in model.laws if law.name in found for name in law.arguments} - found - barred
    return with_ancestors(found | more, model, barred) if more else found


def observed_in(model: PlateModel) -> list[str]:
    """The variables on which no other depends."""
    return [law.name for law in model.laws if not any(law.name in each.arguments for each in model.laws)]
