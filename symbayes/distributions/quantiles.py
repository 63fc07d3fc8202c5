"""`quantile_of`: the least x with P(X ≤ x) ≥ q, by inverting the distribution function piece by piece."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

import sympy

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.bridge import Expr, Opaque, symbols_of, to_sympy
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.equality import provably_equal
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable, fact_of, given, tidy
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.inversion import inverses, with_quantiles
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import Fact, Facts, holds, sign
from symbayes.derivation.builder import Builder
from symbayes.derivation.step import Step
from symbayes.distributions.distribution import Distribution, bounds_of
from symbayes.distributions.integration import added_up, written_out
from symbayes.distributions.pieces import POINT, Piece, Row, pieces_of, rows_in
from symbayes.distributions.working.standardising import standardised
from symbayes.distributions.working.stretches import has_kink
from symbayes.model.families.law import Law
from symbayes.syntax.printing.chains import chained
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    ONE,
    Add,
    Call,
    Keyword,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    call,
    equal,
    multiply,
    relation,
)
from symbayes.syntax.walk import substitute, walk

_HALF = sympy.S.Half
_MOST_ADDED = 400  # masses, one by one
_NO_INVERSE = "its distribution function has no inverse that symbayes can write"


class NoInverse(Unworkable):
    """The quantile is the one point of `where` at which the formula `below`, in POINT, reaches the level."""

    def __init__(self, below: Expr, where: Range) -> None:
        super().__init__(_NO_INVERSE)
        self.below, self.where = below, where


def quantile_of(work: Builder, found: Distribution, level: Node, facts: Facts, shown: Operator | None = None) -> Node:
    """For a level strictly between 0 and 1. Steps speak of what is `shown`. Raises Unworkable."""
    context, law = work.context, found.law
    if found.standard:
        location, scale, family = found.standard
        return location if to_sympy(level) == _HALF else location + scale * call("quantile", family, level)
    if (parent := found.parent) and not _is_elementary(work, law, level, facts):
        low = range_of(law.variable, law.support, facts).low
        below = parent.probability(context, relation(law.variable, "<", context.tree(low)))
        within = parent.probability(context, *law.support)
        work.guard(within)
        return call("quantile", parent.in_full(parent.law.written), below + level * within)
    try:
        value = _Inversion(attempt := work.branch(), law, to_sympy(level), facts, shown).value()
    except Unworkable:
        if not law.is_named:
            raise
        return _of_family(law, level)
    if law.is_named and isinstance(value, Opaque) and isinstance(value.node, Call) and value.node.name == "quantile":
        return _of_family(law, level)
    work.merge(attempt, facts)
    return _as_one_logarithm(context.neat(with_quantiles(value, facts, context.order), facts.plus(work.needs)))


def _as_one_logarithm(formula: Node) -> Node:
    """c ln(a/b) for c ln a − c ln b."""

    def apart(term: Node) -> tuple[Node, Node | None]:
        *scale, last = term.factors if isinstance(term, Mul) else (term,)
        return multiply(scale), last.args[0] if isinstance(last, Call) and last.name == "log" else None

    match formula:
        case Add((first, Neg(second))):
            (scale, top), (other, bottom) = apart(first), apart(second)
            return scale * call("log", top / bottom) if top and bottom and scale == other else formula
    return formula


def _is_elementary(work: Builder, law: Law, level: Node, facts: Facts) -> bool:
    """Whether the quantile has a formula without a family's own."""

    def is_plain(formula: Node) -> bool:
        return all(each.name in ("log", "exp") for each in walk(formula) if isinstance(each, Call))

    with suppress(Unworkable, NotExpressible):
        inversion = _Inversion(work.branch(), law, to_sympy(level), facts, None)
        return is_plain(law.density or ONE) and is_plain(work.context.tree(inversion.value()))
    return False


def _of_family(law: Law, level: Node) -> Node:
    """With a scale or a rate taken out, if it is one name."""
    slots = {slot: each for slot, each in law.parameters.items() if slot in ("scale", "rate") and type(each) is Name}
    if law.discrete or not slots or len(law.parameters) != 2 or "loc" in law.parameters:
        return call("quantile", law.written, level)
    ((slot, size),) = slots.items()
    (shape,) = (each for other, each in law.parameters.items() if other != slot)
    standard = call("quantile", Call(law.written.name, (shape, Keyword(slot, ONE))), level)
    return size * standard if slot == "scale" else standard / size


def quantile_in(rows: Sequence[Row], level: Expr, facts: Facts) -> Expr:
    """Of a table, by cases where the constants decide it."""
    totals = accumulate(row.mass for row in rows)
    cases = [(row.value, tidy(total, facts)) for row, total in zip(rows, totals, strict=True)]
    return sympy.Piecewise(*((cases[place][0], test) for place, test in _reaching([t for _, t in cases], level, facts)))


