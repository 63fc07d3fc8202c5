"""A problem's laws as a Bayes net, and the sums and integrals over it that P, E, Var and Cov stand for.

A cell is one random quantity: a variable such as `X`, or one element of a sample such as `x[2]`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

from symbayes.model.families.law import Law
from symbayes.model.problem import Problem
from symbayes.model.symbols import Role, ancestors
from symbayes.syntax import tree
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import Environment, Unbound, Undefined, Unevaluable
from symbayes.syntax.evaluation.evaluator import bound_value
from symbayes.syntax.information import is_measure
from symbayes.syntax.relations import closed, listed_values
from symbayes.syntax.tree import OMEGA, Call, Group, Indexed, IndexRange, Logic, Name, Node, Pow, Rel, call, node
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import mentions, names

NEVER = Logic("not", (OMEGA,))
MOST_TERMS = 3  # in a sample whose size is random


class Nonexistent(Undefined):
    """The problem gives an operator no value: its condition is impossible, say, or a density is negative."""


@dataclass(frozen=True, eq=False)
class Vertex:
    """One cell given its parents. Of the cells of a joint law, the last has the whole density."""

    cell: Node
    law: Law
    density: Node
    support: tuple[Node, ...]
    values: tuple[Node, ...]  # where the support lists them
    parents: tuple[Node, ...]
    constants: tuple[str, ...]  # the other names in its law


@dataclass(frozen=True, eq=False)
class Integrand:
    """The densities of `vertices` times `factors`, where `conditions` hold, over every cell that is not pinned.

    The right sides of `pins` and `equations` are evaluated outside the operator. On a continuous cell an equation
    is a Dirac delta, so that the integral is a density.
    """

    vertices: tuple[Vertex, ...]
    factors: tuple[Node, ...]
    conditions: tuple[Node, ...]
    pins: tuple[tuple[Node, Node], ...]
    equations: tuple[tuple[Node, Node], ...]
    inputs: tuple[Node, ...]  # all that the integral depends on

    @cached_property
    def free(self) -> list[Vertex]:
        return [vertex for vertex in self.vertices if vertex.cell not in dict(self.pins)]

    @property
    def densities(self) -> tuple[Node, ...]:
        return (*(vertex.density for vertex in self.vertices), *self.factors)

    @property
    def supports(self) -> tuple[Node, ...]:
        return tuple(fact for vertex in self.vertices for fact in vertex.support)


class BayesNet:
    """For the sample sizes in `env`. The facts in `cuts` cut the priors down, as do the slots that they fill."""

    def __init__(self, problem: Problem, laws: Iterable[Law], cuts: Iterable[Node], env: Environment) -> None:
        self.problem, self.model = problem, problem.model
        self.events = {*problem.symbols.having(Role.EVENT), OMEGA.id}
        self.priors = {name for law in problem.symbols.priors for name in law.names}
        self.vertices: dict[Node, Vertex] = {}
        self.cells: dict[str, list[Node]] = {}
        self._integrands: dict[object, Integrand] = {}
        unrolled = [each for law in laws for each in elements(law, env)]
        for cell in (cell for law in unrolled for cell in _cells_of(law)):
            self.cells.setdefault(names(cell)[0], []).append(cell)
        for law in unrolled:
            self._add(law, env)
        slots = (fact for law in unrolled for fact in law.ranges if not mentions(fact, law.names))
        sure = {_oriented(fact) for vertex in self.vertices.values() for fact in vertex.support}
        self.cuts: dict[Node, set[Node]] = {}
        for fact in (*cuts, *slots):
            cells = self.cells_in(fact, env)
            is_discrete = any(self.vertices[cell].law.discrete for cell in cells)
            if cells and _oriented(fact if is_discrete else closed(fact)) not in sure:
                self.cuts[fact] = cells

    def _add(self, law: Law, env: Environment) -> None:
        own = _cells_of(law)
        for place, (cell, variable) in enumerate(zip(own, law.variables, strict=True), 1):
            support = [closed(fact) for fact in law.support if not mentions(fact, law.names[place:])]
            density = law.density**law.weight if law.density and place == len(own) else tree.ONE
            values = listed_values(support, variable)
            support = [fact for fact in support if not listed_values([fact], variable)]
            support = [fact for fact in support if place == 1 or mentions(fact, names(cell))]
            support += [call("integer", cell)] * (law.discrete and not values)
            if variable != cell:  # a law for σ² is one for σ, by change of variable
                density, support = density * 2 * cell, [*support, tree.relation(cell, ">=", 0)]
            read = Group("()", (density, *support, *values))
            parents = self._ordered(self.cells_in(read, env).union(own[:place]) - {cell})
            self.vertices[cell] = Vertex(cell, law, density, tuple(support), values, parents, self.constants_in(read))

    def _ordered(self, cells: Set[Node]) -> tuple[Node, ...]:
        return tuple(cell for own in self.cells.values() for cell in own if cell in cells)

    def constants_in(self, *parts: Node) -> tuple[str, ...]:
        """Without the tables of probabilities, whose names start with # and whose numbers never change."""
        return tuple(name for name in names(*parts) if name not in self.cells and name[0] != "#")

    def is_event(self, part: Node) -> bool:
        match part:
            case Name(name) | Indexed(name):
                return name in self.events
            case Rel() | Logic() | tree.Reduction("all" | "any") | Call("integer"):
                return True
        return False

    def cells_in(self, root: Node, env: Environment, bound: Set[str] = frozenset()) -> set[Node]:
        """Those on which its value depends. `E[X]` has none, and `E[X | Y]` has Y."""
        parts: Iterable[Node] = root.children()
        match root:
            case Name(name):
                return set(() if name in bound else self.cells.get(name, ()))
            case Indexed(base, index, ranked) if base in self.cells:
                if ranked or mentions(index, (*bound, *self.cells)):
                    return {*self.cells[base], *self.cells_in(index, env, bound)}
                try:
                    return {*self.cells[base]} & {Indexed(base, node(_whole(index, env)))}
                except Unbound as free:
                    raise Unbound(free.name, len(indices(self.problem.scope.samples[base], env))) from None
            case tree.Operator() if is_measure(root):
                return set()
            case tree.Operator(name, args, given):
                parts = (each for each in (*given, *(args if name in ("P", "pdf") else ())) if not self.is_event(each))
            case tree.Reduction(_, body, span):
                ends = self.cells_in(span, env, bound) if isinstance(span, IndexRange) else ()
                return self.cells_in(body, env, {*bound, span.index}).union(ends)
        return set().union(*(self.cells_in(part, env, bound) for part in parts))

    def ancestors(self, cells: Iterable[Node], stop: Collection[Node] = ()) -> set[Node]:
        """With the cells themselves, and those that share a joint law with any."""
        return ancestors(cells, self._above, stop)

    def _above(self, cell: Node) -> list[Node]:
        return [*self.vertices[cell].parents, *_cells_of(self.vertices[cell].law)]

    def integrands(self, operator: tree.Operator, env: Environment) -> tuple[Integrand, Integrand]:
        """A probability or density is the ratio of their integrals. A moment is an average under either."""
        is_chance = operator.name in ("P", "pdf")
        asked = self._spelt_out(operator.args if is_chance else ())
        given = [each.base if self._is_square(each) else each for each in self._spelt_out(operator.given)]
        held = {each for each in given if each in self.vertices and not self.is_event(each)}
        likelihoods = self.model.likelihoods if self.model else ()
        seen, shown = (likelihoods * any(map(self._is_data, parts)) for parts in (operator.given, operator.args))
        about = Group("()", (*(asked if is_chance else operator.args), *given, *shown))
        kept = self.ancestors(self.cells_in(about, env), held)
        # What is held, was observed or cuts a prior matters only if it tells of something that is kept.
        links = {**{cell: self._above(cell) for cell in held}, **{each: self.cells_in(each, env) for each in seen}}
        apart = {link: self.ancestors(cells, held) for link, cells in {**links, **self.cuts}.items()}
        while joined := [link for link, cells in apart.items() if not cells.isdisjoint(kept)]:
            kept = kept.union(*map(apart.pop, joined), held.intersection(joined))
        cuts, seen = (tuple(each for each in part if each not in apart) for part in (self.cuts, seen))
        if not all(self.is_event(each) or self.cells_in(each, env) for each in asked):
            raise Unevaluable("the density of what is not random")
        stated = [(each, True) for each in given if self.is_event(each) or self.cells_in(each, env) & kept]
        above = self._integrand(
            kept, (*seen, *shown), cuts, [*stated, *((e, operator.name == "pdf") for e in asked)], env
        )
        if not is_chance:
            return above, above
        # Below the line, a law that bears on no condition has a total of 1, unless it is a typed prior.
        typed = [cell for cell in kept if names(cell)[0] in self.priors and not self.vertices[cell].law.is_named]
        bearing = self.cells_in(Group("()", (*given, *cuts, *seen, *typed)), env) & kept
        below = bearing | self.ancestors((each for cell in bearing for each in self._above(cell)), held)
        return above, self._integrand(below, seen, cuts, stated, env)

    def _integrand(
        self,
        cells: Set[Node],
        factors: tuple[Node, ...],
        conditions: tuple[Node, ...],
        parts: Sequence[tuple[Node, bool]],
        env: Environment,
    ) -> Integrand:
        """Each part is an event or a bare variable, with whether an equation in it stands for a density."""
        pins: dict[Node, Node] = {}
        equations: list[tuple[Node, Node]] = []
        for part, is_sharp in parts:
            inside, (left, right) = self.cells_in(part, env), self._sides(part, env)
            is_discrete = all(self.vertices[cell].law.discrete for cell in inside)
            variable = left.base if self._is_square(left) else left
            cell = next(iter(inside)) if isinstance(variable, Name | Indexed) and len(inside) == 1 else None
            if right is None or not (is_sharp or is_discrete or right is part):
                conditions += (part,)
            elif cell is None or cell in pins or cell not in cells:
                equations.append((left, right))
            else:
                pins[cell] = right if variable is left else call("sqrt", right)
                factors += (1 / (2 * cell),) * (variable is not left and not is_discrete)
        vertices = tuple(vertex for cell, vertex in self.vertices.items() if cell in cells)
        for law in (each.law for each in vertices if each.cell == each.law.variables[-1] and each.cell not in pins):
            if law.written.name == "Multinomial" and len(law.support) == len(law.variables):
                equations.append((trials := tree.add(law.variables), trials))  # as many as were observed
        identity = vertices, factors, conditions, tuple(pins.items()), tuple(equations)
        if identity not in self._integrands:
            read = Group("()", (*factors, *conditions, *(left for left, _ in equations)))
            outside = self.cells_in(read, env).union(*(vertex.parents for vertex in vertices)) - cells
            constants = (*self.constants_in(read), *(name for vertex in vertices for name in vertex.constants))
            inputs = (*map(Name, constants), *self._ordered(outside), *pins.values(), *(side for _, side in equations))
            self._integrands[identity] = Integrand(*identity, tuple(dict.fromkeys(inputs)))
        return self._integrands[identity]

    def _sides(self, part: Node, env: Environment) -> tuple[Node, Node | None]:
        """An event or a bare variable as an equation, where it is one. A variable has its present value."""
        match part:
            case Rel((left, right), ("=",)):
                return (left - right, tree.ZERO) if self.cells_in(right, env) else (left, right)
            case Logic("not", (Name() | Indexed() as event,)):
                return event, NEVER
            case Name() | Indexed() if self.is_event(part):
                return part, OMEGA
        return part, None if self.is_event(part) else part

    def _spelt_out(self, parts: Iterable[Node]) -> list[Node]:
        """One event or cell at a time."""
        found: list[Node] = []
        for part in conjuncts(*parts):
            match part:
                case Rel((Name(sample), Group(_, items)), ("=",)) if sample in self.cells:
                    found += map(tree.equal, self.cells[sample], items)
                case Rel(_, (_, _, *_)):
                    found += part.links()
                case Group("()", items):
                    found += self._spelt_out(items)
                case Name() if self.model and self._is_data(part):
                    found += [cell for name in self.model.observed for cell in self.cells[name]]
                case Name(name):
                    found += self.cells.get(name, [part])
                case _:
                    found.append(part)
        return found

    def _is_data(self, part: Node) -> bool:
        """`D` is all that was observed, and so is a constant of a typed likelihood."""
        if self.model is None or not isinstance(part, Name):
            return False
        if part.id in self.model.knowns:
            return not self.model.observed
        return part.id in DATA and part.id not in (*self.model.unknown_names, *self.cells)

    def _is_square(self, part: Node) -> TypeGuard[Pow]:
        """Of a cell that is never negative, so that either gives the other."""
        if not (isinstance(part, Pow) and part.exponent == tree.TWO and part.base in self.vertices):
            return False
        return self.vertices[part.base].law.variable == part or names(part)[0] in self.problem.scope.unsigned


