"""Whole commands, start-up included, beside starting Python and importing SymPy."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import Row, seconds

GAUSSIAN = "x[i] ~ Normal(mu, sigma^2)"


def run(*words: str | Path) -> float:
    """The command's peak resident memory in MB."""
    process = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, words
    return usage.ru_maxrss / 1000


def measurements() -> Iterator[Row]:
    baseline = seconds(lambda: run("-c", "import sympy"), 7)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data.csv").write_text("x\n" + "".join(f"{k * 7919 % 10007 / 100}\n" for k in range(1_000_000)))
        (folder / "class.csv").write_text(
            "answer\n" + "".join(f"sum(xi)/(n + {k % 3}) + {k} - {k}\n" for k in range(300))
        )
        commands = {
            "`--help`": ["--help"],
            "`derive` the Gaussian": ["derive", GAUSSIAN],
            "`derive` the Gaussian to PDF": ["derive", GAUSSIAN, "-o", folder / "out.pdf"],
            "`derive` the Gaussian with a sheet of a million rows": ["derive", GAUSSIAN, "--data", folder / "data.csv"],
            "`derive` a posterior": ["derive", "x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); find Posterior(r)"],
            "`derive` a proof": ["derive", "prove Var(a*X + b) = a^2*Var(X)"],
            "`derive` a probability": ["derive", "P(A) = 0.1; P(B | A) = 0.9; P(B | not A) = 0.2; find P(A | B)"],
            "`check` an answer": ["check", "x[i] ~ Exponential(r)", "1/xbar"],
            "`grade` 300 answers": ["grade", "x[i] ~ Poisson(r)", folder / "class.csv", "-o", folder / "out.csv"],
            "`export` to C": ["export", GAUSSIAN, "--to", "c"],
            "`export` to SQL": ["export", GAUSSIAN, "--to", "sql"],
        }
        for what, words in commands.items():
            memory = run("-m", "symbayes", *words)
            yield Row(what, seconds(lambda w=words: run("-m", "symbayes", *w), 5), "`import sympy`", baseline, memory)
