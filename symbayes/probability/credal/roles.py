"""Which of a problem's undeclared names are events, random variables, named values and symbols."""

from collections.abc import Iterable, Iterator, Set

from symbayes.model.problem import Problem
from symbayes.syntax.tree import Call, Choice, Group, Logic, Name, Node, Operator, Rel
from symbayes.syntax.walk import names

TRUTH = {"true": True, "True": True, "false": False, "False": False}


class Roles:
    """Read off from where each name stands. `declared` are the variables with a range, a law or a table."""

    def __init__(self, problem: Problem, asked: Iterable[Node], declared: Set[str]) -> None:
        self.problem, self.declared = problem, declared
        self.bare: dict[str, None] = {}  # standing for an event
        self.numeric: dict[str, None] = {}  # standing for a number, inside an operator
        self.compared: dict[str, list[Name | None]] = {}  # with the name that it is said to equal, if any
        self.parameters: set[str] = set()
        for fact in problem.facts:
            self.formula(fact)
        stated_events = set(self.bare)
        for law in problem.laws:
            self.formula(law.written)
        self.parameters = set(names(*(law.written for law in problem.laws))) - {*self.numeric, *self.compared}
        for each in asked:
            self.formula(each)
        for structure in problem.structures:
            for member in (*structure.members, *structure.given):
                self.event(member)
        truthful = {name for name, others in self.compared.items() if all(o and o.id in TRUTH for o in others)}
        valued = {*self.compared.keys() - truthful, *self.numeric.keys() - stated_events}
        undeclared = [name for name in {**self.bare, **self.compared, **self.numeric} if not self.is_fixed(name)]
        self.events = [name for name in undeclared if name not in valued]
        self.variables = [name for name in undeclared if name in valued]

    def is_fixed(self, name: str) -> bool:
        return name in self.declared or name in self.problem.definitions or name in self.problem.constants

    def formula(self, node: Node, inside: bool = False) -> None:
        match node:
            case Operator(name, args, given):
                for event in given:
                    self.event(event)
                for arg in args:
                    if name not in ("E", "Var", "Cov"):
                        self.event(arg)
                    elif isinstance(arg, Name) and not self.is_fixed(arg.id) and arg.id not in self.parameters:
                        self.numeric[arg.id] = None
                    else:
                        self.formula(arg, True)
            case Choice(then, condition, otherwise):
                self.event(condition) if inside or not isinstance(condition, Rel) else self.formula(condition)
                self.formula(then, inside)
                self.formula(otherwise, inside)
            case Call("indicator", (condition,)) if inside:
                self.event(condition)
            case Logic() if inside:
                self.event(node)
            case Name(name) if name in self.problem.definitions:
                self.formula(self.problem.definitions[name], inside)
            case Name(name):
                if inside and name[0].isupper() and names(node) and name not in self.parameters:
                    self.numeric[name] = None
            case _:
                for part in node.children():
                    self.formula(part, inside)

    def event(self, node: Node) -> None:
        match node:
            case Name(name) if name in self.problem.definitions:
                meaning = self.problem.definitions[name]
                self.event(meaning) if isinstance(meaning, Name | Logic | Rel) else self.formula(meaning, True)
            case Name(name):
                self.bare |= dict.fromkeys(names(node))
            case Logic(_, parts) | Group(_, parts):
                for part in parts:
                    self.event(part)
            case Rel():
                for link in node.links():
                    self.comparison(link)
            case _:
                self.formula(node, True)

    def comparison(self, link: Rel) -> None:
        left, right = link.terms
        others = [right]
        if isinstance(left, Name) and link.ops[0] in ("=", "!=", "in"):
            others = list(right.items) if isinstance(right, Group) else others
            if not self.is_fixed(left.id) and not (isinstance(right, Name) and right.id in self.declared):
                self.compared.setdefault(left.id, []).extend(o if isinstance(o, Name) else None for o in others)
            others = [each for each in others if not isinstance(each, Name) or each.id in self.problem.definitions]
        elif isinstance(left, Name) and not self.is_fixed(left.id) and not names(right):
            self.compared.setdefault(left.id, []).append(None)
        for part in others if isinstance(left, Name) and left.id in self.compared else (left, *others):
            self.formula(part, True)


def branches(node: Node) -> Iterator[Node]:
    """What a chain of choices can come to."""
    if isinstance(node, Choice):
        yield from branches(node.then)
        yield from branches(node.otherwise)
    else:
        yield node