def degree(formula: Node, variables: Collection[str]) -> float:
    """As a polynomial in the variables, or infinity if it is none."""
    if not mentions(formula, variables):
        return 0
    match formula:
        case Name() | Indexed(_, _, False):
            return 1
        case tree.Add() | tree.Neg() | tree.Reduction("sum" | "mean"):
            return max(degree(part, variables) for part in formula.children())
        case tree.Mul(factors):
            return sum(degree(factor, variables) for factor in factors)
        case tree.Div(top, bottom) if not mentions(bottom, variables):
            return degree(top, variables)
        case Pow(base, tree.Num(power)) if power.denominator == 1:
            return degree(base, variables) * int(power)
    return float("inf")


def indices(span: IndexRange, env: Environment) -> range:
    try:
        return range(_whole(span.low, env), _whole(span.high, env) + 1)
    except Unbound:
        return range(1, MOST_TERMS + 1)


def elements(law: Law, env: Environment) -> Iterator[Law]:
    yield from (law.element(node(k)) for k in indices(law.span, env)) if law.span else [law]


def _whole(index: Node, env: Environment) -> int:
    """`env` may hold floats."""
    known = {name: int(env.values[name]) for name in names(index) if name in env.values}
    return int(bound_value(index, Environment(known)))


def _oriented(fact: Node) -> Node:
    """`x >= 0` as `0 <= x`."""
    return Rel(fact.terms[::-1], ("<=",)) if isinstance(fact, Rel) and fact.ops == (">=",) else fact


def _cells_of(law: Law) -> list[Node]:
    return [variable.base if isinstance(variable, Pow) else variable for variable in law.variables]
