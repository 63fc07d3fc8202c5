"""What the goals of one problem have worked out so far, so that a later one can recall it."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Notebook:
    def __init__(self) -> None:
        self._pages: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._pages:
            self._pages[key] = work()
        return self._pages[key]
