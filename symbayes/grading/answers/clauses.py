"""What a sentence says beside its formula. An answer is right only if all of that is shown to hold too."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.errors import SymbayesError
from symbayes.grading.answers import phrases
from symbayes.grading.answers.chains import is_foreign
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.letters import with_usual_letters, written_out
from symbayes.grading.answers.reasons import bias_in_words, is_true
from symbayes.grading.answers.sentences import Sentence
from symbayes.grading.answers.shorthands import SAMPLE_VARIANCE, Definitions, is_new
from symbayes.grading.answers.standardising import Standardising
from symbayes.grading.verdict import Verdict
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, holds, rounds_to, value
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Indexed, Name, Node, Reduction, Rel, Text
from symbayes.syntax.walk import names, outermost, substitute, without_aliases

_WITH_ENDS = {"<": "<=", ">": ">="}
_EQUATION = re.compile(r"(?<![<>!])=")
_SIDES = re.compile(r"(.+?)(?: is (?:the )?| ?:?= ?)(.+)")


def verdict(key: Key, sentence: Sentence, judged: Callable[[str, Definitions], Verdict]) -> Verdict:
    """`judged` gives the verdict on a formula, with the names that the sentence defines."""
    defined: Definitions = ()
    conditions, is_loose = [], sentence.is_loose
    for relation in sentence.relations:
        if relation.startswith((*"<>≤≥", r"\g", r"\le")) and key.result.formula:  # of the answer, as in `(> 0)`
            relation = f"{plain(key.result.formula)} {relation}"
        sides = _SIDES.fullmatch(relation)
        left, right = (sides[1], _in_symbols(sides[2], key)) if sides else ("", "")
        if sides and is_new(left, key):
            defined += ((left, signs := phrases.with_operations(right)),)
            is_loose |= signs != right
        else:
            conditions.append(f"{left} = {right}" if " is " in relation else _in_symbols(relation, key))
    found = judged(sentence.formula, defined)
    if found.status not in ("correct", "incorrect"):
        return found
    is_decision = key.question == "Test" and isinstance(found.read, Text)
    steps = (*sentence.steps, *conditions) if is_decision else sentence.steps
    conditions = [] if is_decision else conditions
    is_settled = all(_always_holds(each, key, found.status == "correct") for each in conditions) and all(
        judged(each, ()).status == found.status for each in sentence.restatements
    )
    products = (judged(f"{sentence.formula} * ({each})", defined) for each in sentence.factors)
    if found.status == "incorrect" and (is_loose or any(each.status != "incorrect" for each in products)):
        return Verdict("undecided", "Its words can be read in two ways: type it in symbols.", found.read)
    if found.status == "correct":
        is_settled &= all(_may_lead_up(each, key) for each in steps)
        is_settled &= all(_is_limit(*each, key) for each in sentence.limits)
        is_settled &= all(bias_in_words(key) == each for each in sentence.biases)
        is_settled &= all(is_true(each, key) for each in sentence.reasons)
    elif not is_decision:  # the answer may be in a clause, as in `E[X] = 3 and Var(X) = 2`
        equations = filter(_EQUATION.search, (*conditions, *sentence.steps))
        others = (*(limit for limit, _ in sentence.limits), *equations)
        is_settled &= all(judged(each.rpartition("=")[2], ()).status == "incorrect" for each in others)
    if not is_settled:
        return replace(
            found,
            status="undecided",
            feedback="What it says beside the formula needs a person's eye.",
            proved=False,
            witness=None,
            mistake=None,
        )
    return found


def _may_lead_up(step: str, key: Key) -> bool:
    """A step gives a value to a letter of the student's own, such as z, or else holds at the estimate."""
    if "~" in step:
        return bool(is_true(step, key))
    if (spelt := written_out(with_usual_letters(step, key), key)) != step and key.result.number is not None:
        return holds_on_data(spelt, key)
    left, _, right = step.partition("=")
    if left.strip() in ("z", "Z") and (standard := Standardising.of(key)):
        scores = (plain(sign * standard.score(each)) for each in standard.bounds for sign in (1, -1))
        return any(holds_on_data(f"{each} = {right}", key) for each in scores)
    if len(left.strip()) == 1 and right and is_foreign(left, key):
        return not _EQUATION.search(right) or _always_holds(right, key, False)
    return _always_holds(step, key, False, key.estimators if key.is_estimate else {}) or holds_on_data(step, key)


def holds_on_data(chain: str, key: Key) -> bool:
    """An equation need hold only to the digits that it shows."""
    with suppress(SymbayesError, Undefined, Unevaluable):
        stated, env = (
            key.in_summaries(key.spelt_out(read(chain, key.scope))),
            Environment(key.problem.data, calls=CALLS),
        )
        return isinstance(stated, Rel) and all(
            holds(link, env) or (link.ops[0] in "=≈" and rounds_to(value(link.terms[0], env), link.terms[1], 2))
            for link in stated.links()
        )
    return False


def _in_symbols(text: str, key: Key) -> str:
    text = re.sub(f"^the (?={SAMPLE_VARIANCE}$)", "", text)
    return re.sub(r"^(?:the )?sum of(?: the)? ", "sum ", phrases.with_statistics(text, key))


def _always_holds(condition: str, key: Key, but_for_its_ends: bool, at: Mapping[Node, Node] | None = None) -> bool:
    """Whether a range, or an equation in the problem's own names, takes away none of the data that it allows."""
    if key.shape or key.result.formula is None:
        return False
    with suppress(SymbayesError, Undefined, Unevaluable):
        stated = read(condition, key.scope)
        if not isinstance(stated, Rel):
            return False
        if but_for_its_ends:
            stated = replace(stated, ops=tuple(_WITH_ENDS.get(op, op) for op in stated.ops))
        stated = substitute(key.spelt_out(stated), at or {})
        for element in [each for each in outermost(stated, (Indexed, Reduction)) if isinstance(each, Indexed)][:1]:
            stated = Reduction("all", stated, key.scope.samples[element.base])
        if key.problem.data.keys() >= {*names(stated)} - {"i"}:
            return holds(stated, Environment(key.problem.data))
        reference = key.reference(key.truth)
        trials = [env for env, _ in (*reference.first, *reference.many)]
        return bool(trials) and all(holds(stated, env) for env in trials)
    return False


def _is_limit(limit: str, growing: str, key: Key) -> bool:
    truth = key.result.formula
    if truth is None or key.has_outcomes(truth):
        return False
    with suppress(SymbayesError, NotImplementedError):
        difference = to_sympy(without_aliases(truth) - read(limit, key.scope))
        return bool(sympy.limit(difference, to_sympy(Name(growing)), sympy.oo) == 0)
    return False
