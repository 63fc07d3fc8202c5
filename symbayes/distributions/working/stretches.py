"""An integral or sum as a book writes it: an event sets its limits, and it is cut wherever its formula changes."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr, settled, symbol, to_sympy
from symbayes.algebra.integrals import Unworkable, fact_of, given
from symbayes.algebra.integrals.kinks import comparisons_in, first_kink
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.signs import Facts, holds, sign
from symbayes.derivation.context import Context
from symbayes.distributions.integration import multiplied_out
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Choice,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    add,
    relation,
)
from symbayes.syntax.walk import substitute

_MOST_STRETCHES = 4
_KINKED = ("indicator", "abs", "min", "max")
_UNPLACED = "the limits depend on the constants"


class Stretch(NamedTuple):
    """A range on which a formula has one smooth form."""

    form: Expr
    low: Expr
    high: Expr


def has_kink(formula: Node) -> bool:
    if isinstance(formula, Choice) or (isinstance(formula, Call) and formula.name in _KINKED):
        return True
    return not isinstance(formula, Operator | IndexRange) and any(map(has_kink, formula.children()))


def cases_of(value: Expr, trivial: Collection[int]) -> Iterator[tuple[Expr, tuple[Expr, ...]]]:
    """Each formula of a piecewise value that is not `trivial`, with the relations that choose it."""
    passed: list[list[Expr]] = []
    for form, case in value.args:
        own = [each for each in sympy.ordered(sympy.And.make_args(case)) if each != sympy.true]
        if not all(each.is_Relational for each in own):
            raise Unworkable(_UNPLACED)
        known = given(Facts(), *own)
        rivals = [rival for rival in passed if all(holds(fact_of(each), known) is not False for each in rival)]
        if form not in trivial:
            if any(rival[1:] for rival in rivals):
                raise Unworkable(_UNPLACED)
            yield form, (*(rival[0].negated for rival in rivals), *own)
        passed.append(own)


def cut(context: Context, written: Node, facts: Facts, partly: Node | None = None) -> Node:
    """Raises Unworkable where the facts leave a limit open. `partly` is a double integral with its inner one done."""
    match written:
        case _ if not has_kink(written):
            return written
        case Choice(then, condition, otherwise):
            return cut(context, then if _decided(to_sympy(condition), facts) else otherwise, facts)
        case Reduction("integral", Reduction("integral") as inner, IndexRange() as span):
            if not (isinstance(partly, Reduction) and partly.span == span):
                raise Unworkable(_UNPLACED)
            ranges = (Range(each.low, each.high) for each in _stretches_of(to_sympy(partly.body), span, facts))
            x = symbol(span.index)
            return add(_over(context, cut(context, inner, inside(x, each, facts)), span, each) for each in ranges)
        case Reduction("integral", body, IndexRange() as span):
            kinked, smooth = _parted(body)
            stretches = _stretches_of(to_sympy(kinked), span, facts)
            return add(_over(context, _joined(context, form, smooth), span, Range(a, b)) for form, a, b in stretches)
        case Reduction("sum", body, IndexRange() as span):
            return _cut_sum(context, body, span, facts)
        case Call() | Reduction():
            raise Unworkable(_UNPLACED)
    return written.map(lambda part: cut(context, part, facts))


def _joined(context: Context, form: Expr, smooth: Node) -> Node:
    """Their product, with a power of the variable first, and merged with a like one."""
    if (other := to_sympy(smooth)) == 1:
        return context.tree(multiplied_out(form))
    if not (other.is_Symbol or (other.is_Pow and other.base.is_Symbol)) or form.is_number:
        return context.tree(form) * smooth
    return smooth * context.tree(form) if form.is_Add else context.tree(form * other)


def _decided(statement: Expr, facts: Facts) -> bool:
    truths = {each: holds(fact_of(each), facts) for each in comparisons_in(statement)}
    if None in truths.values():
        raise Unworkable(_UNPLACED)
    return bool(statement.xreplace({each: sympy.S(truth) for each, truth in truths.items()}))


def _parted(body: Node) -> tuple[Node, Node]:
    """The factors with a kink, and the others as they are written."""
    kinked: Node = ONE
    smooth: Node = ONE
    for factor in body.factors if isinstance(body, Mul) else (body,):
        kinked, smooth = (kinked * factor, smooth) if has_kink(factor) else (kinked, smooth * factor)
    return kinked, smooth


def _over(context: Context, body: Node, span: IndexRange, where: Range, op: str = "integral") -> Node:
    roots = (each for each in sympy.Tuple(where.low, where.high).atoms(sympy.Pow) if each.exp == sympy.S.Half)
    expanded = {each: sympy.sqrt(each.base.expand()) for each in roots}  # √(1 − x²), which solving leaves in factors
    limits = IndexRange(span.index, *(context.tree(end.xreplace(expanded)) for end in (where.low, where.high)))
    return ZERO if body == ZERO else Reduction(op, body, limits)


def _stretches_of(form: Expr, span: IndexRange, facts: Facts) -> list[Stretch]:
    """Those on which it is not 0, in rising order, with neighbours of one form joined."""
    x, found = symbol(span.index), list[Stretch]()
    apart = Facts((fact for fact in facts.all if not fact.expr.has(x)), facts.indices)  # the letter is bound here
    for each in _stretches(Stretch(form, to_sympy(span.low), to_sympy(span.high)), x, apart):
        if found and found[-1].form == each.form:
            each = each._replace(low=found.pop().low)
        found.append(each)
    if len(kept := [each for each in found if each.form != 0]) > _MOST_STRETCHES:
        raise Unworkable("it has too many parts")
    return kept


def _stretches(whole: Stretch, x: Expr, facts: Facts) -> Iterator[Stretch]:
    form, low, high = whole
    fixed = (each for each in comparisons_in(form) if not each.has(x))
    if (test := next(fixed, None)) is not None:
        yield from _stretches(whole._replace(form=settled(form, {test: sympy.S(_decided(test, facts))})), x, facts)
    elif (kink := first_kink(form, x, inside(x, Range(low, high), facts))) is None:
        yield whole
    elif kink.point is None:
        yield from _stretches(whole._replace(form=kink.at), x, facts)
    elif _is_at_most(kink.point, low, facts) or _is_at_most(high, kink.point, facts):
        side = kink.after if _is_at_most(kink.point, low, facts) else kink.before
        yield from _stretches(whole._replace(form=side), x, facts)
    elif _is_at_most(low, kink.point, facts) and _is_at_most(kink.point, high, facts):
        yield from _stretches(Stretch(kink.before, low, kink.point), x, facts)
        yield from _stretches(Stretch(kink.after, kink.point, high), x, facts)
    else:
        raise Unworkable(_UNPLACED)


def _is_at_most(first: Expr, second: Expr, facts: Facts) -> bool:
    if first.is_infinite or second.is_infinite:
        return first == -sympy.oo or second == sympy.oo
    if sign(second - first, facts).nonnegative:
        return True
    way = sign(first, facts).side  # roots of one sign are compared by their squares
    return bool(way) and way == sign(second, facts).side and sign(way * (second**2 - first**2), facts).nonnegative


def _cut_sum(context: Context, body: Node, span: IndexRange, facts: Facts) -> Node:
    """Where an equation leaves one value of the index, it is that one term."""
    (kinked, smooth), letter = _parted(body), Name(span.index)
    factors = kinked.factors if isinstance(kinked, Mul) else (kinked,)
    if not all(isinstance(each, Call) and each.name == "indicator" for each in factors):
        raise Unworkable(_UNPLACED)
    events = conjuncts(*(event for each in factors for event in each.children()))
    own = [each for each in events if to_sympy(each).has(k := symbol(span.index))]
    if not all(_decided(to_sympy(each), facts) for each in events if each not in own):
        return ZERO
    bounds = relation(letter, ">=", span.low), relation(letter, "<=", span.high)
    if len(own) == 1 and isinstance(equation := to_sympy(own[0]), sympy.Eq):
        gap = equation.lhs - equation.rhs
        if (slope := gap.diff(k)) in (1, -1):
            value = context.tree(k - slope * gap)
            if all(_decided(to_sympy(substitute(each, {letter: value})), facts) for each in bounds):
                return substitute(smooth, {letter: value})
    where = range_of(letter, (*bounds, *own), facts, discrete=True)
    if where.restriction != 1 or not _is_at_most(where.low, where.high, facts):
        raise Unworkable(_UNPLACED)
    return _over(context, smooth, span, where, "sum")
