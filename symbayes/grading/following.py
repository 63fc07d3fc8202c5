"""Follow-through: what a later answer comes to, if a student's earlier answer is taken as right."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from symbayes.errors import SymbayesError
from symbayes.grading.answers.claims import Claim
from symbayes.grading.answers.formulas import compared
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.laws import is_family, variables_of
from symbayes.grading.answers.precision import value_or_none
from symbayes.model.families.claimed import readings_of
from symbayes.model.families.quantiles import CALLS
from symbayes.model.problem import Data, Find, Problem
from symbayes.model.read import read_problem
from symbayes.solving import solve
from symbayes.syntax.evaluation import Environment, Unevaluable, as_node
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Alias, Call, Group, Keyword, Logic, Name, Node, Operator, Rel, Text, call
from symbayes.syntax.walk import is_hat, mentions, names, rewrite, substitute, walk, without_aliases, without_hats


def answer_to(question: str) -> Name:
    """Stands for an earlier answer in a formula. No problem has such a name."""
    return Name(f"<{question}>")


def can_stand_in_a_key(question: str) -> bool:
    """A name such as 2 or 1.3 would be a number there."""
    return any(map(str.isalpha, question))


def with_plain_names(key: str, questions: Iterable[str]) -> tuple[str, dict[str, str]]:
    """The key with a plain name for each question such as 1a or Q2(b), and the name that each question then has."""
    spelt = {}
    for place, question in enumerate(sorted(filter(can_stand_in_a_key, questions), key=len, reverse=True)):
        spelt[question] = question if question.isidentifier() else f"Q{9000 + place}"
        key = re.sub(rf"(?<![\w.]){re.escape(question)}(?!\w)", spelt[question], key)
    return key, spelt


def builds_on(formula: Node, questions: Iterable[str]) -> bool:
    return mentions(formula, [answer_to(each).id for each in questions])


def carried(earlier: Key, stated: Node | None, later: Problem | None) -> Node | None:
    """An earlier answer, or by default the true one. Into another problem it comes with its data put in."""
    result, problem = earlier.result, earlier.problem
    if later is not None and later.text == problem.text:
        return stated or (result.number if earlier.is_searched else result.formula)
    value = stated or (earlier.number if result.number else None if earlier.is_searched else result.formula)
    return value and worked_out(earlier.in_summaries(value), problem.data)


def worked_out(formula: Node, data: Data) -> Node:
    """With a number for each part that the data settle."""
    is_known = names(formula) and data.keys() >= {*names(formula)} and not isinstance(formula, Keyword | Group)
    found = value_or_none(formula, Environment(data, calls=CALLS), lenient=True) if is_known else None
    return formula.map(lambda part: worked_out(part, data)) if found is None else as_node(found, 15)


def stated_value(key: Key, read: Node) -> Node | None:
    """The formula, number or family that an answer ends in."""
    terms = [term for term in Claim(read).terms if not key.is_own(term)]
    if not terms or isinstance(terms[-1], Group | Logic | Rel | Text):
        return None
    try:
        return key.spelt_out(terms[-1])
    except Unevaluable:
        return None


def routes(later: Key, earlier: Mapping[str, Key]) -> list[Node]:
    """Formulas for the later result with `answer_to` an earlier question in them.

    They are taken from what is asked and from the derivation's steps, and must give the result on the true answers.
    """
    related = {name: key for name, key in earlier.items() if key.problem.text == later.problem.text}
    truths: dict[Node, Node] = {
        answer_to(name): key.result.formula for name, key in related.items() if key.result.formula
    }
    named = (_named(formula, later, related) for formula in _formulas(later))
    using = (each for each in dict.fromkeys(named) if builds_on(each, related))
    return [each for each in using if _gives(later, substitute(each, truths))]


def _formulas(later: Key) -> Iterator[Node]:
    subject, formula = later.subject, later.result.formula
    if isinstance(subject, Call) and is_hat(subject):  # the estimate of a function is that function of the estimates
        yield substitute(later.target, {each: call("hat", each) for each, _ in later.estimates if each != later.target})
        if formula:  # one unknown's estimate may be written in another's
            others = {own: call("hat", each) for each, own in later.estimators.items() if own != formula}
            yield substitute(formula, others)
    if later.question == "SE":  # the root of the inverse information, at the estimate
        with suppress(Unevaluable):
            variance = later.worked(Find(call("CRLB", without_hats(next(subject.children())))))
            yield call("sqrt", substitute(variance, {each: call("hat", each) for each, _ in later.estimates}))
    yield subject
    for chain in later.solution.chains:
        is_its_own = without_aliases(chain.terms[0]) == subject or without_aliases(chain.terms[-1]) == formula
        if is_its_own and {*chain.ops} <= {"=", "≈"}:
            yield from chain.terms


def _named(formula: Node, later: Key, earlier: Mapping[str, Key]) -> Node:
    """A step may show an earlier result by a short form, such as I(θ)."""
    for name, key in earlier.items():
        short = (each for each in walk(formula) if isinstance(each, Alias))
        own = (each for each in short if without_aliases(each) == key.result.formula != later.result.formula)
        formula = substitute(formula, dict.fromkeys(own, answer_to(name)))
    subjects: dict[Node, Node] = {key.subject: answer_to(name) for name, key in earlier.items()}
    return substitute(rewrite(without_aliases(formula), _with_target), subjects)


def _with_target(part: Node) -> Node:
    """`Bias(hat(θ))` as `Bias(hat(θ), θ)`, which keeps its meaning with another estimator in it."""
    match part:
        case Call("Bias" | "MSE" as name, (Call("hat", (target,)) as estimator,)):
            return Call(name, (estimator, target))
    return part


def _gives(later: Key, formula: Node) -> bool:
    with suppress(SymbayesError, Unevaluable):
        if later.result.formula is not None and not later.is_searched:
            return compared(later, later.spelt_out(formula), later.truth)[0].outcome == "same"
    return False


def summary_of(later: Key, earlier: Key) -> Node | None:
    """What the later question asks of the law that the earlier one finds, with that law's variable called `t`."""
    if earlier.problem.text != later.problem.text or earlier.question not in ("Posterior", "Law"):
        return None
    is_posterior = earlier.question == "Posterior"
    variable, *others = variables_of(earlier) if is_posterior else (earlier.variable,)
    observed = {*later.problem.model.observed} if is_posterior and later.problem.model else {*names(*earlier.given)}
    t = Name("t")
    match later.subject:
        case _ if others or mentions(later.subject, "t"):
            return None
        case Call("hat", (target,)) if target == variable and getattr(later.goal, "method", "") == "MAP":
            return call("Mode", t)
        case Call("Credible", (target, level)) if target == variable:
            return Group("[]", (call("quantile", t, (1 - level) / 2), call("quantile", t, (1 + level) / 2)))
        case Operator(name, args, given) if {*names(*given)} == observed:
            asked = substitute(Operator(name, args), {variable: t})
            return asked if names(asked) == ("t",) else None
    return None


def under_law(summary: Node, written: Node, earlier: Key) -> Node | None:
    """That summary of a student's own family."""
    if not is_family(written):
        return None
    law = readings_of(written, (Name("t"),), earlier.problem.laws)[0]
    if isinstance(summary, Group):
        return substitute(summary, {Name("t"): law.written})
    slots = {slot: Name(f"c{k}") for k, slot in enumerate(law.parameters)}
    family = Call(law.written.name, tuple(Keyword(slot, each) for slot, each in slots.items()))
    formula = _in_general(f"t ~ {plain(family)}; find {plain(summary)}")
    return formula and substitute(formula, {each: law.parameters[slot] for slot, each in slots.items()})


@lru_cache(maxsize=64)
def _in_general(problem: str) -> Node | None:
    return solve(read_problem(problem)).results[0].formula
