"""The fewest facts that contradict each other, and how they do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice

from symbayes.algebra.integrals import Unworkable
from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Step
from symbayes.errors import LimitError
from symbayes.model.premises import spoken
from symbayes.probability.credal.chain_graph import ChainGraph
from symbayes.probability.credal.credal_set import credal_sets
from symbayes.probability.credal.envelopes import envelope_of
from symbayes.probability.credal.exact import total
from symbayes.probability.credal.sample_space import SampleSpace, Source
from symbayes.probability.numerals import Numerals
from symbayes.probability.quantities import Answer
from symbayes.syntax.chances import chance, operators
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Operator, Rel, equal

_BUDGET = 8000  # facts, over all the sets that are tried
_MOST_EXPLAINED = 20
_MOST_TRIED = 150  # smaller sets, once one is found from which nothing can be dropped


def inconsistent(space: SampleSpace) -> Answer:
    """The search for the smallest clash has a budget, so with very many facts it may stop at a larger one."""
    # The facts that gave an open variable its range are needed whatever else is.
    kept: list[Source] = [fact for fact in space.facts if space.closed and set(space.bases(fact)) <= set(space.closed)]
    clash = list(space.sources)
    tries = iter(range(_BUDGET // max(1, len(clash))))
    sources = [each for each in clash if each not in kept]
    for fewer in _smaller(sources, lambda each: next(tries, None) is not None and _clashes(space, kept + each)):
        clash = kept + fewer
    how = _row_sum(space, clash) or (_against_the_others(space, clash) if len(clash) <= _MOST_EXPLAINED else ())
    how = how or _meant_as_given(space, clash)
    opening = "These cannot all hold" if clash[1:] else "This cannot hold"
    reason = say("{}: {}.", opening, listed(map(spoken, clash))) if clash else say("The laws contradict each other.")
    result = Result("", Status.INCONSISTENT, space.asked, reason=say("{} {}", reason, how) if how else reason)
    return result, [Step(each) for each in (reason, how) if each]


def _smaller(sources: list[Source], clashes: Callable[[list[Source]], bool]) -> Iterator[list[Source]]:
    """Drops long runs and then short ones, until nothing can go; then tries every smaller set, if they are few."""
    clash = sources
    for size in (2**k for k in reversed(range(len(sources).bit_length()))):
        for start in reversed(range(0, len(clash), size)):
            if clashes(fewer := [*clash[:start], *clash[start + size :]]):
                yield (clash := fewer)
    sets = (list(each) for size in range(1, len(clash)) for each in combinations(sources, size))
    yield from islice(filter(clashes, islice(sets, _MOST_TRIED)), 1)


def _clashes(space: SampleSpace, sources: Sequence[Source]) -> bool:
    with suppress(Unworkable, LimitError):
        return not next(credal_sets(space, (), sources, with_points=False)).regions
    return False


def _row_sum(space: SampleSpace, clash: Sequence[Source]) -> Prose:
    for name, entries in ChainGraph(space, clash).entries.items():
        for row in (row for row in entries.values() if len(row) == len(clash) > 1):
            if isinstance(mass := total(map(space.value_in, row.values())), Fraction) and mass != 1:
                return say("These probabilities of {} sum to {}, not 1.", name, Numerals(space).tree(mass))
    return ()


def _meant_as_given(space: SampleSpace, clash: Sequence[Source]) -> Prose:
    match clash:
        case [Rel() as fact] if not any(operators(fact)) and space.bases(fact):
            return say("What is assumed must be sure to happen. To condition on {}, put it after the bar.", fact)
    return ()


def _against_the_others(space: SampleSpace, clash: Sequence[Source]) -> Prose:
    numerals = Numerals(space)
    for fact in reversed(clash):
        if not isinstance(fact, Rel) or not any(operators(fact.terms[0])):
            continue
        subject, others = fact.terms[0], [each for each in clash if each is not fact]
        try:
            envelope = envelope_of(next(credal_sets(space, [subject], others)), subject)
        except (Unworkable, LimitError):
            continue
        rest = say("Without {}, the others give", fact) if others else say("In any case")
        if envelope.status == Status.UNDEFINED and isinstance(subject, Operator) and subject.given:
            zero = equal(chance(subject.given), 0)
            return say("{} {}, but a fact about {} says that it is positive.", rest, zero, subject)
        if envelope.status == Status.DETERMINED:
            return say("{} {}.", rest, equal(subject, numerals.tree(envelope.value)))
        if claim := numerals.between(subject, envelope.bounds):
            return say("{} {}.", rest, claim)
    return ()
