"""Derivatives of plain formulas."""

from symbayes.algebra.bridge import Opaque, to_sympy
from symbayes.proofs.finder import Cast
from symbayes.proofs.rules.rule import rule
from symbayes.proofs.setting import Setting
from symbayes.syntax.tree import Derivative, Node, Rel
from symbayes.syntax.walk import has_operator, mentions, names, walk


@rule("Derivative", "Differentiate, by the sum, product and chain rules", "This is a derivative")
def differentiated(site: Derivative, setting: Setting) -> Node | None:
    slope = to_sympy(site)
    return None if isinstance(slope, Opaque) and slope.node == site else setting.node(slope)


def tied_variable(cast: Cast) -> str | None:
    """A name that the claim differentiates in, though it cannot move alone: an equation, a set or a law holds it."""
    ties = [fact for fact in cast.constant_facts if not isinstance(fact, Rel) or fact.ops[0] in ("=", "in")]
    chances = (*cast.facts, *(law.written for law in cast.laws))
    for site in (part for root in (*cast.claims, *cast.facts) for part in walk(root) if isinstance(part, Derivative)):
        variable = names(site.variable)
        holders = (*ties, *cast.spans, *(chances if has_operator(site.of) else ()))
        if any(mentions(each, variable) for each in holders) or cast.is_about_chance(site.variable):
            return variable[0]
    return None
