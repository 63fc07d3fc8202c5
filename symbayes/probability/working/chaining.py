"""Works a quantity from the stated ones, by the first rule whose own quantities can be worked in turn.

A rule's result is computed from its formula, and is kept only if the credal set agrees with it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, groupby

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.step import Step, Table
from symbayes.probability.credal.exact import Quantity, exact, exact_with, lowest_terms, reduced
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.probability.numerals import is_decimal
from symbayes.probability.working.event_rules import event_rules
from symbayes.probability.working.linear_system import conclusion, solve_facts
from symbayes.probability.working.moment_rules import moment_rules
from symbayes.syntax.chances import operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Node, Operator, Rel, Text, equal
from symbayes.syntax.walk import substitute, walk

_DEEPEST = 7
_PATIENCE = 300  # rules tried for one quantity
_LONGEST_FORMULA = 40  # operators in a formula that is shown
_LEEWAY = 2  # nodes by which a formula as its rule leaves it may be longer than its tidiest form
_MOST_STEPS = 8  # of one kind, before they are gathered and cut short


@dataclass(frozen=True, slots=True, eq=False)
class Subgoal:
    """A quantity with its value, and the identity and earlier lemmas that give it."""

    target: Node
    value: Quantity
    shown: Node
    rule: Identity | None = None  # None for what is stated
    parts: dict[Node, Subgoal] = field(default_factory=dict)

    @property
    def is_by_hand(self) -> bool:
        has_formula = self.rule is None or self.rule.formula is not None
        return has_formula and all(each.is_by_hand for each in self.parts.values())


class BackwardChainer:
    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb, self.space, self.numerals, self.region = kb, kb.space, kb.numerals, kb.credal.regions[0]
        self.lemmas: dict[Hashable, Subgoal] = {}
        self.written: set[int] = set()  # the identities that are already written out
        self.active: set[Hashable] = set()
        self.anything_goes = False
        self.patience = _PATIENCE

    def work(self, asked: Node, value: Quantity) -> tuple[list[Step], Node]:
        """The steps to the value that the facts give a formula, and that value as they write it."""
        steps: list[Step] = []
        lemma = self._persist(asked, steps, value)
        lemma = lemma or Subgoal(asked, value, self.numerals.tree(value), conclusion(self.kb, asked))
        if lemma.rule is None:
            claim = self.numerals.chain(asked, lemma.shown, value=value, shown=lemma.shown, final=True)
            if steps and isinstance(steps[-1].claim, Rel):
                return [*steps[:-1], replace(steps[-1], claim=claim)], lemma.shown
            return [*steps, Step(say("The answer is among them." if steps else "It is given."), claim)], lemma.shown
        return [*steps, *self._write(replace(lemma, target=asked), final=True)], lemma.shown

    def prepare(self, wanted: Sequence[Operator]) -> list[Step]:
        """The steps to quantities that are known and not given."""
        steps: list[Step] = []
        for each in wanted:
            if lemma := self._persist(each, steps, self.kb.known(each)):
                steps += self._write(lemma)
        return steps

    def _persist(self, asked: Node, steps: list[Step], value: Quantity) -> Subgoal | None:
        """From what is stated if it can be; then from the solved equations; then with steps that only report."""
        for attempt in range(3):
            steps += solve_facts(self.kb) if attempt else []
            self.patience, self.anything_goes = _PATIENCE, attempt == 2
            whole = Identity(say("Put the values in."), asked)
            lemma = self._lemma(asked) if isinstance(asked, Operator) else self._apply(asked, whole, value)
            if lemma and lowest_terms(lemma.value - value) == 0:
                return lemma
        return None

    def _lemma(self, target: Operator, forced: Identity | None = None) -> Subgoal | None:
        key = self.kb.key(target)
        if key in self.lemmas:
            return self.lemmas[key]
        if key in self.kb.stated:
            typed = self.space.expanded(self.kb.stated[key][1])
            is_number = isinstance(value := exact(typed, {}), Fraction)
            if self.region.pinned and not is_number:
                value = self.kb.known(target)
            is_rewritten = any(map(is_decimal, walk(typed))) if is_number else self.region.pinned
            if value is not None:
                self.lemmas[key] = Subgoal(target, value, self.numerals.tree(value) if is_rewritten else typed)
            return self.lemmas.get(key)
        if key in self.kb.earlier and (value := self.kb.known(target)) is not None:
            found_above = Identity(say("As found above."), self.numerals.tree(value))
            return self.lemmas.setdefault(key, Subgoal(target, value, self.numerals.tree(value), found_above))
        if key in self.active or len(self.active) > _DEEPEST:
            return None
        self.active.add(key)
        with suppress(Unworkable, Diverges, Undefined):
            if found := self._search(target, chain(filter(None, [forced]), self._identities(target))):
                self.lemmas[key] = found
        self.active.discard(key)
        return self.lemmas.get(key)

    def _search(self, target: Operator, rules: Iterator[Identity]) -> Subgoal | None:
        for rule in rules:
            expected = None if rule.routine else self.kb.known(target)
            if expected is None and not rule.routine:
                return None
            self.patience -= not rule.routine
            has_patience = self.patience >= 0 or rule.routine or rule.formula is None
            if has_patience and (lemma := self._apply(target, rule, expected)):
                return lemma
        return None

    def _identities(self, target: Operator) -> Iterator[Identity]:
        inner = [each for part in target.children() for each in operators(part)]
        if not inner:
            yield from (event_rules if target.name in ("P", "pdf") else moment_rules)(self.kb, target)
        elif all(all(map(self.space.is_event, each.given)) and self.kb.known(each) is not None for each in inner):
            numbers: dict[Node, Node] = {each: self.numerals.exactly(self.kb.known(each)) for each in inner}
            reason = say("Inside, {}.", listed(equal(*pair) for pair in numbers.items()))
            yield Identity(reason, target.map(lambda part: substitute(part, numbers)))
        if self.anything_goes:
            yield conclusion(self.kb, target)

    def _apply(self, target: Node, rule: Identity, expected: Quantity | None) -> Subgoal | None:
        if rule.formula is None:
            return Subgoal(target, expected, self.numerals.tree(expected), rule)
        parts: dict[Node, Subgoal] = {}
        for operator in operators(rule.formula):
            lemma = self._lemma(operator, rule.forced.get(operator))
            if lemma is None or (rule.by_hand and not lemma.is_by_hand):
                return None
            parts[operator] = lemma
        values = {self.space.expanded(operator): lemma.value for operator, lemma in parts.items()}
        try:
            value = reduced(exact_with(self.space.expanded(rule.formula), values), self.region)
        except Undefined:
            return None
        if expected is not None and lowest_terms(value - expected) != 0:
            return None
        lemma = Subgoal(target, value, self.numerals.tree(value), rule, parts)
        if not isinstance(value, Fraction) and value.free_symbols and not self.region.pinned:
            # A formula in symbols is often at its clearest just as the rule leaves it.
            as_left = from_sympy(to_sympy(self.space.expanded(_filled(lemma))), self.space.problem.order)
            if len(list(walk(as_left))) <= len(list(walk(lemma.shown))) + _LEEWAY:
                return replace(lemma, shown=as_left)
        return lemma

    def _write(self, lemma: Subgoal, final: bool = False) -> list[Step]:
        rule = lemma.rule
        if rule is None or (id(rule) in self.written and not final):
            return []
        self.written.add(id(rule))
        routine = [each for each in lemma.parts.values() if each.rule and each.rule.routine]
        before = [step for each in lemma.parts.values() if each not in routine for step in self._write(each)]
        inner = [step for each in routine for step in self._write(each)]
        worked = [each for each in lemma.parts.values() if each.rule and each not in routine]
        if before and (rule.gather or len(worked) > _MOST_STEPS):
            rows = tuple(((part,), (self.numerals.cell(part, each.value),)) for part, each in lemma.parts.items())
            table = Table((("quantity",), ("value",)), rows) if len(rows) <= _LONGEST_FORMULA else None
            before = [Step(rule.gather or say("Work each term."), steps=_shortened(before, 4), figure=table)]
        terms = list(rule.symbols or ())
        if rule.formula is not None and len(lemma.parts) <= _LONGEST_FORMULA:
            terms += [rule.formula] if rule.symbols is None else []
            terms += [_filled(lemma)]
        claim = self.numerals.chain(lemma.target, *terms, value=lemma.value, shown=lemma.shown, final=final)
        reasons = [step.reason for step in inner]
        substeps = *rule.steps, *_shortened(_merged(sorted(inner, key=lambda step: reasons.index(step.reason))))
        last = Step(rule.reason, claim if claim.ops else None, steps=substeps, cue=None if final else rule.cue)
        return [*rule.opening, *before, *rule.before, last]


def _filled(lemma: Subgoal) -> Node:
    assert lemma.rule is not None and lemma.rule.formula is not None
    return substitute(lemma.rule.formula, {operator: each.shown for operator, each in lemma.parts.items()})


def _merged(steps: list[Step]) -> list[Step]:
    """Neighbours that say the same of different quantities become one."""
    merged = []
    for _, alike in groupby(steps, lambda step: (step.reason, step.steps, step.claim and [*step.claim.children()][1:])):
        *earlier, last = alike
        if earlier and isinstance(last.claim, Rel):
            subjects = [next(step.claim.children()) for step in earlier if step.claim]
            subjects = subjects if len(subjects) < _MOST_STEPS else [subjects[0], Alias(Text("…"), subjects[1])]
            last = replace(last, claim=Rel((*subjects, *last.claim.terms), ("=",) * len(subjects) + last.claim.ops))
        merged.append(last)
    return merged


def _shortened(steps: list[Step], most: int = _MOST_STEPS) -> tuple[Step, ...]:
    return (
        tuple(steps) if len(steps) <= most else (*steps[: min(3, most - 1)], Step(say("The others go the same way.")))
    )
