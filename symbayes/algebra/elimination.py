"""Exact variable elimination, over integers or polynomials.

Each variable owns a field of bits. An assignment is one integer, a set of variables is the mask of their fields, and a
table is a dict that leaves out its zeros. So S = X + Y costs one cell for each pair of values, not each triple.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from heapq import heappop, heappush
from math import lcm, prod
from operator import or_
from typing import Any, NamedTuple

from symbayes.limits import LIMITS, counted

Weight = Any  # a whole number or a polynomial
Cells = dict[int, Weight]
Factor = tuple[int, Cells]  # the mask of its variables, and its cells

_UNIT: Factor = 0, {0: 1}
_FEW_CELLS = 8  # among tables this small, the order of a product is not worth choosing


@dataclass(frozen=True, slots=True, eq=False)
class NetVariable:
    """A variable of a net. `keys` has the bits that stand for each of its values."""

    label: Any
    values: tuple[Any, ...]
    keys: dict[Any, int]
    shift: int
    mask: int

    def value(self, key: int) -> Any:
        return self.values[(key & self.mask) >> self.shift]


@dataclass(frozen=True, slots=True)
class Potential:
    """The probabilities of `children` given the rest of `scope` are `cells` divided by `scale`."""

    children: int
    scope: int
    cells: Cells
    scale: int
    positive: bool  # no cell is zero


class Bucket(NamedTuple):
    """One variable summed out of the product of `factors` tables, which leaves a table over `scope`."""

    variable: NetVariable
    factors: int
    scope: int
    cells: Cells


class Net:
    """A Bayes net, built parents first."""

    def __init__(self) -> None:
        self.owners: list[NetVariable] = []  # of each bit
        self.tables: list[Potential] = []

    def variable(self, label: Any, values: Sequence[Any]) -> NetVariable:
        shift, width = len(self.owners), max(1, (len(values) - 1).bit_length())
        keys = {value: index << shift for index, value in enumerate(values)}
        made = NetVariable(label, tuple(values), keys, shift, ((1 << width) - 1) << shift)
        self.owners += [made] * width
        return made

    def define(
        self, parents: Sequence[NetVariable], children: Sequence[NetVariable], table: Mapping[int, Any], scale: int = 1
    ) -> None:
        """`table` has a fraction or a polynomial for each assignment to the parents and the children, over `scale`."""
        cells = {key: each for key, each in table.items() if each}
        if all(hasattr(each, "denominator") for each in cells.values()):
            common = lcm(*{each.denominator for each in cells.values()})
            cells = {key: each.numerator * (common // each.denominator) for key, each in cells.items()}
            scale *= common
        is_full = len(cells) == self._size(scope := mask_of((*parents, *children)))
        self.tables.append(Potential(mask_of(children), scope, cells, scale, is_full))

    def members(self, mask: int) -> list[NetVariable]:
        """Children first."""
        found = []
        while mask:
            found.append(variable := self.owners[mask.bit_length() - 1])
            mask ^= variable.mask
        return found

    def ancestral(self, mask: int) -> list[Potential]:
        """The tables of these variables and their ancestors. Every other table sums to 1 and can be left out."""
        found = []
        for table in reversed(self.tables):
            if table.children & mask:
                found.append(table)
                mask |= table.scope
        return found[::-1]

    def joint(self, keep: int, seen: int, key: int, trace: list[Bucket] | None = None) -> tuple[Cells, int]:
        """The probability of each value of `keep` together with the values `key` of `seen`: cells, and their scale."""
        tables = self.ancestral(keep | seen)
        return self._eliminate(tables, keep, seen, key, trace), prod(table.scale for table in tables)

    def proportional(self, keep: int, seen: int, key: int) -> Cells:
        """As `joint`, up to a positive factor: what the evidence cuts off from `keep` is left out."""
        apart, reach, hidden = self.ancestral(keep | seen), keep, ~seen | keep
        linked: list[Potential] = []
        before = None
        while reach != before:
            before, waiting, apart = reach, apart, []
            for table in waiting:
                if table.scope & reach:
                    linked.append(table)
                    reach |= table.scope & hidden
                else:
                    apart.append(table)
        if not all(table.positive for table in apart):
            linked += apart  # they may make the evidence impossible
        return self._eliminate(linked, keep, seen, key, None)

    def _eliminate(self, tables: list[Potential], keep: int, seen: int, key: int, trace: list[Bucket] | None) -> Cells:
        factors: list[Factor] = []
        fixed = seen & ~keep
        for table in tables:
            scope, cells = table.scope, table.cells
            if tested := scope & seen:
                wanted, scope = key & tested, scope & ~fixed
                cells = {cell & scope: weight for cell, weight in cells.items() if cell & tested == wanted}
            factors.append((scope, cells))
        # Each factor waits with the first of its variables to be summed out.
        order, owners, free = self._order(factors, keep), self.owners, ~keep
        places = {variable: place for place, variable in enumerate(order)}
        buckets: list[list[Factor]] = [[] for _ in range(len(order) + 1)]

        def put(factor: Factor) -> None:
            place, waiting = len(order), factor[0] & free
            while waiting:
                variable = owners[waiting.bit_length() - 1]
                waiting ^= variable.mask
                if places[variable] < place:
                    place = places[variable]
            buckets[place].append(factor)

        for factor in factors:
            put(factor)
        for variable, bucket in zip(order, buckets, strict=False):
            put(factor := _contract(bucket, variable.mask))
            if trace is not None:
                trace.append(Bucket(variable, len(bucket), *factor))
            bucket.clear()
        return _contract(buckets[-1] or [_UNIT], 0)[1]

    def _order(self, factors: list[Factor], keep: int) -> list[NetVariable]:
        """Greedily, the variable that leaves the smallest table, or among equals the nearest to the leaves.

        Refuses a table that is too large before any is built.
        """
        owners, free = self.owners, ~keep
        neighbours: dict[NetVariable, int] = {}  # each with itself
        for scope, _ in reversed(factors):
            waiting = scope & free
            while waiting:
                variable = owners[waiting.bit_length() - 1]
                waiting ^= variable.mask
                neighbours[variable] = neighbours.get(variable, 0) | scope
        ranks = {variable: rank for rank, variable in enumerate(neighbours)}
        queue = sorted(((near ^ each.mask).bit_count(), ranks[each], each) for each, near in neighbours.items())
        order, widest = [], keep.bit_count()
        while neighbours:
            width, _, chosen = heappop(queue)
            if chosen not in neighbours or (neighbours[chosen] ^ chosen.mask).bit_count() != width:
                continue  # it has been queued again since
            order.append(chosen)
            scope, gone = neighbours.pop(chosen), chosen.mask
            widest = max(widest, scope.bit_count())
            waiting = (scope ^ gone) & free
            while waiting:
                variable = owners[waiting.bit_length() - 1]
                waiting ^= variable.mask
                neighbours[variable] = near = (neighbours[variable] | scope) ^ gone
                heappush(queue, ((near ^ variable.mask).bit_count(), ranks[variable], variable))
        if 1 << widest > LIMITS.cells:
            self._require_room(factors, order)
        return order

    def _require_room(self, factors: list[Factor], order: list[NetVariable]) -> None:
        """Runs the elimination on sizes alone. A product is no larger than a factor that has all its variables."""
        sizes, largest = [(len(cells), scope) for scope, cells in factors], 0
        for out in (*(variable.mask for variable in order), -1):
            cells, joined = 1, 0
            for size, scope in sorted(entry for entry in sizes if entry[1] & out):
                most = cells if not scope & ~joined else size if not joined & ~scope else cells * size
                joined |= scope
                largest = max(largest, cells := min(most, self._size(joined)))
            sizes = [entry for entry in sizes if not entry[1] & out]
            sizes.append((min(cells, self._size(joined & ~out)), joined & ~out))
        LIMITS.require("cells", largest, f"Exact inference would need a table of {counted(largest)} cells")

    def _size(self, mask: int) -> int:
        return prod(len(variable.values) for variable in self.members(mask))


def mask_of(variables: Iterable[NetVariable]) -> int:
    return reduce(or_, (variable.mask for variable in variables), 0)


def key_of(variables: Iterable[NetVariable], values: Iterable[Any]) -> int:
    return sum(variable.keys[value] for variable, value in zip(variables, values, strict=True))


def _contract(factors: list[Factor], out: int) -> Factor:
    """The product of the factors, with the variables `out` summed away in the last multiplication.

    Each time, the smallest is multiplied into the factor with which it has the fewest variables in all.
    """
    if len(factors) == 1:
        return _multiply(_UNIT, factors[0], out) if out else factors[0]
    while len(factors) > 2:
        small, *factors = sorted(factors, key=lambda factor: len(factor[1]))
        place = 0
        if len(factors[-1][1]) > _FEW_CELLS:
            widths = [(small[0] | scope).bit_count() for scope, _ in factors]
            place = widths.index(min(widths))
        factors[place] = _multiply(small, factors[place], 0)
    first, second = factors
    return _multiply(first, second, out) if len(first[1]) <= len(second[1]) else _multiply(second, first, out)


def _multiply(small: Factor, large: Factor, out: int) -> Factor:
    (few_scope, few), (many_scope, many) = small, large
    shared, scope = few_scope & many_scope, (few_scope | many_scope) & ~out
    cells: Cells = {}
    if shared == few_scope:  # each cell has at most one partner, which needs no index
        for key, weight in many.items():
            if (part := key & shared) in few:
                key &= scope
                cells[key] = cells[key] + weight * few[part] if key in cells else weight * few[part]
        return scope, cells
    partners: dict[int, list[tuple[int, Weight]]] = defaultdict(list)
    for key, weight in many.items():
        partners[key & shared].append((key & scope, weight))
    for key, weight in few.items():
        kept = key & scope
        for rest, other in partners.get(key & shared, ()):
            rest |= kept
            cells[rest] = cells[rest] + weight * other if rest in cells else weight * other
    return scope, cells
