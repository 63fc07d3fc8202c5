"""The first steps of every derivation: the likelihood, its logarithm, and its sums taken apart."""

from dataclasses import replace
from functools import partial

import sympy

from symbayes.algebra.arithmetic import parts_of, product_of, sum_of, unevaluated
from symbayes.algebra.bridge import Aggregate, Expr, moves, to_sympy
from symbayes.algebra.sums import joined, outside_sums, upright
from symbayes.derivation.step import Step
from symbayes.estimation.context import EstimationContext
from symbayes.model.families.law import Law
from symbayes.model.families.tables import rows_of
from symbayes.syntax import tree
from symbayes.syntax.prose import say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Alias, Call, Node, call, equal
from symbayes.syntax.walk import mentions, names, rewrite, walk


def labels_of(context: EstimationContext, written: Node, with_prior: bool) -> tuple[Alias, Alias]:
    unknowns = context.unknowns
    if context.model.sense:
        return (context.label(context.letter, unknowns, context.model.log_likelihood),) * 2
    likelihood = context.label("L", unknowns, written)
    if not with_prior:
        return likelihood, context.label("ell", unknowns, call("log", written))
    prior = tree.Operator("pdf", tuple(context.nodes.values()))
    letter = next((each for each in "ghJG" if each not in context.order), "g")
    return Alias(likelihood.shown * prior, written), context.label(letter, unknowns, call("log", written))


def opening_steps(
    context: EstimationContext,
    labels: tuple[Alias, Alias],
    bare: Node,
    logarithm: Expr,
    form: dict[Expr, Expr],
    with_prior: bool,
) -> tuple[Step, ...]:
    product, label = labels
    model = context.model
    sums = [each for each in sympy.Add.make_args(logarithm) if isinstance(each, Aggregate)]
    has_sums = not context.tabled and any(moves(each.body, each.index) for each in sums)  # a table's go by counts
    normal = show_form(form, context, brief=True)
    apart = [Step(say("Split each sum, and bring its constants out."), equal(label, normal))]
    apart *= has_sums and joined(form) != logarithm
    if model.sense:
        return Step(say("Write {} for the objective.", tree.Name(context.letter)), equal(label, label.meaning)), *apart
    several = len(model.observations) + len(model.likelihoods) > 1 or any(law.span for law in model.observations)
    are_masses = bool(model.observations) and all(law.discrete for law in model.observations)
    if with_prior:
        reason = "By Bayes' rule the posterior is proportional to the likelihood times the prior."
    elif several:
        factors = "probabilities" if are_masses else "densities"
        reason = f"The observations are independent, so the likelihood is the product of their {factors}."
    else:
        reason = f"The likelihood is the {'probability' if are_masses else 'density'} of what was observed."
    if any(model.cases(law)[1:] for law in model.observations):
        reason += " Each case has a power that is 1 in its own rows and 0 in the others."
    if any(law.weight != tree.ONE for law in model.observations):
        reason += " A row counts as many times as its weight says."
    gated = [_gated(law, context) for law in model.observations]
    if gated != list(map(model.joint_density, model.observations)):
        whole = tree.multiply((*gated, *model.likelihoods, model.prior if with_prior else tree.ONE))
        steps = [
            Step(say(f"{reason} An indicator shows how the support depends on an unknown."), equal(product, whole)),
            Step(say("The maximum lies where every indicator is 1."), equal(product, bare)),
        ]
    else:  # a likelihood that was typed stands in the statement already
        steps = [Step(say(reason), equal(product, bare))] if with_prior or several or model.observations else []
    if context.tabled and not with_prior and len(steps) == 1 and (counted := _in_counts(context)):
        reason += " Each value's probability comes in once for each time that it is seen."
        steps = [Step(say(reason), equal(product, counted))]
    taken = normal
    if has_sums:
        taken = context.show(_constant(outside_sums(logarithm, {each: each.of(_constant(each.body)) for each in sums})))
    if with_prior and isinstance(model.prior, tree.Choice):
        taken = rewrite(taken, partial(_by_name, context))
    definition = Alias(call("log", product.shown), label.meaning)
    reason = "Take logarithms, which keeps the maximiser and turns products into sums."
    if not steps and all(isinstance(each, tree.Call) and each.name == "exp" for each in model.likelihoods):
        return Step(say("Start from the log-likelihood."), equal(label, taken)), *apart  # it was typed as one
    steps.append(Step(say(reason), equal(label, definition, taken)))
    return (*steps, *apart)


