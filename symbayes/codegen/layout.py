"""What the C and SQL files share in their looks: lines of ordinary length, and comments."""

import re
import textwrap
from collections.abc import Iterable, Iterator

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
