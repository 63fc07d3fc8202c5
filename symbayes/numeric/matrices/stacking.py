"""From a formula to its `forms`. A sum over a sample becomes a product: sum(x[i]*x[i]^T) is X^T*X."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from symbayes.numeric.matrices.forms import Forms, fold, is_call
from symbayes.numeric.matrices.logarithms import logarithm
from symbayes.numeric.matrices.updates import in_information_form
from symbayes.numeric.refusals import Inexpressible
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    Add,
    Alias,
    Call,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    add,
    call,
    equal,
)
from symbayes.syntax.walk import literal, mentions, substitute, walk

_FOLDS = ("prod", "min", "max", "all", "any", "median")


def _as_one(term: Node) -> Node:
    """A vector of ones, as the number that stands for it beside another vector."""
    return ONE if is_call(term, "ones") else term


@dataclass(frozen=True)
class Stacking:
    """Only one index at a time, `row`, runs along an array. Classes, and any index inside that one, take a loop."""

    forms: Forms
    labels: Mapping[str, IndexRange]  # the samples whose values are classes
    classes: frozenset[Node]  # the last index of each range of classes
    definite: frozenset[Node] = frozenset()  # the forms that are checked to be positive, or positive definite
    row: str | None = None
    titles: dict[Node, str] = field(default_factory=dict)  # how a form is spoken of, where that may be needed

    def __call__(self, formula: Node) -> Node:
        forms = self.forms
        if by_class := self._by_class(formula):
            return by_class
        match formula:
            case Alias(_, meaning):
                return self(meaning)
            case Mul(factors):
                return forms.product(*map(self, factors))
            case Div(top, bottom) if literal(formula) is None:
                return forms.product(self(top), Div(ONE, self(bottom)))
            case Add((one, Neg(other))) if (
                _as_one(one) == ONE and isinstance(inner := self(other), Call) and inner.name == "sigmoid"
            ):
                return call("sigmoid", -inner.args[0])
            case Add(terms):
                has_more = any(forms.axes(_as_one(each)) for each in terms)
                total = add(self(_as_one(each) if has_more else each) for each in terms)
                return in_information_form(forms, total, self.definite)
            case Pow(base, exponent) if forms.axes(base) and (power := literal(exponent)) is not None:
                factor = self(base if power > 0 else call("inv", base))
                return forms.product(*[factor] * int(abs(power))) if abs(power) < 5 else Pow(factor, ONE * abs(power))
            case Call("transpose", (inner,)):
                return forms.transposed(self(inner))
            case Call("inv" | "det" | "bars" | "tr" | "diag" | "total" as name, (inner,)) if not forms.axes(inner):
                return (
                    Div(ONE, self(inner))
                    if name == "inv"
                    else call("abs", self(inner))
                    if name == "bars"
                    else self(inner)
                )
            case Call("inv" | "det" | "bars" as name, (inner,)):
                self.titles.setdefault(matrix := self(inner), plain(inner))
                return (
                    matrix.args[0]
                    if isinstance(matrix, Call) and name == matrix.name == "inv"
                    else call(name.replace("bars", "det"), matrix)
                )
            case Call("log", (inner,)):
                return logarithm(forms, self(inner))
            case Reduction("sum" | "mean" as op, body, IndexRange() as span):
                total = self._sum(body, span)
                return total if op == "sum" else forms.product(total, Div(ONE, count_of(span)))
            case Reduction(op, body, IndexRange() as span) if op in _FOLDS:
                return fold(op, self.rows(body, span))
            case Reduction():
                raise Inexpressible(f"symbayes cannot compute {plain(formula)} beside vectors and matrices.")
        return formula.map(self)

    def rows(self, body: Node, span: IndexRange) -> Reduction:
        """The values of the body, with the index first."""
        has_inner = any(isinstance(part, Reduction) and mentions(part, [span.index]) for part in walk(body))
        is_inside = self.row not in (None, span.index) and mentions(body, [self.row or ""])
        is_outside = has_inner and span.high not in self.forms.rows
        if is_inside or is_outside or span.high in self.classes or count_of(span) == ONE:
            return Reduction("list", replace(self, row=self.row if is_inside else None)(body), span)
        return Reduction("each", replace(self, row=span.index)(body), span)

    def _by_class(self, formula: Node) -> Node | None:
        """What depends on the row through its label alone, as a class's mean does, is computed once for each class."""
        if self.row is None or not isinstance(formula, Reduction | Alias | Div | Mul | Call):
            return None
        if not any(isinstance(part, Reduction) and mentions(part, [self.row]) for part in walk(formula)):
            return None
        for name, span in self.labels.items():
            label, span = Indexed(name, Name(self.row)), self._unused(span, formula)
            if not mentions(own := substitute(formula, {label: Name(span.index)}), [self.row]):
                return call("pick", Reduction("list", replace(self, row=None)(own), span), label)
        return None

    def _unused(self, span: IndexRange, formula: Node) -> IndexRange:
        return (
            self._unused(replace(span, index=f"{span.index}_"), formula) if Name(span.index) in walk(formula) else span
        )

    def _sum(self, body: Node, span: IndexRange) -> Node:
        for part in walk(body):
            match part:  # a matrix for each class is not copied for each row
                case Indexed(_, Indexed(name, Name(span.index)) as label) if (
                    self.forms.axes(part) == 2 and name in self.labels
                ):
                    classes = self._unused(self.labels[name], body)
                    own = call("indicator", equal(label, Name(classes.index))) * substitute(
                        body, {label: Name(classes.index)}
                    )
                    return self(Reduction("sum", Reduction("sum", own, span), classes))
        rows = self.rows(body, span)
        return fold("sum", rows) if rows.op == "list" else self._stacked(rows.body, span)

    def _stacked(self, body: Node, span: IndexRange) -> Node:
        forms, varies = self.forms, partial(mentions, wanted=[span.index])

        def each(*factors: Node) -> Node:
            return Reduction("each", forms.product(*factors), span)

        scalars, chain = forms.term(body)
        fixed, weights = [own for own in scalars if not varies(own)], [*filter(varies, scalars)]
        places = [place for place, factor in enumerate(chain) if varies(factor)]
        if not places:
            return forms.product(*fixed, fold("sum", each(*weights)) if weights else count_of(span), *chain)
        for place in places:
            if forms.axes(chain[place]) == 2 and (terms := forms.terms(chain[place]))[1:]:
                parts = (
                    forms.product(*scalars, *own, *chain[:place], *inner, *chain[place + 1 :]) for own, inner in terms
                )
                return add(self._stacked(part, span) for part in parts)
        before, inner, after = chain[: places[0]], chain[places[0] : places[-1] + 1], chain[places[-1] + 1 :]
        ends = [forms.of(inner[0]).rows, *(forms.of(factor).columns for factor in inner)]
        if ONE in ends:
            column, row = inner[: ends.index(ONE)], forms.reversed(inner[ends.index(ONE) :])
            middle = each(*weights) if weights else call("ones", count_of(span))
            if column and row:
                stack = [forms.transposed(each(*column)), *[call("diag", middle)] * bool(weights), each(*row)]
            else:
                stack = [forms.transposed(each(*column)), middle] if column else [forms.transposed(middle), each(*row)]
        elif len(inner) == 1 and is_call(inner[0], "diag"):
            stack = [call("diag", self._stacked(forms.product(*weights, *inner[0].children()), span))]
        else:
            stack = [fold("sum", each(*weights, *inner))]
        return forms.product(*fixed, *before, *stack, *after)
