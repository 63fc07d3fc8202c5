"""What the reader knows of a problem's names."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from symbayes.syntax.matrices import Shape
from symbayes.syntax.reading.forks import Forks
from symbayes.syntax.tree import IndexRange, Node


@dataclass(frozen=True, slots=True)
class Scope:
    names: tuple[str, ...] = ()  # in order of first appearance; samples, sizes, events and values included
    samples: Mapping[str, IndexRange] = field(default_factory=dict)  # every indexed name
    axes: Mapping[str, tuple[IndexRange, ...]] = field(default_factory=dict)  # of each of those, in a plate model
    plates: tuple[IndexRange, ...] = ()  # what each index letter runs over there, where no sum says
    shapes: Mapping[str, Shape] | None = None  # of each name, in a problem that has vectors or matrices
    held: frozenset[str] = frozenset()  # the indices of the result that is read, which a bare sum leaves alone
    counts: frozenset[str] = frozenset()  # capitals that the problem only writes in bars; the tree has them bare
    unsigned: frozenset[str] = frozenset()  # names known not to be negative, so that a student's |T| is T
    squares: frozenset[str] = frozenset()  # names such as sigma whose square is the parameter: σ̂² is hat(σ²)
    variables: frozenset[str] = frozenset()  # single random variables, of which mean(X) is E[X]
    raised: frozenset[str] = frozenset()  # samples whose index the problem writes above, as in x^(i)
    points: frozenset[str] = frozenset()  # letters that the density of a `Law` may be in, which data may give
    families: Mapping[str, str] = field(default_factory=dict)  # each family's name, by its lower-case spellings
    labels: frozenset[str] = frozenset()  # L and ell in working; with them come derivatives and `+ const`
    base: Node | None = None  # in which the goal measures information, and so a student's H(X) does
    closed: bool = False  # a student's text: words split into the names above, and any other word is an error
    is_working: bool = False  # a line of working, where `k/1-p` may have lost its brackets
    forks: Forks | None = None  # which reading of a student's text is wanted; by default, the likeliest

    def turns(self, text: str, at: int, advice: str) -> bool:
        """Whether to take the less likely of two readings at this place."""
        return self.forks is not None and self.forks.turns(text, at, advice)
