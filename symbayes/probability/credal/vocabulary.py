"""A problem's random variables, and its statements rewritten so that each name in them means one thing."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from functools import cache

from symbayes.algebra.integrals import Unworkable
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.bif import Conditional, load_bif, parents_first
from symbayes.model.problem import Problem, Query, Structure
from symbayes.probability.credal.exact import written
from symbayes.probability.credal.roles import TRUTH, Roles, branches
from symbayes.syntax.chances import both
from symbayes.syntax.evaluation import Value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Alias, Call, Choice, Group, Indexed, Logic, Name, Node, Operator, Reduction, Rel, Text
from symbayes.syntax.walk import literal, names, rewrite, walk


class Vocabulary:
    """`declared` holds the values of events, ranges and loaded variables; `open` the variables that have none."""

    def __init__(self, problem: Problem, asked: Iterable[Node]) -> None:
        self.problem = problem
        self.loaded = _loaded(problem)
        if any(len(law.variables) > 1 or not isinstance(law.variable, Name) for law in problem.laws):
            raise Unworkable("a probability problem takes laws of single variables, or of samples of a stated size")
        laws = {names(law.variable)[0]: law for law in problem.laws}
        self.declared: dict[str, tuple[Value, ...]] = {
            **{name: tuple(dict.fromkeys(map(_value, items))) for name, items in problem.ranges.items()},
            **{name: _states(table) for name, table in self.loaded.items()},
        }
        goals = [*(goal.asked for goal in problem.goals if isinstance(goal, Query)), *asked]
        roles = Roles(problem, goals, {*self.declared, *laws})
        self.events, self.open = frozenset(roles.events), roles.variables
        self.declared |= dict.fromkeys(roles.events, (True, False))
        places = {name: place for place, name in enumerate(problem.order)}
        self.random = dict.fromkeys(
            sorted(
                {**self.declared, **laws, **dict.fromkeys(self.open)}, key=lambda name: places.get(name, len(places))
            )
        )
        self.expanded, self.bases = cache(self._expanded), cache(self._bases)
        self._compared = (
            {
                (link.terms[0], link.terms[1])
                for root in (*problem.facts, *goals, *problem.definitions.values())
                for link in walk(root)
                if isinstance(link, Rel)
            }
            if problem.definitions
            else set()
        )
        self.definitions: dict[str, Node] = {}
        for name, meaning in problem.definitions.items():
            self.definitions[name] = self.expanded(self.clean(self._with_labels(name, meaning)))
        laws = {name: law.map(lambda part: self.expanded(self.clean(part))) for name, law in laws.items()}
        self.arguments = {name: self.bases(law.written, name) for name, law in laws.items()}
        self.laws = {name: laws[name] for name in parents_first(self.arguments) if name in laws}

    def clean(self, formula: Node) -> Node:
        """Named values become text that shows as typed, and are checked against their variable's range."""
        match formula:
            case Rel((Name(name) as left, right), (("=" | "!=") as op,)):
                if name in self.events and isinstance(right, Name) and right.id in TRUTH:
                    return left if TRUTH[right.id] == (op == "=") else Logic("not", (left,))
                return Rel((left, self._compared_with(name, right)), (op,))
            case Rel((Name(name) as left, Group("{}", items)), ("in",)):
                return Rel((left, Group("{}", tuple(self._compared_with(name, item) for item in items))), ("in",))
            case Logic(_, parts):
                for part in parts:
                    self.require_event(part)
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
            case Rel((member, Group("{}", items)), ("in",)):
                return self.expanded(Logic("or", tuple(Rel((member, item), ("=",)) for item in items)))
            case Rel((member, Group(brackets, (low, high))), ("in",)):
                return self.expanded(Rel((low, member, high), tuple("<=" if b in "[]" else "<" for b in brackets)))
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

    def _with_labels(self, name: str, meaning: Node) -> Node:
        """In `Grade = pass if X > 3 else fail`, the outcomes are named values once Grade is compared with one."""
        outcomes = list(branches(meaning))
        plain_names = all(isinstance(each, Name) and each.id not in self.random for each in outcomes)
        if (
            not isinstance(meaning, Choice)
            or not plain_names
            or all((Name(name), o) not in self._compared for o in outcomes)
        ):
            return meaning
        return rewrite(meaning, lambda part: _labelled(part) if isinstance(part, Choice) else part)


def _labelled(choice: Choice) -> Choice:
    then, otherwise = (Text(each.id) if isinstance(each, Name) else each for each in (choice.then, choice.otherwise))
    return Choice(then, choice.condition, otherwise)


def _loaded(problem: Problem) -> dict[str, Conditional]:
    tables: dict[str, Conditional] = {}
    typed = {*problem.definitions, *names(*(law.variable for law in problem.laws))}
    for path in dict.fromkeys(problem.loads):
        for table in load_bif(path):
            if table.variable in tables or table.variable in typed:
                raise SymbayesError(f"{path} has a variable {table.variable}, and the problem already has one.")
            tables[table.variable] = table
    return tables


def _states(table: Conditional) -> tuple[Value, ...]:
    """States that are numbers count as numbers, so that the variable has a mean."""
    values = tuple(state if (number := _number(state)) is None else number for state in table.states)
    return values if len(set(values)) == len(values) else table.states


def _number(word: str) -> Fraction | None:
    digits = word.removeprefix("-").replace(".", "", 1)
    return Fraction(word) if digits.isascii() and digits.isdigit() and len(digits) < 30 else None


def _value(item: Node) -> Value:
    if isinstance(item, Name | Text):
        return item.id if isinstance(item, Name) else item.text
    if (number := literal(item)) is None:
        raise Unworkable(f"{plain(item)} is neither a name nor a plain number, as the values in a range must be")
    return number
