"""Finds outcomes at which a goal has no meaning: a law's argument is out of range, or a formula has no value.

The engines' algebra would hide them, as it does X = 0 in E[X²/X] and X < 0 in P(ln X < 1).
"""

from collections.abc import Callable, Iterator

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import Facts, facts_in, follows
from symbayes.derivation.builder import undefined, unsolved
from symbayes.derivation.result import Result, Status
from symbayes.model.problem import Goal, Problem, asked_in
from symbayes.model.questions import is_about_model
from symbayes.syntax.chances import conjuncts, negated
from symbayes.syntax.evaluation import as_node
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import (
    ZERO,
    Call,
    Choice,
    Div,
    Logic,
    Mul,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    equal,
    relation,
)
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import has_operator, literal, mentions, names, walk

Ask = Callable[[Node], Result]  # what `find` gives for a formula

_FEW_LAWS = 30  # of more, only those of a need's own variables are consulted


def require_meaning(problem: Problem, goal: Goal, find: Ask) -> None:
    """Raises NoAnswer, with the outcomes at fault."""
    asked = list(map(problem.defined, asked_in(goal)))
    operators = [part for formula in asked for part in walk(formula) if isinstance(part, Operator)]
    # Data rule out the parameters at which their law fails, so an inference needs no more.
    observed = (*problem.model.observed, *DATA) if problem.model else ()
    if not any(map(is_about_model, asked)) and not any(
        mentions(each, observed) for part in operators for each in part.given
    ):
        _require_ranges(problem, find)
    in_limits = {
        part for each in operators if each.name == "Limit" for part in walk(each)
    }  # which rare outcomes leave alone
    for operator in (each for each in operators if each not in in_limits):
        _require_values(problem, operator, find)


def _require_ranges(problem: Problem, find: Ask) -> None:
    table = problem.symbols
    for law in table.laws:
        for need in law.ranges:
            has_laws = [table[name].law for name in table.random_in(need) if name not in law.names]
            if has_laws and all(has_laws) and not _is_sure(need, problem):
                # Beside a sample, `find` would cut the prior down first.
                found = None if problem.model or law.span else find(Operator("P", (negated(need),)))
                if not found or (found.status != Status.INCONSISTENT and (found.conditions or found.formula != ZERO)):
                    reason = "The law of {} needs {}, which may fail. To cut a prior down to that, add assume {}."
                    raise unsolved(reason, law.subject, need, need)


def _require_values(problem: Problem, operator: Operator, find: Ask) -> None:
    parts, given = conjuncts(*operator.args, *operator.given), conjuncts(*operator.given)
    is_solved = operator.name in ("Law", "independent")
    for part in parts:
        for need in (each for each in _unseen_needs(part, is_solved or part in given) if not _is_sure(each, problem)):
            beside = (each for each in (given if part in given else parts) if isinstance(each, Rel | Logic))
            found = find(Operator("P", (negated(need), *(each for each in beside if not any(_needs(each))))))
            if found.status == Status.UNSOLVED and need.ops == ("!=",):
                raise unsolved("{} has no value where {}, which was not ruled out.", operator, negated(need))
            if found.status == Status.DETERMINED and found.formula not in (None, ZERO):
                # An event may be meant to fail there, and an odd root to be the real one.
                is_open = any(isinstance(each, Rel | Pow | Div) for each in walk(part))
                reason = "{} has no value where {}, which can happen. Put {} after a bar."
                raise (unsolved if is_open else undefined)(reason, operator, negated(need), need)


def _is_sure(need: Node, problem: Problem) -> bool:
    """By the laws' supports alone. A continuous formula misses any one value, and a name with no law is left alone."""
    table = problem.symbols
    laws = [table[name].law for name in table.random_in(need)]
    if not laws or not all(laws):
        return True
    has_steps = any(
        isinstance(each, Call) and each.name in ("floor", "ceil", "sign", "indicator") for each in walk(need)
    )
    is_continuous = not (has_steps or any(law and law.discrete for law in laws))
    if is_continuous and isinstance(need, Rel) and need.ops == ("!=",):
        return True
    known = [each for each in problem.facts if not has_operator(each)]
    known += [equal(Name(name), as_node(each)) for name, each in problem.data.items() if name not in table.random]
    near = set(names(need, *known)) if table.laws[_FEW_LAWS:] else None
    for law in (each for each in table.laws if near is None or not near.isdisjoint(each.names)):
        known += [*law.support, *(each for each in law.ranges if not table.random_in(each))]
        known += law.wholeness
    return follows(closed(need) if is_continuous else need, Facts.of(known, problem.scope.samples.values()))


def _unseen_needs(formula: Node, is_solved: bool) -> Iterator[Rel]:
    """The engines see a pole that a simplified formula still has. They solve a comparison as if it needed nothing."""
    needs = [need for need in dict.fromkeys(_needs(formula)) if not has_operator(need)]
    is_event = is_solved or isinstance(formula, Rel | Logic)
    poles = {fact.expr for fact in domain_of(to_sympy(formula))} if needs and not is_event else set()
    for need in needs:
        if any(fact.expr not in poles for fact in facts_in(need)):
            yield need
        elif need.ops != ("!=",):
            yield Rel(need.terms, (">=",))


def _needs(formula: Node) -> Iterator[Rel]:
    """What a formula needs to have a value. Cases and indicators guard their own parts."""
    match formula:
        case Choice() | Reduction() | Operator():
            return
        case Mul(factors) if any(isinstance(each, Call) and each.name == "indicator" for each in factors):
            return
        case Div(_, denominator) if literal(denominator) is None:
            yield relation(denominator, "!=", ZERO)
        case Call("log" | "sqrt" as name, (argument,)):
            yield relation(argument, ">" if name == "log" else ">=", ZERO)
        case Pow(base, exponent) if (power := literal(exponent)) and (power < 0 or power.denominator > 1):
            yield relation(base, "!=" if power.denominator == 1 else ">=", ZERO)
    for part in formula.children():
        yield from _needs(part)
