"""The exact weights of a sum of independent whole numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import gcd
from typing import TypeAlias

from symbayes.algebra.elimination import Weight
from symbayes.limits import LIMITS, counted

Weights: TypeAlias = dict[int, Weight]  # of each value, without those that are 0


def convolution(terms: Iterable[Weights]) -> Weights:
    total: Weights = {0: 1}
    for items, count in Counter(tuple(sorted(each.items())) for each in terms).items():
        for factor in _powers(dict(items), count):
            total = _product(total, factor)
    return total


def _product(first: Weights, second: Weights) -> Weights:
    size = len(first) * len(second)
    LIMITS.require("cells", size, f"Exact inference would need a table of {counted(size)} cells")
    found: Weights = defaultdict(int)
    for value, weight in second.items():
        for other, factor in first.items():
            found[value + other] += weight * factor
    return found


def _powers(term: Weights, count: int) -> list[Weights]:
    """Factors whose product is the term's power: one, if Miller's recurrence applies and the values are dense.

    With g = fⁿ, comparing coefficients in f g′ = n f′ g gives each of g's from the few before it.
    """
    low = min(term, default=0)
    step = gcd(*(value - low for value in term)) or 1
    degree = (max(term, default=0) - low) // step
    if count < 2 or not term or degree > len(term) * count or not all(type(each) is int for each in term.values()):
        return [term] * count
    LIMITS.require("cells", degree * count, f"Exact inference would need a table of {counted(degree * count)} cells")
    f, g = [((value - low) // step, weight) for value, weight in term.items() if value > low], [term[low] ** count]
    for k in range(1, degree * count + 1):
        g.append(sum(((count + 1) * j - k) * weight * g[k - j] for j, weight in f if j <= k) // (k * term[low]))
    return [{low * count + k * step: weight for k, weight in enumerate(g) if weight}]
