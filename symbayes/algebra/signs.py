"""The sign of an expression under facts. It is sound where the expression is defined, and may be undecided.

facts = Facts.of(model.facts(), problem.scope.samples.values())
sign(T + a - 1, facts).positive      # and .because, the relations that it rests on
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce

import sympy

from symbayes.algebra.factoring import factors
from symbayes.algebra.inequalities import Form, Row, possible_signs
from symbayes.notation import tree
from symbayes.notation.bridge import Aggregate, Expr, Opaque, moves, symbol, to_sympy
from symbayes.notation.tree import Node
from symbayes.notation.walk import literal


@dataclass(frozen=True, slots=True)
class Sign:
    possible: frozenset[int]  # among -1, 0 and 1
    because: frozenset[Node] = frozenset()

    @property
    def positive(self) -> bool:
        return self.possible == {1}

    @property
    def negative(self) -> bool:
        return self.possible == {-1}

    @property
    def zero(self) -> bool:
        return self.possible == {0}

    @property
    def nonnegative(self) -> bool:
        return -1 not in self.possible

    @property
    def nonpositive(self) -> bool:
        return 1 not in self.possible

    @property
    def nonzero(self) -> bool:
        return 0 not in self.possible

    @property
    def side(self) -> int:
        """1 if never negative, -1 if never positive, and 0 if undecided."""
        return 1 if self.nonnegative else -1 if self.nonpositive else 0

    @property
    def decided(self) -> bool:
        return len(self.possible) == 1

    def __mul__(self, other: Sign) -> Sign:
        return Sign(frozenset(a * b for a in self.possible for b in other.possible), self.because | other.because)

    def __add__(self, other: Sign) -> Sign:
        mixed = any(a * b < 0 for a in self.possible for b in other.possible)
        found = frozenset(a or b for a in self.possible for b in other.possible)
        return ANY if mixed else Sign(found, self.because | other.because)

    def __and__(self, other: Sign) -> Sign:
        """Both are true. Facts that contradict each other prove nothing."""
        if self.possible <= other.possible:
            return self
        both = self.possible & other.possible
        return Sign(both, self.because | other.because) if both else ANY


ANY, POSITIVE, NEGATIVE, ZERO, NONNEGATIVE, NONZERO = (
    Sign(frozenset(each)) for each in ((-1, 0, 1), (1,), (-1,), (0,), (0, 1), (-1, 1))
)


@dataclass(frozen=True, slots=True)
class Fact:
    """`expr op 0`, where op is one of > >= = != or `integer`. With a free index it holds for every element."""

    expr: Expr
    op: str
    source: Node | None = None


def facts_in(statement: Node, convert: Callable[[Node], Expr] = to_sympy) -> Iterator[Fact]:
    """What a relation, a chain, `integer(N)` or a conjunction says. Any other statement says nothing."""
    match statement:
        case tree.Logic("and", parts):
            for part in parts:
                yield from facts_in(part, convert)
        case tree.Call("integer", (value,)):
            yield Fact(convert(value), "integer", statement)
        case tree.Rel((value, tree.Group("{}", items)), ("in",)):
            numbers = [number for item in items if (number := literal(item)) is not None]
            if len(numbers) == len(items):
                hull = tree.Rel((tree.node(min(numbers)), value, tree.node(max(numbers))), ("<=", "<="))
                yield from facts_in(hull, convert)
        case tree.Rel((left, right), (op,)) if op in ("<", "<=", ">", ">=", "=", "!="):
            low, high = (left, right) if "<" in op else (right, left)
            if high != tree.INFINITY and low != -tree.INFINITY:
                yield Fact(convert(high) - convert(low), op.replace("<", ">"), statement)
        case tree.Rel(_, ops) if len(ops) > 1:
            for link in statement.links():
                yield from facts_in(link, convert)


class Facts:
    """An immutable set of facts, which remembers the signs worked out from it."""

    def __init__(self, facts: Iterable[Fact] = (), indices: frozenset[Expr] = frozenset()) -> None:
        self.all, self.indices = tuple(facts), indices
        self.integers = {fact.expr for fact in self.all if fact.op == "integer"}
        self.nonzero = {fact.expr for fact in self.all if fact.op == "!="}
        self.rows: dict[Expr, list[Row]] = {}
        self.signs: dict[tuple[Expr, bool], Sign] = {}
        for fact in self.all:
            for row in _rows(fact.expr, fact.op, fact.source):
                if row.strict and row.constant.denominator == 1 and self.integers.issuperset(row.form):
                    whole = all(value.denominator == 1 for value in row.form.values())
                    row = row._replace(constant=row.constant - 1, strict=False) if whole else row
                for monomial in row.form:
                    self.rows.setdefault(monomial, []).append(row)

    @classmethod
    def of(cls, statements: Iterable[Node] = (), spans: Iterable[tree.Span] = ()) -> Facts:
        """From relations in the tree. Each span says that a sample has an element, and which names are indices."""
        found = [fact for statement in dict.fromkeys(statements) for fact in facts_in(statement)]
        distinct = dict.fromkeys(spans)
        for span in distinct:
            found += [Fact(to_sympy(span.high) - to_sympy(span.low), ">="), Fact(to_sympy(span.high), "integer")]
        facts = cls(found, frozenset(symbol(span.index) for span in distinct))
        products = [fact for fact in found if fact.op != "integer" and not _is_linear(fact.expr)]
        return facts.plus(Fact(essential(fact.expr, facts), fact.op, fact.source) for fact in products)

    def plus(self, more: Iterable[Fact]) -> Facts:
        added = tuple(more)
        return Facts((*self.all, *added), self.indices) if added else self

    def assuming(self, expr: Expr, op: str = ">") -> Facts:
        """These facts and `expr op 0`."""
        return self.plus([Fact(expr, op)])


def sign(expr: Expr, facts: Facts) -> Sign:
    return _Reasoner(facts).sign(sympy.S(expr, strict=True))


def holds(fact: Fact, facts: Facts) -> bool | None:
    """True or False where the facts settle it."""
    if fact.op == "integer":
        return is_integer(fact.expr, facts) or (False if fact.expr.is_Rational else None)
    allowed = {">": {1}, ">=": {0, 1}, "=": {0}, "!=": {-1, 1}}[fact.op]
    possible = sign(fact.expr, facts).possible
    return True if possible <= allowed else None if possible & allowed else False


def essential(expr: Expr, facts: Facts) -> Expr:
    """An expression with the same sign: `expr` without the factors whose sign is certain."""
    scale, found = factors(without_means(expr))
    kept = [sympy.sign(scale)]
    for factor, power in found:
        known = sign(factor, facts)
        if known.positive or known.negative or (power < 0 and (known.side or power % 2 == 0)):
            kept.append(sympy.Integer(known.side or 1) ** abs(power))
        else:
            kept.append(factor ** (2 - power % 2))
    return sympy.Mul(*kept)


def is_integer(expr: Expr, facts: Facts) -> bool:
    if expr.is_Integer or expr in facts.integers or isinstance(expr, sympy.floor | sympy.ceiling):
        return True
    if isinstance(expr, Aggregate):
        return expr.op in ("sum", "prod", "min", "max") and is_integer(expr.body, facts)
    closed = isinstance(expr, sympy.Add | sympy.Mul | sympy.Max | sympy.Min | sympy.Abs)
    return closed and all(is_integer(arg, facts) for arg in expr.args)


@lru_cache(maxsize=4096)
def without_means(expr: Expr) -> Expr:
    """Writes each mean outside a sum as a sum over its size, so that a statistic has one spelling."""
    if isinstance(expr, Aggregate):
        return expr.taking("sum", expr.body) / expr.size if expr.op == "mean" else expr
    args = tuple(map(without_means, expr.args))
    return expr if args == expr.args else expr.func(*args)


def _is_linear(expr: Expr) -> bool:
    return all(monomial.is_Symbol for monomial in _linear(expr)[0])  # type: ignore[attr-defined]


@lru_cache(maxsize=4096)
def _linear(expr: Expr) -> tuple[Form, Fraction]:
    """Rational multiples of monomials, and a constant."""
    form: Form = {}
    for term in sympy.Add.make_args(without_means(expr)):
        scale, monomial = term.as_coeff_Mul(rational=True)
        form[monomial] = form.get(monomial, 0) + Fraction(scale.p, scale.q)
    constant = form.pop(sympy.S.One, Fraction(0))
    return {monomial: value for monomial, value in form.items() if value}, constant


@lru_cache(maxsize=4096)
def _rows(expr: Expr, op: str, source: Node | None = None) -> tuple[Row, ...]:
    if op in ("integer", "!="):
        return ()
    row = Row(*_linear(expr), op == ">", frozenset((source,) if source else ()))
    return (row, *_rows(-expr, ">=", source)) if op == "=" else (row,)


def _terms(row: Row) -> list[Expr]:
    return [*(sympy.Rational(value) * monomial for monomial, value in row.form.items()), sympy.Rational(row.constant)]


class _Reasoner:
    """A `shallow` one does not look inside the monomials that facts bring in, which is what ends the recursion."""

    def __init__(self, facts: Facts, shallow: bool = False) -> None:
        self.facts, self.shallow = facts, shallow

    def sign(self, expr: Expr) -> Sign:
        if expr.is_Rational:
            return POSITIVE if expr.p > 0 else NEGATIVE if expr.p else ZERO
        key, known = (expr, self.shallow), self.facts.signs
        if key not in known:
            known[key] = ANY
            found = self.by_shape(expr)
            if not found.decided:
                found &= self.by_inequalities(expr)
            if not found.decided and expr.is_Add:
                found &= self.by_rewriting(expr)
            if self.facts.nonzero and not self.facts.nonzero.isdisjoint((expr, -expr)):
                found &= NONZERO
            known[key] = found
        return known[key]

    def by_shape(self, expr: Expr) -> Sign:
        if expr.is_number:
            value = expr.evalf(30)
            settled = value.is_extended_real and value.is_comparable and abs(value) > 1e-25
            return ANY if not settled else POSITIVE if value > 0 else NEGATIVE
        if expr.is_Add:
            return reduce(Sign.__add__, map(self.sign, expr.args))
        if expr.is_Mul:
            return reduce(Sign.__mul__, map(self.sign, expr.args))
        if expr.is_Pow:
            return self.of_power(expr.base, expr.exp)
        if isinstance(expr, Aggregate):
            body = self.sign(expr.body)
            filled = self.sign(expr.size).positive or expr.op != "sum" or expr.args[3].is_Symbol
            return (
                (body if filled else body * NONNEGATIVE) if body.side == 1 or (body.side and expr.op != "prod") else ANY
            )
        if isinstance(expr, Opaque):
            return self.of_element(expr)
        return self.of_function(expr) if expr.args else ANY

    def of_power(self, base: Expr, exponent: Expr) -> Sign:
        below = self.sign(base)
        if below.positive:
            return below
        if exponent.is_Integer:
            found = below if exponent % 2 else Sign(frozenset(map(abs, below.possible)), below.because)
        elif below.nonnegative or exponent.is_Rational:
            found = NONNEGATIVE
        else:
            return NONZERO if below.nonzero else ANY
        return found & NONZERO if exponent.is_Rational and exponent.p < 0 else found

    def of_element(self, atom: Expr) -> Sign:
        """What holds for x[i] holds for x[1] and x[j]."""
        if isinstance(atom.node, tree.Indexed) and not any(moves(atom, index) for index in self.facts.indices):
            for index in self.facts.indices:
                if (found := self.sign(to_sympy(tree.Indexed(atom.node.base, tree.Name(index.name))))) != ANY:
                    return found
        return ANY

    def of_function(self, expr: Expr) -> Sign:
        first = expr.args[0]
        match type(expr).__name__:
            case "exp" | "cosh":
                return POSITIVE
            case "Abs":
                return self.of_power(first, sympy.Integer(2))
            case "log":
                return self.sign(first - 1)
            case "sign" | "atan" | "erf" | "sinh" | "tanh" | "LambertW":
                return self.sign(first)
            case "gamma" if self.sign(first).nonnegative:
                return POSITIVE
            case "factorial" if self.sign(first + 1).nonnegative:
                return POSITIVE
            case "polygamma" if first == 1:
                return POSITIVE
            case "binomial" if self.sign(expr.args[1] + 1).positive and self.sign(first - expr.args[1] + 1).positive:
                return POSITIVE if self.sign(first + 1).positive else ANY
            case "Max" | "Min":
                return _extreme(max if isinstance(expr, sympy.Max) else min, map(self.sign, expr.args))
            case "Piecewise":
                pieces = [self.sign(piece) for piece, _ in expr.args]
                return Sign(frozenset().union(*(piece.possible for piece in pieces)))
        return ANY

    def by_inequalities(self, expr: Expr) -> Sign:
        """Treats each monomial as a variable, tied to the others by the facts and by what its own shape implies."""
        form, constant = _linear(expr)
        rows: dict[int, Row] = {}
        reached, seen = list(form), set(form)
        for monomial in reached:
            found = self.facts.rows.get(monomial, [])
            if isinstance(monomial, Opaque) or not monomial.is_Symbol:  # type: ignore[attr-defined]
                if monomial in form:
                    found = [*found, *self.lemmas(monomial)]
                elif not self.shallow:
                    found = [*found, *_Reasoner(self.facts, shallow=True).lemmas(monomial, products=False)]
            for row in found:
                rows[id(row)] = row
                reached += [each for each in row.form if each not in seen]
                seen.update(row.form)
        if not rows and form:
            return ANY
        signs, because = possible_signs(form, constant, rows.values())
        return Sign(frozenset(signs), because) if signs else ANY

    def lemmas(self, monomial: Expr, products: bool = True) -> Iterator[Row]:
        yield from _signed(monomial, self.by_shape(monomial))
        if isinstance(monomial, Aggregate):
            yield from self.sample_lemmas(monomial)
        elif monomial.is_number:
            low = sympy.floor(monomial.evalf(30) * 10**9)
            if low.is_Integer:
                yield from (*_rows(monomial - (low - 1) / 10**9, ">"), *_rows((low + 2) / 10**9 - monomial, ">"))
        elif isinstance(monomial, sympy.exp):
            yield from _signed(monomial - 1, self.sign(monomial.exp))
        elif isinstance(monomial, sympy.floor | sympy.ceiling):
            gap = (monomial.args[0] - monomial) * (1 if isinstance(monomial, sympy.floor) else -1)
            yield from (*_rows(gap, ">="), *_rows(1 - gap, ">"))
        elif isinstance(monomial, sympy.erf | sympy.tanh | sympy.sin | sympy.cos):
            op = ">=" if isinstance(monomial, sympy.sin | sympy.cos) else ">"
            yield from (*_rows(1 - monomial, op), *_rows(1 + monomial, op))
        elif monomial.is_Pow and self.sign(monomial.base).nonnegative:
            yield from _signed(monomial - 1, self.sign(monomial.exp) * self.sign(monomial.base - 1))
        if products and (monomial.is_Mul or monomial.is_Pow):
            yield from self.product_lemmas(monomial)

    def product_lemmas(self, monomial: Expr) -> Iterator[Row]:
        """A short fact about one factor, times the other factors where their sign is known."""
        for part in sympy.Mul.make_args(monomial):
            factor = part.base if part.is_Pow and part.exp.is_Integer and part.exp > 0 else part
            if factor == monomial:
                continue
            others = monomial / factor
            rows = [row for row in self.facts.rows.get(factor, ()) if 1 < len(row.form) + bool(row.constant) < 4]
            if isinstance(factor, Aggregate):
                rows += self.sample_lemmas(factor)
                if factor.op in ("min", "max") and others == factor.size:
                    gap = factor.taking("sum", factor.body) - monomial
                    yield from _rows(gap if factor.op == "min" else -gap, ">=")
            elif isinstance(factor, sympy.polygamma) and factor.args[0] == 1 and self.sign(factor.args[1]).positive:
                rows += _rows(factor - 1 / factor.args[1], ">")
            if rows and (known := self.sign(others)).side:
                for row in rows:
                    scaled = sympy.Add(*(term * others * known.side for term in _terms(row)))
                    yield Row(*_linear(scaled), row.strict and known.nonzero, row.because | known.because)

    def sample_lemmas(self, statistic: Aggregate) -> Iterator[Row]:
        """What holds for each element holds for their sum, and for the least, the greatest and the middle one."""
        body, index = statistic.body, statistic.index
        if statistic.op == "prod":
            return
        rows = list(self.facts.rows.get(body, ()))
        if not body.is_Symbol:
            rows += _signed(1 - body, self.sign(1 - body))
        for row in rows:
            terms = [split_off(term, index) for term in _terms(row)]
            if statistic.op == "sum":
                lifted = (c * (statistic.size if core == 1 else statistic.of(core)) for c, core in terms)
            elif all(core in (1, body) for _, core in terms):
                lifted = (c * (1 if core == 1 else statistic) for c, core in terms)
            else:
                continue
            yield Row(*_linear(sympy.Add(*lifted)), row.strict, row.because)
        if statistic.op == "median":
            yield from _rows(statistic - statistic.taking("min", body), ">=")
            yield from _rows(statistic.taking("max", body) - statistic, ">=")
        elif statistic.op != "sum" and index in self.facts.indices:
            yield from _rows(body - statistic if statistic.op == "min" else statistic - body, ">=")

    def by_rewriting(self, expr: Expr) -> Sign:
        """A sum by the cases of a max, min or abs in it, or else by its factors."""
        for term in expr.args:
            scale, part = term.as_coeff_Mul()
            if part.is_Piecewise:
                pieces = [self.sign(expr - term + scale * piece) for piece, _ in part.args]
                return Sign(frozenset().union(*(piece.possible for piece in pieces)))
            if isinstance(part, sympy.Max | sympy.Min | sympy.Abs):
                cases = (part.args[0], -part.args[0]) if isinstance(part, sympy.Abs) else part.args
                pick = max if isinstance(part, sympy.Min) == bool(scale < 0) else min
                return _extreme(pick, (self.sign(expr - term + scale * case) for case in cases))
        scale, found = factors(without_means(expr))
        if len(found) == 1 and found[0][1] == 1 and found[0][0].is_Add:
            same = found[0][0] in (expr / scale, expr)
            return ANY if same else self.sign(scale) * self.sign(found[0][0])
        signs = (self.of_power(factor, sympy.Integer(power)) for factor, power in found)
        return reduce(Sign.__mul__, signs, self.sign(scale))


def split_off(term: Expr, index: Expr) -> tuple[Expr, Expr]:
    """A product as the part that stays fixed and the part that moves with the index."""
    parts = sympy.Mul.make_args(term)
    moving = [part for part in parts if moves(part, index)]
    return sympy.Mul(*(part for part in parts if part not in moving)), sympy.Mul(*moving)


def _signed(expr: Expr, known: Sign) -> Iterator[Row]:
    for side, certain in ((1, known.nonnegative), (-1, known.nonpositive)):
        if certain:
            yield Row(*_linear(expr if side == 1 else -expr), known.nonzero, known.because)


def _extreme(pick: type[max] | type[min], signs: Iterable[Sign]) -> Sign:  # type: ignore[valid-type]
    def both(a: Sign, b: Sign) -> Sign:
        return Sign(frozenset(pick(u, v) for u in a.possible for v in b.possible), a.because | b.because)  # type: ignore[misc]

    return reduce(both, signs)
