"""Maths that a student says in words, or types as on a calculator, put into the input language."""

import re
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.laws import LAWS
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.answers.spellings import as_laws
from symbayes.grading.answers.vocabulary import nouns
from symbayes.syntax.evaluation import Environment, real
from symbayes.syntax.reading.calls import function_named
from symbayes.syntax.vocabulary import GREEK
from symbayes.syntax.walk import names

_DATA = r"(?:observations?|observed values?|(?:data|sample) (?:points?|values?)|values?|data|sample)"
_OF_ALL = rf"(?: (?:of|in) (?:all )?(?:of )?(?:the )?(?:{_DATA}|@_?i?(?:['’]?s)?)(?![\w(^²'’]| squared))"
_ONE = rf"(?: {_DATA}{_OF_ALL}?|{_OF_ALL}|(?<=est) @_?i?| order statistic)"
_BIG = r"(?i:(Σ|∑|Π|∏|\\?sum|\\?prod))"
# `@` is the letter of the sample.
_STATISTICS = {
    rf"(?:sample|empirical|arithmetic) (?:mean|average){_OF_ALL}?|(?:mean|average){_OF_ALL}": "mean(@)",
    r"(?:(?<=/)|(?<=/ ))(?:mean|average)$|(?<=which is )the average$": "mean(@)",
    r"(?:(?<=reciprocal of )|(?<=inverse of )|(?<=over )|(?<=twice ))the (?:mean|average)(?=,|$)": "mean(@)",
    rf"sample median{_OF_ALL}?|median{_OF_ALL}": "median(@)",
    rf"sample (?:sum|total)|(?:sum|total){_OF_ALL}": "sum(@)",
    r"(?:sample|observed) proportion(?: of (?:successes|ones))?": "mean(@)",
    rf"product{_OF_ALL}": "prod(@)",
    rf"sample max(?:imum)?|n-?th order statistic|(?:largest|biggest|max(?:imum)?){_ONE}": "max(@)",
    rf"sample min(?:imum)?|(?:first|1st) order statistic|(?:smallest|min(?:imum)?){_ONE}": "min(@)",
    rf"sample size|number of {_DATA}": "#",
}
_NOTATION = {
    r"[_^]\{\s*\}": " ",  # a maths editor's empty boxes
    r"\\(?:wide)?tilde\b": r"\\hat",
    r"\u0303": "\u0302",
    r"(?<=[^\W_])[-_ ]?tilde\b|(?<=\w)-hat\b|(?<=[^\W_])[~^](?= ?=)": " hat",
    r"(\\?[^\W\d]+) ?(?:\^2|²)[_ ]?hat\b": r"hat(\1^2)",
    r"\b(sigma|σ) squared\b": r"\1^2",
    r"(?<=\w)-bar\b": " bar",
    r"\bSS_?\{?([a-zA-Z]{2})\b\}?": r"S_{\1}",
    r"(?<=[a-z])’(?=(?:s|ve|m|re)\b)": "'",
    r" (?:denotes?|stands for|represents) ": " is ",
    r"\b(?:will|would|must|has to) be\b": "is",
    rf"{_BIG}(?: of)?((?:(?!Σ|∑|sum)[^=])+?),? \(?(?:from|for) ([ij]) ?= ?(\d) to (\w+)\)?(?= ?$| =)": (
        r"\1_{\3=\4}^{\5} \2"
    ),
    rf"{_BIG} (?:from|for|over) ([ij]) ?= ?(\d) to (\w+)(?: of)?": r"\1_{\2=\3}^{\4} ",
    rf"{_BIG} ?[(\[]([ij]) ?= ?(\d) ?(?:to|\.\.\.?|:) ?(\w+)[)\]]": r"\1_{\2=\3}^{\4} ",
    r"(?<=[\d)]) ?~ ?(?=[\d.]+%?$)|(?<=\d) ?(?:[-=]>|[→⇒]) ?(?=\d*\.\d+%?$)": " ≈ ",
    r"(?<= )w/(?= )": "with",
    r"(?<=\d) ?(?:per ?cent|pct)\b": "%",
    r"\b(for|if|when|where) (\w+), ?(\w+) ?([<>≤≥]=? ?\d+)": r"\1 \2 \4, \3 \4",
    r"\b(they|we)['’]re\b": r"\1 are",
    r"(Gamma|Γ)\(([^,=]+), ?([^,=]+)\) \(shape[,-] ?(rate|scale)\)": r"\1(\2, \4=\3)",
    r"(?i:(?:\bis )?\bproportional to\b)": "∝",
    r"(?i:\b(normal|exponential|uniform|binomial|geometric|poisson|gamma|beta)(?:l?y|ally)?[- ]distributed\b)": r"\1",
}
_COMPARISONS = {
    r"(?:\bis )?\b(?:(?:greater|larger|bigger|more) than|exceeds)\b": ">",
    r"(?:\bis )?\b(?:less|smaller|lower) than\b": "<",
    r"(?<=[<>]) or equal to\b": "=",
}
_OPERATIONS = {
    r"divided by|over|out of": "/",
    r"times|multiplied by": "*",
    r"plus": "+",
    r"minus": "-",
    r"squared": "^2",
    r"cubed": "^3",
    r"to the power(?: of)?": "^",
    r"twice|(?:the )?double(?: of)?": "2 *",
    r"(?:the )?(?:reciprocal|inverse) of": "1 /",
    r"(?:the )?square root of": "sqrt",
    r"(?:the )?sum of(?: the)?": "sum",
}
_SPOKEN = re.compile(rf"(?<!\\)(?<!chi[- ])\b(?:{'|'.join(f'({each})' for each in _OPERATIONS)})\b", re.I)
_AVERAGE = re.compile(r"\b(?:the )?(?:mean|average) of (?:the )?((?:ln |log )?[^\s/+-]+)$", re.I)
_LOWER, _UPPER = (
    rf"(?:the )?(?:{words})(?: (?:confidence )?(?:limit|bound|end))?(?: is| of| ?[=:])? ?"
    for words in ("lower|low|lwr|lcl|ll|lb", "upper|high|upr|ucl|ul|ub")
)
_DECIMAL = r"[-−]?\d+(?:[.,]\d+)?"
_SPANS = (
    r"(?:.*[=:] ?)?(?:from )?([^=:]+?) (?:up to|to|until|till) ([^=:]+)",
    rf"(?:[^=:]*[=:∈] ?|\[1\] )?[][(<⟨]? ?({_DECIMAL})(?: +| ?; ?| ?\.\.\.? ?| [-–] |[-–—])({_DECIMAL}) ?[][)>⟩]?",
    r"(?:.*[=:] ?)?between ([^=:]+) and ([^=:]+)",
    rf"{_LOWER}([^=:]+?)[,;]? (?:and )?{_UPPER}([^=:]+)",
)
_COUNTS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_PARTS = ["half", "third", "quarter", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_COUNT = re.compile(rf"(?<![\\-])\b(?:{'|'.join(_COUNTS)})\b(?!-sided|-tail)", re.I)
_FRACTION = re.compile(
    rf"(?:(?P<whole>\d+) and )?(?:(?P<count>an?|\d+)[- ]|(?=half))(?P<part>{'|'.join(_PARTS)})s?"
    r"(?: (?:of )?(?:the )?(?P<of>[\w^²]+(?:\(\w+\))?))?",
    re.I,
)
_PLUS_OR_MINUS = re.compile(r"\+ ?/? ?[-−]|\bplus or minus\b|\bgive or take\b")
_ONE_IN = re.compile(r"(\d+) in (\d+)")
_MIXED = re.compile(r"((?:^|[=≈] ?)\d+) (\d/\d+)(?=$| ?[=≈])")
_INITIALS = re.compile(r"\b[a-z](?:\.[a-z]\b)+\.?", re.I)
_UNFINISHED = re.compile(r"(?<![\w.^])(\d*\.\d\d+) ?(?:\.\.\.?|…|\\[lc]?dots)(?=$| ?(?:[=≈]|\\approx))")


def with_plain_notation(text: str, key: Key) -> str:
    """With `p-hat`, `10C2`, `+-`, a misspelt `lamda` and `the sample mean` as the reader knows them."""
    greek = [name for name in key.scope.names if name in GREEK]

    def in_full(word: re.Match[str]) -> str:
        if any(name in word[0] for name in GREEK if len(name) > 3):  # `ntheta` is a product
            return word[0]
        if word[0] in key.scope.names or function_named(word[0]):
            return word[0]
        alike = get_close_matches(word[0], greek, 1, 0.8) if len(word[0]) > 3 else []
        return next(iter([name for name in greek if name.startswith(word[0])] or alike), word[0])

    def undotted(initials: re.Match[str]) -> str:
        letters = initials[0].replace(".", "")
        return letters if re.fullmatch(nouns(key), letters, re.I) else initials[0]

    text = re.sub(r"(?:(?<![a-zA-Z\\])|(?<=/d))(?!(?<=/)d|the\b|sig\.? ?fig)[a-z]{3,6}(?![a-zA-Z])", in_full, text)
    text = _INITIALS.sub(undotted, _PLUS_OR_MINUS.sub("±", text) if key.result.bounds else text)
    for spelling, meaning in (_NOTATION | _COMPARISONS if key.question == "Test" else _NOTATION).items():
        text = re.sub(spelling, meaning, text)
    return text


def with_statistics(text: str, key: Key) -> str:
    """`the largest observation` as `max(x)`, where the problem has only one sample."""
    if len(key.scope.samples) == 1:
        ((letter, span),) = key.scope.samples.items()
        for phrase, formula in _STATISTICS.items():
            if formula != "#" or names(span.high):
                meaning = formula.replace("@", letter).replace("#", "".join(names(span.high)))
                text = re.sub(rf"\b(?:the )?(?:{phrase.replace('@', letter)})(?!\w)", meaning, text, flags=re.I)
    return text


def with_operations(text: str) -> str:
    """`n over the sum of xi`. Speech has no brackets, so this is only the likeliest reading."""
    text = _with_digits(text)
    signs, text = list(_OPERATIONS.values()), _MIXED.sub(r"\1 + \2", _AVERAGE.sub(r"mean(\1)", text))
    return _SPOKEN.sub(lambda found: signs[(found.lastindex or 1) - 1], text)


def _with_digits(text: str) -> str:
    return _COUNT.sub(lambda count: str(_COUNTS.index(count[0].lower())), text)


def as_whole_answer(text: str, key: Key) -> str:
    """Forms that only a whole answer has: `1.02 to 2.98`, `Gamma with shape a and rate b`, `2.9166...`."""
    if key.question == "Bias" and text.lower() == "unbiased":
        return "0"
    text = _with_digits(text)
    for pattern in _SPANS if key.result.bounds else ():
        if span := re.fullmatch(pattern, text, re.I):
            return f"[{span[1]}, {span[2]}]"
    if key.question in (*LAWS, "Asymptotic"):
        label, sign, law = text.rpartition("~")
        text = label + sign + next(as_laws(law.strip()), law)
    if fraction := _FRACTION.fullmatch(text):
        count = fraction["count"] if (fraction["count"] or "").isdigit() else 1
        share = int(fraction["whole"] or 0) + Fraction(int(count), _PARTS.index(fraction["part"].lower()) + 2)
        return f"{share} * {fraction['of']}" if fraction["of"] else str(share)
    if key.question == "P" and (odds := _ONE_IN.fullmatch(text)):
        return f"{odds[1]}/{odds[2]}"
    if key.question == "Sufficient" or (key.is_estimate and key.estimates[1:]):
        text = re.sub(",? and ", ", ", text)
    return _UNFINISHED.sub(lambda found: _finished(found[1], key), text)


def _finished(digits: str, key: Key) -> str:
    """Dots say that a decimal is cut off and not rounded, so one that the result starts with is rounded here."""
    number = key.result.number or key.result.formula
    if number is None or names(number) or key.result.bounds:
        return digits
    truth, cut = value_or_none(number, Environment({})), Decimal(digits)
    if truth is None or not 0 <= (exact := abs(Decimal(float(real(truth))))) - cut < Decimal(1).scaleb(
        -len(digits.partition(".")[2])
    ):
        return digits
    return f"{exact.quantize(cut):f}"
