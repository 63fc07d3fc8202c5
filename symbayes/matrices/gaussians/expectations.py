"""Means, covariances, modes and probabilities, given what stands after the bar."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.compound import chained, mean_under, student, unseen_scale
from symbayes.matrices.gaussians.conditioning import conditional
from symbayes.matrices.gaussians.given import Given, unseen
from symbayes.matrices.gaussians.joint import Joint
from symbayes.matrices.gaussians.laws import Worked, finished, members, normal_law
from symbayes.matrices.gaussians.wishart import Scale, scale_law, scale_posterior
from symbayes.matrices.gaussians.working import Working
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.syntax.prose import Phrase, say
from symbayes.syntax.tree import ONE, ZERO, Call, Group, Name, Node, Operator, Rel, call, equal, node, relation
from symbayes.syntax.walk import literal, mentions, names, substitute, without_aliases


def moment(context: Context, asked: Operator, given: Given) -> Worked:
    if prior := unseen_scale(context, given, *asked.args):
        with suppress(NoAnswer):
            if not scale_law(context, Group("()", asked.args), given):
                return _over_scale(context, asked, given, prior)
            scale = scale_posterior(context, prior, given)
            return _concluded(scale.work, asked, _of_scale(scale, asked, given), given, "Take it under that law.")
        work, others = Working(context), unseen(context, given.holding(*prior.names), *asked.args)
        value = mean_under(
            work, chained(work, (prior.variable, *map(Name, others)), given), Operator(asked.name, asked.args)
        )
        return _concluded(work, asked, value, given, "Average over those laws, the last first.")
    found = conditional(context, asked.args, given)
    work, joint, own = found.work, found.joint, found.formulas
    if all(work.is_affine(each, joint.means) and not isinstance(each, Group) for each in own):
        value = joint.mean(work, own[0]) if asked.name == "E" else joint.covariance(work, own[0], own[-1])
        reason = "Read it from that law." if {*own} <= {*joint.means} else "It is linear in each argument."
        return _concluded(work, asked, value, given, reason)
    law, labelled = _as_law(work, joint, Operator(asked.name, own))
    value = mean_under(work, [law], labelled)
    return _concluded(work, asked, value, given, "Under that law, write it in the mean and the covariance.")


def _over_scale(context: Context, asked: Operator, given: Given, scale: MatrixLaw) -> Worked:
    """By the tower rule, where the means given the scale are free of it."""
    held, own = given.holding(scale.names[0]), tuple(dict.fromkeys((asked.args[0], asked.args[-1])))

    def inner(name: str, *args: Node) -> Worked:
        return moment(context, Operator(name, args, held.typed), held)

    means = [inner("E", each) for each in own]
    if any(mentions(without_aliases(each.formula), scale.names) for each in means):
        raise unsolved("Given {} the mean rests on it, and symbayes cannot average that.", scale.variable)
    if asked.name == "E" and context.algebra.shapes.of(own[0]).columns != ONE:
        raise unsolved("symbayes cannot show that {} exists.", asked)
    spread = inner("Cov", *own)
    # A finite covariance shows that the mean exists.
    averaged = moment(context, Operator("E", (without_aliases(spread.formula),), given.typed), given)
    found = means[0] if asked.name == "E" else averaged
    steps = (*means[0].steps, *((*spread.steps, *averaged.steps) if found is averaged else ()))
    reason = say("Average over {}, of which the mean is free.", scale.variable)
    conditions = (*spread.conditions, *averaged.conditions)
    return Worked(found.formula, (*steps, Step(reason, equal(asked, found.formula))), conditions)


def mode(context: Context, asked: Operator, given: Given) -> Worked:
    formula = asked.args[0] if len(asked.args) == 1 else Group("[]", asked.args)
    if (prior := scale_law(context, formula, given)) and formula == prior.variable:
        scale, t = scale_posterior(context, prior, given), Name("t")
        reason = say("Its logarithm is a sum of terms {} in eigenvalues, each greatest at 1.", call("log", t) - t)
        return _concluded(scale.work, asked, scale.mode(), given, reason)
    found = conditional(context, members(formula), given)
    mean = normal_law(found, formula, given)[0]
    return _concluded(found.work, asked, mean, given, "A normal law is symmetric about its mean, and greatest there.")


def _standardised(
    context: Context, formula: Node, given: Given, needs_density: bool = False
) -> tuple[Working, Node, Node, Call | None]:
    """A scalar's centre and its squared scale, and then its standard law unless that is normal."""
    if unseen_scale(context, given, formula):
        work = Working(context)
        freedom, centre, spread = student(work, formula, given)
        return work, centre, spread, call("StudentT", freedom)
    found = conditional(context, (formula,), given)
    return found.work, *normal_law(found, formula, given, needs_density), None


