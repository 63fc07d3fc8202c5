"""The statistical model in a problem: what was observed, what is unknown, and what is known of each."""

from dataclasses import dataclass

from symbayes.errors import SymbayesError
from symbayes.model.families.law import Law
from symbayes.model.families.tables import inside_support, rows_of
from symbayes.syntax.tree import Node, Reduction, call, multiply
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

    @property
    def unknown_names(self) -> tuple[str, ...]:
        return names(*self.unknowns)

    @property
    def likelihood(self) -> Node:
        """Constants included, on the support."""
        return multiply((*map(joint_density, self.observations), *self.likelihoods))

    @property
    def log_likelihood(self) -> Node:
        return call("log", self.likelihood)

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
    density = inside_support(law)
    return density if law.span is None else Reduction("prod", density, law.span)
