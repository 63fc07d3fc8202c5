"""What comes before the formula, as in `Solving, we find that the MLE of p is`."""

import re
from contextlib import suppress
from itertools import islice

from symbayes.errors import SymbayesError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.vocabulary import COPULAS, DOUBTS, FILLERS, METHOD, OPENERS, SPEAKERS, nouns
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Call, Derivative, Operator
from symbayes.syntax.walk import names, without_aliases, without_hats

_OPENING = re.compile(rf"(?:{METHOD}|{SPEAKERS}|{OPENERS})[,:]? (?![=:]|{COPULAS}\b)", re.I)
# A reason or a step, in any words and with no equation, up to the word that draws the conclusion.
_PREAMBLE = re.compile(
    r"""(?P<step>(?:[a-z]{2,}ing|since|because|as|after)\b[^=≈,]*?)(?:,|\ (?:gives|yields)\b|(?=\ (?:we|i)\ ))\ ?
        |(?P<reason>(?!.+\ (?:since|because))[^=≈]*?\ (?:is|are)\ (?!the\ |an?\ )[a-z][^=≈\d]*?)
         ,?\ (?:so|therefore|hence|thus),?\ """,
    re.I | re.X,
)
_BECAUSE = re.compile(r"(?:^as|\bsince|\bbecause) (.+)", re.I)
_ROUGHLY = re.compile(
    r"(?:(?:approx(?:imately|\.)?|about|roughly|asymptotically|an?|exactly) )+(?=[\d.][^a-z]*$|([a-z]+))", re.I
)
_COPULA = re.compile(
    rf" (?P<verb>{COPULAS})\b:? ?| ?(?P<sign>(?<![<>!])=|:=|≈|~|\\approx|\\sim\b) ?|: ?| gives |(?<=^there['’]s) ", re.I
)
_DERIVATIVE = re.compile(r"[fgy]['’′](?:\((\w+)\))?|d[fgy]?/d(\w+)")
_LOG_OF_L = re.compile(r"\\?(?:log|ln) ?(?:L|\(L\))")
_LOWER_BOUNDS = {
    "CRLB": re.compile(r"^Var(?:iance)?\b[^=≥>]*(?:>=|≥|\\geq?)", re.I),
    "SampleSize": re.compile(r"^(?:(?:we|you) need )?(?:at least |n ?(?:>=|≥|\\geq?))?", re.I),
}


def without_lower_bound(text: str, key: Key) -> str:
    """A bound may be given as the inequality in which it stands."""
    return bound.sub("", text).strip() if (bound := _LOWER_BOUNDS.get(key.question)) else text


def after_lead_in(text: str, key: Key) -> tuple[str, tuple[str, ...]]:
    """What follows the lead-in, and the reasons that the lead-in gives."""
    before = None
    reasons: list[str] = []
    text = without_lower_bound(text, key)
    if key.question == "Asymptotic":
        text = re.sub(r"^(?:for large n|asymptotically), ", "", text, flags=re.I)
    while text != before:
        before = text
        if opening := _OPENING.match(text):
            text = text[opening.end() :]
        elif (preamble := _PREAMBLE.match(text)) and not DOUBTS.search(preamble["step"] or preamble["reason"]):
            text = text[preamble.end() :]
            reasons += filter(None, [preamble["reason"], *_BECAUSE.findall(preamble["step"] or "")])
        elif (text := _without_roughly(text, key)) == before:
            copulas = islice(_COPULA.finditer(text), 2)  # the first may be in an event, as in `that X = 2 is`
            shorter = [_without_subject(text, copula, key) for copula in copulas]
            text = next((each for each in shorter if each != before), text)
    return text, tuple(reasons)


def has_own_label(text: str, key: Key) -> bool:
    """Whether it starts by saying, in words or in symbols, that it gives what was asked for."""
    if not (copula := _COPULA.search(re.sub(r"\([^()]*\)", lambda found: "_" * len(found[0]), text))):
        return False
    label = text[: copula.start()]
    return is_asked_about(label, key, False) or not after_lead_in(f"{label} is 0", key)[0].strip("0")


def is_asked_about(label: str, key: Key, is_named: bool) -> bool:
    """Whether it is the result's own label or, after the question `is_named` in words, what the question is about."""
    with suppress(SymbayesError):
        if key.is_own(without_aliases(read(label, key.scope))):
            return True
    if is_named and isinstance(key.subject, Call | Operator) and not key.is_estimate:
        with suppress(SymbayesError):
            asked = without_hats(without_aliases(read(f"{key.question}({label})", key.scope)))
            if asked == without_hats(key.subject):
                return True
        with suppress(SymbayesError):  # what is given, or a level, goes without saying
            return read(label, key.scope) == key.subject.args[0] and key.question not in ("Sufficient", "Cov", "P")
    return False


def _is_customary(label: str, key: Key) -> bool:
    """Whether books write what is asked for so, in letters that the problem need not have."""
    if isinstance(key.subject, Derivative):
        found, own = _DERIVATIVE.fullmatch(label), (None, *names(key.subject.variable))
        return bool(key.subject.order == 1 and found and (found[1] or found[2]) in own)
    return key.question == "LogLikelihood" and bool(_LOG_OF_L.fullmatch(label))


def _without_roughly(text: str, key: Key) -> str:
    """Only a number or a law is `about` or `a` something, and `a 2` or `a exp(-a y)` may be a product."""
    if not (words := _ROUGHLY.match(text)):
        return text
    family = (words[1] or "").lower()
    may_be_a_factor = words[0] == "a " and "a" in key.scope.names and family in ("", "exp", *key.scope.names)
    is_law = family in SPELLINGS and (key.question in ("Posterior", "Predictive", "Asymptotic") or key.shape)
    return text[words.end() :] if (is_law or not family) and not may_be_a_factor else text


def _without_subject(text: str, copula: re.Match[str], key: Key) -> str:
    """`The MLE of p is` goes, and `T is` becomes `T =`. Words for some other quantity stay, and cannot be read."""
    head, rest = text[: copula.start()], text[copula.end() :]
    if _is_customary(head, key):
        return rest
    word = rf"(?<![\w\\{{])(?:{nouns(key)}|{FILLERS}|given (?:the )?data|\d\d ?%(?= c))(?:-| |$)(?!hat)"
    label = re.sub(word, "", head, flags=re.I).strip(" ,")
    if label == head and copula["sign"]:
        return text
    is_named = label != head or key.question in ("Asymptotic", "Credible", "Confidence")
    if not label or is_asked_about(label, key, is_named):
        return rest
    is_in_symbols = label == head and not (re.fullmatch("[a-zA-Z]{3,}", label) or _COPULA.search(label))
    if not (copula["verb"] and is_in_symbols) or key.is_estimate:
        return text
    return f"{label} {'is' if key.shape else '='} {_without_roughly(rest, key)}"
