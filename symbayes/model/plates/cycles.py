"""No variable of a plate model may be its own ancestor. It may rest on the past, its own or another's."""

from collections.abc import Iterator, Sequence

from symbayes.model.families.law import TYPED
from symbayes.model.plates.indices import shifted
from symbayes.model.plates.model import PlateLaw
from symbayes.model.symbols import parents_first
from symbayes.syntax.tree import Indexed, IndexRange, Name, Node, Reduction
from symbayes.syntax.walk import literal


def require_no_cycle(laws: Sequence[PlateLaw]) -> None:
    parents = {law.name: [*_parents(law, law.written)] for law in laws}
    parents_first(parents, "These laws go round in a circle: {}. A law may rest only on earlier values.")


def _parents(law: PlateLaw, part: Node, earlier: frozenset[Node] = frozenset()) -> Iterator[str]:
    """Less what lies in its past. `earlier` has the indices of the sums that stop short of its own."""
    if isinstance(part, Reduction) and isinstance(part.span, IndexRange) and _is_past(law, part.span.high):
        earlier |= {Name(part.span.index)}
    is_itself = part == law.variable and law.written.name in TYPED
    if isinstance(part, Name) and not is_itself:
        yield part.id
    if isinstance(part, Indexed) and not (is_itself or any(at in earlier or _is_past(law, at) for at in part.indices)):
        yield part.base
    for child in () if is_itself else part.children():
        yield from _parents(law, child, earlier)


def _is_past(law: PlateLaw, index: Node) -> bool:
    """As t - 1 is, or 1 where t runs from 2."""
    (letter, shift), number = shifted(index), literal(index)
    return any(
        (span.index == letter and shift < 0) or (number is not None and number < (literal(span.low) or number) > 1)
        for span in law.spans
    )
