"""Normal and Wishart laws with numbers for parameters. In one dimension a Wishart is a gamma law."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement

from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, Value, calculus, real
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import at, value
from symbayes.syntax.tree import Rel

_MOST_COUNTS = 400


def log_det(matrix: Value) -> Number:
    if not la.has_property(matrix, "positive definite"):
        raise Undefined("a law with no density")
    return MP.log(real(la.determinant(matrix)))


def _trace(*factors: Value) -> Number:
    return MP.fsum(map(real, la.matrix(la.multiplied(*factors)).diagonal()))


@dataclass(frozen=True, slots=True)
class Normal:
    mean: Value
    covariance: Value

    @property
    def mode(self) -> Value:
        return self.mean

    def log_density(self, point: Value) -> Number:
        return -self.cross_entropy_of(Normal(point, la.multiplied(Fraction(0), self.covariance)))

    def cross_entropy_of(self, other: "Normal") -> Number:
        """The mean of minus this law's log-density, under the other."""
        gap = la.subtracted(other.mean, self.mean)
        spread = la.added((other.covariance, la.multiplied(gap, la.transposed(gap))))
        constant = len(la.entries(gap)) * MP.log(2 * MP.pi) + log_det(self.covariance)
        return (constant + _trace(la.inverted(self.covariance), spread)) / 2


@dataclass(frozen=True, slots=True)
class Wishart:
    """The law of a matrix or, where `is_inverse`, of its inverse. So `scale` is the inverse of an InverseWishart's."""

    df: Number
    scale: Value
    is_inverse: bool

    def moment(self, power: int) -> Value:
        """The mean of the matrix, or with -1 of its inverse."""
        if (power < 0) == self.is_inverse:
            return la.multiplied(self.df, self.scale)
        if (rest := self.df - self.size - 1) <= 0:
            raise Undefined("a mean that is infinite")
        return la.multiplied(1 / rest, la.inverted(self.scale))

    @property
    def size(self) -> int:
        return len(la.matrix(self.scale))

    @property
    def mode(self) -> Value:
        if self.is_inverse:
            return la.multiplied(1 / (self.df + self.size + 1), la.inverted(self.scale))
        if self.df < self.size + 1:
            raise Undefined("a density with no peak")
        return la.multiplied(self.df - self.size - 1, self.scale)

    def log_density(self, point: Value) -> Number:
        d, own = self.size, la.inverted(point) if self.is_inverse else point
        gammas = MP.fsum(MP.loggamma((self.df - j) / 2) for j in range(d)) + d * (d - 1) * MP.log(MP.pi) / 4
        kernel = (self.df + (d + 1) * (1 if self.is_inverse else -1)) * log_det(own)
        kernel -= _trace(la.inverted(self.scale), own) + self.df * (d * MP.log(2) + log_det(self.scale))
        return kernel / 2 - gammas


def fitted_wishart(log_kernel: Callable[[Value], Number], size: int) -> Wishart:
    """The law with this log-density up to a constant, if that is linear in ln det V and in V or its inverse."""
    pairs = list(combinations_with_replacement(range(size), 2))
    points = list(_definite_matrices(size))
    heights = la.matrix([log_kernel(each) for each in points])
    for is_inverse in (True, False):
        owns = (la.matrix(la.inverted(each) if is_inverse else each) for each in points)
        features = la.matrix([[1, log_det(own), *(own[pair] for pair in pairs)] for own in owns])
        with suppress(Undefined):
            _, power, *weights = la.solution(features, heights).flat
            rate = la.filled(size, size)
            for (row, column), weight in zip(pairs, weights, strict=True):
                rate[row, column] = rate[column, row] = -weight * (1 + (row == column))
            df = 2 * real(power) + (size + 1) * (-1 if is_inverse else 1)
            return Wishart(df, la.inverted(rate), is_inverse)
    raise Unevaluable("a law that is neither normal nor Wishart")


def _definite_matrices(size: int) -> Iterator[Value]:
    unit = la.eye(size)
    yield from (la.squeezed(unit * k) for k in (1, 3, 7))
    for pair in combinations_with_replacement(range(size), 2):
        column = unit[:, [*pair]].sum(axis=1, keepdims=True)
        yield la.squeezed(unit + column @ column.T)
    column = la.matrix(range(1, size + 1))
    yield la.squeezed((unit + column @ column.T) / 5)


def moments(law: Law, env: Environment) -> Normal:
    """The mean and variance of one number, from its density."""
    assert law.density is not None
    density, low, high = law.density, -MP.inf, MP.inf
    for fact in law.support:
        match fact:
            case Rel((end, law.variable), ("<" | "<=",)) | Rel((law.variable, end), (">" | ">=",)):
                low = value(end, env)
            case Rel((law.variable, end), ("<" | "<=",)) | Rel((end, law.variable), (">" | ">=",)):
                high = value(end, env)
            case _:
                raise Unevaluable("a support that is no interval")

    def moment(power: int) -> Number:
        def term(point: Number) -> Number:
            return real(point) ** power * real(value(density, at(law.variable, point, env)))

        if not law.discrete:
            return calculus.integral(term, low, high)
        terms: list[Number] = []
        for count in range(int(low), int(min(real(high), _MOST_COUNTS)) + 1):
            terms.append(term(Fraction(count)))
            if terms[2:] and terms[-1] < terms[-2] < max(terms) * 1e-40:
                return MP.fsum(terms)
        if real(high) > _MOST_COUNTS:
            raise Unevaluable("a count with too many values")
        return MP.fsum(terms)

    if law.discrete and MP.isinf(real(low)):
        raise Unevaluable("a count with too many values")
    first = moment(1)
    return Normal(first, moment(2) - first**2)
