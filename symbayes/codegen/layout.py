"""What the C and SQL files share in their looks: lines of ordinary length, and the words for what failed."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from symbayes.numeric.plan import Check

WIDTH = 120

# Where a line may break, best first: before a clause, a branch, a connective, a comparison or an operator.
_BREAKS = (
    r" (?:FROM (?<!DISTINCT FROM )|WHERE |GROUP BY |ORDER BY |UNION |(?:LEFT|CROSS) JOIN |(?<!LEFT )(?<!CROSS )JOIN )",
    r"(?<=,) ",
    r" (?:WHEN|ELSE|ON|[?:]) (?<!CASE WHEN )",
    r" THEN ",
    r" (?:AND|OR|&&|\|\|) ",
    r" (?:[<>]=?|<>|[=!]=) ",
    r" [-+] ",
    r" [*/] ",
    r" ",
)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|/\*.*?\*/""")


def wrapped(code: str, indent: str, hang: str) -> Iterator[str]:
    """One line of code as several, each broken where it is least deeply nested. Quotes and comments stay whole."""
    bare = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), code)
    ranks = {found.start(): rank for rank, each in reversed([*enumerate(_BREAKS)]) for found in re.finditer(each, bare)}
    depth, costs = 0, {}
    for token in re.finditer(r"[()]|\bCASE\b|\bEND\b| ", bare):
        depth += (token[0] in ("(", "CASE")) - (token[0] in (")", "END"))
        if token[0] == " ":
            costs[token.start()] = (ranks[token.start()] == len(_BREAKS) - 1, depth, ranks[token.start()])
    start, prefix = 0, indent
    while len(prefix) + len(code) - start > WIDTH:
        later = [place for place in costs if place > start + WIDTH // 5]
        if not (places := [place for place in later if len(prefix) + place - start <= WIDTH] or later[:1]):
            break
        end = min(reversed(places), key=costs.__getitem__)
        yield prefix + code[start:end]
        start, prefix = end + 1, indent + hang
    yield prefix + code[start:]


def comment(lines: Iterable[str], mark: str) -> list[str]:
    """Text behind a comment's mark. What is indented stays so."""
    found = []
    for line in lines:
        hang = re.match(r"(?:\w+:)?\s*", line).end() if "  " in line else 0  # type: ignore[union-attr]
        parts = textwrap.wrap(
            line, WIDTH - len(mark), subsequent_indent=" " * (hang and hang + 2), break_on_hyphens=False
        )
        found += [(mark + part).rstrip("\\ ") for part in parts or [""]]  # a backslash would join the next line
    return found


def complaint(check: Check) -> str:
    """What is wrong where the check fails."""
    if check.rounding:
        return f"rounding leaves fewer than 9 digits of {check.text}"
    return f"the {'model' if check.inputs else 'formula'} needs {check.text}"


def constants_in(code: str) -> Iterator[str]:
    """What the numbers of the checks on rounding mean, for code that has no way to name them."""
    meanings = {
        "4e-15": "a formula errs by at most 4e-15 of its size",
        "/ 100": "the error of a sum of n terms grows as sqrt(1 + n/100)",
        "1e-6": "a result keeps 9 digits if it is at least 1e-6 of the terms that cancel in it",
        "1e-300": "a double below 1e-300 loses digits",
    }
    if found := [meaning for constant, meaning in meanings.items() if re.search(rf"(?<![\d.]){constant}\b", code)]:
        yield f"Rounding: {'; '.join(found)}."
