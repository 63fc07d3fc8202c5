"""Works a quantity from the stated ones, by the first rule whose own quantities can be worked in turn.

A rule's result is computed from its formula, and is kept only if the model agrees with it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, groupby

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.step import Step, Table
from symbayes.probability.credal.exact import Quantity, exact, exact_with, lowest_terms, reduced
from symbayes.probability.credal.model import Model
from symbayes.probability.numerals import Numerals, is_decimal
from symbayes.probability.working import equations
from symbayes.probability.working.averages import average_rules
from symbayes.probability.working.chances import chance_rules
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.syntax.chances import operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Node, Operator, Rel, Text
from symbayes.syntax.walk import substitute, walk

_DEEPEST = 7
_PATIENCE = 300  # rules tried for one quantity
_LONGEST_FORMULA = 40  # operators in a formula that is shown
_LEEWAY = 2  # nodes by which a formula as its rule leaves it may be longer than its tidiest form
_MOST_STEPS = 8  # of one kind, before they are gathered and cut short


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    target: Node
    value: Quantity
    shown: Node
    rule: Rule | None = None  # None for what is given
    parts: dict[Node, Line] = field(default_factory=dict)

    @property
    def is_by_hand(self) -> bool:
        return self.rule is None or (
            self.rule.formula is not None and all(each.is_by_hand for each in self.parts.values())
        )


class Board(Knowledge):
    def __init__(self, model: Model, numerals: Numerals) -> None:
        super().__init__(model, numerals)
        self.lines: dict[Hashable, Line] = {}
        self.written: set[int] = set()  # the lines that are already on the board
        self.active: set[Hashable] = set()
        self.anything_goes = False
        self.patience = _PATIENCE

    def work(self, asked: Node, value: Quantity) -> tuple[list[Step], Node]:
        """The steps to the value that the facts give a formula, and that value as they write it."""
        steps: list[Step] = []
        line = self._persist(asked, steps, value)
        if line is None:
            steps += self.equations()
            line = Line(asked, value, self.numerals.tree(value), equations.conclusion(self, asked))
        if line.rule is None:
            claim = self.numerals.chain(asked, line.shown, value=value, shown=line.shown, final=True)
            if steps and isinstance(steps[-1].claim, Rel):
                return [*steps[:-1], replace(steps[-1], claim=claim)], line.shown
            return [*steps, Step(say("The answer is among them." if steps else "It is given."), claim)], line.shown
        return [*steps, *self._write(replace(line, target=asked), final=True)], line.shown

    def prepare(self, wanted: Sequence[Operator]) -> list[Step]:
        """The steps to quantities that are known and not given."""
        steps: list[Step] = []
        for each in wanted:
            if line := self._persist(each, steps, self.known(each)):
                steps += self._write(line)
        return steps

    def equations(self) -> list[Step]:
        """Solves for the probabilities that the facts give only indirectly, which then count as given."""
        if self.has_equations:
            return []
        self.has_equations = True
        steps, solved = equations.solve(self)
        for operator, number in solved:
            self.stated.setdefault(self.key(operator), (operator, number))
        return steps

    def _persist(self, asked: Node, steps: list[Step], value: Quantity) -> Line | None:
        """From what is stated if it can be; then from the solved equations; then with steps that only report."""
        for attempt in range(3):
            steps += self.equations() if attempt else []
            self.patience, self.anything_goes = _PATIENCE, attempt == 2
            whole = Rule(say("Put the values in."), asked)
            line = self._line(asked) if isinstance(asked, Operator) else self._apply(asked, whole, value)
            if line and lowest_terms(line.value - value) == 0:
                return line
        return None

    def _line(self, target: Operator, forced: Rule | None = None) -> Line | None:
        key = self.key(target)
        if key in self.lines:
            return self.lines[key]
        if key in self.stated:
            typed = self.space.expanded(self.stated[key][1])
            value = exact(typed, {})
            is_plain = isinstance(value, Fraction) and any(map(is_decimal, walk(typed)))
            line = Line(target, value, self.numerals.tree(value) if is_plain else typed)
            if not self.model.regions[0].pinned or isinstance(value, Fraction):
                return self.lines.setdefault(key, line)
            value = self.known(target)
            return None if value is None else Line(target, value, self.numerals.tree(value))
        if key in self.active or len(self.active) > _DEEPEST:
            return None
        self.active.add(key)
        try:
            for rule in chain([forced] if forced else [], self._rules(target)):
                if not rule.routine:
                    if self.known(target) is None:
                        return None
                    self.patience -= 1
                    if self.patience < 0 and rule.formula is not None:
                        continue
                if worked := self._apply(target, rule, None if rule.routine else self.known(target)):
                    return self.lines.setdefault(key, worked)
        except (Unworkable, Diverges, Undefined):
            pass
        finally:
            self.active.discard(key)
        return None

    def _rules(self, target: Operator) -> Iterator[Rule]:
        yield from (chance_rules if target.name == "P" else average_rules)(self, target)
        if self.anything_goes:
            yield equations.conclusion(self, target)

    def _apply(self, target: Node, rule: Rule, expected: Quantity | None) -> Line | None:
        if rule.formula is None:
            return Line(target, expected, self.numerals.tree(expected), rule)
        parts: dict[Node, Line] = {}
        for operator in operators(rule.formula):
            line = self._line(operator, rule.forced.get(operator))
            if line is None or (rule.by_hand and not line.is_by_hand):
                return None
            parts[operator] = line
        values = {self.space.expanded(operator): line.value for operator, line in parts.items()}
        try:
            value = exact_with(self.space.expanded(rule.formula), values)
        except Undefined:
            return None
        value = reduced(value, self.model.regions[0])
        if expected is not None and lowest_terms(value - expected) != 0:
            return None
        line = Line(target, value, self.numerals.tree(value), rule, parts)
        if not isinstance(value, Fraction) and value.free_symbols and not self.model.regions[0].pinned:
            # A formula in symbols is often at its clearest just as the rule leaves it.
            as_left = from_sympy(to_sympy(self.space.expanded(_filled(line))), self.space.problem.order)
            if len(list(walk(as_left))) <= len(list(walk(line.shown))) + _LEEWAY:
                return replace(line, shown=as_left)
        return line

    def _write(self, line: Line, final: bool = False) -> list[Step]:
        rule = line.rule
        if rule is None or (id(rule) in self.written and not final):
            return []
        self.written.add(id(rule))
        routine = [each for each in line.parts.values() if each.rule and each.rule.routine]
        before = [step for each in line.parts.values() if each not in routine for step in self._write(each)]
        inner = [step for each in routine for step in self._write(each)]
        worked = [each for each in line.parts.values() if each.rule and each not in routine]
        if before and (rule.gather or len(worked) > _MOST_STEPS):
            rows = tuple(
                ((operator,), (self.numerals.cell(operator, each.value),)) for operator, each in line.parts.items()
            )
            table = Table((("quantity",), ("value",)), rows) if len(rows) <= _LONGEST_FORMULA else None
            before = [Step(rule.gather or say("Work each term."), steps=_shortened(before), figure=table)]
        terms = list(rule.symbols or ())
        if rule.formula is not None and len(line.parts) <= _LONGEST_FORMULA:
            terms += [rule.formula] if rule.symbols is None else []
            terms += [_filled(line)]
        claim = self.numerals.chain(line.target, *terms, value=line.value, shown=line.shown, final=final)
        return [
            *before,
            *rule.before,
            Step(rule.reason, claim if claim.ops else None, steps=(*rule.steps, *_shortened(_merged(inner)))),
        ]


def _filled(line: Line) -> Node:
    assert line.rule is not None and line.rule.formula is not None
    return substitute(line.rule.formula, {operator: each.shown for operator, each in line.parts.items()})


def _merged(steps: list[Step]) -> list[Step]:
    """Neighbours that say the same of different quantities become one."""
    merged = []
    for _, alike in groupby(
        steps, lambda step: (step.reason, step.steps, step.claim and list(step.claim.children())[1:])
    ):
        *earlier, last = alike
        if earlier and isinstance(last.claim, Rel):
            subjects = [next(step.claim.children()) for step in earlier if step.claim]
            subjects = subjects if len(subjects) < _MOST_STEPS else [subjects[0], Alias(Text("…"), subjects[1])]
            last = replace(last, claim=Rel((*subjects, *last.claim.terms), ("=",) * len(subjects) + last.claim.ops))
        merged.append(last)
    return merged


def _shortened(steps: list[Step]) -> tuple[Step, ...]:
    return tuple(steps) if len(steps) <= _MOST_STEPS else (*steps[:3], Step(say("The others go the same way.")))
