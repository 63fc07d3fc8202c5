"""Values for the names of a problem, at small unequal dimensions, that meet its assumptions.

Values are drawn at random, and each condition that fails is mended by changing one of its names. They are never made
more special than a condition asks: a matrix is symmetric only where it must be.
"""

import itertools
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from symbayes.model.matrices.laws import WISHARTS, definite
from symbayes.model.matrices.model import MatrixModel
from symbayes.syntax.evaluation import Environment, Measure, Undefined, Unevaluable, Value
from symbayes.syntax.evaluation import linear_algebra as la
from symbayes.syntax.evaluation.matrices import cases, holds, points, size, value
from symbayes.syntax.matrices import PROPERTIES, SCALAR, transpose
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    Alias,
    Call,
    Group,
    Indexed,
    IndexRange,
    Name,
    Node,
    Reduction,
    Rel,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import names, walk

_MENDS = 40  # of one draw, before other dimensions are tried
_SINGULAR = 4  # draws in a row, after which the dimensions are taken to be the cause
_DRAWS = 24  # in a row that may fail
_SYMMETRIC = ("symmetric", "positive definite", "positive semidefinite")


class Drawer:
    """`conditions` are met beside the model's own. With `integers` entries are small and whole where they can be.

    A fact about E or Cov is met only where a `measure` is given.
    """

    def __init__(
        self,
        model: MatrixModel,
        conditions: Iterable[Node] = (),
        *,
        seed: int = 0,
        integers: bool = False,
        measure: Measure | None = None,
    ) -> None:
        self.model, self.integers, self.measure = model, integers, measure
        self.random = random.Random(seed)
        self.conditions = tuple(dict.fromkeys((*model.assumptions, *_supports(model), *conditions)))
        self.labels = _labels(model)
        lengths = names(*(span.high for span in model.samples.values()))
        self.dimensions = names(*(each for shape in model.shapes.values() for each in shape))
        self.counts = tuple(name for name in lengths if name not in self.dimensions)
        defined = {names(each)[0] for each in model.definitions}
        indices = {span.index for span in model.samples.values()} | {"i", "j"}
        fresh = (f"{name}_new" for name in model.samples if name not in defined)
        others = (name for name in names(*self.conditions) if name not in indices)
        own = dict.fromkeys((*model.shapes, *model.samples, *others, *fresh))
        self.names = [name for name in own if name not in {*self.dimensions, *lengths, *defined}]

    def environments(self, fixed: Mapping[str, Value] | None = None) -> Iterator[Environment]:
        """Without end, unless the conditions cannot be met. `fixed` values are kept, such as dimensions."""
        failures = 0
        for sizes in self._sizes():
            start = Environment(sizes | dict(fixed or {}), self.measure)
            start = start.given(free_indices(self.model, start))
            env = self.redrawn([name for name in self.names if name not in start.values], start)
            failures = 0 if env else failures + 1
            if env:
                yield env
            elif failures > _DRAWS:
                return

    def redrawn(self, free: Collection[str], env: Environment) -> Environment | None:
        """With new values for these names, and the others as they are."""
        with suppress(Undefined):
            env = env.given({name: self._fresh(name, env) for name in free})
            singular = 0
            for _ in range(_MENDS):
                if (broken := self.broken(env)) is None:
                    return env
                singular = singular + 1 if isinstance(broken, Call) and broken.name == "invertible" else 0
                if singular > _SINGULAR and not self.integers:
                    return None
                if not (own := [name for name in names(broken) if name in free]):
                    return None
                with suppress(Undefined):
                    env = self._mended(broken, own, env)
        return None

    def broken(self, env: Environment) -> Node | None:
        """The first condition that fails, among those that can be computed."""
        for condition in self.conditions:
            with suppress(Unevaluable):
                if not holds(condition, env):
                    return condition
        return None

    def like(self, given: Value) -> Value:
        """Any value of the same shape."""
        return la.squeezed(self._matrix(*la.matrix(given).shape))

    def _sizes(self) -> Iterator[dict[str, Value]]:
        """Each order of the dimensions in turn, with n the largest at first. A sample can fill its every class."""
        classes = [name for name in self.counts if any(name in names(each) for each in self.labels.values())]
        small = sorted((*self.dimensions, *classes), key=lambda name: name in ("n", "N", "m"))
        for turn in itertools.count():
            pool = list(range(2, 2 + len(small)))
            if turn % 3 == 1 and not classes:  # which need many rows as it is
                pool = [each + 1 + (at > 0) for at, each in enumerate(pool)]
            elif turn % 3 == 2:
                pool = pool[::-1] if turn == 2 else self.random.sample(range(2, 3 + len(small)), len(small))
            sizes = dict(zip(small, pool, strict=True))
            env = Environment(sizes)
            widest = max((self._extent(each, env) for shape in self.model.shapes.values() for each in shape), default=1)
            lists = (part.items for each in self.conditions for part in walk(each) if isinstance(part, Group))
            widest = max((widest, *map(len, lists)))
            groups = max((self._extent(count_of(span), env) for span in self.labels.values()), default=1)
            least = max((groups * (widest + 1), *pool)) + 1 + turn % 2
            yield sizes | {name: least + at for at, name in enumerate(n for n in self.counts if n not in classes)}

    def _extent(self, count: Node, env: Environment) -> int:
        with suppress(Undefined):
            return size(count, env)
        return 1

    def _fresh(self, name: str, env: Environment) -> Value:
        base = name if name in self.model.shapes else name.removesuffix("_new")
        span = self.model.samples.get(name)
        if base in self.labels:
            classes, places = points(self.labels[base], env), points(span, env) if span else range(1)
            found = [Fraction(classes[k % len(classes)]) for k in places]
            self.random.shuffle(found)
            return dict(zip(places, found, strict=True)) if span else Fraction(self.random.choice(classes))
        rows, columns = (size(each, env) for each in self.model.shapes.get(base, SCALAR))
        calls = (each for each in self.conditions if isinstance(each, Call))
        own = {each.name for each in calls if each.name in PROPERTIES and _subject(each) == base}

        def one() -> Value:
            if self._is_count(base):
                return self._counts(la.squeezed(la.filled(rows, columns)))
            return la.squeezed(self._having(own, rows) if own else self._matrix(rows, columns))

        return {k: one() for k in points(span, env)} if span else one()

    def _is_count(self, name: str) -> bool:
        return any(
            isinstance(each, Call) and each.name == "integer" and _subject(each) == name for each in self.conditions
        )

    def _counts(self, like: Value) -> Value:
        return la.each_entry(lambda _: Fraction(self.random.randint(0, 4)), like)

    def _matrix(self, rows: int, columns: int) -> la.Matrix:
        def entry() -> Fraction:
            if self.integers:
                return Fraction(self.random.randint(-1, 2))
            return Fraction(self.random.choice((-1, 1)) * self.random.choice((2, 3, 4, 5, 6, 8, 9, 10, 11, 12)), 7)

        return la.matrix([[entry() for _ in range(columns)] for _ in range(rows)])

    def _having(self, properties: Collection[str], count: int) -> la.Matrix:
        own, unit = self._matrix(count, count), la.eye(count)
        is_symmetric = not set(properties).isdisjoint(_SYMMETRIC)
        part = own[:, : self.random.randint(1, max(1, count - 1))]
        if "diagonal" in properties:
            return (abs(own) if is_symmetric and "symmetric" not in properties else own) * unit
        if "idempotent" in properties or (is_symmetric and "orthogonal" in properties):
            other = part if is_symmetric else self._matrix(*part.shape)
            with suppress(Undefined):
                own = part @ la.matrix(la.inverted(other.T @ part)) @ other.T
            return own if "idempotent" in properties else unit - 2 * own
        if "orthogonal" in properties:  # Cayley's transform, reflected half of the time
            turned = (unit - own + own.T) @ la.matrix(la.inverted(unit + own - own.T))
            turned[0] *= self.random.choice((-1, 1))
            return turned
        if "positive definite" in properties:
            return own @ own.T + unit if self.integers else (own @ own.T + unit) / 2
        if "positive semidefinite" in properties:
            return part @ part.T if self.random.random() < 0.3 else own @ own.T
        return np.triu(own) + np.triu(own, 1).T + 0 * unit if is_symmetric else own

    def _mended(self, condition: Node, own: Sequence[str], env: Environment) -> Environment:
        name = self.random.choice([each for each in own if each in self.model.random] * 2 + [*own])
        match condition:
            case Call(kind, (Group("[]", rows) | Alias(_, Group("[]", rows)),)) if kind in PROPERTIES:
                if (split := self._in_blocks(kind, rows, own, env)) is not None and holds(condition, split):
                    return split
            case Call(kind, args) if kind in _SYMMETRIC and not holds(symmetry := call("symmetric", *args), env):
                return self._symmetrised(symmetry, own, env)
            case Rel(_, ("=",)):
                for each in sorted(self.random.sample(own, len(own)), key=lambda one: Name(one) not in condition.terms):
                    with suppress(Undefined):
                        if holds(condition, solved := self._solved(each, condition, env)):
                            return solved
        change = self.random.choice(self._changes(condition, name, env))
        if change is None or name in self.labels:
            return env.given({name: self._fresh(name, env)})
        return env.given({name: _each_element(change, env.values[name])})

    def _symmetrised(self, symmetry: Node, own: Sequence[str], env: Environment) -> Environment:
        """With as few matrices made symmetric as will do: in A S Aᵀ, S alone."""
        square = [name for name in own if (shape := self.model.shapes.get(name, SCALAR)).rows == shape.columns != ONE]
        for chosen in (each for count in (1, 2, 3) for each in itertools.combinations(square, count)):
            there = env.given({name: _each_element(_symmetrised, env.values[name]) for name in chosen})
            if holds(symmetry, there):
                return there
        (matrix,) = symmetry.children()
        return self._solved(self.random.choice(own), equal(matrix, transpose(matrix)), env)

    def _changes(self, condition: Node, name: str, env: Environment) -> Sequence[Callable[[Value], Value] | None]:
        """What may help. None is a fresh draw."""
        shape = self.model.shapes.get(name, SCALAR)
        if isinstance(condition, Call) and condition.name == "integer":
            return [self._counts]
        if isinstance(condition, Rel) and isinstance(last := condition.terms[-1], Group) and last.brackets == "{}":
            return [lambda old: la.each_entry(lambda _: value(self.random.choice(last.items), env), old)]
        if isinstance(condition, Rel) and condition.ops == ("=",) and not shape.is_scalar:
            return [None, self._orthonormal]
        if isinstance(condition, Call) and condition.name == "invertible":
            return [None]
        if not shape.is_matrix:
            if self._is_count(name):
                return [None, lambda old: old % 2, lambda old: old + 1]
            return [None, abs, abs, lambda old: -abs(old), lambda old: abs(old) / 3, lambda old: 3 * abs(old) + 1]
        if shape.rows != shape.columns:
            return [None, lambda old: old / 3]
        if isinstance(condition, Call) and condition.name in _SYMMETRIC:
            return [*[lambda old: old + 2 * la.squeezed(la.eye(len(la.matrix(old))))] * 2, lambda old: old / 3]
        return [None, None, lambda old: old / 3]

    def _orthonormal(self, old: Value) -> Value:
        rows, columns = la.matrix(old).shape
        return la.squeezed(self._having(("orthogonal",), max(rows, columns))[:rows, :columns])

    def _in_blocks(self, kind: str, rows: Sequence[Node], own: Sequence[str], env: Environment) -> Environment | None:
        """Draws the whole of a partitioned matrix, and hands its blocks to their names."""
        if not all(isinstance(row, Group) and len(row.items) == len(rows) for row in rows):
            return None
        blocks = [list(row.children()) for row in rows]
        ends = np.cumsum([0, *(len(la.matrix(value(row[at], env))) for at, row in enumerate(blocks))])
        whole = self._having((kind,), int(ends[-1]))
        for (down, row), across in itertools.product(enumerate(blocks), range(len(blocks))):
            if isinstance(block := row[across], Name) and block.id in own:
                part = whole[ends[down] : ends[down + 1], ends[across] : ends[across + 1]]
                env = env.given({block.id: la.squeezed(part)})
        return env

    def _solved(self, name: str, equation: Node, env: Environment) -> Environment:
        """Solves for one name, as if it were linear, this equation and those that it must go on meeting."""
        sides = list(equation.children())
        if Name(name) in sides and name not in names(other := sides[sides[0] == Name(name)]):
            return env.given({name: value(other, env)})
        kept = [each for each in self.conditions if name in names(each) and each != equation]
        equations = [equation, *(each for each in kept if isinstance(each, Rel) and each.ops == ("=",))]
        symmetric = (each.args[0] for each in kept if isinstance(each, Call) and each.name in _SYMMETRIC)
        equations += (equal(each, transpose(each)) for each in symmetric)
        gaps = [left - right for left, right in map(Node.children, equations)]
        old = env.values[name]
        if any(_is_simplex(each, name) for each in equations) and self.random.random() < 0.8:
            return env.given({name: unflattened(abs(flattened(old)) / sum(abs(flattened(old)).flat), old)})

        def residual(point: la.Matrix) -> la.Matrix:
            return stacked(gaps, env.given({name: unflattened(point, old)}))

        start = flattened(old)
        here = residual(start)
        moved = (residual(la.matrix(la.added((start, unit[:, None])))) for unit in la.eye(len(start)))
        slopes = np.hstack([la.matrix(la.subtracted(each, here)) for each in moved])
        solved = la.subtracted(start, la.solution(slopes, here))
        return env.given({name: unflattened(la.matrix(solved), old)})


