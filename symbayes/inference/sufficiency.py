"""Sufficient statistics by the factorisation theorem, and the form of an exponential family."""

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.integrals.kernel import exponential
from symbayes.algebra.logarithms import size
from symbayes.algebra.sums import statistics_in
from symbayes.derivation.builder import Builder, chain, undefined, unsolved
from symbayes.distributions.likelihood import as_product, unless, written_likelihood
from symbayes.inference.answer import Answer
from symbayes.inference.factorisation import Factorisation, factorisation
from symbayes.inference.likelihood import variables_in
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, Call, Group, Name, Node, add, call, equal


def sufficient(work: Builder, asked: Call) -> Answer:
    variables = variables_in(work.context, asked)
    found = factorisation(work.context, variables)
    statistics = sufficient_statistics(work, found)
    adjectives = ["minimal"] * found.is_minimal + ["complete"] * found.is_complete
    remarks = [say("It is sufficient for {} together.", listed(found.unknowns))] * (
        len(found.unknowns) > len(variables)
    )
    remarks += [say("It is {}.", listed(adjectives))] * bool(adjectives)
    formula = statistics[0] if len(statistics) == 1 else Group("()", statistics)
    return Answer(formula, remark=say(" ".join(["{}"] * len(remarks)), *remarks))


def sufficient_statistics(work: Builder, found: Factorisation) -> tuple[Node, ...]:
    """With the steps that show them to be so, and to be minimal and complete if they are."""
    context, unknowns = work.context, listed(found.unknowns)
    inner = exponential(found.kernel)
    label = _likelihood(found)
    work.step(
        say("Factorise the likelihood, with the factors that involve {} first.{}", unknowns, unless(found.bounds)),
        chain(label, label.meaning, context.tree(inner) * context.tree(as_product(found.base))),
    )
    held = (each for part in (found.rest, *found.edges) for each in statistics_in(part) if context.holds_data(each))
    if any(symbols_of(each).intersection(found.symbols) for each in held):
        raise unsolved("{} does not come out of the sum, so the factorisation does not reduce the sample.", unknowns)
    others = found.data_in(found.rest)
    natural = (each for each in sorted(found.natural, key=size) if not {*found.data_in(each)} <= {*others})
    statistics = tuple(map(context.tree, dict.fromkeys((*natural, *others, *found.extremes))))
    if not statistics:
        raise unsolved("The likelihood does not depend on {}.", unknowns)
    reason = "Those factors depend on the data only through {}, which is therefore sufficient (factorisation theorem)."
    work.step(say(reason, Group("()", statistics) if statistics[1:] else statistics[0]))
    if found.is_minimal:
        work.step(
            say("The likelihoods of two samples are proportional only if they share its value, so it is minimal.")
        )
    if found.is_complete:
        work.step(say("{}, so it is complete.", _why_complete(found)))
    return statistics


def _why_complete(found: Factorisation) -> Prose:
    opens = "the natural parameter fills an open set"
    if not found.edges:
        return say("This is an exponential family in which {}", opens)
    moves = "A function of it whose mean is 0 wherever the support ends must be 0 itself"
    return say("{}{}", moves, f", since {opens} too" * bool(found.natural))


def _likelihood(found: Factorisation) -> Alias:
    return Alias(Call("L", found.unknowns), written_likelihood(found.context, found.context.model.observations))


def exponential_family(work: Builder, asked: Call) -> Answer:
    """The formula is the tuple (η, T, A), with an η and a T for each dimension."""
    context = work.context
    found = factorisation(context, variables_in(context, asked))
    facts, unknowns = context.interior_facts, listed(found.unknowns)
    if found.bounds:
        raise undefined("The support depends on {}, so this is no exponential family.", unknowns)
    if not (found.is_separate and found.natural):
        raise unsolved("The log-likelihood was not parted into functions of {} times functions of the data.", unknowns)
    statistics = sorted(found.natural, key=size)
    marks = [str(place) * (len(statistics) > 1) for place in range(1, len(statistics) + 1)]
    natural = [
        Alias(context.fresh(f"eta{mark}", f"nu{mark}"), _natural(found, each))
        for mark, each in zip(marks, statistics, strict=True)
    ]
    named = [
        Alias(context.fresh(f"T{mark}", f"S{mark}"), context.tree(each))
        for mark, each in zip(marks, statistics, strict=True)
    ]
    partition = Alias(context.fresh("A", "psi"), add(context.neat(each, facts) for each in _terms(found.partition)))
    base = Alias(context.fresh("h", "g"), context.tree(as_product(found.base)))
    exponent = add(first * second for first, second in zip(natural, named, strict=True)) - partition
    label, form = _likelihood(found), base * call("exp", exponent)
    spelt = add(first.meaning * second.meaning for first, second in zip(natural, named, strict=True))
    work.step(
        say("Write the likelihood as an exponential, and gather the terms of its exponent by statistic."),
        chain(label, label.meaning, base.meaning * call("exp", spelt - partition.meaning)),
    )
    roles = listed(say("the {} is {}", *pair) for pair in _roles(natural, named, partition))
    work.step(say("That is the form of an exponential family: {}.", roles), equal(label, form))
    remark = say("Here {}. {}", roles, _consequences(found, named[0].shown))
    parts = (*natural, *named, partition)
    return Answer(Group("()", tuple(each.meaning for each in parts)), equal(label, form), remark)


def _roles(natural: list[Alias], named: list[Alias], partition: Alias) -> list[tuple[str, Node]]:
    def together(parts: list[Alias]) -> Node:
        return Group("()", tuple(each.shown for each in parts)) if parts[1:] else parts[0].shown

    return [
        ("natural parameter", together(natural)),
        ("statistic", together(named)),
        ("log-partition", partition.shown),
    ]


def _consequences(found: Factorisation, statistic: Node) -> Prose:
    adjectives = ["sufficient", *["minimal"] * found.is_minimal, *["complete"] * found.is_complete]
    words = say("The statistic is {}.", listed(adjectives))
    if found.is_minimal and len(found.natural) > len(found.unknowns):
        return say("{} The family is curved: it has more natural parameters than unknowns.", words)
    if not found.symbols[1:] and (monotone := found.monotone_in(found.symbols[0])):
        way, unknown = "rises" if monotone[1] > 0 else "falls", Name(found.symbols[0].name)
        return say(
            "{} The likelihood ratio of a larger {} to a smaller one {} with {}.", words, unknown, way, statistic
        )
    return words


def _terms(expr: Expr) -> list[Expr]:
    return sorted(sympy.Add.make_args(expr), key=lambda term: term.could_extract_minus_sign())


def _natural(found: Factorisation, statistic: Expr) -> Node:
    """With log p - log(1 - p) as log(p/(1 - p))."""
    context, expr = found.context, found.natural[statistic]
    terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(expr)]
    if terms[1:] and all(isinstance(each, sympy.log) and abs(weight) == 1 for weight, each in terms):
        return call("log", context.tree(product_of(*(each.args[0] ** weight for weight, each in terms))))
    return context.neat(expr, context.interior_facts)
