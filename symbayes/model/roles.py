"""Decides, once and for every engine, which names are events, random variables, values and constants.

A declaration settles a name. Any other goes by where it stands: for an event, for a number inside P, E, Var or Cov,
or on the right of `=` beside a variable. Inside an operator capitals are random and small letters are not, unless
a statement would then be about nothing random, as `E[x] = 2` would. This is the only place where letter case counts.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symbayes.errors import SymbayesError
from symbayes.model.guards import refuse_unclear_measures
from symbayes.model.problem import Problem, Prove, Structure, asked_in
from symbayes.model.questions import is_about_model
from symbayes.model.symbols import Role
from symbayes.syntax.information import is_law, is_measure, measures_in, sides_of
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    Call,
    Choice,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
)
from symbayes.syntax.vocabulary import DATA, SUMMARIES
from symbayes.syntax.walk import CONSTANTS, has_operator, items_in, names, walk, without_indices

_USUAL_CONSTANTS = frozenset("abck")
_MOMENTS = ("E", "Var", "Cov", *SUMMARIES)


def roles_of(problem: Problem) -> dict[str, Role]:
    """The role of each name that is not a constant, from the statements and the problem's last goal."""
    usage = _Usage(problem)
    for law in problem.laws:
        usage.formula(problem.defined(law.written), _Place(is_stated=True))
    for fact in map(problem.defined, problem.facts):
        usage.statement(fact, is_stated=True)
    asked = [problem.defined(each) for each in asked_in(problem.goals[-1])]
    if measures_in(*asked):  # which makes the nodes of a graph variables
        usage.numbers |= {name: None for name in problem.drawn if name not in usage.events}
    stated_events = set(usage.events)
    for formula in asked:
        usage.statement(formula, is_stated=False)
    for name in problem.drawn:  # an event, unless something gives it values
        if name in problem.ranges:
            usage.events.pop(name, None)  # `P(X | Y)` is then about each of its values
            usage.numbers[name] = None
        elif usage.is_open(name) and not usage.is_random(name):
            usage.events[name] = None
    roles = usage.roles(stated_events, asked)
    refuse_unclear_measures(problem, roles)
    for formula in asked:
        _refuse_moments_of_constants(formula, roles, usage.parameters | problem.constants)
    if isinstance(problem.goals[-1], Prove):
        for name in sorted(usage.events.keys() & usage.numbers.keys()):
            raise SymbayesError(
                f"{name} is used both as an event and as a random variable. "
                f"Write 1({name}) for the indicator of an event, or {name} = 1 for an event about a variable."
            )
    return roles


class _Place(NamedTuple):
    """Where a part of a formula stands: in a statement or in the goal, inside an operator or not, under which sums."""

    is_stated: bool
    inside: bool = False
    bound: frozenset[str] = frozenset()

    def within(self) -> "_Place":
        return self._replace(inside=True)

    def under(self, span: IndexRange | Values) -> "_Place":
        return self._replace(bound=self.bound | {span.index})


