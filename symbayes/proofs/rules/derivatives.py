"""Derivatives of plain formulas."""

from symbayes.algebra.bridge import Opaque, to_sympy
from symbayes.proofs.rules.rule import rule
from symbayes.proofs.setting import Setting
from symbayes.syntax.tree import Derivative, Node


@rule("Derivative", "Differentiate, by the sum, product and chain rules", "This is a derivative")
def differentiated(site: Derivative, setting: Setting) -> Node | None:
    slope = to_sympy(site)
    return None if isinstance(slope, Opaque) and slope.node == site else setting.node(slope)
