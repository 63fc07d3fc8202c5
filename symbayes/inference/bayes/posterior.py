"""Bayes' rule: collect the kernel, then name its family or integrate it."""

from dataclasses import dataclass

import sympy

from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.integrals.kernel import kernel_of
from symbayes.algebra.signs import Fact, sign
from symbayes.derivation.step import Step, Table
from symbayes.distributions.integration import Range, added_up, as_symbol, written_out
from symbayes.inference.bayes.distribution import (
    Distribution,
    bounds_of,
    of_density,
    of_family,
    of_student,
    shortened,
)
from symbayes.inference.bayes.joint import Joint, pdf
from symbayes.inference.bayes.recognition import recognise, student
from symbayes.inference.likelihood import as_product, derivative, log_likelihood, unless
from symbayes.inference.statistics import opened
from symbayes.inference.study import Study
from symbayes.inference.working import Working, chain, integrating, unsolved
from symbayes.model.families.construction import build_law
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, Call, Div, Name, Node, add, equal
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class Posterior:
    distribution: Distribution
    label: Node  # p(θ | x)
    table: Table | None = None

    @property
    def claim(self) -> Node:
        assert self.distribution.law.density is not None
        return equal(self.label, self.distribution.in_short(self.distribution.law.density))


def posterior(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Posterior:
    """Of one unknown, or of all that share a Dirichlet prior."""

    def derive(own: Working) -> Posterior:
        with integrating(f"The {joint.name}", "cannot be normalised"):
            return _on_simplex(own, joint, variables) if joint.is_on_simplex else _of_one(own, joint, *variables)

    def recall(found: Posterior) -> Step:
        distribution = found.distribution
        if distribution.family:
            family = distribution.in_short(distribution.law.written)
            return Step(say("As found above, the {} is {}{}.", joint.name, family, distribution.key))
        return Step(say("The {} was found above{}.", joint.name, distribution.key), found.claim)

    found = work.shared(("posterior", joint, variables), derive, recall)
    parent, support = found.distribution.parent, found.distribution.law.support
    if parent and parent.law.written.name == "Normal" and len(support) == 2:  # it holds a difference of two Φ
        work.guard(parent.probability(work.study, *support))
    return found


def collected(work: Working, joint: Joint) -> tuple[Expr, Node]:
    """Bayes' rule, as far as the kernel."""
    study, unknowns = joint.study, joint.unknowns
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
    gathered = [study.tree(as_product(log_likelihood(study, joint.laws)))] * any(law.span for law in joint.laws)
    what = "the product of the observations' densities" if gathered or len(joint.laws) > 1 else "the data's density"
    work.step(
        say(
            "The likelihood is {}.{}", what if joint.laws else "given", unless(study.bounds_from(joint.laws, unknowns))
        ),
        chain(likelihood, joint.written_likelihood, *gathered),
    )
    work.step(say("The prior is given."), chain(prior, joint.written_prior))
    work.step(
        say("The evidence is free of {}. Drop it with every other such factor, and gather powers.", listed(unknowns)),
        chain(joint.label(after, likelihood * prior), likelihood * prior, shown, op="∝"),
        about=unknowns,
    )
    return kernel, shown


def _of_one(work: Working, joint: Joint, variable: Node) -> Posterior:
    study, own = joint.study, joint.own(variable)
    others = tuple(each for each in joint.unknowns if each != own)
    kernel, shown = collected(work, joint)

    def go_on(reason: Prose, between: tuple[Node, ...], changed: Expr, about: Node) -> None:
        nonlocal kernel, shown
        before, kernel = (*between, shown)[0], joint.split(changed, own)[1]
        shown = joint.kernel_tree(kernel) if about == own else study.tree(kernel)
        work.step(reason, chain(Alias(pdf((about,), joint.data), before), *between, shown, op="∝"), about=(about,))

    if others:
        found = joint.integrated(kernel, shown, others)
        work.require(found.conditions, study.facts)
        go_on(say("Integrate {} out, by {}.", listed(others), found.kernel), (found.written,), found.value, own)
    x = symbol(names(own)[0])
    freed = kernel_of(opened(kernel, {x}, study.facts), x, study.facts).shape
    if joint.split(freed, own)[1] != kernel and not (joint.is_discrete(own) or joint.range(own, others).values):
        go_on(say("Multiply out, and gather the terms in {}.", own), (), freed, own)
    if variable != own:
        if not sign(x, study.facts).nonnegative:
            raise unsolved("{} may be negative, so its square does not determine it.", Name(x.name))
        stretch = derivative(to_sympy(own), variable)
        reason = say("A density in {} takes the factor {}, the derivative of {}.", variable, study.tree(stretch), own)
        go_on(reason, (shown * study.tree(stretch),), kernel * stretch, variable)
    where, discrete = joint.range(variable, others), joint.is_discrete(variable)
    work.require(joint.room(variable, where), study.facts)
    after, normalised = pdf((variable,), joint.data), shown / written_out(shown, variable, where, discrete)
    label = joint.label(after, normalised) if variable == own else Alias(after, normalised)
    if where.values:
        return _listed(work, joint, variable, kernel, where, label)
    distribution, reason = _named(work, variable, kernel, where, discrete) or _integrated(
        work, variable, kernel, shown, where, discrete
    )
    return _concluded(work, reason, Posterior(distribution, label))


def _concluded(work: Working, reason: Prose, found: Posterior) -> Posterior:
    work.add(Step(reason, found.claim, figure=found.table))
    return found


def _bounds(study: Study, variable: Node, where: Range) -> tuple[Node, ...]:
    """Nothing where the range is one that goes without saying."""
    is_plain = where.low in (0, -sympy.oo) and where.high in (1, sympy.oo) and where.restriction == 1
    return () if is_plain else bounds_of(study, variable, where)


def _named(
    work: Working, variable: Node, kernel: Expr, where: Range, discrete: bool
) -> tuple[Distribution, Prose] | None:
    study = work.study
    x, density = as_symbol(variable, kernel)
    if (match := recognise(density, x, where, discrete, study.facts)) and not match.truncated:
        work.require(match.conditions, study.facts)
        named = of_family(study, match, variable, _bounds(study, variable, where))
        lead = "Complete the square: this" if match.family.name == "Normal" else "This"
        reason = "{} is the kernel of {}{}. A density adds up to 1, which fixes the constant."
        return named, say(reason, lead, named.in_short(named.law.written), named.key)
    if not discrete and (values := student(density, x, where, study.facts)):
        work.require([Fact(values[0], ">"), Fact(values[2], ">")], study.facts)
        named = of_student(study, values, variable)
        location, scale, family = map(named.in_short, named.standard or ())
        return named, say(
            "This is the kernel of {}, scaled by {} and centred on {}{}.", family, scale, location, named.key
        )
    return None


def _integrated(
    work: Working, variable: Node, kernel: Expr, shown: Node, where: Range, discrete: bool
) -> tuple[Distribution, Prose]:
    study, area = work.study, written_out(shown, variable, where, discrete)
    x, density = as_symbol(variable, kernel)
    match = None if discrete else recognise(density, x, where, discrete, study.facts)
    parent = of_family(study, match, variable) if match else None
    try:
        found = added_up(kernel, variable, where, discrete, study.facts)
    except Unworkable:
        written, reason = shown / area, say("Divide by the total, which has no closed form.")
        if match and parent:
            work.require(match.conditions, study.facts)
            bounds = listed(bounds_of(study, variable, where))
            reason = say("This is {} cut down to {}. {}", parent.family or (), bounds, reason)
        elif not (discrete and where.is_bounded):
            raise
    else:
        parent = None if match and match.conditions else parent
        work.require(found.conditions, study.facts)
        what = "sum" if discrete else "integral"
        work.step(say("Its {} follows from {}.", what, found.kernel), equal(area, study.neat(found.value)))
        written, reason = divided(study, shown, found.value), say("Divide by that, so that the total is 1.")
    law = of_density(study, variable, written, where, discrete)
    return Distribution(law, bounds=_bounds(study, variable, where), parent=parent), reason


def divided(study: Study, kernel: Node, total: Expr) -> Node:
    inverse = study.neat(1 / total)
    return inverse.top * kernel / inverse.bottom if isinstance(inverse, Div) else inverse * kernel


def _listed(work: Working, joint: Joint, variable: Node, kernel: Expr, where: Range, label: Node) -> Posterior:
    study, x = joint.study, to_sympy(variable)
    weights = [kernel.xreplace({x: value}) for value in where.values]
    if (whole := sympy.Add(*weights)) == 0:
        raise Diverges("the data are impossible under every value")
    total = study.neat(whole) if whole.is_number else add(map(study.neat, weights))
    shares = [study.neat(weight / whole) if whole.is_number else study.neat(weight) / total for weight in weights]
    columns = zip(map(study.tree, where.values), map(study.neat, weights), shares, strict=True)
    table = Table(((variable,), ("Weight",), (joint.name.title(),)), tuple(tuple((c,) for c in row) for row in columns))
    law = of_density(study, variable, joint.kernel_tree(kernel) / total, where, True)
    reason = say("Work this out for each value, and divide by the total.")
    return _concluded(work, reason, Posterior(Distribution(law), label, table))


def _on_simplex(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Posterior:
    study, unknowns = joint.study, joint.unknowns
    if variables == unknowns:
        powers = joint.simplex_powers(collected(work, joint)[0])
        work.require([Fact(power, ">") for power in powers], study.facts)
        distribution = Distribution(build_law(Call("Dirichlet", tuple(map(study.neat, powers))), unknowns))
        reason = say("This is the kernel of {}, which fixes the constant.", distribution.law.written)
    elif len(variables) == 1 and variables[0] in unknowns:
        arguments = list(map(to_sympy, posterior(work, joint, unknowns).distribution.law.written.args))
        first = arguments.pop(unknowns.index(variables[0]))
        pair, short = shortened(study, "ab", (first, sympy.Add(*arguments)))
        distribution = Distribution(build_law(Call("Beta", pair), variables), short, study.order)
        family = distribution.in_short(distribution.law.written)
        reason = say("Lumping the other coordinates adds their arguments. That gives {}{}.", family, distribution.key)
    else:
        raise unsolved("Ask for one coordinate of a Dirichlet vector, or for all of them in their order.")
    return _concluded(work, reason, Posterior(distribution, Alias(pdf(variables, joint.data), distribution.density)))
