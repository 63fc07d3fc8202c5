"""Entropy, mutual information, KL and cross-entropy, as the means of logarithms that define them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import on_support
from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Unevaluable, Value, real
from symbayes.syntax.evaluation.evaluator import bound_value
from symbayes.syntax.evaluation.numbers import ZERO, total
from symbayes.syntax.information import Side, is_law, sides_of
from symbayes.syntax.tree import ONE, Group, Name, Operator, call
from symbayes.syntax.walk import substitute, without_aliases
from symbayes.verify.measure import Divergent, ReferenceMeasure
from symbayes.verify.network import Nonexistent

Table = dict[tuple[Value, ...], dict[tuple[Value, ...], Number]]  # given each condition, the mass of each value

_ROUNDING = 1e-40


def information(measure: Operator, reference: ReferenceMeasure, env: Environment) -> Number:
    sides = sides_of(measure.map(lambda part: reference.problem.defined(without_aliases(part))))
    named = {place: side.members[0] for place, side in enumerate(sides) if is_law(side.members[0])}
    if any(isinstance(each, Operator) for side in sides for each in side.members):  # as Posterior(θ) has become
        raise Unevaluable("the information in a posterior")
    if named:
        laws = {place: build_law(family, (Name(f"variable {place}"),)) for place, family in named.items()}
        sides = [Side((laws[place].variable,)) if place in laws else side for place, side in enumerate(sides)]
        inner = replace(reference, laws=[*reference.laws, *laws.values()], known={})
        found = _of_sides(measure.name, sides, inner, env.given({}, inner))
        reference.tolerance = max(reference.tolerance, inner.tolerance)
        reference.is_simulated |= inner.is_simulated
        return found
    return _of_sides(measure.name, sides, reference, env)


def _of_sides(name: str, sides: Sequence[Side], reference: ReferenceMeasure, env: Environment) -> Number:
    def surprise(actual: Side, model: Side) -> Number:
        tables = [_table(each, reference, env) for each in (actual, model)]
        if tables[0] and tables[1]:
            return _of_tables(tables[0], tables[1])
        return _by_densities(actual, model, reference, env)

    first, second = sides[0], sides[-1]
    if name == "MutualInformation":  # H(X | Z) − H(X | Y, Z), with the side first that has a table if one has
        first, second = sorted(sides, key=lambda side: not _table(Side(side.members), reference, env))
        seen = (call("indicator", each) if reference.net(env).is_event(each) else each for each in second.members)
        told = Side(first.members, (*seen, *first.given))
        found = total((surprise(first, first), -surprise(told, told)))
    else:
        found = total((surprise(first, second), -surprise(first, first) if name == "KL" else ZERO))
    return found if abs(found) > _ROUNDING else ZERO


def _table(side: Side, reference: ReferenceMeasure, env: Environment) -> Table | None:
    """None if the outcomes are many."""
    events = tuple(each for each in side.given if reference.net(env).is_event(each))
    variables = tuple(each for each in side.given if each not in events)
    listed = reference.masses(Operator("E", (Group("()", (*side.members, *variables)),), events), env)
    if listed is None:
        return None
    table: Table = defaultdict(lambda: defaultdict(lambda: MP.zero))
    for values, weight in (pair for pair in listed if pair[1]):
        table[values[len(side.members) :]][values[: len(side.members)]] += real(weight)
    if not table:
        raise Nonexistent("a condition has probability zero")
    return table


def _of_tables(actual: Table, model: Table) -> Number:
    found = MP.zero
    for known, row in actual.items():
        other = model.get(known, model.get((), {}))
        if not other.keys() >= row.keys():
            raise Divergent("the second law gives no probability to a value of the first")
        found -= MP.fsum(mass * MP.log(other[values] / MP.fsum(other.values())) for values, mass in row.items())
    return found / MP.fsum(mass for row in actual.values() for mass in row.values())


def _by_densities(actual: Side, model: Side, reference: ReferenceMeasure, env: Environment) -> Number:
    """A variable's own law is read where it has one, and any other density is integrated."""
    events = tuple(each for each in actual.given if reference.net(env).is_event(each))
    own = (law for law in reference.laws if _is_whole_law(law, model, reference, env))
    if (law := next(own, None)) is not None:
        net = reference.net(env)
        is_discrete = all(net.vertices[cell].law.discrete for cell in net.cells_in(Group("()", actual.members), env))
        if law.discrete != is_discrete and actual != model:
            raise Unevaluable("a discrete law beside a continuous one")
        density = on_support(law) if law.support else law.density or ONE
        density = substitute(density, dict(zip(law.variables, actual.members, strict=True)))
    elif actual == model:
        density = Operator("pdf", *model)
    else:
        raise Unevaluable("the density of one formula at the values of another")
    return bound_value(Operator("E", (-call("log", density),), events), env)


def _is_whole_law(law: Law, side: Side, reference: ReferenceMeasure, env: Environment) -> bool:
    has_parents = reference.net(env).cells_in(law.written, env) - {*law.variables} if not law.span else True
    return law.variables == side.members and not (side.given or has_parents or reference.net(env).cuts)
