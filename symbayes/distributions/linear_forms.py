"""A statistic as a constant plus a weighted sum of independent terms."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, Opaque, moves, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.statistics import in_plainest_sums, is_rational, over
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import Builder
from symbayes.distributions.reduction import in_single_variables, require_elements, with_distinct_elements
from symbayes.distributions.space import Space, is_chain
from symbayes.distributions.statistic_laws import in_plain_statistics
from symbayes.distributions.sum_laws import is_of_one_element
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.tree import Alias, Node, Reduction, call
from symbayes.syntax.walk import walk

_NOT_LINEAR = "it is not linear in independent terms"


@dataclass(frozen=True)
class Term:
    """`weight` times `core`, a formula in the variable of `law`; summed over the sample, if the law has one."""

    weight: Expr
    core: Expr
    law: Law
    shown: Node

    @cached_property
    def whole(self) -> Aggregate | None:
        return over("sum", self.core, self.law.span) if self.law.span else None

    @property
    def is_draw(self) -> bool:
        return self.core == to_sympy(self.law.variable)

    def moves(self, expr: Expr) -> bool:
        """Whether a formula differs from one element of the sample to the next."""
        return self.whole is not None and moves(expr, self.whole.index)


@dataclass(frozen=True, slots=True)
class LinearForm:
    constant: Expr
    terms: tuple[Term, ...]  # one for each law

    @property
    def is_bare(self) -> bool:
        """Whether it is one term as it stands, so that linearity has nothing to say."""
        first, *others = self.terms
        return not (others or self.constant or first.whole is not None or first.weight != 1)


def linear_forms(work: Builder, formulas: list[Node], space: Space) -> tuple[list[LinearForm], Space]:
    """Each formula's form, and the space in which their single elements are variables. Raises Unworkable."""
    exprs = [without_means(to_sympy(each)) for each in formulas]
    whole = sum_of(*(sympy.Dummy(real=True) * each for each in exprs))
    laws = space.laws_in(whole)
    if any(space.parents(law) or is_chain(law) or law.variables[1:] for law in laws):
        raise Unworkable(_NOT_LINEAR)
    if any(law.span for law in laws) and not space.statistics_in(whole):
        require_elements(work, whole, space)
        space = with_distinct_elements(work, whole, space)
    return [_form(each, space) for each in exprs], space


def _form(expr: Expr, space: Space) -> LinearForm:
    statistics = space.statistics_in(expr)
    if not all(isinstance(each, Aggregate) and each.op == "sum" for each in statistics):
        raise Unworkable(_NOT_LINEAR)
    if any(space.statistics_in(each.body) for each in statistics):
        expr = in_plain_statistics(expr, space)
    held = {each: sympy.Dummy(real=True) for each in space.statistics_in(expr)}
    sums = {dummy: each for each, dummy in held.items()}
    parts = linear_parts(outside_sums(expr, held), lambda atom: atom in sums or space.is_random(atom), powers=False)
    constant, terms = parts.pop(ONE, ZERO), dict[Node, Term]()
    for part, scale in parts.items():
        if part not in sums and (part.has(*sums) or any(law.span for law in space.laws_in(part))):
            raise Unworkable(_NOT_LINEAR)
        law, *others = space.laws_in(whole := sums.get(part, part))
        inner = {part: ONE}
        if part in sums:
            if not (law.span and whole == over("sum", whole.body, law.span) and is_of_one_element(whole, law, space)):
                raise Unworkable(_NOT_LINEAR)
            inner = linear_parts(whole.body, space.is_random, powers=False)
            constant += scale * _total(inner.pop(ONE, ZERO), whole)
        for core, weight in inner.items():
            earlier = terms.get(law.variable) or Term(ZERO, core, law, space.context.tree(core))
            if others or earlier.core != core or space.is_random(scale * weight):
                raise Unworkable(_NOT_LINEAR)
            terms[law.variable] = replace(earlier, weight=earlier.weight + scale * weight)
    if not terms or space.is_random(constant):
        raise Unworkable(_NOT_LINEAR)
    found = sorted(terms.values(), key=lambda term: space.laws.index(term.law))
    return LinearForm(constant, tuple(replace(each, weight=_in_deviations(each, space)) for each in found))


