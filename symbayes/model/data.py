"""The numbers of a problem: `data x = [1.2, 0.4], a = 2`, and those that come from outside its text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import AbstractContextManager, nullcontext, suppress
from fractions import Fraction
from functools import partial
from typing import Any

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.syntax.evaluation import Environment, Undefined, real, value
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.drafts import Gather, Subscript
from symbayes.syntax.reading.missing import cannot
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.tokens import OPENING
from symbayes.syntax.tree import TWO, Group, Indexed, Name, Neg, Node, Operator, Pow, Reduction, Text, call
from symbayes.syntax.walk import items_in, literal, mentions, names, outermost, rewrite, walk

About = Callable[[Node], AbstractContextManager[object]]  # points an error at where a name is given its data
_EXAMPLE = "data x = [1.2, 0.4]"


def read_values(parser: Parser) -> Iterator[tuple[int, tuple[Node, Node]]]:
    """Each `name = value`, with its position."""
    while True:
        at, name = parser.token.start, parser.sum()
        parser.expect("=", _EXAMPLE)
        yield at, (name, _value(parser))
        if not parser.take(",", "and"):
            return


def _value(parser: Parser) -> Node:
    """A number, a list, or a list of lists."""
    opening = parser.advance() if parser.token.kind in OPENING and _is_list(parser) else None
    items = [] if opening and parser.token.kind == "[" else _items(parser)
    while opening and parser.token.kind == "[" and all(isinstance(each, Group) for each in items):
        parser.descend()
        items.append(_value(parser))
        parser.depth = 0
        parser.take(",", ";")
    if opening:
        parser.close(opening)
    return Group("[]", tuple(items)) if opening or len(items) != 1 else items[0]


def _is_list(parser: Parser) -> bool:
    return parser.token.kind != "(" or any(token.kind == "," for token in parser.level(1))


def _items(parser: Parser) -> list[Node]:
    """Separated by commas, semicolons or spaces, up to the next `name =`."""
    items: list[Node] = []
    first = parser.token
    while parser.token.kind in ("number", "word", "text", "-", "+", "frac", "(", "√"):
        is_sum = parser.token.kind in ("+", "-") and parser.peek().spaced == parser.token.spaced  # unlike `1 -2`
        if items and is_sum and parser.peek(-1).kind not in (",", ";"):
            items[-1] = parser.numeric(items[-1]) + _item(parser)
        else:
            items.append(_item(parser))
        if parser.token.kind == "," and parser.peek().kind in ("word", "|") and _assigns(parser):
            break
        parser.take(",", ";")
    if _may_have_decimal_commas(parser.since(first)):
        raise parser.error("these may be decimal commas. Type decimals with a point, as in [1.5, 2.25].", first)
    return items


def _may_have_decimal_commas(typed: str) -> bool:
    """`1,5, 2,5`, `1,5; 2` and `1,000` may; `1,5,2` and `1,5, 2.5` do not."""
    groups = re.split(r"[,;]?\s+|;", typed.strip())
    are_numbers = all(re.fullmatch(r"[-+−]?\d+(,\d+)?", group) for group in groups)
    is_mixed = are_numbers and len(groups) > 1 and any("," in group for group in groups)
    return is_mixed or re.search(r"\d,0\d", typed) is not None


def _assigns(parser: Parser) -> bool:
    return next((token.kind for token in parser.level(1) if token.kind in (",", "=")), "") == "="


def _item(parser: Parser) -> Node:
    if parser.token.kind == "text":
        return Text(parser.advance().text)
    if parser.token.kind in ("+", "-"):
        return Neg(parser.numeric(_item(parser))) if parser.advance().kind == "-" else _item(parser)
    if parser.token.kind == "word" and parser.peek().kind not in ("(", "^", "*", "/", "_"):
        return Name(parser.advance().text)
    item = parser.numeric(parser.factor())
    while (sign := parser.token.kind) in ("*", "/"):
        parser.advance()
        parser.descend()
        item = item * parser.numeric(parser.factor()) if sign == "*" else item / parser.numeric(parser.factor())
    parser.depth = 0
    return item


def numbers_of(assignments: Iterable[tuple[Node, Node]], scope: Scope, about: About = nullcontext) -> dict[str, Any]:
    """The data by name. Letters stand for the numbers that other assignments give them."""
    typed: dict[str, Node] = {}
    for target, given in assignments:
        with about(target):
            if isinstance(target, Pow) and target.exponent == TWO:
                target, given = target.base, call("sqrt", given)
            if isinstance(target, Name) and not names(target):
                raise SymbayesError(f"{target.id} has a meaning of its own, and takes no data. Use another name.")
            if not (isinstance(target, Name) or (isinstance(target, Indexed) and isinstance(target.index, Name))):
                raise SymbayesError(cannot(f"take an element or a formula such as {plain(target)} as data", _EXAMPLE))
            name = names(target)[0]
            if any(isinstance(each, Group) for each in given.children()):
                raise SymbayesError(f"{name} is given rows of numbers, but has no second index, as {name}[i, j] has.")
            if typed.setdefault(name, given) != given:
                raise SymbayesError(f"{name} is given two different values.")
    data: dict[str, Any] = {}
    for name, given in list(typed.items()):
        with about(Name(name)):
            if letters := _letters(given):
                data |= _from_letters(name, letters, typed, scope)
    for name, given in typed.items():
        with about(Name(name)):
            if name not in data:
                data[name] = tuple(map(number_of, given.items)) if isinstance(given, Group) else number_of(given)
    return {name: number for name, number in data.items() if number is not None}


def is_summary(typed: Node, scope: Scope) -> bool:
    """Whether it is a statistic of whole samples."""
    return any(mentions(part, scope.samples) for part in outermost(typed, (Reduction, Operator)))


def of_sample(operator: Operator, scope: Scope) -> Node | None:
    """The variance or covariance of whole samples, with n - 1."""
    elements = [each for each in operator.args if isinstance(each, Indexed) and each.base in scope.samples]
    if operator.name not in ("Var", "Cov") or operator.given or len(elements) < len(operator.args):
        return None
    span = scope.samples[elements[0].base]
    first, *second = (each - Reduction("mean", each, span) for each in elements)
    squares = Reduction("sum", first * second[0] if second else first**2, span)
    return squares / (span.high - span.low) if all(each.index == Name(span.index) for each in elements) else None


def statistic_of(typed: Node, scope: Scope) -> Node:
    return rewrite(typed, partial(_statistic, scope=scope))


def _statistic(part: Node, scope: Scope) -> Node:
    if (found := of_sample(part, scope) if isinstance(part, Operator) else part) is None:
        raise SymbayesError(f"{plain(part)} is no statistic of a sample. Type, for example, data mean(x) = 5.2.")
    return found


def summaries_of(typed: Mapping[Node, Node], scope: Scope, given: Collection[str] = ()) -> dict[Node, Fraction]:
    """As data, `sd(x)`, `var(x)` and `cov(x, y)` are the sample's, with n - 1. The samples `given` need none."""

    found = {}
    for statistic, number in typed.items():
        if isinstance(number, Group):
            raise SymbayesError(f"{plain(statistic)} is one number.")
        if all(name in given for name in names(statistic) if name in scope.samples):
            raise SymbayesError(f"{plain(statistic)} follows from the sample, which is given. Give one or the other.")
        found[statistic_of(statistic, scope)] = number_of(number)
    return found


