"""The joint density of the data as a function of the unknowns, with its product over the sample carried out."""

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.integrals.kernel import exponential
from symbayes.algebra.integrals.tidying import cancel_gammas
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import Facts, sign
from symbayes.algebra.sums import joined, normal_form, outside_sums, statistics_in, total
from symbayes.derivation.builder import undefined
from symbayes.derivation.context import Context
from symbayes.model.families.law import Law
from symbayes.syntax.chances import both
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ZERO, Choice, Node, Pow, multiply
from symbayes.syntax.walk import names


def written_likelihood(context: Context, laws: tuple[Law, ...]) -> Node:
    for law in laws:
        if law.density is None:
            raise undefined("There is no likelihood, because the law of {} gives no density.", law.variable)
    return multiply((*map(context.model.joint_density, laws), *context.model.likelihoods))


def log_likelihood(context: Context, laws: tuple[Law, ...], variables: tuple[Node, ...] = ()) -> Expr:
    """In normal form, with constants."""
    unknowns = frozenset(map(symbol, names(*context.model.unknowns, *variables)))

    def work() -> Expr:
        logarithm = log_density(written_likelihood(context, laws), context.facts)
        opened = joined(normal_form(logarithm, unknowns, context.facts))
        free = (each for each in statistics_in(opened) if each.op == "sum" and not symbols_of(each) & unknowns)
        return outside_sums(opened, {each: total(each.body, each, context.facts, powers=False) for each in free})

    return context.once(("log-likelihood", tuple(law.variables for law in laws), unknowns), work)


def log_density(density: Node, facts: Facts) -> Expr:
    """Without the bars that SymPy puts round the root of a square, which would differentiate into signs."""

    def unbarred(logarithm: Expr) -> Expr:
        inner = logarithm.args[0].args[0]
        side = sign(inner, facts).side
        return log_of(side * inner, facts) if side else sympy.log(inner**2, evaluate=False) / 2

    expr = cancel_gammas(to_sympy(density))
    products = {each: each.of(cancel_gammas(each.body)) for each in statistics_in(expr) if each.op == "prod"}
    whole = log_of(outside_sums(expr, products), facts)
    return whole.xreplace(
        {each: unbarred(each) for each in whole.atoms(sympy.log) if isinstance(each.args[0], sympy.Abs)}
    )


def as_product(logarithm: Expr) -> Expr:
    """The exponential of a log-likelihood, with each sum of logarithms turned back into a product."""
    products = {}
    for each in statistics_in(logarithm):
        if each.op == "sum" and not (body := exponential(each.body)).has(sympy.exp):
            products[each] = sympy.log(each.taking("prod", body), evaluate=False)
    return exponential(outside_sums(logarithm, products))


def derivative(expr: Expr, variable: Node) -> Expr:
    """In a name, or in the square of one."""
    x = symbol(names(variable)[0])
    slope = expr.diff(x)
    if isinstance(variable, Pow):
        return sum_of(*(term / to_sympy(variable).diff(x) for term in sympy.Add.make_args(slope)))
    return slope


def unless(bounds: tuple[Node, ...]) -> Prose:
    return say(" It is zero unless {}.", listed(bounds)) if bounds else ()


def on_support(formula: Node, bounds: tuple[Node, ...]) -> Node:
    return Choice(formula, both(bounds), ZERO) if bounds else formula
