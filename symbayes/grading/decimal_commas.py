"""Numbers and lists as much of the world writes them: `0,9·0,02`, `[46,1; 55,9]`, `N(4; 16)` and `0,18 : 0,67`."""

import re

from symbayes.grading.brackets import closing, depths_in, split
from symbayes.syntax.reading import Scope

_NUMBER = re.compile(r"(?<![\w.])(?<!\d,)(?P<whole>\d+)(?:,|\{,\})(?P<part>\d+)(?!\d|[,.]\d|,\.\.)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\W+\d{3}")
_BEFORE_A_VALUE = re.compile(r"(?:[-+−*/^·×√÷}]|\b(?:exp|ln|log|sqrt|Phi)|Φ|frac) ?(?:\\left)?$")
_AFTER_A_VALUE = re.compile(r" ?[*/^·×÷²³]")
_SEPARATOR, _SEMICOLON = re.compile(";|, "), re.compile(";")
_COLON = re.compile(r"(?<=[\w)²]) : (?=[\w(Σ√])")


def with_decimal_points(text: str, scope: Scope) -> str:
    """A comma that may part two numbers or mark thousands stays, unless another in the text is a decimal one."""
    if scope.shapes is not None and "[" in text:
        return text
    found = [each for each in _NUMBER.finditer(text) if _is_one_value(text, each)]
    if any(not _is_doubtful(text, each) for each in found) and not re.search(r"\d\.\d", text):
        for each in reversed(found):
            text = f"{text[: each.start()]}{each['whole']}.{each['part']}{text[each.end() :]}"
    return _with_commas(text, scope) if ";" in text else _with_quotients(text) if " : " in text else text


def _is_one_value(text: str, number: re.Match[str]) -> bool:
    """Whether it stands in no list, or in one whose items are set apart by more than a bare comma."""
    depths = depths_in(text)
    if depths[number.start()] <= 0 or "{" in number[0]:
        return not re.search(r"\b(?:for|if|when) \w ?= ?$", text[: number.start()])
    if re.search(r"[<>≤≥]=? ?[-−]?$", text[: number.start()]):
        return True
    start = max((place for place in range(number.start()) if depths[place] < depths[number.start()]), default=0)
    before, end = text[:start], closing(text, start) or len(text)
    is_a_value = _BEFORE_A_VALUE.search(before) or (_AFTER_A_VALUE.match(text, end + 1) and not before[-1:].isalpha())
    return not before.endswith("_") and bool(is_a_value or split(_SEPARATOR, text[start + 1 : end])[1:])


def _is_doubtful(text: str, number: re.Match[str]) -> bool:
    """As in `1,000`, `1/2,1/3` and `1/2,0<x<2`. No critical value has thousands."""
    before, after = text[: number.start()], text[number.end() :]
    if _THOUSANDS.fullmatch(number[0]):
        return not re.match(r" ?[/*·]? ?(?:√|\\?sqrt|σ)", after)
    is_listed = before.endswith("/") and after.startswith(("/", ":"))
    is_listed |= text[max(number.start() - 1, 0) : number.end() + 1] in ("(0,1)", "[0,1]")
    return is_listed or bool(re.match(r" ?(?:[<≤]|\\le|otherwise|else)", after))


def _with_commas(text: str, scope: Scope) -> str:
    """The semicolon of a pair, or of a family's arguments, but not that of `f(x; θ)`."""

    def pair(found: re.Match[str]) -> str:
        name, end = found[1].lower(), closing(text, found.end(1))
        is_a_list = not name or (name in (*scope.families, "be", "b") and name not in ("f", "pdf", "pmf", "density"))
        is_its_own = end is not None and len(split(_SEMICOLON, text[found.end(1) + 1 : end])) == 2
        return f"{found[0][:-1]}," if is_a_list and is_its_own and "," not in text[found.end(1) : end] else found[0]

    return re.sub(r"(?<![\w}'])(\w*)[(\[](?:[^()\[\];]|\([^()]*\))*;", pair, text)


def _with_quotients(text: str) -> str:
    """Only after a relation, since a colon may also end a label. Between whole numbers it may give odds."""
    label, *rest = re.split("([=≈≥])", text, maxsplit=1)
    return text if "{" in text or re.search(r"[=≈] ?\d+ : \d+$", text) else label + _COLON.sub(" / ", "".join(rest))
