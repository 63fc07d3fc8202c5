"""What a formula is built from: numbers, names with their marks, brackets and fractions."""

from __future__ import annotations

import re
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

from symbayes.limits import LIMITS
from symbayes.syntax.reading import big_operators, calls, cases, derivatives, matrix_notation, maximisers
from symbayes.syntax.reading.drafts import DOTS, INDICES, TAGS, Gather, Subscript, Superscript, spelling
from symbayes.syntax.reading.events import as_event
from symbayes.syntax.reading.missing import SEVERAL_INDICES, VECTORS
from symbayes.syntax.reading.tokens import OF_MATRICES, OPENING, RELATIONS, Token
from symbayes.syntax.reading.usage import after_operand
from symbayes.syntax.tree import (
    ONE,
    Call,
    Div,
    Group,
    Indexed,
    Logic,
    Mul,
    Name,
    Node,
    Num,
    Pow,
    Rel,
    Text,
    call,
)
from symbayes.syntax.walk import literal, walk

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

_TWO_INDICES = re.compile(r"i[jkt]|j[ik]|k[ij]|ijk")
_COVARIATE = re.compile(r"i,?(\d)|(\d),?i")


def atom(parser: Parser, is_exponent: bool = False) -> Node:
    token = parser.token
    match token.kind:
        case "word" | "number" if not is_exponent and starts_indicator(parser):
            return _indicator(parser)
        case "word" | "below" if parser.scope.labels and (token.text in maximisers.WORDS or token.kind == "below"):
            return maximisers.maximiser(parser)
        case "word":
            return calls.word(parser, is_exponent)
        case "applied":
            return matrix_notation.applied(parser)
        case "number":
            return number(parser.advance())
        case "text":
            return Text(parser.advance().text)
        case "...":
            parser.advance()
            return DOTS
        case "|":
            return _absolute(parser)
        case "frac" | "∂" | "(" if derivatives.starts_here(parser):
            return derivatives.derivative(parser)
        case "frac" | "binom":
            parser.advance()
            top, bottom = parser.numeric(argument(parser)), parser.numeric(argument(parser))
            return Div(top, bottom) if token.kind == "frac" else call("binomial", top, bottom)
        case "√":
            return _root(parser)
        case "hat" | "bar":
            parser.advance()
            inner = argument(parser)
            return hat(inner) if token.kind == "hat" else Gather("mean", inner, at=token.start, is_bar=True)
        case "Σ" if parser.peek().kind in (")", ","):
            raise parser.error(VECTORS)
        case "Σ" | "Π" | "∫" | "⋃" | "⋂":
            return big_operators.big_operator(parser, big_operators.OPS[parser.advance().kind], is_exponent)
        case "cases":
            return cases.braced(parser, "end cases")
        case "{" if any(each.kind == ";" for each in parser.level(1)):
            return cases.braced(parser, "}")
        case kind if kind in OF_MATRICES or (kind == "∥" and parser.scope.shapes is None):
            raise parser.error(VECTORS)
        case "[" if parser.peek(2).kind == "]" and not (parser.scope.closed or parser.peek(-1).kind == "="):
            raise parser.error("this may be a floor, an index or a factor. Type floor(x), x[i] with no space, or *.")
        case kind if kind in OPENING:
            return bracketed(parser)
    raise parser.expected("a number, a name or a bracket")


def number(token: Token) -> Num:
    digits = token.text.rstrip("\\%, ")
    mantissa, _, exponent = digits.lower().partition("e")
    LIMITS.require("digits", len(mantissa) + abs(float(exponent or 0)), "A number has too many digits")
    value = Fraction(int(digits) if len(digits) < 20 and digits.isdigit() else Decimal(digits))
    if digits != token.text:
        return Num(value / 100, digits + "%")
    return Num(value) if digits.rstrip(".").isdigit() else Num(value, digits.lower())


