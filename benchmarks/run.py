"""Runs every benchmark, or those named, and prints the tables of docs/benchmarks.md.

python benchmarks/run.py [deriving checking ...]
"""

import importlib
import subprocess
import sys
from pathlib import Path

from timing import Row

TOPICS = sorted(
    {path.stem for path in Path(__file__).parent.glob("*.py") if "def measurements(" in path.read_text("utf-8")}
    - {"run"}
)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def line(row: Row) -> str:
    peer = (
        ("", "")
        if row.peer_seconds is None
        else (f"{row.peer}: {duration(row.peer_seconds)}", f"{row.peer_seconds / row.seconds:.3g}")
    )
    memory = "" if row.megabytes is None else f"{row.megabytes:.{int(row.megabytes < 10)}f} MB"
    return f"| {' | '.join((row.what.replace('*', '·'), duration(row.seconds), memory, *peer))} |"


def table(topic: str) -> None:
    print(f"\n## {topic.replace('_', ' ').capitalize()}\n")
    print("| What | Time | Memory | Peer | Peer's time / ours |\n|---|---|---|---|---|")
    for row in importlib.import_module(topic).measurements():
        print(line(row), flush=True)


if __name__ == "__main__":
    topics = sys.argv[1:] or TOPICS
    if not set(topics) <= set(TOPICS):
        sys.exit(f"The benchmarks are: {' '.join(TOPICS)}")
    if len(topics) == 1:
        table(topics[0])
    else:
        # A process each, so that none gains from another's imports and caches.
        sys.exit(max(subprocess.run([sys.executable, __file__, topic]).returncode for topic in topics))
