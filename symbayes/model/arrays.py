"""What is read alike in a model with several indices and in one with vectors: its goals and its data."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from symbayes.errors import SymbayesError
from symbayes.model.contents import Contents, located
from symbayes.model.data import number_of
from symbayes.model.problem import Estimate, Find, Goal, Plot, Problem, Prove
from symbayes.model.statements import GOALS, OPTIMISATIONS, Statement
from symbayes.model.views import whole_problem
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.drafts import spelling
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import TWO, ZERO, Call, Group, Indexed, Logic, Name, Node, Operator, Pow, Rel, Text
from symbayes.syntax.walk import names


def typed_goals(statements: Sequence[Statement], has_prior: Callable[[str], object], text: str) -> tuple[Goal, ...]:
    """The unknowns are just those that it names."""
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


def stated(statements: Sequence[Statement], kind: str) -> tuple[Node, ...]:
    return tuple(root for each in statements if each.kind == kind for root in each.nodes)


def named(statements: Sequence[Statement], kind: str) -> frozenset[str]:
    return frozenset(name for each in stated(statements, kind) for name in names(each)[:1])


def empty_problem(text: str) -> Problem:
    """One that states nothing."""
    return whole_problem(Contents(text, None, Scope(), [Statement("find", 0, (ZERO,))], Path()))


def data_of(statements: Sequence[Statement], text: str) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for statement in (each for each in statements if each.kind == "data"):
        with located(text, statement.at):
            for name, given in datum(*statement.nodes).items():
                if data.setdefault(name, given) != given:
                    raise SymbayesError(f"{name} is given two different values.")
    return data


def datum(target: Node, given: Node) -> dict[str, Any]:
    """Numbers as fractions, labels as text, and lists as tuples."""

    def value(part: Node) -> Any:
        if isinstance(part, Group):
            return tuple(map(value, part.items))
        if isinstance(part, Text):
            return part.text
        return part.id if isinstance(part, Name) and names(part) else number_of(part)

    if isinstance(target, Pow) and target.exponent == TWO and not isinstance(given, Group):
        target, given = target.base, Call("sqrt", (given,))
    is_whole = isinstance(target, Indexed) and all(isinstance(each, Name) for each in target.indices)
    if not (name := names(target)[0] if is_whole else spelling(target)):
        raise SymbayesError("give each name its data whole, as in data y = [[1.2, 0.4], [2.0, 1.1]].")
    return {name: value(given)}
