"""Replaces the statistics in a formula, and its sums of independent terms, by single variables with their laws."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import FUNCTIONS, Aggregate, Expr, Opaque, at_index, moves, symbols_of, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact
from symbayes.algebra.statistics import is_aggregate, is_rational, over
from symbayes.algebra.sums import outside_sums, rebuilt, statistics_in, total
from symbayes.derivation.builder import Builder
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.normal_samples import of_remainder, split_normal_sample
from symbayes.distributions.order_laws import NO_JOINT_LAW, of_two_ranks
from symbayes.distributions.space import Space, is_chain, with_elements
from symbayes.distributions.statistic_laws import (
    in_plain_statistics,
    law_of_statistic,
    one_linear_form,
)
from symbayes.distributions.sum_laws import of_sum
from symbayes.model.families.law import Law
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import ZERO, Alias, Indexed, Name, Node, Rel, add, equal
from symbayes.syntax.walk import mentions, names, substitute, walk

_MOST_WRITTEN_OUT = 4  # elements of a sample of stated size
_SHORT = 3  # symbols in a statistic that needs no letter


@dataclass(frozen=True, slots=True)
class Reduced:
    """A formula in single variables. `meanings` has the statistic that each new one stands for."""

    expr: Expr
    space: Space
    meanings: dict[Expr, Expr] = field(default_factory=dict)

    def shown(self, expr: Expr) -> Node:
        """With a long statistic by its letter."""
        context = self.space.context
        long = {Name(letter.name): context.tree(each) for letter, each in self.meanings.items() if size(each) > _SHORT}
        short = {letter: each for letter, each in self.meanings.items() if Name(letter.name) not in long}
        return substitute(
            context.tree(expr.xreplace(short)), {letter: Alias(letter, each) for letter, each in long.items()}
        )

    def key(self, expr: Expr) -> Prose:
        """`Write u = ...`, for the letters that `shown` leaves in a formula."""
        letters = dict.fromkeys(part for part in walk(self.shown(expr)) if isinstance(part, Alias))
        return say("Write {}. ", listed(equal(each.shown, each.meaning) for each in letters)) if letters else ()

    def assuming(self, facts: Iterable[Fact]) -> "Reduced":
        return replace(self, space=replace(self.space, facts=self.space.facts.plus(facts)))

    def replacing(self, found: Distribution, statistics: tuple[Expr, ...], gone: list[Law], expr: Expr) -> "Reduced":
        """`expr` has the new variables already. They take the place of the laws that are `gone`."""
        space, variables = self.space, map(to_sympy, found.law.variables)
        place = max((k + 1 for k, law in enumerate(space.laws) if law in gone), default=len(space.laws))
        laws = tuple(law for law in (*space.laws[:place], found.law, *space.laws[place:]) if law not in gone)
        meanings = dict(self.meanings)
        for variable, statistic in zip(variables, statistics, strict=True):
            line = variable if statistics[1:] else found.statistic
            meanings[variable] = (statistic.xreplace(self.meanings) - line.xreplace({variable: 0})) / line.diff(
                variable
            )
        return Reduced(expr, replace(space.plus(found.law), laws=laws), meanings)


def in_single_variables(work: Builder, expr: Expr, space: Space) -> Reduced:
    """Raises Unworkable."""
    require_elements(work, expr, space)
    done = Reduced(in_plain_statistics(without_means(expr), space), space)
    for law in space.laws_in(*space.statistics_in(done.expr)):
        attempt = work.branch()
        try:
            done = _without_statistics(attempt, done, law)
        except Unworkable:
            if (written := short_samples_in_full(done.expr, done.space)) == done.expr:
                raise
            done = replace(done, expr=written)
        else:
            work.merge(attempt, space.facts)
        done = done.assuming(work.needs)
    if any(law.span for law in done.space.ancestors(done.space.laws_in(done.expr))):
        done = replace(done, space=with_distinct_elements(work, done.expr, done.space))
    for law in (each for each in done.space.laws_in(done.expr) if each.is_named and each.variables[1:]):
        done = _without_last_coordinate(done, law)
    return _with_sums_collected(work, done)


def short_samples_in_full(expr: Expr, space: Space) -> Expr:
    def in_full(statistic: Aggregate) -> Expr:
        places = map(sympy.Integer, range(statistic.args[2], statistic.args[3] + 1))
        whole = _joined(statistic.op, *(at_index(statistic.body, statistic.index, k) for k in places))
        return whole / statistic.size if statistic.op == "mean" else whole

    def is_short(part: Expr) -> bool:
        is_stated = isinstance(part, Aggregate) and all(end.is_Integer for end in part.args[2:])
        return is_stated and part.op != "median" and 0 < part.size <= _MOST_WRITTEN_OUT and space.is_random(part)

    return expr.replace(is_short, in_full)


def with_distinct_elements(work: Builder, expr: Expr, space: Space) -> Space:
    """`with_elements`, on condition that elements with different indices are different."""
    apart = with_elements(space, expr)
    elements = [law.variable for law in apart.laws if isinstance(law.variable, Indexed)]
    for first, second in combinations(elements, 2):
        if first.base == second.base:
            work.prefer([Fact(to_sympy(first.index - second.index), "!=")], space.facts)
    return apart


def require_elements(work: Builder, expr: Expr, space: Space) -> None:
    """x[3] exists only in a sample of three or more."""
    for atom in sorted(expr.atoms(Opaque), key=str):
        for law in space.laws_in(atom):
            if law.span and isinstance(atom.node, Indexed) and law.span.index not in names(atom.node.index):
                gaps = (law.span.high - atom.node.index, atom.node.index - law.span.low)
                work.require((Fact(to_sympy(gap), ">=") for gap in gaps), space.facts)


def is_symmetric(statistic: Aggregate, law: Law) -> bool:
    """Whether it applies one function to every element of a sample, and all of those have one law."""
    if law.span is None or law.variables[1:] or statistic != over(statistic.op, statistic.body, law.span):
        return False
    moving = {atom for atom in symbols_of(statistic.body) if moves(atom, statistic.index)}
    is_alike = not mentions(substitute(law.written, {law.variable: ZERO}), (law.span.index,))
    return is_alike and moving == {to_sympy(law.variable)} and not statistics_in(statistic.body)


def _joined(op: str, *terms: Expr) -> Expr:
    return (FUNCTIONS[op] if op in ("min", "max") else sympy.Mul if op == "prod" else sympy.Add)(*terms)


def _without_statistics(work: Builder, done: Reduced, law: Law) -> Reduced:
    space = done.space
    statistics = [each for each in space.statistics_in(done.expr) if law in space.laws_in(each)]
    if not statistics:
        return done
    if is_chain(law) or any(law in space.parents(other) for other in space.ancestors(space.laws_in(done.expr))):
        raise Unworkable(NO_JOINT_LAW)
    if any(space.laws_in(each) != [law] for each in statistics):
        raise Unworkable("a statistic mixes several samples")
    bare = outside_sums(done.expr, {each: sympy.Dummy(real=True) for each in statistics})
    if elements := sorted((atom for atom in symbols_of(bare) if law in space.laws_in(atom)), key=str):
        return _with_elements_apart(work, done, law, statistics, elements)
    parents = (each for parent in space.parents(law) for each in parent.variables)
    alone = replace(space, laws=(law,), given=tuple(dict.fromkeys((*space.given, *parents))))
    first, *others = statistics
    if not others:
        found = law_of_statistic(work, first, alone)
        return done.replacing(found, (first,), [law], outside_sums(done.expr, {first: found.statistic}))
    if all(is_aggregate(each, "sum") for each in statistics):
        if line := one_linear_form(done.expr, statistics):
            form, body, held = line
            found = law_of_statistic(work, form, alone)
            return done.replacing(found, (form,), [law], body.xreplace({held: found.statistic}))
        if law.written.name == "Normal":
            return _by_cochran(work, done, law, alone)
    if len(others) > 1:
        raise Unworkable(NO_JOINT_LAW)
    found, ordered = of_two_ranks(work, first, others[0], alone)
    changes = dict(zip(ordered, map(to_sympy, found.law.variables), strict=True))
    return done.replacing(found, ordered, [law], outside_sums(done.expr, changes))


def _by_cochran(work: Builder, done: Reduced, law: Law, alone: Space) -> Reduced:
    space = done.space
    own = (each for each in statistics_in(done.expr) if law in space.laws_in(each))
    expr = outside_sums(done.expr, {each: total(each.body, each, space.facts) for each in own})
    split = split_normal_sample(
        work, law, [each for each in space.statistics_in(expr) if law in space.laws_in(each)], alone
    )

    def cancelled(part: Expr) -> Expr:
        if part.is_Add and part.has(*split.parts) and is_rational(part):
            return factored(part)
        return rebuilt(part, cancelled) if part.args and not isinstance(part, Aggregate) else part

    done = replace(done, expr=cancelled(without_means(outside_sums(expr, split.changes))))
    for part, statistic in sorted(split.parts.items(), key=lambda pair: pair[0] != split.remainder):
        if done.expr.has(part):
            alone = replace(alone, letters=done.space.letters, facts=done.space.facts.plus(work.needs))
            if part == split.remainder:
                found = of_remainder(work, statistic, law, len(split.parts) - 1, alone)
            else:
                found = of_sum(work, statistic, alone)
            done = done.replacing(found, (statistic,), [], done.expr.xreplace({part: found.statistic}))
    return replace(done, space=done.space.without([law]))


def _without_last_coordinate(done: Reduced, law: Law) -> Reduced:
    """The coordinates of a Dirichlet or multinomial vector have a fixed total, so the others settle the last."""
    *others, last = law.variables
    totals = [each.terms[1] for each in law.support if isinstance(each, Rel) and each.ops == ("=",)]
    if not totals or law.span:
        raise Unworkable("the total of the counts is not given. Type it first, as in Multinomial(m, p1, p2, p3)")
    rest = {last: totals[0] - add(others)}
    free = replace(
        law, support=tuple(each for each in law.support if not (isinstance(each, Rel) and each.ops == ("=",)))
    )
    free = free.map(lambda part: substitute(part, rest))
    free = replace(
        free, variables=tuple(others), written=replace(free.written, name="pmf" if law.discrete else "density")
    )
    space = replace(done.space, laws=tuple(free if each is law else each for each in done.space.laws)).at(rest)
    return replace(done, expr=done.expr.xreplace({to_sympy(last): to_sympy(rest[last])}), space=space)


def _with_elements_apart(
    work: Builder, done: Reduced, law: Law, statistics: list[Expr], elements: list[Expr]
) -> Reduced:
    """Each statistic is made of the elements that also stand alone, and of the same statistic of the others."""
    space, span = done.space, law.span
    assert span is not None
    places = [each.node.index for each in elements]
    if any(mentions(each, (span.index,)) for each in places):
        raise Unworkable(NO_JOINT_LAW)
    rest = replace(law, span=replace(span, low=work.context.tree(to_sympy(span.low + len(places)))))
    changes, left = {}, to_sympy(span.high - span.low) + 1 - len(places)
    for each in statistics:
        if not (is_aggregate(each, "sum", "prod", "min", "max") and is_symmetric(each, law)):
            raise Unworkable(NO_JOINT_LAW)
        terms = (each.body.xreplace({to_sympy(law.variable): element}) for element in elements)
        changes[each] = _joined(each.op, *terms, *[over(each.op, each.body, rest.span or span)] * (left != 0))
    for first, second in combinations(places, 2):
        work.prefer([Fact(to_sympy(first - second), "!=")], space.facts)
    if left != 0:
        work.prefer([Fact(left, ">")], space.facts)
    work.step(
        say("Take {} out of the sample. The others are an independent sample.", listed(each.node for each in elements))
    )
    singles = [law.element(place) for place in places]
    held = {each: sympy.Dummy(real=True) for each in elements}
    apart = replace(
        space, laws=tuple(rest if each is law else each for each in space.laws), facts=space.facts.plus(work.needs)
    )
    expr = outside_sums(outside_sums(done.expr, changes), held)
    done = _without_statistics(work, Reduced(expr, apart, done.meanings), rest)
    whole = replace(done.space.plus(*singles), laws=(*done.space.laws, *singles))
    return Reduced(done.expr.xreplace({dummy: each for each, dummy in held.items()}), whole, done.meanings)


def _with_sums_collected(work: Builder, done: Reduced) -> Reduced:
    """The terms of a sum whose variables occur nowhere else are one variable, if their sum has a standard law."""
    space = done.space
    parents = [parent for law in space.ancestors(space.laws_in(done.expr)) for parent in space.parents(law)]
    for whole in (part for part in sympy.postorder_traversal(done.expr) if part.is_Add):
        elsewhere = [*parents, *space.laws_in(done.expr.xreplace({whole: sympy.Dummy(real=True)}))]
        users = [space.laws_in(term) for term in whole.args]
        own = [
            (term, laws[0])
            for term, laws in zip(whole.args, users, strict=True)
            if len(laws) == 1
            and laws[0] not in elsewhere
            and not space.parents(laws[0])
            and sum(laws[0] in each for each in users) == 1
        ]
        if len(own) > 1:
            form, attempt = sum_of(*(term for term, _ in own)), work.branch()
            with suppress(Unworkable):
                found = of_sum(attempt, form, space, done.meanings)
                work.merge(attempt, space.facts)
                expr = done.expr.xreplace({whole: whole - form + found.statistic})
                return _with_sums_collected(work, done.replacing(found, (form,), [law for _, law in own], expr))
    return done
