"""Builds a problem's symbol table: each name's role and law, the dependency graph, and the ties that break it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

from symbayes.model.families.law import Law
from symbayes.model.problem import Problem, Structure
from symbayes.model.roles import roles_of
from symbayes.model.symbols import Role, SymbolTable, Variable, parents_first
from symbayes.syntax.chances import operators
from symbayes.syntax.tree import Add, Div, Indexed, Mul, Name, Neg, Node, Operator, Reduction, Rel
from symbayes.syntax.walk import has_operator, names, walk, without_indices


def resolve(problem: Problem, laws: Mapping[str, Law]) -> SymbolTable:
    """`laws` has the law of each name, with definitions put in."""
    roles, samples = roles_of(problem), problem.scope.samples
    if model := problem.model:
        roles |= dict.fromkeys(model.observed, Role.OBSERVED) | dict.fromkeys(model.unknown_names, Role.UNKNOWN)
        roles |= dict.fromkeys(problem.hidden, Role.HIDDEN)
    variables = {
        name: Variable(name, roles.get(name, Role.KNOWN), (samples[name],) if name in samples else (), laws.get(name))
        for name in (*problem.order, *roles)
    }
    parents = _parents(problem, SymbolTable(variables.values()))
    if problem.network:
        parents_first(parents)
    table = SymbolTable(replace(each, parents=parents.get(name, ())) for name, each in variables.items())
    statements: tuple[Node | Structure, ...] = (*problem.facts, *problem.structures)
    tied = (tie for statement in statements for tie in ties_in(statement, problem, table))
    return SymbolTable(table.values(), tied)


def _parents(problem: Problem, table: SymbolTable) -> dict[str, tuple[str, ...]]:
    """A variable with neither a law nor a loaded table has for parents what its stated probabilities are given."""
    found: dict[str, dict[str, None]] = {}
    drawn = set(problem.drawn)
    for operator in (each for fact in problem.facts for each in operators(problem.defined(fact))):
        if len(about := table.random_in(*operator.args)) == 1:
            # Between variables of a drawn graph, a stated probability adds no arrow.
            given = (name for name in table.random_in(*operator.given) if not drawn >= {name, *about})
            found.setdefault(about[0], {}).update((name, None) for name in given)
    for parent, child in problem.edges:
        found.setdefault(child, {})[parent] = None
    parents = {name: tuple(each for each in given if each != name) for name, given in found.items()}
    for name, variable in table.items():
        if law := variable.law:
            parents[name] = tuple(
                each for each in table.random_in(law.stated, law.span or law.written) if each not in law.names
            )
    return parents | {name: each.parents for name, each in problem.tables.items()}


def ties_in(statement: Node | Structure, problem: Problem, table: SymbolTable) -> Iterator[frozenset[str]]:
    """The variables with laws whose independence a statement ends, by saying something else of their joint law."""
    if len(table.laws) < 2 and not any(law.span for law in table.laws):
        return
    for together in _spoken_of_together(statement, problem, table):
        for first, second in combinations(together, 2):
            pair = frozenset((names(first)[0], names(second)[0]))
            if len(pair) == 1 or not _has_joint_law(min(pair), max(pair), table):
                is_assumed = any(_are_independent(pair, each) for each in problem.structures if each != statement)
                yield from [pair] * (not is_assumed)


def _spoken_of_together(statement: Node | Structure, problem: Problem, table: SymbolTable) -> Iterator[list[Node]]:
    if not isinstance(statement, Structure):
        fact = problem.defined(statement)
        if _fixes_a_threshold(fact, problem, table):
            return
        if has_operator(fact):
            yield from (_cells(table, part) for each in operators(fact) for part in _additive_parts(each, table))
        elif not any(name in law.names for law in table.priors for name in names(fact)) and problem.model is None:
            yield _cells(table, fact)
        return
    members, given = ([problem.defined(each) for each in part] for part in (statement.members, statement.given))
    above = table.ancestors(names(*members))
    if statement.kind != "independent" or not above.issuperset(table.random_in(*given)):
        cells = _cells(table, *members, *given)
        yield [*cells, *(each for each in cells if statement.span and isinstance(each, Indexed))]


def _fixes_a_threshold(fact: Node, problem: Problem, table: SymbolTable) -> bool:
    """`P(X + Y > c) = 0.05` says what c is, if nothing else does, and not how X and Y go together."""
    match fact:
        case Rel((Operator("P", (Rel(_, ops),), ()) as chance, level), ("=",)) if "=" not in ops:
            free = {*names(chance)} - table.random - {*problem.supplied, *names(*problem.scope.samples.values())}
            if free and not has_operator(level):
                others = (*(law.written for law in table.laws), *filter(has_operator, problem.facts))
                return any(sum(name in names(problem.defined(each)) for each in others) == 1 for name in free)
    return False


def _additive_parts(operator: Operator, table: SymbolTable) -> Iterator[Node]:
    """`E[X + Y]` speaks of X and Y one at a time."""

    def terms(node: Node) -> Iterator[Node]:
        random = [part for part in node.children() if table.random_in(part)]
        is_scaled = isinstance(node, Mul) or (isinstance(node, Div) and not table.random_in(node.bottom))
        is_sum = isinstance(node, Add | Neg) or (isinstance(node, Reduction) and node.op in ("sum", "mean"))
        yield from (
            (each for part in random for each in terms(part)) if is_sum or (is_scaled and not random[1:]) else [node]
        )

    yield from terms(operator.args[0]) if operator.name == "E" and not operator.given else [operator]


def _cells(table: SymbolTable, *formulas: Node) -> list[Node]:
    """The variables with laws and their elements. A statistic stands for two elements."""
    parts = [part for formula in formulas for part in walk(formula)]
    cells = dict.fromkeys(part for part in parts if isinstance(part, Name | Indexed) and _has_law(part, table))
    summed = (each for part in parts if isinstance(part, Reduction) for each in walk(part.body) if each in cells)
    return [*cells, *(each for each in summed if isinstance(each, Indexed))]


def _has_law(cell: Node, table: SymbolTable) -> bool:
    return any(name in table and table[name].law for name in names(without_indices(cell)))


def _has_joint_law(first: str, second: str, table: SymbolTable) -> bool:
    """Whether the laws themselves relate the two, so that a fact about both can only constrain the constants."""
    return table[first].law is table[second].law or not table.ancestors([first]).isdisjoint(table.ancestors([second]))


def _are_independent(pair: frozenset[str], structure: Structure) -> bool:
    if structure.kind != "independent" or structure.given:
        return False
    members = [set(names(without_indices(each))) & pair for each in structure.members]
    return pair == set().union(*members) and (structure.span is not None if len(pair) == 1 else pair not in members)
