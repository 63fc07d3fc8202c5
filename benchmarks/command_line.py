"""Whole commands, start-up included, beside starting Python and importing SymPy."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from timing import Row, seconds

GAUSSIAN = "x[i] ~ Normal(mu, sigma^2)"


def run(*words: str | Path) -> float:
    """The command's peak resident memory in MB. Python may cache bytecode, as it has after any installation."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    silent = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, *words], env=environment, stdout=silent, stderr=silent)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, words
    return usage.ru_maxrss / 1000


def write_column(path: Path, heading: str, cells: Iterable[object]) -> None:
    """Line by line, since a child's peak memory is never below this process's."""
    with path.open("w") as sheet:
        sheet.writelines(f"{cell}\n" for cell in chain([heading], cells))


def answers(count: int) -> Iterator[str]:
    """All different, and a third of them right."""
    return (f"sum(xi)/(n + {k % 3}) + {k} - {k}" for k in range(count))


def measurements() -> Iterator[Row]:
    baseline = seconds(lambda: run("-c", "import sympy"), 7)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_column(folder / "class.csv", "answer", answers(300))
        commands = {
            "`--help`": ["--help"],
            "`derive` the Gaussian": ["derive", GAUSSIAN],
            "`derive` the Gaussian to PDF": ["derive", GAUSSIAN, "-o", folder / "out.pdf"],
            "`derive` a posterior": ["derive", "x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); find Posterior(r)"],
            "`derive` a proof": ["derive", "prove Var(a*X + b) = a^2*Var(X)"],
            "`derive` a probability": ["derive", "P(A) = 0.1; P(B | A) = 0.9; P(B | not A) = 0.2; find P(A | B)"],
            "`check` an answer": ["check", "x[i] ~ Exponential(r)", "1/xbar"],
            "`grade` 300 answers": ["grade", "x[i] ~ Poisson(r)", folder / "class.csv", "-o", folder / "out.csv"],
            "`export` to C": ["export", GAUSSIAN, "--to", "c"],
            "`export` to SQL": ["export", GAUSSIAN, "--to", "sql"],
        }
        for what, words in commands.items():
            run("-m", "symbayes", *words)
            memory = run("-m", "symbayes", *words)
            yield Row(what, seconds(lambda w=words: run("-m", "symbayes", *w), 3), "`import sympy`", baseline, memory)
        write_column(folder / "class.csv", "answer", answers(10_000))
        start = time.perf_counter()
        memory = run("-m", "symbayes", *commands["`grade` 300 answers"])
        yield Row("`grade` 10,000 distinct answers", time.perf_counter() - start, megabytes=memory)
