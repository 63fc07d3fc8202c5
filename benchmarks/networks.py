"""Exact inference on generated networks, beside pgmpy and pyAgrum in floating point, and on long typed problems."""

import logging
import random
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from itertools import pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row, megabytes, seconds

import symbayes

Ask = Callable[[str, dict[str, str]], object]
QUERIES = 20


def generated(size: int, chance: random.Random) -> str:
    """Variables with two or three states, and up to three parents among the eight before."""
    states = [("low", "high", "other")[: chance.choice((2, 2, 3))] for _ in range(size)]
    lines = ["network generated {", "}"]
    for k, own in enumerate(states):
        lines += [f"variable v{k} {{", f"  type discrete [ {len(own)} ] {{ {', '.join(own)} }};", "}"]
    for k, own in enumerate(states):
        parents = chance.sample(range(max(0, k - 8), k), min(k, chance.choice((0, 1, 1, 2, 2, 3))))
        given = f" | {', '.join(f'v{each}' for each in parents)}" if parents else ""
        lines.append(f"probability ( v{k}{given} ) {{")
        for row in product(*(states[each] for each in parents)):
            cuts = [0, *sorted(chance.sample(range(1, 100), len(own) - 1)), 100]
            cells = ", ".join(str((high - low) / 100) for low, high in pairwise(cuts))
            lines.append(f"  ({', '.join(row)}) {cells};" if row else f"  table {cells};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def with_pgmpy(path: Path) -> Ask:
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.inference import VariableElimination
        from pgmpy.readwrite import BIFReader
    engine = VariableElimination(BIFReader(str(path)).get_model())
    return lambda variable, evidence: engine.query([variable], evidence=evidence, show_progress=False)


def with_pyagrum(path: Path) -> Ask:
    import pyagrum

    net = pyagrum.loadBN(str(path))

    def ask(variable: str, evidence: dict[str, str]) -> object:
        engine = pyagrum.VariableElimination(net)
        engine.setEvidence(evidence)
        return engine.posterior(variable)

    return ask


def naive_bayes(size: int) -> str:
    words = [f"W{k}" for k in range(size)]
    facts = [f"P({word} | Spam) = {k % 83 + 9}%; P({word} | not Spam) = {k % 71 + 14}%" for k, word in enumerate(words)]
    listed = ", ".join(words)
    return "\n".join(["P(Spam) = 40%", *facts, f"assume {listed} independent given Spam", f"find P(Spam | {listed})"])


def dice(count: int) -> str:
    return f"D[i] ~ DiscreteUniform(1, 6) for i in 1..{count}; find P(sum(D[i]) = {7 * count // 2})"


def chain(size: int) -> str:
    facts = (f"P(X{k} | X{k - 1}) = {k % 7 + 90}%; P(X{k} | not X{k - 1}) = {k % 5 + 1}%" for k in range(2, size + 1))
    return "\n".join(["P(X1) = 30%", *facts, "assume network", f"find P(X1 | X{size})"])


def loaded_chain(size: int, path: Path) -> str:
    lines = [f"variable X{k} {{ type discrete [ 2 ] {{ yes, no }}; }}" for k in range(1, size + 1)]
    lines.append("probability ( X1 ) { table 0.3, 0.7; }")
    lines += (f"probability ( X{k} | X{k - 1} ) {{ (yes) 0.93, 0.07; (no) 0.02, 0.98; }}" for k in range(2, size + 1))
    path.write_text("\n".join(["network chain { }", *lines]), encoding="utf-8")
    return f'load "{path.as_posix()}"; find P(X1 = yes | X{size} = yes)'


def _time(ask: Ask, queries: list[tuple[str, dict[str, str]]]) -> float:
    return seconds(lambda: [ask(*query) for query in queries], 3) / len(queries)


def measurements() -> Iterator[Row]:
    chance = random.Random(0)
    peers = {"pgmpy": with_pgmpy, "pyAgrum": with_pyagrum}
    with TemporaryDirectory() as folder:
        for size in (10, 40, 100):
            path = Path(folder, f"generated{size}.bif")
            path.write_text(generated(size, chance), encoding="utf-8")
            chosen = [chance.sample(range(size), 2 + size // 10) for _ in range(QUERIES)]
            queries = [(f"v{first}", {f"v{each}": "low" for each in seen}) for first, *seen in chosen]
            what, ours = (
                f"One query on a network of {size} variables",
                _time(symbayes.load_network(path).query, queries),
            )
            rows = [
                Row(what, ours, name, _time(load(path), queries))
                for name, load in peers.items()
                if find_spec(name.lower())
            ]
            yield from rows or [Row(what, ours)]
        symbayes.derive(dice(2))
        typed = {f"Naive Bayes with {size} pieces of evidence": naive_bayes(size) for size in (50, 100, 200)}
        typed |= {f"The sum of {count} dice": dice(count) for count in (10, 150, 300, 600)}
        typed |= {f"A typed chain of {size:,} nodes": chain(size) for size in (250, 500, 1000)}
        typed["A chain of 1,000 nodes in a BIF file"] = loaded_chain(1000, Path(folder, "chain.bif"))
        for what, text in typed.items():
            work = partial(symbayes.derive, text)
            yield Row(what, seconds(work, clock=time.process_time), megabytes=megabytes(work))
