"""The statistical model in a problem: what was observed, what is unknown, and what is known of each."""

from dataclasses import dataclass, replace

from symbayes.errors import SymbayesError
from symbayes.model.cases import Case, cases_of, labels_in, ranges_by_case
from symbayes.model.families.law import Law
from symbayes.model.families.tables import inside_support, rows_of
from symbayes.model.optimisation import height
from symbayes.syntax.tree import ONE, Node, Reduction, call, multiply
from symbayes.syntax.walk import mentions, names


@dataclass(frozen=True, slots=True)
class Model:
    """Definitions are already put in. A fact with a free index, such as `x[i] <= theta`, holds for every index."""

    unknowns: tuple[Node, ...]  # a name, or the square of one where it is estimated or has its prior as a square
    knowns: tuple[str, ...]  # constants and covariates
    observed: tuple[str, ...]
    observations: tuple[Law, ...]
    likelihoods: tuple[Node, ...]  # typed directly; `loglikelihood f` is here as `exp(f)`
    priors: tuple[Law, ...]  # a discrete prior on a finite range is a pmf made of Choice nodes
    assumed: tuple[Node, ...]  # strict as typed; a finite range is `p in {...}`
    implied: tuple[Node, ...]  # by families' slots, powers' bases and counts; `integer(x[i])` for discrete data
    supports: tuple[Node, ...]  # of the observations, end points included
    prior_supports: tuple[Node, ...]  # of the priors, end points included
    frequentist: bool = False  # the goal holds the unknowns fixed, though they have priors
    sense: str = ""  # "minimize" or "maximize", where the one likelihood only stands for an objective

    @property
    def objective(self) -> Node:
        """Of `minimize` or `maximize`."""
        return height(next(self.likelihoods[0].children()), self.sense)

    @property
    def unknown_names(self) -> tuple[str, ...]:
        return names(*self.unknowns)

    @property
    def likelihood(self) -> Node:
        """Constants included, on the support."""
        return multiply((*map(self.joint_density, self.observations), *self.likelihoods))

    def cases(self, law: Law) -> list[Case]:
        """The forms that its density takes, as labels and conditions on the data choose between them."""
        return cases_of(law, labels_in(self.observations, self.assumed), self.unknown_names)

    def ranges_of(self, law: Law) -> list[Node]:
        return ranges_by_case(law, labels_in(self.observations, self.assumed), self.unknown_names)

    def joint_density(self, law: Law) -> Node:
        """With a power for each case."""
        if law.density and (cases := self.cases(law))[1:]:
            law = replace(law, density=multiply(case.density**case.share for case in cases if case.density != ONE))
        return joint_density(law)

    @property
    def log_likelihood(self) -> Node:
        return height(self.objective, self.sense) if self.sense else call("log", self.likelihood)

    @property
    def prior(self) -> Node:
        return multiply(law.density if law.density and rows_of(law) else joint_density(law) for law in self.priors)

    def facts(self, with_prior: bool = True) -> tuple[Node, ...]:
        return (*self.assumed, *self.implied, *self.supports, *(self.prior_supports if with_prior else ()))

    def domain(self, with_prior: bool = True) -> tuple[Node, ...]:
        """The facts that restrict the unknowns."""
        unknown = self.unknown_names
        return tuple(fact for fact in self.facts(with_prior) if mentions(fact, unknown))

    def ranges(self) -> tuple[Node, ...]:
        """The facts that restrict the unknowns whatever the data are, with no heed of a prior."""
        return tuple(fact for fact in self.domain(with_prior=False) if not mentions(fact, self.observed))

    def givens(self) -> tuple[Node, ...]:
        """The facts that data and known constants must satisfy."""
        unknown = self.unknown_names
        return tuple(fact for fact in self.facts() if not mentions(fact, unknown))


def joint_density(law: Law) -> Node:
    if law.density is None:
        raise SymbayesError(f"any(...) gives {law.names[0]} no density, so there is no likelihood. Name a family.")
    density = inside_support(law) ** law.weight
    return density if law.span is None else Reduction("prod", density, law.span)