class _Usage:
    """How each name is used, gathered from one formula after another."""

    def __init__(self, problem: Problem) -> None:
        self.problem, spans = problem, problem.scope.samples.values()
        words = (value for values in problem.ranges.values() for value in values if _is_word(value, problem))
        states = (state for table in problem.tables.values() for state in table.states if state in problem.order)
        self.declared = {
            **dict.fromkeys((*names(*words), *states), Role.VALUE),
            **{span.index: Role.INDEX for span in spans if span.index not in problem.order},
            **dict.fromkeys(problem.constants, Role.KNOWN),
            **dict.fromkeys(
                (*problem.random, *problem.tables, *(n for law in problem.laws for n in law.names)), Role.RANDOM
            ),
            **dict.fromkeys(problem.definitions, Role.DEFINED),
        }
        arguments = names(*(problem.defined(law.stated) for law in problem.laws), *problem.likelihoods)
        self.parameters = {*arguments, *names(*spans)}
        self.events: dict[str, None] = {}  # standing for an event
        self.numbers: dict[str, None] = {}  # random, and standing for a number
        self.compared: dict[str, list[Node]] = {}  # left of `=` inside an operator, with what stands on the right
        self.stated_values: set[Node] = set()  # right of such an `=` in a statement
        self.conditions: list[tuple[str, bool]] = []  # alone after a bar, and whether that makes it a variable

    def is_open(self, name: str) -> bool:
        return name not in self.declared and name not in CONSTANTS

    def is_word(self, node: Node) -> bool:
        return isinstance(node, Name) and self.is_open(node.id)

    def is_random(self, name: str) -> bool:
        return self.declared.get(name) == Role.RANDOM or name in self.numbers or name in self.compared

    def statement(self, node: Node, is_stated: bool) -> None:
        is_about_events = isinstance(node, Logic) and not any(isinstance(part, Rel) for part in walk(node))
        (self.event if is_about_events else self.formula)(node, _Place(is_stated, is_about_events))

    def formula(self, node: Node, place: _Place) -> None:
        match node:
            case Operator("independent", args, given):
                for each in (*args, *given):
                    if isinstance(each, Name):
                        self.conditions.append((each.id, False))
                    else:
                        self.event(each, place.within())
            case Operator() if is_measure(node):
                for each in (each for side in sides_of(node) for each in (*side.members, *side.given)):
                    if isinstance(each, Rel | Logic) and not self.sets_parameter(each):
                        self.event(each, place.within())
                    elif not (is_law(each) or isinstance(each, Rel) or self.events.keys() >= {*names(each)}):
                        self.quantity(each, place.within())
            case Operator(name, args, given):
                for arg in args:
                    is_number = name not in ("P", "pdf", "ML", "MAP") or (
                        name == "pdf" and not isinstance(arg, Rel | Logic)
                    )
                    (self.quantity if is_number else self.event)(arg, place.within())
                for each in given:
                    if isinstance(each, Name | Indexed) and names(each):
                        self.conditions.append((names(each)[0], name not in ("P", "ML", "MAP") or place.inside))
                    elif not self.sets_parameter(each):
                        self.event(each, place.within())
            case Choice(then, condition, otherwise):
                (self.event if place.inside or not isinstance(condition, Rel) else self.formula)(condition, place)
                self.formula(then, place)
                self.formula(otherwise, place)
            case Call("indicator", (event,)) if place.inside or not isinstance(event, Rel):
                self.event(event, place)
            case Logic() | Reduction("all" | "any") if place.inside:
                self.event(node, place)
            case Reduction(_, body, span):
                self.span(span, place)
                self.formula(body, place.under(span))
            case Name(name) | Indexed(name) if place.inside and self.is_random_by_case(name, place):
                self.numbers[name] = None
                for index in node.children():
                    self.formula(index, place)
            case _:
                for part in node.children():
                    self.formula(part, place)

    def is_random_by_case(self, name: str, place: _Place) -> bool:
        """In a statistical model a capital with no law is a constant, and so is any law's parameter."""
        if self.declared.get(name) == Role.RANDOM:
            return True
        is_constant = name in self.parameters or (self.problem.model is not None and not place.is_stated)
        return name[0].isupper() and self.is_open(name) and name not in place.bound and not is_constant

    def span(self, span: IndexRange | Values, place: _Place) -> None:
        for part in span.children():
            if isinstance(span, Values):
                self.quantity(part, _Place(True, True, place.bound))
            elif place.inside:
                self.numbers |= dict.fromkeys(name for name in names(part) if self.is_random_count(name, place))

    def is_random_count(self, name: str, place: _Place) -> bool:
        """`N` in `1..N` is random, unless it is the size of a sample that has a law."""
        sizes = names(*(law.span for law in self.problem.laws if law.span))
        return name[0].isupper() and self.is_open(name) and name not in (*place.bound, *sizes)

    def quantity(self, node: Node, place: _Place) -> None:
        """An operator's argument, or a comparison, which is about something random if anything in it can be."""
        self.formula(node, place)
        inside = [name for name in names(without_indices(node)) if name not in place.bound]
        if any(map(self.is_random, inside)) or has_operator(node) or not self.events.keys().isdisjoint(inside):
            return
        likely = [name for name in inside if self.is_open(name) and self.may_be_promoted(name, place)]
        self.numbers |= dict.fromkeys([name for name in likely if name not in _USUAL_CONSTANTS] or likely)

    def may_be_promoted(self, name: str, place: _Place) -> bool:
        if self.problem.model is not None and not place.is_stated:
            return False
        is_free = name not in self.parameters and name not in _USUAL_CONSTANTS
        return name[0].isupper() or name in self.problem.ranges or (place.is_stated and is_free)

    def sets_parameter(self, event: Node) -> bool:
        """As `p = 1/2` does after the bar, where p is a parameter with neither a prior nor a list of values."""
        match event:
            case Rel((Name(name), _), ("=",)):
                return name in self.parameters and self.is_open(name) and name not in self.problem.ranges
        return False

    def event(self, node: Node, place: _Place) -> None:
        match node:
            case Name(name) | Indexed(name):
                self.events |= {} if name in CONSTANTS else {name: None}
            case Logic(_, parts) | Group(_, parts):
                for part in parts:
                    self.event(part, place)
            case Reduction("all" | "any", body, span):
                self.span(span, place)
                self.event(body, place.under(span))
            case Rel():
                for link in node.links():
                    self.comparison(link, place.within())
            case Choice() if all(map(self.is_word, branches(node))):
                self.declared |= dict.fromkeys(names(*branches(node)), Role.VALUE)
                self.formula(node, place)
            case _:
                self.quantity(node, place.within())

    def comparison(self, link: Rel, place: _Place) -> None:
        """In `Weather = sunny` the right side may be a value, which only its other uses can tell."""
        left, right = link.terms
        others = items_in(right)
        is_equality = link.ops[0] in ("=", "!=") or (isinstance(right, Group) and right.brackets == "{}")
        if isinstance(left, Choice) and is_equality:
            outcomes = {*branches(left)}
            if outcomes >= {*others} and all(map(self.is_word, outcomes)):
                self.declared |= dict.fromkeys(names(*outcomes), Role.VALUE)
        is_settled = (self.problem.model is not None and not place.is_stated) or any(map(self.is_random, names(right)))
        is_open = isinstance(left, Name) and self.is_open(left.id) and left.id not in place.bound and not is_settled
        if not isinstance(left, Name) or not is_open or (not left.id[0].isupper() and _has_capital(right)):
            self.quantity(link, place)
        elif left.id in self.parameters and not (place.is_stated or self.may_be_promoted(left.id, place)):
            self.formula(right, place)
        elif is_equality:
            self.compared.setdefault(left.id, []).extend(others)
            self.stated_values.update(others if place.is_stated else ())
            for other in others:
                self.formula(other, _Place(place.is_stated) if isinstance(other, Name) else place)
        else:
            self.numbers[left.id] = None
            self.formula(right, place)

    def roles(self, stated_events: set[str], asked: Sequence[Node]) -> dict[str, Role]:
        for structure in self.problem.structures:
            if structure.kind in ("exclusive", "partition"):
                for member in structure.members:
                    self.event(self.problem.defined(member), _Place(True, True))
        values = dict(self.values(asked))
        self.numbers |= dict.fromkeys(self.compared)
        variables = [name for name in self.numbers if name not in stated_events or name in self.compared]
        variables += [name for name in self.events if name in self.problem.ranges]
        found = {**dict.fromkeys(self.events, Role.EVENT), **dict.fromkeys(variables, Role.RANDOM), **values}
        found |= self.declared
        for name, is_variable in self.conditions:
            if name in self.problem.ranges or self.may_be_condition(name):
                found.setdefault(name, Role.RANDOM if is_variable or name in self.problem.ranges else Role.EVENT)
        for structure in self.problem.structures:
            self.members(structure, found)
        for name in self.listed(asked):
            found.setdefault(name, Role.RANDOM)
        for fact in map(self.problem.defined, self.problem.facts):
            if isinstance(fact, Rel) and not has_operator(fact) and Role.RANDOM in map(found.get, names(fact)):
                only_here = (name for name in names(fact) if name not in (*names(*asked), *self.parameters))
                found |= {name: Role.RANDOM for name in only_here if name[0].isupper() and name not in found}
        return found

    def may_be_condition(self, name: str) -> bool:
        """A parameter after the bar is held fixed, as it is anyway, and `D` is the data of a typed likelihood."""
        if self.problem.model is not None and (name in DATA or name in self.parameters):
            return False
        return name[0].isupper() or name not in self.parameters

    def values(self, asked: Sequence[Node]) -> Iterator[tuple[str, Role]]:
        """Names that only ever stand right of `=`. A letter in a claim, as in `P(X = x)`, is no value but a symbol."""
        problem = self.problem
        everywhere = [part for root in (*map(problem.defined, problem.facts), *asked) for part in walk(root)]
        bound = {part.span.index for part in everywhere if isinstance(part, Reduction)}
        for variable, others in self.compared.items():
            for other in others:
                if not isinstance(other, Name) or not self.is_open(other.id):
                    continue
                uses = sum(each.count(other) for each in self.compared.values())
                is_worded = len(variable.rstrip("0123456789")) > 1 or other in self.stated_values
                is_alone = uses == everywhere.count(other) and other.id not in (*self.parameters, *bound)
                if variable not in problem.ranges and is_worded and is_alone:
                    yield other.id, Role.VALUE
                elif other.id[0].isupper() and other.id not in self.parameters and other.id not in self.events:
                    yield other.id, Role.RANDOM

    def members(self, structure: Structure, found: dict[str, Role]) -> None:
        """What is only said to be independent is of the same kind as its companions, and otherwise an event."""
        parts = [without_indices(self.problem.defined(each)) for each in (*structure.members, *structure.given)]
        has_variable = Role.RANDOM in map(found.get, names(*parts[: len(structure.members)]))
        for part in parts:
            is_bare = isinstance(part, Name | Group | Logic)
            for name in names(part):
                if is_bare or name[0].isupper():
                    is_event = is_bare and not has_variable and name not in self.problem.ranges
                    found.setdefault(name, Role.EVENT if is_event else Role.RANDOM)

    def listed(self, asked: Iterable[Node]) -> Iterator[str]:
        """A list of values makes a name random if they are words, or if it is a capital in a question of chance."""
        is_about_chance = self.problem.model is None and any(map(has_operator, asked))
        for name, values in self.problem.ranges.items():
            if any(_is_word(value, self.problem) for value in values) or (name[0].isupper() and is_about_chance):
                yield name


