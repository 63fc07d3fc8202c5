"""Formulas that hold integrals, maxima or ends of sets with no closed form. Their plain parts run as generated code."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeAlias

import numpy as np

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.intervals import range_of
from symbayes.derivation.result import Search
from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.exact import count
from symbayes.numeric.quadrature import Array, Logs, integrals
from symbayes.numeric.refusals import Inexpressible, NoValue
from symbayes.numeric.rounding import TINY
from symbayes.numeric.running import run
from symbayes.numeric.set_ends import first_whole, set_end
from symbayes.numeric.tasks import Task
from symbayes.syntax.evaluation import MP, Number
from symbayes.syntax.tree import Call, Div, IndexRange, Maximum, Mul, Name, Neg, Node, Pow, Reduction, Rel, SetEnd, call
from symbayes.syntax.walk import (
    has_numeric_part,
    is_numeric,
    literal,
    mentions,
    names,
    substitute,
    walk,
    without_aliases,
)

Values: TypeAlias = Mapping[str, Any]  # an array that is no sample has one entry for each point of a batch

_MOST_CELLS = 10**6  # observations times points, in one call of generated code


def numerically(problem: Problem, task: Task, values: Values) -> dict[str, Number]:
    """The task's outputs, once its facts and conditions are checked and its search has found the estimates."""
    left = names(*task.search.unknowns) if task.search else ()
    later = tuple(each for each in task.conditions if mentions(each, left))  # those on the estimates
    first = replace(
        task,
        outputs={name: Name(name) for name in left},
        conditions=tuple(each for each in task.conditions if each not in later),
    )
    found = run(problem, first, values)
    run(problem, Task({}, later), {**values, **found})
    samples = problem.scope.samples
    given = {
        name: np.asarray(each, float) if name in samples else float(each) for name, each in {**values, **found}.items()
    }
    with np.errstate(all="ignore"):
        logs = {name: Evaluator(problem).logs(without_aliases(each), given) for name, each in task.outputs.items()}
        numbers = {name: float(sign * np.exp(size)) for name, (size, sign) in logs.items()}
    if any(map(np.isnan, numbers.values())):
        raise NoValue(f"The formula for {', '.join(numbers)} is undefined on these data.")
    vast = {name: sign * MP.exp(size) for name, (size, sign) in logs.items() if 700 < abs(size) < np.inf}
    if any(isinstance(part, Call) and part.name == "cdf" for each in task.outputs.values() for part in walk(each)):
        return {name: _rounded(each) * (abs(each) > 1e10 * TINY) for name, each in numbers.items()}  # tails underflow
    return {**{name: _rounded(each) for name, each in numbers.items()}, **vast}


def _rounded(number: float) -> float:
    """To the digits that a numeric method can vouch for, so that a whole number stays one."""
    return float(f"{number:.12g}")