def _total(body: Expr, whole: Aggregate) -> Expr:
    return whole.of(body) if moves(body, whole.index) else whole.size * body


def _in_deviations(term: Term, space: Space) -> Expr:
    """A weight α + β xᵢ as α' + β (xᵢ - x̄), where it holds the covariate's own sum."""
    if (whole := term.whole) is None or not term.moves(term.weight):
        return in_plainest_sums(term.weight, space.facts) if statistics_in(term.weight) else factored(term.weight)
    parts = linear_parts(space.context.in_sizes(term.weight), lambda atom: moves(atom, whole.index), powers=False)
    level, slopes = parts.pop(ONE, ZERO), []
    for core, slope in parts.items():
        centre = whole.taking("mean", core) if isinstance(core, Opaque) and term.weight.has(whole.of(core)) else ZERO
        level += slope * centre
        slopes.append(to_sympy(space.context.neat(_plainest(slope, space), space.facts)) * (core - centre))
    return sum_of(_plainest(level, space), *slopes)


def _plainest(expr: Expr, space: Space) -> Expr:
    return in_plainest_sums(expr, space.facts) if statistics_in(expr) else factored(expr)


def in_chi_squared(work: Builder, formula: Node, space: Space) -> LinearForm:
    """A formula in normal samples' sums of squares, through their χ² laws. Raises Unworkable."""
    expr = to_sympy(formula)
    laws, statistics = space.laws_in(expr), space.statistics_in(expr)
    is_free = not any(space.parents(law) or is_chain(law) for law in laws)
    is_normal = is_free and all(law.written.name == "Normal" and law.span for law in laws)
    if not (statistics and is_normal and is_rational(expr)):
        raise Unworkable(_NOT_LINEAR)
    constant, scales = ZERO, {expr: ONE}
    if sum(len(space.laws_in(each)) for each in statistics) == len(laws) == len(statistics):
        held = {sympy.Dummy(real=True): each for each in statistics}
        parts = linear_parts(outside_sums(expr, {each: dummy for dummy, each in held.items()}), held.__contains__)
        constant = parts.pop(ONE, ZERO)
        if not parts.keys() <= held.keys() or space.is_random(sympy.Tuple(constant, *parts.values())):
            raise Unworkable(_NOT_LINEAR)
        scales = {held[dummy]: scale for dummy, scale in parts.items()}
    typed = {to_sympy(part): part for part in walk(formula) if isinstance(part, Reduction)}  # with the user's names
    terms = []
    for place, statistic in enumerate(sorted(scales, key=lambda each: space.laws.index(space.laws_in(each)[0])), 1):
        law, unit = _chi_squared(work, statistic, space)
        letter = space.context.fresh(*(f"{each}{place}" if len(scales) > 1 else each for each in "WQU"))
        meaning = typed.get(statistic, formula if statistic == expr else space.context.tree(statistic))
        top, bottom = map(space.context.tree, (1 / unit).as_numer_denom())
        shown = Alias(letter, top * meaning / bottom)
        law = build_law(law.written, (letter,))
        terms.append(Term(factored(scales[statistic] * unit), to_sympy(letter), law, shown))
    return LinearForm(constant, tuple(terms))


def _chi_squared(work: Builder, statistic: Expr, space: Space) -> tuple[Law, Expr]:
    """The χ² law of which the statistic is a multiple, and that multiple."""
    done = in_single_variables(work, statistic, space)
    if len(laws := done.space.laws_in(done.expr)) != 1:
        raise Unworkable(_NOT_LINEAR)
    (law,) = laws
    unit = factored(done.expr / to_sympy(law.variable))
    if done.space.is_random(unit) or law.written.name not in ("ChiSquared", "Gamma"):
        raise Unworkable(_NOT_LINEAR)
    if law.written.name == "ChiSquared":
        return law, unit
    shape, rate = (to_sympy(law.parameters[slot]) for slot in ("shape", "rate"))  # of squares about a known mean
    return build_law(call("ChiSquared", space.context.neat(2 * shape)), law.variables), factored(unit / (2 * rate))