def _letters(given: Node) -> list[str]:
    items = items_in(given)
    words = [item.id if isinstance(item, Name) else item.text for item in items if isinstance(item, Name | Text)]
    if len(words) < len(items) or words == ["pi"]:
        return []
    return words if isinstance(given, Group) and len(words) > 1 else list("".join(words).replace(" ", ""))


def _from_letters(name: str, letters: list[str], typed: Mapping[str, Node], scope: Scope) -> dict[str, Any]:
    if name not in scope.names and set(letters) <= set(scope.names):
        return {name: None} | {
            letter: Fraction(letters.count(letter)) for letter in scope.names if letter in (*scope.counts, *letters)
        }
    is_code = [key for key in typed if key in letters or (len(key) == 1 and key not in scope.names)]
    codes = {key: number_of(typed[key]) for key in is_code if not _letters(typed[key])}
    uncoded = set(letters) - codes.keys()
    if len(uncoded) > 1 or (uncoded and list(codes.values()) not in ([0], [1])):
        raise SymbayesError(f"say which number each letter of {name} stands for, as in data {name} = HTHH, T = 1.")
    other = 1 - sum(codes.values())
    return {name: tuple(codes.get(letter, other) for letter in letters)} | dict.fromkeys(
        codes.keys() - set(scope.names)
    )


