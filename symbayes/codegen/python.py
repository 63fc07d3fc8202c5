"""The NumPy module: `estimate`, `log_likelihood`, `score`, and a function for each `find`."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial, partialmethod, update_wrapper
from itertools import repeat, takewhile
from keyword import iskeyword
from typing import Any, NamedTuple

from symbayes.codegen.assembling import assembled, docstring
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
from symbayes.syntax.walk import mentions, names

_ESTIMATE = "The results. Bad data, a failed condition or a loss of digits raise ValueError."
_OF_BATCHES = "The results, for each sample along `axis`. A failure raises ValueError, or is NaN with `nan_on_error`."


class _Function(NamedTuple):
    code: NumpyCode
    returns: str
    about: str
    nan_option: bool = True

    def source(self) -> str:
        wrapper = self.returns if self.returns in ("Estimate", "Score") else ""
        return self.code.definition(self.returns, wrapper, self.about, self.nan_option)


def module(job: Job, accumulator: bool = False) -> str:
    plan = job.plan(job.tasks(job.main), optional=job.data_names)
    main = _Function(NumpyCode(plan), "Estimate", _OF_BATCHES if plan.samples else _ESTIMATE)
    functions = [main, *filter(_is_expressible, (*_likelihood(job, plan), *_finds(job))), *_from_statistics(job)]
    checker = _shared_checks([each.code for each in functions])
    parts: list[str] = []
    for each in functions:
        is_first = each is main or each.returns == "Score"
        parts += (*[record(each.returns, each.code.plan.outputs)] * is_first, each.source())
    parts += checker
    if accumulator:
        parts += accumulator_source(stream_of(job.problem, plan))
    return assembled(_description(job), parts)


def _is_expressible(function: _Function) -> bool:
    with suppress(Inexpressible):
        return bool(function.source())
    return False


def _shared_checks(codes: list[NumpyCode]) -> list[str]:
    """Gives the checks on the data that all make to a function of their own, unless that would add lines."""
    first, *others = (code.data_checks() for code in codes)
    common = [check for check in first if all(check in own for own in others)]
    source = codes[0].checker(common)
    if source.count("\n") * len(others) < len(codes) + 3:
        return []
    for code in codes:
        code.shared = common
    return [source]


def _description(job: Job) -> list[str]:
    """The model and the formulas. Each condition is in the code, where it is checked."""
    title, _, _, *lines = takewhile("Conditions:".__ne__, job.description())
    model, results = lines[: lines.index("")], lines[lines.index("") + 2 :]
    opening = f"Derived by symbayes for the model {model[0].strip()}"
    if len(model) == 1 and not job.problem.title and len(opening) <= WIDTH - 3:
        return [opening, "", *filter(None, results)]
    return [title, "", "Model:", *model, "Result:", *filter(None, results)]


def record(name: str, outputs: Iterable[str], kinds: Iterable[str] = ()) -> str:
    fields = (f"    {field}: {kind}" for field, kind in zip(_fields(outputs), kinds or repeat("Floats"), strict=False))
    return "\n".join((f"class {name}(NamedTuple):", *fields))


def _fields(outputs: Iterable[str]) -> list[str]:
    spelling, fields = Spelling(RESERVED), list[str]()
    for output in outputs:
        field = spelling(output)
        fields.append(field + "_" * fields.count(field))
    return fields


def _likelihood(job: Job, main: Plan) -> Iterator[_Function]:
    """Whichever of the two can be written."""
    model = job.problem.model
    if model is None or model.sense or not model.unknowns or any(law.density is None for law in model.observations):
        return
    domain, unknown = InputDomain(job.problem), model.unknown_names
    supports = [fact for fact in model.supports if mentions(fact, unknown)]
    ranges = [fact for fact in model.domain(with_prior=False) if fact not in supports]
    facts = job.unimplied((*model.givens(), *nonzero_factors(model), *ranges))
    inside = tuple(Reduction("all", fact, span) if (span := domain.span_of(fact)) else fact for fact in supports)
    value = Choice(model.log_likelihood, Logic("and", inside), -INFINITY) if inside else model.log_likelihood
    used = (*model.observed, *names(value, *(fact for fact in ranges if mentions(fact, unknown))))
    given = [name for name in job.data_names if name in used]  # and not the prior's constants
    with suppress(Inexpressible):
        task = Task({"log_likelihood": value}, facts=facts, is_likelihood=True)
        plan = job.plan([task], given, unknown, finite=False)
        about = "The log-likelihood at these values of the unknowns, with its constants and without any prior."
        yield _Function(NumpyCode(plan, "log_likelihood"), "Floats", about, nan_option=False)
        outputs = {identifier(plain(each)): model.log_likelihood for each in model.unknowns}
        task = Task(outputs, facts=(*facts, *supports), slopes=True, is_likelihood=True)
        plan = job.plan([task], given, unknown, finite=False)
        about = "The derivative of `log_likelihood` in each unknown, under that unknown's name."
        kind = "Estimate" if _fields(plan.outputs) == _fields(main.outputs) else "Score"
        yield _Function(NumpyCode(plan, "score"), kind, about, nan_option=False)


def _finds(job: Job) -> Iterator[_Function]:
    namer = Namer((*RESERVED, "estimate", "log_likelihood", "score"))
    for (_, solution), task in zip(job.others, job.tasks(job.others), strict=True):
        if task.outputs:
            name = namer.fresh(f"find_{identifier(solution.results[0].name).lower()}")
            with suppress(Inexpressible):
                plan = job.plan([task], job.data_names)
                about = _formulas(solution, task)
                kind = "tuple[Floats, ...]" if len(plan.outputs) > 1 else "Floats"
                yield _Function(NumpyCode(plan, name), kind, about)


def _formulas(solution: Solution, task: Task) -> str:
    """A find's docstring: what it asks and, where that fits on the line, its formula."""
    asked = ", ".join(result.name for result in solution.results)
    whole = f"{asked} = {', '.join(map(plain, task.outputs.values()))}"
    about = f"The lower and upper ends of {asked}." if any(each.bounds for each in solution.results) else f"{asked}."
    return docstring(whole if len(whole) <= WIDTH - 10 else about)


