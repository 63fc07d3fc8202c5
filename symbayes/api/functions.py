"""derive, check and export."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from symbayes.api.derivation import Derivation, Id
from symbayes.errors import SymbayesError
from symbayes.files import read_text
from symbayes.grading.verdict import Verdict
from symbayes.model.read import read_problem
from symbayes.solving import Solved, solve

if TYPE_CHECKING:
    from symbayes.probability.network import Network

Source: TypeAlias = str | PathLike[str]


def derive(problem: Source, variant: Id = None) -> Derivation:
    """Solves a problem, given as its text or as the Path of a .sb file. `variant` is any ID, for one with `vary`.

    >>> symbayes.derive("X ~ Uniform(0, 1); find Var(X)")[0].value
    1/12
    """
    if isinstance(problem, PathLike):
        path = Path(problem)
        return Derivation(_of_text(read_text(path), path.parent, variant is not None), path).variant(variant)
    if not isinstance(problem, str):
        raise SymbayesError(f"A problem is text or a Path, not {type(problem).__name__}. For SymPy, see symbayes.mle.")
    if problem.endswith(".sb") and not any(sign in problem for sign in "\n;~="):
        raise SymbayesError(f"A string is the problem's own text. To read the file, pass pathlib.Path({problem!r}).")
    return Derivation(_of_text(problem, None, variant is not None)).variant(variant)


def check(problem: Derivation | Source, answer: object, target: str | None = None, variant: Id = None) -> Verdict:
    """The verdict on a student's answer. `target` names the result, where the problem has several.

    >>> symbayes.check("x[i] ~ Exponential(rate)", "n/sum(x)").status
    'correct'
    """
    from symbayes import grading

    return grading.check(_solved(problem, variant), "" if answer is None else str(answer), target)


def check_working(
    problem: Derivation | Source, lines: Sequence[str] | str, target: str | None = None, variant: Id = None
) -> Verdict:
    """The verdict on a student's working, with its first wrong line.

    >>> symbayes.check_working("X ~ Poisson(r); find E[X^2]", ["E[X^2] = Var(X) + E[X]^2", "= r + r"]).first_error
    2
    """
    from symbayes import grading

    return grading.check_working(_solved(problem, variant), lines, target)


def export(
    problem: Derivation | Source,
    to: str = "numpy",
    *,
    table: str = "data",
    dialect: str = "duckdb",
    group_by: str | Sequence[str] | None = None,
    values: Mapping[str, Any] | None = None,
    reasons: bool | None = None,
    name: str | None = None,
    accumulator: bool = False,
) -> str:
    """Source code in "numpy", "c" or "sql" that computes the results, or with "h" the header of the C file.

    `values` fixes known constants. `name` starts each public name in C. `reasons` adds or drops SQL's column `reason`.
    `accumulator` adds that class to a NumPy module.

    >>> "int rate_estimate(" in symbayes.export("x[i] ~ Poisson(lambda)", "h", name="rate")
    True

    >>> "SELECT" in symbayes.export("x[i] ~ Poisson(rate)", "sql", table="calls")
    True
    """
    from symbayes import codegen

    return codegen.export(
        _solved(problem),
        to,
        table=table,
        dialect=dialect,
        group_by=group_by,
        values=values,
        reasons=reasons,
        name=name,
        accumulator=accumulator,
    )


def load_network(path: Source) -> "Network":
    """A Bayes net from a BIF file, for exact queries.

    >>> network = symbayes.load_network("derivations/probability/greenhouse.bif")
    >>> sum(network.query("Pump", {"Leaves": "wilted"}).values())
    Fraction(1, 1)
    """
    from symbayes.probability import network

    return network.load_network(Path(path))


def _solved(problem: Derivation | Source, variant: Id = None) -> Solved:
    """A Derivation stays the variant that it is, unless another is named."""
    if isinstance(problem, str) and not problem.endswith(".sb"):
        problem = Derivation(_of_text(problem, None, is_shared=True))
    if not isinstance(problem, Derivation):
        return derive(problem, variant).solved
    return (problem if variant is None else problem.variant(variant)).solved


def _of_text(text: str, folder: Path | None, is_shared: bool) -> Solved:
    """A class's answers and variants share one problem. Text that loads a file may mean something else next time."""
    return _shared(text) if is_shared and "load" not in text.lower() else solve(read_problem(text, folder))


@lru_cache(maxsize=64)
def _shared(text: str) -> Solved:
    return solve(read_problem(text))
