"""Reads a Bayes net in the Bayesian Interchange Format."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product

from symbayes.errors import SymbayesError, TextError, did_you_mean
from symbayes.files import Source, Upload, read_text
from symbayes.limits import LIMITS, counted
from symbayes.model.symbols import parents_first

ROUNDING = Fraction(1, 1000)  # a row this close to summing to 1 was rounded, and is rescaled
_BYTES_PER_CELL = 40  # more than a file takes to write a probability and its share of the row's states
_ANY = "*"  # in a row, every state of that parent

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_WORD = re.compile(r'"([^"\n]*)"|((?:[^\s{}(),;|"/]|/(?![/*]))++)')
_STATE = re.compile(
    r""" "([^"\n]*)" | ((?:
        [(\[] [-+.\w]++ ,[ ]? [-+.\w]++ [)\]]  # an interval, such as (0,5]
        | [^\s{}(),;|"/] | /(?![/*])
        | [ ]*+ \( [^\n{}();\]]*+ \)  # a remark, as in yes (sure)
    )++)""",
    re.VERBOSE,
)
_OPENING = re.compile(rf"{_GAP.pattern}(?:network|variable|probability)\b", re.DOTALL | re.IGNORECASE)
_DECLARATION = re.compile(r"\btype\s++discrete\s*+\[", re.IGNORECASE)
_TYPE = re.compile(r"discrete\s*\[\s*([0-9]{1,9})\s*\]", re.IGNORECASE)
_PROPERTY = re.compile(r'(?:"[^"\n]*"|[^;])*+;')
_NUMBER = re.compile(r"[+-]?(?:[0-9]{1,400}(?:\.[0-9]{0,400})?|\.[0-9]{1,400})(?:[eE][+-]?[0-9]{1,3})?(?![\w.+-])")

Key = tuple[str, ...]  # a state of each parent
Row = tuple[Fraction, ...]


@dataclass(frozen=True, slots=True)
class Conditional:
    """A variable's table: for each combination of its parents' states, the probability of each of its own."""

    variable: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    rows: Mapping[Key, Row]


def load_bif(path: Source) -> tuple[Conditional, ...]:
    """An error quotes the file only if it is a network, since a problem may name any file on the machine."""
    if isinstance(path, Upload):
        size, is_there = len(path.content), True
    else:
        size, is_there = path.stat().st_size if os.path.isfile(path) else 0, os.path.exists(path)
    LIMITS.require("cells", size // _BYTES_PER_CELL, f"{path} is too large for a network")
    text = read_text(path) if size or not is_there else ""  # a device or a pipe may never end
    if not (_OPENING.match(text) and _DECLARATION.search(text)):
        raise SymbayesError(
            f"{path} is not a Bayes net in BIF. Such a file starts with network NAME {{ }}, "
            "and declares each variable as in variable Rain { type discrete [ 2 ] { yes, no }; }"
        )
    try:
        return read_bif(text)
    except TextError as error:
        raise SymbayesError(f"{path}, {error}") from None


def read_bif(text: str) -> tuple[Conditional, ...]:
    """The tables, parents first. Every row sums to exactly 1."""
    return _BifReader(text).network()


@dataclass(slots=True)
class _Block:
    """A `probability` block as written. Each entry comes with its place in the text."""

    place: int
    parents: tuple[str, ...]
    rows: list[tuple[int, Key, Row]] = field(default_factory=list)
    lists: dict[str, tuple[int, Row]] = field(default_factory=dict)  # `table` and `default`


class _BifReader:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.states: dict[str, tuple[str, ...]] = {}
        self.declared_at: dict[str, int] = {}
        self.blocks: dict[str, _Block] = {}
        self.cells = 0
        self.advance(0)

    def advance(self, position: int) -> None:
        gap = _GAP.match(self.text, position)
        self.at = gap.end() if gap else position

    def error(self, cause: str, place: int | None = None) -> TextError:
        return TextError(cause, self.text, self.at if place is None else place)

    def takes(self, mark: str) -> bool:
        found = self.text.startswith(mark, self.at)
        if found:
            self.advance(self.at + len(mark))
        return found

    def expect(self, mark: str) -> None:
        if not self.takes(mark):
            raise self.error(f"Expected {mark} here.")

    def match(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        found = pattern.match(self.text, self.at)
        if not found:
            raise self.error(f"Expected {what} here.")
        self.advance(found.end())
        return found

    def word(self, what: str, pattern: re.Pattern[str] = _WORD) -> str:
        found = self.match(pattern, what)
        return found[2] or found[1]

    def keyword(self, *allowed: str) -> str:
        place, what = self.at, " or ".join(allowed)
        word = self.word(what).lower()
        if word not in allowed:
            raise self.error(f"Expected {what} here.", place)
        if word == "property":
            self.match(_PROPERTY, "a property that ends with ;")
        return word

    def words(self, close: str, count: int) -> tuple[str, ...]:
        """States, between commas or spaces. A state may hold spaces where commas show that `count` are meant."""
        groups: list[list[str]] = [[]]
        while not self.takes(close):
            groups[-1].append(self.word(f"a state or {close}", _STATE))
            if self.takes(","):
                groups.append([])
        joined = tuple(" ".join(group) for group in groups if group)
        return joined if len(joined) == count else tuple(word for group in groups for word in group)

    def numbers(self) -> Row:
        row = []
        while not self.takes(";"):
            place, digits = self.at, self.match(_NUMBER, "a probability or ;")[0]
            row.append(Fraction(digits))
            if not 0 <= row[-1] <= 1 + ROUNDING:
                raise self.error(f"The probability {digits} is outside [0, 1].", place)
            self.takes(",")
        return tuple(row)

    def network(self) -> tuple[Conditional, ...]:
        blocks = {"network": self.header, "variable": self.variable, "probability": self.probability}
        while self.at < len(self.text):
            blocks[self.keyword(*blocks)]()
            self.takes(";")
        if not self.states:
            raise self.error("The file declares no variable.")
        for name, place in self.declared_at.items():
            if name not in self.blocks:
                raise self.error(f"{name} has no table. Add probability ( {name} ) {{ ... }}.", place)
        tables = {name: self.table(name, block) for name, block in self.blocks.items()}
        return tuple(tables[name] for name in parents_first({name: tables[name].parents for name in self.states}))

    def header(self) -> None:
        while not self.takes("{"):
            self.word("the network's name and {")
        while not self.takes("}"):
            self.keyword("property")

    def variable(self) -> None:
        place, name = self.at, self.word("a variable's name")
        self.declared_at[name] = place
        self.expect("{")
        while not self.takes("}"):
            if self.keyword("type", "property") == "property":
                continue
            if name in self.states:
                raise self.error(f"{name} is declared twice.", place)
            start, count = self.at, int(self.match(_TYPE, "discrete [ number of states ]")[1])
            self.expect("{")
            states = self.states[name] = self.words("}", count)
            if not 0 < count == len(states) == len(set(states)):
                raise self.error(f"{name} must list {count or 'one or more'} different states.", start)
            self.takes(";")
        if name not in self.states:
            raise self.error(f"{name} has no states. Add type discrete [ 2 ] {{ yes, no }};", place)

    def probability(self) -> None:
        self.expect("(")
        place, name = self.at, self.word("a variable's name")
        if name in self.blocks:
            raise self.error(f"{name} has two tables.", place)
        self.takes("|")
        block = self.blocks[name] = _Block(place, self.words(")", 0))
        self.expect("{")
        while not self.takes("}"):
            place = self.at
            if self.takes("("):
                block.rows.append((place, self.words(")", len(block.parents)), self.numbers()))
            elif (kind := self.keyword("table", "default", "property")) != "property":
                if kind in block.lists:
                    raise self.error(f"{name} has `{kind}` twice.", place)
                block.lists[kind] = place, self.numbers()

    def table(self, name: str, block: _Block) -> Conditional:
        for used in (name, *block.parents):
            if used not in self.states:
                raise self.error(f"{used} is not declared.{did_you_mean(used, self.states)}", block.place)
        if len(set(block.parents)) < len(block.parents):
            raise self.error(f"{name} has the same parent twice.", block.place)
        ranges = [self.states[parent] for parent in block.parents]
        height, width = math.prod(map(len, ranges)), len(self.states[name])
        self.cells += height * width
        LIMITS.require("cells", self.cells, f"The tables up to that of {name} have {counted(self.cells)} cells")
        written = block.rows
        if "table" in block.lists:
            place, cells = block.lists["table"]
            if len(cells) != height * width:
                raise self.error(f"The table of {name} needs {height * width} numbers, and has {len(cells)}.", place)
            # The format counts through the variable's own states slowest, and the last parent's fastest.
            written = [*((place, key, cells[k::height]) for k, key in enumerate(product(*ranges))), *written]
        rows = self.rows(name, block.parents, written)
        if missing := [key for key in product(*ranges) if key not in rows]:
            if "default" not in block.lists:
                raise self.error(f"{_row_name(name, block.parents, missing[0])} is missing.", block.place)
            place, row = block.lists["default"]
            rows |= dict.fromkeys(missing, self.rescaled(row, width, f"The default row of {name}", place))
        return Conditional(name, self.states[name], block.parents, rows)

    def rows(self, name: str, parents: tuple[str, ...], written: list[tuple[int, Key, Row]]) -> dict[Key, Row]:
        """With each `*` written out. Where rows overlap, the narrower one holds; rows that only cross must agree."""
        rows: dict[Key, Row] = {}
        origins: dict[Key, Key] = {}
        seen: set[Key] = set()
        covered, width = 0, len(self.states[name])
        for place, pattern, numbers in sorted(written, key=lambda entry: entry[1].count(_ANY)):
            choices = self.choices(pattern, parents, place)
            if pattern in seen:
                raise self.error(f"{_row_name(name, parents, pattern)} is given twice.", place)
            seen.add(pattern)
            row = self.rescaled(numbers, width, _row_name(name, parents, pattern), place)
            covered += math.prod(map(len, choices)) * width
            LIMITS.require("cells", covered, "The rows with * cover too many cells")
            for key in product(*choices):
                origin = origins.setdefault(key, pattern)
                if rows.setdefault(key, row) != row and not _is_within(origin, pattern):
                    cause = f"{_row_name(name, parents, key)} is given by two rows with *. Add a row for it alone."
                    raise self.error(cause, place)
        return rows

    def choices(self, pattern: Key, parents: tuple[str, ...], place: int) -> list[tuple[str, ...]]:
        """For each parent, the states that a row covers."""
        if len(pattern) != len(parents):
            raise self.error(f"A row names one state for each parent: {len(parents)}, not {len(pattern)}.", place)
        choices = []
        for state, parent in zip(pattern, parents, strict=True):
            states = self.states[parent]
            if state not in states and state != _ANY:
                raise self.error(f"{parent} has no state {state}.{did_you_mean(state, states)}", place)
            choices.append((state,) if state in states else states)
        return choices

    def rescaled(self, row: Row, width: int, name: str, place: int) -> Row:
        if len(row) != width:
            raise self.error(f"{name} needs {width} numbers, and has {len(row)}.", place)
        total = sum(row, Fraction(0))
        if abs(total - 1) > ROUNDING:
            raise self.error(f"{name} sums to {float(total):g}, not 1.", place)
        return row if total == 1 else tuple(cell / total for cell in row)


def _is_within(narrow: Key, wide: Key) -> bool:
    return all(state in (own, _ANY) for own, state in zip(narrow, wide, strict=True))


def _row_name(name: str, parents: tuple[str, ...], key: Key) -> str:
    given = ", ".join(f"{parent} = {state}" for parent, state in zip(parents, key, strict=True))
    return f"The row of {name} for {given}" if given else f"The row of {name}"
