"""What comes before the formula, as in `Solving, we find that the MLE of p is`."""

import re
from contextlib import suppress
from itertools import islice

from symbayes.errors import SymbayesError
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.vocabulary import (
    ABOUT,
    COPULAS,
    DOUBTS,
    LINKS,
    METHOD,
    NULL,
    P_VALUE,
    PLAIN,
    TENDS,
    nouns,
)
from symbayes.grading.brackets import depths_in
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Call, Derivative, Operator, Rel
from symbayes.syntax.walk import names, walk, without_aliases, without_hats

_MOST_LINKS = 12
_OPENING = re.compile(rf"(?:{METHOD}(?=,| (?:we|i|it|the) )|and|the)[,:]? (?![=:]|{COPULAS}\b)", re.I)
# A reason or a step, in any words and with no equation, up to the word that draws the conclusion.
_PREAMBLE = re.compile(
    r"""(?P<step>(?:[a-z]{2,}ing|since|because|as|after|(?:we|i)(?=\ [a-z ]+\ to\ (?:get|obtain)\ ))\b[^=≈,]*?)
         (?:,|\ (?:gives|yields|leads\ to|to\ get|to\ obtain)\b|(?=\ (?:we|i)\ ))\ ?
        |(?P<reason>(?!.+\ (?:since|because))[^=≈]*?\ (?:is|are)\ (?!the\ |an?\ )[a-z][^=≈\d]*?)
         ,?\ (?:so|therefore|hence|thus),?\ """,
    re.I | re.X,
)
_BECAUSE = re.compile(r"(?:^as|\bsince|\bbecause) (.+)", re.I)
_ROUGHLY = re.compile(rf"(?:(?:{ABOUT}|asymptotically|an?|exactly) )+(?=[\d.][^a-z]*$|([a-z]+))", re.I)
_LINK = re.compile(
    rf"(?<![\w\\'])(?P<verb>{LINKS})(?:[,:] ?| )(?![=:])| ?(?P<sign>(?<![<>!])=|:=|≈|~|\\approx|\\sim\b) ?|: ?", re.I
)
_COPULA = re.compile(rf" {COPULAS}\b|(?<![<>!])=|[:≈~]|\\approx|\\sim\b| (?:gives|get|got) ", re.I)
# An event that is told in words cannot be checked, and neither can `P(at least one)`.
_EVENT_IN_WORDS = re.compile(r"(?:\b(?:probability|chance) (?:that|of|the)|^of)(?: (?:(?-i:[aI])|[a-z']{2,})\b)+", re.I)
_NOT_THE_EVENT = re.compile(r"complement|opposite|fail|without|other|rest|remain|(?:least|most|that|this|it)$", re.I)
_IN_FACT = re.compile(r"(?<=is )actually|actually(?= (?:ha[sd]|have|is|are|was)\b)")  # which corrects nothing
_SIDES = {">": "at least|more", "<": "at most|fewer|less", "=": "exactly"}
_REJECT = rf"(?:(?:we )?(?:reject|rej\.?|refuse)(?: {NULL})?|{NULL} is rejected)"
_IF = r"(?:(?:if and only if|iff?|when(?:ever)?|where|for|in case(?: that)?)\b:?|⇔|\\iff)"
_INEQUALITY = r".*(?:[<>≤≥]|\\[lg]e).*?"
_SET = rf"(?:\\left)?\\?\{{(?:[^:<>]{{1,20}}:)?({_INEQUALITY})(?:\\right)?\\?\}}"
# What stands round the formula in answers to one kind of question, and what to put in its place.
_FRAMES = {
    "Test": {
        rf"(?i)^(?:if )?({_INEQUALITY}),? ?(?:[-=]>|[→⇒➡]\ufe0f?|then|,) ?{_REJECT}$": r"\1",
        rf"(?:^|(?<=[:s] ))(?:[RCWK] ?= ?)?{_SET}$": r"\1",
        rf"(?i){_REJECT} ?{_IF} ?": "the test is ",
    },
    "Limit": {rf"^((?:(?!\bas ).)*?) ?{TENDS} ?": r"\1 tends to "},
    "Asymptotic": {r"(?i)^(?:for large n|asymptotically), ": ""},
    "Posterior": {r" ?(?:\||\\mid\b| given )[^~=∝()]*?(?= ?(?:~|∼|\\sim\b)| (?:is|follows|has) )": ""},
}
_DERIVATIVE = re.compile(r"[fgy]['’′](?:\((\w+)\))?|d[fgy]?/d(\w+)")
_CUSTOMARY = {"LogLikelihood": r"\\?(?:log|ln) ?(?:L|\(L\))", "PValue": P_VALUE}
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
    for frame, meaning in _FRAMES.get(key.question, {}).items():
        text = re.sub(frame, meaning, text, count=1).strip()
    while text != before:
        before = text
        if opening := _OPENING.match(text):
            text = text[opening.end() :]
        elif (preamble := _PREAMBLE.match(text)) and _stands_apart(preamble):
            text = text[preamble.end() :]
            reasons += filter(None, [preamble["reason"], *_BECAUSE.findall(preamble["step"] or "")])
        elif (text := _without_roughly(text, key)) == before:
            links = reversed(list(islice(_LINK.finditer(text), _MOST_LINKS)))
            text = next(filter(None, (_without_subject(text, link, key) for link in links)), text)
    return text, tuple(reasons)


