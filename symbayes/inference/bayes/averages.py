"""Averages over the posterior: E, Var, Cov and P of the unknowns or of one more observation, given the data."""

from contextlib import suppress
from dataclasses import replace

from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.signs import facts_in
from symbayes.distributions.integration import Range, added_up, expectation, indicator
from symbayes.inference.bayes.distribution import Average, Distribution, is_unworked
from symbayes.inference.bayes.evidence import whole_integral
from symbayes.inference.bayes.joint import Joint, joint_of, laws_of
from symbayes.inference.bayes.new_data import next_observation
from symbayes.inference.bayes.posterior import posterior
from symbayes.inference.study import Study
from symbayes.inference.working import Answer, Working, chain, integrating, unsolved
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Group, IndexRange, Name, Node, Operator, Reduction, Rel, equal
from symbayes.syntax.walk import mentions, names, rewrite, substitute


class Averages:
    """Of functions of the unknowns that `wanted` names. They are in the posterior's short names until `final`."""

    def __init__(self, work: Working, joint: Joint, wanted: tuple[Node, ...], known: tuple[Node, ...] = ()) -> None:
        self.work, self.study, self.joint = work, work.study, joint
        needed = tuple(each for each in joint.unknowns if names(each)[0] in names(*wanted)) or joint.unknowns[:1]
        self.distribution: Distribution | None = None
        self.facts = self.study.facts
        if len(needed) == 1 or joint.is_on_simplex:
            self.distribution = posterior(work, joint, needed if len(needed) == 1 else joint.unknowns).distribution
            self.facts = self.distribution.facts(self.study)
        self.facts = self.facts.plus(fact for each in known for fact in facts_in(each))

    def shown(self, value: Expr) -> Node:
        tree = self.study.neat(value, self.facts)
        return self.distribution.in_short(tree) if self.distribution else tree

    def final(self, value: Expr) -> Node:
        return self.study.neat(self.distribution.expanded(value) if self.distribution else value, self.facts)

    def label(self, asked: Node, value: Expr) -> Node:
        is_new = isinstance(asked, Operator) and asked.name != "pdf" and self.study.new_laws(asked)
        return Alias(asked, self.shown(value)) if is_new else self.joint.label(asked, self.shown(value))

    def mean(self, expr: Expr, asked: Node, what: str = "") -> Expr:
        with integrating(asked):
            found = self.distribution.average(self.study, expr, self.facts) if self.distribution else self._ratio(expr)
            self.work.require(found.conditions, self.facts)
        label, shown = self.label(asked, found.value), self.shown(found.value)
        reason = say("Average {}over the {}", what, self.joint.name)
        if not found.kernel:
            self.work.step(say("{}. That has no closed form.", reason), equal(label, found.written))
        elif self.work.is_first((asked, self.joint)):
            written = () if isinstance(found.written, Operator) else (found.written,)
            self.work.step(say("{}, by {}.", reason, found.kernel), chain(label, *written, shown))
        else:
            self.work.step(say("As found above."), equal(label, shown))
        return found.value

    def _ratio(self, expr: Expr) -> Average:
        with integrating(f"The {self.joint.name}", "cannot be normalised"):
            below = whole_integral(self.joint)
        above = whole_integral(self.joint, expr)
        value, conditions = tidy(above.value / below.value, self.facts), (*below.conditions, *above.conditions)
        return Average(above.written / below.written, value, above.kernel, conditions)

    def concluded(self, asked: Node, value: Expr) -> Node:
        formula = self.final(value)
        if self.distribution and self.distribution.expanded(value) != value:
            reason = say("Write {} out in full.", listed(self.distribution.short))
            self.work.step(reason, equal(self.label(asked, value), formula))
        return formula


