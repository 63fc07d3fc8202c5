"""What stays the same throughout one maximisation: the problem's notation and, in a rerun, its numbers."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from itertools import chain, count
from typing import TypeAlias

import sympy

from symbayes.algebra.arithmetic import parts_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import AGGREGATES, Aggregate, Expr, Opaque, moves, opaque, symbol, symbols_of, to_sympy
from symbayes.algebra.cdf import Cdf, cdf
from symbayes.algebra.equality import canonical, extreme_of
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.algebra.sums import rebuilt
from symbayes.algebra.textbook import abbreviated, relation_of, sums_last
from symbayes.model.problem import Problem
from symbayes.syntax import tree
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Alias, Call, Choice, Indexed, Mul, Name, Node, Num, Pow, Reduction, Rel, call
from symbayes.syntax.walk import mentions, rewrite, substitute, walk

ValueOf: TypeAlias = Callable[[Node], Fraction | float]


_PLAIN_EXPONENT = 12


class Decline(Exception):
    """An argument does not go through, and another may be tried."""


class Stuck(Exception):
    """No argument can go through."""

    def __init__(self, reason: Prose) -> None:
        super().__init__(reason)
        self.reason = reason


class NoFeasiblePoint(Stuck):
    """No value of the unknowns satisfies the constraints and makes the data possible."""

    def __init__(self) -> None:
        super().__init__(say("No value of the unknowns satisfies all the assumptions."))


class EstimationContext:
    def __init__(self, problem: Problem, with_prior: bool, value_of: ValueOf | None = None) -> None:
        assert problem.model is not None
        self.objective = "posterior" if with_prior and problem.model.priors else "likelihood"
        self.model, self.order, self.samples = problem.model, problem.order, problem.scope.samples
        self.value_of = value_of
        self.indices = frozenset(symbol(span.index) for span in self.samples.values())
        self.atoms: dict[Node, Expr] = {}
        self.nodes: dict[Expr, Node] = {}
        self.weights: set[Node] = set()  # of rows, and the shares of cases; see `shares`
        self._shown: dict[tuple[Expr, tuple[str, ...]], Node] = {}
        for unknown in self.model.unknowns:
            if isinstance(unknown, Pow) and self._square_suffices(unknown):
                self.atoms |= {unknown: opaque(unknown), unknown.base: sympy.sqrt(opaque(unknown))}
                self.nodes[opaque(unknown)] = unknown
            else:
                name = unknown.base if isinstance(unknown, Pow) else unknown
                self.nodes[to_sympy(name)] = name
        self.unknowns = self.parameters = tuple(self.nodes)  # `new_unknown` adds to the first
        self.extremes = self._read_extremes() if value_of else []

    def _square_suffices(self, square: Pow) -> bool:
        """Whether nothing is lost by taking σ to be the positive root of σ²."""
        assert isinstance(square.base, Name)
        facts = [fact for fact in self.model.facts() if mentions(fact, [square.base.id])]
        are_bounds = all(isinstance(fact, Rel) and fact.ops != ("in",) for fact in facts)  # and not `σ integer`
        if are_bounds and sign(to_sympy(square.base), Facts.of(facts)).nonnegative:
            return True
        written = (self.model.likelihood, self.model.prior, *facts)
        return not any(mentions(substitute(each, {square: Name("pi")}), [square.base.id]) for each in written)

    @property
    def letter(self) -> str:
        """The name of the objective of `minimize` or `maximize`."""
        return next((each for each in "fghJF" if each not in self.order), "Q")

    def new_unknown(self) -> Expr:
        """An unknown for a change of variable, under a name that the problem does not use."""
        taken = {*self.order, *(index.name for index in self.indices)}
        name = next(each for each in chain("kmj", (f"k{place}" for place in count(1))) if each not in taken)
        self.order, self.unknowns = (*self.order, name), (*self.unknowns, symbol(name))
        self.nodes[symbol(name)] = Name(name)
        return symbol(name)

    def is_assumed(self, fact: Fact) -> bool:
        """Whether the user stated it, as opposed to its following from a law."""
        model = self.model
        return fact.source in model.assumed or fact.source not in (None, *model.facts())

    def convert(self, node: Node) -> Expr:
        """Φ stays in one piece, where the bridge would write it with the error function."""
        atoms = dict(self.atoms)

        def whole(part: Node) -> Node:
            if not (isinstance(part, Call) and part.name == "Phi"):
                return part
            mark = Name(f"#{len(atoms)}")
            atoms[mark] = cdf("Normal", to_sympy(part.args[0], atoms), mu=sympy.S.Zero, var=sympy.S.One)
            return mark

        has_phi = any(isinstance(part, Call) and part.name == "Phi" for part in walk(node))
        return to_sympy(rewrite(node, whole) if has_phi else node, atoms)

    def show(self, expr: Expr, last: tuple[str, ...] = ()) -> Node:
        if (expr, last) not in self._shown:
            shown = sums_last(from_sympy(abbreviated(expr, self.order), self.order, last))
            shown = rewrite(shown, self._as_written) if self.weights or parts_of(expr, Cdf) else shown
            self._shown[expr, last] = rewrite(shown, self.as_count) if self.tabled else shown
        return self._shown[expr, last]

    @cached_property
    def tabled(self) -> Node | None:
        """The observation, if there is one sample and its values are listed."""
        law, *others = self.model.observations or [None]
        is_one = law and law.span and not (others or law.variables[1:])
        is_listed = (
            law and is_one and (law.written.name == "Categorical" or (law.listed(law.variable) and not law.is_named))
        )
        return law.variable if law and is_listed else None

    def as_count(self, part: Node) -> Node:
        """N₂ for the number of observations that are 2."""
        match part:
            case Reduction("sum", Choice(then, Rel((own, Num(k)), ("=",)), otherwise)) if own == self.tabled:
                if (then, otherwise) == (tree.ONE, tree.ZERO) and k.denominator == 1 and f"N_{k}" not in self.order:
                    return Alias(Name(f"N_{k}"), part)
        return part

    def _as_written(self, part: Node) -> Node:
        """A row's weight leads its term, and the standard normal's distribution function is Φ."""
        match part:
            case Mul(factors) if not self.weights.isdisjoint(factors):
                place = max(k for k, each in enumerate(factors) if each in self.weights)
                fixed = [each for each in factors[:place] if not mentions(each, self.samples)]
                rest = sorted((each for each in factors if each not in fixed), key=lambda f: f not in self.weights)
                return Mul((*fixed, *rest))
            case Call("cdf", (Call("Normal"), bound)):  # which only `convert` makes
                return call("Phi", bound)
        return part

    def state(self, fact: Fact, facts: Facts) -> Node:
        if fact.op == "integer":
            return call("integer", self.show(fact.expr))
        stated = relation_of(fact, facts, self.order)
        return rewrite(stated, self.as_count) if self.tabled else stated

    def hat(self, unknown: Expr) -> Node:
        return call("hat", self.nodes[unknown])

    def with_hats(self, expr: Expr) -> Node:
        return self.put(self.show(expr), {unknown: self.hat(unknown) for unknown in self.unknowns})

    def put(self, root: Node, values: dict[Expr, Node]) -> Node:
        """The tree with these values for the unknowns."""
        replacements = {self.nodes[unknown]: value for unknown, value in values.items()}
        for old, new in list(replacements.items()):
            if isinstance(old, Pow):
                replacements |= {old.base: call("sqrt", new), **{old.base ** (2 * k): new**k for k in (2, 3)}}
        return substitute(root, replacements)

    def label(self, name: str, unknowns: Iterable[Expr], meaning: Node) -> Alias:
        return Alias(Call(name, tuple(self.nodes[unknown] for unknown in unknowns)), meaning)

    def either(self, first: Expr, condition: Node, second: Expr) -> Expr:
        """`first if condition else second`, as one symbol: SymPy would rewrite the conditions of a Piecewise."""
        return first if first == second else opaque(Choice(self.show(first), condition, self.show(second)))

    def varies(self, expr: Expr) -> bool:
        return any(moves(expr, index) for index in self.indices)

    def extreme(self, op: str, expr: Expr, facts: Facts) -> Expr:
        """The "min" or "max" of an expression over the samples that it runs through."""
        for atom in sorted(symbols_of(expr), key=str):
            if isinstance(atom, Opaque) and isinstance(atom.node, Indexed) and atom.node.base in self.samples:
                span = self.samples[atom.node.base]
                if moves(atom, symbol(span.index)):
                    over = AGGREGATES[op](expr, symbol(span.index), to_sympy(span.low), to_sympy(span.high))
                    return self.extreme(op, extreme_of(over, facts), facts)
        for span in self.samples.values():
            if moves(expr, symbol(span.index)):
                return AGGREGATES[op](expr, symbol(span.index), to_sympy(span.low), to_sympy(span.high))
        return expr

    def numbers_in(self, expr: Expr) -> Expr:
        """In a rerun, puts in the value of each statistic and known constant. Otherwise it changes nothing.

        Functions of them stay exact, so that log(7/3) cancels log(7/3) and a tie is seen to be one.
        """
        if self.value_of is None or expr.is_Number or expr in self.unknowns:
            return expr
        if isinstance(expr, Aggregate):
            if not symbols_of(expr).isdisjoint(self.unknowns) or self.varies(expr):
                return expr.of(self.numbers_in(expr.body))
            if not moves(expr.body, expr.index) and expr.op != "prod":
                return self.numbers_in(expr.body * (expr.size if expr.op == "sum" else 1))
            if (value := self._value(from_sympy(expr))) is None:
                raise Stuck(say("{} is not finite on these data.", self.show(expr)))
            return value
        if expr.is_Symbol:
            return expr if self.varies(expr) or (value := self._value(from_sympy(expr))) is None else value
        if expr.is_Pow and symbols_of(expr.exp) and symbols_of(expr.exp).isdisjoint(self.unknowns):
            if self.varies(expr) or not symbols_of(expr.base).isdisjoint(self.unknowns):
                return self.numbers_in(expr.base) ** expr.exp  # s^k stays one thing to solve for
            exponent = self.numbers_in(expr.exp)
            plain = not exponent.is_Rational or max(abs(exponent.p), exponent.q) <= _PLAIN_EXPONENT
            if not plain and (whole := self._value(from_sympy(expr))) is not None:
                return whole  # SymPy would work out a power such as 1.2345678 digit by digit
        expr = rebuilt(expr, self.numbers_in)
        logs = (each for each in expr.atoms(sympy.log) if each.args[0].is_Rational and each.args[0] > 0)
        return expr.xreplace({each: canonical(each, Facts()) for each in logs})

    def _value(self, node: Node) -> Expr | None:
        assert self.value_of is not None
        value = self.value_of(node)
        finite = isinstance(value, Fraction | int) or math.isfinite(value)
        return sympy.Rational(*Fraction(value).as_integer_ratio()) if finite else None

    def _read_extremes(self) -> list[Fact]:
        """Each sample lies between its least and greatest value. One that has a single value is that number."""
        found = []
        for name, span in self.samples.items():
            element = Indexed(name, Name(span.index))
            low, high = (self._value(Reduction(op, element, span)) for op in ("min", "max"))
            if low is not None and high is not None:
                found += [Fact(to_sympy(element) - low, ">="), Fact(high - to_sympy(element), ">=")]
                if low == high:
                    self.atoms[element] = low
        return found
