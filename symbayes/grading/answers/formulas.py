"""Formulas and numbers: the same in general, the same on the problem's data, or the same once rounded."""

from collections.abc import Sequence
from fractions import Fraction

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.mistakes import diagnosis
from symbayes.grading.answers.reference import Comparison, Reference, value_or_none, witness
from symbayes.grading.verdict import Verdict
from symbayes.syntax.evaluation import Environment, Value, close, real, rounds_to
from symbayes.syntax.evaluation.comparing import last_place, written
from symbayes.syntax.tree import CONST, ZERO, IndexRange, Name, Node, Num, relation
from symbayes.syntax.walk import mentions, names, rewrite, substitute, walk

_FLOAT_ERROR, _SEARCH_ERROR = 1e-14, 1e-6


def formula_verdict(key: Key, answer: Node, truth: Node, further: Sequence[Node] = ()) -> Verdict:
    comparison, reference = compared(key, answer, truth, further)
    if comparison.outcome == "different" and names(answer) and is_rounded(answer, reference):
        return Verdict("undecided", "It is right only if its decimals are taken as rounded.")
    if comparison.outcome == "different":
        return verdict_from(comparison, *diagnosis(key, answer, reference))
    return verdict_from(comparison)


def verdict_from(comparison: Comparison, mistake: str | None = None, feedback: str = "") -> Verdict:
    match comparison.outcome:
        case "same":
            return Verdict("correct", "Correct.", proved=comparison.proved)
        case "different":
            return Verdict("incorrect", feedback, None, comparison.proved, comparison.witness, mistake)
    return Verdict("undecided", "It could be neither shown right nor shown wrong.")


def compared(key: Key, answer: Node, truth: Node, further: Sequence[Node] = ()) -> tuple[Comparison, Reference]:
    """Also gives the reference that settled it."""
    data, general = key.problem.data, key.reference(truth, further)
    if not data:
        return _against(general, answer), general
    named = data.keys() & _written_names(answer)
    in_general = general.compare(answer) if named else Comparison("unsure")
    if in_general.outcome == "same":
        return in_general, general
    particular = key.reference(key.on_data(truth), further, frozenset(data))
    on_data = _against(particular, answer)
    if on_data.outcome == "same" and named:
        # It may owe its value to these data, as the median of 1, 2, 3 does: vary those that it has not put in.
        varied = key.reference(truth, further, frozenset(data.keys() - named)).compare(answer)
        return (varied if varied.outcome == "same" else Comparison("unsure")), particular
    return (in_general, general) if on_data.outcome == in_general.outcome == "different" else (on_data, particular)


def _written_names(answer: Node) -> tuple[str, ...]:
    """Without a sample's size where it only ends a sum."""
    return names(
        rewrite(answer, lambda part: IndexRange(part.index, ZERO, ZERO) if isinstance(part, IndexRange) else part)
    )


def _against(reference: Reference, answer: Node) -> Comparison:
    if not (reference.is_fixed(answer) and reference.is_constant and reference.first):
        return reference.compare(answer)
    (env, truth), number = reference.first[0], written(answer)
    is_searched = bool(reference.fixed and (shown := written(reference.truth)) and shown.digits)
    exact = type(truth) is Fraction and not is_searched
    if number is None and not is_searched:
        return reference.compare(answer)
    given = value_or_none(answer, env)
    if given == truth or rounds_to(truth, answer):
        return Comparison("same", exact)
    # The last digits of a calculator's result, or of our own search, may be out.
    slack = (_SEARCH_ERROR if is_searched else _FLOAT_ERROR) * abs(real(truth))
    if number is not None and _is_precise(number):
        slack += real(last_place(number) / 2)
    if given is None or abs(real(given) - real(truth)) <= slack:
        return Comparison("unsure")
    return Comparison("different", exact, witness(env, (), given, truth))


def _is_precise(number: Num) -> bool:
    return number.value >= 10 * last_place(number)


def is_rounded(answer: Node, reference: Reference) -> bool:
    """Whether rounding its decimals, such as 1.96 or 0.693, accounts for all of its error."""
    decimals = [part for part in set(walk(answer)) if isinstance(part, Num) and part.digits and _is_precise(part)]
    nudged = [substitute(answer, {each: Num(each.value + last_place(each) / 2)}) for each in decimals]

    def is_near(env: Environment, truth: Value) -> bool:
        given, *others = (value_or_none(each, env) for each in (answer, *nudged))
        if given is None or None in others:
            return False
        slack = sum(abs(real(other) - real(given)) for other in others)
        return close(given, truth) or abs(real(given) - real(truth)) <= 1.01 * slack

    return bool(nudged) and all(is_near(*each) for each in reference.first) and all(is_near(*t) for t in reference.many)


def up_to_constant(
    key: Key, answer: Node, truth: Node, variables: Sequence[str], support: Sequence[Node] = (), added: bool = False
) -> Verdict:
    """Equal but for a factor, or an `added` term, free of the variables: both change alike between two points."""
    moved: dict[Node, Node] = {Name(name): Name(f"{name}_2") for name in variables}
    domain = key.problem.model.domain() if key.problem.model else ()
    elsewhere = [substitute(fact, moved) for fact in (*domain, *support) if mentions(fact, variables)]
    further = (*support, *elsewhere, *(relation(old, "!=", new) for old, new in moved.items()))

    def change(formula: Node) -> Node:
        return formula - substitute(formula, moved) if added else formula / substitute(formula, moved)

    comparison, _ = compared(key, change(substitute(answer, {CONST: ZERO})), change(truth), further)
    feedback = f"It does not depend on {', '.join(variables)} in the right way."
    return verdict_from(comparison, None, feedback)
