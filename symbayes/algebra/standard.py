"""Formulas for users, in SymPy's own `Indexed`, `Sum` and `Product`, so that `subs` and `doit` work as they expect."""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, symbol, to_sympy
from symbayes.syntax.tree import Indexed, Node


def standard_symbols(names: Iterable[str], samples: Container[str]) -> dict[str, Expr]:
    return {name: sympy.IndexedBase(name, real=True) if name in samples else symbol(name) for name in names}


def to_standard_sympy(node: Node, own: Mapping[str, Any]) -> Expr:
    """`own` holds symbols to use in place of ours."""

    def standard(expr: Expr) -> Expr:
        if isinstance(expr, Opaque) and isinstance(element := expr.node, Indexed) and not element.ranked:
            base = own.get(element.base, sympy.IndexedBase(element.base, real=True))
            return base[to_standard_sympy(element.index, own)]
        if expr.is_Symbol:
            return own.get(expr.name, symbol(expr.name))
        if not expr.args:
            return expr
        args = [standard(arg) for arg in expr.args]
        if not isinstance(expr, Aggregate):
            return expr.func(*args)
        body, index, low, high = args
        if expr.op not in ("sum", "prod", "mean"):
            return sympy.Function(expr.op, real=True)(body)
        total = (sympy.Product if expr.op == "prod" else sympy.Sum)(body, (index, low, high))
        return total / (high - low + 1) if expr.op == "mean" else total

    return standard(to_sympy(node))
