"""Environments in which the unknowns sit at their estimates, where a student's equations must hold."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from symbayes.grading.answers.key import Key
from symbayes.grading.working.glossary import MULTIPLIER, eliminations
from symbayes.model.problem import Estimate
from symbayes.syntax.evaluation import Environment, Undefined, holds, real, value
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.tree import ArgMax, Derivative, Node, Rel, equal
from symbayes.syntax.walk import mentions, names
from symbayes.verify.equations import solved
from symbayes.verify.maximisers import Landscape
from symbayes.verify.semantics import Semantics

_SEARCH_ERROR = 1e-5
_SEARCHES = 3


class AtEstimate(Semantics):
    """The `held` unknowns are at their estimates. When `inside`, only where no bound on them is reached."""

    def __init__(self, key: Key, free: Semantics, held: Sequence[Node], inside: bool, lagrangian: Node | None) -> None:
        super().__init__(free.problem, free.goal)
        self.key, self.free, self.held, self.inside, self.lagrangian = key, free, held, inside, lagrangian

    def environments(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        return self.replayed((*conditions, self.strangers(claim)), lambda: self._settled(conditions, claim))

    def _settled(self, conditions: Sequence[Node], claim: Node) -> Iterator[Environment]:
        unknown = names(*self.unknowns)
        known = [each for each in conditions if not mentions(each, unknown)]
        bounds = [_strict(fact) for fact in self.facts if mentions(fact, unknown)] if self.inside else []
        searches = 0
        for env in self.free.environments(known, claim):
            with suppress(Undefined):
                best = self._best(env)
                searches += bool(best.tolerance)
                if all(holds(bound, best) for bound in bounds):
                    yield best.given({name: env.values[name] for name in unknown if name not in names(*self.held)})
            if searches == _SEARCHES:
                return

    def _best(self, env: Environment) -> Environment:
        """By the formulas where there are any, and otherwise by searching."""
        formulas, search, goal = self.key.estimators, self.key.solution.search, self.key.goal
        settled = [(each, formulas[each]) for each in self.unknowns if each in formulas]
        if len(settled) < len(self.unknowns):
            if search:
                task, settled = ArgMax(search.objective, search.unknowns, search.domain), list(search.eliminated)
            elif isinstance(goal, Estimate) and goal.method != "moments" and self.key.result.formula:
                task, settled = ArgMax(self.objective, self.unknowns), []
            else:
                raise Undefined("there is no single estimate")
            land = Landscape(task, self.free, env)
            env = land.at(tuple(map(real, land.summit())))
            env.tolerance = _SEARCH_ERROR
        for variable, formula in settled:
            env = at(variable, value(formula, env), env)
        if self.lagrangian:
            stationary = equal(Derivative(self.lagrangian, next(iter(eliminations(self.problem)))), 0)
            if (found := next(solved(stationary, MULTIPLIER, env), None)) is None:
                raise Undefined("no multiplier makes it stationary")
            return found
        return env


def _strict(fact: Node) -> Node:
    return Rel(fact.terms, (fact.ops[0][0],)) if isinstance(fact, Rel) and fact.ops in (("<=",), (">=",)) else fact
