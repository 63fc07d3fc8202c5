"""Naming a wrong answer's mistake, by undoing each usual slip in it and comparing again."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations, islice

from symbayes.grading.answers.matrices.comparing import compared
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.model.problem import Estimate
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.reading.matrices import fitted
from symbayes.syntax.shapes import Mismatch
from symbayes.syntax.tree import ONE, Add, Alias, Call, Indexed, Mul, Name, Node, Pow, call, multiply, node
from symbayes.syntax.walk import mentions, names, walk
from symbayes.verify.matrices.results import estimates

Edit = Callable[[Node], Iterator[Node]]

_MOST_WORK = 2000  # edits of one kind, times the size of the formula
_FACTORS = tuple(node(Fraction(k) ** power) for k in (2, 4) for power in (1, -1))


def mistake_in(key: MatrixKey, answer: Node, truth: Node) -> str | None:
    """The answer's shapes need not fit."""
    if key.has_stray_unknown(answer, truth):
        return "uses-unknown"
    most = _MOST_WORK // sum(1 for _ in walk(answer))
    for mistake, mended in _mended(key, answer):
        if any(is_right(key, each, truth) for each in islice(mended, most)):
            return mistake
    is_map = isinstance(key.goal, Estimate) and key.goal.method == "MAP" and len(key.unknowns) == 1
    if is_map and not mentions(answer, set(names(key.trials.log_prior)) - set(names(key.trials.log_likelihood))):
        finding = estimates({key.target: answer}, key.trials.log_likelihood, key.conditions, key.trials)
        return None if finding else "mle-not-map"
    return None


def is_right(key: MatrixKey, formula: Node, truth: Node) -> bool:
    with suppress(Mismatch, Undefined):
        shapes = key.notation.shapes
        formula = fitted(formula, shapes, shape := shapes.of(truth))
        return shapes.fits(shapes.of(formula), shape) and compared(key, formula, truth).outcome == "same"
    return False


def _mended(key: MatrixKey, answer: Node) -> Iterator[tuple[str, Iterator[Node]]]:
    yield from mendings(answer)
    drawer = key.trials.drawer()
    for size in (Name(name) for name in (*drawer.counts, *drawer.dimensions) if name in (*drawer.counts, "n", "N")):
        lost = (ONE, *(Name(name) for name in drawer.dimensions if name != size.id))
        yield "bessel", (answer * (size - each) / size for each in lost if key.is_estimate)
        yield "one-observation", iter((answer * size, answer / size) * (key.question in ("Fisher", "CRLB")))


def mendings(answer: Node) -> Iterator[tuple[str, Iterator[Node]]]:
    """Each slip that any formula may have, with the formulas that undo it."""
    yield "sign", chain([-answer], edited(answer, _negated))
    yield "constant-factor", (each * answer for each in _FACTORS)
    yield "missing-transpose", edited(answer, _moved_transpose)
    yield "swapped-product", edited(answer, _swapped)
    yield "missing-transpose", chain([transpose(answer)], edited(answer, _transposed))
    yield "missing-inverse", chain([inverse(answer)], edited(answer, _inverted))


def edited(root: Node, edit: Edit) -> Iterator[Node]:
    """Each formula that one edit anywhere in it gives."""
    yield from edit(root)
    children = [] if isinstance(root, Alias | Indexed) else list(root.children())
    for at, child in enumerate(children):
        yield from (_with_children(root, [*children[:at], each, *children[at + 1 :]]) for each in edited(child, edit))


def _with_children(root: Node, children: list[Node]) -> Node:
    return root.map(lambda _: children.pop(0))


def _transposed(part: Node) -> Iterator[Node]:
    if isinstance(part, Name | Indexed | Alias | Add) or (isinstance(part, Call) and part.name in ("transpose", "inv")):
        yield transpose(part)


def _moved_transpose(part: Node) -> Iterator[Node]:
    """As in Aᵀ S A for A S Aᵀ."""
    factors = part.factors if isinstance(part, Mul) else ()
    for second in range(len(factors)):
        for first in range(second):
            if names(factors[first]) == names(factors[second]):
                yield Mul(tuple(transpose(each) if at in (first, second) else each for at, each in enumerate(factors)))


def _swapped(part: Node) -> Iterator[Node]:
    """Two runs of factors, side by side, change places."""
    own = part.factors if isinstance(part, Mul) else ()
    yield from [Mul(own[::-1])] * (len(own) > 2)
    for end in range(2, len(own) + 1):
        for start in range(end - 1):
            for cut in range(start + 1, end):
                yield Mul((*own[:start], *own[cut:end], *own[start:cut], *own[end:]))


def _inverted(part: Node) -> Iterator[Node]:
    if isinstance(part, Name | Indexed | Alias | Add | Mul) or (isinstance(part, Call) and part.name == "inv"):
        yield inverse(part)
    own = part.factors if isinstance(part, Mul) else ()
    for start, end in combinations(range(len(own) + 1), 2):
        if 1 < end - start < len(own):
            yield Mul((*own[:start], inverse(Mul(own[start:end])), *own[end:]))


def _negated(part: Node) -> Iterator[Node]:
    for at in range(len(part.terms)) if isinstance(part, Add) else ():
        yield Add(tuple(-each if place == at else each for place, each in enumerate(part.children())))


def by_entries(part: Node) -> Iterator[Node]:
    """Other things that a product or a square of vectors may mean: entry by entry, or an inner product."""
    if isinstance(part, Pow):
        yield from (call("hadamard", part.base, part.base), call("norm", part.base) ** part.exponent)
    own = part.factors if isinstance(part, Mul) else ()
    for at in range(len(own) - 1):
        yield multiply((*own[:at], call("hadamard", *own[at : at + 2]), *own[at + 2 :]))
