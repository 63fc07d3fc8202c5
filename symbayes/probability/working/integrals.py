"""The rules for variables whose values cannot be listed."""

from collections.abc import Iterator

from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import sign
from symbayes.distributions.integration import written_out
from symbayes.model.families.law import Law
from symbayes.model.symbols import ancestors
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.probability.working.tables import assignment, total_probability
from symbayes.syntax.chances import Events, both, conjuncts
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Node, Rel
from symbayes.syntax.walk import substitute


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
    yield from by_calculus(knowledge, ONE, events, given)


def by_calculus(knowledge: Knowledge, formula: Node, events: Events, given: Events) -> Iterator[Rule]:
    """As `expect` works it out, where what is given fixes every listed variable that matters."""
    space, integrator, row = knowledge.space, knowledge.model.integrator, assignment(knowledge, given)
    variables = knowledge.variables((formula, *events))
    needed = ancestors(variables, lambda name: space.arguments.get(name, ()))
    if (
        row is not None
        and variables
        and needed - row.keys() <= space.unlisted.keys()
        and row.keys() <= needed - {*variables}
    ):
        found, steps = integrator.worked(space.expanded(formula), [space.expanded(each) for each in events], row, {})
        yield Rule(say("{}.", found.how), symbols=found.written, before=tuple(steps))
