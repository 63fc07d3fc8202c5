"""Laws that are normal once one unseen scale is given, as the normal-gamma and the multivariate t are."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.conditioning import conditional
from symbayes.matrices.gaussians.densities import normal
from symbayes.matrices.gaussians.given import Given, given_in, unseen
from symbayes.matrices.gaussians.laws import Worked, finished, normal_density, normal_law
from symbayes.matrices.gaussians.network import bearing_on
from symbayes.matrices.gaussians.wishart import Scale, opened, scale_law, scale_posterior
from symbayes.matrices.gaussians.working import Working
from symbayes.matrices.likelihood import logged
from symbayes.matrices.moments import Moments
from symbayes.model.matrices.laws import MatrixLaw, matrix_law
from symbayes.syntax.matrices import identity
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Keyword,
    Name,
    Node,
    Operator,
    Rel,
    add,
    call,
    equal,
    has_law,
    relation,
)
from symbayes.syntax.walk import mentions, names, rewrite, substitute


def unseen_scale(context: Context, given: Given, *formulas: Node) -> MatrixLaw | None:
    laws = bearing_on(context, given, unseen(context, given, *formulas))
    return next((law for law in laws if scale_law(context, law.variable, given)), None)


def chained(work: Working, members: Sequence[Node], given: Given) -> list[MatrixLaw]:
    """The law of the unseen scale, if there is one, and then that of each other variable given those before it."""
    context, found = work.context, list[MatrixLaw]()
    if prior := unseen_scale(context, given, *members):
        found.append(_of_scale(work, prior, given).as_law)
        given = given.holding(*prior.names)
    for member in (each for each in members if not (prior and each == prior.variable)):
        if not isinstance(member, Name) or member.id in context.model.samples or not unseen(context, given, member):
            raise unsolved("symbayes has this joint law only for whole variables, and {} is none.", member)
        own = conditional(context, (member,), given)
        law = normal(own.work.algebra, *normal_law(own, member, given, needs_density=True))
        written = _taken_over(work, finished(own.work, law, given))
        assert isinstance(written, Call)
        for name in (each.names[0] for each in found):
            written = written.map(lambda part, name=name: opened(part, name))  # type: ignore[misc]
        found.append(matrix_law((member,), written, None, work.algebra.shapes))
        given = given.holding(member.id)
    work.algebra = work.algebra.assuming(*(each for law in found for each in (*law.ranges, *law.support)))
    return found


def _of_scale(work: Working, prior: MatrixLaw, given: Given) -> Scale:
    scale = scale_posterior(work.context, prior, given)
    _taken_over(work, finished(scale.work, ZERO, given))
    scatter = finished(scale.work, scale.scatter, given).formula
    role = say("the {} in the law of {}", "rate" if prior.shape.is_scalar else "matrix", prior.variable)
    return replace(scale, scatter=work.shown(work.short(scatter, role, "b_n")))


def _taken_over(work: Working, found: Worked) -> Node:
    work.steps += [each for each in found.steps if each not in work.steps]
    work.conditions += [each for each in found.conditions if each not in work.conditions]
    return found.formula


def log_density(laws: Sequence[MatrixLaw]) -> Node:
    return add(rewrite(law.log_density, logged) for law in laws)


def mean_under(work: Working, laws: Sequence[MatrixLaw], asked: Node) -> Node:
    """By the calculus of moments, in a model that has these laws and no other."""
    context, random = work.context, frozenset(name for law in laws for name in law.names)
    facts = (each for each in work.algebra.facts if each not in context.model.facts or not mentions(each, random))
    shapes = work.algebra.shapes.of_names
    model = replace(context.model, shapes=shapes, laws=tuple(laws), facts=tuple(facts), independent=(), random=random)
    moments = Moments(Context(replace(context.problem, matrices=model)))
    found = moments.worked(asked)[0]
    for each in moments.needs:
        work.require(each)
    return found


def density(context: Context, asked: Node, items: Sequence[Node], typed: Sequence[Node], as_logarithm: bool) -> Worked:
    """Of some variables or whole samples, or of one formula, at the values that they stand for or are set equal to."""
    items = given_in(context, items).typed
    before, seen = given_in(context, typed), given_in(context, (*typed, *items))
    prior = unseen_scale(context, before, *items)
    if not prior:
        work, whole, reason = normal_density(context, asked, items, typed)
        value = whole.logarithm(work.algebra) if as_logarithm else whole.value(work.algebra)
    else:
        work, (name,) = Working(context), prior.names
        if prior.scalar and not prior.scalar.is_named:
            raise unsolved("The prior of {} may be improper. Type it as a named family.", prior.variable)
        if name in seen.whole:
            members = [each.terms[0] if isinstance(each, Rel) else each for each in items]
            value = seen.at_values(log_density(chained(work, members, before)))
            reason = "Multiply the density of each variable given those before it."
        else:
            value = _averaged_density(work, asked, items, prior, before, seen)
            reason = "By Bayes' rule it is the likelihood times the prior over the posterior, at any one scale."
        value = work.algebra.gathered(value)
        value = value if as_logarithm else call("exp", value)
    work.step(say(reason), equal(asked, value))
    return finished(work, ZERO, seen)._replace(formula=value)


def _averaged_density(
    work: Working, asked: Node, items: Sequence[Node], prior: MatrixLaw, before: Given, seen: Given
) -> Node:
    """Its logarithm, with the scale integrated out."""
    (name,), shape = prior.names, prior.shape
    unit: dict[Node, Node] = {Name(name): ONE if shape.is_scalar else identity(shape.rows)}
    own, whole, _ = normal_density(work.context, asked, items, before.holding(name).typed)
    _taken_over(work, finished(own, ZERO, seen))
    square = work.algebra.gathered(opened(whole.square, name))
    whole = whole.map(lambda each: substitute(opened(each, name), unit))
    first, last = (_of_scale(work, prior, each) for each in (before, seen))
    # A square that is proportional to the precision is all in the posterior's scatter, and so cancels.
    precision = 1 / prior.variable if last.is_covariance else prior.variable
    exponent = call("tr", last.scatter - first.scatter) - whole.square / 2
    if (shape.is_scalar and not mentions(work.algebra.gathered(square / precision), [name])) or work.algebra.equal(
        exponent, ZERO
    ):
        exponent = ZERO
    constants = [substitute(log_density([each.as_law]), unit) + call("tr", each.scatter) for each in (first, last)]
    return replace(whole, square=ZERO).logarithm(work.algebra) + exponent + constants[0] - constants[1]


def student_law(context: Context, asked: Operator, given: Given) -> Worked:
    law = _written(*student(work := Working(context), asked.args[0], given))
    return finished(work, ZERO, given)._replace(formula=law)


def _written(freedom: Node, centre: Node, spread: Node) -> Call:
    return call("StudentT", freedom, Keyword("loc", centre), Keyword("scale", call("sqrt", spread)))


def student(work: Working, formula: Node, given: Given) -> tuple[Node, Node, Node]:
    """The degrees of freedom, centre and squared scale of a scalar that is normal given a gamma precision."""
    context = work.context
    prior = unseen_scale(context, given, formula)
    assert prior is not None
    scale, held = _of_scale(work, prior, given), given.holding(*prior.names)
    own = conditional(context, (formula,), held)
    mean, variance = (
        work.tidy(opened(_taken_over(work, finished(own.work, each, held)), *prior.names))
        for each in normal_law(own, formula, held)
    )
    spread = work.tidy(variance / scale.variable if scale.is_covariance else variance * scale.variable)
    if not prior.shape.is_scalar or not {*names(mean, spread)}.isdisjoint(prior.names):
        raise unsolved("Given {}, the law of {} is normal. symbayes cannot average that.", prior.variable, formula)
    work.require(relation(spread, ">", 0))
    shape = scale.law.args[0]
    found = work.tidy(2 * shape), mean, work.algebra.gathered(spread * scale.scatter / shape)
    reason = "Average that normal density over the law of {}. The gamma integral leaves Student's density."
    work.step(say(reason, prior.variable), has_law(formula, given.typed, _written(*found)))
    return found
