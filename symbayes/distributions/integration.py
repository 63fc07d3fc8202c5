"""Expectations and probabilities under one law, worked from its density."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations, product

import sympy
from sympy.core.relational import Relational

from symbayes.algebra.arithmetic import product_of, replaced, sum_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import RELATIONS, Aggregate, Expr, indicator, symbol, symbols_of, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, Worked, fact_of, given, integral, series, tidy
from symbayes.algebra.intervals import Range, as_symbol, range_of
from symbayes.algebra.linearity import by_linearity
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, is_integer, sign
from symbayes.algebra.statistics import opened
from symbayes.algebra.sums import statistics_in
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.families.tables import looked_up
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Choice,
    IndexRange,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    add,
    call,
    relation,
)
from symbayes.syntax.walk import mentions, names, rewrite, substitute, walk

_WITH_SMALL_LETTERS = frozenset("STUVWXYZ")
MOST_TRIALS = 500
_MOST_EXPANDED = 16  # symbols
_FEW_OTHERS = 4  # values whose probabilities are taken from 1


@dataclass(frozen=True, slots=True)
class Moment:
    value: Expr
    conditions: tuple[Expr, ...]  # relations that the value needs and the facts do not give
    kernel: str  # the standard result used, in words: "the gamma integral"
    of: Expr
    law: Law
    range: Range | None  # None for a vector
    iterated: tuple[Node, ...] = ()  # under a joint density: the multiple integral, and the same with one left to do

    @property
    def written(self) -> Node:
        """The integral or sum that defines it."""
        order = names(self.law.written, *self.law.variables)
        if self.law.density == ONE:  # what is left of a joint law, whose own density is among the factors
            order = tuple(sorted(map(str, symbols_of(self.of)), key=str.lower))
        of = from_sympy(self.of, order)
        if self.iterated:
            return self.iterated[0]
        if self.range is None or self.law.density is None:
            return Operator("E", (of,))
        return written_out(of * self.law.density, self.law.variable, self.range, self.law.discrete)


def expectation(expr: Expr, law: Law, facts: Facts) -> Moment:
    """E[expr], in the law's variables. Raises Diverges where it does not exist, and Unworkable."""
    expr = sympy.S(expr)
    if law.density is None:
        return Moment(tidy(_from_two_moments(expr, law), facts), (), "the given mean and variance", expr, law, None)
    if law.variables[1:] and law.is_named:
        value, kernel = _of_vector(expr, law)
        return Moment(tidy(value, facts), (), kernel, expr, law, None)
    if law.variables[1:]:
        domain = Domain(law.variables, law.support, frozenset(law.variables * law.discrete), facts)
        whole = domain.integral(expr * to_sympy(law.density), from_sympy(expr) * law.density, law.variables)
        conditions = tuple(RELATIONS[fact.op](fact.expr, 0, evaluate=False) for fact in whole.conditions)
        return Moment(whole.value, conditions, whole.kernel, expr, law, None, (whole.written, *whole.partly))
    where = range_of(law.variable, law.support, facts, law.discrete)
    found = _with_count_as_symbol(expr, law, facts) or _tidied(
        product_of(expr, to_sympy(law.density)), law.variable, where, law.discrete, facts
    )
    return Moment(found.value, found.conditions, found.kernel, expr, law, where)


def _with_count_as_symbol(expr: Expr, law: Law, facts: Facts) -> Worked | None:
    """A polynomial's mean over very many trials, whose factorials would otherwise be written out."""
    if not law.has_more_trials(MOST_TRIALS) or not expr.is_polynomial(to_sympy(law.variable)):
        return None
    trials = symbol("#trials")
    general = build_law(call("Binomial", Name(trials.name), law.parameters["p"]), law.variables)
    found = expectation(expr, general, facts.plus([Fact(trials, "integer"), Fact(trials - MOST_TRIALS, ">")]))
    return Worked(replaced(found.value, {trials: to_sympy(law.parameters["m"])}), found.conditions, found.kernel)


