"""A mean over a posterior. One with no closed form is written as integrals, for a numeric method."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations

import sympy

from symbayes.algebra.bridge import Expr, Opaque, indicator, opaque, piecewise, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.intervals import Range, range_of
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.derivation.builder import Builder, NoAnswer
from symbayes.distributions.expectation import Mean, expect, note
from symbayes.distributions.integration import Domain, written_out
from symbayes.distributions.joint import Joint
from symbayes.distributions.space import Space, node_of
from symbayes.errors import LimitError
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Name, Node, Num, add, call, multiply
from symbayes.syntax.walk import has_numeric_part, mentions, names, substitute, walk

_MOST_NESTED, _LARGE = 2, 25


def posterior_mean(work: Builder, expr: Expr, space: Space) -> Mean:
    """In closed form if it has one, and otherwise as integrals."""
    attempt = work.branch()
    try:
        if any(map(has_numeric_part, map(node_of, expr.atoms(Opaque)))):
            raise Unworkable("it holds an integral")
        found = _in_letters(attempt, expr, space)
    except Unworkable as failure:
        with suppress(Unworkable):
            return numeric_mean(work, expr, space)
        raise failure from None
    except (Diverges, NoAnswer):
        work.add(*attempt.steps)
        raise
    work.merge(attempt, space.facts)
    return found


def _in_letters(work: Builder, expr: Expr, space: Space) -> Mean:
    """`expect`, with a letter for each argument that holds a large count, whose factorial could not be written out."""
    arguments = (each for law in space.laws_in(expr) * space.is_posterior for each in law.parameters.values())
    large = {each for each in arguments if any(isinstance(k, Num) and k.value > _LARGE for k in walk(each))}
    if not large:
        return expect(work, expr, space)
    letters: dict[Node, Node] = {each: Name(f"_{k}") for k, each in enumerate(sorted(large, key=plain))}
    laws = [
        build_law(law.written.map(partial(substitute, replacements=letters)), law.variables)
        if law.is_named and not law.span
        else law
        for law in space.laws
    ]
    facts = space.facts.plus(Facts.of(each for law in laws for each in law.ranges).all)
    found = expect(inner := work.branch(), expr, replace(space, laws=tuple(laws), facts=facts))
    back = partial(substitute, replacements={letter: each for each, letter in letters.items()})
    values = {to_sympy(letter): to_sympy(each) for each, letter in letters.items()}
    work.add(*(step.map(back) for step in inner.steps))
    work.require((Fact(fact.expr.xreplace(values), fact.op) for fact in inner.needs), space.facts)
    try:
        value = to_sympy(back(work.context.tree(tidy(found.value, facts))))
    except LimitError:
        raise Unworkable("its exact value is too long to write") from None
    how = tuple(back(part) if isinstance(part, Node) else part for part in found.how)
    return Mean(value, how, tuple(map(back, found.written)), found.kernel)


def numeric_mean(work: Builder, expr: Expr, space: Space) -> Mean:
    """Over the space's posterior, or over its laws if those are independent posteriors. Raises Unworkable."""
    if space.joint is not None and space.laws_in(expr):  # a new observation, which is averaged over first
        given = replace(space, joint=None, marginal=None, given=space.joint.unknowns)
        expr = note(work, expr, expect(work, expr, given), given)
    laws = space.laws_in(expr)
    if space.weight is not None or any(map(space.parents, laws)) or bool(laws) == (space.joint is not None):
        raise Unworkable("it has no closed form, and is no plain mean over the posterior")
    if space.joint is None:
        written = add(_over_laws(work, weight, events, laws, space) for weight, events in _cases(work, expr))
    else:
        kernel = space.joint.split(space.joint.expr)[1]
        above = add(integral_of(work, space.joint, kernel, *case, space.facts) for case in _cases(work, expr))
        written = above / integral_of(work, space.joint, kernel)
    return Mean(opaque(written), say("Average over the posterior. That has no closed form"), (written,))


def _cases(work: Builder, expr: Expr) -> list[tuple[Expr, tuple[Node, ...]]]:
    """Formulas without cases, each with the relations under which it counts. Those become limits of integration."""
    expr = expr.replace(lambda part: isinstance(part, sympy.Max | sympy.Min) and len(part.args) == 2, _by_cases)
    expr = sympy.piecewise_fold(expr) if not expr.is_Piecewise else expr
    found, left = [], [sympy.true]
    for value, condition in expr.args if expr.is_Piecewise else [(expr, sympy.true)]:
        inside, outside = _split(condition)
        regions = [sympy.And(earlier, own) for earlier in left for own in inside]
        found += [(value, region) for region in regions if value != 0 and region != sympy.false]
        left = [sympy.And(earlier, own) for earlier in left for own in outside]
    return [
        (value, tuple(work.context.tree(each) for each in sympy.And.make_args(region) if each != sympy.true))
        for value, region in found
    ]


