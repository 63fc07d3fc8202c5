"""From SymPy back to the tree, as a person would write it: in the problem's order, `1 - θ` and not `-θ + 1`."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm

import sympy

from symbayes.algebra.arithmetic import has_minus, opposite_of, product_of
from symbayes.algebra.bridge import RELATIONS, Aggregate, Expr, Opaque
from symbayes.algebra.cdf import Cdf, is_named_in
from symbayes.errors import SymbayesError
from symbayes.syntax import tree
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    PI,
    Call,
    Div,
    IndexRange,
    Logic,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    call,
)
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import CONSTANTS, names, walk

_RENAMED = {"Abs": "abs", "ceiling": "ceil", "Mod": "mod", "Min": "min", "Max": "max"}
_OPS = {kind: op for op, kind in RELATIONS.items()}
_CONSTANTS = {sympy.pi: PI, sympy.oo: INFINITY, -sympy.oo: Neg(INFINITY), sympy.E: call("exp", 1)}


class NotExpressible(SymbayesError):
    """SymPy produced something that the language has no word for."""


def from_sympy(expr: Expr, order: Sequence[str] = (), last: Sequence[str] = ()) -> Node:
    """With `last`, it reads as a function of those names: T - (T + H) θ."""
    return _arranger(tuple(order), tuple(last)).arrange(sympy.S(expr, strict=True))


@lru_cache(maxsize=16)
def _arranger(order: tuple[str, ...], last: tuple[str, ...]) -> "_Arranger":
    return _Arranger(order, last)


class _Arranger:
    def __init__(self, order: Sequence[str], last: Sequence[str]) -> None:
        self.last = frozenset(last)
        self.place = lru_cache(maxsize=2048)(self._place)
        self.factor_place = lru_cache(maxsize=2048)(self._factor_place)
        self.arrange = lru_cache(maxsize=2048, typed=True)(self._arrange)
        self.places: dict[str, float] = {name: place for place, name in enumerate(order)}
        if "n" not in order[:1]:
            self.places["n"] = 0.5  # a sample's size goes with the sample, which comes first

    def _arrange(self, expr: Expr) -> Node:
        if isinstance(expr, Opaque):
            return expr.node
        if expr.is_Symbol and not isinstance(expr, sympy.Indexed):
            return Name(expr.name)
        if expr.is_Rational:
            return tree.node(expr.p if expr.q == 1 else Fraction(expr.p, expr.q))
        if expr.is_Add:
            return self.fraction(expr) or self.sum(expr.args)
        if expr.is_Mul or expr.is_Pow:
            return self.product(expr)
        if isinstance(expr, Aggregate):
            return self.over(expr.op, *expr.args)
        if isinstance(expr, sympy.Sum | sympy.Product):
            body = expr.func(expr.function, *expr.limits[:-1]) if len(expr.limits) > 1 else expr.function
            return self.over("sum" if isinstance(expr, sympy.Sum) else "prod", body, *expr.limits[-1])
        if isinstance(expr, sympy.Indexed):
            return tree.Indexed(expr.base.name, self.arrange(expr.indices[0]))
        if expr.is_Float:
            return tree.node(Fraction(str(expr)))
        if expr in _CONSTANTS:
            return _CONSTANTS[expr]
        return self.application(expr)

    def application(self, expr: Expr) -> Node:
        kind = type(expr).__name__
        if type(expr) in _OPS:
            return tree.relation(self.arrange(expr.lhs), _OPS[type(expr)], self.arrange(expr.rhs))
        if kind in ("And", "Or", "Not"):
            return Logic(kind.lower(), tuple(sorted(map(self.arrange, expr.args), key=self.place)))
        if isinstance(expr, Cdf):
            downs = (each for each in expr.bound.atoms(sympy.floor) if each.args[0].could_extract_minus_sign())
            bound = expr.bound.xreplace({each: -sympy.ceiling(-each.args[0]) for each in downs})
            slots = zip(expr.law.parameters, map(self.arrange, expr.args), strict=False)
            given = (tree.Keyword(slot, each) if is_named_in(expr, slot) else each for slot, each in slots)
            return call("cdf", Call(expr.law.written.name, tuple(given)), self.arrange(bound))
        if kind == "ITE":
            return self.arrange(expr.to_nnf())
        if kind == "Piecewise" and expr.args[-1].cond == sympy.true:
            choice = self.arrange(expr.args[-1].expr)
            for piece, condition in reversed(expr.args[:-1]):
                choice = tree.Choice(self.arrange(piece), self.arrange(condition), choice)
            return choice
        if kind == "polygamma" and expr.args[0] in (0, 1):
            return call(("digamma", "trigamma")[expr.args[0]], self.arrange(expr.args[1]))
        if kind == "loggamma":
            return call("log", call("gamma", self.arrange(expr.args[0])))
        if kind == "erfc":
            return 1 - call("erf", self.arrange(expr.args[0]))
        if kind == "EulerGamma":
            return -call("digamma", 1)
        if expr in (sympy.zoo, sympy.nan):
            raise NotExpressible("The working came to a division by zero or the logarithm of zero, which has no value.")
        name = _RENAMED.get(kind, kind)
        if name not in FUNCTIONS or len(expr.args) > FUNCTIONS[name][1]:
            raise NotExpressible("The working came to a formula that symbayes has no notation for.")
        args = [self.arrange(arg) for arg in expr.args]
        return Call(name, tuple(sorted(args, key=self.place) if name in ("min", "max") else args))

    def over(self, op: str, body: Expr, index: Expr, low: Expr, high: Expr) -> Node:
        return Reduction(op, self.arrange(body), IndexRange(index.name, self.arrange(low), self.arrange(high)))

    def _place(self, node: Node) -> tuple[float, ...]:
        """Earlier names first, and bare numbers last."""
        last = len(self.places)
        return tuple(sorted(self.places.get(name, last) for name in _letters(node))) or (last + 1,)

    def fraction(self, expr: Expr) -> Node | None:
        """SymPy spreads (a + b)/2 over its terms; this gathers it again."""
        if (denominators := {term.as_coeff_Mul(rational=True)[0].q for term in expr.args}) == {1}:
            return None
        parts = (part for term in expr.args for part in sympy.Mul.make_args(term))
        if len(expr.args) > 2 and expr.as_coeff_Add()[0].is_Integer:
            denominators = {term.as_coeff_Mul(rational=True)[0].q for term in expr.args if not term.is_Integer}
        if expr.as_coeff_Add(rational=True)[0].q > 1 and gcd(*denominators) > 1 and all(map(_is_monomial, expr.args)):
            denominators = {lcm(*denominators)}  # (k + 2)/24, whose terms it has cancelled each on its own
        if len(denominators) > 1 or 1 in denominators or any(part.is_Pow and part.exp.is_negative for part in parts):
            return None
        if all(map(has_minus, expr.args)):
            return None
        (shared,) = denominators
        return Div(self.sum([product_of(term, sympy.Integer(shared)) for term in expr.args]), tree.node(shared))

    def sum(self, terms: Sequence[Expr]) -> Node:
        roots = [term for term in terms if any(map(_is_root, term.args if term.is_Mul else (term,)))]
        arranged = sorted((self.arrange(term) for term in terms if term not in roots), key=self.place)
        if all(map(_is_bare, terms)):
            arranged.sort(key=lambda term: (not names(term), isinstance(term, Neg)))
        elif len(terms) == 3 and _has_complement(terms):
            arranged.sort(key=lambda term: (term != ONE, not isinstance(term, Neg)))
        arranged += sorted(map(self.arrange, roots), key=self.place)
        if self.last:
            arranged.sort(key=lambda term: not self.last.isdisjoint(names(term)))
        lead = next((term for term in arranged if not isinstance(term, Neg)), arranged[0])
        arranged.remove(lead)
        return tree.add((lead, *arranged))

    def product(self, expr: Expr) -> Node:
        first, *others = parts = sympy.Mul.make_args(expr)
        scale, parts = (first, tuple(others)) if first.is_Rational else (sympy.S.One, parts)
        scale, parts = _higher_roots_joined(*_roots_joined(scale, parts))
        above, below = ([tree.node(number)] if number != 1 else [] for number in (abs(scale.p), scale.q))
        for factor in parts:
            if not factor.is_Pow:
                above.append(self.arrange(factor))
            elif all(map(has_minus, sympy.Add.make_args(factor.exp))):
                below.append(self.power(factor.base, opposite_of(factor.exp)))
            else:
                above.append(self.power(factor.base, factor.exp))
        quotient = self.in_order(above) / self.in_order(below) if below else self.in_order(above)
        return -quotient if scale.p < 0 else quotient

    def in_order(self, factors: list[Node]) -> Node:
        return tree.multiply(sorted(factors, key=self.factor_place) if factors[1:] else factors)

    def power(self, base: Expr, exponent: Expr) -> Node:
        if exponent is sympy.S.Half:
            return call("sqrt", self.arrange(base))
        below = self.arrange(base)
        if isinstance(below, Pow) and isinstance(below.exponent, Num) and exponent.is_Integer:
            return Pow(below.base, Num(below.exponent.value * int(exponent)))
        return below ** self.arrange(exponent)

    def _factor_place(self, factor: Node) -> tuple[float, ...]:
        """Numbers, symbols, brackets, functions, then sums, whose reach to the right would otherwise be unclear."""
        base = factor.base if isinstance(factor, Pow) else factor
        if not names(base) and not isinstance(base, Call):
            return (0, isinstance(base, Name))
        match base:
            case Name(name):
                return (1, name != "n", *self.place(base))
            case tree.Add() | Call("sqrt") if _is_of_size(factor):
                return (1, 0.5, *self.place(base))
            case Call("sign"):
                return (3.5, *self.place(base))
            case Reduction("sum" | "prod"):
                return (5, *self.place(base))
            case tree.Add():
                return (0.5 if self.last and self.last.isdisjoint(names(base)) else 3, *self.place(base))
            case Call():
                return (4, *self.place(base))
        return (2, *self.place(base))


def _is_bare(term: Expr) -> bool:
    """A number, or a name or a statistic with at most a sign. Of these, what is added comes first: b + m - k - 1."""
    scale, rest = term.as_coeff_Mul()
    return rest is sympy.S.One or ((rest.is_Symbol or isinstance(rest, Aggregate)) and abs(scale) is sympy.S.One)


def _is_monomial(term: Expr) -> bool:
    powers = (each.as_base_exp() for each in sympy.Mul.make_args(term) if not each.is_Rational)
    return all((base.is_Symbol or isinstance(base, Aggregate)) and power.is_Integer for base, power in powers)


def _has_complement(terms: Sequence[Expr]) -> bool:
    """1 - p is kept together, beside a multiple of p: 1 - p + p e^t."""
    chances = [-term for term in terms if (-term).is_Symbol]
    return 1 in terms and any(p in term.args for p in chances for term in terms if term.is_Mul and term != -p)


def _is_of_size(factor: Node) -> bool:
    """n - 1 and √n are coefficients, as in (n - 1) σ²/n."""
    base, exponent = (factor.base, factor.exponent) if isinstance(factor, Pow) else (factor, ONE)
    is_flat = not any(isinstance(part, Pow | Reduction) for part in walk(base))
    return is_flat and names(base) == ("n",) and not names(exponent)


def _is_root(factor: Expr) -> bool:
    """The part of an equation's solution that is written last."""
    base, power = factor.as_base_exp()
    is_long = base.is_Add or (isinstance(base, Opaque) and isinstance(base.node, tree.Alias))
    return isinstance(factor, sympy.LambertW) or (power is sympy.S.Half and is_long)


