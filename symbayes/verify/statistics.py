"""Claims about a density, or about a mean given some statistics, which hold for every value of those."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from symbayes.syntax.chances import both, conjuncts
from symbayes.syntax.evaluation import Environment, Unbound, Undefined
from symbayes.syntax.tree import Call, Choice, Indexed, Logic, Name, Node, Operator, Rel
from symbayes.syntax.walk import has_operator, mentions, names, substitute
from symbayes.verify.findings import Breach
from symbayes.verify.obligation import Obligation
from symbayes.verify.relations import related
from symbayes.verify.semantics import Semantics

_STEPS = ("floor", "ceil", "sign", "indicator")
_NUDGE = Fraction(1, 1009)


class Reading(NamedTuple):
    """An operator without the `statistics` that it takes at any value, and a formula in the letters for those."""

    operator: Operator
    formula: Node
    statistics: dict[str, Node]
    kinds: tuple[bool, ...]  # for each of those whose density is asked for, which come first, whether it is discrete


def reading_of(link: Node, semantics: Semantics) -> Reading | None:
    """Of an equation between one operator and a formula that has none."""
    if not (isinstance(link, Rel) and link.ops == ("=",)) or semantics.lawless:
        return None
    operator, formula = (semantics.problem.defined(each) for each in sorted(link.terms, key=has_operator)[::-1])
    if has_operator(formula) or not isinstance(operator, Operator):
        return None
    if operator.name == "pdf":
        asked = dict(filter(None, (_at_any_value(each, operator, semantics) for each in operator.args)))
        kinds = [_is_discrete(each, semantics) for each in asked.values()]
        is_whole = len(asked) == len(operator.args) and not all(kinds)
        return read(operator, formula, asked, kinds, semantics) if is_whole else None
    if operator.name == "P":
        operator = Operator("E", (both(operator.args),), operator.given)
    found = read(operator, formula, {}, (), semantics) if operator.name in ("E", "Var", "Cov") else None
    return found if found and found.statistics else None


def read(
    operator: Operator, formula: Node, asked: dict[str, Node], kinds: Sequence[bool], semantics: Semantics
) -> Reading | None:
    """A single variable or a count can be given a value, so only other statistics are taken out of the condition."""
    statistics, given = dict(asked), []
    for part in conjuncts(*operator.given):
        is_bare = not isinstance(part, Rel | Logic)
        found = (f"#statistic {len(statistics)}", part) if is_bare else _at_any_value(part, operator, semantics)
        if found and not _is_cell(found[1]) and not _counts_only(found[1], semantics):
            statistics[found[0]] = found[1]
            formula = substitute(formula, {part: Name(found[0])})
        else:
            given.append(part)
    held = names(*(each for each in given if not isinstance(each, Rel | Logic)))
    model = semantics.problem.model
    fixed = (*held, *(model.unknown_names if model and model.frequentist else ()))
    if {*semantics.problem.symbols.random_in(formula)} - {*fixed}:
        return None
    return Reading(replace(operator, given=tuple(given)), formula, statistics, tuple(kinds))


def holds_at_every_value(link: Rel, reading: Reading, obligation: Obligation, env: Environment) -> Breach | None:
    """On average, and at the one value too where the equations can be solved, which is the sharper test."""
    try:
        if breach := holds_on_average(reading, obligation, env):
            return breach
    except Unbound:
        raise
    except Undefined:
        return _off_the_edges(link, reading, obligation, env)
    with suppress(Undefined):
        return _off_the_edges(link, reading, obligation, env)
    return None


def holds_on_average(reading: Reading, obligation: Obligation, env: Environment) -> Breach | None:
    from symbayes.verify import draws  # late, so that a finite problem never loads NumPy

    (operator, formula, statistics, kinds), problem = reading, obligation.semantics.problem
    letters = {each: Name(letter) for letter, each in statistics.items() if letter.startswith("#")}
    stated = (problem.defined(each) for each in (*obligation.conditions, *obligation.semantics.facts))
    conditions = [each for fact in stated if mentions(each := substitute(fact, letters), statistics)]
    claimed = draws.Claimed(formula, statistics, conditions)
    return draws.has_density(claimed, kinds, operator.given, env) if kinds else draws.has_moment(claimed, operator, env)


def _off_the_edges(link: Rel, reading: Reading, obligation: Obligation, env: Environment) -> Breach | None:
    """A density may have any value at one point, so a failure counts only if there is one close by as well."""
    if related(link, obligation, env) is None:
        return None
    dense = (each for each, formula in reading.statistics.items() if not _is_discrete(formula, obligation.semantics))
    near = env.given({each: env.values[each] + k * _NUDGE for k, each in enumerate(dense, 1) if each in env.values})
    if not obligation.allows(near):
        raise Undefined("it is on the edge of its conditions")
    return related(link, obligation, near)


def _at_any_value(equation: Node, operator: Operator, semantics: Semantics) -> tuple[str, Node] | None:
    """The letter and the statistic of `T = t`, where t is a constant that has no other part to play."""
    is_equation = isinstance(equation, Rel) and equation.ops == ("=",)
    for letter, statistic in permutations(equation.children()) if is_equation else ():
        if semantics.is_free(letter, [operator]) and semantics.problem.symbols.random_in(statistic):
            return names(letter)[0], statistic
    return None


def _is_cell(formula: Node) -> bool:
    return isinstance(formula, Name) or (isinstance(formula, Indexed) and not formula.ranked)


def _counts_only(formula: Node, semantics: Semantics) -> bool:
    return not mentions(formula, [name for law in semantics.measure.laws if not law.discrete for name in law.names])


def _is_discrete(formula: Node, semantics: Semantics) -> bool:
    if isinstance(formula, Rel | Logic) or (isinstance(formula, Call) and formula.name in _STEPS):
        return True
    if isinstance(formula, Name | Indexed):
        return _counts_only(formula, semantics)
    parts = (formula.then, formula.otherwise) if isinstance(formula, Choice) else formula.children()
    return all(_is_discrete(each, semantics) for each in parts)
