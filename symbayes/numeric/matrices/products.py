"""The lowering of products, inverses, determinants and traces."""

from dataclasses import replace
from functools import partial, reduce

from symbayes.numeric.matrices.forms import MANY, held, is_call
from symbayes.numeric.matrices.least_squares import Gram, grams, pooled, with_fits
from symbayes.numeric.matrices.lowering import Lowering
from symbayes.numeric.matrices.ordering import halves
from symbayes.numeric.matrices.program import Code
from symbayes.syntax.tree import ONE, ZERO, Add, Call, Indexed, IndexRange, Node, Pow, Reduction, add, call


class Products(Lowering):
    def _call(self, form: Call, name: str, args: tuple[Node, ...]) -> Code:
        forms, code = self.forms, self.program
        if forms.axes(form) == 2 and forms.diagonal(form):
            return super()._call(form, name, args)
        match name, args:
            case "dot", _:
                chain = with_fits(forms, args, self.varies)
                return self._times(*halves(forms, chain, self.varies)) if chain[1:] else self(chain[0])
            case "fit", (matrix, *sides):
                array = self._as_matrix if forms.of(form).is_matrix else self  # a side of one row keeps both axes
                given = (code("None") if each == ZERO else array(each) for each in sides)
                return code(f"{{}}.fit({', '.join(['{}'] * len(sides))})", self.factor(matrix), *given)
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
        return super()._call(form, name, args)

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
        if second.is_matrix and is_call(forms.transposed(left), "ones"):
            return self._times(forms.transposed(right), forms.transposed(left))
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
        routine = "_gram" if not all(map(self.has_root, terms)) else "_of_roots"
        routine = "_Stacked" if routine == "_of_roots" and all(term.rows for term in terms) else routine
        return code.named("factor", code.call(routine, self._title(matrix), size, *map(exact._term, terms)))

    def has_root(self, term: Gram) -> bool:
        """Whether it has on any data, so that the code for other terms is not needed."""
        return not term.metric and self.is_positive(term.weight)

    def _terms(self, matrix: Node) -> Code:
        """A list, with the pooled ones taken apart."""
        parts = []
        for term in grams(self.forms, matrix):
            if (rows := pooled(self.forms, term)) and isinstance(rows.span, IndexRange):
                own = self.forms.product(term.weight, rows.body)
                lists = self.loop(rows.span, partial(Products._terms, matrix=own))
                parts.append(self.program("[_term for _terms in {} for _term in _terms]", lists))
            else:
                parts.append(self.program.listed([self._term(term)]))
        return reduce(lambda left, right: self.program("{} + {}", left, right), parts)

    def _term(self, term: Gram) -> Code:
        code, rows, metric = self.program, self.forms.dot(term.rows), self.forms.dot(term.metric)
        stack = code("None") if not term.rows else self._as_matrix(rows)
        given = {"weight": self(term.weight)} if term.weight != ONE else {}
        if term.metric:
            given |= self._metric(metric)
        elif isinstance(rows, Reduction) and isinstance(rows.body, Add) and isinstance(rows.span, IndexRange):
            moving = [each for each in rows.body.terms if replace(self, row=rows.span).varies(each)]
            is_shifted = len(moving) == 1 and isinstance(moving[0], Indexed)  # by no more than it and the result
            given["sizes"] = self(replace(rows, body=moving[0] if is_shifted else self._size(rows.body)))
        elif isinstance(rows, Add) or (term.rows[1:] and self.forms.is_spread(term.rows[0])):
            sizes = self._size(rows if isinstance(rows, Add) else self.forms.dot(term.rows[1:]))
            given["sizes"] = self._as_matrix(sizes)
        return code(f"_Term({{}}{''.join(f', {key}={{}}' for key in given)})", stack, *given.values())

    def _metric(self, metric: Node) -> dict[str, Code]:
        if is_call(metric, "inv"):
            return {"metric": self.factor(*metric.children())}
        return {"metric": self.program.call("_factor", self._title(metric), self(metric)), "times": self(metric)}

    def _determinant(self, name: str, matrix: Node) -> Code:
        is_log, size = name == "log det", self.forms.of(matrix).rows
        if matrix in self.positive and not is_log:
            return self(ONE)
        if (entries := self.forms.diagonal(matrix)) is None:
            return self.program("{}.log_det" if is_log else "{}.sign", self.factor(matrix))
        each = call("log", call("abs", entries)) if is_log else call("sign", entries)
        if self.is_positive(entries):
            return self(size * call("log", entries) if is_log else ONE)
        if self.forms.axes(entries):
            return self.program("{}.sum(axis=-1)" if is_log else "{}.prod(axis=-1)", self(each))
        return self(size * each if is_log else Pow(each, size))

    def _trace(self, matrix: Node) -> Code:
        forms = self.forms
        if not forms.diagonal(matrix) and (parts := self._apart(matrix)):
            return self(add(forms.product(*own, call("tr", forms.dot(chain))) for own, chain in parts))
        chain = forms.term(matrix).chain
        heights = [forms.guess(forms.of(each).rows) for each in chain]
        if start := heights.index(min(heights)):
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
        pairs = [(forms.dot(chain[:cut]), forms.dot(chain[cut:])) for cut in range(1, len(chain))]
        if not (pairs := [pair for pair in pairs if not any(map(forms.is_implicit, pair))]):
            return self.program("np.linalg.diagonal({})", self(matrix))
        left, right = min(pairs, key=lambda pair: forms.guess(forms.of(pair[1]).rows))
        return self.program("np.vecdot({}, {})", self._as_matrix(left), self._as_matrix(forms.transposed(right)))
