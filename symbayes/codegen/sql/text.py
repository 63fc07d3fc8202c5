"""A query's layout: named steps, each a SELECT."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from symbayes.codegen.layout import WIDTH, comment, wrapped
from symbayes.codegen.sql.dialects import Dialect
from symbayes.numeric.naming import Namer

_SHORT = 46  # characters


@dataclass(frozen=True, slots=True)
class Select:
    columns: Sequence[str]  # one that has several lines keeps them
    rest: str  # from the word FROM on

    def __str__(self) -> str:
        return f"SELECT {', '.join(self.columns)} {self.rest}".replace("\n", " ")

    def lines(self, indent: str) -> Iterator[str]:
        """Short columns share a line. A longer formula ends its line, and little may stand before it."""
        line, inner, is_open, has_formula = f"{indent}SELECT", f"{indent}  ", True, False
        for place, column in enumerate(self.columns, 1):
            first, *cases = (column + "," * (place < len(self.columns))).split("\n")
            is_small, fits = is_short(first.removesuffix(",")), len(line) + len(first) < WIDTH
            is_last_name = place == len(self.columns) and " " not in first
            may_join = is_open and (is_small or not has_formula or len(line) < _SHORT)
            if fits and not cases and (is_last_name or may_join):
                line, has_formula, is_open = f"{line} {first}", has_formula or " AS " in first, is_small
                continue
            is_beside = fits and line.endswith("SELECT *,")
            *full, line = [f"{line} {first}"] if is_beside else [line, *wrapped(first, inner, "  ")]
            has_formula, is_open = " AS " in first, is_small and not cases
            yield from full
            if cases:
                yield from (line, *(each for case in cases[:-1] for each in wrapped(case, inner + "  ", "  ")))
                line = inner + cases[-1]
        if line.startswith(f"{indent}SELECT") and len(line) + len(self.rest) < WIDTH:
            yield f"{line} {self.rest}".rstrip()
        else:
            yield line
            yield from wrapped(self.rest, indent, "") if self.rest else ()


def is_short(column: str) -> bool:
    """Whether it may share a line with another formula."""
    return len(column) <= _SHORT and not column.startswith("CASE")


def aliased(text: str, name: str) -> str:
    return text if text == name or re.fullmatch(rf"\w+\.{re.escape(name)}", text) else f"{text} AS {name}"


def fails(holds: str) -> str:
    """NULL fails too."""
    return f"({holds}) IS NOT TRUE" if " " in holds else f"{holds} IS NOT TRUE"


def first_of(cases: Iterable[tuple[str, str]]) -> str:
    """The value of the first case whose test is true, a line for each."""
    return "\n".join(("CASE", *(f"WHEN {test} THEN {value}" for test, value in dict.fromkeys(cases)), "END"))


class Script:
    """The steps of one query. Their names keep clear of those `taken`, such as the table's."""

    def __init__(self, dialect: Dialect, taken: Iterable[str]) -> None:
        self.dialect, self.namer = dialect, Namer(taken)
        self.steps: list[tuple[str, Select | str]] = []

    def add(self, stem: str, select: Select | str, materialized: bool | None = None) -> str:
        name = self.dialect.word(self.namer.fresh(stem))
        hint = {True: "MATERIALIZED ", False: "NOT MATERIALIZED ", None: ""}[materialized]
        self.steps.append((f"{name} AS {hint * self.dialect.can_materialize}(", select))
        return name

    def text(self, about: Iterable[str], final: Select) -> str:
        lines = [line.replace("${", "$ {") for line in comment(about, "-- ")]  # Spark expands it even in a comment
        for place, (head, select) in enumerate(self.steps):
            lines.append(f"{'),' if place else 'WITH'} {head}")
            lines += select.lines("  ") if isinstance(select, Select) else wrapped(select, "  ", "  ")
        return "\n".join((*lines, *")" * bool(self.steps), *final.lines(""))) + "\n"
