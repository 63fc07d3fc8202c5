"""The rules for variables whose values cannot be listed."""

from collections.abc import Iterator

import sympy

from symbayes.algebra.signs import sign
from symbayes.distributions.integration import range_of, written_out
from symbayes.model.families.law import Law
from symbayes.probability.credal.exact import expression, written
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.probability.working.tables import assignment, total_probability
from symbayes.syntax.chances import Events, both, conjuncts
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Choice, Name, Node, Operator, Rel
from symbayes.syntax.walk import substitute, walk


def _own_law(knowledge: Knowledge, formulas: Events, given: Events) -> Law | None:
    """Of the one unlisted variable in the formulas, if its arguments are just what is given."""
    variables, row = knowledge.variables(formulas), assignment(knowledge, given)
    if len(variables) != 1 or (name := variables[0]) not in knowledge.space.unlisted or row is None:
        return None
    return knowledge.space.law_given(name, row) if row.keys() == set(knowledge.space.arguments[name]) else None


def chance_by_law(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    if not (law := _own_law(knowledge, events, given)) or law.density is None:
        return
    event = knowledge.space.expanded(both(events))
    if law.discrete and isinstance(event, Rel) and event.ops == ("=",) and event.terms[0] == law.variable:
        yield Rule(say("By the law {}.", law.written), substitute(law.density, {law.variable: event.terms[1]}))
    verb = "Sum the mass function" if law.discrete else "Integrate the density"
    where = range_of(law.variable, (*law.support, *conjuncts(event)), knowledge.space.known, law.discrete)
    is_interval = where.restriction == 1 and not sign(where.high - where.low, knowledge.space.known).negative
    shown = (written_out(law.density, law.variable, where, law.discrete),) if is_interval else ()
    yield Rule(say("{} of {} over the event.", verb, law.written), symbols=shown)


def chance_by_laws(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    space, integrator = knowledge.space, knowledge.model.integrator
    pending = integrator.pending(knowledge.variables(events))
    for name in dict.fromkeys(each for own in pending for each in space.arguments[own]):
        if name not in knowledge.variables((*events, *given)):
            yield from total_probability(knowledge, events, given, name)
    if given or not pending or set(knowledge.variables(events)) != set(pending):
        return
    laws = {name: space.laws[name] for name in pending}
    if merged := integrator.as_one_normal(sympy.S.One, expression(space.expanded(both(events)), {}), laws):
        _, law, form = merged
        statement = Rel((written(form, space.problem.order), law.written), ("~",))
        yield Rule(
            say(
                "A linear combination of independent normals is normal: {}. Integrate its density over the event.",
                statement,
            )
        )


def average_by_law(knowledge: Knowledge, formula: Node, given: Events) -> Iterator[Rule]:
    space, integrator = knowledge.space, knowledge.model.integrator
    meaning = space.expanded(formula)
    if law := _own_law(knowledge, (formula,), given):
        moment = integrator.moment(expression(meaning, {}), law, {})
        how = say(", by {}", moment.kernel) if moment.kernel else ()
        shown = (moment.written,) if law.density else ()
        yield Rule(say("The definition of expectation under {}{}.", law.written, how), symbols=shown)
        return
    pending = integrator.pending(space.bases(formula))
    if pending and not given and space.arguments[pending[-1]] and not set(space.arguments[pending[-1]]) & space.events:
        *outer, last = pending
        conditions = tuple(
            Name(name) for name in dict.fromkeys((*space.arguments[last], *space.bases(formula))) if name != last
        )
        if not any(isinstance(part, Choice) for part in walk(space.laws[last].written)):
            inner = integrator.moment(
                expression(meaning, {}), space.laws[last], {name: space.laws[name] for name in outer}
            )
            outside = Operator("E", (written(inner.value, space.problem.order),))
            yield Rule(say("The tower rule: first average over {} given {}.", Name(last), listed(conditions)), outside)
