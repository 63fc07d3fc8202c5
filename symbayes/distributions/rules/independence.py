"""Rules for independent variables: the definition, products and sums."""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, piecewise, settled, symbols_of, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.integrals.kernel import spread
from symbayes.algebra.integrals.kinks import comparisons_in
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Facts, follows, holds, is_integer
from symbayes.derivation.builder import Builder
from symbayes.distributions.expectation import Mean, expect, is_event, note
from symbayes.distributions.integration import Domain, Moment, expectation, over_event, summing
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.rules.existence import require_integrable
from symbayes.distributions.space import Space, terms_of
from symbayes.distributions.working.quoting import in_two_moments, quotation
from symbayes.distributions.working.standardising import range_in, standardised, standardised_size
from symbayes.model.families.law import Law
from symbayes.model.families.tables import Row, rows_of
from symbayes.model.symbols import components
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import Add, Mul, Node, Operator, add, equal, node, relation
from symbayes.syntax.walk import mentions, names, substitute

ZERO, ONE = sympy.S.Zero, sympy.S.One
_PLAIN = ("the power rule", "the integral of an exponential")  # which go without saying


def by_one_law(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """The definition: the integral or sum of the formula times the density."""
    law, *others = space.laws_in(expr)
    atoms = {atom for atom in symbols_of(expr) if space.is_random(atom)}
    own = {cell for variable in law.variables for cell in symbols_of(to_sympy(variable))}
    if others or space.statistics_in(expr) or not atoms <= own:
        return None
    is_formula = law.variables[1:] and law.discrete and not (law.is_named or rows_of(law))
    if is_formula and (marginal := _marginal_mass(expr, law, space)):
        return marginal
    if law.variables[1:] and not (law.is_named or space.is_integrable):
        require_integrable(work, expr, replace(space, is_integrable=True))
    found = expectation(expr, law, space.facts)
    work.require(found.conditions, space.facts)
    if quoted := quotation(expr, law):
        return Mean(found.value, quoted, in_two_moments(expr, law, space), found.kernel)
    if law.variables[1:] and (rows := rows_of(law)):
        return _over_cells(expr, law, rows, found, space)
    is_plain = not (law.variables[1:] or found.value.has(sympy.Piecewise) or law.listed(law.variable))
    if is_plain and not space.given and (sized := standardised_size(work.context, law, expr, space.facts)):
        return Mean(found.value, *sized, found.kernel)
    if is_plain and (where := range_in(expr, law, work.context, space.facts)):
        if in_phi := standardised(work.context, law, where, space.facts):
            return Mean(found.value, in_phi[0], in_phi[1:], found.kernel)
        if not (where.values or found.conditions) and (part := over_event(law, where, space.facts)):
            by_parts = ", by parts" * ("by parts" in found.kernel)
            return Mean(found.value, say(summing(law, part) + by_parts), (part,), found.kernel)
    single = relation(law.subject, "~", law.written) if law.is_named else law.subject
    over = "the law of one observation" if law.span else single
    kernel = found.kernel.split(" and ")[-1]
    is_plain = kernel in _PLAIN or (law.written.name == "Exponential" and not found.value.has(sympy.gamma, sympy.pi))
    by = ", as given" if law.density is None else f", by {kernel}" * (not is_plain)
    how = say("Average over {}{}", over, by)
    if law.density and found.iterated:
        verb = "Sum" if law.discrete else "Integrate"
        what = "the joint {} over the event" if is_event(expr) else "against the joint {}"
        how = say(f"{verb} {what}, one variable at a time", "mass function" if law.discrete else "density")
    elif law.density and is_event(expr):
        how = say(summing(law, None))
    written: tuple[Node, ...] = () if isinstance(found.written, Operator) else (found.written,)
    if law.discrete and is_event(expr) and [type(each) for each in comparisons_in(expr)] == [sympy.Eq]:
        how, written = say("Read it from the mass function"), _solved(expr, law, space)
    return Mean(found.value, how, written, found.kernel, found)


def _marginal_mass(expr: Expr, law: Law, space: Space) -> Mean | None:
    """P(X = x) or P(X = x, Y = y) under a joint mass function: its sum over the variables that are left."""
    factors, tree = sympy.Mul.make_args(expr), space.context.tree
    tests = [test for each in factors if is_event(each) for test in sympy.And.make_args(each.args[0].cond)]
    if not (is_event(expr) and law.density and all(isinstance(each, sympy.Eq) for each in tests)) or law.span:
        return None
    pairs = [sorted(each.args, key=space.is_random) for each in tests]
    at = {tree(x): tree(value) for value, x in pairs if is_integer(value, space.facts) and not space.is_random(value)}
    others = tuple(each for each in law.variables if each not in at)
    if len(at) < len(tests) or not at.keys() <= {*law.variables} or others[1:] or any(map(law.listed, law.variables)):
        return None
    whole = Domain(law.variables, law.support, frozenset(law.variables), space.facts)
    bounds = [substitute(closed(each), at) for each in whole.without(others) if mentions(each, names(*at))]
    bounds = [each for each in bounds if not follows(each, space.facts)]
    if not all(map(names, bounds)) or any(closed(each) != each for each in law.support):
        return None
    facts, mass = space.facts.plus(Facts.of(bounds).all), substitute(law.density, at)
    row = tuple(substitute(each, at) for each in law.support if mentions(each, names(*others)))
    found = Domain(others, row, frozenset(others), facts).integral(to_sympy(mass), mass, others)
    if any(not holds(fact, facts) for fact in found.conditions):
        return None
    total = piecewise((found.value, sympy.And(*map(to_sympy, bounds))), (ZERO, sympy.true))
    how = say("Sum {} out of the joint mass function", *others) if others else say("Read it from the mass function")
    return Mean(total, how, (on_support(found.written, tuple(bounds)),) * bool(others), found.kernel)


def _solved(event: Expr, law: Law, space: Space) -> tuple[Node, ...]:
    """P(X = n − t), for the event that n − X = t."""
    (test,), x = comparisons_in(event), to_sympy(law.variable)
    if x in test.args or not event.is_Piecewise or event.args[0].cond != test or law.variables[1:]:
        return ()
    if not mentions(law.variable, space.context.order):  # it stands in for a statistic, and means nothing to a reader
        return ()
    slope = slope_of(gap := test.lhs - test.rhs, x)
    return (space.label("P", equal(law.variable, space.shown(x - gap / slope))),) if slope in (1, -1) else ()


def _over_cells(expr: Expr, law: Law, rows: list[Row], found: Moment, space: Space) -> Mean:
    """Under a joint table. The cells that share a formula's value are added up first, which gives its own law."""
    factors = sympy.Mul.make_args(expr)
    event = product_of(*filter(is_event, factors))
    formula, cells = product_of(*(each for each in factors if not is_event(each))), dict[Expr, list[Node]]()
    for values, mass in rows:
        at = {to_sympy(variable): to_sympy(value) for variable, value in zip(law.variables, values, strict=True)}
        is_inside, value = (settled(each, at).xreplace(at) for each in (event, formula))
        if is_inside not in (0, 1):
            return Mean(found.value, say("Add up the cells of the table that give each value"))
        if is_inside and mass != node(0) and (value != 0 or formula.is_Symbol):
            cells.setdefault(value, []).append(mass)
    if formula == 1:
        how, written = "Add up the cells of the table that are in the event", add(cells.get(ONE, ()))
    else:
        how = "Weigh each value by the total of the table's cells that give it"
        rising = sorted(cells, key=sympy.default_sort_key)
        written = add(Mul((space.shown(value), add(cells[value]))) for value in rising)
    return Mean(found.value, say(how), (written,) * isinstance(written, Add | Mul), found.kernel)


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
