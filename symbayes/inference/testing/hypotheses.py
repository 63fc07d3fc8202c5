"""A null hypothesis and its alternative, checked against the model and against each other."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import sympy

from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import fact_of, tidy
from symbayes.algebra.roots import branches, domain_of
from symbayes.algebra.signs import Fact, facts_in, holds, sign
from symbayes.derivation.builder import Builder, unsolved
from symbayes.derivation.context import Context
from symbayes.errors import SymbayesError
from symbayes.inference.monotone_maps import direction
from symbayes.syntax.chances import conjuncts, negated
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Group, Logic, Node, Rel, equal
from symbayes.syntax.walk import mentions

Restriction: TypeAlias = dict[Expr, Expr]  # some of the unknowns, each in terms of the others

_SIDES = {"<": -1, "<=": -1, "=": 0, "!=": 0, ">=": 1, ">": 1}


@dataclass(frozen=True, slots=True)
class Hypotheses:
    """The `equations` are the null hypothesis or, where that is an inequality, its boundary."""

    null: Node
    alternative: Node
    equations: tuple[Rel, ...]
    at_null: Restriction
    freedom: int  # how many unknowns the equations fix
    side: int = 0  # the sign of the gap under the alternative, if it has one
    at_alternative: Restriction | None = None  # where that is a point

    @property
    def gap(self) -> Expr:
        """The left side of the one equation, less its right."""
        return gap_of(self.equations[0])

    def are_simple(self, context: Context) -> bool:
        """Whether each of the two fixes every unknown."""
        is_point = all(isinstance(each, Rel) and set(each.ops) == {"="} for each in conjuncts(self.null))
        return is_point and self.at_alternative is not None and len(self.at_null) == len(context.model.unknowns)


def gap_of(relation: Rel) -> Expr:
    return to_sympy(relation.terms[0] - relation.terms[1])


def unknowns_in(context: Context, expr: Expr) -> list[Expr]:
    return [x for x in map(symbol, context.model.unknown_names) if x in symbols_of(expr)]


def hypotheses_of(work: Builder, typed: Node) -> Hypotheses:
    """With no `vs`, the alternative is all the rest."""
    typed = work.context.problem.defined(typed)
    null, alternative = typed.args if isinstance(typed, Logic) and typed.op == "vs" else (typed, negated(typed))
    parts = relations_in(work, null)
    if parts is None or (parts[1:] and any(each.ops != ("=",) for each in parts)) or parts[0].ops == ("!=",):
        raise unsolved("A test is worked out where the null hypothesis is equations, or one inequality.")
    equations = tuple(equal(*each.terms) for each in parts)
    at_null, freedom = restriction(work, equations, null)
    if freedom > 1 or parts[1:]:
        point = _joint_alternative(work, null, alternative, at_null)
        return Hypotheses(null, alternative, equations, at_null, freedom, at_alternative=point)
    match relations_in(work, alternative):
        case [other]:
            side, point = _side(work, parts[0], other)
        case _ if _is_both_sides(alternative, parts[0]):
            side, point = 0, None
        case _:
            raise unsolved("Against {}, a test is worked out for an alternative that is one relation.", null)
    if not side and (side := _only_side(work.context, gap_of(equations[0]))):
        alternative = Rel(equations[0].terms, (">" if side > 0 else "<",))
        work.step(say("{} is on the edge of the unknowns' range, so the alternative is {}.", null, alternative))
    return Hypotheses(null, alternative, equations, at_null, freedom, side, point)


def _only_side(context: Context, gap: Expr) -> int:
    """The sign that the gap has throughout the inside of the range, or 0."""
    return next((side for side in (1, -1) if holds(Fact(side * gap, ">"), context.interior_facts)), 0)


def relations_in(work: Builder, hypothesis: Node) -> list[Rel] | None:
    """Those that together make it up, each checked to be about the unknowns and within their range."""
    context, model = work.context, work.context.model
    if mentions(hypothesis, model.observed):
        raise SymbayesError(f"A hypothesis is about parameters, but {plain(hypothesis)} speaks of the data.")
    parts = list(conjuncts(hypothesis))
    links = [each for part in parts if isinstance(part, Rel) for link in part.links() for each in _by_entries(link)]
    if not all(isinstance(part, Rel) for part in parts) or any(each.ops[0] not in _SIDES for each in links):
        return None
    for link in links:
        if not mentions(link, model.unknown_names):
            unknowns = ", ".join(map(plain, model.unknowns))
            raise SymbayesError(f"The hypothesis {plain(link)} holds no unknown. The unknowns are {unknowns}.")
        if any(holds(fact, context.sampling_facts) is False for fact in facts_in(link)):
            raise _outside(context, link)
    return links


def _by_entries(link: Rel) -> Iterator[Rel]:
    match link:
        case Rel((Group("()", left), Group("()", right)), ("=",)) if len(left) == len(right):
            yield from map(equal, left, right)
        case _:
            yield link


def _outside(context: Context, hypothesis: Node) -> SymbayesError:
    own = [name for name in context.model.unknown_names if mentions(hypothesis, (name,))]
    needs = ", ".join(dict.fromkeys(plain(each) for each in context.model.ranges() if mentions(each, own)))
    return SymbayesError(f"The hypothesis {plain(hypothesis)} cannot hold{needs and f': the model needs {needs}'}.")


def _overlap(null: Node, alternative: Node) -> SymbayesError:
    return SymbayesError(
        f"The hypotheses {plain(null)} and {plain(alternative)} overlap. "
        "Type two that cannot both hold, as in mu <= 0 vs mu > 0."
    )


def restriction(work: Builder, equations: Iterable[Rel], hypothesis: Node) -> tuple[Restriction, int]:
    """The solution of these equations and the model's own, and how many unknowns these fix beyond the model's."""
    context = work.context
    own = [each for each in context.model.ranges() if isinstance(each, Rel) and each.ops == ("=",)]
    found: Restriction = {}
    needs: list[Fact] = []
    fixed = 0
    for equation in (*own, *equations):
        if is_zero(gap := gap_of(equation).xreplace(found)):
            continue
        if not (symbols := unknowns_in(context, gap)):
            needs.append(Fact(gap, "="))
            continue
        x, root, conditions = _one_root(context, gap, symbols[::-1] if equation in own else symbols, equation)
        found = {**{each: value.xreplace({x: root}) for each, value in found.items()}, x: root}
        needs += (*conditions, *domain_of(root))
        fixed += equation not in own
    needs += (fact for each in context.model.ranges() for fact in facts_in(each) if fact.expr.has(*found))
    needs = [Fact(factored(fact.expr.xreplace(found)), fact.op) for fact in needs]
    if any(holds(fact, context.sampling_facts) is False or fact.expr.has(sympy.I, sympy.nan) for fact in needs):
        raise _outside(context, hypothesis)
    if not fixed:
        raise SymbayesError(f"The hypothesis {plain(hypothesis)} says nothing that the model does not.")
    for each in context.model.ranges():
        if isinstance(each, Rel) and isinstance(values := each.terms[1], Group) and values.brackets == "{}":
            gaps = [to_sympy(each.terms[0] - item).xreplace(found) for item in values.items]
            if all(gap.is_number and gap != 0 for gap in gaps):
                raise _outside(context, hypothesis)
    indices = context.facts.indices
    constant = (fact for fact in needs if not unknowns_in(context, fact.expr) and not context.span_of(fact.expr))
    work.require((fact for fact in constant if not fact.expr.has(*indices)), context.sampling_facts)
    return found, fixed


def _one_root(context: Context, gap: Expr, symbols: list[Expr], equation: Rel) -> tuple[Expr, Expr, list[Fact]]:
    """For the first unknown that has just one solution in its range."""
    facts = context.interior_facts
    for x in symbols:
        side = sign(x, facts).side
        found = [
            each for each in branches(gap, sympy.S.Zero, x, facts) or () if side * sign(each.root, facts).side >= 0
        ]
        if len(found) == 1:
            conditions = [fact_of(each) for each in found[0].conditions]
            return x, tidy(found[0].root, facts), conditions
    raise unsolved("{} does not give one value for any of the unknowns.", equation)


def _side(work: Builder, null: Rel, other: Rel) -> tuple[int, Restriction | None]:
    context, (first,), (second,) = work.context, null.ops, other.ops
    gap, rival = gap_of(null), gap_of(other)
    if {*unknowns_in(context, gap)} != {*unknowns_in(context, rival)}:
        raise _overlap(null, other)
    point = restriction(work, [equal(*other.terms)], other)[0]
    facts = context.interior_facts.plus(work.needs)
    apart = tidy(gap.xreplace(point), facts)  # how far the alternative's boundary is from the null's
    if second == "!=":
        if first != "=" or apart != 0:
            raise _overlap(null, other)
        return 0, None
    x = unknowns_in(context, gap)[0]
    alike = next((way for way in (1, -1) if not unknowns_in(context, factored(gap - way * rival))), 0)
    alike = alike or direction(gap, x, facts) * direction(rival, x, facts)
    if not alike:
        raise unsolved("State both hypotheses of one quantity, as in mu1 - mu2 = 0 vs mu1 - mu2 > 0.")
    side = alike * _SIDES[second] or -_SIDES[first] or sign(apart, facts).side
    if not side and apart != 0:
        reason = "The test depends on which way the alternative lies. Add, for example, assume {}."
        raise unsolved(reason, Rel((other.terms[1], null.terms[1]), (">",)))
    distinct = Fact(side * apart, ">" if "=" in first and "=" in second else ">=")
    verdict = holds(distinct, facts)
    if side == _SIDES[first] or verdict is False or (verdict is None and unknowns_in(context, apart)):
        raise _overlap(null, other)
    work.require([distinct], facts)
    return side, point if second == "=" else None


def _is_both_sides(alternative: Node, null: Rel) -> bool:
    both = {Rel(null.terms, ("<",)), Rel(null.terms, (">",))}
    return (
        null.ops == ("=",) and isinstance(alternative, Logic) and alternative.op == "or" and {*alternative.args} == both
    )


def _joint_alternative(work: Builder, null: Node, alternative: Node, at_null: Restriction) -> Restriction | None:
    """Another point, or None for all the rest."""
    context, parts = work.context, relations_in(work, alternative)
    if parts and all(each.ops == ("=",) for each in parts):
        if not any(sign(gap_of(each).xreplace(at_null), context.facts).nonzero for each in parts):
            raise _overlap(null, alternative)
        point = restriction(work, parts, alternative)[0]
        if len(point) == len(at_null) == len(context.model.unknowns):
            return point
    else:
        denied = _denied(work, alternative)
        if denied and any(not is_zero(gap_of(each).xreplace(at_null)) for each in denied):
            raise _overlap(null, alternative)
        if denied and len(restriction(work, denied, alternative)[0]) == len(at_null):
            return None
    raise unsolved("Against several equations, a test is worked out where the alternative is that one of them fails.")


def _denied(work: Builder, alternative: Node) -> list[Rel] | None:
    """The equations of which it says that one fails."""
    match alternative:
        case Logic("not", (inner,)):
            found = relations_in(work, inner)
        case Rel(terms, ops) if set(ops) == {"!="}:
            found = relations_in(work, equal(*terms))
        case Logic("or", parts):
            inner_ones = [_denied(work, each) for each in parts]
            found = [each for part in inner_ones for each in part or ()] if all(inner_ones) else None
        case _:
            found = None
    return found if found and all(each.ops == ("=",) for each in found) else None
