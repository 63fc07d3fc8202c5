"""A sum of squares in many scalar coefficients, restated with a design vector: Σ (yᵢ − uᵢᵀβ)², and a penalty."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbayes.algebra.matrices import NotLinear
from symbayes.syntax.matrices import transpose
from symbayes.syntax.tree import ONE, TWO, ZERO, Add, Div, Mul, Name, Neg, Node, Pow, Reduction, add, multiply
from symbayes.syntax.walk import mentions, names, outermost, walk


@dataclass(frozen=True, slots=True)
class Linear:
    """The offset, plus each coefficient times its covariate."""

    offset: Node
    covariates: dict[str, Node]

    def scaled(self, above: Node, below: Node = ONE) -> "Linear":
        def times(each: Node) -> Node:
            return -times(each.operand) if isinstance(each, Neg) else each if each == ZERO else above * each / below

        return Linear(times(self.offset), {name: times(each) for name, each in self.covariates.items()})

    def negated(self) -> "Linear":
        offset = add(-each for each in (self.offset.terms if isinstance(self.offset, Add) else (self.offset,)))
        return Linear(offset, {name: -each for name, each in self.covariates.items()})


def linear(formula: Node, unknowns: Sequence[str]) -> Linear:
    """Raises NotLinear."""
    match formula:
        case _ if not mentions(formula, unknowns):
            return Linear(formula, {})
        case Name(name):
            return Linear(ZERO, {name: ONE})
        case Neg(inner):
            return linear(inner, unknowns).negated()
        case Add(terms):
            parts, covariates = [linear(each, unknowns) for each in terms], dict[str, Node]()
            for name, each in (pair for part in parts for pair in part.covariates.items()):
                covariates[name] = covariates.get(name, ZERO) + each
            return Linear(add(part.offset for part in parts), covariates)
        case Div(top, bottom) if not mentions(bottom, unknowns):
            return linear(top, unknowns).scaled(ONE, bottom)
        case Mul(factors) if len(moving := [each for each in factors if mentions(each, unknowns)]) == 1:
            return linear(moving[0], unknowns).scaled(multiply(each for each in factors if each is not moving[0]))
    raise NotLinear


@dataclass(frozen=True, slots=True)
class Residual:
    """What is squared under a sum, as `typed`. It is the response less the fit, or the negative of that."""

    typed: Node
    response: Node
    covariates: dict[str, Node]

    def of(self, design: Node, coefficients: Node) -> Node:
        return self.response - transpose(design) * coefficients


def residual_in(objective: Node, unknowns: Sequence[str]) -> Residual:
    """The square under a sum that has the most unknowns. Raises NotLinear."""
    sums = outermost(objective, (Reduction,))
    bases = [part.base for each in sums for part in walk(each) if isinstance(part, Pow) and part.exponent == TWO]
    typed = max(bases, key=lambda each: len({*names(each)}.intersection(unknowns)), default=ZERO)
    found = linear(typed, unknowns)
    if 2 * sum(isinstance(each, Neg) for each in found.covariates.values()) < len(found.covariates):
        found = found.negated()
    return Residual(typed, found.offset, found.negated().covariates)


@dataclass(frozen=True, slots=True)
class Penalty:
    """The term weight × (coefficient − centre)²."""

    coefficient: str
    centre: Node
    weight: Node


def terms_of(formula: Node) -> Iterator[Node]:
    if isinstance(formula, Add):
        yield from (each for term in formula.terms for each in terms_of(term))
    elif isinstance(formula, Neg):
        yield from (-each for each in terms_of(formula.operand))
    else:
        yield formula


def penalties(term: Node, coefficients: Sequence[str], weight: Node = ONE) -> Iterator[Penalty]:
    """Those that the term is the sum of. Raises NotLinear."""
    match term:
        case Add(terms):
            yield from (each for part in terms for each in penalties(part, coefficients, weight))
        case Neg(inner):
            yield from penalties(inner, coefficients, -weight)
        case Div(top, bottom) if not mentions(bottom, coefficients):
            yield from penalties(top, coefficients, weight / bottom)
        case Mul(factors) if len(moving := [each for each in factors if mentions(each, coefficients)]) == 1:
            rest = multiply(each for each in factors if each is not moving[0])
            yield from penalties(moving[0], coefficients, weight * rest)
        case Pow(base, exponent) if exponent == TWO and [*(own := linear(base, coefficients)).covariates.values()] == [
            ONE
        ]:
            yield Penalty(next(iter(own.covariates)), own.negated().offset, weight)
        case _:
            raise NotLinear
