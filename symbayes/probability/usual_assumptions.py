"""The usual assumptions, one of which may settle what the facts leave open."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from symbayes.model.problem import Problem, Structure
from symbayes.probability.credal.chain_graph import ChainGraph
from symbayes.probability.credal.exact import as_typed, written
from symbayes.probability.credal.sample_space import SampleSpace
from symbayes.syntax.chances import chance
from symbayes.syntax.printing import plain
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.tree import Group, Name, Operator, Rel, equal

Assumption = tuple[str, Problem]  # as it would be typed, and the problem that has it


def usual_assumptions(space: SampleSpace) -> Iterator[Assumption]:
    graph = ChainGraph(space, space.sources, [space.asked])
    relevant = [name for name in space.random if name in graph.relevant]
    if not space.problem.network:
        yield from _independences(graph, relevant)
    yield from _no_other_values(space, relevant)
    yield from _no_degenerate_laws(space)
    if isinstance(asked := space.asked, Operator) and asked.given and asked.name in ("P", "MAP"):
        yield from _equal_priors(graph, relevant)


def _independences(graph: ChainGraph, relevant: list[str]) -> Iterator[Assumption]:
    """Of the variables that have the same parents; failing that, all that a Bayes net implies."""
    problem = graph.space.problem
    siblings: dict[tuple[str, ...], list[str]] = {}
    for name in relevant:
        siblings.setdefault(graph.parents[name], []).append(name)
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


def _no_degenerate_laws(space: SampleSpace) -> Iterator[Assumption]:
    """A rate of 0, or a probability of 0 or 1, can satisfy an equation that was set for the other solution."""
    ranges = (each for law in space.laws.values() for each in law.ranges if isinstance(each, Rel))
    edges = (each for each in ranges if each.ops[0] in ("<=", ">=") and not space.bases(each))
    if strict := tuple(dict.fromkeys(replace(each, ops=(each.ops[0][0],)) for each in edges)):
        facts = (*space.problem.facts, *strict)
        yield f"assume {', '.join(map(plain, strict))}", replace(space.problem, facts=facts)


def _equal_priors(graph: ChainGraph, relevant: list[str]) -> Iterator[Assumption]:
    space = graph.space
    causes = {parent for name in relevant for parent in graph.parents[name]}
    for name in relevant:
        has_prior = graph.parents[name] or graph.entries[name] or name in graph.with_laws
        if name in causes and name in space.declared and not has_prior:
            *values, _ = space.values[name]
            facts = [equal(chance(space.events_of({name: value})), Fraction(1, len(values) + 1)) for value in values]
            yield "; ".join(map(as_typed, facts)), replace(space.problem, facts=(*space.problem.facts, *facts))
