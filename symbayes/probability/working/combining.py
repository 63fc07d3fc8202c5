"""A probability as a sum and difference of stated ones: the addition rule and total probability in general."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import sympy

from symbayes.probability.credal.exact import Values, exact, reduced, written
from symbayes.probability.working.rule import Knowledge, Rule
from symbayes.syntax.chances import Events, both, chance, operators
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import OMEGA, ONE, Mul, Name, Node, Operator, add, equal
from symbayes.syntax.walk import substitute

Piece = tuple[Node, Node]  # an event, and its probability in stated ones
_MOST_OUTCOMES = 256


def from_pieces(knowledge: Knowledge, events: Events, given: Events) -> Iterator[Rule]:
    space, layout = knowledge.space, knowledge.layout
    if given or not knowledge.are_listed(events):
        return
    near = layout.ancestors(knowledge.variables(events))
    pieces = [
        each for each in _pieces(knowledge) if near.issuperset(space.bases(each[0])) and knowledge.are_listed(each[:1])
    ]
    variables = knowledge.variables([*events, *(event for event, _ in pieces)])
    if len(pieces) < 2 or space.size(variables) > _MOST_OUTCOMES:
        return
    cells = knowledge.model.outcomes.distribution([space.expanded(Name(name)) for name in variables])
    possible = [key for key, mass in cells.items() if any(reduced(mass, each) != 0 for each in knowledge.model.regions)]
    everything = list(space.assignments(variables))
    allowed = [dict(zip(variables, key, strict=True)) for key in possible]
    usable = [each for each in pieces if knowledge.key(chance(events)) not in map(knowledge.key, operators(each[1]))]
    for outcomes in (everything, allowed) if len(allowed) < len(everything) else (everything,):
        if (weights := _weights(knowledge, both(events), usable, outcomes)) is not None:
            terms = [(weight, value) for weight, (_, value) in zip(weights, usable, strict=True) if weight]
            terms.sort(key=lambda term: (term[0].is_negative, term[1] != ONE))
            formula = add(
                written(abs(weight)) * value if weight > 0 else -(written(-weight) * value) for weight, value in terms
            )
            remark = " What the facts rule out adds nothing." if outcomes is allowed else ""
            yield Rule(say("{}{}", _name(terms), remark), formula)


def _pieces(knowledge: Knowledge) -> list[Piece]:
    plain: list[Piece] = []
    products: list[Piece] = []
    conditions: list[Piece] = []
    for operator, _ in knowledge.stated.values():
        if operator.name != "P" or any(inner for part in operator.children() for inner in operators(part)):
            continue
        if not operator.given:
            plain.append((both(operator.args), operator))
        elif knowledge.known(condition := chance(operator.given)) is not None:
            products.append((both((*operator.args, *operator.given)), Mul((operator, condition))))
            conditions.append((both(operator.given), condition))
    for structure in knowledge.layout.structures:
        if "independent" in structure.kind and not structure.given:
            singles = [each for each in structure.members if knowledge.is_stated(chance([each]))]
            products += [
                (both(pair), Mul(tuple(chance([each]) for each in pair))) for pair in combinations(singles[:6], 2)
            ]
    return [*products, *plain, (OMEGA, ONE), *conditions]


def _weights(
    knowledge: Knowledge, event: Node, pieces: Sequence[Piece], outcomes: Sequence[Values]
) -> list[sympy.Rational] | None:
    """How often to count each piece so that every outcome of the event counts once, and no other does."""
    events = [knowledge.space.expanded(each) for each in (*(piece for piece, _ in pieces), event)]
    rows = {tuple(int(bool(exact(each, outcome))) for each in events) for outcome in outcomes}
    echelon, pivots = sympy.Matrix(sorted(rows)).rref()
    if len(pieces) in pivots:
        return None
    return [echelon[pivots.index(k), -1] if k in pivots else sympy.S.Zero for k in range(len(pieces))]


def _name(terms: Sequence[tuple[sympy.Rational, Node]]) -> Prose:
    is_sum = all(weight == 1 for weight, _ in terms)
    if not terms:
        return say("It cannot happen.")
    if is_sum and all(isinstance(value, Mul) for _, value in terms):
        return say("The law of total probability." if terms[1:] else "The product rule.")
    if is_sum:
        return say("Add the parts, which do not overlap." if terms[1:] else "It is the same event.")
    return say("The addition rule: add and subtract until each outcome of the event counts once.")


def inner_first(knowledge: Knowledge, target: Operator) -> Iterator[Rule]:
    inner = [each for part in target.children() for each in operators(part)]
    if all(knowledge.space.is_event(event) for each in inner for event in each.given):
        values = {each: knowledge.known(each) for each in inner}
        if None not in values.values():
            numbers: dict[Node, Node] = {each: knowledge.numerals.exactly(value) for each, value in values.items()}
            shown = listed(equal(*pair) for pair in numbers.items())
            yield Rule(say("Inside, {}.", shown), target.map(lambda part: substitute(part, numbers)))
