"""The rules for a probability, in the order in which a teacher would try them."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from symbayes.probability.credal.exact import exact
from symbayes.probability.working import combining, integrals, tables
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.syntax.chances import Events, both, chance, conjuncts, negated, operators
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ONE, ZERO, Div, Logic, Mul, Name, Node, Operator, add, node
from symbayes.syntax.walk import substitute

_MOST_OUTCOMES = 1300  # that are looked through
_MOST_TERMS = 8


def chance_rules(knowledge: Knowledge, target: Operator) -> Iterator[Rule]:
    events, given = conjuncts(*target.args), conjuncts(*target.given)
    if not events:
        yield Rule(say("The certain event has probability 1."), ONE, routine=True)
    elif any(inner for each in (*events, *given) for inner in operators(each)):
        yield from combining.inner_first(knowledge, target)
    else:
        for rules in _IN_ORDER:
            yield from rules(knowledge, events, given)


def _complement_of_stated(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    space, reason = knowledge.space, say("The complement rule.")
    if stated := knowledge.stated.get(knowledge.key(chance([negated(both(events))], given))):
        yield Rule(reason, 1 - stated[0], routine=True)
    elif len(events) == 1 and (found := space.literal(events[0])):
        others = [
            chance(space.events_of({found[0]: value}), given) for value in space.values[found[0]] if value != found[1]
        ]
        if all(map(knowledge.is_stated, others)):
            yield Rule(
                say("The probabilities of {} add up to 1.", Name(found[0])),
                add((ONE, *(-each for each in others))),
                routine=True,
            )


def _defined_event(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    defined: dict[Node, Node] = {
        each: knowledge.space.expanded(each)
        for each in (*events, *given)
        if isinstance(each, Name) and each.id in knowledge.space.definitions
    }
    if defined:
        yield Rule(say("By the definition of {}.", listed(defined)), substitute(chance(events, given), defined))


def _independence(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    if len(events) > 1 and knowledge.are_independent(events, given):
        reason = (
            say("They are independent given {}, so the probabilities multiply.", listed(given))
            if given
            else say("They are independent, so the probabilities multiply.")
        )
        yield Rule(reason, Mul(tuple(chance([each], given) for each in events)))
    for size in sorted({0, len(given) - 1}) if 0 < len(given) <= 4 else ():  # drop them all, or just one
        for kept in combinations(given, size):
            dropped = [each for each in given if each not in kept]
            if knowledge.are_independent([both(events), both(dropped)], kept):
                yield Rule(say("By independence, knowing {} changes nothing.", listed(dropped)), chance(events, kept))


def _bayes(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    """Where the facts run from what is asked to what is given."""
    causes, effects = knowledge.variables(events), knowledge.variables(given)
    is_simple = len(causes) == 1 and causes[0] not in effects and not knowledge.layout.parents[causes[0]]
    is_forward = is_simple and any(knowledge.layout.descends(each, causes[0]) for each in effects)
    if given and (is_forward or knowledge.is_stated(chance(given, events))):
        forced: dict[Node, Rule] = {
            chance(given): rule for rule in tables.total_probability(knowledge, given, (), causes[0])
        }
        formula = Div(Mul((chance(given, events), chance(events))), chance(given))
        yield Rule(say("Bayes' rule."), formula, forced=forced, by_hand=knowledge.are_listed(given))


def _conditional(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    if given:
        formula = Div(chance(_essential(knowledge, (*events, *given))), chance(given))
        by_hand = all(map(knowledge.space.literal, (*events, *given))) and not knowledge.layout.block
        yield Rule(say("The definition of conditional probability."), formula, by_hand=by_hand)


def _essential(knowledge: Knowledge, events: Events) -> Events:
    """Without the compound events that the others imply."""
    space, kept = knowledge.space, list(conjuncts(*events))
    if knowledge.are_listed(kept) and space.size(knowledge.variables(kept)) <= _MOST_OUTCOMES:
        for event in [each for each in reversed(kept) if not space.literal(each)]:
            others = [each for each in kept if each != event]
            counter = space.expanded(both((*others, negated(event))))
            if others and not any(exact(counter, case) for case in space.assignments(knowledge.variables(kept))):
                kept = others
    return tuple(kept)


def _complement(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    if len(events) == 1 and isinstance(event := events[0], Logic) and event.op == "not":
        yield Rule(say("The complement rule."), 1 - chance(event.args, given))


def _union(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    if len(events) > 1 or not isinstance(event := events[0], Logic) or event.op != "or":
        return
    parts = event.args
    singles = [chance([each], given) for each in parts]
    if len(parts) > 2 and knowledge.are_independent(parts, given):
        reason = say("At least one happens unless none does, and they are independent.")
        yield Rule(reason, 1 - Mul(tuple(1 - each for each in singles)))
    if len(parts) <= _MOST_TERMS and all(knowledge.known(chance(pair, given)) == 0 for pair in combinations(parts, 2)):
        yield Rule(say("They exclude each other, so the probabilities add."), add(singles))
    if len(parts) <= 3:
        terms = (
            chance(conjuncts(*each), given) if size % 2 else -chance(conjuncts(*each), given)
            for size in (1, 2, 3)
            for each in combinations(parts, size)
        )
        yield Rule(say("The addition rule." if len(parts) == 2 else "Inclusion and exclusion."), add(terms))


def _outcomes(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    space, variables = knowledge.space, knowledge.variables(events)
    if not knowledge.are_listed(events) or all(map(space.literal, events)) or space.size(variables) > _MOST_OUTCOMES:
        return
    names = [Name(name) for name in variables]
    everything, favourable = (knowledge.model.outcomes.distribution(names, (*each, *given)) for each in ((), events))
    masses = set(everything.values())
    if not favourable:
        yield Rule(say("No outcome is favourable."), ZERO)
    elif len(masses) == 1 and isinstance(masses.pop(), Fraction) and len(everything) > 1:
        listing = tables.spelt_out(knowledge, variables, list(favourable)) if len(favourable) <= _MOST_TERMS else ()
        reason = say(
            "Count: of {} equally likely outcomes, {} {} favourable{}.",
            str(len(everything)),
            str(len(favourable)),
            "is" if len(favourable) == 1 else "are",
            listing,
        )
        yield Rule(reason, Div(node(len(favourable)), node(len(everything))))
    others = [key for key in everything if key not in favourable]
    chosen = min(list(favourable), others, key=len) if len(favourable) > 2 and others else list(favourable)
    if 0 < len(chosen) <= _MOST_TERMS:
        terms = [chance(space.events_of(dict(zip(variables, key, strict=True))), given) for key in chosen]
        if chosen is others:
            yield Rule(
                say("The complement rule, with the outcomes that are not favourable."),
                add((ONE, *(-each for each in terms))),
            )
        else:
            yield Rule(say("Add the probabilities of the favourable outcomes."), add(terms))


_IN_ORDER = (
    tables.entry,
    _complement_of_stated,
    _defined_event,
    integrals.chance_by_law,
    _independence,
    tables.factorised,
    _bayes,
    _conditional,
    _complement,
    _union,
    combining.from_pieces,
    _outcomes,
    integrals.chance_by_laws,
    tables.eliminated,
)
