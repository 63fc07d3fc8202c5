"""Finds which names are samples, and what the index of each runs over."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from symbayes.errors import TextError
from symbayes.model.statements import Statement
from symbayes.model.statements.mentions import Mentions
from symbayes.syntax.reading.drafts import INDICES, Gather, Subscript, Superscript, bases, joined, spelling
from symbayes.syntax.reading.missing import missing
from symbayes.syntax.tree import DEFAULT_SPAN, ONE, ZERO, Add, Group, Indexed, IndexRange, Leaf, Name, Node, Num
from symbayes.syntax.walk import names, walk

_ELEMENTS = (Gather, Indexed, Subscript)


@dataclass(frozen=True)
class _Use:
    base: str
    index: str | None
    span: IndexRange | None  # given to that index by an enclosing sum, or by the statement's `for`
    statement: Statement
    position: Node = ONE  # what stands as its index

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        """The lowest tells most: a law, then any `for`, then any indexed use."""
        return self.statement.kind != "law", self.statement.span is None, self.index is None


def samples_of(statements: Sequence[Statement], mentions: Mentions, text: str) -> dict[str, IndexRange]:
    stated = {statement.span.index: statement.span for statement in statements if statement.span}
    parts = (part for each in statements if each.kind != "data" for part in each.parts)
    plain_names = {spelling(part) for part in parts if isinstance(part, Name | Subscript)}
    uses = [use for each in statements for use in _uses_in(each, {*stated, *INDICES}, mentions, plain_names)]
    indices = {use.index for use in uses if use.index and not use.span}
    has_lag = any(isinstance(use.position, Add) and use.span and use.span is use.statement.span for use in uses)
    spans: dict[str, IndexRange] = {}
    for use in sorted(uses, key=lambda use: use.rank):
        base, index, span, statement = use.base, use.index, use.span, use.statement
        is_law = statement.kind == "law"
        # Beside R1, R2 and R3, the R_i in a sum over 1..3 are those names.
        is_over_time = is_law or (has_lag and span is statement.span)
        if base in spans or (span and not is_over_time and joined(base, span.low) in plain_names):
            continue
        if doubt := _doubt(base, [use for use in uses if use.base == base], mentions):
            raise TextError(doubt, text, statement.at)
        if not span and index not in (None, "i", *stated) and len(indices) > 1:
            cause = f"say what {index} runs over, as in {base}[{index}] ~ ... for {index} in 1..m."
            raise TextError(cause, text, statement.at)
        index = index or "i"
        elsewhere = None if is_law and index == "i" else stated.get(index)
        spans[base] = (span if is_law else None) or elsewhere or span or replace(DEFAULT_SPAN, index=index)
        if index in names(spans[base].high) and is_law:
            raise TextError(f"say what {index} runs over, as in for {index} in 1..N.", text, statement.at)
        if base in names(spans[base]):
            raise TextError(
                f"{base} is already the sample size. Give {base}[{index}] another name.", text, statement.at
            )
    return {use.base: spans[use.base] for use in uses if use.base in spans}


def _doubt(base: str, uses: Sequence[_Use], mentions: Mentions) -> str | None:
    """Why a name that is used as a sample may be none: `n[1 - p]`, `Mode[X]`, or `sum(x)` beside `X[i] ~ ...`."""
    if not any(use.index or _is_position(use.position) for use in uses):
        advice = f"{base}[...] reads as an element of a sample, and {base} is none. For a product, type {base}*(...)."
        if base[1:] == "E":
            advice = f"{base} is read as one name. If you mean {base[0]}*E[...], type that."
        return missing(base + "(") or advice
    if base not in mentions.with_law and any(bases(use.position) & mentions.with_law for use in uses):
        advice = f"the index of {base} is one random number. Type cases, as in {base}1 if z = 1 else {base}0."
        return advice if base in mentions.parameters else None
    positions = [use.position for use in uses]
    starts_at_one = base in mentions.with_law and not any(use.span for use in uses)
    if starts_at_one and ZERO in positions and not any(isinstance(each, Add) for each in positions):
        return f"a sample is counted from 1, so its first element is {base}[1]."
    twin = next((name for name in (base.swapcase(), f"{base}1") if name in mentions.with_law), None)
    if twin and base not in mentions.own and not any(twin in bases(*use.statement.nodes) for use in uses):
        return f"{base} has no law, though {twin} has. Give a sample one name, as in X[i] ~ ... and sum(X[i])."
    return None


def _uses_in(
    statement: Statement, indices: set[str], mentions: Mentions, plain: Container[str | None]
) -> Iterator[_Use]:
    def uses(node: Node, bound: Mapping[str, IndexRange | None]) -> Iterator[_Use]:
        match node:
            case Gather(index=str(index), span=span):
                bound = {**bound, index: span if isinstance(span, IndexRange) else None}
            case Gather(op, body) if only := _only_name(body):
                is_element = only[1:] in INDICES and only not in mentions.own  # as in sum(Xi)
                if not is_element and (node.is_bar or op not in ("mean", "median") or not mentions.is_single(only)):
                    yield _Use(only, None, None, statement)
            case Indexed(base, at) | Subscript(base, at):
                inside = next((name for name in names(at) if name in indices or name in bound), None)
                # x^(i) is a power if x has another use, unless a law is given to it.
                is_power = isinstance(node, Superscript) and base in plain and base not in mentions.with_law
                if (inside or isinstance(node, Indexed)) and not is_power:
                    yield _Use(base, inside, bound.get(inside or ""), statement, at)
        for child in node.children():
            if not isinstance(child, Leaf):
                yield from uses(child, bound)

    if statement.kind == "data":
        target, values = statement.nodes
        if isinstance(target, Name) and isinstance(values, Group) and len(values.items) > 1:
            yield _Use(target.id, None, None, statement)
        return
    for name in (part.id for part in statement.parts if isinstance(part, Name) and part.id.endswith("bar")):
        if name[:-3] in mentions.with_law and name not in mentions.own:
            yield _Use(name[:-3], None, None, statement)
    has_elements = any(isinstance(part, _ELEMENTS) for part in statement.parts)
    for root in (*statement.nodes, *statement.given) if has_elements else ():
        yield from uses(root, {statement.span.index: statement.span} if statement.span else {})


def _is_position(index: Node) -> bool:
    """A whole number, or one small letter with perhaps a whole number added: `3`, `m`, `t - 1`."""
    first, *rest = index.terms if isinstance(index, Add) else (index,)
    is_letter = isinstance(first, Name) and len(first.id) == 1 and first.id.islower()
    return (is_letter or (isinstance(first, Num) and not rest)) and not names(*rest)


def _only_name(body: Node) -> str | None:
    """In `mean(x)` and `sum(log(x))`, x must be a sample."""
    inside = names(body)
    is_indexed = any(isinstance(part, Indexed | Subscript | Gather) for part in walk(body))
    return inside[0] if len(inside) == 1 and inside[0] not in INDICES and not is_indexed else None
