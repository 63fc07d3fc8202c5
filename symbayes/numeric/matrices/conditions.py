"""Conditions and assumptions as tests on floating-point numbers, where rounding error is no rank and no residual."""

from dataclasses import replace

from symbayes.numeric.matrices.forms import Forms
from symbayes.numeric.matrices.least_squares import grams
from symbayes.numeric.matrices.products import Products
from symbayes.numeric.matrices.program import Code
from symbayes.syntax.matrices import identity, transpose
from symbayes.syntax.tree import ZERO, Call, Logic, Node, Reduction, Rel, call, equal, relation
from symbayes.syntax.walk import walk, without_aliases

_OF_A_FACTOR = {"invertible": "regular", "positive definite": "definite"}
_OF_ENTRIES = {"symmetric": "_is_symmetric", "positive semidefinite": "_is_semidefinite"}


def as_test(forms: Forms, condition: Node) -> Node:
    """In the calls that `Testing` lowers."""
    match without_aliases(condition):
        case Logic() as whole:
            return whole.map(lambda part: as_test(forms, part))
        case Reduction("all" | "any" as op, body, span):
            return Reduction(op, as_test(forms, body), span)
        case Rel(terms) as chain if terms[2:]:
            return as_test(forms, Logic("and", tuple(chain.links())))
        case Call("orthogonal", (matrix,)):
            return as_test(forms, equal(transpose(matrix) * matrix, identity(forms.of(matrix).rows)))
        case Call("idempotent", (matrix,)):
            return as_test(forms, equal(matrix * matrix, matrix))
        case Call("diagonal", (matrix,)):
            return as_test(forms, equal(matrix, call("diag", call("diag", matrix))))
        case Rel((Call("det", (matrix,)), zero), (">" | "<" | "!=" as op,)) if zero == ZERO:
            return Logic("and", (call("invertible", matrix), relation(call("sign det", matrix), op, 0)))
        case Rel((left, right), (op,)) as own if op != "in":
            if not any(
                isinstance(part, Reduction) or forms.axes(part) for side in own.terms for part in _operands(side)
            ):
                return own
            if op == "=":
                return call("close", left, right)
            if op == "!=":
                return Logic("not", (call("every", equal(call("net", left - right), 0)),))
            return call("every", relation(call("net", left - right), op, 0))
        case other:
            return other


def _operands(side: Node) -> list[Node]:
    return [] if isinstance(side, Call) and side.name == "entry" else [*walk(side)]


class Testing(Products):
    def _call(self, form: Call, name: str, args: tuple[Node, ...]) -> Code:
        forms, code = self.forms, self.program
        match name, args:
            case "net", (inner,):
                return replace(self, is_net=True)(inner)
            case "every", (Rel((inner, _)) as comparison,):
                return self._every(self(comparison), inner)
            case "close", (left, right):
                axes = forms.axes(left + right)
                close = code.call(
                    "_is_close", self.widened(left, axes), self.widened(right, axes), self.size(left + right)
                )
                return self._every(close, left + right)
            case _, (matrix,) if name in (*_OF_A_FACTOR, *_OF_ENTRIES):
                entries = forms.diagonal(matrix) if forms.axes(matrix) else matrix
                if entries and name != "symmetric":
                    op = {"invertible": "!=", "positive definite": ">", "positive semidefinite": ">="}[name]
                    return self(call("every", relation(call("net", entries), op, 0)))
                if entries:
                    return code("np.True_")
                if name in _OF_ENTRIES:
                    return code.call(_OF_ENTRIES[name], self(matrix))
                return self._is_definite(matrix) or code(f"{{}}.{_OF_A_FACTOR[name]}", self.factor(matrix))
        return super()._call(form, name, args)

    def _is_definite(self, matrix: Node) -> Code | None:
        """A quick test of a sum of outer products whose factor nothing else needs."""
        terms, factor = grams(self.forms, matrix), self.factor(matrix)
        if not factor.template.startswith("_Stacked") or terms[1:] or self.program.is_made(factor, "{}."):
            return None
        return self.program.call("_is_definite", replace(self, is_net=False)(matrix), factor.parts[-1])

    def _every(self, holds: Code, like: Node) -> Code:
        axis = ("", "-1", "(-2, -1)")[self.forms.axes(like)]
        return self.program(f"np.all({{}}, axis={axis})", holds) if axis else holds
