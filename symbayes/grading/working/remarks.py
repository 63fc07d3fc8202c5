"""The words round a line's maths: what leads up to it, and what is said after it."""

import re
from collections.abc import Collection

from symbayes.grading.answers.vocabulary import HEDGES, TO_ZERO
from symbayes.syntax.vocabulary import GREEK

RELATION = r"[=≈∝<>≤≥~∼]|\\(?:approx|propto|leq?|geq?|sim)(?![a-zA-Z])"
ARROW = r"[⇒⟹⇔⟺∴→]|<?=+>|->|\\(?:(?:Long)?[Rr]ightarrow|(?:Longl|L)eftrightarrow|implies|iff|therefore)(?![a-zA-Z])"

# Only these are dropped right beside the maths. Any other word may be part of it, as in "log of L" or "twice x".
_LINKING = (
    "ok|okay|well|so|thus|hence|therefore|then|now|and|also|but|next|finally|first(?! deriv)"
    "|we|get|have|obtain|find|it['’]?s|it"
    "|follows|that|this|which|gives|giving|yields|set|setting|solve|solving|rearrange|rearranging|simplify|simplifying"
    "|substitute|substituting|differentiating(?! (?:ln |log )?[lLℓ] ?=)"
    "|take|taking|logs|equate|equating|expand|expanding|m(?:in|ax)imi[sz]e"
    "|want|need|to|know"
    "|since|because|note|recall|check|the|is|MLE|MAP|estimate|estimator|answer|i\\.e\\.|clearly|similarly"
)
_DOUBT = re.compile(HEDGES, re.I)
_WORDS = r"[^\W\d]{2,}(?:['’-][^\W\d]*)?(?:,? +[^\W\d]+(?:['’-][^\W\d]*)?)*"
_WITH_RESPECT_TO = r"(?:diff\w* )?(?:w\.?r\.?t\.?|with respect to) \S+(?<![,:])|(?:solv|rearrang)\w+ for \S+(?<![,:])"
_OPENING = re.compile(
    rf"[\s&,]*(?:(?:{ARROW})|(?i:{TO_ZERO}|{_WITH_RESPECT_TO})(?: ?:|(?=,|$| [^-+=*/]))"
    r"|(?i:by|using|from) (?:[^\W\d]+['’]?s? ){0,4}?"
    r"(?i:rule|tables?|theorem|formula|probability|independence|linearity|definition"
    r"|bayes['’]?(?! [rtf]))(?= (?!of ))|(?:is|it['’]?s) (?:the kernel of )?an? (?=[A-Z][a-z]+\()"
    r"|(?i:(?:plug\w*|sub\w*|put\w*|set\w*|at)(?: in)? [ts] ?= ?0 ?[:,])"
    r"|(?i:(?:final )?ans(?:wer)? ?=|(?:sub|plug)\w* (?:back )?in\b)"
    r"|(?i:(?:this|which|it) (?:is|equals) (?:zero|0)|this vanishes) (?:at|when)(?= )"
    r"|[d∂]\w? ?/ ?[d∂][^\s:=]+ ?:(?!=)"
    r"|(?=[^:]*[^\W\d]{3})[^:=≈∝<>≤≥\\(){}|]*:(?!=)"
    rf"|(?i:{_LINKING})\b(?![(\[^_'’]| *=))"
)
# A clause that leads up to the maths, unless it supposes or denies something.
_CLAUSE = re.compile(
    r"(?!.*\b(?:if|when|suppose|assum\w+|not|at|for|without)\b)"
    rf"(?P<words>{_WORDS})(?:,| (?:is|are|get|gives|have|obtain|yields|that|becomes)) (?![=≈∝])",
    re.I,
)
_GROUND = re.compile(
    rf"(?!.*\b(?:if|when|suppose|assum\w+)\b)"
    rf"(?P<words>(?:(?!{RELATION})[^\d()])+?),? (?:so|hence|thus|therefore) ",
    re.I,
)
# It says what will be done, and not what comes of it.
_INSTRUCTION = re.compile(
    r"(?:cross[- ]?)?(?:multiply|divid|times|add|subtract|cancel|factor|differentiat|integrat)\w*"
    rf" (?!.*(?:{RELATION}|{ARROW}|:|\b(?:giv|get|is|yield|leav|obtain|becom)))"
    r"(?=.*\b(?:by|sides|out|through|wrt|respect)\b).*",
    re.I,
)
_PLAN = re.compile(rf"(?:(?:first|now|next|so|then),? )*(?:we|I) (?:need|want)(?: to find)? (?:(?!{RELATION}).)+", re.I)
_LAW_SAID = re.compile(r"(?<=osterior) is (?:an? )?(?=[A-Z][a-z]+\()")
_PRECISION = r"(?:(?:correct |rounded )?to )?\d ?(?i:d\.? ?p|s\.? ?f|decimal places?|sig\w*\.? fig\w*)\.?"
_CONNECTIVE = (
    rf",? (?:so|which|hence|thus|therefore|and|since|because"
    rf"|as|by|using|from|is(?= the)|i\.?e\.?)(?= )|{ARROW}|,| (?=[a-z]{{3,}}ing [a-z]{{2}})"
)
_REMARK = re.compile(
    rf"(?:(?:{_CONNECTIVE}) ?(?P<said>(?:[^\W\d] )?{_WORDS})|\s[\s&,]*[(\[]\s*(?P<aside>{_WORDS})\.?\s*[)\]]"
    rf"|,? \(?{_PRECISION}\)?|,? \(?(?:and |then |now |we |I )*{TO_ZERO}\)?"
    r"|(?<=\)) distribution|(?<=0),? (?:for|at) (?:a |the )?(?:max|maximum|MLE|stationary point|turning point))[\s.!]*$"
)
_SAID_TO_BE = re.compile(
    rf"(?P<subject>[a-zA-Z -]+?)(?P<of> (?:of|for) \S+)?(?: is:?|:) "
    rf"(?P<formula>(?=.*(?:[-−+/^(\u0304]|bar)|[\d.,]+$)(?:(?!{RELATION}).)+(?:[=<] ?0)?)"
)
# What is done to the last function, where it leads up to a bare formula.
_DIFFERENTIATING, _TAKING_LOGS = (
    re.compile(
        rf"^(?:(?:now|then|so|and|next|I|we),? )*(?:{doing})(?: it| this)?( (?:w\.?r\.?t\.?|with respect to) [^\s,]+)?"
        r",? (?:gives|yields|(?:we|i|and|to) (?:get|obtain)):? (?!.*[=∝])",
        re.I,
    )
    for doing in ("differentiat(?:e|ing)|tak(?:e|ing) the derivative", "tak(?:e|ing) (?:the )?(?:logs?|logarithms?|ln)")
)
_DERIVATIVE_IN = re.compile(r"derivative (?:w\.?r\.?t\.?|with respect to|in) (\S+)(?= is )")
_LONG_FUNCTIONS = ("right", "overline", "binom", "gamma")
_KIND_OF_PEAK = re.compile(r"(?:(?:it|it['’]?s|this|is|a|the|local|global) )*(?:max|min|MLE)|done")
_WRONG_PEAK = re.compile(r"(?:<|\\lt) ?0\b[^=<>]*\bmin(?:imum)?\b|(?:>|\\gt) ?0\b[^=<>]*\bmax(?:imum)?\W*$")
_OF_MATHS = re.compile(
    r"const.*|inver\w+|reciprocal|negated|halved|doubled"
    r"|.*\b(?:otherwise|elsewhere|else|squared|cubed|times|over|plus|minus|divided)\b.*"
)


