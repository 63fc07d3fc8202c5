"""The words that the editor offers, each with where it may stand: a statement's start, after ~, or anywhere."""

from symbayes.model.families.catalogue import FAMILIES, Family
from symbayes.syntax.vocabulary import QUESTIONS

_STATEMENTS = {
    "estimate": "the unknowns to estimate",
    "find": "a quantity to work out",
    "prove": "a claim to prove or refute",
    "assume": "a fact that holds for every goal",
    "data": "numbers, as in x = [1.2, 0.4]",
    "plot": "a prior, likelihood, posterior or law",
    "likelihood": "the likelihood itself",
    "loglikelihood": "its logarithm",
    "minimize": "a formula, over its variables",
    "maximize": "a formula, over its variables",
    "network": "arrows, as in A -> B",
    "title": "the heading",
    "text": "words for the reader, in quotes",
    "vary": "numbers drawn for each student",
}
_OTHER_LAWS = {
    "Categorical": "p1, p2, p3",
    "Multinomial": "m, p1, p2, p3",
    "Dirichlet": "a1, a2, a3",
    "density": "2*x, 0 < x < 1",
    "pmf": "{0: 1/4, 1: 3/4}",
}
_ARGUMENTS = {  # a question that is not here takes (theta)
    **dict.fromkeys(("Bias", "MSE", "SE", "Asymptotic"), "hat(theta)"),
    **dict.fromkeys(("Credible", "Confidence", "WaldInterval"), "theta, 95%"),
    **dict.fromkeys(("Evidence", "Predictive"), "x"),
    **dict.fromkeys(("LikelihoodRatio", "BayesFactor"), "theta = 1"),
    **dict.fromkeys(("Test", "Power"), "theta = 1 vs theta > 1, 5%"),
    **dict.fromkeys(("Var", "Law", "Median", "Mode", "Skewness", "Kurtosis"), "X"),
    **dict.fromkeys(("Cov", "Corr"), "X, Y"),
    "PValue": "theta = 1 vs theta > 1",
    "SampleSize": "theta = 1 vs theta = 2, 5%, power=80%",
    "Quantile": "X, 0.9",
    "MGF": "X, t",
}


def completions() -> list[dict[str, str]]:
    laws = {name: _slots(family) for name, family in FAMILIES.items()} | _OTHER_LAWS
    questions = dict.fromkeys(QUESTIONS, "theta") | _ARGUMENTS
    return [
        *({"word": word, "place": "start", "about": about} for word, about in _STATEMENTS.items()),
        *({"word": word, "place": "law", "slots": slots} for word, slots in laws.items()),
        *({"word": word, "place": "formula", "slots": questions[word]} for word in sorted(questions)),
    ]


def _slots(family: Family) -> str:
    """Those of its first form. One that books define differently is named, as the reader demands."""
    slots = family.forms[0].slots
    named = min((slots.index(slot) for slot in family.unclear if slot in slots), default=len(slots))
    return ", ".join((*slots[:named], *(f"{slot}={slot}" for slot in slots[named:])))
