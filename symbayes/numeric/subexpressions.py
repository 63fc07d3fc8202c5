"""Common subexpressions: each statistic, and whatever is needed twice, gets a name and is computed once."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count

from symbayes.numeric.domain import InputDomain
from symbayes.numeric.plan import Let
from symbayes.numeric.rounding import LEAST_KEPT, ROUNDING, is_growth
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
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    Rel,
)
from symbayes.syntax.walk import names, walk

_LONGEST_NAME = 28
_LONGEST_INLINE = 40  # nodes of a bound on rounding that is written where it is used
_KINDS = {Add: "total", Mul: "product", Div: "ratio", Pow: "power"}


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
    """`sigma^2` as sigma2, `Var(hat(p))` as Var_hat_p."""
    name = "_".join(
        re.findall(
            r"[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)*", text.replace("^", "").replace("|", " given " * (text.count("|") == 1))
        )
    )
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


class CommonSubexpressions:
    def __init__(self, domain: InputDomain, namer: Namer, roots: Iterable[Node], lines: list) -> None:
        self.domain, self.namer, self.lines = domain, namer, lines
        self.uses = Counter[Node]()
        self.named: dict[Node, Node] = {}
        self.wishes: dict[Node, str] = {}
        self.sizes = names(*domain.spans.values())
        self.suggested: dict[str, str] = {}  # what each name stands for, though it be a result's
        self.logarithms: dict[Node, str] = {}  # of results, with their names
        self.errors: set[Node] = set()  # the whole of each bound on rounding
        self.subject: str | None = None  # the ending of the names in such a bound, while it is being shared
        for root in roots:
            self.count(root)

    def count(self, root: Node) -> None:
        self.uses[root] += 1
        if isinstance(root, Mul) and root.factors[0] is LEAST_KEPT:
            self.errors.add(root.factors[1])
        if self.uses[root] == 1:
            for child in root.children():
                self.count(child)

    def wish_for(self, results: Mapping[str, Node]) -> None:
        """These are to have lines of their own, under these names."""
        for name, formula in results.items():
            if not isinstance(formula, Name) and formula not in self.wishes:
                self.wishes[formula] = self.namer.fresh(name)
            if isinstance(formula, Call) and formula.name == "exp":
                self.logarithms[formula.args[0]] = f"log_{name}"

    def share(self, root: Node, by_name: bool = False) -> Node:
        """`root` in terms of names, after the lines that define them."""
        if root in self.named:
            return self.named[root]
        if isinstance(root, Call) and root.name == "held":
            return self.share(root.args[0], by_name)
        if isinstance(root, Neg) and not by_name and root not in self.wishes:
            return Neg(self.share(root.operand))
        if isinstance(root, Name) or (isinstance(root, Indexed) and self.domain.varies(root)):
            return root
        if isinstance(root, Rel) and len(root.ops) == 1 and sum(map(_is_bound, root.terms)) == 1:
            return self.share_bounded(root)
        span = self.domain.span_of(root)
        value = root.map(lambda part: self.share(part, self.stands_alone(part, root, span)))
        is_shared = self.uses[root] > 1 and _is_work(value) and (bool(span) or not _is_one_step(value))
        if by_name or root in self.wishes or isinstance(root, Reduction | Indexed) or is_shared or is_growth(root):
            name = self.wishes.get(root) or self.namer.fresh(self.wish(root, value))
            self.suggested[name] = suggestion(value, self.sizes)
            self.lines.append(Let(name, value, span))
            if span:
                self.domain.spans[name] = span
            value = self.named[root] = Indexed(name, Name(span.index)) if span else Name(name)
        return value

    def share_bounded(self, test: Rel) -> Node:
        """A comparison with a bound on rounding error, whose parts are named for what it is compared with."""
        bound, other = sorted(test.terms, key=_is_bound, reverse=True)
        shared = {other: (value := self.share(other))}
        subject = value.args[0] if isinstance(value, Call) and value.name == "abs" else value
        self.subject = f"_of_{subject.id}" if isinstance(subject, Name) and len(subject.id) <= _LONGEST_NAME / 2 else ""
        shared[bound] = self.share(bound, self.stands_alone(bound, test, self.domain.span_of(test)))
        self.subject = None
        return test.map(shared.__getitem__)

    def wish(self, root: Node, value: Node) -> str:
        """A name for `root`, which has become `value`."""
        if is_growth(value) or root in self.logarithms:
            return self.logarithms.get(root, "growth")
        if self.subject is not None and isinstance(value, Reduction) and not words_for(value):
            return "error_term"
        if self.subject is not None and not isinstance(value, Reduction) and not self.domain.varies(value):
            if ROUNDING in walk(value) or root in self.errors:
                return ("error" if root in self.errors else "rounding") + self.subject
            return suggestion(value) if _is_one_step(value) else "error_term"
        match root:
            case Div(Add((Indexed(), Neg(Name()))), Name()):
                return "z"
            case Call(function, (Div(Add((Indexed(), Neg(Name()))), Name()),)):
                return f"{function}_z"
            case Call(
                function,
                (Div(Neg(Add((Indexed(), Neg(Name())))), Name()) | Neg(Div(Add((Indexed(), Neg(Name()))), Name())),),
            ):
                return f"{function}_minus_z"
            case Add((power, Neg(Call("held", (Reduction("max", body),))))) if power == body:
                return "below_max"
            case Call("exp", (Add((_, Neg(Call("held")))),)):
                return "exp_below_max"
        match value:
            case Add((Indexed(name), Neg(Name(origin)))) if self.suggested.get(origin, "").endswith(f"mean_{name}"):
                return f"d{'_' * (len(name) > 1)}{identifier(name)}"
        return suggestion(value, self.sizes)

    def stands_alone(self, part: Node, whole: Node, span: IndexRange | None) -> bool:
        """A deviation, a rounding error, or work that is the same for every observation."""
        if isinstance(part, Neg) or not _is_work(part):
            return False
        if (isinstance(whole, Rel) and ROUNDING in walk(part)) or (
            part in self.errors and len([*walk(part)]) > _LONGEST_INLINE
        ):
            return True
        if self.domain.varies(part):
            return isinstance(part, Add) and isinstance(whole, Mul | Pow)
        return span is not None


def _is_work(value: Node) -> bool:
    if isinstance(value, Neg):
        return not isinstance(value.operand, Name | Indexed) and _is_work(value.operand)
    law = isinstance(value, Call) and value.name[0].isupper() and value.name not in ("Phi", "LambertW")
    return bool(names(value)) and isinstance(value, Add | Mul | Div | Pow | Call | Choice) and not law


def _is_bound(root: Node) -> bool:
    terms = root.terms if isinstance(root, Add) else (root,)
    products = (term.operand if isinstance(term, Neg) else term for term in terms)
    return any(isinstance(each, Mul) and each.factors[0] in (ROUNDING, LEAST_KEPT) for each in products)


def _is_one_step(value: Node) -> bool:
    """As n - 1 and abs(b) are, which say more than any name for them."""
    is_cheap = isinstance(value, Add | Mul | Pow) or (isinstance(value, Call) and value.name == "abs")
    parts = [part.operand if isinstance(part, Neg) else part for part in value.children()]
    return is_cheap and len(parts) <= 2 and all(isinstance(part, Name | Num) for part in parts)


def suggestion(value: Node, sizes: Collection[str] = ()) -> str:
    """A name that says what `value` is or, where that would be long, what kind of thing it is."""
    match value:
        case Div(Name(total), Name(size)) if total.startswith("sum_") and size in sizes:
            return "mean" + total.removeprefix("sum")
        case Div(Name(total), Name(weights)) if weights.startswith("sum_") and (weight := weights[3:]) in total:
            if total.startswith(f"{weights}_") or total.endswith(weight):
                rest = total.removeprefix(weights) if total.startswith(f"{weights}_") else total[3 : -len(weight)]
                return f"weighted_mean{rest}"
        case Add((first, *rest)) if _has_element(first) and any(
            isinstance(-term, Add | Mul | Div) and _has_element(term) for term in rest
        ):
            return "residual"
        case Reduction("sum", Choice(one, Rel((Indexed(column), _)), zero)) if (one, zero) == (ONE, ZERO):
            return f"count_by_{identifier(column)}"
        case Reduction("sum", body) if usual := _of_products(body):
            return usual
        case Call("sqrt", (Name(square),)) if re.fullmatch(r"[A-Za-z]+2", square):
            return square[:-1]
    words = words_for(value)
    if words and len(words) <= _LONGEST_NAME and words[0].isalpha():
        return words
    if (
        isinstance(value, Reduction)
        and value.op == "sum"
        and isinstance(value.body, Pow)
        and value.body.exponent == TWO
    ):
        return "sum_of_squares"
    if isinstance(value, Reduction):
        return {"min": "lowest", "max": "highest", "mean": "average", "sum": "total", "all": "all_hold"}.get(
            value.op, "statistic"
        )
    if isinstance(value, Call):
        return f"{value.name}_term"
    is_difference = isinstance(value, Add) and any(isinstance(term, Neg) for term in value.terms)
    return "difference" if is_difference else _KINDS.get(type(value), "term")


def _has_element(root: Node) -> bool:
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
    own = [name for name in columns if re.fullmatch(r"d[A-Za-z]|d_\w+|residual(_\d+)?", name)]
    prefix = "weighted_" * (len(columns) + len(below) > 2)
    if len(own) != 2:
        return None
    if all(len(name) == 2 for name in own):
        return f"{prefix}S_{own[0][1]}{own[1][1]}"
    return None if own[0] != own[1] else prefix + ("RSS" if own[0].startswith("residual") else f"SS{own[0][1:]}")


def words_for(value: Node) -> str | None:
    """A formula spelt out as a name, where that can be read in only one way."""
    match value:
        case Indexed(name, Num(place)):
            return identifier(f"{name}_{place}")
        case Name(name) | Indexed(name):
            return identifier(name)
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
            parts = list(map(words_for, factors))
        case Add((first, Neg(second))) if not isinstance(second, Add):
            parts = [words_for(first), "minus", words_for(second)]
        case Add((first, second)):
            parts = [words_for(first), "plus", words_for(second)]
        case Neg(inner):
            parts = ["minus", words_for(inner)]
        case Call("log1p", (Div(Add((top, Neg(less))), bottom),)) if less == bottom:
            parts = ["log", words_for(top), "ratio"]
        case Call("log1p", (Neg(inner),)):
            parts = ["log_1_minus", words_for(inner)]
        case Reduction(name, inner) | Call(name, (inner,)):
            parts = [name, words_for(inner)]
        case _:
            return None
    return "_".join(filter(None, parts)) if all(parts) else None
