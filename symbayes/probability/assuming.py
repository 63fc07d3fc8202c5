"""The usual assumptions, one of which may settle what the facts leave open."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from symbayes.language.problem import Problem, Structure
from symbayes.notation.tree import Name, Operator, equal
from symbayes.probability.checks import as_typed
from symbayes.worlds.stated.exact import chance, written
from symbayes.worlds.stated.layout import Layout
from symbayes.worlds.stated.space import Space


def usual_assumptions(space: Space) -> Iterator[tuple[str, Problem]]:
    """Each as it would be typed, with the problem that has it."""
    problem, (asked,) = space.problem, space.asked
    layout = Layout(space, space.sources, space.bases(asked))
    relevant = [name for name in space.random if name in layout.relevant]
    siblings: dict[tuple[str, ...], list[str]] = {}
    for name in relevant:
        siblings.setdefault(layout.parents[name], []).append(name)
    for parents, group in sorted(siblings.items(), key=lambda each: -len(each[0])):
        if len(group) > 1 and not problem.network:
            structure = Structure("independent", tuple(map(Name, group)), tuple(map(Name, parents)))
            typed = f"assume {', '.join(group)} independent" + (f" given {', '.join(parents)}" if parents else "")
            yield typed, replace(problem, structures=(*problem.structures, structure))
    if len(siblings) > 1 and not problem.network:
        yield "assume network", replace(problem, network=True)
    if ranges := {
        name: tuple(map(written, space.cuts[name])) for name in space.open if name in relevant and space.cuts[name]
    }:
        typed = "; ".join(f"{name} in {{{', '.join(map(as_typed, values))}}}" for name, values in ranges.items())
        yield (
            typed,
            replace(
                problem,
                ranges={
                    **problem.ranges,
                    **{name: tuple(getattr(each, "shown", each) for each in values) for name, values in ranges.items()},
                },
            ),
        )
    is_inverse = isinstance(asked, Operator) and asked.given and asked.name in ("P", "MAP")
    for name in relevant if is_inverse else ():
        if (
            name in space.declared
            and not (layout.parents[name] or layout.entries[name] or layout.has_law(name))
            and any(name in each for each in siblings)
        ):
            values = space.values[name]
            facts = [equal(chance(space.events_of({name: value})), Fraction(1, len(values))) for value in values[:-1]]
            yield "; ".join(map(as_typed, facts)), replace(problem, facts=(*problem.facts, *facts))