def branches(node: Node) -> Iterator[Node]:
    """What a chain of choices can come to."""
    if isinstance(node, Choice):
        yield from branches(node.then)
        yield from branches(node.otherwise)
    else:
        yield node


def _is_word(value: Node, problem: Problem) -> bool:
    return isinstance(value, Name) and value.id not in CONSTANTS and value.id not in problem.ranges


def _has_capital(node: Node) -> bool:
    return any(name[0].isupper() for name in names(node))


def _refuse_moments_of_constants(goal: Node, roles: dict[str, Role], constants: set[str]) -> None:
    """`E[x*y] = E[x]*E[y]` is true of constants, and is surely meant of variables."""
    for part in walk(goal):
        if isinstance(part, Operator) and part.name in _MOMENTS:
            bound = {each.span.index for each in walk(goal) if isinstance(each, Reduction)}
            inside = [name for name in names(*map(without_indices, part.args)) if name not in bound]
            doubtful = [name for name in inside if name not in _USUAL_CONSTANTS and name not in constants]
            if (
                doubtful
                and roles.keys().isdisjoint(inside)
                and not is_about_model(part)
                and not any(name.endswith("_new") for name in inside)
            ):
                name = doubtful[0]
                hint = (
                    f"Type {name.capitalize()} for {name}, or add" if name.islower() else "Give it a law with ~, or add"
                )
                raise SymbayesError(
                    f"{plain(part)} has no random variable in it: random variables take capitals, and other names are "
                    f"constants. {hint} assume {name} random or assume {name} constant."
                )
