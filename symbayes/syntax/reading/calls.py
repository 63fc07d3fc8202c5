"""A word and what it is applied to: functions, aggregates, P and E, families, and labels such as L(θ)."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from symbayes.errors import did_you_mean
from symbayes.syntax.reading import atoms, big_operators
from symbayes.syntax.reading.drafts import DOTS, Gather
from symbayes.syntax.reading.events import as_event
from symbayes.syntax.reading.tokens import INFIX_WORDS, OPENING, SYNONYMS, Token
from symbayes.syntax.tree import (
    INFINITY,
    Call,
    Derivative,
    Indexed,
    Keyword,
    Name,
    Node,
    Num,
    Operator,
    Pow,
    call,
    multiply,
)
from symbayes.syntax.vocabulary import AGGREGATES, FUNCTIONS, GREEK, OPERATORS, QUESTIONS

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

_EXACT = {name: name for name in (*FUNCTIONS, *AGGREGATES, *OPERATORS, *QUESTIONS)} | {"V": "Var"}
_ANY_CASE = {name.lower(): name for name in _EXACT if len(name) > 1 and name != "Phi"} | SYNONYMS
_WITHOUT_BRACKETS = frozenset(
    {"log", "log2", "log10", "exp", "sqrt", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"}
)
_BIG = frozenset({"sum", "prod", "min", "max"})
_CONNECTING = frozenset({*INFIX_WORDS, *GREEK, "not"})
_DENSITIES = frozenset({"p", "f", "g", "pi"})


def function_named(word: str) -> str | None:
    return _EXACT.get(word) or _ANY_CASE.get(word.lower())


def word(parser: Parser, is_exponent: bool) -> Node:
    token = parser.advance()
    name, bracket = token.text, parser.token
    function, is_open = function_named(name), bracket.kind in OPENING and not bracket.apart
    is_of_itself = (parser.peek().text, parser.peek(2).kind) == (name, ")")  # l(l), where l is also the unknown
    is_applied = bracket.kind == "'" or (bracket.kind == "(" and (name not in parser.scope.names or is_of_itself))
    if name in parser.scope.labels and is_applied:
        return _label(parser, token)
    if bracket.kind == "(" and (applied := _by_its_arguments(parser, token, function)):
        return applied
    if function and is_open and _applies(parser, name, function, bracket):
        return _applied(parser, token, function)
    if function in _BIG and (bracket.kind in ("_", "^") or parser.starts_factor()) and not is_exponent:
        return big_operators.big_operator(parser, function)
    if function in _WITHOUT_BRACKETS and (bracket.kind in ("_", "^") or parser.starts_factor()):
        return _unbracketed(parser, token, function)
    if function in _WITHOUT_BRACKETS or (function in _BIG and name.islower() and name not in parser.scope.names):
        raise parser.expected(f"what {name} applies to, as in {name}(x)")
    if bracket.kind == "[" and _is_index(parser, name):
        return Indexed(name, parser.numeric(atoms.bracketed(parser)))
    if bracket.kind == "(" and not bracket.spaced and not is_exponent:
        parser.applied.setdefault(name, token)
    else:
        parser.unapplied.add(name)
    return INFINITY if name.lower() in ("inf", "infinity") else Name(name)


def _applies(parser: Parser, name: str, function: str, bracket: Token) -> bool:
    if name == "V":
        return not bracket.spaced and name not in parser.scope.names
    if function in _BIG and bracket.spaced and not parser.peek(-1).whole:
        return any(
            token.kind == "," or token.text == "for" for token in parser.level(1)
        )  # `sum (x - c)^2` sums squares
    return bracket.kind == "(" or function in OPERATORS or function in ("SD", "Corr", *_BIG, *_WITHOUT_BRACKETS)


def _is_index(parser: Parser, name: str) -> bool:
    """`x[i]` is an element, but `n[1 - x]` in a student's text is a product."""
    if parser.scope.closed:
        return (
            any(spelling in parser.scope.samples for spelling in (name, name.swapcase())) or parser.peek(2).kind == "]"
        )
    return not parser.token.spaced and not any(token.kind in OPENING.values() for token in parser.level(1))


