"""Putting in what is assumed."""

from symbayes.proofs.context import ProofContext
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Group, Node, Pow, relation

_BITS = (Group("{}", (ZERO, ONE)), Group("{}", (ONE, ZERO)))


@rule("P pdf E Var Cov sum mean prod log Name Indexed", "By assumption")
def assumption(site: Node, context: ProofContext) -> Rewrite | None:
    found = context.substitutions.of(site, context.differ)
    return found and Rewrite(found.value, say("{}", found.fact), found.steps)


@rule("Pow", "What is 0 or 1 is its own power")
def binary_power(site: Pow, context: ProofContext) -> Rewrite | None:
    stated = [fact for pair in _BITS if (fact := relation(site.base, "in", pair)) in context.facts]
    return Rewrite(site.base, say("{}", stated[0])) if stated and context.sign(site.exponent).positive else None
