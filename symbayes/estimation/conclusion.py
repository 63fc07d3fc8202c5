"""From the last profile of a maximisation to the result for each target, and the closing steps."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.derivatives import poles
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.logarithms import size
from symbayes.algebra.shortening import with_soft_thresholds
from symbayes.algebra.sums import statistics_in
from symbayes.algebra.textbook import tidy
from symbayes.derivation.conditions import weakest
from symbayes.derivation.result import Result, Search, Status
from symbayes.derivation.step import Cue, Step
from symbayes.estimation.constraints import cannot_impose
from symbayes.estimation.context import Decline, Stuck
from symbayes.estimation.implicit import left_to_search
from symbayes.estimation.profile import Profile
from symbayes.estimation.side_conditions import SideConditions
from symbayes.estimation.univariate import Ties
from symbayes.syntax.printing import unicode
from symbayes.syntax.printing.chains import chained
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, ArgMax, Choice, Group, Node, Rel, call, equal, relation
from symbayes.syntax.walk import names

_LONGEST_OPTIMUM = 75  # nodes, before it is simplified
_MOST_REPEATED = 3  # formulas that the last step writes out again


class Conclusion:
    def __init__(self, profile: Profile) -> None:
        if profile.disjunctions and not profile.finished:  # the numeric search does not keep to one
            raise cannot_impose(*(each.statement for each in profile.disjunctions))
        self.profile = profile = profile.stated() if profile.changed and not profile.finished else profile
        self.context, self.steps = profile.context, list(profile.steps)
        self.side_conditions = SideConditions(self.context, profile.givens, profile.givens)
        self.search: Search | None = None
        self.equations: dict[Expr, Node] = {}
        self.remark: Prose = ()
        if profile.no_maximum:
            self.steps.append(Step(say("{} So there is no maximum.", profile.no_maximum)))
            return
        self.ties = self._lasting_ties()
        self.estimates = profile.estimates(free=(*self.ties, *profile.unknowns))
        if self.ties and profile.unknowns:
            raise Stuck(say("{} No closed form was found for the other unknowns.", self._tie_reason()))
        if self.ties:
            self.steps.append(Step(say("So the maximum is not unique. {}", self._tie_reason())))
        elif profile.unknowns:
            self.search, self.equations, steps = left_to_search(profile, self.estimates)
            self.steps += steps
        else:
            self.steps += self._going_back()
            self._close()
            self.steps += self._optimum()

    def result(self, name: str, target: Node) -> Result:
        context, subject = self.context, call("hat", target)
        if self.profile.no_maximum:
            return Result(name, Status.NO_MAXIMUM, subject, reason=self.profile.no_maximum)
        asked = context.convert(target)
        value = self.estimates[asked] if asked in self.estimates else self._by_invariance(target, asked)
        if symbols_of(value).isdisjoint(context.unknowns):
            formula, shrunk = context.show(value), with_soft_thresholds(value, self.side_conditions.closed)
            shown = formula if shrunk == value else Alias(context.show(shrunk), formula)  # code needs only max and min
            if shrunk != value:
                reason = say("In one formula, that is the soft threshold: shrink towards 0, and stop there.")
                self.steps.append(Step(reason, equal(Alias(subject, formula), context.show(shrunk))))
            return Result(name, Status.CLOSED_FORM, subject, shown, reason=self.remark)
        statement: Node = equal(subject, context.with_hats(value))
        if self.ties:
            statement = relation(subject, "in", self._set(asked)) if asked in self.ties else statement
            return Result(name, Status.NOT_UNIQUE, subject, reason=self._tie_reason(), statement=statement)
        reason = say("No closed form was found, so the maximum is left to a numeric search.")
        bounds = (each for each in (self.search.domain if self.search else ()) if isinstance(each, Rel))
        if asked in self.equations and (edges := chained(each for each in bounds if {"<=", ">="} & {*each.ops})):
            reason = say("The equation holds unless the maximum is on the edge of {}. {}", listed(edges), reason)
        return Result(name, Status.IMPLICIT, subject, reason=reason, statement=self.equations.get(asked, statement))

    def conditions(self) -> tuple[Node, ...]:
        """All that was relied on, for the results asked for so far."""
        stated = self.profile.source.stated
        facts = weakest([*self.profile.conditions, *self.side_conditions.on_data], stated)
        return tuple(dict.fromkeys(self.context.state(fact, stated) for fact in facts))

    def _lasting_ties(self) -> dict[Expr, Ties]:
        """Those that do not shrink to a point once the other unknowns have their values."""
        profile, found = self.profile, dict[Expr, Ties]()
        for unknown, _, ties in reversed(profile.solved):
            if ties is None:
                continue
            estimates = profile.estimates(free=(*found, *profile.unknowns))
            width = (ties.values[-1] - ties.values[0]).xreplace(estimates)
            if width.has(sympy.oo, -sympy.oo) or not is_zero(width):
                found[unknown] = Ties(ties.brackets, tuple(profile.put(each, estimates) for each in ties.values))
                if ties.brackets == "[]" and symbols_of(width).isdisjoint(self.context.unknowns):
                    with suppress(Decline):
                        self.side_conditions.require(width)
        return found

    def _going_back(self) -> list[Step]:
        context, steps = self.context, []
        for unknown, value, _ in reversed(self.profile.solved):
            if later := symbols_of(value).intersection(context.unknowns):
                hat = self._hat(unknown)
                named = context.put(context.show(value), {each: self._hat(each) for each in later})
                reason = say("Substitute back to get {}.", context.nodes[unknown])
                steps.append(Step(reason, equal(hat, *dict.fromkeys((named, hat.meaning)))))
        return steps

    def _close(self) -> None:
        context, source = self.context, self.profile.source
        hats = tuple(map(self._hat, source.unknowns))
        best = ArgMax(
            source.product, tuple(context.nodes[each] for each in source.unknowns), Profile.first(source).domain()
        )
        if len(hats) > 1:
            in_turn = "Maximising over one unknown at a time, for any values of the rest, gives the joint maximum."
            formulas = tuple(hat.meaning for hat in hats)
            brief = len(hats) <= _MOST_REPEATED and not any(isinstance(each, Choice) for each in formulas)
            claim = equal(Group("()", hats), best, *([Group("()", formulas)] if brief else []))
            self.steps.append(
                Step(say(in_turn), claim)
                if self.profile.single_hill and self.profile.maximised > 1
                else Step(say("So these are the estimates."), claim, cue=Cue.ANNOUNCES)
            )
        else:
            (hat,) = hats
            named = self.steps and self.steps[-1].claim == equal(hat, hat.meaning)
            last = self.steps.pop() if named else Step(say("So this is the estimate."), cue=Cue.ANNOUNCES)
            self.steps.append(replace(last, claim=equal(hat, best, hat.meaning)))

    def _optimum(self) -> list[Step]:
        """The value that `minimize` or `maximize` reaches, where that has a short formula."""
        context, label = self.context, self.profile.source.label
        if not context.model.sense or context.value_of:
            return []
        there = context.convert(label.meaning).xreplace(self.estimates)
        if size(there) > _LONGEST_OPTIMUM or there.has(sympy.nan, sympy.zoo, sympy.Max, sympy.Min):
            return []
        value = tidy(there, self.side_conditions.closed)
        value = min(value, sympy.logcombine(value), key=size) if value.is_number else value
        if value.has(sympy.nan, sympy.zoo) or size(value) > _LONGEST_OPTIMUM // (6 if statistics_in(value) else 3):
            return []
        if any(inner.op == "sum" for each in statistics_in(value) for inner in statistics_in(each.body)):
            return []
        sign = -1 if context.model.sense == "minimize" else 1
        self.remark = say("The greatest value is {}.", context.show(tidy(sign * value, self.side_conditions.closed)))
        hats = {each: self._hat(each) for each in context.parameters}
        at = context.put(label, {each: hat if names(hat) else hat.meaning for each, hat in hats.items()})
        step = Step(say("Evaluate the objective there."), equal(at, context.show(value)))
        return [step] * all(each.claim != step.claim for earlier in self.steps for each in earlier.flattened())

    def _by_invariance(self, target: Node, asked: Expr) -> Expr:
        context = self.context
        used = {each: self.estimates[each] for each in context.unknowns if each in symbols_of(asked)}
        try:
            for pole in poles(asked):
                if symbols_of(there := pole.xreplace(used)).isdisjoint(context.unknowns):
                    self.side_conditions.require(there, "!=")
        except Decline:
            raise Stuck(say("{} is not finite at the maximum.", target)) from None
        value = tidy(asked.xreplace(used), self.side_conditions.closed)
        for unknown, ties in self.ties.items():
            if ties.brackets == "{}" and len(values := {value.xreplace({unknown: each}) for each in ties.values}) == 1:
                (value,) = values
        if symbols_of(value).isdisjoint(context.unknowns) and not self.ties:
            named = context.put(target, {each: self._hat(each) for each in used})
            reason = say("By invariance, the estimate of {} is the same function of the estimates.", target)
            label = Alias(call("hat", target), named)
            is_alike = unicode(label) == unicode(named)  # as the estimate of s² and the square of ŝ are
            self.steps.append(Step(reason, equal(label, *[named] * (not is_alike), context.show(value))))
        return value

    def _hat(self, unknown: Expr) -> Alias:
        return Alias(self.context.hat(unknown), self.context.show(self.estimates[unknown]))

    def _set(self, unknown: Expr) -> Node:
        return Group(self.ties[unknown].brackets, tuple(map(self.context.show, self.ties[unknown].values)))

    def _tie_reason(self) -> Prose:
        sets = listed(relation(self.context.nodes[each], "in", self._set(each)) for each in self.ties)
        return say("Every {} gives the same, greatest, {}.", sets, self.context.objective)