def argument(parser: Parser) -> Node:
    """What a TeX command applies to: a group, or else one character."""
    parser.descend()
    parser.split_token()
    inner = Name(parser.advance().text) if parser.token.kind == "word" else atom(parser, is_exponent=True)
    parser.depth -= 1
    return inner


def bracketed(parser: Parser) -> Node:
    is_set = "in" in (parser.peek(-1).kind, parser.peek(-1).text)
    opening, in_bars = parser.advance(), parser.in_bars
    parser.in_bars = False
    items = parser.items()
    if len(items) == 1 and (kind := parser.infix()) in ("over", "choose"):
        parser.advance()
        top, bottom = parser.numeric(items[0]), parser.numeric(parser.sum())
        items = [Div(top, bottom) if kind == "over" else call("binomial", top, bottom)]
    half_open = ")]" if len(items) == 2 and opening.kind in "([" else ""
    brackets = (opening.kind + parser.close(opening, *half_open)).replace("\\", "")
    parser.in_bars = in_bars
    is_row = brackets == "[]" and parser.scope.shapes is not None and getattr(items[0], "brackets", "") == "[]"
    if len(items) > 1 or is_row:
        return Group(brackets, tuple(items))
    if brackets in ("⌊⌋", "⌈⌉"):
        return call("floor" if brackets == "⌊⌋" else "ceil", parser.numeric(items[0]))
    return Group("{}", tuple(items)) if is_set and brackets == "{}" and not isinstance(items[0], Group) else items[0]


def hat(node: Node) -> Node:
    return node if isinstance(node, Call) and node.name == "hat" else call("hat", node)


def take_estimator_mark(parser: Parser) -> bool:
    """Takes what follows `^` or `_` in θ^*, θ_MLE and θ^{MAP}."""
    braced = parser.token.kind == "{"
    mark = parser.peek(braced)
    is_mark = (mark.kind == "*" and parser.scope.closed) or (mark.kind == "word" and mark.text.lower() in TAGS)
    if (
        is_mark
        and parser.peek(braced + 1).kind != "("
        and mark.text not in parser.scope.names
        and (not braced or parser.peek(2).kind == "}")
    ):
        parser.at += 3 if braced else 1
        parser.pass_over("method", mark, Name(TAGS.get(mark.text.lower(), "")))
        return True
    if mark.kind == "*" and not parser.scope.closed:
        raise parser.error("a star marks an estimate in some books and a true value in others. Type hat(a), or a0.")
    return False


def superscript(parser: Parser, base: Node) -> Node | None:
    """Takes what follows `^` in `x^(i)` and `x^{(i)}`, where the brackets hold only a name or a number."""
    braced = parser.token.kind == "{"
    opening, inside, closing, last = (parser.peek(braced + k) for k in range(4))
    is_shifted = inside.text in INDICES and closing.kind in ("+", "-") and last.kind == "number" and braced
    width = 3 + 2 * is_shifted + 2 * braced
    if opening.kind != "(" or after_operand(parser.tokens, parser.at) != parser.at + width or base == Name("e"):
        return None
    if isinstance(base, Subscript | Indexed) and inside.text in INDICES:
        if not (isinstance(base.index, Num) and (numbered := spelling(base))):
            raise parser.error(SEVERAL_INDICES, inside)
        base = Name(numbered)
    return Superscript(base.id, parser.numeric(bracketed(parser)), braced) if isinstance(base, Name) else None


def marked(parser: Parser, node: Node) -> Node:
    """`node` with the accent or subscript that follows it."""
    mark = parser.advance()
    if mark.kind == "hat mark" or (mark.kind == "_" and take_estimator_mark(parser)):
        return hat(node)
    if mark.kind == "bar mark" or parser.take_word("bar"):
        return Gather("mean", node, at=mark.start, is_bar=True)
    if parser.take("+"):
        return call("max", parser.numeric(node), 0)
    return _subscripted(parser, node, mark)


