"""That a mean exists, which the tower rule takes for granted: a term that averages to 0 may have heavy tails."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product

from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.matrices.moments.cumulants import law_of
from symbayes.matrices.moments.scalars import scalar_mean
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.syntax.tree import Alias, Call, Div, Indexed, Mul, Name, Node, Operator, Pow, call, node, relation
from symbayes.syntax.walk import literal, mentions, names

Powers = frozenset[Fraction]
_CONSTANT: Powers = frozenset({Fraction(0)})
_BOUNDED = ("sigmoid", "softmax", "tanh", "sin", "cos", "log")  # or slower than any power


def integrability(context: Context, sides: Sequence[Node], law: MatrixLaw) -> Iterator[Node]:
    """The conditions on one law for the product of the sides to have a mean, from how that grows in its variable."""
    growth = _Growth(context, law)
    powers = growth.of(Mul(tuple(sides))).union(*map(growth.of, sides))
    for power in sorted({min(powers), max(powers)} - _CONSTANT):
        if law.scalar:
            base = law.variable.base if isinstance(law.variable, Pow) else law.scalar.variable
            is_signed = not context.under(law.scalar.support).sign(base).nonnegative
            size = call("abs", base) if is_signed and power.denominator > 1 else base
            found = scalar_mean(context.algebra.shapes, law.scalar, size ** node(power))
            if found is None or any(mentions(each, context.model.random) for each in found[1]):
                raise unsolved("This needs the mean of {} to exist, and that was not shown.", size ** node(power))
            yield from found[1]
        elif (power > 0) == (law.family == "InverseWishart"):
            yield relation(law.parameters["df"], ">", law.shape.rows + node(2 * abs(power) - 1))


class _Growth:
    """The powers of the variable that bound a formula. A variable below it grows as its mean and its spread do."""

    def __init__(self, context: Context, law: MatrixLaw) -> None:
        self.context, self.law = context, law

    def of(self, formula: Node) -> Powers:
        match formula:
            case Name() | Indexed() if names(formula)[:1] == self.law.names:
                return frozenset({Fraction(1)})
            case Name(name) | Indexed(name) if own := law_of(self.context, name):
                roots = {slot: "1/2" if slot == "covariance" else "1" for slot in own.parameters}
                return _CONSTANT.union(*(self._power(own.parameters[slot], root) for slot, root in roots.items()))
            case Mul(factors):
                return self._product(map(self.of, factors))
            case Div(top, bottom):
                return self._product((self.of(top), self._power(bottom, -1)))
            case Pow(base, exponent) if (power := literal(exponent)) is not None:
                return self._power(base, power)
            case Call("inv" | "sqrt" as name, (inside,)):
                return self._power(inside, -1 if name == "inv" else "1/2")
            case Operator():
                return _CONSTANT
            case Call(name) if name in _BOUNDED:
                return _CONSTANT
            case Call("exp" | "det") | Pow() if self._moves(formula):
                raise unsolved("symbayes cannot show that the mean of {} exists.", formula)
            case Alias(_, meaning):
                return self.of(meaning)
        return frozenset().union(*map(self.of, formula.children())) or _CONSTANT

    def _moves(self, formula: Node) -> bool:
        return any(self.of(each) != _CONSTANT for each in formula.children())

    def _power(self, base: Node, exponent: Fraction | int | str) -> Powers:
        return frozenset(each * Fraction(exponent) for each in self.of(base))

    def _product(self, factors: Iterable[Powers]) -> Powers:
        return frozenset(sum(each, Fraction(0)) for each in product(*({min(own), max(own)} for own in factors)))
