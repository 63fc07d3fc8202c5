"""Which names are events and which are random variables, going by where they stand."""

from collections.abc import Iterable, Sequence

from symbayes.model.problem import Problem, Structure
from symbayes.syntax.tree import Call, Choice, Group, Indexed, Logic, Name, Node, Operator, Reduction, Rel, Values
from symbayes.syntax.walk import CONSTANTS, has_operator, names, walk, without_indices


class Roles:
    def __init__(
        self, problem: Problem, claims: Sequence[Node], stated: Sequence[Node], structures: Sequence[Structure]
    ) -> None:
        self.labels = {item.id for items in problem.ranges.values() for item in items if isinstance(item, Name)}
        self.events: set[str] = set()
        self.variables = {name for law in problem.laws for name in law.names}
        self._constants = CONSTANTS | problem.constants | self.labels
        self._bare: list[tuple[Node, bool]] = []  # a name alone after a bar, and whether it is more likely a variable
        for root in (*claims, *stated):
            of_sets = isinstance(root, Logic) and not any(isinstance(part, Rel) for part in walk(root))
            self._visit(root, "event" if of_sets else None)
        for structure in structures:
            if structure.kind in ("exclusive", "partition"):
                for member in structure.members:
                    self._visit(member, "event")
        for condition, as_variable in self._bare:
            self._settle(names(without_indices(condition)), as_variable)
        for structure in structures:
            about_variables = not self.variables.isdisjoint(names(*structure.members))
            for part in (*structure.members, *structure.given):
                if isinstance(part, Name | Indexed | Group):
                    self._settle(names(without_indices(part)), about_variables)
                else:
                    self._visit(part, "event" if self.is_event(part) else "variable")
        for fact in stated:
            if isinstance(fact, Rel) and not has_operator(fact):
                linked = not self.variables.isdisjoint(names(fact))
                only_here = (name for name in names(fact) if linked and name not in names(*claims))
                self._settle(filter(self._may_be_random, only_here), True)

    def is_event(self, node: Node) -> bool:
        match node:
            case Name(name) | Indexed(name):
                return name in self.events or name == "Omega"
            case Reduction(op):
                return op in ("all", "any")
        return isinstance(node, Rel | Logic)

    def _settle(self, found: Iterable[str], as_variable: bool) -> None:
        fresh = set(found) - self.events - self.variables
        (self.variables if as_variable else self.events).update(fresh)

    def _may_be_random(self, name: str) -> bool:
        return name[0].isupper() and name not in self._constants

    def _visit(self, node: Node, role: str | None, bound: frozenset[str] = frozenset()) -> None:
        parts: list[tuple[Node, str | None]]
        match node:
            case Name(name) | Indexed(name):
                if role == "event" and name not in CONSTANTS:
                    self.events.add(name)
                elif role == "variable" and name not in bound and self._may_be_random(name):
                    self.variables.add(name)
                parts = [(child, role and "variable") for child in node.children()]
            case Operator(name, args, given):
                bare = [each for each in given if isinstance(each, Name | Indexed)]
                self._bare += [(each, name != "P" or role == "variable") for each in bare]
                parts = [(arg, "event" if name == "P" else "variable") for arg in args]
                parts += [(each, "event" if self.is_event(each) else "variable") for each in given if each not in bare]
            case Call("indicator", (event,)) if role or not isinstance(event, Rel):
                parts = [(event, "event")]
            case Choice(then, condition, otherwise) if role:
                parts = [(then, role), (condition, "event"), (otherwise, role)]
            case Reduction(_, body, span):
                bound |= {span.index}
                parts = [(body, role), (span, "variable" if role or isinstance(span, Values) else None)]
            case Rel():
                parts = [(term, role and "variable") for term in node.terms]
            case _:
                parts = [(child, role) for child in node.children()]
        for part, its_role in parts:
            self._visit(part, its_role, bound)
