"""A query with a variable that has no value: the table of a distribution, or of conditional moments."""

from collections.abc import Sequence
from itertools import product
from math import prod

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step, Table
from symbayes.errors import LimitError
from symbayes.limits import counted
from symbayes.probability.credal.sample_space import SampleSpace
from symbayes.probability.knowledge_base import KnowledgeBase
from symbayes.probability.numerals import approximately, is_decimal
from symbayes.probability.quantities import Answer
from symbayes.probability.working.chaining import BackwardChainer
from symbayes.syntax.chances import Events, chance, conjuncts, negated
from symbayes.syntax.decimals import decimal
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Group, Name, Node, Operator, Rel
from symbayes.syntax.walk import literal

_MOST_CELLS = 2000
_MOST_WORKED = 8


def is_table(space: SampleSpace, asked: Operator) -> bool:
    listable = [each for each in asked.given if space.unlisted.keys().isdisjoint(space.bases(each))]
    return not all(map(space.is_event, (*(asked.args if asked.name == "P" else ()), *listable)))


def cases_of(kb: KnowledgeBase, variables: Sequence[Node]) -> list[Events]:
    """The events that the variables have each set of values. An event is a variable with two."""
    columns = [_values_of(kb, each) for each in variables]
    if (size := prod(map(len, columns))) > _MOST_CELLS:
        limit = f"at most {_MOST_CELLS} are shown. Give a variable a value."
        raise LimitError(f"The table would have {counted(size)} cells, and {limit}")
    return list(product(*columns))


def _values_of(kb: KnowledgeBase, variable: Node) -> list[Node]:
    """As events. The values that the text never names are left out once the facts leave them no probability."""
    space = kb.space
    if not space.are_listed([variable]):
        raise Unworkable(f"{plain(variable)} has no finite list of values. Ask for the probability of an event")
    if space.is_event(variable):
        return [variable, negated(variable)]
    if isinstance(meaning := space.expanded(variable), Name):
        values = kb.net.variable_for(meaning).values
    else:
        values = tuple(value for (value,) in kb.net.distribution([variable]))
    events = [space.event(variable, value) for value in values if value is not None]
    return [each for each in events if each not in space.cells.values() or kb.known(chance([each])) != 0]


def table_answer(kb: KnowledgeBase, asked: Operator) -> Answer:
    """What is asked runs down and the conditions across. With no conditions, the last variable asked runs across."""
    space, is_chance = kb.space, asked.name == "P"
    conditions = [each for each in asked.given if not space.is_event(each)]
    given = [each for each in asked.given if each not in conditions]
    events = conjuncts(*asked.args) if is_chance else ()
    own = [each for each in events if isinstance(each, Name) or not space.is_event(each)]
    fixed = [each for each in events if each not in own]
    down, across = (own, conditions) if conditions else (own[:-1], own[-1:])

    def cell(row: Sequence[Node], column: Sequence[Node]) -> Operator:
        if conditions:
            return Operator(asked.name, (*row, *fixed) if is_chance else asked.args, (*column, *given))
        return chance((*row, *column, *fixed), given)

    cells = [cell(case[: len(down)], case[len(down) :]) for case in cases_of(kb, [*down, *across])]
    if all(kb.envelope(each).status == Status.UNDEFINED for each in cells):
        raise Diverges(kb.envelope(cells[0]).why_undefined)
    rows, columns = cases_of(kb, down), cases_of(kb, across) + ([] if conditions else [()])
    if not down:
        body = [(label(column) or ("total",), entry(kb, cell((), column))) for column in columns]
        table = Table((listed(across), (asked,)), tuple(body), totals=not conditions)
    else:
        corner = say("{} \\ {}", listed(down), listed(across))
        header = corner, *(label(column) or (cell(down, ()),) for column in columns)
        total: Prose = ("total",) if conditions else (cell((), across),)
        lines = ((label(row) or total, *(entry(kb, cell(row, column)) for column in columns)) for row in (*rows, ()))
        table = Table(header, tuple(lines), totals=True)
    known = [each for each in cells if kb.envelope(each).status == Status.DETERMINED]
    steps = BackwardChainer(kb).prepare(known if len(known) <= _MOST_WORKED else known[:2])
    if steps and len(known) > _MOST_WORKED:
        steps.append(Step(say("The other cells go the same way.")))
    if down and not conditions:
        steps.append(Step(say("Each margin is the sum of its row or column."), figure=table))
    if any(kb.envelope(each).status == Status.UNDETERMINED for each in cells):
        reason = say("The facts do not settle every cell. Such a cell shows its bounds.")
        return Result("", Status.UNDETERMINED, asked, reason=reason, table=table), [*steps, Step(reason, figure=table)]
    steps = steps or [Step(say("Every cell is stated."), figure=table)]
    return Result("", Status.DETERMINED, asked, conditions=kb.conditions(), table=table), steps


def entry(kb: KnowledgeBase, operator: Node, also_rounded: bool = False) -> Prose:
    envelope = kb.envelope(operator)
    if envelope.status == Status.DETERMINED:
        cell, number = kb.numerals.cell(operator, envelope.value), approximately(envelope.value)
        if also_rounded and number is not None and number.denominator > 1 and not is_decimal(cell.shown):
            return cell, " = " if literal(decimal(number)) == envelope.value else " ≈ ", decimal(number)
        return (cell,)
    if envelope.bounds:
        return (Group("[]", tuple(map(kb.numerals.tree, envelope.bounds))),)
    return ("undefined" if envelope.status == Status.UNDEFINED else "not determined",)


def label(case: Events) -> Prose:
    return say(", ".join(["{}"] * len(case)), *map(value_in, case))


def value_in(event: Node) -> Node:
    """`red` for Light = red; any other event as it stands."""
    return event.terms[1] if isinstance(event, Rel) and event.ops == ("=",) else event
