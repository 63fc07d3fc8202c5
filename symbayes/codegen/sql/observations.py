"""The table as a query's first step: each input as a double, and the tests that the data are there and finite."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from symbayes.codegen.ranges import Ranges
from symbayes.codegen.sql.columns import Columns
from symbayes.codegen.sql.text import Select, aliased, fails
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Name, Reduction


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    summed: Collection[str] = ()  # the inputs that are added up over a group's rows
    numeric: Collection[str] = ()  # those that are never boolean, which some dialects are slow to allow for
    clean: bool = False  # an earlier step: doubles, no NULL, and one row for each group unless there is a sample


def reading(table: Table, columns: Columns, keys: dict[str, str]) -> tuple[Select | None, list[str]]:
    """Any step that must come first, and the columns, which are NULL in the rows that a sample leaves out."""
    dialect, reach, inputs, word = columns.dialect, columns.reach, columns.inputs, columns.dialect.word

    def cell(name: str) -> str:  # SQLite would take a quoted name that the table lacks for text
        return f"{table.name}." * (dialect.key == "sqlite" and dialect.name(name) != name) + dialect.name(name)

    cells = {own: cell(each.name) for own, each in inputs.items()}
    flags = [own for own, each in inputs.items() if each.name not in table.numeric and not columns.is_bounded(own, ">")]
    numbers = {own: text if table.clean else dialect.number(text, own in flags) for own, text in cells.items()}
    chosen, first = [aliased(cell(group), key) for group, key in keys.items()], None
    if reach and flags and not table.clean:  # the guard has each number twice, and this way to one is slow
        first = Select([*chosen, *(aliased(text, word(own)) for own, text in numbers.items())], f"FROM {table.name}")
        chosen, cells = [*keys.values()], {own: word(own) for own in cells}
        numbers = cells
    for own, number in numbers.items():
        span = inputs[own].span
        others = [columns.renamed[each.name] for each in columns.plan.sizes[span.high]] if span else []
        partners = [cells[other] for other in others if other != own and not table.clean]
        if reach:  # NaN spreads without an error, until the first pass finds it
            absent = f"WHEN {' OR '.join(f'{each} IS NULL' for each in partners)} THEN NULL " * bool(partners)
            beyond = f"ABS(NULLIF({number}, 0)) NOT BETWEEN 1e-{reach} AND 1e{reach}"
            number = f"CASE {absent}WHEN {beyond} THEN 'NaN' ELSE {number} END"
        elif partners:
            number = f"CASE WHEN {' AND '.join(f'{each} IS NOT NULL' for each in partners)} THEN {number} END"
        chosen.append(aliased(number, word(own)))
    return first, chosen


def faults_of(
    table: Table, columns: Columns, statistics: Iterable[Reduction], ranges: Ranges
) -> Iterator[tuple[str, str]]:
    """Each test for a fault in a group's rows, with its reason. A sum that the pass takes anyway shows NaN too."""
    plan, reach, dialect, word = columns.plan, columns.reach, columns.dialect, columns.dialect.word
    for size, samples in plan.sizes.items():
        count, listed = f"COUNT({word(columns.renamed[samples[0].name])})", ", ".join(each.name for each in samples)
        if isinstance(size, Name):
            yield f"{count} = 0", f"there are no values of {listed}"
        else:
            yield f"{count} <> {plain(size)}", f"the model needs {plain(size)} values of {listed}"
    if table.summed:
        yield "COUNT(*) = 0", "there are no rows"
    elif not (plan.samples or table.clean):
        yield "COUNT(*) <> 1", "there must be just one row"
    sums = {each.body: each for each in statistics if each.op in ("sum", "mean")}
    for name, each in columns.inputs.items():
        cell, is_constant = word(name), not each.span and each.name not in table.summed
        if is_constant and not table.clean and (plan.samples or table.summed):
            test = f"COUNT({cell}) < COUNT(*) OR MIN({cell}) < MAX({cell})"
            yield test, f"{each.name} is NULL, or differs from row to row"
        elif not (each.span or table.clean):
            yield f"COUNT({cell}) < COUNT(*)", f"{each.name} is NULL"
        total = sums.get(Name(name))
        if reach:
            yield f"SUM({cell}) = 'NaN'", f"{each.name} is neither 0 nor of a size from 1e-{reach} to 1e{reach}"
        else:
            text = columns.formulas.text(total) if total else f"{'MIN' if is_constant else 'SUM'}({cell})"
            test = fails(dialect.finite(text)) if table.clean else dialect.not_finite(text)
            yield test, f"{each.name} is not finite" + ", or is too large" * (not is_constant)
        if not (reach and table.clean):  # where an earlier step has failed, it leaves NULL
            ranges.assume_finite(total or Name(name))
