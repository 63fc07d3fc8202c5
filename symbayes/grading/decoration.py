"""What students, editors and spreadsheets put round an answer. The maths inside is the reader's business."""

import re
import unicodedata

_LABEL = re.compile(r"(?:final |my )?(?:answer|ans|result|solution|estimate|estimator|MLE|MAP)\s*(?::=|[:=])\s*", re.I)
_BOLD = re.compile(r"(?:^|(?<=[\s=:]))(\*\*|__)(?=\S)(.+)(?<=\S)\1(?=\s|[.=]|$)", re.S)
_FINAL_STOP = re.compile(r"(?<![.\\])(?<!\\right)(?:[.。;]|\\q?quad)$")
_SMILEY = re.compile(r"\s[:;]-?[)D]$")
_EXCLAIMED = re.compile(r"(\.\d+|%)!+$")  # nobody means the factorial of a decimal
_BLANK = re.compile(r"[-–—]|(?:[\s${}]|\\[][()]|\\boxed)*")
_ALIGNED = r"(?:align|aligned|gather|equation|split|eqnarray)\*?"
_ROWS = re.compile(rf"\\begin\{{({_ALIGNED}|cases(?![^&]*&))\}}((?:(?!\\begin).)*)\\end\{{\1\}}", re.S)
_NEXT_STATEMENT = re.compile(r"\\\\(?!\s*&?\s*(?:=|\\approx))(?=[^=]*=)")  # a row that has its own left side
_MARKUP = re.compile(
    rf"\\(?:begin|end)\{{{_ALIGNED}\}}|\\(?:tag|label|(?:text)?color)\{{[^{{}}]*\}}"
    r"|\\(?:nonumber|notag|qed|blacksquare|square|checkmark|underline)(?![a-zA-Z])|[∎□■✓✔]|\bQ\.?E\.?D\b\.?"
    r"|[👍👌✅☑🙏🎉✨💯💪😀😃😄😁😅😊🙂☺😎][\ufe0f\U0001f3fb-\U0001f3ff]*"  # and no face that frowns or shrugs
)
_WRAPPED = re.compile(r"\$+([^$]*)\$+|\\\(((?:(?!\\\)).)*)\\\)|\\\[((?:(?!\\\]).)*)\\\]", re.S)
_PAIRS = ("``", '""', "“”", "''", "**")


def undecorated(text: str) -> str:
    """`text` without invisible characters, a spreadsheet's leading `'`, quotes, bold, `Answer:` or a final stop."""
    if not text.isascii():
        text = "".join(character for character in text if unicodedata.category(character) != "Cf")
    before, text = None, without_markup(_ROWS.sub(lambda rows: _NEXT_STATEMENT.sub(", ", rows[2]), text))
    while text != before:
        before, text = text, text.strip()
        if "**" in text or "__" in text:
            text = _BOLD.sub(r"\2", text)
        elif len(text) > 1 and text[0] + text[-1] in _PAIRS and text[0] not in text[1:-1]:
            text = text[1:-1]
        if wrapped := _WRAPPED.fullmatch(text):
            text = next(filter(None, wrapped.groups()), "")
        if label := _LABEL.match(text):
            text = text[label.end() :]
        text = _FINAL_STOP.sub("", _EXCLAIMED.sub(r"\1", _SMILEY.sub("", text.removeprefix("'"))))
    return text


def without_markup(text: str) -> str:
    """Without TeX's environments, tags and colours, and the marks and smiles that end a solution."""
    return _MARKUP.sub(" ", text)


def is_blank(text: str) -> bool:
    """Whether undecorated text holds no answer at all: Moodle writes `-` for none."""
    return bool(_BLANK.fullmatch(text))