def _by_its_arguments(parser: Parser, token: Token, function: str | None) -> Node | None:
    """Calls that the name alone does not settle: `Gamma(a, rate=b)`, `B(a, b)`, `C(n, k)`, `p(θ | D)`, `Poisson(3)`."""
    name, scope = token.text, parser.scope
    if function and (name.lower() not in scope.families or function in (*OPERATORS, *AGGREGATES)):
        return None
    kinds = [each.kind for each in parser.level(1)]
    if name in _DENSITIES and (kinds.count("|") % 2 or "given" in kinds):
        return _operator(parser, token, "pdf")
    is_family = name.lower() in scope.families and name not in ("beta", "binomial", "exp")
    if is_family and ("," in kinds or "=" in kinds or (len(name) > 2 and not function and name not in scope.names)):
        return family(parser, token)
    if "," not in kinds or function:
        return None
    args = arguments(parser)
    if name == "C" and len(args) == 2:
        return call("binomial", *map(parser.numeric, args))
    if name in ("B", "beta") and len(args) == 2:
        a, b = map(parser.numeric, args)
        return call("gamma", a) * call("gamma", b) / call("gamma", a + b)
    raise parser.error(f"{name} is not a function.{did_you_mean(name, (*_EXACT, *scope.families.values()))}", token)


def family(parser: Parser, token: Token) -> Call:
    families = parser.scope.families
    if token.text.lower() not in families:
        known = sorted(set(families.values()))
        hint = did_you_mean(token.text, known) or f" Type density(...), pmf(...) or one of {', '.join(known)}."
        raise parser.error(f"{token.text} is not a family.{hint}", token)
    if parser.token.kind not in OPENING:
        raise parser.expected(f"the arguments of {token.text} in brackets")
    name = families[token.text.lower()]
    return Call(name, tuple(arguments(parser, keywords=name not in ("density", "pmf"))))


def arguments(parser: Parser, keywords: bool = False) -> list[Node]:
    opening, in_bars = parser.advance(), parser.in_bars
    parser.in_bars = False
    args: list[Node] = []
    while not args or parser.take(","):
        if keywords and parser.token.kind == "word" and parser.peek().kind == "=":
            name = parser.advance().text
            parser.advance()
            args.append(Keyword(name, parser.numeric(parser.choice())))
        else:
            args.append(parser.choice())
    parser.close(opening)
    parser.in_bars = in_bars
    return args


def _applied(parser: Parser, token: Token, function: str) -> Node:
    if function in OPERATORS or function in ("SD", "Corr"):
        return _operator(parser, token, function)
    if function in AGGREGATES:
        return big_operators.aggregate(parser, token, function)
    if function in QUESTIONS:
        return Call(function, _arguments_before_bar(parser))
    args = arguments(parser)
    least, most = FUNCTIONS.get(function, (1, 1))
    if not least <= len(args) <= most:
        raise parser.error(f"{token.text} takes {least} argument{'s' * (least > 1)}, not {len(args)}.", token)
    if function == "indicator":
        return call(function, as_event(args[0]))
    return _function(function, *map(parser.numeric, args), at=token.start)


def _function(name: str, *args: Node, at: int) -> Node:
    """Functions that are only short for others are written out."""
    match name:
        case "log2" | "log10":
            return call("log", args[0]) / call("log", int(name[3:]))
        case "sigmoid":
            return 1 / (1 + call("exp", -args[0]))
        case "logit":
            return call("log", args[0] / (1 - args[0]))
        case "bar":
            return Gather("mean", args[0], at=at)
    return Call(name, args)


