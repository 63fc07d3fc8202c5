"""The value of a tree at many points at once, in NumPy's floats. What is undefined at a point is NaN there."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias
from zlib import crc32

import numpy as np

from symbayes.syntax.evaluation import Environment, Measure, Unbound, Unevaluable, Value, value
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.relations import without_membership
from symbayes.syntax.tree import (
    Add,
    Call,
    Choice,
    Derivative,
    Div,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    Rel,
    Text,
)
from symbayes.syntax.walk import names

Array: TypeAlias = Any

_CONSTANTS = {"pi": math.pi, "oo": math.inf, "Omega": 1.0}
_MOST_TERMS = 2000
_MOST_POINTS, _POINT = 200, Name("the bound")  # at which a distribution function is worked out, one at a time


def floated(value: Value) -> Array:
    """A named value becomes a number that nothing else is likely to be."""
    if isinstance(value, tuple):
        return tuple(map(floated, value))
    return value if isinstance(value, Node) else np.float64(crc32(value.encode()) if isinstance(value, str) else value)


def in_floats(env: Environment, measure: Measure | None = None) -> Environment:
    return env.given({name: floated(each) for name, each in env.values.items()}, measure)


def array(node: Node, env: Environment) -> Array:
    """An event is 1 where it happens, and 0 elsewhere."""
    match node:
        case Num(constant) | Text(constant):
            return floated(constant)
        case Name(name):
            if (found := env.values.get(name, _CONSTANTS.get(name))) is None:
                raise Unbound(name)
            return array(found, env) if isinstance(found, Node) else found
        case Indexed(base, index, ranked):
            return _element(array(Name(base), env), array(index, env), ranked)
        case Add(parts) | Mul(parts):
            return reduce(np.add if isinstance(node, Add) else np.multiply, (array(part, env) for part in parts))
        case Neg(operand):
            return -array(operand, env)
        case Div(top, bottom):
            return np.divide(array(top, env), array(bottom, env))
        case Pow(base, exponent):
            return _power(array(base, env), array(exponent, env))
        case Call("log", (inside,)):
            return np.where(array(inside, env) < 0, np.nan, log_size(inside, env))
        case Call("floor" | "ceil" as name, (inside,)):
            x, way = array(inside, env), 1 if name == "floor" else -1
            return way * np.floor(way * x + 1e-11 * (1 if _may_cancel(inside) else np.minimum(np.abs(x), 1)))
        case Call(name, args) if name in _FUNCTIONS:
            return 1.0 * _FUNCTIONS[name](*(array(arg, env) for arg in args))
        case Call() if all(_is_constant(env.values.get(name)) for name in names(node)):
            known = {name: np.asarray(env.values[name]).tolist() for name in names(node) if name in env.values}
            return floated(value(node, Environment(known, calls=env.calls)))
        case Call("cdf", (family, bound)) if all(_is_constant(env.values.get(name)) for name in names(family)):
            points, places = np.unique(array(bound, env), return_inverse=True)
            if len(points) <= _MOST_POINTS and np.all(np.isfinite(points)):
                each = (array(Call("cdf", (family, _POINT)), env.given({_POINT.id: x})) for x in points)
                return np.fromiter(each, float)[places]
        case Choice(then, condition, otherwise):
            return np.where(array(condition, env), array(then, env), array(otherwise, env))
        case Rel():
            return 1.0 * reduce(np.logical_and, (_holds(link, env) for link in node.links()))
        case Logic("and", ()):
            return np.float64(1)
        case Logic(op, args) if op in _CONNECTIVES:
            return 1.0 * _CONNECTIVES[op](_stacked([array(arg, env) for arg in args]) != 0)
        case Reduction(op, body, IndexRange() as span) if op in AGGREGATES:
            terms, counted = _terms(body, span, env, array)
            return 1.0 * AGGREGATES[op](terms, axis=0, **({} if counted.all() else {"where": counted}))
        case Derivative(of, variable, 1 | 2 as order):
            return _derivative(of, variable, order, env)
        case Operator():
            return env.measure.operate(node, env)
    raise Unevaluable(f"{node.name if isinstance(node, Call) else 'this formula'} under an expectation")


def log_size(node: Node, env: Environment) -> Array:
    """The logarithm of the absolute value, factor by factor, since the factors of a density overflow."""
    match node:
        case Mul(factors):
            return sum(log_size(factor, env) for factor in factors)
        case Div(top, bottom):
            return log_size(top, env) - log_size(bottom, env)
        case Pow(base, exponent):
            power = array(exponent, env)
            scaled = power * log_size(base, env)
            return scaled if np.all(power) else np.where(power, scaled, 0)
        case Call("exp", (inside,)):
            return array(inside, env)
        case Call("gamma" | "factorial" as name, (inside,)):
            return _log_gamma(array(inside, env) + (name == "factorial"))
        case Call("binomial", (top, bottom)):
            return _log_binomial(array(top, env), array(bottom, env))
        case Reduction("prod", body, IndexRange() as span):
            return _terms(body, span, env, log_size)[0].sum(axis=0)
    return np.log(np.abs(array(node, env)))


def placed(variable: Node, point: Array, env: Environment) -> Environment:
    return at(variable.base, np.sqrt(point), env) if isinstance(variable, Pow) else at(variable, point, env)


def _is_constant(known: Array) -> bool:
    return all(map(_is_constant, known)) if isinstance(known, tuple) else np.ndim(known) == 0


def _power(base: Array, exponent: Array) -> Array:
    is_small = np.ndim(exponent) == 0 and exponent in (2, 3, 4)  # np.power is slow for a negative base
    return reduce(np.multiply, [base] * int(exponent)) if is_small else np.power(base, exponent)


def _element(sample: Array, index: Array, ranked: bool) -> Array:
    """A table may be an array, with a column for each of several tables that are tried at once."""
    if np.ndim(index) == 0:
        if not 1 <= index <= len(sample):
            raise Unevaluable("an index outside the sample")
        return (np.sort(_stacked(sample), axis=0) if ranked else sample)[int(index) - 1]
    if isinstance(sample, np.ndarray):
        return sample[index.astype(int) - 1, np.arange(sample.shape[1])]
    return np.select([index == k + 1 for k in range(len(sample))], sample, np.nan)


def _terms(body: Node, span: IndexRange, env: Environment, rule: Callable[..., Array]) -> tuple[Array, Array]:
    """One for each index, and whether it counts: the number of terms may be random."""
    low, high = array(span.low, env), array(span.high, env)
    if np.ndim(low) or not 0 <= np.max(high) - low < _MOST_TERMS:
        raise Unevaluable("a range that is empty or too long")
    indices = np.arange(low, np.max(high) + 1)
    *terms, high = np.broadcast_arrays(*(rule(body, env.given({span.index: k})) for k in indices), high)
    return np.stack(terms), np.less_equal.outer(indices, high)


def _stacked(parts: Array) -> Array:
    return np.stack(np.broadcast_arrays(*parts))


def _holds(link: Rel, env: Environment) -> Array:
    (first, second), (op,) = link.terms, link.ops
    if op == "in" and isinstance(second, Group):
        return array(without_membership(link), env) != 0
    if op not in ("=", "!=", "<", "<=", ">", ">="):
        raise Unevaluable(f"{op} under an expectation")
    left, right = array(first, env), array(second, env)
    gap = right - left if "<" in op else left - right
    rounding = 1e-13 * (_may_cancel(link) + np.minimum(np.abs(left), np.abs(right)))
    if op in ("=", "!="):
        return (np.abs(gap) <= rounding) == (op == "=")
    return gap >= -rounding if "=" in op else gap > rounding


def _may_cancel(part: Node) -> bool:
    """Whether rounding can keep it from being 0. A power may be tiny in its own right."""
    if isinstance(part, Pow) or (isinstance(part, Call) and part.name == "exp"):
        return False
    is_sum = isinstance(part, Add) or (isinstance(part, Reduction) and part.op in ("sum", "mean"))
    has_root = isinstance(part, Call) and part.name in ("log", "mod", "sin", "cos", "tan")
    return is_sum or has_root or any(map(_may_cancel, part.children()))


def _derivative(of: Node, variable: Node, order: int, env: Environment) -> Array:
    here = array(variable, env)
    step = 10.0 ** (2 * order - 8) * np.where(here, np.minimum(np.abs(here), 1), 1)
    before, after = (array(of, placed(variable, here + sign * step, env)) for sign in (-1, 1))
    return (after - before) / (2 * step) if order == 1 else (after + before - 2 * array(of, env)) / step**2


def _log_gamma(x: Array) -> Array:
    """Of the absolute value, by Stirling's series eight steps further on."""
    z, ends = x + 8, x * (x + 7)
    r = 1 / (z * z)
    series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / z
    steps = np.log(np.abs(ends * (ends + 6) * (ends + 10) * (ends + 12)))  # x (x + 1) ... (x + 7), in pairs
    found = (z - 0.5) * np.log(z) - z + math.log(2 * math.pi) / 2 + series - steps
    return np.where(z > 0, found, np.inf)


