"""The prior, the posterior, the evidence and credible intervals."""

import sympy

from symbayes.algebra.integrals import Diverges
from symbayes.algebra.signs import Fact, sign
from symbayes.errors import SymbayesError
from symbayes.families.law import Law
from symbayes.families.moments import as_symbol, cdf, range_of
from symbayes.notation.bridge import Expr, symbol, to_sympy
from symbayes.notation.printing import plain
from symbayes.notation.prose import listed, say
from symbayes.notation.tree import Alias, Call, Node, call, equal, node
from symbayes.notation.walk import literal, mentions, names
from symbayes.questions.distribution import Distribution
from symbayes.questions.equations import roots
from symbayes.questions.joint import Integrated, Joint, joint_of
from symbayes.questions.likelihood import on_support, variables_in
from symbayes.questions.posterior import collected, pdf, posterior, simplex_powers
from symbayes.questions.recognition import inside
from symbayes.questions.study import Study
from symbayes.questions.working import Answer, Working, chain, integrating, unsolved


def laws_of(study: Study, data: tuple[Node, ...]) -> tuple[Law, ...]:
    """The observations that are named; all of them if none is."""
    laws, named = study.model.observations, names(*data)
    return tuple(law for law in laws if not set(named).isdisjoint(names(*law.variables))) or laws


def whole_integral(joint: Joint, weight: Expr = sympy.S.One) -> Integrated:
    """Likelihood times prior times the weight, integrated over every unknown."""
    study = joint.study
    written = study.tree(weight) * joint.written_likelihood * joint.written_prior
    if not any(len(law.variables) > 1 for law in joint.priors):
        return joint.integrated(joint.expr * weight, written, joint.unknowns, study.facts)
    constant, kernel = joint.split(joint.expr * weight, joint.symbols)
    powers = simplex_powers(joint, kernel)
    value = constant * sympy.Mul(*map(sympy.gamma, powers)) / sympy.gamma(sum(powers))
    return Integrated(value, study.neat(value), "Dirichlet's integral", tuple(Fact(power, ">") for power in powers))


def prior(work: Working, asked: Call) -> Answer:
    joint = joint_of(work.study, None)
    variables = variables_in(work.study, asked)
    typed = next((law for law in joint.priors if law.variables == variables), None)
    if typed and typed.density and _prior_mass(work, joint, len(joint.priors) > 1) in (None, 1):
        work.step(say("The prior is given."), chain(Alias(pdf(variables), typed.density), typed.density))
        return Answer(typed.density, Distribution(typed).statement)
    return _distribution(work, joint, variables)


def posterior_answer(work: Working, asked: Call) -> Answer:
    joint = joint_of(work.study, work.study.model.observations)
    return _distribution(work, joint, variables_in(work.study, asked) if asked.args else joint.unknowns)


