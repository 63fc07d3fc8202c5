"""Which random variables are continuous and which are discrete, where no law says so."""

from collections.abc import Iterator

from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem
from symbayes.model.symbols import Role
from symbayes.syntax.chances import clauses
from symbayes.syntax.tree import Call, Indexed, Name, Node, Operator, Reduction, Rel, Values
from symbayes.syntax.walk import names, walk


def declared(problem: Problem) -> Iterator[tuple[str, str]]:
    """Each name that is assumed `continuous` or `discrete`, with that word, unless its law says as much."""
    with_density = {name for law in problem.symbols.laws if law.density for name in law.names}
    for word, own in (("continuous", problem.continuous), ("discrete", problem.discrete)):
        yield from ((name, word) for name in sorted(own - with_density))


def discrete_variables(problem: Problem) -> frozenset[str]:
    """By a declaration, a law, a list of values, or `assume N integer`."""
    whole = (fact.args[0] for fact in problem.facts if isinstance(fact, Call))
    found = {names(each)[0] for each in whole if isinstance(each, Name | Indexed)}
    found.update(problem.discrete, problem.ranges, *(law.names for law in problem.symbols.laws if law.discrete))
    return problem.symbols.random & found


def continuous_variables(problem: Problem, claim: Node) -> frozenset[str]:
    """By a declaration or a law, or a density. In a joint density, one whose masses are used is not."""
    table = problem.symbols
    dense = (part.args for part in _parts(problem, claim) if isinstance(part, Operator) and part.name == "pdf")
    own = [table.random_in(*args) for args in dense]
    alone = {each[0] for each in own if len(each) == 1}
    found = alone | ({name for each in own for name in each} - with_masses(problem, claim))
    found -= {*table.having(Role.EVENT)}
    found.update(problem.continuous, *(law.names for law in table.laws if law.density))
    return table.random & found - discrete_variables(problem)


def with_masses(problem: Problem, claim: Node) -> frozenset[str]:
    """The variables that stand in a probability such as `P(N = n)`, or whose values a sum runs over."""
    found: list[Node] = []
    for part in _parts(problem, claim):
        match part:
            case Reduction("sum", _, Values(_, variable)):
                found.append(variable)
            case Operator("P", events):
                found += (each for each in clauses(events) if isinstance(each, Rel) and each.ops == ("=",))
    return frozenset(problem.symbols.random_in(*found))


def _parts(problem: Problem, claim: Node) -> Iterator[Node]:
    return (part for root in (claim, *problem.facts) for part in walk(problem.defined(root)))


def refuse_contrary_declarations(problem: Problem) -> None:
    for name in sorted(problem.continuous & discrete_variables(problem)):
        raise SymbayesError(f"{name} is assumed continuous, but another statement makes it discrete.")
    for law in (each for each in problem.symbols.laws if each.density and not each.discrete):
        for name in sorted(problem.discrete.intersection(law.names)):
            raise SymbayesError(f"{name} is assumed discrete, but its law is continuous.")
