"""The syntax tree. It is immutable and keeps the order in which things were written; it does no algebra."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, dataclass_transform

Operand: TypeAlias = "Node | int | Fraction"

_Kind = TypeVar("_Kind", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(kind: _Kind) -> _Kind:
    """Makes a kind of node. It remembers its hash, which would otherwise visit the whole subtree each time.

    mypy keeps it from being changed: a dataclass that is frozen at run time takes three times as long to build.
    """
    made: Any = dataclass(slots=True, unsafe_hash=True)(kind)
    of_fields = made.__hash__

    def remembered(self: Any) -> int:
        if self._hash is None:
            self._hash = of_fields(self)
        return self._hash

    made.__hash__ = remembered
    return made


@immutable
class Node:
    """Arithmetic on nodes builds larger nodes in the order written, dropping only `+ 0`, `* 1`, `/ 1` and `^ 1`."""

    _children: list[Node] | None = field(default=None, init=False, repr=False, compare=False)
    _hash: int | None = field(default=None, init=False, repr=False, compare=False)
    __match_args__: ClassVar[tuple[str, ...]]

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Without the hash, which differs from one process to the next."""
        return type(self), tuple(getattr(self, name) for name in self.__match_args__)

    def children(self) -> Iterator[Node]:
        if self._children is not None:
            return iter(self._children)
        found: list[Node] = []
        for name in self.__match_args__:
            part = getattr(self, name)
            if type(part) is tuple:
                found += part if part and isinstance(part[0], Node) else ()
            elif isinstance(part, Node):
                found.append(part)
        object.__setattr__(self, "_children", found)
        return iter(found)

    def map(self, change: Callable[[Node], Node]) -> Self:
        """The same node with `change` applied to each child."""
        parts = []
        for name in self.__match_args__:
            part = getattr(self, name)
            if isinstance(part, Node):
                part = change(part)
            elif type(part) is tuple and part and isinstance(part[0], Node):
                part = tuple(map(change, part))
            parts.append(part)
        return type(self)(*parts)

    def __add__(self, other: Operand) -> Node:
        return add((self, node(other)))

    def __radd__(self, other: Operand) -> Node:
        return add((node(other), self))

    def __sub__(self, other: Operand) -> Node:
        return add((self, -node(other)))

    def __rsub__(self, other: Operand) -> Node:
        return add((node(other), -self))

    def __mul__(self, other: Operand) -> Node:
        return multiply((self, node(other)))

    def __rmul__(self, other: Operand) -> Node:
        return multiply((node(other), self))

    def __truediv__(self, other: Operand) -> Node:
        return self if node(other) == ONE else Div(self, node(other))

    def __rtruediv__(self, other: Operand) -> Node:
        return node(other) / self

    def __pow__(self, other: Operand) -> Node:
        return self if node(other) == ONE else Pow(self, node(other))

    def __neg__(self) -> Node:
        return self.operand if isinstance(self, Neg) else self if self == ZERO else Neg(self)


class Leaf(Node):
    __slots__ = ()

    def children(self) -> Iterator[Node]:
        return iter(())

    def map(self, change: Callable[[Node], Node]) -> Self:
        return self


@immutable
class Num(Leaf):
    """An exact number, never negative. `digits` is its spelling when that is a decimal: "0.380", "65%", "4.9e-3"."""

    value: Fraction
    digits: str | None = field(default=None, compare=False)


@immutable
class Name(Leaf):
    """A symbol, event or value in plain spelling: `theta`, `mu0`, `S_xx`, `Rain`. Also `pi`, `oo`, `Omega`, `const`."""

    id: str


@immutable
class Text(Leaf):
    """A quoted value, or words inside a formula."""

    text: str


@immutable
class Indexed(Node):
    """One element of a sample, counted from 1. When `ranked`, the order statistic: the index-th smallest.

    Several indices, as in `x[i, j]`, stand in a Group.
    """

    base: str
    index: Node
    ranked: bool = False

    @property
    def indices(self) -> tuple[Node, ...]:
        return self.index.items if isinstance(self.index, Group) else (self.index,)


@immutable
class Add(Node):
    terms: tuple[Node, ...]


@immutable
class Neg(Node):
    operand: Node


@immutable
class Mul(Node):
    factors: tuple[Node, ...]


@immutable
class Div(Node):
    top: Node
    bottom: Node


@immutable
class Pow(Node):
    base: Node
    exponent: Node


@immutable
class Call(Node):
    """A function (see `vocabulary`), a family, a question such as `Bias`, or a label such as `L`, `ell` and `hat`."""

    name: str
    args: tuple[Node, ...]


@immutable
class Keyword(Node):
    """A named argument of a family: `rate=b`."""

    name: str
    value: Node


@immutable
class IndexRange(Node):
    """`for index in low..high`: the integers between, or the whole interval under an integral."""

    index: str
    low: Node
    high: Node


@immutable
class Values(Node):
    """`for index in X`: every value of a random variable."""

    index: str
    variable: Node


@immutable
class Reduction(Node):
    """sum, prod, mean, median, min, max, integral, all or any of `body` as the index runs. It binds that index.

    The op "each" lists the terms, as the arguments of `Dirichlet(a[k] for k in 1..K)`.
    `mean(x)` is `Reduction("mean", Indexed("x", Name("i")), IndexRange("i", ONE, Name("n")))`.
    """

    op: str
    body: Node
    span: IndexRange | Values


