"""The worlds in which the claims about one goal of a problem are tried."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import islice, tee
from typing import Any

from symbayes.model.problem import Estimate, Find, Goal, Problem, Prove
from symbayes.model.trials import element_indices, is_about_numbers, random_names, trials
from symbayes.proofs.model_finder import finite_models
from symbayes.proofs.theory import Theory
from symbayes.syntax.evaluation import Environment
from symbayes.syntax.evaluation.joint import Joint
from symbayes.syntax.evaluation.search import SIZES, satisfying
from symbayes.syntax.tree import Group, Node, Operator, Rel
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import mentions, names, walk
from symbayes.verify.described import described_world
from symbayes.verify.generative import Laws
from symbayes.verify.posterior import ModelMeasure

_MOST = 40
_FEW = (3, 2, 4, 7, 6, 5)  # the cost of an expectation grows exponentially with the size of a sample


def worlds_of(problem: Problem, goal: Goal | None = None) -> Worlds:
    goal = goal or problem.goals[0]
    problem = problem.for_goal(goal)
    has_densities = any(law.density is not None for law in problem.laws)
    if isinstance(goal, Find) and problem.model is None:
        return StatedWorlds(problem)
    if isinstance(goal, Prove) and problem.model is None and random_names(problem) and not has_densities:
        return AssumedWorlds(problem)
    return Worlds(problem, with_prior=not (isinstance(goal, Estimate) and goal.method != "MAP"))


class Worlds:
    """Data and constants from `trials`, under the measure of the problem's laws. Streams are made once and replayed."""

    is_finite = False  # its distributions are finite, so that a world is cheap and says less

    def __init__(self, problem: Problem, with_prior: bool = True) -> None:
        self.problem, self.with_prior = problem, with_prior
        self.random = random_names(problem)
        stated = problem.model.facts(with_prior) if problem.model else problem.facts
        self.facts = tuple(fact for fact in stated if is_about_numbers(fact, self.random))
        self.unknowns = problem.model.unknowns if problem.model else ()
        # A measure finds what a law depends on from the names in it, and would not see through a definition.
        self._laws = tuple(law.map(problem.defined) for law in problem.laws)
        self._streams: dict[object, Iterator[Environment]] = {}
        self._known: dict[object, Any] = {}

    def meeting(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        """Worlds with a value for each name in `claim`. The caller checks the `conditions`, which guide the search."""
        if self.random and (described := described_world(conditions)):
            return iter([described.given(self.problem.definitions)])
        return self._drawn(conditions, claim)

    def _drawn(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        extra = self._strangers(claim)
        sizes = _FEW if any(isinstance(part, Operator) and not part.given for part in walk(claim)) else SIZES

        def drawn() -> Iterator[Environment]:
            needs = (*conditions, *self._measure().needs(extra))
            return trials(self.problem, needs, also=extra, with_prior=self.with_prior, sizes=sizes)

        return (env.given({}, self._measure()) for env in self._replayed((*conditions, extra, sizes), drawn))

    def moved(
        self, env: Environment, variables: Sequence[Node], facts: Iterable[Node], patience: int = 12
    ) -> Iterator[Environment]:
        """Others that differ from `env` in `variables` alone, and satisfy `facts` as well as the problem's."""
        free = [name for name in names(*variables) if name not in element_indices(*variables)]
        due = [each for each in (*self.facts, *facts) if mentions(each, free) and is_about_numbers(each, self.random)]
        return satisfying(due, free, self.problem.scope.samples, env.without(free), seed=1, patience=patience)

    def _measure(self) -> Laws:
        model = self.problem.model
        return ModelMeasure(model, self._known) if model else Laws(self._laws, self._known)

    def _strangers(self, claim: Node) -> tuple[str, ...]:
        model = self.problem.model
        usual = (*model.knowns, *model.unknown_names, *model.observed, *DATA) if model else self.problem.order
        return tuple(sorted({*names(claim)} - {*usual, *element_indices(claim)}))

    def _replayed(self, key: object, stream: Callable[[], Iterable[Environment]]) -> Iterator[Environment]:
        if key not in self._streams:
            self._streams[key] = tee(islice(stream(), _MOST), 1)[0]
        return copy(self._streams[key])


class AssumedWorlds(Worlds):
    """Random finite distributions that satisfy an identity's assumptions."""

    is_finite = True

    def _drawn(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        own = [goal.claim for goal in self.problem.goals if isinstance(goal, Prove)]
        extra = tuple(sorted({*names(claim)} - {*names(*own), *element_indices(claim)}))
        models = finite_models(Theory(self.problem, Group("()", (*own, *[claim] * bool(extra)))), 120)
        worlds = (env.given(self.problem.definitions) for each in models if (env := each.environment()))
        return self._replayed(extra, lambda: _richest_first(worlds))


class StatedWorlds(Worlds):
    """Distributions that satisfy a probability problem's facts."""

    is_finite = True

    def _drawn(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        from symbayes.probability.credal import stated_worlds  # late: only probability problems need it

        is_pinned = any(isinstance(each, Rel) and each.ops == ("=",) for each in conditions)
        if is_about_numbers(claim, self.random) and (is_pinned or not names(claim) or self._strangers(claim)):
            return super()._drawn(conditions, claim)
        stated = self._replayed("stated", lambda: stated_worlds(self.problem))
        if self.problem.laws and next(copy(stated), None) is None:
            return super()._drawn(conditions, claim)
        return stated


def _richest_first(worlds: Iterable[Environment]) -> list[Environment]:
    """The simplest worlds make the best counterexamples, but in them too much holds by accident."""
    return sorted(
        islice(worlds, 24), key=lambda env: -len(env.measure.outcomes) if isinstance(env.measure, Joint) else 0
    )
