"""Works out a problem's names from all of its statements."""

from collections import Counter
from collections.abc import Iterator

from symbayes.errors import TextError, did_you_mean
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.samples import samples_of
from symbayes.model.statements import Reading, Statement
from symbayes.syntax.reading.drafts import Subscript
from symbayes.syntax.reading.resolving import joined
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import TWO, Call, Keyword, Name, Node, Pow
from symbayes.syntax.vocabulary import AGGREGATES, FUNCTIONS, OPERATORS, QUESTIONS
from symbayes.syntax.walk import CONSTANTS, walk


def scope_of(reading: Reading, text: str) -> Scope:
    """Its `names` are provisional: they hold only what was typed without a subscript."""
    statements = reading.statements
    parts = [part for each in statements if each.kind != "data" for part in _parts(each)]
    uses = Counter(part.id for part in parts if isinstance(part, Name))
    samples = samples_of(statements, {_spelling(part) or "" for part in parts}, text)
    _refuse_unknown_functions(reading, {*samples, *(part.base for part in parts if isinstance(part, Subscript))}, text)
    if uses["e"] == sum(isinstance(part, Pow) and part.base == Name("e") for part in parts):
        del uses["e"]
    return Scope(
        names=tuple(name for name in uses if not (name.endswith("bar") and name.removesuffix("bar") in samples)),
        samples=samples,
        counts=frozenset(_counts(statements)) - samples.keys(),
        squares=frozenset(name for each in statements if each.kind in ("law", "estimate") for name in _squared(each)),
        families=SPELLINGS,
    )


def _parts(statement: Statement) -> Iterator[Node]:
    return (part for root in (*statement.nodes, *statement.given) for part in walk(root))


def _spelling(node: Node) -> str | None:
    return node.id if isinstance(node, Name) else joined(node.base, node.index) if isinstance(node, Subscript) else None


def _counts(statements: list[Statement]) -> Iterator[str]:
    """The capitals that a likelihood only has in bars."""
    parts = [part for each in statements if each.kind.endswith("likelihood") for part in _parts(each)]
    uses = Counter(map(_spelling, parts))
    in_bars = Counter(_spelling(part.args[0]) for part in parts if isinstance(part, Call) and part.name == "abs")
    return (name for name, times in in_bars.items() if name and name[0].isupper() and times == uses[name])


def _squared(statement: Statement) -> Iterator[str]:
    for node in statement.nodes:
        for part in node.args if isinstance(node, Call) and statement.kind == "law" else (node,):
            part = part.value if isinstance(part, Keyword) else part
            if isinstance(part, Pow) and part.exponent == TWO and (name := _spelling(part.base)):
                yield name


def _refuse_unknown_functions(reading: Reading, also_known: set[str], text: str) -> None:
    """`p(1 - p)` is a product, but `g(X)` with no other g is a function that we do not know."""
    for name, at in reading.applied.items():
        if name not in reading.unapplied and name not in also_known and name not in CONSTANTS:
            hint = did_you_mean(name, (*FUNCTIONS, *AGGREGATES, *OPERATORS, *QUESTIONS)) if len(name) > 2 else ""
            raise TextError(f"{name} is not a function.{hint} For a product, type {name}*(...).", text, at)
