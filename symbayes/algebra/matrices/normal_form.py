"""The normal form of a formula in matrices: transposes pushed inward, traces rotated, and 1 × 1 runs taken out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import FUNCTIONS, Expr, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.matrices import entrywise, sums
from symbayes.algebra.matrices.polynomial import Polynomial, Word, atom, scalar, total
from symbayes.algebra.matrices.writing import written
from symbayes.syntax.matrices import SCALAR, Shape, transpose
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
    Num,
    Operator,
    Pow,
    Reduction,
    call,
    multiply,
)
from symbayes.syntax.walk import literal, walk

if TYPE_CHECKING:
    from symbayes.algebra.matrices.algebra import MatrixAlgebra

Rewriting = tuple[int, int, Polynomial]  # a run of a word, and what it equals


class NormalForm:
    """If it `expands`, brackets are multiplied out and sums are taken apart, so that equal formulas tend to meet.

    Otherwise a bracket stays one factor, as a reader wants it, unless it holds the `active` unknown.
    An `Alias`, an operator such as E and a block matrix are factors that it does not look into.
    """

    def __init__(self, algebra: MatrixAlgebra, expands: bool, active: Node | None = None) -> None:
        self.algebra, self.shapes, self.expands, self.active = algebra, algebra.shapes, expands, active
        self.loops: dict[Expr, Word] = {}  # the word of each atom that is an inner product or a trace
        self.rules: list[tuple[Word, Polynomial]] = []  # from the equations that are assumed
        self.values: dict[Expr, Expr] = {}  # likewise, for scalars
        self._forms: dict[Node, Polynomial] = {}

    def assume(self, left: Node, right: Node) -> None:
        """From now on the longest term of the equation is rewritten as the others."""
        difference = self.of(left) - self.of(right)
        if difference.shape.is_scalar:
            atoms = (each for each in self.of(left).value.free_symbols | difference.value.free_symbols)
            linear = [each for each in atoms if (slope := difference.value.diff(each)).is_number and slope != 0]
            for own in sorted(
                linear, key=lambda each: (each not in self.loops, each != self.of(left).value, each.name)
            )[:1]:
                self.values[own] = sympy.expand(own - difference.value / difference.value.diff(own))
        else:
            for each in (difference, self.transposed(difference, whole=False)):
                own = [word for word in each.terms if each.terms[word].is_number]
                if own and (lead := max(own, key=self.rank)) == max(each.terms, key=self.rank) and lead:
                    self.rules.append((lead, self.monomial(lead) - each.scaled(1 / each.terms[lead])))
        self._forms.clear()

    def of(self, node: Node) -> Polynomial:
        if (found := self._forms.get(node)) is None:
            found = self._forms[node] = self._of(node)
        return found

    def _of(self, node: Node) -> Polynomial:
        shape = self.shapes.of(node)
        match node:
            case Num() | Name() if shape.is_scalar:
                return self.atom(to_sympy(node))
            case Alias(_, Call("zeros")):
                return Polynomial(shape, {})
            case Neg(operand):
                return self.of(operand).scaled(-sympy.S.One)
            case Add(terms):
                return total(shape, map(self.of, terms))
            case Mul(factors):
                scalars, chain = self.shapes.split(factors)
                parts = factors if scalars == [node] else (*chain, *scalars)
                return reduce(self.times, map(self.of, parts))
            case Div(top, bottom):
                return self.of(top).scaled(1 / self.of(bottom).value)
            case Pow(base, exponent) if shape.is_scalar:
                return scalar(self._unsigned(self.of(base).value ** self.of(exponent).value))
            case Pow(base, exponent):
                return reduce(self.times, [self.of(base)] * int(literal(exponent) or 1))
            case Reduction("sum", body, IndexRange() as span):
                return sums.summed(self, body, span)
            case Reduction("mean", body, IndexRange() as span) if self.expands or not isinstance(body, Indexed):
                return sums.summed(self, body, span).scaled(1 / to_sympy(count_of(span)))
            case Call(name, args) if (found := self._of_call(name, args, shape)) is not None:
                return found
        return self.factor(node)

    def _of_call(self, name: str, args: Sequence[Node], shape: Shape) -> Polynomial | None:
        match name, args:
            case "identity" | "zeros", _:
                return Polynomial(shape, {(): sympy.S.One} if name == "identity" else {})
            case "transpose", (inside,):
                return self.transposed(self.of(inside))
            case "inv", (inside,):
                return self.inverse(self.of(inside))
            case "tr", (inside,):
                return scalar(self.trace(self.of(inside)))
            case "det", (inside,):
                return scalar(self._unsigned(self.determinant(self.of(inside))))
            case "norm", (inside,):
                return scalar(sympy.sqrt(self.trace(self.times(self.transposed(self.of(inside)), self.of(inside)))))
            case "softmax", (inside,):
                own = self.of(inside)  # adding one number to every entry changes nothing
                moved = (term for term in own.terms.items() if term[0] != (call("ones", shape.rows),))
                return self.factor(call(name, self.tree(Polynomial.of(shape, moved))))
            case (("diag" | "hadamard" | "entry"), _):
                return entrywise.of_call(self, name, args)
            case _, _ if name == "sigmoid" or (name in FUNCTIONS and name not in ("indicator", "integer")):
                if not shape.is_scalar:
                    return entrywise.of_call(self, name, args)
                return scalar(self.function(name, *(self.of(arg).value for arg in args)))
        return None

    def tree(self, polynomial: Polynomial) -> Node:
        if self.expands:
            ranked = sorted(polynomial.terms.items(), key=lambda term: (-len(term[0]), self.rank(term[0])))
            polynomial = Polynomial(polynomial.shape, {word: factored(each) for word, each in ranked})
        return written(polynomial, self.algebra)

    def rank(self, word: Word) -> tuple[int, tuple[tuple[int, str], ...]]:
        """An order on words that multiplying keeps, so that rewriting a word as lesser ones comes to an end."""
        return len(word), tuple((isinstance(each, Operator | Reduction), plain(each)) for each in word)

    def atom(self, value: Expr) -> Polynomial:
        return scalar(self.values.get(value, value))

    def factor(self, node: Node) -> Polynomial:
        return self.atom(atom(node)) if self.shapes.of(node).is_scalar else self.word((node,))

    def shape_of(self, word: Word) -> Shape:
        return Shape(self.shapes.of(word[0]).rows, self.shapes.of(word[-1]).columns)

    def monomial(self, word: Word) -> Polynomial:
        return Polynomial(self.shape_of(word), {word: sympy.S.One})

    def is_active(self, node: Node) -> bool:
        return self.active is not None and self.active in walk(node)

    def function(self, name: str, *args: Expr) -> Expr:
        args = tuple(sympy.expand(each, deep=False) for each in args) if self.expands else args
        if name == "sigmoid":
            if self.expands and args[0].could_extract_minus_sign():
                return 1 - self.function(name, -args[0])
            return atom(call(name, written(scalar(args[0]), self.algebra)))
        if name == "log" and args[0].free_symbols and (args[0].is_Mul or args[0].is_Pow):
            powers = [each.as_base_exp() for each in sympy.Mul.make_args(args[0])]
            if all(self.algebra.sign_of(base, self).positive for base, _ in powers):
                return sum_of(*(self._logarithm(base, power) for base, power in powers))
        return self._unsigned(FUNCTIONS[name](*args))

    def _logarithm(self, base: Expr, power: Expr) -> Expr:
        """A reader wants σ² whole."""
        if base.is_Symbol and power.as_coeff_Mul()[0].is_even and not self.expands:
            return power / 2 * FUNCTIONS["log"](base**2)
        return power * self.function("log", base)

    def _unsigned(self, value: Expr) -> Expr:
        """SymPy writes (σ²)ⁿ with |σ|. An orthogonal matrix's determinant is a sign."""
        for own in value.free_symbols:
            match getattr(own, "node", None):
                case Call("det", (inside,)) if self.algebra.is_assumed("orthogonal", inside):
                    value = value.subs({own**2: 1, abs(own): 1})
        signless = (each for each in value.atoms(sympy.Abs) if self.algebra.sign_of(each.args[0], self).nonnegative)
        return value.xreplace({each: each.args[0] for each in signless})

    def times(self, left: Polynomial, right: Polynomial) -> Polynomial:
        if left.shape.is_scalar or right.shape.is_scalar:
            return right.scaled(left.value) if left.shape.is_scalar else left.scaled(right.value)
        if not self.expands and any(left.terms) and any(right.terms):
            left, right = self.bracketed(left), self.bracketed(right)
        return self.multiplied(left, right)

    def multiplied(self, left: Polynomial, right: Polynomial) -> Polynomial:
        """Term by term."""
        shape = Shape(left.shape.rows, right.shape.columns)
        pairs = ((*one, *other) for one in left.terms.items() for other in right.terms.items())
        return total(shape, (self.word(u + v, shape).scaled(a * b) for u, a, v, b in pairs))

    def bracketed(self, polynomial: Polynomial) -> Polynomial:
        if len(polynomial.terms) < 2 or self.expands:
            return polynomial
        content = polynomial.content()
        bracket = self.tree(polynomial.scaled(1 / content))
        return polynomial if self.is_active(bracket) else self.monomial((bracket,)).scaled(content)

    def word(self, factors: Word, shape: Shape | None = None) -> Polynomial:
        """The product of factors that are each in normal form."""
        shape = shape or self.shape_of(factors)
        closed, chain = self.shapes.split(factors)
        coefficient = product_of(*(self._closed(tuple(each.children())) for each in closed))
        rewritten = self._rewritten(tuple(chain))
        return (rewritten or Polynomial(shape, {tuple(chain): sympy.S.One})).scaled(coefficient)

    def _rewritten(self, word: Word) -> Polynomial | None:
        for start, end, middle in self._rewritings(word):
            shape = self.shape_of(word)
            terms = middle.terms.items()
            return total(
                shape, (self.word((*word[:start], *own, *word[end:]), shape).scaled(each) for own, each in terms)
            )
        return None

    def _rewritings(self, word: Word) -> Iterator[Rewriting]:
        for at, factor in enumerate(word):
            if isinstance(factor, Call) and factor.name == "inv":
                yield from self._cancellations(word, at, factor.args[0])
            for lead, value in self.rules:
                if word[at : at + len(lead)] == lead:
                    yield at, at + len(lead), value
        yield from entrywise.rewritings(self, word)

    def _cancellations(self, word: Word, at: int, inverted: Node) -> Iterator[Rewriting]:
        """Beside the inverse of M, the longest term of M is rewritten as M less its other terms."""
        matrix = self.of(inverted)
        unit = Polynomial(matrix.shape, {(): sympy.S.One})
        if len(matrix.terms) > 1 and not self.expands:
            for other in (at - 1, at + 1):
                if (
                    0 <= other < len(word)
                    and isinstance(word[other], Add)
                    and self.algebra.equal(word[other], inverted)
                ):
                    yield min(at, other), max(at, other) + 1, unit
            return
        # An outer product comes apart inside an inner one, where it could no longer be found.
        whole = [each for each in matrix.terms if each and not (len(each) == 2 and self.shapes.of(each[0]).is_vector)]
        lead = max(whole or matrix.terms, key=self.rank)
        rest, own, size = (
            matrix - self.monomial(lead).scaled(matrix.terms[lead]),
            self.monomial(word[at : at + 1]),
            len(lead),
        )
        if word[at + 1 : at + 1 + size] == lead:
            yield at, at + 1 + size, (unit - self.multiplied(own, rest)).scaled(1 / matrix.terms[lead])
        if at >= size and word[at - size : at] == lead:
            yield at - size, at + 1, (unit - self.multiplied(rest, own)).scaled(1 / matrix.terms[lead])
        if len(matrix.terms) == 1 and size > 1:
            yield from self._hidden_cancellations(word, at, lead, matrix.terms[lead])

    def _hidden_cancellations(self, word: Word, at: int, inverted: Word, weight: Expr) -> Iterator[Rewriting]:
        """Where X c = u is assumed, (XᵀX)⁻¹ Xᵀ u is c, and so for the transpose."""
        for long, value in (each for each in self.rules if len(each[0]) == 2 and len(each[1].terms) == 1):
            ((short, scale),) = value.terms.items()
            reach = len(inverted) - 1 + len(short)
            if short and long[0] == inverted[-1] and word[at + 1 : at + 1 + reach] == (*inverted[:-1], *short):
                yield at, at + 1 + reach, self.monomial(long[1:]).scaled(1 / (scale * weight))
            if short and long[1] == inverted[0] and at >= reach and word[at - reach : at] == (*short, *inverted[1:]):
                yield at - reach, at + 1, self.monomial(long[:1]).scaled(1 / (scale * weight))

    def _closed(self, word: Word) -> Expr:
        """An inner product, which is its own transpose."""
        if rewritten := self._rewritten(word) or entrywise.closed(self, word):
            return rewritten.value
        scale, flipped = self.flipped(word)
        if (scale, flipped) == (-1, word):
            return sympy.S.Zero
        if self._reading_order(flipped) < self._reading_order(word):
            if rewritten := self._rewritten(flipped):
                return scale * rewritten.value
            return scale * self._loop(flipped, entrywise.shown(flipped))
        return self._loop(word, entrywise.shown(word))

    def _loop(self, word: Word, shown: Node) -> Expr:
        self.loops[found := atom(shown)] = word
        return self.atom(found).value

    def _reading_order(self, word: Word) -> tuple[object, ...]:
        """Of equal ways to write a loop, the one with fewest transposes, and with the data's elements last."""
        own = [each.args[0] if isinstance(each, Call) and each.name == "transpose" else each for each in word]
        inside = sum(isinstance(part, Call) and part.name == "transpose" for each in word for part in walk(each))
        first = own[0].name if isinstance(own[0], Call) else ""
        return (
            first != "unit",
            first != "ones",
            inside,
            [
                (isinstance(each, Indexed | Reduction), plain(each), each == typed)
                for each, typed in zip(own, word, strict=True)
            ],
        )

    def transposed(self, polynomial: Polynomial, whole: bool = True) -> Polynomial:
        """With `whole`, a bracket that is kept stays whole."""
        if polynomial.shape.is_scalar:
            return polynomial
        shape, terms = polynomial.shape.transposed, (self.bracketed(polynomial) if whole else polynomial).terms.items()
        flips = ((*self.flipped(word), each) for word, each in terms)
        return total(shape, (self.word(word, shape).scaled(scale * each) for scale, word, each in flips))

    def flipped(self, word: Word) -> tuple[Expr, Word]:
        """The transpose, as a number times a word."""
        scale, found = sympy.S.One, list[Node]()
        for factor in reversed(word):
            own, (*flipped,) = self._flipped(factor)
            scale, found = scale * own, found + flipped
        return scale, tuple(found)

    def _flipped(self, factor: Node) -> tuple[Expr, Word]:
        shape, pushed = self.shapes.of(factor), None
        match factor:
            case Call("transpose", (inside,)):
                return sympy.S.One, (inside,)
            case _ if not shape.is_matrix:
                pass
            case Name() if self.algebra.is_assumed("antisymmetric", factor):
                return -sympy.S.One, (factor,)
            case Call("inv", (inside,)):
                pushed = self.inverse(self.transposed(self.of(inside), whole=False))
            case Reduction("sum", body, IndexRange() as span):
                pushed = sums.summed(self, transpose(body), span)
            case Operator("Cov", (first, second), given):
                return sympy.S.One, (Operator("Cov", (second, first), given),)
        is_compound = pushed is not None and self.expands
        if shape.is_matrix and shape.rows == shape.columns and not is_compound and self.algebra.is_symmetric(factor):
            return sympy.S.One, (factor,)
        if pushed and len(pushed.terms) == 1:
            ((word, scale),) = pushed.terms.items()
            return scale, word
        return sympy.S.One, (transpose(factor),)

    def inverse(self, matrix: Polynomial) -> Polynomial:
        if matrix.shape.is_scalar or not matrix.terms:
            return scalar(1 / matrix.value)
        if len(matrix.terms) > 1:
            scale = matrix.terms[max(matrix.terms, key=self.rank)] if self.expands else matrix.content()
            return self.factor(call("inv", self.tree(matrix.scaled(1 / scale)))).scaled(1 / scale)
        ((word, scale),) = matrix.terms.items()
        parts = [self._inverse(run) for run in reversed(self._square_runs(word))]
        return reduce(self.times, parts, Polynomial(matrix.shape, {(): 1 / scale}))

    def _square_runs(self, word: Word) -> list[Word]:
        """A square product, cut wherever that leaves square ones."""
        ends = [at + 1 for at, each in enumerate(word) if self.shapes.of(each).columns == self.shapes.of(word[0]).rows]
        return [word[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def _inverse(self, run: Word) -> Polynomial:
        match run:
            case (Call("inv", (inside,)),):
                return self.of(inside)
            case (Name() as own,) | (Call("transpose", (own,)),) if self.algebra.is_assumed("orthogonal", own):
                return self.transposed(self.monomial(run))
        return self.factor(call("inv", multiply(run)))

    def trace(self, matrix: Polynomial) -> Expr:
        if matrix.shape.is_scalar:
            return matrix.value
        return sum_of(*(each * self._trace(word, matrix.shape.rows) for word, each in matrix.terms.items()))

    def _trace(self, word: Word, size: Node) -> Expr:
        if not word:
            return self.of(size).value
        if len(word) == 1 and isinstance(word[0], Add):
            return self.trace(self.of(word[0]))
        turns = [word[at:] + word[:at] for at in range(len(word))]
        for turn in turns:
            if self.shapes.of(turn[0]).rows == ONE:
                return self.word(turn, SCALAR).value
        if (diagonal := entrywise.trace(self, turns)) is not None:
            return diagonal
        for turn in turns:
            for start, end, middle in self._rewritings(turn):
                if all(len(own) < end - start for own in middle.terms):  # or it might go round for ever
                    return self.trace(self._rewritten(turn) or middle)
        scale, flipped = self.flipped(word)
        scales = dict.fromkeys((flipped[at:] + flipped[:at] for at in range(len(flipped))), scale)
        if scale == -1 and word in scales:
            return sympy.S.Zero
        scales |= dict.fromkeys(turns, sympy.S.One)
        best = min(scales, key=self._reading_order)
        is_square = len(best) == 2 and transpose(best[0]) == best[1]
        own = min(best, key=lambda each: len(plain(each)))
        return scales[best] * self._loop(best, call("norm", own) ** 2 if is_square else call("tr", multiply(best)))

    def determinant(self, matrix: Polynomial) -> Expr:
        if matrix.shape.is_scalar or not matrix.terms:
            return matrix.value
        size = self.of(matrix.shape.rows).value
        if len(matrix.terms) > 1:
            both = (matrix, self.transposed(matrix, whole=False)) if self.expands else (matrix,)
            scales = [each.terms[max(each.terms, key=self.rank)] if self.expands else sympy.S.One for each in both]
            trees = {self.tree(each.scaled(1 / scale)): scale for each, scale in zip(both, scales, strict=True)}
            best = min(trees, key=lambda each: self._reading_order((each,)))
            return trees[best] ** size * self.atom(atom(call("det", best))).value
        ((word, scale),) = matrix.terms.items()
        return scale**size * product_of(*map(self._determinant, self._square_runs(word)))

    def _determinant(self, run: Word) -> Expr:
        if len(run) == 1 and isinstance(run[0], Call) and run[0].name == "inv":
            return 1 / self.determinant(self.of(run[0].args[0]))
        if len(run) == 1 and isinstance(run[0], Add):
            return self.determinant(self.of(run[0]))
        scale, flipped = self.flipped(run)
        best = min((run, flipped) if scale == 1 else (run,), key=self._reading_order)
        return self.atom(atom(call("det", multiply(best)))).value
