"""Putting in what is assumed."""

from symbayes.notation.prose import say
from symbayes.notation.tree import Node
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.setting import Setting


@rule("P pdf E Var Cov sum mean prod log Name Indexed", "By assumption")
def assumption(site: Node, setting: Setting) -> Rewrite | None:
    known = setting.known.about(site, setting.differ) if setting.known else None
    return known and Rewrite(known.value, say("{}", known.fact), known.steps)
