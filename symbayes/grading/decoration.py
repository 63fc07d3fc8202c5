"""What students, editors and spreadsheets put round an answer. The maths inside is the reader's business."""

import re
import unicodedata

_LABEL = re.compile(r"(?:final |my )?(?:answer|ans|result|solution|estimate|estimator|MLE|MAP)\s*(?::=|[:=])\s*", re.I)
_BOLD = re.compile(r"(?:^|(?<=[\s=:]))(\*\*|__)(?=\S)(.+)(?<=\S)\1(?=\s|[.=]|$)", re.S)
_FINAL_STOP = re.compile(r"(?<![.\\])(?<!\\right)[.。;✓✔∎□]$")
_EXCLAIMED = re.compile(r"(\.\d+|%)!+$")  # nobody means the factorial of a decimal
_BLANK = re.compile(r"[-–—]|(?:[\s${}]|\\[][()]|\\boxed)*")
_PAIRS = ("``", '""', "“”", "''", "**")


def undecorated(text: str) -> str:
    """`text` without invisible characters, a spreadsheet's leading `'`, quotes, bold, `Answer:` or a final stop."""
    if not text.isascii():
        text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    before = None
    while text != before:
        before, text = text, text.strip()
        if "**" in text or "__" in text:
            text = _BOLD.sub(r"\2", text)
        elif len(text) > 1 and text[0] + text[-1] in _PAIRS and text[0] not in text[1:-1]:
            text = text[1:-1]
        if label := _LABEL.match(text):
            text = text[label.end() :]
        text = _FINAL_STOP.sub("", _EXCLAIMED.sub(r"\1", text.removeprefix("'")))
    return text


def is_blank(text: str) -> bool:
    """Whether undecorated text holds no answer at all: Moodle writes `-` for none."""
    return bool(_BLANK.fullmatch(text))
