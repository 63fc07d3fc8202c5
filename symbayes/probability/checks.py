"""Slips in the typing, as against facts that contradict each other: each is named, with what to type."""

from fractions import Fraction

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.probability.credal.exact import as_typed, total
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.space import SampleSpace, stated
from symbayes.syntax.chances import chance, operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Name, Num, Operator, Rel
from symbayes.syntax.walk import names, walk

_ROUNDED = Fraction(2, 100)


def check(space: SampleSpace) -> None:
    _check_ranges(space)
    if space.loaded:
        _check_names(space)
    if space.problem.network:
        _check_rows(Layout(space, space.sources, ()))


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


def _check_names(space: SampleSpace) -> None:
    mentioned = {name for fact in space.facts for name in space.bases(fact)} | {*space.loaded, *space.laws}
    for name in (name for asked in space.asked for name in space.bases(asked) if name not in mentioned):
        raise SymbayesError(f"The network has no variable {name}.{did_you_mean(name, mentioned)}")


def _check_rows(layout: Layout) -> None:
    space = layout.space
    hypotheses = (
        arg
        for asked in space.asked
        for part in walk(asked)
        if isinstance(part, Operator) and part.name == "ML"
        for arg in part.args
    )
    excused = {name for each in hypotheses for name in space.bases(each) if not layout.parents[name]}
    for fact in layout.leftover:
        about = (arg for operator in operators(fact) for arg in operator.args) if isinstance(fact, Rel) else ()
        excused |= {name for arg in about for name in space.bases(arg)}
    for name, entries in layout.entries.items():
        if layout.has_law(name) or name not in space.values or not space.values.keys() >= set(layout.parents[name]):
            continue
        for given in space.assignments(layout.parents[name]):
            row = [entries[key] for value in space.values[name] if (key := (tuple(given.values()), value)) in entries]
            whole = as_typed(chance([Name(name)], space.events_of(given)))
            if not row and name not in excused and not any(pair in space.cells for pair in given.items()):
                first = chance(space.events_of({name: space.values[name][0]}), space.events_of(given))
                hint = did_you_mean(name, (each for each in space.random if each != name)) if not entries else ""
                raise SymbayesError(f"The network is missing the row {whole}. Add {as_typed(first)} = ...{hint}")
            mass = total(map(space.value_in, row))
            if isinstance(mass, Fraction) and (mass > 1 or (mass < 1 and len(row) == len(space.values[name]))):
                hint = " Numbers are exact: type a third as 1/3." if abs(mass - 1) <= _ROUNDED else ""
                raise SymbayesError(f"The row {whole} sums to {float(mass):g}, not 1.{hint}")
