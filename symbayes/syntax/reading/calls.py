"""A word and what it is applied to: functions, aggregates, P and E, families, and labels such as L(θ)."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from symbayes.errors import did_you_mean
from symbayes.syntax.reading import (
    approaches,
    atoms,
    big_operators,
    derivatives,
    hypotheses,
    information,
    operators,
    products,
    summaries,
)
from symbayes.syntax.reading.drafts import DOTS, Gather, Subscript
from symbayes.syntax.reading.events import as_event
from symbayes.syntax.reading.tokens import OPENING, RELATIONS, SYNONYMS, Token
from symbayes.syntax.reading.usage import after_operand, decorated, is_subscript
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    Call,
    Derivative,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Rel,
    call,
    multiply,
)
from symbayes.syntax.vocabulary import AGGREGATES, FUNCTIONS, OF_A_FAMILY, OF_HYPOTHESES, OPERATORS, QUESTIONS
from symbayes.syntax.walk import literal

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

_EXACT = {name: name for name in (*FUNCTIONS, *AGGREGATES, *OPERATORS, *QUESTIONS)} | {"V": "Var"}
_ANY_CASE = {
    name.lower(): name for name in _EXACT if len(name) > 1 and name not in ("Phi", "Median", "Quantile")
} | SYNONYMS
_WITHOUT_BRACKETS = frozenset(
    {"log", "log2", "log10", "exp", "sqrt", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh"}
)
_BIG = frozenset({"sum", "prod", "min", "max"})
_INVERSES = {"Phi": "probit", "tan": "atan", "logit": "sigmoid", "sigmoid": "logit"}
_OF_A_VARIABLE = re.compile(r"_[A-Z](?!_?[0a]$)")  # the subscript of F_X, but not that of P_{H_0}
_NO_CDF = ("density", "pmf", "any", "Multinomial", "Dirichlet")
_DENSITIES = frozenset({"p", "f", "g", "pi"})


@lru_cache(maxsize=1024)
def function_named(word: str) -> str | None:
    return _EXACT.get(word) or _ANY_CASE.get(word.lower())


def word(parser: Parser, is_exponent: bool) -> Node:
    token = parser.advance()
    name, bracket = token.text, parser.token
    function, is_open = function_named(name), bracket.kind in OPENING and not bracket.apart
    if not is_exponent and (measure := information.measure(parser, token)):
        return measure
    if name in parser.scope.labels:
        is_of_itself = (parser.peek().text, parser.peek(2).kind) == (name, ")")  # l(l), where l is also the unknown
        if bracket.kind == "'" or (bracket.kind == "(" and (name not in parser.scope.names or is_of_itself)):
            return _label(parser, token)
    if parser.scope.closed and (element := _element_in_round_brackets(parser, name)):
        return element
    if function == "Limit" and approaches.starts_limit(parser, name):
        return approaches.limit(parser, token)
    if bracket.kind == "(" and (applied := _by_its_arguments(parser, token, function)):
        return applied
    if function and is_open and _applies(parser, name, function, bracket):
        return _applied(parser, token, function)
    if function in _BIG and (bracket.kind in ("_", "^") or parser.starts_factor()):
        return big_operators.big_operator(parser, function, is_exponent)
    if function in _WITHOUT_BRACKETS and (bracket.kind in ("_", "^") or parser.starts_factor()):
        return _unbracketed(parser, token, function)
    if function in _WITHOUT_BRACKETS or (function in _BIG and name.islower() and name not in parser.scope.names):
        raise parser.expected(f"what {name} applies to, as in {name}(x)")
    may_be_function = (function or (name in operators.OF_A_LAW and bracket.kind == "_")) and not is_exponent
    if may_be_function and (applied := _decorated(parser, token, function)):
        return applied
    if generating := summaries.subscripted(parser, token):
        return generating
    if not parser.scope.closed:
        products.refuse_unknown_word(parser, token, _EXACT, is_exponent)
    if bracket.kind == "[" and _is_index(parser, name):
        return Indexed(name, atoms.index(parser, atoms.bracketed(parser), bracket))
    return INFINITY if name.lower() in ("inf", "infty", "infinity") else Name(name)


def _element_in_round_brackets(parser: Parser, name: str) -> Node | None:
    """With its subscript flattened, `X(n)` is an order statistic, and `x(i)` an element."""
    samples, bracket, inside = parser.scope.samples, parser.token, parser.peek()
    span = samples.get(name if name in parser.scope.names else name.swapcase())
    if not span or bracket.kind != "(" or bracket.spaced or parser.peek(2).kind != ")":
        return None
    if not (inside.text.isdecimal() or Name(inside.text) in (span.high, Name(span.index))):
        return None
    is_ranked = inside.text != span.index and not parser.turns(f"type {name}_({inside.text}) or {name}_{inside.text}")
    return Indexed(name, atoms.bracketed(parser), is_ranked)


def _decorated(parser: Parser, token: Token, function: str | None) -> Node | None:
    """A function with a subscript, a power or no brackets: `E_θ[X]`, `F_X(1)`, `Φ^-1(q)`, `Var X`."""
    name, end = decorated(parser.tokens, parser.at - 1)
    after, below = parser.tokens[end], name.removeprefix(token.text)
    is_open = after.kind in OPENING and not after.apart
    is_bare = function in operators.OF_ONE_VARIABLE and below[:1] in ("", "_") and below not in ("_i", "_j")
    has_operand = parser.starts_factor() if end == parser.at else parser.usage.starts_operand(after)
    if not (is_open or (is_bare and has_operand)) or name in parser.usage:
        return None
    if token.text in operators.OF_A_LAW and after.kind == "(" and _OF_A_VARIABLE.match(below):
        return operators.of_a_law(parser, token)
    if function in operators.NAMES and (token.text != "V" or (is_open and end > parser.at)):
        return operators.operator(parser, token, function)
    if function and not below and end > parser.at and FUNCTIONS.get(function, (1, 1)) == (1, 1):
        is_function = function not in (*AGGREGATES, *QUESTIONS) and not (token.text == "gamma" and after.spaced)
        return _unbracketed(parser, token, function) if is_function else None
    return None


def _applies(parser: Parser, name: str, function: str, bracket: Token) -> bool:
    if name == "V":
        is_element = bracket.kind == "[" and parser.peek().text in ("i", "j") and parser.peek(2).kind == "]"
        return not (bracket.spaced or is_element) and name not in parser.usage
    if name == "P" and name in parser.usage and is_subscript(parser.tokens, parser.at):
        return False
    if function in _BIG and bracket.spaced and not parser.peek(-1).whole:
        # `sum (x - c)^2` sums squares
        return any(token.kind == "," or token.text == "for" for token in parser.level(1))
    if function == "sum" and parser.scope.closed and _is_followed_by_elements(parser):
        return False
    if function in OF_HYPOTHESES or function == "SE":  # `power` and `SE` are also good names for a variable
        is_hypothesis = any(each.kind in RELATIONS for each in parser.level(1))
        if name in parser.usage and not (is_hypothesis or parser.peek().text == "hat"):
            return False
    is_any_bracket = function in (*operators.NAMES, *QUESTIONS, *_BIG, *_WITHOUT_BRACKETS)
    return bracket.kind == "(" or (is_any_bracket and not (function in QUESTIONS and name in parser.usage))


def _is_followed_by_elements(parser: Parser) -> bool:
    """In `sum(x_i - a)(y_i - b)` the second bracket can only belong to the sum."""
    start = after_operand(parser.tokens, parser.at)
    start += parser.tokens[start].kind == "*"
    texts = [token.text for token in parser.tokens[start : after_operand(parser.tokens, start)]]
    is_summed = any(text in ("Σ", "\\sum") or function_named(text) in AGGREGATES for text in texts)
    return texts[:1] == ["("] and ("_", "i") in pairwise(texts) and not is_summed


def _is_index(parser: Parser, name: str) -> bool:
    """`x[i]` is an element, but `n[1 - x]` in a student's text is a product."""
    if parser.scope.closed and name in (shapes := parser.scope.shapes or {}) and shapes[name].is_matrix:
        is_pair = [parser.peek(ahead).kind for ahead in (2, 4)] == [",", "]"]
        if is_pair and not parser.token.spaced:  # an entry, as in A[j, k]
            return True
    if parser.scope.closed:
        return (
            any(spelling in parser.scope.samples for spelling in (name, name.swapcase())) or parser.peek(2).kind == "]"
        )
    return not parser.token.spaced


