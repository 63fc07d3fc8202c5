"""Splits a student's run-together words, such as `2ab` and `nxbar`, into the problem's names."""

from collections.abc import Container
from dataclasses import replace
from functools import cache
from itertools import islice, pairwise, takewhile

from symbayes.errors import TextError
from symbayes.syntax.reading import maximisers
from symbayes.syntax.reading.calls import function_named
from symbayes.syntax.reading.drafts import TAGS
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.tokens import CLOSING, FACTOR_STARTS, INFIX_WORDS, OPENING, RELATIONS, Token
from symbayes.syntax.vocabulary import AGGREGATES

Piece = tuple[tuple[str, str], ...]  # the kinds and texts of the tokens that one part of a word stands for

_LONGEST = 40
_PREFIXES = ("ln", "log", "exp", "sqrt", "sum", "prod", "max", "min", "mean", "E", "P", "Var", "Cov", "pi", "e")
_WORDS = ("not", "oo", "inf", "infinity", "const", "constant", "data", "iid", "empty")
_LOOKALIKES = {"psi": "digamma", "In": "ln"}
_KEPT = frozenset({*_WORDS, *INFIX_WORDS, *TAGS, *maximisers.WORDS})


def split_words(tokens: list[Token], scope: Scope, text: str) -> list[Token]:
    if bound := _bound_letters(tokens, scope):
        scope = replace(scope, names=(*scope.names, *bound))
    declared = {*scope.names, *scope.labels}
    folded = {name.lower() for name in declared}
    result: list[Token] = []
    for token, following in pairwise([*tokens, tokens[-1]]):
        word = token.text
        is_family = word.lower() in scope.families and following.kind in OPENING  # else `nb` is n times b
        if word in ("x", "X") and result and _is_times(result, token, following, scope, text):
            result.append(token._replace(kind="*"))
        elif word in _LOOKALIKES and word not in declared:
            result.append(token._replace(text=_LOOKALIKES[word]))
        elif token.kind != "word" or token.whole or word in declared or word.lower() in _KEPT:
            result.append(token)
        elif _in_subscript(result):
            result.extend(_subscript(token, result, scope, text))
        elif word == "d" and scope.labels:
            result.append(token._replace(kind="∂"))
        elif len(word) == 1 or word.lower() in folded or function_named(word) or is_family:
            result.append(token)
        else:
            result.extend(_split(token, scope, text))
    return result


def _bound_letters(tokens: list[Token], scope: Scope) -> list[str]:
    """The k of `Σ_{k=0}` and the x of `∫ ... dx`, which may be run together with names as in `e^(tk)`."""
    found = [
        letter.text
        for below, _, letter, sign in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False)
        if below.kind == "_" and sign.kind == "="
    ]
    if any(token.kind == "∫" for token in tokens):
        found += [after.text for token, after in pairwise(tokens) if token.text == "d"]
        found += [token.text[1:] for token in tokens if token.text[:1] == "d"]
    return [each for each in found if len(each) == 1 and each.isalpha() and each not in (*scope.names, "i", "j")]


def _is_times(before: list[Token], letter: Token, after: Token, scope: Scope, text: str) -> bool:
    """Whether an `x` between two factors is a sign. Where x is also a name, the other reading is a fork."""
    last, is_name = before[-1], "x" in scope.names or "X" in scope.names
    if last.kind == after.kind == "number" and (after.text == "10" or not is_name):
        return True
    ends_factor = last.kind in (*CLOSING, "number", "!", "bar mark", "hat mark") or _is_operand_word(last)
    starts_factor = after.kind in FACTOR_STARTS and after.text.lower() not in INFIX_WORDS
    if not (letter.kind == "word" and letter.spaced and after.spaced and ends_factor and starts_factor):
        return False
    if not is_name:
        return True
    side = takewhile(lambda token: token.kind not in RELATIONS, reversed(before))
    is_summed = any(token.kind in "ΣΠ∫" or function_named(token.text) in AGGREGATES for token in side)
    is_of_one = any(token.text in ("f", "pdf") for token in before)  # the density of one observation
    is_element = is_summed or is_of_one or ("x" not in scope.samples and letter.text in scope.names)
    return is_element == scope.turns(text, letter.start, "type * for times")


