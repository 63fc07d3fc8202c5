"""The rules for a probability, in the order in which a teacher would try them."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations

from symbayes.distributions.expectation import strongest
from symbayes.probability.credal.exact import exact, written
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.probability.working.addition_rules import from_stated, union_or_complement
from symbayes.probability.working.law_rules import by_arguments, by_calculus, by_law
from symbayes.probability.working.network_rules import chain_rule, elimination, total_probability
from symbayes.syntax.chances import Events, both, chance, conjuncts, negated
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ONE, ZERO, Div, Group, Mul, Name, Node, Operator, add, node
from symbayes.syntax.walk import substitute

_MOST_OUTCOMES = 1300  # that are looked through
_MOST_TERMS = 8


def event_rules(kb: KnowledgeBase, target: Operator) -> Iterator[Identity]:
    events, given = conjuncts(*target.args), conjuncts(*target.given)
    if not events:
        yield Identity(say("The certain event has probability 1."), ONE, routine=True)
        return
    for rule in _FOR_PROBABILITIES if target.name == "P" else _FOR_DENSITIES:
        yield from rule(kb, events, given)


def _complement_of_stated(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    space, reason = kb.space, say("The complement rule.")
    if stated := kb.stated.get(kb.key(chance([negated(both(events))], given))):
        yield Identity(reason, 1 - stated[0], routine=True)
    elif kb.is_at_hand(opposite := chance([negated(both(events))], given)):
        yield Identity(reason, 1 - opposite, routine=True)
    elif len(events) == 1 and (found := space.literal(events[0])):
        name, own = found
        others = [chance([space.event(Name(name), value)], given) for value in space.values[name] if value != own]
        if all(map(kb.is_stated, others)):
            yield Identity(say("The probabilities of {} add up to 1.", Name(name)), _one_less(others), routine=True)


def _rest_of_partition(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    for parts in (each.members for each in kb.graph.structures if each.kind == "partition"):
        others = [chance([each], given) for each in parts if (each,) != events]
        if len(others) < len(parts) and all(map(kb.is_stated, others)):
            yield Identity(say("The probabilities of a partition add up to 1."), _one_less(others), routine=True)


def _one_less(terms: Iterable[Node]) -> Node:
    return add((ONE, *(-each for each in terms)))


def _defined_event(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    named = (each for each in (*events, *given) if isinstance(each, Name) and each.id in kb.space.problem.definitions)
    defined: dict[Node, Node] = {each: kb.space.expanded(each) for each in named}
    if defined:
        yield Identity(say("By the definition of {}.", listed(defined)), substitute(chance(events, given), defined))


def _independence(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    if len(events) > 1 and kb.are_independent(events, given):
        condition = say(" given {}", listed(given)) if given else ()
        factors = tuple(kb.space.likelihood([each], given) for each in events)
        noun = "probabilities" if all(each.name == "P" for each in factors) else "likelihoods"
        yield Identity(say("They are independent{}, so the {} multiply.", condition, noun), Mul(factors))
    for size in sorted({0, len(given) - 1}) if 0 < len(given) <= 4 else ():  # drop them all, or just one
        for kept in combinations(given, size):
            dropped = [each for each in given if each not in kept]
            if kb.are_independent([both(events), both(dropped)], kept):
                reason = say("By independence, knowing {} changes nothing.", listed(dropped))
                yield Identity(reason, kb.space.likelihood(events, kept))


def _bayes(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    """Where the facts run from what is asked to what is given."""
    causes, effects = kb.space.variables(events), kb.space.variables(given)
    is_simple = len(causes) == 1 and causes[0] not in effects and not kb.graph.parents[causes[0]]
    is_forward = is_simple and any(kb.graph.descends(each, causes[0]) for each in effects)
    if given and (is_forward or kb.is_stated(chance(given, events))):
        evidence = kb.space.likelihood(given)
        totals = (*_over_partition(kb, given, ()), *total_probability(kb, given, (), causes[0]))
        is_given = kb.is_at_hand(chance([negated(both(given))]))
        forced: dict[Node, Identity] = dict(zip([evidence] * (not is_given), totals, strict=False))
        formula = Mul((kb.space.likelihood(given, events), chance(events))) / evidence
        yield Identity(say("Bayes' rule."), formula, forced=forced, by_hand=kb.space.are_listed(given))


def _over_partition(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    for parts in (each.members for each in kb.graph.structures if each.kind == "partition" and not given):
        if all(kb.is_stated(chance(events, [part])) for part in parts):
            terms = (Mul((chance(events, [part]), chance([part]))) for part in parts)
            yield Identity(say("The law of total probability, over {}.", listed(parts)), add(terms))


def _conditional(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    if given:
        formula = kb.space.likelihood(_essential(kb, (*events, *given))) / kb.space.likelihood(given)
        by_hand = all(map(kb.space.literal, (*events, *given))) and not kb.graph.block
        yield Identity(say("The definition of conditional probability."), formula, by_hand=by_hand)


def _as_condition(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    """P(B) = P(A ∩ B)/P(A | B), where both P(A | B) and P(B | A) are stated."""
    for stated, _ in [] if given else list(kb.stated.values()):
        is_on_it = stated.name == "P" and stated.given and kb.key(chance(stated.given)) == kb.key(chance(events))
        if is_on_it and kb.is_stated(other := chance(events, stated.args)) and kb.is_stated(chance(stated.args)):
            reason = say("The product rule gives {} in two ways. Equate them.", chance((*stated.args, *events)))
            yield Identity(reason, Mul((other, chance(stated.args))) / stated)


def _essential(kb: KnowledgeBase, events: Events) -> Events:
    """Without the compound events that the others imply."""
    space, kept = kb.space, list(conjuncts(*events))
    if space.are_listed(kept) and space.size(space.variables(kept)) <= _MOST_OUTCOMES:
        for event in [each for each in reversed(kept) if not space.literal(each)]:
            others = [each for each in kept if each != event]
            counter = space.expanded(both((*others, negated(event))))
            if others and not any(exact(counter, case) for case in space.assignments(space.variables(kept))):
                kept = others
    return tuple(kept if space.are_listed(kept) else strongest(kept, space.known))


def _outcomes(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    space, variables = kb.space, kb.space.variables(events)
    is_listed = space.are_listed((*events, *given))
    if not is_listed or all(map(space.literal, events)) or space.size(variables) > _MOST_OUTCOMES:
        return
    names = tuple(map(Name, variables))
    everything, favourable = (kb.net.distribution(names, (*each, *given)) for each in ((), events))
    masses, against = set(everything.values()), [key for key in everything if key not in favourable]
    if not favourable:
        yield Identity(say("No outcome is favourable."), ZERO)
    elif len(masses) == 1 and isinstance(masses.pop(), Fraction) and len(everything) > 1:
        count, verb = len(favourable), "is" if len(favourable) == 1 else "are"
        reason = f"Count: of {len(everything)} equally likely outcomes, {count} {verb} favourable"
        values = listed((_together(map(written, key)) for key in favourable), "or") if count <= _MOST_TERMS else ()
        are_named = values and not any(name in space.events or name in space.open for name in variables)
        listing = say(": {} is {}", _together(names), values) if are_named else ()
        yield Identity(say("{}{}.", reason, listing), Div(node(count), node(len(everything))))
    chosen = against if len(favourable) > max(2, len(against)) and against else list(favourable)
    terms = [chance(tuple(map(space.event, names, key)), given) for key in chosen[: _MOST_TERMS + 1]]
    if chosen is against and len(terms) <= _MOST_TERMS:
        yield Identity(say("The complement rule, with the outcomes that are not favourable."), _one_less(terms))
    elif 0 < len(terms) <= _MOST_TERMS:
        yield Identity(say("Add the probabilities of the favourable outcomes."), add(terms))


def _together(parts: Iterable[Node]) -> Node:
    first, *others = parts
    return Group("()", (first, *others)) if others else first


_FOR_DENSITIES = _independence, by_law, by_arguments
_FOR_PROBABILITIES = (
    _complement_of_stated,
    _rest_of_partition,
    _defined_event,
    by_law,
    _independence,
    chain_rule,
    _over_partition,
    _as_condition,
    _bayes,
    _conditional,
    union_or_complement,
    from_stated,
    _outcomes,
    by_arguments,
    by_calculus,
    elimination,
)
