"""A network as its graph, and as much of each variable's table as is stated."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count, product
from math import prod
from typing import NamedTuple, TypeAlias

from symbayes.algebra.integrals import Unworkable
from symbayes.model.problem import Problem
from symbayes.model.symbols import Role, parents_first
from symbayes.probability.credal.exact import Quantity, exact, lowest_terms, total, written
from symbayes.probability.credal.sample_space import stated
from symbayes.probability.credal.variables import constant
from symbayes.syntax.chances import chance, conjuncts, negated
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import without_membership
from symbayes.syntax.tree import Group, Logic, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import has_operator, literal, names, rewrite, walk, without_aliases

Key: TypeAlias = tuple[Value, ...]  # a value of each parent
Row: TypeAlias = dict[Value, Quantity]
Allowed: TypeAlias = Mapping[str, frozenset[Value]]  # a conjunction of events: the values left to each variable


class Restriction(NamedTuple):
    """An event about one variable."""

    variable: str
    values: frozenset[Value]


class Tables:
    """Raises Unworkable unless all that the problem states is a graph, ranges, and sound entries of its tables.

    An `open` variable has no declared range and no entries. It is given the values that `asked` names, and one more.
    """

    def __init__(self, problem: Problem, asked: Node) -> None:
        table = self.symbols = problem.symbols
        if problem.laws or problem.structures or problem.continuous or not table.random.isdisjoint(problem.data):
            raise Unworkable("the problem states more than a network's tables")
        facts = [problem.defined(each) for each in problem.facts]
        own = {
            *problem.drawn,
            *problem.tables,
            *(table.random_in(*facts) if problem.network or problem.timeline else ()),
        }
        self.parents = {name: table.parents(name) for name in table if name in own}
        self.order = {name: place for place, name in enumerate(parents_first(self.parents))}
        self.values = {name: self._declared(name, problem) for name in self.parents}
        self.open = frozenset(name for name, values in self.values.items() if not values)
        self.values |= {name: self._named(name, asked) for name in self.open}
        self.rows: dict[str, dict[Key, Row]] = {name: {} for name in self.parents}
        self.is_numeric = True
        for name, loaded in problem.tables.items():
            self.rows[name] = {key: dict(zip(loaded.states, row, strict=True)) for key, row in loaded.rows.items()}
        for fact in facts:
            if has_operator(fact) or table.random_in(fact):
                self._enter(fact)
            else:
                self.is_numeric = False
        for name, rows in self.rows.items():
            for row in rows.values():
                self._close(name, row)

    def _declared(self, name: str, problem: Problem) -> tuple[Value, ...]:
        if name in problem.definitions or name not in self.symbols.random:
            raise Unworkable(f"{name} is not a variable of its own")
        if name in problem.tables:
            return problem.tables[name].states
        if self.symbols[name].role == Role.EVENT:
            return True, False
        values = [self.value_of(each) for each in problem.ranges.get(name, ())]
        if None in values or len({*values}) < len(values):
            raise Unworkable(f"the values of {name} are not plain names or numbers")
        return tuple(each for each in values if each is not None)

    def _named(self, name: str, asked: Node) -> tuple[Value, ...]:
        sides = (part.terms for part in walk(asked) if isinstance(part, Rel) and Name(name) in part.terms)
        named = [
            *dict.fromkeys(found for terms in sides for each in terms if (found := self.value_of(each)) is not None)
        ]
        has_words = any(isinstance(each, str) for each in named)
        others = (f"other{k or ''}" if has_words else Fraction(k) for k in count())
        unnamed = (each for each in others if each not in named)
        return (*named, *(next(unnamed) for _ in range(1 if named else 2)))

    def _enter(self, fact: Node) -> None:
        match stated(fact):
            case Operator("P", (event,), given), level if not self.symbols.random_in(level):
                (name, values), row = self.restriction(event), self.allowed(given)
                is_one_cell = all(len(each) == 1 for each in (values, *row.values()))
                if is_one_cell and row.keys() == {*self.parents[name]} and self.open.isdisjoint((name, *row)):
                    key = tuple(min(row[each]) for each in self.parents[name])
                    with suppress(Undefined):
                        entry = number if (number := literal(level)) is not None else exact(level, {})
                        if self.rows[name].setdefault(key, {}).setdefault(min(values), entry) == entry:
                            self.is_numeric &= isinstance(entry, Fraction)
                            return
        raise Unworkable(f"{plain(fact)} is not an entry of a table")

    def _close(self, name: str, row: Row) -> None:
        """Fills in what the rest of a row leaves no choice about."""
        rest, unstated = lowest_terms(1 - total(row.values())), [each for each in self.values[name] if each not in row]
        numbers = [each for each in (*row.values(), rest) if isinstance(each, Fraction)]
        if any(not 0 <= each <= 1 for each in numbers) or (rest != 0 and not unstated):
            raise Unworkable(f"a row of the table of {name} is not probabilities that add up to 1")
        if rest == 0 or len(unstated) == 1:
            row |= dict.fromkeys(unstated, rest)

    def keys(self, variables: Iterable[str]) -> Iterator[Key]:
        return product(*(self.values[name] for name in variables))

    def size(self, variables: Iterable[str]) -> int:
        return prod(len(self.values[name]) for name in variables)

    def is_complete(self, name: str) -> bool:
        return sum(map(len, self.rows[name].values())) == self.size((name, *self.parents[name]))

    def is_idle(self, parent: str, name: str) -> bool:
        """Whether the stated table of a variable is the same for every value of one of its parents."""
        rows, place = self.rows[name], self.parents[name].index(parent)
        first = self.values[parent][0]
        return self.is_complete(name) and all(
            row == rows[(*key[:place], first, *key[place + 1 :])] for key, row in rows.items()
        )

    def value_of(self, part: Node) -> Value | None:
        is_word = isinstance(part, Name) and part.id in self.symbols and self.symbols[part.id].role == Role.VALUE
        return names(part)[0] if is_word else constant(without_aliases(part))

    def restriction(self, event: Node) -> Restriction:
        match event:
            case Name(name) | Logic("not", (Name(name),)) if name in self.values and self.is_event(name):
                return Restriction(name, frozenset([isinstance(event, Name)]))
            case Rel((Name(name), other), ("=",)) if name in self.values and not self.is_event(name):
                if (value := self.value_of(other)) is not None and value in self.values[name]:
                    return Restriction(name, frozenset([value]))
            case Rel() | Logic() if len(inside := self.symbols.random_in(event)) == 1 and inside[0] in self.values:
                if not self.is_event(name := inside[0]) and self._has_only_values(event, name):
                    test = rewrite(event, self._spelt)
                    with suppress(Undefined):
                        return Restriction(name, frozenset(v for v in self.values[name] if exact(test, {name: v})))
        raise Unworkable(f"{plain(event)} is not an event about one variable of the network")

    def _has_only_values(self, event: Node, name: str) -> bool:
        """Whether it compares the variable with its own values alone, or else orders numbers."""
        are_numbers = all(isinstance(each, Fraction) for each in self.values[name])
        for part in walk(event):
            match part:
                case Rel(_, ops) if not (are_numbers or {*ops} <= {"=", "!=", "in"}):
                    return False
                case Logic(_, parts) if Name(name) in parts:
                    return False
                case Rel() | Logic() | Group():
                    pass
                case _ if part != Name(name) and self.value_of(part) not in self.values[name]:
                    return False
        return True

    def _spelt(self, part: Node) -> Node:
        if isinstance(part, Name) and (word := self.value_of(part)) is not None:
            return written(word)
        return without_membership(part) if isinstance(part, Rel) and part.ops == ("in",) else part

    def allowed(self, events: Iterable[Node]) -> dict[str, frozenset[Value]]:
        found: dict[str, frozenset[Value]] = {}
        for name, values in map(self.restriction, conjuncts(*events)):
            found[name] = found.get(name, values) & values
        return found

    def is_event(self, name: str) -> bool:
        return self.symbols[name].role == Role.EVENT

    def event(self, name: str, value: Value) -> Node:
        if isinstance(value, bool):
            return Name(name) if value else negated(Name(name))
        return equal(Name(name), written(value))

    def events(self, variables: Sequence[str], key: Key) -> tuple[Node, ...]:
        return tuple(map(self.event, variables, key))

    def entry(self, name: str, value: Value, parents: Sequence[str], key: Key) -> Operator:
        return chance([self.event(name, value)], self.events(parents, key))
