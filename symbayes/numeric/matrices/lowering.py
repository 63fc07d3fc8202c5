"""From `forms` to NumPy. A scalar has no axis, a row or a column one, and a matrix two.

Whatever varies with the index `row` has one more axis, the first.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from symbayes.numeric.matrices.forms import MANY, Forms, count_of, held, is_call
from symbayes.numeric.matrices.least_squares import Gram, grams, pooled, with_fits
from symbayes.numeric.matrices.ordering import halves, narrowest
from symbayes.numeric.matrices.program import Code, Program
from symbayes.numeric.numpy_code import NumpyCode
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.subexpressions import identifier
from symbayes.syntax.printing import plain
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
    "sigmoid": "_expit({})",
    "softmax": "np.exp(_log_softmax({}))",
    "log softmax": "_log_softmax({})",
    "log sum exp": "_log_sum_exp({})",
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
    row: IndexRange | None = None
    depth: int = 0  # of those loops
    is_net: bool = False  # a difference that is nothing but rounding error counts as 0

    def varies(self, form: Node) -> bool:
        return self.row is not None and mentions(form, [self.row.index])

    def __call__(self, form: Node) -> Code:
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

    def loop(self, span: IndexRange, body: Callable[["Lowering"], Code]) -> Code:
        index, row = self.program.parameter(identifier(span.index), self.depth), self.row
        row = None if row and row.index == span.index else row
        inner = replace(self, values={**self.values, span.index: index}, row=row, depth=self.depth + 1)
        return self.program.call("_each", self.program.function([index], body(inner)), self(span.low), self(span.high))

    def _sum(self, form: Add) -> Code:
        axes, code = self.forms.axes(form), self.program
        total = self.widened(form.terms[0], axes)
        for term in form.terms[1:]:
            is_minus = isinstance(term, Neg)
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
                if not any(
                    is_call(each, "inv") or self.forms.diagonal(each) or self.forms.is_spread(each) for each in pair
                ):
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
            spread = (
                code("{}[:, None]", self(entries))
                if self.varies(entries) and forms.axes(entries)
                else self.widened(entries, 2)
            )
            return (
                code("np.eye({})", self.whole(forms.of(form).rows))
                if entries == ONE
                else code.call("_diagonal", spread, self(forms.of(form).rows))
            )
        match name, args:
            case "held", (inner,):
                return self(inner)
            case "transpose", (inner,):
                return (
                    code("{}.mT" if self.varies(inner) else "{}.T", self(inner))
                    if forms.axes(inner) == 2
                    else self(inner)
                )
            case "dot", _:
                chain = with_fits(forms, args, self.varies)
                return self._times(*halves(forms, chain, self.varies)) if chain[1:] else self(chain[0])
            case "fit", (matrix, *sides):
                given = (code("None") if each == ZERO else self(each) for each in sides)
                return code.named(
                    "fit", code(f"{{}}.fit({', '.join(['{}'] * len(sides))})", self.factor(matrix), *given)
                )
            case "inv", (matrix,):
                return code("{}.inverse()", self.factor(matrix))
            case "det", (matrix,):
                return code("{} * np.exp({})", self(call("sign det", matrix)), self(call("log det", matrix)))
            case "log det" | "sign det", (matrix,):
                return self._determinant(name, matrix)
            case "tr", (matrix,):
                return self._trace(matrix)
            case "diag", (matrix,):
                return self._diagonal(matrix)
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
            case _ if name in _ENTRYWISE:
                return code(_ENTRYWISE[name], *(self.widened(each, forms.axes(form)) for each in args))
        raise Inexpressible(f"symbayes cannot compute {name}(...) beside vectors and matrices.")

    def _times(self, left: Node, right: Node) -> Code:
        forms, code, both = self.forms, self.program, Call("dot", (left, right))
        first, second = forms.of(left), forms.of(right)
        if entries := forms.diagonal(left):
            return self._along(entries, right, -forms.axes(right))
        if entries := forms.diagonal(right):
            return self._along(entries, left, -1)
        if forms.is_spread(left) and forms.guess(second.columns) < forms.guess(second.rows):
            return self(add(forms.product(*own, *chain, held(right)) for own, chain in forms.terms(left)))
        if forms.is_spread(right) and forms.guess(first.rows) < forms.guess(first.columns):
            return self(add(forms.product(*own, held(left), *chain) for own, chain in forms.terms(right)))
        if is_call(left, "inv"):
            return self._solved(next(left.children()), right)
        if is_call(right, "inv"):
            solved = self._solved(next(forms.transposed(right).children()), forms.transposed(left))
            return code("{}.mT", solved) if first.is_matrix else solved
        if first.rows == ONE and is_call(forms.transposed(left), "ones"):
            left, right, first, second = (
                forms.transposed(right),
                forms.transposed(left),
                second.transposed,
                first.transposed,
            )
        is_total = isinstance(rows := forms.transposed(left), Reduction) or is_call(right, "ones")
        if is_total and first.is_matrix and second.is_vector and not self.varies(both):
            return code.call("_total", self(rows), *([] if is_call(right, "ones") else [self(right)]))
        if first.columns != ONE and not self.varies(right):
            return code("{} @ {}", self(left), self(right))
        if first.columns != ONE and second.is_vector and not self.varies(left):
            return code("{} @ {}", self(right), self(forms.transposed(left)))
        if first.rows == ONE == second.columns:
            return code("np.vecdot({}, {})", self(left), self(right))
        return self._from_matrix(code("{} @ {}", self._as_matrix(left), self._as_matrix(right)), both)

    def _along(self, entries: Node, other: Node, axis: int) -> Code:
        """The product with a diagonal matrix, which scales one axis."""
        if not self.forms.axes(entries):
            return self(self.forms.product(entries, held(other)))
        template = "{}" if self.forms.axes(other) == 1 else "{}[..., None]" if axis == -2 else "{}[..., None, :]"
        return self.program(f"{template} * {{}}", self(entries), self(other))

    def _solved(self, matrix: Node, right: Node) -> Code:
        factor, code = self.factor(matrix), self.program
        if self.varies(matrix) or (self.varies(right) and self.forms.axes(right) == 2):
            factor = factor if self.varies(matrix) else code.call("_Square", self._title(matrix), self(matrix))
            return self._from_matrix(code("{}.solve({})", factor, self._as_matrix(right)), right)
        return code("{}.solve({}.T).T" if self.varies(right) else "{}.solve({})", factor, self(right))

    def _title(self, matrix: Node) -> Code:
        return self.program.text(self.titles.get(matrix, "a matrix"))

    def factor(self, matrix: Node) -> Code:
        code, terms = self.program, grams(self.forms, matrix)
        has_roots = any(
            term.rows or pooled(self.forms, term) or is_call(self.forms.dot(term.metric), "inv") for term in terms
        )
        if self.varies(matrix) or not has_roots:
            return code.named("factor", code.call("_factor", self._title(matrix), self(matrix)))
        exact, size = replace(self, is_net=False), self(self.forms.of(matrix).rows)
        if any(pooled(self.forms, term) for term in terms):
            return code.named("factor", code("_gram({}, {}, *{})", self._title(matrix), size, exact._terms(matrix)))
        return code.named("factor", code.call("_gram", self._title(matrix), size, *map(exact._term, terms)))

    def _terms(self, matrix: Node) -> Code:
        """A list, with the pooled ones taken apart."""
        parts = []
        for term in grams(self.forms, matrix):
            if (rows := pooled(self.forms, term)) and isinstance(rows.span, IndexRange):
                own = self.forms.product(term.weight, rows.body)
                lists = self.loop(rows.span, lambda inner, own=own: inner._terms(own))  # type: ignore[misc]
                parts.append(self.program("[_term for _terms in {} for _term in _terms]", lists))
            else:
                parts.append(self.program.listed([self._term(term)]))
        return reduce(lambda left, right: self.program("{} + {}", left, right), parts)

    def _term(self, term: Gram) -> Code:
        code, rows, metric = self.program, self.forms.dot(term.rows), self.forms.dot(term.metric)
        stack = code("None") if not term.rows else self._as_matrix(rows)
        given = {"weight": self(term.weight)} if term.weight != ONE else {}
        if term.metric:
            given |= {"over": self.factor(*metric.children())} if is_call(metric, "inv") else {"times": self(metric)}
        elif isinstance(rows, Reduction) and isinstance(rows.body, Add):
            given["sizes"] = self(replace(rows, body=self._size(rows.body)))
        elif isinstance(rows, Add) or (term.rows[1:] and self.forms.is_spread(term.rows[0])):
            sizes = self._size(rows if isinstance(rows, Add) else self.forms.dot(term.rows[1:]))
            given["sizes"] = self._as_matrix(sizes)
        return code(f"_Term({{}}{''.join(f', {key}={{}}' for key in given)})", stack, *given.values())

    def _determinant(self, name: str, matrix: Node) -> Code:
        is_log, size = name == "log det", self.forms.of(matrix).rows
        if (entries := self.forms.diagonal(matrix)) is None:
            return self.program("{}.log_det" if is_log else "{}.sign", self.factor(matrix))
        each = call("log", call("abs", entries)) if is_log else call("sign", entries)
        if self.forms.axes(entries):
            return self.program("{}.sum(axis=-1)" if is_log else "{}.prod(axis=-1)", self(each))
        return self(size * each if is_log else Pow(each, size))

    def _trace(self, matrix: Node) -> Code:
        forms = self.forms
        if not forms.diagonal(matrix) and (parts := self._apart(matrix)):
            return self(add(forms.product(*own, call("tr", forms.dot(chain))) for own, chain in parts))
        chain = forms.term(matrix).chain
        if (start := narrowest(forms, chain)) and forms.guess(forms.of(chain[start]).rows) < forms.guess(
            forms.of(matrix).rows
        ):
            turned = forms.product(*chain[start:], *chain[:start])
            return self(call("tr", turned) if forms.axes(turned) else turned)
        return self.program("{}.sum(axis=-1)", self._diagonal(matrix))

    def _apart(self, matrix: Node) -> list[tuple[tuple[Node, ...], tuple[Node, ...]]]:
        """Its terms, with a large sum among its factors multiplied out, unless it is one plain product."""
        forms, terms = self.forms, self.forms.terms(matrix)
        if terms[1:] or terms[0].scalars:
            return [*terms]
        chain = terms[0].chain
        for place, factor in enumerate(chain):
            if forms.is_spread(factor) and forms.guess(forms.of(factor).rows) >= MANY:
                return [(own, (*chain[:place], *inner, *chain[place + 1 :])) for own, inner in forms.terms(factor)]
        return []

    def _diagonal(self, matrix: Node) -> Code:
        forms, size = self.forms, self.forms.of(matrix).rows
        if entries := forms.diagonal(matrix):
            return self(entries if forms.axes(entries) else forms.product(entries, call("ones", size)))
        if parts := self._apart(matrix):
            return self(add(forms.product(*own, call("diag", forms.dot(chain))) for own, chain in parts))
        chain = forms.term(matrix).chain
        cut = narrowest(forms, chain[1:]) + 1 if chain[1:] else 0
        left, right = forms.dot(chain[:cut]), forms.dot(chain[cut:])
        if not cut or any(is_call(each, "inv") or forms.diagonal(each) for each in (left, right)):
            cut = next(
                (
                    at
                    for at in range(1, len(chain))
                    if at > 1
                    and not forms.diagonal(forms.dot(chain[at:]))
                    and not is_call(forms.dot(chain[at:]), "inv")
                ),
                0,
            )
            if not cut:
                return self.program("np.linalg.diagonal({})", self(matrix))
            left, right = forms.dot(chain[:cut]), forms.dot(chain[cut:])
        return self.program("np.vecdot({}, {})", self._as_matrix(left), self._as_matrix(forms.transposed(right)))
