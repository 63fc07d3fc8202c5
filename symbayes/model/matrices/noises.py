"""An equation with noise of its own, `z = H*x + v`, says the same as a law, `z ~ Normal(H*x, R)`."""

from collections.abc import Sequence
from dataclasses import replace

from symbayes.model.matrices.laws import NORMAL
from symbayes.model.statements import Statement
from symbayes.syntax.tree import ZERO, Add, Call, Indexed, Name, Node, Operator, Rel, add
from symbayes.syntax.walk import mentions, names

_OF_DATA = ("Posterior", "Predictive", "Evidence")


def with_noises_as_laws(statements: Sequence[Statement]) -> list[Statement]:
    """Where something is inferred from data, and nothing else speaks of the noise."""
    found = [*statements]
    for equation in statements if any(map(_infers, statements)) else ():
        others = [each for each in found if each is not equation and not _goes_without_saying(each, statements)]
        if pair := _law(equation, others):
            found = [pair[1] if each is pair[0] else each for each in others]
    return found


def _infers(statement: Statement) -> bool:
    return statement.kind == "estimate" or any(
        (isinstance(part, Operator) and part.given) or (isinstance(part, Call) and part.name in _OF_DATA)
        for part in statement.parts
    )


def _law(equation: Statement, others: Sequence[Statement]) -> tuple[Statement, Statement] | None:
    """The noise's law, and the one that stands for it and the equation."""
    match equation.kind, equation.nodes:
        case "fact", (Rel((Name() | Indexed() as defined, Add(terms)), ("=",)),):
            subjects = [each.nodes[0] for each in others if each.kind in ("law", "estimate", "constant")]
        case _:
            return None
    if mentions(Add((*terms, *subjects)), names(defined)[:1]):
        return None
    for noise in others:
        match noise.kind, noise.nodes:
            case "law", (variable, Call(name, (mean, *spread))) if name in NORMAL and _is_zero(mean):
                signal = add(_without(terms, variable))
                rest = (root for each in others if each is not noise for root in (*each.nodes, *each.given))
                is_own = variable in terms and not any(mentions(each, names(variable)[:1]) for each in (signal, *rest))
                if is_own and getattr(variable, "index", None) == getattr(defined, "index", None):
                    return noise, replace(noise, nodes=(defined, Call(name, (signal, *spread))))
    return None


def _without(terms: Sequence[Node], term: Node) -> Sequence[Node]:
    at = terms.index(term) if term in terms else len(terms)
    return (*terms[:at], *terms[at + 1 :])


def _is_zero(mean: Node) -> bool:
    return mean == ZERO or (isinstance(mean, Call) and mean.name == "zeros")


def _goes_without_saying(statement: Statement, statements: Sequence[Statement]) -> bool:
    """Variables whose laws rest on no other's are independent."""
    laws = {each.nodes[0]: each.nodes[1] for each in statements if each.kind == "law" and len(each.nodes) == 2}
    random = [name for each in statements if each.kind == "law" for own in each.nodes[:-1] for name in names(own)[:1]]
    random += [name for each in statements if each.kind == "random" for name in names(*each.nodes)]
    random += [name for each in statements if each.kind == "fact" for name in defined_by(each)]
    roots = {each for each in statement.nodes if each in laws and not mentions(laws[each], random)}
    return statement.kind == "independent" and not statement.given and len(roots) == len(statement.nodes)


def defined_by(fact: Statement) -> tuple[str, ...]:
    """The name on the left, if it is an equation with one there."""
    match fact.nodes:
        case (Rel((Name(name) | Indexed(name), _), ("=",)),):
            return (name,)
    return ()
