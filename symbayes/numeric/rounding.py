"""A first-order bound on the rounding error of a lowered formula, and the checks that rest on it.

A formula's `error` is another formula, in units of one rounding. It leaves out the few roundings that are in proportion
to the value itself, so it is 0 unless something cancels or is amplified, and then there is nothing to check.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from symbayes.model.families.tails import law_in
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.slopes import DERIVATIVES, slope
from symbayes.numeric.terms import degree, factors_of, has_sum, is_abs, is_vast, summed, times, total_of, weighted
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
    add,
    call,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, substitute, substitute_everywhere, walk

ROUNDING = Num(Fraction(4, 10**15))
TINY = 1e-300  # below this a float loses digits
_TINY = Num(Fraction(str(TINY)))
LEAST_KEPT = Num(Fraction(1, 10**6))
NAMED = {
    "TINY": (_TINY, "below this a float loses digits"),
    "ROUNDING": (ROUNDING, "the relative error of a short computation in double precision"),
    "LEAST_KEPT": (LEAST_KEPT, "of terms that cancel: 16 digits less 6 leave 9, and one to spare"),
}
_FEW_TERMS = Num(Fraction(100))  # ROUNDING covers a sum of about so many
_SHIFTED = Name("#")
_DAMPING = ("abs", "atan", "tanh", "erf", "min", "max")  # these make no relative error larger


def tolerant(condition: Node, lower: Callable[[Node], Node], domain: InputDomain, lenient: bool = False) -> Node:
    """The condition, lowered, in a form that rounding cannot fool: a difference must exceed its error to be nonzero.

    `lenient` also lets `<=` and `>=` fail by a rounding error, as 0.1 + 0.2 <= 0.3 does.
    """
    if isinstance(condition, Rel) and len(condition.ops) > 1:
        condition = Logic("and", tuple(condition.links()))
    if isinstance(condition, Logic) and condition.op in ("and", "or"):
        return condition.map(lambda part: tolerant(part, lower, domain, lenient))
    lowered = lower(condition)
    if not (isinstance(condition, Rel) and isinstance(lowered, Rel)) or domain.varies(lowered):
        return lowered
    (left, right), (op,) = lowered.terms, lowered.ops
    if INFINITY in (right, -right) or (op in ("<=", ">=") and not lenient):
        return lowered
    gap = left if right == ZERO else Add((left, -right))
    if (error := Errors(domain, ties=True).error(gap)) == ZERO:
        return lowered
    if op == ">" and isinstance(gap, Mul) and all(domain.side(factor) == 1 for factor in gap.factors):
        doubtful = [each for each in gap.factors if Errors(domain, ties=True).error(each) != ZERO]
        doubtful += (each for each in gap.factors if each not in doubtful and not domain.sign(each).positive)
        tests = tuple(tolerant(relation(each, op, 0), lambda same: same, domain) for each in doubtful)
        return Logic("and", tests) if tests[1:] else tests[0]
    # The check on digits has the error without ties, so that part is kept whole, to be computed once.
    untied = Errors(domain).error(gap)
    if isinstance(untied, Add) and isinstance(error, Add) and set(untied.terms) < set(error.terms):
        error = Add((untied, *(term for term in error.terms if term not in untied.terms)))
    error = Mul((ROUNDING, error))
    if op in ("=", "!="):
        return relation(call("abs", left - right), "<=" if op == "=" else ">", error)
    return relation(left, op, right + error if op in (">", "<=") else right - error)


class Errors:
    """Inputs count as exact. With `ties`, data that differ only by their own rounding are within the error of equal.

    So are those that differ by the rounding of a group's mean, which may have been added up one by one.
    """

    def __init__(self, domain: InputDomain, ties: bool = False) -> None:
        self.domain, self.ties = domain, ties
        self.apart: dict[Node, None] = {}  # parts that the errors so far took to be accurate, and so need checks too

    def checks(self, result: Node, strict: bool) -> Iterator[Node]:
        """Statements under which `result` is right to 9 digits, or, unless `strict`, to 9 of the data's scale."""
        yield from self.demands(result, may_vanish=not strict)
        while self.apart:
            yield from self.demands(self.apart.popitem()[0], may_vanish=True)

    def demands(self, root: Node, may_vanish: bool) -> Iterator[Node]:
        """Where the result is in proportion to `root`, that `may_vanish`: the data are free to cancel it to 0."""
        scale, (_, above, below) = self.size(root), factors_of(root)
        match root:
            case Neg() | Mul() | Div() if above != (root,):
                yield from (each for part in above for each in self.demands(part, may_vanish))
                yield from (each for part in below for each in self.demands(part, False))
                # One factor's underflow must not be hidden by another's size.
                vast = [part for part in above + below if is_vast(part) or _is_tail(part)]
                yield from (relation(self.size(part), ">", _TINY) for part in vast if vast[1:] or part in below)
                return
            case Call(name, args) if name in (*_DAMPING, "weighted", "held"):
                yield from (each for part in args for each in self.demands(part, may_vanish))
                return
            case Call("exp" | "expm1" | "Phi", (inner,)) if self.error(inner) == ZERO:
                return
            case Pow(base, exponent) if (power := literal(exponent)) is not None and abs(power) <= 4:
                yield from self.demands(base, may_vanish and power >= 1)
                if 0 < power < 1 and any(isinstance(u, Pow) and (literal(u.exponent) or 0) > 2 for u in walk(base)):
                    yield relation(self.size(base), ">", _TINY)  # the root would hide that a high power underflowed
                return
            case Call("expm1" | "log1p" | "sin" | "sinh", (inner,)) if may_vanish and self.is_linear(inner):
                yield from self.demands(inner, True)
                return
            case Call("sqrt" | "log" as name, (inner,)) if name == "sqrt" or (may_vanish and self.can_be_one(inner)):
                yield from self.demands(inner, False)
                return
            case Choice(then, condition, otherwise):
                for branch, unused in ((then, Logic("not", (condition,))), (otherwise, condition)):
                    yield from (Logic("or", (unused, each)) for each in self.demands(branch, may_vanish))
                return
            case Add(terms) if may_vanish and (free := [term for term in terms if self.is_free(term, terms)]):
                yield from self.pooled(free, terms)
                if not (rest := [term for term in terms if term not in free]):
                    return
                root, scale = add(rest), add(map(self.size, (add(rest), *free)))
            case Reduction("sum", body, IndexRange() as span) if may_vanish:
                # A deviation or a residual is accurate on the scale of its sample, so it counts as a column of data.
                factors = [part for side in factors_of(body)[1:] for part in side]
                columns: dict[Node, Node] = {
                    part: Indexed(f"#{k}", Name(span.index)) for k, part in enumerate(factors) if self.is_linear(part)
                }
                if any(self.error(part) != ZERO or any(self.shifted(part)) for part in factors if part not in columns):
                    error = self.error(Reduction("sum", substitute(body, columns), span))
                    meanings = {new: old for old, new in columns.items()}
                    meanings |= {call("abs", new): self.size(old) for old, new in columns.items()}
                    error = substitute_everywhere(error, meanings)
                    yield from _within(error, total_of("sum", self.size(body), span))
                return
        yield from _within(self.error(root), scale)

    def pooled(self, free: list[Node], terms: tuple[Node, ...]) -> Iterator[Node]:
        """The demands of some terms. Where none cancel, as in a pooled sum of squares, one may be all rounding."""
        errors, is_positive = [], all(self.domain.side(term) == 1 for term in terms)
        for term in free:
            for demand in self.demands(term, True):
                match demand:
                    case Rel((Mul((_, error)), scale), ("<=",)) if is_positive and scale == term:
                        errors.append(error)
                    case _:
                        yield demand
        yield from _within(add(errors), add(terms))

    def is_linear(self, root: Node) -> bool:
        """Whether it is in the units of a sample, as a mean, a deviation and a regression's coefficient are."""
        samples = self.domain.spans.keys() & set(names(root))
        return any(degree(root, scaled) == 1 for scaled in (samples, *({name} for name in samples)))

    def can_be_one(self, root: Node) -> bool:
        """Whether the data are free to bring it to 1, where its logarithm vanishes: as a mean, or the odds."""
        return bool(_scaling_names(root)) or any(map(self.is_linear, factors_of(root).above))

    def is_free(self, term: Node, terms: tuple[Node, ...]) -> bool:
        """Whether the inputs' last digits move this term apart from the others, so that cancelling is their doing."""
        for part in factors_of(term).above:  # a threshold such as max(x̄ − c, 0) is as free as what it cuts off
            if isinstance(part, Call) and part.name in ("min", "max"):
                return self.is_linear(term) or any(
                    self.is_free(each, arg.terms) for arg in part.args if isinstance(arg, Add) for each in arg.terms
                )
        others = names(*(each for each in terms if each is not term))
        own = _scaling_names(term).difference(others, names(*self.domain.spans.values()))
        return bool(own) or self.is_linear(term)

    def error(self, root: Node) -> Node:
        rounded = self.domain.problem.rounded if self.ties else {}
        if self.domain.is_exact(root) and not mentions(root, rounded):
            return ZERO
        match root:
            case Indexed(name, index) if name in rounded:
                return (1 + count_of(self.domain.spans[name]) / 100) * self.size(Indexed(rounded[name], index))
            case Add(terms):
                return self.of_sum(terms)
            case Mul() | Div() | Call("weighted"):
                parts = list(root.children())
                return add(self.of_factor(root, parts, k) for k in range(len(parts)))
            case Pow(base, exponent) if (power := literal(exponent)) is not None:
                rate = times(node(abs(power)), self.size(base) ** node(power - 1))
                return (weighted if 0 < power < 1 else times)(self.error(base), rate)
            case Pow(base, exponent):
                by_base = times(self.size(exponent), self.in_all(base)) / self.size(base)
                by_exponent = times(self.error(exponent), call("abs", call("log", self.size(base))))
                return weighted(self.size(root), add((ZERO if self.domain.is_exact(base) else by_base, by_exponent)))
            case Choice(then, condition, otherwise):
                errors = self.error(then), self.error(otherwise)
                return ZERO if errors == (ZERO, ZERO) else Choice(errors[0], condition, errors[1])
            case Reduction("sum", Pow(Add((column, Neg(Div(Reduction("sum", body), _)))), power)) if (
                power == TWO and column == body and _is_from_least(column) and not mentions(root, rounded)
            ):
                return ZERO  # one term is exactly 0, so the spread is no smaller than the mean
            case Reduction("sum", body, IndexRange() as span):
                own = self.error(body) + (ZERO if self.domain.side(body) else self.size(body))
                return summed("sum", own, span) + self.of_shifts(body, span)
            case Reduction(_, body, span):
                own = add((self.error(body), *map(self.shift, self.shifted(body))))
                return Reduction("max", own, span) if self.domain.varies(own) else own
            case Call("cdf" | "survival", (law, bound)):
                self.apart |= dict.fromkeys(law_in(law).parameters.values())
                moved = self.error(bound) + Choice(self.size(bound), relation(root, ">", 0), ZERO)
                return ZERO if law_in(law).discrete else weighted(moved, call("density_at", law, bound))
            case Call("quantile", (law, share)):
                self.apart |= dict.fromkeys(law_in(law).parameters.values())
                return times(self.size(root), self.in_all(share) / (1 - share)) if self.in_all(share) != ZERO else ZERO
            case Call(name, (inner,)) if name in DERIVATIVES and name not in _DAMPING:
                return self.of_function(root, name, inner)
        return add(map(self.error, root.children()))

    def in_all(self, root: Node) -> Node:
        """The error with the roundings in proportion to the value, for where those are amplified."""
        return ZERO if self.domain.is_exact(root) else self.error(root) + self.size(root)

    def of_sum(self, terms: tuple[Node, ...]) -> Node:
        """The sizes of all the terms but one, which is at most the others and the result."""
        by_row = any(map(self.domain.varies, terms))
        moving = [term for term in terms if self.domain.varies(term) or not by_row]  # the others are shifts
        carried, sides = add(map(self.error, moving)), set(map(self.domain.side, terms))
        if sides in ({1}, {-1}) or (len(terms) == 2 and all(map(self.domain.is_exact, moving))):
            return carried
        if by_row:
            return add((carried, *(self.size(term) for term in terms if term is not moving[0])))
        longest = max(terms, key=lambda term: len(list(walk(term))))
        return carried + times(self.growth(*terms), add(self.size(term) for term in terms if term is not longest))

    def growth(self, *roots: Node) -> Node:
        """How the error of the sums in `roots` grows with their length, where they are added up one by one."""
        sums = (part for root in roots for part in walk(root) if isinstance(part, Reduction) and part.op == "sum")
        span = next((each.span for each in sums if not self.domain.is_exact(each)), None)
        return call("sqrt", 1 + count_of(span) / _FEW_TERMS) if isinstance(span, IndexRange) else ONE

    def of_factor(self, root: Node, parts: list[Node], k: int) -> Node:
        if self.domain.varies(root) and not self.domain.varies(parts[k]) and has_sum(parts[k]):
            self.apart[parts[k]] = None  # a fitted coefficient, to which a sum of squared residuals is insensitive
            return ZERO
        if (error := self.error(parts[k])) == ZERO:
            return ZERO
        if isinstance(root, Div):
            return times(error, self.size(root) if k else ONE, 1 / self.size(root.bottom))
        others = map(self.size, parts[:k] + parts[k + 1 :])
        return weighted(times(*others), error) if isinstance(root, Call) else times(error, *others)

    def of_function(self, root: Node, name: str, inner: Node) -> Node:
        error, rate = self.error(inner), call("abs", DERIVATIVES[name](inner))
        match name:
            case "sqrt":
                return weighted(error, rate)
            case "exp":
                return weighted(root, self.in_all(inner))
            case "log":
                return times(error, 1 / self.size(inner)) + (ZERO if self.domain.is_exact(inner) else ONE)
            case "lgamma":
                return times(error, call("abs", call("log", self.size(inner))) + 1 / self.size(inner))
            case "log1p" | "LambertW" if self.domain.side(inner) == 1:
                return times(error, rate)
        return times(self.in_all(inner), rate)

    def shift(self, root: Node) -> Node:
        """The error that is the same in every row of a linear formula, as the mean's is in x[i] − x̄."""
        moving = [part for part in root.children() if self.domain.varies(part)]
        fixed = [part for part in root.children() if part not in moving]
        match root, moving:
            case Add(), _:
                rounded = (self.of_origin(term) for term in fixed if not self.domain.is_exact(term))
                return add((*map(self.shift, moving), *rounded))
            case Neg() | Mul(), [inner] if (shift := self.shift(inner)) != ZERO:
                return multiply((*map(self.size, fixed), shift))
            case Div(top, bottom), [inner] if inner == top and (shift := self.shift(top)) != ZERO:
                return shift / self.size(bottom)
        return ZERO

    def of_origin(self, term: Node) -> Node:
        """Beyond its own size, a mean's error is in proportion to the deviations, so it is no worse than theirs."""
        return self.size(term) if self.is_linear(term) and not isinstance(term, Add) else self.in_all(term)

    def shifted(self, root: Node) -> Iterator[Node]:
        """The largest parts of a row's formula that have a shift."""
        if self.domain.varies(root) and self.shift(root) != ZERO:
            yield root
        elif self.domain.varies(root):
            yield from (each for part in root.children() for each in self.shifted(part))

    def of_shifts(self, body: Node, span: IndexRange) -> Node:
        """A shift's effects on a sum add up with their signs, and so mostly cancel."""
        errors = []
        for part in dict.fromkeys(self.shifted(body)):
            shift, rate = self.shift(part), slope(substitute(body, {part: _SHIFTED}), _SHIFTED.id)
            rate, bend = (substitute(each, {_SHIFTED: part}) for each in (rate, slope(rate, _SHIFTED.id)))
            errors.append(_scaled((self.growth(shift), shift), total_of("sum", rate, span), self.size))
            if self.ties and bend != ZERO:
                square = (shift.args[0] if is_abs(shift) else shift) ** 2
                errors.append(_scaled((ROUNDING, square), total_of("sum", bend, span), self.size))
        return add(errors)

    def size(self, root: Node) -> Node:
        """The absolute value."""
        if isinstance(root, Neg):
            return self.size(root.operand)
        if side := self.domain.side(root):
            return root if side > 0 else root.map(self.size) if isinstance(root, Add) and has_sum(root) else -root
        return root.map(self.size) if isinstance(root, Mul | Div) and self.domain.varies(root) else call("abs", root)


