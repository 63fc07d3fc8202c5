"""What a question about a posterior takes as known, and which laws bear on it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.model.plates.model import PlateLaw, PlateModel
from symbayes.model.problem import Problem
from symbayes.solving.plates.estimators import observed_in, with_ancestors
from symbayes.syntax.prose import listed
from symbayes.syntax.tree import Call, Name, Node, Operator
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import has_operator, mentions, names, rewrite, walk

OF_POSTERIOR = ("Posterior", "Prior", "Credible", "BayesEstimate", "Predictive", "Evidence")


class Conditioning:
    """Accounts for every name in the question, after its bars and in the premises, or raises NoAnswer.

    An engine asks for the `laws_of` the unknowns that it averages over. Given everything else in those laws, which is
    the unknowns' Markov blanket, no other variable says anything about them.
    """

    def __init__(self, problem: Problem, asked: Node) -> None:
        assert problem.plates is not None
        self.model, averages = problem.plates, list(averages_in(asked))
        for statement in (*self.model.likelihoods, *filter(has_operator, self.model.facts)):
            raise left_out(statement)
        self._random = {law.name for law in self.model.laws}
        inside = (arg for each in averages for arg in each.args if each.name not in ("Evidence", "Predictive"))
        self.subjects = names(*map(without_bars, inside))
        self.given, *others = [self._given(problem, each) for each in averages] or [frozenset[str]()]
        if any(each != self.given for each in others):
            raise unsolved("The parts of this question are given different things. Ask for each by itself.")
        # A variable that is neither asked about nor given, and has no such descendant, integrates to 1.
        needed = with_ancestors({*self.given, *(name.removesuffix("_new") for name in self.subjects)}, self.model)
        needed.update(self.subjects)
        for fact in (each for each in self.model.facts if mentions(each, self._random - needed)):
            raise left_out(fact)
        self.laws = tuple(law for law in self.model.laws if law.name in needed)
        self.problem = replace(problem, plates=replace(self.model, laws=self.laws))

    def _given(self, problem: Problem, average: Operator | Call) -> frozenset[str]:
        if isinstance(average, Call) and average.name != "Evidence":
            return self._observed(problem)
        known = {*self._random, *names(*(each for law in self.model.laws for each in law.formulas)), *self.model.sizes}
        found = set[str]()
        for each in average.given if isinstance(average, Operator) else average.args:
            if isinstance(each, Name) and each.id in (*known, *self.model.constants):
                found.add(each.id)
            elif isinstance(each, Name) and each.id in DATA:
                found |= self._observed(problem)
            else:
                raise unsolved("With several indices, only whole variables of the laws can be given, unlike {}.", each)
        return frozenset(found)

    def _observed(self, problem: Problem) -> frozenset[str]:
        outcomes = (law.name for law in self.model.laws if law.vector and law.written.name != "Dirichlet")
        found = {*observed_in(self.model), *self.model.labels, *outcomes, *problem.data}
        return frozenset(found - {*self.subjects, *self.model.hidden})

    def is_uncertain(self, name: str) -> bool:
        return name in self._random and name not in self.given

    def laws_of(self, unknowns: Collection[str], predicted: Collection[str] = ()) -> list[PlateLaw]:
        """`predicted` has the new observations that the engine knows how to average over."""
        for name in self.given.intersection(unknowns):
            raise unsolved("{} is both asked about and given.", Name(name))
        for name in (each for each in self.subjects if each not in (*unknowns, *predicted)):
            if self.is_uncertain(name) or is_new_observation(name, self.model):
                reason = "{} is random too, and symbayes averages over {} alone here."
                raise unsolved(reason, Name(name), listed(map(Name, unknowns)))
        laws = [law for law in self.laws if not {*unknowns}.isdisjoint(names(*law.formulas))]
        blanket = names(*(each for law in laws for each in law.formulas))
        if missing := [Name(name) for name in blanket if name not in unknowns and self.is_uncertain(name)]:
            reason = "The answer rests on {}, which is random. symbayes finds it only if that is given too."
            raise unsolved(reason, listed(missing))
        return laws


def averages_in(asked: Node) -> Iterator[Operator | Call]:
    for part in walk(asked):
        if isinstance(part, Operator) or (isinstance(part, Call) and part.name in OF_POSTERIOR):
            yield part


def without_bars(formula: Node) -> Node:
    return rewrite(formula, lambda part: replace(part, given=()) if isinstance(part, Operator) else part)


def is_new_observation(name: str, model: PlateModel) -> bool:
    """As `x_new` is, which has the law of an element of x."""
    return name.endswith("_new") and not model.law_of(name) and model.law_of(name.removesuffix("_new")) is not None


def left_out(statement: Node) -> NoAnswer:
    reason = "symbayes cannot take {} into account for this goal, and gives no answer that leaves it out."
    return unsolved(reason, statement)
