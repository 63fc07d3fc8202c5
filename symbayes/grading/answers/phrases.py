"""Maths that a student says in words, or types as on a calculator, put into the input language."""

import re
from decimal import Decimal
from difflib import get_close_matches

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.precision import value_or_none
from symbayes.grading.answers.spellings import as_laws
from symbayes.grading.answers.vocabulary import nouns
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.syntax.evaluation import Environment, real
from symbayes.syntax.vocabulary import GREEK
from symbayes.syntax.walk import names

_DATA = r"(?:observations?|observed values?|(?:data|sample) (?:points?|values?)|values?|data|sample)"
_OF_ALL = rf"(?: (?:of|in) (?:all )?(?:of )?(?:the )?(?:{_DATA}|@_?i?(?:['’]?s)?)(?![\w(^²]))"
_ONE = rf"(?: {_DATA}{_OF_ALL}?|{_OF_ALL}|(?<=est) @_?i?| order statistic)"
_BIG = r"(?i:(Σ|∑|Π|∏|\\?sum|\\?prod))"
# `@` is the letter of the sample.
_STATISTICS = {
    rf"sample (?:mean|average){_OF_ALL}?|(?:mean|average){_OF_ALL}|(?:(?<=/)|(?<=/ ))(?:mean|average)$": "mean(@)",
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
    r"(?<=[^\W_])[-_ ]?tilde\b|(?<=\w)-hat\b|(?<=[^\W_])~(?= ?=)": " hat",
    r"(\\?[^\W\d]+) ?(?:\^2|²)[_ ]?hat\b": r"hat(\1^2)",
    r"(?<=\w)-bar\b": " bar",
    r"\bSS_?\{?([a-zA-Z]{2})\b\}?": r"S_{\1}",
    r"\+ ?/? ?[-−]|\bplus or minus\b": "±",
    r"(?<![\w.])(\d+) ?C ?(\d+)(?![\w.])": r"binomial(\1, \2)",
    rf"{_BIG}(?: of)?((?:(?!Σ|∑|sum)[^=])+?),? \(?(?:from|for) ([ij]) ?= ?(\d) to (\w+)\)?(?= ?$| =)": (
        r"\1_{\3=\4}^{\5} \2"
    ),
    rf"{_BIG} (?:from|for|over) ([ij]) ?= ?(\d) to (\w+)(?: of)?": r"\1_{\2=\3}^{\4} ",
    rf"{_BIG} ?[(\[]([ij]) ?= ?(\d) ?(?:to|\.\.\.?|:) ?(\w+)[)\]]": r"\1_{\2=\3}^{\4} ",
    r"(?<=[\d)]) ?~ ?(?=[\d.]+%?$)": " ≈ ",
    r"(?<=\d) ?per ?cent\b": "%",
    r"\b(for|if|when|where) (\w+), ?(\w+) ?([<>≤≥]=? ?\d+)": r"\1 \2 \4, \3 \4",
    r"\b(they|we)['’]re\b": r"\1 are",
    r"(Gamma|Γ)\(([^,=]+), ?([^,=]+)\) \(shape[,-] ?(rate|scale)\)": r"\1(\2, \4=\3)",
    r"(?i:(?:\bis )?\bproportional to\b)": "∝",
    r"(?i:\b(normal|exponential|uniform|binomial|geometric|poisson|gamma|beta)(?:ly|ally)?[- ]distributed\b)": r"\1",
}
_OPERATIONS = {
    r"divided by|over|out of": "/",
    r"times|multiplied by": "*",
    r"plus": "+",
    r"minus": "-",
    r"squared": "^2",
    r"cubed": "^3",
    r"to the power(?: of)?": "^",
    r"twice": "2 *",
    r"one": "1",
    r"two": "2",
    r"zero": "0",
    r"(?:the )?(?:reciprocal|inverse) of": "1 /",
    r"(?:the )?square root of": "sqrt",
    r"(?:the )?sum of(?: the)?": "sum",
}
_SPOKEN = re.compile(rf"(?<!\\)(?<!chi[- ])\b(?:{'|'.join(f'({each})' for each in _OPERATIONS)})\b", re.I)
_AVERAGE = re.compile(r"\b(?:the )?(?:mean|average) of (?:the )?((?:ln |log )?[^\s/+-]+)$", re.I)
_SPAN = re.compile(r"(.*[=:] ?)?(?:from )?([^=:]+) to ([^=:]+)|(.*[=:] ?)?between ([^=:]+) and ([^=:]+)")
_NAMED_LAW = re.compile(r"(.*[~=] ?)?((\w+)(?: distribution)?,? with .+)")
_COUNTS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_PARTS = ["half", "third", "quarter", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_FRACTION = re.compile(
    rf"(?:(an?|{'|'.join(_COUNTS)})[- ]|(?=half))({'|'.join(_PARTS)})s?(?: of (?:the )?([\w^²]+))?", re.I
)
_ONE_IN = re.compile(r"(\d+) in (\d+)")
_MIXED = re.compile(r"((?:^|[=≈] ?)\d+) (\d/\d+)(?=$| ?[=≈])")
_ABBREVIATED = re.compile(r"(.*~ ?)?([A-Z][a-z]\([^~]+\))")
_INITIALS = re.compile(r"\b[a-z](?:\.[a-z]\b)+\.?", re.I)
_UNFINISHED = re.compile(r"(?<![\w.^])(\d*\.\d\d+) ?(?:\.\.\.?|…|\\[lc]?dots)(?=$| ?(?:[=≈]|\\approx))")


def with_plain_notation(text: str, key: Key) -> str:
    """With `p-hat`, `10C2`, `+-`, a misspelt `lamda` and `the sample mean` as the reader knows them."""
    greek = [name for name in key.scope.names if name in GREEK]

    def respelt(word: re.Match[str]) -> str:
        if any(name in word[0] for name in GREEK if len(name) > 3):  # `ntheta` is a product
            return word[0]
        return next(iter(get_close_matches(word[0], greek, 1, 0.8)), word[0])

    def undotted(initials: re.Match[str]) -> str:
        letters = initials[0].replace(".", "")
        return letters if re.fullmatch(nouns(key), letters, re.I) else initials[0]

    text = re.sub(r"(?<![a-zA-Z])[a-z]{5,6}(?![a-zA-Z])", respelt, text)
    text = _INITIALS.sub(undotted, text)
    for spelling, meaning in _NOTATION.items():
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
    signs, text = list(_OPERATIONS.values()), _MIXED.sub(r"\1 + \2", _AVERAGE.sub(r"mean(\1)", text))
    return _SPOKEN.sub(lambda found: signs[(found.lastindex or 1) - 1], text)


def as_whole_answer(text: str, key: Key) -> str:
    """Forms that only a whole answer has: `1.02 to 2.98`, `Gamma with shape a and rate b`, `2.9166...`."""
    if key.question == "Bias" and text.lower() == "unbiased":
        return "0"
    if key.result.bounds and (span := _SPAN.fullmatch(text)):
        return f"[{span[2] or span[5]}, {span[3] or span[6]}]"
    if (law := _NAMED_LAW.fullmatch(text)) and law[3].lower() in SPELLINGS:
        return (law[1] or "") + next(as_laws(law[2]), law[2])
    if key.question in ("Posterior", "Predictive") and (law := _ABBREVIATED.fullmatch(text)):
        return (law[1] or "") + next(as_laws(law[2]), law[2])
    if fraction := _FRACTION.fullmatch(text.lower()):
        count = _COUNTS.index(fraction[1]) + 1 if fraction[1] in _COUNTS else 1
        whole = f" * {text[fraction.start(3) :]}" if fraction[3] else ""
        return f"{count}/{_PARTS.index(fraction[2]) + 2}{whole}"
    if key.question == "P" and (share := _ONE_IN.fullmatch(text)):
        return f"{share[1]}/{share[2]}"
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
