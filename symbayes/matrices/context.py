"""What the engines share about one problem in vectors and matrices."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.derivation.builder import unsolved
from symbayes.derivation.notebook import Notebook
from symbayes.model.letters import unused
from symbayes.model.matrices.model import MatrixModel
from symbayes.model.problem import Problem
from symbayes.syntax.tree import Alias, Name, Node, Rel
from symbayes.syntax.walk import has_operator, mentions, names


class Context:
    def __init__(self, problem: Problem) -> None:
        assert problem.matrices is not None
        self.problem, self.model, self.notebook = problem, problem.matrices, Notebook()

    @cached_property
    def algebra(self) -> MatrixAlgebra:
        """Under all the assumptions."""
        return self.under(self.model.assumptions)

    def under(self, facts: Iterable[Node]) -> MatrixAlgebra:
        own = tuple(facts)
        spans = self.model.samples.values()
        return self.notebook.once(own, lambda: MatrixAlgebra(self.model.shapes, own, spans, self.problem.order))

    def supposing(self, premises: tuple[Node, ...]) -> "Context":
        model = replace(self.model, facts=(*self.model.facts, *premises))
        return Context(replace(self.problem, matrices=model)) if premises else self

    def freeing(self, variables: Collection[str]) -> MatrixAlgebra:
        """Under the assumptions that say nothing of these names, which may then vary freely."""
        return self.under(each for each in self.model.assumptions if not mentions(each, variables))

    def varying(self, variables: Collection[str]) -> "Context":
        """For a derivative in these names: an equation that they meet at a point need not hold beside it."""
        ties = [each for each in self.model.facts if isinstance(each, Rel) and each.ops == ("=",)]
        ties = [each for each in ties if mentions(each, variables) and not has_operator(each)]
        model = replace(self.model, facts=tuple(each for each in self.model.facts if each not in ties))
        return Context(replace(self.problem, matrices=model)) if ties else self

    def restated(self, model: MatrixModel, *taken: str) -> "Context":
        """Of another model, which has these names too."""
        scope = replace(self.problem.scope, names=(*self.problem.order, *taken))
        return Context(replace(self.problem, matrices=model, scope=scope))

    def letter(self, *wanted: str, taken: Collection[str] = ()) -> Name:
        """The first that the problem does not use."""
        return Name(unused(wanted, {*self.problem.order, *taken}))

    def short(self, meaning: Node, *wanted: str) -> Alias:
        """A letter that stands for a formula."""
        return Alias(self.letter(*wanted), meaning)

    def require_plain_laws(self) -> None:
        """Declines a problem in which more is said of how its variables are drawn than their laws say."""
        for fact in filter(has_operator, self.model.facts):
            raise unsolved("symbayes cannot take {} into account for this goal.", fact)
        self.require_independent_laws()

    def require_independent_laws(self) -> None:
        """Declines a problem in which the laws tie variables that are assumed independent."""
        model = self.model
        for members in model.independent:
            above = [self.ancestors(names(each)) & model.random for each in members]
            if sum(map(len, above)) > len(frozenset().union(*above)):
                raise unsolved("The laws tie {} to another of the variables that are assumed independent.", members[0])

    def ancestors(self, own: Iterable[str]) -> frozenset[str]:
        """These names, and all that their laws rest on."""
        found = {*own}
        for law in [each for each in self.model.laws if not found.isdisjoint(each.names)]:
            found |= {*law.names, *self.ancestors({*names(law.written)} - {*law.names})}
        return frozenset(found)
