"""Settles a parsed formula against the problem's names: what is a sample, what each sum runs over, what `e` is."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import count

from symbayes.errors import TextError, did_you_mean
from symbayes.syntax.information import JOINT, MEASURES, members_of
from symbayes.syntax.reading.drafts import INDICES, Gather, Subscript, Superscript, bases, joined
from symbayes.syntax.reading.ellipsis import unrolled
from symbayes.syntax.reading.missing import SEVERAL_INDICES
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import (
    CONST,
    DEFAULT_SPAN,
    INFINITY,
    TWO,
    Add,
    Call,
    Div,
    Group,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    Rel,
    Values,
    add,
    call,
    multiply,
    node,
    relation,
)
from symbayes.syntax.vocabulary import DATA
from symbayes.syntax.walk import CONSTANTS, is_hat, literal, names, outermost, walk

_ABBREVIATION = re.compile(r"(.+?)(bar|hat|[ijn]|[1-9][0-9]?)")
_CONSTANT_TERMS = frozenset({"C", "c", "K", "constant", "Const"})


@dataclass(frozen=True, slots=True)
class Resolver:
    scope: Scope
    text: str
    at: int = 0
    bound: frozenset[str] = frozenset()
    index: str | None = None  # of the innermost aggregate, which a bare sample name takes

    def __call__(self, part: Node) -> Node:
        match part:
            case Name(name):
                return self.name(name)
            case Num():
                return part
            case Add() | Div() | Neg():
                pass
            case Superscript():
                return self.superscript(part)
            case Subscript(base, index):
                return self.subscript(base, index)
            case Indexed(base, index, ranked):
                return self.element(base, index, ranked)
            case Gather("mean" | "median" as op, body, None, None) if self.is_of_one_variable(part):
                return Operator("E" if op == "mean" else "Median", (self(body),))
            case Gather("median", body, None, None) if self.is_statistic(body):
                return Operator("Median", (self(body),))
            case Operator("Median", (body,), ()) if self.is_of_sample(body):
                return self(Gather("median", body))
            case Operator("Quantile" | "Mode" as name, (body, *_)) if self.is_of_sample(body):
                sample = min({*map(self.declared, bases(body))} & self.scope.samples.keys())
                raise self.error(
                    f"{name} takes one variable, such as {sample}[1]. A sample's k-th least is {sample}_(k)."
                )
            case Gather():
                return self.gather(part)
            case Pow(Name("e"), exponent) if "e" not in self.scope.names:
                return call("exp", self(exponent))
            case Pow(Name() as event, Name("c")) if self.scope.closed and "c" not in self.scope.names:
                return Logic("not", (self(event),))
            case Pow(Call("hat", (Name(name),)), exponent) if exponent == TWO and name in self.scope.squares:
                return call("hat", Name(name) ** 2)
            case Call("abs", (Name(name),)) if self.is_count(name):
                return Name(name)
            case Call("Evidence" | "Predictive" as name, args):
                return Call(name, tuple(map(self.whole_sample, args)))
            case Operator(name, args, given) if name in MEASURES:
                return Operator(name, self.variables(args), self.variables(given))
            case Operator(name, args, given):
                inside = map(self.whole_sample if name in ("P", "pdf") and self.scope.labels else self, args)
                return Operator(name, tuple(inside), tuple(map(self.whole_sample, given)))
            case Rel((member, Group("{}", (Gather("list", Name(), _, IndexRange(_, low, high)),))), ("in",)) if (
                literal(high) is None
            ):
                bounds = [relation(low, "<=", member), *([] if high == INFINITY else [relation(member, "<=", high)])]
                return self(Logic("and", (*bounds, call("integer", member))))
            case Group(brackets, items):
                return Group(brackets, tuple(each for item in items for each in self.listed(item)))
            case Mul((Num(value, digits), Pow(Num(ten), power))) if self.scope.closed and ten == 10:
                shift, mantissa = literal(power), digits or str(value)
                is_small_whole = shift is not None and shift.denominator == 1 and abs(shift) < 999
                if shift and is_small_whole and mantissa.replace(".", "").isdecimal():
                    return Num(value * ten ** int(shift), f"{mantissa}e{shift}")
        return part.map(self)

    def is_of_one_variable(self, draft: Gather) -> bool:
        inside = bases(draft.body)
        return not (draft.is_bar or inside.isdisjoint(self.scope.variables)) and inside.isdisjoint(self.scope.samples)

    def is_of_sample(self, draft: Node) -> bool:
        """Whether it has a value for each observation, as x and x[i]^2 have, and x[1] and mean(x) have not."""
        spans = (self.scope.samples[name] for name in map(self.declared, bases(draft)) if name in self.scope.samples)
        indices = {self.index or span.index for span in spans}
        parts = outermost(self(draft), (Indexed, Reduction, Operator)) if indices else ()
        return any(isinstance(part, Indexed) and not indices.isdisjoint(names(part.index)) for part in parts)

    def is_statistic(self, draft: Node) -> bool:
        has_sample = not bases(draft).isdisjoint(self.scope.samples)
        return (has_sample or any(map(is_hat, walk(draft)))) and not self.is_of_sample(draft)

    def is_count(self, name: str) -> bool:
        is_capital = self.scope.closed and name[0].isupper() and name in self.scope.names
        return name in self.scope.counts or (is_capital and name in self.scope.unsigned)

    def declared(self, name: str) -> str:
        """A student's letter case is folded only when that spelling is not declared."""
        if not self.scope.closed or name in self.scope.names or name in self.bound or name in self.scope.labels:
            return name
        matches = [each for each in self.scope.names if each.lower() == name.lower()]
        return matches[0] if len(matches) == 1 else name

    def name(self, typed: str) -> Node:
        scope, name = self.scope, self.declared(typed)
        if name in self.bound or typed in CONSTANTS:
            return Name(typed)
        if name in scope.samples:
            return Indexed(name, Name(self.index or scope.samples[name].index))
        if name not in scope.names and (meant := abbreviated(name, scope.samples, scope.names)):
            return self(meant)
        if name == "e" and name not in scope.names:
            return call("exp", 1)
        if not scope.closed or name in scope.names or name in scope.labels or self.is_index(name):
            return Name(name)
        if scope.labels and name.rstrip("0123456789") in _CONSTANT_TERMS:
            return CONST
        hint = did_you_mean(name, scope.names) or f" Its names are {', '.join(scope.names[:12]) or 'none'}."
        raise self.error(f"{name[:40]} is not a name in this problem.{hint}", name)

    def is_index(self, name: str) -> bool:
        return name in self.bound or any(name == span.index for span in self.scope.samples.values())

    def superscript(self, draft: Superscript) -> Node:
        base, index = self.declared(draft.base), draft.index
        if base in self.scope.samples and self.points_into(self.scope.samples[base], index):
            is_running = any(self.is_index(name) or name in INDICES for name in names(index))
            if draft.braced or is_running or base in self.scope.raised:
                return self.element(base, index)
        if draft.braced and not self.scope.closed:
            raise self.error(f"{base} is not a sample. Type a power with no brackets, or a name such as {base}1.", base)
        return self(Pow(Name(draft.base), index))

    def subscript(self, typed: str, index: Node) -> Node:
        scope, base = self.scope, self.declared(typed)
        whole = joined(base, index)
        if whole and (self.declared(whole) in scope.names or whole in self.bound):
            return self.name(whole)
        if base in scope.samples and self.points_into(scope.samples[base], index):
            return self.element(base, index)
        if isinstance(index, Name) and scope.closed:
            if base in scope.samples and index.id in ("min", "max"):
                return self.gather(Gather(index.id, Name(base)))
            if typed == "S" and len(index.id) == 2 and all(self.declared(x) in scope.samples for x in index.id):
                centred = [Name(x) - Gather("mean", Name(x)) for x in index.id]
                return self.gather(Gather("sum", multiply(centred)))
            if base + index.id in scope.names:
                return Name(base + index.id)
        if scope.closed and base == "z" and isinstance(index, Num) and 0 < index.value < 1:  # books name either tail
            return call("quantile", call("Normal", 0, 1), node(max(index.value, 1 - index.value)))
        if whole is None:
            raise self.error(f"{base} is not a sample, so it cannot take this subscript.", base)
        return self.name(whole)

    def points_into(self, span: IndexRange, index: Node) -> bool:
        if (position := literal(index)) is not None:
            return position >= (literal(span.low) or 0) and position.denominator == 1
        return all(self.is_index(name) or name in INDICES or name in names(span.high) for name in names(index))

    def element(self, typed: str, index: Node, ranked: bool = False) -> Node:
        base = self.declared(typed)
        if base not in self.scope.samples and self.scope.closed:
            if (whole := joined(base, index)) and whole in self.scope.names:
                return Name(whole)
            raise self.error(f"{base} is not a sample in this problem.", base)
        index = Resolver(self.scope, self.text, self.at, self.bound | INDICES, self.index)(index)
        if any(isinstance(part, Indexed | Group) for part in walk(index)):
            raise self.error(f"{base} has one index." if self.scope.closed else SEVERAL_INDICES, base)
        span = self.scope.samples.get(base, DEFAULT_SPAN)
        if ranked and index in (span.low, span.high):
            return Reduction("min" if index == span.low else "max", Indexed(base, Name(span.index)), span)
        return Indexed(base, index, ranked)

    def whole_sample(self, part: Node) -> Node:
        """After a bar, `x` and `x_1, ..., x_n` are the sample itself."""
        match part:
            case Gather("all" | "list", Subscript(name) | Indexed(name)) | Name(name):
                name = self.declared(name)
                is_random = name in self.scope.samples and (isinstance(part, Name) or not name[0].isupper())
                if is_random or (self.scope.labels and name in DATA):
                    return Name(name)
                if self.scope.labels and name == "x" and name not in (*self.scope.names, *self.bound):
                    return Name("data")
        return self(part)

    def variables(self, items: tuple[Node, ...]) -> tuple[Node, ...]:
        """Those of a measure of information, where a sample's name would not mean one element."""
        for name in (
            each.id for each in members_of(*items) if isinstance(each, Name) and each.id in self.scope.samples
        ):
            if self.scope.plates:  # where it may be a vector of probabilities
                return tuple(items)
            advice = f"Type elements or a statistic, as in {name}[1], or for a posterior's entropy H(Posterior(...))."
            raise self.error(f"{name} is a whole sample. {advice}", name)
        return tuple(each for item in items for each in self.variable(item))

    def variable(self, item: Node) -> list[Node]:
        match item:
            case Group(brackets, items):
                return [Group(brackets, self.variables(items))]
            case Operator("Law", args, given):
                return [Operator("Law", self.variables(args), self.variables(given))]
            case Gather("list", body, _, IndexRange() as span) if unrolled(body, span) is None:
                return [self(replace(item, op=JOINT))]
        return self.listed(item)

    def listed(self, item: Node) -> list[Node]:
        match item:
            case Gather("list", body, _, IndexRange() as span) if (items := unrolled(body, span)) is not None:
                return list(map(self, items))
        return [self(item)]

    def gather(self, draft: Gather) -> Node:
        if (numbered := self.span_of_separate_names(draft)) and (terms := unrolled(draft.body, numbered)):
            return combined(draft.op, list(map(self, terms)))
        if draft.op == "list":
            raise self.error("these dots stand for a list, where one formula is needed.")
        index = draft.index or self.free_index(draft.body)
        body = replace(self, bound=self.bound | {index}, index=index)(draft.body)
        span = draft.span.map(self) if draft.span else self.span_of(draft, body, index)
        return Reduction(draft.op, body, span)

    def span_of_separate_names(self, draft: Gather) -> IndexRange | None:
        """In Σ_i R_i with R1, R2 and R3 declared, R is no sample, and with no limits i runs over all three."""
        elements = [part for part in walk(draft.body) if isinstance(part, Subscript | Indexed)]
        moving = [self.declared(part.base) for part in elements if draft.index in names(part.index)]
        if not draft.index or not moving or any(base in self.scope.samples for base in moving):
            return None
        if draft.span is None and self.scope.closed and f"{moving[0]}0" not in self.scope.names:
            missing = next(k for k in count(1) if f"{moving[0]}{k}" not in self.scope.names)
            return IndexRange(draft.index, node(1), node(missing - 1)) if missing > 2 else None
        return draft.span if isinstance(draft.span, IndexRange) else None

    def free_index(self, body: Node) -> str:
        """The index that the body's own samples use, leaving out those of inner aggregates."""
        typed: list[str] = []
        usual: list[str] = []

        def look(part: Node) -> None:
            if isinstance(part, Subscript | Indexed) and self.declared(part.base) in self.scope.samples:
                span = self.scope.samples[self.declared(part.base)]
                typed.extend(name for name in names(part.index) if name in INDICES or self.is_index(name))
                usual.append(span.index)
            elif isinstance(part, Name) and self.declared(part.id) in self.scope.samples:
                usual.append(self.scope.samples[self.declared(part.id)].index)
            elif not isinstance(part, Gather):
                for child in part.children():
                    look(child)

        look(body)
        return next((name for name in typed if name not in self.bound), (*typed, *usual, "i")[0])

    def span_of(self, draft: Gather, body: Node, index: str) -> IndexRange | Values:
        elements = [part for part in walk(body) if isinstance(part, Indexed) and index in names(part.index)]
        own = [part for part in elements if index in names(body) and not _is_rebound(body, part, index)]
        spans = {(span.low, span.high) for part in own if (span := self.scope.samples.get(part.base))}
        if len(spans) > 1:
            raise self.error("this runs over samples of different sizes. Give each its own sum.", at=draft.at)
        if spans:
            return IndexRange(index, *spans.pop())
        if index.upper() in self.scope.names and index not in INDICES and index.islower():
            return Values(index, Name(index.upper()))
        if draft.op == "integral":
            return IndexRange(index, Neg(INFINITY), INFINITY)
        sizes = {(span.low, span.high) for span in self.scope.samples.values()}
        if self.scope.closed and (len(sizes) != 1 or draft.op not in ("sum", "prod")):
            raise self.error(f"there is no sample here to take the {draft.op} of.", at=draft.at)
        if not self.scope.closed and not (index in INDICES and (draft.index or index in names(body))):
            raise self.error(
                f"say what this {draft.op} runs over, as in sum(x[i]) or sum(k for k in 1..m).", at=draft.at
            )
        return IndexRange(index, *sizes.pop()) if len(sizes) == 1 else replace(DEFAULT_SPAN, index=index)

    def error(self, cause: str, word: str = "", at: int | None = None) -> TextError:
        found = self.text.find(word, self.at) if word else -1
        return TextError(cause, self.text, found if found >= 0 else at or self.at)


