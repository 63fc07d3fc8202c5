"""Whether two densities, or two laws, are the same."""

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.integrals import tidy
from symbayes.algebra.signs import Fact, Facts
from symbayes.distributions.space import as_event
from symbayes.model.families.law import Law
from symbayes.syntax.relations import closed


def same_density(first: Expr, second: Expr, regions: Regions) -> bool:
    """True only if it was shown, on every region of the points."""
    labels = sympy.Dummy(), sympy.Dummy()
    for case in regions.cases(first * labels[0] + second * labels[1]):
        known = regions.facts.plus(case.conditions)
        a, b = (case.value.xreplace({label: int(label == own) for label in labels}) for own in labels)
        if not _agree(sympy.S(a), sympy.S(b), known):
            return False
    return True


def same_law(found: Law, claimed: Law, facts: Facts) -> bool:
    """Of two laws in one variable, the first of which is known to be a law."""
    if found.density is None or claimed.density is None or found.is_mass != claimed.is_mass:
        return False
    if (found.written.name, found.parameters.keys()) == (claimed.written.name, claimed.parameters.keys()):
        pairs = (
            map(to_sympy, pair) for pair in zip(found.parameters.values(), claimed.parameters.values(), strict=True)
        )
        if found.is_named and all(_agree(a, b, facts) for a, b in pairs):
            return True
    point = to_sympy(found.variable)
    first, second = (whole_density(each) for each in (found, claimed))
    if found.discrete and claimed.discrete and not (found.wholeness and claimed.wholeness):
        return not (found.wholeness or claimed.wholeness) and same_density(first, second, Regions((point,), facts))
    facts = facts.plus([Fact(point, "integer")] * found.discrete)
    return found.discrete == claimed.discrete and same_density(
        first, second, Regions((point,), facts, [point] * (not found.is_mass))
    )


def whole_density(law: Law) -> Expr:
    """On the whole line, or on all whole numbers."""
    assert law.density is not None
    return sympy.Piecewise(
        (to_sympy(law.density), sympy.And(*(as_event(closed(each)) for each in law.support))), (0, True)
    )


def _agree(first: Expr, second: Expr, facts: Facts) -> bool:
    if first == second or 0 in (first, second):
        return first == second
    return tidy(first / second, facts) == 1 or provably_equal(first, second, facts)
