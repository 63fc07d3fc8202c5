"""Proving and refuting: textbook claims beside the Gaussian's estimators, and the variance of ever longer sums."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import median

from sympy.core.cache import clear_cache
from timing import Row, seconds

import symbayes

CLAIMS = Path(__file__).parents[1] / "tests" / "proofs" / "claims.txt"


def first_run(text: str) -> float:
    """A second run would be served from caches."""
    clear_cache()
    return seconds(lambda: symbayes.derive(text).to_dict())


def variance_of_sum(count: int, independent: bool) -> str:
    names = [f"X{k}" for k in range(1, count + 1)]
    terms = [f"Var({name})" for name in names]
    terms += [] if independent else [f"2*Cov({first}, {second})" for first, second in combinations(names, 2)]
    assumed = f"assume {', '.join(names)} independent; " * independent
    return f"{assumed}prove Var({' + '.join(names)}) = {' + '.join(terms)}"


def measurements() -> Iterator[Row]:
    for text in ("z[i] ~ Poisson(r)", "Z ~ Exponential(r); prove E[Z] <= 2/r"):  # to pay for the imports first
        first_run(text)
    gaussian = median(first_run(f"{name}[i] ~ Normal(m{name}, s{name}^2)") for name in "uvwxy")
    lines = (line for line in CLAIMS.read_text("utf-8").splitlines() if line.startswith(("proved", "refuted")))
    times = [first_run(line.split(": ", 1)[1]) for line in lines]
    yield Row(f"the median of {len(times)} claims", median(times), "deriving the Gaussian", gaussian)
    yield Row(f"the slowest of {len(times)} claims", max(times), "50 times that", 50 * gaussian)
    for count in (10, 20, 30):
        terms = count * (count + 1) // 2
        yield Row(f"Var of a sum of {count} variables ({terms} terms)", first_run(variance_of_sum(count, False)))
    yield Row("Var of a sum of 30 independent variables", first_run(variance_of_sum(30, True)))
