"""The answers that only a plate model invites: a law with indexed arguments, and an array of numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, product, repeat

from symbayes.derivation.result import Status
from symbayes.errors import SymbayesError
from symbayes.grading.answers.claims import Claim, is_label
from symbayes.grading.answers.families import WRONG_LAW, with_family_feedback
from symbayes.grading.answers.formulas import compared, formula_verdict, up_to_constant, verdict_from
from symbayes.grading.answers.mistakes import FEEDBACK
from symbayes.grading.answers.numbers import number_comparison
from symbayes.grading.answers.plates.key import PlateKey
from symbayes.grading.answers.plates.reference import PlateReference
from symbayes.grading.answers.reference import Comparison
from symbayes.grading.verdict import Verdict, worst
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.claimed import readings_of
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.plates.indices import put
from symbayes.model.plates.model import elements_in
from symbayes.syntax.tree import Call, Group, Indexed, IndexRange, Logic, Name, Node, Reduction, Rel, Text, call
from symbayes.syntax.walk import entries_of, is_hat, mentions, names, substitute, without_aliases
from symbayes.verify.plates.cells import Place

_POINT = Name("point")
_MOST_PLACES = 7  # of unknowns in an update, for each choice of current and new values to be tried


def verdict(key: PlateKey, claim: Claim) -> Verdict | None:
    """None for an answer that goes the usual way."""
    *labels, answer = claim.terms
    is_labelled = all(map(key.is_own, labels))
    match key.result.statement:
        case Rel((variable, Call() as law), ("~",)):
            if not all(map(is_label, labels)):
                return Verdict("undecided", "Only one law or density can be compared with the result.")
            found = _law_verdict(key, variable, law, key.spelt_out(answer), claim.proportional)
            if not all(key.is_own(each) or not isinstance(each, Name | Indexed) for each in labels):
                return Verdict("undecided", "It is labelled as something else.")
            return found
    for label in (each for each in labels[:1] if is_label(each) and not key.is_own(each)):
        if any(elements_in(label)) and names(label)[:1] == names(key.target)[:1]:
            return Verdict("undecided", "It is labelled with other indices than those of the result.")
    if isinstance(answer, Group) and key.free and key.result.formula and not key.result.bounds and is_labelled:
        return _array_verdict(key, key.spelt_out(answer), key.on_data(key.result.formula))
    if key.result.status == Status.ITERATIVE and is_labelled and not isinstance(answer, Group | Rel | Logic | Text):
        return _update_verdict(key, answer)
    return None


def _update_verdict(key: PlateKey, answer: Node) -> Verdict:
    """In an M-step, another unknown with no hat may stand for its current value or for its new one."""
    others = {*key.unknowns} - {*names(key.target)}

    def renewed(part: Node, choices: Iterator[bool]) -> Node:
        if isinstance(part, Name | Indexed) and not others.isdisjoint(names(part)[:1]):
            return call("hat", part) if next(choices) else part
        return part if is_hat(part) else part.map(lambda child: renewed(child, choices))

    def compared_as(choices: Iterable[bool]) -> Comparison:
        return compared(key, key.spelt_out(renewed(answer, iter(choices))), key.truth)[0]

    renewed(answer, map(bool, counter := count()))
    places, as_typed = next(counter), compared_as(repeat(False))
    for comparison in (as_typed, *([compared_as(repeat(True))] if places and as_typed.outcome != "same" else ())):
        if comparison.outcome != "different":
            return verdict_from(comparison)
    mixed = map(compared_as, product((False, True), repeat=places))
    if places > _MOST_PLACES or any(each.outcome != "different" for each in mixed):
        return Verdict("undecided", "It depends on which unknowns stand for their new values. Give those a hat.")
    return verdict_from(as_typed, None, "This is not the update. Try it on a small example.")


def _law_verdict(key: PlateKey, variable: Node, truth: Call, answer: Node, proportional: bool) -> Verdict:
    if key.vector:
        found = _vector_verdict(key, truth.name, answer)
    else:
        point = _POINT ** (1 if isinstance(variable, Name | Indexed) else 2)
        law = build_law(without_aliases(truth), (_POINT,))  # type: ignore[arg-type]
        answer = substitute(answer, {variable: _POINT})
        if point != _POINT and mentions(answer, names(variable)[:1]):
            answer = substitute(answer, {next(variable.children()): Call("sqrt", (_POINT,))})
        if not (isinstance(answer, Call) and answer.name in FAMILIES):
            return _density_verdict(key, law, answer, proportional)
        return _family_verdict(key, law, answer)
    return found.but(mistake=None, feedback=WRONG_LAW) if found.status == "incorrect" else found


def _vector_verdict(key: PlateKey, family: str, answer: Node) -> Verdict:
    """`Dirichlet(alpha + c)` and `Dirichlet(alpha[k] + c[k])` stand for the whole list."""
    assert key.vector is not None
    body, span = key.vector.body, key.vector.span
    assert isinstance(span, IndexRange)
    if not isinstance(answer, Call) or answer.name != family or not answer.args:
        return Verdict(
            "undecided", f"It could be compared only as a family with a list, as in for {span.index} in ...."
        )
    match answer.args:
        case [Reduction("each", given, IndexRange(index, low, high))]:
            ends = (formula_verdict(key, *pair) for pair in ((low, span.low), (high, span.high)) if len({*pair}) > 1)
            return worst((*ends, formula_verdict(key, put(given, {index: Name(span.index)}), body)))
        case [Group() as given]:
            return _array_verdict(key, given, body)
        case [given]:
            return formula_verdict(key, given, body)
    return _array_verdict(key, Group("[]", answer.args), body)


def _family_verdict(key: PlateKey, law: Law, answer: Call) -> Verdict:
    habits = (build_law(each.written, (each.variable,)) for each in key.model.laws if each.written.name == answer.name)
    try:
        readings = readings_of(answer, (_POINT,), habits)
    except SymbayesError as error:
        return Verdict("unreadable", f"It could not be read: {error}")
    first, *others = (_density_verdict(key, law, each.density, False) for each in readings if each.density)
    if first.status == "incorrect" and any(other.status != "incorrect" for other in others):
        return Verdict("undecided", f"It depends on which convention is meant for the arguments of {answer.name}.")
    return with_family_feedback(first, key, readings[0], lambda: law)


def _density_verdict(key: PlateKey, law: Law, answer: Node, proportional: bool) -> Verdict:
    if law.density is None or isinstance(answer, Group | Rel) or not mentions(answer, law.names):
        return Verdict("undecided", "It could not be read as a family, or as a density.")
    inside = (*map(_open, law.support), *law.wholeness) if not law.discrete else (*law.support, *law.wholeness)
    if proportional:
        return up_to_constant(key, answer, law.density, law.names, inside)
    exact = formula_verdict(key, answer, law.density, inside)
    if exact.status == "incorrect" and up_to_constant(key, answer, law.density, law.names, inside).status == "correct":
        return exact.but(mistake="not-normalised", feedback=FEEDBACK["not-normalised"])
    return exact


def _open(fact: Node) -> Node:
    return Rel(fact.terms, tuple(op.rstrip("=") or op for op in fact.ops)) if isinstance(fact, Rel) else fact


def _array_verdict(key: PlateKey, answer: Node, truth: Node) -> Verdict:
    """Numbers on the problem's own data, in the order of the indices."""
    data, entries = key.problem.data, list(entries_of(answer))
    whole = key.reference(truth, fixed=frozenset(data))
    assert isinstance(whole, PlateReference)
    free = [span.index for span in whole.free]
    is_settled = data.keys() >= {*names(truth, *whole.free)} - {*free} and not names(answer)
    examples = whole.first_set if is_settled else []
    if not examples or len(entries) != len(examples):
        return Verdict("undecided", f"It could not be compared. Give one formula in {', '.join(free)}.")

    def of_entry(entry: Node, place: Place) -> Verdict:
        one = PlateReference(key.problem, truth, replace(whole.setting, fixed={**data, **place}), ())
        comparison = number_comparison(one, entry, key.stated_numbers)
        return verdict_from(comparison, None, "Not every element has the right value.")

    places = ({index: env.values[index] for index in free} for env, _ in examples)
    return worst(map(of_entry, entries, places))
