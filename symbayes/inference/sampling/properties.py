"""The sampling properties of an estimator: its mean, variance, bias and mean squared error."""

from collections.abc import Callable
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.equality import canonical
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import tidy
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.sums import outside_sums, statistics_in, total
from symbayes.derivation.step import Step
from symbayes.distributions.integration import indicator
from symbayes.errors import SymbayesError
from symbayes.inference.likelihood import require_laws
from symbayes.inference.sampling.averaging import Averager
from symbayes.inference.sampling.estimators import with_estimators
from symbayes.inference.working import Answer, Working, chain, integrating
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Call, Name, Node, Operator, Reduction, Rel, add, call, equal

_MOST_TERMS_SHOWN = 3


class Sampling:
    def __init__(self, work: Working) -> None:
        require_laws(work)
        self.work, self.study, self.facts = work, work.study, work.study.sampling_facts.plus(work.needs)
        self.known = tuple(work.needs)
        self.averager = Averager(self.study, self.study.model.observations, self.facts)

    def shown(self, value: Expr) -> Node:
        return self.study.neat(value, self.facts)

    def _shared(self, label: Node, derive: Callable[[Working], Expr]) -> Expr:
        def guarded(own: Working) -> Expr:
            with integrating(label):
                return derive(own)

        def recall(value: Expr) -> Step:
            return Step(say("As found above."), equal(label, self.shown(value)))

        return self.work.shared((label, self.known), guarded, recall)

    def _gather(self, work: Working) -> None:
        """Moves the averager's notes into the working, in brief where an earlier question has them in full."""
        for step in self.averager.steps:
            if isinstance(claim := step.claim, Rel) and len(claim.terms) > 2 and not work.is_first(step):
                step = replace(step, reason=say("As found above."), claim=equal(claim.terms[0], claim.terms[-1]))
            work.add(step)
        self.averager.steps.clear()
        work.require(self.averager.needs, self.facts)

    def _average(self, expr: Expr, label: Node) -> Expr:
        def derive(work: Working) -> Expr:
            try:
                found = self.averager.mean(expr)
            finally:
                self._gather(work)
            if not found.written and (terms := self._multiplied_out(work, expr, label)):
                work.step(say("Put those in."), chain(label, terms, self.shown(found.value)))
            else:
                work.step(say("{}.", found.how), chain(label, *found.written, self.shown(found.value)))
            return found.value

        return self._shared(label, derive)

    def _multiplied_out(self, work: Working, expr: Expr, label: Node) -> Node | None:
        """Writes out a short polynomial in sums term by term, as for Σ(x - x̄)² = Σx² - (Σx)²/n."""
        if size(expr) > 5 * _MOST_TERMS_SHOWN or not any(statistics_in(each.body) for each in statistics_in(expr)):
            return None
        plain_sums = canonical(expr, self.facts)
        held = {each: sympy.Dummy() for each in statistics_in(plain_sums) if self.study.is_random(each)}
        back = {dummy: each for each, dummy in held.items()}
        parts = linear_parts(outside_sums(plain_sums, held), back.__contains__)
        if not 1 < len(parts) <= _MOST_TERMS_SHOWN or self.averager.polynomials.of(plain_sums) is None:
            return None
        cores = sorted(parts, key=lambda core: (parts[core].could_extract_minus_sign(), str(core.xreplace(back))))

        def combined(term: Callable[[Expr], Node]) -> Node:
            signed = ((parts[core].could_extract_minus_sign(), parts[core], core.xreplace(back)) for core in cores)
            return add(-(self.shown(-c) * term(u)) if minus else self.shown(c) * term(u) for minus, c, u in signed)

        linear = combined(lambda core: Operator("E", (self.study.tree(core),)))
        work.step(say("Multiply out, and use linearity."), equal(label, linear))
        means = {core.xreplace(back): self.averager.mean(core.xreplace(back)) for core in cores}
        for core, found in means.items():
            self.averager.note(core, found)
        self._gather(work)
        return combined(lambda core: self.shown(means[core].value))

    def mean(self, of: Node) -> Expr:
        return self._average(to_sympy(of), Operator("E", (of,)))

    def probability(self, events: tuple[Node, ...]) -> Expr:
        return self._average(indicator(*map(to_sympy, events)), Operator("P", events))

    def variance(self, of: Node) -> Expr:
        label = Operator("Var", (of,))
        if linear := self._as_one_sum(of):
            return self._shared(label, lambda work: self._variance_of_sum(work, *linear, label))
        mean, square = self.mean(of), self.mean(of**2)
        value = tidy(square - mean**2, self.facts)
        self.work.step(say("Subtract the square of the mean."), chain(label, _spread(of), self.shown(value)))
        return value

    def _as_one_sum(self, of: Node) -> tuple[Expr, Expr] | None:
        """The weight and the sum, for a constant plus a multiple of one sum of independent terms."""
        expr, held = without_means(to_sympy(of)), sympy.Dummy(real=True)
        random = list(filter(self.study.is_random, statistics_in(expr)))
        if len(random) != 1 or (statistic := random[0]).op != "sum" or len(self.averager.samples_in(expr)) > 1:
            return None
        line, body = outside_sums(expr, {statistic: held}), statistic.body
        elements = set(filter(self.study.is_random, (*symbols_of(body), *statistics_in(body))))
        is_plain = elements == {to_sympy(self.averager.law_of(statistic).variable)} and not self.study.is_random(line)
        return (line.diff(held), statistic) if is_plain and not line.diff(held).has(held) else None

    def _variance_of_sum(self, work: Working, weight: Expr, statistic: Expr, label: Node) -> Expr:
        law, whole = self.averager.law_of(statistic), self.study.tree(statistic)
        assert isinstance(whole, Reduction)
        mean, square = (self.averager.of_one(statistic.body**power, law) for power in (1, 2))
        self._gather(work)
        one, each = tidy(square - mean**2, self.facts), Operator("Var", (whole.body,))
        work.step(say("Subtract the square of the mean."), chain(each, _spread(whole.body), self.shown(one)))
        value = tidy(weight**2 * total(one, statistic, self.facts), self.facts)
        work.step(
            say("The variances of independent terms add, and a constant factor comes out squared."),
            chain(label, self.shown(weight**2) * Reduction("sum", each, whole.span), self.shown(value)),
        )
        return value

    def covariance(self, first: Node, second: Node) -> Expr:
        means = self.mean(first), self.mean(second)
        value = tidy(self.mean(first * second) - means[0] * means[1], self.facts)
        difference = Operator("E", (first * second,)) - Operator("E", (first,)) * Operator("E", (second,))
        label = Operator("Cov", (first, second))
        self.work.step(say("Subtract the product of the means."), chain(label, difference, self.shown(value)))
        return value

    def bias(self, of: Node, target: Node) -> tuple[Node, Expr]:
        difference = Operator("E", (of,)) - target
        value = tidy(self.mean(of) - to_sympy(target), self.facts)
        label = Alias(call("Bias", of), difference)
        verdict = " It is zero, so the estimator is unbiased." if value == 0 else ""
        reason = say("The bias is the mean less the target.{}", verdict)
        self.work.step(reason, chain(label, difference, self.shown(value)))
        return label, value


