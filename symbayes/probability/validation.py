"""Slips in the typing, as against facts that contradict each other: each is named, with what to type."""

from fractions import Fraction

from symbayes.algebra.integrals import Unworkable
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.probability.credal.chain_graph import ChainGraph
from symbayes.probability.credal.exact import as_typed, total
from symbayes.probability.credal.sample_space import SampleSpace, stated
from symbayes.probability.credal.variables import formulas_in
from symbayes.syntax.chances import chance, operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Name, Num, Rel
from symbayes.syntax.walk import names

_ROUNDED = Fraction(2, 100)


def validate(space: SampleSpace) -> None:
    _check_ranges(space)
    name, hint = unmentioned(space) if space.loaded else ("", "")
    if name:
        raise SymbayesError(f"The network has no variable {name}.{hint}")
    if space.problem.network:
        _check_rows(ChainGraph(space, space.sources))
    given = [event for each in operators(space.asked) for event in each.given]
    for name in (name for name in space.problem.data if name in space.random and Name(name) not in given):
        raise Unworkable(f"{name} is random, so its value belongs after the bar, and not in the data")


def unmentioned(space: SampleSpace) -> tuple[str, str]:
    """A variable of the query that no statement has, if there is one, and a hint at what was meant."""
    mentioned = {*space.variables(formulas_in(space.sources)), *space.laws, *space.loaded, *space.problem.ranges}
    name = next((name for name in space.bases(space.asked) if name not in mentioned), "")
    return name, did_you_mean(name, mentioned)


def _check_ranges(space: SampleSpace) -> None:
    for fact in space.facts:
        if not (found := stated(fact)) or found[0].name != "P" or names(found[1]):
            continue
        try:
            number = space.value_in(fact)
        except Undefined as reason:
            raise SymbayesError(f"{as_typed(fact)} has no value: {reason}.") from None
        if not 0 <= number <= 1:
            is_percentage = isinstance(found[1], Num) and 2 <= number <= 100
            hint = f" For a percentage, type {plain(found[1])}%." if is_percentage else ""
            raise SymbayesError(f"{as_typed(fact)} is outside [0, 1], where a probability lies.{hint}")


def _check_rows(graph: ChainGraph) -> None:
    space = graph.space
    hypotheses = (arg for each in operators(space.asked) if each.name == "ML" for arg in each.args)
    unfiled = (arg for fact in graph.leftover if isinstance(fact, Rel) for each in operators(fact) for arg in each.args)
    excused = {*space.variables(unfiled), *(name for name in space.variables(hypotheses) if not graph.parents[name])}
    for name, entries in graph.entries.items():
        if name in graph.with_laws or not space.values.keys() >= {name, *graph.parents[name]}:
            continue
        for given in space.assignments(graph.parents[name]):
            row = entries.get((*given.values(),), {}).values()
            whole = as_typed(chance([Name(name)], space.events_of(given)))
            if not row and name not in excused and not any(pair in space.cells for pair in given.items()):
                first = chance(space.events_of({name: space.values[name][0]}), space.events_of(given))
                hint = did_you_mean(name, (each for each in space.random if each != name)) if not entries else ""
                raise SymbayesError(f"The network is missing the row {whole}. Add {as_typed(first)} = ...{hint}")
            mass = total(map(space.value_in, row))
            if isinstance(mass, Fraction) and (mass > 1 or (mass < 1 and len(row) == len(space.values[name]))):
                hint = " Numbers are exact: type a third as 1/3." if abs(mass - 1) <= _ROUNDED else ""
                raise SymbayesError(f"The row {whole} sums to {float(mass):g}, not 1.{hint}")