def _by_its_arguments(parser: Parser, token: Token, function: str | None) -> Node | None:
    """Calls that the name alone does not settle: `Gamma(a, rate=b)`, `B(a, b)`, `C(n, k)`, `p(θ | D)`, `Poisson(3)`."""
    name, scope = token.text, parser.scope
    if function and (name.lower() not in scope.families or function in (*OPERATORS, *AGGREGATES)):
        return None
    kinds = [each.kind for each in parser.level(1)]
    if name in _DENSITIES and (kinds.count("|") % 2 or "given" in kinds):
        return operators.operator(parser, token, "pdf")
    is_family = name.lower() in scope.families and name not in ("beta", "binomial", "exp", "f")
    if is_family and ("," in kinds or "=" in kinds or (len(name) > 2 and not function and name not in scope.names)):
        return family(parser, token)
    if ("," not in kinds and ";" not in kinds) or function:
        return None
    args = arguments(parser) if name in ("C", "B", "beta") else []
    if name == "C" and len(args) == 2:
        return call("binomial", *map(parser.numeric, args))
    if name in ("B", "beta") and len(args) == 2:
        a, b = map(parser.numeric, args)
        return call("gamma", a) * call("gamma", b) / call("gamma", a + b)
    raise products.not_a_function(parser, token, name, (*_EXACT, *scope.families.values()))


