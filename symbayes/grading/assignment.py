"""An assignment file: which column answers which problem, and for how many points."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.files import Folder, Source, Upload, Uploads, read_text
from symbayes.grading import check
from symbayes.grading.answer_keys import AnswerKey
from symbayes.grading.credit import CREDITED, WORKING
from symbayes.grading.following import builds_on, can_stand_in_a_key
from symbayes.grading.platforms import Response
from symbayes.grading.question import Question, in_order
from symbayes.grading.tolerance import Tolerance
from symbayes.model.read import read_problem
from symbayes.model.wording import Part
from symbayes.solving import Solved, solve

DEFAULT_COLUMN = "answer"
ATTEMPTS = ("best", "first", "last")

_TEXT = ((str,), "text in quotes")
_TOP_KEYS = {
    **dict.fromkeys(("title", "student_column", "variant_column", "attempts"), _TEXT),
    "question": ((list,), "one [[question]] table for each question"),
}
_QUESTION_KEYS = {
    **dict.fromkeys(("name", "column", "problem", "target"), _TEXT),
    "points": ((int, Decimal), "a number"),
    "working": ((bool,), "true or false"),
    "answer": ((str, int, Decimal, bool, list), "text in quotes, a number, or a list of words"),
    "tolerance": ((int, Decimal, str), 'a number, or a share of the true value such as "1%"'),
    "credit": ((dict,), "a table such as { sign = 0.5 }"),
    "follows": ((str, list), "a question's name in quotes, or a list of names"),
}
_AMOUNT = re.compile(r"(\d*\.?\d+(?:[eE][-+]?\d\d?)?) ?(%?)")


@dataclass(frozen=True, slots=True)
class Assignment:
    title: str
    questions: tuple[Question, ...]
    sources: tuple[Source, ...] = ()  # the files it was read from
    student_column: str | None = None
    variant_column: str | None = None
    attempts: str | None = None  # which of a student's several rows counts
    variant: str | None = None  # the ID of every row's variant, where no column gives it
    doubts: tuple[str, ...] = ()  # about its keys

    @property
    def warnings(self) -> tuple[str, ...]:
        """For the instructor."""
        if self.variant_column or self.variant or not any(question.varies for question in self.questions):
            return self.doubts
        advice = 'If each student had their own, name the column of their IDs: variant_column = "...".'
        return *self.doubts, f"Every row is marked against the default variant. {advice}"


def read_assignment(path: Source, beside: Iterable[Upload] = ()) -> Assignment:
    """An assignment that is only in memory finds its `.sb` files by name, among those `beside` it."""
    try:
        document = tomllib.loads(read_text(path), parse_float=Decimal)  # a key of 0.30 keeps its digits
    except tomllib.TOMLDecodeError as error:
        raise SymbayesError(f"{path} is not valid TOML: {error}.") from None
    with _at(path):
        _require_keys(document, _TOP_KEYS)
        if document.get("attempts", ATTEMPTS[0]) not in ATTEMPTS:
            raise SymbayesError('attempts must be "best", "first" or "last".')
    if not document.get("question"):
        raise SymbayesError(f'{path} has no question. Add [[question]], with a column = "..." and a problem = "...".')
    problems = _Problems(path.parent if isinstance(path, Path) else Uploads(tuple(beside)))
    questions: list[Question] = []
    for number, table in enumerate(document["question"], 1):
        with _at(path, number):
            _require_keys(table, _QUESTION_KEYS)
            questions.append(_question(table, problems, [question.name for question in questions]))
    return Assignment(
        document.get("title", Path(path.name).stem),
        tuple(questions),
        (path, *problems.files),
        document.get("student_column"),
        document.get("variant_column"),
        document.get("attempts"),
        doubts=tuple(_tried(path, tuple(questions))),
    )


def one_question(solved: Solved, column: str | None = None, target: str | None = None) -> Assignment:
    """A problem by itself, with no assignment file."""
    question = Question(name := column or DEFAULT_COLUMN, name, solved, target)
    (result,) = question.results
    return Assignment(solved.problem.title or result.name, (replace(question, points=_typed_points(question)),))


def _typed_points(question: Question) -> float:
    """As the problem's own text gives them, or else 1. The results of one part share its points equally."""
    solved, shares = question.solved, list[Fraction]()
    for part in solved.problem.wording.parts if solved else ():
        results = (each for place in part.goals for each in solved.solutions[place].results) if solved else ()
        own = [each for each in results if not part.names or each.name in part.names]
        if part.points is not None:
            shares += [part.points / len(own) for each in own if any(each is asked for asked in question.results)]
    return float(sum(shares)) if shares else 1


class _Problems:
    """Each is solved once, however many questions it has."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.files, self.known = folder, list[Source](), dict[str, Solved]()

    def solved(self, problem: str, answer: Sequence[str]) -> Solved:
        """One that asks nothing may still set the scene for an instructor's own `answer`."""
        if problem in self.known:
            return self.known[problem]
        text, folder = problem, self.folder
        if problem.lower().endswith(".sb") and "\n" not in problem:
            self.files.append(file := folder / problem)
            text, folder = read_text(file), file.parent if isinstance(file, Path) else folder
        try:
            read = read_problem(text, folder)
        except SymbayesError:
            with suppress(SymbayesError, IndexError):
                scene = read_problem(f"{text}\nfind {answer[0]}", folder)
                unasked = Part((), question=("Give your answer.",))  # or a paper would show the key
                return solve(replace(scene, wording=replace(scene.wording, parts=(unasked,))))
            raise
        return self.known.setdefault(problem, solve(read))


