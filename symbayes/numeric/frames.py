"""Data as Python programs hold them: mappings, series, frames that may be lazy or grouped, and missing values."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any

import numpy as np

from symbayes.derivation.result import Solution
from symbayes.errors import NoEstimate, SymbayesError, did_you_mean
from symbayes.model.data import declared_name
from symbayes.model.problem import Problem
from symbayes.numeric.evaluation import SPELT, items_of, points_of
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import names

_DROPPING = "To leave out the rows with a missing value, pass dropna=True."


def columns_of(problem: Problem, solutions: Sequence[Solution], data: Any, values: Mapping[str, Any]) -> Any:
    """`data` by name and in memory, with the keyword arguments `values` added."""
    for keyword in values:
        _require_known(problem, solutions, keyword)
    has_arrays = bool(problem.plates or problem.matrices)  # which may lie in many columns
    data = in_memory(data, lambda key: _own_name(problem, key) in problem.scope.names, every_column=has_arrays)
    data = {**dict(items_of(data)), **values} if values else data
    if isinstance(data, Mapping):
        _require_one_order(problem, data)
    return data


def _require_known(problem: Problem, solutions: Sequence[Solution], keyword: str) -> None:
    """A mapping or a frame may have other columns, but a keyword was typed to have an effect."""
    typed = keyword.strip().translate(SPELT).removesuffix("^2")
    known = (*problem.scope.names, *points_of(solutions), *(span.index for span in problem.scope.plates))
    if "(" not in typed and declared_name(typed.removesuffix("_new"), known) not in known:
        hint = did_you_mean(typed, known) or f" Its names are {', '.join(problem.scope.names)}."
        raise SymbayesError(f"Data are given for {keyword}, which is not in the problem.{hint}")


def _require_one_order(problem: Problem, columns: Mapping[Any, Any]) -> None:
    """Rows are paired by position, where pandas would pair the same labels."""
    labelled = {key: each.index for key, each in columns.items() if hasattr(each, "reindex")}
    counts = _row_counts(problem) if len(labelled) > 1 else {}
    for (key, labels), (other, its_labels) in combinations(labelled.items(), 2):
        rows = counts.get(_own_name(problem, key))
        is_paired = rows and rows == counts.get(_own_name(problem, other))
        if is_paired and not labels.equals(its_labels) and Counter(labels) == Counter(its_labels):
            raise SymbayesError(
                f"{key} and {other} have the same labels in different orders. Put them in one frame to pair them "
                "by label, or use .to_numpy() to pair them by position."
            )


def in_memory(data: Any, is_wanted: Callable[[Any], bool], every_column: bool = False) -> Any:
    """A series or any library's frame as columns by name. Of a lazy frame, those that are wanted are collected."""
    if data is None or isinstance(data, Mapping | np.ndarray | list | tuple):
        return data
    if is_grouped(data):
        raise SymbayesError("Only evaluate takes a groupby. Here, give the rows of one group.")
    import narwhals

    if (headings := getattr(data, "columns", None) if hasattr(data, "reindex") else None) is not None:
        for heading in filter(is_wanted, headings[headings.duplicated()]):
            raise SymbayesError(f"The frame has several columns named {heading}. Keep one.")
        data = data if headings.is_unique else data.loc[:, ~headings.duplicated()]
    held = narwhals.from_native(data, allow_series=True, pass_through=True)
    if isinstance(held, narwhals.Series):
        if is_wanted(held.name):
            return {held.name: data}
        if not any(map(is_wanted, _labels(data))):  # nor is it a row
            raise SymbayesError("This series has no name from the problem. Say what it holds, as in x=series.")
    if isinstance(held, narwhals.LazyFrame):
        wanted = [*filter(is_wanted, held.collect_schema().names())]
        held = held if every_column or not wanted else held.select(wanted)
        if held.implementation.is_duckdb():  # which Narwhals would collect with PyArrow, a package that DuckDB lacks
            return _Columns(held.to_native().fetchnumpy())
        held = held.collect()
    if isinstance(held, narwhals.DataFrame) and not held.implementation.is_pandas():
        return _Columns({name: held[name].to_numpy() for name in held.columns})
    return held.to_native() if isinstance(held, narwhals.DataFrame) else data


class _Columns:
    """A frame's columns. Unlike a mapping's keys, their names are not checked for misspellings."""

    def __init__(self, columns: dict[str, Any]) -> None:
        self.keys, self._columns = columns.keys, columns

    def __getitem__(self, name: str) -> Any:
        return self._columns[name]


def _own_name(problem: Problem, key: Any) -> str:
    return declared_name(str(key).strip().translate(SPELT).removesuffix("^2"), problem.scope.names)


