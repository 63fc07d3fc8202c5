"""The goals of a model whose unknowns are just those that it names: one with several indices, or with vectors."""

from collections.abc import Callable, Sequence

from symbayes.errors import SymbayesError
from symbayes.model.contents import located
from symbayes.model.problem import Estimate, Find, Goal, Plot, Prove
from symbayes.model.statements import GOALS, OPTIMISATIONS, Statement
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Call, Logic, Node, Operator, Rel
from symbayes.syntax.walk import names


def typed_goals(statements: Sequence[Statement], has_prior: Callable[[str], object], text: str) -> tuple[Goal, ...]:
    found: dict[str, Goal] = {}
    targets = [target for each in statements if each.kind == "estimate" for target in each.nodes]
    usual = "MAP" if any(map(has_prior, names(*targets))) else "MLE"
    for statement in (each for each in statements if each.kind in GOALS):
        first, typed = statement.nodes[0], statement.typed
        if statement.kind == "estimate":
            method = typed or usual
            mark = f" by {method}" * (method not in (usual, "EM"))
            found[method] = Estimate.of(
                {plain(each) + mark: each for each in statement.nodes}, method, found.get(method)
            )
        elif statement.kind in OPTIMISATIONS:
            found[statement.kind] = Estimate.of({plain(each): each for each in statement.nodes[1:]}, statement.kind)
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
