"""Text is wrong only if it is wrong under every natural reading.

The mark is always that of the likeliest reading. Another one can send the text to a person, but never earns the mark.
"""

import re
from collections.abc import Callable
from itertools import islice

from symbayes.grading.flattening import with_powers
from symbayes.syntax.reading import Forks, Scope

_MOST_WAYS, _MOST_POWERS = 15, 600
_SPACED_EXPONENT = re.compile(r"(?<![\w.^])(\d*\.?\d+) ?([eE]) ?([-−+]?)(\d+)(?![\w.(])")
_TIMES = re.compile(r"(?<=[\d)])x(?=\d*\.\d)")  # as in `0.9x0.02`, where x0 would be a name
_RUN_ON = re.compile(r"(?<![a-zA-Z])(ln|sqrt)(\d*\.?\d+)(?![\w.(^])")  # unlike log2, these are no functions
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


def with_plain_numerals(text: str, scope: Scope) -> str:
    """`4.2 e-3` as `4.2e-3`, `2x0.5` as a product, and `0.(3)` as a fraction. `0.1(6)` is a product first."""

    def fraction(found: re.Match[str]) -> str:
        whole, once, period = found["whole"] or "0", found["once"], re.sub(r"\D", "", found["period"])
        if once and found["period"][0] == "(" and not scope.turns(text, found.start(), "type a fraction, or *"):
            return found[0]
        return f"({int(whole + once + period) - int(whole + once)}/{'9' * len(period)}{'0' * len(once)})"

    if "e" not in scope.names:
        text = _SPACED_EXPONENT.sub(r"\1\2\3\4", text)
    return _RECURRING.sub(fraction, _TIMES.sub("*", _RUN_ON.sub(r"\1(\2)", text)))
