"""What a plate model says."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from symbayes.model.plates.indices import put
from symbayes.model.statements import Statement
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import Add, Call, Indexed, IndexRange, Name, Node, Reduction, Rel, call, element, relation
from symbayes.syntax.walk import literal, names, walk

LOG_TERM = "LogTerm"  # in place of a family: a term of the log-likelihood, under the facts that are `given`
ON_SIMPLEX = ("Categorical", "Multinomial", "Dirichlet")


@dataclass(frozen=True, slots=True)
class PlateLaw:
    """One law for each value of the `spans`, independently given its arguments."""

    statement: Statement
    spans: tuple[IndexRange, ...]

    @property
    def variable(self) -> Node:
        """That of a multinomial or Dirichlet law has the index of the `vector` as its last."""
        return self.statement.nodes[0]

    @property
    def name(self) -> str:
        return self.variable.base if isinstance(self.variable, Indexed) else names(self.variable)[0]

    @property
    def written(self) -> Call:
        written = self.statement.nodes[-1]
        assert isinstance(written, Call)
        return written

    @property
    def vector(self) -> Reduction | None:
        """The arguments, where they are a list of any length: `p[k] for k in 1..K`."""
        return next((arg for arg in self.written.args if isinstance(arg, Reduction) and arg.op == "each"), None)

    @property
    def formulas(self) -> tuple[Node, ...]:
        return (*self.statement.nodes, *self.statement.given)

    @property
    def arguments(self) -> tuple[str, ...]:
        """The other names that it rests on."""
        return tuple(name for name in names(*self.formulas) if name != self.name)

    def map(self, change: Callable[[Node], Node]) -> "PlateLaw":
        return PlateLaw(self.statement.map(change), tuple(span.map(change) for span in self.spans))


@dataclass(frozen=True, slots=True)
class PlateModel:
    """Definitions are already put in. A fact with a free index holds for every value of it."""

    laws: tuple[PlateLaw, ...]
    likelihoods: tuple[Node, ...]  # typed directly
    facts: tuple[Node, ...]
    axes: Mapping[str, tuple[IndexRange, ...]]  # of each name that has indices
    labels: Mapping[str, IndexRange]  # the values of each name that stands as an index, as g does in mu[g[i]]
    definitions: Mapping[Node, Node] = field(default_factory=dict)  # `r[k]` or `w`, and its meaning
    constants: frozenset[str] = frozenset()  # `assume sigma known`
    hidden: frozenset[str] = frozenset()
    others: tuple[Statement, ...] = ()  # of any other kind, which no engine may leave out
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the stated values of a label, counted from 1
    is_network: bool = False  # its labels are the variables of a network, whose values the problem lists
    runs_over: Mapping[str, str] = field(default_factory=dict)  # the label whose values an index of a table takes

    def law_of(self, name: str) -> PlateLaw | None:
        return next((law for law in self.laws if law.name == name), None)

    def member(self, name: str) -> Node:
        """The name with the letters of its own axes."""
        return element(name, *(Name(axis.index) for axis in self.axes.get(name, ())))

    def axes_at(self, each: Indexed) -> Iterator[tuple[Node, IndexRange]]:
        """Each index of an element, with its range there: that of j in y[2, j] may be 1..m[2]."""
        axes = self.axes[each.base]
        places = {axis.index: at for axis, at in zip(axes, each.indices, strict=True)}
        return ((places[axis.index], axis.map(lambda end: put(end, places))) for axis in axes)

    def free_ranges(self, formula: Node) -> tuple[IndexRange, ...]:
        """What each free index of a formula runs over, in order of appearance.

        One that stands on no element, as k in 1(g[i] = k), runs as the axis with its letter does.
        """
        free, found = {*names(formula)} - {*self.sizes}, dict[str, IndexRange]()

        def look(part: Node, bound: frozenset[str]) -> None:
            for at, axis in self.axes_at(part) if isinstance(part, Indexed) else ():
                if isinstance(at, Name) and at.id in free and bound.isdisjoint(names(at, axis)):
                    found.setdefault(at.id, replace(axis, index=at.id))
            for child in part.children():
                look(child, bound | {part.span.index} if isinstance(part, Reduction) and child is part.body else bound)

        look(formula, frozenset())
        for axis in (axis for each in self.axes.values() for axis in each if axis.index in free):
            found.setdefault(axis.index, axis)
        return tuple(sorted(found.values(), key=lambda span: not found.keys().isdisjoint(names(span))))

    def in_range(self, member: Node) -> tuple[Node, ...]:
        """What an element needs of each index that is a number, a constant or shifted, unless that plainly holds."""
        letters = {axis.index for each in self.axes.values() for axis in each}
        found = (
            need
            for own in elements_in(member)
            for at, axis in zip(own.indices, self.axes[own.base], strict=True)
            if (letters.isdisjoint(names(at)) or isinstance(at, Add)) and at != axis.low
            for need in (relation(at, ">=", axis.low), relation(at, "<=", axis.high), call("integer", at))
        )
        return tuple(need for need in found if not is_plainly(need))

    @property
    def sizes(self) -> tuple[str, ...]:
        """The names that end ranges, less the indices in them."""
        spans = [*(axis for each in self.axes.values() for axis in each), *self.labels.values()]
        return tuple(name for name in names(*spans) if all(name != span.index for span in spans))

    @property
    def stated_sizes(self) -> dict[str, Fraction]:
        """`assume K = 3` gives K its value, which labels that stop at 2 would not."""
        found = {}
        for fact in self.facts:
            match fact:
                case Rel((Name(size), value) | (value, Name(size)), ("=",)) if number := literal(value):
                    found[size] = number
        return {size: number for size, number in found.items() if size in self.sizes}


def elements_in(*formulas: Node) -> Iterator[Indexed]:
    return (part for formula in formulas for part in walk(formula) if isinstance(part, Indexed))
