"""Infers the shapes of the names that a problem does not declare."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, pairwise

from symbayes.errors import SymbayesError, TextError
from symbayes.model.letters import unused
from symbayes.model.statements import Statement
from symbayes.syntax.matrices import PROPERTIES, SCALAR, Shape
from symbayes.syntax.shapes import Mismatch, Shapes, is_open
from symbayes.syntax.tree import ONE, Call, Div, Group, Indexed, Mul, Name, Node, Pow, Rel
from symbayes.syntax.walk import literal, names

_KINDS = ("scalar", "vector", "matrix", "row")
_OF_MATRICES = ("transpose", "inv", "det", "tr", "diag", "norm", "softmax", "entry", "total", *PROPERTIES)
_MOST_TRIALS = 4000


class _Undecided(Exception):
    pass


class _Trial(Shapes):
    """The shapes that follow once some names are taken for scalars, vectors or matrices."""

    def __init__(self, declared: Mapping[str, Shape], kinds: Mapping[str, str], free: Iterable[str]) -> None:
        super().__init__({})
        self.free = {*free} - kinds.keys()
        self.of_names = {**declared, **{name: self._open(kind) for name, kind in kinds.items()}}

    def _open(self, kind: str) -> Shape:
        if kind == "row":
            return Shape(ONE, self.open_size())
        return SCALAR if kind == "scalar" else Shape(self.open_size(), ONE if kind == "vector" else self.open_size())

    def of_name(self, name: str) -> Shape:
        if (own := name if name in self.of_names else name.removesuffix("_new")) in self.free or name in self.free:
            raise _Undecided(own if own in self.free else name)
        return super().of_name(name)


def inferred(
    statements: Sequence[Statement],
    declared: Mapping[str, Shape],
    check: Callable[[Statement, Shapes], object],
    text: str,
) -> dict[str, Shape]:
    """The simplest shapes with which every statement passes `check`. So a name that nothing forces is a scalar.

    The search takes the cheapest choice first. If none fits, the error is that of the choice that got furthest.
    """
    own = names(*(root for each in statements for root in (*each.nodes, *each.given)))
    drawn = names(*(root for each in statements if each.kind == "law" for root in each.nodes[:-1]))
    alike = [name for name in own if name.endswith("_new") and name[:-4] in own and name not in drawn]
    free = [name for name in own if name not in declared and name not in alike]
    costs, order = _costs(statements, free), count()
    pending: list[tuple[int, int, dict[str, str]]] = [(0, 0, {})]
    furthest = (-1, 0, "")
    while pending and next(order) < _MOST_TRIALS:
        cost, _, kinds = heapq.heappop(pending)
        trial, place = _Trial(declared, kinds, free), 0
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
            return _named_sizes(
                trial, (*own, *declared, *names(*(size for each in declared.values() for size in each)))
            )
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
