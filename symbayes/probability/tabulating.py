"""A query with a variable that has no value: the table of a distribution, or of conditional moments."""

from collections.abc import Sequence
from itertools import product
from math import prod

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step, Table
from symbayes.errors import LimitError
from symbayes.limits import counted
from symbayes.probability.credal.space import SampleSpace
from symbayes.probability.findings import Finding
from symbayes.probability.inquiry import Inquiry
from symbayes.probability.numerals import approximately, is_decimal
from symbayes.probability.quantities import Answer, undefined
from symbayes.syntax.chances import chance, conjuncts, negated
from symbayes.syntax.decimals import decimal
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Group, Name, Node, Operator, Rel
from symbayes.syntax.walk import literal

Case = tuple[Node, ...]
MOST_CELLS = 2000
_MOST_WORKED = 12


def is_table(space: SampleSpace, asked: Node) -> bool:
    if not isinstance(asked, Operator):
        return False
    listable = [each for each in asked.given if space.unlisted.keys().isdisjoint(space.bases(each))]
    return not all(map(space.is_event, (*(asked.args if asked.name == "P" else ()), *listable)))


def cases_of(inquiry: Inquiry, variables: Sequence[Node]) -> list[Case]:
    """The events that the variables have each set of values. An event is a variable with two."""
    space, outcomes = inquiry.space, inquiry.model.outcomes
    columns = []
    for each in variables:
        if not space.values.keys() >= set(space.bases(each)):
            raise Unworkable(f"{plain(each)} has no finite list of values. Ask for the probability of an event")
        if space.is_event(each):
            columns.append([each, negated(each)])
        elif isinstance(meaning := space.expanded(each), Name):
            values = (value for value in space.values[meaning.id] if _may_occur(inquiry, meaning.id, value))
            columns.append([space.cells.get((meaning.id, value)) or space.event(each, value) for value in values])
        else:
            keys = outcomes.distribution([each])
            columns.append([space.event(each, value) for (value,) in keys if value is not None])
    if (size := prod(map(len, columns))) > MOST_CELLS:
        raise LimitError(
            f"The table would have {counted(size)} cells, and at most {MOST_CELLS} are shown. Give a variable a value."
        )
    return list(product(*columns))


def _may_occur(inquiry: Inquiry, name: str, value: object) -> bool:
    """The values that the text never names are left out once the facts leave them no probability."""
    event = inquiry.space.cells.get((name, value))
    return event is None or inquiry.board.known(chance([event])) != 0


def table_answer(inquiry: Inquiry, asked: Operator, name: str) -> Answer:
    space, is_chance = inquiry.space, asked.name == "P"
    conditions = [each for each in asked.given if not space.is_event(each)]
    given = [each for each in asked.given if each not in conditions]
    own = [
        each for each in conjuncts(*asked.args) if is_chance and (isinstance(each, Name) or not space.is_event(each))
    ]
    fixed = [each for each in conjuncts(*asked.args) if each not in own]
    down, across = (own, conditions) if conditions else (own[:-1], own[-1:])
    cases_of(inquiry, [*down, *across])

    def cell(row: Case, column: Case) -> Operator:
        if conditions:
            return Operator(asked.name, (*row, *fixed) if is_chance else asked.args, (*column, *given))
        return chance((*row, *column, *fixed), given)

    rows, columns = cases_of(inquiry, down), cases_of(inquiry, across)
    findings = {cell(row, column): inquiry.settle(cell(row, column)) for row in rows for column in columns}
    statuses = {each.status for each in findings.values()}
    if statuses == {Status.UNDEFINED}:
        return undefined(asked, name, next(iter(findings.values())).why_undefined)

    def shown(operator: Operator) -> Prose:
        return entry(inquiry, operator, findings.get(operator) or inquiry.settle(operator))

    if not down:
        lines = [(label(column), shown(cell((), column))) for column in columns]
        lines += [] if conditions else [(("total",), shown(cell((), ())))]
        table = Table((listed(across), (asked,)), tuple(lines), totals=not conditions)
    else:
        margin = [] if conditions else [()]
        header = (
            say("{} \\ {}", listed(down), listed(across)),
            *map(label, columns),
            *[(chance((*down, *fixed), given),)] * len(margin),
        )
        titles = [*map(label, rows), ("total",) if conditions else (chance((*across, *fixed), given),)]
        body = [
            (title, *(shown(cell(row, column)) for column in (*columns, *margin)))
            for title, row in zip(titles, (*rows, ()), strict=True)
        ]
        table = Table(header, tuple(body), totals=True)
    steps = _working(inquiry, findings)
    if down and not conditions:
        steps.append(Step(say("Each margin is the sum of its row or column."), figure=table))
    if Status.UNDETERMINED in statuses:
        reason = say("The facts do not settle every cell. Such a cell shows its bounds.")
        return Result(name, Status.UNDETERMINED, asked, reason=reason, table=table), [
            *steps,
            Step(reason, figure=table),
        ]
    steps = steps or [Step(say("Every cell is stated."), figure=table)]
    return Result(name, Status.DETERMINED, asked, conditions=inquiry.conditions(), table=table), steps


def _working(inquiry: Inquiry, findings: dict[Operator, Finding]) -> list[Step]:
    known = [operator for operator, finding in findings.items() if finding.status == Status.DETERMINED]
    steps = inquiry.board.prepare(known if len(known) <= _MOST_WORKED else known[:2])
    return [*steps, Step(say("The other cells go the same way."))] if steps and len(known) > _MOST_WORKED else steps


def entry(inquiry: Inquiry, operator: Node, finding: Finding, also_rounded: bool = False) -> Prose:
    if finding.status == Status.DETERMINED:
        cell, number = inquiry.numerals.cell(operator, finding.value), approximately(finding.value)
        if also_rounded and number is not None and number.denominator > 1 and not is_decimal(cell.shown):
            return cell, " = " if literal(decimal(number)) == finding.value else " ≈ ", decimal(number)
        return (cell,)
    if finding.bounds:
        return (Group("[]", tuple(map(inquiry.numerals.tree, finding.bounds))),)
    return ("undefined" if finding.status == Status.UNDEFINED else "not determined",)


def label(case: Case) -> Prose:
    """`red` for Light = red; an event as it stands."""
    parts = (each.terms[1] if isinstance(each, Rel) and each.ops == ("=",) else each for each in case)
    return say(", ".join(["{}"] * len(case)), *parts)
