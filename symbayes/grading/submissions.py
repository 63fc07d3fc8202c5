"""What a class handed in: a sheet with a row for each student, or one student's folder of text files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from symbayes.errors import SymbayesError
from symbayes.files import Source, read_text
from symbayes.grading.assignment import DEFAULT_COLUMN
from symbayes.grading.platforms import IMAGE, Response, answer_columns, places, platform_of, response
from symbayes.limits import LIMITS
from symbayes.sheets import Cell, Sheet, is_empty, read_sheet, shortened, text_of

_TEXT_SUFFIXES = ("", ".txt", ".tex", ".md")
_ADDED_TO_A_NAME = re.compile(r"(?:\.[a-z]+| ?\(\d+\)|[-_ ]+copy(?: \d+)?| )*")  # by editors and browsers
_LINES_OF_WORKING = 200  # bounds the size of a file that is worth reading


@dataclass(frozen=True, slots=True)
class Submissions:
    sheet: Sheet
    places: tuple[int, ...]  # the column of each question
    rows: dict[int, tuple[Response, ...]]  # by the row's number in the sheet


def read_submissions(path: Source, columns: Sequence[str]) -> Submissions:
    return _from_folder(path, columns) if isinstance(path, Path) and path.is_dir() else _from_sheet(path, columns)


def _from_sheet(path: Source, columns: Sequence[str]) -> Submissions:
    def candidates(headings: Sequence[str], column: str) -> list[int]:
        return places(headings, column) or (answer_columns(headings) if list(columns) == [DEFAULT_COLUMN] else [])

    sheet = read_sheet(path, lambda headings: sum(bool(candidates(headings, column)) for column in columns))
    headings, found = sheet.columns, []
    for column in columns:
        options = candidates(headings, column)
        if not options:
            raise sheet.no_column([column], " Name one of these as the column of the answers.")
        if len(options) > 1:
            listing = ", ".join(f'#{k + 1} "{shortened(headings[k])}"' for k in options)
            raise SymbayesError(f"{path}: the answers could be in {listing}. Name one column, by its heading or as #N.")
        found.append(options[0])

    platform = platform_of(headings)
    summaries = {place: set(sheet.summaries(place)) for place in found}

    def answer(number: int, place: int, cell: Cell) -> Response:
        if number in summaries[place]:
            return Response(response(cell).text, "This cell's formula sums up other rows, so it may be no answer.")
        return response(cell, platform)

    def responses(number: int, row: Sequence[Cell]) -> tuple[Response, ...]:
        if not all(map(is_empty, row[len(headings) :])):
            cause = (
                f'The row has more cells than headings: a "{sheet.separator}" outside quotes may have cut an answer.'
            )
            return tuple(Response(response(row[place]).text, cause) for place in found)
        return tuple(answer(number, place, row[place] if place < len(row) else "") for place in found)

    rows = dict(sheet.records())
    if not rows:
        raise SymbayesError(f"{path} has no answers below its headings.")
    if len(headings) == 1:  # with no other column, an empty row between two answers is a missing answer
        rows = {number: sheet.rows[number - 1] for number in range(sheet.header + 2, max(rows) + 1)}
    return Submissions(
        sheet, tuple(found), {number: _owned(responses(number, row), row) for number, row in rows.items()}
    )


def _owned(responses: Sequence[Response], row: Sequence[Cell]) -> tuple[Response, ...]:
    """Two students whose cells show `#NAME?`, or a picture, have not given the same answer."""
    return tuple(
        replace(each, owner="\t".join(map(text_of, row))) if each.lost or IMAGE in each.text else each
        for each in responses
    )


def _from_folder(folder: Path, columns: Sequence[str]) -> Submissions:
    """A link is never followed: it could point at the solutions."""
    files = [file for file in sorted(folder.rglob("[!.]*")) if not file.is_symlink() and file.is_file()]
    strays = [file for file in files if not any(_is_named_after(file, column) for column in columns)]

    def handed_in(column: str) -> Response:
        named = [file for file in files if _is_named_after(file, column)]
        if not named:
            return Response("", f"There is no {column}.txt, but it may be in {strays[0].name}." if strays else "")
        if len(named) > 1 or named[0].suffix.lower() not in _TEXT_SUFFIXES:
            return Response("", f"Hand in one plain text file, {column}.txt.")
        if named[0].stat().st_size > LIMITS.answer_characters * _LINES_OF_WORKING:
            return Response("", f"{named[0].name} is too long to be an answer.")
        try:
            return Response(read_text(named[0]))
        except SymbayesError:
            return Response("", f"{named[0].name} cannot be read. Save it as plain text with the encoding UTF-8.")

    responses = tuple(map(handed_in, columns))
    sheet = Sheet(folder, [list(columns), [each.text for each in responses]])
    return Submissions(sheet, tuple(range(len(columns))), {2: _owned(responses, [folder.resolve().name])})


def _is_named_after(file: Path, column: str) -> bool:
    """As `q1.txt`, `q1.txt.txt` and `Q1 (1).txt` are after `q1`."""
    name, wanted = file.name.casefold(), column.casefold()
    return name.startswith(wanted) and bool(_ADDED_TO_A_NAME.fullmatch(name, len(wanted)))
