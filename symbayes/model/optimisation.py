"""`minimize F over w` is the estimate of w from the log-likelihood −F, in the words of an optimisation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.errors import TextError
from symbayes.model.statements import OPTIMISATIONS, Statement
from symbayes.syntax.prose import Prose
from symbayes.syntax.reading.drafts import bases
from symbayes.syntax.tree import Call, Choice, Neg, Node, Operator, Pow, Rel, relation
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import literal, mentions, walk

VERBS = {"minimize": "Minimise", "maximize": "Maximise"}

_OF_ANY_OBJECTIVE = {
    "log-likelihood": "objective", "likelihood": "objective", "the model needs": "it must satisfy",
    "the estimates": "the solution", "the estimate": "the solution", "no estimate": "no solution",
    "By invariance, the estimate": "The value",
    "these are the estimates": "this is the solution", "observation": "point",
}  # fmt: skip
_OPPOSITES = {
    "rises": "falls", "rising": "falling", "increases": "decreases", "way up": "way down", "rises up": "falls down",
    "derivative is positive": "derivative is negative", "negative after": "positive after",
    "negative coefficient": "positive coefficient",
}  # fmt: skip
_OF_A_MINIMUM = {
    **_OF_ANY_OBJECTIVE, **_OPPOSITES, **{second: first for first, second in _OPPOSITES.items()},
    **{f"{m}axim{end}": f"{m}inim{end}" for m in "mM" for end in ("um", "a", "ise", "iser", "isers", "ising")},
    "concave": "convex", "highest": "lowest", "as high": "as low", "greatest": "least", "top": "lowest point",
    "peak": "trough", "grows without bound": "falls without bound", "tends to infinity": "tends to minus infinity",
}  # fmt: skip
_PHRASES = {"maximize": _OF_ANY_OBJECTIVE, "minimize": _OF_A_MINIMUM}


def worded(text: str, sense: str) -> str:
    """What is said of a likelihood's maximum, said of an objective. With no `sense`, it stays as it is."""
    if not (phrases := _PHRASES.get(sense)):
        return text
    longest_first = "|".join(sorted(phrases, key=len, reverse=True))
    return re.sub(rf"\b(?:{longest_first})\b", lambda found: phrases[found[0]], text)


def reworded(prose: Prose, sense: str) -> Prose:
    return tuple(worded(part, sense) if isinstance(part, str) else part for part in prose)


def height(objective: Node, sense: str) -> Node:
    """What is maximised. The height of the height is the objective again."""
    if sense != "minimize":
        return objective
    return objective.operand if isinstance(objective, Neg) else Neg(objective)


def only_objective(statements: Sequence[Statement], text: str) -> Statement | None:
    """The problem's one `minimize` or `maximize`."""
    own = [each for each in statements if each.kind in OPTIMISATIONS]
    for other in own[1:]:
        raise TextError("a problem has one objective. Keep each in a problem of its own.", text, other.at)
    return own[0] if own else None


def optimisation_in(statements: Sequence[Statement], text: str) -> Statement | None:
    """The same, in scalars, where nothing beside it may be random."""
    if goal := only_objective(statements, text):
        for statement in statements:
            is_random = any(isinstance(p, Operator) or getattr(p, "name", "") in QUESTIONS for p in statement.parts)
            if is_random or statement.kind not in (
                "fact",
                "data",
                "vary",
                "constant",
                "real",
                "find",
                "prove",
                goal.kind,
            ):
                cause = f"{goal.kind} takes a plain formula, with no laws, probabilities or estimates beside it."
                raise TextError(f"{cause} For a mean such as E[(X - c)^2], find its formula first.", text, statement.at)
    return goal


def with_constraints_marked(statements: Sequence[Statement], goal: Statement) -> Iterator[Statement]:
    """`x = 2*y` constrains the variables, and so does `s = x + y` if nothing else uses s. Neither defines a name."""
    variables = bases(*goal.nodes[1:])
    for statement in statements:
        if statement.kind == "fact" and isinstance(fact := statement.nodes[0], Rel) and fact.ops == ("=",):
            used = bases(
                *(part for each in statements if each is not statement and each.kind != "data" for part in each.nodes)
            )
            left, right = map(bases, fact.terms)
            if left & variables or (right & variables and left.isdisjoint(used)):
                statement = replace(statement, typed="constraint")
        yield statement


def domain_of(objective: Node, variables: Sequence[str]) -> Iterator[Node]:
    """What its logarithms and roots need, which algebra may lose: √x √x is x. What only one case needs is left out."""
    is_root = isinstance(objective, Pow) and (k := literal(objective.exponent)) is not None and k.denominator > 1
    if is_root or (isinstance(objective, Call) and objective.name in ("log", "sqrt")):
        inner = next(objective.children())
        yield from [relation(inner, ">=", 0)] * (mentions(inner, variables) and not _has_function(inner))
    for part in () if isinstance(objective, Choice) else objective.children():
        yield from domain_of(part, variables)


def _has_function(formula: Node) -> bool:
    return any(isinstance(part, Call) for part in walk(formula))
