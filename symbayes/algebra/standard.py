"""Formulas for users, in SymPy's own `Indexed`, `Sum` and `Product`, so that `subs` and `doit` work as they expect."""

import statistics
from collections.abc import Container, Iterable, Mapping
from typing import Any

import sympy
from sympy.concrete.expr_with_limits import ExprWithLimits

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, symbol, to_sympy
from symbayes.syntax.tree import Indexed, Node


class Element(sympy.Indexed):
    """`x[i]`, counted from 1. The code that `lambdify` writes reads it from place i - 1 of an array."""

    def _pythoncode(self, printer: Any) -> str:
        return self.base.name + "".join(f"[{printer._print(index - 1)}]" for index in self.indices)

    _numpycode = _mpmathcode = _lambdacode = _pythoncode


class Sample(sympy.IndexedBase):
    def __getitem__(self, indices: Any) -> Element:
        return Element(self, *(indices if isinstance(indices, tuple) else (indices,)))


class _Statistic(ExprWithLimits):
    """The least, the greatest or the middle value of a formula as its index runs."""

    op: str
    is_real = True

    def doit(self, **hints: Any) -> Expr:
        ((index, low, high),), body = self.limits, self.function.doit(**hints)
        if (high - low).is_Integer:
            terms = [body.subs(index, low + step) for step in range(high - low + 1)]
            if self.op != "median":
                return (sympy.Min if self.op == "min" else sympy.Max)(*terms)
            if all(each.is_comparable for each in terms):
                return statistics.median(terms)
        return self.func(body, *self.limits)

    def _pythoncode(self, printer: Any) -> str:
        body, index, low, high = map(printer._print, (self.function, *self.limits[0]))
        return f"{printer._module_format(f'numpy.{self.op}')}([{body} for {index} in range({low}, {high} + 1)])"

    _numpycode = _mpmathcode = _lambdacode = _pythoncode

    def _latex(self, printer: Any) -> str:
        body, index, low, high = map(printer._print, (self.function, *self.limits[0]))
        return rf"\operatorname*{{{self.op}}}_{{{low} \le {index} \le {high}}} \left({body}\right)"


class Minimum(_Statistic):
    op = "min"


class Maximum(_Statistic):
    op = "max"


class Median(_Statistic):
    op = "median"


_STATISTICS = {kind.op: kind for kind in (Minimum, Maximum, Median)}


def standard_symbols(names: Iterable[str], samples: Container[str]) -> dict[str, Expr]:
    return {name: Sample(name, real=True) if name in samples else symbol(name) for name in names}


def to_standard_sympy(node: Node, own: Mapping[str, Any]) -> Expr:
    """`own` holds symbols to use in place of ours."""

    def standard(expr: Expr) -> Expr:
        if isinstance(expr, Opaque) and isinstance(element := expr.node, Indexed) and not element.ranked:
            base = own.get(element.base, Sample(element.base, real=True))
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
            return _STATISTICS[expr.op](body, (index, low, high))
        total = (sympy.Product if expr.op == "prod" else sympy.Sum)(body, (index, low, high))
        return total / (high - low + 1) if expr.op == "mean" else total

    return standard(to_sympy(node))
