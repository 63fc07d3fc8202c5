"""Equal-tailed credible intervals."""

from symbayes.algebra.signs import sign
from symbayes.families.moments import as_symbol, cdf, inside, range_of
from symbayes.notation.bridge import symbol, to_sympy
from symbayes.notation.prose import say
from symbayes.notation.tree import Call, Node, Operator, Rel, call, equal, relation
from symbayes.notation.walk import mentions, names
from symbayes.questions.bayes.distribution import Distribution
from symbayes.questions.bayes.joint import joint_of
from symbayes.questions.bayes.posterior import posterior
from symbayes.questions.equations import roots
from symbayes.questions.levels import tails
from symbayes.questions.likelihood import require_parameters
from symbayes.questions.study import Study
from symbayes.questions.working import Answer, Working, integrating, unsolved


def credible(work: Working, asked: Call) -> Answer:
    study = work.study
    typed, *ends = tails(asked)
    joint, target = joint_of(study, study.model.observations), study.defined(typed)
    require_parameters(study, asked.name, target)
    unknowns = [unknown for unknown in joint.unknowns if mentions(target, names(unknown))] or [joint.own(target)]
    if len(unknowns) > 1:
        raise unsolved("A credible interval is worked out for a function of one unknown.")
    unknown = unknowns[0]
    distribution = posterior(work, joint, (unknown,)).distribution
    low, high = (_quantile(study, distribution, end) for end in ends)
    between = Rel((distribution.in_short(low), unknown, distribution.in_short(high)), ("<=", "<="))
    mass = study.tree(to_sympy(ends[1] - ends[0])) if names(*ends) else asked.args[1]
    label = joint.label(Operator("P", (between,), joint.data), mass)
    reason = say("An equal-tailed interval leaves at most {} of the posterior on each side.", ends[0])
    work.step(reason, relation(label, ">=", mass) if distribution.law.discrete else equal(label, mass))
    low, high = map(distribution.in_full, (low, high))
    if target != unknown:
        facts = distribution.facts(study)
        x, function = as_symbol(unknown, to_sympy(target))
        within = inside(x, range_of(unknown, distribution.law.support, facts), facts)
        if not (way := sign(function.diff(x), within).side):
            raise unsolved("{} was not shown to be monotone in {}.", target, unknown)
        low, high = (study.tree(function.xreplace({x: to_sympy(end)})) for end in (low, high)[::way])
        work.step(say("{} is monotone in {}, so it carries the ends over.", target, unknown))
    return Answer(None, bounds=(low, high))


def _quantile(study: Study, distribution: Distribution, probability: Node) -> Node:
    law = distribution.law
    if distribution.standard:
        location, scale, family = distribution.standard
        return location + scale * call("quantile", family, probability)
    if distribution.family:
        return call("quantile", law.written, probability)
    point, facts = symbol("_point"), distribution.facts(study)
    within = inside(point, range_of(law.variable, law.support, facts, law.discrete), facts)
    with integrating("The posterior's distribution function"):
        found = None if law.discrete else roots(cdf(point, law, within).value, to_sympy(probability), point, within)
    if not found or len(found) > 1:
        raise unsolved("The posterior's distribution function has no inverse that symbayes can write.")
    return study.neat(found[0])
