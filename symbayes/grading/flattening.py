"""What may have been typed, where a platform's export has dropped the raising: `(1-p)m` for (1 − p)ᵐ."""

import re
from collections.abc import Iterator, Sequence

from symbayes.syntax.reading import Scope
from symbayes.syntax.vocabulary import AGGREGATES, FUNCTIONS, GREEK

_TYPED_POWER = re.compile(r"\^|\*\*|\\[a-z]|[²³¹⁰-ⁿ]")  # whoever types one does not use the editor's button
_APPLIED = (*FUNCTIONS, *AGGREGATES, "ln", "Var", "Cov", "Σ", "∑", "Π", "∏", "√")
_LONGEST_EXPONENT = 14  # in pieces


def with_powers(text: str, scope: Scope) -> Iterator[str]:
    """Every way to raise some stretches of the text, with the fewest first."""
    if _TYPED_POWER.search(text):
        return
    pieces = _pieces(text, scope)
    stretches = [(start, end) for start in range(1, len(pieces)) for end in _ends(pieces, start)]
    choices: list[tuple[tuple[int, int], ...]] = [()]
    for choice in choices:
        for start, end in stretches:
            if not choice or start > choice[-1][1]:
                choices.append((*choice, (start, end)))
                yield _raised(pieces, choices[-1])


def _pieces(text: str, scope: Scope) -> list[str]:
    """Whole names with their marks, and single characters."""
    elements = [f"{name}_?i" for name in scope.samples]
    words = sorted({*map(re.escape, (*scope.names, *GREEK, *_APPLIED)), *elements}, key=len, reverse=True)
    return re.findall(rf"(?:{'|'.join(words)}|.)(?:[\u0300-\u036f\u1d62]|_?(?:bar|hat))*", text, re.I | re.S)


def _ends(pieces: Sequence[str], start: int) -> Iterator[int]:
    """Where an exponent that starts here may end: after an operand, with its brackets closed."""
    before, first = pieces[start - 1], pieces[start]
    if not _ends_operand(before) or first == "0" or not (first[0].isalnum() or first in "-−–(∑"):
        return
    is_in_a_number, depth = before.isdigit() and first.isdigit(), 0
    for end, piece in enumerate(pieces[start : start + _LONGEST_EXPONENT], start + 1):
        depth += (piece in "([") - (piece in ")]")
        after = pieces[end] if end < len(pieces) else ""
        if depth < 0 or piece in "=≈∝<>,\n" or (is_in_a_number and not piece.isdigit()):
            return
        if not depth and _ends_operand(piece) and not (piece.isdigit() and after == "."):
            yield end


def _ends_operand(piece: str) -> bool:
    return (piece[0].isalnum() and piece not in _APPLIED) or piece in ")]|"


def _raised(pieces: Sequence[str], stretches: Sequence[tuple[int, int]]) -> str:
    opening, closing = ({stretch[k] for stretch in stretches} for k in (0, 1))
    return "".join("^{" * (k in opening) + piece + "}" * (k + 1 in closing) for k, piece in enumerate(pieces))