def probability(event: Expr, law: Law, facts: Facts) -> Moment:
    return expectation(indicator(event), law, facts)


@lru_cache(maxsize=1024)
def _tidied(body: Expr, variable: Node, where: Range, discrete: bool, facts: Facts) -> Worked:
    found = added_up(body, variable, where, discrete, facts)
    return Worked(tidy(found.value, given(facts, *found.conditions)), found.conditions, found.kernel)


def added_up(body: Expr, variable: Node, where: Range, discrete: bool, facts: Facts) -> Worked:
    """The integral or sum of `body` over the range. The variable may be a square, such as sigma^2."""
    x, body = as_symbol(variable, product_of(body, where.restriction))
    body = body.replace(lambda part: part.is_Pow and part.base == 0 and part.has(x), _power_of_zero)
    if where.restriction != 1:  # the facts may hold the restriction itself, which would then restrict nothing
        facts = Facts((fact for fact in facts.all if not fact.expr.has(x)), facts.indices)
    body = _with_events_solved(body, x)
    if where.values:
        terms = sum_of(*(at_value(body, x, value) for value in where.values))
        if terms.has(sympy.zoo, sympy.nan):
            raise Diverges("a term of the sum is not finite")
        return Worked(terms, kernel="adding up the terms")
    return (series if discrete else integral)(body, x, where.low, where.high, facts)


def at_value(product: Expr, x: Expr, value: Expr) -> Expr:
    """A product of powers at one value of x, which may make a base 0."""
    factors = []
    for factor in sympy.Mul.make_args(product):
        base, power = (each.xreplace({x: value}) for each in factor.as_base_exp())
        factors.append(
            _power_of_zero(sympy.Pow(base, power, evaluate=False)) if base == 0 and not power.is_number else base**power
        )
    return product_of(*factors)


def _power_of_zero(power: Expr) -> Expr:
    """0^k, as a certain coin leaves in a mass function, is 1 where k is 0 and vanishes elsewhere."""
    return indicator(sympy.Le(power.exp, 0, evaluate=False))


def _with_events_solved(body: Expr, x: Expr) -> Expr:
    """With each polynomial inequality in x alone, such as x^2 < 1, solved for x."""
    solved = {}
    for event in body.atoms(Relational):
        gap = event.lhs - event.rhs
        if symbols_of(gap) == {x} and not gap.has(Aggregate) and gap.is_polynomial(x) and sympy.degree(gap, x) > 1:
            solved[event] = event.as_set().as_relational(x)
    return body.xreplace(solved)


@dataclass(frozen=True, slots=True)
class Integrated:
    value: Expr
    written: Node
    kernel: str
    conditions: tuple[Fact, ...]
    partly: tuple[Node, ...] = ()  # the outermost of several integrals, with those inside it done


