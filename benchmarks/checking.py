"""Checking answers: beside Math-Verify where it is installed, and a large class beside the same calls to `check`."""

import csv
import logging
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from timing import Row, megabytes, seconds

import symbayes
from symbayes.grading.assignment import Assignment, Question
from symbayes.grading.marked_sheet import marked_sheet
from symbayes.grading.marks import grade
from symbayes.grading.submissions import read_submissions
from symbayes.sheets import as_csv

COIN = "likelihood theta^T*(1 - theta)^H; theta ~ Beta(a, b); assume T > 0, H > 0, a > 1, b > 1; estimate theta"
# Each problem, its answer as Math-Verify needs it, and what students hand in.
HOMEWORK = {
    (COIN, r"\frac{T+a-1}{T+H+a+b-2}"): [
        r"\frac{a+T-1}{a+b+T+H-2}",
        r"1-\frac{H+b-1}{T+H+a+b-2}",
        r"\frac{T+a}{T+H+a+b}",
        r"\frac{T}{T+H}",
        r"\frac{T+b-1}{T+H+a+b-2}",
    ],
    ("x[i] ~ Normal(mu, sigma^2); estimate sigma^2", r"\frac{1}{n}\sum_{i=1}^{n}(x_i-\mu)^2"): [
        r"\sum_{i=1}^{n}\frac{(\mu-x_i)^2}{n}",
        r"\frac{1}{n}\sum_{i=1}^{n}x_i^2-2\mu\bar{x}+\mu^2",
        r"\frac{1}{n-1}\sum_{i=1}^{n}(x_i-\mu)^2",
        r"\frac{1}{n}\sum_{i=1}^{n}(x_i-\bar{x})^2",
    ],
    ("x[i] ~ Pareto(scale=c, shape=alpha); estimate alpha", r"\frac{n}{\sum_{i=1}^{n}\ln(x_i/c)}"): [
        r"\frac{n}{\sum_{i=1}^{n}\ln x_i-n\ln c}",
        r"\frac{n}{\sum_{i=1}^{n}\ln x_i}",
        r"\frac{1}{n}\sum_{i=1}^{n}\ln(x_i/c)",
    ],
    ("P(F) = 1%; P(A | F) = 95%; P(A | not F) = 4%; find P(F | A)", r"\frac{95}{491}"): ["0.193", "0.95", r"19\%"],
}


def measurements() -> Iterator[Row]:
    yield homework()
    with tempfile.TemporaryDirectory() as folder:
        yield large_class(Path(folder) / "class.csv")


def homework() -> Row:
    symbayes.check("z[i] ~ Poisson(3*r); estimate r", r"\frac{\bar z}{3}")
    cases = [(symbayes.derive(problem), answers) for (problem, _), answers in HOMEWORK.items()]
    ours = seconds(lambda: [symbayes.check(problem, answer) for problem, answers in cases for answer in answers])
    what = f"check {sum(map(len, HOMEWORK.values()))} answers to {len(HOMEWORK)} problems, preparation included"
    if not find_spec("math_verify"):
        return Row(what, ours)
    from math_verify import parse, verify

    logging.disable(logging.CRITICAL)
    verify(parse(r"$\frac{u}{u+v}$"), parse(r"$\frac{2u}{2u+2v}$"))
    peers = [(parse(f"${truth}$"), answers) for (_, truth), answers in HOMEWORK.items()]
    theirs = seconds(lambda: [verify(truth, parse(f"${answer}$")) for truth, answers in peers for answer in answers])
    return Row(what, ours, "Math-Verify", theirs)


def large_class(path: Path, size: int = 10_000) -> Row:
    """One answer in four is right. The separate calls get answers of their own."""

    def answers(start: int) -> list[str]:
        return [f"({k}T + {k}a - {k + k % 4})/({k}(T + H + a + b - 2))" for k in range(start, start + size)]

    def mark() -> None:
        as_csv(marked_sheet(grade(assignment, read_submissions(path, ["answer"]), brief=True)))

    derivation = symbayes.derive(COIN)
    assignment = Assignment("Coins", (Question("answer", "answer", derivation.solved),))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("id", "answer"), *enumerate(answers(2))])
    what, ours = f"grade a sheet of {size:,} distinct answers", seconds(mark)
    calls = seconds(lambda: [symbayes.check(derivation, answer) for answer in answers(size + 2)])
    return Row(what, ours, "as many calls to check", calls, megabytes(mark))
