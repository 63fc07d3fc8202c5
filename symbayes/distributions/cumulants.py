"""Expectations of polynomials in independent variables, elements of samples and sums over samples of any size.

A joint cumulant of sums of independent terms is the sum of the terms' own cumulants. So going through cumulants
takes care of every way in which indices can coincide.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from math import comb, prod
from typing import NamedTuple, TypeAlias

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import (
    AGGREGATES,
    Aggregate,
    Expr,
    Opaque,
    at_index,
    moves,
    opaque,
    symbol,
    to_sympy,
    varies_with,
)
from symbayes.algebra.linearity import by_linearity
from symbayes.syntax.tree import Indexed, IndexRange, Name
from symbayes.syntax.walk import mentions, names

_INDEX = symbol("i'")  # no user can type it
Moment: TypeAlias = Callable[[Expr, Expr], Expr | None]


class _OutOfReach(Exception):
    pass


class _Run(NamedTuple):
    """`term` summed as `_INDEX` runs from low to high. A single element is a run of one."""

    term: Expr
    low: Expr
    high: Expr


_Bag: TypeAlias = tuple[tuple[_Run, int], ...]


class PolynomialMeans:
    """E over mutually independent `variables`: each name with its sample's span, or None for a single variable.

    `moment(core, variable)` is E[core], or None if unknown. The core's only random symbol is `variable`: the single
    variable, or `x[i]` under the index of its span. The answer may hold that index, as covariates do.
    Elements such as `x[2]` are taken to exist. `distinct` collects the pairs of indices, such as (1, n), that were
    taken to differ.
    """

    def __init__(self, variables: Mapping[str, IndexRange | None], moment: Moment) -> None:
        self.variables, self.moment = variables, moment
        self.distinct: set[tuple[Expr, Expr]] = set()
        self._stand_ins: dict[Expr, Expr] = {}
        self._known: dict[object, Expr] = {}

    def of(self, expr: Expr) -> Expr | None:
        """E[expr], not simplified. None where it is no polynomial in the sums, or a moment is unknown."""
        try:
            return by_linearity(self._flat(expr), self._is_random, self._of_product)
        except _OutOfReach:
            return None

    def _is_random(self, atom: Expr) -> bool:
        if isinstance(atom, Opaque):
            return isinstance(atom.node, Indexed) and atom.node.base in self.variables
        return atom in self._stand_ins or atom.name in self.variables

    def _flat(self, expr: Expr, outer: tuple[Expr, ...] = ()) -> Expr:
        """With each random sum split by linearity, and a symbol standing in for each part."""
        if isinstance(expr, Opaque) and isinstance(expr.node, Indexed):
            if expr.node.ranked and self._is_random(expr):
                raise _OutOfReach
        elif isinstance(expr, Opaque) and mentions(expr.node, self.variables):
            raise _OutOfReach
        if not expr.args:
            return expr
        if not isinstance(expr, Aggregate):
            return expr.func(*(self._flat(arg, outer) for arg in expr.args))
        if any(self._is_random(atom) for end in expr.args[2:] for atom in end.atoms(sympy.Symbol)):
            raise _OutOfReach
        body = self._flat(expr.body, (*outer, expr.index))
        if expr.op not in ("sum", "mean"):
            return self._stand_in(expr.of(body), outer)
        total = _summed(body, expr.index, expr.args[2], expr.args[3], lambda part: self._stand_in(part, outer))
        return total / expr.size if expr.op == "mean" else total

    def _stand_in(self, total: Aggregate, outer: tuple[Expr, ...]) -> Expr:
        if not any(map(self._is_random, total.body.free_symbols)):
            return total
        if any(varies_with(atom, index) for atom in total.free_symbols for index in outer):
            raise _OutOfReach
        if any(self._is_random(atom) for atom in total.free_symbols):
            raise _OutOfReach
        stand_in = self._known.setdefault(total, sympy.Dummy(real=True))
        self._stand_ins[stand_in] = total
        return stand_in

    def _of_product(self, core: Expr) -> Expr:
        if core in self._stand_ins and (whole := self._stand_ins[core]).op == "prod":
            factor = self._of_one_index(whole.body)
            return (
                whole.of(factor)
                if any(varies_with(s, whole.index) for s in factor.free_symbols)
                else factor**whole.size
            )
        runs: Counter[_Run] = Counter()
        singles = []
        for factor in sympy.Mul.make_args(core):
            base, power = factor.as_base_exp()
            if base in self._stand_ins and self._stand_ins[base].op == "sum" and power.is_Integer and power > 0:
                body, index, low, high = self._stand_ins[base].args
                runs[_Run(at_index(body, index, _INDEX), low, high)] += int(power)
            elif isinstance(variable := self._variable_in(factor), Opaque):
                assert isinstance(variable.node, Indexed)
                place = to_sympy(variable.node.index)
                generic = opaque(Indexed(variable.node.base, Name(_INDEX.name)))
                runs[_Run(factor.xreplace({variable: generic}), place, place)] += 1
            else:
                singles.append(factor)
        for run in runs:  # a factor whose mean is 0 does not excuse the others from having one
            self._of_one_index(run.term)
        bag = tuple(sorted(runs.items(), key=lambda pair: sympy.default_sort_key(tuple(pair[0]))))
        return self._of_one_index(product_of(*singles)) * self._joint_moment(bag)

    def _variable_in(self, factor: Expr) -> Expr | None:
        found = [atom for atom in factor.atoms(sympy.Symbol) if self._is_random(atom)]
        if len(found) > 1 or (found and found[0] in self._stand_ins):
            raise _OutOfReach
        return found[0] if found else None

    def _of_one_index(self, core: Expr) -> Expr:
        """E of a product of functions of different variables."""
        by_variable: dict[Expr | None, Expr] = {}
        for factor in sympy.Mul.make_args(core):
            variable = self._variable_in(factor)
            by_variable[variable] = by_variable.get(variable, 1) * factor
        return product_of(*(part if of is None else self._of_one(part, of) for of, part in by_variable.items()))

    def _of_one(self, core: Expr, variable: Expr) -> Expr:
        if core not in self._known:
            own = here = _INDEX
            if isinstance(variable, Opaque):
                assert isinstance(variable.node, Indexed)
                span, here = self.variables[variable.node.base], to_sympy(variable.node.index)
                if span is None or not here.is_Symbol:
                    raise _OutOfReach
                own = symbol(span.index)
                if own != here and any(varies_with(atom, own) for atom in core.free_symbols):
                    raise _OutOfReach
            found = self.moment(at_index(core, here, own), at_index(variable, here, own))
            if found is None:
                raise _OutOfReach
            self._known[core] = at_index(sympy.S(found), own, here)
        return self._known[core]

    def _joint_moment(self, bag: _Bag) -> Expr:
        if not bag:
            return sympy.S.One
        if ("moment", bag) not in self._known:
            terms = (
                ways * k * self._joint_moment(rest) for ways, part, rest in _splits(bag) if (k := self._cumulant(part))
            )
            self._known["moment", bag] = sum_of(*terms)
        return self._known["moment", bag]

    def _cumulant(self, bag: _Bag) -> Expr:
        term = self._term_cumulant(bag)
        shared = self._overlap([run for run, _ in bag]) if term != 0 else None
        if shared is None:
            return sympy.S.Zero
        if shared[0] == shared[1]:
            if not shared[0].is_Atom and moves(term, _INDEX):
                raise _OutOfReach
            return at_index(term, _INDEX, shared[0])
        index = next(symbol(span.index) for span in self.variables.values() if span)
        if any(varies_with(atom, index) for atom in term.free_symbols):
            raise _OutOfReach
        return _summed(at_index(term, _INDEX, index), index, *shared)

    def _term_cumulant(self, bag: _Bag) -> Expr:
        def raw(part: _Bag) -> Expr:
            return self._of_one_index(product_of(*(run.term**power for run, power in part)))

        if ("cumulant", bag) not in self._known:
            lower = (ways * self._term_cumulant(part) * raw(rest) for ways, part, rest in _splits(bag) if rest)
            self._known["cumulant", bag] = sympy.expand(raw(bag) - sum_of(*lower), power_base=False, log=False)
        return self._known["cumulant", bag]

    def _overlap(self, runs: list[_Run]) -> tuple[Expr, Expr] | None:
        """The indices that all the runs share."""
        places = sorted({run.low for run in runs if run.low == run.high}, key=sympy.default_sort_key)
        if len(places) > 1:
            self.distinct |= {(a, b) for k, a in enumerate(places) for b in places[k + 1 :] if not (a - b).is_number}
            return None
        spans = {(run.low, run.high) for run in runs if run.low != run.high}
        single = [self._variable_in(run.term) for run in runs if run.low == run.high]
        own = [self.variables[names(element.node)[0]] for element in single if isinstance(element, Opaque)]
        whole = {(to_sympy(span.low), to_sympy(span.high)) for span in own if span}
        if places and spans <= whole:
            return places[0], places[0]
        if len(spans) == 1 and not places:
            return spans.pop()
        low, high = _extreme(max, (run.low for run in runs)), _extreme(min, (run.high for run in runs))
        if not (high - low).is_number:
            raise _OutOfReach
        return (low, high) if high >= low else None


def _extreme(pick: Callable[..., Expr], ends: Iterable[Expr]) -> Expr:
    first, *others = ends
    gaps = [sympy.S.Zero, *(end - first for end in others)]
    if not all(gap.is_number for gap in gaps):
        raise _OutOfReach
    return first + pick(gaps)


def _splits(bag: _Bag) -> Iterator[tuple[int, _Bag, _Bag]]:
    """Each way to choose the companions of the first item: how many there are like it, the part, and the rest."""
    free = [count - (place == 0) for place, (_, count) in enumerate(bag)]
    for chosen in product(*(range(count + 1) for count in free)):
        taken = [count + (place == 0) for place, count in enumerate(chosen)]
        part = tuple((run, count) for (run, _), count in zip(bag, taken, strict=True) if count)
        rest = tuple((run, total - count) for (run, total), count in zip(bag, taken, strict=True) if total > count)
        yield prod(map(comb, free, chosen)), part, rest


def _summed(
    body: Expr, index: Expr, low: Expr, high: Expr, keep: Callable[[Aggregate], Expr] = lambda total: total
) -> Expr:
    def summed(core: Expr) -> Expr:
        return high - low + 1 if core == 1 else keep(AGGREGATES["sum"](core, index, low, high))

    return by_linearity(body, lambda atom: varies_with(atom, index), summed)