def family(parser: Parser, token: Token) -> Call:
    families = parser.scope.families
    if token.text.lower() not in families or token.text == "f":
        known = sorted(set(families.values()))
        hint = did_you_mean(token.text, known) or f" Type density(...), pmf(...) or one of {', '.join(known)}."
        raise parser.error(f"{token.text} is not a family.{hint}", token)
    if parser.token.kind not in OPENING:
        raise parser.expected(f"the arguments of {token.text} in brackets")
    name, is_braced = families[token.text.lower()], parser.token.kind in ("{", "\\{")
    if name == "pmf" and parser.peek().kind in ("{", "\\{") and any(each.kind == ":" for each in parser.level(2)):
        return Call(name, (_table(parser),))
    args = arguments(parser, keywords=name not in ("density", "pmf"))
    if parser.scope.closed and name not in ("density", "pmf") and Rel in map(type, args):
        raise parser.error(f"give each argument of {name} as one formula, with no working in it.", token)
    if name in ("Uniform", "DiscreteUniform"):
        return _uniform(parser, token, name, args, is_braced)
    return Call(name, tuple(args))


def _table(parser: Parser) -> Group:
    """`({0: p, 1: q})`, as a set of pairs."""
    rows: list[Node] = []
    with parser.brackets(), parser.brackets():
        while not rows or parser.take(","):
            value = parser.sum()
            parser.expect(":", "pmf({0: 1 - p, 1: p})")
            rows.append(Group("()", (value, parser.numeric(parser.choice()))))
    return Group("{}", tuple(rows))


def _uniform(parser: Parser, token: Token, name: str, args: list[Node], is_set: bool) -> Call:
    """`Uniform{1, 6}`, `Uniform{1, ..., n}` and `Uniform(1..6)` are discrete, and `Uniform([0, 1])` is not."""
    if len(args) == 1 and isinstance(group := args[0], Group):
        args, is_set = list(group.items), group.brackets == "{}"
    if not is_set and DOTS not in args:
        return Call(name, tuple(args))
    listed, low = args[: args.index(DOTS)] if DOTS in args else args, literal(args[0])
    is_run = low is not None and all(literal(arg) == low + k for k, arg in enumerate(listed))
    has_two_ends = len(args) - (DOTS in args) == 2 and (DOTS in args or args[0] != -args[1])
    if args[-1] == DOTS or not (is_run or has_two_ends):
        raise parser.error("type whole numbers as DiscreteUniform(a, b), and other values as X in {...}.", token)
    return Call("DiscreteUniform", (args[0], args[-1]))


