"""Bayes' rule: collect the kernel, then name its family or integrate it."""

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.integrals.kernel import kernel_of
from symbayes.algebra.intervals import Range, as_symbol
from symbayes.algebra.signs import Fact, sign
from symbayes.algebra.statistics import opened
from symbayes.derivation.builder import Builder, chain, integrating, unsolved
from symbayes.derivation.context import Context
from symbayes.derivation.step import Cue, Step, Table
from symbayes.distributions.distribution import (
    Distribution,
    bounds_of,
    of_density,
    of_family,
    of_student,
    shortened,
)
from symbayes.distributions.integration import added_up, at_value, written_out
from symbayes.distributions.joint import Joint, pdf
from symbayes.distributions.likelihood import as_product, derivative, log_likelihood, unless
from symbayes.distributions.recognition import recognise, student
from symbayes.model.families.construction import build_law
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, Call, Choice, Div, Name, Node, add, call, equal
from symbayes.syntax.walk import names, rewrite, substitute


def posterior(work: Builder, joint: Joint, variables: tuple[Node, ...]) -> Distribution:
    """Of one unknown, or of all that share a Dirichlet prior."""

    def derive(own: Builder) -> Distribution:
        with integrating(f"The {joint.name}", "cannot be normalised"):
            return _on_simplex(own, joint, variables) if joint.is_on_simplex else _of_one(own, joint, *variables)

    def recall(distribution: Distribution) -> Step:
        if distribution.family:
            family = distribution.in_short(distribution.law.written)
            return Step(say("As found above, the {} is {}{}.", joint.name, family, distribution.key), cue=Cue.REMINDS)
        return Step(say("The {} was found above{}.", joint.name, distribution.key), _claim(joint, distribution))

    found = work.shared(("posterior", joint, variables), derive, recall)
    parent, support = found.parent, found.law.support
    if parent and parent.law.written.name == "Normal" and len(support) == 2:  # it holds a difference of two Φ
        work.guard(parent.probability(work.context, *support))
    return found


def collected(work: Builder, joint: Joint) -> tuple[Expr, Node]:
    """Bayes' rule, as far as the kernel."""
    context, unknowns = joint.context, joint.unknowns
    prior = Alias(pdf(unknowns, joint.fixed), joint.written_prior)
    kernel = joint.split(joint.expr)[1]
    shown = joint.kernel_tree(kernel)
    if joint.laws is None:
        work.step(say("Start from the prior's density."), equal(prior, joint.written_prior))
        return kernel, shown
    data, after = joint.data[: len(joint.data) - len(joint.fixed)], pdf(unknowns, joint.data)
    likelihood = Alias(pdf(data, (*unknowns, *joint.fixed)), joint.written_likelihood)
    evidence = joint.of_data(data, joint.fixed)
    rule = equal(after, likelihood.shown * prior.shown / evidence)
    work.step(say("By Bayes' rule, {}: the posterior is the likelihood times the prior, over the evidence.", rule))
    gathered = [context.tree(as_product(log_likelihood(context, joint.laws)))] * any(law.span for law in joint.laws)
    one, many = (
        ("probability", "probabilities") if all(law.discrete for law in joint.laws) else ("density", "densities")
    )
    what = f"the product of the observations' {many}" if gathered or len(joint.laws) > 1 else f"the data's {one}"
    work.step(
        say(
            "The likelihood is {}.{}",
            what if joint.laws else "given",
            unless(context.bounds_from(joint.laws, unknowns)),
        ),
        chain(likelihood, joint.written_likelihood, *gathered),
    )
    if isinstance(joint.written_prior, Choice):  # with a mass for each value, it goes by its name
        masses = to_sympy(joint.written_prior)
        shown = rewrite(shown, lambda part: prior if isinstance(part, Choice) and to_sympy(part) == masses else part)
    else:
        work.step(say("The prior is given."), chain(prior, joint.written_prior))
    work.step(
        say("The evidence is free of {}. Drop it with every other such factor, and gather powers.", listed(unknowns)),
        chain(after, likelihood * prior, shown, op="∝"),
        about=unknowns,
    )
    return kernel, shown


