"""Limits as n grows, by asymptotic expansions whose remainders are carried along.

A term is a coefficient times a size such as 1/√n, ln n or 2ⁿ, and a size is kept as its logarithm, its *order*. Each
step knows what it leaves out, and asks the facts for each sign that it needs, so a limit is either right or declined.
A coefficient may hold random symbols. The expansion then holds uniformly near almost every value of those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from itertools import pairwise, product
from typing import NamedTuple, TypeVar

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Aggregate, Expr, Opaque, symbols_of
from symbayes.algebra.factoring import factored, is_zero
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.logarithms import absolute, log_in_primes, log_of, power_of
from symbayes.algebra.signs import Fact, Facts, holds, sign, strict_sign
from symbayes.syntax.printing import plain

T = TypeVar("T")

# n, ln n, ln ln n and ln ln ln n. An order is a sum of multiples of their products: LOG/2 is that of √n.
SCALE = N, LOG, _LOG2, _LOG3 = tuple(sympy.Dummy(f"scale{k}", positive=True) for k in range(4))
_DEPTHS = (1, 2, 3, 4, 6)  # terms of each Taylor series
_ENTIRE = (sympy.sin, sympy.cos, sympy.atan, sympy.erf, sympy.sinh, sympy.cosh, sympy.tanh)


class Undetermined(Unworkable):
    """What the expansion leaves out is too large to settle the question."""


class Term(NamedTuple):
    coefficient: Expr
    order: Expr


@dataclass(frozen=True, slots=True)
class Expansion:
    terms: dict[Expr, Expr] = field(default_factory=dict)  # the coefficient of each order
    errors: frozenset[Expr] = frozenset()  # what is left out is of smaller order than one of these


def small() -> Expr:
    """A new symbol for some quantity that tends to 0."""
    return sympy.Dummy("small", real=True)


def bounded() -> Expr:
    """A new symbol for some quantity that stays bounded."""
    return sympy.Dummy("bounded", real=True)


_REMAINDERS = {"small": Expansion({}, frozenset([ZERO])), "bounded": Expansion({}, frozenset([_LOG3]))}


@lru_cache(maxsize=4096)
def multiples_in(order: Expr) -> dict[Expr, Expr]:
    """The multiple of each product of the scale in an order."""
    found: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(sympy.expand_mul(order)):
        multiple, core = term.as_independent(*SCALE, as_Add=False)
        found[core] = found.get(core, ZERO) + multiple
    return {core: factored(multiple) for core, multiple in found.items() if not is_zero(multiple)}


def _normal(order: Expr) -> Expr:
    return sum_of(*(multiple * core for core, multiple in multiples_in(order).items()))


def _order_of(core: Expr) -> Expr:
    powers = core.as_powers_dict()
    if _LOG3 in powers:
        raise Unworkable("its logarithms are nested too deeply")
    return _normal(sum_of(*(powers.get(each, ZERO) * above for each, above in pairwise(SCALE))))


def _size(order: Expr) -> Expr:
    parts = dict(multiples_in(order))
    powers = [below ** parts.pop(each, ZERO) for below, each in pairwise(SCALE)]
    return product_of(*powers, *(sympy.exp(multiple * core) for core, multiple in parts.items()))


class Expander:
    """Expands formulas in `n`. `needs` gathers the conditions on the constants that it has had to take."""

    def __init__(self, n: Expr, facts: Facts, continuous: Iterable[Expr] = (), discrete: Iterable[Expr] = ()) -> None:
        self.n, self.facts, self.depth = n, facts, 1
        self.continuous = tuple(continuous)  # independent, and each with a density
        self.random = frozenset((*self.continuous, *discrete))
        self.needs: list[Fact] = []
        self.generic: set[Expr] = set()  # the random symbols that were taken to miss any one value

    def limit(self, expr: Expr) -> Term:
        """The limit, with the order 0; or else the leading term of a formula that grows without bound."""
        return self._deepening(expr, self._limit)

    def finite(self, expr: Expr) -> Expr:
        found = self.limit(expr)
        if found.order != 0:
            raise Unworkable("a part of it grows without bound")
        return found.coefficient

    def leading(self, expr: Expr) -> Term:
        """The term to which the formula is asymptotically equal."""
        return self._deepening(expr, self._leading)

    def size(self, order: Expr) -> Expr:
        """In n."""
        logs = [reduce(lambda inner, _: sympy.log(inner), range(k), self.n) for k in range(len(SCALE))]
        return _size(order).xreplace(dict(zip(SCALE, logs, strict=True)))

    def growth(self, order: Expr) -> int | None:
        """1 if that size tends to infinity, -1 if it tends to 0, 0 for a constant, and None if that is not known."""
        if not (parts := multiples_in(order)):
            return 0
        top = (
            self._greatest({_order_of(core) if core != _LOG3 else ZERO: core for core in parts})
            if len(parts) > 1
            else None
        )
        if top is None and len(parts) > 1:
            return None
        return strict_sign(parts[next(iter(parts)) if top is None else top], self.facts) or None

    def _greatest(self, by_order: dict[Expr, T]) -> T | None:
        def is_top(order: Expr) -> bool:
            return all(other == order or self.growth(order - other) == 1 for other in by_order)

        return next((each for order, each in by_order.items() if is_top(order)), None)

    def _deepening(self, expr: Expr, read: Callable[[Expansion], Term]) -> Term:
        before, known = None, (self.facts, [*self.needs], {*self.generic})
        for self.depth in _DEPTHS:
            self.facts, self.needs, self.generic = known[0], [*known[1]], {*known[2]}
            with suppress(Undetermined):
                found = self.of(expr)
                if found.errors == before and self.depth > 3:
                    break
                before = found.errors
                return read(found)
        raise Undetermined("it oscillates, or its parts are not known closely enough")

    def _limit(self, found: Expansion) -> Term:
        self._away_from_edges(found)
        growths = {order: self.growth(order) for order in found.terms}
        if 1 in growths.values():
            return self._leading(found)
        if None in growths.values():
            size = self.size(next(order for order, each in growths.items() if each is None))
            raise Unworkable(f"it depends on the constants whether {plain(from_sympy(size))} grows")
        if any(self.growth(error) not in (0, -1) for error in found.errors):
            raise Undetermined
        return Term(tidy(found.terms.get(ZERO, ZERO), self.facts), ZERO)

    def _away_from_edges(self, found: Expansion) -> None:
        """pⁿ tends to 0 for 0 <= p <= 1, but for the one value that is made a condition."""
        for order in (*found.terms, *found.errors):
            if self.growth(order) is None and len(parts := multiples_in(order)) == 1:
                (multiple,) = parts.values()
                if sign(multiple, self.facts).side:
                    self.require_nonzero(multiple.args[0] - 1 if isinstance(multiple, sympy.log) else multiple)

    def _leading(self, found: Expansion) -> Term:
        self._away_from_edges(found)
        if not found.terms and not found.errors:
            raise Unworkable("a part of it that must not vanish is 0")
        top = self._greatest({order: Term(each, order) for order, each in found.terms.items()})
        if top is None and found.terms:
            raise Unworkable("it depends on the constants which of its terms is the largest")
        if top is None or any(self.growth(top.order - error) not in (0, 1) for error in found.errors):
            raise Undetermined
        self.require_nonzero(coefficient := tidy(top.coefficient, self.facts))
        return Term(coefficient, top.order)

    def require(self, expr: Expr, op: str) -> None:
        verdict = holds(fact := Fact(expr, op), self.facts)
        if verdict is False or (not verdict and (symbols_of(expr) & self.random or _seems_zero(expr))):
            raise Unworkable("a part of it tends to a point at which the formula is not smooth")
        if not verdict:
            self.needs.append(fact)
            self.facts = self.facts.plus([fact])

    def require_nonzero(self, expr: Expr, patience: int = 4) -> None:
        """A random formula is almost surely not 0 if its derivative in some continuous variable is so."""
        self.generic |= symbols_of(expr) & self.random
        if sign(expr, self.facts).nonzero:
            return
        moving = [each for each in self.continuous if expr.has(each)]
        if expr.is_Mul or expr.is_Pow or isinstance(expr, sympy.Abs | sympy.sign):
            for each in expr.args if expr.is_Mul else expr.args[:1]:
                self.require_nonzero(each, patience)
        elif moving and patience and not expr.has(sympy.DiracDelta, sympy.Derivative, sympy.Piecewise):
            self.require_nonzero(factored(expr.diff(moving[-1])), patience - 1)
        else:
            side = sign(expr, self.facts).side
            self.require(*((side * expr, ">") if side else (expr, "!=")))

    def _require_positive(self, expr: Expr) -> None:
        """Of what is known not to be 0."""
        if not sign(expr, self.facts).nonnegative:
            self.require(expr, ">")

    def of(self, expr: Expr) -> Expansion:
        if expr == self.n:
            return Expansion({LOG: ONE})
        if not self._moves(expr):
            return self._tidied([Term(expr, ZERO)])
        if expr.is_Dummy:
            return _REMAINDERS[expr.name]
        if expr.is_Add:
            return self._sum(map(self.of, expr.args))
        if expr.is_Mul:
            return reduce(self._product, map(self.of, expr.args))
        if expr.is_Pow and not self._moves(expr.exp):
            return self._power(self.of(expr.base), expr.exp, sign(expr.base, self.facts).nonnegative)
        if expr.is_Pow and sign(expr.base, self.facts).negative and not self._moves(expr.base):
            return self.of(bounded() * (-expr.base) ** expr.exp)
        if expr.is_Pow:
            return self._exp(self._product(self.of(expr.exp), self._log(self.of(expr.base))))
        if expr.is_Piecewise:
            return self._cases(expr)
        if isinstance(expr, Opaque | Aggregate):
            raise Unworkable("a part of it has no closed form in the sample size")
        return self._function(expr)

    def _moves(self, expr: Expr) -> bool:
        return any(
            each == self.n
            or (each.is_Dummy and each.name in _REMAINDERS)
            or (isinstance(each, Opaque) and self.n.name in each.names)
            for each in symbols_of(expr)
        )

    def _tidied(self, terms: Iterable[Term], errors: Iterable[Expr] = ()) -> Expansion:
        left_out = set(map(_normal, errors))
        gathered: dict[Expr, Expr] = {}

        def is_swamped(order: Expr) -> bool:
            return any(self.growth(order - error) == -1 for error in left_out)

        for coefficient, order in terms:
            gathered[_normal(order)] = gathered.get(_normal(order), ZERO) + coefficient
        kept = {order: self._plain(each) for order, each in gathered.items() if not is_swamped(order)}
        return Expansion(
            {order: each for order, each in kept.items() if each != 0},
            frozenset(each for each in left_out if not is_swamped(each)),
        )

    def _plain(self, coefficient: Expr) -> Expr:
        if not coefficient.is_Add:
            return coefficient
        split = coefficient.replace(sympy.log, self._split_log)
        return ZERO if is_zero(split) else tidy(split, self.facts)

    def _split_log(self, inside: Expr) -> Expr:
        return log_in_primes(inside) if inside.is_Rational else log_of(inside, self.facts)

    def _sum(self, parts: Iterable[Expansion]) -> Expansion:
        parts = list(parts)
        terms = (Term(each, order) for part in parts for order, each in part.terms.items())
        return self._tidied(terms, (error for part in parts for error in part.errors))

    def _product(self, first: Expansion, second: Expansion) -> Expansion:
        terms = (Term(a * b, u + v) for (u, a), (v, b) in product(first.terms.items(), second.terms.items()))
        pairs = (*product(first.errors, (*second.terms, *second.errors)), *product(first.terms, second.errors))
        return self._tidied(terms, (u + v for u, v in pairs))

    def _scaled(self, found: Expansion, coefficient: Expr, order: Expr = ZERO) -> Expansion:
        return self._product(found, Expansion({order: coefficient}))

    def _taylor(self, function: Callable[[Expr], Expr], point: Expr, step: Expansion) -> Expansion:
        """Of a function that is smooth at the point, for a step that tends to 0."""
        x, power = sympy.Dummy(real=True), Expansion({ZERO: ONE})
        slope, parts = function(x), [self._tidied([Term(function(point), ZERO)])]
        for k in range(1, self.depth + 1) if step.terms or step.errors else ():
            slope, power = slope.diff(x) / k, self._product(power, step)
            parts.append(self._scaled(power, slope.xreplace({x: point})))
        left_out = frozenset(self.depth * order for order in (*step.terms, *step.errors))
        return self._sum([*parts, Expansion({}, left_out)])

    def _relative(self, found: Expansion) -> tuple[Term, Expansion]:
        """The leading term, and u such that the whole is that times 1 + u."""
        top = self._leading(found)
        rest = Expansion({order: each for order, each in found.terms.items() if order != top.order}, found.errors)
        return top, self._scaled(rest, 1 / top.coefficient, -top.order)

    def _power(self, base: Expansion, exponent: Expr, is_nonnegative: bool) -> Expansion:
        if exponent.is_Integer and 0 < exponent <= 4:
            return reduce(self._product, [base] * int(exponent))
        if not base.terms and (exponent.is_Integer or is_nonnegative) and sign(exponent, self.facts).positive:
            return self._tidied([], (exponent * error for error in base.errors))
        (coefficient, order), rest = self._relative(base)
        if not exponent.is_Integer:
            self._require_positive(coefficient)
        raised = coefficient**exponent if exponent.is_Integer else power_of(coefficient, exponent, self.facts)
        return self._scaled(self._taylor(lambda x: x**exponent, ONE, rest), raised, exponent * order)

    def _log(self, found: Expansion) -> Expansion:
        (coefficient, order), rest = self._relative(found)
        self._require_positive(coefficient)
        large = (Term(multiple, _order_of(core)) for core, multiple in multiples_in(order).items())
        whole = self._tidied([*large, Term(self._split_log(coefficient), ZERO)])
        return self._sum([whole, self._taylor(sympy.log, ONE, rest)])

    def _apart(self, found: Expansion) -> tuple[dict[Expr, Expr], Expr, Expansion]:
        """The terms that grow, the constant, and what tends to 0."""
        growths = {order: self.growth(order) for order in found.terms}
        if None in growths.values():
            raise Unworkable("it depends on the constants which of its terms grow")
        if any(self.growth(error) not in (0, -1) for error in found.errors):
            raise Undetermined
        large, rest = ({order: found.terms[order] for order in growths if growths[order] == way} for way in (1, -1))
        return large, found.terms.get(ZERO, ZERO), Expansion(rest, found.errors)

    def _exp(self, found: Expansion) -> Expansion:
        try:
            large, constant, rest = self._apart(found)
        except Undetermined:
            top = self._leading(found)
            if self.growth(top.order) != 1 or not sign(top.coefficient, self.facts).negative or self.depth < 4:
                raise
            return self._tidied([], [self._exponent({top.order: top.coefficient / 2})])
        return self._scaled(self._taylor(sympy.exp, ZERO, rest), sympy.exp(constant), self._exponent(large))

    def _exponent(self, large: dict[Expr, Expr]) -> Expr:
        if any(
            multiples_in(order).keys() - {*SCALE[1:]} or symbols_of(each) & self.random for order, each in large.items()
        ):
            raise Unworkable("an exponent in it grows at random, or too fast")
        return sum_of(*(each * _size(order) for order, each in large.items()))

    def _function(self, expr: Expr) -> Expansion:
        inside, name = expr.args[-1], type(expr).__name__
        match name:
            case "exp" | "log":
                return (self._exp if name == "exp" else self._log)(self.of(inside))
            case "factorial":
                return self.of(sympy.gamma(inside + 1))
            case "binomial":
                top = expr.args[0]
                return self.of(sympy.gamma(top + 1) / (sympy.gamma(inside + 1) * sympy.gamma(top - inside + 1)))
            case "Max" | "Min":
                first, way = expr.func(*expr.args[:-1], evaluate=False), 1 if name == "Max" else -1
                return self.of((first + inside + way * sympy.Abs(first - inside, evaluate=False)) / 2)
            case "Abs":
                return self._absolute(self.of(inside))
            case "sign":
                return Expansion({ZERO: sympy.sign(self._leading(self.of(inside)).coefficient)})
            case "floor" | "ceiling":
                return self.of(inside + bounded())
        if len(expr.args) > 1 + (name == "polygamma") or not isinstance(expr, (*_ENTIRE, sympy.gamma, sympy.polygamma)):
            raise Unworkable(f"symbayes cannot expand {name}")
        found = self.of(inside)
        if any(self.growth(order) == 1 for order in found.terms):
            return self._at_infinity(expr, self._leading(found))
        _, constant, rest = self._apart(found)
        if not isinstance(expr, _ENTIRE):
            self.require(constant, ">")
        return self._taylor(lambda x: expr.func(*expr.args[:-1], x), constant, rest)

    def _at_infinity(self, expr: Expr, top: Term) -> Expansion:
        z, way = expr.args[-1], sign(top.coefficient, self.facts).side or sympy.sign(top.coefficient)
        match type(expr).__name__:
            case "sin" | "cos":
                return _REMAINDERS["bounded"]
            case "atan":
                return self.of(way * sympy.pi / 2 - sympy.atan(1 / z))
            case "erf":
                return self.of(way + small() / z ** (2 * self.depth))
            case "sinh" | "cosh" | "tanh":
                return self.of(expr.rewrite(sympy.exp))
        self._require_positive(top.coefficient)
        x = sympy.Dummy(positive=True)
        ks = range(1, self.depth // 2 + 2)
        stirling = (x - ONE / 2) * sympy.log(x) - x + sympy.log(2 * sympy.pi) / 2
        stirling += sum_of(*(sympy.bernoulli(2 * k) / (2 * k * (2 * k - 1) * x ** (2 * k - 1)) for k in ks))
        stirling += small() / x ** (2 * ks[-1])
        if isinstance(expr, sympy.gamma):
            return self._exp(self.of(stirling.xreplace({x: z})))
        return self.of(stirling.diff(x, int(expr.args[0]) + 1).xreplace({x: z}))

    def _absolute(self, found: Expansion) -> Expansion:
        if not found.terms:
            return found
        if self.depth == 1 and all(self.growth(each) in (0, -1) for each in (*found.terms, *found.errors)):
            # Its value at the limit needs no condition, and is often enough.
            return self._tidied([Term(absolute(found.terms.get(ZERO, ZERO), self.facts), ZERO)], [ZERO])
        (coefficient, order), rest = self._relative(found)
        return self._scaled(self._sum([Expansion({ZERO: ONE}), rest]), absolute(coefficient, self.facts), order)

    def _cases(self, expr: Expr) -> Expansion:
        cases = [(piece, self.eventually(condition)) for piece, condition in expr.args]
        chosen = sympy.Piecewise(*cases)
        if chosen.is_Piecewise and self._moves(chosen):
            raise Unworkable("it is not known which of its cases holds for a large n")
        return self.of(chosen)

    def eventually(self, condition: Expr) -> Expr:
        """What a condition comes to for a large n. A comparison goes by the sign of its leading term."""
        if not self._moves(condition):
            return condition
        if not condition.is_Relational:
            return condition.func(*map(self.eventually, condition.args))
        gap = self.of(condition.lhs - condition.rhs)
        if {*gap.terms} <= {ZERO} and not gap.errors:
            return condition.func(gap.terms.get(ZERO, ZERO), 0)
        coefficient = self._leading(gap).coefficient
        side = 1 if condition.rel_op in ("==", "!=") else sign(coefficient, self.facts).side
        return condition.func(sympy.S(side) if side else coefficient, 0)


def _seems_zero(expr: Expr) -> bool:
    """A formula that vanishes without showing it must not pass for one that may be taken as nonzero."""
    values = {each: sympy.Rational(3 + 2 * k, 17 + 5 * k) for k, each in enumerate(sorted(symbols_of(expr), key=str))}
    number = expr.xreplace(values).evalf(30, chop=1e-25)
    return bool(number == 0)
