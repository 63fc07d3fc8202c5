"""The goals of a model whose unknowns are just those that it names: one with several indices, or with vectors."""

from collections.abc import Callable, Sequence

from symbayes.errors import SymbayesError
from symbayes.model.contents import located
from symbayes.model.problem import Estimate, Find, Goal, Plot, Prove
from symbayes.model.statements import Statement
from symbayes.model.statements.record import OPTIMISATIONS
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Logic, Node, Operator, Rel
from symbayes.syntax.walk import names

GOALS = ("estimate", "find", "prove", "plot", *OPTIMISATIONS)


def typed_goals(statements: Sequence[Statement], has_prior: Callable[[str], object], text: str) -> tuple[Goal, ...]:
    found: dict[str, Goal] = {}
    targets = [target for each in statements if each.kind == "estimate" for target in each.nodes]
    usual = "MAP" if any(map(has_prior, names(*targets))) else "MLE"
    for statement in (each for each in statements if each.kind in GOALS):
        first, typed = statement.nodes[0], statement.typed
        if statement.kind == "estimate":
            method = typed or usual
            earlier, mark = found.get(method), f" by {method}" * (method not in (usual, "EM"))
            wanted = dict(zip(earlier.names, earlier.targets, strict=True)) if isinstance(earlier, Estimate) else {}
            wanted |= {plain(target) + mark: target for target in statement.nodes}
            found[method] = Estimate(tuple(wanted.values()), tuple(wanted), method)
        elif statement.kind in OPTIMISATIONS:
            found[statement.kind] = Estimate(
                statement.nodes[1:], tuple(map(plain, statement.nodes[1:])), statement.kind
            )
        elif statement.kind == "plot":
            found[typed] = Plot((first,))
        else:
            with located(text, statement.at):
                if _is_claim(first) != (statement.kind == "prove"):
                    raise SymbayesError("find takes a quantity, and prove a claim with two sides.")
            found[typed] = (Prove if statement.kind == "prove" else Find)(first, typed)
    return tuple(found.values())


def _is_claim(asked: Node) -> bool:
    is_named = isinstance(asked, Operator | Call) and asked.name in ("independent", *PROPERTIES)
    return is_named or isinstance(asked, Rel | Logic)
