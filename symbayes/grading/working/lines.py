"""From working as it was typed to pieces of maths: without layout, numbering, linking words and remarks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbayes.grading.decoration import undecorated
from symbayes.syntax.vocabulary import GREEK

_LINKING = (
    "so|thus|hence|therefore|then|now|and|also|but|next|finally|first|we|get|have|obtain|find|it|follows|that|this|which"
    "|gives|giving|yields|set|setting|solve|solving|rearranging|simplifying|substituting|differentiating|taking|logs"
    "|since|because|note|recall|check|the|is|MLE|MAP|estimate|estimator|answer|i\\.e\\.|clearly|similarly"
)
_WORDS = r"[^\W\d]{2,}(?:['’-][^\W\d]*)?(?:,? +[^\W\d]+(?:['’-][^\W\d]*)?)*"
_RELATION = r"[=≈∝<>≤≥~∼]|\\(?:approx|propto|leq?|geq?|sim)(?![a-zA-Z])"
_ARROW = r"[⇒⟹⇔⟺∴→]|<?=+>|->|\\(?:(?:Long)?[Rr]ightarrow|(?:Longl|L)eftrightarrow|implies|iff|therefore)(?![a-zA-Z])"

_LAYOUT = re.compile(
    r"\\(?:begin|end)\{(?:align|aligned|gather|equation|split|eqnarray)\*?\}|\\(?:tag|label)\{[^{}]*\}"
    r"|\\(?:nonumber|notag|q?quad|qed|blacksquare|square|checkmark)(?![a-zA-Z])|(?<!\\)\\[][()]|[$∎□■✓]|\bQ\.?E\.?D\b\.?|#.*"
)
_SET_TO = re.compile(r"\\(?:overset|stackrel)\{(?:!|\\text\{set\}|set)\}\{=\}|:=|≡|\\coloneqq")
_TEXT = re.compile(r"\\text(?:rm|it)?\{\s*((?:[^{}]*[ :(][^{}]*?)|so|thus|hence|and|for|if|where|therefore)\s*\}", re.I)
_NUMBERING = re.compile(r"(?:step\s*\d+\s*[.:)]?|\(?\d{1,2}\)|\d{1,2}\.)\s+(?=[^\W\d]|[\\=∝≈⇒∂∑∏])|[•*]\s+(?=\D)", re.I)
_OPENING = re.compile(
    rf"[\s&,]*(?:(?:{_ARROW})|(?=[^:]*[^\W\d]{{3}})[^:=≈∝<>≤≥\\(){{}}|]*:(?!=)|(?i:{_LINKING})\b(?![(\[^_']| *=))"
)
# A clause that leads up to the maths, unless it supposes or denies something.
_CLAUSE = re.compile(
    r"(?!.*\b(?:if|when|suppose|assum\w+|not|at|for|without)\b)"
    rf"(?P<words>{_WORDS})(?:,| (?:is|are|get|gives|have|obtain|yields|that|becomes)) (?![=≈∝])",
    re.I,
)
_CONCLUSION = re.compile(rf",? (?:so|which|hence|thus|and|since|because|as) (?P<words>{_WORDS})$")
_REASON = re.compile(
    rf"\s[\s&,]*(?:\(\s*(?P<round>{_WORDS})\.?\)|\[\s*(?P<square>{_WORDS})\]|\b(?:by|using)\s+{_WORDS})[\s.]*$"
)
_INFERENCE = re.compile(r",?\s+(?:(?:and|which)\s+)?(?:so|hence|thus|therefore|gives|giving|i\.e\.)\b,?", re.I)
_EVERY = re.compile(r"[\s,]*(?:(?:for\s+(?:all|every|each)|∀|\\forall)\s*\S{1,8})\s*$")
_CONDITION = re.compile(
    r"[\s,]+(?:for|if|when|provided|since|because)\s+(?!.*\b(?:else|in|otherwise)\b)(?=.*(?:[<>≤≥]|\\[lg]eq?))"
)
_RANGE_FIRST = re.compile(
    r"^(?i:for|if|when) ([^,:=]*(?:[<>≤≥]|\\[lg]eq?)[^,:]*)[,:] (?!.*\b(?:for|if|then)\b)(.*[^<>]=.*)$"
)
_ELSE_ZERO = re.compile(r"(?<! else)[,;]? (?:and )?0 (?:otherwise|elsewhere)$")
_CONTINUES = re.compile(rf"(?!{_ARROW})(?:{_RELATION})")
_NAMED = {"log[- ]?likelihood|log ?lik|LL": "ell", "likelihood": "L"}


@dataclass(frozen=True, slots=True)
class WrittenLine:
    number: int  # counted from 1, blank lines included
    text: str
    condition: str = ""  # what follows `for` or `if`

    @property
    def continues(self) -> bool:
        return bool(_CONTINUES.match(self.text))

    @property
    def has_relation(self) -> bool:
        return bool(re.search(_RELATION, self.text))

    @property
    def is_in_words(self) -> bool:
        return bool(re.fullmatch(r"(?:[^\W\d_]|[ ,.'’:;!-])+", self.text) and re.search(r"[a-zA-Z]{3}", self.text))


def lines_in(typed: Sequence[str], names: Sequence[str]) -> list[WrittenLine]:
    """`names` are the problem's, which are never taken for words. A formula broken across lines is put together."""
    found: list[WrittenLine] = []
    for number, text in _pieces(typed, {*names}):
        line = WrittenLine(number, text)
        is_rest = text[0] in "+×·" or (text.startswith((*"-−*", "\\times", "\\cdot")) and not line.has_relation)
        if found and (is_rest or re.search(rf"(?:{_RELATION}|[-+−×·])$", found[-1].text)):
            line = WrittenLine(found[-1].number, f"{found.pop().text} {text}")
        found.append(line)
    return [WrittenLine(line.number, *_CONDITION.split(line.text, maxsplit=1)) for line in found]


