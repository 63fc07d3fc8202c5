"""Cuts a problem's text into statements, and sets apart what is for the reader: titles, text, wording, points."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from symbayes.errors import TextError

_TITLE = re.compile(
    r'[ \t]*title\b(?![ \t]*(?:[~|\[]|in\b))[ \t:=]*(?:"([^"\n]*)"(?=[ \t\r]*(?:[;\n#]|$))|((?:[^;\n#]|#\d)*))', re.I
)
_TEXT = re.compile(r'[ \t]*text[ \t:]*(?=["“])(?:"([^"]*)"|“([^”]*)”)?', re.I)
_END = re.compile(r"[ \t\r]*(?:[;\n#.]|$)")
_PIECE = re.compile(
    r'"[^"\n]*"|“[^“”\n]*”|\\[{}]|\\.|#[^\n]*|[\n;(\[{)\]}]'
    r"|(?<!\.)(?<!i\.i\.d)(?<!\bs\.t)(?<!w\.r\.t)(?<!\\right)\.(?=\s|$)"
)
# After a sign or a keyword, a quotation is a value or a file's name.
_WORDING = re.compile(r"""(?<=[^\s=<>≠,~(\[{:"'])(?<!\b(?:load|then|else))\s*(?:"([^"\n]*)"|“([^“”\n]*)”)\s*$""", re.I)
# Only after a whole goal: `E[2*points]` and `P(Fail | Mark)` are formulas.
_POINTS = re.compile(
    r"""(?:(?<=["”)\]])|(?<=[\w!'}?])\s)\s*(?:\[|\((?=\s*\d))\s*([-\w.,/]+?)(?:\s+|(?<=\d))(point|pt|mark)s?\.?\s*[\])]\s*$""",
    re.I,
)


class Span(NamedTuple):
    start: int
    end: int


class Piece(NamedTuple):
    """A title, a text or a statement. Only a statement has a `formal` part, and it alone can have `points`."""

    kind: str
    whole: Span
    formal: Span | None = None
    words: Span | None = None
    points: Span | None = None
    unit: str = "point"


def pieces_of(text: str) -> Iterator[Piece]:
    """Open brackets carry a statement over a line break."""
    start = at = depth = 0
    while True:
        if at == start and (prose := _title(text, at) or _text(text, at)):
            yield prose
            start = at = prose.whole.end
        piece = _PIECE.search(text, at)
        if piece is None or (piece[0][0] in "\n;#." and not depth):
            end = piece.start() if piece else len(text)
            if text[start:end].strip():
                yield _statement(text, start, end)
            if piece is None:
                return
            start = piece.end()
        elif len(piece[0].lstrip("\\")) == 1:
            depth = max(0, depth + (piece[0][-1] in "([{") - (piece[0][-1] in ")]}"))
        at = piece.end()


def _title(text: str, at: int) -> Piece | None:
    found = _TITLE.match(text, at)
    return found and Piece("title", Span(*found.span()), words=_quoted(found))


def _text(text: str, at: int) -> Piece | None:
    found = _TEXT.match(text, at)
    if found and not found.lastindex:
        raise TextError('this quotation is never closed. Add ".', text, found.end())
    if found and not _END.match(text, found.end()):
        advice = "Start a new line here or, for a quotation within the text, use ‘single’ or “curly” quotes."
        raise TextError(f"the text has ended. {advice}", text, found.end())
    return found and Piece("text", Span(*found.span()), words=_quoted(found))


def _statement(text: str, start: int, end: int) -> Piece:
    piece = Piece("statement", Span(start, end))
    for _ in range(2):  # in either order
        if not piece.points and (found := _POINTS.search(text, start, end)) and found[1]:
            unit = "mark" if found[2].lower() == "mark" else "point"
            piece, end = piece._replace(points=Span(*found.span(1)), unit=unit), found.start()
        elif not piece.words and (found := _WORDING.search(text, start, end)) and text[start : found.start()].strip():
            piece, end = piece._replace(words=_quoted(found)), found.start()
    return piece._replace(formal=Span(start, end))


def _quoted(found: re.Match[str]) -> Span:
    return Span(*found.span(found.lastindex or 0))
