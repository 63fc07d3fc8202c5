"""Averages over the posterior: the moments of the unknowns, and the law of one more observation."""

from collections.abc import Iterable
from dataclasses import replace

import sympy

from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import facts_in
from symbayes.errors import SymbayesError
from symbayes.families.construction import law_of
from symbayes.families.law import Law
from symbayes.families.moments import expectation, range_of
from symbayes.notation.bridge import Expr, to_sympy
from symbayes.notation.prose import Phrase, listed, say
from symbayes.notation.tree import Alias, Call, Indexed, Name, Node, Operator, Rel, call, equal
from symbayes.notation.walk import mentions, names, rewrite, substitute
from symbayes.questions.bayesian import laws_of, whole_integral
from symbayes.questions.distribution import Distribution
from symbayes.questions.joint import Joint, joint_of
from symbayes.questions.likelihood import on_support
from symbayes.questions.posterior import pdf, posterior
from symbayes.questions.recognition import bernoulli, recognise
from symbayes.questions.study import Study
from symbayes.questions.working import Answer, Working, chain, integrating, unsolved


def _for_new(study: Study, law: Law, node: Node) -> Node:
    """`x[i]` becomes `x_new`, and a covariate `t[i]` becomes `t_new`."""
    if law.span is None:
        return substitute(node, {law.variable: Name(f"{names(law.variable)[0]}_new")})
    index = Name(law.span.index)
    return rewrite(
        node, lambda part: Name(f"{part.base}_new") if isinstance(part, Indexed) and part.index == index else part
    )


def next_observation(study: Study, law: Law) -> tuple[Law, tuple[Node, ...]]:
    """The law of one more observation, and what the problem says of its covariates."""
    if len(law.variables) > 1 or law.density is None:
        raise unsolved("One more observation is worked out for a single variable with a density.")

    def renamed(nodes: Iterable[Node]) -> tuple[Node, ...]:
        return tuple(_for_new(study, law, each) for each in nodes)

    (density,) = renamed([law.density])
    if law.span and mentions(density, (law.span.index,)):
        raise unsolved(
            "The law of {} depends on its index, so that of one more observation is not given.", law.variable
        )
    new = replace(law, variables=renamed(law.variables), density=density, support=renamed(law.support), span=None)
    known = [each for each in study.model.givens() if not mentions(each, study.model.observed)]
    return new, (*renamed(known), *renamed(law.ranges))


class _Averager:
    """Posterior means of functions of the unknowns. They are in the posterior's short names until `final`."""

    def __init__(self, work: Working, joint: Joint, wanted: Node, extra: tuple[Node, ...] = ()) -> None:
        self.work, self.study, self.joint = work, work.study, joint
        needed = tuple(unknown for unknown in joint.unknowns if mentions(wanted, names(unknown))) or joint.unknowns[:1]
        vector = any(len(law.variables) > 1 for law in joint.priors)
        self.distribution: Distribution | None = None
        self.facts = self.study.facts
        if len(needed) == 1 or vector:
            self.distribution = posterior(work, joint, needed if len(needed) == 1 else joint.unknowns).distribution
            self.facts = self.distribution.facts(self.study)
        self.facts = self.facts.plus(fact for each in extra for fact in facts_in(each))

    def shown(self, value: Expr) -> Node:
        tree = self.study.neat(value, self.facts)
        return self.distribution.in_short(tree) if self.distribution else tree

    def final(self, value: Expr) -> Node:
        return self.study.neat(self.distribution.expanded(value) if self.distribution else value, self.facts)

    def mean(self, expr: Expr, label: Node, reason: Phrase) -> Expr:
        work, study = self.work, self.study
        with integrating(label):
            if self.distribution:
                found = self.distribution.average(study, expr, self.facts)
                work.require(found.conditions, self.facts)
                value, written, kernel = found.value, found.written, found.kernel
            else:
                with integrating("The posterior", "cannot be normalised"):
                    below = whole_integral(self.joint)
                    work.require(below.conditions, self.facts)
                above = whole_integral(self.joint, expr)
                work.require(above.conditions, self.facts)
                value, written = tidy(above.value / below.value, self.facts), above.written / below.written
                kernel = above.kernel
        shown = self.shown(value)
        if isinstance(written, Operator):
            written = shown
        how = say(", by {}", kernel) if kernel else ", which has no closed form"
        work.step(say("{}{}.", reason, how), chain(Alias(label, shown), written, shown))
        return value

    def concluded(self, label: Node, value: Expr) -> Node:
        formula = self.final(value)
        if self.distribution and mentions(self.study.tree(value), names(*self.distribution.short)):
            self.work.step(
                say("Put the posterior's arguments back in."), chain(Alias(label, self.shown(value)), formula)
            )
        return formula


def predictive(work: Working, asked: Call) -> Answer:
    study = work.study
    joint = joint_of(study, study.model.observations)
    laws = laws_of(study, tuple(Name(name.removesuffix("_new")) for name in names(asked)))
    if len(laws) != 1 or not any(name.removesuffix("_new") in study.model.observed for name in names(asked)):
        example = next(iter(study.model.observed), None)
        hint = (
            f"Type Predictive({example})."
            if example and laws
            else "State the data with ~, as in x[i] ~ Poisson(lambda)."
        )
        raise SymbayesError(f"Predictive is asked of one observed variable. {hint}")
    new, known = next_observation(study, laws[0])
    assert new.density is not None
    moving = tuple(each for each in new.support if mentions(each, names(*joint.unknowns)))
    support = tuple(each for each in new.support if each not in moving)
    whole = (call("integer", new.variable),) * new.discrete
    density = on_support(new.density, moving)
    averager = _Averager(work, joint, density, (*known, *support, *whole))
    label = pdf(new.variables, joint.data)
    before = len(work.steps)
    value = averager.mean(to_sympy(density), label, "Average the density of one more observation over the posterior")
    answer = _named(averager, new, support, value, label) or Answer(averager.concluded(label, value))
    work.steps[before:] = [replace(step, conditions=(*known, *support, *whole)) for step in work.steps[before:]]
    return (
        replace(answer, remark=say("This is for {}.", listed(support))) if support and not answer.statement else answer
    )


