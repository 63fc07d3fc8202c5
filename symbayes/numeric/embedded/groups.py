"""Arrays that are indexed as the model indexes them, and the observations of each group."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, reduce
from itertools import count, product
from typing import Any

import numpy as np

from symbayes.numeric.embedded.checks import ConditionError, DataError

_MOST_CELLS = 10**8  # of one table of results


class GroupError(ConditionError):
    """A result does not exist on these data. `status` is "not-unique", "no-maximum" or "undefined"."""

    def __init__(self, status: str, words: str) -> None:
        super().__init__(words)
        self.status = status


class _Array:
    """Each axis starts where the model's does. Rows of unequal length lie end to end, with their `starts`."""

    def __init__(self, name: str, values: Any, lows: Sequence[int], starts: Any = None) -> None:
        self.name, self.values, self.lows, self.starts = name, values, lows, starts

    def _places(self, indices: Any) -> tuple[Any, ...]:
        indices = indices if isinstance(indices, tuple) else (indices,)
        places = tuple(_from(low, at) for at, low in zip(indices, self.lows, strict=True))
        for axis, place in enumerate(places):
            size = self.values.shape[axis] if self.starts is None else np.diff(self.starts).size if not axis else np.inf
            if not np.ndim(place) and not 0 <= place < size:
                raise DataError(f"{self.name} has no element with the index {indices[axis]}")
        return places if self.starts is None else (self.starts[places[0]] + places[1],)

    def __getitem__(self, indices: Any) -> Any:
        first, *rest = self._places(indices)
        if rest and np.ndim(first) and not any(map(np.ndim, rest)):
            return self.values[(slice(None), *rest)].take(first)
        return self.values[(first, *rest)]

    def __setitem__(self, indices: Any, values: Any) -> None:
        self.values[self._places(indices)] = values

    def end(self, axis: int) -> Any:
        """The last index. For rows of unequal length there is one for each row."""
        if self.starts is None:
            return self.lows[axis] + self.values.shape[axis] - 1
        return self.lows[axis] - 1 + (np.diff(self.starts) if axis else len(self.starts) - 1)


def _from(low: int, index: Any) -> Any:
    return (np.asarray(index) - low).astype(np.intp, copy=False)[()]


def _array(name: str, given: Any, lows: Sequence[int], words: Sequence[Any] = (), is_ragged: bool = False) -> _Array:
    """`words` has the labels of each axis that has text for them. The data are then a mapping along that axis."""
    given, starts = _in_order(name, given, words), None
    try:
        if is_ragged:
            rows = [np.asarray(row, float) for row in given]
            given, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        values = np.asarray(np.ma.filled(given.astype(float), np.nan) if np.ma.isMaskedArray(given) else given)
        values = (
            values
            if values.dtype.kind in "biuf"
            else values.astype(float, casting="unsafe" if values.dtype.kind in "OU" else "safe")
        )
    except (TypeError, ValueError) as error:
        raise DataError(_why_no_array(name, given, error)) from None
    if values.ndim != len(lows) - is_ragged:
        raise DataError(
            f"{name} has {len(lows)} {'indices' if lows[1:] else 'index'}, but its data have the shape {values.shape}"
        )
    if not values.size:
        raise DataError(f"{name} is empty")
    found = _Array(name, values, lows, starts)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise DataError(f"{_element(found, ~np.isfinite(values))} is missing, or is not a finite number")
    return found


def _in_order(name: str, given: Any, words: Sequence[Any]) -> Any:
    if not any(words):
        return given
    if words[0] and not (hasattr(given, "keys") and set(map(str, given.keys())) >= set(words[0])):
        raise DataError(f"the labels are text, so give {name} as a mapping with the keys {', '.join(words[0][:9])}")
    return [_in_order(name, each, words[1:]) for each in ([given[word] for word in words[0]] if words[0] else given)]


def _why_no_array(name: str, given: Any, error: Exception) -> str:
    rows = (
        [len(row) for row in given if hasattr(row, "__len__") and not isinstance(row, str)]
        if hasattr(given, "__len__")
        else []
    )
    for place, size in enumerate(rows):
        if size != rows[0]:
            return (
                f"row {place + 1} of {name} has {size} values, and row 1 has {rows[0]}. For unequal rows, type 1..m[k]"
            )
    return f"{name} must be made of real numbers: {error}"


def _element(array: _Array, is_meant: Any) -> str:
    """The first that is meant, as the model writes it."""
    place = np.argwhere(is_meant)[0]
    if array.starts is not None:
        row = np.searchsorted(array.starts, place[0], "right") - 1
        place = np.array([row, place[0] - array.starts[row]])
    return f"{array.name}[{', '.join(map(str, place + array.lows))}]"


def _coded(labels: dict[str, Any], low: int) -> tuple[Any, ...]:
    """The labels as whole numbers from `low`, and then the words in that order, if they are text."""
    arrays = [
        np.asarray(each) if not isinstance(each, list | tuple) or np.ndim(each[:1]) < 2 else None
        for each in labels.values()
    ]
    words = [
        each
        for each in arrays
        if each is not None and each.dtype.kind in "UO" and any(isinstance(cell, str) for cell in each.flat)
    ]
    if not words:
        return (*labels.values(), None)
    for name, given in labels.items():
        cells = np.asarray(given, object).flat
        if (
            place := next((k for k, cell in enumerate(cells) if not isinstance(cell, str) or not cell.strip()), None)
        ) is not None:
            raise DataError(f"the labels are text, but value {place + 1} of {name} is missing or is a number")
    texts = [np.char.strip(each.astype(str)) for each in words]
    known = np.unique(np.concatenate([np.unique(each) for each in texts]))
    return (*(low + np.searchsorted(known, each) for each in texts), known.tolist())


