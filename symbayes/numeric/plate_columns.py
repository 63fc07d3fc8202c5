"""The arrays of a plate model from the columns of a sheet or a data frame."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate, Problem
from symbayes.syntax.tree import Indexed, IndexRange
from symbayes.syntax.walk import literal, names


class Layout:
    """Where a table keeps the data `wanted`. By default those are what has a law, and is neither hidden nor unknown."""

    def __init__(self, problem: Problem, wanted: Collection[str] | None = None) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.axes = problem, problem.plates, problem.plates.axes
        unknown = names(*(each for goal in problem.goals if isinstance(goal, Estimate) for each in goal.targets))
        observed = (law.name for law in self.model.laws if law.name not in (*unknown, *self.model.hidden))
        self.wanted = list(observed if wanted is None else wanted)
        defined = (names(each)[0] for each in self.model.definitions)
        others = self.axes.keys() - {*self.wanted, *self.model.sizes, *self.model.hidden, *defined}
        self._grouping = {axis.high for name in others for axis in self.axes[name]}

    def is_grouping(self, axis: IndexRange) -> bool:
        """Whether it runs over groups or features, which have parameters, and not over observations."""
        return axis.high in self._grouping

    def has_group_rows(self, name: str) -> bool:
        """As y[k, j] has, where j counts the observations of group k, and unlike a matrix x[i, j]."""
        first, second = self.axes[name]
        return isinstance(second.high, Indexed) or (self.is_grouping(first) and not self.is_grouping(second))

    def sources(self, headings: Collection[str], supplied: Collection[str] = ()) -> dict[str, list[str]]:
        """For each table that is wanted and heads no column, those that make it up: x1, x2, ... or all the others."""
        tables = [name for name in self.wanted if len(self.axes.get(name, ())) == 2]
        found = {name: numbered(name, headings) for name in tables if name not in (*headings, *supplied)}
        letters = {axis.index for each in self.axes.values() for axis in each}
        taken = {*self.problem.order, *letters, *(each for own in found.values() for each in own)}
        if len(lacking := [name for name, own in found.items() if not own]) == 1 and all(
            name in (*headings, *supplied, *found) for name in self.wanted if name in self.axes
        ):
            found[lacking[0]] = [each for each in headings if each not in taken]
        return {name: own for name, own in found.items() if own}

    def keys(self, headings: Collection[str]) -> dict[str, str]:
        """For each array with an element or a row for each group, the column that names the group, if one does."""
        own = ((name, self.axes[name]) for name in self.wanted if name in headings and name in self.axes)
        return {
            name: axes[0].index
            for name, axes in own
            if axes[0].index in headings and (len(axes) == 2 or (len(axes) == 1 and self.is_grouping(axes[0])))
        }

    def arrays(self, columns: Mapping[str, Any], supplied: Collection[str] = ()) -> dict[str, Any]:
        """By the problem's own names. A column that is none of those, and makes up none of them, is left out."""
        found = {name: each for name, each in columns.items() if name in self.problem.order}
        for name, each in found.items():
            if name not in self.axes and np.ndim(each) == 1 and len(values := {*each}) == 1:
                found[name] = values.pop()  # a constant may fill a column
        for name, headings in self.sources(columns, supplied).items():
            found[name] = self._table(name, {each: columns[each] for each in headings})
        for name, key in self.keys(columns).items():
            found[name] = self._by_key(name, columns, key)
        for name, each in found.items():
            if len(self.axes.get(name, ())) == 2 and hasattr(each, "iloc") and each.ndim == 1 and each.dtype != object:
                letter = self.axes[name][0].index
                raise SymbayesError(f"{name} has two indices, so its column needs a column {letter} beside it.")
        return found

    def _table(self, name: str, columns: dict[str, Any]) -> Any:
        numbers = {heading: _numbers(name, heading, each) for heading, each in columns.items()}
        if not self.has_group_rows(name):
            (first, size), *others = ((heading, len(each)) for heading, each in numbers.items())
            for heading, length in (each for each in others if each[1] != size):
                raise SymbayesError(f"The column {heading} has {length} values, and the column {first} has {size}.")
            return np.column_stack([*numbers.values()])
        rows = {key: each[: np.flatnonzero(~np.isnan(each)).max(initial=-1) + 1] for key, each in numbers.items()}
        return [*rows.values()] if numbered(name, rows) else rows

    def _by_key(self, name: str, columns: Mapping[str, Any], key: str) -> Any:
        """From the long format, which has a row for each element."""
        values, (first, *rest) = _numbers(name, name, columns[name]), self.axes[name]
        if len(columns[key]) != len(values):
            raise SymbayesError(f"The column {key} has {len(columns[key])} values, and {name} has {len(values)}.")
        places = _places(key, columns[key], first)
        if rest and rest[0].index in columns and not self.has_group_rows(name):
            inner = np.asarray(columns[letter := rest[0].index])
            places = {label: own[np.argsort(inner[own], kind="stable")] for label, own in places.items()}
            every = np.unique(inner)
            for label in (label for label, own in places.items() if not np.array_equal(inner[own], every)):
                raise SymbayesError(f"For {key} = {label}, {name} needs one row for each value of {letter}.")
        rows: dict[Any, Any] = {label: values[own] for label, own in places.items()}
        if not rest:
            for label in (label for label, own in rows.items() if len(own) != 1 and not self._repeats(own, columns)):
                raise SymbayesError(f"{name} has one value for each {key}, but {key} = {label} has {len(rows[label])}.")
            rows = {label: own[0] for label, own in rows.items()}
        return rows if isinstance(next(iter(rows), 0), str) else [*rows.values()]

    def _repeats(self, values: Any, columns: Collection[str]) -> bool:
        """Beside a table in the long format, a group's own number stands in each of its rows."""
        return len({*values}) == 1 and any(len(self.axes.get(name, ())) == 2 for name in columns)


