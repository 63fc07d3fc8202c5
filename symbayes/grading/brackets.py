"""The brackets of a text that is yet to be read."""

import re
from itertools import accumulate


def depths_in(text: str) -> list[int]:
    """How many brackets are open before each character, and at the end."""
    return [0, *accumulate((each in "([{") - (each in ")]}") for each in text)]


def closing(text: str, start: int) -> int | None:
    """Where the bracket at `start` is closed."""
    return next((start + place for place, depth in enumerate(depths_in(text[start:])[1:]) if not depth), None)


def split(mark: re.Pattern[str], text: str) -> list[str]:
    """At each mark outside brackets."""
    depths = depths_in(text)
    cuts = [0, *(end for found in mark.finditer(text) if not depths[found.start()] for end in found.span()), len(text)]
    return [text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]
