"""The words that may stand round an answer without changing it. Any other word sends the answer to a person."""

import re

from symbayes.grading.answers.key import Key
from symbayes.model.problem import Estimate
from symbayes.syntax.tree import Call, Derivative, Div, Num, Operator, Pow


def _either(words: str) -> str:
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)) + ")"


OPENERS = _either("so therefore hence thus then finally and giving gives yields answer ans the it's it’s")
SPEAKERS = (
    r"(?:(?:i|we|you|this|which)(?: have| finally)? (?:get|got|have|find|found|obtain(?:ed)?|conclude|see|gives)"
    r"|(?:i am|we are|we can be) \d\d ?% (?:confident|sure|certain))(?: that)?"
)
FILLERS = _either(
    "the an my our its it this that there's there’s there final required answer ans result solution value of for"
)
COPULAS = (
    r"(?:(?:is|are)(?: given by| equal to| simply| just| therefore| then)?|equals?|will be|lies"
    r"|(?:comes|works) (?:out )?(?:to be|to|as))"
)
# Words that deny, doubt, offer another answer or go on to one.
_DOUBTS = _either(
    "none nobody hardly unlikely unclear uncertain excluding know knows me confused "
    "not no never neither nor non cannot cant dont doesnt didnt isnt wont wrong wrongly false incorrect "
    "incorrectly mistake mistaken error ignoring forgetting pretending nothing or but however though although "
    "unless except otherwise instead rather maybe perhaps possibly probably might may could would should if think "
    "thinking thought guess guessed guessing believe hope hoping suppose seems unsure sure idk dunno forgot doubt "
    "actually so then thus hence therefore answer gives"
)
DOUBTS = re.compile(rf"n['’]t\b|\?|\b{_DOUBTS}\b", re.I)
# After `by`, `using` or `from`, a method is made of these words, or ends in one of their kinds.
_KINDS = _either("theorem rule law method lemma property principle formula definition table tables test criterion")
_METHODS = _either(
    "the a an of and to in my our above before earlier part question result notes lecture lectures class z normal "
    "standard calculator software invariance symmetry linearity independence conjugacy memorylessness complement "
    "factorisation factorization neyman fisher bayes bayes' bayes’ total probability clt moments maximum "
    "likelihood mle mles differentiating differentiation integration integrating parts substitution "
    "cdf pdf pmf mgf density derivative integral series sum conditioning first principles"
)
_NAMED = rf"(?:(?!{_DOUBTS}\b)[^\W\d][\w'’]+[- ]){{0,4}}{_KINDS}"
NAMED_METHOD = rf"(?:{_NAMED}|{_METHODS})(?:[- ](?:{_KINDS}|{_METHODS}))*(?<! a)(?<! and)"
METHOD = rf"(?:by|using|from|via) {NAMED_METHOD}"
# Set off from the formula, a method needs no `by`.
_DOING = _either("differentiating integrating substituting conditioning simplifying rearranging standardising rounding")
BARE_METHOD = rf"{_NAMED}|{_DOING}(?: up| down| off)?(?: {METHOD})?(?: twice)?"
# A gloss says what is counted or compared. None of its words changes a value or names another quantity.
COUNTED = _either(
    "successes failures trials attempts tosses flips throws rolls draws heads tails events arrivals observations "
    "samples outcomes cases items people patients subjects counts"
)
_GLOSSING = _either("the total overall observed favourable favorable possible all")
_PART = rf"(?:{_GLOSSING} |(?:number|proportion|fraction|share) of )*(?:{COUNTED}|count|total|time)"
GLOSS = rf"{_PART}(?:(?: (?:over|divided by|out of) | ?/ ?){_PART})?"
QUANTITIES = _either("variance var cov bias info prior likelihood evidence posterior")  # as symbols in a formula
SLOT_WORDS = {
    "mu": "mean",
    "var": "variance",
    "sd": "standard deviation",
    "df": "degrees of freedom",
    "loc": "location",
}

