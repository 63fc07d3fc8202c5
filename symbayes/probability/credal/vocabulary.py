"""A problem's random variables, and its statements rewritten so that each name in them means one thing."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import TypeGuard

from symbayes.algebra.integrals import Unworkable
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.bif import Conditional
from symbayes.model.problem import Problem, Structure
from symbayes.model.roles import branches
from symbayes.model.symbols import Role, parents_first
from symbayes.probability.credal.exact import written
from symbayes.syntax.chances import both
from symbayes.syntax.evaluation import Value
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import without_membership
from symbayes.syntax.tree import Alias, Call, Choice, Group, Indexed, Logic, Name, Node, Operator, Reduction, Rel, Text
from symbayes.syntax.walk import literal, names


class Vocabulary:
    """`declared` holds the values of events, ranges and loaded variables; `open` the variables that have none."""

    def __init__(self, problem: Problem, asked: Iterable[Node]) -> None:
        self.problem = problem
        self.loaded, table = problem.tables, problem.symbols
        if any(len(law.variables) > 1 or not isinstance(law.variable, Name) for law in problem.laws):
            raise Unworkable("a probability problem takes laws of single variables, or of samples of a stated size")
        laws = {names(law.variable)[0]: law for law in problem.laws}
        self.declared: dict[str, tuple[Value, ...]] = {
            **{name: _values(items) for name, items in problem.ranges.items() if name in table.random},
            **{name: _states(each) for name, each in self.loaded.items()},
        }
        members = (each for structure in problem.structures for each in (*structure.members, *structure.given))
        used = map(problem.defined, (*problem.facts, *asked, *members, *(law.written for law in problem.laws)))
        undeclared = [name for name in table.random_in(*used) if name not in self.declared and name not in laws]
        self.events = frozenset(name for name in undeclared if table[name].role == Role.EVENT)
        self.open = [name for name in undeclared if name not in self.events]
        self.declared |= dict.fromkeys(sorted(self.events, key=undeclared.index), (True, False))
        places = {name: place for place, name in enumerate(problem.order)}
        self.random = dict.fromkeys(
            sorted(
                {**self.declared, **laws, **dict.fromkeys(self.open)}, key=lambda name: places.get(name, len(places))
            )
        )
        self.expanded, self.bases = cache(self._expanded), cache(self._bases)
        self.definitions: dict[str, Node] = {}
        for name, meaning in problem.definitions.items():
            self.definitions[name] = self.expanded(self.clean(meaning))
        laws = {name: law.map(lambda part: self.expanded(self.clean(part))) for name, law in laws.items()}
        self.arguments = {name: self.bases(law.written, name) for name, law in laws.items()}
        self.laws = {name: laws[name] for name in parents_first(self.arguments) if name in laws}

    def clean(self, formula: Node) -> Node:
        """Named values become text that shows as typed, and are checked against their variable's range."""
        match formula:
            case Rel((Name(name) as left, right), (("=" | "!=") as op,)):
                return Rel((left, self._compared_with(name, right)), (op,))
            case Rel((Name(name) as left, Group("{}", items)), ("in",)):
                return Rel((left, Group("{}", tuple(self._compared_with(name, item) for item in items))), ("in",))
            case Logic(_, parts):
                for part in parts:
                    self.require_event(part)
            case Choice(then, condition, otherwise):
                then, otherwise = (
                    Text(each.id) if self._is_value(each) else self.clean(each) for each in (then, otherwise)
                )
                return Choice(then, self.clean(condition), otherwise)
            case Operator("pdf"):
                raise Unworkable("a density is not a probability: ask for P, E, Var or Cov")
            case Indexed() | Reduction():
                raise Unworkable(f"{plain(formula)} needs a stated number of terms")
        return formula.map(self.clean)

    def clean_structure(self, structure: Structure) -> Structure:
        if structure.span is not None:
            raise Unworkable("a family of events needs a stated number of members")
        if structure.kind in ("exclusive", "partition"):
            for member in structure.members:
                self.require_event(member)
        members, given = (tuple(map(self.clean, part)) for part in (structure.members, structure.given))
        return replace(structure, members=members, given=given)

    def is_event(self, formula: Node) -> bool:
        meaning = self.expanded(formula)
        if isinstance(meaning, Name):
            return meaning.id in self.events or meaning.id == "Omega"
        return isinstance(meaning, Rel | Logic) or (isinstance(meaning, Call) and meaning.name == "integer")

    def require_event(self, formula: Node) -> None:
        if not isinstance(formula, Rel | Logic) and not self.is_event(formula):
            shown = plain(formula)
            example = plain(written(self.declared.get(shown, (Fraction(1),))[0])).strip('"')
            raise SymbayesError(f"{shown} is a variable, not an event. Give it a value, as in {shown} = {example}.")

    def _expanded(self, formula: Node) -> Node:
        """With definitions put in, and `in` spelt out as comparisons."""
        match formula:
            case Name(name):
                return self.definitions.get(name, formula)
            case Alias(_, meaning):
                return self.expanded(meaning)
            case Rel((_, Group()), ("in",)) if (spelt := without_membership(formula)) is not formula:
                return self.expanded(spelt)
            case Rel(_, ops) if len(ops) > 1:
                return self.expanded(both(list(formula.links())))
        return formula.map(self.expanded)

    def _bases(self, formula: Node, besides: str = "") -> tuple[str, ...]:
        """The random variables that a formula is a function of."""
        return tuple(name for name in names(self.expanded(formula)) if name in self.random and name != besides)

    def _compared_with(self, name: str, other: Node) -> Node:
        word = other.id if isinstance(other, Name) else other.text if isinstance(other, Text) else None
        is_variable = isinstance(other, Name) and (word in self.random or word in self.definitions)
        if name in self.definitions:
            values: list[Value] = [each.text for each in branches(self.definitions[name]) if isinstance(each, Text)]
        elif name in self.open:
            is_label = word is not None and (not is_variable or word in self.events) and names(Name(word))
            return written(word) if is_label and word not in self.problem.constants else self.clean(other)
        else:
            values = [] if name in self.events else list(self.declared.get(name, ()))
        found = literal(other) if word is None else word
        if found in values:
            return other if word is None else written(word)
        has_labels = any(isinstance(each, str) for each in values)
        if not values or found is None or is_variable or (word and not has_labels and isinstance(other, Name)):
            return self.clean(other)
        if word is not None and _number(word) in values:
            return written(_number(word))
        known = [each if isinstance(each, str) else plain(written(each)) for each in values]
        hint = did_you_mean(word or plain(other), known)
        if isinstance(found, Fraction) and not has_labels:
            hint = f" The nearest is {plain(written(min(values, key=lambda each: abs(each - found))))}."
        raise SymbayesError(f"{plain(other)} is not a value of {name}, which is one of {', '.join(known)}.{hint}")

    def _is_value(self, node: Node) -> TypeGuard[Name]:
        return isinstance(node, Name) and node.id in self.problem.symbols.having(Role.VALUE)


def _states(table: Conditional) -> tuple[Value, ...]:
    """States that are numbers count as numbers, so that the variable has a mean."""
    values = tuple(state if (number := _number(state)) is None else number for state in table.states)
    return values if len(set(values)) == len(values) else table.states


def _number(word: str) -> Fraction | None:
    digits = word.removeprefix("-").replace(".", "", 1)
    return Fraction(word) if digits.isascii() and digits.isdigit() and len(digits) < 30 else None


def _values(items: Iterable[Node]) -> tuple[Value, ...]:
    return tuple(dict.fromkeys(map(_value, items)))


def _value(item: Node) -> Value:
    if isinstance(item, Name | Text):
        return item.id if isinstance(item, Name) else item.text
    if (number := literal(item)) is None:
        raise Unworkable(f"{plain(item)} is neither a name nor a plain number, as the values in a range must be")
    return number