def _labels(column: Any) -> Any:
    """The index of a pandas series."""
    return column.keys() if hasattr(column, "keys") else ()


def is_grouped(data: Any) -> bool:
    return type(data).__name__.endswith(("GroupBy", "Resampler"))


def by_group(grouped: Any, evaluate: Callable[[Any], dict[str, Any]]) -> Any:
    """A frame of the same library with a row for each group, and a column for each result."""
    library = type(grouped).__module__.partition(".")[0]
    if library not in ("pandas", "polars") or not hasattr(grouped, "__iter__"):
        raise SymbayesError("Groups must come from a pandas or polars frame in memory. Call collect() before grouping.")
    keys, rows = [], []
    for key, group in grouped:
        keys.append(key if isinstance(key, tuple) else (key,))
        try:
            rows.append(evaluate(group))
        except SymbayesError as error:
            said = f"In the group {', '.join(map(str, keys[-1]))}: "
            if isinstance(error, NoEstimate):
                raise NoEstimate(error.status, said + error.reason) from None
            raise SymbayesError(f"{said}{error}") from None
    if library == "polars":
        import polars

        headings = grouped.len(name="").columns[:-1]
        return polars.DataFrame(keys, headings, orient="row").hstack(polars.DataFrame(rows))
    import pandas

    sizes = grouped.size()
    headings = sizes.index.names if sizes.ndim == 1 else sizes.columns[:-1]
    index = pandas.MultiIndex.from_tuples(keys, names=headings)
    frame = pandas.DataFrame(rows, index if index.nlevels > 1 else index.get_level_values(0))
    return frame if sizes.ndim == 1 else frame.reset_index()


@contextmanager
def naming_missing_values(problem: Problem, data: Any) -> Iterator[None]:
    """They are looked for only once the data have been refused, since the look costs as much as the estimate."""
    try:
        yield
    except SymbayesError as refusal:
        for key, column, _, missing in _with_rows(problem, data):
            if missing.any() and (problem.plates or problem.matrices):  # whose own message has each of the indices
                raise SymbayesError(f"{refusal} {_DROPPING}") from None
            if missing.any():
                place, labels = int(missing.argmax()), _labels(column)
                label = f", labelled {labels[place]}" if len(labels) else ""
                raise SymbayesError(
                    f"{key} has a missing value (nan in row {place + 1} of {len(missing)}{label}). {_DROPPING}"
                ) from None
        raise refusal


def without_missing_rows(problem: Problem, data: Any) -> Any:
    """Samples that share an index lose the same rows, and the others keep theirs."""
    found = list(_with_rows(problem, data))
    lost: dict[tuple[Node, int], Any] = {}
    for _, _, rows, missing in found:
        lost[rows, len(missing)] = lost.get((rows, len(missing)), False) | missing
    kept = {key: _rows(column, ~lost[rows, len(missing)]) for key, column, rows, missing in found}
    columns = dict(items_of(data)) | kept
    return columns if isinstance(data, Mapping) else _Columns(columns)


def _rows(column: Any, chosen: Any) -> Any:
    return column[chosen] if hasattr(column, "keys") else np.asarray(column)[chosen]


def _with_rows(problem: Problem, data: Any) -> Iterator[tuple[Any, Any, Node, Any]]:
    """Each column that has a row for each observation, with their count and which of them lack a value."""
    counts = _row_counts(problem)
    for key, column in items_of(data) if hasattr(data, "keys") else ():
        if (rows := counts.get(_own_name(problem, key))) and not isinstance(column, Mapping):
            try:
                cells = np.ma.asarray(column)
            except ValueError:  # rows of unequal length
                continue
            if cells.ndim and cells.size:
                is_number = cells.dtype.kind in "biuf"
                missing = np.isnan(cells.data) if is_number else np.vectorize(_is_missing)(cells.data)
                yield key, column, rows, (missing | np.ma.getmaskarray(cells)).reshape(len(cells), -1).any(axis=1)


def _is_missing(cell: Any) -> bool:
    return cell is None or str(cell) in ("nan", "<NA>", "NaT")


def _row_counts(problem: Problem) -> dict[str, Node]:
    """By name, for the samples and for the arrays that have a row for each observation, such as a design matrix."""
    scope = problem.scope
    counts = {name: shape.rows for name, shape in (scope.shapes or {}).items() if not shape.is_scalar}
    counts |= {name: span.high for name, span in scope.samples.items()}
    counts |= {name: axes[0].high for name, axes in scope.axes.items() if axes}
    if not (problem.plates or problem.matrices):
        return counts
    spans = (span.high for span in scope.samples.values() if span.index == "i")
    observed = {*spans} or {count for count in counts.values() if names(count) == ("n",)}
    return {name: count for name, count in counts.items() if count in observed}
