"""Arrays that are indexed as the model indexes them, and the observations of each group."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import count, product
from math import prod
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.checks import DataError, Truth, Words, _check_labels, _floats, _why_no_array

Labelled = ArrayLike | Mapping[str, "Labelled"]  # data, with a mapping along any axis whose labels are text
Table = Array | dict[str, "Table"] | list["Table"]  # a result, with a dict along any such axis
Values = Sequence[Table]
Index = int | np.ndarray  # one value of an index, or an array of them
Indices = tuple[np.ndarray, ...]  # the values of some indices, for each row
_Result = TypeVar("_Result")
_MOST_CELLS = 10**8  # of one table of results
_CELLS_AT_ONCE = 40_000  # so that a formula's temporaries stay in the processor's cache


class _Run(np.ndarray):
    """Consecutive indices along one axis of a grid, which pick a slice. What is computed from them has no `along`."""

    along: int | None = None


def _run(low: int, high: int, along: int = 0, depth: int = 1) -> _Run:
    run = np.arange(low, high + 1).reshape([-1 if axis == along else 1 for axis in range(depth)]).view(_Run)
    run.along = along if run.size else None
    return run


class _Array:
    """Each axis starts where the model's does. Rows of unequal length lie end to end, with their `starts`."""

    def __init__(self, name: str, values: np.ndarray, lows: Sequence[int], starts: np.ndarray | None = None) -> None:
        self.name, self.values, self.lows, self.starts = name, values, lows, starts

    def __array__(self) -> np.ndarray:
        return self.values

    def _places(self, indices: Index | tuple[Index, ...]) -> Indices:
        indices = indices if isinstance(indices, tuple) else (indices,)
        places = tuple(_from(low, at) for at, low in zip(indices, self.lows, strict=True))
        for axis, place in enumerate(places):
            size = self.values.shape[axis] if self.starts is None else np.diff(self.starts).size if not axis else np.inf
            if not np.ndim(place) and not 0 <= place < size:
                raise DataError(f"{self.name} has no element with the index {indices[axis]}")
        return places if self.starts is None else (self.starts[places[0]] + places[1],)

    def _view(self, indices: Index | tuple[Index, ...]) -> np.ndarray | None:
        """The elements with no copy, if the indices are runs along different axes, or single numbers. Else None."""
        indices = indices if isinstance(indices, tuple) else (indices,)
        runs = [each for each in indices if isinstance(each, np.ndarray)]
        axes = [getattr(each, "along", -1) for each in runs]
        if self.starts is not None or not runs or {None, -1} & {*axes} or len({*axes}) < len(axes):
            return None
        cuts: list[slice | int] = []
        for at, low, length in zip(indices, self.lows, self.values.shape, strict=True):
            first, size = (at.item(0) - low, at.size) if isinstance(at, np.ndarray) else (int(at) - low, 0)
            if not 0 <= first <= length - max(size, 1):
                return None
            cuts.append(slice(first, first + size) if size else first)
        view = self.values[tuple(cuts)].transpose(sorted(range(len(axes)), key=axes.__getitem__))
        return view[tuple(slice(None) if axis in axes else None for axis in range(runs[0].ndim))]

    def __getitem__(self, indices: Index | tuple[Index, ...]) -> np.ndarray:
        if (view := self._view(indices)) is not None:
            return view
        first, *rest = self._places(indices)
        if rest and np.ndim(first) and not any(map(np.ndim, rest)):
            return np.moveaxis(self.values, 0, -1)[tuple(rest)].take(first)
        if len(rest) == 1 and np.ndim(first) == 2:  # whole rows are copied far faster than their elements
            rows = self.values.take(first[:, 0], axis=0) if np.shape(first)[1] == np.ndim(rest[0]) == 1 else None
            if rows is not None:
                return rows if np.array_equal(rest[0], np.arange(rows.shape[1])) else rows.take(rest[0], axis=1)
        return self.values[(first, *rest)]

    def __setitem__(self, indices: Index | tuple[Index, ...], values: ArrayLike) -> None:
        if (view := self._view(indices)) is not None:
            view[...] = values
        else:
            self.values[self._places(indices)] = values

    def end(self, axis: int) -> Index:
        """The last index. For rows of unequal length there is one for each row."""
        if self.starts is None:
            return self.lows[axis] + self.values.shape[axis] - 1
        return self.lows[axis] - 1 + (np.diff(self.starts) if axis else len(self.starts) - 1)