@dataclass(frozen=True, slots=True)
class Domain:
    """The values of several variables that some relations allow. Those in `discrete` take whole numbers."""

    variables: tuple[Node, ...]
    relations: tuple[Node, ...]
    discrete: frozenset[Node]
    facts: Facts

    def is_discrete(self, variable: Node) -> bool:
        return any(names(variable) == names(each) for each in self.discrete)

    def range(self, variable: Node, gone: Iterable[Node] = ()) -> Range:
        """Its range given the other variables, but for those that are `gone`."""
        return _range(variable, self.without(gone), self.facts, self.is_discrete(variable))

    def without(self, gone: Iterable[Node]) -> tuple[Node, ...]:
        """The relations among the other variables. Of those that are `gone`, all that counts is that they had room."""
        relations = self.relations
        for each in gone:
            where = _range(each, relations, self.facts, self.is_discrete(each))
            relations = tuple(other for other in relations if not mentions(other, names(each)[:1]))
            if where.is_bounded and not where.values:
                lows = where.low.args if isinstance(where.low, sympy.Max) else (where.low,)
                highs = where.high.args if isinstance(where.high, sympy.Min) else (where.high,)
                relations += tuple(relation(from_sympy(a), "<=", from_sympy(b)) for a, b in product(lows, highs))
        return relations

    def room(self, variable: Node, where: Range) -> list[Fact]:
        """What makes a range hold something."""
        if where.values or not where.is_bounded:
            return []
        return [Fact(where.high - where.low, ">=" if self.is_discrete(variable) else ">")]

    def integral(self, expr: Expr, written: Node, variables: tuple[Node, ...]) -> Integrated:
        """Over these variables, in whichever order works. Raises Diverges or Unworkable."""
        *orders, last = permutations(variables[::-1])
        for order in orders:
            with suppress(Unworkable):
                return self._in_order(expr, written, order)
        return self._in_order(expr, written, last)

    def _in_order(self, expr: Expr, written: Node, order: tuple[Node, ...]) -> Integrated:
        conditions, kernels = [], []
        partly: tuple[Node, ...] = ()
        moving = frozenset().union(*(symbols_of(to_sympy(each)) for each in self.variables))
        for place, variable in enumerate(order):
            where, discrete = self.range(variable, order[:place]), self.is_discrete(variable)
            expr = expr if where.values else opened(expr, set(symbols_of(to_sympy(variable))), self.facts)
            found = added_up(expr, variable, where, discrete, self.facts)
            for fact in map(fact_of, found.conditions):
                if moving.isdisjoint(symbols_of(fact.expr)):
                    conditions.append(fact)
                elif not sign(fact.expr, self.facts).nonnegative:
                    raise Unworkable("whether the integral converges depends on another variable")
            conditions += (fact for fact in self.room(variable, where) if moving.isdisjoint(symbols_of(fact.expr)))
            rank = self.variables.index(variable) if variable in self.variables else 0
            if place and variable == order[-1] and not statistics_in(expr):
                inner = from_sympy(multiplied_out(expr), names(*self.variables))
                partly = (written_out(inner, variable, where, discrete, rank),)
            expr, written = tidy(found.value, self.facts), written_out(written, variable, where, discrete, rank)
            kernels.append(found.kernel)
        return Integrated(expr, written, ", then ".join(dict.fromkeys(kernels)), tuple(conditions), partly)


def multiplied_out(body: Expr) -> Expr:
    """Multiplied out, where that is no longer, since it is to be integrated next."""
    if size(body) > _MOST_EXPANDED or body.has(sympy.Piecewise):
        return body
    terms = sympy.Add.make_args(sympy.expand_mul(body))
    return min(sum_of(*(sympy.powsimp(each, combine="exp") for each in terms)), body, key=size)


_range = lru_cache(maxsize=256)(range_of)


def written_out(body: Node, variable: Node, where: Range, discrete: bool, place: int | None = None) -> Node:
    """The integral or sum as a tree, in a letter of its own unless the variable's name will do.

    `place` is the variable's among those of a joint law.
    """
    order = names(body)
    body = rewrite(body * from_sympy(where.restriction, order), as_indicator)
    if where.values:
        return add(looked_up(substitute(body, {variable: from_sympy(value, order)})) for value in where.values)
    low, high = (from_sympy(end, order) for end in (where.low, where.high))
    if isinstance(variable, Name) and variable.id.islower():
        letter = variable
    else:
        own = [variable.id.lower()] if isinstance(variable, Name) and variable.id in _WITH_SMALL_LETTERS else []
        usual = ("k", "j", "m", "k1", "k2") if discrete else ("u", "v", "w", "u1", "u2")
        letters = (*own * (place is not None or not discrete), *usual[place:], *usual)
        taken = {*names(body, low, high), *(part.span.index for part in walk(body) if isinstance(part, Reduction))}
        letter = Name(next(each for each in letters if each not in taken))
        root = {variable.base: call("sqrt", letter)} if isinstance(variable, Pow) else {}
        body = substitute(body, {variable: letter, **root})
    return Reduction("sum" if discrete else "integral", body, IndexRange(letter.id, low, high))


