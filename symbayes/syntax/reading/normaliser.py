"""Brings the many Unicode spellings of one symbol down to one, remembering where each character came from."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

MACRON, CIRCUMFLEX = "\u0304", "\u0302"

_SAME = {
    **dict.fromkeys("−–—‐‑‒", "-"), **dict.fromkeys("×·⋅∙∗•", "*"), **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("′’‘´", "'"), **dict.fromkeys("“”„", '"'), **dict.fromkeys("…⋯", "..."),
    **dict.fromkeys("\u0305¯‾", MACRON), "ˆ": "^", "″": "''", "∼": "~", "∣": "|", "∑": "Σ", "∏": "Π", "ℓ": "ℓ",
    "≤": "<=", "⩽": "<=", "≦": "<=", "≥": ">=", "⩾": ">=", "≧": ">=", "≠": "!=", "∞": "∞", "ℕ": "ℕ", "ℤ": "ℤ", "ℝ": "ℝ",
    "ϑ": "θ", "ϕ": "φ", "ϵ": "ε", "ß": "β", "∉": "∉", "▒": " ", "ᵀ": "⊤",
}  # fmt: skip
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def normalise(text: str, start: int, end: int) -> tuple[str, Sequence[int]]:
    """The normal form of `text[start:end]`, and for each of its characters and its end the position in `text`."""
    if text[start:end].isascii():
        return text[start:end], range(start, end + 1)
    pieces: list[tuple[str, int]] = []
    quoted = False
    for script, run in groupby(range(start, end), key=lambda at: _script(text[at])):
        places = list(run)
        if script and not quoted:
            pieces.append((script + "{", places[0]))
        for at in places:
            piece = _character(text[at])
            quoted ^= piece == '"'
            pieces.append((text[at] if quoted and piece != '"' else piece, at))
        if script and not quoted:
            pieces.append(("}", places[-1]))
    return "".join(piece for piece, _ in pieces), [*(at for piece, at in pieces for _ in piece), end]


def _script(character: str) -> str:
    return "" if character == "ᵀ" else _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")


def _character(character: str) -> str:
    if character in _SAME:
        return _SAME[character]
    if unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    apart = unicodedata.normalize("NFD", character)
    if apart[1:] in (MACRON, CIRCUMFLEX):
        return apart
    plain = "".join(_SAME.get(part, part) for part in unicodedata.normalize("NFKC", character))
    return f"({plain})" if unicodedata.decomposition(character).startswith("<fraction>") else plain