def quantile(context: Context, asked: Operator, given: Given) -> Worked:
    formula, chance = (*asked.args, node(Fraction(1, 2)))[:2]
    if not context.algebra.shapes.of(formula).is_scalar:
        raise unsolved("{} is no scalar, and so has no quantiles. Ask for those of an entry.", formula)
    work, mean, variance, standard = _standardised(context, formula, given)
    mean, variance = (finished(work, each, given).formula for each in (mean, variance))
    for bound in (relation(chance, ">", 0), relation(chance, "<", 1)):
        work.require(bound)
    point = call("quantile", standard, chance) if standard else call("probit", chance)
    value = mean if literal(chance) == Fraction(1, 2) else mean + point * call("sqrt", variance)
    work.step(say("Shift and scale the quantile of {}.", standard or "the standard normal"), equal(asked, value))
    return finished(work, ZERO, given)._replace(formula=value)


def probability(context: Context, asked: Operator, given: Given) -> Worked:
    """Of one inequality, or an interval, for a scalar."""
    match asked.args:
        case (Rel(terms, ops),) if {*ops} <= {"<", "<="} or {*ops} <= {">", ">="}:
            rising = terms if "<" in ops[0] else terms[::-1]
        case _:
            raise unsolved("Beside vectors, symbayes has the probability of an inequality only.")
    is_interval = len(rising) == 3 and not unseen(context, given, rising[0], rising[2])
    formula = rising[1] if is_interval else rising[1] - rising[0]
    if not context.algebra.shapes.of(formula).is_scalar or (rising[2:] and not is_interval):
        raise unsolved("Beside vectors, symbayes has the probability of an inequality in one scalar only.")
    if prior := scale_law(context, formula, given):
        return _chance_of_scale(scale_posterior(context, prior, given), asked, rising, given)
    work, mean, variance, standard = _standardised(context, formula, given, needs_density=True)

    def below(gap: Node) -> Node:
        top, bottom = (finished(work, work.tidy(each), given).formula for each in (gap, variance))
        point = top / call("sqrt", bottom)
        return call("cdf", standard, point) if standard else call("Phi", point)

    if is_interval:
        work.require(Rel((rising[0], rising[2]), ("<=",)))
    value = below(rising[2] - mean) - below(rising[0] - mean) if is_interval else below(mean)
    work.step(say("Standardise."), equal(asked, value))
    return finished(work, value, given)._replace(formula=value)


def _chance_of_scale(scale: Scale, asked: Operator, rising: Sequence[Node], given: Given) -> Worked:
    """That a scalar scale lies between constants."""
    if rising.count(scale.variable) != 1 or sum(mentions(each, names(scale.variable)) for each in rising) != 1:
        raise unsolved("Beside vectors, symbayes compares {} itself with constants only.", scale.variable)
    at, law = rising.index(scale.variable), finished(scale.work, scale.law, given).formula
    if rising[2:]:
        scale.work.require(Rel((rising[0], rising[2]), ("<=",)))
    value: Node = call("cdf", law, rising[at + 1]) if rising[at + 1 :] else ONE
    value = value - call("cdf", law, rising[0]) if at else value
    scale.work.step(say("Take it under that law."), equal(asked, value))
    return finished(scale.work, ZERO, given)._replace(formula=value)


def _concluded(work: Working, asked: Node, value: Node, given: Given, reason: Phrase) -> Worked:
    found = finished(work, value, given)
    work.step(say("{}", reason), equal(asked, found.formula))
    return found._replace(steps=tuple(work.steps))


def _of_scale(scale: Scale, asked: Operator, given: Given) -> Node:
    work, variable = scale.work, scale.variable
    if work.shape(variable).is_matrix:
        return mean_under(work, [scale.as_law], Operator(asked.name, asked.args))
    own, label = asked.args[0], work.label(variable)
    for power in (1, -1, 2, -2) if own == asked.args[-1] else ():
        in_label = substitute(without_aliases(own), {variable: label ** node(Fraction(1, power))})
        formula = work.algebra.assuming(relation(label, ">", 0)).kept(in_label)
        if not unseen(work.context, given, formula) and work.is_affine(formula, (label,)):
            spread = ZERO if asked.name == "E" else scale.moment(2 * power) - scale.moment(power) ** 2
            joint = Joint.of(label, scale.moment(power), spread)
            return joint.mean(work, formula) if asked.name == "E" else joint.covariance(work, formula, formula)
    raise unsolved("Beside vectors, symbayes has the moments of {} and of its inverse only.", variable)


def _as_law(work: Working, joint: Joint, asked: Node) -> tuple[MatrixLaw, Node]:
    """Under labels, as a mean may hold the variables' own entries."""
    if not joint.means:
        raise unsolved("Nothing is left to chance in {}.", asked)
    labels: dict[Node, Node] = {each: work.label(each) for each in joint.means}
    mean: Node = Group("[]", tuple(joint.means.values()))
    spread: Node = Group("[]", tuple(Group("[]", tuple(joint.blocks[u, v] for v in labels)) for u in labels))
    mean, spread = (mean, spread) if len(labels) > 1 else joint.only[1:]
    parameters = {"mean": mean, "covariance": spread}
    law = MatrixLaw(tuple(labels.values()), Call("Normal", (mean, spread)), work.shape(mean), None, parameters)
    return law, substitute(without_aliases(asked), labels)
