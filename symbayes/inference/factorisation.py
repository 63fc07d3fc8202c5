"""The likelihood as h(x) exp(Σ η T - A), with the bounds that its support sets, and what follows from that form."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import sympy

from symbayes import estimation
from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.derivatives import NotSmooth, derivative
from symbayes.algebra.equality import oriented
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import linear_parts, slope_of
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import facts_in, is_integer, sign
from symbayes.algebra.statistics import is_aggregate
from symbayes.algebra.sums import joined, outside_sums, statistics_in, total
from symbayes.derivation.builder import unsolved
from symbayes.derivation.context import Context
from symbayes.distributions.likelihood import log_likelihood
from symbayes.inference.information import tied
from symbayes.inference.monotone_maps import is_unbroken
from symbayes.syntax.tree import Node, Rel, relation
from symbayes.syntax.walk import mentions, names, walk


@dataclass(frozen=True)
class Factorisation:
    """The log-likelihood is `base` + Σ η T - `partition` + `rest`, inside the `bounds`."""

    context: Context
    unknowns: tuple[Node, ...]  # less one that the others fix
    natural: dict[Expr, Expr]  # {T: η}, as few as can be
    partition: Expr
    base: Expr
    rest: Expr  # the terms in which data and unknowns do not come apart
    bounds: tuple[Node, ...]

    @property
    def symbols(self) -> list[Expr]:
        return list(map(symbol, names(*self.unknowns)))

    @property
    def kernel(self) -> Expr:
        """The terms that hold an unknown."""
        return joined(self.natural) - self.partition + self.rest

    @cached_property
    def edges(self) -> list[Expr]:
        """For each bound, a formula that is not negative."""
        relations = (each for each in self.bounds if isinstance(each, Rel))
        return [to_sympy(each.terms[0] - each.terms[1]) * (1 if ">" in each.ops[0] else -1) for each in relations]

    @cached_property
    def is_gated(self) -> bool:
        """Whether a density has cases that the unknowns decide, which may hide a support that moves."""
        densities = (law.density for law in self.context.model.observations if law.density)
        cases = (part for each in densities for part in walk(each) if isinstance(part, Rel))
        return any(mentions(each, names(*self.unknowns)) for each in cases)

    def data_in(self, expr: Expr) -> list[Expr]:
        """The statistics and single observations."""
        found = (*statistics_in(expr), *sorted(symbols_of(expr), key=str))
        return [each for each in found if self.context.holds_data(each)]

    @property
    def extremes(self) -> list[Expr]:
        return list(dict.fromkeys(atom for edge in self.edges for atom in self.data_in(edge)))

    @property
    def is_separate(self) -> bool:
        """Whether the data enter only through the natural statistics and the extremes, which hold no unknown."""
        is_free = all(symbols_of(each).isdisjoint(self.symbols) for each in self.extremes)
        return self.rest == 0 and is_free and not self.is_gated

    @cached_property
    def is_minimal(self) -> bool:
        """Two samples have a constant likelihood ratio only if they agree in those statistics."""
        if not (self.is_separate and self._is_open) or not (self._is_full or self.symbols[1:] == []):
            return False
        if self.edges:
            sides = [each.ops for each in self.bounds if isinstance(each, Rel)]
            return self._is_full or (not self.natural and not self._is_cut and len({*sides}) == len(sides))
        rows = [list(self.natural.values())]
        for _ in self.natural:  # the derivatives of independent functions are independent too
            rows.append([each.diff(self.symbols[0]) for each in rows[-1]])
        return self._is_full or _has_full_rank(sympy.Matrix(rows[1:]))

    @cached_property
    def is_complete(self) -> bool:
        """Only the zero function of those statistics has mean 0 for all values of the unknowns."""
        return self.is_separate and self._is_open and self._is_full

    @cached_property
    def _is_full(self) -> bool:
        """Each bound has an unknown of its own that is free to move, and the others map one to one on to η."""
        own = [symbols_of(edge).intersection(self.symbols) for edge in self.edges]
        others = [x for x in self.symbols if not any(x in each for each in own)]
        if any(len(each) != 1 for each in own) or len(others) + len(own) != len(self.symbols) or self._is_cut:
            return False
        if len(self.extremes) != len(own) or len(self.natural) != len(others):
            return False
        slopes = [[each.diff(x) for x in others] for each in self.natural.values()]
        return not others or _has_full_rank(sympy.Matrix(slopes))

    @cached_property
    def _is_cut(self) -> bool:
        """Whether an assumption, or its own formula, may keep a bound from reaching every value of the data."""
        context, moving = self.context, [x for x in self.symbols if any(edge.has(x) for edge in self.edges)]
        bounds = [fact.expr for each in context.model.supports for fact in facts_in(each)]
        is_linear = all(slope_of(each, x) is not None for each in bounds for x in moving)
        return not is_linear or bool(context.cuts(x.name for x in moving))

    @cached_property
    def _is_open(self) -> bool:
        """Whether each unknown fills an interval. One that is an end of the support may be a whole number."""
        context = self.context
        is_counted = all(law.discrete for law in context.model.observations)
        ends = [x for x in self.symbols if is_counted and any(edge.has(x) for edge in self.edges)]
        cuts = (each for each in context.model.assumed if not isinstance(each, Rel) or each.ops == ("in",))
        return not any(mentions(each, [x.name for x in self.symbols if x not in ends]) for each in cuts) and not any(
            (is_integer(x, context.facts) and x not in ends)
            or range_of(each, context.model.assumed, context.facts).values
            for each, x in zip(self.unknowns, self.symbols, strict=True)
        )

    def monotone_in(self, x: Expr) -> tuple[Expr, int] | None:
        """A statistic in which the likelihood ratio of a larger x to a smaller one rises (1) or falls (-1)."""
        facts, others = self.context.interior_facts, set(self.symbols) - {x}
        natural = {statistic: each for statistic, each in self.natural.items() if each.has(x)}
        rest = sum_of(*(term for term in sympy.Add.make_args(self.rest) if term.has(x)))
        edges = [edge for edge in self.edges if edge.has(x)]
        found = {*natural, *(atom for each in (rest, *edges) for atom in self.data_in(each))}
        if self.is_gated or len(found) != 1 or sympy.Tuple(*natural.values(), rest, *edges).has(*others):
            return None
        (statistic,), held = found, sympy.Dummy(real=True)
        if (
            statistic.has(x)
            or not all(is_unbroken(each, x, facts) for each in natural.values())
            or (rest != 0 and not statistic.is_Symbol)
        ):
            return None
        try:
            curve = sum_of(*(derivative(each, x) for each in natural.values()))
            curve += derivative(derivative(rest, x), statistic)
            lines = [outside_sums(edge, {statistic: held}) for edge in edges]
            shifts = [(-derivative(line, held) / derivative(line, x)).xreplace({held: statistic}) for line in lines]
        except NotSmooth:
            return None
        ways = {sign(each, facts).side for each in map(factored, (curve, *shifts)) if each != 0}
        return (statistic, ways.pop()) if ways in ({1}, {-1}) else None


def factorisation(context: Context, variables: tuple[Node, ...] = ()) -> Factorisation:
    """In the model's unknowns, with any other `variables` first."""
    if context.model.likelihoods:
        raise unsolved("A likelihood that is typed directly does not say which names are data. State their law with ~.")
    others = (each for each in context.model.unknowns if not mentions(each, names(*variables)))
    unknowns = tuple(dict.fromkeys((*variables, *others)))
    return context.once(("factorisation", unknowns), lambda: _factorised(context, unknowns))


