"""What the page asks of the engine, and the solved problem that it is about."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any, TypeAlias

from symbayes.errors import SymbayesError
from symbayes.files import Upload, Uploads
from symbayes.model.read import read_problem
from symbayes.solving import Solved, solve
from symbayes.solving.data import with_numbers
from symbayes.solving.variants import variant

Reply: TypeAlias = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    """`page/protocol.d.ts` says which fields each job takes, and what it replies."""

    job: str = ""
    text: str = ""  # the problem
    files: dict[str, str] = field(default_factory=dict)  # by name, in base 64. No other file is ever read
    sheet: str = ""  # the name of the file with the data
    variant: str = ""
    detail: str = "normal"
    format: str = ""
    part: int = 0
    target: str = ""
    answer: str = ""
    working: bool = False  # the answer is lines of working
    answers: str = ""  # the name of a class's sheet
    assignment: str = ""  # the name of its file
    earlier: str = ""  # the name of a file of decisions
    column: str = ""  # the heading of the answers
    ids: str = ""  # the heading of the IDs that variants were drawn from
    decisions: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def read(cls, text: str) -> "Request":
        try:
            given = json.loads(text)
            request, usual = cls(**given), cls()
        except (ValueError, TypeError, RecursionError):
            names = ", ".join(each.name for each in fields(cls))
            raise SymbayesError(f"A request is a JSON object with some of the fields {names}.") from None
        for name, value in given.items():
            if type(value) is not (kind := type(getattr(usual, name))):
                raise SymbayesError(f"A request's {name} must be of the type {kind.__name__}.")
        return request

    def uploads(self) -> Uploads:
        try:
            return Uploads(tuple(Upload(name, b64decode(each, validate=True)) for name, each in self.files.items()))
        except (ValueError, TypeError):
            raise SymbayesError("A request's files must be in base 64.") from None

    def solved(self) -> Solved:
        return variant(solved_with(self.text, self.uploads(), self.sheet), self.variant or None)


@lru_cache(maxsize=16)
def solved_with(text: str, uploads: Uploads, sheet: str) -> Solved:
    return solve(with_numbers(read_problem(text, uploads), uploads / sheet if sheet else None, {}))


def encoded(content: str | bytes) -> str:
    """A file, as it travels to or from the page."""
    return b64encode(content.encode() if isinstance(content, str) else content).decode()
