"""An answer that is a law: by its parameters or, for a density, at drawn points."""

from dataclasses import replace

from symbayes.errors import SymbayesError
from symbayes.grading.answers.matrices.formulas import formula_verdict
from symbayes.grading.answers.matrices.key import MatrixKey
from symbayes.grading.answers.matrices.mistakes import is_right
from symbayes.grading.answers.mistakes import FEEDBACK
from symbayes.grading.verdict import Verdict, worst
from symbayes.model.matrices.laws import NORMAL, WISHARTS, matrix_law
from symbayes.solving.matrices.audit import FAMILIES
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.tree import Call, Keyword, Name, Node, Pow, call, equal, relation
from symbayes.syntax.walk import mentions, names
from symbayes.verify.matrices.claims import check, normal_parameters

_WRONG_FAMILY = "This is not the right family of distributions."


def verdict(key: MatrixKey, truth: Call, answer: Node, proportional: bool) -> Verdict:
    if not (isinstance(answer, Call) and answer.name in FAMILIES):
        return _density_verdict(key, truth, answer, proportional)
    if answer.name in NORMAL and truth.name in NORMAL:
        return _normal_verdict(key, normal_parameters(answer), normal_parameters(truth))
    if {answer.name, truth.name} <= {*NORMAL, *WISHARTS}:
        if answer.name != truth.name:
            return Verdict("incorrect", _WRONG_FAMILY)
        pairs = zip(("degrees of freedom", "scale"), _in_order(answer), _in_order(truth), strict=True)
        found = worst([_of_parameter(key, *each) for each in pairs])
        if found.mistake == "missing-inverse":
            return Verdict("undecided", "It depends on whether the second parameter is the scale or its inverse.")
        return found
    found = _density_verdict(key, truth, _density(key, answer), False)
    if found.status == "incorrect" and not any(isinstance(each, Keyword) for each in answer.args):
        return Verdict("undecided", f"It may depend on which convention is meant for the arguments of {answer.name}.")
    return found


def _in_order(law: Call) -> list[Node]:
    if len(law.args) != 2:
        raise Unevaluable(f"{law.name} has two parameters")
    return sorted(law.args, key=lambda each: isinstance(each, Keyword) and each.name == "scale")


def _normal_verdict(key: MatrixKey, given: tuple[Node, Node], truth: tuple[Node, Node]) -> Verdict:
    mean, spread = (_of_parameter(key, *each) for each in zip(("mean", "covariance"), given, truth, strict=True))
    if (mean.status, spread.status) == ("correct", "incorrect") and is_right(key, given[1] ** 2, truth[1]):
        return Verdict("undecided", "It is right if its second parameter is a standard deviation.")
    return worst([mean, spread])


def _of_parameter(key: MatrixKey, role: str, given: Node, truth: Node) -> Verdict:
    found = formula_verdict(key, *(each.value if isinstance(each, Keyword) else each for each in (given, truth)))
    return found if found.status == "correct" else replace(found, feedback=f"In the {role}: {found.feedback}")


def _variable(key: MatrixKey) -> Node:
    variable = next(key.subject.children())
    if key.question == "Predictive":
        return Name(names(variable)[0].removesuffix("_new") + "_new")
    if not isinstance(variable, Name | Pow):
        raise Unevaluable("only a family with its parameters can be compared with the law of a formula")
    return variable


def _density(key: MatrixKey, law: Call) -> Node:
    try:
        return call("exp", matrix_law((_variable(key),), law, None, key.notation.shapes).log_density)
    except SymbayesError as error:
        raise Unevaluable(str(error).rstrip(".")) from None


def _density_verdict(key: MatrixKey, truth: Call, answer: Node, proportional: bool) -> Verdict:
    variable, density = _variable(key), _density(key, truth)
    if not (mentions(answer, names(variable)) and key.notation.shapes.of(answer).is_scalar):
        return Verdict("undecided", "It could not be read as a family, or as a density.")
    loosely = check(relation(answer, "∝", density), key.trials, key.conditions, (variable,))
    exactly = loosely or (None if proportional else check(equal(answer, density), key.trials, key.conditions))
    if exactly is None:
        return Verdict("correct", "Correct.")
    if not exactly.fails:
        return Verdict("undecided", f"It could not be checked: {exactly.reason}.")
    if loosely is None:
        return Verdict("incorrect", FEEDBACK["not-normalised"], mistake="not-normalised")
    return Verdict("incorrect", "This is not the density of the right distribution.")
