"""Rules for independent variables: the definition, products and sums."""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.integrals.kernel import spread
from symbayes.algebra.integrals.kinks import comparisons_in
from symbayes.derivation.builder import Builder
from symbayes.distributions.expectation import Mean, expect, is_event, note
from symbayes.distributions.integration import expectation, over_event, summing
from symbayes.distributions.rules.existence import require_integrable
from symbayes.distributions.space import Space, terms_of
from symbayes.distributions.working.quoting import quotation
from symbayes.distributions.working.standardising import range_in, standardised
from symbayes.model.symbols import components
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Operator, relation

ZERO, ONE = sympy.S.Zero, sympy.S.One
_PLAIN = ("the power rule", "the integral of an exponential")  # which go without saying


def by_one_law(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """The definition: the integral or sum of the formula times the density."""
    law, *others = space.laws_in(expr)
    atoms = {atom for atom in symbols_of(expr) if space.is_random(atom)}
    own = {cell for variable in law.variables for cell in symbols_of(to_sympy(variable))}
    if others or space.statistics_in(expr) or not atoms <= own:
        return None
    if law.variables[1:] and not (law.is_named or space.is_integrable):
        require_integrable(work, expr, replace(space, is_integrable=True))
    found = expectation(expr, law, space.facts)
    work.require(found.conditions, space.facts)
    if quoted := quotation(expr, law):
        return Mean(found.value, quoted, kernel=found.kernel)
    is_plain = not (law.variables[1:] or found.value.has(sympy.Piecewise) or law.listed(law.variable))
    if is_plain and (where := range_in(expr, law, work.context, space.facts)):
        if in_phi := standardised(work.context, law, where, space.facts):
            return Mean(found.value, in_phi[0], in_phi[1:], found.kernel)
        if not (where.values or found.conditions) and (part := over_event(law, where, space.facts)):
            return Mean(found.value, say(summing(law, part)), (part,), found.kernel)
    over = "one observation" if law.span else relation(law.subject, "~", law.written) if law.is_named else law.subject
    by = (
        ", as given"
        if law.density is None
        else f", by {found.kernel}" * (found.kernel.split(" and ")[-1] not in _PLAIN)
    )
    how = say("Average over {}{}", over, by)
    if law.density and found.iterated:
        verb = "Sum" if law.discrete else "Integrate"
        what = "the joint {} over the event" if is_event(expr) else "against the joint {}"
        how = say(f"{verb} {what}, one variable at a time", "mass function" if law.discrete else "density")
    elif law.density and is_event(expr):
        how = say(summing(law, None))
    written = () if isinstance(found.written, Operator) else (found.written,)
    if law.discrete and is_event(expr) and [type(each) for each in comparisons_in(expr)] == [sympy.Eq]:
        how, written = say("Read it from the mass function"), ()
    return Mean(found.value, how, written, found.kernel, found)


def of_single_variables(work: Builder, expr: Expr, space: Space) -> Mean | None:
    if space.statistics_in(expr) or any(law.span for law in space.laws_in(expr)):
        return None
    return by_independence(work, expr, space) or by_linearity(work, expr, space)


def by_independence(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """The mean of a product of independent factors is the product of their means, each of which must exist."""
    factors = sympy.Mul.make_args(expr if space.statistics_in(expr) else spread(expr, space.facts))
    groups = _independent_groups(factors, space)
    if len(groups) < 2:
        return None
    parts = [product_of(*group) for group in groups]
    try:
        means = [note(work, part, expect(work, part, space), space) for part in parts]
    except Diverges:
        if any(part.has(sympy.Piecewise) for part in parts):  # another factor may always be 0
            raise Unworkable("the mean of one factor does not exist") from None
        raise
    constants = (each for each in factors if not space.is_random(each))
    return Mean(
        tidy(product_of(*constants, *means), space.facts), say("The factors are independent, so their means multiply")
    )


def by_linearity(work: Builder, expr: Expr, space: Space) -> Mean | None:
    parts = terms_of(expr, space)
    if parts.keys() == {expr}:
        return None
    value, diverging = ZERO, {}
    for core, coefficient in parts.items():
        try:
            found = expect(work, core, space)
        except Diverges as reason:
            diverging[core] = reason
            continue
        if len(parts) == 1:
            return Mean(
                coefficient * found.value,
                found.how,
                tuple(work.context.tree(coefficient) * each for each in found.written),
                found.kernel,
            )
        value += coefficient * (note(work, core, found, space) if space.is_random(core) else core)
    # Infinities may cancel, unless they come from independent variables.
    if diverging and len(_independent_groups(list(diverging), space)) == len(diverging):
        raise next(iter(diverging.values()))
    if diverging:
        raise Unworkable("the means of its terms do not exist")
    return Mean(tidy(value, space.facts), say("Add up the terms' means"))


def _independent_groups(parts: Sequence[Expr], space: Space) -> list[list[Expr]]:
    """The random ones among the parts, with those that share a variable together."""
    keys = [{plain(law.variable) for law in space.laws_in(part)} for part in parts]
    return [
        [part for part, key in zip(parts, keys, strict=True) if key & group] for group in components(filter(None, keys))
    ]
