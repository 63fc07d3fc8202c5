"""From working as it was typed to pieces of maths: without layout, numbering, linking words and remarks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbayes.grading.answers.key import Key
from symbayes.grading.answers.letters import with_usual_letters
from symbayes.grading.answers.phrases import with_plain_notation, with_statistics
from symbayes.grading.answers.vocabulary import ABOUT
from symbayes.grading.decoration import undecorated, without_markup
from symbayes.grading.working.remarks import ARROW, RELATION, without_lead_in, without_remarks
from symbayes.grading.working.testing import Role, parts_of

_LAYOUT = re.compile(r"\\q?quad(?![a-zA-Z])|(?<!\\)\\[][()]|\$|#.*")
_SET_TO = re.compile(r"\\(?:overset|stackrel)\{(?:!|\\text\{set\}|set)\}\{=\}|:=|≡|(?<=\w) <-(?= )|\\coloneqq")
_TEXT = re.compile(r"\\text(?:rm|it)?\{\s*((?:[^{}]*[ :(][^{}]*?)|so|thus|hence|and|for|if|where|therefore)\s*\}", re.I)
_NUMBERING = re.compile(
    r"(?:step\s*\d+\s*[.:)]?|\(?\d{1,2}\)|[a-h]\)|\d{1,2}\.)\s+(?=[^\W\d]|[\\=∝≈⇒∂∑∏])"
    r"|[•*]\s+(?=\D)",
    re.I,
)
_INFERENCE = re.compile(
    r",?\s+(?:(?:and|which)\s+)?(?:so|hence|thus|therefore|gives|giving|we get|to get|i\.e\.)\b,?", re.I
)
_EVERY = re.compile(r"[\s,]*(?:(?:for\s+(?:all|every|each)|∀|\\forall)\s*\S{1,8})\s*$")
_CONDITION = re.compile(
    r"[\s,]+(?:for|if|when|provided|as long as|since|because)\s+"
    r"(?!.*\b(?:else|in|otherwise)\b)(?=.*(?:[<>≤≥]|\\[lg]eq?))"
)
_GROUND = re.compile(r"(?P<text>.+?),? (?P<bracket>\()?(?:since|because|as|using) (?P<ground>[^<>≤≥]+=[^<>≤≥]+)")
_RANGE_FIRST = re.compile(
    r"^(?i:for|if|when) ([^,:=]*(?:[<>≤≥]|\\[lg]eq?)[^,:]*)[,:] (?!.*\b(?:for|if|then)\b)(.*[^<>]=.*)$"
)
_ELSE_ZERO = re.compile(r"(?<! else)[,;]? (?:and )?0 (?:otherwise|elsewhere)$")
_ROUGHLY = re.compile(rf"(?:(?<=[\d)]),? |^(?=which))(?:(?:so|or|which is|i\.e\.) )?{ABOUT} (?=[\d.]+ ?%?$)")
_NAMING = re.compile(r"^(?i:let|write|use) (\w) (?:be|for|denote|stand for) (?=.*(?:sum|mean|[Σ∑(/]))")
_CONTINUES = re.compile(rf"(?!{ARROW})(?:{RELATION})")
_SIGNS = {
    r"(?:\bis )?\b(?:prop\.? to|propto)(?<!\\propto) ": "∝ ",
    r" (?:is equal to|equals) | or (?=[\d.]+ ?%$)": " = ",
    r" times ": " * ",
    r"^([^=]*(?:['’′]|[d∂] ?\w* ?/ ?[d∂]|grad|score|deriv).*= ?0),? (?:when|if|at) (?=[^<>≤≥]+=[^<>≤≥]+$)": r"\1 ⇒ ",
    r"\b(sum|product) of (?!the )": r"\1 ",
}
_NAMED = {
    "log[- ]?likelihood|log ?lik|LL": "ell",
    "likelihood": "L",
    "standard error": "se",
    "margin of error": "margin",
}


@dataclass(frozen=True, slots=True)
class WrittenLine:
    number: int  # counted from 1, blank lines included
    text: str
    condition: str = ""  # what follows `for` or `if`
    ground: str = ""  # an equation that follows `since`
    role: Role | None = None  # in a test, where it is more than maths

    @property
    def continues(self) -> bool:
        return bool(_CONTINUES.match(self.text))

    @property
    def has_relation(self) -> bool:
        return bool(re.search(RELATION, self.text))

    @property
    def is_in_words(self) -> bool:
        return bool(
            re.fullmatch(r"(?:[^\W\d_]|[ ,.'’:;!-]|(?<=to )[01]\b)+", self.text)
            and re.search(r"[a-zA-Z]{3}", self.text)
        )


def lines_in(typed: Sequence[str], key: Key, nouns: Sequence[str] = ()) -> list[WrittenLine]:
    """A formula broken across lines is put together."""
    found: list[WrittenLine] = []
    for line in _pieces(typed, key, nouns):
        text = line.text
        is_rest = text[0] in "+×·" or (text.startswith((*"-−*", "\\times", "\\cdot")) and not line.has_relation)
        if (
            found
            and not (line.role or found[-1].role)
            and (is_rest or re.search(rf"(?:{RELATION}|[-+−×·])$", found[-1].text))
        ):
            line = WrittenLine(found[-1].number, f"{found.pop().text} {text}")
        found.append(line)
    return list(map(_in_parts, found))


def _in_parts(line: WrittenLine) -> WrittenLine:
    if line.role:
        return line
    if (grounded := _GROUND.fullmatch(line.text)) and re.search(RELATION, grounded["text"]):
        ground = grounded["ground"].removesuffix(")") if grounded["bracket"] else grounded["ground"]
        return WrittenLine(line.number, grounded["text"], ground=ground)
    text, *condition = _CONDITION.split(line.text, maxsplit=1)
    return WrittenLine(line.number, text, "".join(condition))


def _pieces(typed: Sequence[str], key: Key, nouns: Sequence[str]) -> Iterator[WrittenLine]:
    for number, whole in enumerate(typed, 1):
        for piece in [whole] if "{cases}" in whole else re.split(r"\\\\(?:\[\w+\])?(?![a-zA-Z]{2})|\n", whole):
            for role, part in parts_of(_without_layout(piece), key):
                if text := part if role else _bare(part, key, nouns):
                    yield WrittenLine(number, text, role=role)


def _without_layout(text: str) -> str:
    text = without_markup(text)
    for pattern, replacement in ((_SET_TO, "="), (_LAYOUT, " "), (_TEXT, r" \1 ")):
        text = " ".join(pattern.sub(replacement, text).split())
    text = undecorated(text) if re.search(RELATION, text) and not re.match(r"\w+ ?=", text) else text.rstrip(".; ")
    return text[numbering.end() :] if (numbering := _NUMBERING.match(text)) else text


def _bare(text: str, key: Key, nouns: Sequence[str]) -> str:
    text, names = _NAMING.sub(r"Let \1 = ", with_usual_letters(text, key)), {*key.problem.order}
    text = _RANGE_FIRST.sub(r"\2 for \1", _ROUGHLY.sub(" ≈ ", text).strip())
    text = without_remarks(text, names, nouns)
    if re.search(rf"{RELATION}|[+/^(]", text):
        text = _with_signs(with_statistics(with_plain_notation(text, key), key))
    for words, label in _NAMED.items():
        text = re.sub(rf"^(?:{words})(?= ?[=∝(])", label, text, flags=re.I)
    text = re.sub(r"(?<=\+ [Cc])['′″]+", "", text)  # another constant
    if "c" in names and "C" not in names:  # or else its letter case would be folded
        text = re.sub(r"\+ ?C(?=[ &]*(?:=|$))", "+ const", text)
    text = _EVERY.sub("", _ELSE_ZERO.sub("", text)).strip("&, ")
    if not re.search(RELATION, text):
        return text
    first, *rest = _INFERENCE.split(text)
    return " ⇒ ".join((first, *(without_lead_in(each, names) for each in rest)))


def _with_signs(text: str) -> str:
    for words, sign in _SIGNS.items():
        text = re.sub(words, sign, text)
    return text