def _factorised(context: Context, unknowns: tuple[Node, ...]) -> Factorisation:
    laws, wanted, ties = context.model.observations, set(map(symbol, names(*unknowns))), tied(context, ())
    logarithm = separated(context, log_likelihood(context, laws, unknowns), wanted)
    logarithm = logarithm.xreplace({to_sympy(name): to_sympy(value) for name, value in ties.items()})
    form = linear_parts(_with_logarithms_split(context, logarithm, wanted), wanted.__contains__)
    base = form.pop(ONE, ZERO)
    rest = joined({core: form.pop(core) for core in list(form) if context.holds_data(core)})
    by_statistic: dict[Expr, dict[Expr, Expr]] = {}
    for core, coefficient in form.items():
        for statistic, weight in _in_statistics(context, coefficient).items():
            by_statistic.setdefault(statistic, {})[core] = weight
    partition = -joined(by_statistic.pop(ONE, {}))
    free = tuple(each for each in unknowns if each not in ties)
    bounds = _merged(context, context.bounds_from(laws, unknowns))
    return Factorisation(context, free, _fewest(by_statistic), partition, base, rest, bounds)


def _with_logarithms_split(context: Context, logarithm: Expr, wanted: set[Expr]) -> Expr:
    """log(t (1 - t)) comes apart only within the range that the maximiser finds for t."""
    products = [
        each for each in logarithm.atoms(sympy.log) if symbols_of(each) <= wanted and not each.args[0].is_Function
    ]
    if not (products := [each for each in products if sum(abs(k) for _, k in factors(each.args[0])[1]) > 1]):
        return logarithm
    with suppress(estimation.Stuck):
        facts = context.sampling_facts.plus(estimation.log_likelihood(context.problem).constraints)
        return logarithm.xreplace({each: log_of(oriented(each.args[0], facts), facts) for each in products})
    return logarithm


