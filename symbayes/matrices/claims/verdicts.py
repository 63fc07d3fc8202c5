"""`prove`: a claim is proved only after it has held on numbers, and is refuted only by numbers."""

from collections.abc import Iterator
from dataclasses import replace

from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.matrices.claims.counterexamples import Search
from symbayes.matrices.claims.equations import equation
from symbayes.matrices.claims.inequalities import inequality
from symbayes.matrices.claims.properties import having
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.questions import is_conditional, with_conditionals, with_definitions
from symbayes.matrices.gradients import has_derivative
from symbayes.matrices.information import Worked
from symbayes.matrices.moments import Moments
from symbayes.matrices.questions import existence, has_moment, worked_out
from symbayes.model.problem import Prove
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Call, Div, Logic, Node, Pow, Rel, call, relation
from symbayes.syntax.walk import literal, mentions, names, walk

_ORDERS = ("<", "<=", ">", ">=", "!=")


def prove(context: Context, goal: Prove) -> Solution:
    heading, steps, conditions = say("Claim: {}", goal.claim), list[Step](), list[Node]()
    failure: NoAnswer | None = None
    for premises, claim in _parts(goal.claim, ()):
        try:
            found = _decided(context.supposing(premises), claim)
        except NoAnswer as reason:
            failure = failure or reason
            continue
        opening = [Step(say("Suppose {}.", listed(premises)))] * bool(premises)
        if found.results[0].status == Status.REFUTED:
            result = replace(found.results[0], name=goal.name, subject=goal.claim)
            return Solution(heading, (result,), (*opening, *found.steps))
        steps += [*opening, *under(premises, found.steps)]
        conditions += found.results[0].conditions
    if failure:
        raise failure
    result = Result(goal.name, Status.PROVED, goal.claim, conditions=tuple(dict.fromkeys(conditions)))
    return Solution(heading, (result,), tuple(steps))


def _parts(claim: Node, premises: tuple[Node, ...]) -> Iterator[tuple[tuple[Node, ...], Node]]:
    """Each relation of two sides or property that the claim asserts, with what it supposes."""
    match claim:
        case Rel(_, ops) if {"=", *_ORDERS}.issuperset(ops):
            yield from ((premises, link) for link in claim.links())
        case Call(name) if name in PROPERTIES:
            yield premises, claim
        case Logic("and", args):
            yield from (part for each in args for part in _parts(each, premises))
        case Logic("implies" | "iff" as op, (first, second)):
            for given, then in [(first, second), (second, first)][: 1 + (op == "iff")]:
                supposed = [*_parts(given, ())]
                if any(own for own, _ in supposed):
                    raise unsolved("Beside vectors, symbayes cannot suppose {}.", given)
                yield from _parts(then, (*premises, *(each for _, each in supposed)))
        case _:
            raise unsolved("With vectors or matrices, symbayes proves equations, inequalities and properties.")


def _worked(context: Context, side: Node) -> Worked:
    if not (context.model.laws and is_conditional(side)):
        return worked_out(context, side)
    found = with_conditionals(context, side)
    return with_definitions(context, found.formula), [*found.steps], found.conditions


def _decided(context: Context, claim: Node) -> Solution:
    try:
        sides = [_worked(context, side) for side in claim.children()]
    except NoAnswer:
        is_plain = not (context.model.laws or has_derivative(claim))  # a difference quotient does not see a kink
        if is_plain and (refutation := Search(context, claim, claim, ()).refutation()):
            return refutation
        raise
    found = iter(sides)
    worked = claim.map(lambda _: next(found)[0])
    steps = [*dict.fromkeys(step for _, own, _ in sides for step in own)]
    algebra, needs = Moments(context).algebra, [each for _, _, own in sides for each in own]
    divisors = (part.bottom for part in walk(claim) if isinstance(part, Div))  # which the working may have cancelled
    needs += (relation(each, "!=", 0) for each in divisors if _is_constant(context, each))
    conditions = _conditions(algebra, worked, needs)
    search = Search(context, claim, worked, (*conditions, *existence(context, claim)), steps)
    proof = None if search.fails_in_general else _proof(algebra.assuming(*conditions), worked)
    if proof is None and (refutation := search.refutation()):
        return refutation
    if needed := search.unmet():
        raise unsolved("The claim needs that {}, and symbayes found no such matrices of unequal sizes.", listed(needed))
    if proof is None:
        raise unsolved("symbayes found neither a proof nor a counterexample.")
    return Solution((), (Result("", Status.PROVED, claim, conditions=conditions),), under(conditions, (*steps, *proof)))


def _is_constant(context: Context, formula: Node) -> bool:
    return not (has_moment(formula) or has_derivative(formula) or mentions(formula, context.model.random))


def _conditions(algebra: MatrixAlgebra, claim: Node, needs: list[Node]) -> tuple[Node, ...]:
    """That the claim's inverses, quotients and logarithms exist, where that does not follow."""
    for part in reversed([*walk(claim)]):
        match part:
            case Div(_, bottom) if names(bottom):
                needs.append(relation(bottom, "!=", 0))
            case Pow(base, exponent) if (literal(exponent) or 0) < 0 and names(base):
                needs.append(relation(base, "!=", 0))
            case Call("log", (inside,)) if algebra.shapes.of(inside).is_scalar and names(inside):
                needs.append(relation(inside, ">", 0))
    kept: list[Node] = []
    for each in dict.fromkeys(needs):
        if isinstance(each, Call) and algebra.shapes.of(each.args[0]).is_scalar and each.name == "invertible":
            each = relation(each.args[0], "!=", 0)
        elif isinstance(each, Rel) and each.ops == ("!=",) and isinstance(own := each.terms[0], Call):
            each = call("invertible", *own.args) if own.name == "det" else each
        if not algebra.assuming(*kept).follows(each):
            kept.append(each)
    return tuple(kept)


def _proof(algebra: MatrixAlgebra, claim: Node) -> list[Step] | None:
    if isinstance(claim, Call):
        return having(algebra, claim)
    assert isinstance(claim, Rel)
    return equation(algebra, *claim.terms) if claim.ops == ("=",) else inequality(algebra, claim)
