"""The verdict on one formula: its shape first, then its values in general and on the problem's data."""

from dataclasses import replace
from itertools import islice

from symbayes.grading.answers.formulas import diagnosed, verdict_from
from symbayes.grading.answers.matrices.bench import bench_of
from symbayes.grading.answers.matrices.comparing import compared, numbers_compared, simplest
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.matrices.mistakes import by_entries, edited, is_right, mistake_in
from symbayes.grading.answers.mistakes import FEEDBACK
from symbayes.grading.answers.numbers import decimals
from symbayes.grading.answers.symptoms import symptom
from symbayes.grading.verdict import Verdict
from symbayes.syntax.matrices import MATRIX_FUNCTIONS, transpose
from symbayes.syntax.reading.matrices import fitted
from symbayes.syntax.shapes import Mismatch
from symbayes.syntax.tree import Call, Group, Name, Node, call
from symbayes.syntax.walk import entries_of, literal, mentions, names, walk

_ROUNDED = 2e-2  # the relative error that decimals of two digits may explain
_UNEQUAL = "This is not equivalent to the right formula. Try it on small matrices."


def formula_verdict(key: MatrixKey, answer: Node, truth: Node) -> Verdict:
    truth = key.trials.explained(truth)
    is_settled = all(name in key.data or name in key.scope.held for name in names(truth))
    if isinstance(answer, Group) and answer.brackets == "()":
        answer = Group("[]", answer.items)
    if (array := _typed_out(answer)) is not None and is_settled:
        return verdict_from(numbers_compared(key, array, truth), None, "Not every entry has the right value.")
    found = _in_general(key, answer, truth)
    if found.status == "correct" or not key.data or compared(key, answer, truth, key.data).outcome == "different":
        return found
    if mentions(answer, {*key.data} & {*key.model.shapes} - {*names(*key.notation.sizes)}):
        return Verdict("undecided", "It is right on the problem's data, but not on others.")
    return verdict_from(compared(key, fitted(answer, key.notation.shapes), truth, key.data))


def _typed_out(answer: Node) -> Node | None:
    """Numbers, a list of them or a list of lists."""
    if isinstance(answer, Call) and answer.name == "transpose" and isinstance(inside := answer.args[0], Group):
        return None if isinstance(inside.items[0], Group) else _typed_out(inside)
    is_array = isinstance(answer, Group) or literal(answer) != 0
    has_shapes = any(isinstance(part, Call) and part.name in MATRIX_FUNCTIONS for part in walk(answer))
    lists = (part for each in entries_of(answer) for part in walk(each) if isinstance(part, Group))
    return answer if is_array and not (names(answer) or has_shapes or any(lists)) else None


def _in_general(key: MatrixKey, answer: Node, truth: Node) -> Verdict:
    shapes = key.notation.shapes
    shape = shapes.of(truth)
    try:
        answer = fitted(answer, shapes, shape)
        own = shapes.of(answer)
    except Mismatch as mismatch:
        return Verdict("undecided", f"It could not be checked: {mismatch}")
    if "i" in names(answer) and "i" not in names(truth):
        return Verdict("unreadable", "It could not be read: i stands outside any sum.")
    letters = [name for name in names(answer) if name in "jkl" and name not in (*key.scope.names, *key.scope.held)]
    if own.is_scalar and 0 < len(letters) == (shape.rows != own.rows) + (shape.columns != own.columns):
        truth, shape = Call("entry", (truth, *map(Name, sorted(letters)))), own
    if not shapes.fits(own, shape):
        if own.is_scalar and (letters or is_right(key, answer * call("ones", shape.rows), truth)):
            return Verdict("undecided", "It is a number, and may be meant for each entry.")
        return misshapen(key, answer, truth, f"it is {shapes.spoken(own)}, but the answer is {shapes.spoken(shape)}.")
    comparison = compared(key, answer, truth)
    if comparison.outcome == "unsure":
        return Verdict(
            "undecided", "It may need more than the problem assumes, such as an inverse that need not exist."
        )
    if comparison.outcome == "same":
        return verdict_from(comparison)
    if decimals(answer) and compared(key, answer, truth, slack=_ROUNDED).outcome == "same":
        return Verdict("undecided", "It is right only if its decimals are taken as rounded.")
    if _is_for_a_symmetric_matrix(key, answer, truth):
        return Verdict("undecided", "It is right if the two entries of each symmetric pair are taken as one variable.")
    comparison = replace(comparison, witness=simplest(key, answer, truth) or comparison.witness)

    def feedback() -> str:
        return symptom(bench_of(key, truth), answer) or _UNEQUAL

    return diagnosed(comparison, lambda: mistake_in(key, answer, truth), feedback)


def _is_for_a_symmetric_matrix(key: MatrixKey, answer: Node, truth: Node) -> bool:
    """Some books give G + Gᵀ − diag(G) as the gradient in one."""
    variable = list(key.subject.children())[-1:] if key.question in ("Score", "Gradient") else []
    if not variable or not any(isinstance(each, Call) and [*each.args] == variable for each in key.model.assumptions):
        return False
    both = truth + transpose(truth)
    shape = key.notation.shapes.of(truth)
    return shape.is_matrix and any(
        is_right(key, answer, each) for each in (both - call("diag", call("diag", truth)), both / 2)
    )


def misshapen(key: MatrixKey, answer: Node, truth: Node, cause: str) -> Verdict:
    """On an answer with shapes that do not fit each other, or the result's."""
    if is_right(key, answer, truth):
        return Verdict("undecided", "It is right, but it is labelled as something else.")
    once = list(islice(edited(answer, by_entries), 30))
    for other in (*once, *islice((each for one in once for each in edited(one, by_entries)), 200)):
        if is_right(key, other, truth):
            return Verdict("undecided", "It is right if a product is taken entry by entry. Type .* for that.")
    mistake = mistake_in(key, answer, truth)
    if mistake not in ("missing-transpose", "swapped-product"):
        mistake = "shape-mismatch"
    return Verdict("incorrect", f"The shapes do not fit: {cause} {FEEDBACK[mistake]}", proved=True, mistake=mistake)
