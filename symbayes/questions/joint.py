"""Likelihood times prior, as a function of the unknowns, and its integrals over them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from symbayes.algebra.integrals import Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential, kernel_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.sums import joined
from symbayes.errors import SymbayesError
from symbayes.families.law import Law
from symbayes.families.moments import Range, added_up, range_of, written_out
from symbayes.language.model import joint_density
from symbayes.notation.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.notation.printing import plain
from symbayes.notation.tree import Name, Node, Rel, multiply
from symbayes.notation.walk import mentions, names
from symbayes.questions.likelihood import as_product, log_likelihood, written_likelihood
from symbayes.questions.statistics import opened
from symbayes.questions.study import Study


@dataclass(frozen=True, slots=True)
class Integrated:
    value: Expr
    written: Node
    kernel: str
    conditions: tuple[Fact, ...]


class Joint:
    """`laws` are the observations that count, or None for the prior alone. `fixed` unknowns are taken as given."""

    def __init__(self, study: Study, laws: tuple[Law, ...] | None, fixed: tuple[Node, ...]) -> None:
        self.study, self.laws, self.fixed = study, laws, fixed
        self.priors = tuple(law for law in study.model.priors if not mentions(law.variable, names(*fixed)))
        self.unknowns = tuple(variable for law in self.priors for variable in law.variables)
        self.symbols = set(map(symbol, names(*self.unknowns)))

    @property
    def data(self) -> tuple[Node, ...]:
        """What the posterior is conditional on, as it is written after the bar."""
        if self.laws is None:
            return self.fixed
        observed = [names(variable)[0] for law in self.laws for variable in law.variables]
        whole = [self.study.fresh("D", "data")] if self.study.model.likelihoods else map(Name, observed)
        return (*whole, *self.fixed)

    @property
    def written_likelihood(self) -> Node:
        return multiply(()) if self.laws is None else written_likelihood(self.study, self.laws)

    @property
    def written_prior(self) -> Node:
        """The priors that hold an unknown; that of a fixed one may, in a hierarchy."""
        wanted = names(*self.unknowns)
        return multiply(
            joint_density(law)
            for law in self.study.model.priors
            if mentions(joint_density(law), wanted) or law in self.priors
        )

    @cached_property
    def likelihood(self) -> Expr:
        if self.laws is None:
            return ONE
        logarithm = log_likelihood(self.study, self.laws)
        if len(self.unknowns) > 1 or not self.unknown_is_listed:
            logarithm = opened(logarithm, self.symbols, self.study.facts)
        form = linear_parts(logarithm, self.symbols.__contains__, powers=False)
        return as_product(form.pop(ONE, ZERO)) * exponential(joined(form))

    @cached_property
    def expr(self) -> Expr:
        return self.likelihood * to_sympy(self.written_prior)

    @cached_property
    def relations(self) -> tuple[Node, ...]:
        """What confines the unknowns. A slot's range that only restricts data or covariates is left out."""
        study, wanted = self.study, names(*self.unknowns)
        own = (*study.model.assumed, *(each for law in self.priors for each in law.support))
        implied = (
            each
            for each in study.model.implied
            if not mentions(each, (*study.model.observed, *study.problem.scope.samples))
        )
        found = (*own, *implied, *study.bounds_from(self.laws or (), self.unknowns))
        return tuple(each for each in dict.fromkeys(found) if isinstance(each, Rel) and mentions(each, wanted))

    @property
    def unknown_is_listed(self) -> bool:
        return any(self.range(unknown).values for unknown in self.unknowns)

    def own(self, variable: Node) -> Node:
        """The unknown, as its prior has it, of which the variable is the square, the root or the same."""
        for unknown in self.unknowns:
            if names(unknown) == names(variable):
                return unknown
        name = plain(variable)
        raise SymbayesError(
            f"{name} has no prior, so it has no posterior. Give it one: {name} ~ Gamma(a, rate=b), say."
        )

    def is_discrete(self, variable: Node) -> bool:
        return any(law.discrete for law in self.priors if self.own(variable) in law.variables)

    def range(self, variable: Node, gone: Iterable[Node] = ()) -> Range:
        """Its range given the other unknowns, but for those that are integrated out."""
        without = names(*gone)
        relations = tuple(each for each in self.relations if not mentions(each, without))
        key = ("range", variable, relations)
        return self.study.once(key, lambda: range_of(variable, relations, self.study.facts, self.is_discrete(variable)))

    def split(self, expr: Expr, symbols: set[Expr]) -> tuple[Expr, Expr]:
        """A constant, and the factors that hold the symbols, with each base's powers gathered."""
        constant, shape = ONE, ONE
        for x in sorted(symbols, key=str):
            kernel = kernel_of(expr, x, self.study.facts)
            constant, expr, shape = kernel.constant, kernel.constant, shape * kernel.shape
        return constant, shape

    def integrated(self, expr: Expr, written: Node, unknowns: tuple[Node, ...], facts: Facts) -> Integrated:
        """Over these unknowns, in whichever order works. Raises Diverges or Unworkable."""
        failure = Unworkable("the integral has no closed form that symbayes can find")
        for order in permutations(unknowns[::-1]):
            try:
                return self._in_order(expr, written, order, facts)
            except Unworkable as error:
                failure = error
        raise failure

    def _in_order(self, expr: Expr, written: Node, order: tuple[Node, ...], facts: Facts) -> Integrated:
        conditions: list[Fact] = []
        kernels = []
        for place, unknown in enumerate(order):
            where, discrete = self.range(unknown, order[:place]), self.is_discrete(unknown)
            found = added_up(expr, unknown, where, discrete, facts)
            needs = list(map(fact_of, found.conditions))
            if not (where.low.is_infinite or where.high.is_infinite or where.values):
                needs.append(Fact(where.high - where.low, ">=" if discrete else ">"))
            for fact in needs:
                if not symbols_of(fact.expr) & self.symbols:
                    conditions.append(fact)
                elif not sign(fact.expr, facts).nonnegative:
                    raise Unworkable("whether the integral converges depends on another unknown")
            expr, written = tidy(found.value, facts), written_out(written, unknown, where, discrete)
            kernels.append(found.kernel)
        return Integrated(expr, written, ", then ".join(dict.fromkeys(kernels)), tuple(conditions))


def joint_of(study: Study, laws: tuple[Law, ...] | None, fixed: tuple[Node, ...] = ()) -> Joint:
    if not study.model.priors:
        name = plain(next(iter(study.model.unknowns), Name("theta")))
        raise SymbayesError(
            f"This question needs a prior. Give one, such as {name} ~ Beta(a, b) or {name} ~ density(...)."
        )
    key = ("joint", laws and tuple(law.variables for law in laws), fixed)
    return study.once(key, lambda: Joint(study, laws, fixed))
