"""Common subexpressions: each statistic, and whatever is needed twice, gets a name and is computed once."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count

from symbayes.numeric.domain import InputDomain
from symbayes.numeric.plan import Let
from symbayes.numeric.rounding import ROUNDING
from symbayes.syntax.tree import (
    ONE,
    TWO,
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
        for root in roots:
            self.count(root)

    def count(self, root: Node) -> None:
        self.uses[root] += 1
        if self.uses[root] == 1:
            for child in root.children():
                self.count(child)

    def wish_for(self, results: Mapping[str, Node]) -> None:
        """These are to have lines of their own, under these names."""
        for name, formula in results.items():
            if not isinstance(formula, Name) and formula not in self.wishes:
                self.wishes[formula] = self.namer.fresh(name)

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
        span = self.domain.span_of(root)
        value = root.map(lambda part: self.share(part, self.stands_alone(part, root, span)))
        if (
            by_name
            or root in self.wishes
            or isinstance(root, Reduction | Indexed)
            or (self.uses[root] > 1 and _is_work(value))
        ):
            name = self.wishes.get(root) or self.namer.fresh(suggestion(value))
            self.lines.append(Let(name, value, span))
            if span:
                self.domain.spans[name] = span
            value = self.named[root] = Indexed(name, Name(span.index)) if span else Name(name)
        return value

    def stands_alone(self, part: Node, whole: Node, span: IndexRange | None) -> bool:
        """A deviation, a rounding error, or work that is the same for every observation."""
        if isinstance(part, Neg) or not _is_work(part):
            return False
        if isinstance(whole, Rel) and ROUNDING in walk(part):
            return True
        if self.domain.varies(part):
            return isinstance(part, Add) and isinstance(whole, Mul | Pow)
        return span is not None


def _is_work(value: Node) -> bool:
    if isinstance(value, Neg):
        return not isinstance(value.operand, Name | Indexed) and _is_work(value.operand)
    law = isinstance(value, Call) and value.name[0].isupper() and value.name not in ("Phi", "LambertW")
    return bool(names(value)) and isinstance(value, Add | Mul | Div | Pow | Call | Choice) and not law


def suggestion(value: Node) -> str:
    words = words_for(value)
    if words and len(words) <= 20:
        return words
    if isinstance(value, Reduction):
        return {"min": "lowest", "max": "highest", "mean": "average", "sum": "total"}.get(value.op, "statistic")
    return "rounding" if ROUNDING in walk(value) else "part"


def words_for(value: Node) -> str | None:
    match value:
        case Indexed(name, Num(place)):
            return identifier(f"{name}_{place}")
        case Name(name) | Indexed(name):
            return identifier(name)
        case Div(Name(total), Name()) if total.startswith("sum"):
            return "mean" + total.removeprefix("sum")
        case Add((Indexed(name), Neg(Name()))):
            return f"d{identifier(name)}"
        case Add((Indexed(), Neg(), *_)):
            return "residual"
        case Reduction("sum", Pow(Indexed(first), power)) if power == TWO and len(first) == 2 and first[0] == "d":
            return f"S_{first[1] * 2}"
        case Reduction("sum", Mul((Indexed(first), Indexed(second)))) if re.fullmatch("d.d.", first + second):
            return f"S_{first[1]}{second[1]}"
        case Pow(base, power) if power == TWO:
            return (inner := words_for(base)) and f"{inner}_squared"
        case Div(top, bottom) if top == ONE:
            parts = ["inverse", words_for(bottom)]
        case Div(top, bottom):
            parts = [words_for(top), "per", words_for(bottom)]
        case Mul(factors):
            parts = list(map(words_for, factors))
        case Reduction(name, inner) | Call(name, (inner,)):
            parts = [name, words_for(inner)]
        case _:
            return None
    return "_".join(filter(None, parts)) if all(parts) else None
