"""The measures of information as operators, and their parts.

    H(X, Y | Z)        Operator("Entropy", (X, Y), (Z,))
    I(X; Y, Z | W)     Operator("MutualInformation", (X, (Y, Z)), (W,))
    KL(X | Z || Y | W) Operator("KL", (Law(X | Z), Law(Y | W))), and so for "CrossEntropy"

All are in nats: `base=2` divides by ln 2. Unlike in E[X | Y], a variable after the bar is averaged over.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeGuard

from symbayes.syntax.tree import Call, Div, Group, Node, Operator, Reduction
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import has_operator, walk

NOT_OVER_SAMPLES = (
    "A measure of information averages over what stands after its bar, which symbayes cannot do for all the data. "
    "For the entropy on the data at hand, type H(Posterior(...))."
)
DIVERGENCES = ("KL", "CrossEntropy")
MEASURES = ("Entropy", "MutualInformation", *DIVERGENCES)
JOINT = "joint"  # the Reduction that stands for X[1], ..., X[n] among the variables of a measure


class Side(NamedTuple):
    """The law of some formulas given others, or a law by its name alone."""

    members: tuple[Node, ...]
    given: tuple[Node, ...] = ()

    @property
    def node(self) -> Node:
        return Operator("Law", self.members, self.given) if self.given else grouped(self.members)


def is_measure(part: Node) -> TypeGuard[Operator]:
    return isinstance(part, Operator) and part.name in MEASURES


def measures_in(*roots: Node) -> list[Operator]:
    return list(dict.fromkeys(part for root in roots for part in walk(root) if is_measure(part)))


def base_of(root: Node) -> Node | None:
    """The base that all its measures have, unless that is e."""
    quotients = (part for part in walk(root) if isinstance(part, Div) and is_measure(part.top))
    bases = [each.bottom.args[0] for each in quotients if isinstance(each.bottom, Call) and each.bottom.name == "log"]
    return bases[0] if len({*bases}) == 1 and len(bases) == sum(map(is_measure, walk(root))) else None


def has_logarithmic_sum(root: Node) -> bool:
    """Whether it adds up logarithms of probabilities, or measures, as the definitions do."""
    inside = (each for part in walk(root) if isinstance(part, Reduction) for each in walk(part.body))
    return any(
        is_measure(each) or (isinstance(each, Call) and each.name == "log" and has_operator(each)) for each in inside
    )


def is_law(part: Node) -> TypeGuard[Call]:
    """Whether an argument is a family or a posterior, and no formula."""
    return isinstance(part, Call) and part.name not in (*FUNCTIONS, "hat")


def grouped(members: Sequence[Node]) -> Node:
    return Group("()", tuple(members)) if members[1:] else members[0]


def members_of(*parts: Node) -> tuple[Node, ...]:
    return tuple(each for part in parts for each in (members_of(*part.items) if isinstance(part, Group) else (part,)))


def sides_of(measure: Operator) -> list[Side]:
    """One for an entropy, and two for any other measure."""
    if measure.name == "Entropy":
        return [Side(members_of(*measure.args), members_of(*measure.given))]
    laws = (arg if isinstance(arg, Operator) and arg.name == "Law" else Operator("Law", (arg,)) for arg in measure.args)
    return [Side(members_of(*law.args), members_of(*law.given, *measure.given)) for law in laws]


def entropy(members: Sequence[Node], given: Sequence[Node] = ()) -> Operator:
    return Operator("Entropy", tuple(members), tuple(given))


def mutual(first: Sequence[Node], second: Sequence[Node], given: Sequence[Node] = ()) -> Operator:
    return Operator("MutualInformation", (grouped(first), grouped(second)), tuple(given))


def joint_entropies(measure: Operator, variables: Sequence[Node]) -> Iterator[tuple[int, tuple[Node, ...]]]:
    """An entropy or a mutual information as a signed sum of joint entropies. `variables` stand after its bar."""
    groups = [side.members for side in sides_of(measure)]
    both = [(-1, (*groups[0], *groups[1]))] if groups[1:] else []
    for sign, members in (*((1, each) for each in groups), *both, (-1, ())):
        if joint := tuple(dict.fromkeys((*variables, *members))):
            yield sign, joint
