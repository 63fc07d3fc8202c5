"""How far a maximisation has come: what is solved, in terms of what is left."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import sympy

from symbayes.algebra.arithmetic import replaced, sum_of
from symbayes.algebra.bridge import Expr, Opaque, opaque, symbols_of
from symbayes.algebra.forms import without_means
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, holds, sign
from symbayes.algebra.sums import joined, normal_form, statistics_in
from symbayes.algebra.textbook import tidy
from symbayes.derivation.conditions import weakest
from symbayes.derivation.step import Step
from symbayes.estimation.constraints import Disjunction
from symbayes.estimation.context import EstimationContext
from symbayes.estimation.likelihood import LogLikelihood
from symbayes.estimation.opening import show_form
from symbayes.estimation.region import interior, on_unknowns, simplified
from symbayes.estimation.side_conditions import SideConditions
from symbayes.estimation.univariate import Ties
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, Call, Choice, Group, Node, equal, relation

_SHORT = 4  # a longer estimate is written θ̂ in later formulas
_WORTH_MERGING = 60
_FEW = 8


class Elimination(NamedTuple):
    unknown: Expr
    value: Expr  # in the unknowns that were left at the time
    ties: Ties | None = None


@dataclass(frozen=True)
class Profile:
    source: LogLikelihood
    form: dict[Expr, Expr]  # the objective, with what is solved put in
    label: Alias  # the objective as the steps last wrote it
    unknowns: tuple[Expr, ...]
    constraints: tuple[Fact, ...]
    givens: Facts
    conditions: tuple[Fact, ...]
    ranges: dict[Expr, tuple[Expr, ...]]
    disjunctions: tuple[Disjunction, ...]
    solved: tuple[Elimination, ...] = ()
    in_interior: tuple[Fact, ...] = ()  # true in the interior; they must hold at the estimate too
    loose: tuple[Fact, ...] = ()  # constraints that were set aside; the estimate must satisfy them
    changed: frozenset[Expr] = frozenset()  # unknowns whose terms are no longer those of `label`
    steps: tuple[Step, ...] = ()
    maximised: int = 0  # how many of the `solved` were, as against given by a constraint
    single_hill: bool = True  # from any point, a rising path leads to the maximum
    no_maximum: Prose = ()
    naming: bool = True  # off inside one of several cases, whose estimates are not the final ones

    @classmethod
    def first(cls, source: LogLikelihood) -> Profile:
        form = numbers_in(source.form, source.context)
        known = (source.constraints, source.givens, source.conditions, source.ranges, source.disjunctions)
        return cls(source, form, source.label, source.unknowns, *known)

    @property
    def context(self) -> EstimationContext:
        return self.source.context

    @property
    def finished(self) -> bool:
        return bool(self.no_maximum) or not self.unknowns

    @cached_property
    def closed(self) -> Facts:
        return self.givens.plus(interior(self.constraints, self.unknowns, strict=False))

    @cached_property
    def inside(self) -> Facts:
        return self.closed.plus(
            fact for fact in interior(self.constraints, self.unknowns) if fact not in self.constraints
        )

    def side_conditions(self, bounds: Sequence[Fact] = ()) -> SideConditions:
        """`bounds` are curved constraints that are known to leave the interval being searched in one piece."""
        inside = self.inside.plus(replace(fact, op=">") for fact in bounds)
        return SideConditions(self.context, self.closed.plus(bounds), inside, self.unknowns)

    def terms_in(self, unknown: Expr) -> Expr:
        return joined({core: value for core, value in self.form.items() if unknown in symbols_of(core)})

    def domain(self) -> tuple[Node, ...]:
        """Where the unknowns that are left may lie, with no constraint that the others imply."""
        context = self.context
        sets = (
            relation(context.nodes[each], "in", Group("{}", tuple(map(context.show, values))))
            for each, values in self.ranges.items()
        )
        facts = [fact for fact in self.constraints if not self._holds_on_range(fact)]
        if len(facts) <= _FEW and all(fact.op != "integer" for fact in facts):
            facts = weakest(facts, self.givens)
        stated = dict.fromkeys(context.state(fact, self.givens) for fact in facts)
        return (*sets, *stated, *(each.statement for each in self.disjunctions))

    def _holds_on_range(self, fact: Fact) -> bool:
        return any(
            all(holds(Fact(fact.expr.xreplace({unknown: value}), fact.op), self.givens) for value in values)
            for unknown, values in self.ranges.items()
        )

    def restricted(self, more: Sequence[Fact]) -> Profile:
        """Under more constraints. Raises NoFeasiblePoint if one on the data alone cannot hold."""
        conditions = SideConditions(self.context, self.givens, self.givens, self.unknowns)
        added = list(on_unknowns(more, conditions))
        constraints = tuple(simplified([*self.constraints, *added], conditions)) if added else None
        profile = self.relying_on(conditions)
        return profile if constraints is None else replace(profile, constraints=constraints)

    def relying_on(self, conditions: SideConditions) -> Profile:
        if not (conditions.on_data or conditions.in_interior or conditions.consequences):
            return self
        givens = self.givens.plus((*conditions.on_data, *conditions.consequences))
        on_data, in_interior = (*self.conditions, *conditions.on_data), (*self.in_interior, *conditions.in_interior)
        return replace(self, givens=givens, conditions=on_data, in_interior=in_interior)

    def stated(self) -> Profile:
        """With a step that writes out the objective in the unknowns that are left."""
        context, meaning = self.context, self.source.label.meaning
        known = self.estimates() if self._all_known() else {}
        for unknown, value, _ in self.solved:
            meaning = context.put(
                meaning, {unknown: context.show(self.short(unknown, known[unknown]) if known else value)}
            )
        assert isinstance(self.source.label.shown, Call)
        label = context.label(f"{self.source.label.shown.name}_p", self.unknowns, meaning)
        done = [context.nodes[each.unknown] for each in self.solved]
        put = listed(done) if len(done) < 5 else say("these")
        reason = say(
            "Substitute for {}. That leaves a function of {} to maximise.", put, listed(label.shown.children())
        )
        form = {core: value for core, raw in self.form.items() if (value := _cancelled(raw)) != 0}
        is_polynomial = context.model.sense and joined(form).is_polynomial() and not statistics_in(joined(form))
        shown = context.show(joined(form).expand()) if is_polynomial else show_form(form, context, brief=True)
        step = Step(reason, equal(label, shown))
        return replace(self, form=form, label=label, changed=frozenset(), steps=(*self.steps, step))

    def after(self, found: Iterable[Elimination], constraints: Iterable[Fact], steps: Iterable[Step]) -> Profile:
        """With more unknowns solved. `constraints` are those that the others must now satisfy, besides their own."""
        found, context = tuple(found), self.context
        gone = {each.unknown for each in found}
        unknowns = tuple(each for each in self.unknowns if each not in gone)
        kept = tuple(fact for fact in self.constraints if gone.isdisjoint(symbols_of(fact.expr)))
        ranges = {each: values for each, values in self.ranges.items() if each not in gone}
        profile = replace(self, unknowns=unknowns, constraints=kept, ranges=ranges).restricted(list(constraints))
        profile = replace(profile, solved=(*self.solved, *found), steps=(*self.steps, *steps))
        if not unknowns:
            return replace(profile, form={})
        touched = {core: value for core, value in self.form.items() if not gone.isdisjoint(symbols_of(core))}
        values = {each.unknown: profile.short(each.unknown, each.value) for each in found}
        profile = replace(profile, givens=profile.givens.plus(self._inherited(found, values)))
        changed = frozenset(each for core in touched for each in symbols_of(core) if each in unknowns)
        form = {core: value for core, value in self.form.items() if core not in touched}
        if any(symbols_of(each.value) & gone for each in self.solved) and profile._all_known():
            form, touched = {}, numbers_in(self.source.form, context)  # afresh, with every estimate by its name
            values = {unknown: profile.short(unknown, value) for unknown, value in profile.estimates().items()}
        put = context.numbers_in(replaced(joined(touched), values))
        for core, value in numbers_in(normal_form(put, unknowns, profile.inside), context).items():
            form[core] = form.get(core, 0) + value
        form = {core: value for core, value in form.items() if value != 0}
        changed |= {each for value in values.values() for each in symbols_of(value) if each in unknowns}
        return replace(profile, form=form, changed=self.changed | changed)

    def _inherited(self, found: tuple[Elimination, ...], values: dict[Expr, Expr]) -> Iterable[Fact]:
        """An estimate satisfies the constraints on its unknown, and its name has the sign of its formula."""
        for fact in self.constraints:
            if fact not in self.loose and symbols_of(fact.expr).intersection(self.unknowns) <= values.keys():
                there = fact.expr.xreplace(values)
                if symbols_of(there) and symbols_of(there).isdisjoint(self.unknowns):
                    yield Fact(there, fact.op)
        for unknown, value, _ in found:
            if values[unknown] != value and sign(value, self.givens).positive:
                yield Fact(values[unknown], ">")

    def _all_known(self) -> bool:
        return all(symbols_of(each.value).isdisjoint(self.unknowns) for each in self.solved)

    def short(self, unknown: Expr, value: Expr) -> Expr:
        """The value, or the symbol θ̂ for it where it is long and depends on the data alone."""
        long = size(value) > _SHORT or any(each.op == "sum" for each in statistics_in(value))
        long = long or (isinstance(value, Opaque) and isinstance(value.node, Choice))
        settled = self.naming and symbols_of(value).isdisjoint(self.context.unknowns)
        if not (long and settled) or self.context.value_of:
            return value
        return opaque(Alias(self.context.hat(unknown), self.context.show(value)))

    def estimates(self, free: Iterable[Expr] = ()) -> dict[Expr, Expr]:
        """Each solved unknown in the data, the unknowns that are left, and those that are to stay `free`."""
        found = {unknown: unknown for unknown in free}
        for unknown, value, _ in reversed(self.solved):
            if unknown not in found:
                found[unknown] = self.put(value, found)
        return found

    def put(self, expr: Expr, estimates: dict[Expr, Expr]) -> Expr:
        """A function of the unknowns at their estimates: written out where that comes to something short."""
        used = {
            unknown: value for unknown, value in estimates.items() if unknown in symbols_of(expr) and value != unknown
        }
        if not used or expr in used:
            return used.get(expr, expr)
        named = expr.xreplace({unknown: self.short(unknown, value) for unknown, value in used.items()})
        whole = expr.xreplace(used)
        if size(whole) > _WORTH_MERGING:
            return named
        whole = tidy(whole, self.givens)
        return whole if size(whole) <= size(named) + 2 else named


def numbers_in(form: dict[Expr, Expr], context: EstimationContext) -> dict[Expr, Expr]:
    """In a rerun, the objective with the data put in and its constant left out."""
    if context.value_of is None:
        return form
    found: dict[Expr, Expr] = {}
    for core, value in form.items():
        if core != 1:
            core = context.numbers_in(core)
            found[core] = found.get(core, sympy.S.Zero) + context.numbers_in(value)
    return {core: value for core, value in found.items() if value != 0}


def _cancelled(coefficient: Expr) -> Expr:
    """Σx/x̄ as n."""
    terms = sympy.Add.make_args(coefficient)
    return sum_of(*(min(term, without_means(term), key=size) for term in terms))
