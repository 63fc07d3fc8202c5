"""Putting in what is assumed."""

from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.setting import Setting
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Group, Node, Pow, relation

_BITS = (Group("{}", (ZERO, ONE)), Group("{}", (ONE, ZERO)))


@rule("P pdf E Var Cov sum mean prod log Name Indexed", "By assumption")
def assumption(site: Node, setting: Setting) -> Rewrite | None:
    known = setting.known.about(site, setting.differ) if setting.known else None
    return known and Rewrite(known.value, say("{}", known.fact), known.steps)


@rule("Pow", "What is 0 or 1 is its own power")
def binary_power(site: Pow, setting: Setting) -> Rewrite | None:
    stated = [fact for pair in _BITS if (fact := relation(site.base, "in", pair)) in setting.facts]
    return Rewrite(site.base, say("{}", stated[0])) if stated and setting.sign(site.exponent).positive else None
