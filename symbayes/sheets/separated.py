"""The rows of a text file, a block of lines at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from symbayes.errors import SymbayesError
from symbayes.files import Source, opened

_FIRST_BLOCK, _BLOCK = 2**13, 2**20  # characters
_BATCH = 2**13  # rows
_FILLED = re.compile(".+")
_FENCE = "```"
_RULE = re.compile(r"[-=]{2}[-= ]*")  # a line drawn below the headings
_OTHER_MARK = str.maketrans(".,", ",.")


@dataclass(frozen=True, slots=True)
class Separated:
    """A text file, and how its cells are told apart."""

    path: Source
    separator: str
    quote: str = '"'
    is_fenced: bool = False  # pasted from Markdown; the opening fence passes for a title

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        csv.field_size_limit(2**31 - 1)
        if self.is_fenced:
            lines = (line.rstrip().removesuffix(_FENCE) if _FENCE in line else line for line in lines)
        if self.separator == " ":
            bare = (line.replace("\t", " ").replace("\xa0", " ").strip() for line in lines)
            lines = ("\n" if _RULE.fullmatch(line) else f"{line}\n" for line in bare)
        padded = self.quote == "'" or self.separator == " "
        return csv.reader(lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=padded, strict=strict)

    def rows(self, lines: Iterable[str], first: int, most_lines: int | None = None) -> Iterator[tuple[str, ...]]:
        """Those that start in the first `most_lines` lines. `first` is the number of the first row."""
        reader = self.reader(lines, strict=True)
        try:
            for row in reader:
                yield tuple(row)  # the garbage collector would keep revisiting a million lists
                first += 1
                if most_lines and reader.line_num >= most_lines:
                    break
        except csv.Error:
            raise SymbayesError(
                f"{self.path}, row {first}: a cell opens with {self.quote} and does not end with one. "
                f"Put the whole cell in quotes, and write each {self.quote} inside it twice."
            ) from None

    def blocks(self, skipped: int) -> Iterator["Block"]:
        """The lines below so many rows. The first block is short."""
        with opened(self.path) as file:
            first, size = 1 + len([*islice(self.rows(file, 1), skipped)]), _FIRST_BLOCK
            while text := file.read(size) + file.readline():
                yield (block := Block(self, first, text, file))
                first, size = first + block.height, _BLOCK


@dataclass(slots=True)
class Block:
    """Some whole lines of a file. They are to be read, by `rows` or `columns`, before the next block is asked for."""

    form: Separated
    first: int  # the number of its first row
    text: str
    rest: Iterable[str] = ()  # the lines after it, into which a quoted cell may run on
    height: int = 0  # in rows, once it is read

    def rows(self) -> list[tuple[str, ...]]:
        lines = io.StringIO(self.text).readlines()
        rows = list(self.form.rows(chain(lines, self.rest), self.first, len(lines)))
        self.height = len(rows)
        return rows

    def from_row(self, number: int) -> "Block":
        """The end of a block that `columns` has read."""
        kept = self.first + self.height - number
        return Block(self.form, number, "\n".join(self.text.removesuffix("\n").rsplit("\n", kept)[-kept:]))

    def columns(
        self, width: int, numeric: Collection[int], others: Collection[int], mark: str
    ) -> tuple[Sequence[int], dict[int, Any]] | None:
        """The numbers of the rows that are not blank, and the columns at some places: arrays of floats, or cells.

        None unless each row is one line, with nothing past `width` cells, and with plain numbers where they are due.
        """
        if self.text.isspace() or not self._is_plain() or not (cells := self._arrow(width, numeric, others, mark)):
            return None
        numbers: Sequence[int] = range(self.first, self.first + self.height)
        if (count := len(next(iter(cells.values())))) < self.height:
            numbers = [number for number, line in zip(numbers, self.text.split("\n"), strict=False) if line.strip()]
        return (numbers, cells) if len(numbers) == count else None

    def _arrow(self, width: int, numeric: Collection[int], others: Collection[int], mark: str) -> dict[int, Any] | None:
        """The columns by Arrow's reader, which rounds each number correctly."""
        try:
            from arro3.core import DataType, Field, Schema
            from arro3.io import read_csv
        except ImportError:  # a site leaves it out, since every student would wait for it to load
            return None
        import numpy as np

        text, separator, quote = self.text, self.form.separator, self.form.quote
        size = width if separator == " " else len(next(self.form.reader([_FILLED.search(text)[0]])))  # type: ignore[index]
        if separator == " " or not (others or quote in text):
            text = _unpadded(text, separator)
        if mark == ",":
            text, separator = text.translate(_OTHER_MARK), separator.translate(_OTHER_MARK)
        if not separator.isascii():
            text, separator = text.replace(separator, "\0"), "\0"
        content = text.encode()
        self.height = 1 + int(np.count_nonzero(np.frombuffer(content, np.uint8)[:-1] == ord("\n")))  # faster than count
        schema = Schema([Field(str(k), DataType.float64() if k in numeric else DataType.string()) for k in range(size)])
        try:
            rows = read_csv(io.BytesIO(content), schema, delimiter=separator, quote=quote, batch_size=_BATCH)
            table = rows.read_all()
        except Exception:  # it has no narrower kind for a cell that is not a number, or a row of another length
            return None
        if max((*numeric, *others)) >= size or any(table[k].null_count < len(table) for k in range(width, size)):
            return None
        if any(table[k].null_count for k in numeric):
            return None
        floats = {k: table[k].to_numpy() for k in numeric}
        cells = {k: [cell or "" for cell in table[k].to_pylist()] for k in others}
        if mark == ",":
            cells = {k: [cell.translate(_OTHER_MARK) for cell in column] for k, column in cells.items()}
        return floats | cells if all(np.isfinite(each).all() for each in floats.values()) else None

    def _is_plain(self) -> bool:
        """Whether Arrow splits it as `reader` does: quotes stand round whole cells, and spaces are ordinary ones."""
        text, quote, separator = self.text, self.form.quote, self.form.separator
        ends, spaces = re.escape(f"{separator}{quote}\n"), " \t" * (separator == " ")
        cell = rf"(?<![^{ends}]){quote}[^{quote}{spaces}\n]*+{quote}(?![^{ends}])"
        if quote in text and not re.fullmatch(rf"(?:[^{quote}]*+{cell})*+[^{quote}]*+", text):
            return False
        if separator == " " and not (text.isascii() and "--" not in text and "==" not in text):
            return False
        return not (self.form.is_fenced and _FENCE in text) and "\0" not in text and text[0] != "\ufeff"


def _unpadded(text: str, separator: str) -> str:
    """Without the spaces round its cells, which Arrow would not read as numbers."""
    if separator == " ":
        text = text.replace("\t", " ")
    if " " in text:
        for end in (separator, "\n"):
            while (shorter := text.replace(f" {end}", end).replace(f"{end} ", end)) != text:
                text = shorter
    return text.strip(" ")