def _from(low: int, index: Index) -> np.ndarray:
    return (np.asarray(index) - low).astype(np.intp, copy=False)[()]


def _array(
    name: str, given: Labelled, lows: Sequence[int], words: Sequence[Words] = (), is_ragged: bool = False
) -> _Array:
    """`words` has the labels of each axis that has text for them. The data are then a mapping along that axis."""
    if isinstance(given, Mapping) and not (words and words[0]):
        raise DataError(f"give {name} as a list, since its first index has no text for labels")
    given, starts = _in_order(name, given, words), None
    try:
        if is_ragged:
            rows = [np.asarray(row, float) for row in _items(name, given)]
            given, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        if isinstance(given, np.ma.MaskedArray):
            given = np.ma.filled(given.astype(float), np.nan)
        values = np.asarray(given)
        if values.dtype.kind not in "biuf":
            values = values.astype(float, casting="unsafe" if values.dtype.kind in "OU" else "safe")
    except (TypeError, ValueError) as error:
        why = _why_no_array(name, given, error, words[0] if words else None)
        why += ". For unequal rows, type 1..m[k]" if why.startswith("row ") else ""
        why += ". Text can label a group or the outcome of a Categorical law" if "string" in why else ""
        raise DataError(why) from None
    if not values.size:
        raise DataError(f"{name} is empty")
    if values.ndim != len(lows) - is_ragged:
        raise DataError(
            f"{name} has {len(lows)} {'indices' if lows[1:] else 'index'}, but its data have the shape {values.shape}"
        )
    found = _Array(name, values, lows, starts)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise DataError(f"{_element(found, ~np.isfinite(values))} is missing, or is not a finite number")
    return found


def _in_order(name: str, given: object, words: Sequence[Words]) -> ArrayLike:
    """With a list in the place of each mapping, in the order of the words."""
    if not any(words):
        return cast(ArrayLike, given)
    if not (own := words[0]):
        return cast(ArrayLike, [_in_order(name, each, words[1:]) for each in _items(name, given)])
    entries = dict(given.items()) if hasattr(given, "items") else {}
    if not entries.keys() >= set(own):
        raise DataError(f"the labels are text, so give {name} as a mapping with the keys {', '.join(own[:9])}")
    if np.size(getattr(given, "index", [*entries])) > len(own):
        extra = next((each for each in entries if each not in own), "twice")
        raise DataError(f"{name} has the key {extra}, which is none of the labels {', '.join(own[:9])}")
    return cast(ArrayLike, [_in_order(name, entries[word], words[1:]) for word in own])


def _items(name: str, given: object) -> Iterable[object]:
    if not np.iterable(given):
        raise DataError(f"{name} needs a list for each of its indices")
    return given


def _element(array: _Array, is_meant: Truth) -> str:
    """The first that is meant, as the model writes it."""
    place = np.argwhere(is_meant)[0]
    if array.starts is not None:
        row = np.searchsorted(array.starts, place[0], "right") - 1
        place = np.array([row, place[0] - array.starts[row]])
    return f"{array.name}[{', '.join(map(str, place + array.lows))}]"


def _coded(labels: dict[str, Labelled], low: int, *others: Labelled) -> tuple[list[Labelled], Words]:
    """The labels as whole numbers from `low`, and then the words in that order, if they are text.

    Words come in alphabetical order, after those that a data frame declares or that key one of the `others`.
    """
    cells = {name: np.asarray(given, object) for name, given in labels.items() if not _is_numeric(given)}
    try:
        seen = {name: set(each.flat) for name, each in cells.items()}
    except TypeError:  # rows of unequal length, which hold numbers
        seen = {}
    if not any(isinstance(each, str) for own in seen.values() for each in own):
        return [*labels.values()], None
    for name, given in labels.items():
        if name not in seen or not all(isinstance(each, str) and each.strip() for each in seen[name]):
            is_word = [isinstance(each, str) and bool(each.strip()) for each in np.asarray(given, object).flat]
            raise DataError(f"the labels are text, but value {np.argmin(is_word) + 1} of {name} is blank or a number")
    declared = (getattr(getattr(each, "dtype", None), "categories", ()) for each in labels.values())
    words = [str(each).strip() for own in (*declared, _keys(*others) or ()) for each in own]
    words = list(dict.fromkeys((*words, *sorted(each.strip() for own in seen.values() for each in own))))
    places = dict(zip(words, count(low), strict=False))
    codes = {each: places[each.strip()] for own in seen.values() for each in own}
    return [np.fromiter(map(codes.get, own.flat), np.intp).reshape(own.shape) for own in cells.values()], words


