"""From the tree to SymPy. Symbols are real and otherwise unconstrained: signs come from `algebra.signs`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import sympy
from sympy.core.relational import Relational

from symbayes.algebra.arithmetic import (
    applied,
    exp_of,
    ln_of,
    opposite_of,
    product_of,
    quotient_of,
    raised_to,
    sum_of,
    united,
)
from symbayes.algebra.huge_powers import require_digits
from symbayes.limits import LIMITS
from symbayes.model.families.tails import as_phi, law_in
from symbayes.syntax import tree
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import names, substitute

if TYPE_CHECKING:

    class Expr:
        """A SymPy expression. SymPy ships no types, and this much lets mypy tell one from a tree."""

        def __init__(self, *args: Expr) -> None: ...
        def __getattr__(self, name: str) -> Any: ...
        def __int__(self) -> int: ...
        def __float__(self) -> float: ...
        def __neg__(self) -> Expr: ...
        def __add__(self, other: Expr | Fraction | float) -> Expr: ...
        def __lt__(self, other: Expr | Fraction | float) -> Any: ...

        __abs__ = __neg__
        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __pow__ = __rpow__ = __mod__ = __floordiv__ = __add__
        __le__ = __gt__ = __ge__ = __lt__

else:
    Expr = sympy.Expr


@lru_cache(maxsize=4096)
def symbol(name: str) -> Expr:
    return sympy.Symbol(name, real=True)


class Opaque(sympy.Symbol):
    """A symbol that stands for a subtree into which algebra does not look: `x[i]`, `E[X^2]`, `P(A | B)`, `hat(mu)`."""

    __slots__ = ("names", "node")
    node: Node
    names: frozenset[str]


@lru_cache(maxsize=4096)
def opaque(node: Node) -> Expr:
    atom = Opaque(f"{plain(node.shown)}:{hash(node)}" if isinstance(node, tree.Alias) else plain(node), real=True)
    atom.node, atom.names = node, frozenset(names(node))
    return atom


class Aggregate(Expr):
    """`Reduction` in SymPy, with arguments (body, index, low, high). It is far lighter than `sympy.Sum`."""

    op: str
    is_commutative = True
    is_number = False

    @property
    def body(self) -> Expr:
        return self.args[0]

    @property
    def index(self) -> Expr:
        return self.args[1]

    @property
    def size(self) -> Expr:
        return sum_of(self.args[3], opposite_of(self.args[2]), sympy.S.One)

    def of(self, body: Expr) -> Aggregate:
        return self.taking(self.op, body)

    def taking(self, op: str, body: Expr) -> Aggregate:
        """Another aggregate over the same indices."""
        return _aggregate(op, body, *self.args[1:])

    @property
    def free_symbols(self) -> set[Expr]:
        return set(symbols_of(self))

    def has(self, *patterns: Any) -> bool:
        """SymPy folds what has cases into the condition that holds it, as if all the terms took the same case."""
        return patterns != (sympy.Piecewise,) and bool(sympy.Basic.has(self, *patterns))

    def _xreplace(self, rule: Mapping[Expr, Expr]) -> tuple[Expr, bool]:
        """A value for a variable is not for the index that shares its letter, as in p(t)/Σₜ p(t)."""
        if self.index in rule and not any(isinstance(old, Opaque) and varies_with(old, self.index) for old in rule):
            rule = {old: new for old, new in rule.items() if old != self.index}
        return sympy.Basic._xreplace(self, rule)

    def _eval_is_real(self) -> bool:
        return True

    def _eval_derivative(self, variable: Expr) -> Expr | None:
        if self.op in ("sum", "mean"):
            return self.of(self.body.diff(variable))
        if self.op == "prod":
            return self * self.taking("sum", self.body.diff(variable) / self.body)
        return None


AGGREGATES: dict[str, type[Aggregate]] = {
    op: type(f"Sample{op.title()}", (Aggregate,), {"op": op}) for op in ("sum", "prod", "mean", "median", "min", "max")
}


@lru_cache(maxsize=4096, typed=True)
def _aggregate(op: str, *args: Expr) -> Aggregate:
    return AGGREGATES[op](*args)


def varies_with(atom: Expr, index: Expr) -> bool:
    """Whether a symbol is the index, or an element such as `x[i]` that moves with it."""
    return atom == index or (isinstance(atom, Opaque) and index.name in atom.names)


@lru_cache(maxsize=16384)
def symbols_of(expr: Expr) -> frozenset[Expr]:
    """`free_symbols`, remembered."""
    if expr.is_Symbol:
        return frozenset((expr,))
    if isinstance(expr, Aggregate):
        inside = (atom for atom in symbols_of(expr.body) if not varies_with(atom, expr.index))
        return frozenset(inside) | symbols_of(expr.args[2]) | symbols_of(expr.args[3])
    return united(map(symbols_of, expr.args))


@lru_cache(maxsize=16384)
def names_in(expr: Expr) -> frozenset[str]:
    """Samples included, also where they are summed over."""
    if expr.is_Symbol:
        return expr.names if isinstance(expr, Opaque) else frozenset((expr.name,))
    return united(map(names_in, expr.args))


def moves(expr: Expr, index: Expr) -> bool:
    """Whether an expression changes as the index runs."""
    return any(varies_with(atom, index) for atom in symbols_of(expr))


def at_index(expr: Expr, index: Expr, place: Expr) -> Expr:
    """`expr` with its free index set to `place`, a symbol or a whole number: x[i]^2 becomes x[1]^2."""
    if not moves(expr, index):
        return expr
    if isinstance(expr, Opaque):
        written = tree.Name(place.name) if place.is_Symbol else tree.node(int(place))
        return opaque(substitute(expr.node, {tree.Name(index.name): written}))
    return place if expr == index else expr.func(*(at_index(arg, index, place) for arg in expr.args))


def _power(base: Expr, exponent: Expr) -> Expr:
    require_digits(base.as_coeff_Mul()[0], exponent)
    return raised_to(base, exponent)


def _growing(function: Callable[..., Expr]) -> Callable[..., Expr]:
    def guarded(*args: Expr) -> Expr:
        if all(arg.is_Rational for arg in args):
            count = abs(args[-1]) if len(args) == 1 else min(abs(args[1]), abs(args[0] - args[1]))
            LIMITS.require(
                "digits", int(count) * math.log10(1 + int(abs(args[0]))) / 2, "A factorial has too many digits"
            )
        return function(*args)

    return guarded


FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "exp": exp_of,
    "log": ln_of,
    **{name: getattr(sympy, name) for name in ("sign", "floor", "erf", "LambertW")},
    **{name: getattr(sympy, name) for name in ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh")},
    **{name: _growing(getattr(sympy, name)) for name in ("gamma", "factorial", "binomial")},
    "sqrt": lambda radicand: raised_to(radicand, sympy.S.Half),
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "mod": lambda *args: sympy.Mod(*args, evaluate=all(arg.is_number for arg in args)),
    "digamma": _growing(lambda z: sympy.polygamma(0, z)),
    "trigamma": _growing(lambda z: sympy.polygamma(1, z)),
    "Phi": lambda z: (1 + sympy.erf(z / sympy.sqrt(2))) / 2,
    "min": lambda *args: sympy.Min(*args, evaluate=all(arg.is_number for arg in args)),
    "max": lambda *args: sympy.Max(*args, evaluate=all(arg.is_number for arg in args)),
    "indicator": lambda condition: sympy.Piecewise((1, condition), (0, True)),
    "integer": lambda value: sympy.Eq(sympy.Mod(value, 1, evaluate=False), 0, evaluate=False),
}
RELATIONS = {"=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge}
_CONNECTIVES = {"and": sympy.And, "or": sympy.Or, "not": sympy.Not}
_CONSTANTS = {"pi": sympy.pi, "oo": sympy.oo}


_REPLACEABLE = (tree.Name, tree.Pow, tree.Indexed, tree.Alias, tree.Choice)


def to_sympy(node: Node, atoms: Mapping[Node, Expr] | None = None) -> Expr:
    """`atoms` says what stands for particular names and powers, such as one symbol for the whole of `sigma^2`."""
    if atoms and isinstance(node, _REPLACEABLE) and node in atoms:
        return atoms[node]
    convert = partial(to_sympy, atoms=atoms) if atoms else to_sympy
    match node:
        case tree.Name(name):
            return _CONSTANTS.get(name) or symbol(name)
        case tree.Num(value):
            return sympy.Rational(value.numerator, value.denominator)
        case tree.Add(terms):
            return sum_of(*map(convert, terms))
        case tree.Mul(factors):
            return product_of(*map(convert, factors))
        case tree.Neg(operand):
            return opposite_of(convert(operand))
        case tree.Div(top, bottom):
            return quotient_of(convert(top), convert(bottom))
        case tree.Pow(base, exponent):
            return _power(convert(base), convert(exponent))
        case tree.Alias(_, meaning):
            return convert(meaning)
        case tree.Call("cdf"):
            return _distribution_function(node, convert)
        case tree.Call(name, args) if name in FUNCTIONS:
            return FUNCTIONS[name](*map(convert, args))
        case tree.Reduction(op, body, tree.IndexRange(index, low, high)) if op in AGGREGATES:
            return _aggregate(op, convert(body), symbol(index), convert(low), convert(high))
        case tree.Rel((left, right), (op,)) if op in RELATIONS:
            sides = convert(left), convert(right)
            return RELATIONS[op](*sides, evaluate=all(side.is_Rational for side in sides))
        case tree.Rel(_, ops) if set(ops) <= RELATIONS.keys():
            return sympy.And(*map(convert, node.links()))
        case tree.Logic(op, args) if op in _CONNECTIVES:
            return _CONNECTIVES[op](*map(convert, args))
        case tree.Choice(then, condition, otherwise):
            return sympy.Piecewise((convert(then), convert(condition)), (convert(otherwise), True))
        case tree.Derivative() if (slope := _differentiated(node)) is not None:
            return slope.xreplace({to_sympy(part): atom for part, atom in (atoms or {}).items()})
    return opaque(node)


def piecewise(*cases: tuple[Expr, Expr]) -> Expr:
    """The first formula whose condition holds. SymPy's own constructor is slow, as it tries to settle each one."""
    kept: list[tuple[Expr, Expr]] = []
    for value, condition in cases:
        if condition != sympy.false:
            kept.append((value, condition))
        if condition == sympy.true:
            break
    while kept[1:] and kept[-1][1] == sympy.true and kept[-2][0] == kept[-1][0]:
        del kept[-2]
    return sympy.S(kept[0][0]) if kept[0][1] == sympy.true else sympy.Piecewise(*kept, evaluate=False)


