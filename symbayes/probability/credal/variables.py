"""A problem's random variables, with its named values and definitions put into a form that can be evaluated."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import filterfalse

from symbayes.algebra.integrals import Unworkable
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.families.law import Law
from symbayes.model.problem import Problem, Structure
from symbayes.model.symbols import Role, parents_first
from symbayes.probability.credal.exact import as_typed, written
from symbayes.syntax.chances import both
from symbayes.syntax.evaluation import Value
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import without_membership
from symbayes.syntax.tree import (
    Alias,
    Call,
    Choice,
    Group,
    Indexed,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Text,
    relation,
)
from symbayes.syntax.walk import literal, names


class RandomVariables:
    """`random` holds all that the statements or the `asked` formula use. Events, ranges and loaded variables have
    their values in `declared`. The others have one of the `laws`, parents first, or else are `open`."""

    def __init__(self, problem: Problem, asked: Node) -> None:
        self.problem, self.loaded, table = problem, problem.tables, problem.symbols
        if any(not isinstance(law.subject, Name) for law in problem.laws):
            raise Unworkable("a probability problem takes laws of single variables, or of samples of a stated size")
        laws = {law.names[0]: law for law in problem.laws}
        stated = (*problem.facts, *formulas_in(problem.structures), *(law.written for law in problem.laws))
        used = {*names(*map(problem.defined, (*stated, asked))), *laws, *problem.ranges, *self.loaded}
        self.random = {name: each for name, each in table.items() if each.is_random and name in used}
        self.declared = {name: _values(items) for name, items in problem.ranges.items() if name in self.random}
        self.declared |= {name: _states(each.states) for name, each in self.loaded.items()}
        self.events = {name: (True, False) for name, each in self.random.items() if each.role == Role.EVENT}
        self.declared |= self.events
        self.open = [name for name in self.random if name not in self.declared and name not in laws]
        self.expanded, self.bases = cache(self._expanded), cache(self._bases)
        laws = {name: self._cleaned(law) for name, law in laws.items()}
        self.arguments = {name: table.parents(name) for name in laws}
        self.laws = {name: laws[name] for name in parents_first(self.arguments) if name in laws}

    def _cleaned(self, law: Law) -> Law:
        """A list of values stays a list."""
        lists = [relation(each, "in", Group("{}", law.listed(each))) for each in law.variables]
        return law.map(lambda part: part if part in lists else self.expanded(self.clean(part)))

    def clean(self, formula: Node) -> Node:
        """Named values become text that shows as typed, and are checked against their variable's range."""
        match formula:
            case Rel((Name() | Choice() as left, Group("{}") as items), ("in",)):
                return Rel((self.clean(left), items.map(partial(self._as_value, left))), ("in",))
            case Rel((Name() | Choice() as left, right), ("=" | "!=" as op,)):
                return Rel((self.clean(left), self._as_value(left, right)), (op,))
            case Choice(then, condition, otherwise):
                return Choice(self._as_value(formula, then), self.clean(condition), self._as_value(formula, otherwise))
            case Logic(_, parts):
                self.require_events(parts)
            case Operator("pdf"):
                raise Unworkable("a density is not a probability: ask for P, E, Var or Cov")
            case Indexed() | Reduction():
                raise Unworkable(f"{plain(formula)} needs a stated number of terms")
        return formula.map(self.clean)

    def clean_structure(self, structure: Structure) -> Structure:
        if structure.span is not None:
            raise Unworkable("a family of events needs a stated number of members")
        self.require_events(() if "independent" in structure.kind else structure.members)
        members, given = (tuple(map(self.clean, part)) for part in (structure.members, structure.given))
        return replace(structure, members=members, given=given)

    def is_event(self, formula: Node) -> bool:
        match self.expanded(formula):
            case Name(name):
                return name in self.events or name == "Omega"
            case Rel() | Logic() | Call("integer"):
                return True
        return False

    def require_events(self, formulas: Iterable[Node]) -> None:
        for name in map(plain, filterfalse(self.is_event, formulas)):
            example = as_typed(written(self.declared.get(name, (1,))[0]))
            raise SymbayesError(f"{name} is a variable, not an event. Give it a value, as in {name} = {example}.")

    def variables(self, formulas: Iterable[Node]) -> list[str]:
        return list(dict.fromkeys(name for each in formulas for name in self.bases(each)))

    def _expanded(self, formula: Node) -> Node:
        """With definitions put in, and `in` spelt out as comparisons."""
        match formula:
            case Name(name) if name in self.problem.definitions:
                return self.expanded(self.clean(self.problem.definitions[name]))
            case Alias(_, meaning):
                return self.expanded(meaning)
            case Rel((_, Group()), ("in",)) if (spelt := without_membership(formula)) is not formula:
                return self.expanded(spelt)
            case Rel(_, ops) if len(ops) > 1:
                return self.expanded(both(list(formula.links())))
        return formula.map(self.expanded)

    def _bases(self, formula: Node) -> tuple[str, ...]:
        """The random variables that a formula is a function of."""
        return tuple(name for name in names(self.expanded(formula)) if name in self.random)

    def _as_value(self, variable: Node, other: Node) -> Node:
        """What a variable may equal. Beside one that is not known to be a number, a constant's name is a value."""
        name = variable.id if isinstance(variable, Name) else ""
        values = () if name in self.events else self.declared.get(name, ())
        is_numeric = name not in self.open and not any(isinstance(each, str) for each in values)
        found = constant(other)
        if isinstance(other, Name) and names(other) and other.id not in self.problem.constants:
            role = table[other.id].role if other.id in (table := self.problem.symbols) else Role.KNOWN
            found = other.id if role == Role.VALUE or (role == Role.KNOWN and not is_numeric) else None
        found = _states([found])[0] if isinstance(found, str) and is_numeric else found
        if values and found is not None and found not in values:
            known = [as_typed(written(each)).strip('"') for each in values]
            hint = did_you_mean(str(found), known)
            if is_numeric and isinstance(found, Fraction):
                hint = f" The nearest is {min(values, key=lambda each: abs(each - found))}."
            raise SymbayesError(f"{plain(other)} is not a value of {name}, which is one of {', '.join(known)}.{hint}")
        return written(found) if isinstance(other, Name | Text) and found is not None else self.clean(other)


def formulas_in(sources: Iterable[Node | Structure]) -> Iterator[Node]:
    for each in sources:
        yield from (*each.members, *each.given) if isinstance(each, Structure) else (each,)


def _states(states: Sequence[str]) -> tuple[Value, ...]:
    """States that are numbers count as numbers, so that the variable has a mean."""
    values = tuple(Fraction(each) if re.fullmatch(r"-?[0-9]{0,15}\.?[0-9]{1,15}", each) else each for each in states)
    return values if len(set(values)) == len(values) else tuple(states)


def _values(items: Iterable[Node]) -> tuple[Value, ...]:
    values = {item.id if isinstance(item, Name) else constant(item): item for item in items}
    if None in values:
        raise Unworkable(f"{plain(values[None])} is neither a name nor a plain number, as a value in a range must be")
    return tuple(values)


def constant(formula: Node) -> Value | None:
    """The named value or the plain number that a formula is."""
    return formula.text if isinstance(formula, Text) else literal(formula)
