"""Filtering, smoothing, forecasting, the evidence and the likeliest path, in time linear in the length of a chain."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, Table
from symbayes.errors import LimitError
from symbayes.model.premises import Kind
from symbayes.model.problem import Find, Problem
from symbayes.probability.credal.exact import exact_with
from symbayes.probability.graphs.chain import Chain, Viterbi
from symbayes.probability.graphs.chain_steps import Working, brief
from symbayes.probability.graphs.tables import Tables
from symbayes.probability.hypotheses import winners_result
from symbayes.probability.numerals import Fractions
from symbayes.probability.quantities import Answer, rounded_answer
from symbayes.probability.tabulating import label
from symbayes.syntax.chances import Events, chance, conjuncts, operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Mul, Name, Node, Operator, add, node, relation
from symbayes.syntax.walk import literal, names, substitute

_MOST_TIES = 16
_MOST_LISTED = 1024  # paths that the general engine can compare one by one
_MOST_TERMS = 6  # that are written out
_MOST_ASKED = 24  # events in a heading


def answer(problem: Problem, goal: Find) -> Solution:
    asked = problem.defined(goal.asked)
    parts = list(dict.fromkeys(operators(asked)))
    is_path = isinstance(asked, Operator) and asked.name == "MAP"
    is_of_chances = {each.name for each in parts} == {"P"} and not names(substitute(asked, dict.fromkeys(parts, ONE)))
    if not (problem.timeline and problem.network and (is_path or is_of_chances)):
        raise Unworkable("this is no question about a chain")
    tables, moments = Tables(problem, asked), problem.timeline.moments
    queries = [_Query(Chain(tables, moments, problem.symbols.random_in(each)), each, problem) for each in parts]
    result, steps = queries[0].answer() if parts == [asked] else _combined(asked, queries)
    heading = say("Find {}", substitute(goal.asked, {each.asked: each.shown for each in queries}))
    return Solution(heading, (replace(result, name=goal.name),), tuple(steps), heeded=frozenset(Kind))


def _combined(asked: Node, queries: "list[_Query]") -> Answer:
    """A formula in several probabilities, such as the odds."""
    answers = {each.asked: each.answer() for each in queries}
    values = {part: found.formula and literal(found.formula) for part, (found, _) in answers.items()}
    with suppress(Undefined):
        is_exact = None not in values.values() and not any(found.reason for found, _ in answers.values())
        if is_exact and isinstance(value := exact_with(asked, values), Fraction):
            steps = [Step(say("Find {}.", each.shown), steps=tuple(answers[each.asked][1])) for each in queries]
            shown = substitute(asked, {each.asked: each.shown for each in queries})
            return _number(asked, shown, queries[0].numerals, value, steps, "Put these in.", [])
    raise Unworkable("the formula has no exact value")


class _Query:
    def __init__(self, chain: Chain, asked: Operator, problem: Problem) -> None:
        self.chain, self.tables, self.asked, self.numerals = chain, chain.tables, asked, Fractions(problem.facts)
        self.args, self.given, self.shown = conjuncts(*asked.args), conjuncts(*asked.given), brief(asked, _MOST_ASKED)
        self.working = Working(chain, self.given, self.numerals)
        self.variables = problem.symbols.random_in(*self.args)
        self.times = sorted({chain.moments[name].time for name in self.variables})

    def answer(self) -> Answer:
        if not self.working.passes.evidence:
            time = next(time for time, each in self.working.passes.forward.items() if not each.total)
            reason = say("It has no value: the evidence up to time {} has probability 0.", str(time))
            return Result("", Status.UNDEFINED, self.asked, reason=reason), [Step(reason)]
        if self.asked.name == "MAP":
            result, steps = self.likeliest_path()
        elif not self.times[1:] and {*self.variables} <= {*self.chain.carriers[self.times[0]]}:
            result, steps = self.of_one_state(self.times[0])
        else:
            result, steps = self.as_a_ratio()
        return result, [self.working.introduction(), *steps]

    def of_one_state(self, time: int) -> Answer:
        working, tree, carriers = self.working, self.numerals.tree, self.chain.carriers[time]
        backward, filtered = working.passes.backward(time), working.passes.forward[time].normalised()
        law, states = filtered.times(backward[time]).normalised(), list(self.chain.states(time))
        is_smoothed = time < working.last_seen
        steps = [*working.forward(time), *(working.backward(time, backward) if is_smoothed else ())]
        reason = "Read the answer from the last row."
        if is_smoothed:
            reason = f"Smooth: at time {time}, multiply the forward and backward messages, and normalise."

        def chosen(events: Events) -> list[int]:
            allowed = self.tables.allowed(events)
            return [k for k, s in enumerate(states) if all(s[carriers.index(n)] in own for n, own in allowed.items())]

        def mass(events: Events) -> Fraction:
            return sum((law.at(states[k]) for k in chosen(events)), Fraction(0))

        match self.args:
            case (Name(name),) if not self.tables.is_event(name):
                cases = [(self.tables.event(name, each),) for each in self.tables.values[name]]
                rows = ((label(case), (self.numerals.cell(chance(case, self.given), mass(case)),)) for case in cases)
                table = Table(((Name(name),), (brief(self.asked),)), (*rows, (("total",), (node(1),))), totals=True)
                return Result("", Status.DETERMINED, self.asked, table=table), [*steps, Step((reason,), figure=table)]
        terms: list[Node] = []
        if is_smoothed and len(states) <= _MOST_TERMS:
            products = [Mul((tree(filtered.at(each)), tree(backward[time].at(each)))) for each in states]
            terms = [add(products[k] for k in chosen(self.args)) / add(products)]
        return self.number(mass(self.args), steps, reason, terms)

    def as_a_ratio(self) -> Answer:
        together = Working(self.chain, conjuncts(*self.args, *self.given), self.numerals)
        top, bottom = together.passes.evidence, self.working.passes.evidence
        if not self.given:
            return self.number(top, self.evidence(together), "So the answer is this.", [])
        steps = [
            Step(say("By definition this is a ratio. For its numerator, take all that is asked or given as evidence.")),
            *self.evidence(together),
            Step(say("For the denominator, take only what is given.")),
            *self.evidence(self.working),
        ]
        return self.number(top / bottom, steps, "Divide.", [self.numerals.tree(top) / self.numerals.tree(bottom)])

    def evidence(self, working: Working) -> list[Step]:
        forward, events = working.passes.forward, tuple(event for _, event in working.events)
        if not working.passes.evidence:
            time = next(time for time, each in forward.items() if not each.total)
            reason = say("No sequence of states agrees with the evidence up to time {}.", str(time))
            return [Step(reason, relation(brief(chance(events)), "=", 0))]
        times = dict.fromkeys(time for time, _ in working.events)
        terms = []
        if 1 < len(times) <= _MOST_TERMS:
            terms = [Mul(tuple(self.numerals.tree(forward[time].total / forward[time - 1].total) for time in times))]
        claim = self.numerals.chain(brief(chance(events)), *terms, value=working.passes.evidence)
        reason = say("By the chain rule, the probability of the evidence is the product of the normalisers.")
        return [*working.forward(working.last_seen), Step(reason, claim)]

    def number(self, value: Fraction, steps: list[Step], reason: str, terms: list[Node]) -> Answer:
        return _number(self.asked, self.shown, self.numerals, value, steps, reason, terms)

    def likeliest_path(self) -> Answer:
        chain, working, times = self.chain, self.working, range(self.times[0], self.times[-1] + 1)
        known = {name for name, values in self.tables.allowed(self.given).items() if len(values) == 1}
        hidden = {name for time in times for name in chain.carriers[time]} - known
        if {*self.args} != {*map(Name, hidden)}:
            raise Unworkable("what is asked is not the states over a stretch of time")
        found = Viterbi(working.passes, times)
        if len(paths := found.paths(_MOST_TIES)) > _MOST_TIES:
            refusal = Unworkable if self.tables.size(hidden) <= _MOST_LISTED else LimitError
            raise refusal(f"More than {_MOST_TIES} paths tie for the likeliest. Ask for fewer states.")
        winners = []
        for path in paths:
            values = {
                n: v
                for t, state in zip(times, path, strict=True)
                for n, v in zip(chain.carriers[t], state, strict=True)
            }
            winners.append(tuple(self.tables.event(name, values[name]) for name in self.variables))
        steps = list(working.viterbi(found))
        if is_cut := times[-1] < working.last_seen:
            steps += working.backward(times[-1], working.passes.backward(times[-1]))
        weighed = ", once each is multiplied by the backward message" * is_cut
        joint = self.numerals.chain(brief(chance((*winners[0], *self.given))), value=found.mass)
        steps.append(
            Step(
                say("Take the largest number of time {}{}, and follow the notes back.", str(times[-1]), weighed), joint
            )
        )
        if self.given:
            ratio = self.numerals.tree(found.mass) / self.numerals.tree(working.passes.evidence)
            posterior = brief(chance(winners[0], self.given))
            claim = self.numerals.chain(posterior, ratio, value=found.mass / working.passes.evidence)
            steps.append(
                Step(
                    say("Divide by the probability of the evidence, which a sum in place of each maximum gives."), claim
                )
            )
        return winners_result(self.asked, winners), steps


def _number(
    asked: Node, shown: Node, numerals: Fractions, value: Fraction, steps: list[Step], reason: str, terms: list[Node]
) -> Answer:
    if rounded := rounded_answer(asked, value, shown):
        return rounded, [*steps, Step((reason,), rounded.statement)]
    statement, worked = (numerals.chain(shown, *each, value=value, final=True) for each in ([], terms))
    result = Result("", Status.DETERMINED, asked, node(value), statement=statement)
    return result, [*steps, Step((reason,), worked)]