def _roots_joined(scale: Expr, parts: tuple[Expr, ...]) -> tuple[Expr, tuple[Expr, ...]]:
    """SymPy spreads a square root over its factors and writes 1/√2 as √2/2; this gives back 1/√(2πv) and √(S/2)."""
    roots = [part for part in parts if part.is_Pow and part.exp.is_Rational and (abs(part.exp.p), part.exp.q) == (1, 2)]
    if not any(root.base.is_number for root in roots):
        return scale, parts
    radicands = []
    for root in roots:
        below = root.base.is_Integer and scale.q % root.base == 0
        scale *= root.base if below else 1
        radicands.append(root.base ** (-1 if below or root.exp < 0 else 1))
    turn = -1 if product_of(*radicands).as_numer_denom()[0] == 1 else 1
    joined = sympy.Pow(product_of(*radicands) ** turn, turn * sympy.S.Half, evaluate=False)
    return scale, (*(part for part in parts if part not in roots), joined)


def _higher_roots_joined(scale: Expr, parts: tuple[Expr, ...]) -> tuple[Expr, tuple[Expr, ...]]:
    """(V/(2π))^(1/3) for 2^(2/3) V^(1/3)/(2 π^(1/3))."""
    roots = [part for part in parts if part.is_Pow and part.exp.is_Rational and part.exp.q > 2]
    if len({root.exp.q for root in roots}) != 1 or sum(not root.base.is_number for root in roots) not in (0, 1):
        return scale, parts
    if not roots[1:] or any(
        not root.base.is_number and abs(root.exp.p) != 1 for root in roots
    ):  # its sign would be lost
        return scale, parts
    order = roots[0].exp.q
    radicand = product_of(*(root.base**root.exp.p for root in roots), sympy.Rational(1, scale.q**order))
    joined = sympy.Pow(radicand, sympy.Rational(1, order), evaluate=False)
    return sympy.Integer(scale.p), (*(part for part in parts if part not in roots), joined)


@lru_cache(maxsize=4096)
def _letters(node: Node) -> frozenset[str]:
    """The names that a reader sees, which leaves out a sum's limits."""
    match node:
        case Name(name):
            return frozenset((name,)) - CONSTANTS
        case Reduction(_, body, _):
            return _letters(body)
        case tree.Indexed(base, index):
            return _letters(index) | {base}
    return frozenset().union(*map(_letters, node.children()))
