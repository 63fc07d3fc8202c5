"""The paths between two sets of variables, and where each is blocked."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from symbayes.model.symbols import ancestors

Path: TypeAlias = tuple[str, ...]
_MOST_STEPS = 5000  # in listing paths


class Paths:
    """Between the `sources` and the `targets`, when the values of the `given` are known. No two of these overlap."""

    def __init__(
        self, parents: Mapping[str, Sequence[str]], sources: Sequence[str], targets: Sequence[str], given: Sequence[str]
    ) -> None:
        self.parents, self.sources, self.targets, self.given = parents, sources, targets, given
        self.children: dict[str, list[str]] = {name: [] for name in parents}
        for name, own in parents.items():
            for parent in own:
                self.children[parent].append(name)
        self.openers = ancestors(given, parents.__getitem__)  # the colliders that let a path through

    @cached_property
    def neighbours(self) -> dict[str, list[str]]:
        """Without the dead ends, which no path enters."""
        found = {name: [*own, *self.children[name]] for name, own in self.parents.items()}
        waiting, ends = list(found), {*self.sources, *self.targets}
        while waiting:
            if (name := waiting.pop()) in found and name not in ends and len(found[name]) < 2:
                for other in found.pop(name):
                    found[other].remove(name)
                    waiting.append(other)
        return found

    def is_collider(self, before: str, name: str, after: str) -> bool:
        return before in self.parents[name] and after in self.parents[name]

    def is_blocked(self, before: str, name: str, after: str) -> bool:
        return name not in self.openers if self.is_collider(before, name, after) else name in self.given

    def triples(self, path: Path) -> Iterator[Path]:
        return zip(path, path[1:], path[2:], strict=False)

    @cached_property
    def _search(self) -> tuple[Path | None, list[Path]]:
        """Breadth first along whatever is open, so that the first walk to reach a target is a path."""
        came: dict[Path, Path | None] = {(name, each): None for name in self.sources for each in self.neighbours[name]}
        waiting, stops = deque(came), list[Path]()
        while waiting:
            before, name = link = waiting.popleft()
            if name in self.targets:
                backwards = [name, before]
                while earlier := came[link]:
                    backwards.append((link := earlier)[0])
                return tuple(reversed(backwards)), []
            for after in self.neighbours[name] if name not in self.sources else ():
                if after == before or after in self.sources:
                    continue
                if self.is_blocked(before, name, after):
                    stops.append((before, name, after))
                elif (name, after) not in came:
                    came[name, after] = link
                    waiting.append((name, after))
        return None, stops

    @property
    def open(self) -> Path | None:
        """A shortest path that is not blocked."""
        return self._search[0]

    @property
    def stops(self) -> list[Path]:
        """Where none is open: three variables in a row, for each place at which a path is first blocked."""
        return self._search[1]

    def every(self, most: int) -> list[Path] | None:
        """Shortest first, or None if there are more than `most`."""
        found: list[Path] = []
        waiting = deque[Path]((name,) for name in self.sources)
        for _ in range(_MOST_STEPS):
            if not waiting:
                return found if len(found) <= most else None
            if (path := waiting.popleft())[-1] in self.targets:
                found.append(path)
            else:
                waiting += ((*path, each) for each in self.neighbours[path[-1]] if each not in (*path, *self.sources))
        return None

    def descent(self, collider: str) -> Path:
        """A shortest way down from an open collider to something that is given."""
        waiting, seen = deque[Path]([(collider,)]), {collider}
        while (path := waiting.popleft())[-1] not in self.given:
            below = [each for each in self.children[path[-1]] if each in self.openers and each not in seen]
            seen.update(below)
            waiting += ((*path, each) for each in below)
        return path

    def arrows(self, path: Path) -> list[tuple[str, str]]:
        """Those that keep an open path open: its own, and the ones down from each collider."""
        own = [(a, b) if a in self.parents[b] else (b, a) for a, b in pairwise(path)]
        colliders = (triple[1] for triple in self.triples(path) if self.is_collider(*triple))
        return [*own, *(arrow for each in colliders for arrow in pairwise(self.descent(each)))]
