"""The rules that read a variable's law: at a value, over an event, or through the calculus."""

from collections.abc import Iterator

from symbayes.algebra.intervals import range_of
from symbayes.algebra.signs import is_integer, sign
from symbayes.distributions.integration import written_out
from symbayes.model.symbols import ancestors
from symbayes.probability.credal.exact import NEVER, bound
from symbayes.probability.credal.parameters import own_row
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.probability.working.network_rules import total_probability
from symbayes.syntax.chances import Events, conjuncts
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, ZERO, Name, Node


def by_law(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    """Of one variable, where just its arguments are given."""
    space, row, (name, *others) = kb.space, kb.space.assignment_of(given), kb.space.variables(events) or [""]
    if others or name not in kb.graph.with_laws or row is None or row.keys() != set(kb.graph.parents[name]):
        return
    own = space.assignment_of(events)
    if name in space.loaded:
        if own:
            value = own_row(kb.graph, name, row, kb.credal.constraints)[own[name]]
            yield Identity(say("From the table of {}.", Name(name)), kb.numerals.tree(value), routine=True)
        return
    if (law := space.law_given(name, row)).density is None:
        return
    if own and NEVER in (bound(each, own) for each in law.support):
        yield Identity(say("{} does not allow this value.", law.written), ZERO, routine=name in space.values)
    elif own:
        yield Identity(say("By the law {}.", law.written), bound(law.density, own), routine=name in space.values)
    if name in space.unlisted:
        where = range_of(
            law.variable, (*law.support, *conjuncts(*map(space.expanded, events))), space.known, law.discrete
        )
        known = space.known.plus(kb.credal.integrator.conditions)
        if law.discrete:
            is_whole = all(end.is_infinite or is_integer(end, known) for end in (where.low, where.high))
            is_interval = where.restriction == 1 and is_whole and not sign(where.high - where.low, known).negative
        else:
            is_interval = where.restriction == 1 and (
                not where.is_bounded or sign(where.high - where.low, known).nonnegative
            )
        shown = (written_out(law.density, law.variable, where, law.discrete),) if is_interval else ()
        verb = "Sum the mass function" if law.discrete else "Integrate the density"
        yield Identity(say("{} of {} over the event.", verb, law.written), symbols=shown)


def by_arguments(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    """Over the listed variables on which some unlisted laws depend."""
    space, pending = kb.space, kb.credal.integrator.pending(kb.space.variables(events))
    for name in dict.fromkeys(each for own in pending for each in space.arguments[own]):
        if name not in space.variables((*events, *given)):
            yield from total_probability(kb, events, given, name)


def by_calculus(kb: KnowledgeBase, events: Events, given: Events, formula: Node = ONE) -> Iterator[Identity]:
    """As `expect` works it out, where what is given fixes every listed variable that matters."""
    space, row = kb.space, kb.space.assignment_of(given)
    variables = set(space.variables((formula, *events)))
    needed = ancestors(variables, lambda name: space.arguments.get(name, ()))
    if variables and row is not None and needed - space.unlisted.keys() <= row.keys() <= needed - variables:
        found, steps = kb.credal.integrator.worked(space.expanded(formula), list(map(space.expanded, events)), row)
        yield Identity(say("{}.", found.how), symbols=found.written, before=tuple(steps))
