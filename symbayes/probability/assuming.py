"""The usual assumptions, one of which may settle what the facts leave open."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from symbayes.model.problem import Problem, Structure
from symbayes.probability.credal.exact import as_typed, written
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.space import SampleSpace
from symbayes.syntax.chances import chance
from symbayes.syntax.printing import plain
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.tree import Group, Name, Operator, equal

Assumption = tuple[str, Problem]  # as it would be typed, and the problem that has it


def usual_assumptions(space: SampleSpace) -> Iterator[Assumption]:
    layout = Layout(space, space.sources, space.asked_about)
    relevant = [name for name in space.random if name in layout.relevant]
    if not space.problem.network:
        yield from _independences(layout, relevant)
    yield from _no_other_values(space, relevant)
    (asked,) = space.asked
    if isinstance(asked, Operator) and asked.given and asked.name in ("P", "MAP"):
        yield from _equal_priors(layout, relevant)


def _independences(layout: Layout, relevant: list[str]) -> Iterator[Assumption]:
    """Of the variables that have the same parents; failing that, all that a Bayes net implies."""
    problem = layout.space.problem
    siblings: dict[tuple[str, ...], list[str]] = {}
    for name in relevant:
        siblings.setdefault(layout.parents[name], []).append(name)
    for parents, group in sorted(siblings.items(), key=lambda each: -len(each[0])):
        if len(group) > 1:
            structure = Structure("independent", tuple(map(Name, group)), tuple(map(Name, parents)))
            typed = f"assume {', '.join(group)} independent" + (f" given {', '.join(parents)}" if parents else "")
            yield typed, replace(problem, structures=(*problem.structures, structure))
    if len(siblings) > 1:
        yield "assume network", replace(problem, network=True)


def _no_other_values(space: SampleSpace, relevant: list[str]) -> Iterator[Assumption]:
    ranges = {
        name: tuple(shown(written(value)) for value in space.cuts[name])
        for name in space.open
        if name in relevant and name not in space.ordered and len(space.cuts[name]) > 1
    }
    if ranges:
        typed = "; ".join(f"{name} in {plain(Group('{}', values))}" for name, values in ranges.items())
        yield typed, replace(space.problem, ranges={**space.problem.ranges, **ranges})


def _equal_priors(layout: Layout, relevant: list[str]) -> Iterator[Assumption]:
    space = layout.space
    causes = {parent for name in relevant for parent in layout.parents[name]}
    for name in relevant:
        has_prior = layout.parents[name] or layout.entries[name] or layout.has_law(name)
        if name in causes and name in space.declared and not has_prior:
            *values, _ = space.values[name]
            facts = [equal(chance(space.events_of({name: value})), Fraction(1, len(values) + 1)) for value in values]
            yield "; ".join(map(as_typed, facts)), replace(space.problem, facts=(*space.problem.facts, *facts))
