"""Stops at an event that is named twice, and at a measure of information that would be read as nobody means."""

from collections import Counter
from collections.abc import Mapping

from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem, asked_in
from symbayes.model.symbols import Role
from symbayes.syntax.information import is_law, measures_in, sides_of
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Logic, Name, Node, Operator
from symbayes.syntax.walk import is_hat, mentions, names, walk


def refuse_repeated_events(root: Node) -> None:
    for part in walk(root):
        if isinstance(part, Operator) and part.name in ("P", "ML", "MAP"):
            for events in (part.args, part.given):
                for twice in [event for event, times in Counter(events).items() if times > 1]:
                    name = names(twice)[0] if names(twice) else "H"
                    raise SymbayesError(
                        f"{plain(part)} has {plain(twice)} twice, which is one event said twice. "
                        f"Two trials need two names, such as {name}1 and {name}2."
                    )


def refuse_unclear_measures(problem: Problem, roles: Mapping[str, Role]) -> None:
    goal = problem.goals[-1]
    formulas = [problem.defined(each) for each in (*asked_in(goal), *problem.facts)]
    if not (measures := measures_in(*formulas)):
        return
    random = [name for name, role in roles.items() if role in (Role.RANDOM, Role.EVENT)]
    for outer in (part for root in formulas for part in walk(root) if isinstance(part, Operator)):
        for inner in measures_in(*outer.children()):
            raise SymbayesError(f"{plain(inner)} is a number, and cannot stand inside {outer.name}.")
    for member in (member for each in measures for side in sides_of(each) for member in side.members):
        if not (is_law(member) or mentions(member, random) or any(map(is_hat, walk(member)))):
            raise SymbayesError(
                f"{plain(member)} is no random variable. Type a variable, as in H(X), or a law, as in H(Bernoulli(p))."
            )
    for fact in (each for each in problem.facts if isinstance(each, Logic) and each.op == "implies"):
        if all(isinstance(each, Name) for each in fact.args) and mentions(fact, names(*measures)):
            raise SymbayesError(f"{plain(fact)} is an implication. For a Markov chain, add assume network.")
    # As typed, since `A = true` has become A.
    typed = (each.nodes[0] for each in problem.contents.goals if each.typed == getattr(goal, "name", None))
    for given in (given for each in measures_in(*typed) for side in sides_of(each) for given in side.given):
        if isinstance(given, Name) and roles.get(given.id) == Role.EVENT:
            raise SymbayesError(
                f"after this bar, type {given.id} = true if it happened, or 1({given.id}) to average over both cases."
            )
