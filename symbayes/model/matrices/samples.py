"""Which names of a problem with vectors are samples, and what their indices run over."""

from collections.abc import Iterator, Sequence

from symbayes.model.statements import OPTIMISATIONS, Statement
from symbayes.syntax.reading.drafts import INDICES, Gather, Subscript, Superscript
from symbayes.syntax.tree import ONE, ZERO, Call, Group, Indexed, IndexRange, Mul, Name, Node, Rel, node
from symbayes.syntax.walk import walk


def declaration(statement: Statement) -> tuple[Node, tuple[Node, ...]] | None:
    """The name and the sizes in `assume A in R^(m x d)`."""
    match statement.kind, statement.nodes:
        case "fact", (Rel((subject, Call("reals", sizes)), ("in",)),):
            return subject, sizes
    return None


def samples_of(statements: Sequence[Statement]) -> dict[str, IndexRange]:
    """A name with an index is a sample, unless it is declared, drawn, defined or sought whole.

    Nor is b in `X*b`, if its only indices are numbers: those pick its entries.
    """
    subjects = [subject for subject, _ in filter(None, map(declaration, statements))]
    subjects += [part for each in statements if each.kind == "law" for part in each.nodes[:-1]]
    equations = (each.nodes[0] for each in statements if each.kind == "fact")
    subjects += [each.terms[0] for each in equations if isinstance(each, Rel) and each.ops == ("=",)]
    subjects += [part for each in statements if each.kind in OPTIMISATIONS for part in each.nodes[1:]]
    whole = {each.id for each in subjects if isinstance(each, Name)}
    products = (part for each in statements for part in each.parts if isinstance(part, Mul))
    running = {base for each in statements for base, index in _elements(each) if not _is_place(index)}
    running |= {each.base for each in subjects if isinstance(each, Indexed)}
    whole |= {each.id for part in products for each in part.factors if isinstance(each, Name)} - running
    stated: dict[str, IndexRange] = {}
    usual: dict[str, IndexRange] = {}
    for statement in statements:
        spans = [part.span for part in statement.parts if isinstance(part, Gather) and part.op != "list"]
        ranges = {span.index: span for span in (*spans, statement.span) if isinstance(span, IndexRange)}
        for base, index in _elements(statement):
            if isinstance(index, Name) and index.id in ranges:
                stated.setdefault(base, ranges[index.id])
            elif isinstance(index, Name) and index.id != "k":
                usual.setdefault(base, IndexRange(index.id, ONE, Name("n")))
            elif isinstance(index, Indexed | Subscript) and (labels := _values_of(index.base, statements)):
                stated.setdefault(base, labels)
            elif not isinstance(index, Name) or base not in usual:
                usual.setdefault(base, IndexRange("i", ONE, Name("n")) if _is_place(index) else _CLASSES)
    by_letter = {span.index: span for span in reversed(stated.values())}
    found = {base: by_letter.get(span.index, span) for base, span in usual.items()} | stated
    return {base: span for base, span in found.items() if base not in whole}


_CLASSES = IndexRange("k", ONE, Name("K"))


def _is_place(index: Node) -> bool:
    return not isinstance(index, Name | Indexed | Subscript)


def _elements(statement: Statement) -> Iterator[tuple[str, Node]]:
    for part in statement.parts:
        if isinstance(part, Indexed):
            yield part.base, part.indices[0]
        elif isinstance(part, Subscript) and (not isinstance(part, Superscript) or part.braced):
            is_running = isinstance(part.index, Name) and part.index.id in (*INDICES, "k")
            if is_running or isinstance(part.index, Subscript):
                yield part.base, part.index


def _values_of(label: str, statements: Sequence[Statement]) -> IndexRange | None:
    for statement in statements:
        if statement.kind not in ("law", "fact"):
            continue
        subject, *rest = statement.nodes if statement.kind == "law" else statement.nodes[0].children()
        if isinstance(subject, Indexed | Subscript) and subject.base == label and rest:
            match rest[-1]:
                case Call("Bernoulli"):
                    return IndexRange("k", ZERO, ONE)
                case Call("Categorical", masses) if masses[1:]:
                    return IndexRange("k", ONE, node(len(masses)))
                case Group("{}", (first, last)) if (first, last) == (ZERO, ONE):
                    return IndexRange("k", ZERO, ONE)
            for part in walk(rest[-1]):
                if isinstance(part, Gather) and isinstance(part.span, IndexRange):
                    return IndexRange(part.span.index if part.op == "each" else "k", part.span.low, part.span.high)
    return None