def number_of(node: Node) -> Fraction:
    if (exact := literal(node)) is not None:
        return exact
    if not names(node) and not any(isinstance(part, Text | Gather | Subscript) for part in walk(node)):
        with suppress(Undefined, ValueError):
            number = value(node, Environment({}))
            return number if isinstance(number, Fraction) else Fraction(str(number))
    raise SymbayesError(f"The data must be numbers, and {' '.join(names(node)) or 'one value'} is not.")


def as_short_fraction(number: Fraction) -> Fraction | None:
    """What it stands for, if `number_of` has rounded a root in it: `data sigma^2 = 3` gives σ² as 2.999…"""
    if number.denominator < 10**20:
        return number
    short = number.limit_denominator(10**12)
    return short if abs(short - number) < abs(number) / 10**40 else None


def square_of_root(datum: Any) -> Fraction | None:
    """The 3 of `data sigma^2 = 3`, from σ. None unless the datum is such a rounded root."""
    is_rounded = isinstance(datum, Fraction) and datum > 0 and as_short_fraction(datum) is None
    return as_short_fraction(datum**2) if is_rounded else None


def as_given(datum: Any) -> Any:
    """A root that `number_of` has rounded is a real number again, so that nothing takes it to be exact."""
    if isinstance(datum, tuple):
        return tuple(map(as_given, datum))
    return real(datum) if isinstance(datum, Fraction) and as_short_fraction(datum) is None else datum


def checked(data: Mapping[str, Any], scope: Scope, about: About = nullcontext) -> dict[str, Any]:
    """The data under the problem's own names, with each sample's size."""
    known = (*scope.names, *(f"{name}_new" for name in scope.names), *sorted(scope.points))
    result: dict[str, Any] = {}
    for typed, given in data.items():
        with about(Name(typed)):
            name = declared_name(typed, known)
            if name not in known:
                hint = did_you_mean(name, scope.names) or f" Its names are {', '.join(scope.names)}."
                raise SymbayesError(f"data are given for {name}, which is not in the problem.{hint}")
            if isinstance(given, Sized) != (name in scope.samples):
                shape = (
                    "a sample: give a list, as in [1, 0]"
                    if name in scope.samples
                    else f"one number: a sample is {name}[i]"
                )
                raise SymbayesError(f"{name} is {shape}.")
            result[name] = given
    for name, span in scope.samples.items():
        if name in result and (low := literal(span.low)) is not None:
            last = low + len(result[name]) - 1
            stated = result.setdefault(span.high.id, last) if isinstance(span.high, Name) else literal(span.high)
            if stated is not None and stated != last:
                raise SymbayesError(
                    f"{name} has {len(result[name])} values, but its index runs to {plain(span.high)} = {stated}."
                )
    return result


def declared_name(typed: str, known: Sequence[str]) -> str:
    """`mu_0` finds `mu0`, and `x` finds `X` when there is no `x`."""
    if typed in known:
        return typed
    matches = [name for name in known if name.lower().replace("_", "") == typed.lower().replace("_", "")]
    return matches[0] if len(matches) == 1 else typed
