"""How wide LaTeX will set things, in ems. The figures are Computer Modern's, rounded up."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

_TOKEN = re.compile(
    r"\\(?:begin|end)\{\w+\}|\\(?:text|textbf|mathrm|operatorname)\{(?:[^{}\\]|\\.|\{\})*\}|\\[A-Za-z]+|\\.|\S"
)
_SCRIPT = 0.74
_STACKED_LIMITS = (r"\bigcap", r"\bigcup", r"\lim", r"\max", r"\min")
_WIDTHS = {
    token: width
    for width, tokens in (
        (0.0, r"\hat \bar \widehat \overline \mathbb \substack \displaystyle"),
        (0.1, r"\mathbf \boldsymbol"),
        (0.17, r"\, \operatorname"),
        (0.3, r"\; . ' ! \lvert \rvert \left \right"),
        (0.42, r"( ) [ ] i j l t \ell \Bigl \Bigr"),
        (0.5, r"\lVert \rVert 0 1 2 3 4 5 6 7 8 9 , / \theta a b c e r s"),
        (0.9, r"m w M W \mid \% \sqrt \top \nabla"),
        (1.0, r"\quad \infty \cdot \int"),
        (1.25, r"+ - \times \cap \cup \odot \ln \ldots &"),
        (1.36, r"= < > \le \ge \ne \approx \propto \sim \in \to"),
        (1.4, r"\sum \prod"),
        (1.65, r"\bigcap \bigcup \lim"),
        (2.2, r"\det \exp \min \max \sin \cos \tan \sinh \cosh \tanh"),
        (2.0, r"\qquad"),
        (3.0, r"\arctan \bmod \Longrightarrow \Longleftrightarrow"),
    )
    for token in tokens.split()
}


@lru_cache(maxsize=4096)
def formula_width(latex: str) -> float:
    return _group(iter(_TOKEN.findall(latex)))


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    return sum(1.0 if _is_wide(character) else 0.75 if character.isupper() else 0.52 for character in text)


def _is_wide(character: str) -> bool:
    return character in "MW@%" or unicodedata.east_asian_width(character) in "WF"


def _group(tokens: Iterator[str]) -> float:
    """Reads to the end of the present group. Its width is that of its widest row."""
    widest = total = 0.0
    before = 0.0  # the width of what scripts would attach to
    scripts, stacked = 0.0, False
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token in "^_":
            script = 0.06 + _SCRIPT * _item(next(tokens), tokens) - (before if stacked else 0)
            total += max(0, script - scripts)
            scripts = max(scripts, script)
        elif token == r"\\":
            widest, total = max(widest, total), 0
        else:
            before, scripts, stacked = _item(token, tokens), 0, token in _STACKED_LIMITS
            total += before
    return max(widest, total)


def _item(token: str, tokens: Iterator[str]) -> float:
    if token == "{":
        return _group(tokens)
    if token in (r"\frac", r"\binom"):
        return max(_item(next(tokens), tokens), _item(next(tokens), tokens)) + (0.3 if token == r"\frac" else 1.5)
    if token.startswith(r"\begin"):
        return 1.3 * _group(tokens)  # each column is as wide as its widest cell, and these may be in different rows
    if token.startswith((r"\text{", r"\textbf{", r"\mathrm{", r"\operatorname{")):
        return text_width(token.partition("{")[2][:-1]) + 0.17 * token.startswith(r"\o")
    return _WIDTHS.get(token) or (0.0 if token in _WIDTHS else 0.82 if token.lstrip("\\")[:1].isupper() else 0.6)
