"""A normalised distribution, as worked out from a kernel: by its family where it has one, or else by integrating."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, indicator, opaque, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, fact_of
from symbayes.algebra.intervals import Range, range_of
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, holds, sign
from symbayes.derivation.context import Context
from symbayes.derivation.step import Table
from symbayes.distributions.integration import Integrated, expectation, written_out
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.recognition import Match
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Alias,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    Keyword,
    Mul,
    Name,
    Node,
    Num,
    Reduction,
    Rel,
    call,
    equal,
    relation,
)
from symbayes.syntax.walk import literal, mentions, substitute, walk

_SHORT = 4  # nodes in an argument that needs no letter


@dataclass(frozen=True, slots=True)
class Distribution:
    """`law` is in the `short` names, such as a_n for a + Σx, which keeps the algebra small and the steps readable."""

    law: Law
    short: Mapping[Node, Node] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    bounds: tuple[Node, ...] = ()  # where the density holds, if that is not plain from the model
    parent: Distribution | None = None  # the family of which it is a truncation
    standard: tuple[Node, Node, Call] | None = None  # a location and a scale that bring it to a family
    statistic: Expr = sympy.nan  # where the law is that of a new variable: the formula asked about, in that variable
    table: Table | None = None

    @property
    def family(self) -> Call | None:
        return self.law.written.map(self.in_full) if self.law.is_named else None

    @property
    def density(self) -> Node:
        assert self.law.density is not None
        return self.in_full(self.law.density)

    @property
    def formula(self) -> Node:
        return on_support(self.density, self.bounds)

    @property
    def statement(self) -> Node | None:
        return self.family and Rel((self.law.subject, self.family), ("~",))

    @property
    def key(self) -> Prose:
        """`, with a_n = a + Σx and b_n = b + n`, or nothing."""
        pairs = (equal(Alias(name, meaning), meaning) for name, meaning in self.short.items())
        return say(", with {}", listed(pairs)) if self.short else ()

    @property
    def is_long(self) -> bool:
        """Whether a formula that has the arguments several times reads better in their short names."""
        return any(size(to_sympy(each)) > _SHORT for each in self.short.values())

    def in_full(self, node: Node) -> Node:
        if isinstance(node, Add) and all({term, -term} & self.short.keys() or literal(term) for term in node.terms):
            return from_sympy(self.expanded(to_sympy(node)), self.order)
        return self.short.get(node) or node.map(self.in_full)

    def in_short(self, node: Node) -> Node:
        return substitute(node, {name: Alias(name, meaning) for name, meaning in self.short.items()})

    def expanded(self, expr: Expr) -> Expr:
        return expr.xreplace({to_sympy(name): to_sympy(meaning) for name, meaning in self.short.items()})

    def facts(self, context: Context) -> Facts:
        return context.once(("ranges", self.law.ranges), lambda: context.facts.plus(Facts.of(self.law.ranges).all))

    def average(self, context: Context, expr: Expr, facts: Facts | None = None) -> Integrated:
        """The mean, in the short names. Raises Diverges or Unworkable."""
        facts = facts or self.facts(context)
        try:
            moment = expectation(expr, self.law, facts)
        except Unworkable:
            if not (self.parent or self.law.discrete or (self.family and expr.has(sympy.Piecewise))):
                raise
            return self._as_integral(context, expr, facts)
        conditions = tuple(Fact(self.expanded(f.expr), f.op) for f in map(fact_of, moment.conditions))
        if self.short and any(holds(fact, context.facts) is False for fact in conditions):
            # Such a condition may only be sufficient, so the integral itself must say whether it diverges.
            whole = replace(self.law, density=self.density, support=tuple(map(self.in_full, self.law.support)))
            return Distribution(whole).average(context, expr, facts)
        return Integrated(moment.value, self.in_short(moment.written), moment.kernel, conditions)

    def probability(self, context: Context, *events: Node) -> Node:
        return context.neat(self.expanded(self.average(context, indicator(*map(to_sympy, events))).value))

    def _as_integral(self, context: Context, expr: Expr, facts: Facts) -> Integrated:
        """Left as it is where it surely converges: a finite sum, or part of a family's complete integral."""
        law, weight = self.law, expr
        assert law.density is not None
        is_ratio = isinstance(law.density, Div) and is_unworked(law.density.bottom)
        kernel, total = law.density.children() if is_ratio else (law.density, ONE)
        if law.discrete:
            where = range_of(law.variable, law.support, facts, True)
            if not where.is_bounded:
                raise Unworkable("the sum has no closed form that symbayes can find")
            written = written_out(context.tree(expr) * kernel, law.variable, where, True) / total
            return Integrated(opaque(self.in_full(written)), self.in_short(written), "", ())
        support = law.support
        if isinstance(expr, sympy.Piecewise) and [piece for piece, _ in expr.args] == [1, 0]:
            cases = sympy.And.make_args(expr.args[0].cond)
            support, weight = (*support, *map(context.tree, cases)), sympy.S.One
        where = range_of(law.variable, support, facts)
        if where.restriction != 1 or weight.has(sympy.Piecewise):
            raise Unworkable("the integral has no closed form that symbayes can find")
        try:
            conditions = (self.parent or self).average(context, weight).conditions
        except Diverges:
            raise Unworkable("the integral has no closed form that symbayes can find") from None
        written = written_out(context.tree(weight) * kernel, law.variable, where, False) / total
        if where.is_bounded and not sign(where.high - where.low, facts).nonnegative:
            written = Choice(written, relation(context.tree(where.low), "<", context.tree(where.high)), ZERO)
        return Integrated(to_sympy(self.in_full(written)), self.in_short(written), "", conditions)