def without_remarks(text: str, names: set[str], nouns: Collection[str] = ()) -> str:
    """Words that negate or hedge stay, so that the line goes to a person.

    `names` are never taken for words. One of the `nouns` that leads up to a bare formula is kept as its label.
    """
    if _PLAN.fullmatch(text) and not _DOUBT.search(text):
        return ""
    while (remark := _REMARK.search(text)) and _is_remark(remark, names) and not _WRONG_PEAK.search(text):
        text = text[: remark.start()].rstrip()
    text = _LAW_SAID.sub(" ~ ", text) if nouns else text
    text = _TAKING_LOGS.sub("log-likelihood is ", text) if "mle" in nouns else text
    text = _DERIVATIVE_IN.sub(r"derivative for \1", _DIFFERENTIATING.sub(r"derivative\1 is ", text))
    said = _SAID_TO_BE.fullmatch(text)
    is_heading = ":" in text and re.search(RELATION, text)  # its equation may have been multiplied through
    if (
        said
        and not is_heading
        and not _is_prose(said["formula"], {*names, *_LONG_FUNCTIONS})
        and not _DOUBT.search(text)
    ):
        subject = without_lead_in(f"{said['subject']} = {said['formula']}", names)
        if re.sub(r"^log[- ]?(?:of (?:the )?)?| = .*", "", subject.lower()) + (said["of"] or "") in nouns:
            return subject
    text = without_lead_in(text, names)
    return "" if _INSTRUCTION.fullmatch(text) and not _DOUBT.search(text) else text


def without_lead_in(text: str, names: set[str]) -> str:
    clause = _GROUND.match(text) or _CLAUSE.match(text)
    if (
        clause
        and (_is_prose(clause["words"], names) or _is_a_name(clause["words"], names))
        and re.search(RELATION, text)
    ):
        text = text[clause.end() :]
    while (opening := _OPENING.match(text)) and opening[0].strip() not in names and not _DOUBT.search(opening[0]):
        text = text[opening.end() :].lstrip()
    return text


def _is_a_name(words: str, names: set[str]) -> bool:
    """As in `the mgf is M(t) = ...`."""
    return bool(re.fullmatch(r"(?:the|its) [a-z]{3,4}", words, re.I)) and words.split()[1] not in names


def _is_remark(remark: re.Match[str], names: set[str]) -> bool:
    words = remark["said"] or remark["aside"]
    if not words or _KIND_OF_PEAK.fullmatch(words):
        return True
    is_reason = re.match(r",? (?:by|using) ", remark[0]) or re.search(r"\b(?:iid|indep)$", words)
    return not _DOUBT.search(words) if is_reason else _is_prose(words, names) and not _OF_MATHS.fullmatch(words)


def _is_prose(words: str, names: set[str]) -> bool:
    """`(linearity)` is a remark, but `(theta)` and `(not Rain)` are maths."""
    long = [word for word in re.findall(r"[a-zA-Z]{5,}", words) if word not in names and word.lower() not in GREEK]
    return bool(long) and not _DOUBT.search(words)
