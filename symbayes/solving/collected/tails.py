"""A truncated law is divided by the chance of what is kept, and a censored row contributes the chance of its tail."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from symbayes.algebra.signs import Facts, facts_in, follows, holds
from symbayes.derivation.builder import chain, unsolved
from symbayes.derivation.step import Step
from symbayes.model.families.law import LEFT_CENSORED, TRUNCATED, WEIGHTED, Law
from symbayes.model.families.tables import inside_support
from symbayes.model.problem import Problem
from symbayes.solving.collected.row import Row, as_bound, facts_of, inclusive
from symbayes.syntax.chances import both
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import ZERO, Call, Choice, Name, Node, Operator, call, equal, relation
from symbayes.syntax.walk import mentions, substitute


def with_tails(law: Law, problem: Problem) -> tuple[Law, list[Step]]:
    """The law with what each row contributes to the likelihood as its density."""
    known = [each for each in facts_of(problem) if not mentions(each, law.names)]
    facts = Facts.of((*known, *law.wholeness))
    typed = [clause.value for clause in law.clauses if clause.name == TRUNCATED]
    kept = [each for condition in typed for each in inclusive(condition, law, facts)]
    bounds = [each for each in kept if as_bound(each, law.variable) and not law.listed(law.variable)]
    support = _tightest((*law.support, *bounds), known)
    others = [each for each in kept if each not in bounds]
    room = list(_room(support, law, facts)) if bounds else []
    known += room
    seen = Row(problem, [law], (*known, *map(closed, support), *others, *law.wholeness))
    density, ranges, steps = inside_support(law), [*law.ranges, *room, *others], []

    def chance(row: Row, reason: Prose, tail: Sequence[Node] = ()) -> Node:
        """Of what is kept, within a tail that speaks of the row's random variable."""
        found = row.find(Operator("P", (both((*tail, *map(row.drawn, kept))),)))
        if found is None or found.formula is None:
            raise unsolved("The law of {} has no closed form for the chance of a tail.", law.variable)
        formula, point = row.back(found.formula), row.drawn(law.variable)
        drawn = replace(law.map(row.drawn), variables=(point,))
        ends = _tightest((*map(row.drawn, (*support, *others)), *tail), [row.back(each) for each in row.facts])
        total = row.total(inside_support(drawn), drawn, ends)
        steps.append(Step(reason, chain(total, formula)))
        return formula

    mass = None
    if kept:
        reason = say("Only values with {} are seen, so divide by their chance.", listed(typed))
        if (mass := chance(Row(problem, [law], known), reason)) == ZERO:
            raise unsolved("No value of {} has {}.", law.variable, listed(typed))
    for clause in reversed(law.censorings):
        is_left = clause.name == LEFT_CENSORED
        _refuse_unknown_end(law, support, ">" if not is_left else "<", problem)
        beyond = relation(Name("_"), "<=" if is_left else ">", law.variable)
        drawn = replace(law, variables=(Name("_"),))
        tail = [substitute(each, {Name("_"): seen.drawn(law.variable)}) for each in inclusive(beyond, drawn, facts)]
        how = "to be at most" if is_left else "to exceed"
        reason = say(
            f"Where {{}}, the value is only known {how} {{}}. The row contributes the chance of that.",
            clause.value,
            law.variable,
        )
        density = Choice(chance(seen, reason, tail), clause.value, density)
    if law.censorings[1:]:  # no row is censored on both sides
        ranges.append(equal(call("indicator", both(tuple(each.value for each in law.censorings))), 0))
    whole = replace(law, density=density / mass if mass else density, support=support, ranges=tuple(ranges))
    if kept:
        family = "pmf" if law.discrete else "density"
        whole = replace(
            whole, written=Call(family, (inside_support(law) / (mass or 1), *support, *others)), parameters={}
        )
    # Cut down to an interval it is a law like any other, and every engine can take it.
    clauses = tuple(each for each in law.clauses if each.name != TRUNCATED or others)
    return replace(whole, clauses=clauses, has_tails=any(each.name != WEIGHTED for each in clauses)), steps


def _room(support: Sequence[Node], law: Law, facts: Facts) -> Iterator[Node]:
    """What it takes for some value to lie between the bounds."""
    bounds = list(filter(None, (as_bound(each, law.variable) for each in support)))
    lows, highs = ([each.terms[1] for each in bounds if each.ops[0][0] == side] for side in "><")
    for fact in (relation(low, "<=" if law.discrete else "<", high) for low in lows for high in highs):
        if any(holds(each, facts) is False for each in facts_in(fact)):
            raise unsolved("No value of {} has {}.", law.variable, listed(bounds))
        yield from [fact] * (not follows(fact, facts))


def _tightest(conditions: Iterable[Node], known: Sequence[Node]) -> tuple[Node, ...]:
    """Without those that the rest imply."""
    kept = list(dict.fromkeys(conditions))
    for each in list(kept):
        if follows(closed(each), Facts.of((*known, *(other for other in kept if other != each)))):
            kept.remove(each)
    return tuple(kept)


def _refuse_unknown_end(law: Law, support: Sequence[Node], side: str, problem: Problem) -> None:
    """A value that is censored on the right may lie below the least possible one, so it is no bound on that."""
    unknowns = problem.model.unknown_names if problem.model else ()
    for each in support:
        bound = as_bound(each, law.variable)
        if mentions(each, unknowns) and (bound is None or bound.ops[0][0] == side):
            raise unsolved("A censored value need not have {}, and symbayes cannot estimate such an end.", each)
