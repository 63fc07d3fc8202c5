"""Where a problem mentions its names. This is what the reader goes by, before any name has been given a role."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.statements.record import OBJECTIVES, OPTIMISATIONS, Statement
from symbayes.syntax.chances import clauses
from symbayes.syntax.reading.drafts import bases, spelling
from symbayes.syntax.tree import Call, Group, Logic, Name, Node, Operator, Rel
from symbayes.syntax.walk import literal, walk

_CONTINUOUS = {"density", *(name for name, family in FAMILIES.items() if not family.discrete)}


class Mentions:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.laws = [each.nodes for each in statements if each.kind == "law"]  # the variables, and then the family
        self.with_law = bases(*(variable for *variables, _ in self.laws for variable in variables))
        stated = clauses(each.nodes[0] for each in statements if each.kind == "fact")
        self.facts = [each for each in stated if isinstance(each, Rel)]

    @cached_property
    def parameters(self) -> set[str]:
        """The names in a likelihood or an objective, or in the law of another name."""
        likelihoods = (each.nodes[0] for each in self.statements if each.kind in OBJECTIVES)
        collected = (clause for each in self.statements if each.kind == "law" for clause in each.given)
        return (bases(*likelihoods) | (bases(*collected) - self.with_law)).union(
            *(bases(family) - bases(*own) for *own, family in self.laws)
        )

    @cached_property
    def definitions(self) -> dict[str, Node]:
        """The right side of each `name = ...`."""
        equations = (fact.terms for fact in self.facts if fact.ops == ("=",))
        return {name: right for left, right in equations if not isinstance(left, Operator) for name in _lone(left)}

    def with_definitions(self, formula: Node, seen: frozenset[str] = frozenset()) -> Iterator[Node]:
        """Every node of the formula, and of the definitions that it uses."""
        yield from walk(formula)
        used = (bases(formula) - seen) & self.definitions.keys()
        for name in used:
            yield from self.with_definitions(self.definitions[name], seen | used)

    def is_single(self, name: str) -> bool:
        """Whether it is one random variable. In `y = log(x)` beside `x[i] ~ ...`, y is not."""
        sampled = bases(*(variable for *variables, _ in self.laws for variable in variables if not spelling(variable)))
        return name in self.variables and sampled.isdisjoint(bases(*self.with_definitions(Name(name))))

    @cached_property
    def continuous(self) -> set[str]:
        variables = (own for *own, law in self.laws if isinstance(law, Call) and law.name in _CONTINUOUS)
        return bases(*(variable for own in variables for variable in own))

    @cached_property
    def declared(self) -> set[str]:
        """The names that some statement is about: `x ~ ...`, `x = ...`, `x in ...`, `P(A) = x`, `estimate x`."""
        found = set(self.with_law)
        for statement in self.statements:
            if statement.kind in OPTIMISATIONS:
                found |= bases(*statement.nodes[1:])
            elif statement.kind not in ("law", "fact", "find", "prove", "likelihood", "loglikelihood"):
                found |= bases(*statement.nodes[: 1 if statement.kind == "data" else None])
        for fact in self.facts:
            is_of_chance = isinstance(fact.terms[0], Operator)
            for term in fact.terms if is_of_chance or fact.ops == ("in",) else fact.terms[:1] * (fact.ops == ("=",)):
                found.update(bases(term) if isinstance(term, Group) else _lone(term))
        return found

    @cached_property
    def own(self) -> set[str]:
        """The names that are declared or are parameters, and so abbreviate nothing."""
        return self.declared | self.parameters

    @cached_property
    def events(self) -> set[str]:
        """The names that stand alone in some P."""
        parts = (part for each in self.statements for part in each.parts)
        chances = (part for part in parts if isinstance(part, Operator) and part.name == "P")
        return {name for chance in chances for child in chance.children() for name in _lone_events(child)}

    @cached_property
    def variables(self) -> set[str]:
        """The names that have a law, a set of numbers or a stated moment, or are defined in terms of those."""
        sets = (fact.terms for fact in self.facts if fact.ops == ("in",) and isinstance(fact.terms[1], Group))
        found = self.with_law.union(*(_lone(name) for name, values in sets if is_set(values)))
        moments = (part for fact in self.facts for part in fact.terms if isinstance(part, Operator))
        found |= {arg.id for part in moments if part.name != "P" for arg in part.args if isinstance(arg, Name)}
        numeric = {name: meaning for name, meaning in self.definitions.items() if not isinstance(meaning, Rel | Logic)}
        while more := {name for name, meaning in numeric.items() if name not in found and found & bases(meaning)}:
            found |= more
        return found


def _lone(term: Node) -> set[str]:
    """The name that this is, or is an element or a power of."""
    return bases(term) if isinstance(term, Name) or hasattr(term, "base") else set()


def _lone_events(event: Node) -> set[str]:
    return set().union(*map(_lone_events, event.args)) if isinstance(event, Logic) else _lone(event)


def is_set(values: Node) -> bool:
    """Whether it is a set of numbers."""
    return isinstance(values, Group) and values.brackets == "{}" and literal(values.items[0]) is not None
