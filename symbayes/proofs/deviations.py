"""Sums over a sample, in terms of deviations from its mean: Σ (xᵢ - x̄) is 0, and Σ (xᵢ - x̄)² may have a name."""

from collections.abc import Hashable, Mapping

from symbayes.proofs.polynomials import Monomial, key, monomial, polynomial, product
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Indexed, IndexRange, Name, Node, Reduction, add, multiply
from symbayes.syntax.walk import mentions, outermost, substitute


def is_centred(formula: Node) -> bool:
    """Whether it is the sum of a deviation, of its square, or of the product of two."""
    if not isinstance(formula, Reduction) or len(terms := _terms(formula)) != 1:
        return False
    return key(formula.body) == key(multiply(terms[0][1])) and monomial(formula.body).scale == 1


def in_deviations(formula: Node, named: Mapping[Hashable, Node]) -> tuple[Prose, tuple[Node, ...]] | None:
    """A reason and the forms that the formula goes through. `named` has the centred sums' names, by key."""
    written: dict[Node, Node] = {}
    summed: dict[Node, Node] = {}
    has_zero = False
    for total in outermost(formula):
        if isinstance(total, Reduction) and not is_centred(total) and (terms := _terms(total)):
            written[total] = Reduction("sum", add(product(scale, *each) for scale, each in terms), total.span)
            sums = [(scale, Reduction("sum", product(*each), total.span)) for scale, each in terms if each[1:]]
            summed[total] = add(product(scale, named.get(key(each), each)) for scale, each in sums)
            has_zero |= len(sums) < len(terms)
    if not written:
        return None
    reason = say("Write it in deviations from the means{}, and sum term by term.", ", which add up to 0" * has_zero)
    forms = dict.fromkeys(substitute(formula, each) for each in (written, summed))
    return reason, tuple(each for each in forms if each != formula)


def _terms(total: Reduction) -> list[tuple[Node, list[Node]]]:
    """The body as constants times one or two deviations, or nothing if it has a term of any other kind."""
    span, parts = total.span, outermost(total.body, (Indexed, Reduction))
    if total.op != "sum" or not isinstance(span, IndexRange):
        return []
    elements = (each for each in parts if isinstance(each, Indexed) and each.index == Name(span.index))
    means = {each: Reduction("mean", each, span) for each in elements}
    letters = {each: Name(f"#{place}") for place, each in enumerate(means)}
    deviations: dict[Node, Node] = {letters[each]: each - mean for each, mean in means.items()}
    found = []
    for term in polynomial(substitute(total.body, {each: letters[each] + means[each] for each in means})).values():
        own = [deviations[base] for base, power in term.factors.values() if base in deviations for _ in range(power)]
        rest = {name: pair for name, pair in term.factors.items() if pair[0] not in deviations or pair[1] < 0}
        scale = Monomial(term.scale, rest).node()
        if len(own) not in (1, 2) or mentions(scale, (span.index, *(each.id for each in letters.values()))):
            return []
        found.append((scale, own))
    return found
