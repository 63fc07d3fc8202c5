"""How long documents take, for one problem and for a book, and a plot of a large sample."""

import random
import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from timing import Row, megabytes, seconds

import symbayes
from symbayes import render

DERIVATIONS = Path(__file__).parents[1] / "derivations"


def measurements() -> Iterator[Row]:
    for format in render.FORMATS:
        # Each run has a new derivation, since the printers remember the formulas that they have seen.
        fresh = ([symbayes.derive("x[i] ~ Normal(mu, sigma^2)").solved] for _ in range(15))
        times = (seconds(partial(render.document, each, format), clock=time.process_time) for each in fresh)
        yield Row(f"the Gaussian as {format}", min(times))
    examples = [symbayes.derive(path).solved for path in sorted(DERIVATIONS.rglob("*.sb"))]
    for size, formats in ((20, ("pdf",)), (200, ("tex", "html", "pdf"))):
        book = list(islice(cycle(examples), size))
        for format in formats:
            work = partial(render.document, book, format)
            memory = megabytes(work) if format == "tex" else None  # pandoc's and Typst's is out of Python's sight
            yield Row(f"a book of {size} solved problems as {format}", seconds(work), megabytes=memory)
    draw = random.Random(0)
    sample = [round(draw.gauss(5, 2), 3) for _ in range(20_000)]
    problem = f"x[i] ~ Normal(mu, sigma^2); data x = {sample}; estimate mu, sigma^2; plot Likelihood(mu)"
    yield Row("deriving and plotting a likelihood of 20,000 values", seconds(partial(symbayes.derive, problem)))
