"""A family with its arguments filled in, on particular variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from symbayes.syntax.relations import listed_values
from symbayes.syntax.tree import Call, Choice, Group, IndexRange, Keyword, Name, Node, call, multiply
from symbayes.syntax.walk import factors_in, literal, names, rewrite, substitute, walk

TYPED = ("density", "pmf")  # the laws that users write out
WEIGHTED, TRUNCATED = "weighted by", "truncated to"
LEFT_CENSORED, RIGHT_CENSORED = "left censored if", "censored if"


@dataclass(frozen=True, slots=True)
class Law:
    """`x[i] ~ Normal(mu, sigma^2)`. Every relation here has two terms."""

    variables: tuple[Node, ...]  # `k`, `x[i]` or `sigma^2`; several for a joint law
    written: Call  # under the family's full name, or `density`, `pmf` or `any`
    parameters: Mapping[str, Node]  # by the family's own slot names; `mean` and `var` for `any`
    density: Node | None  # in the variables; None for `any`
    support: tuple[Node, ...]  # relations on the variables; an end point counts as inside even where typed with <
    ranges: tuple[Node, ...]  # relations that the arguments must satisfy, `integer(m)` among them
    discrete: bool  # the variables are integers, unless the support lists their values
    span: IndexRange | None = None  # present for an i.i.d. sample
    clauses: tuple[Keyword, ...] = ()  # how the sample was collected, as in `weighted by` a formula
    has_tails: bool = False  # `density` is the chance of a tail in the rows that are censored

    @property
    def stated(self) -> Node:
        """All that stands after the `~`."""
        return Group("()", (self.written, *self.clauses)) if self.clauses else self.written

    @property
    def weight(self) -> Node:
        """How many times each row counts."""
        return multiply(clause.value for clause in self.clauses if clause.name == WEIGHTED)

    @property
    def censorings(self) -> tuple[Keyword, ...]:
        return tuple(clause for clause in self.clauses if clause.name in (LEFT_CENSORED, RIGHT_CENSORED))

    @property
    def is_worked_out(self) -> bool:
        """Whether `density` is what a row contributes to the likelihood. See `distributions.collected`."""
        return self.has_tails or all(clause.name == WEIGHTED for clause in self.clauses)

    def uncensored(self) -> Law:
        """The law of a value that is seen in full, and counts once."""
        tails = {clause.value for clause in self.censorings}

        def seen(part: Node) -> Node:
            return part.otherwise if isinstance(part, Choice) and part.condition in tails else part

        ranges = tuple(each for each in self.ranges if tails.isdisjoint(walk(each)))
        return replace(self, density=self.density and rewrite(self.density, seen), ranges=ranges, clauses=())

    def weighted(self, weight: Node) -> Law:
        return replace(self, clauses=(*self.clauses, Keyword(WEIGHTED, weight)))

    @property
    def variable(self) -> Node:
        return self.variables[0]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(names(variable)[0] for variable in self.variables)

    @property
    def subject(self) -> Node:
        """What stands before the `~`."""
        return Group("()", self.variables) if self.variables[1:] else self.variable

    @property
    def is_named(self) -> bool:
        return self.written.name not in (*TYPED, "any")

    @property
    def is_mass(self) -> bool:
        """Whether its `density` is a mass function."""
        return self.discrete or self.written.name == "pmf"

    def has_more_trials(self, count: int) -> bool:
        """Whether it is a binomial law with a stated number of trials above that."""
        return self.written.name == "Binomial" and (literal(self.parameters["m"]) or 0) > count

    def listed(self, variable: Node) -> tuple[Node, ...]:
        """Its values, where the support lists them."""
        return listed_values(self.support, variable)

    @property
    def lone_factors(self) -> list[Name]:
        """The names that stand once in a typed density, as a factor, as c does in c*x^2."""
        parts = [*walk(self.stated)]
        return [each for each in factors_in(self.written.args[0]) if isinstance(each, Name) and parts.count(each) == 1]

    @property
    def wholeness(self) -> tuple[Node, ...]:
        """`integer(X)` for each variable that takes whole numbers only, as one with the values ±1/2 does not."""

        def is_whole(variable: Node) -> bool:
            return all((literal(each) or 0) % 1 == 0 for each in self.listed(variable))

        return tuple(call("integer", each) for each in self.variables if self.discrete and is_whole(each))

    def element(self, index: Node) -> Law:
        """The law of one element of a sample."""
        assert self.span is not None
        put_in = partial(substitute, replacements={Name(self.span.index): index})
        return replace(self.map(put_in), variables=tuple(map(put_in, self.variables)), span=None)

    def map(self, change: Callable[[Node], Node]) -> Law:
        """With `change` applied to every formula but the variables and the span."""
        return replace(
            self,
            written=self.written.map(change),
            parameters={slot: change(each) for slot, each in self.parameters.items()},
            density=self.density and change(self.density),
            support=tuple(map(change, self.support)),
            ranges=tuple(map(change, self.ranges)),
            clauses=tuple(clause.map(change) for clause in self.clauses),
        )