def _of_one(work: Builder, joint: Joint, variable: Node) -> Distribution:
    context, own = joint.context, joint.own(variable)
    others = tuple(each for each in joint.unknowns if each != own)
    kernel, shown = collected(work, joint)

    def go_on(reason: Prose, between: tuple[Node, ...], changed: Expr, about: Node) -> None:
        nonlocal kernel, shown
        before, kernel = (*between, shown)[0], joint.split(changed, own)[1]
        shown = joint.kernel_tree(kernel) if about == own else context.tree(kernel)
        work.step(reason, chain(Alias(pdf((about,), joint.data), before), *between, shown, op="∝"), about=(about,))

    if others and joint.are_apart([own]) and all(law.is_named for law in joint.priors):  # so the others' is finite
        go_on(say("The other factors are free of {}, so they only add to the constant.", own), (), kernel, own)
    elif others:
        found = joint.domain.integral(kernel, shown, others)
        work.require(found.conditions, context.facts)
        go_on(say("Integrate {} out, by {}.", listed(others), found.kernel), (found.written,), found.value, own)
    x = symbol(names(own)[0])
    freed = kernel_of(opened(kernel, {x}, context.facts), x, context.facts).shape
    if joint.split(freed, own)[1] != kernel and not (
        joint.domain.is_discrete(own) or joint.domain.range(own, others).values
    ):
        go_on(say("Expand, and keep the terms in {}: the rest is a constant factor.", own), (), freed, own)
    if variable != own:
        if not sign(x, context.facts).nonnegative:
            raise unsolved("{} may be negative, so its square does not determine it.", Name(x.name))
        stretch = derivative(to_sympy(own), variable)
        reason = say("A density in {} takes the factor {}, the derivative of {}.", variable, context.tree(stretch), own)
        go_on(reason, (shown * context.tree(stretch),), kernel * stretch, variable)
    where, discrete = joint.domain.range(variable, others), joint.domain.is_discrete(variable)
    work.require(joint.domain.room(variable, where), context.facts)
    if where.values:
        return _listed(work, joint, variable, kernel, where)
    distribution, reason = _named(work, variable, kernel, where, discrete) or _integrated(
        work, variable, kernel, shown, where, discrete
    )
    return _concluded(work, reason, joint, distribution)


def _claim(joint: Joint, found: Distribution) -> Node:
    assert found.law.density is not None
    return equal(pdf(found.law.variables, joint.data), found.in_short(found.law.density))


def _concluded(work: Builder, reason: Prose, joint: Joint, found: Distribution) -> Distribution:
    work.add(Step(reason, _claim(joint, found), figure=found.table))
    return found


def _bounds(context: Context, variable: Node, where: Range) -> tuple[Node, ...]:
    """Nothing where the range is one that goes without saying."""
    is_plain = where.low in (0, -sympy.oo) and where.high in (1, sympy.oo) and where.restriction == 1
    return () if is_plain else bounds_of(context, variable, where)


def _named(
    work: Builder, variable: Node, kernel: Expr, where: Range, discrete: bool
) -> tuple[Distribution, Prose] | None:
    context = work.context
    x, density = as_symbol(variable, kernel)
    if (match := recognise(density, x, where, discrete, context.facts)) and not match.truncated:
        work.require(match.conditions, context.facts)
        named = of_family(context, match, variable, _bounds(context, variable, where))
        lead = _completing(context, variable) if match.family.name == "Normal" else say("This")
        reason = "{} is the kernel of {}{}. Put in that law's constant."
        return named, say(reason, lead, named.in_short(named.law.written), named.key)
    if not discrete and (values := student(density, x, where, context.facts)):
        work.require([Fact(values[0], ">"), Fact(values[2], ">")], context.facts)
        named = of_student(context, values, variable)
        location, scale, family = map(named.in_short, named.standard or ())
        return named, say(
            "This is the kernel of {}, scaled by {} and centred on {}{}.", family, scale, location, named.key
        )
    return None


def _completing(context: Context, x: Node) -> Prose:
    a, b = context.fresh("A", "P"), context.fresh("B", "Q")
    form = call("exp", -(a * x**2 / 2) + b * x)
    return say("Complete the square: {} is a normal kernel with mean {} and variance {}. So this", form, b / a, 1 / a)