def _merged(context: Context, bounds: tuple[Node, ...]) -> tuple[Node, ...]:
    """θ >= max(x) and θ >= -min(x) are the one bound θ >= max |x|."""
    match bounds:
        case (Rel((unknown, first), (">=",)), Rel((same, second), (">=",))) if unknown == same:
            for top, other in permutations(map(to_sympy, (first, second))):
                scale, largest = top.as_coeff_Mul()
                if is_aggregate(largest, "max") and other == -scale * largest.taking("min", largest.body):
                    return (relation(unknown, ">=", context.tree(scale * largest.of(abs(largest.body)))),)
    return bounds


def separated(context: Context, logarithm: Expr, wanted: set[Expr]) -> Expr:
    """With squares multiplied out, but only where they hold one of the symbols."""
    holding = (each for each in statistics_in(logarithm) if each.op == "sum" and symbols_of(each) & wanted)
    return outside_sums(logarithm, {each: total(each.body, each, context.facts) for each in holding})


def _in_statistics(context: Context, coefficient: Expr) -> dict[Expr, Expr]:
    """{statistic: weight}. The total of a vector of counts is fixed, so it is a constant and settles the last."""
    held = {each: sympy.Dummy(real=True) for each in statistics_in(coefficient) if context.holds_data(each)}
    back = {dummy: each for each, dummy in held.items()}
    expr, totals = outside_sums(coefficient, held), {}
    for law in (each for each in context.model.observations if each.written.name == "Multinomial"):
        *counts, last = map(to_sympy, law.variables)
        totals[whole := sympy.Dummy(real=True)] = sum_of(*counts, last)
        expr = expr.xreplace({last: whole - sum_of(*counts)})
    parts = linear_parts(expr, lambda atom: atom in back or context.holds_data(atom), powers=False)
    return {core.xreplace(back): weight.xreplace(totals) for core, weight in parts.items()}


def _fewest(by_statistic: dict[Expr, dict[Expr, Expr]]) -> dict[Expr, Expr]:
    """A statistic whose natural parameter is a combination of others' joins theirs."""
    statistics = sorted(by_statistic, key=lambda each: (sympy.count_ops(each), str(each)))
    cores = list({core: None for each in by_statistic.values() for core in each})
    if not statistics[1:]:
        return {each: joined(by_statistic[each]) for each in statistics}
    weights = sympy.Matrix([[by_statistic[each].get(core, ZERO) for each in statistics] for core in cores])
    reduced, kept = weights.rref(iszerofunc=lambda entry: factors(entry)[0] == 0, simplify=factored)
    found = {}
    for row, column in enumerate(kept):
        shares = [factored(each) for each in reduced.row(row)]
        scale = sympy.lcm_list([each.as_numer_denom()[1] for each in shares])
        statistic = sum_of(*(factored(scale * share) * each for share, each in zip(shares, statistics, strict=True)))
        found[statistic] = joined(by_statistic[statistics[column]]) / scale
    return found


def _has_full_rank(matrix: sympy.Matrix) -> bool:
    """A determinant of smooth functions that is not 0 at one point is so nearly everywhere."""
    if matrix.has(sympy.Derivative, sympy.sign, sympy.Piecewise, sympy.Heaviside):
        return False
    atoms = [*statistics_in(sympy.Tuple(*matrix)), *sorted(matrix.free_symbols, key=str)]
    point = {each: sympy.Rational(1, sympy.prime(place + 3)) for place, each in enumerate(atoms)}
    value = matrix.xreplace(point).evalf(40).det()
    return bool(value.is_finite and abs(value) > 1e-20)