def _from_statistics(job: Job) -> Iterator[_Function]:
    """Where the results are formulas in a given statistic, they need only its value."""
    pairs = [(goal, with_given_statistics(solution, job.problem.definitions)) for goal, solution in job.main]
    if pairs != job.main and not job.estimates:
        about = "As `estimate`, from the value of each statistic that is given."
        yield _Function(NumpyCode(job.plan(job.tasks(pairs)), "from_statistics"), "Estimate", about)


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


def _called(function: Callable[..., Any], defaults: Mapping[str, float], frame: Any = None, /, **data: Any) -> Any:
    """On the `defaults` and the columns of a `frame` or a mapping that it has parameters for. Keywords replace them."""
    if frame is None and not defaults:
        return function(**data)
    parameters = inspect.signature(function).parameters.keys() - {"axis", "nan_on_error"}

    def parameter(key: Any) -> str | None:
        return name if (name := str(key) + "_" * iskeyword(str(key))) in parameters else None

    columns = [] if frame is None else items_of(in_memory(frame, lambda key: parameter(key) is not None))
    given = {name: each for key, each in (*defaults.items(), *columns) if (name := parameter(key))}
    return function(**given | data)


class Estimator:
    """Call it as the exported `estimate`. In Jupyter it shows the formulas that it computes."""

    def __init__(self, source: str, results: Iterable[Result], defaults: Mapping[str, float]) -> None:
        self.source, self._defaults = source, defaults
        namespace = _namespace(source)
        self.__wrapped__, self.__doc__ = namespace["estimate"], namespace["__doc__"]
        self._results = list(results)
        for name, function in namespace.items():
            if name in ("log_likelihood", "score", "from_statistics") or name.startswith("find_"):
                setattr(self, name, update_wrapper(partial(_called, function, defaults), function))
            elif name == "iterate":
                self.iterate = function

    def __call__(self, frame: Any = None, /, **data: Any) -> Any:
        return _called(self.__wrapped__, self._defaults, frame, **data)

    def __reduce__(self) -> tuple[Any, ...]:
        return Estimator, (self.source, self._results, self._defaults)

    def __repr__(self) -> str:
        return self.__doc__ or ""

    def _repr_latex_(self) -> str:
        shown = (
            result.statement or (equal(result.subject, result.formula) if result.formula else result.subject)
            for result in self._results
        )
        return "$$" + r", \qquad ".join(map(latex, shown)) + "$$"
