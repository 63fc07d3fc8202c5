"""Claims that a formula has a law, or that some formulas are independent.

They are proved by deriving the law, and refuted by a moment or a probability that would follow from them.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, combinations, product
from typing import TypeAlias

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.algebra.signs import Facts, facts_in
from symbayes.derivation.context import Context, context_of
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Cue, Step
from symbayes.distributions.comparison import same_law
from symbayes.distributions.integration import expectation
from symbayes.distributions.space import as_quantity
from symbayes.model.continuity import continuous_variables, discrete_variables
from symbayes.model.families.claimed import in_letter, readings_of
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.families.tables import rows_of
from symbayes.model.letters import unused
from symbayes.model.problem import Problem, Prove
from symbayes.model.questions import is_about_model
from symbayes.model.symbols import Role
from symbayes.proofs.closed_forms import Ask, by_values
from symbayes.proofs.prover import UNDECIDED, unsolved, verdict
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ZERO, Call, Logic, Name, Node, Operator, Rel, call, equal, multiply, node, relation
from symbayes.syntax.walk import names, substitute

Consequences: TypeAlias = Callable[[Operator, Law, Context], Iterable[Node]]

_POINTS = tuple(node(Fraction(k, 2)) for k in (2, 0, 1, 4, -2))
_POWERS = ((1, 1), (2, 1), (1, 2), (2, 2))


def is_about_laws(claim: Node) -> bool:
    return isinstance(claim, Operator) or (isinstance(claim, Rel) and claim.ops == ("~",))


def by_laws(problem: Problem, goal: Prove, ask: Ask, settle: Callable[[Node], Solution]) -> Solution:
    """`settle` proves or refutes any other claim beside the problem's statements."""
    match goal.claim:
        case Rel((Operator() as subject, Call() as written), _):
            return has_law(problem, goal, subject, written, ask, _consequences_of_law)
    assert isinstance(goal.claim, Operator)
    return _independent(problem, goal, goal.claim, ask, settle)


def has_law(
    problem: Problem, goal: Prove, subject: Operator, written: Call, ask: Ask, implied: Consequences
) -> Solution:
    """`subject` asks for a law or a limit, and `implied` gives what would follow from the claim."""
    found = ask(subject, {})
    (result,) = found.results
    context = context_of(problem)
    known = {*names(*(part for law in problem.laws for part in (law.subject, law.written)), *problem.facts, subject)}
    variable = result.law.variable if result.law else context.fresh("t", "u")
    written = in_letter(written.map(problem.defined), variable, known)
    claimed, *others = readings_of(written, (variable,), problem.laws)
    facts = context.facts.plus(fact for each in result.conditions for fact in facts_in(each))

    def is_right(law: Law) -> bool:
        with suppress(Unworkable):
            return result.law is not None and same_law(result.law, law, facts)
        return False

    if others:
        goal = replace(goal, claim=substitute(goal.claim, {list(goal.claim.children())[-1]: claimed.written}))
    if is_right(claimed):
        end = Step(say("That is the law that is claimed."), goal.claim, result.conditions, cue=Cue.ANNOUNCES)
        return verdict(goal, Status.PROVED, [*found.steps, end], conditions=result.conditions)
    if others and (result.law is None or any(map(is_right, others))):
        build_law(written, (variable,))  # which asks what its arguments mean
    consequences = implied(subject, claimed, context)
    remark = (
        say("In fact {}.", result.statement)
        if result.statement and result.law and result.law.is_named and not result.conditions
        else ()
    )
    return refuted_by(problem, goal, consequences, ask, remark) or left_open(goal, found)


def _consequences_of_law(subject: Operator, claimed: Law, context: Context) -> Iterator[Node]:
    (formula,), x = subject.args, claimed.variable
    facts = context.facts.plus(Facts.of(claimed.ranges).all)
    moments = (("E", formula**k, x**k) for k in (1, 2, 3, 4))
    chances = (("P", relation(formula, "<=", point), relation(x, "<=", point)) for point in _POINTS)
    for name, asked, own in (*moments, *chances):
        with suppress(Unworkable, Diverges):
            found = expectation(as_quantity(own), claimed, facts)
            if not found.conditions:
                yield equal(Operator(name, (asked,), subject.given), context.neat(found.value, facts))


def _cells(problem: Problem, claim: Operator) -> Iterator[Node]:
    """That a cell of a joint table is the product of its margins, for a few cells, the empty ones first."""
    for law in (each for each in problem.laws if each.variables == claim.args and not claim.given):
        for cell, _ in sorted(rows_of(law), key=lambda row: row[1] != ZERO)[:3]:
            events = tuple(map(equal, law.variables, cell))
            yield equal(Operator("P", events), multiply(Operator("P", (each,)) for each in events))