def _pieces(typed: Sequence[str], names: set[str]) -> Iterator[tuple[int, str]]:
    for number, whole in enumerate(typed, 1):
        for piece in [whole] if "{cases}" in whole else re.split(r"\\\\(?:\[\w+\])?(?![a-zA-Z]{2})|\n", whole):
            if text := _bare(piece, names):
                yield number, text


def _bare(text: str, names: set[str]) -> str:
    for pattern, replacement in ((_SET_TO, "="), (_LAYOUT, " "), (_TEXT, r" \1 ")):
        text = " ".join(pattern.sub(replacement, text).split())
    text = undecorated(text) if re.search(_RELATION, text) and not re.match(r"\w+ ?=", text) else text.rstrip(".; ")
    if numbering := _NUMBERING.match(text):
        text = text[numbering.end() :]
    text = _RANGE_FIRST.sub(r"\2 for \1", text)
    if (clause := _CLAUSE.match(text)) and _is_prose(clause["words"], names) and re.search(_RELATION, text):
        text = text[clause.end() :]
    if (conclusion := _CONCLUSION.search(text)) and _is_prose(conclusion["words"], names):
        text = text[: conclusion.start()]
    while (opening := _OPENING.match(text)) and opening[0].strip() not in names:
        text = text[opening.end() :].lstrip()
    for words, label in _NAMED.items():
        text = re.sub(rf"^(?:{words})(?= ?[=∝(])", label, text, flags=re.I)
    if (reason := _REASON.search(text)) and _is_prose(reason["round"] or reason["square"] or "by reason", names):
        text = text[: reason.start()]
    text = re.sub(r"(?<=\+ [Cc])['′″]+", "", text)  # another constant
    if "c" in names and "C" not in names:  # or else its letter case would be folded
        text = re.sub(r"\+ ?C(?=[ &]*(?:=|$))", "+ const", text)
    text = _EVERY.sub("", _ELSE_ZERO.sub("", text)).strip("&, ")
    return _INFERENCE.sub(" ⇒ ", text) if re.search(_RELATION, text) else text


def _is_prose(words: str, names: set[str]) -> bool:
    """`(linearity)` is a remark, but `(theta)` and `(not Rain)` are maths."""
    long = [word for word in re.findall(r"[a-zA-Z]{5,}", words) if word not in names and word.lower() not in GREEK]
    return bool(long) and not words.startswith("const")