def numbered(name: str, headings: Collection[str]) -> list[str]:
    pattern = re.compile(rf"{re.escape(name)}[_ .\[]?(\d{{1,9}})\]?", re.I)
    found = sorted((int(match[1]), each) for each in headings if (match := pattern.fullmatch(each)))
    for due, (number, heading) in enumerate(found, min(found[0][0], 1) if found else 1):
        if number != due:
            raise SymbayesError(f"There is a column {heading}, but the next in order is {name}{due}. Renumber them.")
    return [heading for _, heading in found]


def _numbers(name: str, heading: str, column: Any) -> Any:
    try:
        values = np.asarray(column)
        if values.ndim == 1 and values.dtype.kind not in "cmM":
            return values.astype(float)
    except (TypeError, ValueError):
        pass
    advice = f" Leave it out, or name the columns of {name} {name}1, {name}2 and so on." * (heading != name)
    raise SymbayesError(f"The column {heading} is read as data for {name}, but is not one list of numbers.{advice}")


def _places(key: str, labels: Any, axis: IndexRange) -> dict[Any, Any]:
    """The rows of each group: by its text, or else for every number up to the greatest."""
    cells, low = np.asarray(labels, object).tolist(), int(literal(axis.low) or 0)
    is_text, found = any(isinstance(each, str) for each in cells), dict[Any, list[int]]()
    for place, label in enumerate(cells):
        if is_text and not (isinstance(label, str) and label.strip()):
            raise SymbayesError(f"The labels are text, but value {place + 1} of {key} is missing or is a number.")
        if not is_text and not (isinstance(label, int | float) and low <= label <= len(cells) + 99 and label % 1 == 0):
            raise SymbayesError(f"Value {place + 1} of {key} is {label}. Number the groups from {low}, or name them.")
        found.setdefault(label.strip() if is_text else int(label), []).append(place)
    order = sorted(found) if is_text else range(low, max(found, default=low) + 1)
    return {label: np.array(found.get(label, []), int) for label in order}
