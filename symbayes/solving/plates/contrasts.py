"""Tests and intervals for a contrast of normal groups that share an unknown variance: the pooled t."""

from functools import partial

from symbayes.derivation.builder import integrating, unsolved
from symbayes.derivation.result import Solution
from symbayes.derivation.step import Step
from symbayes.inference.testing.studentised import Pivot, by_pivot
from symbayes.model.families.construction import build_law, variance_of
from symbayes.model.plates.model import elements_in
from symbayes.model.problem import Estimate, Find, Problem
from symbayes.solving.plates.laws import ArrayForms
from symbayes.solving.plates.moments import Averager
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Call, Indexed, Name, Node, Operator, call, nested
from symbayes.syntax.walk import has_operator, mentions, names, walk

_ONLY = "Where groups share an unknown, tests and intervals are for a contrast of normal means with one variance."
_BY_NUMBER = "Name the groups by number, as in mu[1] = mu[2]. For all at once, ask for the law of F."


def by_contrast(problem: Problem, goal: Find) -> Solution:
    """Raises NoAnswer."""
    assert problem.plates is not None
    if problem.plates.free_ranges(goal.asked) and getattr(goal.asked, "name", "") != "Confidence":
        raise unsolved(_BY_NUMBER)  # it could be about each group, or about all at once
    with integrating(goal.asked):
        return by_pivot(goal, partial(_Contrast, problem))


class _Contrast(Pivot):
    def __init__(self, problem: Problem, target: Node, null: Node) -> None:
        model = problem.plates
        assert model is not None
        is_likeliest = all(each.method == "MLE" for each in problem.goals if isinstance(each, Estimate))
        if len(model.laws) != 1 or (law := model.laws[0]).written.name != "Normal" or not is_likeliest:
            raise unsolved(_ONLY)
        own = build_law(law.written, (law.variable,))
        known = (*problem.data, *model.constants, *model.sizes, *model.labels, *(span.index for span in law.spans))
        means = [name for name in names(own.parameters["mu"]) if name not in known]
        scales = [name for name in names(variance_of(own)) if name not in known]
        if mentions(null, means):
            target, null = target - null, ZERO
        if len(scales) != 1 or (scale := Name(scales[0]) ** 2) not in walk(variance_of(own)):
            raise unsolved(_ONLY)
        if mentions(target - null, (law.name, *scales)) or not mentions(target, means) or has_operator(target - null):
            raise unsolved(_ONLY)
        if model.free_ranges(target) and len({*elements_in(target)}) > 1:
            raise unsolved(_BY_NUMBER)

        def estimated(part: Node) -> Node:
            is_mean = isinstance(part, Name | Indexed) and not {*means}.isdisjoint(names(part)[:1])
            return call("hat", part) if is_mean else part.map(estimated)

        estimate = estimated(target)
        self.averager = averager = Averager(problem, Find(estimate / call("hat", scale)))
        variance = averager.worked_out(Operator("Var", (estimate,)))
        unbiased = self.tidy(scale / averager.worked_out(Operator("E", (call("hat", scale),))))
        averager.steps.append(Step(say("So {} estimates {} without bias.", unbiased * call("hat", scale), scale)))
        spread = self.tidy(variance / scale) * (unbiased * call("hat", scale))
        forms = ArrayForms(averager, Operator("Law", ((estimate - target) / call("sqrt", spread),)))
        found = forms.law(forms.formulas[0])
        self.estimate, self.spread = averager.worked_out(estimate), averager.worked_out(spread)
        if not (isinstance(found, Call) and found.name == "StudentT"):
            raise unsolved(_ONLY)
        self.law, self.is_scalar, self.size = found, True, nested("sum", ONE, law.spans)
        self.statistic = (self.estimate if null == ZERO else self.estimate - null) / call("sqrt", self.spread)
        self.conditions = [*forms.conditions(), *averager.estimators.conditions]
        self.steps = forms.all_steps

    def tidy(self, formula: Node) -> Node:
        is_on_data = mentions(formula, self.averager.estimators.observed)
        return formula if is_on_data else self.averager.simplified(formula)