_ESTIMATES = "estimate estimates estimator estimators point"
_BY_METHOD = {
    "MLE": r"mle mles ml m\.l\.e\.? maximum max likelihood",
    "MAP": r"map maximum a(?=\sposteriori) posteriori posterior mode",
    "moments": "mom mme mm method moment moments",
}
_BY_QUESTION = {
    "P": "probability prob chance posterior conditional",
    "E": "mean expectation expected average posterior conditional",
    "Var": "variance var posterior conditional",
    "SD": "standard deviation sd",
    "SE": "standard error se",
    "Cov": "covariance",
    "Corr": "correlation coefficient",
    "Bias": "bias estimator mle",
    "MSE": "mse mean square squared error estimator mle",
    "Fisher": "fisher information info expected",
    "CRLB": "crlb cramer cramér rao lower bound",
    "Posterior": "posterior distribution density",
    "Predictive": "posterior predictive distribution",
    "Jeffreys": "jeffreys jeffreys' jeffrey's prior",
    "Asymptotic": "asymptotic limiting distribution variance mle",
    "Sufficient": "a(?=\\ssufficient) sufficient statistic statistics jointly",
    "Likelihood": "likelihood lik function",
    "LogLikelihood": "log likelihood lik loglikelihood loglik function",
    "Score": "score function",
    "Credible": "credible interval posterior ci",
    "Confidence": "confidence interval ci",
    "Law": "distribution law density pdf pmf",
    "pdf": "density pdf function",
    "Median": "median",
    "Mode": "mode",
    "UMVUE": "umvue mvue",
    "PValue": "p(?=[-\\s]value)",
    "Entropy": "entropy",
    "KL": "kl kullback leibler divergence",
    "MutualInformation": "mutual information",
    "Quantile": "quantile percentile",
    "Power": "power function",
    "SampleSize": "sample size",
    "Evidence": "evidence marginal likelihood",
    "BayesFactor": "bayes factor",
    "BayesEstimate": f"bayes {_ESTIMATES}",
    "WaldInterval": "wald confidence interval ci",
    "LikelihoodRatio": "likelihood ratio",
}
_ORDINALS = {2: "second", 3: "third", 4: "fourth"}
_SLOTS = {"var": "Var", "sd": "SD"}


def nouns(key: Key) -> str:
    """A pattern for each word of the names of what is asked for. `The variance is` does not introduce a mean."""
    words = _BY_QUESTION.get(key.question, "")
    if isinstance(key.goal, Estimate):
        words = f"{_ESTIMATES} {_BY_METHOD.get(key.goal.method, '')}"
        words += " slope intercept least squares ols" * (len(key.scope.samples) > 1)
        laws = key.problem.model.observations if key.problem.model else ()
        slots = (slot for law in laws for slot, value in law.parameters.items() if value == key.target)
        words += "".join(f" {_BY_QUESTION.get(_SLOTS.get(slot, ''), slot)}" for slot in slots if len(slot) > 1)
        if sense := key.problem.sense:
            words += rf" {sense[:-2]}ser {sense[:-2]}zer {sense[:3]}(?:imum)?\s(?:is\s|occurs\s)?at"
    elif key.question == "E" and key.given:
        words += f" bayes bayesian {_ESTIMATES}"
    match key.subject:
        case Operator("E", (Pow(_, Num(value=order)),)) if order in _ORDINALS:
            words += f" {_ORDINALS[int(order)]} moment"
        case Call("sqrt", (Operator("Var"),)):
            words += f" {_BY_QUESTION['SD']}"
        case Div(Operator("Cov"), Call("sqrt")):
            words += f" {_BY_QUESTION['Corr']}"
        case Derivative(order=1):
            words += " derivative"
        case Operator("E", (Call("exp"),)):
            words += " mgf moment generating function"
    return _either(words or "answer")