def arguments(parser: Parser, keywords: bool = False) -> list[Node]:
    args: list[Node] = []
    with parser.brackets():
        while not args or parser.take(","):
            if keywords and parser.token.kind == "word" and parser.peek().kind == "=":
                name = parser.advance().text
                parser.advance()
                args.append(Keyword(name, parser.numeric(parser.choice())))
            else:
                args.append(parser.choice())
        if keywords and parser.infix() in ("|", ";", "given"):
            raise parser.error("a family takes only its parameters, and stands in a law: x[i] ~ Normal(mu, sigma^2).")
        if keywords and parser.infix() == "for":
            first = parser.advance()
            if not isinstance(span := big_operators.span_clause(parser), IndexRange):
                raise parser.error("expected a range, as in Categorical(p[k] for k in 1..K).", first)
            args[-1] = Gather("each", parser.numeric(args[-1]), span.index, span, first.start)
    return args


def _applied(parser: Parser, token: Token, function: str) -> Node:
    function = summaries.meant(parser, function)
    if function in operators.NAMES:
        return operators.operator(parser, token, function)
    if function in AGGREGATES:
        return big_operators.aggregate(parser, token, function)
    if function in OF_HYPOTHESES or function in hypotheses.KEYWORDS:
        return Call(function, hypotheses.arguments(parser, function))
    if function in ("Gradient", "Hessian"):
        return derivatives.of_several(parser, token, function, arguments(parser))
    if function in QUESTIONS:
        return _question(parser, function)
    args = arguments(parser)
    if function == "diff":
        return derivatives.called(parser, token, args)
    if function == "quantile" and not isinstance(args[0], Call):
        raise parser.error("quantile takes a family or a variable, as in quantile(Beta(a, b), q).", token)
    if function == "cdf" and not (isinstance(args[0], Call) and args[0].name in parser.scope.families.values()):
        raise parser.error("cdf takes a family, as in cdf(Gamma(a, rate=b), t). For a variable, type P(X <= t).", token)
    if function in OF_A_FAMILY and isinstance(args[0], Call) and args[0].name in _NO_CDF:
        raise parser.error(f"{function} takes a named family of one variable, such as Gamma(a, rate=b).", token)
    least, most = FUNCTIONS.get(function, (1, 1))
    if not least <= len(args) <= most:
        raise parser.error(f"{token.text} takes {least} argument{'s' * (least > 1)}, not {len(args)}.", token)
    if function == "indicator":
        return call(function, parser.condition(as_event(args[0])))
    if function == "log":
        args = [_with_power(parser, args[0])]
    return _function(function, *map(parser.numeric, args), at=token.start)


def _with_power(parser: Parser, argument: Node) -> Node:
    """A student's `log(1 - p)^k` may be the logarithm of the power."""
    is_inside = parser.token.kind == "^" and parser.turns("type log(x^k) or (log x)^k")
    return parser.power(argument) if is_inside else argument


def _function(name: str, *args: Node, at: int) -> Node:
    """Functions that are only short for others are written out."""
    match name:
        case "log2" | "log10":
            return call("log", args[0]) / call("log", int(name[3:]))
        case "sigmoid":
            return 1 / (1 + call("exp", -args[0]))
        case "logit":
            return call("log", args[0] / (1 - args[0]))
        case "probit":
            return call("quantile", call("Normal", 0, 1), args[0])
        case "bar":
            return Gather("mean", args[0], at=at, is_bar=True)
    return Call(name, args)


