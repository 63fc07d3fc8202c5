"""What the questions in a formula say of how it is meant."""

from symbayes.syntax.tree import Call, Node, Operator
from symbayes.syntax.vocabulary import OF_HYPOTHESES, QUESTIONS, SUMMARIES
from symbayes.syntax.walk import walk

# In these, no parameter of the data's law is taken as known just because the question does not name it.
WITH_NUISANCE = OF_HYPOTHESES - {"BayesFactor"} | {"Confidence", "WaldInterval", "SE", "UMVUE", "ExponentialFamily"}
_FREQUENTIST = WITH_NUISANCE | {"hat", "Bias", "MSE", "Fisher", "CRLB", "Jeffreys", "Asymptotic", "Limit"}


def is_about_model(formula: Node) -> bool:
    """Whether it names an estimator, or a question such as `Posterior`, which speak of the whole model."""
    return any(isinstance(part, Call) and (part.name in QUESTIONS or part.name == "hat") for part in walk(formula))


def has_limit(formula: Node) -> bool:
    return any(isinstance(part, Operator) and part.name == "Limit" for part in walk(formula))


def holds_unknowns(formula: Node) -> bool:
    """Whether its averages are over the data alone. In any other formula they are over the priors too."""
    if isinstance(formula, Call) and formula.name == "BayesEstimate":  # whose hat is no estimator, but any action
        return False
    is_frequentist = isinstance(formula, Call | Operator) and formula.name in _FREQUENTIST
    return is_frequentist or any(map(holds_unknowns, formula.children()))


def is_summary(part: Node) -> bool:
    """Whether it is a median, a quantile or a mode, which no sum of probabilities gives."""
    return isinstance(part, Operator) and part.name in SUMMARIES


def has_summary(*formulas: Node) -> bool:
    return any(is_summary(part) for formula in formulas for part in walk(formula))