def _independent(
    problem: Problem, goal: Prove, claim: Operator, ask: Ask, settle: Callable[[Node], Solution]
) -> Solution:
    table = problem.symbols
    involved = table.ancestors(table.random_in(problem.defined(claim)))
    has_laws = bool(involved) and all(table[name].law for name in involved)
    if not (has_laws or is_about_model(problem.defined(claim))):
        return _by_definition(problem, goal, claim, settle)
    found = ask(claim, {})
    (result,) = found.results
    if result.status == Status.DETERMINED:
        return verdict(goal, Status.PROVED, found.steps, conditions=result.conditions)

    def product_rule(name: str, first: Node, second: Node) -> Node:
        both = (first * second,) if name == "E" else (first, second)
        return equal(
            *(Operator(name, both, claim.given),),
            multiply(Operator(name, (each,), claim.given) for each in (first, second)),
        )

    members = [
        call("indicator", each) if isinstance(problem.defined(each), Rel | Logic) else each for each in claim.args
    ]
    pairs = list(combinations(members, 2))
    moments = (product_rule("E", u**j, v**k) for j, k in _POWERS for u, v in pairs)
    chances = (
        product_rule("P", relation(u, "<=", a), relation(v, "<=", b))
        for a, b in product(_POINTS[:3], repeat=2)
        for u, v in pairs
    )
    whole = equal(
        Operator("E", (multiply(members),), claim.given),
        multiply(Operator("E", (each,), claim.given) for each in members),
    )
    rules = (*moments, *[whole] * bool(pairs[1:]), *chances)
    if any(not isinstance(problem.defined(each), Rel | Logic) for each in claim.given):
        rules = tuple(_given(rule, point) for rule in rules[:2] for point in _POINTS[:2])
    return refuted_by(problem, goal, chain(_cells(problem, claim), rules), ask) or left_open(goal, found)


def _given(claim: Node, value: Node) -> Node:
    """With that value for each variable that stands alone after a bar."""
    if not isinstance(claim, Operator):
        return claim.map(lambda part: _given(part, value))
    return replace(
        claim, given=tuple(each if isinstance(each, Rel | Logic) else equal(each, value) for each in claim.given)
    )


def _by_definition(problem: Problem, goal: Prove, claim: Operator, settle: Callable[[Node], Solution]) -> Solution:
    """For events, and variables that have no law: every joint probability is a product.

    Beside a density, a single value may have no probability, so the distribution functions must factorise.
    """
    taken, has_density = set(problem.order), bool(continuous_variables(problem, claim))

    def event(member: Node, is_given: bool = False) -> Node:
        meaning = problem.defined(member)
        if isinstance(meaning, Rel | Logic) or (
            isinstance(meaning, Name) and problem.symbols[meaning.id].role == Role.EVENT
        ):
            return member
        has_masses = not has_density or {*problem.symbols.random_in(meaning)} <= discrete_variables(problem)
        if is_given and not has_masses:
            return member
        taken.add(letter := unused((*(name[0].lower() for name in names(member)[:1]), "u", "v", "w"), taken))
        return relation(member, "=" if has_masses else "<=", Name(letter))

    events, given = list(map(event, claim.args)), tuple(event(each, is_given=True) for each in claim.given)
    groups = (group for size in range(2, len(events) + 1) for group in combinations(events, size))
    rules = tuple(
        equal(Operator("P", group, given), multiply(Operator("P", (each,), given) for each in group))
        for group in groups
    )
    found = settle(meaning := Logic("and", rules) if rules[1:] else rules[0])
    results = tuple(replace(each, name=goal.name, subject=claim) for each in found.results)
    steps = (Step(say("By definition, the claim is that {}.", meaning)), *found.steps)
    return replace(found, heading=say("Claim: {}", claim), results=results, steps=steps)


def refuted_by(
    problem: Problem, goal: Prove, consequences: Iterable[Node], ask: Ask, remark: Prose = ()
) -> Solution | None:
    for consequence in consequences:
        found = by_values(problem, Prove(consequence, goal.name), ask)
        if (result := found.results[0]).status == Status.REFUTED:
            reason = say("The claim would give {}.", consequence)
            steps = [Step(reason), *found.steps]
            return verdict(
                goal,
                Status.REFUTED,
                steps,
                say("{} {}", reason, remark) if remark else reason,
                counterexample=result.counterexample,
            )
    return None


def left_open(goal: Prove, found: Solution) -> Solution:
    (result,) = found.results
    if result.status == Status.INCONSISTENT:
        return verdict(goal, result.status, found.steps, result.reason)
    return unsolved(goal, say("{} {}", UNDECIDED, result.reason) if result.reason else UNDECIDED, found.steps)