def _unbracketed(parser: Parser, token: Token, function: str) -> Node:
    """`ln x`, `ln^2 x`, `log_2 x` and `Φ^-1(q)`."""
    base = atoms.script(parser) if function == "log" and parser.take("_") else None
    exponent = None
    if parser.take("^"):
        exponent = -atoms.argument(parser) if parser.take("-") else atoms.argument(parser)
    if exponent == Neg(ONE) and function in _INVERSES:
        function, exponent = _INVERSES[function], None
    inner = atoms.bracketed(parser) if parser.token.kind in OPENING else bare_argument(parser, token.text)
    inner = _with_power(parser, inner) if function == "log" else inner
    node = _function(function, parser.numeric(inner), at=token.start)
    if base is not None and base != Name("e"):
        node /= call("log", base)
    if exponent is not None and not isinstance(exponent, Num):
        raise parser.error(f"type this power after the brackets, as in {token.text}(x)^k.", token)
    return node if exponent is None else Pow(node, exponent)


def bare_argument(parser: Parser, function: str) -> Node:
    """One factor. `ln 2πσ²` takes the whole run, and `ln θ x` has two readings."""
    first = parser.token
    factors = [parser.numeric(parser.juxtaposed_factor())]
    while parser.starts_factor() and not parser.starts_function() and parser.token.kind not in ("frac", "..."):
        inside, beside = parser.since(first), parser.token
        is_root_of_n = function == "sqrt" and parser.scope.closed and factors == [Name("n")] and beside.kind == "("
        if is_root_of_n and not parser.turns("type sqrt(n)*(...) or sqrt(n*(...))"):  # as in √n(x̄ − μ)
            return factors[0]
        factors.append(parser.numeric(parser.factor()))
        if is_root_of_n:
            break
        if first.kind != "number" or function == "sqrt" or beside.kind != "word" or not beside.whole:
            rest = parser.since(beside)
            raise parser.two_readings(f"{function}({inside})*{rest}", f"{function}({inside}*{rest})", beside)
    if function != "sqrt" and not parser.scope.closed and parser.take("/"):
        if not parser.starts_function():
            inside = parser.since(first)[:-1].strip()
            raise parser.two_readings(f"{function}({inside})/...", f"{function}({inside}/...)")
        parser.at -= 1
    if parser.token.kind == "/" and parser.turns(f"put brackets round what {function} applies to"):
        parser.advance()
        return multiply(factors) / products.divisor(parser, factors[-1])[0]
    return multiply(factors)


def _label(parser: Parser, token: Token) -> Node:
    order = 0
    while parser.take("'"):
        order += 1
    if token.text in ("p", "f") and not order:
        return operators.operator(parser, token, "pdf")
    label: Node = _question(parser, token.text) if parser.token.kind == "(" else Name(token.text)
    if not order:
        return label
    if not isinstance(label, Call) or len(label.args) != 1:
        raise parser.error(f"say what the derivative is in, as in {token.text}'(theta).", token)
    return Derivative(label, label.args[0], order)


def _question(parser: Parser, function: str) -> Node:
    """In L(θ; x) and Posterior(θ | x) the data go without saying. Beside vectors, a law is given just what is named."""
    with parser.brackets():
        args, bar = parser.items(), parser.token
        given = parser.items() if parser.take("|", "given", ";") else []
    elements = [each for each in given if isinstance(each, Indexed) and each.index == Name("i")]
    if given and DOTS not in given and parser.scope.shapes is not None:
        if function == "Evidence":
            raise parser.error("Evidence takes no bar. For a density given something, type pdf(y | w).", bar)
        if function in ("Posterior", "Prior", "Predictive"):
            rows = (each for each in given if isinstance(each, Indexed | Subscript) and each.index == Name("i"))
            samples: dict[Node, Node] = {each: Name(each.base) for each in rows}
            own = (Call(function, tuple(args)),) if function == "Predictive" else tuple(args)
            return Operator("Law", own, tuple(samples.get(each, each) for each in given))
    is_data = all(isinstance(each, Name | Subscript | Pow) or each in elements for each in given)
    if not (is_data or parser.scope.closed):
        raise parser.error("only the data's names may follow this bar. Give numbers as data k = 7.", bar)
    if given and DOTS not in given:
        parser.pass_over("data", bar, *given)
    return Call(function, tuple(map(parser.numeric, args)))
