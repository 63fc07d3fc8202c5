"""A mass function as a table, and as the formula by cases that every engine takes."""

from collections.abc import Sequence
from itertools import product
from typing import TypeAlias

from symbayes.errors import SymbayesError
from symbayes.model.families.law import Law
from symbayes.syntax.chances import conjuncts
from symbayes.syntax.printing import plain
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import ZERO, Call, Choice, Group, Logic, Node, Rel, equal, node, relation
from symbayes.syntax.walk import items_in, literal, mentions

Row: TypeAlias = tuple[tuple[Node, ...], Node]  # a value for each variable, and the probability


def is_table(written: Call) -> bool:
    """The reader gives `pmf({0: p, 1: q})` as a set of pairs."""
    match written:
        case Call("pmf", (Group("{}", rows),)):
            return all(isinstance(row, Group) and len(row.items) == 2 for row in rows)
    return False


def by_cases(variables: tuple[Node, ...], rows: Sequence[Row]) -> Node:
    """The last row is the `else`."""
    *first, (_, formula) = rows
    for values, mass in reversed(first):
        tests = tuple(map(equal, variables, values))
        formula = Choice(mass, Logic("and", tests) if tests[1:] else tests[0], formula)
    return formula


def looked_up(formula: Node) -> Node:
    """With each choice that plain numbers settle made, as when a value has been put into a table."""
    if isinstance(formula, Choice):
        truths = set(map(is_plainly, conjuncts(formula.condition)))
        if False in truths or truths == {True}:
            return looked_up(formula.otherwise if False in truths else formula.then)
    return formula.map(looked_up)


def as_formula(written: Call, variables: tuple[Node, ...]) -> Call:
    """The table as `pmf(formula, support)`."""
    rows = sorted(_checked_rows(written, variables), key=lambda row: [literal(each) for each in row[0]])
    columns = [sorted({values[k] for values, _ in rows}, key=lambda v: literal(v) or 0) for k in range(len(variables))]
    support: list[Node] = [
        relation(x, "in", Group("{}", tuple(own))) for x, own in zip(variables, columns, strict=True)
    ]
    support += (_other_than(variables, cell) for cell in product(*columns) if cell not in dict(rows))
    return Call("pmf", (by_cases(variables, [*rows, ((), ZERO)]), *support))


def _other_than(variables: tuple[Node, ...], values: tuple[Node, ...]) -> Node:
    return Logic("or", tuple(relation(x, "!=", value) for x, value in zip(variables, values, strict=True)))


def inside_support(law: Law) -> Node:
    """The density, less the `else 0` of a table, which has no logarithm and is never met on the support."""
    assert law.density is not None
    rows = [row for row in rows_of(law) if _other_than(law.variables, row[0]) not in law.support]
    return by_cases(law.variables, rows) if rows else law.density


def _checked_rows(written: Call, variables: tuple[Node, ...]) -> list[Row]:
    """Without those of probability 0."""
    rows: dict[tuple[Node, ...], Node] = {}
    for key, mass in (pair.children() for pair in written.args[0].children()):
        values = items_in(key)
        if len(values) != len(variables):
            example = "(X, Y) ~ pmf({(0, 0): 1/4, (0, 1): 3/4})"
            raise SymbayesError(f"a table's row needs one value for each variable on the left, as in {example}.")
        if any(literal(each) is None for each in values):
            raise SymbayesError(f"the values in a table are plain numbers, such as -1 or 5/2, but found {plain(key)}.")
        values = tuple(node(literal(each) or 0) for each in values)
        if values in rows:
            raise SymbayesError(f"the table lists {plain(key)} twice. Add its probabilities together.")
        if (literal(mass) or 0) < 0:
            raise SymbayesError(f"the table gives {plain(key)} the probability {plain(mass)}, which is negative.")
        rows[values] = mass
    if all(literal(mass) == 0 for mass in rows.values()):
        raise SymbayesError("the table's probabilities sum to 0, not to 1.")
    return [(values, mass) for values, mass in rows.items() if literal(mass) != 0]


def rows_of(law: Law) -> list[Row]:
    """The table of a law that has listed values and one case for each. Empty for any other law."""
    columns = list(map(law.listed, law.variables))
    if not all(columns) or law.density is None:
        return []
    cases: dict[tuple[Node, ...], Node] = {}
    rest = law.density
    while isinstance(rest, Choice):
        tests = [each.terms for each in conjuncts(rest.condition) if isinstance(each, Rel) and each.ops == ("=",)]
        if tuple(terms[0] for terms in tests) != law.variables or len(tests) != len(conjuncts(rest.condition)):
            return []
        cases.setdefault(tuple(terms[1] for terms in tests), rest.then)
        rest = rest.otherwise
    rows = [(cell, cases.get(cell, rest)) for cell in product(*columns)]
    is_plain = cases.keys() <= dict(rows).keys() and not any(mentions(mass, law.names) for _, mass in rows)
    holes = {_other_than(law.variables, cell) for cell, mass in rows if mass == ZERO}
    return rows if cases and is_plain and len(set(law.support) - holes) == len(columns) else []
