"""Where Google Forms, Moodle and Canvas put the answers, and what they and spreadsheets do to the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Literal, TypeAlias

from symbayes.sheets import MOMENTS, Cell, Uncalculated, spelling, text_of

Platform: TypeAlias = Literal["Canvas", "Moodle"] | None

IMAGE = "[image]"

_CANVAS_QUESTION = re.compile(r"(\d+): (.*)", re.S)
_MOODLE_RESPONSE = re.compile(r"response \d+")

_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4})([ T]\d\d?:[\d:]+)?|\d\d?-[A-Z][a-z]{2}")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|N/A|(DIV/0|VALUE|REF|NUM|NULL|ERROR|SPILL)!)")
_EQUATION_IMAGE = re.compile(r"\[(?:LaTeX: )?(.{1,2000}?)\] \(\S*/equation_images/\S*\)")
_HTML = re.compile(r"\s*<(p|div|span|img)[\s>]|.{0,2000}?</su[pb]>", re.S)


@dataclass(frozen=True, slots=True)
class Response:
    """What a student handed in, as far as the cell still tells."""

    text: str
    lost: str = ""  # why the text is not what the student typed
    doubts: tuple[tuple[str, str], ...] = ()  # what else may have been typed, each with why it may have changed
    flattened: bool = False  # the export drops the raising of powers
    owner: str = ""  # sets it apart from others with the same text, where that text is not the whole answer


def places(headings: Sequence[str], column: str) -> list[int]:
    """The columns that `column` may mean: by its heading, by the start of a question's title, or as `#7`."""
    keys, wanted = [_key(heading) for heading in headings], _key(column)
    if found := [k for k, heading in enumerate(headings) if heading == column] or [
        k for k, key in enumerate(keys) if key == wanted
    ]:
        return found
    if position := re.fullmatch(r"#([1-9]\d{0,4})", wanted):
        return [int(position[1]) - 1] if int(position[1]) <= len(headings) and all(headings[:2]) else []
    opening = re.compile(rf"(\d+: )?{re.escape(wanted)}(?!\w)")
    return [k for k in answer_columns(headings) if opening.match(keys[k])]


def answer_columns(headings: Sequence[str]) -> list[int]:
    """The columns that a platform's export gives to its questions."""
    keys = [_key(heading) for heading in headings]
    if is_canvas(headings):
        return [k for k, key in enumerate(keys) if _CANVAS_QUESTION.match(key)]
    if scored := [k for k, key in enumerate(keys[:-1]) if keys[k + 1] == f"{key} [score]"]:
        return scored
    if keys[:1] == ["timestamp"]:
        return [k for k, key in enumerate(keys) if k and key not in ("username", "email address", "score", "")]
    return [k for k, key in enumerate(keys) if _MOODLE_RESPONSE.fullmatch(key)]


def is_canvas(headings: Sequence[str]) -> bool:
    return {"n correct", "n incorrect"} <= set(headings)


def platform_of(headings: Sequence[str]) -> Platform:
    """Of those whose exports change the text."""
    if is_canvas(headings):
        return "Canvas"
    return "Moodle" if any(_MOODLE_RESPONSE.fullmatch(_key(heading)) for heading in headings) else None


def _key(heading: str) -> str:
    return spelling(heading[:1000]).casefold()


def response(cell: Cell, platform: Platform = None) -> Response:
    text = text_of(cell)
    if isinstance(cell, MOMENTS) or _DATE.fullmatch(text.strip()):
        return Response(text, "The spreadsheet turned this answer into a date or a time, as it does with 3/10.")
    if _SPREADSHEET_ERROR.fullmatch(text):
        return Response(text, "The spreadsheet took this answer for a formula, and kept only its error.")
    if isinstance(cell, Uncalculated):
        return Response(text, "This cell holds a formula that the spreadsheet never calculated.")
    if isinstance(cell, float):
        doubts = ((_padded(text), "The spreadsheet stored a number, which drops a final 0."),)
        return Response(text, doubts=doubts, flattened=platform is not None)
    if _HTML.match(text):
        return Response(_Flattener.flattened(text))
    return _from_canvas(text) if platform == "Canvas" else Response(text, flattened=platform == "Moodle")


def _padded(number: str) -> str:
    return number + ("0" if "." in number else ".0")


def _from_canvas(text: str) -> Response:
    text = _EQUATION_IMAGE.sub(r"\1", text)
    with_commas = text.replace("\\,", ",")
    typed, other = (text, with_commas) if "\\" in with_commas else (with_commas, text)
    doubts = (
        (other, "Canvas writes a comma and LaTeX's thin space alike."),
        (_padded(typed) if re.fullmatch(r"-?\d*\.?\d+", typed) else typed, "Canvas drops a number's final 0."),
    )
    return Response(typed, doubts=tuple(doubt for doubt in doubts if doubt[0] != typed), flattened=True)


class _Flattener(HTMLParser):
    """A rich-text answer as typed text, with its powers, subscripts and equation images kept."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    @classmethod
    def flattened(cls, html: str) -> str:
        parser = cls()
        parser.feed(html.replace("<![", "&lt;!["))  # HTMLParser fails on a malformed marked section
        parser.close()
        return "".join(parser.parts).strip()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            named = dict(attrs)
            self.parts.append(named.get("data-equation-content") or (named.get("alt") or IMAGE).removeprefix("LaTeX:"))
        elif tag not in ("p", "div", "span", "b", "i", "em", "strong"):
            self.parts.append({"sup": "^{", "sub": "_{", "br": "\n"}.get(tag, f"<{tag}>"))

    def handle_endtag(self, tag: str) -> None:
        self.parts.append({"sup": "}", "sub": "}", "p": "\n", "div": "\n"}.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.parts.append(data)
