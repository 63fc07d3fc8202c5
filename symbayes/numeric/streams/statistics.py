"""The running statistics of one span, and a plan's sums and extremes in terms of them.

A sum whose terms hold other statistics, such as Σ w (y − ȳ − b (t − t̄))², is a product of linear forms in a few
columns. So it follows from their weighted means and from their co-moments, which are kept in factors: each column's
slopes on the earlier ones, and the sum of the squares that these leave. No digits are lost to an offset or a close fit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeGuard

from symbayes.numeric.centring import is_zero
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.naming import Namer, suggestion, words_for
from symbayes.numeric.refusals import CannotStream
from symbayes.numeric.terms import Product, divided, factors_of, times
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
    Div,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    add,
    call,
)
from symbayes.syntax.walk import literal, mentions, substitute, walk


@dataclass(slots=True)
class Moments:
    """The fields that hold the moments of some columns under one weight."""

    weight: Node
    total: Name
    means: dict[Node, tuple[Name, Name]] = field(default_factory=dict)  # each with what rounding left out of it
    squares: dict[Node, Name] = field(default_factory=dict)
    slopes: dict[tuple[Node, Node], Name] = field(default_factory=dict)  # of the second column on the first
    powers: dict[tuple[Node, int], Name] = field(default_factory=dict)  # sums of a deviation's powers, from 2


class _Linear(NamedTuple):
    """A linear form in columns."""

    slopes: dict[Node, Node]
    centre: Node  # its value at their means


class Statistics:
    """Asking for a sum or an extreme adds the fields that it takes."""

    def __init__(self, span: IndexRange, domain: InputDomain, namer: Namer, unseen: set[str]) -> None:
        """`unseen` gathers the fields of every span, none of which is known until the last row."""
        self.span, self.domain, self.namer, self.unseen = span, domain, namer, unseen
        self.count = span.high if isinstance(span.high, Name) else Name(namer.fresh("rows"))
        self.plain: dict[Reduction, Name] = {}  # sums and extremes, each after those that it holds
        self.moments: dict[Node, Moments] = {}
        self.floors: dict[Node, tuple[Node, Name]] = {}  # u and its least value, for each column log(u / min(u))
        self.peaks: dict[Name, tuple[Node, Name]] = {}  # u and its greatest value, for each sum with exp(u − max(u))
        self.fields: dict[str, str] = {self.count.id: "the number of rows"}
        unseen.add(self.count.id)

    def new(self, wish: str, about: str) -> Name:
        self.fields[name := self.namer.fresh(wish)] = about
        self.unseen.add(name)
        return Name(name)

    def is_raw(self, root: Node) -> bool:
        """Whether it can be worked out from a row before the others are seen."""
        return not mentions(root, self.unseen)

    def kept(self, op: str, body: Node) -> Name:
        if (statistic := Reduction(op, body, self.span)) not in self.plain:
            self.plain[statistic] = self.new(suggestion(statistic), plain(statistic))
        return self.plain[statistic]

    def value(self, op: str, body: Node, bound: bool) -> Node:
        """The reduction of a `body` whose own statistics are fields already. With `bound`, an upper bound will do."""
        if op == "median":
            raise CannotStream("a median takes all the values at once")
        if op == "sum":
            return self.total(body, bound)
        if op in ("min", "max") and self.is_raw(body):
            return self.kept(op, body)
        if op == "max" and bound:
            return self.total(body, bound)
        raise self.refusal()

    def refusal(self) -> CannotStream:
        return CannotStream("it compares each row with a statistic of them all, in a way that takes a second pass")

    def total(self, body: Node, bound: bool = False) -> Node:
        if not self.domain.varies(body):
            return times(body, self.count)
        if self.is_raw(body):
            return self.raw_total(body)
        scale, above, below = factors_of(Mul(body.args) if _is_call(body, "weighted") else body)
        fixed = Product(scale, *(tuple(f for f in side if not self.domain.varies(f)) for side in (above, below)))
        raw = Product(Fraction(1), *(tuple(filter(self.is_column, side)) for side in (above, below))).joined()
        rest = [each for part in above if self.is_moving(part) for each in _repeated(part)]
        if any(map(self.is_moving, below)):
            raise self.refusal()
        return times(fixed.joined(), self.product_total(raw, rest, bound))

    def is_column(self, root: Node) -> bool:
        return self.domain.varies(root) and self.is_raw(root)

    def is_moving(self, root: Node) -> bool:
        return self.domain.varies(root) and not self.is_raw(root)

    def raw_total(self, body: Node) -> Node:
        """A sum of whole numbers is kept as it is, since it is then exact."""
        if not self.domain.is_exact(Reduction("sum", body, self.span)):
            for moments in self.moments.values():
                if mean := moments.means.get(divided(body, moments.weight)):
                    return moments.total * mean[0]
        return self.kept("sum", body)

    def product_total(self, raw: Node, factors: list[Node], bound: bool) -> Node:
        """Σ raw · Π factors."""
        match factors:
            case []:
                return self.total(raw)
            case [Call("exp", (Add((power, Neg(Name() as peak))),)) as scaled] if self.is_peak(peak, power):
                self.peaks[total := self.kept("sum", times(raw, scaled))] = power, peak
                return total
        if bound and (ceiling := self.ceiling(raw, factors)):
            return ceiling
        if raw != ONE and raw not in self.moments and not self.domain.sign(raw).nonnegative:
            raw, factors = ONE, [raw, *factors]
        moments = self.under(raw)
        forms = [self.linear(factor, moments) for factor in factors]
        centres = [self.centre(form, moments) for form in forms]
        if len(forms) > 2:
            return self.power_total(forms, centres, moments)
        return add((*self.co_moment(forms, moments), _product(moments.total, centres)))

    def is_peak(self, peak: Name, power: Node) -> bool:
        return self.plain.get(Reduction("max", power, self.span)) == peak

    def ceiling(self, raw: Node, factors: list[Node]) -> Node | None:
        """For the sums of sizes in a bound on rounding: Σ w |u| |v| <= √(Σ w u² Σ w v²), and exp(u − max(u)) <= 1."""
        for k, factor in enumerate(factors):
            others = factors[:k] + factors[k + 1 :]
            match factor:
                case Call("exp", (Add((power, Neg(Name() as peak))) as gap,)) if self.is_peak(peak, power):
                    if others in ([call("abs", gap)], [Neg(gap)]):  # and |z| exp(z) < 1 for z <= 0
                        return self.total(raw)
                case Add(terms) if any(_is_call(part, "abs") for part in walk(factor)):
                    return add(self.total(times(raw, term, *others), True) for term in terms)
        if not any(_is_call(factor, "abs") for factor in factors):
            return None
        signed = [factor.args[0] if _is_call(factor, "abs") else factor for factor in factors]
        if raw != ONE and raw not in self.moments:
            return call("sqrt", self.total(raw**2) * self.total(times(*signed, *signed), True))
        halves = signed[: len(signed) // 2], signed[len(signed) // 2 :]
        return call("sqrt", times(*(self.total(times(raw, *half, *half), True) for half in halves)))

    def under(self, weight: Node) -> Moments:
        if weight not in self.moments:
            self.moments[weight] = Moments(weight, self.count if weight == ONE else self.kept("sum", weight))
        return self.moments[weight]

    def linear(self, root: Node, moments: Moments) -> _Linear:
        if not self.domain.varies(root):
            return _Linear({}, root)
        if self.is_raw(root):
            return _Linear({root: ONE}, self.mean(root, moments))
        match root:
            case Add(terms):
                columns = add(filter(self.is_column, terms))
                parts = [self.linear(each, moments) for each in (columns, *(t for t in terms if not self.is_column(t)))]
                used = dict.fromkeys(column for part in parts for column in part.slopes)
                slopes = {column: add(part.slopes.get(column, ZERO) for part in parts) for column in used}
                centres = tuple(part.centre for part in parts if part.centre != ZERO)
                return _Linear(slopes, Add(centres) if centres[1:] else add(centres))
            case Mul((scale, inner)) if not self.domain.varies(scale):
                form = self.linear(inner, moments)
                return _Linear({column: scale * slope for column, slope in form.slopes.items()}, scale * form.centre)
            case Neg(inner):
                form = self.linear(inner, moments)
                return _Linear({column: -slope for column, slope in form.slopes.items()}, -form.centre)
            case Mul() | Div():
                _, above, below = factors_of(root)
                moving = Product(Fraction(1), *(tuple(filter(self.domain.varies, side)) for side in (above, below)))
                if (inner := moving.joined()) != root:
                    form, scale = self.linear(inner, moments), divided(root, inner)
                    slopes = {column: times(scale, slope) for column, slope in form.slopes.items()}
                    return _Linear(slopes, times(scale, form.centre))
            case Call("log", (Div(top, bottom),)):
                return self.logarithm(root, top, bottom, moments)
            case Call("log1p", (Div(Add((top, Neg(less))), bottom),)) if less == bottom:
                return self.logarithm(root, top, bottom, moments)
        raise self.refusal()

    def logarithm(self, root: Node, top: Node, bottom: Node, moments: Moments) -> _Linear:
        """That of a ratio of u to a statistic, from log(u / min(u)), which keeps its digits where u hardly varies."""
        u, other, sign = (top, bottom, ONE) if self.domain.varies(top) else (bottom, top, -ONE)
        if not self.is_raw(u) or self.domain.varies(other):
            raise self.refusal()
        least = self.kept("min", u)
        self.floors[column := call("log1p", Div(Add((u, -least)), least))] = u, least
        at_least = ZERO if other == least else substitute(root, {u: least})
        return _Linear({column: sign}, at_least + times(sign, self.mean(column, moments)))

    def label(self, column: Node) -> tuple[str, str]:
        """For a name, and for a comment."""
        if column in self.floors:
            u, least = self.floors[column]
            return f"log_{words_for(u) or 'value'}_ratio", plain(call("log", u / least))
        return words_for(column) or "term", plain(column)

    def mean(self, column: Node, moments: Moments) -> Name:
        if column not in moments.means:
            word, text = self.label(column)
            mean = self.new(f"{_weighted(moments)}mean_{word}", f"the mean of {text}{_by(moments)}")
            moments.means[column] = mean, self.new(f"{mean.id}_rest", f"what rounding left out of {mean.id}")
        return moments.means[column][0]

    def centre(self, form: _Linear, moments: Moments) -> Node:
        if is_zero(form.centre, self.domain):
            return ZERO
        if not any(isinstance(part, Add) for part in walk(form.centre)):  # so nothing cancels
            return form.centre
        return Add((form.centre, *(times(slope, moments.means[column][1]) for column, slope in form.slopes.items())))

    def co_moment(self, forms: list[_Linear], moments: Moments) -> Iterator[Node]:
        """The terms of Σ w (u − ū)(v − v̄) for two forms, with one for each column's part that is its own."""
        if len(forms) < 2:
            return
        # A residual names its response first, which is best explained by the others.
        for column in (column for form in forms for column in reversed(form.slopes) if column not in moments.squares):
            self.add_square(column, moments)
        for column, squares in moments.squares.items():
            along = [
                add(
                    times(ONE if other == column else moments.slopes.get((column, other), ZERO), slope)
                    for other, slope in form.slopes.items()
                )
                for form in forms
            ]
            if not any(is_zero(each, self.domain) for each in along):
                yield _product(squares, along)

    def add_square(self, column: Node, moments: Moments) -> None:
        (word, text), prefix = self.label(column), _weighted(moments)
        for earlier in moments.squares:
            on, shown = self.label(earlier)
            about = f"the slope of {text} on {shown}{', beyond the columns before it' * (len(moments.squares) > 1)}"
            moments.slopes[earlier, column] = self.new(f"{prefix}slope_{word}_on_{on}", about + _by(moments))
        if moments.squares:
            wish, kind = f"RSS_{word}", "residuals"
        else:
            wish, kind = f"S_{word * 2}" if len(word) == 1 else f"SS_{word}", "deviations"
        moments.squares[column] = self.new(prefix + wish, f"the sum of the squared {kind} of {text}{_by(moments)}")

    def power_total(self, forms: list[_Linear], centres: list[Node], moments: Moments) -> Node:
        """A product of more than two forms in one column, multiplied out in powers of its deviation."""
        column, *others = dict.fromkeys(column for form in forms for column in form.slopes)
        if others:
            raise self.refusal()
        (word, text), coefficients = self.label(column), list[Node]((ONE,))
        for form, centre in zip(forms, centres, strict=True):
            pairs = zip((*coefficients, ZERO), (ZERO, *coefficients), strict=True)
            coefficients = [times(same, centre) + times(lower, form.slopes[column]) for same, lower in pairs]
        for power in range(2, len(coefficients)):
            if (column, power) not in moments.powers:
                about = f"the sum of the deviations of {text} to the power {power}{_by(moments)}"
                moments.powers[column, power] = self.new(f"{_weighted(moments)}M{power}_{word}", about)
        sums = (moments.total, ZERO, *(moments.powers[column, power] for power in range(2, len(coefficients))))
        return add(map(times, coefficients, sums))


def _is_call(root: Node, name: str) -> TypeGuard[Call]:
    return isinstance(root, Call) and root.name == name


def _product(weight: Node, factors: list[Node]) -> Node:
    first = factors[0].operand if isinstance(factors[0], Neg) else factors[0]
    return weight * first**2 if factors[1:] == factors[:1] and literal(first) is None else times(weight, *factors)


def _repeated(factor: Node) -> list[Node]:
    """A whole power as so many factors."""
    if isinstance(factor, Pow) and (power := literal(factor.exponent)) in range(2, 9):
        return [factor.base] * int(power or 0)
    return [factor]


def _weighted(moments: Moments) -> str:
    return "weighted_" * (moments.weight != ONE)


def _by(moments: Moments) -> str:
    return f", weighted by {plain(moments.weight)}" * (moments.weight != ONE)
