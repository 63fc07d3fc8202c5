"""The NumPy module: `estimate`, `log_likelihood`, `score`, and a function for each `find`."""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partialmethod
from itertools import chain
from keyword import iskeyword
from types import ModuleType
from typing import Any

from symbayes.codegen.job import Job
from symbayes.derivation.result import Result
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.embedded import checks, local_maxima, multistart, newton, periodic, search
from symbayes.numeric.evaluation import items_of
from symbayes.numeric.numpy_code import RESERVED, NumpyCode, executed
from symbayes.numeric.plan import Maximise, Plan
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.subexpressions import Namer, Spelling, identifier
from symbayes.numeric.tasks import Task, with_given_statistics
from symbayes.syntax.printing import latex, plain
from symbayes.syntax.tree import INFINITY, Choice, Logic, Reduction, equal
from symbayes.syntax.walk import mentions

_AXIS = """

A sample is one list of numbers or, with `axis`, an array of many samples that run along that axis."""
_ESTIMATE = """The results. It raises ValueError on bad data, a failed condition, or a loss of digits.{}"""


def module(job: Job) -> str:
    plan = job.plan(job.tasks(job.main), optional=job.data_names)
    about = _ESTIMATE.format(f"{_AXIS}\n" * bool(plan.samples))
    parts = [record("Estimate", plan.outputs), NumpyCode(plan).definition("Estimate", "Estimate", about)]
    parts += [*_likelihood(job), *_finds(job), *_from_statistics(job)]
    return assembled(job.description(), parts, [plan])


def assembled(about: list[str], parts: list[str], plans: Sequence[Plan], more: Sequence[ModuleType] = ()) -> str:
    """A module of these parts, with the embedded sources that they call."""
    routines = {kind for plan in plans for line in plan.lines if isinstance(line, Maximise) for kind in line.routines}
    embedded = [checks, *more, *[newton, local_maxima, multistart, search] * bool(routines)]
    embedded += [periodic] * ("oscillation" in routines)
    imports, bodies = zip(*map(_split, embedded), strict=True)
    taken = {"typing": {"NamedTuple"}}
    for origin, name in (pair for each in imports for pair in each):
        taken.setdefault(origin, set()).add(name)
    head = [f"from {origin} import {', '.join(sorted(taken[origin]))}" for origin in sorted(taken)]
    head += ["", "import numpy as np", "from numpy.typing import ArrayLike"]
    docstring = "\n".join(about).replace("\\", "\\\\").replace('"', '\\"')
    helpers = _those_called([block for body in bodies for block in body.split("\n\n\n")], "".join(parts))
    return "\n\n\n".join((f'"""{docstring}\n"""\n\n' + "\n".join(head), *parts, *helpers)) + "\n"


def _those_called(blocks: list[str], caller: str) -> list[str]:
    """The top-level blocks, without the private functions and classes that nothing else names."""
    words = [{*re.findall(r"\w+", block)} for block in blocks]
    uses = Counter(chain({*re.findall(r"\w+", caller)}, *words))
    defined = (re.match(r"(?:@.*\n)*(?:def |class (?=_))(\w+)", block) for block in blocks)
    kept = [block for block, name in zip(blocks, defined, strict=True) if not name or uses[name[1]] > 1]
    return blocks if kept == blocks else _those_called(kept, caller)


def record(name: str, outputs: Iterable[str]) -> str:
    spelling, fields = Spelling(RESERVED), list[str]()
    for output in outputs:
        field = spelling(output)
        fields.append(field + "_" * fields.count(field))
    return "\n".join((f"class {name}(NamedTuple):", *(f"    {field}: Any" for field in fields)))


def _likelihood(job: Job) -> Iterator[str]:
    """Whichever of the two can be written."""
    model = job.problem.model
    if model is None or model.sense or not model.unknowns or any(law.density is None for law in model.observations):
        return
    domain, unknown = InputDomain(job.problem), model.unknown_names
    supports = [fact for fact in model.supports if mentions(fact, unknown)]
    facts = (*model.givens(), *(fact for fact in model.domain(with_prior=False) if fact not in supports))
    inside = tuple(Reduction("all", fact, span) if (span := domain.span_of(fact)) else fact for fact in supports)
    value = Choice(model.log_likelihood, Logic("and", inside), -INFINITY) if inside else model.log_likelihood
    with suppress(Inexpressible):
        task = Task({"log_likelihood": value}, facts=facts)
        plan = job.plan([task], job.data_names, unknown, finite=False)
        yield NumpyCode(plan, "log_likelihood").definition("Any", "", "Constants included, and without any prior.")
        outputs = {identifier(plain(each)): model.log_likelihood for each in model.unknowns}
        task = Task(outputs, facts=(*facts, *supports), slopes=True)
        plan = job.plan([task], job.data_names, unknown, finite=False)
        about = "The derivative of `log_likelihood` in each unknown."
        yield f"{record('Score', plan.outputs)}\n\n\n{NumpyCode(plan, 'score').definition('Score', 'Score', about)}"