def free_indices(model: MatrixModel, env: Environment) -> dict[str, range]:
    """The values of k, which a formula such as `sum(1(y[i] = k))` does not show."""
    spans = (span for span in model.samples.values() if span.index not in ("i", *model.shapes))
    return {span.index: points(span, env) for span in spans if env.values.keys() >= {*names(span)}}


def _each_element(change: Callable[[Value], Value], given: Value) -> Value:
    return {k: change(each) for k, each in given.items()} if isinstance(given, dict) else change(given)


def _symmetrised(given: Value) -> Value:
    return (given + la.transposed(given)) / 2


def flattened(given: Value) -> la.Matrix:
    """All the entries of a value or of a sample, as a column."""
    elements = given.values() if isinstance(given, dict) else (given,)
    return la.matrix([entry for each in elements for entry in la.entries(each)])


def stacked(formulas: Iterable[Node], env: Environment) -> la.Matrix:
    """All the entries of some formulas, at every value of their free indices, as a column."""
    return la.matrix([entry for formula in formulas for _, each in cases(formula, env) for entry in la.entries(each)])


def unflattened(column: la.Matrix, like: Value) -> Value:
    if not isinstance(like, dict):
        return la.shaped(column.flat, like)
    return {k: la.shaped(part.flat, like[k]) for k, part in zip(like, np.split(column, len(like)), strict=True)}