def _integrated(
    work: Builder, variable: Node, kernel: Expr, shown: Node, where: Range, discrete: bool
) -> tuple[Distribution, Prose]:
    context, area = work.context, written_out(shown, variable, where, discrete)
    x, density = as_symbol(variable, kernel)
    match = None if discrete else recognise(density, x, where, discrete, context.facts)
    parent = of_family(context, match, variable) if match else None
    try:
        found = added_up(kernel, variable, where, discrete, context.facts)
    except Unworkable:
        written, reason = shown / area, say("Divide by the total, which has no closed form.")
        if not (discrete and where.is_bounded):
            raise
    else:
        if match and found.value.has(Cdf):
            work.require(match.conditions, context.facts)
        elif match and match.conditions:
            parent = None
        work.require(found.conditions, context.facts)
        work.step(say("Find its total, by {}.", found.kernel), equal(area, context.neat(found.value)))
        written, reason = divided(context, shown, found.value), say("Divide by that, so that the total is 1.")
        if isinstance(kernel, sympy.exp) and found.value.has(sympy.exp) and not found.value.has(sympy.Add):
            written = context.tree(sympy.powsimp(kernel / found.value))
    law = of_density(context, variable, written, where, discrete)
    return Distribution(law, bounds=_bounds(context, variable, where), parent=parent), reason


def divided(context: Context, kernel: Node, total: Expr) -> Node:
    inverse = context.neat(1 / total)
    return inverse.top * kernel / inverse.bottom if isinstance(inverse, Div) else inverse * kernel


def _listed(work: Builder, joint: Joint, variable: Node, kernel: Expr, where: Range) -> Distribution:
    context, x, kernel = joint.context, to_sympy(variable), kernel * where.restriction
    weights = [at_value(kernel, x, value) for value in where.values]
    if (whole := sum_of(*weights)) == 0:
        raise Diverges("the data are impossible under every value")
    written = [_weight(joint, kernel, variable, *pair) for pair in zip(where.values, weights, strict=True)]
    total = context.neat(whole) if whole.is_number else add(written)
    shares = [context.neat(each / whole) for each in weights] if whole.is_number else [each / total for each in written]
    columns = zip(map(context.tree, where.values), written, shares, strict=True)
    table = Table(((variable,), ("Weight",), (joint.name.title(),)), tuple(tuple((c,) for c in row) for row in columns))
    law = of_density(context, variable, joint.kernel_tree(kernel) / total, where, True)
    found = Distribution(law, table=table)
    check = Step(say("In one formula:"), _claim(joint, found), cue=Cue.CHECKS)
    shown = table if whole.is_number else Table(table.header[:2], tuple(row[:2] for row in table.rows))
    work.add(Step(say("Work this out for each value, and divide by the total."), steps=(check,), figure=shown))
    return found


def _weight(joint: Joint, kernel: Expr, variable: Node, value: Expr, weight: Expr) -> Node:
    """The prior's mass times the likelihood's kernel, with the value put in and its powers left as they stand."""
    context, x = joint.context, to_sympy(variable)
    cases = [each for each in sympy.Mul.make_args(kernel) if each.has(sympy.Piecewise)]
    if weight.is_number or value in (0, 1) or not isinstance(variable, Name):
        return context.neat(weight)
    rest = joint.kernel_tree(product_of(*(each for each in sympy.Mul.make_args(kernel) if each not in cases)))
    mass = context.neat(at_value(product_of(*cases), x, value))
    return mass * substitute(rest, {variable: context.tree(value)})


def _on_simplex(work: Builder, joint: Joint, variables: tuple[Node, ...]) -> Distribution:
    context, unknowns = joint.context, joint.unknowns
    if variables == unknowns:
        powers = joint.simplex_powers(collected(work, joint)[0])
        work.require([Fact(power, ">") for power in powers], context.facts)
        distribution = Distribution(build_law(Call("Dirichlet", tuple(map(context.neat, powers))), unknowns))
        reason = say("This is the kernel of {}, which fixes the constant.", distribution.law.written)
    elif len(variables) == 1 and variables[0] in unknowns:
        arguments = list(map(to_sympy, posterior(work, joint, unknowns).law.written.args))
        first = arguments.pop(unknowns.index(variables[0]))
        pair, short = shortened(context, "ab", (first, sum_of(*arguments)))
        distribution = Distribution(build_law(Call("Beta", pair), variables), short, context.order)
        family = distribution.in_short(distribution.law.written)
        reason = say("Lumping the other coordinates adds their arguments. That gives {}{}.", family, distribution.key)
    else:
        raise unsolved("Ask for one coordinate of a Dirichlet vector, or for all of them in their order.")
    return _concluded(work, reason, joint, distribution)
