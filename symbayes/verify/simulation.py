"""P, E, Var and Cov in floats, by cubature. Each comes as several replicates, whose spread is at least its error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from zlib import crc32

import numpy as np

from symbayes.syntax.evaluation import MP, Environment, Measure, Number, Unevaluable, value
from symbayes.syntax.evaluation.evaluator import at
from symbayes.syntax.tree import Call, Derivative, Indexed, Node, Operator, Reduction, Rel
from symbayes.syntax.vocabulary import SUMMARIES
from symbayes.syntax.walk import names, walk
from symbayes.verify.arrays import Array, array, floated, in_floats, placed
from symbayes.verify.cubature import Cubature
from symbayes.verify.measure import ReferenceMeasure, values_of
from symbayes.verify.network import Integrand, Nonexistent

_SIZE, _NESTED_SIZE = 256, 64  # of a lattice, for each of its first dimensions
_STEPS = ("abs", "sign", "min", "max", "floor", "ceil", "mod", "integer", "indicator")


class Simulation(Measure):
    """The measure inside an operator, where values are arrays. Its other methods serve the `outer` one."""

    def __init__(self, outer: ReferenceMeasure, replicates: int) -> None:
        self.outer, self.replicates = outer, replicates

    def operate(self, operator: Operator, env: Environment) -> Array:
        if operator.name in SUMMARIES:
            if any(np.ndim(env.values.get(name, 0)) for name in names(*operator.given)):
                raise Unevaluable("a median or a mode given what is being averaged over")
            fixed = env.without(self.outer.problem.symbols.random).values
            constants = {name: Fraction(float(each)) for name, each in fixed.items() if not np.ndim(each)}
            return floated(
                replace(self.outer, nets={}).operate(operator, Environment(constants, self.outer, env.calls))
            )
        (operator, above, below, present, _), env = self.outer.query(operator, env, array, placed)
        for cell in self.outer.net(env).vertices.keys() - present:
            env = at(cell, np.float64(0), env)
        is_nested = bool(present) or _has_inner_condition(operator)
        if operator.name not in ("P", "pdf"):
            return self._moment(operator, self._rule(above, env, is_nested))
        top, bottom = (self._rule(each, env, is_nested) for each in (above, below))
        return self._total(top) / self._total(bottom) * np.exp(top.log_scale - bottom.log_scale)

    def _rule(self, integrand: Integrand, env: Environment, is_nested: bool) -> Cubature:
        effort = self.outer.effort
        size = _NESTED_SIZE * min(effort, 2) if is_nested else _SIZE * effort
        return Cubature(self.outer.net(env), integrand, env, size, self.replicates, effort)

    def _outer_rule(self, integrand: Integrand, env: Environment, is_nested: bool = False) -> Cubature:
        """The last one is kept, since the next moment is often under the same law."""
        nets, known = self.outer.nets, self.outer.known
        key = integrand, self.outer.effort, is_nested, values_of(integrand.inputs, env)
        if "rule" not in nets or nets["rule"][0] is not known or nets["rule"][1] != key:
            nets["rule"] = known, key, self._rule(integrand, in_floats(env, self), is_nested)
        rule = nets["rule"][2]
        rule.env = in_floats(env, self)
        for cell, point in rule.points.items():
            rule.env = at(cell, point, rule.env)
        return rule

    def _total(self, rule: Cubature) -> Array:
        """Where no point had any weight, some may have been missed."""
        total = rule.summed(1.0)
        missed = rule.dimension > 0 and not (rule.is_empty or np.any(total))
        if (rule.integrand.conditions or rule.integrand.equations) and not rule.enumerates:
            # Rare counts are never drawn, and the event may need them.
            missed = missed + 1e-5 * np.exp(np.minimum(-rule.log_scale, 50))
        return self._blurred(total, _least_error(rule, np.float64(1), False) + missed, rule.integrand.conditions)

    def _moment(self, operator: Operator, rule: Cubature) -> Array:
        total, columns = rule.summed(1.0), [array(arg, rule.env) for arg in operator.args]
        if rule.depth == 1 and any(np.any(_is_undefined(each, rule) & (rule.weights > 1e-6)) for each in columns):
            raise Nonexistent("some outcome gives it no value")
        if operator.name != "E":
            centred = [column - rule.summed(column) / total for column in columns]
            columns = [centred[0] * centred[-1]]
        mean = rule.summed(columns[0]) / total
        jumps = any(is_rough(part) for arg in operator.args for part in walk(arg))
        sizes = np.abs(columns[0]) + np.abs(mean) + jumps * (1 if np.all(np.abs(mean) < 1e-9) else 0.01)
        return self._blurred(mean, _least_error(rule, sizes, jumps) / total, operator)

    def _blurred(self, estimates: Array, error: Array, label: object) -> Array:
        """With an error that the replicates share, and so would hide, added to their spread."""
        noise = np.random.default_rng(crc32(repr(label).encode())).permutation(self.replicates)
        return estimates + error * (noise - noise.mean())

    @np.errstate(all="ignore")
    def numbers(self, integrand: Integrand, env: Environment, operator: Operator | None) -> list[Number]:
        """The replicates of a moment, or else of the whole integral."""
        rule = self._outer_rule(integrand, env, operator is not None and _has_inner_condition(operator))
        if operator and not rule.weights.any():
            may_be_missed = rule.dimension and not rule.is_empty
            raise (Unevaluable if may_be_missed else Nonexistent)("a condition has probability zero")
        found, log_scale = (self._moment(operator, rule), 0) if operator else (self._total(rule), rule.log_scale)
        if not np.all(np.isfinite(found)):
            raise Unevaluable("an expectation whose tails could not be reached")
        return [MP.mpf(each) * MP.exp(log) for each, log in np.broadcast(found, log_scale)]

    def typical(self, integrand: Integrand, env: Environment) -> Iterator[Environment]:
        """A few outcomes that have weight, in exact numbers."""
        with np.errstate(all="ignore"):
            rule = self._outer_rule(integrand, env)
        running = np.cumsum(rule.weights)
        for place in np.searchsorted(running, running[-1] * np.array([0.47, 0.21, 0.83])) if running[-1] else ():
            there = env
            for vertex in integrand.free:
                drawn = np.broadcast_to(rule.points[vertex.cell], rule.weights.shape).flat[place]
                listed = (value(each, there) for each in vertex.values)
                exact = next((each for each in listed if np.isclose(floated(each), drawn, 1e-12)), Fraction(drawn))
                there = at(vertex.cell, exact, there)
            yield there

    @np.errstate(all="ignore")
    def values(self, variable: Node, integrand: Integrand, env: Environment) -> list[Fraction]:
        """Those of a variable that takes whole numbers, as far as they have weight."""
        rule = self._outer_rule(integrand, env)
        drawn, weights = np.broadcast_arrays(array(variable, rule.env), rule.weights)
        found = np.unique(drawn[weights > 1e-18])
        if np.any(np.diff(found) != 1) or not rule.enumerates:
            raise Unevaluable("the values of a variable that cannot be listed")
        return list(map(Fraction, found))


def _least_error(rule: Cubature, sizes: Array, jumps: bool) -> Array:
    """From rounding, from the tails that were cut short, and from too few points having weight."""
    size, tails = rule.summed(sizes), rule.summed(sizes * (rule.edge | (rule.weights < 1e-200)))
    error = 1e-13 * size + np.where(tails > size / 20, np.inf if rule.depth == 1 else 1e6 * size, 2 * tails)
    error = error + 1e-5 * size * (rule.dimension > 0 and len(rule.integrand.free) > 1)
    if not rule.dimension:
        return error + 1e-5 * size * jumps
    effective = np.nan_to_num(rule.summed(1.0) ** 2 / rule.summed(rule.weights), nan=1)
    # So few points may have missed nearly all of the weight, however small their own total is.
    unknown = np.where(size > 0, 1e30 if rule.depth == 1 else 1, 0)
    return error + size * np.where(effective < 8, unknown, 0.2 / effective if jumps or rule.rough else 1e-10)


def _is_undefined(column: Array, rule: Cubature) -> Array:
    """At a drawn point an infinite value may be an overflow."""
    return np.isnan(column) if rule.dimension else ~np.isfinite(column)


def is_rough(part: Node) -> bool:
    """Whether it may jump or bend, or is only approximated."""
    match part:
        case Rel() | Derivative() | Reduction("min" | "max" | "median") | Indexed(_, _, True):
            return True
    return isinstance(part, Call) and part.name in _STEPS


def _has_inner_condition(operator: Operator) -> bool:
    return any(isinstance(part, Operator) and part.given for arg in operator.args for part in walk(arg))
