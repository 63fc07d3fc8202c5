"""The differential of a formula in matrices, one rule at a time. Every rule is linear in what it is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.bridge import symbol, to_sympy
from symbayes.algebra.matrices.entrywise import TYPICAL, lifted
from symbayes.algebra.matrices.writing import grouped
from symbayes.syntax.matrices import inverse, transpose, zeros
from symbayes.syntax.printing import plain
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tidying import times
from symbayes.syntax.tree import (
    ONE,
    TWO,
    Add,
    Alias,
    Call,
    Div,
    Indexed,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    add,
    call,
    equal,
    node,
)
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import literal, mentions, names, rewrite, substitute, substitute_everywhere, walk

_LINEAR = ("transpose", "tr", "diag", "entry")
_JUMPING = ("floor", "ceil", "sign", "indicator", "factorial")


def differential(of: Node) -> Node:
    return call("differential", of)


def is_differential(part: Node) -> bool:
    return isinstance(part, Call) and part.name == "differential"


@dataclass(frozen=True)
class Differentials:
    """As the `variables` move, and all other names are held."""

    variables: Sequence[Node]
    shapes: Shapes

    def moves(self, formula: Node) -> bool:
        return not is_differential(formula) and mentions(formula, (names(each)[0] for each in self.variables))

    def stages(self, formula: Node) -> Iterator[tuple[str, Node]]:
        """The rule that each stage uses, and what it comes to. The last holds only the variables' differentials."""
        found = _flat(self._linear(formula)) if self.moves(formula) else zeros(self.shapes.of(formula))
        if found != differential(formula):
            yield "linearity", found
        while pending := [part for part in walk(found) if is_differential(part) and not self._is_done(part)]:
            rules = {part: self._rule(next(part.children())) for part in pending}
            name = rules[pending[0]][0]
            found = _flat(
                substitute_everywhere(found, {part: new for part, (rule, new) in rules.items() if rule == name})
            )
            yield name, rewrite(found, lambda part: grouped(part, self.shapes))

    def of(self, formula: Node) -> Node:
        return [("", differential(formula)), *self.stages(formula)][-1][1]

    def _is_done(self, part: Node) -> bool:
        return next(part.children()) in self.variables

    def _linear(self, formula: Node) -> Node:
        """With the differential taken inside whatever is linear."""
        match formula:
            case _ if formula in self.variables:
                pass
            case Add(terms):
                return add(self._linear(term) for term in terms if self.moves(term))
            case Neg(operand):
                return -self._linear(operand)
            case Div(top, bottom) if not self.moves(bottom):
                return self._linear(top) / bottom
            case Mul(factors) if sum(map(self.moves, factors)) == 1:
                return times(*[self._linear(each) if self.moves(each) else each for each in factors])
            case Call(name, (inside, *indices)) if name in _LINEAR:
                return Call(name, (self._linear(inside), *indices))
            case Reduction("sum" | "mean" as op, body, span) if span.index not in names(*self.variables):
                return Reduction(op, self._linear(body), span)
            case Indexed(base, index):
                own = next(each for each in self.variables if names(each)[0] == base)
                if isinstance(own, Indexed):
                    return call("indicator", equal(index, own.index)) * differential(own)
        return differential(formula)

    def _rule(self, formula: Node) -> tuple[str, Node]:
        d = self._linear
        match formula:
            case Alias(_, meaning):
                return "definition", d(meaning)
            case Mul(factors):
                moving = (at for at, each in enumerate(factors) if self.moves(each))
                return "product", add(times(*factors[:at], d(factors[at]), *factors[at + 1 :]) for at in moving)
            case Call("hadamard", (left, right)):
                terms = [
                    call("hadamard", one, d(other))
                    for one, other in ((right, left), (left, right))
                    if self.moves(other)
                ]
                return "product", add(terms)
            case Div(top, bottom):
                change = -(times(d(bottom), top) / bottom**2)
                return "quotient", d(top) / bottom + change if self.moves(top) else change
            case Pow(Call("norm", (inside,)), exponent) if exponent == TWO:
                return "square", times(TWO, self._inner(inside, d(inside)))
            case Call("norm", (inside,)):
                return "norm", self._inner(inside, d(inside)) / formula
            case Pow(base, exponent) if not self.shapes.of(base).is_scalar:
                return self._rule(Mul((base,) * int(literal(exponent) or 1)))
            case Pow(base, exponent) if not self.moves(exponent):
                lower = exponent - 1 if (power := literal(exponent)) is None else node(power - 1)
                return "chain", times(exponent, base**lower, d(base))
            case Pow(base, exponent):
                return "chain", times(formula, d(exponent * call("log", base)))
            case Call("inv", (inside,)):
                return "inverse", -times(formula, d(inside), formula)
            case Call("log", (Call("det", (inside,)),)):
                return "log determinant", call("tr", times(inverse(inside), d(inside)))
            case Call("log", (Mul((Call("transpose", (Call("ones"),)), Call("exp", (inside,)))),)):
                return "log-sum-exp", times(transpose(call("softmax", inside)), d(inside))
            case Call("log", (Call("entry", (Call("softmax", (inside,)) as masses, index)),)):
                return "log softmax", call("entry", d(inside), index) - times(transpose(masses), d(inside))
            case Call("log", (Call("softmax", (inside,)) as masses,)):
                ones = call("ones", self.shapes.of(inside).rows)
                return "log softmax", d(inside) - times(ones, transpose(masses), d(inside))
            case Call("log", (Call("sigmoid", (inside,)) as chance,)) if self.shapes.of(inside).is_scalar:
                return "log sigmoid", times(1 - chance, d(inside))
            case Call("log", (Add((one, Neg(Call("sigmoid", (inside,)) as chance))),)) if (
                one == ONE and self.shapes.of(inside).is_scalar
            ):
                return "log sigmoid", -times(chance, d(inside))
            case Call("det", (inside,)):
                return "determinant", formula * call("tr", times(inverse(inside), d(inside)))
            case Call("softmax", (inside,)):
                return "softmax", times(call("diag", formula) - formula * transpose(formula), d(inside))
            case Call(name, (inside,)) if name == "sigmoid" or (name in FUNCTIONS and name not in _JUMPING):
                if self.shapes.of(inside).is_scalar:
                    return "chain", d(inside) / inside if name == "log" else times(_slope(name, inside), d(inside))
                return "entrywise", times(self._slopes(name, inside), d(inside))
        raise NotExpressible(f"symbayes has no rule for the derivative of {plain(formula)}.")

    def _inner(self, left: Node, right: Node) -> Node:
        product = times(transpose(left), right)
        return product if self.shapes.of(left).columns == node(1) else call("tr", product)

    def _slopes(self, name: str, column: Node) -> Node:
        """The diagonal matrix of a function's derivative at each entry."""
        if name == "log":
            return inverse(call("diag", column))
        return call("diag", lifted(_slope(name, call("entry", column, TYPICAL)), TYPICAL, self.shapes.of(column).rows))


def _slope(name: str, at: Node) -> Node:
    if name == "sigmoid":
        return call(name, at) * (1 - call(name, at))
    return substitute(from_sympy(to_sympy(call(name, Name("u"))).diff(symbol("u"))), {Name("u"): at})


def _flat(formula: Node) -> Node:
    def flat(part: Node) -> Node:
        match part:
            case Mul(factors):
                return times(*factors)
            case Add(terms):
                return add(terms)
            case Neg(operand):
                return -operand
            case Call("transpose" | "tr" as name, (Neg(operand),)):
                return -call(name, operand)
            case Reduction("sum", Neg(operand), span):
                return -Reduction("sum", operand, span)
            case Div(Neg(top), bottom):
                return -(top / bottom)
        return part

    return rewrite(formula, flat)
