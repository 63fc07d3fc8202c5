"""The NumPy module: `estimate`, `log_likelihood`, `score`, and a function for each `find`."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache, partial, partialmethod, update_wrapper
from itertools import takewhile
from keyword import iskeyword
from typing import Any

from symbayes.codegen.assembling import assembled
from symbayes.codegen.job import Job
from symbayes.derivation.result import Result, Solution
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.evaluation import items_of
from symbayes.numeric.frames import in_memory
from symbayes.numeric.layout import WIDTH
from symbayes.numeric.naming import Namer, Spelling, identifier
from symbayes.numeric.numpy_code import RESERVED, NumpyCode, executed
from symbayes.numeric.plan import Plan
from symbayes.numeric.refusals import Inexpressible
from symbayes.numeric.streams import stream_of
from symbayes.numeric.streams.numpy_code import accumulator_source
from symbayes.numeric.tasks import Task, nonzero_factors, with_given_statistics
from symbayes.syntax.printing import latex, plain
from symbayes.syntax.tree import INFINITY, Choice, Logic, Reduction, equal
from symbayes.syntax.walk import mentions

_ESTIMATE = "The results. Bad data, a failed condition or a loss of digits raise ValueError."
_OF_BATCHES = "The results, for each sample along `axis`. A failure raises ValueError, or is NaN with `nan_on_error`."


def module(job: Job, accumulator: bool = False) -> str:
    plan = job.plan(job.tasks(job.main), optional=job.data_names)
    about = _OF_BATCHES if plan.samples else _ESTIMATE
    parts = [record("Estimate", plan.outputs), NumpyCode(plan).definition("Estimate", "Estimate", about, True)]
    parts += [*_likelihood(job, plan), *_finds(job), *_from_statistics(job)]
    if accumulator:
        parts += accumulator_source(stream_of(job.problem, plan))
    return assembled(_description(job), parts)


def _description(job: Job) -> list[str]:
    """The model and the formulas. Each condition is in the code, where it is checked."""
    title, _, _, *lines = takewhile("Conditions:".__ne__, job.description())
    model, results = lines[: lines.index("")], lines[lines.index("") + 2 :]
    opening = f"Derived by symbayes for the model {model[0].strip()}"
    if len(model) == 1 and not job.problem.title and len(opening) <= WIDTH - 3:
        return [opening, "", *filter(None, results)]
    return [title, "", "Model:", *model, "Result:", *filter(None, results)]


def record(name: str, outputs: Iterable[str], kind: str = "Floats") -> str:
    return "\n".join((f"class {name}(NamedTuple):", *(f"    {field}: {kind}" for field in _fields(outputs))))


def _fields(outputs: Iterable[str]) -> list[str]:
    spelling, fields = Spelling(RESERVED), list[str]()
    for output in outputs:
        field = spelling(output)
        fields.append(field + "_" * fields.count(field))
    return fields


def _likelihood(job: Job, main: Plan) -> Iterator[str]:
    """Whichever of the two can be written."""
    model = job.problem.model
    if model is None or model.sense or not model.unknowns or any(law.density is None for law in model.observations):
        return
    domain, unknown = InputDomain(job.problem), model.unknown_names
    supports = [fact for fact in model.supports if mentions(fact, unknown)]
    ranges = (fact for fact in model.domain(with_prior=False) if fact not in supports)
    facts = job.unimplied((*model.givens(), *nonzero_factors(model), *ranges))
    inside = tuple(Reduction("all", fact, span) if (span := domain.span_of(fact)) else fact for fact in supports)
    value = Choice(model.log_likelihood, Logic("and", inside), -INFINITY) if inside else model.log_likelihood
    given = [name for name in job.data_names if mentions(value, [name]) or name in model.observed]  # not the prior's
    with suppress(Inexpressible):
        task = Task({"log_likelihood": value}, facts=facts, is_likelihood=True)
        plan = job.plan([task], given, unknown, finite=False)
        yield NumpyCode(plan, "log_likelihood").definition("Floats", "", "Constants included, and without any prior.")
        outputs = {identifier(plain(each)): model.log_likelihood for each in model.unknowns}
        task = Task(outputs, facts=(*facts, *supports), slopes=True, is_likelihood=True)
        plan = job.plan([task], given, unknown, finite=False)
        about = "The derivative of `log_likelihood` in each unknown, under that unknown's name."
        kind = "Estimate" if _fields(plan.outputs) == _fields(main.outputs) else "Score"
        source = NumpyCode(plan, "score").definition(kind, kind, about)
        yield from (*[record(kind, plan.outputs)] * (kind == "Score"), source)


def _finds(job: Job) -> Iterator[str]:
    namer = Namer((*RESERVED, "estimate", "log_likelihood", "score"))
    for (_, solution), task in zip(job.others, job.tasks(job.others), strict=True):
        if task.outputs:
            name = namer.fresh(f"find_{identifier(solution.results[0].name).lower()}")
            with suppress(Inexpressible):
                plan = job.plan([task], job.data_names)
                about = _formulas(solution, task)
                kind = "tuple[Floats, ...]" if len(plan.outputs) > 1 else "Floats"
                yield NumpyCode(plan, name).definition(kind, "", about, True)


def _formulas(solution: Solution, task: Task) -> str:
    """A find's docstring: what it asks and, where that fits on the line, its formula."""
    asked = ", ".join(result.name for result in solution.results)
    whole = f"{asked} = {', '.join(map(plain, task.outputs.values()))}"
    about = f"The lower and upper ends of {asked}." if any(each.bounds for each in solution.results) else f"{asked}."
    return (whole if len(whole) <= WIDTH - 10 else about).replace("\\", "\\\\").replace('"', '\\"')


def _from_statistics(job: Job) -> Iterator[str]:
    """Where the results are formulas in a given statistic, they need only its value."""
    pairs = [(goal, with_given_statistics(solution, job.problem.definitions)) for goal, solution in job.main]
    if pairs != job.main and not job.estimates:
        about = "As `estimate`, from the value of each statistic that is given."
        yield NumpyCode(job.plan(job.tasks(pairs)), "from_statistics").definition("Estimate", "Estimate", about, True)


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


def _on_frame(function: Callable[..., Any], frame: Any = None, /, **data: Any) -> Any:
    """Of a `frame` or a mapping, the columns that the function has a parameter for. Keywords replace them."""
    if frame is None:
        return function(**data)
    parameters = inspect.signature(function).parameters.keys() - {"axis", "nan_on_error"}

    def parameter(key: Any) -> str | None:
        return name if (name := str(key) + "_" * iskeyword(str(key))) in parameters else None

    columns = items_of(in_memory(frame, lambda key: parameter(key) is not None))
    return function(**{name: column for key, column in columns if (name := parameter(key))} | data)


class Estimator:
    """Call it as the exported `estimate`. In Jupyter it shows the formulas that it computes."""

    def __init__(self, source: str, results: Iterable[Result]) -> None:
        self.source = source
        namespace = _namespace(source)
        self.__wrapped__, self.__doc__ = namespace["estimate"], namespace["__doc__"]
        self._results = list(results)
        for name, function in namespace.items():
            if name in ("log_likelihood", "score", "from_statistics") or name.startswith("find_"):
                setattr(self, name, update_wrapper(partial(_on_frame, function), function))
            elif name == "iterate":
                self.iterate = function

    def __call__(self, frame: Any = None, /, **data: Any) -> Any:
        return _on_frame(self.__wrapped__, frame, **data)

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
