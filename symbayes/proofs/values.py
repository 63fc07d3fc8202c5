"""Settles a claim by finding the value of each side, so that `prove` accepts whatever `find` can work out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import TypeAlias

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import Facts, follows
from symbayes.derivation.result import Counterexample, Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.model.premises import Kind
from symbayes.model.problem import Problem, Prove
from symbayes.model.questions import is_about_model
from symbayes.model.trials import is_about_numbers, trials
from symbayes.proofs.counterexamples import false_link
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import Environment, Undefined, as_node, holds, value
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import COMPARISONS
from symbayes.syntax.tree import Name, Node, Rel, equal
from symbayes.syntax.walk import has_operator, names, substitute, without_aliases

Ask: TypeAlias = Callable[[Node, dict[str, Node]], Solution]  # `find` a formula, with values put in for some names

_TRIALS = 12


def by_values(problem: Problem, goal: Prove, ask: Ask) -> Solution:
    """It heeds every statement, because `find` has answered for each side only if it did."""
    result, steps = _Comparison(problem, goal, ask).verdict()
    return Solution(say("Claim: {}", goal.claim), (result,), tuple(steps), heeded=frozenset(Kind))


class _Comparison:
    def __init__(self, problem: Problem, goal: Prove, ask: Ask) -> None:
        self.problem, self.goal, self.ask = problem, goal, ask
        self.parts = conjuncts(goal.claim)
        self.links = [link for part in self.parts if isinstance(part, Rel) for link in part.links()]
        self.steps: list[Step] = []
        self.conditions: list[Node] = []

    def verdict(self) -> tuple[Result, list[Step]]:
        result = Result(self.goal.name, Status.UNSOLVED, self.goal.claim)
        unsettled = say("Neither a proof nor a counterexample was found.")
        sides = dict.fromkeys(side for link in self.links for side in link.terms)
        is_plain = all(isinstance(part, Rel) and set(part.ops) <= COMPARISONS.keys() for part in self.parts)
        if not is_plain or not (self.problem.data or any(map(self.needs_finding, sides))):
            return replace(result, reason=unsettled), [Step(unsettled)]
        values: dict[Node, Node] = {}
        for side in filter(self.needs_finding, sides):
            found = self.ask(side, {})
            (answer,) = found.results
            if answer.status != Status.DETERMINED or answer.formula is None:
                status = Status.INCONSISTENT if answer.status == Status.INCONSISTENT else Status.UNSOLVED
                reason = say("{} was not found. {}", side, answer.reason) if answer.reason else unsettled
                return replace(result, status=status, reason=reason), [Step(reason)]
            values[side] = without_aliases(answer.formula)
            self.steps += found.steps
            self.conditions += answer.conditions
        closed = [link.map(lambda side: values.get(side, self.problem.defined(side))) for link in self.links]
        if self.problem.symbols.random.intersection(names(*closed)) - self.problem.data.keys():
            return replace(result, reason=unsettled), [*self.steps, Step(unsettled)]
        if example := self.counterexample(closed):
            return replace(result, status=Status.REFUTED, counterexample=example), self.steps
        if all(map(self.is_shown, closed)):
            return replace(result, status=Status.PROVED), [*self.steps, self.conclusion()]
        return replace(result, reason=unsettled), [*self.steps, Step(unsettled)]

    def needs_finding(self, side: Node) -> bool:
        """A symbol needs it too if the stated probabilities may fix it."""
        side = self.problem.defined(side)
        stated = names(*filter(has_operator, self.problem.facts))
        is_fixed = bool(names(side)) and set(names(side)) <= set(stated) - self.problem.symbols.random
        return has_operator(side) or is_about_model(side) or is_fixed

    def environments(self, closed: Sequence[Rel]) -> list[Environment]:
        found = trials(self.problem, self.conditions, fixed=self.problem.data, also=names(*closed))
        return list(islice(found, _TRIALS if set(names(*closed)) - self.problem.data.keys() else 1))

    def counterexample(self, closed: Sequence[Rel]) -> Counterexample | None:
        for env in self.environments(closed):
            for link, claim in zip(self.links, closed, strict=True):
                try:
                    failure = false_link(claim, env)
                except Undefined:
                    continue
                taken = {name: as_node(env.values[name]) for name in names(claim) if name in env.values}
                if failure and self.allows(
                    {name: each for name, each in taken.items() if name not in self.problem.data}
                ):
                    left, right = map(as_node, failure[1:])
                    given = tuple(equal(Name(name), each) for name, each in taken.items())
                    opening = say("Take {}. ", listed(given)) if given else ()
                    self.steps.append(
                        Step(say("{}But {} is false, and so is the claim.", opening, Rel((left, right), link.ops)))
                    )
                    return Counterexample(tuple((Name(name), each) for name, each in taken.items()), left, right)
        return None

    def allows(self, values: dict[str, Node]) -> bool:
        """Whether the statements can hold with these values, which the stated probabilities may not let them."""
        if not values or not any(map(has_operator, self.problem.facts)):
            return True
        known: dict[Node, Node] = {Name(name): each for name, each in values.items()}
        sides = (side for link in self.links for side in link.terms if has_operator(self.problem.defined(side)))
        answers = [self.ask(substitute(side, known), values).results[0] for side in sides]
        return bool(answers) and all(each.status == Status.DETERMINED for each in answers)

    def is_shown(self, claim: Rel) -> bool:
        """In general, and wherever the statements allow; or else exactly, on the problem's own data."""
        problem = self.problem
        stated = (*problem.facts, *(each for law in problem.laws for each in law.ranges))
        facts = Facts.of(
            (each for each in stated if is_about_numbers(each, problem.symbols.random)), problem.scope.samples.values()
        )
        left, right = map(to_sympy, claim.terms)
        is_true = provably_equal(left, right, facts) if claim.ops == ("=",) else follows(claim, facts)
        if is_true and all(follows(each, facts) for each in self.conditions):
            return True
        if not problem.data.keys() >= set(names(claim, *self.conditions)):
            return False
        env = Environment(problem.data)
        try:
            is_exact = all(isinstance(value(side, env), Fraction) for side in claim.terms)
            return (is_true or is_exact or claim.ops[0] in "<>") and all(
                holds(each, env) for each in (claim, *self.conditions)
            )
        except Undefined:
            return False

    def conclusion(self) -> Step:
        given = tuple(equal(Name(name), as_node(each, 40)) for name, each in self.problem.data.items())
        (step,) = under(given, [Step(say("So the claim holds{}.", " on the data" * bool(given)), self.goal.claim)])
        return step