def _subscripted(parser: Parser, node: Node, mark: Token) -> Node:
    match node:
        case Call("hat", (inner,)) if parser.peek(parser.token.kind == "{").text != "n":
            return hat(_subscripted(parser, inner, mark))
        case Gather("mean", Name(base)) if parser.scope.axes and parser.peek(parser.token.kind == "{").text != "n":
            return _subscripted(parser, Name(f"{base}bar"), mark)  # the mean of one group
        case Gather("mean", Name(base)) if parser.scope.shapes and parser.peek(parser.token.kind == "{").text in "jkc":
            return _subscripted(parser, Name(f"{base}bar"), mark)  # of one class, or one entry
        case Call("hat") | Gather("mean"):
            size = script(parser)  # as in x̄_n
            if isinstance(size, Name) or not parser.scope.closed:
                parser.pass_over("size", mark, size)
                return node
        case Superscript():
            raise parser.error(SEVERAL_INDICES, mark)
        case Call("transpose", (inner,)):
            return call("transpose", _subscripted(parser, inner, mark))
        case Pow(base, exponent):
            return Pow(_subscripted(parser, base, mark), exponent)
        case Subscript() if parser.token.text in INDICES and not parser.scope.closed:
            raise parser.error(SEVERAL_INDICES, mark)
        case Subscript(base, Name(first)) if parser.token.kind == "word":
            return Subscript(base, Name(f"{first}_{parser.advance().text}"))
        case Name() if parser.peek(-2).kind == ")":
            pass  # (x)_k is a falling factorial
        case Name(base) if "".join(parser.peek(k).text for k in range(5)) == "{n:n}":  # x_{1:n} may be the sample
            parser.at += 5
            return Indexed(base, Name("n"), ranked=True)
        case Name(base) if number := _take_covariate(parser):
            return Indexed(base + number, Name("i"))
        case Name(base):
            is_rank = "(" in (parser.token.kind, parser.peek(parser.token.kind == "{").kind)
            start, below = parser.token, _below(parser)
            if point := _t_point(parser, base, below):
                return point
            is_pair = isinstance(below, Name) and _TWO_INDICES.fullmatch(below.id)
            if not (is_rank or parser.scope.closed) and (is_pair or isinstance(below, Mul)):
                raise parser.error(SEVERAL_INDICES, start)
            below = index(parser, below, start)
            return Indexed(base, below, ranked=True) if is_rank else Subscript(base, below)
    raise parser.error("only a name can take this subscript.", mark)


def _t_point(parser: Parser, base: str, below: Node) -> Node | None:
    """A student's t_{n-1, 0.025}. Books put the level first or last, and name either tail."""
    if parser.scope.closed and base == "t" and base not in parser.scope.samples and isinstance(below, Group):
        levels = [each for each in below.items if 0 < (literal(each) or 0) < 1]
        if len(levels) == 1 and len(below.items) == 2:
            (freedom,), level = (each for each in below.items if each not in levels), literal(levels[0]) or 0
            return call("quantile", call("StudentT", freedom), max(level, 1 - level))
    return None


def _take_covariate(parser: Parser) -> str:
    """The number in `x_{i2}` or `x_{2i}`, which are the element i of the sample x2."""
    end = after_operand(parser.tokens, parser.at)
    found = _COVARIATE.fullmatch("".join(token.text for token in parser.tokens[parser.at : end]).strip("{}"))
    if found:
        parser.at = end
    return found[1] or found[2] if found else ""


def _below(parser: Parser) -> Node:
    """A subscript. Unlike a limit it may be a list, which `index` refuses in its own words."""
    is_list = parser.token.kind == "{" and any(token.kind == "," for token in parser.level(1))
    return bracketed(parser) if is_list else script(parser)


