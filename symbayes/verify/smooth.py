"""Real densities for the continuous variables that have no law, where a table of masses cannot stand in for them."""

from collections.abc import Iterator, Sequence

from symbayes.model.continuity import continuous_variables
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.model.problem import Problem
from symbayes.syntax.chances import clauses
from symbayes.syntax.tree import (
    Call,
    Choice,
    Indexed,
    IndexRange,
    Keyword,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    call,
    node,
)
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk


def smooth_laws(problem: Problem, claim: Node) -> list[Law]:
    """Independent ones, with no symmetry about 0. A variable that some fact bounds is taken to be positive."""
    named = {name for law in problem.symbols.laws if law.density for name in law.names}
    lawless = sorted(name for name in continuous_variables(problem, claim) if name not in named)
    if not (problem.continuous or any(_sees_values(part, lawless) for part in walk(claim))):
        return []
    bounded = names(*(problem.defined(fact) for fact in problem.facts if not has_operator(fact)))
    laws = []
    for k, name in enumerate(lawless):
        span, law = problem.scope.samples.get(name), problem.symbols[name].law
        moments = law.parameters if law else {}
        family = (
            call("Gamma", k + 2, Keyword("rate", node(1)))
            if name in bounded and not law
            else call("Normal", moments.get("mean", k + 1), Keyword("var", moments.get("var", node(4))))
        )
        laws.append(build_law(family, (Indexed(name, Name(span.index)) if span else Name(name),), span))
    return laws


def _sees_values(part: Node, continuous: Sequence[str]) -> bool:
    """Whether it would change if each mass were spread out."""
    match part:
        case Operator("pdf", events):
            return any(isinstance(each, Rel) and not isinstance(each.terms[0], Name | Indexed) for each in events)
        case Operator("P") | Reduction("integral", _, IndexRange()):
            return mentions(part, continuous)
    return False


def described_laws(equations: Sequence[Node], problem: Problem) -> Iterator[Law]:
    """From a counterexample's `pdf(X = u) = exp(-u) if u > 0 else 0`."""
    for equation in equations:
        match equation:
            case Rel((Operator("pdf", events, ()), formula), ("=",)):
                own = {point: variable for variable, point in (each.children() for each in events)}
                formula = substitute(formula, own)
                parts = (formula.then, *clauses([formula.condition])) if isinstance(formula, Choice) else (formula,)
                span = problem.scope.samples.get(names(*own.values())[0])
                yield build_law(Call("density", parts), tuple(own.values()), span)
