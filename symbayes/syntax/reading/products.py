"""When two things side by side are a product, and when the reader stops instead."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from symbayes.errors import TextError, nearest
from symbayes.syntax.reading import atoms
from symbayes.syntax.reading.drafts import Gather, bases
from symbayes.syntax.reading.missing import SEVERAL_INDICES, VECTORS, cannot, missing
from symbayes.syntax.reading.tokens import FACTOR_STARTS, OPENING, Token
from symbayes.syntax.reading.usage import FUNCTION_LETTERS, SIGN_LETTERS, after_operand, decorated, is_symbol
from symbayes.syntax.tree import ONE, TWO, Add, Call, Div, Indexed, Mul, Name, Neg, Node, Num, Pow
from symbayes.syntax.walk import is_hat, literal

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

_BINOMIAL = re.compile(r"\dC\d|\W[nm]C[kr]\b")
_AFTER_A_CALL_OR_FACTOR = FACTOR_STARTS | {"_", "^", "|"}
_TRANSPOSE = Name("T")
_USUAL_MEANINGS = {
    "H": "Type Entropy(X).",
    "M": "Type MGF(X, t), or M_X(t).",
    "I": "Type Fisher(theta) for the information, I(X; Y) for mutual information, or 1(A) for an indicator.",
    "L": "Type Likelihood(theta).",
    **dict.fromkeys(("l", "ell"), "Type LogLikelihood(theta)."),
    **dict.fromkeys("fpF", f"Type pdf(X = x), P(X = x) or P(X <= x); {cannot('name a function')}"),
    **dict.fromkeys("ghG", cannot("name a function", "its formula")),
    "rho": "Type Corr(X, Y).",
    "pi": "Type Prior(theta).",
    "sigma": "Type sigmoid(...) or SD(...).",
}


def refuse_unknown_word(parser: Parser, token: Token, functions: Iterable[str], is_exponent: bool) -> None:
    """Stops at the word just taken if it is a call that we do not know, or English beside a factor."""
    at, word = parser.at - 1, token.text
    if is_exponent:
        if parser.token.kind == "^" and not is_symbol(word):
            raise parser.error("put * between these powers, or brackets round the exponent.", token)
        return
    if parser.token.kind not in _AFTER_A_CALL_OR_FACTOR and parser.juxtaposed != at:
        return
    name, end = decorated(parser.tokens, at)
    after = parser.tokens[end]
    if name in SIGN_LETTERS and parser.juxtaposed == at and parser.starts_factor() and name not in parser.usage:
        raise parser.error(f"is this {name} a sign or a name? Type {SIGN_LETTERS[name]}, or else *{name}*.", token)
    if _BINOMIAL.match(parser.text, token.start - 1) or (name[:2] == "C_" and end > at + 4):
        raise parser.error("type a binomial coefficient as binomial(n, k), and a product with *.", token)
    if after.kind == "(" and not after.apart and _is_call(parser, at, name, end):
        raise not_a_function(parser, token, name, functions)
    if is_symbol(word) or (word.endswith(("bar", "hat")) and word != "that" and is_symbol(word[:-3])) or word == "oo":
        return
    if (
        parser.token.kind in ("_", "[")
        and (message := missing(name.partition("_")[0] + "("))
        and name not in parser.usage
    ):
        raise parser.error(message, token)
    is_element = parser.token.kind == "_" or (parser.token.kind == "[" and not parser.token.spaced)
    if (parser.juxtaposed == at or parser.starts_factor()) and not is_element and word not in parser.usage:
        raise _stray(parser, token, parser.tokens[at - (parser.juxtaposed == at) :][:2], functions)


def _stray(parser: Parser, token: Token, pair: list[Token], functions: Iterable[str]) -> TextError:
    word, texts = token.text, [each.text for each in pair]
    asking = (missing(text) or missing(text + "(") for text in texts if text not in parser.usage)
    if parser.stop_words and (message := next(filter(None, asking), None)):  # but P(left handed) asks for nothing
        return parser.error(message, token)
    if all(letter in parser.usage for letter in word):
        advice = f"For a product, type {'*'.join(word)}."
    elif len(word) > 2 and (meant := nearest(word, functions, 0.8)):
        advice = f"Did you mean {meant}(...)?"
    elif all(map(str.isidentifier, texts)):
        advice = f"Leave it out, or type {'*'.join(texts)} for a product, or {'_'.join(texts)} for one name."
    else:
        advice = "Leave it out, or type * for a product."
    return parser.error(f'"{word}" is no name in this problem, and no word that symbayes reads here. {advice}', token)


def _is_call(parser: Parser, at: int, name: str, end: int) -> bool:
    """Nobody brackets a lone factor, so `p(x)` is a call. `p(1 - x)` is one only if p is no variable."""
    word, tokens = parser.tokens[at].text, parser.tokens
    typed = parser.text[tokens[at].end : tokens[end].start]
    is_power = "^" in typed and not typed.replace("{", "").partition("^")[2].startswith("-1")
    if is_power and is_symbol(word) and word not in FUNCTION_LETTERS:
        return False
    if _holds_one_symbol(tokens, end):
        return True
    is_doubtful = word in FUNCTION_LETTERS or not is_symbol(word) or "^" in typed or "_" + name[-1:].upper() in name
    is_doubtful |= name == word and word != "pi" and not tokens[end].spaced
    return is_doubtful and name not in parser.usage


def _holds_one_symbol(tokens: list[Token], opening: int) -> bool:
    if tokens[opening + 1].kind not in ("word", "number"):
        return False
    end = decorated(tokens, opening + 1)[1]
    return tokens[end].kind == ")" and all(token.kind != "^" for token in tokens[opening:end])


def not_a_function(parser: Parser, token: Token, name: str, functions: Iterable[str]) -> TextError:
    message = missing(name + "(") or missing(token.text + "(")
    if message and (name not in parser.usage or parser.scope.closed):
        return parser.error(message, token)
    if usual := _USUAL_MEANINGS.get(token.text):
        product = f" For a product, type {name}*(...)." if name in parser.usage else ""
        return parser.error(f"{name} is not a function. {usual}{product}", token)
    if len(name) > 2 and (meant := nearest(name, functions, 0.7)):
        return parser.error(f"{name} is not a function. Did you mean {meant}?", token)
    factor = "*".join(name) if all(letter in parser.usage for letter in name) else name
    return parser.error(f"{name} is not a function that symbayes knows. For a product, type {factor}*(...).", token)


def divisor(parser: Parser, above: Node) -> tuple[Node, bool]:
    """What follows `/`, and whether a factor after that would have two readings.

    In a student's text it is the whole product, as in `n/2σ^4`, but for a fraction of numbers, as in `1/2n`. It ends
    at a function, and after factorials, as in `n!/k!j! p^k`.
    """
    advice, start = "put brackets round the denominator", parser.at
    factors = [parser.numeric(parser.factor())]
    if parser.token.kind == "/":  # in `7/36 / 10/36` one fraction is divided by another
        bar = parser.tokens[start - 1]
        is_wide = isinstance(above, Div) and (bar.spaced or parser.text[bar.start] == "÷") and not parser.token.spaced
        if is_wide and not parser.scope.closed:
            raise parser.two_readings("(a/b)/(c/d)", "((a/b)/c)/d", bar)
        if is_wide != parser.turns(advice):
            parser.advance()
            return Div(factors[0], divisor(parser, factors[0])[0]), True
    if parser.scope.closed and parser.scope.shapes is not None and parser.starts_factor():
        while parser.starts_factor() and _is_surely_scalar(parser) != parser.turns(advice):
            factors.append(parser.juxtaposed_factor())
        return parser.product(factors), False
    may_go_on = parser.token.kind in (("*", "+", "-") if parser.scope.is_working else ("*",))
    if may_go_on and parser.tokens[start - 1].spaced and parser.turns(advice):  # a wide bar, as in `a*b / c*d`
        parser.at = start
        return parser.numeric(parser.sum() if parser.scope.is_working else parser.term()), False
    if may_go_on and parser.token.kind != "*" and not parser.token.spaced and parser.turns(advice):
        return _with_close_terms(parser, factors[0]), False
    if not parser.scope.closed or (isinstance(above, Num) and isinstance(factors[0], Num)):
        return factors[0], True
    while parser.starts_factor() and not atoms.starts_indicator(parser):
        is_set_off = parser.starts_function() or _ends_divisor(parser, factors[-1])
        if parser.starts_function() and parser.token.spaced:
            break
        if is_set_off != parser.turns(advice):
            break
        refuse_unclear(parser, parser.token, factors[-1], divided=False)
        factors.append(parser.juxtaposed_factor())
    return parser.product(factors), False


def _is_surely_scalar(parser: Parser) -> bool:
    """Beside matrices, a denominator goes on only through the scalars that touch it, as in `1/2σ² XᵀX`."""
    token, shapes = parser.token, parser.scope.shapes or {}
    return token.kind == "word" and not token.spaced and token.text in shapes and shapes[token.text].is_scalar


def _ends_divisor(parser: Parser, last: Node) -> bool:
    """Brackets round a product, as in `1/(2n) x`, would be needless if the denominator went on."""
    if any(isinstance(part, Call) and part.name == "factorial" for part in (last, *last.children())):
        return parser.tokens[after_operand(parser.tokens, parser.at)].kind != "!"
    return isinstance(last, Mul) and parser.token.spaced


def refuse_unclear(parser: Parser, first: Token, left: Node, divided: bool) -> None:
    """Stops before a factor that follows `left` with no sign, if they may be something other than a product."""
    token, before = parser.token, parser.peek(-1)
    if divided and not parser.starts_function():
        above, _, below = (part.strip() for part in parser.since(first).rpartition("/"))
        parser.juxtaposed_factor()
        beside = parser.since(token)
        raise parser.two_readings(f"({above}/{below})*{beside}", f"{above}/({below}*{beside})", token)
    is_plain = before.kind in ("number", "word") and parser.peek(-2).kind not in ("^", "_") and not before.whole
    is_plain &= not (parser.scope.closed and atoms.starts_indicator(parser))
    is_times = before.text == "x" and parser.peek(-2).kind == "number" and before.spaced
    if token.kind == "number" and is_plain and (before.kind == "number" or is_times or parser.peek().kind != "^"):
        raise parser.error(f"expected a sign such as * or + before {token.text}.")
    if before.kind == "number" and before.text.endswith(".") and not token.spaced:
        raise parser.error("type a recurring decimal as a fraction, and a product with *.")
    if parser.scope.closed:
        return
    if isinstance(left, Indexed) and token.kind == "[" and parser.peek(2).kind == "]":
        raise parser.error(SEVERAL_INDICES)
    if token.kind == "(" and parser.peek().kind != "number" and _is_applied(parser, left):
        raise parser.error("this reads as an argument or a remark. Leave it out, or type * for a product.")
    if _is_transposed(parser, left) and token.kind not in OPENING and not parser.starts_function():
        raise parser.error(f"{VECTORS} For a power, type * after it.", before)


def _is_applied(parser: Parser, left: Node) -> bool:
    """Whether the bracket at hand is no factor, as in `F̂(t)`, `σ²(X)`, `hat(se)(...)` and `0.2 (prior)`."""
    base, is_lone = left.base if isinstance(left, Pow) else left, _holds_one_symbol(parser.tokens, parser.at)
    if is_hat(base) or (isinstance(base, Gather) and base.is_bar):
        return is_lone or not all(is_symbol(name) or "_" in name or name in parser.usage for name in bases(base))
    return is_lone and (isinstance(base, Name) or not is_symbol(parser.peek().text))


def refuse_unclear_pair(parser: Parser, factors: list[Node], token: Token, has_sign: bool) -> None:
    """Stops after the factor that began at `token`, in a mixed number such as `2½` or a product such as `v^T*v`."""
    match factors[-2:]:
        case [Num(whole, None), Div(Num(top, None), Num(bottom, None))] if top < bottom and not has_sign:
            if parser.text[token.start] != "(":
                raise parser.two_readings(f"{whole} + {top}/{bottom}", f"{whole}*{top}/{bottom}", token)
        case [left, Add()] if not has_sign and not parser.scope.closed and _is_transposed(parser, left):
            raise parser.error(f"{VECTORS} For a power, type * after it.", token)
    for factor in factors:
        if isinstance(factor, Pow) and _is_transposed(parser, factor) and factor.base in factors:
            raise parser.error(VECTORS, token)


def _is_transposed(parser: Parser, factor: Node) -> bool:
    return isinstance(factor, Pow) and factor.exponent == _TRANSPOSE and "T" not in parser.usage


def is_one_digit_power(parser: Parser) -> bool:
    """Maths editors write p² 3 as `p^23`, and are known by their `\\left`. Nobody writes a power or a factor of 1."""
    if parser.token.kind != "number" or not re.fullmatch(r"[2-9](?!1$)[1-9]\d*", parser.token.text):
        return False
    return ("\\left" in parser.text) != parser.turns("put braces round the exponent")


def longer_exponent(parser: Parser, base: Node, exponent: Node) -> Node:
    """An exponent with no brackets may have been meant to go on, as in `t^2n`, `e^-x/t`, `n^1/2` and `q^k-1`."""
    advice, is_exponential = "put brackets round the exponent", base == Name("e")
    while not parser.token.spaced:
        kind, is_open = parser.token.kind, is_exponential or exponent != TWO
        if kind in ("+", "-") and is_open and parser.turns(advice):
            exponent = _with_close_terms(parser, exponent)
        elif kind == "/" and is_open and _is_root(parser, exponent) != parser.turns(advice):
            parser.advance()
            exponent = Div(parser.numeric(exponent), parser.numeric(parser.factor()))
        elif kind == "*" and is_exponential and parser.turns(advice):
            parser.advance()
            exponent = parser.product([exponent, parser.factor()])
        elif parser.starts_factor() and (kind in ("word", "Σ") or is_exponential) and parser.turns(advice):
            exponent = parser.product([exponent, parser.juxtaposed_factor()])
        else:
            break
    return exponent


def _is_root(parser: Parser, exponent: Node) -> bool:
    """Nobody writes a power of 1, so `v^1/2` is a root."""
    return exponent == ONE and parser.peek().text == "2"


def _with_close_terms(parser: Parser, first: Node) -> Node:
    """With the terms that follow it with no space before their signs."""
    terms = [first]
    while parser.token.kind in ("+", "-") and not parser.token.spaced:
        terms.append(parser.factor(is_exponent=True))
    return Add(tuple(map(parser.numeric, terms)))


def whole_exponent(parser: Parser, exponent: Node) -> Node:
    """With no brackets, `e^-2λ` is exp(-2λ), `e^-λ λ^k` ends at the first λ, and `e^-λt` has two readings."""
    token = parser.token
    if not (parser.starts_factor() and token.kind in ("word", "Σ")):
        return exponent
    end = decorated(parser.tokens, parser.at)[1]
    if token.kind == "word" and (
        parser.starts_function() or any(each.kind == "^" for each in parser.tokens[parser.at : end])
    ):
        return exponent
    if Neg(Name(token.text)) == exponent:
        return exponent
    if literal(exponent) is not None and not token.spaced:
        return whole_exponent(parser, exponent * parser.numeric(parser.juxtaposed_factor()))
    if isinstance(exponent, Neg) or not token.spaced:
        raise parser.error("say how far this exponent reaches, as in exp(-a*t) or exp(-a)*t.")
    return exponent