def index(parser: Parser, inside: Node, first: Token) -> Node:
    """What picks an element. Only in square brackets may that be several numbers, or hold an element itself."""
    is_compound = isinstance(inside, Group) or any(isinstance(part, Indexed) for part in walk(inside))
    if is_compound and first.kind != "[" and not parser.scope.axes:
        raise parser.error(SEVERAL_INDICES, first)
    if isinstance(inside, Group):
        return Group("()", tuple(index(parser, each, first) for each in inside.items))
    if (position := literal(inside)) is not None and (position < 0 or position.denominator > 1) and first.kind == "[":
        raise parser.error("an index is a whole number, counted from 1.", first)
    return parser.numeric(inside)


def script(parser: Parser) -> Node:
    """A subscript, or a limit of a sum."""
    token = parser.token
    if token.kind == "{" and parser.peek().kind == "word" and parser.peek(2).kind == "}":
        parser.at += 3
        return Name(parser.peek(-2).text)
    if token.kind == "word" and len(token.text) == 2 and parser.peek().kind == "_" and token.text != "no":
        parser.split_token()  # as TeX reads x_iy_i
    if token.kind == "word":
        return Name(parser.advance().text)
    return parser.numeric(atom(parser, is_exponent=True))


def _indicator(parser: Parser) -> Node:
    """`1(x > c)`, `1_{x > c}`, or with the interval below, `1_{[0, θ]}(x)`."""
    parser.advance()
    is_below = parser.take("_")
    inside = bracketed(parser) if parser.token.kind in OPENING else Name(parser.advance().text)
    if is_below and isinstance(inside, Group) and not isinstance(inside.items[0], Rel) and parser.token.kind == "(":
        low, high = ("<=" if bracket in "[]" else "<" for bracket in inside.brackets)
        inside = Rel((inside.items[0], bracketed(parser), inside.items[-1]), (low, high))
    event = as_event(Logic("and", inside.items) if isinstance(inside, Group) else inside)
    return call("indicator", parser.condition(event))


def starts_indicator(parser: Parser) -> bool:
    if parser.token.text not in ("1", "I"):
        return False
    ahead = 1 + (parser.peek().kind == "_")
    if ahead == 2 and parser.peek(2).kind == "{" and parser.peek(3).kind in ("(", "["):
        return True
    ahead += parser.peek(ahead).kind == "{" and parser.peek(ahead + 1).kind == "\\{"
    if parser.peek(ahead).kind not in OPENING:
        return ahead == 2 and parser.token.text == "1" and parser.peek(2).text[:1].isupper()
    inside = list(parser.level(ahead + 1)) or [parser.token]
    if any(token.kind == ";" for token in inside):  # I(X; Y | Z = 1)
        return False
    is_event = (
        parser.token.text == "1"
        and inside[0].text[:1].isupper()
        and all(token.kind in ("word", "]", "_") for token in inside)
    )
    return is_event or any(token.kind in RELATIONS or token.text in ("in", "and", "or", "not") for token in inside)


def _absolute(parser: Parser) -> Node:
    opening, in_bars = parser.advance(), parser.in_bars
    parser.in_bars = True
    inside = parser.numeric(parser.sum())
    parser.close(opening)
    parser.in_bars = in_bars
    if parser.scope.shapes is not None:
        return call("bars", inside)  # a determinant or an absolute value, as its shape will tell
    is_double = isinstance(inside, Call) and inside.name == "abs" and parser.text.startswith("||", opening.start)
    if (is_double or opening.text == "\\|") and not parser.scope.closed:
        raise parser.error(VECTORS, opening)
    return call("abs", inside)


def _root(parser: Parser) -> Node:
    is_command = parser.advance().text != "√"
    degree = bracketed(parser) if is_command and parser.token.kind == "[" else None
    if is_command and parser.token.kind != "(":
        inner = argument(parser)
    else:
        inner = bracketed(parser) if parser.token.kind in OPENING else calls.bare_argument(parser, "sqrt")
    inner = parser.numeric(inner)
    return call("sqrt", inner) if degree is None else Pow(inner, Div(ONE, parser.numeric(degree)))
