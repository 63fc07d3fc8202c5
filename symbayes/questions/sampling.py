"""The sampling properties of an estimator: its mean, variance, bias and mean squared error."""

import sympy

from symbayes.algebra.integrals import tidy
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import without_means
from symbayes.algebra.sums import outside_sums, statistics_in, total
from symbayes.errors import SymbayesError
from symbayes.notation.bridge import Expr, to_sympy
from symbayes.notation.printing import plain
from symbayes.notation.prose import say
from symbayes.notation.tree import Alias, Call, Node, Operator, Over, call
from symbayes.notation.walk import rewrite, walk
from symbayes.questions.averaging import Averager
from symbayes.questions.estimators import with_estimators
from symbayes.questions.statistics import in_centred_sums
from symbayes.questions.study import Study
from symbayes.questions.working import Answer, Working, chain, integrating, unsolved


def in_textbook_form(study: Study, value: Expr) -> Node:
    """In centred sums where that is shorter, as for a regression."""
    if len(statistics_in(value)) > 1:
        value = min(in_centred_sums(value), value, key=lambda form: len(statistics_in(form)))
    return study.neat(value, study.sampling_facts)


class Sampling:
    def __init__(self, work: Working) -> None:
        self.work, self.study, self.facts = work, work.study, work.study.sampling_facts
        if self.study.model.likelihoods:
            raise unsolved(
                "A likelihood that is typed directly does not say how the data vary. State their law with ~."
            )
        self.averager = Averager(self.study, self.study.model.observations, self.facts)

    def shown(self, value: Expr) -> Node:
        return in_textbook_form(self.study, value)

    def _gathered(self) -> None:
        """Moves the averager's notes into the working."""
        self.work.add(*self.averager.steps)
        self.work.require(self.averager.needs, self.facts)

    def _average(self, expr: Expr, label: Node) -> Expr:
        key = ("mean", expr)
        with integrating(label):
            try:
                found = self.averager.mean(expr)
            finally:
                self._gathered()
        self.work.step(say("{}.", found.how), chain(label, *filter(None, [found.written]), self.shown(found.value)))
        return found.value

    def mean(self, of: Node) -> Expr:
        return self._average(to_sympy(of), Operator("E", (of,)))

    def probability(self, events: tuple[Node, ...]) -> Expr:
        return self._average(sympy.Piecewise((1, sympy.And(*map(to_sympy, events))), (0, True)), Operator("P", events))

    def variance(self, of: Node) -> Expr:
        label = Operator("Var", (of,))
        with integrating(label):
            if (value := self._variance_of_sum(of, label)) is not None:
                return value
        mean, square = self.mean(of), self.mean(of**2)
        value = tidy(square - mean**2, self.facts)
        difference = Operator("E", (of**2,)) - Operator("E", (of,)) ** 2
        self.work.step(say("Subtract the square of the mean."), chain(label, difference, self.shown(value)))
        return value

    def _variance_of_sum(self, of: Node, label: Node) -> Expr | None:
        """The short way, for a constant plus a multiple of one sum of independent terms."""
        expr, held = without_means(to_sympy(of)), sympy.Dummy(real=True)
        random = [each for each in statistics_in(expr) if self.study.is_random(each)]
        if len(random) != 1 or (statistic := random[0]).op != "sum" or len(self.averager.samples_in(expr)) > 1:
            return None
        line, law = outside_sums(expr, {statistic: held}), self.averager.law_of(statistic)
        weight, x = line.diff(held), to_sympy(law.variable)
        others = [atom for atom in statistic.body.atoms(sympy.Symbol) if self.study.is_random(atom) and atom != x]
        if (
            weight.has(held)
            or self.study.is_random(line)
            or others
            or any(map(self.study.is_random, statistics_in(statistic.body)))
        ):
            return None
        mean, square = (self.averager.of_one(statistic.body**power, law) for power in (1, 2))
        self._gathered()
        one, body = tidy(square - mean**2, self.facts), self.study.tree(statistic.body)
        each = Operator("Var", (body,))
        self.work.step(
            say("Subtract the square of the mean."),
            chain(each, Operator("E", (body**2,)) - Operator("E", (body,)) ** 2, self.shown(one)),
        )
        value = tidy(weight**2 * total(one, statistic, self.facts), self.facts)
        whole = self.study.tree(statistic)
        assert isinstance(whole, Over)
        self.work.step(
            say("The variances of independent terms add, and a constant factor comes out squared."),
            chain(label, self.study.neat(weight**2) * Over("sum", each, whole.span), self.shown(value)),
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
        self.work.step(
            say("The bias is the mean less the target.{}", verdict), chain(label, difference, self.shown(value))
        )
        return label, value


def sampling_moment(work: Working, asked: Operator, args: tuple[Node, ...]) -> Answer:
    sampling = Sampling(work)
    work_out = {"E": sampling.mean, "Var": sampling.variance, "Cov": sampling.covariance}
    value = sampling.probability(args) if asked.name == "P" else work_out[asked.name](*args)
    return Answer(sampling.shown(value))


def _estimator_and_target(work: Working, asked: Call) -> tuple[Node, Node]:
    study = work.study
    match asked.args:
        case (of, target):
            pass
        case (of,) if any(getattr(part, "name", "") == "hat" for part in walk(study.defined(of))) and isinstance(
            study.defined(of), Call
        ):
            target = rewrite(
                study.defined(of), lambda part: part.args[0] if isinstance(part, Call) and part.name == "hat" else part
            )
        case (of, *_):
            unknown = plain(next(iter(study.model.unknowns), of))
            raise SymbayesError(f"Say what {plain(of)} estimates, as in {asked.name}({plain(of)}, {unknown}).")
    if study.is_random(to_sympy(target := study.defined(target))):
        raise SymbayesError(f"The target {plain(target)} of {asked.name} holds data. Put the estimator first.")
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
