"""Rules for what is given, and for laws that depend on each other."""

from dataclasses import replace
from itertools import chain

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.signs import Fact, Facts, facts_in, holds, sign
from symbayes.algebra.statistics import is_aggregate
from symbayes.algebra.sums import outside_sums, statistics_in, total
from symbayes.derivation.builder import Builder, undefined
from symbayes.distributions.expectation import Mean, expect, has_random_count, is_event, label_of, note, quietly
from symbayes.distributions.integration import Integrated, multiplied_out
from symbayes.distributions.joint import whole_integral
from symbayes.distributions.rules.existence import require_integrable
from symbayes.distributions.space import PointMass, Space, dense_points, is_chain
from symbayes.distributions.working.quoting import quotation
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import ZERO, Choice, Name, Node, Operator
from symbayes.syntax.walk import has_operator

_MOST_NESTED = 4  # integrals inside each other


def weighted(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """E[g | A] is E[g 1(A)]/P(A). An observed variable weighs each outcome by its density in the same way."""
    if space.weight is None:
        return None
    total = total_weight(work, space)[0] if space.total is None else space.total
    if not (space.is_random(expr) or expr.has(PointMass)):
        return Mean(expr, say("What is given fixes it"))
    facts = space.facts.plus(work.needs)
    above, lines = _unweighted(work, expr * space.weight, space)
    value = tidy(above / total, facts)
    if space.unweighted is None:
        return Mean(value, say("By Bayes' rule, weigh by the density of what is observed, and divide by the total"))
    if is_event(expr) or expr.has(PointMass):
        how = "By the definition of a conditional " + ("probability" if is_event(expr) else "density")
    elif space.weight.has(PointMass):
        how = "Integrate against the conditional density, which is the joint density over the marginal one"
    else:
        how = "Take the mean over the event that is given, and divide by its probability"
    below = label_of(space.weight, replace(space, given=space.unweighted))
    written = [each / below for each in lines if below]
    if written and not above.has(sympy.Piecewise):
        written.append(space.shown(above) / space.shown(total))
    elif written and isinstance(top := space.shown(above), Choice) and top.otherwise == ZERO:
        written.append(replace(top, then=top.then / space.shown(total)))
    return Mean(value, say(how), tuple(written), "a ratio")


def total_weight(work: Builder, space: Space) -> tuple[Expr, list[Fact]]:
    """The probability or density of what is given, and the conditions that were added for it not to be 0."""
    assert space.weight is not None
    total, is_density = _unweighted(work, space.weight, space)[0], space.weight.has(PointMass)
    known = len(work.needs)
    if total.has(sympy.Piecewise):
        regions = Regions(space.points, space.facts.plus(work.needs), dense_points(space.weight))
        possible = regions.support(regions.cases(total))
        if possible[1:]:
            raise Unworkable("whether what is given can happen depends on the constants. Say with `assume` where")
        work.require(chain.from_iterable(possible), space.facts)
        regions = replace(regions, facts=space.facts.plus(work.needs))
        total = regions.piecewise(regions.cases(total))
    if total == 0:
        raise Diverges("what is given is impossible" if is_density else "what is given has probability 0")
    return total, work.needs[known:]


def _unweighted(work: Builder, expr: Expr, space: Space) -> tuple[Expr, tuple[Node, ...]]:
    """The mean with nothing given, and how to write it: by the name under which it is noted, or as its integral."""
    known = replace(space, weight=None, total=None, given=space.unweighted or (), facts=space.facts.plus(work.needs))
    if space.unweighted is None:
        return tidy(quietly(work, expr, known).value, known.facts), ()
    found = expect(work, expr, known)
    found = replace(found, value=Regions(space.points, known.facts, dense_points(expr)).flattened(found.value))
    label, laws = label_of(expr, known), known.laws_in(expr)
    points = {each.args[0] for each in sympy.Mul.make_args(expr) if isinstance(each, PointMass)}
    if label and len(laws) == 1 and points == {*map(to_sympy, laws[0].variables)}:  # the problem states this density
        return tidy(found.value, known.facts), (label,)
    if label and label.name == "E" and found.kernel and (found.written or found.value == 0):
        return tidy(found.value, known.facts), found.written[-1:]
    return tidy(note(work, expr, found, known), known.facts), (label,) if label else found.written[-1:]


def over_posterior(work: Builder, expr: Expr, space: Space) -> Mean | None:
    if space.joint is None or space.laws_in(expr):
        return None
    if not is_aggregate(expr, "sum"):  # a sum that holds an unknown is a polynomial in it, with statistics as weights
        own = (each for each in statistics_in(expr) if each.op == "sum" and space.is_random(each))
        expr = outside_sums(expr, {each: total(each.body, each, space.facts) for each in own})
    if space.marginal:
        found = space.marginal.average(work.context, expr, space.facts)
    else:
        try:
            below = whole_integral(space.joint)
        except Diverges as failure:
            raise undefined("The {} cannot be normalised: {}.", space.joint.name, str(failure)) from None
        above = whole_integral(space.joint, expr)
        value = tidy(above.value / below.value, space.facts)
        found = Integrated(value, above.written / below.written, above.kernel, (*below.conditions, *above.conditions))
    work.require(found.conditions, space.facts)
    if space.marginal and found.kernel and (quoted := quotation(expr, space.marginal.law)):
        quoted = tuple(space.marginal.in_short(each) if isinstance(each, Node) else each for each in quoted)
        return Mean(found.value, quoted, kernel=found.kernel)
    how = f", by {found.kernel}" if found.kernel else ". That has no closed form"
    written = () if isinstance(found.written, Operator) else (found.written,)
    return Mean(found.value, say("Average over the {}{}", space.joint.name, how), written, found.kernel)


def by_tower(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Where laws depend on each other, the last are averaged first, with their arguments held fixed."""
    laws = space.ancestors(space.laws_in(expr))
    above = {id(parent) for law in laws for parent in space.parents(law)}
    if not laws or any(map(is_chain, laws)) or not (above or space.joint):
        return None
    return _in_stages(work, expr, [law for law in laws if id(law) not in above], space)


def by_count(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Sums of a random number of terms, with that number held fixed first, as in Wald's identity.

    The sums may be empty, so only a polynomial in them and their exponentials is taken.
    """
    if not has_random_count(expr, space):
        return None
    letters = {each: sympy.Dummy(real=True) for each in sorted(expr.atoms(Aggregate), key=str)}
    count, *others = {each.size for each in letters} or [sympy.S.One]
    outside, samples = outside_sums(expr, letters), [law for law in space.laws_in(expr) if law.span]
    are_sums = all(each.op == "sum" and each.args[2] == 1 and not each.body.has(Aggregate) for each in letters)
    is_plain = not outside.atoms(Opaque) and count.is_Symbol and space.weight is None and space.joint is None
    if others or not (are_sums and is_plain and samples and _is_count(count, space)):
        raise Unworkable("the number of terms is random")
    ends = {law.span.high for law in samples if law.span}
    is_smooth = outside.replace(sympy.exp, sympy.Id).is_polynomial(*letters.values(), count)
    parents = (parent for law in space.ancestors(space.laws_in(expr)) for parent in space.parents(law))
    are_last = not any(each.span for each in parents) and not any(map(is_chain, samples))
    if not (is_smooth and are_last and ends <= {Name(count.name), Name("n")}):
        raise Unworkable("the number of terms is random")
    # A sample of no stated size has as many terms as the count asks for.
    counted = [replace(law, span=replace(law.span, high=Name(count.name))) for law in samples if law.span]
    space = replace(space, laws=(*space.without(samples).laws, *counted))
    return _in_stages(work, expr, counted, space)


def _is_count(count: Expr, space: Space) -> bool:
    laws = [law for law in space.laws_in(count) if law.wholeness and not law.span]
    return any(sign(count, Facts.of((*map(closed, law.support), *law.ranges))).nonnegative for law in laws)


def by_iterating(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """One variable after another, with the rest held fixed."""
    laws = space.laws_in(expr)
    if not 1 < len(laws) <= _MOST_NESTED:
        return None
    try:
        return _in_stages(work, expr, laws[-1:], space)
    except Unworkable:
        if len(laws) > 2:
            raise
    work.steps.clear()
    return _in_stages(work, expr, laws[:1], space)


def _in_stages(work: Builder, expr: Expr, first: list[Law], space: Space) -> Mean:
    """Over the variables in `first` with all the others held fixed, and then over the others."""
    if not space.is_integrable:
        space = replace(space, is_integrable=True)
        require_integrable(work, expr, space)
    outer, inner = space.without(first), work.branch()
    near = outer.laws_in(expr) + [parent for law in first for parent in space.parents(law)]
    held = [Name(law.names[0]) if law.span else each for law in outer.ancestors(near) for each in law.variables]
    held += space.joint.unknowns if space.joint else ()
    given = tuple(dict.fromkeys((*(space.joint.fixed if space.joint else space.given), *held)))
    needed = (fact for law in first for each in law.ranges for fact in facts_in(each))
    ranges = [
        fact
        for fact in needed
        if outer.is_random(fact.expr) and not any(law in first for law in space.laws_in(fact.expr))
    ]
    within = Space(space.context, tuple(first), space.facts.plus(ranges), given, is_integrable=True)
    try:
        found = expect(inner, expr, within)
    except Diverges:
        if any(outer.is_random(each) for each in expr.atoms(sympy.Piecewise)):  # which may always be 0
            raise Unworkable("whether the mean exists depends on another variable") from None
        raise
    variables = (*(to_sympy(each) for law in outer.laws_in(found.value) for each in law.variables), *space.points)
    found = replace(found, value=Regions(variables, outer.facts.plus(inner.needs)).flattened(found.value))
    if found.written and held:
        found = replace(found, how=say("Hold {} fixed. {}", listed(held), found.how))
    value = note(inner, expr, found, within) if within.is_random(expr) else expr
    for fact in (*ranges, *inner.needs):
        if outer.is_random(fact.expr) and not is_almost_sure(fact, outer):
            raise Unworkable(
                "whether the mean exists depends on another variable"
                if fact not in ranges
                else "a law's argument may be out of its range"
            )
    inner.needs = [fact for fact in inner.needs if not outer.is_random(fact.expr)]
    work.merge(inner, space.facts)
    body = multiplied_out(value) if value.has(sympy.exp) else value
    last = expect(work, body, replace(outer, facts=outer.facts.plus(inner.needs)))
    if not outer.is_random(value):
        return replace(last, how=say("That is free of {}, so by the tower rule it is the mean", listed(held)))
    mean = () if value.has(sympy.Piecewise) or space.joint else (space.label("E", within.shown(value)),)
    opening = say("By the tower rule, take the mean of that.")
    is_quoted = all(map(has_operator, last.written[:1]))
    written = (*mean * bool(last.kernel and is_quoted), *last.written)
    return replace(last, how=say("{} {}", opening, last.how), written=written, opening=opening)


def is_almost_sure(fact: Fact, space: Space) -> bool:
    """One value of a continuous variable has no weight, so it may be the exception."""
    is_continuous = not any(law.discrete for law in space.laws_in(fact.expr))
    if is_continuous and fact.op == "!=" and not fact.expr.has(sympy.Piecewise, sympy.floor, sympy.Max, sympy.Min):
        return True
    is_loose = (
        is_continuous and fact.op == ">" and not fact.expr.has(sympy.Piecewise, sympy.floor, sympy.Max, sympy.Min)
    )
    return bool(holds(replace(fact, op=">=") if is_loose else fact, space.facts))
