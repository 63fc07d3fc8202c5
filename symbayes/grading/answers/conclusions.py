"""What a test decides, said in words: `reject H0 at 5%`, `not significant`, `there is evidence that μ is larger`."""

import re
from fractions import Fraction

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.letters import hypotheses, level
from symbayes.grading.answers.vocabulary import HEDGES, NULL
from symbayes.syntax.evaluation import Environment, real, value
from symbayes.syntax.tree import Name, Text, node

_AT = (
    r"(?:,? at (?:the |an? |alpha ?= ?|α ?= ?)?(?P<level>\d*\.?\d+ ?%?)"
    r"(?: significance)?(?: level)?(?: of significance)?)?"
)
_DENIED = r"(?:do not|don['’]t|cannot|can['’]t|fails? to|not)"
_REJECTS = (
    rf"(?:we )?(?:can )?reject(?:ed)?(?: {NULL}| it)?|{NULL} is rejected"
    r"|(?:(?:the result|it|this) is )?(?:statistically )?significant"
)
_RETAINS = (
    rf"(?:we )?(?:{_DENIED} reject(?:ed)?|retain|accept)(?: {NULL}| it)?|{NULL} is not rejected"
    r"|(?:(?:the result|it|this) is )?not (?:statistically )?significant"
)
_EVIDENCE = (
    r"(?:there is |we have )?(?:(?P<lacking>no|not|insufficient) )?(?:(?:enough|sufficient|significant) )?evidence"
    rf"(?: (?:to reject|against) {NULL}| (?:to (?:suggest|conclude|say|show) )?that (?P<claim>[\w ]+?))"
)
_DECISION = re.compile(rf"(?:{_REJECTS}|(?P<retains>{_RETAINS})|{_EVIDENCE}){_AT}", re.I)
_OF_A_DECISION = re.compile(r"\b(?:reject|accept|retain|evidence|(?:in)?significant)", re.I)
_LEANS_TO_THE_NULL = re.compile(rf"{HEDGES}|\b(?:fail|insu|insig|little|weak|retain|accept(?! the alt))", re.I)
_SIDES = {
    ">": "greater than|more than|higher than|larger than|above|exceeds",
    "<": "less than|lower than|smaller than|below",
    "!": "differs from|different (?:from|to|than)|not equal to|not",
}


def is_decision(text: str) -> bool:
    return bool(_DECISION.fullmatch(text))


def names_a_level(text: str) -> bool:
    return bool((found := _DECISION.fullmatch(text)) and found["level"])


def is_right(text: str, key: Key) -> bool | None:
    """None if it is no decision, if there are no data, or if it is about another level or another alternative."""
    found, share = _DECISION.fullmatch(text), level(key)
    if not found or key.result.number is None or (found["claim"] and not _is_the_alternative(found["claim"], key)):
        return None
    if said := found["level"]:
        number = Fraction(said.rstrip(" %"))
        share = number / 100 if "%" in said or number >= 1 else number
    rejects = not (found["retains"] or found["lacking"])
    if key.question == "PValue" and share:
        return bool(real(value(key.number, Environment({}))) < float(share)) == rejects
    is_comparable = key.question == "Test" and (share == level(key) or level(key) is None)
    return (key.result.number == Text("reject")) == rejects if is_comparable else None


def may_contradict(words: str, key: Key) -> bool:
    """Whether a remark in free words speaks of the decision, and leans the other way."""
    if not _OF_A_DECISION.search(words):
        return False
    return is_right("do not reject" if _LEANS_TO_THE_NULL.search(words) else "reject", key) is False


def _is_the_alternative(claim: str, key: Key) -> bool:
    if not (both := hypotheses(key)) or (side := _SIDES.get(both[1].ops[0][0])) is None:
        return False
    found = re.fullmatch(rf"((?:the (?:true |population )?)?(?:mean|mu|μ)) (?:is )?(?:{side}) (\d+)", claim, re.I)
    return bool(found and both[1].terms == (Name("mu"), node(int(found[2]))))