def _is_numeric(given: Labelled) -> bool:
    """Whether its type rules text out."""
    return getattr(getattr(given, "dtype", None), "kind", "O") in "biuf"


def _keys(*arrays: Labelled) -> Words:
    """The words that label the first of these that is a mapping, or a series with an index of text."""
    for given in arrays:
        keys = list(given.keys()) if hasattr(given, "keys") and getattr(given, "ndim", 1) == 1 else []
        if keys and all(isinstance(each, str) for each in keys):
            return list(dict.fromkeys(keys))
    return None


def _by_words(name: str, given: Labelled, words: Sequence[str]) -> np.ndarray:
    """The place of each value among the stated ones, counted from 1, whatever its letter case."""
    cells, places = np.unique(np.asarray(given).astype(str), return_inverse=True)
    known = {word.lower(): place for place, word in enumerate(words, 1)} | dict(zip(words, count(1), strict=False))
    found = [known.get(cell.strip(), known.get(cell.strip().lower().removesuffix(".0"), 0)) for cell in cells.tolist()]
    if not all(found):
        row = np.flatnonzero(places == found.index(0))[0] + 1
        raise DataError(f"{name}[{row}] is {cells[found.index(0)].item()!r}, which is none of {', '.join(words)}")
    return np.array(found, int)[places]


def _extents(name: str, given: Labelled | None, ends: dict[str, Index], labels: Sequence[_Array] = ()) -> np.ndarray:
    """Where a range ends, in each row: as given, as the arrays along it say, or else at the greatest label."""
    if given is not None:
        stated = _floats(name, list(given.values()) if isinstance(given, Mapping) else given)
        ends = {f"the value of {name}": stated[()], **ends}
    if not ends and not labels:
        raise DataError(f"the data have no value for {name}")
    (source, end), *others = ends.items() or [("", max(np.floor(each.values.max()) for each in labels))]
    for other, theirs in others:
        if not np.array_equal(end, theirs):
            raise DataError(f"by {source}, {name} is {_shown(end)}, but by {other} it is {_shown(theirs)}")
    if np.any(np.mod(end, 1)) or not np.all(np.isfinite(end)) or np.any(end > _MOST_CELLS):
        raise DataError(f"{name} must be a whole number of at most {_MOST_CELLS:,}, and is {_shown(end)}")
    return np.asarray(end, np.intp)


def _extent(name: str, given: Labelled | None, ends: dict[str, Index], labels: Sequence[_Array] = ()) -> int:
    if (end := _extents(name, given, ends, labels)).ndim:
        raise DataError(f"{name} must be one number, since it has no index")
    return int(end)


def _shown(numbers: Index) -> str:
    return ", ".join(f"{each:.15g}" for each in np.ravel(numbers)[:20])


def _require_words(words: Words, low: int, high: int) -> None:
    if words and len(words) != high - low + 1:
        raise DataError(f"the labels run over {low}..{high}, but the data have {len(words)}: {', '.join(words[:9])}")


def _require_labels(labels: _Array, low: int, high: int) -> None:
    _check_labels(labels.values, low, high, partial(_element, labels))


def _table(name: str, *ranges: tuple[int, int]) -> _Array:
    """NumPy is quick along the axis that lies together in memory, so that is the longest."""
    shape = [max(int(high - low + 1), 0) for low, high in ranges]
    if prod(shape) > _MOST_CELLS:
        raise DataError(f"{name} would have more than {_MOST_CELLS:,} elements")
    return _Array(name, np.zeros(sorted(shape)).transpose(_ranks(shape)), [low for low, _ in ranges])


def _ranks(sizes: Sequence[int]) -> list[int]:
    return [sum((other, j) < (size, k) for j, other in enumerate(sizes)) for k, size in enumerate(sizes)]


def _extended(indices: Indices, low: Index, high: Index) -> Indices:
    """All the rows of nested ranges: each row so far, once for each value of one more index."""
    if not indices:
        return (_run(int(low), int(high)),)
    sizes = np.broadcast_to(np.maximum(high - low + 1, 0), len(indices[0])).astype(np.intp)
    inner = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes - low, sizes).astype(np.intp)
    return (*(np.repeat(each, sizes) for each in indices), inner)


