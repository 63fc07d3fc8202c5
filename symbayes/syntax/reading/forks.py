"""Places where a student's text has a second natural reading, as `e^-x/t` has."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple


class Fork(NamedTuple):
    text: str
    at: int
    advice: str  # what to type so that there is one reading


@dataclass(frozen=True, slots=True)
class Forks:
    """One way through a text: the likelier reading at each fork, except those `turned`. It notes the forks it meets."""

    turned: frozenset[Fork] = frozenset()
    met: list[Fork] = field(default_factory=list)

    def turns(self, text: str, at: int, advice: str) -> bool:
        """Whether to take the less likely reading here."""
        if (fork := Fork(text, at, advice)) not in self.met:
            self.met.append(fork)
        return fork in self.turned

    def others(self) -> Iterator["Forks"]:
        """Every other way through the forks that were met, with the fewest turns first."""
        for size in range(1, len(self.met) + 1):
            yield from (Forks(frozenset(turned)) for turned in combinations(self.met, size))
