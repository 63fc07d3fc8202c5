"""Turns each statement about the unknowns into constraints that say exactly the same, or refuses it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, product
from typing import NamedTuple, TypeAlias

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.derivatives import poles
from symbayes.algebra.factoring import factors
from symbayes.algebra.signs import Fact, facts_in
from symbayes.errors import SymbayesError
from symbayes.estimation.context import EstimationContext, Stuck
from symbayes.estimation.region import is_linear
from symbayes.syntax.chances import negated
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import COMPARISONS, elementary
from symbayes.syntax.tree import Call, Group, Logic, Node, Rel, equal

Case: TypeAlias = tuple[Fact, ...]  # constraints that hold together


class Disjunction(NamedTuple):
    """A statement that is true exactly when one of its cases holds."""

    statement: Node
    cases: list[Case]


def cannot_impose(*statements: Node) -> Stuck:
    return Stuck(say("symbayes cannot maximise under the assumption {}.", listed(statements)))


def constraints_of(
    statements: Iterable[Node], context: EstimationContext
) -> tuple[list[Fact], dict[Expr, tuple[Expr, ...]], list[Disjunction]]:
    """The constraints that always hold, the finite ranges of unknowns, and the other statements with several cases."""
    constraints: list[Fact] = []
    ranges, disjunctions = {}, []
    for statement in statements:
        cases = _cases_of(statement, context)
        if len(cases) == 1:
            constraints += cases[0]
        elif (finite := _finite_range(cases, context)) and finite[0] not in ranges:
            unknown, values = finite
            ranges[unknown] = values
            if all(value.is_Rational for value in values):  # the ends add nothing, but they settle signs
                constraints += [Fact(unknown - min(values), ">="), Fact(max(values) - unknown, ">=")]
        else:
            disjunctions.append(Disjunction(statement, cases))
    return constraints, ranges, disjunctions


def _finite_range(cases: list[Case], context: EstimationContext) -> tuple[Expr, tuple[Expr, ...]] | None:
    """An unknown and its values, if all that each case does is to give it one."""
    if cases and all(len(case) == 1 and case[0].op == "=" for case in cases):
        for unknown in context.unknowns:
            values = tuple(dict.fromkeys(unknown - equation.expr for (equation,) in cases))
            if all(symbols_of(value).isdisjoint(context.unknowns) for value in values):
                return unknown, values
    return None


def _cases_of(statement: Node, context: EstimationContext) -> list[Case]:
    def cases(part: Node, true: bool) -> list[Case]:
        match part:
            case Logic("not", (inner,)):
                return cases(inner, not true)
            case Logic("implies", (premise, conclusion)):
                return cases(Logic("or", (negated(premise), conclusion)), true)
            case Logic("and" | "or" as op, parts):
                each = [cases(inner, true) for inner in parts]
                return list(chain(*each)) if (op == "or") == true else [sum(chosen, ()) for chosen in product(*each)]
            case Rel((member, Group("{}", values)), ("in",)):
                return cases(Logic("or", tuple(equal(member, value) for value in values)), true)
            case Rel(_, ops) if ops == ("in",) or ops[1:]:
                return cases(Logic("and", tuple(elementary(part))), true)
            case Rel(_, (op,)) if op in COMPARISONS and not true:
                return cases(negated(part), True)
            case Rel(_, ("<" | "<=" | ">" | ">=" | "!=" | "=",)) | Call("integer") if true:
                found = [replace(each, expr=context.numbers_in(each.expr)) for each in facts_in(part, context.convert)]
                if found and found[0].op == "=":
                    return _solutions_of(found[0], context)
                stated = filter(context.is_assumed, found)  # a statement with no value is not true
                return [(*found, *(replace(fact, expr=pole, op="!=") for fact in stated for pole in poles(fact.expr)))]
        raise cannot_impose(statement)

    found = cases(statement, True)
    if found[1:] and any(context.varies(fact.expr) for case in found for fact in case):
        raise cannot_impose(statement)  # each observation could be in a case of its own
    return found


def _solutions_of(equation: Fact, context: EstimationContext) -> list[Case]:
    """A curved equation has a case for each of its roots, or else for each of its factors."""
    if is_linear(equation.expr, context.unknowns):
        return [(equation,)]
    scale, found = factors(equation.expr)
    if scale == 0:
        return [()]
    if (roots := intervals_of(equation)) is not None:
        return roots
    above = [factor for factor, power in found if power > 0]
    defined = [replace(equation, expr=factor, op="!=") for factor, power in found if power < 0]
    return [(replace(equation, expr=factor), *defined) for factor in above]


def intervals_of(fact: Fact) -> list[Case] | None:
    """The points and intervals that solve a relation in one symbol. None if they have no closed form."""
    from symbayes.algebra.regions.line import pieces, real_roots  # late, since it is slow to import

    x, *others = symbols_of(fact.expr)
    is_rational = fact.expr.replace(sympy.Abs, lambda inner: inner).is_rational_function(x)
    if others or fact.expr.has(Aggregate) or not (is_rational or fact.op == "="):
        return None
    try:
        if fact.op == "=":
            found = [(root, root) for root in real_roots(fact.expr, x)]
        else:
            found = pieces(x, [fact.expr], [fact.expr] * (fact.op == ">"))
    except SymbayesError:
        return None
    if any(end.has(sympy.CRootOf) for piece in found for end in piece):
        return None
    spans = [piece for piece in found if piece[0] != piece[1]]
    cases: list[Case] = [(Fact(x - end, "="),) for end, other in found if end == other and end not in chain(*spans)]
    for span in spans:
        ends = (pair for pair in zip((1, -1), span, strict=True) if pair[1].is_finite)
        cases.append(tuple(Fact(side * (x - end), ">=" if (end, end) in found else ">") for side, end in ends))
    return cases
