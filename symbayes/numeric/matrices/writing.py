"""Whole results and conditions as code."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from symbayes.numeric.matrices.arrays import Arrays
from symbayes.numeric.matrices.conditions import Testing, as_test
from symbayes.numeric.matrices.forms import is_call
from symbayes.numeric.matrices.logarithms import in_logarithms
from symbayes.numeric.matrices.program import Code, Program
from symbayes.numeric.matrices.stacking import Stacking
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Call, Group, IndexRange, Name, Node, Num, Reduction, Rel
from symbayes.syntax.walk import has_operator, names, walk, without_aliases


@dataclass(frozen=True)
class Writer:
    arrays: Arrays
    stacking: Stacking
    lower: Testing

    @classmethod
    def of(cls, arrays: Arrays, program: Program, values: dict[str, Code]) -> "Writer":
        stacking = Stacking(arrays.forms, arrays.labels, arrays.classes)
        with suppress(Inexpressible):
            stacking = replace(stacking, definite=frozenset(map(stacking, _positive(arrays.model.assumptions))))
        lower = Testing(arrays.forms, program, arrays.model.samples, values, stacking.titles, stacking.definite)
        return cls(arrays, stacking, lower)

    def __call__(self, formula: Node) -> Code:
        return self.lower(self.stacking(formula))

    def along(self, span: IndexRange) -> "Writer":
        return Writer(self.arrays, replace(self.stacking, row=span.index), replace(self.lower, row=span))

    def with_values(self, values: dict[str, Code], depth: int = 0) -> "Writer":
        return replace(self, lower=replace(self.lower, values={**self.lower.values, **values}, depth=depth))

    def entitle(self, *conditions: Node) -> None:
        """An error is to call each matrix in these what they call it."""
        tests = (as_test(self.arrays.forms, each) for each in conditions if not has_operator(each))
        for part in (part for test in tests for part in walk(test) if is_call(part, "invertible", "positive definite")):
            with suppress(Inexpressible):
                if not self.arrays.free_spans(matrix := next(part.children())):
                    self.stacking.titles.setdefault(self.stacking(matrix), plain(matrix))

    def holds(self, condition: Node) -> Code:
        """For every value of its free indices."""
        test = as_test(self.arrays.forms, condition)
        for span in self.arrays.free_spans(condition):
            test = Reduction("all", test, span)
        return self(test)

    def array(self, formula: Node, subject: Node) -> Code:
        """With a first axis for each free index."""
        return self._array(without_aliases(formula), self.arrays.free_spans(formula, subject))

    def _array(self, formula: Node, spans: Sequence[IndexRange]) -> Code:
        code, forms = self.lower.program, self.arrays.forms
        if spans[1:]:
            rows = self.lower.loop(spans[0], lambda inner: replace(self, lower=inner)._array(formula, spans[1:]))
            return code("np.array({})", rows)
        if spans:
            return self.lower(self.stacking.rows(formula, spans[0]))
        if isinstance(formula, Group) and formula.brackets == "()":
            return code("np.array({})", code.listed(self._array(each, ()) for each in formula.items))
        form = self.stacking(formula)
        if not forms.axes(form) and any(is_call(part, "exp", "det") for part in _multiplied(form)):
            size, sign = map(self.lower, in_logarithms(forms, form))
            return code("{} * _in_range({})", sign, size)
        if not forms.axes(form) and not names(form):
            return code("np.float64({})", self.lower(form))
        if forms.axes(form) == 2 and forms.transposed(form) == form and not forms.diagonal(form):
            return code.call("_symmetrised", self.lower(form))
        return code("{}.copy()", self.lower(form)) if isinstance(form, Name) else self.lower(form)


def _positive(facts: Sequence[Node]) -> Iterator[Node]:
    for fact in facts:
        match fact:
            case Call("positive definite", (own,)) | Rel((own, Num(0)), (">",)) if not has_operator(own):
                yield own


def _multiplied(factor: Node) -> Iterator[Node]:
    """Itself and what it is a product, quotient or power of."""
    yield factor
    if not isinstance(factor, Call | Add | Reduction) or is_call(factor, "sqrt"):
        yield from (part for child in factor.children() for part in _multiplied(child))
