"""Reading long text files beside pandas, and whether `--data` takes more memory as the rows grow."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from command_line import GAUSSIAN, run, write_column
from timing import Row, seconds

ROWS = 1_000_000
SHEETS: dict[str, tuple[str, Callable[[int], object], dict[str, str]]] = {
    "one column": ("x", lambda k: k * 7919 % 10007 / 100, {}),
    "one column of 17 digits": ("x", lambda k: k * 7919 % 10007 / 97, {}),
    "a name and decimal commas": ("id;x", lambda k: f"row{k};{k % 97},{k % 89}", {"sep": ";", "decimal": ","}),
}


def whole_process(*words: str | Path) -> tuple[float, float]:
    """Its processor time and its peak memory."""
    start = sum(os.times()[2:4])
    memory = run(*words)
    return sum(os.times()[2:4]) - start, memory


def in_processes(path: Path) -> Iterator[Row]:
    for rows in (ROWS, 2 * ROWS, 8 * ROWS):
        write_column(path, "x", map(SHEETS["one column"][1], range(rows)))
        took, memory = whole_process("-m", "symbayes", "derive", GAUSSIAN, "--data", path)
        peer_took, peer_memory = whole_process("-c", f"import pandas; pandas.read_csv({str(path)!r})")
        peer = f"import pandas and read it, in {peer_memory:.0f} MB"
        yield Row(f"`derive` the Gaussian on {rows:,} rows, start-up included", took, peer, peer_took, memory)


def reading(path: Path) -> Iterator[Row]:
    import pandas as pd

    from symbayes.sheets import read_data

    for what, (heading, line, options) in SHEETS.items():
        write_column(path, heading, map(line, range(ROWS)))
        ours, peer = (
            seconds(work, 3, time.process_time)
            for work in (partial(read_data, path, ["x"]), partial(pd.read_csv, path, **options))
        )
        yield Row(f"read {ROWS:,} rows: {what}", ours, "`read_csv`", peer)


def measurements() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from in_processes(Path(folder, "data.csv"))  # first, while this process is small
        yield from reading(Path(folder, "data.csv"))
