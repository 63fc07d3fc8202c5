"""Likelihood times prior, as a function of the unknowns, and its integrals over them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential, kernel_of, spread
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.algebra.sums import joined
from symbayes.derivation.builder import unsolved
from symbayes.derivation.context import Context
from symbayes.distributions.integration import Domain, Integrated
from symbayes.distributions.likelihood import as_product, log_likelihood, written_likelihood
from symbayes.errors import SymbayesError
from symbayes.model.families.law import Law
from symbayes.model.model import joint_density
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import listed
from symbayes.syntax.tree import Alias, Call, Group, Name, Node, Operator, Pow, Rel, add, call, multiply, relation
from symbayes.syntax.walk import mentions, names


class Joint:
    """`laws` are the observations that count, or None for the prior alone. `fixed` unknowns are taken as given."""

    def __init__(self, context: Context, laws: tuple[Law, ...] | None, fixed: tuple[Node, ...]) -> None:
        self.context, self.laws, self.fixed = context, laws, fixed
        self.priors = tuple(law for law in context.model.priors if not mentions(law.variable, names(*fixed)))
        self.unknowns = tuple(variable for law in self.priors for variable in law.variables)
        self.symbols = set(map(symbol, names(*self.unknowns)))

    @property
    def data(self) -> tuple[Node, ...]:
        """What the posterior is conditional on, as it is written after the bar."""
        if self.laws is None:
            return self.fixed
        observed = [names(variable)[0] for law in self.laws for variable in law.variables]
        whole = [self.context.fresh("D", "data")] if self.context.model.likelihoods else map(Name, observed)
        return (*whole, *self.fixed)

    @property
    def written_likelihood(self) -> Node:
        return multiply(()) if self.laws is None else written_likelihood(self.context, self.laws)

    @property
    def written_prior(self) -> Node:
        """The priors that hold an unknown; that of a fixed one may, in a hierarchy."""
        wanted = names(*self.unknowns)
        return multiply(
            joint_density(law)
            for law in self.context.model.priors
            if mentions(joint_density(law), wanted) or law in self.priors
        )

    @cached_property
    def likelihood(self) -> Expr:
        if self.laws is None:
            return ONE
        logarithm = log_likelihood(self.context, self.laws)
        form = linear_parts(logarithm, self.symbols.__contains__, powers=False)
        return as_product(form.pop(ONE, ZERO)) * exponential(joined(form))

    @cached_property
    def expr(self) -> Expr:
        return self.likelihood * to_sympy(self.written_prior)

    @cached_property
    def relations(self) -> tuple[Node, ...]:
        """What confines the unknowns. A slot's range that only restricts data or covariates is left out."""
        context, wanted = self.context, names(*self.unknowns)
        own = (*context.model.assumed, *(each for law in self.priors for each in law.support))
        implied = (
            each
            for each in context.model.implied
            if not mentions(each, (*context.model.observed, *context.problem.scope.samples))
        )
        indices = [span.index for span in context.problem.scope.samples.values()]
        of_each = [each for each in own if isinstance(each, Rel) and mentions(each, indices) and mentions(each, wanted)]
        for equation in (each for each in of_each if each.ops[0] in ("=", "!=", "in")):
            raise unsolved("symbayes cannot take {} into account for the {}.", equation, self.name)
        found = (*(each for each in own if each not in of_each), *context.for_every_index(of_each, self.unknowns))
        found += (*implied, *context.bounds_from(self.laws or (), self.unknowns))
        return tuple(each for each in dict.fromkeys(found) if isinstance(each, Rel) and mentions(each, wanted))

    @property
    def name(self) -> str:
        return "prior" if self.laws is None else "posterior"

    @property
    def is_on_simplex(self) -> bool:
        return any(len(law.variables) > 1 for law in self.priors)

    def are_apart(self, unknowns: Sequence[Node]) -> bool:
        """Whether each is a plain name that shares no factor of the density, and no bound, with any other unknown."""
        factors = [
            term
            for each in sympy.Mul.make_args(self.split(self.expr)[1])
            for term in (sympy.Add.make_args(each.exp) if isinstance(each, sympy.exp) else [each])
        ]
        groups = [symbols_of(each) & self.symbols for each in (*factors, *map(to_sympy, self.relations))]
        own = set(map(to_sympy, unknowns))
        return own <= self.symbols and all(len(group) == 1 for group in groups if group & own)

    def of_data(self, of: tuple[Node, ...], given: tuple[Node, ...] = ()) -> Node:
        """Their density. It is printed as f where the others are, which is beside an unknown called p."""
        if "p" not in names(*self.unknowns) or len(given) > 1:
            return pdf(of, given)
        return Alias(Call("f", (*of[:-1], relation(of[-1], "|", *given)) if given else of), pdf(of, given))

    def own(self, variable: Node) -> Node:
        """The unknown, as its prior has it, of which the variable is the square, the root or the same."""
        for unknown in self.unknowns:
            if names(unknown) == names(variable):
                return unknown
        name = plain(variable)
        raise SymbayesError(
            f"{name} has no prior, so it has no posterior. Give it one: {name} ~ Gamma(a, rate=b), say."
        )

    @cached_property
    def domain(self) -> Domain:
        discrete = frozenset(variable for law in self.priors if law.discrete for variable in law.variables)
        return Domain(self.unknowns, self.relations, discrete, self.context.facts)

    def split(self, expr: Expr, only: Node | None = None) -> tuple[Expr, Expr]:
        """A constant, and the factors that hold an unknown, or only this one, with each base's powers gathered."""
        symbols = {symbol(names(only)[0])} if only else self.symbols
        constant, exponent = ONE, ZERO
        powers: dict[Expr, Expr] = {}
        for factor in sympy.Mul.make_args(spread(expr, self.context.facts)):
            base, power = factor.as_base_exp()
            if not symbols_of(factor) & symbols:
                constant *= factor
            elif base == sympy.E:
                exponent += power
            else:
                powers[base] = powers.get(base, ZERO) + power
        form = linear_parts(exponent, symbols.__contains__, powers=False)
        constant *= exponential(form.pop(ONE, ZERO))
        return constant, product_of(*(base**power for base, power in powers.items()), sympy.exp(joined(form)))

    def kernel_tree(self, kernel: Expr) -> Node:
        """With a square that is an unknown kept whole, and an exponential's terms led by their coefficients."""
        tree, squares = (
            self.context.tree,
            {to_sympy(each.base): each for each in self.unknowns if isinstance(each, Pow)},
        )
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
            return self.context.tree(coefficient * core)
        turned = sign(coefficient, self.context.facts).nonpositive
        front = self.context.tree(-coefficient if turned else coefficient)
        top, bottom = map(self.context.tree, core.as_numer_denom())
        return -(front * top / bottom) if turned else front * top / bottom

    def simplex_powers(self, kernel: Expr) -> list[Expr]:
        """The Dirichlet arguments of a kernel that is a product of powers of the coordinates."""
        kernels = [kernel_of(kernel, to_sympy(unknown), self.context.facts) for unknown in self.unknowns]
        whole = Facts.of(self.priors[0].support).plus(Fact(each, ">") for each in self.symbols)
        assumed = (fact for each in self.context.model.assumed for fact in facts_in(each))
        limited = any(symbols_of(fact.expr) & self.symbols and not holds(fact, whole) for fact in assumed)
        if limited or len(self.priors) > 1 or any(each.exponent or each.brackets for each in kernels):
            raise Unworkable("on a simplex, symbayes integrates only products of powers of the coordinates")
        return [each.degree + 1 for each in kernels]


