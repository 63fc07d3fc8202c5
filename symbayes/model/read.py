"""From text to a Problem."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from symbayes.errors import LimitError, SymbayesError, TextError
from symbayes.files import Folder
from symbayes.limits import LIMITS, within
from symbayes.model.contents import Contents
from symbayes.model.naming import scope_of
from symbayes.model.parts import wording_of
from symbayes.model.plates import estimates_tables, has_plates, plate_problem, table_problem
from symbayes.model.problem import Problem
from symbayes.model.splitting import Piece, pieces_of
from symbayes.model.statements import Reading, Statement
from symbayes.model.statements.variations import SHOWN
from symbayes.model.variants.variation import with_variation
from symbayes.model.views import whole_problem


def read_problem(text: str, folder: Folder | None = None) -> Problem:
    """`folder` is where `load` looks for files."""
    LIMITS.require("characters", len(text), "The problem's text is too long")
    try:
        return within(LIMITS.seconds, partial(_read, text, folder))
    except TimeoutError:
        raise LIMITS.refuse("seconds", "The problem takes too long to read") from None
    except RecursionError:
        raise LimitError(
            "The problem is too deep to read. Keep a table, a list of cases or a chain of definitions to 200 entries."
        ) from None


def _read(text: str, folder: Folder | None) -> Problem:
    pieces = list(pieces_of(text))
    titles = [piece.words for piece in pieces if piece.kind == "title" and piece.words]
    if len({text[start:end].strip() for start, end in titles}) > 1:
        raise TextError("a problem has one title. Keep each problem in its own file.", text, titles[-1].start)
    title = text[titles[0].start : titles[0].end].strip() if titles else ""
    reading, formal = Reading(), _without_wording(text, pieces)
    try:
        for span in filter(None, (piece.formal for piece in pieces)):
            reading.add(formal, *span)
        if not reading.statements:
            but = " but for its title" if titles else " but for its text" * any(piece.words for piece in pieces)
            raise SymbayesError(f"The problem is empty{but}. Try: x[i] ~ Normal(mu, sigma^2)")
        problem = with_variation(reading.statements, partial(_problem, formal, title or None, reading, folder), formal)
    except TextError as error:
        raise (TextError(error.cause, text, error.position) if error.text == formal else error) from None
    return replace(problem, text=text, wording=wording_of(text, pieces, reading.statements, problem))


def _without_wording(text: str, pieces: Iterable[Piece]) -> str:
    """With blanks for the words, so that they cannot sway how a formula is read, and every place is kept."""
    letters = list(text)
    for start, end in filter(None, (piece.words for piece in pieces)):
        letters[start:end] = re.sub(".", " ", text[start:end])
    return "".join(letters)


def _problem(text: str, title: str | None, reading: Reading, folder: Folder | None, typed: list[Statement]) -> Problem:
    statements = [each for each in typed if each.kind != "vary"]
    if reading.has_matrices:
        from symbayes.model.matrices import matrix_problem

        return matrix_problem(text, title, statements)
    if estimates_tables(statements):
        return table_problem(text, title, statements)
    if has_plates(statements):
        return plate_problem(text, title, statements)
    # Of `vary`, only which names will have data bears on the problem's meaning.
    shown = (each for each in typed if each.kind == "vary" and each.typed == SHOWN)
    statements += (replace(each, nodes=each.nodes[:1]) for each in shown)
    return whole_problem(
        Contents(text, title, scope_of(statements, reading.asides, text), statements, folder or Path())
    )
