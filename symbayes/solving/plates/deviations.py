"""Laws in which a group's mean is taken from a column, restated with that deviation as a column of its own.

The next level is then a regression on deviations, as in a book, and its sums do not cancel.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.linearity import linear_parts
from symbayes.derivation.stages import Ordinary, Stage
from symbayes.model.families.construction import build_law
from symbayes.model.plates.indices import fresh_name
from symbayes.model.plates.model import PlateLaw
from symbayes.model.problem import Problem
from symbayes.solving.plates.group import OneGroup, with_meanings
from symbayes.syntax.tree import Add, Div, Indexed, IndexRange, Name, Node, add, element
from symbayes.syntax.walk import mentions, names, substitute


def term_by_term(formula: Node, shared: Collection[str]) -> Node:
    """(Σ w y − b Σ w x)/Σ w with the division done in each term, which shows the weighted means."""
    if not isinstance(formula, Div) or mentions(formula.bottom, shared) or not mentions(formula, shared):
        return formula
    terms = []
    for core, factor in linear_parts(to_sympy(formula), lambda each: each.name in shared).items():
        sign = -1 if factor.could_extract_minus_sign() else 1
        terms.append(from_sympy(sign * core) * from_sympy(sympy.together(sign * factor)))
    return add(terms)


class Deviations:
    """`meanings` has the formula of each array that an earlier stage has filled, and gets those of the deviations."""

    def __init__(self, problem: Problem, unknowns: Sequence[str], meanings: dict[Node, Node]) -> None:
        self.problem, self.unknowns, self.meanings = problem, unknowns, meanings
        self.columns: dict[Node, Node] = {}  # each as a datum less its origin

    def restated(self, law: PlateLaw, origins: Collection[str]) -> PlateLaw:
        """As it is, if an unknown would cancel: the next level must find that it is not unique."""
        found = self._restated(law, origins)
        return found if {*law.arguments}.intersection(self.unknowns) <= {*found.arguments} else law

    def _restated(self, law: PlateLaw, origins: Collection[str]) -> PlateLaw:
        """A normal law is shifted, so that its variable is a deviation too."""

        def centred(part: Node) -> Node:
            is_sum = isinstance(part, Add) and mentions(part, origins)
            return self._centred(part, law.spans, origins) if is_sum else part.map(centred)

        if law.written.name == "Normal" and not law.statement.given:
            mean, *spread = build_law(law.written, (law.variable,)).parameters.values()
            if not any(mentions(each, origins) for each in spread):
                rest = self._centred(law.variable - mean, law.spans, origins)
                for own, difference in self.columns.items():
                    if next(difference.children()) == law.variable and mentions(rest, names(own)[:1]):
                        written = substitute(law.written, {mean: self._centred(own - rest, law.spans, ())})
                        return replace(law, statement=replace(law.statement, nodes=(own, written)))
        return law.map(centred)

    def _centred(self, total: Node, spans: Sequence[IndexRange], origins: Collection[str]) -> Node:
        """Multiplied out, with x as its origin plus a deviation wherever that origin then cancels."""
        cell = OneGroup(self.problem, spans)
        expr = sympy.expand_mul(to_sympy(cell.lowered(total)))
        elements = [own for own, _ in cell.inputs.values() if isinstance(own, Indexed)]
        data = [each for each in elements if each.base not in (*origins, *self.unknowns)]
        for origin, datum in product((each for each in elements if each.base in origins), data):
            u, x = (to_sympy(cell.lowered(each)) for each in (origin, datum))
            shifted = sympy.expand_mul(expr.xreplace({x: u + x}))
            if expr.has(u) and not shifted.has(u):
                expr = shifted.xreplace({x: to_sympy(cell.lowered(self._column(Add((datum, -origin)), spans)))})
        return cell.lifted(from_sympy(expr))

    def _column(self, difference: Node, spans: Sequence[IndexRange]) -> Node:
        for own in (own for own, theirs in self.columns.items() if theirs == difference):
            return own
        name = fresh_name(f"d{names(difference)[0]}", {*self.problem.order, *names(*self.meanings)})
        own = element(name, *(Name(span.index) for span in spans if mentions(difference, [span.index])))
        self.columns[own], self.meanings[own] = difference, with_meanings(difference, self.meanings)
        return own

    def stage(
        self, group: OneGroup, outputs: Sequence[str], ordinary: Ordinary, if_empty: Ordinary | None = None
    ) -> Stage:
        """One that works out the deviations, and knows which of its samples an earlier stage has rounded."""
        made, rounded = {names(each)[0] for each in self.meanings}, {}
        samples, inputs = dict(ordinary.problem.scope.samples), dict(group.inputs)
        for name, (own, rows) in group.inputs.items():
            if name in samples and names(own)[0] in made:
                rounded[name] = name
            if (difference := with_meanings(own, self.columns)) != own:
                inputs[name] = (difference, rows)
                if name in samples:
                    rounded[name] = origin = fresh_name(f"{name}_origin", {*group.taken, *inputs})
                    inputs[origin], samples[origin] = (-[*difference.children()][1], rows), samples[name]
        scope = ordinary.problem.scope
        scope = replace(scope, names=tuple(dict.fromkeys((*scope.names, *samples))), samples=samples)
        ordinary = ordinary._replace(problem=replace(ordinary.problem, scope=scope, rounded=rounded))
        return replace(group.stage(outputs, ordinary, if_empty), inputs=inputs)
