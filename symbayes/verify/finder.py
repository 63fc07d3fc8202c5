"""A model finder: it gives a table of probabilities to each random variable that has no law, so that the facts hold.

The tables form a Bayes net. It has every edge that the stated independences allow, the entries that facts give, and
random ones elsewhere. Where that does not satisfy every statement, `fitting` moves the entries until it does.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import islice, product
from math import prod
from random import Random

from symbayes.model.families.law import Law
from symbayes.model.problem import Structure
from symbayes.model.symbols import Role, d_separated
from symbayes.syntax import tree
from symbayes.syntax.chances import both, conjuncts
from symbayes.syntax.evaluation import Environment, Undefined, Value, as_node, holds, value
from symbayes.syntax.evaluation.evaluator import at, roots
from symbayes.syntax.evaluation.numbers import ONE, ZERO, total
from symbayes.syntax.information import DIVERGENCES, has_logarithmic_sum, measures_in
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import listed_values
from symbayes.syntax.tree import Call, Group, Indexed, IndexRange, Name, Node, Operator, Rel, node
from symbayes.syntax.walk import has_operator, names, walk
from symbayes.verify.measure import TABLE, ReferenceMeasure
from symbayes.verify.network import MOST_TERMS, indices
from symbayes.verify.statements import instances, statements_in, structures_of, surely

_POOL = tuple(map(Fraction, ["-3", "-2", "-1", "0", "1", "2", "3", "4", "5", "1/2", "1/4", "3/4", "5/2", "-1/2", "7"]))
_MOST_ROWS = 64  # in a table whose parents are not stated
_DEGENERATE = 5  # the attempt in which every row has one value only, where a strict inequality fails


@dataclass
class ProbabilityTable:
    """The law of a cell given its parents, row after row. Its numbers are kept in the environment, under `keys`."""

    cell: Node
    values: list[Value]
    movable: Sequence[int]  # the places of the values that no statement names
    parents: list[Node]
    entries: list[Value] = field(default_factory=list)
    pinned: set[int] = field(default_factory=set)  # the places of the entries that are never to move

    @property
    def keys(self) -> tuple[str, str]:
        return f"#entries of {plain(self.cell)}", f"#values of {plain(self.cell)}"


def listed_law(variable: Node, mass: Node, values: Sequence[Node]) -> Law:
    support = tree.relation(variable, "in", Group("{}", tuple(values)))
    return Law((variable,), Call(TABLE, ()), {}, mass, (support,), (), True)


def _is_one_value(condition: Node) -> bool:
    """Of each variable or event in it."""
    return not any(
        (isinstance(part, tree.Logic) and part.args[1:]) or (isinstance(part, Rel) and part.ops != ("=",))
        for each in conjuncts(condition)
        for part in walk(each)
    )


class Attempt:
    """One random start, numbered from 0. The first gives up some generality for a better chance of success."""

    def __init__(
        self, measure: ReferenceMeasure, facts: Sequence[Node], asked: Node, env: Environment, number: int
    ) -> None:
        self.problem, self.symbols, self.laws = measure.problem, measure.problem.symbols, measure.laws
        self.env, self.asked, self.number, self.random = env, asked, number, Random(number)
        self.cells, self.cells_in = cache(self._cells), cache(self._cells_in)
        structures = list(structures_of(self.problem, env))
        self.independences = [each for each in structures if "independent" in each.kind]
        self.facts = [each for fact in facts for each in instances(fact, self.problem, env)]
        self.facts += [
            c for each in structures if each not in self.independences for c in statements_in(each, self.problem)
        ]
        self.measure = replace(measure, laws=[])
        self.tables: list[ProbabilityTable] = []
        self.domains: dict[Node, tuple[Node, ...]] = {}  # of the cells that take few values
        self.rows: set[Node] = set()  # the facts that are rows of a network's tables
        self.begun: set[str] = set()
        parts = (part for each in self.independences for part in (*each.given, *each.members))
        for name in (*self.symbols.random_in(*parts), *(each for each in self.symbols if each in self.symbols.random)):
            self._add(name)
        for law in (each for each in self.laws if each not in self.measure.laws):
            self._take(law)

    def _cells(self, name: str) -> list[Node]:
        span = self.problem.scope.samples.get(name)
        return [Indexed(name, node(k)) for k in indices(span, self.env)] if span else [Name(name)]

    def _cells_in(self, *parts: Node) -> set[Node]:
        """Inside operators too."""
        found, indexed = set[Node](), [part for root in parts for part in walk(root) if isinstance(part, Indexed)]
        for name in self.symbols.random_in(*parts):
            own = {part for part in indexed if part.base == name}
            found |= own if own and own <= {*self.cells(name)} else {*self.cells(name)}
        return found

    def _take(self, law: Law) -> None:
        self.measure = replace(self.measure, laws=[*self.measure.laws, law], known={})
        self.env = self.env.given({}, self.measure)

    def _add(self, name: str) -> None:
        """After its parents, as far as they make no cycle."""
        if name in self.begun:
            return
        law = next((each for each in self.laws if name in each.names), None)
        self.begun |= {name, *(law.names if law else ())}
        for parent in self.symbols.parents(name):
            self._add(parent)
        if law:
            self._take(law)
            for cell in (cell for each in law.names for cell in self.cells(each) if law.discrete):
                if values := self.measure.listed(cell, self.env):
                    self.domains[cell] = tuple(map(as_node, values))
        for table in (self._table(cell, name) for cell in self.cells(name) if not law):
            self.tables.append(table)
            self.env = self.env.given(dict(zip(table.keys, map(tuple, (table.entries, table.values)), strict=True)))
            self.domains[table.cell] = tuple(Indexed(table.keys[1], node(k + 1)) for k in range(len(table.values)))
            place: Node = tree.ZERO
            for cell in (*table.parents, table.cell):
                steps = (k * tree.call("indicator", tree.equal(cell, x)) for k, x in enumerate(self.domains[cell]) if k)
                place = tree.add(steps) + (place if place == tree.ZERO else place * len(self.domains[cell]))
            self._take(listed_law(table.cell, Indexed(table.keys[0], place + 1), self.domains[table.cell]))

    def _table(self, cell: Node, name: str) -> ProbabilityTable:
        if loaded := self.problem.tables.get(name):
            states = (self.problem.tables[parent].states for parent in loaded.parents)
            entries = [entry for row in product(*states) for entry in loaded.rows[row]]
            parents: list[Node] = list(map(Name, loaded.parents))
            return ProbabilityTable(cell, list(loaded.states), (), parents, entries, {*range(len(entries))})
        table = ProbabilityTable(cell, *self._values(cell, name), self._parents(cell, name))
        facts = [each for each in self.facts if cell in self.cells_in(each) <= {cell, *table.parents}]
        for row in product(*([value(each, self.env) for each in self.domains[parent]] for parent in table.parents)):
            there = self._with_room()
            for parent, point in zip(table.parents, row, strict=True):
                there = at(parent, point, there)
            self._add_row(table, facts, [at(cell, each, there) for each in table.values])
        return table

    def _with_room(self) -> Environment:
        samples = self.symbols.random.intersection(self.problem.scope.samples)
        return self.env.given({name: (ZERO,) * len(self.cells(name)) for name in samples})

    def _add_row(self, table: ProbabilityTable, facts: Sequence[Node], row: Sequence[Environment]) -> None:
        """`row` has the cell at each of its values. What the facts leave of it is shared out at random."""
        stated: dict[int, Value] = {}
        may_move = False  # with the constants in its facts, or as they speak of other rows too
        for fact in facts:
            match fact:
                case Rel((Operator("P", args, given), level), ("=",)) if not has_operator(level):
                    is_whole_row = self.cells_in(*given) == {*table.parents} and all(map(_is_one_value, given))
                    is_first = (self.number == 0 or self.problem.network) and table.cell not in self.cells_in(*given)
                    if self.cells_in(*args) != {table.cell} or not (is_whole_row or is_first):
                        continue
                    truths = [value(both(args), there) is True for there in row]
                    if truths.count(True) == 1 and all(value(each, row[0]) is not False for each in given):
                        entry = value(level, row[0])
                        is_kept = stated.setdefault(truths.index(True), entry) == entry
                        if is_kept and self.problem.network and is_whole_row:
                            self.rows.add(fact)
                        is_number = self.symbols.random.issuperset(names(level))
                        may_move |= not (self.problem.network or (is_number and is_whole_row))
                case _ if not has_operator(fact):
                    stated |= {k: ZERO for k, there in enumerate(row) if not holds(fact, there)}
        rest = total((ONE, *(-each for each in stated.values())))
        others = [k for k in range(len(row)) if k not in stated]
        if min(rest, *stated.values(), ONE) < 0 or (rest and not others):
            stated, rest, others, self.rows = {}, ONE, list(range(len(row))), set()
        if self.number == _DEGENERATE:
            others = others[:1]
        shares = {k: self.random.randint(1, 9) ** (1 + self.number % 3) for k in others}
        table.pinned |= {len(table.entries) + k for k in range(len(row)) if (k in stated or not rest) and not may_move}
        drawn = {k: rest * share / sum(shares.values()) for k, share in shares.items()}
        table.entries += [(stated | drawn).get(k, ZERO) for k in range(len(row))]

    def _parents(self, cell: Node, name: str) -> list[Node]:
        stated = {each for parent in self.symbols.parents(name) for each in self.cells(parent)}
        if self.problem.network:
            return [each for each in self.domains if each in stated]
        earlier = [each for each in self.domains if not self.symbols[name].law or self._are_tied(cell, each)]
        # Dropping an edge may say more than the independences do, so every other attempt drops only what one demands.
        mutual = [each for each in self.independences if each.kind == "independent"]
        for structure in mutual[:1] if self.number % 2 else self.independences:
            for member in (each for each in structure.members if cell in self.cells_in(each)):
                own = self.cells_in(member, *structure.given)
                others = self.cells_in(*structure.members) - own
                if (own | others).issuperset(earlier) or not self.number % 2:
                    earlier = [each for each in earlier if each not in others]
        while prod(len(self.domains[each]) for each in earlier) > _MOST_ROWS and not stated.issuperset(earlier):
            earlier.remove(next(each for each in earlier if each not in stated))
        return earlier

    def _are_tied(self, cell: Node, other: Node) -> bool:
        first, second = names(cell)[0], names(other)[0]
        is_across = isinstance(cell, Indexed) and isinstance(other, Indexed) and cell.index != other.index
        return self.symbols.are_tied(first, second) and (not is_across or self.symbols.is_tied_within(first))

    def _values(self, cell: Node, name: str) -> tuple[list[Value], Sequence[int]]:
        """Those that the statements and the goal name, and a few more; and the places of the latter."""
        if self.symbols[name].role == Role.EVENT:
            return [True, False], ()
        own = [fact for fact in self.facts if not has_operator(fact) and self.cells_in(fact) == {cell}]
        if listed := listed_values(own, cell):
            return [value(each, self.env) for each in listed], ()
        spans = (part for root in (self.asked, *self.facts) for part in walk(root) if type(part) is IndexRange)
        if name in names(*spans):
            return list(map(Fraction, self.random.sample(range(1, MOST_TERMS + 1), 2))), ()
        own += [fact for law in self.laws for fact in law.ranges if names(fact) == (name,)]
        named, room = list(dict.fromkeys(self._compared(cell))), self._with_room()
        if any(isinstance(each, str) for each in named):
            return [*named, "some other value"], ()
        near = [total((point, step)) for point in named for step in (ONE, -ONE, ONE / 3)]
        drawn = (*self.random.sample(near, len(near))[:2], *self.random.sample(_POOL, len(_POOL)), *near)
        if any(each.name in DIVERGENCES for each in measures_in(self.asked)) or has_logarithmic_sum(self.asked):
            drawn = (*_POOL[3:], *drawn)  # two laws are compared on the same values
        allowed = (x for x in dict.fromkeys((*named, *drawn)) if all(holds(fact, at(cell, x, room)) for fact in own))
        cells = sum(len(self.cells(each)) for each in self.symbols.random)
        count = max(4 if cells == 1 else 3 if cells < 4 else 2, len(named) + 1 + (cells < 4))
        if not (values := list(islice(allowed, count))):
            raise Undefined(f"these constants leave {name} no value")
        is_whole = any(isinstance(fact, Call) for fact in own)
        return values, [k for k, each in enumerate(values) if each not in named and not is_whole]

    def _compared(self, cell: Node) -> Iterator[Value]:
        """The constants that it is compared with, and the values that an equation with an earlier cell needs."""
        relations = (part for root in (self.asked, *self.facts) for part in walk(root) if isinstance(part, Rel))
        for link in (link for each in relations if not has_operator(each) for link in each.links()):
            for side, other in (link.terms, link.terms[::-1]):
                if isinstance(side, Name | Indexed) and names(side)[:1] == names(cell):
                    with suppress(Undefined):
                        yield from found if isinstance(found := value(other, self.env), tuple) else (found,)
            if link in self.facts and link.ops == ("=",) and cell in self.cells_in(link):
                for other in self.cells_in(link) & self.domains.keys():
                    envs = (at(other, value(each, self.env), self._with_room()) for each in self.domains[other])
                    yield from (root for env in envs for root in roots(link.terms[0] - link.terms[1], cell, env))

    def statements(self) -> list[Node]:
        """All but those that hold by construction: a network's own rows, and the independences of the graph."""
        open_ = (each for each in self.independences if not self._is_implied(each))
        independences = (claim for each in open_ for claim in statements_in(each, self.problem))
        return [*(surely(fact) for fact in self.facts if fact not in self.rows), *independences]

    def _is_implied(self, structure: Structure) -> bool:
        vertices = self.measure.net(self.env).vertices.values()
        parents = {plain(vertex.cell): list(map(plain, vertex.parents)) for vertex in vertices}
        *groups, given = ({*map(plain, self.cells_in(each))} for each in (*structure.members, both(structure.given)))
        is_whole = all(isinstance(each, Name | Indexed) for each in structure.given)
        return is_whole and d_separated(groups, given, parents.__getitem__)
