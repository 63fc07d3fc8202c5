"""Rules for independent variables: the definition, products and sums."""

from collections.abc import Sequence
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, piecewise, settled, symbols_of, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, tidy
from symbayes.algebra.integrals.kernel import spread
from symbayes.algebra.integrals.kinks import comparisons_in
from symbayes.algebra.signs import Facts, follows, holds, is_integer
from symbayes.derivation.builder import Builder
from symbayes.distributions.distribution import bounds_of
from symbayes.distributions.expectation import Mean, expect, is_event, note
from symbayes.distributions.integration import Domain, Moment, expectation, over_event, summing
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.rules.existence import require_integrable
from symbayes.distributions.space import Space, terms_of
from symbayes.distributions.working.quoting import quotation, times, weighed
from symbayes.distributions.working.standardising import range_in, standardised, standardised_size
from symbayes.model.families.law import Law
from symbayes.model.families.tables import Row, rows_of
from symbayes.model.symbols import components
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Add, Mul, Neg, Node, Operator, add, node, relation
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
        return Mean(found.value, quoted, _in_two_moments(expr, law, space), found.kernel)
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


def _marginal_mass(expr: Expr, law: Law, space: Space) -> Mean | None:
    """P(X = x) under a joint mass function of two variables: its sum over the other."""
    tests, tree = list(comparisons_in(expr)), space.context.tree
    if not (is_event(expr) and expr.is_Piecewise and len(law.variables) == 2 and law.density and not law.span):
        return None
    if len(tests) != 1 or expr.args[0].cond != tests[0] or not isinstance(tests[0], sympy.Eq):
        return None
    value, x = sorted(tests[0].args, key=space.is_random)
    if tree(x) not in law.variables or space.is_random(value) or not is_integer(value, space.facts):
        return None
    (other,), at = (each for each in law.variables if each != tree(x)), {tree(x): tree(value)}
    whole = Domain(law.variables, law.support, frozenset(law.variables), space.facts)
    where = whole.range(tree(x), [other])
    if where.restriction != 1 or where.values or any(law.listed(each) for each in law.variables):
        return None
    bounds = [substitute(each, at) for each in bounds_of(space.context, tree(x), where)]
    if value.is_number and not all(follows(each, space.facts) for each in bounds):
        return None
    bounds = [each for each in bounds if not follows(each, space.facts)]
    facts, mass = space.facts.plus(Facts.of(bounds).all), substitute(law.density, at)
    row = tuple(substitute(each, at) for each in law.support if mentions(each, names(other)))
    found = Domain((other,), row, frozenset([other]), facts).integral(to_sympy(mass), mass, (other,))
    if any(not holds(fact, facts) for fact in found.conditions):
        return None
    total = piecewise((found.value, sympy.And(*map(to_sympy, bounds))), (ZERO, sympy.true))
    written = (on_support(found.written, tuple(bounds)),)
    return Mean(total, say("Sum {} out of the joint mass function", other), written, found.kernel)


def _in_two_moments(expr: Expr, law: Law, space: Space) -> tuple[Node, ...]:
    """A quadratic's mean in E[X] and Var(X), and with their values."""
    x = to_sympy(law.variable)
    if expr.is_polynomial(x) and sympy.degree(expr, x) == 1 and expr != x:
        slope, shift = map(space.shown, sympy.Poly(expr, x).all_coeffs())
        return (weighed(slope, space.label("E", law.variable)) + shift,)
    if not expr.is_polynomial(x) or sympy.degree(expr, x) != 2 or space.given:
        return ()
    first, second = (expectation(x**k, law, space.facts).value for k in (1, 2))
    a, b, c = map(space.shown, sympy.Poly(expr, x).all_coeffs())

    def combined(mean: Node, variance: Node) -> Node:
        terms = times(a, variance + (mean if mean == node(0) else mean**2)), times(b, mean), c
        return add(sorted(terms, key=lambda term: isinstance(term, Neg)))

    labels = (space.label(name, law.variable) for name in ("E", "Var"))
    return combined(*labels), combined(space.shown(first), space.shown(second - first**2))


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
        written = add(Mul((space.shown(value), add(masses))) for value, masses in cells.items())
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
