"""Sufficient statistics, by the factorisation theorem."""

import sympy

from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.factoring import factors
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.sums import joined, outside_sums, statistics_in, total
from symbayes.derivation.builder import Builder, chain, unsolved
from symbayes.derivation.context import Context
from symbayes.distributions.likelihood import as_product, log_likelihood, unless, written_likelihood
from symbayes.inference.answer import Answer
from symbayes.inference.likelihood import variables_in
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Call, Group, Rel
from symbayes.syntax.walk import names


def sufficient(work: Builder, asked: Call) -> Answer:
    context, variables = work.context, variables_in(work.context, asked)
    laws, wanted = context.model.observations, set(map(symbol, names(*variables, *context.model.unknowns)))
    if context.model.likelihoods:
        raise unsolved("A likelihood that is typed directly does not say which names are data. State their law with ~.")
    form = _separated(context, log_likelihood(context, laws, variables), wanted)
    free = form.pop(ONE, ZERO)
    everything = tuple(
        dict.fromkeys((*variables, *(u for u in context.model.unknowns if names(u)[0] not in names(*variables))))
    )
    bounds = context.bounds_from(laws, everything)
    label = Alias(Call("L", everything), written_likelihood(context, laws))
    inner, outer = context.tree(exponential(joined(form))), context.tree(as_product(free))
    work.step(
        say("Put the factors of the likelihood that hold {} first.{}", listed(everything), unless(bounds)),
        chain(label, label.meaning, inner * outer),
    )
    edges = [to_sympy(bound.terms[0] - bound.terms[1]) for bound in bounds if isinstance(bound, Rel)]
    if any(
        symbols_of(each) & wanted and context.holds_data(each)
        for part in (*form, *edges)
        for each in statistics_in(part)
    ):
        raise unsolved(
            "{} does not come out of the sum, so the factorisation does not reduce the sample.", listed(everything)
        )
    found = [*_through(context, form), *(atom for edge in edges for atom in _data_in(context, edge))]
    statistics = tuple(context.tree(each) for each in dict.fromkeys(found))
    if not statistics:
        raise unsolved("The likelihood does not depend on {}.", listed(everything))
    work.step(
        say(
            "Those factors see the data only through {}, so the factorisation theorem makes that sufficient.",
            listed(statistics),
        )
    )
    remark = say("It is sufficient for {} together.", listed(everything)) if everything != variables else ()
    return Answer(statistics[0] if len(statistics) == 1 else Group("()", statistics), remark=remark)


def _separated(context: Context, logarithm: Expr, wanted: set[Expr]) -> dict[Expr, Expr]:
    """{function of the unknowns: coefficient}, with squares multiplied out only where they hold an unknown."""
    holding = (each for each in statistics_in(logarithm) if each.op == "sum" and symbols_of(each) & wanted)
    logarithm = outside_sums(logarithm, {each: total(each.body, each, context.facts) for each in holding})
    return linear_parts(logarithm, wanted.__contains__)


def _data_in(context: Context, expr: Expr) -> list[Expr]:
    found = (*statistics_in(expr), *sorted(symbols_of(expr), key=str))
    return [each for each in found if context.holds_data(each)]


def _through(context: Context, form: dict[Expr, Expr]) -> list[Expr]:
    """The fewer of: the statistics that occur, and the coefficients, less their constant terms and factors."""
    atoms = dict.fromkeys(atom for core, coefficient in form.items() for atom in _data_in(context, core * coefficient))
    whole = dict.fromkeys(atom for core in form for atom in _data_in(context, core))
    for coefficient in form.values():
        if context.holds_data(coefficient):
            terms = sympy.Add.make_args(sympy.expand_mul(coefficient, deep=False))
            parts = factors(sympy.Add(*filter(context.holds_data, terms)))[1]
            whole[sympy.Mul(*(base**power for base, power in parts if context.holds_data(base)))] = None
    return sorted(whole if len(whole) < len(atoms) else atoms, key=size)
