"""When two answers are the same answer: a code that never changes, and a looser likeness for grouping."""

import unicodedata
from base64 import b32encode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256

from symbayes.errors import SymbayesError
from symbayes.grading.decoration import is_blank, undecorated
from symbayes.model.problem import Problem
from symbayes.model.splitting import pieces_of
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Forks, Scope, read

_LONGEST_READ = 300  # longer answers are seldom equal, and are compared as text


def code_of(question: str, text: str, setting: Iterable[str]) -> str:
    """Names an answer to a question and, after the dash, the `setting` that its mark rests on.

    Decisions are stored under it, so it is made only from what people typed, and must stay the same in every release.
    """
    return f"{_digest((question, _tidied(text)))[:10]}-{_digest(map(_tidied, setting))[:6]}"


def without_setting(code: str) -> str:
    return code.partition("-")[0]


def statements_of(problem: Problem) -> str:
    """As typed, without the title, wording, points, comments and spaces, none of which changes a key."""
    spans = filter(None, (piece.formal for piece in pieces_of(problem.text)))
    return ";".join(filter(None, ("".join(problem.text[start:end].split()) for start, end in spans)))


def form_of(text: str, scope: Scope | None) -> tuple[bool, str]:
    """Equal for spellings of one formula with one reading, such as `1/λ` and `1 / lambda`. Words must match."""
    bare = undecorated(text)
    if scope and len(bare) <= _LONGEST_READ and "\n" not in bare:
        forks = Forks()
        with suppress(SymbayesError):
            tree = read(bare, replace(scope, closed=True, forks=forks))
            if not forks.met:
                return True, plain(tree)
    return False, "" if is_blank(bare) else _tidied(bare)


def _tidied(text: str) -> str:
    lines = unicodedata.normalize("NFC", text).splitlines()
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _digest(parts: Iterable[str]) -> str:
    return b32encode(sha256("\0".join(parts).encode(errors="replace")).digest()).decode().lower()
