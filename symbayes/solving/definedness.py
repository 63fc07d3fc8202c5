"""Finds outcomes at which a query has no value though algebra hides that, as X = 0 for E[X²/X] or P(ln X < 1)."""

from collections.abc import Callable, Iterator

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import facts_in
from symbayes.derivation.result import Result, Status
from symbayes.model.problem import Problem
from symbayes.syntax.chances import conjuncts, negated
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ZERO, Call, Choice, Div, Logic, Mul, Node, Operator, Pow, Reduction, Rel, relation
from symbayes.syntax.walk import has_operator, literal, walk


def hidden_gap(problem: Problem, asked: Node, find: Callable[[Node], Result]) -> Prose | None:
    """Says where it has no value, if `find` gives those outcomes a probability other than 0."""
    for operator in (part for part in walk(problem.defined(asked)) if isinstance(part, Operator)):
        parts, given = conjuncts(*operator.args, *operator.given), conjuncts(*operator.given)
        for need in dict.fromkeys(each for part in parts for each in _hidden_needs(part)):
            if not _may_fail(need, problem):
                continue
            beside = given if any(need in _needs(part) for part in given) else parts
            guards = (part for part in beside if isinstance(part, Rel | Logic) and need not in _needs(part))
            found = find(Operator("P", (negated(need), *guards)))
            if found.status == Status.DETERMINED and found.formula and literal(found.formula) != 0:
                return say(
                    "{} has no value where {}, which can happen. Put {} after a bar.", operator, negated(need), need
                )
    return None


def _may_fail(need: Rel, problem: Problem) -> bool:
    """A continuous formula misses any one value."""
    laws = [problem.symbols[name].law for name in problem.symbols.random_in(need)]
    return bool(laws) and (need.ops != ("!=",) or any(law is None or law.discrete for law in laws))


def _hidden_needs(formula: Node) -> list[Rel]:
    """The engines see what a simplified formula still needs, but solve a comparison as if it needed nothing."""
    needs = [need for need in _needs(formula) if not has_operator(need)]
    if not needs or isinstance(formula, Rel | Logic):
        return needs
    seen = {fact.expr for fact in domain_of(to_sympy(formula))}
    return [need for need in needs if any(fact.expr not in seen for fact in facts_in(need))]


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
