"""Every statement of a problem as a premise, and which of them bear on a goal.

An engine lists the premises that it took into account. If one that bears on the goal is missing from that list, the
result is withheld. So a kind of statement that an engine does not know can never be dropped in silence.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial

from symbayes.model.continuity import declared
from symbayes.model.problem import Estimate, Goal, Problem, Prove, Structure, asked_in
from symbayes.model.questions import is_about_model
from symbayes.model.resolving import ties_in
from symbayes.model.symbols import Role, components, d_separated
from symbayes.syntax.printing import plain
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Name, Node, Operator, Text, relation
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import has_operator, is_hat, mentions, names, walk

_OF_LIKELIHOOD = (
    *("Likelihood", "LogLikelihood", "Score", "LogLikelihoodHessian", "SE", "WaldInterval"),
    *("Prior", "Posterior", "Evidence", "Credible", "Predictive", "BayesEstimate", "BayesFactor"),
)


class Kind(Enum):
    LAW = auto()  # `X ~ ...`, or a discrete prior given value by value
    LIKELIHOOD = auto()  # typed directly
    CONSTRAINT = auto()  # on constants and parameters: `0 < p < 1`, `sigma in {1, 2}`, `10*p integer`
    TRUNCATION = auto()  # a constraint on a parameter that has a prior, which it cuts down
    OUTCOME = auto()  # what a random variable surely satisfies: `X > 0`, `Light in {red, green}`
    MOMENT = auto()  # any relation in P, E, Var and Cov
    STRUCTURE = auto()  # independence, exclusion or a partition
    CONTINUITY = auto()  # `assume X continuous`, or `discrete`
    NETWORK = auto()  # `assume network`
    FILE = auto()  # the tables of a loaded network
    DATA = auto()
    COLLECTION = auto()  # `weighted by`, `censored if`, `truncated to` or `hidden`; it is only ever heeded singly


@dataclass(frozen=True, slots=True)
class Premise:
    kind: Kind
    statement: Node | Structure
    names: frozenset[str] = field(compare=False)

    @property
    def spoken(self) -> Prose:
        return spoken(self.statement)


def spoken(statement: Node | Structure) -> Prose:
    """A statement as part of a sentence."""
    if not isinstance(statement, Structure):
        return (statement.text if isinstance(statement, Text) else statement,)
    verb = "form a partition" if statement.kind == "partition" else f"are {statement.kind}"
    given = say(" given {}", listed(statement.given)) if statement.given else ()
    return say("{} {}{}", listed(statement.members), verb, given)


def unheeded(problem: Problem, goal: Goal, heeded: Set[Kind | Premise]) -> list[Premise]:
    """The premises that are not `heeded`, singly or by kind, and that the graph does not show to be irrelevant."""
    premises = list(premises_of(problem))
    heeded = heeded - {Kind.COLLECTION}
    left = [each for each in premises if each.kind not in heeded and each not in heeded]
    if not (left := [each for each in left if not _is_implied(each.statement, problem)]):
        return []
    asked = [problem.defined(each) for each in asked_in(goal)]
    wanted = {name.removesuffix("_new") for name in names(*asked)}
    if (model := problem.model) and (not asked or any(map(is_about_model, asked)) or model.likelihoods):
        wanted |= {*model.unknown_names, *model.observed, *model.knowns}
    (linked,) = [each for each in components([{"", *wanted}, *(each.names for each in premises)]) if "" in each]
    return [each for each in left if each.names & linked or not each.names]


def premises_of(problem: Problem) -> Iterator[Premise]:
    table, premise = problem.symbols, partial(_premise, problem)
    for law in problem.laws:
        yield premise(Kind.LAW, statement := relation(law.subject, "~", law.written), statement)
    yield from _on_collection(problem)
    yield from (premise(Kind.LIKELIHOOD, each, each) for each in problem.likelihoods)
    yield from (premise(_kind_of(problem.defined(fact), problem), fact, fact) for fact in problem.stated)
    yield from (premise(Kind.STRUCTURE, each, *each.members, *each.given) for each in problem.structures)
    for name, word in declared(problem):
        yield premise(Kind.CONTINUITY, Text(f"assume {name} {word}"), Name(name))
    if problem.network:
        yield Premise(Kind.NETWORK, Text("assume network"), table.random)
    yield from (Premise(Kind.FILE, Text(f"load {path.name}"), frozenset(problem.tables)) for path in problem.loads)
    given = (*problem.data, *(name for name in names(*problem.summaries) if name in problem.scope.samples))
    yield from (Premise(Kind.DATA, Text(f"the data for {name}"), frozenset([name])) for name in given)


def _on_collection(problem: Problem) -> Iterator[Premise]:
    for law in problem.laws:
        for clause in law.clauses:
            words = Text(f"{plain(law.subject)} {clause.name} {plain(clause.value)}")
            yield _premise(problem, Kind.COLLECTION, words, law.subject, clause)
    for name in sorted(problem.hidden) if problem.model else ():
        yield _premise(problem, Kind.COLLECTION, Text(f"assume {name} hidden"), Name(name))


def _premise(problem: Problem, kind: Kind, statement: Node | Structure, *parts: Node) -> Premise:
    named = frozenset(names(*map(problem.defined, parts)))
    return Premise(kind, statement, named.difference(problem.symbols.having(Role.INDEX)))


def in_likelihood(problem: Problem, goal: Goal | None = None) -> frozenset[Premise]:
    """The premises on how the data were collected, if the likelihood has them all in it and the goal needs no more."""
    model = problem.model
    if model is None or not problem.hidden.isdisjoint(model.observed):
        return frozenset()
    if isinstance(goal, Prove) or (goal and not all(_needs_only_likelihood(each, problem) for each in asked_in(goal))):
        return frozenset()
    is_whole = all(law.is_worked_out for law in (*model.observations, *model.priors))
    return frozenset(_on_collection(problem) if is_whole else ())


def _needs_only_likelihood(asked: Node, problem: Problem) -> bool:
    """As against the law of the sample, which is not given: nothing says how weights and censoring times arise."""
    assert problem.model is not None
    laws = [law for law in problem.model.observations if law.clauses]
    whole = {Name(name) for law in laws for name in names(law.subject, law.stated) if name in problem.model.observed}

    def is_enough(part: Node) -> bool:
        if isinstance(part, Operator):
            is_of_data = any(
                mentions(arg, problem.model.observed if problem.model else ()) or is_about_model(arg)
                for arg in part.args
            )
            is_given_all = whole <= {*part.given} or not any(mentions(each, names(*whole)) for each in part.given)
            return is_given_all and not is_of_data
        if is_hat(part):
            return not any(isinstance(each, Estimate) and each.method == "moments" for each in problem.goals)
        return not isinstance(part, Call) or part.name not in QUESTIONS or part.name in _OF_LIKELIHOOD

    return all(map(is_enough, walk(problem.defined(asked))))


def _kind_of(fact: Node, problem: Problem) -> Kind:
    table = problem.symbols
    random = table.random_in(fact)
    with_prior = {name for law in table.priors for name in law.names}
    if has_operator(fact):
        typed = {name for law in problem.laws for name in law.names}
        is_prior_mass = bool(random) and all(table[name].law and name not in typed for name in random)
        return (
            Kind.LAW
            if is_prior_mass and all(each.name == "P" for each in walk(fact) if isinstance(each, Operator))
            else Kind.MOMENT
        )
    if not random:
        return Kind.CONSTRAINT
    return Kind.TRUNCATION if with_prior.issuperset(random) and problem.model else Kind.OUTCOME


def _is_implied(statement: Node | Structure, problem: Problem) -> bool:
    """Whether it is an independence that the laws give anyway."""
    if not isinstance(statement, Structure) or statement.kind != "independent":
        return False
    table = problem.symbols
    involved = table.ancestors(table.random_in(*map(problem.defined, statement.members), *statement.given))
    has_laws = all(table[name].law for name in involved)
    return has_laws and not any(ties_in(statement, problem, table)) and is_separated(statement, problem)


def is_separated(statement: Structure, problem: Problem) -> bool:
    """Whether the graph makes the members independent. It takes a variable with no law for a root."""
    table = problem.symbols
    groups = [set(table.random_in(problem.defined(each))) for each in statement.members]
    given = set(table.random_in(*statement.given))
    samples = (name for group in groups for name in group if table[name].indices)
    if statement.span and any(not table[name].indices for name in table.ancestors(samples) - given):
        return False  # the elements share a random parameter

    def parents(name: str) -> tuple[str, ...]:
        law = table[name].law
        return (*table.parents(name), *(law.names[: law.names.index(name)] if law else ()))

    is_whole = all(isinstance(each, Name) for each in statement.given)
    return is_whole and d_separated(groups, given, parents)
