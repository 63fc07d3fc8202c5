"""A sample with too many values to keep each as an object, or perhaps in memory at all."""

import weakref
from array import array
from collections.abc import Iterator, Sequence
from decimal import Decimal
from tempfile import SpooledTemporaryFile
from typing import Any

from symbayes.errors import SymbayesError

_WIDTH = array("d").itemsize
BLOCK = 2**16  # values that are read at a time
MOST_HELD = 2**20  # values that stay in memory; more go to a temporary file


class LongSample(Sequence[Decimal]):
    """Floats, each of which counts as the decimal that it prints as. NumPy takes it as an array, which loads it."""

    def __init__(self) -> None:
        self._file, self._length = SpooledTemporaryFile(MOST_HELD * _WIDTH), 0  # noqa: SIM115
        self._loaded: Any = None
        weakref.finalize(self, self._file.close)

    def extend(self, floats: Any) -> None:
        """`floats` is an array of doubles, NumPy's or Python's."""
        try:
            self._file.seek(self._length * _WIDTH)
            self._file.write(floats.tobytes())
            self._file.flush()
        except OSError as error:
            raise SymbayesError(
                f"Cannot keep the data in a temporary file: {error.strerror}. Set TMPDIR to a folder with room."
            ) from None
        self._length += len(floats)

    def floats(self, start: int, most: int = BLOCK) -> "array[float]":
        self._file.seek(start * _WIDTH)
        return array("d", self._file.read(most * _WIDTH))

    def blocks(self) -> Iterator["array[float]"]:
        return map(self.floats, range(0, self._length, BLOCK))

    def count(self, value: Any) -> int:
        return sum(block.count(float(value)) for block in self.blocks())

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, place: Any) -> Any:
        found = range(self._length)[place]
        return _decimal(self.floats(found, 1)[0]) if isinstance(found, int) else [self[k] for k in found]

    def __iter__(self) -> Iterator[Decimal]:
        return (_decimal(each) for block in self.blocks() for each in block)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        if self._loaded is None:
            self._file.seek(0)
            self._loaded = np.frombuffer(self._file.read())
        return np.array(self._loaded, dtype, copy=copy)


def is_on_disk(given: object) -> bool:
    return isinstance(given, LongSample) and len(given) > MOST_HELD and given._loaded is None


def _decimal(number: float) -> Decimal:
    return Decimal(repr(number))
