"""What to say of a wrong formula whose mistake has no name."""

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.neighbours import near_questions
from symbayes.grading.answers.reference import Example, Reference
from symbayes.grading.answers.symptoms import symptom
from symbayes.grading.answers.symptoms.bench import Bench, bench_of
from symbayes.syntax.evaluation import rounds_to
from symbayes.syntax.evaluation.comparing import written
from symbayes.syntax.tree import Node

UNEQUAL = "This is not equivalent to the right formula. Try it on a small example."


def feedback_on(key: Key, answer: Node, reference: Reference) -> str:
    bench = bench_of(key, reference)
    if found := _near_question(bench, answer) or symptom(bench, answer):
        return found
    return "This is not the right value." if reference.is_constant else UNEQUAL


def symptom_of(key: Key, answer: Node, reference: Reference) -> str | None:
    return symptom(bench_of(key, reference), answer)


def _near_question(bench: Bench, answer: Node) -> str | None:
    """For an answer that is right for a question close to the one asked."""
    is_number = written(answer) is not None and bench.reference.is_constant

    def is_right_for(other: Node, example: Example) -> bool:
        given, expected = (bench.value(each, example.env) for each in (answer, other))
        if given is None or expected is None:
            return False
        return rounds_to(expected, answer) if is_number else bench.agree(given, expected)

    if bench.is_result and any(bench.fails(answer, each) for each in bench.examples):
        for goal, advice in near_questions(bench.key):
            other = bench.key.in_general.aside(goal)
            if other and other.formula and all(is_right_for(other.formula, each) for each in bench.examples):
                return advice
    return None
