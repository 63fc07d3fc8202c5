"""A person's decisions on answers, and the sheet in which they are typed and kept.

A spreadsheet changes text such as `3/10` and `0.40`, so a row is tied to its answers by their codes alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.grading.likeness import without_setting
from symbayes.grading.students import comparable
from symbayes.sheets import Cell, Sheet, as_csv, is_empty, read_sheet, shortened, spelling, text_of

if TYPE_CHECKING:
    from symbayes.grading.marks import Group, Marks

FORMAT = 1

_CODES = f"codes (format {FORMAT})"
_TYPED = ("points", "out of", "comment", "only for")
_HEADINGS = ("question", "answer", "key", "students", "verdict", "why", *_TYPED)
_VERSION = re.compile(r"codes \(format (\d+)\)")
_POINTS = re.compile(r"(\d{1,6}(?:[.,]\d*)?|[.,]\d+) ?(%?)")
_GUARD = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")  # as `as_csv` writes it
_STUDENTS_LISTED, _LONGEST_SHOWN = 5, 2000


@dataclass(frozen=True, slots=True)
class Decision:
    codes: tuple[str, ...]  # of the answers that it is about
    points: float | None  # None leaves the mark as it is
    out_of: float  # what the question was worth
    comment: str = ""
    only_for: str = ""  # a student's ID, if it is not for everyone with that answer
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)  # the rest of its row, by heading

    def score(self, worth: float) -> float | None:
        """The same share, if the question's worth has changed."""
        return self.points and (self.points if worth == self.out_of else self.points / self.out_of * worth)

    @property
    def student(self) -> str:
        return comparable(self.only_for)


@dataclass(frozen=True, slots=True)
class Decisions:
    made: tuple[Decision, ...] = ()
    separator: str = ","
    own_headings: tuple[str, ...] = ()  # of columns that a person added

    def with_one(self, new: Decision) -> Decisions:
        """It takes the place of any other on the same answers. With no points and no comment it only undoes them."""
        kept = (
            replace(each, codes=tuple(code for code in each.codes if code not in new.codes))
            if each.student == new.student
            else each
            for each in self.made
        )
        added = [new] * (new.points is not None or bool(new.comment))
        return replace(self, made=(*(each for each in kept if each.codes), *added))


def points_in(typed: str, out_of: float) -> float | None:
    """From `2`, `1,5` or `50%`. Nothing typed gives None."""
    if not (typed := spelling(typed)):
        return None
    if found := _POINTS.fullmatch(typed):
        points = float(found[1].replace(",", ".")) * (out_of / 100 if found[2] else 1)
        if points <= out_of:
            return points
    raise SymbayesError(f"The points are {shortened(typed)}. Type a number from 0 to {out_of:g}, or a share: 50%.")


def read_decisions(path: Source) -> Decisions:
    wanted = (*_TYPED, _CODES)
    sheet = read_sheet(path, lambda headings: len({*wanted} & {*map(_heading, headings)}))
    headings = [_heading(each) or f"column {k}" for k, each in enumerate(sheet.columns, 1)]
    for version in (int(found[1]) for each in headings if (found := _VERSION.fullmatch(each))):
        if version > FORMAT:
            raise SymbayesError(f"{path} has format {version}, and this symbayes reads format {FORMAT}. Upgrade it.")
    for heading in (each for each in wanted if each not in headings):
        raise sheet.no_column([f'"{heading}"'], " A file of decisions needs it: put it back.")
    for heading in (each for k, each in enumerate(headings) if each in headings[:k]):
        raise SymbayesError(f'{path} has two columns "{heading}". Delete or rename one.')
    made: list[Decision] = []
    first: dict[tuple[str, str], tuple[int, Decision]] = {}
    for number, row in sheet.records():
        try:
            decision = _decision(headings, row, sheet.separator)
        except SymbayesError as error:
            raise SymbayesError(f"{path}, row {number}: {error}") from None
        if decision is None:
            continue
        for code in decision.codes:
            earlier, other = first.setdefault((code, decision.student), (number, decision))
            if (other.score(1), other.comment) != (decision.score(1), decision.comment):
                raise SymbayesError(
                    f"{path}, rows {earlier} and {number} decide the same answer in two ways. "
                    'Delete one, or type a student\'s ID under "only for".'
                )
        made.append(decision)
    own = (each for each in headings if each not in (*_HEADINGS, _CODES))
    return Decisions(tuple(made), sheet.separator, tuple(own))


