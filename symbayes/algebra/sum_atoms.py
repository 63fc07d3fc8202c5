"""The atoms of the normal form of nested sums: trees that stand in SymPy as symbols, and the letters of their sums."""

from collections.abc import Iterator
from dataclasses import replace

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import FUNCTIONS, Expr, Opaque, opaque, symbols_of, to_sympy
from symbayes.algebra.deltas import delta, is_indicator, sides_of
from symbayes.model.plates.indices import put
from symbayes.syntax.tree import (
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Name,
    Node,
    Pow,
    Reduction,
)
from symbayes.syntax.walk import (
    literal,
    names,
    rewrite,
    walk,
)

# No user can type these: the indices of sums as they were read, while they are open, and in the normal form.
_READ, OPEN, _CLOSED = "@", "#", "$"


def letters_of(expr: Expr) -> frozenset[str]:
    """The free names of a form."""
    return frozenset().union(*(atom.names if isinstance(atom, Opaque) else [atom.name] for atom in symbols_of(expr)))


def divisors_in(formula: Node) -> Iterator[Node]:
    """What must not be 0 for it to have a value, outside the cases of an `if`."""
    for part in evaluated_parts(formula):
        if isinstance(part, Div) and literal(part.bottom) is None:
            yield part.bottom
        elif isinstance(part, Pow) and (literal(part.exponent) or 0) < 0:
            yield part.base


def evaluated_parts(formula: Node) -> Iterator[Node]:
    """Those outside the cases of an `if`."""
    yield formula
    for child in () if isinstance(formula, Choice) else formula.children():
        yield from evaluated_parts(child)


def as_expr(formula: Node) -> Expr:
    """A part of a form, back from the tree. Its atoms are left as they are, but for the order of their factors."""
    atoms: dict[Node, Expr] = {}

    def hidden(part: Node) -> Node:
        if isinstance(part, Reduction) and isinstance(part.span, IndexRange):
            atom = opaque(replace(part, body=from_sympy(as_expr(part.body))))
        elif isinstance(part, Choice) or is_indicator(part) or (isinstance(part, Call) and part.name not in FUNCTIONS):
            atom = opaque(delta(*sides) if (sides := sides_of(opaque(part))) else part)
        else:
            return part if isinstance(part, Indexed) else part.map(hidden)
        atoms[Name(atom.name)] = atom
        return Name(atom.name)

    return to_sympy(hidden(formula), atoms)


def closed_sum(op: str, body: Expr, span: IndexRange) -> Expr:
    """The atom of a sum. Its index is named after its depth, so that it is the same whatever stands around it."""
    tree = from_sympy(body)
    inner = (part.span.index for part in walk(tree) if isinstance(part, Reduction))
    letter = f"{_CLOSED}{1 + max((int(each[1:]) for each in inner if each[0] == _CLOSED), default=0)}"
    return as_expr(Reduction(op, put(tree, {span.index: Name(letter)}), replace(span, index=letter)))


def with_own_letters(formula: Node) -> Node:
    """With each index of a sum named after its depth, so that none can be taken for a free one."""

    def renamed(part: Node) -> Node:
        if not (isinstance(part, Reduction) and isinstance(part.span, IndexRange)):
            return part
        inner = (each.span.index for each in walk(part.body) if isinstance(each, Reduction))
        letter = f"{_READ}{1 + max((int(each[1:]) for each in inner if each[0] == _READ), default=0)}"
        return Reduction(part.op, put(part.body, {part.span.index: Name(letter)}), replace(part.span, index=letter))

    return rewrite(formula, renamed)


def is_free(part: Node) -> bool:
    """Whether a part of an atom holds no index of that atom's own sums."""
    return all(name[0] not in (_READ, _CLOSED) for name in names(part))


def is_sum(part: Node | None) -> bool:
    return isinstance(part, Reduction) and part.op == "sum" and isinstance(part.span, IndexRange)