def posterior_moment(work: Working, asked: Operator, args: tuple[Node, ...]) -> Answer:
    """Under the prior if no data are given. `args` have the estimators put in."""
    study, model = work.study, work.study.model
    values = {each.terms[0]: each.terms[1] for each in asked.given if isinstance(each, Rel) and each.ops == ("=",)}
    given = tuple(each.terms[0] if isinstance(each, Rel) and each.ops == ("=",) else each for each in asked.given)
    whole = (*model.unknowns, *(law.variable for law in model.observations))
    if not all(isinstance(each, Name) or each in whole for each in given):
        raise unsolved("A posterior is conditional on whole samples, by name, and on nothing less.")
    if any(isinstance(value, Group) or mentions(name, study.problem.scope.samples) for name, value in values.items()):
        raise unsolved("Give a sample's values in a data statement, as in data x = [1, 2, 3].")
    fixed = tuple(each for each in given if mentions(each, model.unknown_names))
    data = tuple(each for each in given if each not in fixed)
    joint = joint_of(study, laws_of(study, data) if data else None, fixed)
    for unknown in model.unknowns:
        if names(unknown)[0] in set(names(*args)) - set(names(*fixed)):
            joint.own(unknown)
    if not joint.unknowns:
        raise unsolved("Every unknown is given, so nothing is left to average over.")
    formula = _moment(work, joint, replace(asked, given=given), args)
    if values:
        put_in = substitute(formula, values)
        work.substitute({to_sympy(name): to_sympy(value) for name, value in values.items()})
        formula = study.neat(to_sympy(rewrite(put_in, lambda part: _worked_again(study, part))))
        work.step(say("Put in {}.", listed(equal(*pair) for pair in values.items())), chain(put_in, formula))
    return Answer(formula)


def _worked_again(study: Study, part: Node) -> Node:
    """An integral with no closed form in symbols may have one in numbers."""
    if isinstance(part, Reduction) and isinstance(span := part.span, IndexRange) and is_unworked(part):
        where = Range(to_sympy(span.low), to_sympy(span.high))
        with suppress(Unworkable):
            found = added_up(to_sympy(part.body), Name(span.index), where, part.op == "sum", study.facts)
            return part if found.conditions else study.neat(found.value)
    return part


def _moment(work: Working, joint: Joint, asked: Operator, args: tuple[Node, ...]) -> Node:
    coming = [next_observation(work.study, law) for law in work.study.new_laws(*args)]
    laws = [law for law, _ in coming]
    wanted = (*args, *(law.written for law in laws))
    averages = Averages(work, joint, wanted, tuple(each for _, known in coming for each in known))

    def mean(expr: Expr, label: Node) -> Expr:
        for law in laws:
            expr = _given_unknowns(averages, expr, law, label)
        return averages.mean(expr, label)

    if asked.name in ("P", "E"):
        value = mean(indicator(*map(to_sympy, args)) if asked.name == "P" else to_sympy(args[0]), asked)
        return averages.concluded(asked, value)
    first, second = args[0], args[-1]
    product = first**2 if first == second else first * second
    means = {each: mean(to_sympy(each), Operator("E", (each,), asked.given)) for each in (first, second, product)}
    value = tidy(means[product] - means[first] * means[second], averages.facts)
    one, other, both = (averages.shown(means[each]) for each in (first, second, product))
    work.step(
        say("Subtract the square of the mean." if first == second else "Subtract the product of the means."),
        chain(averages.label(asked, value), both - (one**2 if first == second else one * other), averages.shown(value)),
    )
    return averages.concluded(asked, value)


def _given_unknowns(averages: Averages, expr: Expr, law: Law, label: Node) -> Expr:
    """The inner mean of the tower property, over one more observation."""
    work, joint = averages.work, averages.joint
    with integrating(label):
        inner = expectation(expr, law, averages.facts)
    if any(symbols_of(condition) & joint.symbols for condition in inner.conditions):
        raise unsolved("Whether {} exists depends on the unknown.", label)
    work.require(inner.conditions, averages.facts)
    reason = say("Given {}, average over {}, by {}.", listed(joint.unknowns), law.variable, inner.kernel)
    work.step(reason, equal(inner.written, averages.study.neat(inner.value)))
    return inner.value
