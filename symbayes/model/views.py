"""A problem as one goal sees it. Each goal is resolved with the statements alone, as if the others were not there."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from symbayes.model import data, goals, guards
from symbayes.model.contents import Contents, located
from symbayes.model.continuity import refuse_contrary_declarations
from symbayes.model.modelling import model_of
from symbayes.model.problem import Find, Goal, Problem, Prove, asked_in
from symbayes.model.questions import is_about_model
from symbayes.model.resolving import resolve
from symbayes.model.statements import Statement
from symbayes.model.symbols import SymbolTable
from symbayes.model.time_slices import write_out
from symbayes.model.unrolling import unroll_samples
from symbayes.model.values import TRUTH, truth_values_as_events
from symbayes.syntax.information import base_of
from symbayes.syntax.tree import ZERO, Name, Node, Operator, Rel
from symbayes.syntax.walk import names


def whole_problem(contents: Contents) -> Problem:
    """With every goal. Its own symbols and model are those of the first goal that is about the unknowns, if any is."""
    estimates, plots = contents.estimates, [goal for goal in contents.goals if goal.kind == "plot"]
    if len(estimates) + len(plots) == len(contents.goals) or len(contents.goals) == 1:
        return view_of(contents, contents.goals)
    views: dict[Goal, Problem] = {}
    for statement in contents.goals:
        own = {"estimate": [], "plot": plots}.get(statement.kind, [statement])
        view = view_of(contents, [*estimates, *own])
        views |= dict.fromkeys(view.goals[-1:] if own else view.goals, view)
    first = max(views.values(), key=lambda view: (bool(view.model), any(map(_is_about_unknowns, view.goals))))
    return replace(first, goals=tuple(views), views=views)


def _is_about_unknowns(goal: Goal) -> bool:
    return all(map(is_about_model, asked_in(goal)))


def restated(problem: Problem, goal: Goal, known: Mapping[str, Node] | None = None) -> Problem:
    """The view of any goal, among the problem's own or not, with values put in for the `known` names."""
    contents = problem.contents
    if isinstance(goal, Find | Prove):
        kind, node = ("find", goal.asked) if isinstance(goal, Find) else ("prove", goal.claim)
        statements = [*contents.estimates, Statement(kind, 0, (node,), typed=goal.name)]
    else:
        statements = [each for each in contents.goals if each.kind in ("estimate", "plot")]
    view = view_of(contents, statements, known)
    kept = {name: each for name, each in problem.data.items() if name not in (known or ())}
    return replace(view, data=kept, summaries=problem.summaries)


def view_of(whole: Contents, statements: list[Statement], known: Mapping[str, Node] | None = None) -> Problem:
    contents = whole.with_goals(statements, known or {})
    timeline = write_out(contents)
    goals.name_the_data(contents)
    has_model = goals.needs_model(contents)
    contents.settle_constants(as_data=has_model)
    if not TRUTH.keys().isdisjoint(contents.order):
        # `independent given R` says more than `independent given R = true` does.
        contents.change(truth_values_as_events({*contents.ranges, *contents.tables}), conditions=False)
    for goal in contents.goals:
        with located(contents.text, goal.at):
            guards.refuse_repeated_events(goal.nodes[0])
    for fact in contents.facts:
        guards.refuse_repeated_events(fact)
    model = model_of(contents) if has_model else None
    if model is None and contents.goals[-1].kind == "find":
        unroll_samples(contents)
    scope = replace(contents.final_scope(), unsigned=_unsigned(model.facts() if model else ()))
    scope = replace(scope, base=base_of(contents.goals[-1].nodes[0]) if contents.goals else None)
    scope = replace(scope, points=_points(whole.goals) - {*scope.names})
    typed = {each: given for each, given in contents.data if data.is_summary(each, scope)}
    numbers = data.numbers_of((each for each in contents.data if each[0] not in typed), scope, contents.about_data)
    problem = Problem(
        text=contents.text,
        title=contents.title,
        goals=goals.goals_of(contents, model),
        laws=tuple(contents.laws),
        likelihoods=tuple(contents.likelihoods),
        facts=tuple(contents.facts),
        structures=tuple(contents.structures),
        ranges=contents.ranges,
        definitions=contents.definitions,
        fixed=contents.fixed,
        constants=frozenset(contents.constants),
        random=frozenset(contents.random),
        hidden=frozenset(contents.hidden),
        continuous=frozenset(contents.declared["continuous"]),
        discrete=frozenset(contents.declared["discrete"]),
        network=contents.network,
        edges=tuple(contents.edges),
        drawn=tuple(contents.drawn),
        timeline=timeline,
        loads=tuple(contents.loads),
        tables=contents.tables,
        data=data.checked(numbers, scope, contents.about_data),
        summaries=data.summaries_of(typed, scope, names(*(each for each, _ in contents.data if each not in typed))),
        model=model,
        scope=scope,
        symbols=SymbolTable(),
        contents=whole,
    )
    laws = (*model.observations, *model.priors) if model else contents.expanded_laws()
    with located(contents.text, contents.goals[-1].at if contents.goals else 0):
        problem = replace(problem, symbols=resolve(problem, {name: law for law in laws for name in law.names}))
        refuse_contrary_declarations(problem)
    return problem


def _points(statements: Iterable[Statement]) -> frozenset[str]:
    """The density of `Law(Y)` is in y, and that of a formula in t, or in the next letter that is free."""
    laws = [
        asked for each in statements if isinstance(asked := each.nodes[0], Operator) and asked.name in ("Law", "Limit")
    ]
    own = (name.lower() for name in names(*(next(law.children()) for law in laws)) if len(name) == 1)
    return frozenset((*own, *"tsuvwzr")) if laws else frozenset()


def _unsigned(facts: Iterable[Node]) -> frozenset[str]:
    """The names that a fact bounds below by zero."""
    bounds = (fact for fact in facts if isinstance(fact, Rel) and ZERO in fact.terms and fact.ops[0][0] in "<>")
    larger = (fact.terms[fact.ops[0][0] == "<"] for fact in bounds)
    return frozenset(term.id for term in larger if isinstance(term, Name))
