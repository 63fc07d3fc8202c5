"""Each goal as a teacher would ask it."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import dropwhile

from symbayes.model.optimisation import VERBS
from symbayes.model.problem import Estimate, Find, Goal, Plot, Prove
from symbayes.model.wording import Part
from symbayes.syntax.decimals import decimal
from symbayes.syntax.information import is_measure
from symbayes.syntax.printing import unicode
from symbayes.syntax.printing.textbook import shown
from symbayes.syntax.prose import Phrase, Prose, listed, say
from symbayes.syntax.tree import (
    Add,
    Alias,
    Call,
    Derivative,
    Div,
    Keyword,
    Logic,
    Mul,
    Node,
    Num,
    Operator,
    Pow,
    Rel,
)
from symbayes.syntax.walk import literal, walk

_METHODS = {"MLE": "maximum likelihood", "MAP": "maximum a posteriori", "moments": "method-of-moments", "EM": "EM"}
# What a question is called, before the list of its arguments.
_NOUNS = {
    "Likelihood": "the likelihood of", "LogLikelihood": "the log-likelihood of", "Score": "the score for",
    "AverageLogLikelihood": "the average log-likelihood of", "Prior": "the prior of",
    "LogLikelihoodHessian": "the Hessian of the log-likelihood in", "Hessian": "the Hessian of the log-likelihood in",
    "Posterior": "the posterior distribution of", "Evidence": "the evidence, or marginal likelihood, of",
    "Predictive": "the predictive distribution of a new observation of", "Fisher": "the Fisher information for",
    "CRLB": "the Cramér–Rao lower bound for", "Sufficient": "a sufficient statistic for",
    "Jeffreys": "Jeffreys' prior for", "Asymptotic": "the large-sample distribution of", "SE": "the standard error of",
    "UMVUE": "the minimum-variance unbiased estimator of", "BayesEstimate": "the Bayes estimate of",
    "ExponentialFamily": "the exponential-family form of the model in", "Bias": "the bias of",
    "MSE": "the mean squared error of", "LikelihoodRatio": "the likelihood ratio for", "Test": "a test of",
    "PValue": "the p-value for", "Power": "the power of the test of", "BayesFactor": "the Bayes factor for",
    "SampleSize": "the least sample size for testing", "Law": "the distribution of", "Median": "the median of",
    "Mode": "the mode of", "Stationary": "the stationary distribution of", "MAP": "the most probable value of",
    "ML": "the maximum likelihood hypothesis for",
}  # fmt: skip
_INTERVALS = {"Credible": "credible", "Confidence": "confidence", "WaldInterval": "Wald"}
_AT_A_LEVEL = ("Test", "Power", "SampleSize")
# These are said before the formula, which the answer goes on to use.
_NAMES = {
    "Entropy": "entropy", "MutualInformation": "mutual information", "KL": "Kullback–Leibler divergence",
    "CrossEntropy": "cross-entropy", "pdf": "density",
}  # fmt: skip
# These are read as the formulas that define them, so only the goal as typed still has the word.
_SHORTHANDS = {
    "mgf": "moment generating function", "skewness": "skewness", "kurtosis": "kurtosis", "sd": "standard deviation",
    "corr": "correlation", "pgf": "probability generating function", "cgf": "cumulant generating function",
    "iqr": "interquartile range",
}  # fmt: skip
_ONE_CALL = re.compile(r"(\w+)\s*[(\[](?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*[)\]]")


def question(goal: Goal, part: Part, heading: Prose, all_hold: bool) -> Prose:
    """`all_hold` says that every claim of the problem is true, so that "Show that" gives nothing away.

    The solution's `heading` may have a shorter form of the formula that is asked for.
    """
    match goal:
        case Estimate(targets, names, method):
            own = [target for target, name in zip(targets, names, strict=True) if name in (part.names or names)]
            if method in VERBS:
                return say("{} the objective over {}.", VERBS[method], listed(own))
            if method == "EM":
                return say("Derive the EM algorithm for {}.", listed(own))
            return say("Derive the {} estimate{} of {}.", _METHODS[method], "s" * (len(own) > 1), listed(own))
        case Find(asked, typed):
            return say("Find {}.", _shorthand(asked, typed) or in_words(_shorter(heading) or asked))
        case Prove(claim):
            return say("{} {}.", "Show that" if all_hold else "Prove or refute:", _claim(claim))
        case Plot(curves):
            return say("Sketch {}.", _curves(curves))


def points(amount: Fraction, unit: str) -> str:
    return f"{unicode(decimal(amount, 4)) if amount.denominator > 1 else amount} {unit}{'s' * (amount != 1)}"


def in_words(asked: Node) -> Phrase:
    """A formula such as P(A | B) or E[X] + 1 is its own best wording."""
    match shown(asked):
        case Call(name, (of, *level)) if name in _INTERVALS:
            size = _percentage(level[0]) if level else _percentage(Num(Fraction(19, 20)))
            if isinstance(size, Num):
                article = "an" if re.match(r"8|1[18]\b", unicode(size)) else "a"
                return say("{} {} {} interval for {}", article, size, _INTERVALS[name], of)
            return say("a {} interval for {} at level {}", _INTERVALS[name], of, size)
        case Call("Bias" | "MSE" as name, (estimator, target)):
            return say("{} {} as an estimator of {}", _NOUNS[name], estimator, target)
        case Call("Gradient" | "Hessian" as name, (formula, variable)):
            return say("the {} of {} with respect to {}", name.replace("Gradient", "gradient"), formula, variable)
        case Call(name, args) if name in _NOUNS:
            return _with_arguments(name, args)
        case Derivative(of, variable, 2) if not isinstance(of, Derivative):
            return say("the second derivative of {} with respect to {}", of, variable)
        case Operator("Limit", (of,), ()):
            return say("the limit of {} as the sample grows", of)
        case Operator("Quantile", (of, level), given):
            return say("the {}-quantile of {}{}", level, of, _given(given))
        case Operator(name, args, given) if name in _NOUNS:
            noun = _NOUNS[name].replace("value", "values") if args[1:] else _NOUNS[name]
            return say("{} {}{}", noun, listed(args), _given(given))
        case Operator(name) if name in _NAMES:
            return say("the {} {}", _NAMES[name], asked)
        case Div(Operator(name) as measure, Call("log", (base,))) if is_measure(measure):
            unit = ("in bits",) if literal(base) == 2 else say("to base {}", base)
            return say("the {} {}, {}", _NAMES[name], measure, unit)
        case Derivative(of, variable, 1) if not isinstance(of, Derivative):
            return say("the derivative of {} with respect to {}", of, variable)
    return asked


def label(asked: Node) -> Prose:
    """What stands beside the box for an answer: its symbol, or else its name, as in `95% credible interval for λ`."""
    words = say("{}", in_words(asked))
    if not isinstance(opening := words[0], str):
        return words
    rest = [re.sub(r"^(the|an?)( |$)", "", opening), *words[1:]]
    return tuple(dropwhile(lambda part: part in ("", " "), rest))


def _curves(curves: tuple[Node, ...]) -> Prose:
    """Those of one unknown name it once."""
    each = [in_words(curve) for curve in curves]
    of_one = len({tuple(curve.children()) for curve in curves}) == 1
    nouns = [_NOUNS[curve.name].removesuffix(" of") for curve in curves[:-1] if isinstance(curve, Call)]
    return listed((*nouns, each[-1]) if of_one and len(nouns) == len(curves) - 1 else each)


def _with_arguments(name: str, args: tuple[Node, ...]) -> Prose:
    plain = [each for each in args if not isinstance(each, Keyword)]
    if name == "SampleSize" and plain[2:]:
        args = (*args, Keyword("power", plain.pop()))
    level = say(" at level {}", _percentage(plain.pop())) if name in _AT_A_LEVEL and plain[1:] else ()
    options = [
        say(", with {} {}", each.name, _percentage(each.value) if each.name == "power" else each.value)
        for each in args
        if isinstance(each, Keyword)
    ]
    noun = _NOUNS[name]
    if all(isinstance(each, Call) and each.name == "hat" for each in plain) and "ikelihood of" in noun:
        noun = noun.replace(" of", " at")
    return say("{} {}{}{}", noun, listed(map(_hypotheses, plain)), level, sum(options, ()))


def _hypotheses(part: Node) -> Phrase:
    return say("{} against {}", *part.args) if isinstance(part, Logic) and part.op == "vs" else part


def _shorter(heading: Prose) -> Node | None:
    """The heading's formula, where it has the user's own names or leaves out a run of terms."""
    formulas = (part for part in heading if isinstance(part, Node))
    return next((each for each in formulas if "…" in unicode(each) or _has_own_name(each)), None)


def _has_own_name(formula: Node) -> bool:
    return any(isinstance(part, Alias) for part in walk(formula))


def _percentage(level: Node) -> Node:
    value = literal(level)
    if value is None or literal(rounded := decimal(100 * value, 8)) != 100 * value:
        return level
    return Num(value, f"{unicode(rounded)}%")


def _given(given: tuple[Node, ...]) -> Prose:
    return say(" given {}", listed(given)) if given else ()


def _shorthand(asked: Node, typed: str) -> Prose:
    word = found[1].lower() if (found := _ONE_CALL.fullmatch(typed)) else ""
    moments = [part for part in walk(asked) if isinstance(part, Operator) and part.name in ("Var", "Cov")]
    if word not in _SHORTHANDS or not isinstance(asked, Operator | Add | Div | Mul | Pow | Call):
        return ()
    if word == "iqr" and isinstance(quartile := next(asked.children()), Operator):
        moments = [replace(quartile, args=quartile.args[:1])]
    if word == "mgf" or not moments:
        return say("the {} {}", _SHORTHANDS[word], asked)
    return say("the {} of {}{}", _SHORTHANDS[word], listed(moments[0].args), _given(moments[0].given))


def _claim(claim: Node) -> Phrase:
    match claim:
        case Operator("independent", members, given):
            return say("{} are independent{}", listed(members), _given(given))
        case Rel((Call(name) as asked, value), ("=",)) if name in _NOUNS or name in _INTERVALS:
            return say("{} is {}", in_words(asked), value)
    return claim
