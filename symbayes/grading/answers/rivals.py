"""Books teach several intervals, and several large-sample tests, for one problem. Another one goes to a person."""

from contextlib import suppress

from symbayes.derivation.result import Status
from symbayes.errors import SymbayesError
from symbayes.grading.answers import intervals
from symbayes.grading.answers.key import Key
from symbayes.model.families.quantiles import CALLS
from symbayes.syntax.evaluation import Environment, Unevaluable, real, value
from symbayes.syntax.tree import Call, Group, Node, call
from symbayes.syntax.walk import mentions, names, rewrite, walk, without_aliases

_NEAR = 0.3  # of the interval's width, within which a rival's ends lie


def may_be_meant(key: Key, answer: Node) -> bool:
    """For an answer that is not the derived one."""
    model, result = key.problem.model, key.result
    if model is None or not (result.formula or result.bounds):
        return False
    is_counted = any(law.discrete for law in model.observations)
    own = [without_aliases(each) for each in result.bounds or filter(None, [result.formula])]
    if key.question in ("PValue", "Test", "Power", "SampleSize"):
        by_normal = is_counted and bool(_laws(answer) - _laws(*own))
        return by_normal or (result.is_approximate and not _calls(answer, "log"))
    if key.question != "Confidence" or (ends := intervals.ends_of(answer)) is None:
        return False
    if (_laws(answer) - _laws(*own)) & {"Normal", "StudentT"}:
        return True
    with suppress(Unevaluable, SymbayesError):
        return _is_walds(key, answer) or _is_plausible(key, ends, own, is_counted)
    return False


def _calls(formula: Node, *called: str) -> list[Call]:
    return [part for part in walk(formula) if isinstance(part, Call) and part.name in called]


def _laws(*formulas: Node) -> set[str]:
    """The families whose tables they use."""
    tables = (each for formula in formulas for each in _calls(formula, "quantile", "cdf", "Phi"))
    return {law.name if isinstance(law := each.args[0], Call) and each.name != "Phi" else "Normal" for each in tables}


def _is_walds(key: Key, answer: Node) -> bool:
    other = key.beside(call("WaldInterval", *key.subject.children()))
    return bool(other and other.result.bounds and intervals.verdict(other, answer).status != "incorrect")


def _is_plausible(key: Key, ends: tuple[Node, Node], own: list[Node], is_counted: bool) -> bool:
    """Whether it has z in place of t, or starts at the estimate, or lies close to one that has many rivals."""
    with_z = tuple(rewrite(each, _as_normal) for each in own)
    if list(with_z) != own:
        return all(
            intervals.end_verdict(key, *pair, "").status != "incorrect" for pair in zip(ends, with_z, strict=True)
        )
    if any(law.support and mentions(Group("()", law.support), key.unknowns) for law in key.problem.symbols.laws):
        estimate = key.spelt_out(call("hat", next(key.subject.children())))
        return any(intervals.end_verdict(key, end, estimate, "").status == "correct" for end in ends)
    if key.result.number is None or names(*ends) or not (is_counted or key.result.status == Status.IMPLICIT):
        return False
    (low, high), given = (
        [real(value(end, Environment({}, calls=CALLS))) for end in each] for each in (key.number.children(), ends)
    )
    return max(abs(given[0] - low), abs(given[1] - high)) < _NEAR * (high - low)


def _as_normal(part: Node) -> Node:
    return call("Normal", 0, 1) if isinstance(part, Call) and part.name == "StudentT" else part