def _by_cases(extreme: Expr) -> Expr:
    first, second = extreme.args
    return piecewise(
        (first, first > second if isinstance(extreme, sympy.Max) else first < second), (second, sympy.true)
    )


def _split(event: Expr) -> tuple[list[Expr], list[Expr]]:
    """Conjunctions that do not overlap: those that make up the event, and those that make up the rest."""
    if isinstance(event, sympy.Not):
        return _split(event.args[0])[::-1]
    if isinstance(event, sympy.And | sympy.Or):
        way = 1 if isinstance(event, sympy.And) else -1
        (first, not_first), (rest, not_rest) = (_split(e)[::way] for e in (event.args[0], event.func(*event.args[1:])))
        both = [sympy.And(a, b) for a in first for b in rest]
        others = [*not_first, *(sympy.And(a, b) for a in first for b in not_rest)]
        return (both, others) if way > 0 else (others, both)
    if event.is_Relational and event.rel_op in (">", ">=") and isinstance(event.lhs, sympy.Abs):
        return _split(event.negated)[::-1]
    if event.is_Relational and event.rel_op in ("<", "<=") and isinstance(event.lhs, sympy.Abs):
        inner = event.lhs.args[0]
        return _split(sympy.And(event.func(inner, event.rhs), event.func(-inner, event.rhs)))
    return ([event], []) if event == sympy.true else ([event], [event.negated])


def integral_of(
    work: Builder,
    joint: Joint,
    kernel: Expr,
    weight: Expr = sympy.S.One,
    events: tuple[Node, ...] = (),
    facts: Facts | None = None,
) -> Node:
    """Over all the unknowns. Those that only the kernel holds go first, in closed form if they have one."""
    context, domain = work.context, replace(joint.domain, facts=facts or joint.domain.facts)
    if joint.is_on_simplex:
        raise Unworkable("on a simplex, symbayes integrates only products of powers of the coordinates")
    held = names(context.tree(weight), *events)
    for unknown in (each for each in joint.unknowns if not mentions(each, held) and joint.unknowns[_MOST_NESTED - 1 :]):
        with suppress(Unworkable, LimitError):
            found = domain.integral(kernel, ONE, (unknown,))
            if not found.conditions and domain.variables[1:]:
                others = tuple(each for each in domain.variables if each != unknown)
                kernel, domain = found.value, replace(domain, variables=others, relations=domain.without([unknown]))
    return _nested(context.tree(weight) * context.tree(kernel), replace(domain, relations=(*domain.relations, *events)))


def _over_laws(work: Builder, weight: Expr, events: tuple[Node, ...], laws: list[Law], space: Space) -> Node:
    """A variable with a named law that only bounds confine goes first, by its distribution function."""
    context, body = work.context, work.context.tree(weight)
    if any(law.discrete or law.span or law.variables[1:] for law in laws):
        raise Unworkable("it has no closed form, and a numeric method is used only for continuous unknowns")
    for law in (each for each in laws if each.is_named and not mentions(body, each.names)):
        where = range_of(law.variable, events, space.facts)
        if where.restriction == 1:
            low, high = (call("cdf", law.written, context.tree(end)) for end in (where.low, where.high))
            between = call("max", high - low, 0) if where.is_bounded else high if where.low.is_infinite else 1 - low
            body *= between
            events = tuple(each for each in events if not mentions(each, law.names))
            laws = [each for each in laws if each is not law]
            break
    relations = (*(each for law in laws for each in law.support), *events)
    domain = Domain(tuple(law.variable for law in laws), relations, frozenset(), space.facts)
    return _nested(multiply((body, *(law.density or ZERO for law in laws))), domain)


def _nested(body: Node, domain: Domain) -> Node:
    """In an order in which every relation is a limit, since a numeric method could miss a narrow region."""
    if domain.variables[_MOST_NESTED:] or any(map(domain.is_discrete, domain.variables)):
        raise Unworkable(
            f"it has no closed form, and a numeric method takes at most {_MOST_NESTED} continuous unknowns"
        )
    constant = (each for each in domain.relations if not mentions(each, names(*domain.variables)))
    if indicator(*map(to_sympy, constant)) != 1:
        raise Unworkable("part of the event is not about the unknowns")
    for order in permutations(domain.variables):
        ranges = [domain.range(variable, order[:place]) for place, variable in enumerate(order)]
        if all(where.restriction == 1 and not where.values for where in ranges):
            for variable, where in zip(order, ranges, strict=True):
                body = written_out(body, variable, _upright(where, domain), False)
            return body
    raise Unworkable("it has no closed form, and its event is not one of bounds on the unknowns")


def _upright(where: Range, domain: Domain) -> Range:
    if not where.is_bounded or sign(where.high - where.low, domain.facts).nonnegative:
        return where
    return replace(where, high=sympy.Max(where.low, where.high, evaluate=False))
