"""The notation of vectors and matrices: transposes, norms, ∇, spaces such as R^(n x d), and functions such as `det`.

Each is rewritten among the tokens, to the sign ⊤ or to an `applied` word with its arguments in brackets.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from symbayes.syntax.matrices import MATRIX_FAMILIES, MATRIX_FUNCTIONS, PROPERTIES, transpose
from symbayes.syntax.reading import atoms, calls
from symbayes.syntax.reading.tokens import CLOSING, FACTOR_STARTS, INFIX_WORDS, OPENING, RELATIONS, Token
from symbayes.syntax.reading.usage import after_operand, is_symbol
from symbayes.syntax.tree import ONE, TWO, Call, Mul, Name, Node, call

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

ENTRYWISE = Name("⊙")  # among the factors of a draft, where it parts two products

_FUNCTIONS = {name.lower(): name for name in (*MATRIX_FUNCTIONS, "dot", "logdet", "logsumexp", "abs")}
_FUNCTIONS |= {"trace": "tr", "inverse": "inv", "grad": "Gradient", "eye": "identity", "onehot": "unit"}
_FUNCTIONS |= dict.fromkeys(("expit", "invlogit"), "sigmoid") | {"determinant": "det", "lse": "logsumexp"}
_ADJECTIVES = {
    **{tuple(each.split()): each for each in PROPERTIES},
    **dict.fromkeys([("positive", "-", "definite"), ("pd",), ("spd",)], "positive definite"),
    **dict.fromkeys([("positive", "semi", "-", "definite"), ("psd",)], "positive semidefinite"),
    **dict.fromkeys([("nonsingular",), ("non", "-", "singular")], "invertible"),
}
_TIMES = re.compile(r"([a-wyzA-Z]|)x([a-wyzA-Z]|\d+)")


def speaks_of_matrices(statements: Sequence[list[Token]]) -> bool:
    """Whether a problem names a space of vectors or a family on one, writes a matrix out, or has a transpose."""
    formulas = (tokens for tokens in statements if tokens[0].text.lower() not in ("data", "observe", "observed"))
    return any(one.kind == other.kind == "[" for tokens in formulas for one, other in pairwise(tokens)) or any(
        token.kind == "⊤" or _is_space(tokens, at) or (token.text.lower() in MATRIX_FAMILIES and after.kind == "(")
        for tokens in statements
        for at, (token, after) in enumerate(pairwise(tokens))
    )


def _is_space(tokens: list[Token], at: int) -> bool:
    is_power = (
        tokens[at].text in ("R", "ℝ") and tokens[at + 1].kind == "^" and tokens[at - 1].text in ("in", "∈", r"\in")
    )
    return is_power and "+" not in (tokens[at + 2].kind, tokens[at + 2].kind == "{" and tokens[at + 3].kind)


def with_matrix_signs(statements: Sequence[list[Token]], known: Collection[str], text: str) -> list[list[Token]]:
    """`known` are names that the statements may use without showing that they are names."""
    marked = [_with_norms(list(_marked(tokens, known, text))) for tokens in statements]
    pairs = (pair for tokens in marked for pair in pairwise(tokens))
    names = {*known, *(each.text for each, after in pairs if each.kind == "word" and after.kind not in "({")}
    letters = {name for name in names if is_symbol(name)}
    whole = {*known, *(tokens[0].text for tokens in marked if tokens[1:] and tokens[1].kind == "=" and _is_new(tokens))}
    return [list(_with_products(list(_apart(tokens, letters, whole)), letters)) for tokens in marked]


def _is_new(tokens: list[Token]) -> bool:
    """Whether the first word is a name with a size for its subscript, as `Sn` is, which no product would be."""
    return tokens[0].text[1:] == "n"


def _as(token: Token, kind: str, text: str | None = None) -> Token:
    return token._replace(kind=kind, text=kind if text is None else text)


def _marked(tokens: list[Token], known: Collection[str], text: str) -> Iterator[Token]:
    at = 0
    while at < len(tokens) - 1:
        found, at = _transposed(tokens, at) or _worded(tokens, at, known) or _signed(tokens, at, text)
        yield from found
    yield tokens[-1]


def _transposed(tokens: list[Token], at: int) -> tuple[list[Token], int] | None:
    """`^T`, `^{⊤}`, `^{-T}`, `.T`, a prime, or the `^TX` of `X^TX`, with the place after it."""
    token, after = tokens[at], tokens[at + 1]
    is_derivative = tokens[at - 1].text in ("l", "ell", "'") and after.kind in "('"
    if token.kind == "⊤" or (token.kind == "'" and not is_derivative):
        return [_as(token, "⊤")], at + 1
    if token.kind != "^":
        return None
    end = after_operand(tokens, at + 1 + (after.kind == "-"))
    inside = [each for each in tokens[at + 1 : end] if each.kind not in "{}"]
    sign = _as(token, "⊤")._replace(end=tokens[end - 1].end)
    match ["T" if each.kind in "⊤'" else each.text for each in inside]:
        case ["T"]:
            return [sign], end
        case ["-", "T"]:
            return [token, _as(token, "{"), _as(token, "-"), _as(token, "number", "1"), _as(token, "}"), sign], end
        case [word] if after.kind == "word" and word[0] == "T" and not after.whole:
            return [sign, after._replace(text=word[1:], start=after.start + 1)], end
    return None


def _worded(tokens: list[Token], at: int, known: Collection[str]) -> tuple[list[Token], int] | None:
    """A space, an adjective or a function."""
    token, after = tokens[at], tokens[at + 1]
    if token.kind != "word" or token.text in known:
        return None
    for words, adjective in _ADJECTIVES.items():
        if tuple(each.text.lower() for each in tokens[at : at + len(words)]) == words:
            return [token._replace(text=adjective, end=tokens[at + len(words) - 1].end)], at + len(words)
    name = _FUNCTIONS.get(token.text.lower())
    if name and (after.kind in OPENING or (name in ("det", "tr") and after.kind in ("word", "Σ"))):
        return [_as(token, "applied", name)], at + 1
    return None


def _signed(tokens: list[Token], at: int, text: str) -> tuple[list[Token], int]:
    token, after = tokens[at], tokens[at + 1]
    if _is_space(tokens, at):
        end = after_operand(tokens, at + 2)
        inside = tokens[at + 3 : end - 1] if tokens[at + 2].kind in OPENING else tokens[at + 2 : end]
        return [_as(token, "applied", "reals"), _as(token, "("), *_sizes(inside), _as(tokens[end - 1], ")")], end
    match token.kind:
        case "⊙":
            return [_as(token, "*"), _as(token, "applied", "⊙"), _as(token, "*")], at + 1
        case "∇":
            return [_as(token, "applied", "∇")], at + 1
        case "⟨":
            return [_as(token, "applied", "dot"), _as(token, "(")], at + 1
        case "⟩":
            return [_as(token, ")")], at + 1
        case "@":
            return [_as(token, "*")], at + 1
        case "|" if token.text == "\\|":
            return [_as(token, "∥")], at + 1
        case "|" if after.text == "|" and not after.spaced:
            return [_as(token, "∥", "||")._replace(end=after.end)], at + 2
        case "Σ" if _is_sigma(tokens, at, text):
            has_digit = after.kind == "number" and not after.spaced
            return [_as(token, "word", "Sigma" + after.text * has_digit)._replace(whole=True)], at + 1 + has_digit
    return [token], at + 1


def _sizes(tokens: list[Token]) -> Iterator[Token]:
    for token in tokens:
        if token.text == "x" or token.kind == "*":
            yield _as(token, ",")
        elif token.kind == "word" and (found := _TIMES.fullmatch(token.text)):
            yield from [token._replace(text=found[1])] * bool(found[1])
            yield _as(token, ",")
            yield _as(token, "number" if found[2].isdigit() else "word", found[2])
        else:
            yield token


def _is_sigma(tokens: list[Token], at: int, text: str) -> bool:
    """Whether Σ is the letter. It is a sum if it is typed as one, has limits, or is the first sign over an index."""
    token, after = tokens[at], tokens[at + 1]
    if token.text == r"\sum" or text[token.start] == "∑":
        return False
    if after.kind == "_":
        below = [each.text for each in tokens[at + 2 : after_operand(tokens, at + 2)]]
        return "=" not in below and {"i", "j"}.isdisjoint(below)
    if token.text == r"\Sigma" or after.kind not in FACTOR_STARTS or (after.kind == "number" and not after.spaced):
        return True
    rest = tokens[at + 1 :]
    has_index = any(each.text == "i" and before.kind in "_[{" for before, each in pairwise(rest))
    return not has_index or any(each.text in ("sum", r"\sum") for each in tokens[:at])


def _with_norms(tokens: list[Token]) -> list[Token]:
    """Double bars that pair off inside one bracket are a norm. A lone pair is that of KL(p || q)."""
    found: list[Token] = []
    levels: list[list[int]] = [[]]  # in each open bracket, the places of the bars that are still open
    at = 0
    while at < len(tokens):
        token, at = tokens[at], at + 1
        if token.kind in OPENING:
            levels.append([])
        elif token.kind in CLOSING and levels[1:]:
            levels.pop()
        if (
            token.kind == "∥"
            and levels[-1]
            and found[-1].kind in (*CLOSING, "word", "number", "⊤", "hat mark", "bar mark")
        ):
            start, power = levels[-1].pop(), []
            if tokens[at].kind == "^" and tokens[end := after_operand(tokens, at + 1)].kind == "_":
                power, at = tokens[at:end], end
            order = []
            if tokens[at].kind == "_":
                order, at = (
                    [_as(token, ","), *tokens[at + 1 : after_operand(tokens, at + 1)]],
                    after_operand(tokens, at + 1),
                )
            found[start : start + 1] = [_as(found[start], "applied", "norm"), _as(found[start], "(")]
            found += [*order, _as(token, ")"), *power]
        else:
            levels[-1] += [len(found)] * (token.kind == "∥")
            found.append(token)
    return found


def _apart(tokens: list[Token], letters: Collection[str], known: Collection[str]) -> Iterator[Token]:
    """`Xw` is a product, where X and w are names."""
    for before, token in pairwise([tokens[-1], *tokens]):
        word = token.text
        is_run = token.kind == "word" and len(word) > 1 and before.kind != "_" and word not in known
        if is_run and not word.islower() and all(each in letters for each in word) and not calls.function_named(word):
            for at, letter in enumerate(word):
                yield token._replace(text=letter, start=token.start + at, spaced=token.spaced and not at)
        else:
            yield token


def _with_products(tokens: list[Token], letters: Collection[str]) -> Iterator[Token]:
    """A capital that names a matrix is no operator, as P and H otherwise are in `P H^T` and `P(I - K*H)`."""
    for at, (token, after) in enumerate(pairwise(tokens)):
        yield token
        is_name = token.kind == "word" and token.text in letters and token.text[0].isupper() and token.text != "E"
        is_factor = after.kind in ("word", "applied", "(", "hat", "bar") and after.text.lower() not in INFIX_WORDS
        if (
            is_name
            and is_factor
            and tokens[at - 1].kind not in "~_"
            and (after.kind != "word" or after.text in letters)
        ):
            inside = tokens[at + 1 : after_operand(tokens, at + 1)]
            if not any(each.kind in (*RELATIONS, ",", ";", "|") for each in inside):
                yield _as(after, "*")
    yield tokens[-1]


def applied(parser: Parser) -> Node:
    token = parser.advance()
    name = token.text
    if name == ENTRYWISE.id:
        return ENTRYWISE
    if name == "∇":
        return _nabla(parser)
    args = calls.arguments(parser) if parser.token.kind in OPENING else [parser.factor()]
    match name, [parser.numeric(arg) for arg in args]:
        case "norm", [inside, order]:
            if order not in (ONE, TWO, Name("F"), Name("fro")):
                raise parser.error("a norm is Euclid's or Frobenius's, or else norm(v, 1).", token)
            return call("total", call("abs", inside)) if order == ONE else call(name, inside)
        case "dot", [left, right]:
            return Mul((transpose(left), right))
        case "logdet", [inside]:
            return call("log", call("det", inside))
        case "logsumexp", [inside]:
            return call("log", call("total", call("exp", inside)))
        case "zeros", [size]:
            return call(name, size, 1)
    least, most = MATRIX_FUNCTIONS.get(name, (1, 2) if name == "reals" else (2, 2) if name == "dot" else (1, 1))
    if not least <= len(args) <= most:
        example = f", as in {name}(x^T*A*x, x)" * (name in ("Gradient", "Hessian"))
        cause = f"{name} takes {most} argument{'s' * (most > 1)}{example}."
        raise parser.error("type a shape as R^d or R^(n x d)." if name == "reals" else cause, token)
    return Call(name, tuple(args))


def _nabla(parser: Parser) -> Node:
    """`∇_w f` and `∇²_w f`. Like d/dx it takes the product that follows it."""
    order: Node = ONE
    variable = None
    while parser.token.kind in ("^", "_"):
        if parser.advance().kind == "^":
            order = atoms.argument(parser)
        else:
            variable = atoms.script(parser)
    if variable is None or order not in (ONE, TWO):
        raise parser.error("say what the gradient is in, as in ∇_w (w^T*x) or Gradient(w^T*x, w).", parser.peek(-1))
    return call("Gradient" if order == ONE else "Hessian", parser.numeric(parser.term()), variable)
