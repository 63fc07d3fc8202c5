"""A probability as a sum and difference of others: the addition rule, and any such sum of the stated ones."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import sympy

from symbayes.probability.credal.exact import exact, written
from symbayes.probability.knowledge_base import Identity, KnowledgeBase
from symbayes.syntax.chances import Events, both, chance, conjuncts, operators
from symbayes.syntax.prose import say
from symbayes.syntax.tree import OMEGA, ONE, Logic, Mul, Node, add
from symbayes.syntax.walk import has_operator, names

_MOST_OUTCOMES = 256
_MOST_VARIABLES = 40  # among whose stated probabilities some that serve are sought
_MOST_PARTS = 8


def union_or_complement(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    denied = [each.args[0] for each in events if isinstance(each, Logic) and each.op == "not"]
    if len(events) == len(denied) == 2 and not kb.space.problem.tables:
        reason = say("By De Morgan's laws, it is the complement of the union.")
        yield Identity(reason, 1 - chance([Logic("or", tuple(denied))], given), by_hand=True)
    elif len(events) == 2 and denied and not kb.space.problem.tables:
        (kept,) = (each for each in events if each != Logic("not", (denied[0],)))
        order = kb.space.problem.order
        pair = sorted((kept, *denied), key=lambda each: [name not in names(each) for name in order])
        together = chance(pair, given)
        reason = say("Split {} by whether {} happens.", kept, *denied)
        yield Identity(reason, chance([kept], given) - together, by_hand=True)
    if len(events) > 1 or not isinstance(event := events[0], Logic) or event.op not in ("or", "not"):
        return
    if event.op == "not":
        yield Identity(say("The complement rule."), 1 - chance(event.args, given))
        return
    parts = event.args
    singles = [chance(conjuncts(each), given) for each in parts]
    if len(parts) > 2 and kb.are_independent(parts, given):
        reason = say("At least one happens unless none does, and they are independent.")
        yield Identity(reason, 1 - Mul(tuple(1 - each for each in singles)))
    if len(parts) <= _MOST_PARTS and all(kb.known(chance(pair, given)) == 0 for pair in combinations(parts, 2)):
        yield Identity(say("They exclude each other, so the probabilities add."), add(singles))
    if len(parts) <= 3:
        pairs, triples = ([chance(conjuncts(*each), given) for each in combinations(parts, size)] for size in (2, 3))
        formula = add((*singles, *(-each for each in pairs), *triples))
        yield Identity(say("Inclusion and exclusion." if triples else "The addition rule."), formula)


def from_stated(kb: KnowledgeBase, events: Events, given: Events) -> Iterator[Identity]:
    space = kb.space
    if given or not space.are_listed(events):
        return
    near = kb.graph.ancestors(space.variables(events)) & space.values.keys()
    pieces = [(event, value) for event, value in _pieces(kb, near) if near.issuperset(space.bases(event))]
    variables = space.variables([*events, *(event for event, _ in pieces)])
    if len(pieces) < 2 or space.size(variables) > _MOST_OUTCOMES:
        return
    usable = [(event, value) for event, value in pieces if kb.key(chance(events)) not in map(kb.key, operators(value))]
    everything = list(space.assignments(variables))
    allowed = [case for case, mass in kb.credal.cases(variables) if kb.credal.is_possible(mass)]
    for outcomes in (everything, allowed) if len(allowed) < len(everything) else (everything,):
        # How often to count each piece, so that every outcome of the event counts once and no other does.
        columns = [space.expanded(each) for each in (*(event for event, _ in usable), both(events))]
        rows = {tuple(int(bool(exact(each, outcome))) for each in columns) for outcome in outcomes}
        echelon, pivots = sympy.Matrix(sorted(rows)).rref()
        if len(usable) not in pivots:
            terms = [(weight, usable[k][1]) for weight, k in zip(echelon[:, -1], pivots, strict=False) if weight]
            terms.sort(key=lambda term: (term[0].is_negative, term[1] != ONE))
            signed = (written(count) * value if count > 0 else -(written(-count) * value) for count, value in terms)
            remark = " What the facts rule out adds nothing." if outcomes is allowed else ""
            yield Identity(say(_name(terms) + remark), add(signed))


def _pieces(kb: KnowledgeBase, near: set[str]) -> list[tuple[Node, Node]]:
    """Events, each with its probability in the stated ones. There are none if too many variables are `near`."""
    stated = [
        each for each, _ in kb.stated.values() if each.name == "P" and not any(map(has_operator, each.children()))
    ]
    stated = [each for each in stated if near.issuperset(kb.space.bases(each))]
    if len(kb.space.variables(stated)) > _MOST_VARIABLES:
        return []
    conditional = [each for each in stated if each.given and kb.known(chance(each.given)) is not None]
    products = [(both(each.args + each.given), Mul((each, chance(each.given)))) for each in conditional]
    for structure in kb.graph.structures:
        if "independent" in structure.kind and not structure.given:
            singles = [each for each in structure.members if kb.is_stated(chance([each]))]
            products += [(both((a, b)), Mul((chance([a]), chance([b])))) for a, b in combinations(singles[:6], 2)]
    plain = [(both(each.args), each) for each in stated if not each.given]
    return [*products, *plain, (OMEGA, ONE), *((both(each.given), chance(each.given)) for each in conditional)]


def _name(terms: Sequence[tuple[sympy.Rational, Node]]) -> str:
    if not terms:
        return "It cannot happen."
    if any(weight != 1 for weight, _ in terms):
        return "The addition rule, rearranged."
    if all(isinstance(value, Mul) for _, value in terms):
        return "The law of total probability." if terms[1:] else "The product rule."
    return "Add the parts, which do not overlap." if terms[1:] else "It is the same event."