def over_event(law: Law, where: Range, facts: Facts) -> Node | None:
    """The density's integral or sum over a range, if that is surely an interval. A long tail is 1 less the rest."""
    if law.density is None or where.restriction != 1:
        return None
    if law.discrete:
        is_whole = all(end.is_infinite or is_integer(end, facts) for end in (where.low, where.high))
        is_interval = is_whole and not sign(where.high - where.low, facts).negative
        others = Range(range_of(law.variable, law.support, facts, True).low, where.low - 1).few_values
        if where.high.is_infinite and 0 < len(others) <= _FEW_OTHERS:
            return ONE - written_out(law.density, law.variable, Range(others[0], others[-1], values=others), True)
    else:
        is_interval = not where.is_bounded or sign(where.high - where.low, facts).nonnegative
    return written_out(law.density, law.variable, where, law.discrete) if is_interval else None


def summing(law: Law, written: Node | None) -> str:
    """The words for what `over_event` gives."""
    if isinstance(written, Add):
        return "Take the probabilities of the other values from 1"
    return "Sum the mass function over the event" if law.discrete else "Integrate the density over the event"


def as_indicator(part: Node) -> Node:
    if isinstance(part, Choice) and (part.then, part.otherwise) == (ONE, ZERO):
        return call("indicator", part.condition)
    return part


def _from_two_moments(expr: Expr, law: Law) -> Expr:
    x, given = to_sympy(law.variable), {slot: to_sympy(value) for slot, value in law.parameters.items()}
    known = {sympy.S.One: sympy.S.One}
    if "mean" in given:
        known[x] = given["mean"]
        if "var" in given:
            known[x**2] = given["var"] + given["mean"] ** 2

    def moment(core: Expr) -> Expr:
        if core not in known:
            raise Unworkable("the law gives no more than a mean and a variance")
        return known[core]

    return by_linearity(expr, x.__eq__, moment)


def _of_vector(expr: Expr, law: Law) -> tuple[Expr, str]:
    """A power of a coordinate merges into the density and leaves one of the same kind. Counts keep their total."""
    assert law.density is not None
    xs, density = [to_sympy(variable) for variable in law.variables], to_sympy(law.density)
    factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(density)]
    size = sympy.Dummy()
    if law.discrete:
        slots = [product_of(*(base ** power.diff(x) for base, power in factors if power.has(x))) for x in xs]
        expr = sympy.cancel(expr.xreplace({xs[-1]: size - sum_of(*xs[:-1])}))
    else:
        slots = [sum_of(sympy.S.One, *(power for base, power in factors if base == x)) for x in xs]

    def moment(core: Expr) -> Expr:
        powers = core.as_powers_dict() if core != 1 else {}
        ks = [sympy.S(powers.get(x, 0)) for x in xs]
        if powers.keys() - set(xs) or not all(k.is_Integer and k >= 0 for k in ks):
            raise Unworkable("symbayes works out only polynomials in a vector")
        if not law.discrete:
            return product_of(*map(sympy.rf, slots, ks)) / sympy.rf(sum(slots), sum(ks))
        ts = [sympy.Dummy() for _ in xs]
        generating = sum(p * sympy.exp(t) for p, t in zip(slots, ts, strict=True))
        derivative = (generating**size).diff(*zip(ts, ks, strict=True))
        return derivative.xreplace({generating: sympy.S.One}).xreplace(dict.fromkeys(ts, sympy.S.Zero))

    value = by_linearity(expr, xs.__contains__, moment).xreplace({size: to_sympy(add(law.variables))})
    return value, "the multinomial theorem" if law.discrete else "Dirichlet's integral"
