"""Formulas in vectors and matrices for users, as SymPy's own matrix expressions."""

from contextlib import suppress
from functools import reduce
from operator import add, mul
from typing import Any

import sympy

from symbayes.algebra.standard import standard_symbols, to_standard_sympy
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import ZERO, Add, Call, Div, Group, Mul, Name, Neg, Node, Pow, call
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import names, rewrite, walk, without_aliases

_CALLS = {
    "transpose": sympy.Transpose,
    "inv": sympy.Inverse,
    "det": sympy.Determinant,
    "bars": sympy.Determinant,
    "tr": sympy.Trace,
    "hadamard": sympy.HadamardProduct,
    "norm": lambda matrix: sympy.sqrt(sympy.Trace(matrix.T * matrix)),
    "total": lambda vector: sympy.Trace(sympy.OneMatrix(1, vector.rows) * vector),
    "identity": sympy.Identity,
    "ones": lambda size: sympy.OneMatrix(size, 1),
    "zeros": sympy.ZeroMatrix,
}


class _NotInSympy(Exception):
    pass


def matrix_symbols(scope: Scope) -> dict[str, Any]:
    """SymPy has no symbol for a sample of vectors."""
    shapes = Shapes(scope.shapes or {})
    symbols = standard_symbols((*scope.names, *(span.index for span in scope.samples.values())), scope.samples)
    sizes = names(*(size for shape in shapes.of_names.values() for size in shape))
    symbols |= {name: sympy.Symbol(name, integer=True, positive=True) for name in sizes}
    for name in (name for name in scope.names if not shapes.of_name(name).is_scalar):
        symbols[name] = sympy.MatrixSymbol(name, *(to_standard_sympy(each, symbols) for each in shapes.of_name(name)))
    return {name: each for name, each in symbols.items() if name not in scope.samples or not each.is_Matrix}


def to_matrix_expression(formula: Node, scope: Scope) -> Any:
    """None where SymPy has no such expression, as for a law or a sum over a sample of vectors."""
    with suppress(_NotInSympy):
        return _Writer(scope)(without_aliases(formula))
    return None


class _Writer:
    def __init__(self, scope: Scope) -> None:
        self.symbols, self.shapes = matrix_symbols(scope), Shapes(scope.shapes or {})

    def __call__(self, formula: Node) -> Any:
        shape = self.shapes.of(formula)
        if self._is_plain(formula):
            return to_standard_sympy(rewrite(formula, _without_sigmoid), self.symbols)
        match formula:
            case Name(name):
                return self.symbols[name]
            case Neg(inner):
                return -self(inner)
            case Add(terms):
                return reduce(add, (self(each) if shape.is_scalar else self._matrix(each, formula) for each in terms))
            case Mul(factors):
                scalars, chain = self.shapes.split(factors)
                # SymPy keeps a 1 × 1 matrix apart from a number, which its trace is.
                numbers = (self(each) if each in factors else sympy.Trace(self._product(each)) for each in scalars)
                return reduce(mul, (*numbers, *map(self, chain)))
            case Div(top, bottom):
                return self(top) / self(bottom)
            case Pow(base, exponent):
                return self(base) ** self(exponent)
            case Group("[]", items) if ZERO not in (*items, *(each for row in items for each in row.children())):
                rows = (each.items if isinstance(each, Group) else (each,) for each in items)
                return sympy.BlockMatrix([[self._matrix(each, each) for each in row] for row in rows])
            case Call(name, args) if name in _CALLS:
                return _CALLS[name](*map(self, args))
            case Call("diag", (inner,)) if shape.is_matrix:
                return sympy.DiagMatrix(self(inner))
            case Call("entry", (inner, *indices)) if not any(map(names, indices)):
                places = [self(each) - 1 for each in indices]
                return self(inner)[(*places, 0)[:2] if self.shapes.of(inner).is_vector else (0, *places)[-2:]]
            case Call("softmax", (inner,)):
                return self(call("exp", inner) / call("total", call("exp", inner)))
            case Call(name, (inner,)) if name in (*FUNCTIONS, "sigmoid") and name != "indicator":
                entry = sympy.Dummy("u", real=True)
                function = sympy.Lambda(entry, to_standard_sympy(_without_sigmoid(call(name, Name("u"))), {"u": entry}))
                return function(self(inner)) if shape.is_scalar else self(inner).applyfunc(function)
        raise _NotInSympy

    def _is_plain(self, formula: Node) -> bool:
        return all(self.shapes.of(part).is_scalar and getattr(part, "name", "") not in _CALLS for part in walk(formula))

    def _product(self, run: Node) -> Any:
        return reduce(mul, map(self, run.children()))

    def _matrix(self, formula: Node, like: Node) -> Any:
        """A scalar stands for each entry."""
        own = self(formula)
        return own * sympy.OneMatrix(*map(self, self.shapes.of(like))) if self.shapes.of(formula).is_scalar else own


def _without_sigmoid(part: Node) -> Node:
    return 1 / (1 + call("exp", -part.args[0])) if isinstance(part, Call) and part.name == "sigmoid" else part