def _spread(of: Node) -> Node:
    return Operator("E", (of**2,)) - Operator("E", (of,)) ** 2


def sampling_moment(work: Working, asked: Operator, args: tuple[Node, ...]) -> Answer:
    sampling = Sampling(work)
    if asked.name == "P":
        value = sampling.probability(args)
    elif asked.name == "Cov":
        value = sampling.covariance(*args)
    else:
        value = (sampling.mean if asked.name == "E" else sampling.variance)(args[0])
    return Answer(sampling.shown(value))


def _estimator_and_target(work: Working, asked: Call) -> tuple[Node, Node]:
    study, of = work.study, asked.args[0]
    match study.problem.defined(of), *asked.args[1:]:
        case (_, typed) | (Call("hat", (typed,)),):
            target = study.problem.defined(typed)
        case _:
            unknown = plain(next(iter(study.model.unknowns), of))
            raise SymbayesError(f"Say what {plain(of)} estimates, as in {asked.name}({plain(of)}, {unknown}).")
    if study.is_random(to_sympy(target)):
        raise SymbayesError(f"The target {plain(target)} of {asked.name} holds data. Put the estimator first.")
    if isinstance(of, Name) and of.id not in (*study.problem.definitions, *study.model.observed):
        raise SymbayesError(
            f"{of.id} is not defined from the data. Define it, as in T = mean(x), or type hat({plain(target)})."
        )
    return with_estimators(work, of), target


def bias(work: Working, asked: Call) -> Answer:
    of, target = _estimator_and_target(work, asked)
    sampling = Sampling(work)
    return Answer(sampling.shown(sampling.bias(of, target)[1]))


def mean_squared_error(work: Working, asked: Call) -> Answer:
    of, target = _estimator_and_target(work, asked)
    sampling = Sampling(work)
    bias_label, offset = sampling.bias(of, target)
    spread = sampling.variance(of)
    parts = sampling.shown(spread) + (sampling.shown(offset) ** 2 if offset != 0 else 0)
    whole = tidy(spread + offset**2, sampling.facts)
    formula = sampling.shown(whole) if size(whole) <= size(spread + offset**2) else parts
    label = Alias(call("MSE", of), Operator("E", ((of - target) ** 2,)))
    work.step(
        say("The mean squared error is the variance plus the square of the bias."),
        chain(label, Operator("Var", (of,)) + bias_label**2, parts, formula),
    )
    return Answer(formula)
