"""Engines see a count as the plain name T. This puts back the bars that the user wrote: |T|."""

from typing import TypeVar

from symbayes.syntax.records import with_formulas
from symbayes.syntax.tree import Alias, Name, Node, call
from symbayes.syntax.walk import substitute

T = TypeVar("T")


def with_counts_in_bars(record: T, counts: frozenset[str]) -> T:
    if not counts:
        return record
    in_bars: dict[Node, Node] = {Name(name): Alias(call("abs", Name(name)), Name(name)) for name in counts}
    return with_formulas(record, lambda formula: substitute(formula, in_bars))