def _distribution(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Answer:
    for variable in variables:
        joint.own(variable)
    if len(variables) > 1 and all(len(law.variables) == 1 for law in joint.priors):
        return _joint_density(work, joint, variables)
    found = posterior(work, joint, variables)
    distribution = found.distribution
    remark = ()
    if distribution.standard:
        location, scale, family = map(distribution.in_full, distribution.standard)
        remark = say("That is, {} follows {}.", (variables[0] - location) / scale, family)
    return Answer(distribution.formula, distribution.statement, remark, table=found.table)


def _joint_density(work: Working, joint: Joint, variables: tuple[Node, ...]) -> Answer:
    study = work.study
    if set(variables) != set(joint.unknowns):
        raise unsolved("Ask for one unknown, or for all of {} as their priors have them.", listed(joint.unknowns))
    kernel, shown = collected(work, joint)
    with integrating("The posterior", "cannot be normalised"):
        found = joint.integrated(kernel, shown, joint.unknowns, study.facts)
        work.require(found.conditions, study.facts)
    constant = study.neat(found.value)
    work.step(say("Its integral follows from {}.", found.kernel), equal(found.written, constant))
    label = Alias(pdf(variables, joint.data), shown / constant)
    work.step(say("Divide by that, so that the total is 1."), equal(label, shown / constant))
    return Answer(on_support(shown / constant, study.bounds_from(joint.laws or (), variables)))


def _prior_mass(work: Working, joint: Joint, skip: bool = False) -> Expr | None:
    """What the prior as typed adds up to over the unknowns' range; None if it is improper."""
    study, alone = work.study, joint_of(work.study, None)

    def is_whole(law: Law) -> bool:
        own = range_of(law.variable, law.support, study.facts, law.discrete)
        named = law.written.name not in ("density", "pmf")
        return named and (len(law.variables) > 1 or own == alone.range(law.variable))

    if all(map(is_whole, alone.priors)):
        return sympy.S.One
    with integrating("The prior's integral"):
        try:
            found = whole_integral(alone)
        except Diverges:
            return None
        work.require(found.conditions, study.facts)
        return found.value


def evidence(work: Working, asked: Call) -> Answer:
    study = work.study
    if study.model.observations and not set(names(asked)) & set(study.model.observed) and not study.model.likelihoods:
        raise SymbayesError(f"Evidence is asked of the data. Type Evidence({', '.join(study.model.observed)}).")
    joint = joint_of(study, laws_of(study, asked.args))
    mass = _prior_mass(work, joint)
    with integrating("The evidence"):
        found = whole_integral(joint)
        work.require(found.conditions, study.facts)
    value = study.neat(found.value)
    label = Alias(pdf(joint.data), value)
    work.step(
        say("The evidence is the likelihood averaged over the prior, with every constant kept."),
        chain(label, found.written),
    )
    work.step(say("Take the constants out, and use {}.", found.kernel), *_constants_out(joint, label, value))
    if mass is None:
        return Answer(
            value, remark=say("The prior is improper, so this depends on the constant that it was typed with.")
        )
    if mass != 1:
        scaled = study.neat(found.value / mass)
        reason = say("The prior as typed adds up to {} over its range, so divide by that.", study.neat(mass))
        work.step(reason, chain(value / study.neat(mass), scaled))
        return Answer(scaled)
    return Answer(value)


def _constants_out(joint: Joint, label: Node, value: Node) -> tuple[Node]:
    if len(joint.unknowns) > 1 or joint.unknown_is_listed:
        return (equal(label, value),)
    from symbayes.families.moments import written_out
    from symbayes.questions.posterior import kernel_tree

    (unknown,) = joint.unknowns
    constant, kernel = joint.split(joint.expr, joint.symbols)
    area = written_out(kernel_tree(joint, kernel), unknown, joint.range(unknown), joint.is_discrete(unknown))
    return (chain(label, joint.study.neat(constant) * area, value),)


def tails(asked: Call) -> tuple[Node, Node, Node]:
    """What an interval is for, and the probabilities at its two ends."""
    if len(asked.args) not in (1, 2):
        raise SymbayesError(f"{asked.name} takes a parameter and a level, as in {asked.name}(theta, 95%).")
    level = asked.args[1] if len(asked.args) == 2 else node(95) / 100
    number = literal(level)
    if number is None:
        return asked.args[0], (1 - level) / 2, (1 + level) / 2
    if not 0 < number < 1:
        raise SymbayesError(f"The level {plain(level)} of {asked.name} must lie between 0 and 1. Type 95% or 0.95.")
    return asked.args[0], node((1 - number) / 2), node((1 + number) / 2)


def credible(work: Working, asked: Call) -> Answer:
    study = work.study
    target, *ends = tails(asked)
    joint = joint_of(study, study.model.observations)
    unknowns = [unknown for unknown in joint.unknowns if mentions(target, names(unknown))]
    if len(unknowns) != 1:
        joint.own(target)
        raise unsolved("A credible interval is worked out for a function of one unknown.")
    distribution = posterior(work, joint, (unknowns[0],)).distribution
    low, high = (_quantile(work, distribution, end) for end in ends)
    work.step(
        say(
            "An equal-tailed interval leaves probability {} on each side, so {} lies between {} and {}.",
            ends[0],
            unknowns[0],
            distribution.in_short(low),
            distribution.in_short(high),
        ),
    )
    low, high = map(distribution.in_full, (low, high))
    if target != unknowns[0]:
        x, function = as_symbol(unknowns[0], to_sympy(target))
        where = range_of(unknowns[0], distribution.law.support, distribution.facts(study))
        if not (way := sign(function.diff(x), inside(x, where, distribution.facts(study))).side):
            raise unsolved("{} was not shown to be monotone in {}.", target, unknowns[0])
        low, high = (study.tree(function.xreplace({x: to_sympy(end)})) for end in (low, high)[::way])
        work.step(say("{} is monotone in {}, so it carries the ends over.", target, unknowns[0]))
    return Answer(None, bounds=(low, high))


def _quantile(work: Working, distribution: Distribution, probability: Node) -> Node:
    study, law = work.study, distribution.law
    if distribution.standard:
        location, scale, family = distribution.standard
        return location + scale * call("quantile", family, probability)
    if distribution.family:
        return call("quantile", law.written, probability)
    point, facts = symbol("_point"), distribution.facts(study)
    where = range_of(law.variable, law.support, facts, law.discrete)
    within = inside(point, where, facts)
    with integrating("The posterior's distribution function"):
        found = None if law.discrete else roots(cdf(point, law, within).value, to_sympy(probability), point, within)
    if not found or len(found) > 1:
        raise unsolved("The posterior's distribution function has no inverse that symbayes can write.")
    return study.neat(found[0])
