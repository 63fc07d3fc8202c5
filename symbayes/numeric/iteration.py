"""EM as Python source, which `iterate` and `evaluate` run and the NumPy export prints."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from symbayes.derivation.stages import Iteration, Ordinary
from symbayes.errors import NoEstimate, SymbayesError
from symbayes.numeric.embedded import checks, groups, iterating
from symbayes.numeric.numpy_code import NumpyCode, executed, quoted
from symbayes.numeric.planning import plan_of
from symbayes.numeric.plate_code import PlateCode, arguments_of
from symbayes.numeric.plates import as_function, gathered
from symbayes.numeric.running import EMBEDDED
from symbayes.numeric.tasks import task_of

_ITERATE = "Yields the estimates after each iteration. `start` has their first values, in the same order."
_ESTIMATE = "A local maximum, the best from several seeded starts. It raises ValueError if there is none."


class IterationCode:
    """`parts` define `estimate` and `iterate`, which wrap their results in `Estimate`."""

    def __init__(self, iteration: Iteration) -> None:
        recipes = {"shapes": iteration.shapes, "e_step": iteration.e_step, "m_step": iteration.m_step}
        problem, inner = iteration.problem, {*iteration.current, *iteration.kinds}
        wanted = dict.fromkeys(name for each in recipes.values() for name in PlateCode(problem, each).required)
        self.required = [name for name in wanted if name not in inner]
        # Each step reads all the data, so that the three agree on the sizes and the labels.
        codes = {name: PlateCode(problem, each, self.required, iteration.kinds) for name, each in recipes.items()}
        self.name, self.maxima = codes["e_step"].name, codes["m_step"].functions
        made = {name for code in codes.values() for name in code.made}
        self.optional = [name for name in codes["m_step"].optional if name not in (*inner, *wanted, *made)]
        for code in codes.values():
            code.optional = [name for name in code.optional if name in code.sizes]
        steps = [
            code.definition(f"_{name}", "Values", "_tuple", labelled=name == "m_step") for name, code in codes.items()
        ]
        for code in codes.values():
            for name, ordinary in code.functions.items():
                task = task_of(*ordinary)
                is_logarithm = code is codes["e_step"] and not task.conditions  # which may be that of 0
                plan = plan_of(ordinary.problem, [task], given=[*arguments_of(ordinary)], finite=not is_logarithm)
                steps.append(NumpyCode(plan, name, "_SortedChecks").definition("tuple[Floats, ...]", "tuple"))

        def called(step: str, own: tuple[str, ...] = ()) -> str:
            takes = (*codes[step].required, *codes[step].optional)
            given = (self.name(name) for name in (*self.required, *self.optional, *own) if name in takes)
            return f"_{step}({', '.join(f'{each}={each}' for each in given)})"

        closures = [
            f"lambda {', '.join(map(self.name, own))}: {called(step, own)}"
            for step, own in (("e_step", iteration.current), ("m_step", tuple(iteration.kinds)))
        ]
        arguments = [*map(self.name, self.required)], [*map(self.name, self.optional)]
        kinds = tuple(iteration.kinds.values())
        self.parts = [*drivers(*arguments, closures, kinds, called("shapes"), "Labelled"), *steps]


def drivers(
    required: Sequence[str],
    optional: Sequence[str],
    steps: Sequence[str],
    kinds: tuple[str, ...],
    shapes: str,
    kind: str,
) -> list[str]:
    """`estimate` and `iterate`, from the source of the two steps and of what starts are drawn from.

    `kind` is the type of the data.
    """
    given = (*(f"{name}: {kind}" for name in required), *(f"{name}: {kind} | None = None" for name in optional))
    signature, listed = ", ".join(given), ", ".join(map(quoted, kinds))
    both = "\n".join(("    _steps: Steps = (", *(f"        {each}," for each in (*steps, f"[{listed}]")), "    )"))
    return [
        f'def estimate(*, {signature}) -> Estimate:\n    """{_ESTIMATE}"""\n{both}\n'
        f"    return Estimate(*_local_maximum(*_steps, {shapes}))",
        f'def iterate(_start: Values, /, *, {signature}) -> Iterator[Estimate]:\n    """{_ITERATE}"""\n{both}\n'
        "    return (Estimate(*_values) for _, _values in _climb(*_steps, _start))",
    ]


@dataclass(frozen=True)
class Prepared:
    """The module that runs EM, the data to call it on, and the names of its results."""

    module: Mapping[str, Any]
    arguments: Mapping[str, Any]
    results: Sequence[str]

    def evaluate(self) -> dict[str, Any]:
        with _refusing():
            return self._named(self.module["estimate"](**self.arguments))

    def iterate(self, start: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        given = {str(key).replace(" ", ""): each for key, each in start.items()} if isinstance(start, Mapping) else {}
        values = [
            given.get(name.replace(" ", ""), given.get(name.partition("[")[0] if "^" not in name else ""))
            for name in self.results
        ]
        if any(each is None for each in values):
            raise SymbayesError(f"The start needs a value for each of {', '.join(self.results)}.")

        def run() -> Iterator[dict[str, Any]]:
            with _refusing():
                yield from map(self._named, self.module["iterate"](values, **self.arguments))

        return run()

    def _named(self, values: Any) -> dict[str, Any]:
        plain = (each.item() if isinstance(each, np.floating) else each for each in values)
        return dict(zip(self.results, plain, strict=True))


def prepared(iteration: Iteration, data: Any) -> Prepared:
    code, given = IterationCode(iteration), gathered(iteration.problem, data)
    if absent := [name for name in code.required if name not in given]:
        raise SymbayesError(f"The data have no value for {', '.join(absent)}, which the results need.")
    namespace = EMBEDDED | vars(groups) | vars(iterating) | {"Estimate": groups._tuple}
    module = executed("\n\n\n".join(code.parts), namespace)
    module |= {name: _or_again(module[name], each) for name, each in code.maxima.items()}
    arguments = {code.name(name): given[name] for name in (*code.required, *code.optional) if name in given}
    return Prepared(module, arguments, [*iteration.m_step.arrays])


def _or_again(exported: Callable[..., Any], ordinary: Ordinary) -> Callable[..., Any]:
    """Where a formula of the M-step fails, maximising with the numbers in finds the maximum, or why there is none."""

    def function(**arguments: Any) -> Any:
        with suppress(ValueError):
            return exported(**arguments)
        return as_function(ordinary)(**arguments)

    return function


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except checks.GroupError as error:
        raise NoEstimate(error.status, f"{str(error).rstrip('.')}.") from None
    except (checks.DataError, checks.ConditionError) as error:
        raise SymbayesError(f"EM cannot go on: {error}.") from None