def _stands_apart(preamble: re.Match[str]) -> bool:
    """Whether it neither hedges nor ends inside brackets."""
    return not (DOUBTS.search(preamble["step"] or preamble["reason"]) or depths_in(preamble[0])[-1])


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
    if key.question == "P" and label in ("P", "Pr", "p"):
        return {"p", "P"}.isdisjoint(key.scope.names) and not key.shape
    return bool(key.question in _CUSTOMARY and re.fullmatch(_CUSTOMARY[key.question], label))


def _without_roughly(text: str, key: Key) -> str:
    """Only a number or a law is `about` or `a` something, and `a 2` or `a exp(-a y)` may be a product."""
    if not (words := _ROUGHLY.match(text)):
        return text
    family = (words[1] or "").lower()
    may_be_a_factor = words[0] == "a " and "a" in key.scope.names and family in ("", "exp", *key.scope.names)
    is_law = family in SPELLINGS and (key.question in ("Posterior", "Predictive", "Asymptotic") or key.shape)
    return text[words.end() :] if (is_law or not family) and not may_be_a_factor else text


def without_event(text: str, key: Key) -> str:
    """Without a probability's event, where it is told in words and none of them denies it."""
    if key.question != "P" or not (event := _EVENT_IN_WORDS.search(text)):
        return text
    is_denied = DOUBTS.search(_IN_FACT.sub("", event[0])) or _NOT_THE_EVENT.search(event[0])
    signs = {op[0] for part in walk(key.subject) if isinstance(part, Rel) for op in part.ops}
    is_reversed = any(re.search(words, event[0]) and sign not in signs for sign, words in _SIDES.items())
    has_a_name = {*key.scope.names} & {*event[0].split()}
    return text if is_denied or is_reversed or has_a_name else text.replace(event[0], "")


def without_plain_words(text: str, key: Key) -> str:
    """What is left without them, and without the words that name what was asked for."""
    word = rf"(?<![\w\\{{'])(?:{nouns(key)}|{PLAIN}|{LINKS})(?:-|[,!]? |[,!]?$)(?!hat)"
    own = {*key.scope.names} - {"I", "i"}
    return re.sub(word, lambda found: found[0] * (found[0].strip(" ,") in own), text, flags=re.I).strip(" ,")


def _without_subject(text: str, link: re.Match[str], key: Key) -> str:
    """`The MLE of p is` goes, and `T is` becomes `T =`. Nothing is given where the words are of some other quantity."""
    head, rest = text[: link.start()].rstrip(), text[link.end() :]
    if _is_customary(head, key):
        return rest
    is_copula = re.fullmatch(COPULAS, link["verb"] or "")
    label = without_event(head, key) if is_copula or link["sign"] else head
    label = head if link["sign"] and len(head) == 1 else without_plain_words(label, key)
    if label == head and link["sign"]:
        return ""
    is_named = label != head or key.question in ("Asymptotic", "Credible", "Confidence", "Posterior", "Limit")
    if not label or is_asked_about(label, key, is_named):
        return rest
    is_in_symbols = label == head and not (re.fullmatch("[a-zA-Z]{3,}", label) or _COPULA.search(label))
    if not (is_copula and is_in_symbols) or key.is_estimate:
        return ""
    return "" if key.shape else f"{label} = {_without_roughly(rest, key)}"
