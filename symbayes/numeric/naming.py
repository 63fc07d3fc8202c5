"""Names for a plan's intermediate values: a textbook's where it has one, or else the formula spelt out."""

import re
from collections.abc import Collection, Iterable
from itertools import count, groupby

from symbayes.numeric.terms import factors_of
from symbayes.syntax.tree import (
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import walk

_LONGEST_NAME = 28
_KINDS = {Add: "total", Mul: "product", Div: "ratio", Pow: "power"}
_STATISTICS = {"min": "lowest", "max": "highest", "mean": "average", "sum": "total", "all": "all_hold"}
_COMPARISONS = {"<": "below", "<=": "at_most", ">": "above", ">=": "at_least", "=": "is", "!=": "is_not"}
_VAGUE = (
    *_KINDS.values(),
    *_STATISTICS.values(),
    "difference",
    "statistic",
    "sum_of_products",
    "row_error",
    r"\w*term",
)


class Namer:
    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)

    def fresh(self, wish: str, any_case: bool = True) -> str:
        """`any_case` makes it differ from the others by more than letter case, which SQL ignores."""
        fold = str.lower if any_case else str
        taken = set(map(fold, self.taken))
        name = next(each for k in count(1) if fold(each := f"{wish}_{k}" if k > 1 else wish) not in taken)
        self.taken.add(name)
        return name


def identifier(text: str) -> str:
    """`sigma^2` as sigma2, `Var(hat(p))` as Var_hat_p, `q - p` as q_minus_p, `s1^2` as s1_squared."""
    text = re.sub(r"(?<=\d)\^2\b", " squared", text).replace("^", "").replace(" - ", " minus ")
    text = re.sub(r"^(\w+)/(\w+)$", r"\1 over \2", text).replace("|", " given " * (text.count("|") == 1))
    name = "_".join(re.findall(r"[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)*", text))
    return name if name[:1].isalpha() else f"value_{name}".rstrip("_")


class Spelling:
    """A target's identifier for each name. One that is reserved takes an underscore; those `first` have first pick."""

    def __init__(self, reserved: Collection[str], first: Iterable[str] = ()) -> None:
        self.reserved, self.chosen = reserved, dict[str, str]()
        for name in first:
            self(name)

    def __call__(self, name: str) -> str:
        if name not in self.chosen:
            spelling = name if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) else identifier(name)
            while spelling in self.reserved or spelling in self.chosen.values():
                spelling += "_"
            self.chosen[name] = spelling
        return self.chosen[name]


def is_vague(name: str) -> bool:
    """Whether it says only what kind of thing its value is."""
    return bool(re.fullmatch(rf"({'|'.join(_VAGUE)})(_\d+)?", name))


def suggestion(value: Node, sizes: Collection[str] = ()) -> str:
    """A name that says what `value` is or, where that would be long, what kind of thing it is."""
    match value:
        case Div(Name(total), Name(size)) if total.startswith("sum_") and size in sizes:
            return "mean" + total.removeprefix("sum")
        case Div(Name(total), Name(weights)) if weights.startswith("sum_") and (weight := weights[3:]) in total:
            if total.startswith(f"{weights}_") or total.endswith(weight):
                rest = total.removeprefix(weights) if total.startswith(f"{weights}_") else total[3 : -len(weight)]
                return f"weighted_mean{rest}"
        case Add((first, *rest)) if has_element(first) and any(
            isinstance(-term, Add | Mul | Div) and has_element(term) for term in rest
        ):
            return "residual"
        case Add((Indexed(), Neg(Indexed(fitted)))) if fitted.startswith(("exp_eta", "expit_eta")):
            return "residual"
        case Reduction("sum", Choice(one, Rel((Indexed(column), _)) as test, zero)) if (one, zero) == (ONE, ZERO):
            counted = words_for(test) or f"by_{identifier(column)}"
            return "count_" + re.sub(r"(.*)_is_not_0$", r"nonzero_\1", counted)
        case Reduction("sum", body) if usual := _of_products(body):
            return usual
        case Call("sqrt", (Name(square),)) if re.fullmatch(r"[A-Za-z]+2", square):
            return square[:-1]
    words = words_for(value)
    if words and len(words) <= _LONGEST_NAME and words[0].isalpha():
        return words
    match value:
        case Reduction("sum", Pow(_, power)) if power == TWO:
            return "sum_of_squares"
        case Reduction("sum", Mul()):
            return "sum_of_products"
        case Reduction(op):
            return _STATISTICS.get(op, "statistic")
        case Call(function):
            return f"{function}_term"
        case Add(terms) if any(isinstance(term, Neg) for term in terms):
            return "difference"
    return _KINDS.get(type(value), "term")