def _log_binomial(top: Array, bottom: Array) -> Array:
    return _log_gamma(top + 1) - _log_gamma(bottom + 1) - _log_gamma(top - bottom + 1)


_erfc = np.vectorize(math.erfc, otypes=[float])
_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{name: getattr(np, name) for name in ("sqrt", "abs", "sign", "mod", "sin", "cos", "tan", "atan")},
    **{name: getattr(np, name) for name in ("sinh", "cosh", "tanh")},
    "exp": lambda x: np.exp(np.maximum(x, -600)),  # never 0
    "min": lambda *parts: reduce(np.minimum, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "indicator": lambda event: event != 0,
    "integer": lambda x: np.abs(x - np.round(x)) < 1e-11,
    "gamma": lambda x: np.where(x > 0, np.exp(_log_gamma(x)), np.nan),
    "factorial": lambda x: np.exp(_log_gamma(x + 1)),
    "binomial": lambda top, bottom: np.exp(_log_binomial(top, bottom)),
    "erf": lambda x: 1 - _erfc(x),
    "Phi": lambda x: _erfc(-x / math.sqrt(2)) / 2,
}
AGGREGATES: dict[str, Callable[..., Array]] = {
    name: getattr(np, name) for name in ("sum", "prod", "mean", "median", "min", "max", "all", "any")
}
_CONNECTIVES: dict[str, Callable[[Array], Array]] = {
    "and": lambda rows: rows.all(axis=0),
    "or": lambda rows: rows.any(axis=0),
    "not": lambda rows: ~rows[0],
    "iff": lambda rows: (rows == rows[0]).all(axis=0),
    "implies": lambda rows: (rows[:-1] <= rows[1:]).all(axis=0),
}