def settled(expr: Expr, changes: Mapping[Expr, Expr]) -> Expr:
    """`xreplace`, for putting true or false in place of conditions. The branches that are left out cost nothing."""
    if expr in changes:
        return changes[expr]
    if expr.is_Piecewise:
        cases = []
        for value, condition in expr.args:
            if (test := settled(condition, changes)) != sympy.false:
                cases.append((settled(value, changes), test))
            if test == sympy.true:
                break
        return piecewise(*cases)
    args = () if isinstance(expr, Aggregate) else tuple(settled(arg, changes) for arg in expr.args)
    return applied(expr.func, args) if args and args != expr.args else expr


def indicator(*events: Expr) -> Expr:
    return sympy.Piecewise((1, sympy.And(*map(unfolded, events))), (0, True))


def unfolded(event: Expr) -> Expr:
    """With a comparison of a piecewise formula taken case by case, which SymPy's own way cannot do for a statistic."""
    if isinstance(event, sympy.And | sympy.Or | sympy.Not) and event.has(sympy.Piecewise):
        return event.func(*map(unfolded, event.args))
    if not isinstance(event, Relational) or (choice := next(_choices_in(event), None)) is None:
        return event
    conditions = [each.cond for each in choice.args]
    cases = (
        sympy.And(*map(sympy.Not, conditions[:k]), case, unfolded(event.xreplace({choice: value})))
        for k, (value, case) in enumerate(choice.args)
    )
    return sympy.Or(*cases)