def _cell_of(labels: Sequence[tuple[Index, int, int]]) -> tuple[np.ndarray, list[int]]:
    """The place of each row's labels in a table over their ranges, and that table's shape."""
    shape = [high - low + 1 for _, low, high in labels]
    return np.ravel_multi_index([_from(low, each) for each, low, _ in labels], shape), shape


def _counts(*labels: tuple[Index, int, int]) -> np.ndarray:
    cells, shape = _cell_of(labels)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def _split(indices: Indices, *labels: tuple[Index, int, int]) -> Callable[..., Indices]:
    """A function from the values of the labels to the rows that have them, after one sort."""
    cells, shape = _cell_of(labels)
    order = np.argsort(cells.astype(np.min_scalar_type(np.prod(shape))), kind="stable")
    starts = np.cumsum([0, *np.bincount(cells, minlength=np.prod(shape))])

    def rows(*values: int) -> Indices:
        cell = np.ravel_multi_index([each - low for each, (_, low, _) in zip(values, labels, strict=True)], shape)
        return tuple(each[order[starts[cell] : starts[cell + 1]]] for each in indices)

    return cache(rows)


def _cells(*ranges: tuple[int, int]) -> Iterator[tuple[int, ...]]:
    return product(*(range(low, high + 1) for low, high in ranges))


@contextmanager
def _group(*indices: tuple[str, Index, int, Words]) -> Iterator[None]:
    """Names the group in any error. Each index has its letter, its value, its least value, and its words or None."""
    try:
        yield
    except ValueError as error:
        place = ", ".join(f"{letter} = {words[int(at - low)] if words else at}" for letter, at, low, words in indices)
        error.args = (*error.args[:-1], f"for {place}, {error.args[-1]}") if place else error.args
        raise


def _at_once(stage: Callable[..., None], *indices: tuple[str, Index, int, Words], fewest: int = 2) -> None:
    """Runs a stage on arrays of indices. If that fails it takes each half, down to the one group that it can name."""
    size = max(np.size(at) for _, at, _, _ in indices if np.ndim(at))
    if size >= fewest:
        with suppress(ValueError):
            return stage(*(at for _, at, _, _ in indices))
    for part in (slice(size // 2), slice(size // 2, size)) if size >= fewest else range(size):
        own = [(letter, np.asarray(at)[part] if np.ndim(at) else at, low, words) for letter, at, low, words in indices]
        if isinstance(part, slice):
            _at_once(stage, *own, fewest=fewest)
        else:
            with _group(*own):
                stage(*(at for _, at, _, _ in own))
    return None


def _everywhere(stage: Callable[..., None], *axes: tuple[str, int, int, Words]) -> None:
    """Runs a stage on a whole grid, in blocks along its longest axis. Each axis has its letter, ends and words."""
    sizes = [max(int(high - low + 1), 0) for _, low, high, _ in axes]
    ranks, longest = _ranks(sizes), max(sizes)
    step = max(_CELLS_AT_ONCE * longest // (prod(sizes) or 1), 1)
    for start in range(0, longest if all(sizes) else 0, step):
        ends = (
            (low + start, min(low + start + step - 1, high)) if rank == len(axes) - 1 else (low, high)
            for (_, low, high, _), rank in zip(axes, ranks, strict=True)
        )
        runs = [_run(*each, rank, len(axes)) for each, rank in zip(ends, ranks, strict=True)]
        try:
            stage(*runs)
            continue
        except ValueError:
            cells = zip(axes, np.broadcast_arrays(*runs), strict=True)
        _at_once(stage, *((letter, at.ravel(), low, words) for (letter, low, _, words), at in cells))


def _upright(rows: Indices, across: Index) -> Indices:
    """As columns, if the index `across` has several values."""
    return tuple(each[:, None] for each in rows) if np.ndim(across) else rows


def _folded(operation: np.ufunc, table: Array, kept: int) -> Array:
    """Over all but its first axes."""
    return operation.reduce(table, axis=tuple(range(kept, table.ndim)))


def _tuple(*results: _Result) -> tuple[_Result, ...]:
    return results


def _labelled(values: Array, words: Sequence[Words]) -> Table:
    """An array or, along an axis whose labels are text, a dict."""
    if not any(words):
        return values[()]
    inner = [_labelled(np.asarray(each), words[1:]) for each in values]
    return dict(zip(words[0], inner, strict=True)) if words[0] else inner