def _scaled(factors: tuple[Node, ...], total: Node, size: Callable[[Node], Node]) -> Node:
    """The factors times the size of `total`, with its number in front."""
    parts = factors_of(total)
    if parts.scale.denominator != 1 or not parts.scale:
        return multiply((*factors, size(total)))
    return multiply((node(abs(parts.scale)), *factors, size(parts._replace(scale=Fraction(1)).joined())))


def _within(error: Node, scale: Node) -> Iterator[Node]:
    """That the error leaves 9 digits of the scale. A part of it that is the scale itself always does."""
    if (error := add(part for part in (error.terms if isinstance(error, Add) else (error,)) if part != scale)) != ZERO:
        yield relation(Mul((LEAST_KEPT, error)), "<=", scale)


def is_bound(root: Node) -> bool:
    """Whether it has a bound on rounding error among its terms."""
    terms = root.terms if isinstance(root, Add) else (root,)
    products = (term.operand if isinstance(term, Neg) else term for term in terms)
    return any(isinstance(each, Mul) and each.factors[0] in (ROUNDING, LEAST_KEPT) for each in products)


def is_growth(root: Node) -> bool:
    """Whether it is the factor by which the rounding error of a sum grows with its length."""
    match root:
        case Call("sqrt", (Add((_, Div(_, bottom))),)):
            return bottom is _FEW_TERMS
    return False


def _is_from_least(root: Node) -> bool:
    """Whether it is log(x[i]/min(x)), lowered."""
    match root:
        case Call("log1p", (Div(Add((Indexed() as element, Neg(origin))), Reduction("min", body) as least),)):
            return element == body and origin == least
    return False


def _is_tail(root: Node) -> bool:
    return isinstance(root, Call) and root.name in ("cdf", "survival")


def _scaling_names(root: Node) -> set[str]:
    """The names in which a formula, with each logarithm read as its argument, is homogeneous."""

    def unlogged(part: Node) -> Node:
        return unlogged(part.args[0]) if isinstance(part, Call) and part.name == "log" else part.map(unlogged)

    return {name for name in names(root) if degree(unlogged(root), (name,))}