def pdf(of: tuple[Node, ...], given: tuple[Node, ...] = ()) -> Node:
    return Operator("pdf", of, given)


def laws_of(context: Context, data: tuple[Node, ...]) -> tuple[Law, ...]:
    """The observations that are named; all of them if none is."""
    laws, named = context.model.observations, set(names(*data))
    for law in laws:
        if len(law.variables) > 1 and named & (counts := set(names(*law.variables))) and not counts <= named:
            raise unsolved("The counts {} are observed together, so name them all.", listed(law.variables))
    chosen = tuple(law for law in laws if law.names[0] in named) or laws
    if (
        left_out := set(names(*(law.written for law in chosen)))
        .intersection(context.model.observed)
        .difference(*(law.names for law in chosen))
    ):
        raise unsolved("The law of the data depends on {}, so name that too.", Name(min(left_out)))
    return chosen


def joint_of(context: Context, laws: tuple[Law, ...] | None, fixed: tuple[Node, ...] = ()) -> Joint:
    if not context.model.priors:
        name = plain(next(iter(context.model.unknowns), Name("theta")))
        raise SymbayesError(
            f"This question needs a prior. Add one, as in {name} ~ Beta(a, b) or {name} ~ density(...)."
        )
    key = ("joint", None if laws is None else tuple(law.variables for law in laws), fixed)
    return context.once(key, lambda: Joint(context, laws, fixed))


def whole_integral(joint: Joint, weight: Expr = sympy.S.One) -> Integrated:
    """Of likelihood times prior times the weight."""
    context = joint.context
    written = context.tree(weight) * joint.written_likelihood * joint.written_prior
    if not joint.is_on_simplex:
        return joint.domain.integral(joint.expr * weight, written, joint.unknowns)
    constant, kernel = joint.split(joint.expr * weight)
    powers = joint.simplex_powers(kernel)
    value = constant * product_of(*map(sympy.gamma, powers)) / sympy.gamma(sum(powers))
    return Integrated(value, context.neat(value), "Dirichlet's integral", tuple(Fact(power, ">") for power in powers))


def cuts_prior(fact: Node, priors: Sequence[Law]) -> bool:
    """Whether a fact is one that a `Joint` takes into its region: a bound, or a list of a prior's own values."""
    match fact:
        case Rel((member, Group("{}")), ("in",)):
            return any(law.variables == (member,) for law in priors)
        case Call("integer", (member,)):
            return any(law.discrete and law.variables == (member,) for law in priors)
    return isinstance(fact, Rel) and fact.ops[0] in ("<", "<=", ">", ">=", "!=")