def _is_operand_word(token: Token) -> bool:
    return token.kind == "word" and token.text.lower() not in (*INFIX_WORDS, "not") and not function_named(token.text)


def _in_subscript(before: list[Token]) -> bool:
    kinds = [token.kind for token in before[-2:]]
    return kinds[-1:] == ["_"] or kinds == ["_", "{"]


def _subscript(token: Token, before: list[Token], scope: Scope, text: str) -> list[Token]:
    """In `t_iy_i` the subscript is the one letter."""
    is_declared = len(before) > 1 and f"{before[-2].text}_{token.text}" in scope.names
    if before[-1].kind != "_" or is_declared or len(token.text) == 1 or token.text[0] not in "ijk":
        return [token]
    rest = token._replace(text=token.text[1:], start=token.start + 1)
    return [token._replace(text=token.text[0]), *split_words([rest], scope, text)]


def _split(token: Token, scope: Scope, text: str) -> list[Token]:
    pieces = _pieces(scope, fold=False)
    if not (spellings := _spellings(token.text, pieces)):
        spellings = _spellings(token.text, pieces := _pieces(scope, fold=True))
    if len(spellings) > 1 and "l" not in scope.names:  # a label is no factor, so `lnL` is a logarithm
        spellings = [each for each in spellings if ("l", "n") not in pairwise(each)] or spellings
    likelihoods = scope.labels.difference(scope.names, ("p", "f"))
    spellings = [each for each in spellings if sum(part in likelihoods for part in each) < 2]  # `NLL` is no product
    readings = [[pieces[part] for part in spelling] for spelling in spellings]
    if len(readings) > 1:
        shown = " or as ".join(
            "*".join("".join(part for _, part in piece) for piece in reading) for reading in readings
        )
        raise TextError(f"{token.text} can be read as {shown}. Put * between the factors.", text, token.start)
    if not readings:
        return [token]
    parts = [part for piece in readings[0] for part in piece]
    return [
        Token(kind, word, token.start, token.end, token.spaced and not k, token.apart and not k, True)
        for k, (kind, word) in enumerate(parts)
    ]


def _pieces(scope: Scope, fold: bool) -> dict[str, Piece]:
    pieces: dict[str, Piece] = {name: (("word", name),) for name in (*_PREFIXES, *scope.labels)}
    if scope.labels:
        pieces["d"] = (("∂", "d"),)
    for name in scope.names:
        word = ("word", name)
        for spelling in (name, name.swapcase()) if fold and len(name) == 1 else (name,):
            if spelling != name and spelling in scope.names:
                continue
            pieces[spelling + "hat"] = (word, ("hat mark", "hat"))
            if name in scope.squares:
                pieces[spelling + "2"] = pieces[spelling + "sq"] = (word, ("^", "^"), ("number", "2"))
            if name in scope.samples:
                pieces[spelling + "bar"] = (word, ("bar mark", "bar"))
                for index in ("i", "j", "1", "2", "3", "n"):
                    pieces[spelling + index] = (word, ("_", "_"), ("number" if index.isdigit() else "word", index))
                for other in scope.samples:
                    for pair in {spelling + other, (name + other).lower()} if fold else {name + other}:
                        pieces[f"S{pair}"] = (("word", "S"), ("_", "_"), ("word", pair))
            pieces[spelling] = (("word", spelling),)  # its case is settled later, as a sum may bind it
    return pieces | {name: (("word", name),) for name in scope.names}


def spelt_with(word: str, pieces: Container[str]) -> tuple[str, ...]:
    """One way to spell `word` with the pieces, or nothing."""
    return next(iter(_spellings(word, pieces)), ())


def _spellings(word: str, pieces: Container[str]) -> list[tuple[str, ...]]:
    """Up to two ways to spell `word` with the pieces. A word that is one piece is that piece."""

    @cache
    def starting(at: int) -> list[tuple[str, ...]]:
        if at == len(word):
            return [()]
        ends = (end for end in range(len(word), at, -1) if word[at:end] in pieces)
        return list(islice(((word[at:end], *rest) for end in ends for rest in starting(end)), 2))

    return [] if len(word) > _LONGEST else [(word,)] if word in pieces else starting(0)
