"""Sentences with formulas in them. The strings are always text, never markup."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeAlias

from symbayes.syntax.tree import Node

Prose: TypeAlias = tuple[str | Node, ...]
Phrase: TypeAlias = str | Node | Prose


def say(template: str, *fillers: Phrase) -> Prose:
    """`say("Differentiate in {}.", theta)`. Users' text belongs among the fillers, never in the template."""
    pieces = template.split("{}")
    assert len(pieces) == len(fillers) + 1, template
    pairs = zip_longest(pieces, fillers, fillvalue="")
    return tuple(part for pair in pairs for phrase in pair for part in _parts(phrase) if part != "")


def listed(phrases: Iterable[Phrase], last: str = "and") -> Prose:
    """`a, b and c`."""
    items = list(phrases)
    return say(f" {last} ".join(filter(None, (", ".join(["{}"] * (len(items) - 1)), "{}" * bool(items)))), *items)


def _parts(phrase: Phrase) -> Prose:
    return phrase if isinstance(phrase, tuple) else (phrase,)
