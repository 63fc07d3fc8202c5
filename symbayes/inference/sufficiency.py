"""Sufficient statistics by the factorisation theorem, and the form of an exponential family."""

from functools import partial

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.integrals.kernel import exponential
from symbayes.algebra.logarithms import size
from symbayes.algebra.sums import statistics_in
from symbayes.derivation.builder import Builder, chain, undefined, unsolved
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.likelihood import as_product, unless, written_likelihood
from symbayes.inference.answer import Answer
from symbayes.inference.factorisation import Factorisation, factorisation
from symbayes.inference.likelihood import variables_in
from symbayes.syntax.information import grouped
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ONE, Alias, Call, Group, Name, Node, add, call, equal, multiply


def sufficient(work: Builder, asked: Call) -> Answer:
    variables = variables_in(work.context, asked)
    found = factorisation(work.context, variables)
    statistics = sufficient_statistics(work, found, with_minimality=True)
    adjectives = ["minimal"] * found.is_minimal + ["complete"] * found.is_complete
    remarks = [say("It is sufficient for {} together.", listed(found.unknowns))] * (
        len(found.unknowns) > len(variables)
    )
    remarks += [say("It is {}.", listed(adjectives))] * bool(adjectives)
    return Answer(grouped(statistics), remark=say(" ".join(["{}"] * len(remarks)), *remarks))


def sufficient_statistics(work: Builder, found: Factorisation, with_minimality: bool = False) -> tuple[Node, ...]:
    """With the steps that show them to be so, and to be complete if they are."""

    def recall(statistics: tuple[Node, ...]) -> Step:
        also = " and complete" * found.is_complete
        return Step(say("As found above, {} is sufficient{}.", grouped(statistics), also), cue=Cue.REMINDS)

    statistics = work.shared(("sufficient", found.unknowns), partial(_factorised, found=found), recall)
    if found.is_minimal and with_minimality:
        reason = "The likelihoods of two samples are proportional only if they have the same {}, so it is minimal."
        work.step(say(reason, grouped(statistics)))
    return statistics


def _factorised(work: Builder, found: Factorisation) -> tuple[Node, ...]:
    context, unknowns, label = work.context, listed(found.unknowns), _likelihood(found)
    gates = [call("indicator", each) for each in found.bounds]
    first, rest = multiply((context.tree(exponential(found.kernel)), *gates)), context.tree(as_product(found.base))
    work.step(
        say("Factorise the likelihood, with the factors that involve {} first.{}", unknowns, unless(found.bounds)),
        chain(label, *[label.meaning] * (not gates), first * rest),
    )
    held = (each for part in (found.rest, *found.edges) for each in statistics_in(part) if context.holds_data(each))
    if any(symbols_of(each).intersection(found.symbols) for each in held):
        raise unsolved("{} does not come out of the sum, so the factorisation does not reduce the sample.", unknowns)
    others = found.data_in(found.rest)
    natural = (each for each in sorted(found.natural, key=size) if not {*found.data_in(each)} <= {*others})
    statistics = tuple(map(context.tree, dict.fromkeys((*natural, *others, *found.extremes))))
    if not statistics:
        raise unsolved("The likelihood does not depend on {}.", unknowns)
    which = (
        say("This depends") if rest == ONE else say("The factor {} is free of {}, and the rest depends", rest, unknowns)
    )
    reason = "{} on the data only through {}, which is therefore sufficient (factorisation theorem)."
    work.step(say(reason, which, grouped(statistics)))
    if found.is_complete:
        work.step(_why_complete(found))
    return statistics


def _why_complete(found: Factorisation) -> Prose:
    if not found.edges:
        natural = grouped([_natural(found, each) for each in sorted(found.natural, key=size)])
        reason = "It is complete, as this is an exponential family whose natural parameter, {}, fills an open set."
        return say(reason, natural)
    reason = (
        "It is complete: if a function of it has mean 0 wherever the support ends, "
        "then {} in that end shows that the function is 0{}."
    )
    how = "taking differences" if any(law.discrete for law in found.context.model.observations) else "differentiating"
    return say(reason, how, ", since the natural parameter fills an open set too" * bool(found.natural))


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
    work.step(say("That is the form of an exponential family."), equal(label, form))
    remark = say("Here {}. {}", roles, _consequences(found, named[0].shown))
    parts = (*natural, *named, partition)
    return Answer(Group("()", tuple(each.meaning for each in parts)), equal(label, form), remark)


def _roles(natural: list[Alias], named: list[Alias], partition: Alias) -> list[tuple[str, Node]]:
    return [
        ("natural parameter", grouped([each.shown for each in natural])),
        ("statistic", grouped([each.shown for each in named])),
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