def _subject(condition: Node) -> str | None:
    """The name that has a property, where that is said of it or of its inverse."""
    match next(condition.children()):
        case Name(name) | Indexed(name):
            return name
        case Call("inv" | "transpose" | "entry") | Alias() as inner:
            return _subject(inner)
    return None


def _is_simplex(equation: Node, name: str) -> bool:
    return ONE in equation.children() and name in names(equation)


def _supports(model: MatrixModel) -> Iterator[Node]:
    """Where the variables of the laws lie."""
    for law in model.laws:
        if law.scalar:
            yield from (*law.scalar.support, *law.scalar.wholeness)
        elif law.family in WISHARTS:
            yield definite(law.variable)
        elif isinstance(masses := law.parameters.get("masses"), Reduction):
            yield relation(masses.body, ">", 0)
        elif masses:
            count = model.shapes.get(names(masses)[0], SCALAR).rows
            yield from [equal(transpose(call("ones", count)) * masses, 1)] * isinstance(masses, Name)
            yield relation(masses, ">", 0)


def _labels(model: MatrixModel) -> dict[str, IndexRange]:
    """The names that pick a class, each with the classes that there are."""
    shapes, found = Shapes(model.shapes), {}
    formulas = (*(law.written for law in model.laws), *model.log_likelihoods, *filter(None, (model.objective,)))
    for part in (part for each in formulas for part in walk(each)):
        match part:
            case Call("entry", (inside, Indexed(label) | Name(label))) if label in model.shapes:
                found[label] = IndexRange("k", ONE, shapes.of(inside).rows)
    for law in model.laws:
        if masses := law.parameters.get("masses"):
            found[law.names[0]] = IndexRange("k", ONE, shapes.of(masses).rows)
    return found | model.labels
