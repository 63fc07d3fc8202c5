"""Tells a plate model from a problem about plain samples."""

from collections.abc import Sequence

from symbayes.model.statements import Statement
from symbayes.syntax.reading.drafts import Gather, NestedRange, Subscript, bases, ranges_in, spelling
from symbayes.syntax.tree import Add, Call, Group, Indexed, Name, Node, Operator, Rel
from symbayes.syntax.walk import has_operator, is_hat, literal, walk


def has_plates(statements: Sequence[Statement]) -> bool:
    stated = [each for each in statements if each.kind != "data"]
    if any(isinstance(each.span, NestedRange) or any(map(_is_compound, each.parts)) for each in stated):
        return True
    if any(each.kind == "estimate" and each.typed == "EM" for each in stated):
        return True
    laws = [each for each in stated if each.kind == "law"]
    if _sums_over_groups(stated) and (laws or not any(has_operator(root) for each in stated for root in each.nodes)):
        return True
    estimates = [part for each in stated if each.kind == "estimate" for part in each.parts]
    has_prior = any(isinstance(law.nodes[0], Name) for law in laws)
    if (estimates or has_prior) and any(_is_lag(part) for law in laws for part in law.parts):
        return True
    parameters = {part.base for law in laws for part in walk(law.nodes[-1]) if isinstance(part, Indexed)}
    asked = (part for each in stated if each.kind == "find" for part in each.parts if _is_posterior(part))
    hats = (part for each in stated if each.kind in ("find", "prove") for part in each.parts if is_hat(part))
    estimates += (part for each in hats for part in walk(each))
    members = (*estimates, *(part for each in asked for part in walk(next(each.children()))))
    # An element at a number, of a sample of a stated size, is one of a few plain variables.
    endless = {
        part.base
        for law in laws
        if isinstance(part := law.nodes[0], Indexed) and not (law.span and literal(law.span.high))
    }
    evidence = [part for each in stated for part in each.parts if isinstance(part, Call) and part.name == "Evidence"]
    if not has_prior and any(each.args and (endless & parameters) - {*bases(each)} for each in evidence):
        return True
    elements = (each for each in members if isinstance(each, Indexed) and each.base in parameters)
    return any(isinstance(each.index, Name) or each.base in endless for each in elements)


def _is_compound(part: Node) -> bool:
    if isinstance(part, Indexed):
        inner = [each for each in walk(part.index) if isinstance(each, Group | Indexed | Subscript)]
        return any(not isinstance(each, Subscript) or spelling(each) is None for each in inner)
    return isinstance(part, Gather) and part.op == "each"


def _sums_over_groups(stated: Sequence[Statement]) -> bool:
    """Whether a label with `g[i] in 1..K` is compared with an index that runs, as in 1(g[i] = k) for k in 1..K."""
    parts = [part for each in stated for part in each.parts]
    letters = {span.index for each in stated for span in ranges_in(each.span)}
    letters.update(part.index for part in parts if isinstance(part, Gather) and part.index and part.op != "list")
    labels, compared = set(), set()
    for part in parts:
        match part:
            case Rel((Indexed(base), Group("{}", (Gather("list"),))), ("in",)):
                labels.add(base)
            case Rel((Indexed(base), Name(letter)) | (Name(letter), Indexed(base)), ("=",)) if letter in letters:
                compared.add(base)
    return bool(labels & compared) and all(each.kind in ("law", "fact", "prove", "find") for each in stated)


def _is_lag(part: Node) -> bool:
    return isinstance(part, Indexed | Subscript) and isinstance(part.index, Add)


def _is_posterior(part: Node) -> bool:
    """Whether it is about a law given whole samples."""
    if isinstance(part, Operator):
        return bool(part.given) and all(isinstance(each, Name) for each in part.given)
    return isinstance(part, Call) and part.name in ("Posterior", "Credible", "BayesEstimate")
