"""Claims that a formula tends to a constant or to a law.

They are proved by deriving the limit, and refuted by the limit of a probability that would follow from them.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from symbayes.algebra.equality import provably_equal
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.signs import Facts, facts_in
from symbayes.derivation.context import Context, context_of
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.integration import expectation
from symbayes.distributions.space import as_quantity
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.families.law import Law
from symbayes.model.problem import Problem, Prove
from symbayes.proofs.closed_forms import Ask, by_values
from symbayes.proofs.law_claims import has_law, left_open, refuted_by
from symbayes.proofs.prover import unsolved, verdict
from symbayes.syntax.prose import say
from symbayes.syntax.tree import INFINITY, ONE, ZERO, Call, Node, Operator, Rel, equal, node, relation
from symbayes.syntax.walk import has_operator, names

_POINTS = tuple(node(Fraction(k, 2)) for k in (1, -1, 3, 7))  # at which no law on the whole numbers jumps
_MARGINS = (ONE, node(Fraction(1, 100)))


def by_limits(problem: Problem, goal: Prove, ask: Ask) -> Solution:
    if not (isinstance(goal.claim, Rel) and goal.claim.ops == ("→",)):
        return by_values(problem, goal, ask)
    subject, target = goal.claim.children()
    assert isinstance(subject, Operator)
    (formula,), meaning = subject.args, problem.defined(target)
    if isinstance(target, Call) and target.name in SPELLINGS.values():
        return has_law(problem, goal, subject, target, ask, _consequences_of_law)
    if {"n", *names(*(span.high for span in problem.scope.samples.values()))} & {*names(meaning)}:
        return unsolved(
            goal, say("A limit cannot change with the sample size. Claim that {} tends to 0.", formula - target)
        )
    if meaning in (INFINITY, -INFINITY):
        bound = context_of(problem).fresh("c", "b", "k")
        return _proved_by(problem, goal, _chance(formula, ">" if meaning == INFINITY else "<", bound, ONE), ask)
    if not has_operator(meaning) and problem.symbols.random_in(meaning):
        found = _proved_by(problem, goal, equal(Operator("Limit", (formula - target,)), ZERO), ask)
        reason = say(
            "{} was not shown to tend to 0. For a limit in law, type the family after the arrow.", formula - target
        )
        return found if found.results[0].status == Status.PROVED else unsolved(goal, reason)
    found = ask(subject, {})
    (result,) = found.results
    if result.status == Status.DETERMINED and not result.law:
        return _proved_by(problem, goal, equal(subject, target), ask)
    sides = ((target + margin, ONE) for margin in _MARGINS), ((target - margin, ZERO) for margin in _MARGINS)
    chances = [_chance(formula, "<=", *each) for pair in zip(*sides, strict=True) for each in pair]
    remark = say("In fact {}.", result.statement) if result.statement else result.reason
    is_known = result.status in (Status.DETERMINED, Status.UNDEFINED)
    return (is_known and refuted_by(problem, goal, chances, ask, remark)) or left_open(goal, found)


def _chance(formula: Node, op: str, point: Node, value: Node) -> Node:
    return equal(Operator("Limit", (Operator("P", (relation(formula, op, point),)),)), value)


def _proved_by(problem: Problem, goal: Prove, equation: Node, ask: Ask) -> Solution:
    """By an equation that says the same. It is proved under the conditions of the limit that was found."""
    subject, target = equation.children()
    found = ask(subject, {})
    (result,), context = found.results, context_of(problem)
    if result.status != Status.DETERMINED or result.formula is None or result.law:
        return left_open(goal, found)
    steps, conditions = list(found.steps), result.conditions
    if has_operator(value := problem.defined(target)):
        other = ask(target, {})
        if other.results[0].formula is None or other.results[0].status != Status.DETERMINED:
            return left_open(goal, other)
        value = other.results[0].formula
        steps, conditions = [*steps, *other.steps], (*conditions, *other.results[0].conditions)
    facts = context.sampling_facts.plus(fact for each in conditions for fact in facts_in(each))
    if provably_equal(result.formula, value, facts):
        end = Step(say("That is the limit that is claimed."), goal.claim, conditions, cue=Cue.ANNOUNCES)
        return verdict(goal, Status.PROVED, [*steps, end], conditions=conditions)
    return refuted_by(problem, goal, [equation], ask) or left_open(goal, found)


def _consequences_of_law(subject: Operator, claimed: Law, context: Context) -> Iterator[Node]:
    facts = context.facts.plus(Facts.of(claimed.ranges).all)
    centres = [each for slot, each in claimed.parameters.items() if slot in ("mu", "loc") and names(each)]
    for point in (*(each + 1 for each in centres), *_POINTS):
        with suppress(Unworkable, Diverges):
            found = expectation(as_quantity(relation(claimed.variable, "<=", point)), claimed, facts)
            if not found.conditions and point not in claimed.listed(claimed.variable):
                yield _chance(subject.args[0], "<=", point, context.neat(found.value, facts))
