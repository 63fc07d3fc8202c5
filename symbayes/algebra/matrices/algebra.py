"""What can be asked of formulas in matrices, under a problem's assumptions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial

import sympy

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.forms import Sign
from symbayes.algebra.matrices import definiteness, linear
from symbayes.algebra.matrices.definiteness import Definiteness
from symbayes.algebra.matrices.entrywise import TYPICAL
from symbayes.algebra.matrices.normal_form import NormalForm
from symbayes.algebra.matrices.polynomial import Polynomial
from symbayes.algebra.matrices.reshaping import as_squares, centred, under_one_sum
from symbayes.algebra.matrices.writing import gathered, length, scalar_tree
from symbayes.algebra.signs import Fact, Facts, facts_in, sign
from symbayes.syntax.matrices import PROPERTIES, Shape, identity, transpose
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tree import (
    ZERO,
    Add,
    Alias,
    Call,
    Div,
    Group,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Reduction,
    Rel,
    call,
    relation,
)
from symbayes.syntax.walk import literal, names, rewrite, substitute, walk, without_aliases

_IMPLIED = {
    "positive definite": ("symmetric", "positive semidefinite", "invertible"),
    "positive semidefinite": ("symmetric",),
    "diagonal": ("symmetric",),
    "orthogonal": ("invertible",),
}
_SIGNS = {">": {1}, ">=": {0, 1}, "<": {-1}, "<=": {-1, 0}, "!=": {-1, 1}}
_RESHAPING = 1.15  # how much shorter a form must be, for the user's own brackets to be given up
_LONGEST_RESHAPED = 250  # past which multiplying out costs much, and seldom shortens
_MOST_MULTIPLICATIONS = 3


class _RememberedShapes(Shapes):
    def __init__(self, of_names: Mapping[str, Shape]) -> None:
        super().__init__(of_names)
        self._found: dict[Node, Shape] = {}

    def of(self, formula: Node) -> Shape:
        if (shape := self._found.get(formula)) is None:
            shape = self._found[formula] = super().of(formula)
        return shape


class MatrixAlgebra:
    """Trees go in and come out. Every inverse in a formula is taken to exist: `inverses_needed` says which may not.

    An `Alias` is kept as one factor by `kept`, `expanded` and `tidy`, and stands for its meaning everywhere else.
    """

    def __init__(
        self,
        shapes: Mapping[str, Shape],
        facts: Iterable[Node] = (),
        spans: Iterable[IndexRange] = (),
        order: Sequence[str] = (),
    ) -> None:
        self.shapes, self.order = _RememberedShapes(shapes), tuple(order)
        self.facts, self.spans = tuple(dict.fromkeys(map(without_aliases, facts))), tuple(spans)
        self._properties = {each for fact in self.facts for each in self._properties_in(fact)}
        self._forms: dict[tuple[bool, Node | None], NormalForm] = {}
        self._symmetric: dict[Node, bool] = {}
        self.scalar_tree = cache(partial(scalar_tree, algebra=self))

    def assuming(self, *facts: Node, **shapes: Shape) -> MatrixAlgebra:
        """With more facts, or the shapes of more names."""
        return MatrixAlgebra({**self.shapes.of_names, **shapes}, (*self.facts, *facts), self.spans, self.order)

    # Normal forms

    def form(self, expands: bool = True, active: Node | None = None) -> NormalForm:
        if (found := self._forms.get((expands, active))) is None:
            found = self._forms[expands, active] = NormalForm(self, expands, active)
            for left, right in self._equations():
                if active is None or not any(active in walk(side) for side in (left, right)):
                    found.assume(left, right)
        return found

    def _equations(self) -> Iterator[tuple[Node, Node]]:
        for fact in self.facts:
            match fact:
                case Rel((left, right), ("=",)):
                    yield left, right
                    for product, other in ((left, right), (right, left)):  # a square matrix's inverse is on both sides
                        if isinstance(product, Mul) and other == identity(self.shapes.of(other).rows):
                            first, *rest = product.factors
                            yield from [(Mul((*rest, first)), other)] * (self.shapes.of(first) == self.shapes.of(other))
                case Call("orthogonal", (own,)):
                    unit = identity(self.shapes.of(own).rows)
                    yield from ((transpose(own) * own, unit), (own * transpose(own), unit))
                case Call("idempotent", (own,)):
                    yield own * own, own

    def kept(self, formula: Node) -> Node:
        """Simplified, with its brackets left as they are."""
        return self.form(expands=False).tree(self.form(expands=False).of(formula))

    def gathered(self, formula: Node) -> Node:
        """As `kept`, with common factors taken out."""
        return gathered(self.form(expands=False).of(formula), self)

    def expanded(self, formula: Node) -> Node:
        return self.form().tree(self.form().of(formula))

    def tidy(self, formula: Node) -> Node:
        """The shortest of a few equal forms: with its brackets, multiplied out, or in means and centred sums."""
        if isinstance(formula, Group):
            return formula.map(self.tidy)
        forms = [self.gathered(formula)]
        if length(forms[0]) > 4 and _effort(forms[0]) < _LONGEST_RESHAPED:
            opened = gathered(self.form().of(formula), self)
            forms += [opened, *centred(self, opened), *under_one_sum(self, forms[0])]
            forms += [square for each in forms for square in as_squares(self, each)]
            if (inner := self._with_insides_tidied(forms[0])) != forms[0]:
                forms.append(self.gathered(inner))
        best = min(forms, key=lambda each: length(each) * (1 if each is forms[0] else _RESHAPING))
        return rewrite(best, _transposed_last)

    def _with_insides_tidied(self, formula: Node) -> Node:
        match formula:
            case Call("inv" | "det" | "norm" | "diag" as name, (inside,)):
                return call(name, self.tidy(inside))
            case Reduction("sum", body, span):
                return Reduction("sum", self.tidy(body), span)
            case Mul(factors):
                return Mul(
                    tuple(
                        self.tidy(each) if isinstance(each, Add) else self._with_insides_tidied(each)
                        for each in factors
                    )
                )
            case Alias() | Operator():
                return formula
        return formula.map(self._with_insides_tidied)

    def linear(self, formula: Node, unknown: Node, expands: bool = False) -> tuple[Node, Node]:
        """c and J, where the formula is c + J x, or c + tr(J X). Raises NotLinear."""
        form = self.form(expands, unknown)
        constant, slope = linear.parts(form, form.of(formula), unknown)
        return form.tree(constant), form.tree(slope)

    def sides(self, formula: Node, unknown: Node, expands: bool = False) -> tuple[Node, Node, Node]:
        """C, P and Q, where the formula is C + P X Q. Raises NotLinear."""
        form = self.form(expands, unknown)
        constant, left, right = linear.sides(form, form.of(formula), unknown)
        return form.tree(constant), form.tree(left), form.tree(right)

    # Equality

    def equal(self, first: Node, second: Node) -> bool:
        """True only if they are proved equal."""
        fits = ZERO in (first, second) or self.shapes.of(first) == self.shapes.of(second)
        return first == second or (fits and self.multipliers(first, second) is not None)

    def multipliers(self, first: Node, second: Node) -> list[tuple[str, Node]] | None:
        """The invertible matrices by which to multiply both sides, on the "left" or "right", for them to meet."""
        form = self.form()
        difference = form.of(without_aliases(first)) - form.of(without_aliases(second))
        if difference.shape.is_scalar:
            value = difference.value
            return (
                [] if difference.is_zero or provably_equal(value, sympy.S.Zero, self._facts_for(value, form)) else None
            )
        level: list[tuple[Polynomial, list[tuple[str, Node]]]] = [(difference, [])]
        for _ in range(_MOST_MULTIPLICATIONS):
            for left, done in level:
                if left.is_zero:
                    return done
            level = [(new, [*done, step]) for left, done in level for new, step in self._cleared(left)]
            level = sorted(level, key=lambda pair: len(pair[0].terms))[:4]
        return next((done for left, done in level if left.is_zero), None)

    def _cleared(self, difference: Polynomial) -> Iterator[tuple[Polynomial, tuple[str, Node]]]:
        form = self.form()
        for side, end in (("left", 0), ("right", -1)):
            for factor in dict.fromkeys(word[end] for word in difference.terms if word):
                if isinstance(factor, Call) and factor.name == "inv":
                    pair = (form.of(factor.args[0]), difference)
                    yield form.multiplied(*(pair[::-1] if end else pair)), (side, factor.args[0])

    # Properties

    def _properties_in(self, fact: Node) -> Iterator[tuple[str, Node]]:
        match fact:
            case Rel((Operator("Var" | "Cov", args), own), ("=",)) if args[0] == args[-1]:
                yield from self._properties_in(call("positive semidefinite", own))
            case Rel((Call("transpose", (own,)), other) | (other, Call("transpose", (own,))), ("=",)) if own == other:
                yield "symmetric", own
            case Rel((Call("transpose", (own,)), Neg(other)) | (other, Neg(Call("transpose", (own,)))), ("=",)) if (
                own == other
            ):
                yield "antisymmetric", own
            case Rel((Call("det", (own,)), bound), (">" | "<" | "!=",)) if bound == ZERO:
                yield "invertible", own
            case Call(name, (own,)) if name in PROPERTIES:
                yield from ((each, _key(own)) for each in (name, *_IMPLIED.get(name, ())))
                for part in self._inheriting(name, own):
                    yield from self._properties_in(call(name, part))

    def _inheriting(self, name: str, matrix: Node) -> Iterator[Node]:
        """A covariance σ²V is taken to say that V is definite, and not that both are negative."""
        if name not in ("symmetric", "positive definite", "positive semidefinite", "invertible"):
            return
        match matrix:
            case Mul() | Div() if any(isinstance(part, Neg) for part in matrix.children()):
                pass
            case Div(inside) | Call("inv" | "transpose", (inside,)):
                yield inside
            case Mul(factors) if len(chain := self.shapes.split(factors)[1]) == 1:
                yield chain[0]
            case Group(_, rows) if name != "invertible":
                yield from ([*row.children()][at] for at, row in enumerate(rows) if isinstance(row, Group))

    def is_assumed(self, name: str, matrix: Node) -> bool:
        whole = Name(matrix.base) if isinstance(matrix, Indexed) else matrix
        return (name, matrix) in self._properties or (name, whole) in self._properties

    def is_symmetric(self, matrix: Node) -> bool:
        if (found := self._symmetric.get(matrix)) is None:
            self._symmetric[matrix] = False  # while it is being worked out
            found = self._symmetric[matrix] = self._is_symmetric(without_aliases(matrix))
        return found

    def _is_symmetric(self, matrix: Node) -> bool:
        shape = self.shapes.of(matrix)
        if shape.rows != shape.columns or shape.is_scalar or self.is_assumed("symmetric", matrix):
            return shape.rows == shape.columns
        match matrix:
            case Operator("Var" | "Cov", args):
                return args[0] == args[-1]
            case Operator("E", (inside,)) | Call("inv" | "transpose", (inside,)):
                return self.is_symmetric(inside)
            case Call("diag" | "identity" | "zeros"):
                return True
            case Group(_, rows):
                blocks = [[*row.children()] for row in rows]
                pairs = [(each, blocks[j][i]) for i, row in enumerate(blocks) for j, each in enumerate(row) if j >= i]
                return all(self.equal(transpose(one), other) for one, other in pairs if (one, other) != (ZERO, ZERO))
            case Name() | Indexed() | Operator() | Call():
                return False
        form = self.form()
        return (form.of(matrix) - form.transposed(form.of(matrix))).is_zero

    def definiteness(self, matrix: Node) -> Definiteness:
        """How far it is shown to be symmetric and positive."""
        if self.is_assumed("positive definite", matrix):
            return Definiteness.DEFINITE
        best = Definiteness(self.is_assumed("positive semidefinite", matrix))
        for form, own in ((self.form(expands=False), matrix), (self.form(), without_aliases(matrix))):
            best = max(best, definiteness.of_polynomial(form, polynomial := form.of(own)))
            if best and (best == Definiteness.DEFINITE or not form.expands):
                break
        else:
            if not best and polynomial.shape.is_matrix and len(polynomial.terms) > 1:
                best = Definiteness(definiteness.is_projection(form, polynomial))
        is_regular = best and self.is_assumed("invertible", matrix)
        return Definiteness.DEFINITE if is_regular else best

    def is_invertible(self, matrix: Node) -> bool:
        form = self.form(expands=False)
        if self.is_assumed("invertible", matrix) or self.definiteness(matrix) == Definiteness.DEFINITE:
            return True
        if (polynomial := form.of(matrix)).shape.is_scalar:
            return 0 not in self.sign(matrix).possible
        if len(polynomial.terms) != 1 or polynomial.shape.rows != polynomial.shape.columns:
            return any(
                self.equal(matrix, own)
                for name, own in self._properties
                if name == "invertible" and self.shapes.of(own) == polynomial.shape
            )
        ((word, scale),) = polynomial.terms.items()
        return 0 not in self.sign_of(scale, form).possible and all(map(self._is_invertible_factor, word))

    def _is_invertible_factor(self, factor: Node) -> bool:
        match factor:
            case Call("inv"):
                return True
            case Call("transpose", (inside,)) | Alias(_, inside) | (Add() as inside):
                return self.is_invertible(inside)
        return self.is_assumed("invertible", factor)

    def has_full_column_rank(self, factor: Node) -> bool:
        if self.shapes.of(factor).is_vector:
            return relation(factor, "!=", call("zeros", *self.shapes.of(factor))) in self.facts or (
                isinstance(factor, Call) and factor.name in ("ones", "unit")
            )
        return self._is_invertible_factor(factor) or self.is_assumed("invertible", transpose(factor) * factor)

    def inverses_needed(self, *formulas: Node) -> tuple[Node, ...]:
        """The conditions that the inverses in these formulas exist, where the assumptions do not say so."""
        found: list[Node] = []
        for part in (part for each in formulas for part in reversed([*walk(each)])):
            if isinstance(part, Call) and part.name == "inv" and not self.is_invertible(inside := part.args[0]):
                same = (transpose(inside), inside)
                if not any(
                    self.shapes.of(each) == self.shapes.of(inside) and self.equal(each, own)
                    for each in found
                    for own in same
                ):
                    found.append(inside)
        return tuple(call("invertible", each) for each in found)

    def follows(self, claim: Node) -> bool:
        """Whether a relation between two formulas, or a property, is proved at once."""
        match claim:
            case Call("symmetric", (own,)):
                return self.is_symmetric(own)
            case Call("invertible", (own,)):
                return self.is_invertible(own)
            case Call("positive definite" | "positive semidefinite" as name, (own,)):
                return self.definiteness(own) >= 1 + (name == "positive definite")
            case Rel((left, right), ("=",)):
                return self.equal(left, right)
            case Rel((left, right), (op,)) if op in _SIGNS and not self.shapes.of(left).is_matrix:
                gap = left - right
                return (
                    self.sign(gap if self.shapes.of(gap).is_scalar else call("entry", gap, TYPICAL)).possible
                    <= _SIGNS[op]
                )
        return claim in self.facts

    # Signs

    def sign(self, formula: Node) -> Sign:
        """Of a scalar."""
        kept = self.form(expands=False)
        if (found := self.sign_of(kept.of(formula).value, kept)).decided:
            return found
        other = self.sign_of(self.form().of(without_aliases(formula)).value, self.form())
        return min(found, other, key=lambda each: len(each.possible))

    def sign_of(self, value: Expr, form: NormalForm) -> Sign:
        return sign(value, self._facts_for(value, form))

    def _facts_for(self, value: Expr, form: NormalForm) -> Facts:
        return self._scalar_facts.plus(definiteness.facts_on(form, value))

    def entries_sign(self, column: Node) -> Definiteness:
        """Whether every entry is assumed positive, or not negative."""
        if self.is_assumed("positive definite", call("diag", column)):
            return Definiteness.DEFINITE
        bound = call("zeros", *self.shapes.of(column))
        stated = [
            {relation(column, op, bound), relation(bound, flip, column)} for op, flip in ((">=", "<="), (">", "<"))
        ]
        return Definiteness(max((level for level, own in enumerate(stated, 1) if own & {*self.facts}), default=0))

    @cached_property
    def _scalar_facts(self) -> Facts:
        sizes = dict.fromkeys(
            size for shape in self.shapes.of_names.values() for size in shape if literal(size) is None
        )
        plain = NormalForm(
            MatrixAlgebra(self.shapes.of_names, [each for each in self.facts if isinstance(each, Call)]), True
        )
        found = [Fact(to_sympy(size) - 1, ">=") for size in sizes]
        for fact in (each for own in self.facts for each in self._scalar_parts(own)):
            found += facts_in(fact, lambda side: plain.of(side).value)
        return Facts.of((), self.spans).plus(found)

    def _scalar_parts(self, fact: Node) -> Iterator[Node]:
        match fact:
            case Rel((left, right)) if self.shapes.of(left).is_scalar and not isinstance(right, Group):
                yield fact
            case Call("integer"):
                yield fact
            case Call("positive definite", (own,)):
                yield from self._positive_scales(own)

    def _positive_scales(self, matrix: Node) -> Iterator[Node]:
        match matrix:
            case Div(top, bottom):
                yield from (relation(bottom, ">", 0), *self._positive_scales(top))
            case Call("inv", (inside,)):
                yield from self._positive_scales(inside)
            case Mul(factors) if len((parts := self.shapes.split(factors))[1]) == 1:
                yield from (relation(each, ">", 0) for each in parts[0] if names(each))


def _effort(formula: Node) -> int:
    """Its length, with an inverse counted once however often it stands."""
    inverses: dict[Node, Node] = {part: ZERO for part in walk(formula) if isinstance(part, Call) and part.name == "inv"}
    return length(substitute(formula, inverses)) + sum(map(length, inverses))


def _transposed_last(part: Node) -> Node:
    match part:
        case Call("inv", (Call("transpose", (inside,)),)):
            return transpose(call("inv", inside))
    return part


def _key(matrix: Node) -> Node:
    """What is assumed of Σ[k] or of Σ[y[i]] holds for the whole family."""
    return Name(matrix.base) if isinstance(matrix, Indexed) and literal(matrix.index) is None else matrix
