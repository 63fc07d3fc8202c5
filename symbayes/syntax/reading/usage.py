"""Which words a text uses as variables. It settles whether `g(x + 1)`, `E X` and `A U B` are products.

A word is a variable if it somewhere stands where nothing else could: `p` in `(1 - p)`, `rate` in `estimate rate`.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from symbayes.syntax.reading.tokens import CLOSING, FACTOR_STARTS, INFIX_WORDS, OPENING, Token
from symbayes.syntax.vocabulary import LETTERS

FUNCTION_LETTERS = frozenset("fghFG")
SIGN_LETTERS = {"x": "*", "C": "binomial(n, k)"}  # between two factors, with what to type for each
_OPERATOR_LETTERS = frozenset({"E", "P", "U", "V", "Phi"})


def is_symbol(word: str) -> bool:
    """A Latin or Greek letter, perhaps with digits after it. No such name is taken for an English word."""
    stem = word.rstrip("0123456789")
    return len(stem) == 1 or stem in LETTERS


class Usage:
    """`word in usage` says whether the word is a variable. `keywords` are the words that are no factors."""

    def __init__(
        self, statements: Sequence[list[Token]], known: Collection[str], keywords: Collection[str] = ()
    ) -> None:
        self.statements, self.known, self.keywords = statements, known, {*INFIX_WORDS, "not", *keywords}

    def __contains__(self, word: str) -> bool:
        return word in self.known or word in self._variables

    @cached_property
    def _variables(self) -> set[str]:
        found = set()
        for tokens in self.statements:
            marks = {at for pair in differentials(tokens) for at in pair}
            words = (at for at, token in enumerate(tokens) if token.kind == "word" and at not in marks)
            found |= {decorated(tokens, at)[0] for at in words if self._is_variable(tokens, at)}
        return found

    def _is_variable(self, tokens: list[Token], at: int) -> bool:
        word, before, after = tokens[at].text, tokens[at - 1], tokens[decorated(tokens, at)[1]]
        if word == "T" and "^" in (before.kind, before.kind == "{" and tokens[at - 2].kind):
            return False  # it may be a transpose
        if word in ("P", "V") and is_subscript(tokens, at + 1):  # a family of covariances, if declared or in a law
            is_declared = tokens[after_operand(tokens, at + 1)].text in ("in", "∈", "\\in")
            return is_declared or any(each.kind == "~" for each in tokens[:at])
        if word in _OPERATOR_LETTERS:
            return after.kind != "|" and not self.starts_operand(after)
        if word in SIGN_LETTERS and tokens[at].spaced and after.spaced:
            return not (self.ends_operand(before) and self.starts_operand(after))
        if word == "H" and after.kind == "(":
            return after.spaced and after.start - tokens[at].end < len("\\big")  # H\left( has no space
        if is_symbol(word):
            return after.kind != "(" or (after.spaced and word not in FUNCTION_LETTERS)
        is_element = (
            after.kind == "["
            and not after.spaced
            and len(tokens[at + 2].text) == 1
            and not tokens[at + 2].text.isupper()
        )
        return is_element or not (self.ends_operand(before) or self.starts_operand(after))

    def starts_operand(self, token: Token) -> bool:
        return token.kind in FACTOR_STARTS and token.text.lower() not in self.keywords

    def ends_operand(self, token: Token) -> bool:
        is_operand = token.kind in CLOSING or token.kind in ("word", "number", "'", "⊤")
        return is_operand and token.text.lower() not in self.keywords

    def with_signs(self, tokens: list[Token]) -> list[Token]:
        """With the words that stand for signs made into them: in `A U B`, `x bar`, `p-hat` and `d/dx`."""
        signs: dict[int, list[Token]] = {}
        words = [(at, token.text) for at, token in enumerate(tokens) if token.kind == "word"]
        for at in (at for at, word in words if word == "U"):
            has_operand = self.starts_operand(tokens[at + 1]) or tokens[at + 1].text == "not"
            if self.ends_operand(tokens[at - 1]) and has_operand and "U" not in self:
                signs[at] = [tokens[at]._replace(kind="or")]
        for at in (at for at, word in words if word in ("bar", "hat")):
            has_dash = tokens[at - 1].kind == "-" and not tokens[at - 1].spaced
            name = tokens[at - 1 - has_dash]
            if name.kind == "word" and self.ends_operand(name) and tokens[at + 1].kind not in OPENING:
                signs[at - has_dash], signs[at] = [], [tokens[at]._replace(kind=f"{tokens[at].text} mark")]
        for pair in differentials(tokens) if any(word[0] == "d" for _, word in words) else ():
            is_operator = tokens[pair[0]].text == "d" and tokens[pair[0] + 1].kind in ("/", "}", "^")
            if not any(tokens[at].text in self for at in pair if not (is_operator and tokens[at].text == "d")):
                signs |= {at: list(_as_differential(tokens[at])) for at in pair}
        return [each for at, token in enumerate(tokens) for each in signs.get(at, (token,))] if signs else tokens


def decorated(tokens: list[Token], at: int) -> tuple[str, int]:
    """The word at `at` with its subscript, as `mu0` or `F_X`, and the place after its subscripts and exponents."""
    name, end = tokens[at].text, at + 1
    while (mark := tokens[end].kind) in ("_", "^"):
        start, end = end + 1, after_operand(tokens, end + 1 + (tokens[end + 1].kind == "-"))
        script = "".join(token.text for token in tokens[start:end]).strip("{}") if mark == "_" else ""
        name += script if script.isdigit() or not script else f"_{script}"
    return name, end


def is_subscript(tokens: list[Token], at: int) -> bool:
    """Whether the bracket at `at` holds an index or a label, as `[k]` and `[z[i]]` do."""
    texts = [token.text for token in tokens[at : after_operand(tokens, at)]]
    return re.fullmatch(r"\[([ijk]|\w+\[[ij]\])\]", "".join(texts)) is not None


def after_operand(tokens: list[Token], at: int) -> int:
    """The place after the token at `at`, or after the whole bracket that it opens."""
    depth = 0
    for end in range(at, len(tokens) - 1):
        depth += (tokens[end].kind in OPENING) - (tokens[end].kind in CLOSING)
        if depth <= 0:
            return end + 1
    return len(tokens) - 1


def differentials(tokens: list[Token]) -> Iterator[tuple[int, ...]]:
    """The places of the d's in whatever looks like `d/dx`, `dy/dx`, `d^2 f/(dx dy)` or `\\frac{d}{dx}`."""
    for top in [at for at, token in enumerate(tokens) if token.text[:1] == "d" and _is_differential(token)]:
        line = top + 1
        while tokens[line].kind in (*FACTOR_STARTS, "^", "_"):
            line = after_operand(tokens, line)
        is_fraction = tokens[line].kind == "}" and tokens[top - 2].kind == "frac"
        if not (is_fraction or tokens[line].kind == "/"):
            continue
        bottom = line + 1 + (tokens[line + 1].kind in ("(", "{"))
        if _is_differential(tokens[bottom]) and (
            tokens[bottom].text != "d" or tokens[bottom + 1].kind in ("word", "(")
        ):
            second = bottom + 1 + (tokens[bottom].text == "d")
            is_mixed = tokens[top + 1].kind == "^" and _is_differential(tokens[second])
            yield (top, bottom, second) if is_mixed else (top, bottom)


def _is_differential(token: Token) -> bool:
    return token.kind == "word" and token.text[0] == "d" and (token.text == "d" or is_symbol(token.text[1:]))


def _as_differential(token: Token) -> Iterator[Token]:
    yield token._replace(kind="∂", text="d", end=token.start + 1)
    if token.text != "d":
        yield Token("word", token.text[1:], token.start + 1, token.end)
