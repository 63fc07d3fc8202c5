"""Formulas and numbers: the same in general, the same on the problem's data, or the same once rounded."""

from collections.abc import Callable, Iterator, Sequence

from symbayes.grading.answers.cases import Shape
from symbayes.grading.answers.feedback import UNEQUAL, feedback_on
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.mistakes import FEEDBACK, mistake_in
from symbayes.grading.answers.numbers import decimals, number_comparison, rounding_slack, significant_digits
from symbayes.grading.answers.precision import precise_value, value_or_none
from symbayes.grading.answers.reference import Comparison, Reference
from symbayes.grading.extremes import is_piecewise
from symbayes.grading.guard import deferred
from symbayes.grading.verdict import Verdict
from symbayes.syntax.evaluation import Environment, Value, close, real
from symbayes.syntax.evaluation.comparing import written
from symbayes.syntax.tree import CONST, UNSTATED, ZERO, IndexRange, Name, Node, call, relation
from symbayes.syntax.walk import has_cases, mentions, names, rewrite, substitute, walk


def formula_verdict(key: Key, answer: Node, truth: Node, further: Sequence[Node] = ()) -> Verdict:
    comparison, reference = compared(key, answer, truth, further)
    if comparison.outcome == "different" and (in_range := _in_the_main_range(key, answer, truth)) != "different":
        if in_range == "same" and not has_cases(answer):
            return Verdict("correct", "Correct, in the range where it is neither 0 nor 1.")
        return Verdict("undecided", "It seems right in the main range, but not outside it.")
    if comparison.outcome == "different" and names(answer) and is_rounded(answer, reference):
        return Verdict("undecided", "It is right only if its decimals are taken as rounded.")
    if comparison.outcome == "different":
        if main := _main_range(key, truth):
            reference = compared(key, answer, truth, main)[1]
        return diagnosed(
            comparison, lambda: mistake_in(key, answer, reference), lambda: feedback_on(key, answer, reference)
        )
    return verdict_from(comparison)


def diagnosed(comparison: Comparison, mistake: Callable[[], str | None], feedback: Callable[[], str]) -> Verdict:
    """On a wrong answer: the advice on its mistake or, where that has no name, the `feedback`."""
    name, words = deferred(mistake, None), deferred(feedback, UNEQUAL)
    return verdict_from(comparison).but(mistake=name, feedback=lambda: FEEDBACK.get(name() or "") or words())


def _in_the_main_range(key: Key, answer: Node, truth: Node) -> str:
    """A distribution function or a density is often given without the ranges in which it is 0 or 1."""
    return compared(key, answer, truth, main)[0].outcome if (main := _main_range(key, truth)) else "different"


def _main_range(key: Key, truth: Node) -> tuple[Node, ...]:
    if key.question not in ("P", "pdf") or not (names(truth) and is_piecewise(truth)):
        return ()
    return relation(truth, ">", 0), *[relation(truth, "<", 1)] * (key.question == "P"), *_whole_values(key)


def _whole_values(key: Key) -> Iterator[Node]:
    """In `P(X <= k)` for a discrete X, everyone takes k to be whole."""
    laws = key.problem.laws
    if laws and all(law.discrete for law in laws):
        in_laws = names(*(part for law in laws for part in (law.written, *law.variables)))
        yield from (call("integer", Name(name)) for name in names(key.subject) if name not in in_laws)


def verdict_from(comparison: Comparison, mistake: str | None = None, feedback: str = "") -> Verdict:
    match comparison.outcome:
        case "same":
            return Verdict("correct", "Correct.", proved=comparison.proved)
        case "different":
            return Verdict("incorrect", feedback, None, comparison.proved, comparison.witness, mistake)
    return Verdict("undecided", "It could be neither shown right nor shown wrong.")


def compared(
    key: Key, answer: Node, truth: Node, further: Sequence[Node] = (), shape: Shape | None = None
) -> tuple[Comparison, Reference]:
    """Also gives the reference that settled it."""
    data, general = key.problem.data, key.reference(truth, further, shape=shape)
    if not (data or key.problem.summaries):
        return _against(key, general, answer), general
    named = {*data, *names(*key.problem.summaries)}.intersection(_written_names(answer))
    in_general = general.compare(answer) if named else Comparison("unsure")
    if in_general.outcome == "same":
        return in_general, general
    particular = key.reference(key.on_data(truth), further, frozenset(data), shape)
    on_data = _against(key, particular, key.in_summaries(answer))
    if on_data.outcome == "same" and named:
        # It may owe its value to these data, as the median of 1, 2, 3 does: vary those that it has not put in.
        varied = key.reference(truth, further, frozenset(data.keys() - named), shape).compare(answer)
        return (varied if varied.outcome == "same" else Comparison("unsure")), particular
    return (in_general, general) if on_data.outcome == in_general.outcome == "different" else (on_data, particular)


def _written_names(answer: Node) -> tuple[str, ...]:
    """Without a sample's size where it only ends a sum."""
    return names(
        rewrite(answer, lambda part: IndexRange(part.index, ZERO, ZERO) if isinstance(part, IndexRange) else part)
    )


def _against(key: Key, reference: Reference, answer: Node) -> Comparison:
    if reference.is_fixed(answer) and reference.is_constant and reference.on_data and UNSTATED not in walk(answer):
        stated = key.stated_numbers if decimals(answer) and not written(answer) else ()
        return number_comparison(reference, answer, stated, key.tolerance)
    return reference.compare(answer)


def is_rounded(answer: Node, reference: Reference) -> bool:
    """Whether rounding its decimals, such as 1.96 or 0.693, accounts for all of its error."""

    def is_near(env: Environment, truth: Value) -> bool:
        given = value_or_none(answer, env)
        if given is None:
            return False
        return close(given, truth) or abs(real(given) - real(truth)) <= rounding_slack(answer, env)

    if not any(significant_digits(each) > 1 for each in decimals(answer)):
        return False
    if reference.is_constant and reference.is_fixed(answer):
        return all(is_near(*each) for each in reference.on_data)
    return all(is_near(*each) for each in reference.first) and all(is_near(*each) for each in reference.many)


def up_to_constant(
    key: Key, answer: Node, truth: Node, variables: Sequence[str], support: Sequence[Node] = (), added: bool = False
) -> Verdict:
    """Equal but for a positive factor, or an `added` term, free of the variables: both change alike."""
    moved: dict[Node, Node] = {Name(name): Name(f"{name}_2") for name in variables}
    domain = key.problem.model.domain() if key.problem.model else ()
    elsewhere = [substitute(fact, moved) for fact in (*domain, *support) if mentions(fact, variables)]
    further = (*support, *elsewhere, *(relation(old, "!=", new) for old, new in moved.items()))

    def change(formula: Node) -> Node:
        return formula - substitute(formula, moved) if added else formula / substitute(formula, moved)

    comparison, _ = compared(key, change(substitute(answer, {CONST: ZERO})), change(truth), further)
    if comparison.outcome == "same" and not added:
        signs = (precise_value(answer / truth, env) for env, _ in key.reference(truth, support).first)
        if any(each is not None and each < 0 for each in signs):
            return Verdict("incorrect", FEEDBACK["sign"], mistake="sign")
    feedback = f"It does not depend on {', '.join(variables)} in the right way."
    return verdict_from(comparison, None, feedback)
