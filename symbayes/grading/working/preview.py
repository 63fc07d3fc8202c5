"""How each line of working is read, with no verdict on any."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from symbayes.grading.answers.key import Key, key_for
from symbayes.grading.verdict import Verdict
from symbayes.grading.working.checking import explained, past_limit
from symbayes.grading.working.lines import WrittenLine, lines_in
from symbayes.grading.working.statements import Reader
from symbayes.solving import Solved
from symbayes.syntax.reading import Forks
from symbayes.syntax.tree import Node

if TYPE_CHECKING:
    from symbayes.grading.working.matrices import reading as matrices


def readings(solved: Solved, typed: Sequence[str], target: str | None) -> list[tuple[int, Node | str | None]]:
    """Each line's number with its formula, or with why it has none. Words and definitions are read as None."""
    if refusal := past_limit(solved, typed):
        return [] if refusal.missing else [(1, refusal.feedback)]
    key = key_for(solved, target)
    reader = _in_matrices(key) if key.is_in_matrices else Reader(key)
    nouns = reader.glossary.shorthand.nouns if isinstance(reader, Reader) else ()

    def formula_in(line: WrittenLine) -> Node | None:
        if isinstance(reader, Reader):
            statement = reader.statement(line)
            return statement.read if statement else None
        return reader.read if list(reader.chains(line, Forks())) else None

    def reading(line: WrittenLine) -> Node | str | None:
        found = None if line.is_in_words else explained("It", partial(formula_in, line))
        return found.feedback if isinstance(found, Verdict) else found

    return [(line.number, reading(line)) for line in lines_in(typed, key, nouns)]


def _in_matrices(key: Key) -> "matrices.Reader":
    from symbayes.grading.answers.matrices.key import MatrixKey
    from symbayes.grading.working.matrices import reading

    assert isinstance(key, MatrixKey)
    return reading.Reader.of(key)
