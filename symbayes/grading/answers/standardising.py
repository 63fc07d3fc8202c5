"""The Z and z of working towards a normal probability such as `P(X > 120)`."""

import re
from dataclasses import dataclass

from symbayes.grading.answers.key import Key
from symbayes.syntax.reading import Scope
from symbayes.syntax.tree import Node, Operator, Rel, call
from symbayes.syntax.walk import mentions

_IN_AN_EVENT = re.compile(r"Pr?(?:\\left)?[(\[](?=[^()=]*[<>≤≥\\])[^()=]*")


@dataclass(frozen=True, slots=True)
class Standardising:
    variable: Node
    bounds: tuple[Node, ...]
    key: Key

    @classmethod
    def of(cls, key: Key) -> "Standardising | None":
        """None unless one normal variable is compared with constants, and the problem leaves both letters free."""
        problem = key.problem
        if {"z", "Z"} & {*problem.order} or {law.written.name for law in problem.laws} != {"Normal"}:
            return None
        match key.subject:
            case Operator("P", (Rel(terms),), ()):
                bounds = tuple(term for term in terms if not mentions(term, key.outcomes))
                variables = [term for term in terms if term not in bounds]
                return cls(variables[0], bounds, key) if bounds and len(variables) == 1 else None
        return None

    def cased(self, text: str) -> str:
        """Students use either case for both. Inside P it is the variable, and beside bare numbers it is a value."""
        text = _IN_AN_EVENT.sub(lambda event: re.sub(r"\bz\b", "Z", event[0]), text)
        return re.sub(r"^Z(?= ?=[^a-zA-Z]*$)", "z", text)

    def score(self, point: Node) -> Node:
        mean, variance = (self.key.spelt_out(Operator(each, (self.variable,))) for each in ("E", "Var"))
        return (point - mean) / call("sqrt", variance)

    def meaning(self, letter: str, scope: Scope) -> Node:
        """Z is the variable standardised, and z the bound. Or else z is another bound, or a mirror image."""
        if letter == "Z":
            return self.score(self.variable)
        values = [*map(self.score, self.bounds)]
        others = enumerate((*values[1:], *(-each for each in values), self.meaning("Z", scope)))
        return next((each for place, each in others if scope.turns("z", place, "say what z stands for")), values[0])
