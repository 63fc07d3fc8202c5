"""A family with its arguments filled in, on particular variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from symbayes.syntax.tree import Call, Group, IndexRange, Name, Node, Rel, call
from symbayes.syntax.walk import literal, names, substitute

TYPED = ("density", "pmf")  # the laws that users write out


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

    def listed(self, variable: Node) -> tuple[Node, ...]:
        """Its values, where the support lists them."""
        for fact in self.support:
            match fact:
                case Rel((member, Group("{}", values)), ("in",)) if member == variable:
                    return values
        return ()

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
        )
