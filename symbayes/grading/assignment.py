"""An assignment file: which column answers which problem, and for how many points."""

import math
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.files import Source, Upload, Uploads, read_text
from symbayes.grading.targets import chosen
from symbayes.model.read import read_problem
from symbayes.solving import Solved, solve
from symbayes.syntax.printing import plain

DEFAULT_COLUMN = "answer"

_TEXT, _NUMBER = ((str,), "text in quotes"), ((int, float), "a number")
_TOP_KEYS = {"title": _TEXT, "question": ((list,), "one [[question]] table for each question")}
_QUESTION_KEYS = {
    **dict.fromkeys(("name", "column", "problem", "target"), _TEXT),
    "points": _NUMBER,
    "working": ((bool,), "true or false"),
}


@dataclass(frozen=True, slots=True)
class Question:
    name: str
    column: str
    solved: Solved
    target: str | None = None
    points: float = 1
    working: bool = False  # the cell holds lines of working, not just an answer

    @property
    def key_text(self) -> str:
        """The right answer, for the instructor's eyes."""
        results = self.solved.results if self.working and not self.target else [chosen(self.solved, self.target)]
        shown = ((each, each.number or each.statement or each.formula) for each in results)
        return "; ".join(", ".join(each.best) or (plain(key) if key else each.status) for each, key in shown)


@dataclass(frozen=True, slots=True)
class Assignment:
    title: str
    questions: tuple[Question, ...]
    sources: tuple[Source, ...] = ()  # the files it was read from
    student_column: str | None = None
    variant_column: str | None = None
    attempts: str | None = None  # which of a student's several rows counts


def read_assignment(path: Source, beside: Iterable[Upload] = ()) -> Assignment:
    """An assignment that is only in memory finds its `.sb` files by name, among those `beside` it."""
    folder = path.parent if isinstance(path, Path) else Uploads(tuple(beside))
    try:
        document = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SymbayesError(f"{path} is not valid TOML: {error}.") from None
    _require_keys(document, _TOP_KEYS, str(path))
    if not document.get("question"):
        raise SymbayesError(f'{path} has no question. Add [[question]], with a column = "..." and a problem = "...".')
    questions: list[Question] = []
    sources, solved = [path], dict[str, Solved]()
    for number, table in enumerate(document["question"], 1):
        where = f"{path}, question {number}"
        _require_keys(table, _QUESTION_KEYS, where)
        try:
            problem = table.get("problem", "").strip()
            if not problem:
                raise SymbayesError('Add problem = "...", with the name of a .sb file or the problem itself.')
            file = folder / problem if problem.lower().endswith(".sb") and "\n" not in problem else None
            sources.extend([file] if file else [])
            if problem not in solved:
                home = file.parent if isinstance(file, Path) else folder
                solved[problem] = solve(read_problem(read_text(file) if file else problem, home))
            questions.append(_question(table, solved[problem], [question.name for question in questions]))
        except SymbayesError as error:
            raise SymbayesError(f"{where}: {error}") from None
    return Assignment(document.get("title", Path(path.name).stem), tuple(questions), tuple(sources))


def _question(table: dict[str, Any], solved: Solved, taken: list[str]) -> Question:
    name = table.get("name") or table.get("column")
    if not name:
        raise SymbayesError('Add column = "...", with the heading of its answers.')
    if name.casefold() in map(str.casefold, taken):
        raise SymbayesError(f'Another question is already named "{name}". Give this one its own name = "...".')
    points = table.get("points", 1)
    if not (math.isfinite(points) and points >= 0):
        raise SymbayesError(f"points must be 0 or more, not {points}.")
    question = Question(
        name, table.get("column") or name, solved, table.get("target"), points, table.get("working", False)
    )
    if question.target or not question.working:
        chosen(solved, question.target)
    return question


def _require_keys(table: object, keys: dict[str, Any], where: str) -> None:
    if not isinstance(table, dict):
        raise SymbayesError(f"{where} must be a [[question]] table.")
    for key, value in table.items():
        if key not in keys:
            raise SymbayesError(f"{where}: unknown key {key}.{did_you_mean(key, keys)} The keys are {', '.join(keys)}.")
        kinds, described = keys[key]
        if type(value) not in kinds:
            raise SymbayesError(f"{where}: {key} must be {described}.")