def _reaching(totals: Sequence[Expr], level: Expr, facts: Facts) -> Iterator[tuple[int, Expr]]:
    """The place of each total that may be the first to reach the level, and the test of that. The last total is 1."""
    for place, total in enumerate(totals):
        known = place == len(totals) - 1 or holds(Fact(total - level, ">="), facts)
        if known is not False:
            yield place, sympy.true if known else sympy.Le(level, total, evaluate=False)
        if known:
            return


class _Inversion:
    def __init__(self, work: Builder, law: Law, level: Expr, facts: Facts, shown: Operator | None) -> None:
        self.work, self.context, self.law, self.level, self.facts = work, work.context, law, level, facts
        self.shown = shown

    def value(self) -> Expr:
        if rows := rows_in(self.law, self.facts):
            self._show_totals(rows)
            return quantile_in(rows, self.level, self.facts)
        pieces = pieces_of(self.law, self.facts)
        if (centre := self._centre(pieces)) is not None:
            reason = say("The density is symmetric about {}, which is therefore the median.", self.context.neat(centre))
            self.work.step(reason, about=(self.law.variable,))
            return centre
        try:
            return self._by_pieces(pieces)
        except Unworkable:
            if not self.law.discrete:
                raise
            return self._by_adding(pieces)

    def _at_most(self, value: Node) -> Node:
        assert self.shown
        return Operator("P", (relation(self.shown.args[0], "<=", value),), self.shown.given)

    def _show_totals(self, rows: Sequence[Row]) -> None:
        if self.shown:
            totals = [tidy(each, self.facts) for each in accumulate(row.mass for row in rows)]
            places = [place for place, _ in _reaching(totals, self.level, self.facts)]
            near = range(max(places[0] - 1, 0), places[-1] + 1)
            claims = (
                equal(self._at_most(self.context.tree(rows[k].value)), self.context.neat(totals[k])) for k in near
            )
            reason = say("Add up the probabilities from the least value on, until they reach the level.")
            self.work.add(*(Step(reason, claim) for claim in claims))

    def _centre(self, pieces: Sequence[Piece]) -> Expr | None:
        """The median of a density in one piece that is its own mirror image."""
        (where, density), *others = pieces
        if self.level != _HALF or others or self.law.discrete or where.low.is_infinite != where.high.is_infinite:
            return None
        places = (
            sympy.S.Zero,
            *sorted(symbols_of(density) - {POINT}, key=str),
            *map(to_sympy, self.law.parameters.values()),
        )
        within = inside(POINT, where, self.facts)
        for centre in [(where.low + where.high) / 2] if where.is_bounded else places:
            if provably_equal(density, density.xreplace({POINT: 2 * centre - POINT}), within):
                return centre
        return None

    def _mass(self, piece: Piece, facts: Facts) -> Expr:
        letter = sympy.Symbol("_letter", real=True)
        found = added_up(
            piece.density.xreplace({POINT: letter}), Name(letter.name), piece.where, self.law.discrete, facts
        )
        if any(each.has(POINT) for each in found.conditions):
            raise Unworkable("its distribution function was found for some values only")
        self.work.prefer(map(fact_of, found.conditions), facts)
        return found.value

    def _by_pieces(self, pieces: Sequence[Piece]) -> Expr:
        masses = (self._mass(each, self.facts) for each in pieces[:-1])
        totals = [sympy.S.Zero, *(tidy(each, self.facts) for each in accumulate(masses)), sympy.S.One]
        cases = []
        for place, test in _reaching(totals[1:], self.level, self.facts):
            facts = self.facts.plus([Fact(self.level - totals[place], ">"), Fact(totals[place + 1] - self.level, ">=")])
            try:
                cases.append((self._in_piece(pieces[place], totals[place], totals[place + 1], facts), test))
            except NoInverse as failure:
                raise (failure if test == sympy.true and not cases else Unworkable(str(failure))) from None
        return sympy.Piecewise(*cases)

    def _in_piece(self, piece: Piece, before: Expr, after: Expr, facts: Facts) -> Expr:
        """For a level between the totals `before` and `after` it."""
        where, discrete = piece.where, self.law.discrete
        whole = [Fact(POINT, "integer")] * discrete
        within = inside(POINT, where, self.facts, discrete)
        integral = before + self._mass(Piece(replace(where, high=POINT), piece.density), within.plus(whole))
        below = tidy(integral, within.plus(whole))
        self._show_function(below, piece, before)
        if not discrete and provably_equal(self.level, after, facts) and not where.high.is_infinite:
            return where.high
        for left, right in (*self._equations(below, after, within), (integral, self.level)):
            found = inverses(left, right, POINT, facts.plus(within.all))
            found = [tidy(each, facts) for each in found or ()]
            possible = {each for each in found if not found[1:] or self._may_be(each, piece, below, facts)}
            if len(possible) == 1:
                (root,) = possible
                self._show_equation(below, root, where, facts)
                return self._rounded_up(root, below, where, facts) if discrete else root
        raise NoInverse(below, where)

    def _equations(self, below: Expr, after: Expr, within: Facts) -> Iterator[tuple[Expr, Expr]]:
        """Ways to write F(x) = q, in one of which x may stand only once."""
        yield below, self.level
        yield factored(after - below), after - self.level  # as for 1 - (1 - x)³
        yield sympy.expand(below), self.level
        for _, power in (each.as_base_exp() for each in sympy.Mul.make_args(below)):
            if power != 1 and not power.has(POINT) and sign(power, within).positive:  # as for a sample's maximum
                yield sympy.expand(power_of(below, 1 / power, within)), self.level ** (1 / power)

    def _may_be(self, root: Expr, piece: Piece, below: Expr, facts: Facts) -> bool:
        """False for a root that is not real, lies outside the piece, or is one at which the formula falls."""
        if root.is_number and not root.evalf().is_real:
            return False
        low, high = piece.where.low - self.law.discrete * sympy.S.One, piece.where.high
        if any(
            not gap.has(sympy.oo) and sign(gap, facts).nonpositive
            for gap in (root - low, high - root + self.law.discrete * sympy.S.One)
        ):
            return False
        slope = tidy(sympy.expand(below.diff(POINT).xreplace({POINT: root})), facts)
        is_falling = sign(slope, facts).negative or (
            not slope.is_number and slope != 0 and sign(slope, facts).nonpositive
        )
        return not is_falling and all(holds(fact, facts) is not False for fact in domain_of(root))

    def _rounded_up(self, root: Expr, below: Expr, where: Range, facts: Facts) -> Expr:
        """The first whole number past the root, if the formula rises between whole numbers too."""
        self.work.prefer((each for each in domain_of(root) if each.op == ">"), facts)
        known = inside(POINT, replace(where, low=where.low - 1), facts.plus(self.work.needs))
        if not sign(tidy(below.diff(POINT), known), known).nonnegative:
            raise Unworkable(_NO_INVERSE)
        return sympy.ceiling(root, evaluate=root.is_number)

    def _by_adding(self, pieces: Sequence[Piece]) -> Expr:
        """A count whose masses are numbers."""
        rows, total = list[Row](), sympy.S.Zero
        for where, mass in pieces if pieces[0].where.low.is_Integer and self.level.is_number else ():
            value = where.low
            while (
                symbols_of(mass) <= {POINT} and (where.high - value).is_extended_nonnegative and len(rows) < _MOST_ADDED
            ):
                rows.append(Row(value, mass.xreplace({POINT: value})))
                total += rows[-1].mass
                if (total - self.level).evalf(30) >= 0:
                    self.work.steps.clear()
                    self.work.step(say("Add up the probabilities from the least value on, until they reach the level."))
                    return value
                value += 1
            if value != where.high + 1:
                break
        raise Unworkable(_NO_INVERSE)

    def _show_equation(self, below: Expr, root: Expr, where: Range, facts: Facts) -> None:
        if self.shown and not self.law.discrete and not below.has(sympy.erf, Cdf):
            x, context = self.law.variable, self.context
            reached = equal(context.neat(below.xreplace({POINT: to_sympy(x)}), facts), context.tree(self.level))
            solved = _as_one_logarithm(context.neat(with_quantiles(root, facts, context.order), facts))
            claim = Logic("iff", (reached, equal(x, solved)))
            reason = say("Set that equal to {}, and solve.", context.tree(self.level))
            self.work.add(Step(reason, claim, bounds_of(context, x, where), (x,)))

    def _show_function(self, below: Expr, piece: Piece, before: Expr) -> None:
        if self.shown:
            x, where = self.law.variable, piece.where
            bounds = (*bounds_of(self.context, x, where), *[call("integer", x)] * self.law.discrete)
            facts = given(self.facts, *(to_sympy(each) for each in bounds_of(self.context, x, where)))
            letter, function = Name("Dummy"), self.context.neat(below.xreplace({POINT: to_sympy(x)}), facts)
            density = substitute(self.law.density or x, {x: letter}) if before == 0 and self.law.is_named else None
            if density is None or has_kink(density):
                density = self.context.tree(piece.density.xreplace({POINT: to_sympy(letter)}))
            total = written_out(density, letter, Range(where.low, to_sympy(x)), self.law.discrete)
            claim = equal(self._at_most(x), self.context.neat(before) + total, function)
            if in_phi := standardised(self.context, self.law, Range(-sympy.oo, to_sympy(x)), facts):
                self.work.step(say("{}.", in_phi[0]), equal(self._at_most(x), in_phi[1]))
                return
            place = say(" where {}", listed(chained(bounds_of(self.context, x, where)))) if bounds else ()
            self.work.add(Step(say("Find the distribution function{}.", place), claim, bounds))
