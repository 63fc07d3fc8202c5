"""`estimate P(C | A, B)`: the tables of a network, as a plate model whose rows are those of a sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from symbayes.errors import SymbayesError, TextError
from symbayes.model.arrays import data_of, empty_problem
from symbayes.model.contents import Contents, located
from symbayes.model.families.law import WEIGHTED
from symbayes.model.plates.indices import fresh_letter, fresh_name, run_of
from symbayes.model.plates.model import PlateLaw, PlateModel
from symbayes.model.problem import Estimate, Problem
from symbayes.model.statements import Statement
from symbayes.model.symbols import parents_first
from symbayes.syntax.chances import both, conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.missing import cannot
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Call,
    Indexed,
    IndexRange,
    Keyword,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Text,
    call,
    element,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import literal, names


def estimates_tables(statements: Sequence[Statement]) -> bool:
    return any(isinstance(target, Operator) for each in statements if each.kind == "estimate" for target in each.nodes)


def table_problem(text: str, title: str | None, parsed: Sequence[Statement]) -> Problem:
    asked_for = [each for each in parsed if each.kind == "estimate"]
    are_tables = all(getattr(target, "name", "") == "P" for each in asked_for for target in each.nodes)
    if not are_tables or all(each.kind != "network" for each in parsed):
        instead = "its formula in the unknowns or, for a table, the graph: network A -> C"
        raise TextError(cannot("estimate a probability or a moment", instead), text, asked_for[0].at)
    contents = Contents(text, title, Scope(), [each for each in parsed if each.kind != "data"], Path())
    goals = contents.estimates
    with located(text, goals[0].at):
        has_more = contents.facts or contents.laws or contents.structures or contents.definitions or contents.loads
        if has_more or contents.likelihoods or len(goals) < len(contents.goals):
            raise SymbayesError("tables are estimated from a graph, its variables' values and data, with nothing else.")
    tables, wanted = _Tables(contents), dict[str, Node]()
    for goal in goals:
        with located(contents.text, goal.at):
            if goal.typed not in ("", "MLE"):
                raise SymbayesError("a table is estimated by counting. To smooth it, add with pseudocount 1.")
            for each in (target for target in goal.nodes if isinstance(target, Operator)):
                name, own = plain(each), Alias(each, tables.add(each, goal.given))
                if wanted.setdefault(name, own) != own:  # the same table, smoothed differently
                    wanted[f"{name} with pseudocount {plain((*goal.given, ZERO)[0])}"] = own
    model = tables.model()
    order = tuple(dict.fromkeys((*tables.parents, *model.axes, *names(*model.facts, tables.rows))))
    plates = tuple(dict.fromkeys(axis for each in model.axes.values() for axis in each))
    scope = Scope(order, {name: each[0] for name, each in model.axes.items()}, model.axes, plates)
    asked = Estimate.of(wanted, "MAP" if any(each.given for each in goals) else "MLE")
    data = data_of(parsed, contents.text)
    return replace(
        empty_problem(contents.text), title=contents.title, goals=(asked,), data=data, scope=scope, plates=model
    )


class _Tables:
    """Each table, or row of one, is an unknown of its own, since the likelihood has a factor for each."""

    def __init__(self, contents: Contents) -> None:
        self.stated = contents.ranges
        self.parents: dict[str, list[str]] = {
            name: [] for name in (*(n for e in contents.edges for n in e), *self.stated)
        }
        for parent, child in contents.edges:
            self.parents[child].append(parent)
        parents_first(self.parents)
        self.laws: list[PlateLaw] = []
        self.facts: list[Node] = []
        self.axes: dict[str, tuple[IndexRange, ...]] = {}
        self.unknowns: dict[object, str] = {}
        taken = {*self.parents, *contents.order}
        self.rows = IndexRange(fresh_letter(self.parents, "ijt"), ONE, Name(fresh_letter(self.parents, "nm")))
        self.taken, self.letters = {*taken, self.rows.index, *names(self.rows)}, dict[str, str]()

    def _words(self, name: str) -> tuple[str, ...]:
        """Its values, unless they are whole numbers in a row, which are their own indices."""
        return () if run_of(self._values(name)) else tuple(plain(each).strip('"') for each in self.stated[name])

    def _values(self, name: str) -> tuple[Node, ...]:
        return self.stated.get(name, (ZERO, ONE))

    def _range(self, name: str) -> IndexRange:
        return run_of(values := self._values(name)) or IndexRange("", ONE, node(len(values)))

    def _settings(self, events: Sequence[Node]) -> Iterator[tuple[str, Node | None]]:
        """Each variable with the index of its value, or with None if it is to run over them all."""
        for event in conjuncts(*events):
            match event:
                case Name(name):
                    value = None
                case Logic("not", (Name(name),)) if {*self._values(name)} == {ZERO, ONE}:
                    value = ZERO
                case Rel((Name(name), value), ("=",)):
                    pass
                case _:
                    raise SymbayesError(f"{plain(event)} is no value of a variable. Type C, or C = 1.")
            if name not in self.parents:
                raise SymbayesError(f"{name} is not in the graph. Its variables are {', '.join(self.parents)}.")
            values = self._values(name)
            if value is not None and value not in values:
                raise SymbayesError(f"{name} takes the values {', '.join(map(plain, values))}, and not {plain(value)}.")
            yield name, Alias(_shown(value), node(values.index(value) + 1)) if value and self._words(name) else value

    def add(self, asked: Operator, pseudocount: Sequence[Node]) -> Node:
        """The element that it asks for."""
        ((child, value), *others), given = list(self._settings(asked.args)), list(self._settings(asked.given))
        if others or sorted(name for name, _ in given) != sorted(self.parents[child]):
            table = f"P({child}{' | ' * bool(self.parents[child])}{', '.join(self.parents[child])})"
            raise SymbayesError(f"{plain(asked)} is in no table of the network. The table of {child} is {table}.")
        free, fixed = [name for name, at in given if at is None], [(name, at) for name, at in given if at is not None]
        for name in (child, *self.parents[child]):
            self.axes[name] = (self.rows,)
        if (key := (child, *free, frozenset(fixed), *pseudocount)) not in self.unknowns:
            self.unknowns[key] = self._unknown(child, free, fixed, pseudocount)
        *rows, last = (Name(axis.index) for axis in self.axes[self.unknowns[key]])
        return element(self.unknowns[key], *rows, value or last)

    def _unknown(self, child: str, free: list[str], fixed: list[tuple[str, Node]], pseudocount: Sequence[Node]) -> str:
        name, axes = fresh_name("theta", {*self.taken, *self.axes}), list[IndexRange]()
        for each in (*free, child):
            letter = fresh_letter({*self.taken, *self.letters.values()}, (each[0].lower(), *"klrsuv"))
            axes.append(replace(self._range(each), index=self.letters.setdefault(each, letter)))
        self.axes[name], (*rows, along) = tuple(axes), axes
        chosen = [equal(self._column(each), at) for each, at in fixed]
        clauses = [Keyword(WEIGHTED, call("indicator", both(chosen)))] if chosen else []
        each_one = Reduction("each", element(name, *map(self._column, free), Name(along.index)), along)
        law = Statement("law", 0, (self._column(child), call("Categorical", each_one)), (*clauses,))
        self.laws.append(PlateLaw(law, (self.rows,)))
        for extra in pseudocount:
            if (literal(extra) or 0) < 0 or not (isinstance(extra, Name) or literal(extra) is not None):
                raise SymbayesError("a pseudocount is a name or a number that is not negative.")
            own, prior = element(name, *(Name(axis.index) for axis in axes)), Reduction("each", extra + 1, along)
            self.laws.append(PlateLaw(Statement("law", 0, (own, Call("Dirichlet", (prior,)))), tuple(rows)))
            self.facts += [relation(extra, ">=", 0)] * isinstance(extra, Name)
        return name

    def _column(self, name: str) -> Node:
        return Indexed(name, Name(self.rows.index))

    def model(self) -> PlateModel:
        columns = [name for name in self.axes if name in self.parents]
        labels, words = {name: self._range(name) for name in columns}, {n: w for n in columns if (w := self._words(n))}
        facts, runs_over = tuple(dict.fromkeys(self.facts)), {letter: name for name, letter in self.letters.items()}
        return PlateModel(
            tuple(self.laws), (), facts, self.axes, labels, words=words, is_network=True, runs_over=runs_over
        )


def _shown(value: Node) -> Node:
    return Text(value.id) if isinstance(value, Name) else value
