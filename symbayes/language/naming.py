"""Works out a problem's names from all of its statements: which are samples, and what each runs over."""

from collections import Counter
from collections.abc import Iterator, Sequence

from symbayes.errors import TextError, did_you_mean
from symbayes.families.catalogue import SPELLINGS
from symbayes.language.statements import Reading, Statement
from symbayes.notation.reading.drafts import Gather, Subscript
from symbayes.notation.reading.resolving import INDICES, joined
from symbayes.notation.reading.scope import DEFAULT_SPAN, Scope
from symbayes.notation.tree import TWO, Call, Indexed, Keyword, Name, Node, Pow, Span
from symbayes.notation.vocabulary import AGGREGATES, FUNCTIONS, OPERATORS, QUESTIONS
from symbayes.notation.walk import CONSTANTS, literal, names, walk


def scope_of(reading: Reading, text: str) -> Scope:
    """Its `names` are provisional, since `x_1` or `xbar` may yet turn out to be no name."""
    statements = reading.statements
    parts = [
        part
        for statement in statements
        if statement.kind != "data"
        for root in (*statement.nodes, *statement.given)
        for part in walk(root)
    ]
    uses = Counter(part.id for part in parts if isinstance(part, Name))
    in_bars = Counter(
        name for part in parts if isinstance(part, Call) and part.name == "abs" for name in _bare(part.args[0])
    )
    as_base = sum(isinstance(part, Pow) and part.base == Name("e") for part in parts)
    samples = _samples(statements, text)
    _refuse_unknown_functions(reading, {*samples, *(part.base for part in parts if isinstance(part, Subscript))}, text)
    has_likelihood = any(statement.kind.endswith("likelihood") for statement in statements)
    elsewhere = Counter(name for each in statements if each.kind == "fact" for name in names(*each.nodes))
    return Scope(
        names=tuple(name for name in uses if (name != "e" or uses["e"] > as_base) and name.removesuffix("bar") not in samples.keys() - {name}),
        samples=samples,
        counts=frozenset(
            name for name, times in in_bars.items()
            if has_likelihood and name[0].isupper() and name not in samples and times + elsewhere[name] >= uses[name]
        ),
        squares=frozenset(name for statement in statements if statement.kind in ("law", "estimate") for name in _squared(statement)),
        families=SPELLINGS,
    )  # fmt: skip


def _bare(node: Node) -> tuple[str, ...]:
    name = node.id if isinstance(node, Name) else joined(node.base, node.index) if isinstance(node, Subscript) else None
    return (name,) if name else ()


def _squared(statement: Statement) -> Iterator[str]:
    for node in statement.nodes:
        for part in node.args if isinstance(node, Call) and statement.kind == "law" else (node,):
            part = part.value if isinstance(part, Keyword) else part
            if isinstance(part, Pow) and part.exponent == TWO:
                yield from _bare(part.base)


def _refuse_unknown_functions(reading: Reading, also_known: set[str], text: str) -> None:
    """`p(1 - p)` is a product, but `g(X)` with no other g is a function that we do not know."""
    for name, at in reading.applied.items():
        if name not in reading.unapplied and name not in also_known and name not in CONSTANTS:
            hint = did_you_mean(name, (*FUNCTIONS, *AGGREGATES, *OPERATORS, *QUESTIONS)) if len(name) > 2 else ""
            raise TextError(f"{name} is not a function.{hint} For a product, type {name}*(...).", text, at)


def _samples(statements: Sequence[Statement], text: str) -> dict[str, Span]:
    stated = {statement.span.index: statement.span for statement in statements if statement.span}
    uses = [
        (use, statement)
        for statement in statements
        for root in (*statement.nodes, *statement.given)
        for use in _uses(root, {}, statement, stated)
    ]
    samples: dict[str, Span] = {}
    # A law's own span is surest, then any other stated one; a sample with neither takes that of its index.
    for (base, _, span), _statement in sorted(uses, key=lambda pair: pair[1].kind != "law"):
        if span is not None and (
            _statement.kind == "law" or (literal(span.high) is None and base not in _drawn(statements))
        ):
            samples.setdefault(base, span)
    indices = {index for (_, index, span), _statement in uses if span is None and index}
    for (base, index, span), statement in sorted(uses, key=lambda pair: (pair[1].kind != "law", not pair[0][1])):
        if base in samples or (span is not None and literal(span.high) is not None and _is_listed(base, statements)):
            continue
        if span is None and index not in (None, "i", *stated) and len(indices) > 1:
            raise TextError(
                f"say what {index} runs over, as in {base}[{index}] ~ ... for {index} in 1..m.", text, statement.at
            )
        samples[base] = span or stated.get(index or "i") or Span(index or "i", DEFAULT_SPAN.low, DEFAULT_SPAN.high)
    for base, span in samples.items():
        if base in names(span):
            raise TextError(
                f"{base} is already the sample size. Give {base}[{span.index}] another name.",
                text,
                max(0, text.find(base + "[")),
            )
    return {base: samples[base] for (base, _, _), _statement in uses if base in samples}


def _drawn(statements: Sequence[Statement]) -> set[str]:
    laws = (statement for statement in statements if statement.kind == "law")
    return {part.base for law in laws for part in law.nodes[:-1] if isinstance(part, Indexed | Subscript)}


def _is_listed(base: str, statements: Sequence[Statement]) -> bool:
    """Whether Σ R_i over 1..3 means the names R1, R2 and R3, which the problem then has no law to draw."""
    return base not in _drawn(statements)


def _uses(
    node: Node, bound: dict[str, Span | None], statement: Statement, stated: dict[str, Span]
) -> Iterator[tuple[str, str | None, Span | None]]:
    """Each use of a name as a sample, with its index and the span that this statement gives that index."""
    if isinstance(node, Gather):
        if node.index is None and isinstance(node.body, Name):
            yield node.body.id, None, None
        elif (
            node.index is None
            and not any(isinstance(part, Indexed | Subscript) for part in walk(node.body))
            and len(own := names(node.body)) == 1
            and own[0] not in INDICES
        ):
            yield own[0], None, None
        if node.index:
            bound = bound | {node.index: node.span if isinstance(node.span, Span) else None}
    if isinstance(node, Indexed | Subscript):
        known = {*bound, *stated, *INDICES}
        index = next(
            (name for name in names(node.index) if name in known or (isinstance(node, Indexed) and name != "n")), None
        )
        own_span = statement.span if statement.span and statement.span.index == index else None
        if index or isinstance(node, Indexed):
            yield node.base, index, bound.get(index or "") or own_span
    for child in node.children():
        yield from _uses(child, bound, statement, stated)