def _unbracketed(parser: Parser, token: Token, function: str) -> Node:
    """`ln x`, `ln^2 x` and `log_2 x`."""
    base = atoms.script(parser) if function == "log" and parser.take("_") else None
    exponent = atoms.argument(parser) if parser.take("^") else None
    inner = atoms.bracketed(parser) if parser.token.kind in OPENING else bare_argument(parser, token.text)
    node = _function(function, parser.numeric(inner), at=token.start)
    if base is not None and base != Name("e"):
        node /= call("log", base)
    if exponent is not None and not isinstance(exponent, Num):
        raise parser.error(f"type this power after the brackets, as in {token.text}(x)^k.", token)
    return node if exponent is None else Pow(node, exponent)


def bare_argument(parser: Parser, function: str) -> Node:
    """One factor. `ln 2πσ²` takes the whole run, and `ln θ x` has two readings."""
    first = parser.token
    factors = [parser.numeric(parser.factor())]
    while parser.starts_factor() and not parser.starts_function() and parser.token.kind not in ("frac", "..."):
        inside, beside = parser.since(first), parser.token
        factors.append(parser.numeric(parser.factor()))
        if first.kind != "number" or function == "sqrt" or beside.kind != "word" or not beside.whole:
            rest = parser.since(beside)
            readings = f"{function}({inside})*{rest} or {function}({inside}*{rest})"
            raise parser.error(f"this can mean {readings}. Type the one you mean.", beside)
    return multiply(factors)


def _operator(parser: Parser, token: Token, name: str) -> Node:
    opening, in_bars, stop_words = parser.advance(), parser.in_bars, parser.stop_words
    parser.in_bars, parser.stop_words = False, frozenset()
    _refuse_unnamed_events(parser, name)
    args = parser.items()
    given = tuple(map(as_event, parser.items())) if parser.take("|", "given", ";") else ()
    parser.close(opening)
    parser.in_bars, parser.stop_words = in_bars, stop_words
    if name in ("P", "pdf", "ML", "MAP"):
        return Operator(name, tuple(map(as_event, args)), given)
    count = 2 if name in ("Cov", "Corr") else 1
    if len(args) != count or DOTS in args:
        raise parser.error(f"{token.text} takes {count} argument{'s' * (count > 1)}, not {len(args)}.", token)
    variances = [Operator("Var", (parser.numeric(arg),), given) for arg in args]
    if name == "SD":
        return call("sqrt", variances[0])
    if name == "Corr":
        return Operator("Cov", tuple(args), given) / call("sqrt", multiply(variances))
    return Operator(name, tuple(args), given)


def _refuse_unnamed_events(parser: Parser, operator: str) -> None:
    """`P(heart disease)` would otherwise be two events."""
    if operator != "P" or parser.scope.closed:
        return
    if parser.token.kind in ("+", "-") and parser.peek().kind in ("|", ")"):
        raise parser.error("give this event a name, such as Pos.")
    for first, second in pairwise(parser.level()):
        words = [token.text for token in (first, second) if token.kind == "word" and not token.whole]
        if (
            len(words) == 2
            and min(map(len, words)) > 2
            and _CONNECTING.isdisjoint(map(str.lower, words))
            and not any(map(function_named, words))
        ):
            raise parser.error(f"a name has no spaces. Type {'_'.join(words)}, or {' and '.join(words)}.", first)


def _label(parser: Parser, token: Token) -> Node:
    order = 0
    while parser.take("'"):
        order += 1
    if token.text in ("p", "f") and not order:
        return _operator(parser, token, "pdf")
    label: Node = Call(token.text, _arguments_before_bar(parser)) if parser.token.kind == "(" else Name(token.text)
    if not order:
        return label
    if not isinstance(label, Call) or len(label.args) != 1:
        raise parser.error(f"say what the derivative is in, as in {token.text}'(theta).", token)
    return Derivative(label, label.args[0], order)


def _arguments_before_bar(parser: Parser) -> tuple[Node, ...]:
    """In L(θ; x) and Posterior(θ | x) the data go without saying."""
    opening = parser.advance()
    args = parser.items()
    if parser.take("|", "given", ";"):
        parser.items()
    parser.close(opening)
    return tuple(map(parser.numeric, args))
