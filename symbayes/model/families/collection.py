"""Checks what a law says of how its sample was collected."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from symbayes.errors import SymbayesError
from symbayes.model.families.law import TRUNCATED, WEIGHTED, Law
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import ONE, Keyword, Name, Node, relation
from symbayes.syntax.walk import has_operator, literal, mentions, names, substitute


def with_clauses(law: Law, typed: Iterable[Node]) -> Law:
    clauses = tuple(_checked(clause, law) for clause in typed if isinstance(clause, Keyword))
    if len({clause.name for clause in clauses}) < len(clauses):
        raise SymbayesError("say each of censored, truncated and weighted once. Join conditions with `and` or `or`.")
    return replace(law, clauses=clauses)


def _checked(clause: Keyword, law: Law) -> Keyword:
    name, value = law.names[0], clause.value
    if has_operator(value):
        raise SymbayesError(f"after `{clause.name}`, type a formula in the data, with no P or E in it.")
    if clause.name == WEIGHTED:
        if (number := literal(value)) is not None and number <= 0:
            raise SymbayesError(f"a weight of {plain(value)} leaves no data. Type a column, as in weighted by w[i].")
        return clause
    if law.variables[1:] or law.density is None:
        raise SymbayesError(f"`{clause.name}` needs one variable on the left of ~, and a law with a density.")
    if clause.name == TRUNCATED and not mentions(value, law.names):
        if name.lower() not in names(value):
            raise SymbayesError(f"say which values of {name} are kept, as in truncated to {name} > 0.")
        value = substitute(value, {Name(name.lower()): law.variable})
    return Keyword(clause.name, value)


def weight_ranges(law: Law, unknowns: Collection[str]) -> Iterator[Node]:
    """Where each row bounds an unknown, none may have the weight 0, since it would still be taken for a bound."""
    if law.weight != ONE:
        yield relation(law.weight, ">" if any(mentions(each, unknowns) for each in law.support) else ">=", 0)