def _finds(job: Job) -> Iterator[str]:
    namer = Namer((*RESERVED, "estimate", "log_likelihood", "score"))
    for (_, solution), task in zip(job.others, job.tasks(job.others), strict=True):
        if task.outputs:
            name = namer.fresh(f"find_{identifier(solution.results[0].name).lower()}")
            with suppress(Inexpressible):
                plan = job.plan([task], job.data_names)
                several = len(plan.outputs) > 1
                about = " and ".join(map(plain, task.outputs.values())).replace("\\", "\\\\").replace('"', '\\"')
                yield NumpyCode(plan, name).definition("tuple[Any, ...]" if several else "Any", "", about)


def _from_statistics(job: Job) -> Iterator[str]:
    """Where the results are formulas in a given statistic, they need only its value."""
    pairs = [(goal, with_given_statistics(solution, job.problem.definitions)) for goal, solution in job.main]
    if pairs != job.main and not job.estimates:
        about = "As `estimate`, from the value of each statistic that is given."
        yield NumpyCode(job.plan(job.tasks(pairs)), "from_statistics").definition("Estimate", "Estimate", about)


def _split(embedded: ModuleType) -> tuple[list[tuple[str, str]], str]:
    """What a module imports from the standard library, and its source after the imports."""
    source = inspect.getsource(embedded)
    imports = [each for each in ast.parse(source).body if isinstance(each, ast.Import | ast.ImportFrom)]
    pairs = [
        (each.module, alias.name)
        for each in imports
        if isinstance(each, ast.ImportFrom) and each.module and not each.module.startswith("symbayes")
        for alias in each.names
    ]
    body = "\n".join(source.splitlines()[imports[-1].end_lineno :]).strip()
    return pairs, f"# {embedded.__doc__}\n\n\n{body}"


@lru_cache(maxsize=32)
def _namespace(source: str) -> dict[str, Any]:
    """The module's results and errors pickle by its source, since no other process could import their classes."""
    namespace = executed(source, {"__name__": __name__})
    for name, kind in namespace.items():
        if isinstance(kind, type) and kind.__module__ == __name__ and issubclass(kind, tuple | Exception):
            kind.__reduce__ = partialmethod(_reduced, source, name)  # type: ignore[method-assign, assignment]
    return namespace


def _reduced(made: Any, source: str, name: str) -> tuple[Any, ...]:
    return (
        _remade,
        (source, name, tuple(made) if isinstance(made, tuple) else made.args),
        getattr(made, "__dict__", None),
    )


def _remade(source: str, name: str, parts: tuple[Any, ...]) -> Any:
    kind = _namespace(source)[name]
    return kind.__new__(kind, *parts)


class Estimator:
    """Call it as the exported `estimate`. In Jupyter it shows the formulas that it computes."""

    def __init__(self, source: str, results: Iterable[Result]) -> None:
        self.source = source
        namespace = _namespace(source)
        self.__wrapped__, self.__doc__ = namespace["estimate"], namespace["__doc__"]
        self._results = list(results)
        for name, function in namespace.items():
            if name in ("log_likelihood", "score", "from_statistics", "iterate") or name.startswith("find_"):
                setattr(self, name, function)

    def __call__(self, frame: Any = None, /, **data: Any) -> Any:
        """Of a `frame` or a mapping, the columns that `estimate` has a parameter for. Keywords replace them."""
        parameters = inspect.signature(self.__wrapped__).parameters
        named = ((str(key) + "_" * iskeyword(str(key)), column) for key, column in items_of(frame))
        return self.__wrapped__(**{name: column for name, column in named if name in parameters} | data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimator, (self.source, self._results)

    def __repr__(self) -> str:
        return self.__doc__ or ""

    def _repr_latex_(self) -> str:
        shown = (
            result.statement or (equal(result.subject, result.formula) if result.formula else result.subject)
            for result in self._results
        )
        return "$$" + r", \qquad ".join(map(latex, shown)) + "$$"