class Evaluator:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.samples = problem, problem.scope.samples
        self.known: dict[Any, Logs] = {}

    @cached_property
    def domain(self) -> InputDomain:
        return InputDomain(self.problem)

    def value(self, formula: Node, values: Values) -> Array:
        if isinstance(formula, Maximum | SetEnd):
            return self._pointwise(formula, values)
        if isinstance(formula, Mul | Div | Neg | Reduction) and has_numeric_part(formula):
            size, sign = self.logs(formula, values)
            return sign * np.exp(size)
        parts = {part: Name(f"part {place}") for place, part in enumerate(dict.fromkeys(_numeric_parts(formula)))}
        found = {name.id: self.value(part, values) for part, name in parts.items()}
        is_known = np.all(np.broadcast_arrays(True, *map(np.isfinite, found.values())), axis=0)
        finite = {name: np.where(np.isfinite(each), each, 1.0) for name, each in found.items()}  # as inputs must be
        return np.where(is_known, self._run(substitute(formula, dict(parts)), {**values, **finite}), np.nan)

    def logs(self, formula: Node, values: Values) -> Logs:
        """The logarithm of the size, and the sign, so that neither a likelihood nor its integral underflows."""
        match formula:
            case Neg(inner):
                size, sign = self.logs(inner, values)
                return size, -sign
            case Mul() | Div() if has_numeric_part(formula) or not self._is_positive(formula):
                found = [self.logs(each, values) for each in formula.children()]
                sizes = found[0][0] - found[1][0] if isinstance(formula, Div) else sum(size for size, _ in found)
                return np.asarray(sizes), np.asarray(np.prod(np.broadcast_arrays(*(sign for _, sign in found)), axis=0))
            case Reduction("integral"):
                return self._integral(formula, values)
        if self._is_positive(formula) and not has_numeric_part(formula):
            return self._run(call("log", formula), values), np.ones(())
        number = self.value(formula, values)
        return np.where(abs(number) < TINY, -np.inf, np.log(abs(number))), np.sign(number)  # below that is only noise

    @staticmethod
    @cache
    def _is_positive(formula: Node) -> bool:
        """By its shape, wherever it has a value."""
        match formula:
            case Mul() | Div():
                return all(map(Evaluator._is_positive, formula.children()))
            case Pow(base, exponent):
                return (power := literal(exponent)) is None or power % 2 != 1 or Evaluator._is_positive(base)
            case Reduction("prod"):  # of densities
                return True
            case Call(name):
                return name in ("exp", "sqrt", "gamma", "factorial", "binomial", "Phi")
        return (literal(formula) or 0) > 0

    def _batch(self, formula: Node, values: Values) -> dict[str, Array]:
        """Those of its names that vary, each with one entry for every point."""
        own = [name for name in names(formula) if name not in self.samples and np.ndim(values.get(name, 0))]
        return dict(zip(own, np.broadcast_arrays(*(values[name] for name in own)), strict=True))

    def _run(self, formula: Node, values: Values) -> Array:
        if isinstance(formula, Name) and formula.id in values:
            return np.asarray(values[formula.id], float)
        task, batch = Task({"value": formula}), self._batch(formula, values)
        needed = {name: values[name] for name in names(formula) if name in values}
        if not batch:
            return np.asarray(run(self.problem, task, needed, finite=False)["value"], float)
        length = len(next(iter(batch.values())))
        step = max(1, _MOST_CELLS // (1 + count({name: needed[name] for name in needed if name in self.samples})))
        pieces = (
            {name: each[start : start + step] for name, each in batch.items()} for start in range(0, length, step)
        )
        return np.concatenate([run(self.problem, task, needed | piece, finite=False)["value"] for piece in pieces])

    def _integral(self, integral: Reduction, values: Values) -> Logs:
        span, batch = integral.span, self._batch(integral, values)
        assert isinstance(span, IndexRange)
        key = None if batch else (integral, *(float(values[n]) for n in names(integral) if n not in self.samples))
        if key in self.known:
            return self.known[key]
        length = len(next(iter(batch.values()), [0]))
        low, high = (np.broadcast_to(self.value(end, values), length) for end in (span.low, span.high))

        def integrand(which: Any, points: Array) -> Logs:
            there = {**values, **{name: each[which] for name, each in batch.items()}, span.index: points}
            size, sign = np.broadcast_arrays(*self.logs(integral.body, there), points)[:2]
            return size, sign

        size, sign = integrals(integrand, low, high)
        return (size, sign) if batch else self.known.setdefault(key, (size[0], sign[0]))

    def _pointwise(self, part: Maximum | SetEnd, values: Values) -> Array:
        def find(there: Values) -> float:
            return self._end(part, there) if isinstance(part, SetEnd) else self._maximum(part, there)

        if not (batch := self._batch(part, values)):
            return np.asarray(find(values))
        points = (dict(zip(batch, point, strict=True)) for point in zip(*batch.values(), strict=True))
        return np.array([find({**values, **point}) for point in points])

    def _maximum(self, part: Maximum, values: Values) -> float:
        """It is NaN where the search finds none, as when the constraints leave no room."""
        task = Task(
            {"value": part.objective}, search=Search(part.objective, part.variables, part.domain, (), part.is_concave)
        )
        try:
            return float(run(self.problem, task, {name: values[name] for name in names(part)}, False)["value"])
        except Inexpressible:
            raise
        except SymbayesError:
            return np.nan

    def _end(self, end: SetEnd, values: Values) -> float:
        variable, bounds, condition = end.variable, end.bounds, end.condition
        is_whole = call("integer", variable) in bounds
        where = range_of(variable, bounds, self.domain.facts, is_whole)
        low, high = (float(self.value(from_sympy(each), values)) for each in (where.low, where.high))
        others = [each for each in bounds if isinstance(each, Rel) and variable not in each.terms]
        larger, smaller = condition.terms[:: 1 if ">" in condition.ops[0] else -1]

        def margin(points: Array) -> Array:
            there = {**values, variable.id: points}
            gap = np.broadcast_to(self.value(larger, there) - self.value(smaller, there), points.shape)
            for each in others:
                gap = np.where(self.value(call("indicator", each), there), gap, -np.inf)
            return gap

        if end.near is None:
            return first_whole(margin, low)
        near = min(max(float(self.value(end.near, values)), low), high)
        is_slow = has_numeric_part(condition)
        looks = 0 if end.is_ray else 6 if is_slow else 400
        return set_end(margin, 1 if end.op == "max" else -1, near, (low, high), is_whole, looks)


def _numeric_parts(formula: Node) -> list[Node]:
    """The outermost integrals, maxima and ends of sets, each with the product that it stands in."""
    if is_numeric(formula) or (isinstance(formula, Mul | Div) and any(map(has_numeric_part, formula.children()))):
        return [formula]
    return [part for child in formula.children() for part in _numeric_parts(child)]
