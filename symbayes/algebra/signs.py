"""The sign of an expression under facts. It is sound where the expression is defined, and may be undecided.

facts = Facts.of(model.facts(), problem.scope.samples.values())
sign(T + a - 1, facts).positive      # and .because, the relations that it rests on
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import sympy

from symbayes.algebra.arithmetic import difference_of, opposite_of, product_of, quotient_of, sum_of
from symbayes.algebra.bridge import Aggregate, Expr, Opaque, moves, names_in, settled, symbol, symbols_of, to_sympy
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.factoring import factors
from symbayes.algebra.forms import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Sign,
    row_of,
    rows_for,
    without_means,
)
from symbayes.algebra.inequalities import Row, possible_signs
from symbayes.algebra.lemmas import Known, count_lemmas, is_inside, lemmas, product_lemmas
from symbayes.syntax import tree
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import literal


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
        case tree.Rel((tree.Call("mod", (value, tree.ONE)), tree.ZERO), ("=",)):
            yield Fact(convert(value), "integer", statement)
        case tree.Rel((value, tree.Group("{}", items)), ("in",)):
            numbers = [number for item in items if (number := literal(item)) is not None]
            if len(numbers) == len(items):
                hull = tree.Rel((tree.node(min(numbers)), value, tree.node(max(numbers))), ("<=", "<="))
                yield from facts_in(hull, convert)
        case tree.Rel((left, right), (op,)) if op in ("<", "<=", ">", ">=", "=", "!="):
            low, high = (left, right) if "<" in op else (right, left)
            if high != tree.INFINITY and low != -tree.INFINITY:
                yield Fact(difference_of(convert(high), convert(low)), op.replace("<", ">"), statement)
        case tree.Rel(_, ops) if len(ops) > 1:
            for link in statement.links():
                yield from facts_in(link, convert)


class Facts:
    """An immutable set of facts, which remembers the signs worked out from it."""

    def __init__(
        self, facts: Iterable[Fact] = (), indices: frozenset[Expr] = frozenset(), base: Facts | None = None
    ) -> None:
        added = tuple(facts)
        self.all: tuple[Fact, ...] = (*base.all, *added) if base else added
        self.indices, self.base = indices, base
        self.integers = {fact.expr for fact in self.all if fact.op == "integer"}
        self.nonzero = {fact.expr for fact in self.all if fact.op == "!="}
        self.symbols: frozenset[Expr] = (base.symbols if base else frozenset()).union(
            *[symbols_of(fact.expr) for fact in added]
        )
        self.rows: dict[Expr, tuple[Row, ...]] = dict(base.rows) if base else {}
        self.signs: dict[tuple[Expr, bool], Sign] = {}
        for fact in added:
            if fact.op not in ("integer", "!="):
                row = row_of(fact.expr, fact.op == ">")._replace(because=frozenset(filter(None, [fact.source])))
                if row.strict and self.integers.issuperset(row.form):
                    row = row._replace(constant=row.constant - 1, strict=False)
                rows = (row, row.times(-1)) if fact.op == "=" else (row,)
                for monomial in row.form:
                    self.rows[monomial] = (*self.rows.get(monomial, ()), *rows)

    @cached_property
    def reach(self) -> set[str]:
        """The names of which the base may say less: those in the added facts, and all that facts link to them."""
        known = len(self.base.all) if self.base else 0
        reached = {name for fact in self.all[known:] for name in names_in(fact.expr)}
        left = [names_in(fact.expr) for fact in self.all[:known]]
        while linked := [each for each in left if not reached.isdisjoint(each)]:
            left = [each for each in left if reached.isdisjoint(each)]
            reached.update(*linked)
        return reached

    def settled(self, expr: Expr) -> Sign | None:
        """A sign already decided from fewer facts."""
        if (found := self.signs.get((expr, False))) and found.decided:
            return found
        return self.base.settled(expr) if self.base else None

    @classmethod
    def of(cls, statements: Iterable[Node] = (), spans: Iterable[tree.IndexRange] = ()) -> Facts:
        """From relations in the tree. Each span says that a sample has an element, and which names are indices."""
        found = [fact for statement in dict.fromkeys(statements) for fact in facts_in(statement)]
        distinct = dict.fromkeys(spans)
        for span in distinct:
            found += [
                Fact(difference_of(to_sympy(span.high), to_sympy(span.low)), ">="),
                Fact(to_sympy(span.high), "integer"),
            ]
        facts = cls(found, frozenset(symbol(span.index) for span in distinct))
        products = [
            fact
            for fact in found
            if fact.op != "integer" and not all(each.is_Symbol for each in row_of(fact.expr).form)
        ]
        return facts.plus(Fact(essential(fact.expr, facts), fact.op, fact.source) for fact in products)

    def plus(self, more: Iterable[Fact]) -> Facts:
        added = tuple(more)
        return Facts(added, self.indices, self) if added else self

    def in_case(self, condition: Expr) -> Facts:
        """These facts, and the inequalities that a condition joins with `and`."""
        bounds = (each for each in sympy.And.make_args(condition) if each.is_Relational and each.rel_op[0] in "<>")
        return self.plus(Fact(each.gts - each.lts, each.rel_op.replace("<", ">")) for each in bounds)

    def assuming(self, expr: Expr, op: str = ">") -> Facts:
        """These facts and `expr op 0`."""
        return self.plus([Fact(expr, op)])


def sign(expr: Expr, facts: Facts) -> Sign:
    return _Reasoner(facts).sign(expr if isinstance(expr, sympy.Basic) else sympy.S(expr, strict=True))


def strict_sign(expr: Expr, facts: Facts) -> int:
    """1 or -1 where the sign is certain, and 0 otherwise."""
    known = sign(expr, facts)
    return known.side if known.nonzero else 0


def follows(statement: Node, facts: Facts) -> bool:
    """Whether the facts imply all of the statement, which may say more than `facts_in` finds in it."""
    parts = list(facts_in(statement))
    match statement:
        case tree.Logic("and", conjuncts):
            return all(follows(each, facts) for each in conjuncts)
        case tree.Rel((value, tree.Group("{}", items)), ("in",)) if parts:
            # Lying between the ends is enough only for a whole number, and only if the set has no gap.
            numbers = sorted({number for item in items if (number := literal(item)) is not None})
            if numbers != [int(numbers[0]) + step for step in range(len(numbers))]:
                return False
            parts.append(Fact(to_sympy(value), "integer"))
    return bool(parts) and all(holds(part, facts) for part in parts)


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
    kept = [sympy.Integer((scale.p > 0) - (scale.p < 0))]
    for factor, power in found:
        known = sign(factor, facts)
        if known.positive or known.negative or (power < 0 and (known.side or power % 2 == 0)):
            kept.append(sympy.Integer(known.side or 1) ** abs(power))
        else:
            kept.append(factor ** (2 - power % 2))
    return product_of(*kept)


def is_integer(expr: Expr, facts: Facts) -> bool:
    if expr.is_Integer or expr in facts.integers or isinstance(expr, sympy.floor | sympy.ceiling | sympy.sign):
        return True
    if isinstance(expr, Aggregate):
        return expr.op in ("sum", "prod", "min", "max") and is_integer(expr.body, facts)
    if expr.is_Piecewise:
        return all(is_integer(piece, facts) for piece, _ in expr.args)
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and expr.exp > 0) and is_integer(expr.base, facts)
    closed = isinstance(expr, sympy.Add | sympy.Mul | sympy.Max | sympy.Min | sympy.Abs)
    return closed and all(is_integer(arg, facts) for arg in expr.args)


class _Reasoner(Known):
    """A `shallow` one does not look inside the monomials that facts bring in, which is what ends the recursion."""

    def __init__(self, facts: Facts, shallow: bool = False) -> None:
        self.facts, self.shallow = facts, shallow
        self.rows, self.indices = facts.rows, facts.indices

    def sign(self, expr: Expr) -> Sign:
        if expr.is_Rational:
            return POSITIVE if expr.p > 0 else NEGATIVE if expr.p else ZERO
        key, known = (expr, self.shallow), self.facts.signs
        if (found := known.get(key)) is None:
            if (base := self.facts.base) and (own := names_in(expr)) and self.facts.reach.isdisjoint(own):
                known[key] = found = _Reasoner(base, self.shallow).sign(expr)
                return found
            known[key] = ANY
            found = self.facts.settled(expr) or self.by_shape(expr)
            if not found.decided and not expr.is_Add:
                if expr in self.rows or isinstance(expr, Aggregate | sympy.floor | sympy.ceiling):
                    found &= self.by_inequalities(expr)
            elif not found.decided and not self.has_free_term(expr):
                found &= self.by_inequalities(expr)
                linear = all(each.is_Symbol or isinstance(each, Aggregate) for each in row_of(expr).form)
                if not found.decided and not linear:
                    found &= self.by_rewriting(expr)
            if self.facts.nonzero and not self.facts.nonzero.isdisjoint((expr, opposite_of(expr))):
                found &= NONZERO
            known[key] = found
        return found

    def has_free_term(self, expr: Expr) -> bool:
        """A term with a factor of which nothing is known, and which is in no other term, can have either sign."""
        for term in expr.args:
            for part in term.args if term.is_Mul else (term,):
                free = type(part) is sympy.Symbol and part not in self.facts.symbols
                if free and not any(part in symbols_of(other) for other in expr.args if other is not term):
                    return True
        return False

    def by_shape(self, expr: Expr) -> Sign:
        if not symbols_of(expr) and expr.is_number and not (expr.is_Mul or expr.is_Pow or isinstance(expr, sympy.exp)):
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
            filled = self.sign(expr.size).positive or expr.op != "sum" or (expr.args[2] == 1 and expr.args[3].is_Symbol)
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
        if isinstance(atom.node, tree.Indexed) and not any(moves(atom, index) for index in self.indices):
            for index in self.indices:
                if (found := self.sign(to_sympy(tree.Indexed(atom.node.base, tree.Name(index.name))))) != ANY:
                    return found
        return ANY

    def of_function(self, expr: Expr) -> Sign:
        first = expr.args[0]
        if isinstance(expr, Cdf):
            return POSITIVE if is_inside(expr, 0, self.sign) else NONNEGATIVE
        match type(expr).__name__:
            case "exp" | "cosh":
                return POSITIVE
            case "Abs":
                return self.of_power(first, sympy.Integer(2))
            case "log":
                return self.sign(sum_of(first, sympy.S.NegativeOne))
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
        asked = row_of(expr)
        rows = {id(row): row for row in count_lemmas(asked.form)}
        reached, seen = list(asked.form), set(asked.form)
        for monomial in reached:
            found = list(self.rows.get(monomial, ()))
            if monomial in asked.form and type(monomial) is not sympy.Symbol:
                found += (*self.lemmas(monomial), *product_lemmas(monomial, self))
            elif not self.shallow and monomial.args:
                found += _Reasoner(self.facts, shallow=True).lemmas(monomial)
            for row in found:
                rows[id(row)] = row
                reached += [each for each in row.form if each not in seen]
                seen.update(row.form)
        signs, because = possible_signs(asked, rows.values())
        return Sign(signs, because) if signs else ANY

    def lemmas(self, monomial: Expr) -> tuple[Row, ...]:
        return (*rows_for(monomial, self.by_shape(monomial)), *lemmas(monomial, self))

    def by_rewriting(self, expr: Expr) -> Sign:
        """A sum by the cases of a max, min or abs in it, or else by its factors."""
        if len(expr.args) == 2:  # an increasing function keeps the order of its arguments
            (scale, first), (other, second) = (term.as_coeff_Mul() for term in expr.args)
            if scale == -other and type(first) is type(second) and isinstance(first, sympy.log | sympy.exp):
                return self.sign(scale * (first.args[0] - second.args[0]))
        for term in expr.args:
            scale, part = term.as_coeff_Mul()
            if part.is_Piecewise:
                pieces = [self.sign(settled(expr, {part: piece})) for piece, _ in part.args]
                return Sign(frozenset().union(*(piece.possible for piece in pieces)))
            if isinstance(part, sympy.Max | sympy.Min | sympy.Abs):
                cases = (part.args[0], -part.args[0]) if isinstance(part, sympy.Abs) else part.args
                pick = max if isinstance(part, sympy.Min) == bool(scale < 0) else min
                return _extreme(pick, (self.sign(expr - term + scale * case) for case in cases))
        scale, found = factors(without_means(expr))
        if len(found) == 1 and found[0][1] == 1 and found[0][0].is_Add:
            same = found[0][0] in (quotient_of(expr, scale), expr)
            return ANY if same else self.sign(scale) * self.sign(found[0][0])
        signs = (self.of_power(factor, sympy.Integer(power)) for factor, power in found)
        return reduce(Sign.__mul__, signs, self.sign(scale))


def _extreme(pick: Callable[[int, int], int], signs: Iterable[Sign]) -> Sign:
    def both(a: Sign, b: Sign) -> Sign:
        return Sign(frozenset(pick(u, v) for u in a.possible for v in b.possible), a.because | b.because)

    return reduce(both, signs)
