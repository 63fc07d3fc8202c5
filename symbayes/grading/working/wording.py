"""Why a line is wrong, in a sentence that does not give the right one away."""

from symbayes.model.optimisation import worded
from symbayes.model.problem import Problem
from symbayes.syntax.printing import unicode
from symbayes.syntax.tree import CONST, Alias, ArgMax, Call, Derivative, Name, Node, Rel
from symbayes.syntax.walk import names, walk
from symbayes.verify import Finding

NEGATIVE = "the factor between the two sides is negative"

_QUANTITIES = {"L": "the likelihood", "l": "the log-likelihood", "ell": "the log-likelihood"}


def why_wrong(finding: Finding, problem: Problem) -> str:
    return worded(_why_wrong(finding, problem), problem.sense)


def _why_wrong(finding: Finding, problem: Problem) -> str:
    link, breach = finding.claim, finding.breach
    if not isinstance(link, Rel) or breach is None:
        return "one side can hold where the other does not."
    left, op = link.terms[0], link.ops[0]
    if op == "~":
        return "this is not the right law."
    if ArgMax in map(type, link.terms):
        return "this is not where the maximum is."
    if finding.reason == NEGATIVE:
        return f"{NEGATIVE}."
    if op == "∝":
        return "the ratio of the two sides changes with the unknown, so they are not proportional."
    if CONST in walk(link):
        return "the difference of the two sides changes with the unknown, so it is not a constant."
    if op == "≈":
        return "the value does not round to this."
    if op != "=":
        return "this inequality does not always hold."
    if isinstance(left, Derivative):
        return "this is not the derivative."
    if quantity := _quantity(left):
        return f"this is not {quantity}."
    if not names(link):
        return "the arithmetic is wrong."
    if problem.model is None:
        return f"it does not follow from what is given that {unicode(left)} equals this."
    if left in problem.model.unknowns:
        return "this is not the estimate."
    return "the two sides are not equal, so it does not follow from the lines before."


def _quantity(term: Node) -> str | None:
    match term:
        case Alias(Call(name, _) | Name(name), _):
            return _QUANTITIES.get(name)
        case Call("log", (inside,)) if _quantity(inside) == _QUANTITIES["L"]:
            return _QUANTITIES["l"]
    return None
