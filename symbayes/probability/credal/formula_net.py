"""Distributions of formulas in listed variables, by variable elimination."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice, product
from math import prod

import sympy
from sympy.polys.rings import sring

from symbayes.algebra.elimination import Bucket, Net, NetVariable, key_of, mask_of
from symbayes.limits import LIMITS, counted
from symbayes.probability.credal.exact import Quantity, exact, quantity
from symbayes.probability.credal.long_sums import LongSums
from symbayes.probability.credal.parameters import ConditionalTable, Key
from symbayes.probability.credal.sample_space import SampleSpace
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.evaluation import Undefined, Value
from symbayes.syntax.tree import Add, Alias, Call, Logic, Mul, Name, Node, Rel
from symbayes.syntax.walk import literal, walk

_TABULATED = 64  # a formula with no more cases than this is worked out case by case


class FormulaNet(Net):
    """A Bayes net that gains a variable for each formula that it is asked about, labelled with that formula. Where a
    formula is undefined its value is None."""

    def __init__(self, space: SampleSpace, tables: Sequence[ConditionalTable]) -> None:
        super().__init__()
        self.space = space
        self.variables: dict[Node, NetVariable] = {}
        symbolic = [table for table in tables if not all(isinstance(each, Fraction) for each in table.cells.values())]
        cells = [sympy.S(each) for table in symbolic for each in table.cells.values()]
        polynomials = iter(sring([*cells, sympy.Dummy()], domain=sympy.QQ)[1] if cells else ())
        for table in tables:
            self.variables |= {Name(name): self.variable(Name(name), space.values[name]) for name in table.children}
            parents, children = ([self.variables[Name(name)] for name in each] for each in table[:2])
            weights = islice(polynomials, len(table.cells)) if table in symbolic else table.cells.values()
            keys = (key_of((*parents, *children), values) for values in table.cells)
            self.define(parents, children, dict(zip(keys, weights, strict=True)))

    def distribution(
        self, formulas: Iterable[Node], events: Sequence[Node] = (), trace: list[Bucket] | None = None
    ) -> dict[Key, Quantity]:
        """The probability that the formulas have each set of values and all the events happen, if it is not 0."""
        formulas, events = [*map(self.space.expanded, formulas)], conjuncts(*map(self.space.expanded, events))
        whole = LongSums(self, (*formulas, *events)).convolved
        kept = [self.variable_for(whole(each)) for each in formulas]
        evidence: dict[NetVariable, Value] = {}
        doubtful = []
        for event in map(whole, events):
            variable, value = self._observed(event, is_traced=trace is not None)
            if None in variable.keys:
                doubtful.append(variable)
            elif value not in variable.keys or evidence.setdefault(variable, value) != value:
                return {}
        key = key_of(evidence, evidence.values())
        cells, scale = self.joint(mask_of((*kept, *doubtful)), mask_of(evidence), key, trace)
        masses = {}
        for cell, weight in sorted(cells.items(), key=lambda item: [item[0] & each.mask for each in kept]):
            truths = [variable.value(cell) for variable in doubtful]
            if weight and False not in truths:
                if None in truths:
                    raise Undefined("an event that is not defined for every outcome")
                mass = Fraction(weight, scale) if isinstance(weight, int) else quantity(weight.as_expr() / scale)
                masses[tuple(variable.value(cell) for variable in kept)] = mass
        return masses

    def _observed(self, event: Node, is_traced: bool) -> tuple[NetVariable, Value]:
        """The variable and the value that it has just when the event happens. A trace is to show a sum summed out."""
        match event:
            case Rel((Alias() as total, number), ("=",)) if not is_traced and (value := literal(number)) is not None:
                return self.variables[total], value
        found = self.space.literal(event)
        return (self.variables[Name(found[0])], found[1]) if found else (self.variable_for(event), True)

    def variable_for(self, formula: Node) -> NetVariable:
        """A formula with many cases is built from its parts, and a long sum one term at a time."""
        if formula in self.variables:
            return self.variables[formula]
        bases, parts = self.space.bases(formula), tuple(formula.children())
        if len(bases) <= 1 or (self.space.size(bases) <= _TABULATED and Alias not in map(type, walk(formula))):
            return self._tabulated(formula, formula, {name: self.variables[Name(name)] for name in bases})
        if len(parts) > 2 and (join := _joiner(formula)):
            made = self.variable_for(join(parts[:2]))
            for k in range(2, len(parts)):
                inputs, so_far = {"#0": made, "#1": self.variable_for(parts[k])}, join(parts[: k + 1])
                made = self.variables.get(so_far) or self._tabulated(so_far, join(tuple(map(Name, inputs))), inputs)
            return made
        holes = {part: Name(f"#{k}") for k, part in enumerate(parts) if self.space.bases(part)}
        inputs = {hole.id: self.variable_for(part) for part, hole in holes.items()}
        return self._tabulated(formula, formula.map(lambda part: holes.get(part, part)), inputs)

    def _tabulated(self, formula: Node, rule: Node, inputs: dict[str, NetVariable]) -> NetVariable:
        """A new variable for the formula, whose value is that of `rule` in the inputs."""
        parents = list(dict.fromkeys(inputs.values()))
        size = prod(len(parent.values) for parent in parents)
        LIMITS.require("cells", size, f"Exact inference would need a table of {counted(size)} cells")
        results = {}
        for key in map(sum, product(*(parent.keys.values() for parent in parents))):
            case = {name: value for name, each in inputs.items() if (value := each.value(key)) is not None}
            try:
                results[key] = exact(rule, case) if len(case) == len(inputs) else None
            except Undefined:
                results[key] = None
        distinct = list(dict.fromkeys(results.values()))
        are_numbers = all(type(each) is Fraction for each in distinct)
        made = self.variables[formula] = self.variable(formula, sorted(distinct) if are_numbers else distinct)
        self.define(parents, [made], {key | made.keys[result]: 1 for key, result in results.items()})
        return made


def _joiner(formula: Node) -> Callable[[tuple[Node, ...]], Node] | None:
    """What builds a formula of this kind from its parts, if their grouping does not matter."""
    match formula:
        case Add() | Mul():
            return type(formula)
        case Logic("and" | "or" as op) | Call("min" | "max" as op):
            return partial(type(formula), op)
    return None
