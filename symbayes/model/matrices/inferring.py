"""Infers the shapes of the names that a problem does not declare."""

import heapq
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, pairwise

from symbayes.errors import SymbayesError, TextError
from symbayes.model.letters import unused
from symbayes.model.statements import Statement
from symbayes.syntax.matrices import PROPERTIES, SCALAR, Shape
from symbayes.syntax.shapes import Mismatch, Shapes, is_open
from symbayes.syntax.tree import ONE, Call, Div, Group, Indexed, IndexRange, Mul, Name, Node, Pow, Rel
from symbayes.syntax.walk import literal, names, walk

_KINDS = ("scalar", "vector", "matrix", "row")
_OF_MATRICES = ("transpose", "inv", "det", "tr", "diag", "norm", "softmax", "entry", "total", *PROPERTIES)
_MOST_TRIALS = 4000
_CAPITAL = re.compile(r"[A-Z](\d+|_\w+)?")


class _Undecided(Exception):
    pass


class _Trial(Shapes):
    """The shapes that follow once some names are taken for scalars, vectors or matrices."""

    def __init__(self, declared: Mapping[str, Shape], kinds: Mapping[str, str], free: Iterable[str]) -> None:
        super().__init__({})
        self.free = {*free} - kinds.keys()
        self.scaling: dict[str, None] = {}  # the names of scalars that multiply a vector from the left
        self.of_names = {**declared, **{name: self._open(kind) for name, kind in kinds.items()}}

    def _open(self, kind: str) -> Shape:
        if kind == "row":
            return Shape(ONE, self.open_size())
        return SCALAR if kind == "scalar" else Shape(self.open_size(), ONE if kind == "vector" else self.open_size())

    def of_name(self, name: str) -> Shape:
        if (own := name if name in self.of_names else name.removesuffix("_new")) in self.free or name in self.free:
            raise _Undecided(own if own in self.free else name)
        return super().of_name(name)

    def split(self, factors: Sequence[Node]) -> tuple[list[Node], list[Node]]:
        scalars, chain = super().split(factors)
        if chain and self.of(chain[-1]).is_vector:
            left = (each for each in factors[: factors.index(chain[-1])] if each in scalars)
            self.scaling |= {
                name: None for each in left if isinstance(each, Name | Indexed) for name in names(each)[:1]
            }
        return scalars, chain


def inferred(
    statements: Sequence[Statement],
    declared: Mapping[str, Shape],
    check: Callable[[Statement, Shapes], object],
    text: str,
) -> dict[str, Shape]:
    """The simplest shapes with which every statement passes `check`. So a name that nothing forces is a scalar.

    But a capital that multiplies a vector from the left is a matrix, unless the problem shows it to be a number.
    """
    own = names(*(root for each in statements for root in (*each.nodes, *each.given)))
    drawn = names(*(root for each in statements if each.kind == "law" for root in each.nodes[:-1]))
    alike = [name for name in own if name.endswith("_new") and name[:-4] in own and name not in drawn]
    free = [name for name in own if name not in declared and name not in alike]
    sizes = names(*(size for each in declared.values() for size in each))
    search = partial(_cheapest, statements, declared, check, text, _costs(statements, free))
    trial, settled = search({}), {*drawn, *sizes, *_numbers(statements)}
    matrices: dict[str, str] = {}
    while name := next((n for n in trial.scaling if n in free and n not in settled and _CAPITAL.fullmatch(n)), None):
        settled.add(name)
        with suppress(TextError):  # no matrix fits there
            trial = search({**matrices, name: "matrix"})
            matrices[name] = "matrix"
    return _named_sizes(trial, (*own, *declared, *sizes))


def _numbers(statements: Sequence[Statement]) -> tuple[str, ...]:
    """The names that end a range, or are said to lie in a set of numbers."""
    parts = [part for each in statements for root in (*each.nodes, *each.given) for part in walk(root)]
    ends = (part.high for part in parts if isinstance(part, IndexRange))
    return names(*ends, *(part.terms[0] for part in parts if isinstance(part, Rel) and part.ops == ("in",)))


def _cheapest(
    statements: Sequence[Statement],
    declared: Mapping[str, Shape],
    check: Callable[[Statement, Shapes], object],
    text: str,
    costs: Mapping[str, tuple[int, ...]],
    fixed: dict[str, str],
) -> _Trial:
    """The cheapest choice of kinds that fits. If none does, the error is that of the choice that got furthest."""
    pending, order = [(0, 0, fixed)], count()
    furthest = (-1, 0, "")
    while pending and next(order) < _MOST_TRIALS:
        cost, _, kinds = heapq.heappop(pending)
        trial, place = _Trial(declared, kinds, costs), 0
        try:
            for place, statement in enumerate(statements):  # noqa: B007
                check(statement, trial)
        except _Undecided as undecided:
            (name,) = undecided.args
            for kind, extra in zip(_KINDS, costs[name], strict=False):
                heapq.heappush(pending, (cost + extra, -next(order), {**kinds, name: kind}))
        except Mismatch as mismatch:
            furthest = max(furthest, (place, len(kinds), str(mismatch)), key=lambda failure: failure[:2])
        except SymbayesError as error:
            raise TextError(str(error), text, statements[place].at) from None
        else:
            return trial
    raise TextError(furthest[2], text, statements[furthest[0]].at)


def _costs(statements: Sequence[Statement], free: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """What it costs to take each name for each kind, over the likeliest.

    Nobody transposes a scalar, puts one between two vectors, or squares a matrix that they have not declared.
    Where all else is equal, as in a covariance `S*c`, the capital is the matrix.
    """
    parts = [part for each in statements for part in each.parts]
    shaped = [part.args[0] for part in parts if isinstance(part, Call) and part.name in _OF_MATRICES]
    shaped += [each.factors[-1] for each in shaped if isinstance(each, Mul)]
    for factors in (part.factors for part in parts if isinstance(part, Mul)):
        pairs = pairwise(factors)
        shaped += [right for left, right in pairs if isinstance(left, Call) and left.name == "transpose"]
    plain = [part.base for part in parts if isinstance(part, Pow) and (literal(part.exponent) or 1) > 0]
    plain += [part.bottom for part in parts if isinstance(part, Div)]

    def among(formulas: Iterable[Node]) -> set[str]:
        return {names(each)[0] for each in formulas if isinstance(each, Name | Indexed) and names(each)}

    likely, scalars = among(shaped), among(plain)

    equations = (part.terms for part in parts if isinstance(part, Rel) and part.ops == ("=",))
    rows = among(left for left, right in equations if isinstance(right, Group) and not right.items[1:])

    def of(name: str) -> tuple[int, ...]:
        if name in rows:  # only what is written out as one row is taken for one
            return (0, 10, 30, 0)
        if name in likely and name.endswith("_new") and name.islower():  # one new input, and never a design
            return (25, 0)
        if name in likely:
            return (50, 20, 0) if name[0].isupper() else (25, 0, 30)
        return (0,) if name in scalars else (0, 10, 30 - name[0].isupper())

    return {name: of(name) for name in free}


def _named_sizes(trial: _Trial, taken: Sequence[str]) -> dict[str, Shape]:
    """A size that nothing fixes gets a letter."""
    used = [*taken]
    for size in (size for shape in trial.of_names.values() for size in shape):
        if is_open(trial.size(size)):
            used.append(unused(("d", "m", "p", "q"), used))
            trial.agree(size, Name(used[-1]))
    return {
        name: trial.of(Name(name)) for name in (*trial.of_names, *(each for each in taken if each.endswith("_new")))
    }