def has_element(root: Node) -> bool:
    return any(isinstance(part, Indexed) for part in walk(root))


def _of_products(body: Node) -> str | None:
    """The usual name of a sum of squares or products of deviations, which may have weights."""
    _, above, below = factors_of(body)
    doubled = (
        each
        for part in above
        for each in ([part.base] * 2 if isinstance(part, Pow) and part.exponent == TWO else [part])
    )
    columns = [part.base if isinstance(part, Indexed) else "" for part in doubled]
    own = [name for name in columns if re.fullmatch(r"d[A-Za-z](_given_\w+)?|d_\w+|residual(_\w+)?", name)]
    prefix = "weighted_" * (len(columns) + len(below) > 2)
    if len(own) != 2:
        return None
    if both := re.fullmatch(r"d([A-Za-z])(_given_\w+|) d([A-Za-z])\2", " ".join(own)):
        return f"{prefix}S_{both[1]}{both[3]}{both[2]}"
    return prefix + re.sub("^residual", "RSS", re.sub("^d", "SS", own[0])) if own[0] == own[1] else None


def words_for(value: Node) -> str | None:
    """A formula spelt out as a name, where that can be read in only one way."""
    match value:
        case Indexed(name, Num(place)):
            return identifier(f"{name}_{place}")
        case Name(name) | Indexed(name):
            return None if is_vague(name) else identifier(name)
        case Num(number) if number.denominator == 1:
            return str(number)
        case Pow(base, power) if power == TWO:
            parts = [words_for(base), "squared"]
        case Pow(Name() | Indexed() as base, Name() | Num() as power):
            parts = [words_for(base), "to_the", words_for(power)]
        case Div(top, bottom) if top == ONE:
            parts = ["inverse", words_for(bottom)]
        case Div(top, bottom) if not isinstance(top, Add) and not isinstance(bottom, Add | Mul):
            parts = [words_for(top), "over", words_for(bottom)]
        case Mul(factors) if not any(isinstance(each, Add) for each in factors):
            parts = [words_for(each ** len([*same])) for each, same in groupby(factors)]
        case Add((first, Neg(second))) if not isinstance(second, Add):
            parts = ["one" if first == ONE else words_for(first), "minus", words_for(second)]
        case Add((first, second)):
            parts = ["one" if first == ONE else words_for(first), "plus", words_for(second)]
        case Neg(inner):
            parts = ["minus", words_for(inner)]
        case Rel((left, right), (op,)) if op in _COMPARISONS:
            parts = [words_for(left), _COMPARISONS[op], words_for(right)]
        case Call("log1p", (Div(Add((top, Neg(less))), bottom),)) if less == bottom:
            parts = ["log", words_for(top), "ratio"]
        case Call("log1p", (Neg(inner),)):
            parts = ["log_1_minus", words_for(inner)]
        case Call("lgamma", (Add((whole, one)),)) if one == ONE:
            parts = ["log_factorial", words_for(whole)]
        case Call("logaddexp", (zero, inner)) if zero == ZERO:
            parts = ["softplus", words_for(inner)]
        case Call("logaddexp", (inner, zero)) if zero == ZERO:
            parts = ["softplus", words_for(inner)]
        case Call("weighted", factors):
            return words_for(Mul(factors))
        case Reduction(name, inner) | Call(name, (inner,)):
            parts = [name, words_for(inner)]
        case _:
            return None
    return "_".join(filter(None, parts)) if all(parts) else None