def _choices_in(expr: Expr) -> Iterator[Expr]:
    """The outermost piecewise parts that stand outside every sum."""
    if expr.is_Piecewise:
        yield expr
    elif not isinstance(expr, Aggregate):
        yield from (choice for arg in expr.args for choice in _choices_in(arg))


def _distribution_function(node: tree.Call, convert: Callable[[Node], Expr]) -> Expr:
    from symbayes.algebra.cdf import cdf  # which is built on this module

    law, bound = law_in(node.args[0]), node.args[1]
    if law.written.name == "Normal":
        return convert(as_phi(node))
    if law.written.name == "Categorical":
        masses = enumerate(map(convert, law.parameters.values()), 1)
        return sum_of(*(mass * indicator(convert(tree.relation(bound, ">=", k))) for k, mass in masses))
    return cdf(law.written.name, convert(bound), **{slot: convert(each) for slot, each in law.parameters.items()})


def _differentiated(node: tree.Derivative) -> Expr | None:
    """None at a kink, or where the variable may move something opaque. A law can make E[X] move with any name."""
    from symbayes.algebra.derivatives import NotSmooth, derivative  # which is built on this module

    whole, variable = to_sympy(node.of), to_sympy(node.variable)
    name, power = variable.as_base_exp()
    if type(name) is not sympy.Symbol:
        return None
    if not all(isinstance(atom.node, tree.Indexed) and name.name not in atom.names for atom in whole.atoms(Opaque)):
        return None
    try:
        for _ in range(node.order):
            whole = derivative(whole, name) / (power * name ** (power - 1))
    except NotSmooth:
        return None
    return whole