def _named(averager: _Averager, new: Law, support: tuple[Node, ...], value: Expr, label: Node) -> Answer | None:
    study, facts, x = averager.study, averager.facts, to_sympy(new.variable)
    where = range_of(new.variable, support, facts, new.discrete)
    if value.has(sympy.Piecewise):
        return None
    if new.discrete and (where.low, where.high) == (0, 1):
        match = bernoulli(tidy(value.xreplace({x: sympy.S.One}), facts))
    else:
        match = recognise(value, x, where, new.discrete, facts)
    if match is None or match.truncated:
        return None
    law = law_of(match.written(tuple(map(averager.final, match.values))), new.variables)
    assert law.density is not None
    averager.work.step(
        say("As a function of {}, this is the density of {}.", new.variable, law.written),
        chain(Alias(label, averager.shown(value)), law.density),
    )
    return Answer(law.density, Distribution(law).statement)


def posterior_moment(work: Working, asked: Operator, args: tuple[Node, ...]) -> Answer:
    """E, Var, Cov or P given the data, or under the prior if none are given. `args` have the estimators put in."""
    study, model = work.study, work.study.model
    values = dict(each.terms for each in asked.given if isinstance(each, Rel) and each.ops == ("=",))
    given = tuple(each.terms[0] if isinstance(each, Rel) and each.ops == ("=",) else each for each in asked.given)
    fixed = tuple(each for each in given if names(each) and set(names(each)) <= set(model.unknown_names))
    data = tuple(each for each in given if each not in fixed)
    if not all(
        isinstance(each, Name) or each in model.unknowns or each in (law.variable for law in model.observations)
        for each in given
    ):
        raise unsolved(
            "A posterior is conditional on whole samples, as in {}.", Operator("E", model.unknowns[:1], (Name("x"),))
        )
    joint = joint_of(study, laws_of(study, data) if data else None, fixed)
    for unknown in model.unknowns:
        if unknown not in fixed and any(mentions(arg, names(unknown)) for arg in args):
            joint.own(unknown)
    if not joint.unknowns:
        raise unsolved("Every unknown is given, so nothing is left to average over.")
    asked = replace(asked, given=given)
    formula = _moment(work, joint, asked, args)
    if values:
        put_in = substitute(formula, values)
        work.substitute({to_sympy(name): to_sympy(value) for name, value in values.items()})
        formula = study.neat(to_sympy(put_in))
        work.step(say("Put in {}.", listed(equal(*pair) for pair in values.items())), chain(put_in, formula))
    return Answer(formula)


def _moment(work: Working, joint: Joint, asked: Operator, args: tuple[Node, ...]) -> Node:
    study = work.study
    coming = [
        law
        for law in study.model.observations
        if any(mentions(arg, (f"{names(law.variable)[0]}_new",)) for arg in args)
    ]
    news = [next_observation(study, law) for law in coming]
    wanted = Call(
        "all",
        (*args, *(new.density for new, _ in news if new.density), *(each for new, _ in news for each in new.support)),
    )
    averager = _Averager(work, joint, wanted, tuple(each for _, known in news for each in known))
    over = "the prior" if joint.laws is None else "the posterior"

    def mean(expr: Expr, label: Node) -> Expr:
        for new, _ in news:
            with integrating(label):
                inner = expectation(expr, new, averager.facts)
            if any(condition.free_symbols & joint.symbols for condition in inner.conditions):
                raise unsolved("Whether {} exists depends on the unknown.", label)
            work.require(inner.conditions, averager.facts)
            expr = inner.value
            work.step(
                say("Given {}, average over {}, by {}.", listed(joint.unknowns), new.variable, inner.kernel),
                equal(inner.written, study.neat(expr)),
            )
        return averager.mean(expr, label, say("Average over {}", over))

    def expected(shown: Node, expr: Expr) -> Expr:
        return mean(expr, Operator("E", (shown,), asked.given))

    first, last = to_sympy(args[0]), to_sympy(args[-1])
    if asked.name == "P":
        value = mean(sympy.Piecewise((1, sympy.And(*map(to_sympy, args))), (0, True)), asked)
    elif asked.name == "E":
        value = mean(first, asked)
    else:
        one, other = asked.args[0], asked.args[-1]
        means = expected(one, first), expected(other, last) if one != other else None
        second = expected(one**2 if one == other else one * other, first * last)
        value = tidy(second - means[0] * (means[0] if means[1] is None else means[1]), averager.facts)
        less = (
            averager.shown(means[0]) ** 2 if means[1] is None else averager.shown(means[0]) * averager.shown(means[1])
        )
        what = "the square of the mean" if one == other else "the product of the means"
        shown = averager.shown(value)
        work.step(say("Subtract {}.", what), chain(Alias(asked, shown), averager.shown(second) - less, shown))
    return averager.concluded(asked, value)
