"""From text to a Problem."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from symbayes.errors import SymbayesError, TextError
from symbayes.limits import LIMITS
from symbayes.model import data, goals, guards
from symbayes.model.contents import Contents, located
from symbayes.model.modelling import model_of
from symbayes.model.naming import scope_of
from symbayes.model.problem import Problem
from symbayes.model.splitting import statements_of
from symbayes.model.statements import Reading
from symbayes.model.unrolling import unroll_samples
from symbayes.syntax.tree import ZERO, Name, Node, Rel


def read_problem(text: str, folder: Path | None = None) -> Problem:
    """`folder` is where `load` looks for files."""
    LIMITS.require("characters", len(text), "The problem's text is too long")
    reading, titles = Reading(), []
    for statement in statements_of(text):
        if isinstance(statement, str):
            titles.append(statement)
        else:
            reading.add(text, *statement)
    if len(set(titles)) > 1:
        raise TextError("a problem has one title. Keep each problem in its own file.", text, text.rfind(titles[-1]))
    if not reading.statements:
        raise SymbayesError(
            f"The problem is empty{' but for its title' * bool(titles)}. Try: x[i] ~ Normal(mu, sigma^2)"
        )
    contents = Contents(text, scope_of(reading, text), reading.statements)
    has_model = goals.needs_model(contents)
    contents.settle_constants(as_data=has_model)
    for goal in contents.goals:
        with located(text, goal.at):
            guards.refuse_misreadings(goal, contents)
    for fact in contents.facts:
        guards.refuse_repeated_events(fact)
    model = model_of(contents) if has_model else None
    if model is None and any(goal.kind == "find" for goal in contents.goals):
        unroll_samples(contents)
    scope = replace(contents.final_scope(), unsigned=_unsigned(model.facts() if model else ()))
    return Problem(
        text=text,
        title=titles[0] or None if titles else None,
        goals=goals.goals_of(contents, model),
        laws=tuple(contents.laws),
        facts=tuple(contents.facts),
        structures=tuple(contents.structures),
        ranges=contents.ranges,
        definitions=contents.definitions,
        constants=frozenset(contents.constants),
        network=contents.network,
        loads=tuple((folder or Path()) / name for name in contents.loads),
        data=data.checked(data.numbers_of(contents.data, scope), scope),
        model=model,
        scope=scope,
    )


def _unsigned(facts: Iterable[Node]) -> frozenset[str]:
    """The names that a fact bounds below by zero."""
    bounds = (fact for fact in facts if isinstance(fact, Rel) and ZERO in fact.terms and fact.ops[0][0] in "<>")
    larger = (fact.terms[fact.ops[0][0] == "<"] for fact in bounds)
    return frozenset(term.id for term in larger if isinstance(term, Name))
