"""Bayes' rule: collect the kernel, then name its family or integrate it."""

from dataclasses import dataclass

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kernel import ONE, kernel_of
from symbayes.algebra.signs import Fact
from symbayes.families.construction import law_of
from symbayes.families.moments import Range, added_up, as_symbol, written_out
from symbayes.notation.bridge import Expr, symbol, to_sympy
from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import Alias, Call, Name, Node, Operator, add, equal
from symbayes.notation.walk import names
from symbayes.questions.distribution import (
    Distribution,
    bounds_of,
    of_density,
    of_family,
    of_student,
    shortened,
)
from symbayes.questions.joint import Joint
from symbayes.questions.likelihood import as_product, derivative, log_likelihood
from symbayes.questions.recognition import inside, recognise, student
from symbayes.questions.working import NoAnswer, Working, chain, integrating, unsolved
from symbayes.steps.step import Step, Table


@dataclass(frozen=True, slots=True)
class Posterior:
    distribution: Distribution
    label: Node  # p(θ | x)
    table: Table | None = None


def posterior(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Posterior:
    """Of one unknown, or of all that share a Dirichlet prior. It is derived once, and written out once."""
    key = ("posterior", joint, variables)
    own, found = work.study.once(key, lambda: _derived(joint, variables))
    work.needs += [fact for fact in own.needs if fact not in work.needs]
    if isinstance(found, NoAnswer):
        work.add(*own.steps)
        raise found
    if work.is_first(key):
        work.add(*own.steps)
    else:
        name = _name(joint)
        work.step(say("The {} was found above{}.", name, described(found.distribution)), _density(found))
    return found


def described(distribution: Distribution) -> Prose:
    key = say(", with {}", distribution.key) if distribution.short else ()
    if distribution.family:
        return say(": it is {}{}", distribution.in_short(distribution.law.written), key)
    return key


def _name(joint: Joint) -> str:
    return "prior" if joint.laws is None else "posterior"


def _density(found: Posterior) -> Node:
    assert found.distribution.law.density is not None
    return equal(found.label, found.distribution.in_short(found.distribution.law.density))


def _derived(joint: Joint, variables: tuple[Node, ...]) -> tuple[Working, Posterior | NoAnswer]:
    work = Working(joint.study)
    try:
        with integrating(f"The {_name(joint)}", "cannot be normalised"):
            if any(len(law.variables) > 1 for law in joint.priors):
                return work, _on_simplex(work, joint, variables)
            return work, _of_one(work, joint, *variables)
    except NoAnswer as failure:
        return work, failure


def pdf(of: tuple[Node, ...], given: tuple[Node, ...] = ()) -> Node:
    return Operator("pdf", of, given)


def collected(work: Working, joint: Joint, label: Node | None = None) -> tuple[Expr, Node]:
    """Bayes' rule, as far as the kernel."""
    study, unknowns = joint.study, joint.unknowns
    prior = Alias(pdf(unknowns, joint.fixed), joint.written_prior)
    kernel = joint.split(joint.expr, joint.symbols)[1]
    shown = kernel_tree(joint, kernel)
    if joint.laws is None:
        work.step(say("Start from the prior's density."), equal(prior, joint.written_prior))
        return kernel, shown
    data = joint.data[: len(joint.data) - len(joint.fixed)]
    likelihood = Alias(pdf(data, (*unknowns, *joint.fixed)), joint.written_likelihood)
    after = pdf(unknowns, joint.data)
    rule = equal(after, likelihood.shown * prior.shown / pdf(data, joint.fixed))
    work.step(
        say("By Bayes' rule, {}: the posterior is the likelihood times the prior, divided by the evidence.", rule)
    )
    gathered = study.tree(as_product(log_likelihood(study, joint.laws)))
    sampled = any(law.span for law in joint.laws)
    bounds = study.bounds_from(joint.laws, unknowns)
    zero = say(" It is zero unless {}.", listed(bounds)) if bounds else ()
    what = "the product of the observations' densities" if sampled or len(joint.laws) > 1 else "that of the data"
    work.step(
        say("The likelihood is {}.{}", what if joint.laws else "given", zero),
        chain(likelihood, joint.written_likelihood, *[gathered] * sampled),
    )
    work.step(say("The prior is given."), chain(prior, joint.written_prior))
    work.step(
        say("The evidence is free of {}. Drop it with every other such factor, and gather powers.", listed(unknowns)),
        chain(Alias(after, likelihood * prior), likelihood * prior, shown, op="∝"),
        about=unknowns,
    )
    return kernel, shown


def kernel_tree(joint: Joint, kernel: Expr) -> Node:
    """With each exponent in textbook form, and a square that is an unknown kept whole."""
    study, factors = joint.study, []
    for factor in sympy.Mul.make_args(kernel):
        base, power = factor.as_base_exp()
        squares = [
            unknown for unknown in joint.unknowns if not isinstance(unknown, Name) and to_sympy(unknown.base) == base
        ]
        if base == sympy.E:
            factors.append((2, Call("exp", (study.tree(power),))))
        elif squares:
            factors.append((0, squares[0] ** study.tree(power / 2)))
        else:
            factors.append((int(base.is_Add), study.tree(base) ** study.tree(power)))
    product: Node = study.tree(ONE)
    for _, factor in sorted(factors, key=lambda pair: pair[0]):
        product *= factor
    return product


def _of_one(work: Working, joint: Joint, variable: Node) -> Posterior:
    study, own = joint.study, joint.own(variable)
    kernel, shown = collected(work, joint)
    after, others = pdf((variable,), joint.data), tuple(each for each in joint.unknowns if each != own)
    if others:
        found = joint.integrated(kernel, shown, others, study.facts)
        work.require(found.conditions, study.facts)
        kernel = joint.split(found.value, {symbol(names(own)[0])})[1]
        shown = kernel_tree(joint, kernel)
        work.step(
            say("Integrate {} out, by {}.", listed(others), found.kernel),
            chain(Alias(pdf((own,), joint.data), shown), found.written, shown, op="∝"),
            about=(own,),
        )
    if variable != own:
        stretch = derivative(to_sympy(own), variable)
        before, kernel = shown, joint.split(kernel * stretch, {symbol(names(own)[0])})[1]
        shown = study.tree(kernel)
        work.step(
            say("A density in {} takes the factor {}, the derivative of {}.", variable, study.tree(stretch), own),
            chain(Alias(after, shown), before * study.tree(stretch), shown, op="∝"),
            about=(variable,),
        )
    where, discrete = joint.range(variable, others), joint.is_discrete(variable)
    if not (where.low.is_infinite or where.high.is_infinite or where.values):
        work.require([Fact(where.high - where.low, ">=" if discrete else ">")], study.facts)
    label = Alias(after, shown / written_out(shown, variable, where, discrete))
    if where.values:
        return _listed(work, joint, variable, kernel, where, label)
    distribution, reason = _normalised(work, variable, kernel, shown, where, discrete)
    found_posterior = Posterior(distribution, label)
    work.step(reason, _density(found_posterior))
    return found_posterior


def _normalised(
    work: Working, variable: Node, kernel: Expr, shown: Node, where: Range, discrete: bool
) -> tuple[Distribution, Prose]:
    study = work.study
    x, density = as_symbol(variable, kernel)
    facts = inside(x, where, study.facts, discrete)
    match = recognise(density, x, where, discrete, study.facts)
    natural = where.low in (0, -sympy.oo) and where.high in (1, sympy.oo) and where.restriction == 1
    bounds = () if natural and match and not match.truncated else bounds_of(study, variable, where)
    if match and not match.truncated:
        work.require(match.conditions, study.facts)
        named = of_family(study, match, variable, bounds)
        key = say(", with {}", named.key) if named.short else ()
        family = named.in_short(named.law.written)
        return named, say(
            "This is the kernel of {}{}. A density integrates to 1, which fixes the constant.", family, key
        )
    if not discrete and (values := student(density, x, where, facts)):
        work.require([Fact(values[0], ">"), Fact(values[2], ">")], study.facts)
        named = of_student(study, values, variable)
        assert named.standard is not None
        location, scale, family = map(named.in_short, named.standard)
        key = say(", with {}", named.key) if named.short else ()
        return named, say("This is the kernel of {}, scaled by {} and centred on {}{}.", family, scale, location, key)
    area, parent = written_out(shown, variable, where, discrete), None
    try:
        found = added_up(kernel, variable, where, discrete, study.facts)
    except Unworkable:
        if match is None or discrete:
            raise
        work.require(match.conditions, study.facts)
        parent, written = of_family(study, match, variable), shown / area
        reason = say(
            "This is {} cut down to {}. Divide by its integral, which has no closed form.",
            parent.family or (),
            listed(bounds),
        )
    else:
        work.require(found.conditions, study.facts)
        constant = study.neat(found.value)
        work.step(
            say("Its {} follows from {}.", "sum" if discrete else "integral", found.kernel), equal(area, constant)
        )
        written, reason = shown / constant, say("Divide by that, so that the total is 1.")
    return Distribution(
        of_density(study, variable, written, where, discrete), {}, () if natural else bounds, parent
    ), reason


def _listed(work: Working, joint: Joint, variable: Node, kernel: Expr, where: Range, label: Node) -> Posterior:
    study, x = joint.study, to_sympy(variable)
    weights = [study.neat(kernel.xreplace({x: value})) for value in where.values]
    whole = add(weights)
    if to_sympy(whole) == 0:
        raise Unworkable("the data are impossible under every value")
    total = study.neat(to_sympy(whole)) if to_sympy(whole).is_number else whole
    rows = tuple(
        ((study.tree(value),), (weight,), (study.neat(to_sympy(weight / total)) if total != whole else weight / total,))
        for value, weight in zip(where.values, weights, strict=True)
    )
    table = Table(((variable,), ("Weight",), ("Posterior" if joint.laws is not None else "Prior",)), rows)
    density = kernel_tree(joint, kernel) / total
    found = Posterior(Distribution(of_density(study, variable, density, where, True)), label, table)
    work.add(Step(say("Work this out for each value, and divide by the total."), _density(found), figure=table))
    return found


def simplex_powers(joint: Joint, kernel: Expr) -> list[Expr]:
    """The Dirichlet arguments of a kernel that is a product of powers of the coordinates."""
    powers = []
    for unknown in joint.unknowns:
        found = kernel_of(kernel, to_sympy(unknown), joint.study.facts)
        if found.exponent or found.brackets or len(joint.priors) > 1:
            raise unsolved("On a simplex, symbayes integrates only products of powers of the coordinates.")
        powers.append(found.degree + 1)
    return powers


def _on_simplex(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Posterior:
    study, unknowns = joint.study, joint.unknowns
    if variables != unknowns:
        whole = posterior(work, joint, unknowns).distribution
        if len(variables) > 1 or variables[0] not in unknowns:
            raise unsolved("Ask for one coordinate of a Dirichlet vector, or for all of them in their order.")
        arguments = [whole.expanded(to_sympy(each)) for each in whole.law.written.args]
        first = arguments.pop(unknowns.index(variables[0]))
        pair, short = shortened(study, "ab", (first, sympy.Add(*arguments)))
        marginal = Distribution(law_of(Call("Beta", pair), variables), short)
        found = Posterior(marginal, Alias(pdf(variables, joint.data), marginal.density))
        work.step(
            say("Lump the other coordinates together, which adds their arguments{}.", described(marginal)),
            _density(found),
        )
        return found
    powers = simplex_powers(joint, collected(work, joint)[0])
    work.require([Fact(power, ">") for power in powers], study.facts)
    law = law_of(Call("Dirichlet", tuple(map(study.neat, powers))), unknowns)
    assert law.density is not None
    found = Posterior(Distribution(law), Alias(pdf(unknowns, joint.data), law.density))
    work.step(say("This is the kernel of {}, which fixes the constant.", law.written), _density(found))
    return found