@contextmanager
def _at(path: Source, number: int | None = None) -> Iterator[None]:
    try:
        yield
    except SymbayesError as error:
        raise SymbayesError(f"{path}{f', question {number}' if number else ''}: {error}") from None


def _question(table: Mapping[str, Any], problems: _Problems, taken: Sequence[str]) -> Question:
    problem, name = table.get("problem", "").strip(), table.get("name") or table.get("column")
    if not problem and "answer" not in table:
        raise SymbayesError('Add problem = "...", with a .sb file or the problem itself, or your own answer = "...".')
    if not name:
        raise SymbayesError('Add column = "...", with the heading of its answers.')
    if name.casefold() in map(str.casefold, taken):
        raise SymbayesError(f'Another question is already named "{name}". Give this one its own name = "...".')
    if "target" in table and not problem:
        raise SymbayesError("target names a result of a problem, and this question has none. Remove it.")
    working, answer = table.get("working", False), _texts(table, "answer")
    for key in (key for key in ("answer", "tolerance", "follows") if working and key in table):
        raise SymbayesError(f"Working is checked line by line against its problem, so it takes no {key}.")
    question = Question(
        name,
        table.get("column") or name,
        problems.solved(problem, answer) if problem else None,
        table.get("target"),
        working=working,
        answer=answer,
        tolerance=Tolerance(*_amount(table["tolerance"], "tolerance")) if "tolerance" in table else None,
        credit=_credit(table.get("credit", {}), working),
        follows=_texts(table, "follows"),
    )
    points = float(table.get("points", _typed_points(question)))
    if not 0 <= points < float("inf"):
        raise SymbayesError(f"points must be 0 or more, not {points:g}.")
    return replace(question, points=int(points) if points.is_integer() else points)


def _texts(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    given = table.get(key, [])
    texts = tuple(str(each).strip() for each in (given if isinstance(given, list) else [given]))
    if key in table and not (texts and all(texts)):
        raise SymbayesError(f"{key} is empty. Fill it in, or remove it.")
    if isinstance(given, list) and not all(isinstance(each, str) for each in given):
        raise SymbayesError(f'A list in {key} holds text in quotes. For an interval, type answer = "[1.2, 3.4]".')
    return texts


def _amount(given: object, key: str) -> tuple[Fraction, bool]:
    """A number, and whether it was typed as a percentage."""
    if not (found := _AMOUNT.fullmatch(str(given).strip())):
        raise SymbayesError(f'{key} must be a number that is not negative, such as 0.5 or "50%", and not {given}.')
    return Fraction(found[1]) / (100 if found[2] else 1), bool(found[2])


def _credit(table: Mapping[str, object], working: bool) -> dict[str, float]:
    shares = {}
    for name, given in table.items():
        if name not in CREDITED:
            hint = did_you_mean(name, CREDITED)
            raise SymbayesError(f"credit: {name} is no named mistake.{hint} The names are {', '.join(CREDITED)}.")
        if name == WORKING and not working:
            raise SymbayesError("credit for working needs working = true.")
        shares[name] = float(_amount(given, f"credit for {name}")[0])
        if shares[name] > 1:
            raise SymbayesError(f"credit for {name} is a share of the points, from 0 to 1, and not {given}.")
    return shares


def _tried(path: Source, questions: tuple[Question, ...]) -> Iterator[str]:
    """Sets up every key, so that a fault shows before any marking. Gives the warnings."""
    known = [question.name for question in questions]
    for number, question in enumerate(questions, 1):
        for name in (name for name in question.follows if name not in known):
            with _at(path, number):
                raise SymbayesError(f"It follows {name}, but no question has that name.{did_you_mean(name, known)}")
    with _at(path):
        ordered = in_order(questions)
    keys: dict[str, AnswerKey] = {}
    for question in ordered:
        with _at(path, questions.index(question) + 1):
            keys[question.name] = key = AnswerKey(question, keys)
            yield from (f"{question.name}: {warning}" for warning in _warnings(key))


def _warnings(key: AnswerKey) -> Iterator[str]:
    question = key.question
    if question.tolerance and not key.is_numeric:
        raise SymbayesError(f"tolerance is for a number or an interval, and the answer here is {key.text}.")
    if question.follows and not key.can_follow:
        name = question.follows[0]
        how, name = ("", name) if can_stand_in_a_key(name) else (f"rename {name} as Q1 and ", "Q1")
        yield (
            f"symbayes cannot tell how it follows from {' and '.join(question.follows)}, so where both are wrong a "
            f'person must look. To say how, {how}add a key such as answer = "2*{name}".'
        )
    if key.own is None or builds_on(key.own, question.follows):
        return
    if key.verdict(Response(typed := question.answer[0])).status != "correct":
        raise SymbayesError(f'symbayes cannot compare answers with answer = "{typed}". Give a formula, number or law.')
    if question.solved and question.results and check(question.solved, typed, question.target).status == "incorrect":
        yield f"your answer, {typed}, is not the one that symbayes derives. Yours is used."


def _require_keys(table: object, keys: Mapping[str, Any]) -> None:
    if not isinstance(table, dict):
        raise SymbayesError("It must be a [[question]] table.")
    for key, value in table.items():
        if key not in keys:
            if key in _TOP_KEYS:
                raise SymbayesError(f"{key} is for the whole assignment. Move it above the first [[question]].")
            raise SymbayesError(f"unknown key {key}.{did_you_mean(key, keys)} The keys are {', '.join(keys)}.")
        kinds, described = keys[key]
        if type(value) not in kinds:
            raise SymbayesError(f"{key} must be {described}.")
