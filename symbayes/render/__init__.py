"""Solved problems as documents. One outline is built from the records, and each format prints that outline."""

import json
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from symbayes.errors import SymbayesError
from symbayes.render.composing import Detail, Options, compose
from symbayes.render.records import to_dict
from symbayes.solving import Solved

__all__ = ["FORMATS", "Detail", "Options", "document", "notebook", "to_dict"]

_WRITERS = {"text": "text", "tex": "tex", "md": "markdown", "html": "html", "pdf": "pdf"}
FORMATS = (*_WRITERS, "json")


def document(
    solved: Sequence[Solved],
    format: str,
    *,
    fragment: bool = False,
    colour: bool = False,
    width: int | None = None,
    **choices: Any,
) -> str | bytes:
    """Several problems make a book. The `choices` are the fields of `Options`.

    A `fragment` of LaTeX or HTML is the part to paste into a page of one's own. `colour` and `width` are for text.
    """
    if format not in FORMATS:
        raise SymbayesError(f"There is no format {format!r}. The formats are {', '.join(FORMATS)}.")
    options = Options(**choices)
    if format == "json":
        if options != Options(options.detail):
            raise SymbayesError("JSON holds whole problems, with no part, title, course or date of your choice.")
        records = [to_dict(each, options.detail) for each in solved]
        return json.dumps(records[0] if len(records) == 1 else records, indent=2, ensure_ascii=False) + "\n"
    writer = import_module(f"{__name__}.{_WRITERS[format]}")
    book = compose(solved, options)
    if format == "text":
        return writer.write(book, width, colour)
    return writer.fragment(book) if fragment and format in ("tex", "html") else writer.write(book)


def notebook(solved: Solved) -> dict[str, str]:
    """A MIME bundle. Jupyter typesets the maths in the Markdown itself, so this needs no extra."""
    return {"text/markdown": str(document([solved], "md")), "text/plain": str(document([solved], "text"))}
