"""What the questions in a formula say of how it is meant."""

from symbayes.syntax.tree import Call, Node, Operator
from symbayes.syntax.vocabulary import QUESTIONS, SUMMARIES
from symbayes.syntax.walk import walk

_FREQUENTIST = frozenset({"hat", "Bias", "MSE", "Fisher", "CRLB", "Jeffreys", "Asymptotic", "Confidence", "Limit"})


def is_about_model(formula: Node) -> bool:
    """Whether it names an estimator, or a question such as `Posterior`, which speak of the whole model."""
    return any(isinstance(part, Call) and (part.name in QUESTIONS or part.name == "hat") for part in walk(formula))


def has_limit(formula: Node) -> bool:
    return any(isinstance(part, Operator) and part.name == "Limit" for part in walk(formula))


def holds_unknowns(formula: Node) -> bool:
    """Whether its averages are over the data alone. In any other formula they are over the priors too."""
    return any(isinstance(part, Call | Operator) and part.name in _FREQUENTIST for part in walk(formula))


def is_summary(part: Node) -> bool:
    """Whether it is a median, a quantile or a mode, which no sum of probabilities gives."""
    return isinstance(part, Operator) and part.name in SUMMARIES


def has_summary(*formulas: Node) -> bool:
    return any(is_summary(part) for formula in formulas for part in walk(formula))
