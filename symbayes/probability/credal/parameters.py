"""The tables of a chain graph. A cell that no fact gives is an unknown, named for the probability that it is."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from symbayes.algebra.bridge import Expr, opaque
from symbayes.algebra.integrals import Unworkable
from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS, counted
from symbayes.model.problem import Structure
from symbayes.probability.credal.chain_graph import ChainGraph
from symbayes.probability.credal.exact import NEVER, Quantity, Values, bound, exact, total
from symbayes.probability.credal.sample_space import Source
from symbayes.syntax.chances import both, chance
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, ZERO, Logic, Node, Operator, Rel
from symbayes.syntax.walk import has_operator

Key = tuple[Value, ...]


class ConditionalTable(NamedTuple):
    parents: tuple[str, ...]
    children: tuple[str, ...]
    cells: Mapping[Key, Quantity]  # by the values of the parents and then of the children


class Constraints:
    """What must hold of the unknowns and the symbols. Plain numbers are checked at once."""

    def __init__(self) -> None:
        self.unknowns: dict[Expr, None] = {}
        self.kept: dict[str, dict[Expr, None]] = {op: {} for op in ("=", ">=", "!=", "integer")}
        self.broken = False

    def unknown(self, meaning: Operator) -> Expr:
        self.unknowns[made := opaque(meaning)] = None
        return made

    def require(self, gap: Quantity, op: str) -> None:
        """`gap op 0`."""
        if op == ">":
            self.require(gap, ">=")
            self.require(gap, "!=")
        elif isinstance(gap, Fraction | int):
            self.broken |= not {"=": gap == 0, ">=": gap >= 0, "!=": gap != 0, "integer": gap.denominator == 1}[op]
        else:
            self.kept[op][gap] = None

    def require_distribution(self, cells: Collection[Quantity]) -> None:
        self.require(total(cells) - 1, "=")
        for each in cells:
            self.require(each, ">=")


def tables(graph: ChainGraph, constraints: Constraints) -> Iterator[ConditionalTable]:
    """Parents first."""
    space = graph.space
    if graph.block:
        cells = {(*each.values(),): constraints.unknown(chance(space.events_of(each))) for each in _outcomes(graph)}
        constraints.require_distribution(cells.values())
        yield ConditionalTable((), tuple(graph.block), cells)
    for name in graph.tabled:
        if not space.values.keys() >= set(parents := graph.parents[name]):
            raise Unworkable(f"the probabilities of {name} depend on a variable with too many values to list")
        rows = ((given.values(), own_row(graph, name, given, constraints)) for given in space.assignments(parents))
        cells = {(*given, value): each for given, row in rows for value, each in row.items()}
        yield ConditionalTable(parents, (name,), cells)


def own_row(graph: ChainGraph, name: str, given: Values, constraints: Constraints) -> dict[Value, Quantity]:
    """The distribution of a variable, given values for its parents among others."""
    space, given = graph.space, {each: given[each] for each in graph.parents[name]}
    if name in space.loaded:
        states = (space.loaded[each].states[space.values[each].index(value)] for each, value in given.items())
        return dict(zip(space.values[name], space.loaded[name].rows[tuple(states)], strict=True))
    if name in space.laws:
        law = space.law_given(name, given)
        assert law.density is not None
        inside = ({name: Fraction(k)} for k in space.support(name, given) or ())
        row = {at[name]: exact(law.density, at) for at in inside if NEVER not in (bound(e, at) for e in law.support)}
        if law.is_named:
            return row
        if isinstance(mass := total(row.values()), Fraction) and mass != 1:
            raise SymbayesError(f"The probabilities of {name} ~ {plain(law.written)} sum to {mass}, not 1.")
    else:
        row = {value: space.value_in(fact) for value, fact in graph.entries[name].get((*given.values(),), {}).items()}
        missing = [value for value in space.values[name] if value not in row]
        for value in missing[:-1]:
            row[value] = constraints.unknown(chance(space.events_of({name: value}), space.events_of(given)))
        row |= dict.fromkeys(missing[-1:], 1 - total(row.values()))
    constraints.require_distribution(row.values())
    return row


def _outcomes(graph: ChainGraph) -> list[dict[str, Value]]:
    """The values of the block that are not plainly ruled out."""
    space, block = graph.space, graph.block
    ruled_out = [space.expanded(event) for source in graph.leftover for event in impossible(source)]
    outcomes: list[dict[str, Value]] = [{}]
    for k, name in enumerate(block, 1):
        tests = [event for event in ruled_out if name in space.bases(event) and {*block[:k]} >= {*space.bases(event)}]
        outcomes = [{**outcome, name: value} for outcome in outcomes for value in space.values[name]]
        outcomes = [outcome for outcome in outcomes if not any(_happens(event, outcome) for event in tests)]
        size = len(outcomes) * space.size(block[k:])
        what = f"The facts do not factorise, and {len(block)} variables have {counted(size)} outcomes together"
        LIMITS.require(
            "cells", len(outcomes) ** 2, f"{what}: solving for them would need a table of {counted(size**2)} cells"
        )
    return outcomes


def _happens(event: Node, outcome: Values) -> bool:
    with suppress(Undefined):
        return bool(exact(event, outcome))
    return False


def impossible(source: Source) -> Sequence[Node]:
    """The events to which a fact or an assumption plainly gives probability 0."""
    match source:
        case Structure("exclusive" | "partition", members, given):
            pairs = [both((*pair, *given)) for pair in combinations(members, 2)]
            none = both((Logic("not", (Logic("or", members),)), *given))
            return [*pairs, none] if source.kind == "partition" else pairs
        case Rel((Operator("P", args, given), level), ("=",)) if level in (ZERO, ONE):
            if not any(map(has_operator, (*args, *given))):
                return [both((both(args) if level == ZERO else Logic("not", (both(args),)), *given))]
    return []
