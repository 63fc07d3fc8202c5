"""From `forms` to NumPy. A scalar has no axis, a row or a column one, and a matrix two.

Whatever varies with the index `row` has one more axis, the first.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Self

from symbayes.numeric.matrices.forms import MANY, Forms
from symbayes.numeric.matrices.least_squares import with_fits
from symbayes.numeric.matrices.naming import name_of
from symbayes.numeric.matrices.ordering import halves
from symbayes.numeric.matrices.program import Code, Program
from symbayes.numeric.naming import identifier
from symbayes.numeric.numpy_code import QUICKER, NumpyCode
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    Text,
    add,
    call,
)
from symbayes.syntax.walk import literal, mentions, names

_ENTRYWISE = {
    **NumpyCode.functions,
    **QUICKER,
    "sigmoid": "_expit({})",
    "softmax": "np.exp(_log_softmax({}))",
    "log softmax": "_log_softmax({})",
    "log sum exp": "_log_sum_exp({})",
    "probit": "special.ndtri({})",
    "gamma": "special.gamma({})",
    "sign gamma": "special.gammasgn({})",
    "factorial": "special.gamma({} + 1)",
    "binomial": "special.binom({}, {})",
    "indicator": "1.0 * {}",
    "integer": "{} % 1 == 0",
    "reciprocal": "1 / {}",
    "hadamard": "{} * {}",
    "total": "{}.sum(axis=-1)",
}
_CONSTANTS = {"pi": "np.pi", "oo": "np.inf"}
_COMPARISONS = {"=": "==", **{op: op for op in ("!=", "<", "<=", ">", ">=")}}


@dataclass(frozen=True)
class Lowering:
    forms: Forms
    program: Program
    samples: Mapping[str, IndexRange]
    values: Mapping[str, Code]  # of the names, and of the indices of the loops around
    titles: Mapping[Node, str] = field(default_factory=dict)
    positive: frozenset[Node] = frozenset()  # what the model assumes to be positive, or positive definite
    row: IndexRange | None = None
    depth: int = 0  # of those loops
    is_net: bool = False  # a difference that is nothing but rounding error counts as 0

    def varies(self, form: Node) -> bool:
        return self.row is not None and mentions(form, [self.row.index])

    def is_positive(self, form: Node) -> bool:
        """Whether a scalar plainly is, on data that have passed their checks."""
        match form:
            case Mul() | Div() | Add():
                return all(map(self.is_positive, form.children()))
            case Pow(base) | Call("sqrt", (base,)):
                return self.is_positive(base)
        return (literal(form) or 0) > 0 or (form in self.positive and not self.forms.axes(form))

    def __call__(self, form: Node) -> Code:
        code = self._code(form)
        self.program.hints.setdefault(code, name_of(form))
        return code

    def _code(self, form: Node) -> Code:
        code = self.program
        match form:
            case Num(value):
                return code(repr(float(value)).removesuffix(".0") if value < 1e308 else "np.inf")
            case Name(name) if self.row and name == self.row.index:
                return code("np.arange({}, {} + 1.0)", self(self.row.low), self(self.row.high))
            case Name(name) if name in self.values or name in _CONSTANTS:
                return self.values.get(name) or code(_CONSTANTS[name])
            case Indexed(name, index, False) if name in self.samples:
                span = self.samples[name]
                if self.row and self.row == replace(span, index=plain(index)):
                    return self.values[name]
                return code("{}[{}]", self.values[name], self._place(index, span.low, count_of(span), name))
            case Neg(inner):
                return code("-{}", self(inner))
            case Add():
                return self._sum(form)
            case Mul() | Div():
                return self._scaled(form)
            case Pow(base, exponent) if self.forms.axes(base):
                return code("np.linalg.matrix_power({}, {})", self(base), self(exponent))
            case Pow(base, exponent):
                return code("{} ** {}" if names(base) else "np.float_power({}, {})", self(base), self(exponent))
            case Choice(then, condition, otherwise):
                holds = self.widened(condition, self.forms.axes(form))
                return code("np.where({}, {}, {})[()]", holds, self(then), self(otherwise))
            case Rel() | Logic():
                return self._truth(form)
            case Group("[]"):
                return self._blocks(form)
            case Reduction("each" | "list", _, IndexRange()):
                return self._rows(form)
            case Call(name, args):
                return self._call(form, name, args)
        raise Inexpressible(f"symbayes cannot compute {plain(form)} beside vectors and matrices.")

    def widened(self, form: Node, axes: int) -> Code:
        """A scalar that varies, with room to act on each entry of something with these axes."""
        if self.forms.axes(form) or not axes or not self.varies(form):
            return self(form)
        return self.program("{}[:" + ", None" * axes + "]", self(form))

    def whole(self, size: Node) -> Code:
        return self(size) if isinstance(size, Num) else self.program("int({})", self(size))

    def _place(self, index: Node, low: Node, size: Node, name: str) -> Code:
        return self.program.call("_place", self(index), self(low), self(size), self.program.text(name))

    def _rows(self, form: Reduction) -> Code:
        span, code = form.span, self.program
        assert isinstance(span, IndexRange)
        if form.op == "list":
            return code("np.array({})", self.loop(span, lambda inner: inner(form.body)))
        inner = replace(self, row=span)
        if inner.varies(form.body):
            return inner(form.body)
        return code("np.repeat([{}], {}, axis=0)", inner(form.body), self.whole(count_of(span)))

    def loop(self, span: IndexRange, body: Callable[[Self], Code]) -> Code:
        index, row = self.program.parameter(identifier(span.index), self.depth), self.row
        row = None if row and row.index == span.index else row
        inner = replace(self, values={**self.values, span.index: index}, row=row, depth=self.depth + 1)
        return self.program.call("_each", self.program.function([index], body(inner)), self(span.low), self(span.high))

    def _sum(self, form: Add) -> Code:
        axes, code = self.forms.axes(form), self.program
        total = self.widened(form.terms[0], axes)
        for term in form.terms[1:]:
            is_minus = isinstance(term, Neg)
            if self(term) is code("np.log({})", self(ONE)):  # of the sign of a determinant that is positive
                continue
            total = code("{} - {}" if is_minus else "{} + {}", total, self.widened(-term if is_minus else term, axes))
        if not self.is_net:
            return total
        along_rows = self.varies(form) or (axes > 0 and self.forms.guess(self.forms.of(form).rows) >= MANY)
        along_rows &= axes < 2 or not self.forms.is_spread(form)
        return code(f"_net({{}}, {{}}{', along_rows=True' * along_rows})", total, self.size(form))

    def size(self, form: Node) -> Code:
        """Of the terms that were added up to give it, in proportion to which it has been rounded."""
        return replace(self, is_net=False)(self._size(form))

    def _size(self, form: Node) -> Node:
        match form:
            case Add(terms):
                return add(map(self._size, terms))
            case Neg(inner):
                return self._size(inner)
            case Mul(factors):
                return Mul(tuple(map(self._size, factors)))
            case Call("dot", chain) if (chain := with_fits(self.forms, chain, self.varies))[1:]:
                pair = halves(self.forms, chain, self.varies)
                if not any(self.forms.is_implicit(each) or self.forms.is_spread(each) for each in pair):
                    return Call("dot", tuple(call("abs", each) for each in pair))
        return form if isinstance(form, Num) else call("abs", form)

    def _scaled(self, form: Node) -> Code:
        axes, factors = self.forms.axes(form), form.factors if isinstance(form, Mul) else (form,)
        tops = [each.top if isinstance(each, Div) else each for each in factors]
        above = [self.widened(each, axes) for each in tops if each != ONE] or [self(ONE)]
        total = reduce(lambda left, right: self.program("{} * {}", left, right), above)
        for bottom in (each.bottom for each in factors if isinstance(each, Div)):
            is_safe = names(bottom) or literal(bottom)  # Python's own numbers raise an error at 0
            total = self.program("{} / {}" if is_safe else "np.divide({}, {})", total, self.widened(bottom, axes))
        return total

    def _truth(self, form: Rel | Logic) -> Code:
        code = self.program
        match form:
            case Logic("not", (inner,)):
                return code("np.logical_not({})", self(inner))
            case Logic("and" | "or" as op, args):
                return reduce(lambda a, b: code("{} & {}" if op == "and" else "{} | {}", a, b), map(self, args))
            case Rel((Num() as left, right), ("<" | "<=" as op,)) if names(right):
                return self(Rel((right, left), (op.replace("<", ">"),)))
            case Rel((left, right), (op,)) if op in _COMPARISONS:
                axes = max(map(self.forms.axes, form.terms))
                return code(f"{{}} {_COMPARISONS[op]} {{}}", self.widened(left, axes), self.widened(right, axes))
            case Rel((member, Group("{}", items)), ("in",)):
                return self(Logic("or", tuple(Rel((member, each), ("=",)) for each in items)))
            case Rel((member, Group(brackets, (low, high))), ("in",)):
                return self(Rel((low, member, high), tuple("<" if each in "()" else "<=" for each in brackets)))
            case Rel(terms) if terms[2:]:
                return self(Logic("and", tuple(form.links())))
        raise Inexpressible(f"symbayes cannot test {plain(form)} beside vectors and matrices.")

    def _blocks(self, form: Group) -> Code:
        rows = [each.items if isinstance(each, Group) else (each,) for each in form.items]

        def block(item: Node, row: Sequence[Node], column: Sequence[Node]) -> Code:
            if item == ZERO:
                shapes = ([self.forms.of(each) for each in own if each != ZERO] for own in (row, column))
                sizes = (own[0][axis] if own else ONE for axis, own in enumerate(shapes))
                return self.program("np.zeros(({}, {}))", *map(self.whole, sizes))
            return self._as_matrix(item)

        columns = [*zip(*rows, strict=True)]
        codes = (
            self.program.listed(block(item, row, columns[place]) for place, item in enumerate(row)) for row in rows
        )
        return self._from_matrix(self.program.call("_blocks", self.program.listed(codes)), form)

    def _as_matrix(self, form: Node) -> Code:
        shape = self.forms.of(form)
        if shape.is_scalar:
            return self.program("np.expand_dims({}, (-2, -1))", self(form))
        return (
            self(form)
            if shape.is_matrix
            else self.program("{}[..., None]" if shape.is_vector else "{}[..., None, :]", self(form))
        )

    def _from_matrix(self, matrix: Code, form: Node) -> Code:
        shape = self.forms.of(form)
        places = ", ".join("0" if size == ONE else ":" for size in shape)
        return matrix if shape.is_matrix else self.program(f"{{}}[..., {places}]", matrix)

    def _call(self, form: Call, name: str, args: tuple[Node, ...]) -> Code:
        forms, code = self.forms, self.program
        if forms.axes(form) == 2 and (entries := forms.diagonal(form)):
            is_batch = self.varies(entries) and forms.axes(entries)
            across = code("{}[:, None]", self(entries)) if is_batch else self.widened(entries, 2)
            eye = code("np.eye({})", self.whole(forms.of(form).rows))
            return eye if entries == ONE else code("{} * {}", across, eye)
        match name, args:
            case "transpose", (inner,) if forms.axes(inner) == 2:
                return code("{}.mT" if self.varies(inner) else "{}.T", self(inner))
            case "held" | "transpose", (inner,):
                return self(inner)
            case "norm", (inner,):
                axis = ("", "-1", "(-2, -1)")[forms.axes(inner)]
                return code(f"np.linalg.norm({{}}, axis={axis})" if axis else "abs({})", self(inner))
            case "ones" | "zeros", _:
                return code(f"np.{name}({{}})", code.listed(self.whole(each) for each in args if each != ONE))
            case "unit", (place, size):
                return code(
                    "1.0 * (np.arange({}) == np.expand_dims({}, -1))",
                    self(size),
                    self._place(place, ONE, size, "a unit vector"),
                )
            case "entry", (inner, *indices):
                sizes, title = [each for each in forms.of(inner) if each != ONE], (*names(inner), "a vector")[0]
                places = [self._place(index, ONE, size, title) for index, size in zip(indices, sizes, strict=True)]
                places[:0] = [code("np.arange(len({}))", self(inner))] * self.varies(inner)
                return code(f"{{}}[{', '.join(['{}'] * len(places))}]", self(inner), *places)
            case "fold", (Text(op), rows):
                return code("_log_sum_exp({}, axis=0)" if " " in op else f"np.{op}({{}}, axis=0)", self(rows))
            case "pick", (Reduction(_, _, IndexRange() as span) as rows, label):
                return code("{}[{}]", self(rows), self._place(label, span.low, count_of(span), "the list of classes"))
            case "min" | "max" | "hadamard", (first, second, *rest) if rest:
                return self(call(name, call(name, first, second), *rest))
            case "cdf" | "quantile", (Call("StudentT", (freedom,)), point):
                return code(f"special.stdtr{'it' * (name == 'quantile')}({{}}, {{}})", self(freedom), self(point))
            case "cdf" | "quantile", (Call("F", (above, below)), point):
                function = "special.fdtr" if name == "cdf" else "special.fdtri"
                return code(function + "({}, {}, {})", self(above), self(below), self(point))
            case "cdf", (Call("ChiSquared", (freedom,)), point):
                return code("special.chdtr({}, {})", self(freedom), self(point))
            case "quantile", (Call("ChiSquared", (freedom,)), chance):
                return code("special.chdtri({}, {})", self(freedom), self(1 - chance))
            case "cdf", (Call("Gamma", (shape, Keyword("rate", rate))), point):
                return code("special.gammainc({}, np.maximum({}, 0))", self(shape), self(rate * point))
            case "cdf", (Call("InverseGamma", (shape, Keyword("scale", scale))), point):
                template = "special.gammaincc({}, {} / np.maximum({}, 1e-300))"
                return code(template, self(shape), self(scale), self(point))
            case _ if name in _ENTRYWISE:
                return code(_ENTRYWISE[name], *(self.widened(each, forms.axes(form)) for each in args))
        raise Inexpressible(f"symbayes cannot compute {name}(...) beside vectors and matrices.")
