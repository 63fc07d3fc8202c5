"""The prior that `p in {1/3, 1/2}` and `P(p = 1/2) = 0.8` make together."""

from collections.abc import Sequence
from fractions import Fraction

from symbayes.errors import SymbayesError
from symbayes.model.families.law import Law
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ZERO, Call, Choice, Group, Name, Node, Operator, Rel, add, equal, node, relation
from symbayes.syntax.walk import literal, mentions, names


def discrete_prior(name: str, values: tuple[Node, ...], probabilities: Sequence[Node]) -> Law | None:
    """One value's mass may be left to the others."""
    masses = _masses(name, values, probabilities)
    if not masses:
        return None
    missing = [value for value in values if value not in masses]
    numbers = [number for mass in masses.values() if (number := literal(mass)) is not None]
    total = sum(numbers, Fraction(0)) if len(numbers) == len(masses) else None
    if len(missing) > 1 and total != 1:
        raise SymbayesError(f"The prior of {name} is incomplete. Add P({name} = {plain(missing[0])}) = ...")
    if total is not None and (total > 1 or (total < 1 and not missing) or min(numbers) < 0):
        raise SymbayesError(f"The prior probabilities of {name} must lie in [0, 1] and sum to 1, but sum to {total}.")
    rest = 1 - add(masses.values()) if total is None else node(1 - total)
    density: Node = ZERO
    for value in reversed(values):
        density = Choice(masses.get(value, rest), equal(Name(name), value), density)
    support = relation(Name(name), "in", Group("{}", values))
    ranges = tuple(relation(mass, ">=", 0) for mass in (*masses.values(), rest) if names(mass))
    return Law((Name(name),), Call("pmf", (density, support)), {}, density, (support,), ranges, True)


def _masses(name: str, values: tuple[Node, ...], probabilities: Sequence[Node]) -> dict[Node, Node]:
    def key(value: Node) -> object:
        return value if literal(value) is None else literal(value)

    listed = {key(value): value for value in values}
    masses: dict[Node, Node] = {}
    for fact in probabilities:
        match fact:
            case Rel((Operator("P", (Rel((Name(stated), value), ("=",)),), ()), mass), ("=",)) if stated == name:
                if key(value) not in listed:
                    raise SymbayesError(
                        f"{plain(value)} is not among the values of {name}, {plain(Group('{}', values))}."
                    )
                if key(masses.setdefault(listed[key(value)], mass)) != key(mass):
                    raise SymbayesError(f"P({name} = {plain(value)}) is given two different values.")
            case _ if mentions(fact, (name,)):
                raise SymbayesError(f"Give the prior of {name} value by value: P({name} = {plain(values[0])}) = 0.5.")
    return masses