def _is_rebound(body: Node, element: Node, index: str) -> bool:
    """Whether `element` occurs in `body` only under inner aggregates of the same index."""
    if body is element:
        return False
    if isinstance(body, Reduction) and body.span.index == index:
        return True
    return all(_is_rebound(child, element, index) for child in body.children())


def abbreviated(name: str, samples: Container[str], others: Container[str]) -> Node | None:
    """What a word stands for beside the sample X and the name p: `Xbar`, `Xi`, `X1`, `Xn` or `phat`."""
    found = _ABBREVIATION.fullmatch(name)
    if not found or found[1] not in (others if found[2] == "hat" else samples):
        return None
    base, mark = found.groups()
    if mark in ("hat", "bar"):
        return call("hat", Name(base)) if mark == "hat" else Gather("mean", Name(base), is_bar=True)
    return Indexed(base, node(int(mark)) if mark.isdigit() else Name(mark))


def combined(op: str, terms: list[Node]) -> Node:
    """An aggregate of terms that are written out."""
    if op in ("all", "any"):
        return Logic("and" if op == "all" else "or", tuple(terms)) if len(terms) > 1 else terms[0]
    if op in ("sum", "mean"):
        return add(terms) / node(len(terms) if op == "mean" else 1)
    return multiply(terms) if op == "prod" or len(terms) == 1 else Call(op, tuple(terms))