@immutable
class Operator(Node):
    """P, pdf, E, Var, Cov, ML or MAP of `args` given `given`. In P, pdf and `given`, a comma means `and`."""

    name: str
    args: tuple[Node, ...]
    given: tuple[Node, ...] = ()


@immutable
class Rel(Node):
    """A chain `a < b <= c`, with one op between each two terms: = != < <= > >= ≈ ∝ in ~ →."""

    terms: tuple[Node, ...]
    ops: tuple[str, ...]

    def links(self) -> Iterator[Rel]:
        return (Rel(self.terms[k : k + 2], (op,)) for k, op in enumerate(self.ops))


@immutable
class Logic(Node):
    """`and`, `or`, `not`, `implies` or `iff` of events or statements. The last two chain, like relations.

    `vs` stands between a null hypothesis and its alternative.
    """

    op: str
    args: tuple[Node, ...]


@immutable
class Choice(Node):
    """`then if condition else otherwise`."""

    then: Node
    condition: Node
    otherwise: Node


@immutable
class Group(Node):
    """With "()" a tuple, "{}" a set, "[]" a list. After `in`, two items in [] () [) or (] are an interval."""

    brackets: str
    items: tuple[Node, ...]


@immutable
class Derivative(Node):
    """`variable` is a name or the square of one. Of a label `ell(theta)` in that one variable it prints as a prime."""

    of: Node
    variable: Node
    order: int = 1
    is_ordinary: bool = False  # it is written with d, and not with ∂


@immutable
class Limit(Node):
    """`side` is "+" from above, "-" from below, or empty at infinity."""

    of: Node
    variable: Node
    to: Node
    side: str = ""


@immutable
class ArgMax(Node):
    """Where `objective` is largest as `variables` range over the relations in `domain`; a tuple for several."""

    objective: Node
    variables: tuple[Node, ...]
    domain: tuple[Node, ...] = ()


@immutable
class Maximum(Node):
    """The greatest value of `objective` as `variables` range over the relations in `domain`. It binds those."""

    objective: Node
    variables: tuple[Node, ...]
    domain: tuple[Node, ...] = ()
    is_concave: bool = False  # proved, so that a search need not look for a second peak


@immutable
class SetEnd(Node):
    """The "min" or "max" of the values of `variable`, which it binds, that meet the `bounds` and the `condition`.

    A search starts from `near`. With none, it tries each whole number in turn.
    """

    op: str
    variable: Name
    condition: Rel
    bounds: tuple[Node, ...] = ()
    near: Node | None = None
    is_ray: bool = False  # the set is known to have no gap

    @property
    def variables(self) -> tuple[Node, ...]:
        return (self.variable,)


@immutable
class Alias(Node):
    """A short form with its meaning: `ell(theta)`, `S_xx`, `|T|`.

    Readers see `shown`; the plain printer, evaluation and SymPy see `meaning`. So what is shown is what is audited.
    """

    shown: Node
    meaning: Node

    def children(self) -> Iterator[Node]:
        yield self.meaning


ZERO, ONE, TWO = (Num(Fraction(k)) for k in range(3))
PI, INFINITY, OMEGA, CONST = map(Name, ("pi", "oo", "Omega", "const"))
UNSTATED = Call("unstated", ())  # the last case of an answer that does not say what holds otherwise
DEFAULT_SPAN = IndexRange("i", ONE, Name("n"))


def node(value: Operand) -> Node:
    if isinstance(value, Node):
        return value
    return _number(value)


@lru_cache(maxsize=1024)
def _number(value: int | Fraction) -> Node:
    return Neg(Num(-Fraction(value))) if value < 0 else Num(Fraction(value))


def add(terms: Iterable[Node]) -> Node:
    parts = [part for term in terms for part in (term.terms if isinstance(term, Add) else (term,))]
    flat = [part for part in parts if not isinstance(part, Num) or part.value]
    return Add(tuple(flat)) if len(flat) > 1 else flat[0] if flat else ZERO


def multiply(factors: Iterable[Node]) -> Node:
    parts = [part for each in factors for part in (each.factors if isinstance(each, Mul) else (each,))]
    flat = [part for part in parts if not isinstance(part, Num) or part.value != 1]
    return Mul(tuple(flat)) if len(flat) > 1 else flat[0] if flat else ONE


def call(name: str, *args: Operand) -> Call:
    return Call(name, tuple(map(node, args)))


def element(base: str, *indices: Node) -> Node:
    """With no index it is the name itself."""
    return Indexed(base, Group("()", indices) if indices[1:] else indices[0]) if indices else Name(base)


def nested(op: str, body: Node, spans: Sequence[IndexRange | Values]) -> Node:
    """A reduction over each range, with the first outermost."""
    return Reduction(op, nested(op, body, spans[1:]), spans[0]) if spans else body


def relation(left: Operand, op: str, right: Operand) -> Rel:
    return Rel((node(left), node(right)), (op,))


def has_law(formula: Node, given: tuple[Node, ...], law: Node) -> Rel:
    """The claim `formula | given ~ law`."""
    return Rel((Operator("Law", (formula,), given), law), ("~",))


def tends(formula: Node, limit: Node) -> Rel:
    """The claim that a formula tends to a constant or to a law, as the sample grows."""
    return Rel((Operator("Limit", (formula,)), limit), ("→",))


def equal(*terms: Operand) -> Rel:
    return Rel(tuple(map(node, terms)), ("=",) * (len(terms) - 1))