def _by_words(name: str, given: Any, words: Sequence[str]) -> Any:
    """The place of each value among the stated ones, counted from 1, whatever its letter case."""
    cells, places = np.unique(np.asarray(given).astype(str), return_inverse=True)
    known = {word.lower(): place for place, word in enumerate(words, 1)} | dict(zip(words, count(1), strict=False))
    found = [known.get(cell.strip(), known.get(cell.strip().lower().removesuffix(".0"), 0)) for cell in cells.tolist()]
    if not all(found):
        row = np.flatnonzero(places == found.index(0))[0] + 1
        raise DataError(f"{name}[{row}] is {cells[found.index(0)].item()!r}, which is none of {', '.join(words)}")
    return np.array(found, int)[places]


def _extent(name: str, given: Any, ends: dict[str, Any], labels: Sequence[_Array] = ()) -> Any:
    """Where a range ends: as it is given, as the arrays along it say, or else at the greatest label."""
    ends = ends if given is None else {f"the value of {name}": np.asarray(given, float)[()], **ends}
    if not ends and not labels:
        raise DataError(f"the data have no value for {name}")
    (source, end), *others = ends.items() or [("", max(np.floor(each.values.max()) for each in labels))]
    for other, theirs in others:
        if not np.array_equal(end, theirs):
            raise DataError(f"by {source}, {name} is {end}, but by {other} it is {theirs}")
    if np.any(np.mod(end, 1)) or not np.all(np.isfinite(end)) or np.any(end > _MOST_CELLS):
        raise DataError(f"{name} must be a whole number of at most {_MOST_CELLS:,}, and is {end}")
    return np.asarray(end, np.intp) if np.ndim(end) else int(end)


def _require_labels(labels: _Array, low: int, high: int) -> None:
    values = labels.values
    if values.min() < low or values.max() > high or (values.dtype.kind == "f" and (values != np.floor(values)).any()):
        is_bad = (values < low) | (values > high) | (values != np.floor(values))
        raise DataError(f"{_element(labels, is_bad)} is {values[is_bad][0]:g}, which is not in {low}..{high}")


def _table(name: str, *ranges: tuple[int, int]) -> _Array:
    shape = [max(high - low + 1, 0) for low, high in ranges]
    if np.prod(shape, dtype=float) > _MOST_CELLS:
        raise DataError(f"{name} would have more than {_MOST_CELLS:,} elements")
    return _Array(name, np.zeros(shape), [low for low, _ in ranges])


def _extended(indices: tuple[Any, ...], low: Any, high: Any) -> tuple[Any, ...]:
    """All the rows of nested ranges: each row so far, once for each value of one more index."""
    if not indices:
        return (np.arange(low, high + 1),)
    sizes = np.broadcast_to(np.maximum(high - low + 1, 0), len(indices[0])).astype(np.intp)
    inner = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes - low, sizes).astype(np.intp)
    return (*(np.repeat(each, sizes) for each in indices), inner)


def _cell_of(labels: Sequence[tuple[Any, int, int]]) -> tuple[Any, list[int]]:
    """The place of each row's labels in a table over their ranges, and that table's shape."""
    shape = [high - low + 1 for _, low, high in labels]
    return np.ravel_multi_index([_from(low, each) for each, low, _ in labels], shape), shape


def _counts(*labels: tuple[Any, int, int]) -> Any:
    cells, shape = _cell_of(labels)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def _split(indices: tuple[Any, ...], *labels: tuple[Any, int, int]) -> Callable[..., tuple[Any, ...]]:
    """A function from the values of the labels to the rows that have them, after one sort."""
    cells, shape = _cell_of(labels)
    order = np.argsort(cells.astype(np.min_scalar_type(np.prod(shape))), kind="stable")
    starts = np.cumsum([0, *np.bincount(cells, minlength=np.prod(shape))])

    def rows(*values: int) -> tuple[Any, ...]:
        cell = np.ravel_multi_index([each - low for each, (_, low, _) in zip(values, labels, strict=True)], shape)
        return tuple(each[order[starts[cell] : starts[cell + 1]]] for each in indices)

    return cache(rows)


def _cells(*ranges: tuple[int, int]) -> Iterator[tuple[int, ...]]:
    return product(*(range(low, high + 1) for low, high in ranges))


@contextmanager
def _group(*indices: tuple[str, int, int, Any]) -> Iterator[None]:
    """Names the group in any error. Each index has its letter, its value, its least value, and its words or None."""
    try:
        yield
    except ValueError as error:
        place = ", ".join(f"{letter} = {words[at - low] if words else at}" for letter, at, low, words in indices)
        error.args = (f"for {place}, {getattr(error, 'reason', error)}",) if place else error.args
        raise


def _folded(operation: Any, table: Any, kept: int) -> Any:
    """Over all but its first axes. NumPy is slow along a short last axis, so that one is taken slice by slice."""
    rows = table.reshape(*table.shape[:kept], -1)
    return reduce(operation, np.moveaxis(rows, -1, 0)) if 0 < rows.shape[-1] < 16 else operation.reduce(rows, axis=-1)


def _tuple(*results: Any) -> tuple[Any, ...]:
    return results


def _labelled(values: Any, words: Sequence[Any]) -> Any:
    """An array or, along an axis whose labels are text, a dict."""
    if not any(words):
        return values[()]
    inner = [_labelled(np.asarray(each), words[1:]) for each in values]
    return dict(zip(words[0], inner, strict=True)) if words[0] else inner