def _heading(text: str) -> str:
    """Ours in lower case, and a person's own as they are."""
    folded = spelling(text).casefold()
    return folded if folded in _HEADINGS or _VERSION.fullmatch(folded) else text


def _decision(headings: Sequence[str], row: Sequence[Cell], separator: str) -> Decision | None:
    """None where nobody has typed anything."""
    if not all(map(is_empty, row[len(headings) :])):
        raise SymbayesError(f'It has more cells than headings. Put a comment with "{separator}" in it in quotes.')
    cells = dict.fromkeys(headings, "") | {
        heading: _GUARD.sub("", text_of(cell)).strip() for heading, cell in zip(headings, row, strict=False)
    }
    typed, out_of, comment, only_for, codes = (cells.pop(heading) for heading in (*_TYPED, _CODES))
    if not (typed or comment or any(text for heading, text in cells.items() if heading not in _HEADINGS)):
        return None
    if not codes or not (worth := _POINTS.fullmatch(out_of)):
        raise SymbayesError('Its codes or its "out of" are gone. Type a decision in a row that symbayes wrote.')
    most = float(worth[1].replace(",", "."))
    return Decision(tuple(codes.lower().split()), points_in(typed, most), most, comment, only_for, cells)


def decisions_csv(marks: Marks) -> str:
    """Every distinct answer, with those that wait for a person first, and every decision that was ever made."""
    decisions = marks.decisions
    headings = (*_HEADINGS, *decisions.own_headings, _CODES)
    rows = [[cells.get(heading, "") for heading in headings] for cells in _rows(marks)]
    return as_csv(Sheet(Path(), [headings, *rows], separator=decisions.separator))


def _rows(marks: Marks) -> Iterator[Mapping[str, Cell]]:
    groups, unused = marks.all_groups(), marks.unused_decisions()
    earlier = {without_setting(code): decision for decision in unused for code in decision.codes}
    undecided = [group for group in groups if group.decision is None]
    decided: dict[Decision, list[Group]] = {}
    for group in groups:
        if group.decision:
            decided.setdefault(group.decision, []).append(group)

    yield from (_described([group], earlier) for group in undecided if group.is_waiting)
    for decision, own in decided.items():
        codes = (*decision.codes, *(code for group in own for code in group.codes))
        yield {**decision.cells, **_described(own, {}), **_typed(decision, codes)}
    for decision in unused:
        note = {"verdict": "not in use", "why": "No answer in the sheet is this one, to this key.", "students": ""}
        yield {**decision.cells, **note, **_typed(decision, decision.codes)}
    yield from (_described([group], earlier) for group in undecided if not group.is_waiting)


def _described(groups: Sequence[Group], earlier: Mapping[str, Decision]) -> dict[str, Cell]:
    first, marks = groups[0].first, [mark for group in groups for mark in group.marks]
    listed = ", ".join(mark.student.id or f"row {mark.row}" for mark in marks[:_STUDENTS_LISTED])
    why = first.verdict.feedback
    old = next((earlier[code] for code in map(without_setting, groups[0].codes) if code in earlier), None)
    if old and old.points is not None:
        why += f" With another key, this answer was given {old.points:g} out of {old.out_of:g}."
    return {
        "question": first.question.name,
        "answer": first.text if len(first.text) <= _LONGEST_SHOWN else first.text[:_LONGEST_SHOWN] + "...",
        "key": first.key_text,
        "students": f"{len(marks)} ({listed}{', ...' * (len(marks) > _STUDENTS_LISTED)})",
        "verdict": first.verdict.outcome,
        "why": why,
        "out of": first.question.points,
        _CODES: " ".join(groups[0].codes),
    }


def _typed(decision: Decision, codes: Iterable[str]) -> dict[str, Cell]:
    points = "" if decision.points is None else decision.points
    typed: tuple[Cell, ...] = (points, decision.out_of, decision.comment, decision.only_for)
    return {**dict(zip(_TYPED, typed, strict=True)), _CODES: " ".join(dict.fromkeys(codes))}
