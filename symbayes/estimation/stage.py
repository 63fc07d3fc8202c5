"""How far a maximisation has come: what is solved, in terms of what is left."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr, Opaque, opaque, symbols_of
from symbayes.algebra.forms import without_means
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, holds, sign
from symbayes.algebra.sums import joined, normal_form
from symbayes.algebra.textbook import tidy
from symbayes.derivation.step import Step
from symbayes.estimation.constraints import Disjunction
from symbayes.estimation.likelihood import LogLikelihood
from symbayes.estimation.line import Ties
from symbayes.estimation.needs import Needs, weakest
from symbayes.estimation.opening import show_form
from symbayes.estimation.region import interior, on_unknowns, simplified
from symbayes.estimation.setting import Setting
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Alias, Call, Choice, Group, Node, equal, relation

_SHORT = 4  # a longer estimate is written θ̂ in later formulas
_WORTH_MERGING = 60
_FEW = 8


class Solved(NamedTuple):
    unknown: Expr
    value: Expr  # in the unknowns that were left at the time
    ties: Ties | None = None


@dataclass(frozen=True)
class Stage:
    source: LogLikelihood
    form: dict[Expr, Expr]  # the objective, with what is solved put in
    label: Alias  # the objective as the steps last wrote it
    unknowns: tuple[Expr, ...]
    constraints: tuple[Fact, ...]
    givens: Facts
    conditions: tuple[Fact, ...]
    ranges: dict[Expr, tuple[Expr, ...]]
    disjunctions: tuple[Disjunction, ...]
    solved: tuple[Solved, ...] = ()
    guards: tuple[Fact, ...] = ()  # true in the interior; they must hold at the estimate too
    loose: tuple[Fact, ...] = ()  # constraints that were set aside; the estimate must satisfy them
    changed: frozenset[Expr] = frozenset()  # unknowns whose terms are no longer those of `label`
    steps: tuple[Step, ...] = ()
    single_hill: bool = True  # from any point, a rising path leads to the maximum
    no_maximum: Prose = ()
    naming: bool = True  # off inside one of several cases, whose estimates are not the final ones

    @classmethod
    def first(cls, source: LogLikelihood) -> Stage:
        form = numbers_in(source.form, source.setting)
        known = (source.constraints, source.givens, source.conditions, source.ranges, source.disjunctions)
        return cls(source, form, source.label, source.unknowns, *known)

    @property
    def setting(self) -> Setting:
        return self.source.setting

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

    def needs(self, bounds: Sequence[Fact] = ()) -> Needs:
        """`bounds` are curved constraints that are known to leave the line being searched in one piece."""
        inside = self.inside.plus(replace(fact, op=">") for fact in bounds)
        return Needs(self.setting, self.closed.plus(bounds), inside, self.unknowns)

    def terms_in(self, unknown: Expr) -> Expr:
        return joined({core: value for core, value in self.form.items() if unknown in symbols_of(core)})

    def domain(self) -> tuple[Node, ...]:
        """Where the unknowns that are left may lie, with no constraint that the others imply."""
        setting = self.setting
        sets = (
            relation(setting.nodes[each], "in", Group("{}", tuple(map(setting.show, values))))
            for each, values in self.ranges.items()
        )
        facts = [fact for fact in self.constraints if not self._holds_on_range(fact)]
        if len(facts) <= _FEW and all(fact.op != "integer" for fact in facts):
            facts = weakest(facts, self.givens)
        stated = dict.fromkeys(setting.state(fact, self.givens) for fact in facts)
        return (*sets, *stated, *(each.statement for each in self.disjunctions))

    def _holds_on_range(self, fact: Fact) -> bool:
        return any(
            all(holds(Fact(fact.expr.xreplace({unknown: value}), fact.op), self.givens) for value in values)
            for unknown, values in self.ranges.items()
        )

    def restricted(self, more: Sequence[Fact]) -> Stage:
        """Under more constraints. Raises Infeasible if one on the data alone cannot hold."""
        needs = Needs(self.setting, self.givens, self.givens, self.unknowns)
        added = list(on_unknowns(more, needs))
        constraints = tuple(simplified([*self.constraints, *added], needs)) if added else None
        stage = self.relying_on(needs)
        return stage if constraints is None else replace(stage, constraints=constraints)

    def relying_on(self, needs: Needs) -> Stage:
        if not (needs.conditions or needs.guards or needs.consequences):
            return self
        givens = self.givens.plus((*needs.conditions, *needs.consequences))
        conditions, guards = (*self.conditions, *needs.conditions), (*self.guards, *needs.guards)
        return replace(self, givens=givens, conditions=conditions, guards=guards)

    def stated(self) -> Stage:
        """With a step that writes out the objective in the unknowns that are left."""
        setting, meaning = self.setting, self.source.label.meaning
        known = self.estimates() if self._all_known() else {}
        for unknown, value, _ in self.solved:
            meaning = setting.put(
                meaning, {unknown: setting.show(self.short(unknown, known[unknown]) if known else value)}
            )
        assert isinstance(self.source.label.shown, Call)
        label = setting.label(f"{self.source.label.shown.name}_p", self.unknowns, meaning)
        done = [setting.nodes[each.unknown] for each in self.solved]
        put = listed(done) if len(done) < 5 else say("these")
        reason = say(
            "Substitute for {}. That leaves the profile in {} to maximise.", put, listed(label.shown.children())
        )
        form = {core: value for core, raw in self.form.items() if (value := _cancelled(raw)) != 0}
        step = Step(reason, equal(label, show_form(form, setting, brief=True)))
        return replace(self, form=form, label=label, changed=frozenset(), steps=(*self.steps, step))

    def after(self, found: Iterable[Solved], constraints: Iterable[Fact], steps: Iterable[Step]) -> Stage:
        """With more unknowns solved. `constraints` are those that the others must now satisfy, besides their own."""
        found, setting = tuple(found), self.setting
        gone = {each.unknown for each in found}
        unknowns = tuple(each for each in self.unknowns if each not in gone)
        kept = tuple(fact for fact in self.constraints if gone.isdisjoint(symbols_of(fact.expr)))
        ranges = {each: values for each, values in self.ranges.items() if each not in gone}
        stage = replace(self, unknowns=unknowns, constraints=kept, ranges=ranges).restricted(list(constraints))
        stage = replace(stage, solved=(*self.solved, *found), steps=(*self.steps, *steps))
        if not unknowns:
            return replace(stage, form={})
        touched = {core: value for core, value in self.form.items() if not gone.isdisjoint(symbols_of(core))}
        values = {each.unknown: stage.short(each.unknown, each.value) for each in found}
        stage = replace(stage, givens=stage.givens.plus(self._inherited(found, values)))
        changed = frozenset(each for core in touched for each in symbols_of(core) if each in unknowns)
        form = {core: value for core, value in self.form.items() if core not in touched}
        if any(symbols_of(each.value) & gone for each in self.solved) and stage._all_known():
            form, touched = {}, numbers_in(self.source.form, setting)  # afresh, with every estimate by its name
            values = {unknown: stage.short(unknown, value) for unknown, value in stage.estimates().items()}
        put = setting.numbers_in(joined(touched).xreplace(values))
        for core, value in numbers_in(normal_form(put, unknowns, stage.inside), setting).items():
            form[core] = form.get(core, 0) + value
        form = {core: value for core, value in form.items() if value != 0}
        changed |= {each for value in values.values() for each in symbols_of(value) if each in unknowns}
        return replace(stage, form=form, changed=self.changed | changed)

    def _inherited(self, found: tuple[Solved, ...], values: dict[Expr, Expr]) -> Iterable[Fact]:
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
        long = size(value) > _SHORT or (isinstance(value, Opaque) and isinstance(value.node, Choice))
        settled = self.naming and symbols_of(value).isdisjoint(self.setting.unknowns)
        if not (long and settled) or self.setting.value_of:
            return value
        return opaque(Alias(self.setting.hat(unknown), self.setting.show(value)))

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


def numbers_in(form: dict[Expr, Expr], setting: Setting) -> dict[Expr, Expr]:
    """In a rerun, the objective with the data put in and its constant left out."""
    if setting.value_of is None:
        return form
    found: dict[Expr, Expr] = {}
    for core, value in form.items():
        if core != 1:
            core = setting.numbers_in(core)
            found[core] = found.get(core, sympy.S.Zero) + setting.numbers_in(value)
    return {core: value for core, value in found.items() if value != 0}


def _cancelled(coefficient: Expr) -> Expr:
    """Σx/x̄ as n."""
    terms = sympy.Add.make_args(coefficient)
    return sympy.Add(*(min(term, without_means(term), key=size) for term in terms))
