"""Fields that are worked out only if they are read."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Deferred(Generic[T]):
    """A field that may be given as a function, which is called when the field is first read."""

    def __init__(self, default: T) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: object, given: T | Callable[[], T]) -> None:
        vars(instance)[self.name] = given

    def __get__(self, instance: object, owner: type) -> T:
        if instance is None:
            return self.default
        if callable(given := vars(instance)[self.name]):
            given = vars(instance)[self.name] = given()
        return given
