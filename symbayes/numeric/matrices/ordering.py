"""The order in which a chain of matrices is multiplied, so that nothing large is formed on the way."""

from collections.abc import Callable, Sequence
from functools import cache

from symbayes.numeric.matrices.forms import MANY, Forms
from symbayes.syntax.tree import Node


def halves(forms: Forms, chain: Sequence[Node], varies: Callable[[Node], bool]) -> tuple[Node, Node]:
    """The two factors of the last multiplication. A factor that `varies` has a value for each row of a sample."""
    sizes = [forms.guess(forms.of(chain[0]).rows), *(forms.guess(forms.of(each).columns) for each in chain)]
    is_diagonal, is_varying = [bool(forms.diagonal(each)) for each in chain], [*map(varies, chain)]
    is_implicit = [*map(forms.is_implicit, chain)]

    def step(start: int, cut: int, end: int) -> float:
        inner = 1 if all(is_diagonal[start:cut]) or all(is_diagonal[cut:end]) else sizes[cut]
        if all(is_diagonal[start:end]):
            return sizes[cut]
        if all(is_implicit[start:end]):  # one of the two would have to be formed
            inner = MANY * sizes[cut]
        return sizes[start] * inner * sizes[end] * (MANY**2 if any(is_varying[start:end]) else 1)

    @cache
    def best(start: int, end: int) -> tuple[float, int]:
        cuts = range(start + 1, end)
        costs = ((best(start, cut)[0] + best(cut, end)[0] + step(start, cut, end), cut) for cut in cuts)
        return min(costs, default=(0.0, end))

    cut = best(0, len(chain))[1]
    return forms.dot(chain[:cut]), forms.dot(chain[cut:])
