"""The words that may stand round an answer without changing it. Any other word sends the answer to a person."""

import re

from symbayes.grading.answers.key import Key
from symbayes.model.problem import Estimate
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Call, Derivative, Div, Num, Operator, Pow, Reduction
from symbayes.syntax.walk import literal


def _either(words: str) -> str:
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)) + ")"


COPULAS = r"(?:is|are|was|were|be|equals?|becomes?|stays|remains)"
ABOUT = r"(?:about|around|roughly|approx\w*\.?|ca\.|circa)"
TENDS = (
    r"(?:\\xrightarrow(?:\[[^]]*\])?\{(?:[^{}]|\{[^{}]*\})*\}|\\(?:overset|stackrel)\{(?:[^{}]|\{[^{}]*\})*\}\{\\\w+\}"
    r"|(?:-+>|[→⟶⇝]|\\(?:to|(?:long)?rightarrow|rightsquigarrow)\b)(?:[_^]?\{?[dp]\b\}?(?= )|[ᵖᵈ])?)"
)
NULL = r"(?:the )?(?:null(?: hypothesis)?|H_?\{?[0₀o]\}?)"
P_VALUE = r"[pP](?:[-._ ]?val(?:ue)?)?"
TO_ZERO = (
    r"(?:set|put|equat|solv)\w*(?: (?:it|this|that|the|derivative|score))*"
    r" ?(?:=|(?:equal )?to|equal) ?(?:0|zero)(?![\w.])"
)
# What may stand right before the formula.
LINKS = "|".join(
    (
        COPULAS,
        _either(
            "get gets got give gives gave giving yields yielding have has obtain obtained obtains find found see "
            "calculated computed conclude expect takes follows leaves approaches goes runs ranges lies to towards "
            "that so therefore hence thus then finally also still again just simply clearly indeed now here namely "
            "answer ans it's its that's there's"
        ),
        "given by|(?:out|recogni[sz]e) as|out at|make it|on average|end(?:s|ed)? up with|arrived? at|would expect",
    )
)
# None of these denies, doubts, compares, computes or names a quantity, so in any order they leave a formula as it is.
PLAIN = _either(
    "the a an my our i we you it this these that there which and of for in on at with as by from like "
    "is am them i've we've i'm we're can do does did done make makes made sense comes come came out works worked turns "
    "equal simplifies reduces leads amounts rounds rounded use used using checked denoted called "
    "written write note means final required desired searched asked wanted usual familiar known "
    r"true(?=\s(?:mean|value)) "
    "all mathematical result solution value values formula expression form question problem "
    "case way course calculator ok okay well yes right correct really quite very pretty nice neat interesting "
    "surprising surprisingly intuitive intuitively obviously basically please thanks thank lol "
    r"(?:given|for|of|from|in)\s(?:(?:the|this|our|whole|entire|full|observed)\s)*(?:data|sample) as\sexpected "
    r"standard\s(?:formula|result) (?:surprisingly|quite|very|pretty|really|fairly)\s(?:low|high|small|large)"
)
_HEDGES = _either(
    "not no never neither nor non none nobody nothing cannot cant dont doesnt didnt isnt wont hardly unlikely unclear "
    r"uncertain confused wrong wrongly false incorrect incorrectly mistake mistaken impossible absurd contradict\w* "
    r"unless maybe perhaps possibly probably might think thinking thought guess\w* believe hope\w* hoping seems "
    "unsure idk dunno forgot doubt"
)
HEDGES = rf"n['’]t\b|\?|\b{_HEDGES}\b"  # what denies or doubts, in an answer and in working
# Also those that offer another answer, or go on to one.
_TURNS = _either(
    "excluding know knows me error ignoring forgetting pretending or but however though although except otherwise "
    "instead rather may could would should if suppose sure actually so then thus hence therefore answer gives"
)
DOUBTS = re.compile(rf"{HEDGES}|\b{_TURNS}\b", re.I)
_WORD = rf"(?!{HEDGES}|{_TURNS}\b)[^\W\d][\w'’]+"
# After `by`, `using` or `from`, a method is made of these words, ends in one of their kinds, or is something done.
_KINDS = _either(
    "theorem rule law method lemma property principle formula definition table tables test criterion equations"
)
_METHODS = _either(
    "the a an of and to in my our above before earlier part question result notes lecture lectures class z normal "
    "standard calculator software invariance symmetry linearity independence conjugacy memorylessness complement "
    "factorisation factorization neyman fisher bayes bayes' bayes’ total probability clt lln large numbers moments "
    "maximum likelihood mle mles differentiation integration parts substitution conjugate prior "
    "cdf pdf pmf mgf density derivative integral series sum first principles"
)
_NAMED = rf"(?:{_WORD}[- ]){{0,4}}{_KINDS}"
_DOING = _either(
    "differentiating integrating substituting conditioning simplifying rearranging standardising rounding solving "
    r"multiplying adding counting setting equating maximi[sz]ing minimi[sz]ing applying using taking\slogs"
)
_DONE = rf"{_DOING}(?: {_WORD})*"
_AUTHORS = r"(?-i:[A-Z][a-z]+(?:[-–]+[A-Z][\w\\']+)+)"
_LISTED = rf"(?:{_NAMED}|{_METHODS})(?:[- ](?:{_KINDS}|{_METHODS}))*(?<! a)(?<! and)(?<! sum)(?<! total)"
NAMED_METHOD = rf"(?:{_LISTED}|{_DONE}|{_AUTHORS})"
METHOD = rf"(?:by|using|from|via|according to) {NAMED_METHOD}"
# Set off from the formula, a method needs no `by`.
BARE_METHOD = (
    rf"{_NAMED}|{_DOING}(?: up| down| off)?(?: {METHOD})?(?: twice)?|conjugate prior|conjugacy|W?LLN|CLT"
    rf"|(?:by |from |after )?{TO_ZERO}(?: and solv(?:e|ing))?"
)
# A gloss says what is counted or compared. None of its words changes a value or names another quantity.
COUNTED = _either(
    "successes failures trials attempts tosses flips throws rolls draws heads tails events arrivals observations "
    "tries samples outcomes cases items people patients subjects counts"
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
INTERVALS = ("Confidence", "WaldInterval", "Credible")
TESTS = ("Test", "PValue")
_INTERVALS = r"interval ci level confident (?<=%\s)sure (?<=%\s)certain"
_BY_METHOD = {
    "MLE": r"mle mles ml m\.l\.e\.? maximum max max(?:imum)?[-\s]likelihood",
    "MAP": r"map maximum a(?=\sposteriori) posteriori posterior mode",
    "moments": "mom mme mm method moment moments",
}
_BY_QUESTION = {
    "P": "probability prob chance posterior conditional",
    "Limit": r"limit limiting asymptotic distribution law converges? tends? in\sprobability",
    "Test": r"(?:rejection|critical)\s(?:region|zone|area) test rule decision",
    "E": "mean expectation expected average posterior conditional",
    "Var": "variance var posterior conditional",
    "Gradient": "gradient",
    "Hessian": "hessian",
    "SD": "standard deviation sd",
    "SE": "standard error se",
    "Cov": "covariance",
    "Corr": "correlation coefficient",
    "Bias": "bias estimator mle",
    "MSE": "mse mean square squared error estimator mle",
    "Fisher": "fisher information info expected",
    "CRLB": r"crlb cramer cramér rao cram[eé]r–rao lower bound bound\son\sthe\svariance",
    "Posterior": "posterior (?:a\\s)?posteriori distribution law density",
    "Predictive": "posterior predictive distribution",
    "Jeffreys": "jeffreys jeffreys' jeffrey's prior",
    "Asymptotic": "asymptotic limiting distribution variance mle",
    "Sufficient": "a(?=\\ssufficient) sufficient statistic statistics jointly",
    "Likelihood": "likelihood lik function",
    "LogLikelihood": "log likelihood lik loglikelihood loglik function",
    "Score": "score function",
    "Credible": f"credible posterior {_INTERVALS}",
    "Confidence": f"confidence {_INTERVALS}",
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
    "WaldInterval": f"wald confidence {_INTERVALS}",
    "LikelihoodRatio": "likelihood ratio",
}
_ORDINALS = {2: "second", 3: "third", 4: "fourth"}


def nouns(key: Key) -> str:
    """A pattern for each word of the names of what is asked for. `The variance is` does not introduce a mean."""
    words = _BY_QUESTION.get(key.question, "")
    if isinstance(key.goal, Estimate):
        words = f"{_ESTIMATES} {_BY_METHOD.get(key.goal.method, '')}"
        words += " slope intercept least squares ols ridge" * bool(len(key.scope.samples) > 1 or key.problem.matrices)
        laws = key.problem.model.observations if key.problem.model else ()
        slots = (slot for law in laws for slot, value in law.parameters.items() if value == key.target)
        words += "".join(f" {SLOT_WORDS.get(slot, '')} {slot}" for slot in slots if len(slot) > 1)
        if sense := key.problem.sense:
            words += rf" {sense[:-2]}ser {sense[:-2]}zer {sense[:3]}(?:imum)?\s(?:is\s|occurs\s)?at"
    elif key.question == "E" and key.given:
        words += f" bayes bayesian {_ESTIMATES}"
    match key.subject:
        case Call(name, (_, level, *_)) if name in INTERVALS and (share := literal(level)):
            words += rf" {float(100 * share):g}\s?\\?%" + " mean" * (plain(key.subject.args[0]) == "mu")
        case Operator("Law", (Reduction("sum") | Add(),)):
            words += " sum total"
        case Operator("Law", (Call("min" | "max" as name) | Reduction("min" | "max" as name),)):
            words += f" {name} {name}imum"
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