def is_unworked(part: Node) -> bool:
    """An integral, or a sum over a variable's values and not over a sample."""
    if not isinstance(part, Reduction):
        return False
    return part.op == "integral" or not any(isinstance(each, Indexed) for each in walk(part.body))


def with_arguments(family: Call, change: Callable[[Expr], Node]) -> Call:
    def changed(argument: Node) -> Node:
        return argument.map(changed) if isinstance(argument, Keyword) else change(to_sympy(argument))

    return family.map(changed)


def shortened(
    context: Context, letters: Iterable[str], values: Iterable[Expr]
) -> tuple[tuple[Node, ...], dict[Node, Node]]:
    """Each value as a name or a number, and what the new names stand for."""
    suffix = "n" if context.problem.scope.samples else "1"
    short: dict[Node, Node] = {}
    arguments = []
    for letter, value in zip(letters, values, strict=True):
        match argument := context.neat(value):
            case Div(Mul((Num(), Add())) as top, bottom):  # (4 Σx + 30)/(4n + 3) shows the weights
                argument = context.tree(to_sympy(top).expand()) / bottom
        if not isinstance(argument, Name) and literal(argument) is None:
            name = context.fresh(f"{letter}_{suffix}", f"{letter}_post")
            short[name], argument = argument, name
        arguments.append(argument)
    return tuple(arguments), short


def of_family(context: Context, match: Match, variable: Node, bounds: tuple[Node, ...] = ()) -> Distribution:
    arguments, short = shortened(context, match.letters, match.values)
    return Distribution(build_law(match.written(arguments), (variable,)), short, context.order, bounds)


def of_student(context: Context, values: tuple[Expr, Expr, Expr], variable: Node) -> Distribution:
    (freedom, location, square), short = shortened(context, ("nu", "m", "v"), values)
    family, scale = Call("StudentT", (freedom,)), call("sqrt", square)
    standard = build_law(family, (Name("_t"),))
    assert standard.density is not None
    density = substitute(standard.density, {standard.variable**2: (variable - location) ** 2 / square}) / scale
    assert not mentions(density, ("_t",))
    ranges = (*standard.ranges, relation(square, ">", 0))
    law = Law((variable,), Call("density", (density,)), {}, density, (), ranges, False)
    return Distribution(law, short, context.order, standard=(location, scale, family))


def of_density(context: Context, variable: Node, density: Node, where: Range, discrete: bool) -> Law:
    if where.values:
        support: tuple[Node, ...] = (Rel((variable, Group("{}", tuple(map(context.tree, where.values)))), ("in",)),)
    else:
        support = bounds_of(context, variable, where)
    return Law((variable,), Call("pmf" if discrete else "density", (density,)), {}, density, support, (), discrete)


def bounds_of(context: Context, variable: Node, where: Range) -> tuple[Node, ...]:
    ends = ((">=", where.low), ("<=", where.high))
    bounds: list[Node] = [relation(variable, op, context.tree(end)) for op, end in ends if not end.is_infinite]
    if where.restriction != 1:
        bounds += map(context.tree, sympy.And.make_args(where.restriction.args[0].cond))
    return tuple(bounds)
