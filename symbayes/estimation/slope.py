"""The derivative along a line, in factors, sorted by what is known of their signs."""

from dataclasses import dataclass
from functools import lru_cache

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, moves, symbols_of
from symbayes.algebra.derivatives import NotSmooth, derivative
from symbayes.algebra.factoring import factored, factors, squares_in
from symbayes.algebra.forms import without_means
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.sums import centred_total, collected, outside_sums, statistics_in, upright
from symbayes.algebra.textbook import as_fraction, tidy
from symbayes.derivation.step import Step
from symbayes.estimation.line import Line
from symbayes.estimation.setting import Decline
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Derivative, Logic, Rel, equal, node, relation
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class Slope:
    plain: Expr  # term by term
    summed: Expr  # with the unknown taken out of the sums, where it can be
    deciding: Expr  # has the sign of the derivative inside the interval
    denominators: tuple[tuple[Expr, int], ...]
    facts: Facts  # under which its factors' signs were worked out; they remember them


@lru_cache(maxsize=8)  # each strategy asks in turn
def summed_derivative(expr: Expr, unknown: Expr, facts: Facts) -> tuple[Expr, Expr]:
    """The derivative term by term, and again with the unknown taken out of its sums where that frees it."""
    plain = derivative(expr, unknown)
    plain = sympy.Add(*(sympy.Mul(*_pieces(term)) for term in sympy.Add.make_args(plain)))
    plain = outside_sums(plain, {each: _constants_out(each) for each in statistics_in(plain) if each.op == "sum"})
    opened = {}
    for each in statistics_in(plain):
        if each.op == "sum" and unknown in symbols_of(each):
            for rewritten in (lambda body: body, factored):
                whole = centred_total(each.of(rewritten(each.body)), facts)
                if not any(unknown in symbols_of(part) for part in statistics_in(whole)):
                    opened[each] = whole
                    break
    return plain, outside_sums(plain, opened)


def _pieces(term: Expr) -> list[Expr]:
    """The factors, with the number and the sign that SymPy multiplied into a bracket taken out again."""
    return [piece for part in sympy.Mul.make_args(term) for piece in upright(part)]


def _constants_out(statistic: Aggregate) -> Expr:
    pieces = _pieces(statistic.body)
    moving = [piece for piece in pieces if moves(piece, statistic.index)]
    fixed = (piece for piece in pieces if piece not in moving)
    return sympy.Mul(*fixed, statistic.of(sympy.Mul(*moving)) if moving else statistic.size)


def slope_of(line: Line) -> Slope:
    """Declines unless the objective is smooth. What makes the other factors' signs strict is added to the needs."""
    line.need_continuous()
    needs = line.needs
    try:
        plain, summed = summed_derivative(line.objective, line.unknown, needs.inside)
    except NotSmooth:
        raise Decline from None
    summed = line.setting.numbers_in(summed)
    in_sums = without_means(summed)
    scale, found = factors(in_sums, frozenset(each for each in squares_in(in_sums) if not line.involves(each)))
    denominators = tuple((factor, -power) for factor, power in found if power < 0)
    if any(line.involves(each) for each in statistics_in(summed)):
        known = sign(summed, needs.inside)
        if known.nonzero and known.side:
            return Slope(plain, summed, sympy.Integer(known.side), denominators, needs.inside)
    # Factoring multiplies out a denominator such as 1 + (x - θ)², and its sign would be lost.
    inside = needs.inside.plus(Fact(factored(line.side(pole) * pole), ">") for pole in line.poles if squares_in(pole))
    deciding = [sympy.sign(scale)]
    for factor, power in found:
        known = sign(factor, needs.closed if needs.of_data(factor) else inside)
        if factor.is_number and not known.side and power > 0:  # too near zero to tell from it
            return Slope(plain, summed, sympy.S.Zero, denominators, inside)
        if not line.involves(factor):
            if power > 0 and (known.side or power % 2 == 0):
                needs(known.side * factor if known.side else factor, ">" if known.side else "!=")
        elif power < 0 and not known.nonzero:
            raise Decline
        elif not known.nonzero and (known.side or power % 2 == 0):
            _need_few_zeros(factor, line)
        deciding.append(sympy.Integer(known.side) ** abs(power) if known.side else factor ** (power % 2))
    return Slope(plain, summed, sympy.Mul(*deciding), denominators, inside)


def _need_few_zeros(factor: Expr, line: Line) -> None:
    """A polynomial with a coefficient that is not zero is zero at single points only."""
    parts = linear_parts(factor, line.unknown.__eq__)
    if not all(core == 1 or core.as_base_exp()[0] == line.unknown for core in parts):
        raise Decline
    if not any(sign(value, line.needs.closed).nonzero for value in parts.values()):
        line.needs(min(parts.values(), key=size), "!=")


def differentiating(line: Line, slope: Slope) -> list[Step]:
    """The steps from the objective to its derivative in factors."""
    reason = say("Differentiate in {}.", line.node) if len(line.setting.unknowns) > 1 else say("Differentiate.")
    first = line.show(slope.plain)
    steps = [Step(reason, equal(line.slope, first))]
    facts, whole = slope.facts, without_means(slope.summed)
    neat = as_fraction(whole, facts, squares_in(whole)) if slope.denominators else tidy(whole, facts, keep=False)
    neat = collected(neat, line.unknown.__eq__)
    is_worth_it = neat != slope.plain and size(neat) <= 2 * size(slope.plain) + 20
    if is_worth_it and (last := line.setting.show(neat, last=names(line.node))) != first:
        over = "put over a common denominator" if slope.denominators and slope.plain.is_Add else "collect the terms"
        wording = over.capitalize() if slope.summed == slope.plain else f"Take the sum term by term, and {over}"
        steps.append(Step(say(f"{wording}."), equal(line.slope, last)))
    return steps


def turning_at(line: Line, slope: Slope, root: Expr, solving: Prose, clamped: bool = False) -> tuple[Step, ...]:
    """The steps to the one point at which the derivative passes from positive to negative."""
    unknown, at = line.node, line.show(root)
    rest = "The other factors keep their sign, so the" if slope.summed != slope.deciding else "The"
    if line.others:
        scope = say("the maximum in {}, whatever the other unknowns are", unknown)
    elif clamped:
        scope = say("the maximum, if it is allowed")
    else:
        scope = say("the maximum in {}", unknown) if len(line.setting.unknowns) > 1 else say("the global maximum")
    reason = say(f"{rest} derivative is positive before this point and negative after it: this is {{}}.", scope)
    zero = Logic("iff", (equal(line.slope, 0), equal(unknown, at)))
    rising = Logic("iff", (relation(line.slope, ">", 0), relation(unknown, "<", at)))
    return (
        *differentiating(line, slope),
        Step(solving, zero, line.within, (unknown,)),
        Step(reason, rising, line.within, (unknown,), steps=_curvature(line, slope)),
    )


def _curvature(line: Line, slope: Slope) -> tuple[Step, ...]:
    """The familiar check, where it is true throughout."""
    if line.others or slope.plain != slope.summed:
        return ()
    second = derivative(slope.plain, line.unknown)
    signs = [sign(term, line.needs.inside) for term in sympy.Add.make_args(second)]
    if not all(each.nonpositive for each in signs):
        return ()
    op = "<" if any(each.negative for each in signs) else "<="
    claim = Rel((Derivative(line.label, line.node, 2), line.show(second), node(0)), ("=", op))
    return (Step(say("Indeed {} is concave.", line.name), claim),)
