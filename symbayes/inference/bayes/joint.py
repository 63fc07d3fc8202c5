"""Likelihood times prior, as a function of the unknowns, and its integrals over them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import sympy

from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.integrals import Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential, kernel_of, spread
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.algebra.sums import joined
from symbayes.distributions.integration import Range, added_up, range_of, written_out
from symbayes.errors import SymbayesError
from symbayes.inference.likelihood import as_product, log_likelihood, written_likelihood
from symbayes.inference.statistics import opened
from symbayes.inference.study import Study
from symbayes.inference.working import unsolved
from symbayes.model.families.law import Law
from symbayes.model.model import joint_density
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed
from symbayes.syntax.tree import Alias, Call, Name, Node, Operator, Pow, Rel, add, call, multiply, relation
from symbayes.syntax.walk import mentions, names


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
    def name(self) -> str:
        return "prior" if self.laws is None else "posterior"

    @property
    def is_on_simplex(self) -> bool:
        return any(len(law.variables) > 1 for law in self.priors)

    def of_data(self, of: tuple[Node, ...], given: tuple[Node, ...] = ()) -> Node:
        """Their density. It is printed as f where the others are, which is beside an unknown called p."""
        if "p" not in names(*self.unknowns) or len(given) > 1:
            return pdf(of, given)
        return Alias(Call("f", (*of[:-1], relation(of[-1], "|", *given)) if given else of), pdf(of, given))

    def label(self, shown: Node, value: Node) -> Node:
        """`p(θ | x)` can be evaluated from the model alone if θ is the one unknown and x all the data."""
        is_plain = len(self.unknowns) == 1 and self.laws == self.study.model.observations
        return shown if is_plain else Alias(shown, value)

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
        """Its range given the other unknowns. Of those that are `gone`, all that counts is that they had room."""
        relations = self.relations
        for each in gone:
            where = self._range(each, relations)
            relations = tuple(other for other in relations if not mentions(other, names(each)))
            if where.is_bounded and not where.values:
                relations += (relation(self.study.tree(where.low), "<=", self.study.tree(where.high)),)
        return self._range(variable, relations)

    def _range(self, variable: Node, relations: tuple[Node, ...]) -> Range:
        key = ("range", variable, relations)
        return self.study.once(key, lambda: range_of(variable, relations, self.study.facts, self.is_discrete(variable)))

    def room(self, variable: Node, where: Range) -> list[Fact]:
        """What makes a range hold something."""
        if where.values or not where.is_bounded:
            return []
        return [Fact(where.high - where.low, ">=" if self.is_discrete(variable) else ">")]

    def split(self, expr: Expr, only: Node | None = None) -> tuple[Expr, Expr]:
        """A constant, and the factors that hold an unknown, or only this one, with each base's powers gathered."""
        symbols = {symbol(names(only)[0])} if only else self.symbols
        constant, exponent = ONE, ZERO
        powers: dict[Expr, Expr] = {}
        for factor in sympy.Mul.make_args(spread(expr, self.study.facts)):
            base, power = factor.as_base_exp()
            if not symbols_of(factor) & symbols:
                constant *= factor
            elif base == sympy.E:
                exponent += power
            else:
                powers[base] = powers.get(base, ZERO) + power
        form = linear_parts(exponent, symbols.__contains__, powers=False)
        constant *= exponential(form.pop(ONE, ZERO))
        return constant, sympy.Mul(*(base**power for base, power in powers.items()), sympy.exp(joined(form)))

    def kernel_tree(self, kernel: Expr) -> Node:
        """With a square that is an unknown kept whole, and an exponential's terms led by their coefficients."""
        tree, squares = self.study.tree, {to_sympy(each.base): each for each in self.unknowns if isinstance(each, Pow)}
        factors: list[tuple[int, Node]] = []
        for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(kernel)):
            if base == sympy.E:
                form = linear_parts(power, self.symbols.__contains__, powers=False)
                terms = (self._term(form[core], core) for core in sorted(form, key=size, reverse=True))
                factors.append((2, call("exp", add(terms))))
            elif base in squares:
                factors.append((0, squares[base] ** tree(power / 2)))
            else:
                factors.append((int(base.is_Add), tree(base**power) if power.is_number else tree(base) ** tree(power)))
        return multiply(factor for _, factor in sorted(factors, key=lambda pair: pair[0]))

    def _term(self, coefficient: Expr, core: Expr) -> Node:
        if not coefficient.is_Add:
            return self.study.tree(coefficient * core)
        turned = sign(coefficient, self.study.facts).nonpositive
        front = self.study.tree(-coefficient if turned else coefficient)
        top, bottom = map(self.study.tree, core.as_numer_denom())
        return -(front * top / bottom) if turned else front * top / bottom

    def simplex_powers(self, kernel: Expr) -> list[Expr]:
        """The Dirichlet arguments of a kernel that is a product of powers of the coordinates."""
        kernels = [kernel_of(kernel, to_sympy(unknown), self.study.facts) for unknown in self.unknowns]
        whole = Facts.of(self.priors[0].support).plus(Fact(each, ">") for each in self.symbols)
        assumed = (fact for each in self.study.model.assumed for fact in facts_in(each))
        limited = any(symbols_of(fact.expr) & self.symbols and not holds(fact, whole) for fact in assumed)
        if limited or len(self.priors) > 1 or any(each.exponent or each.brackets for each in kernels):
            raise Unworkable("on a simplex, symbayes integrates only products of powers of the coordinates")
        return [each.degree + 1 for each in kernels]

    def integrated(self, expr: Expr, written: Node, unknowns: tuple[Node, ...]) -> Integrated:
        """Over these unknowns, in whichever order works. Raises Diverges or Unworkable."""
        *orders, last = permutations(unknowns[::-1])
        for order in orders:
            with suppress(Unworkable):
                return self._in_order(expr, written, order)
        return self._in_order(expr, written, last)

    def _in_order(self, expr: Expr, written: Node, order: tuple[Node, ...]) -> Integrated:
        facts, conditions, kernels = self.study.facts, [], []
        for place, unknown in enumerate(order):
            where, discrete = self.range(unknown, order[:place]), self.is_discrete(unknown)
            expr = expr if where.values else opened(expr, {symbol(names(unknown)[0])}, facts)
            found = added_up(expr, unknown, where, discrete, facts)
            for fact in (*map(fact_of, found.conditions), *self.room(unknown, where)):
                if not symbols_of(fact.expr) & self.symbols:
                    conditions.append(fact)
                elif not sign(fact.expr, facts).nonnegative:
                    raise Unworkable("whether the integral converges depends on another unknown")
            expr, written = tidy(found.value, facts), written_out(written, unknown, where, discrete)
            kernels.append(found.kernel)
        return Integrated(expr, written, ", then ".join(dict.fromkeys(kernels)), tuple(conditions))


def pdf(of: tuple[Node, ...], given: tuple[Node, ...] = ()) -> Node:
    return Operator("pdf", of, given)


def laws_of(study: Study, data: tuple[Node, ...]) -> tuple[Law, ...]:
    """The observations that are named; all of them if none is."""
    laws, named = study.model.observations, set(names(*data))
    for law in laws:
        if len(law.variables) > 1 and named & (counts := set(names(*law.variables))) and not counts <= named:
            raise unsolved("The counts {} are observed together, so name them all.", listed(law.variables))
    return tuple(law for law in laws if names(law.variable)[0] in named) or laws


def joint_of(study: Study, laws: tuple[Law, ...] | None, fixed: tuple[Node, ...] = ()) -> Joint:
    if not study.model.priors:
        name = plain(next(iter(study.model.unknowns), Name("theta")))
        raise SymbayesError(
            f"This question needs a prior. Add one, as in {name} ~ Beta(a, b) or {name} ~ density(...)."
        )
    key = ("joint", None if laws is None else tuple(law.variables for law in laws), fixed)
    return study.once(key, lambda: Joint(study, laws, fixed))
