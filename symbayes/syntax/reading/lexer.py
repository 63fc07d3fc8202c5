"""Text to tokens. Plain, LaTeX and Unicode spellings of a symbol come out the same."""

import re

from symbayes.errors import TextError, did_you_mean
from symbayes.syntax.reading.missing import missing
from symbayes.syntax.reading.normaliser import normalise
from symbayes.syntax.reading.tokens import CLOSING, FONTS, GAPS, LAYOUT, OPENING, SYMBOLS, SYNONYMS, WORDS, Token
from symbayes.syntax.vocabulary import AGGREGATES, FUNCTIONS, OPERATORS

_LETTER = r"[^\W\d_\u0370-\u03ffℓℕℤℝ]"
_LONG_SYMBOLS = sorted(
    (s for s in SYMBOLS if len(s) > 1 and not (s[0] == "\\" and s[1:].isalpha())), key=len, reverse=True
)
_NUMPY = r"np\.(?=(?:sum|prod|mean|median|min|max|abs|sqrt|exp|log)\()"  # those that mean what ours do
# Between two sets a backslash is their difference, and elsewhere it is TeX's space.
_DIFFERENCE = (
    r"(?<=[\w)}'])(?<![\[(\ ]\d)(?:\ +\\\ (?=[\ (]*(?![EP][(\[]|Var|Cov)[A-Z])|\ *\\(?=[A-Z]\d*\ *(?:[),|]|$)))"
)
_TOKEN = re.compile(
    rf"""(?P<difference>(?=\ *\\){_DIFFERENCE})
    |(?P<space>\s+|(?<=\s)\#[^\n]*|{_NUMPY})
    |(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?:\ ?(?:\\,)?\\?%)?)
    |(?P<long>p-value|<-(?=\ )|i\.i\.d\.?|\\(?:left|right)\.
        |(?![\w(),\[\]])(?:{"|".join(map(re.escape, _LONG_SYMBOLS))}))
    |(?P<environment>\\(?:begin|end)\{{\w+\*?\}})
    |(?P<word>(?:s|w\.r)\.t\b\.?|{_LETTER}(?:{_LETTER}|[0-9])*)
    |(?P<greek>[α-ω][0-9]+)
    |(?P<text>"[^"\n]*"|(?<![\w)\]}}'])'[^'\n]+'(?![\w(]))
    |(?P<other>\\[A-Za-z]+|\\?.)""",
    re.VERBOSE | re.DOTALL,
)
_COMMANDS = {"\\" + name for name in (*FUNCTIONS, *AGGREGATES, *OPERATORS, *SYNONYMS, "Pr", "arg", "argmax", "argmin")}
_BLACKBOARD = {"N": "ℕ", "Z": "ℤ", "R": "ℝ"}


def tokenise(text: str, start: int, end: int, is_problem: bool = False) -> list[Token]:
    source, places = normalise(text, start, end)
    is_of_events = is_problem and " \\ " in source and "P(" in source and not re.search(r"\\\S", text)
    tokens: list[Token] = []
    brackets: list[str] = []  # each one still open, or the font that it belongs to
    spaced = apart = False
    font, font_start = "", None
    for match in _TOKEN.finditer(source):
        group, spelling, at = match.lastgroup, match[0], places[match.start()]
        kind, whole = group or "", False
        if group == "difference" or (spelling == "\\ " and is_of_events):
            group, spelling, at = "other", "∖", text.find("\\", at)
        if group == "space" or spelling in LAYOUT:
            spaced = True
            continue
        if font and spelling == "*":  # \operatorname*
            continue
        if spelling in FONTS:
            font, font_start = spelling, at
            continue
        if spelling == "{" and font:
            brackets.append(font)
            font = ""
            continue
        if spelling == "}" and brackets and brackets[-1] in FONTS:
            brackets.pop()
            tokens[-1:] = [token._replace(end=at + 1) for token in tokens[-1:]]
            continue
        if spelling == "\\\\" and brackets[-1:] == ["cases"]:
            spelling = ";"
        if spelling in GAPS or group == "environment" or (spelling == "&" and brackets[-1:] not in (["("], ["["])):
            spaced, apart = True, apart or spelling != "&" or "cases" in brackets
            continue
        if spelling in _BLACKBOARD and "\\mathbb" in (font, *brackets[-1:]):
            spelling = _BLACKBOARD[spelling]
        elif group == "greek":
            kind, spelling, whole = "word", WORDS.get(spelling[0], spelling[0]) + spelling[1:], True
        elif group == "text":
            spelling = spelling[1:-1]
        elif group in ("long", "other"):
            apart = apart or spelling.endswith("ed{")
            kind, spelling, whole = _symbol(spelling, text, at)
        if kind in OPENING or kind == "cases":
            brackets.append(kind)
        elif (kind in CLOSING or kind == "end cases") and brackets:
            brackets.pop()
        at = at if font_start is None else font_start
        tokens.append(Token(kind, spelling, at, places[match.end() - 1] + 1, spaced, apart, whole))
        spaced, apart, font, font_start = False, False, "", None
    if brackets and brackets[-1] in FONTS:
        raise TextError(f"the brace after {brackets[-1]} is never closed. Add }}.", text, end)
    return [*tokens, Token("end", "", end, end)]


def _symbol(spelling: str, text: str, at: int) -> tuple[str, str, bool]:
    if spelling in SYMBOLS:
        return ("and" if spelling == "&" else SYMBOLS[spelling]), spelling, False
    if spelling in WORDS or spelling in _COMMANDS:
        return "word", WORDS.get(spelling, spelling[1:]), True
    if message := missing(spelling):
        raise TextError(message, text, at)
    if spelling == '"':
        raise TextError('this quotation is never closed. Add ".', text, at)
    if len(spelling) > 2:
        hint = did_you_mean(spelling, (*SYMBOLS, *WORDS, *_COMMANDS))
        raise TextError(f"{spelling} is not a command that symbayes reads.{hint}", text, at)
    raise TextError(f"{spelling!r} has no meaning in a formula.", text, at)
