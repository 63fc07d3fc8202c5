"""Text is wrong only if it is wrong under every natural reading.

The mark is always that of the likeliest reading. Another one can send the text to a person, but never earns the mark.
"""

import re
from collections.abc import Callable
from itertools import islice
from unicodedata import normalize

from symbayes.grading.decimal_commas import with_decimal_points
from symbayes.grading.flattening import with_powers
from symbayes.grading.programs import with_plain_code
from symbayes.syntax.reading import Forks, Scope

_MOST_WAYS, _MOST_POWERS = 15, 600
_SPACED_EXPONENT = re.compile(r"(?<![\w.^])(\d*\.?\d+) ?([eE]) ?([-−+]?)(\d+)(?![\w.(])")
_TIMES = re.compile(r"(?<=[\d)])x(?=\d*\.\d)")  # as in `0.9x0.02`, where x0 would be a name
_RUN_ON = re.compile(r"(?<![a-zA-Z])([lI]n|㏑|sqrt)(\d*\.?\d+)(?![\w.(^])")  # unlike log2, these are no functions
_RAISED_POINT = re.compile(r"(?<![\w.·^])(\d+)·(\d+)(?![\w·^²³(]|[.,]\d)")
_SMALL_FRACTION = re.compile("([⁰¹²³⁴-⁹]+)⁄([₀-₉ₙ]+)")
_CHOOSE = re.compile(
    r"(?<![\w.)}])(?:(?:\{\})?\^\{?(\w+)\}? ?C_\{?(\w+?)\}?|(\d+) ?C ?(\d+)|(\d+|[a-z])C(\d+|[a-z]))(?![\w.])"
)
_RECURRING = re.compile(
    r"""(?<![\w.])(?P<whole>\d*)\.(?P<once>\d*?)
        (?P<period>\(\d+\)|\\(?:overline|bar|dot)\{\d+\}|(?:\d[\u0304\u0305\u0307])+|(?<=\.)\d\ recurring)
        (?![\^\d²³\\])""",
    re.X,
)


def doubt(text: str, forks: Forks, may_hold: Callable[[str, Forks], bool], scope: Scope, flattened: bool) -> str:
    """Why text that is wrong by way of `forks` may yet be right, or nothing. `flattened` text has lost its powers."""
    for other in islice(forks.others(), _MOST_WAYS):
        if may_hold(text, other):
            return f"can be read in two ways: {min(other.turned).advice}."
    if text.endswith("!") and may_hold(text.rstrip("!"), Forks()):
        return "can be read in two ways: leave out the ! unless it is a factorial."
    raised = with_powers(text, scope) if flattened else iter(())
    if any(may_hold(each, Forks()) for each in islice(raised, _MOST_POWERS)) or next(raised, None):
        return "may have had a power, which the export drops. The mark depends on what was typed."
    return ""


def respelt(text: str, scope: Scope) -> str:
    """Code as maths, `4.2 e-3` as `4.2e-3`, `2x0.5` and `5C2` as they are meant, and `0.(3)` as a fraction."""

    def fraction(found: re.Match[str]) -> str:
        whole, once, period = found["whole"] or "0", found["once"], re.sub(r"\D", "", found["period"])
        if once and found["period"][0] == "(" and not scope.turns(text, found.start(), "type a fraction, or *"):
            return found[0]
        return f"({int(whole + once + period) - int(whole + once)}/{'9' * len(period)}{'0' * len(once)})"

    def point(found: re.Match[str]) -> str:
        is_decimal = found[1] == "0" or scope.turns(text, found.start(), "type . for a decimal point, and * for times")
        return f"{found[1]}.{found[2]}" if is_decimal else found[0]

    text = with_decimal_points(with_plain_code(text, scope), scope)
    if not text.isascii():
        text = _SMALL_FRACTION.sub(lambda found: f"({normalize('NFKC', found[0])})", _RAISED_POINT.sub(point, text))
    if "C" in text and "C" not in scope.names:
        text = _CHOOSE.sub(lambda found: f"binomial({', '.join(filter(None, found.groups()))})", text)
    if "e" not in scope.names:
        text = _SPACED_EXPONENT.sub(r"\1\2\3\4", text)
    return _RECURRING.sub(fraction, _TIMES.sub("*", _RUN_ON.sub(r"\1(\2)", text)))
