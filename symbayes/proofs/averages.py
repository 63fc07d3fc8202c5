"""Expectations and sample means, which obey the same inequalities."""

from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.signs import sign
from symbayes.proofs.logic import all_of
from symbayes.proofs.rules.sums import size
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import linear_terms, product
from symbayes.syntax.tree import ONE, IndexRange, Node, Operator, Reduction, add, call
from symbayes.syntax.walk import mentions, outermost


class Average(NamedTuple):
    """An expectation under some condition, or the mean over a span."""

    given: tuple[Node, ...] = ()
    span: IndexRange | None = None

    def of(self, inside: Node) -> Node:
        return Reduction("mean", inside, self.span) if self.span else Operator("E", (inside,), self.given)

    def total(self, inside: Node) -> Node:
        return Reduction("sum", inside, self.span) if self.span else self.of(inside)

    def product(self, first: Node, second: Node) -> Node:
        return self.total(first**2 if first is second else first * second)

    def covariance(self, first: Node, second: Node) -> Node:
        return (
            Operator("Var", (first,), self.given) if first is second else Operator("Cov", (first, second), self.given)
        )

    def varies(self, node: Node, setting: Setting) -> bool:
        return mentions(node, [self.span.index]) if self.span else setting.is_random(node)


def under_one(form: Node, average: Average, setting: Setting) -> Node | None:
    """What must be averaged to give the form."""

    def inside(part: Node) -> Node | None:
        match part:
            case Reduction("sum" | "mean" as op, body, span) if average.span and span == average.span:
                return body if op == "sum" else body / size(average.span)
            case Operator(name, args, given) if given == average.given and not average.span and name != "pdf":
                if name in ("E", "P"):
                    return args[0] if name == "E" else call("indicator", all_of(args))
                centred = [each - average.of(each) for each in args]
                return centred[0] ** 2 if name == "Var" else centred[0] * centred[1]
        return None

    terms = linear_terms(form, lambda part: any(inside(each) is not None for each in outermost(part)))
    parts = [
        (scale, inside(core) if core != ONE else 1 / size(average.span) if average.span else ONE)
        for scale, core in terms
    ]
    if any(core is None or average.varies(scale, setting) for scale, core in parts):
        return None
    return add(product(scale, core) for scale, core in parts if core)


def curvature(function: Expr, t: Expr, variable: Node, setting: Setting) -> int:
    """1 if convex and -1 if concave, on a line or half-line that holds the variable and has no pole."""
    side = setting.sign(variable).side
    facts = setting.signs.assuming(side * t) if side else setting.signs
    for part in sympy.preorder_traversal(function):
        if part.has(t) and not (part.is_Symbol or part.is_Add or part.is_Mul or isinstance(part, sympy.exp)):
            if not (part.is_Pow or isinstance(part, sympy.log)):
                return 0
            polynomial_ = part.is_Pow and part.exp.is_Integer and part.exp > 0
            if not polynomial_ and not sign(part.args[0], facts).positive:
                return 0
    second = function.diff(t, 2)
    return sign(second, facts).side if second != 0 else 0
