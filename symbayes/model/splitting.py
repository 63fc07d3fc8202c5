"""Cuts a problem's text into statements."""

import re
from collections.abc import Iterator

_TITLE = re.compile(
    r'[ \t]*title\b(?![ \t]*(?:[~|\[]|in\b))[ \t:=]*(?:"([^"\n]*)"(?=[ \t\r]*(?:[;\n#]|$))|((?:[^;\n#]|#\d)*))', re.I
)
_PIECE = re.compile(
    r'"[^"\n]*"|\\[{}]|\\.|#[^\n]*|[\n;(\[{)\]}]|(?<!\.)(?<!i\.i\.d)(?<!\bs\.t)(?<!w\.r\.t)(?<!\\right)\.(?=\s|$)'
)


def statements_of(text: str) -> Iterator[tuple[int, int] | str]:
    """Each statement's start and end, or for a title its text. Open brackets carry a statement over a line break."""
    start = at = depth = 0
    while True:
        if at == start and (title := _TITLE.match(text, at)):
            yield (title[2] if title[1] is None else title[1]).strip()
            start = at = title.end()
        piece = _PIECE.search(text, at)
        if piece is None or (piece[0][0] in "\n;#." and not depth):
            end = piece.start() if piece else len(text)
            if text[start:end].strip():
                yield start, end
            if piece is None:
                return
            start = piece.end()
        elif len(piece[0].lstrip("\\")) == 1:
            depth = max(0, depth + (piece[0][-1] in "([{") - (piece[0][-1] in ")]}"))
        at = piece.end()
