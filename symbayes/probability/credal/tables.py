"""A layout's tables. A cell that no fact gives is an unknown, named for the probability that it is."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from symbayes.algebra.bridge import Expr, opaque
from symbayes.algebra.integrals import Unworkable
from symbayes.errors import SymbayesError
from symbayes.limits import LIMITS, counted
from symbayes.model.problem import Structure
from symbayes.probability.credal.exact import NEVER, Quantity, Values, bound, exact, total
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.space import Source
from symbayes.syntax.chances import both, chance, operators
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, ZERO, Logic, Node, Operator, Rel

Key = tuple[Value, ...]


class Table(NamedTuple):
    children: tuple[str, ...]
    parents: tuple[str, ...]
    rows: Mapping[Key, Mapping[Key, Quantity]]  # by the parents' values, then the children's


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


def tables(layout: Layout, constraints: Constraints) -> Iterator[Table]:
    """Parents first."""
    space = layout.space
    if layout.block:
        yield Table(tuple(layout.block), (), {(): _joint_row(layout, constraints)})
    for name in layout.tabled:
        parents = layout.parents[name]
        if not all(parent in space.values for parent in parents):
            raise Unworkable(f"the probabilities of {name} depend on a variable with too many values to list")
        rows = {}
        for given in space.assignments(parents):
            row = own_row(layout, name, given, constraints)
            rows[tuple(given.values())] = {(value,): each for value, each in row.items()}
        yield Table((name,), parents, rows)


def own_row(layout: Layout, name: str, given: Values, constraints: Constraints) -> dict[Value, Quantity]:
    space = layout.space
    if name in space.loaded:
        states = (space.loaded[each].states[space.values[each].index(value)] for each, value in given.items())
        return dict(zip(space.values[name], space.loaded[name].rows[tuple(states)], strict=True))
    if name in space.laws:
        return _law_row(layout, name, given, constraints)
    facts = ((value, layout.entries[name].get((tuple(given.values()), value))) for value in space.values[name])
    row = {value: space.value_in(fact) for value, fact in facts if fact is not None}
    missing = [value for value in space.values[name] if value not in row]
    for value in missing[:-1]:
        row[value] = constraints.unknown(chance(space.events_of({name: value}), space.events_of(given)))
    if missing:
        row[missing[-1]] = 1 - total(row.values())
    else:
        constraints.require(total(row.values()) - 1, "=")
    for each in row.values():
        constraints.require(each, ">=")
    return row


def _law_row(layout: Layout, name: str, given: Values, constraints: Constraints) -> dict[Value, Quantity]:
    space = layout.space
    law = space.law_given(name, given)
    assert law.density is not None
    inside = [Fraction(k) for k in space.support(name, given) or ()]
    row = {
        k: exact(law.density, {name: k})
        for k in inside
        if NEVER not in (bound(each, {name: k}) for each in law.support)
    }
    if law.written.name == "pmf":
        if isinstance(mass := total(row.values()), Fraction) and mass != 1:
            raise SymbayesError(f"The probabilities of {name} ~ {plain(law.written)} sum to {mass}, not 1.")
        constraints.require(mass - 1, "=")
        for each in row.values():
            constraints.require(each, ">=")
    return row


def _joint_row(layout: Layout, constraints: Constraints) -> dict[Key, Quantity]:
    """One unknown for each outcome that is not ruled out."""
    space = layout.space
    ruled_out = [space.expanded(event) for source in layout.leftover for event in impossible(source)]
    outcomes: list[dict[str, Value]] = [{}]
    for k, name in enumerate(layout.block):
        so_far = set(layout.block[: k + 1])
        tests = [event for event in ruled_out if name in space.bases(event) and so_far.issuperset(space.bases(event))]
        outcomes = [{**outcome, name: value} for outcome in outcomes for value in space.values[name]]
        outcomes = [outcome for outcome in outcomes if not any(_happens(event, outcome) for event in tests)]
        if len(outcomes) ** 2 > LIMITS.cells:
            size = len(outcomes) * space.size(layout.block[k + 1 :])
            what = (
                f"The facts do not factorise, and {len(layout.block)} variables have {counted(size)} outcomes together"
            )
            raise LIMITS.refuse("cells", f"{what}: solving for them would need a table of {counted(size**2)} cells")
    cells = [constraints.unknown(chance(space.events_of(outcome))) for outcome in outcomes]
    constraints.require(total(cells) - 1, "=")
    for each in cells:
        constraints.require(each, ">=")
    return {tuple(outcome.values()): each for outcome, each in zip(outcomes, cells, strict=True)}


def _happens(event: Node, outcome: Values) -> bool:
    try:
        return bool(exact(event, outcome))
    except Undefined:
        return False


def impossible(source: Source) -> Sequence[Node]:
    """The events to which a fact or an assumption plainly gives probability 0."""
    match source:
        case Structure("exclusive" | "partition", members, given):
            pairs = [both((*pair, *given)) for pair in combinations(members, 2)]
            none = both((Logic("not", (Logic("or", members),)), *given))
            return [*pairs, none] if source.kind == "partition" else pairs
        case Rel((Operator("P", args, given), level), ("=",)) if level in (ZERO, ONE):
            if not any(inner for part in (*args, *given) for inner in operators(part)):
                return [both((both(args) if level == ZERO else Logic("not", (both(args),)), *given))]
    return []
