"""From a goal to its results: the maximisation, then each target at the maximiser."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import sympy

from symbayes.algebra.derivatives import NotSmooth, poles
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact
from symbayes.algebra.textbook import tidy
from symbayes.estimation.concavity import is_concave
from symbayes.estimation.likelihood import log_likelihood, show_form
from symbayes.estimation.line import Ties
from symbayes.estimation.needs import Needs, weakest
from symbayes.estimation.profile import maximised
from symbayes.estimation.setting import Decline, Stuck, ValueOf
from symbayes.estimation.slope import summed_derivative
from symbayes.estimation.stage import Stage
from symbayes.language.problem import Estimate, Problem
from symbayes.notation.arranging import NotExpressible
from symbayes.notation.bridge import Expr, symbols_of
from symbayes.notation.prose import Prose, listed, say
from symbayes.notation.tree import Alias, ArgMax, Derivative, Group, Logic, Name, Node, call, equal, relation
from symbayes.steps.result import Result, Search, Solution, Status
from symbayes.steps.step import Step


def estimate(problem: Problem, goal: Estimate) -> Solution:
    """The MLE or the MAP estimate, in symbols."""
    return _solution(problem, goal, None)


def rerun(problem: Problem, goal: Estimate, value_of: ValueOf) -> Solution:
    """The same maximisation with the numbers in, for data on which the formula's conditions fail.

    `value_of` gives the value of a statistic or a known constant, or nan where there is none. It is asked for a
    handful, so the cost does not grow with the data. Data that no value of the unknowns fits raise SymbayesError.
    """
    solution = _solution(problem, goal, value_of)
    reason = next((result.reason for result in solution.results if result.reason), say("The maximum is as follows."))
    return replace(solution, steps=(Step(say("Maximise again with the numbers in. {}", reason)),))


def _solution(problem: Problem, goal: Estimate, value_of: ValueOf | None) -> Solution:
    kind = "Maximum a posteriori estimate" if goal.method == "MAP" else "Maximum likelihood estimate"
    heading = say(f"{kind}{'s' * (len(goal.targets) > 1)} of {{}}", listed(goal.targets))
    steps: tuple[Step, ...] = ()
    try:
        source = log_likelihood(problem, goal.method == "MAP", value_of)
        steps = source.steps
        return _Report(maximised(Stage.first(source)), goal).solution(heading)
    except Stuck as stuck:
        reason = stuck.reason
    except NotExpressible as error:
        reason = say("{}", str(error))
    results = (
        Result(name, Status.UNSOLVED, call("hat", each), reason=reason)
        for name, each in zip(goal.names, goal.targets, strict=True)
    )
    return Solution(heading, tuple(results), steps or (Step(reason),))


class _Report:
    def __init__(self, stage: Stage, goal: Estimate) -> None:
        self.setting, self.goal = stage.setting, goal
        self.stage = stage.stated() if stage.changed and not stage.finished else stage
        self.needs = Needs(self.setting, stage.givens, stage.givens)
        self.steps = list(self.stage.steps)
        self.ties = {} if stage.no_maximum else self._real_ties()
        self.estimates = {} if stage.no_maximum else stage.estimates(free=(*self.ties, *stage.unknowns))

    def solution(self, heading: Prose) -> Solution:
        stage, search = self.stage, None
        if stage.no_maximum:
            self.steps.append(Step(say("{} So there is no maximum.", stage.no_maximum)))
        elif stage.unknowns:
            search = self._search()
        else:
            self._conclude()
        results = [self._result(*each) for each in zip(self.goal.names, self.goal.targets, strict=True)]
        first = stage.source.givens
        plain = type(first)([fact for fact in first.all if fact not in stage.source.conditions], first.indices)
        facts = weakest([*stage.conditions, *self.needs.conditions], plain)
        conditions = tuple(dict.fromkeys(self.setting.state(fact, plain) for fact in facts))
        steps = [
            replace(step, conditions=(*conditions, *stage.source.restrictions, *step.conditions))
            for step in _with_definitions((*stage.source.steps, *self.steps))
        ]
        return Solution(heading, tuple(replace(each, conditions=conditions) for each in results), tuple(steps), search)

    def _real_ties(self) -> dict[Expr, Ties]:
        """Those that do not shrink to a point once the other unknowns have their values."""
        found: dict[Expr, Ties] = {}
        for unknown, _, ties in reversed(self.stage.solved):
            if ties:
                estimates = self.stage.estimates(free=(*found, *self.stage.unknowns))
                values = tuple(self.stage.put(each, estimates) for each in ties.values)
                width = (ties.values[-1] - ties.values[0]).xreplace(estimates)
                if width.has(sympy.oo, -sympy.oo) or not is_zero(width):
                    found[unknown] = Ties(ties.brackets, values)
        return found

    def _conclude(self) -> None:
        stage, setting = self.stage, self.setting
        show, source = setting.show, stage.source
        for unknown, value, ties in reversed(stage.solved):
            if unknown not in self.ties and not (symbols_of(value).isdisjoint(setting.unknowns) or self.ties):
                before = setting.put(
                    show(value), {each: self._hat(each) for each in symbols_of(value) & self.estimates.keys()}
                )
                after = show(self.estimates[unknown])
                claim = equal(self._hat(unknown), *dict.fromkeys((before, after)))
                self.steps.append(
                    Step(say("Go back to {} with the estimates found since.", setting.nodes[unknown]), claim)
                )
        if self.ties:
            self.steps.append(Step(say("So the maximum is not unique. {}", self._tie_reason())))
            return
        hats = tuple(self._hat(unknown) for unknown in setting.unknowns)
        domain = [
            relation(setting.nodes[each], "in", Group("{}", tuple(map(show, values))))
            for each, values in source.ranges.items()
        ]
        domain += [
            self._constraint(fact)
            for fact in source.constraints
            if symbols_of(fact.expr).isdisjoint(source.ranges) or len(symbols_of(fact.expr)) > 1
        ]
        best = ArgMax(source.product, tuple(setting.nodes.values()), tuple(dict.fromkeys(domain)))
        if len(hats) == 1:
            claim, reason = equal(best, *dict.fromkeys((hats[0], hats[0].meaning))), "So this is the estimate."
            claim = equal(hats[0], best, hats[0].meaning)
        else:
            claim = equal(Group("()", hats), best)
            in_turn = "Each unknown was made best for every value of those after it, so together they are the maximum."
            reason = in_turn if stage.single_hill else "So these are the estimates."
        self.steps.append(Step(say(reason), claim))

    def _hat(self, unknown: Expr) -> Alias:
        return Alias(self.setting.hat(unknown), self.setting.show(self.estimates[unknown]))

    def _constraint(self, fact: Fact) -> Node:
        if fact.op == "integer":
            return call("integer", self.setting.show(fact.expr))
        return self.setting.state(fact, self.stage.givens)

    def _set(self, ties: Ties) -> Node:
        return Group(ties.brackets, tuple(map(self.setting.show, ties.values)))

    def _tie_reason(self) -> Prose:
        sets = listed(relation(self.setting.nodes[each], "in", self._set(ties)) for each, ties in self.ties.items())
        return say("Every {} gives the same, greatest, likelihood.", sets)

    def _search(self) -> Search:
        """What is left has no closed form: its equations go to the reader and its objective to a numeric search."""
        stage, setting = self.stage, self.setting
        if self.ties:
            raise Stuck(
                say(
                    "The maximum is not unique in {}, and the rest has no closed form.",
                    listed(setting.nodes[each] for each in self.ties),
                )
            )
        left = tuple(setting.nodes[each] for each in stage.unknowns)
        domain = [self._constraint(fact) for fact in stage.constraints]
        domain += [self._constraint(replace(fact, expr=stage.put(fact.expr, self.estimates))) for fact in stage.loose]
        domain += [
            relation(setting.nodes[each], "in", Group("{}", tuple(map(setting.show, values))))
            for each, values in stage.source.ranges.items()
            if each in stage.unknowns
        ]
        concave = is_concave(stage) or (bool(stage.solved) and is_concave(Stage.first(stage.source)))
        equations = self._equations()
        self.equation: Node = (
            Logic("and", tuple(equations))
            if len(equations) > 1
            else equations[0]
            if equations
            else equal(
                Group("()", tuple(call("hat", each) for each in left)) if len(left) > 1 else call("hat", left[0]),
                ArgMax(show_form(stage.form, setting), left),
            )
        )
        found = (
            "Setting this to zero gives no closed form that symbayes can find"
            if equations
            else "symbayes finds no closed form"
        )
        if concave:
            remark = say(
                f"{found}. The objective is concave, so any local maximum is the global one; with data it is found numerically."
            )
        else:
            remark = say(
                f"{found}. There may be several local maxima, or none; with data, a numeric search looks for the highest."
            )
        self.steps.append(Step(remark))
        objective = show_form({core: value for core, value in stage.form.items() if core != 1}, setting)
        eliminated = tuple(
            (setting.nodes[each], setting.show(value))
            for each, value in self.estimates.items()
            if each not in stage.unknowns
        )
        return Search(objective, left, tuple(dict.fromkeys(domain)), eliminated, concave)

    def _equations(self) -> list[Node]:
        stage, setting = self.stage, self.setting
        if any(fact.op in ("integer", "=") for fact in stage.constraints) or stage.source.ranges.keys() & set(
            stage.unknowns
        ):
            return []
        whole, slopes = Stage.first(stage.source), []
        for unknown in stage.unknowns:
            # The profile's derivative is the partial one at the eliminated unknowns' best values; show the shorter.
            candidates = (stage, whole) if stage.solved and stage.single_hill else (stage,)
            try:
                found = [
                    (_shortened(summed_derivative(each.terms_in(unknown), unknown, each.inside)[1], each), each)
                    for each in candidates
                ]
            except NotSmooth:
                return []
            slope, at = min(found, key=lambda pair: size(pair[0]) * (1 if pair[1] is stage else 2))
            node = setting.nodes[unknown]
            reason = say("Differentiate in {}.", node) if len(setting.unknowns) > 1 else say("Differentiate.")
            self.steps.append(Step(reason, equal(Derivative(at.label, node), setting.show(slope))))
            slopes.append(slope)
        hats = {each: setting.hat(each) for each in setting.unknowns}
        return [
            equal(setting.put(setting.show(slope.primitive()[1] if slope.is_Add else slope), hats), 0)
            for slope in slopes
        ]

    def _result(self, name: str, target: Node) -> Result:
        stage, setting = self.stage, self.setting
        subject = call("hat", target)
        if stage.no_maximum:
            return Result(name, Status.NO_MAXIMUM, subject, reason=stage.no_maximum)
        asked = setting.convert(target)
        if asked in self.ties:
            statement = relation(subject, "in", self._set(self.ties[asked]))
            return Result(name, Status.NOT_UNIQUE, subject, reason=self._tie_reason(), statement=statement)
        value = self.estimates[asked] if asked in self.estimates else self._by_invariance(target, asked)
        open_ = symbols_of(value).intersection(setting.unknowns)
        if not open_:
            return Result(name, Status.CLOSED_FORM, subject, setting.show(value))
        statement = equal(subject, setting.put(setting.show(value), {each: setting.hat(each) for each in open_}))
        if self.ties:
            return Result(name, Status.NOT_UNIQUE, subject, reason=self._tie_reason(), statement=statement)
        reason = say("No closed form was found. With data, the maximum is found numerically.")
        if asked in stage.unknowns:
            several = isinstance(self.equation, Logic)
            statement = self.equation.args[stage.unknowns.index(asked)] if several else self.equation  # type: ignore[attr-defined]
        return Result(name, Status.IMPLICIT, subject, reason=reason, statement=statement)

    def _by_invariance(self, target: Node, asked: Expr) -> Expr:
        setting = self.setting
        used = {each: self.estimates[each] for each in setting.unknowns if each in symbols_of(asked)}
        try:
            for pole in poles(asked):
                if symbols_of(at := pole.xreplace(used)).isdisjoint(setting.unknowns):
                    self.needs(at, "!=")
        except Decline:
            raise Stuck(say("{} is not finite at the maximum.", target)) from None
        value = tidy(asked.xreplace(used), self.needs.closed)
        for unknown, ties in self.ties.items():
            if ties.brackets == "{}" and len(values := {value.xreplace({unknown: each}) for each in ties.values}) == 1:
                (value,) = values
        if symbols_of(value).isdisjoint(setting.unknowns) and not self.ties:
            named = setting.put(target, {each: self._hat(each) for each in used})
            reason = say(
                "A maximum likelihood estimate is invariant: that of {} is the same function of the estimates.", target
            )
            self.steps.append(Step(reason, equal(Alias(call("hat", target), named), named, setting.show(value))))
        return value


def _shortened(slope: Expr, stage: Stage) -> Expr:
    """With its rational terms over a common denominator, where they then cancel."""
    terms = sympy.Add.make_args(slope)
    rational = sympy.Add(*(term for term in terms if not term.has(sympy.Function)))
    neat = tidy(rational, stage.givens) if size(rational) < 40 else rational
    return slope - rational + neat if 2 * size(neat) < size(rational) else slope


def _with_definitions(steps: Iterable[Step]) -> Iterator[Step]:
    """Says what each abbreviation such as S_xy means, just before its first use."""
    seen: set[Node] = set()
    for step in steps:
        used = (each for inner in step.flattened() if inner.claim for each in _abbreviations(inner.claim))
        if new := [each for each in dict.fromkeys(used) if each.shown not in seen]:
            seen.update(each.shown for each in new)
            meanings = [equal(each, each.meaning) for each in new]
            yield Step(say("For short, write:"), Logic("and", tuple(meanings)) if len(new) > 1 else meanings[0])
        yield step


def _abbreviations(root: Node) -> Iterator[Alias]:
    if not isinstance(root, Alias):
        yield from (each for child in root.children() for each in _abbreviations(child))
    elif isinstance(root.shown, Name) and root.shown.id.startswith("S_"):
        yield root