def _in_counts(context: EstimationContext) -> Node | None:
    """A table's likelihood as Π pₖ^Nₖ."""
    (law,) = context.model.observations
    if not (rows := rows_of(law)) or law.span is None or law.weight != tree.ONE or context.model.likelihoods:
        return None
    seen = (tree.Choice(tree.ONE, equal(law.variable, value), tree.ZERO) for (value,), _ in rows)
    counts = (context.as_count(tree.Reduction("sum", each, law.span)) for each in seen)
    return tree.multiply(mass**count for (_, mass), count in zip(rows, counts, strict=True))


def _by_name(context: EstimationContext, part: Node) -> Node:
    """A prior with a case for each value goes by its name, once it has been written out."""
    is_prior = isinstance(part, tree.Choice) and to_sympy(part) == to_sympy(context.model.prior)
    return Alias(tree.Operator("pdf", tuple(context.nodes.values())), part) if is_prior else part


def _gated(law: Law, context: EstimationContext) -> Node:
    gates = [call("indicator", closed(each)) for each in law.support if mentions(each, context.model.unknown_names)]
    gated = replace(law, density=tree.multiply((law.density, *gates))) if gates and law.density else law
    return context.model.joint_density(gated)


def show_form(form: dict[Expr, Expr], context: EstimationContext, brief: bool = False) -> Node:
    """Terms with logarithms first and constants last, each coefficient before its function of the unknowns."""
    form = _with_powers_whole(form, context)
    terms = [context.show(product_of(*upright(coefficient), core)) for core, coefficient in form.items() if core != 1]
    terms.sort(key=partial(_place, context))
    constants = sympy.Add.make_args(form[sympy.S.One])
    constant = _constant(sum_of(*(sympy.expand_mul(each, deep=False) for each in constants)))
    long = brief and terms and len(sympy.Add.make_args(constant)) > 2
    return tree.add((*terms, Alias(tree.CONST, context.show(constant)) if long else context.show(constant)))


def _with_powers_whole(form: dict[Expr, Expr], context: EstimationContext) -> dict[Expr, Expr]:
    """(θ − 1) Σ ln x, as the density x^(θ − 1) gives it, for θ Σ ln x − Σ ln x."""
    whole, constants = {}, list(sympy.Add.make_args(form.get(sympy.S.One, sympy.S.Zero)))
    for core, coefficient in form.items():
        scale, total = coefficient.as_coeff_Mul()
        is_of_logs = core in context.unknowns and isinstance(total, Aggregate) and isinstance(total.body, sympy.log)
        if is_of_logs and (mate := next((each for each in constants if each.as_coeff_Mul()[1] == total), None)):
            constants.remove(mate)
            core += mate.as_coeff_Mul()[0] / scale
        whole[core] = coefficient
    return whole | {sympy.S.One: sum_of(*constants)}


def _place(context: EstimationContext, term: Node) -> tuple[bool, bool, list[int], int]:
    calls = [part for part in walk(term) if isinstance(part, Call)]
    return (
        isinstance(term, tree.Neg),
        not any(each.name == "log" for each in calls),
        sorted(context.order.index(name) for name in names(term) if name in context.model.unknown_names),
        sum(isinstance(part, tree.Add) for each in calls for part in walk(each)),
    )


def _constant(expr: Expr) -> Expr:
    """With log 2 + log π as log 2π."""
    if not any(each.is_number for each in parts_of(expr, sympy.log)):
        return expr
    numbers: dict[Expr, list[Expr]] = {}
    rest = []
    for term in sympy.Add.make_args(expr):
        parts = sympy.Mul.make_args(term)
        number = next((part for part in parts if part.args and part.is_number and not part.is_Pow), sympy.S.One)
        others = product_of(*(part for part in parts if part is not number))
        for scale, each in (each.as_coeff_Mul() for each in sympy.Add.make_args(number)):
            if isinstance(each, sympy.log):
                numbers.setdefault(scale * others, []).append(each.args[0])
            else:
                rest.append(product_of(scale, each, others))
    return sum_of(
        *rest, *(product_of(scale, unevaluated(sympy.log, product_of(*each))) for scale, each in numbers.items())
    )
