"""Reads a problem's wording, and ties each part to the goals that its statement became."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from symbayes.errors import TextError
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.problem import Estimate, Find, Goal, Plot, Problem, Prove
from symbayes.model.splitting import Piece, Span
from symbayes.model.statements import GOALS, Statement
from symbayes.model.wording import Part, Wording
from symbayes.syntax.prose import Prose
from symbayes.syntax.reading import Scope
from symbayes.syntax.reading.prose import read_prose

_NUMBER = re.compile(r"\d{1,6}(?:\.\d{1,6})?|\.\d{1,6}|\d{1,6}/[1-9]\d{0,5}")
_PARAGRAPH = re.compile(r"\S(?:(?!\n\s*\n).)*", re.DOTALL)


def wording_of(text: str, pieces: Sequence[Piece], statements: Sequence[Statement], problem: Problem) -> Wording:
    scope = replace(problem.scope, families=SPELLINGS | dict(problem.scope.families))
    goals = [each for each in statements if each.kind in GOALS]
    title: Prose = ()
    parts: list[Part] = []
    paragraphs: dict[int, tuple[Prose, ...]] = {}
    for piece in pieces:
        if piece.formal:
            own = [each for each in goals if piece.whole.start <= each.at < piece.whole.end]
            asked = [part for each in own for part in _asked_by(each, goals, problem)]
            if piece.words or piece.points:
                parts.append(_worded(text, piece, asked, scope))
            else:
                for part in asked:
                    _add(part, parts)
        elif piece.words and piece.kind == "title":
            title = read_prose(text, *piece.words, scope)
        elif piece.words:
            found = (read_prose(text, *each.span(), scope) for each in _PARAGRAPH.finditer(text, *piece.words))
            paragraphs[len(parts)] = (*paragraphs.get(len(parts), ()), *found)
    # A model with no `estimate` has that goal all the same, and it comes first.
    implied = [Part((k,)) for k in range(len(problem.goals)) if all(k not in part.goals for part in parts)]
    placed = {place + len(implied) * bool(place): own for place, own in paragraphs.items()}
    return Wording(title, (*implied, *parts), placed)


def _add(part: Part, parts: list[Part]) -> None:
    """Statements with no wording of their own share a part if they share a goal."""
    for place, earlier in enumerate(parts):
        if earlier.goals == part.goals and not earlier.question and earlier.points is None:
            names = dict.fromkeys((*earlier.names, *part.names)) if earlier.names and part.names else ()
            parts[place] = replace(earlier, names=tuple(names))
            return
    parts.append(part)


def _worded(text: str, piece: Piece, asked: Sequence[Part], scope: Scope) -> Part:
    if not asked:
        advice = 'as in find E[X] "Find the mean." [2 points]. Other words go in a statement text "..."'
        at = min(each.start for each in (piece.words, piece.points) if each)
        raise TextError(f"wording and points follow a goal, {advice}.", text, at - 1)
    return Part(
        tuple(dict.fromkeys(place for part in asked for place in part.goals)),
        asked[0].names,
        read_prose(text, *piece.words, scope) if piece.words else (),
        _points(text, piece.points) if piece.points else None,
        piece.unit,
    )


def _points(text: str, span: Span) -> Fraction:
    if not _NUMBER.fullmatch(text, *span):
        raise TextError("points are a number that is not negative, as in [3 points] or [0.5 points].", text, span.start)
    return Fraction(text[span.start : span.end])


def _asked_by(statement: Statement, statements: Sequence[Statement], problem: Problem) -> Iterator[Part]:
    """The goal that a statement became or was merged into, if there is one."""
    goals = problem.goals
    if statement.kind in ("find", "prove"):
        entries = {statement.typed, *(each.typed for each in problem.contents.goals if each.at == statement.at)}
        named = (k for k, goal in enumerate(goals) if isinstance(goal, Find | Prove) and goal.name in entries)
        yield from (Part((place,)) for place in named)
    elif statement.kind == "plot":
        plots = [place for place, goal in enumerate(goals) if isinstance(goal, Plot)]
        typed = list(dict.fromkeys(each.typed for each in statements if each.kind == "plot"))
        yield from (Part((place,)) for place in plots[min(typed.index(statement.typed), len(plots) - 1) :][:1])
    elif (place := _estimate_of(statement, goals)) is not None:
        merged = (each for each in statements if each.kind == statement.kind and _estimate_of(each, goals) == place)
        targets, goal = list(dict.fromkeys(node for each in merged for node in each.nodes)), goals[place]
        names = goal.names if isinstance(goal, Estimate) and len(goal.names) == len(targets) else ()
        own = tuple(name for name, target in zip(names, targets, strict=False) if target in statement.nodes)
        yield Part((place,), own if own != names else ())


def _estimate_of(statement: Statement, goals: Sequence[Goal]) -> int | None:
    places = {goal.method: place for place, goal in enumerate(goals) if isinstance(goal, Estimate)}
    return next(
        (places[each] for each in (statement.typed, statement.kind, "MAP", "MLE", *places) if each in places), None
    )
