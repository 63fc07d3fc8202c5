"""Questions close to the one asked, which a student may have answered in its place."""

from collections.abc import Iterator

from symbayes.grading.answers.key import Key
from symbayes.model.problem import Estimate, Find
from symbayes.syntax.tree import Call, Div, Logic, Node, Operator, Pow, Rel, add, multiply
from symbayes.syntax.walk import names

_OTHER_END = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OTHER_METHOD = {"MLE": ("moments", "the method of moments"), "moments": ("MLE", "maximum likelihood")}


def near_questions(key: Key) -> Iterator[tuple[Estimate | Find, str]]:
    """Each with what to say to a student whose answer is right for it."""
    if isinstance(key.goal, Estimate) and key.goal.method in _OTHER_METHOD and not key.problem.plates:
        other, name = _OTHER_METHOD[key.goal.method]
        if key.problem.model and key.problem.model.unknowns == (key.target,):
            advice = f"This is what {name} gives. The question asks for another method."
            yield Estimate((key.target,), (key.result.name,), other), advice
    if isinstance(key.subject, Call) and key.subject.name == "UMVUE" and not key.problem.plates:
        yield Estimate(key.subject.args, ("",), "MLE"), "This is the maximum likelihood estimate. Work out its mean."
    if isinstance(key.subject, Operator):
        yield from ((Find(asked), advice) for asked, advice in _near(key.subject))


def _near(asked: Operator) -> Iterator[tuple[Node, str]]:
    def of(name: str, *args: Node) -> Node:
        return Operator(name, args, asked.given)

    match asked.name, asked.args:
        case "P", (Rel(terms, (op,)),) if op in _OTHER_END:
            yield of("P", Rel(terms, (_OTHER_END[op],))), "Check whether the end point belongs to the event."
        case "P", (Logic("or", events),):
            yield add(of("P", each) for each in events), "This counts twice the outcomes in which the events overlap."
            yield 1 - multiply(1 - of("P", each) for each in events), "This takes the events to be independent."
        case ("P", (Logic("and", events),)) | ("P", events) if events[1:]:
            yield multiply(of("P", each) for each in events), "This takes the events to be independent."
        case "Var", (variable,):
            yield of("E", variable**2), "This is the mean of the square. A variance is taken about the mean."
        case "Cov", (first, second):
            yield of("E", first * second), "This is the mean of the product. A covariance is taken about the means."
        case "E", (Pow() | Div() | Call() as formula,) if len(names(formula)) == 1:
            means = formula.map(lambda part: of("E", part) if names(part) else part)
            yield means, "The mean of a function is not, in general, that function of the mean."
        case "Median" | "Mode", (variable,):
            yield of("E", variable), f"This is the mean. The question asks for the {asked.name.lower()}."
