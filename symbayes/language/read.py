"""From text to a Problem."""

from dataclasses import replace
from pathlib import Path

from symbayes.errors import SymbayesError, TextError
from symbayes.language import data, goals, guards
from symbayes.language.contents import Contents, located
from symbayes.language.modelling import model_of
from symbayes.language.naming import scope_of
from symbayes.language.problem import Problem, Query
from symbayes.language.splitting import statements_of
from symbayes.language.statements import Reading
from symbayes.language.unrolling import unroll_samples
from symbayes.limits import LIMITS
from symbayes.notation.tree import ZERO, Name, Rel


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
        raise SymbayesError("The problem is empty. Try: x[i] ~ Normal(mu, sigma^2)")
    contents = Contents(text, scope_of(reading, text), reading.statements)
    has_model = goals.needs_model(contents)
    contents.settle_constants(as_data=has_model)
    for statement in contents.goals:
        with located(text, statement.at):
            guards.refuse_misreadings(statement, contents)
    for fact in contents.facts:
        guards.refuse_repeated_events(fact)
    model = model_of(contents) if has_model else None
    wanted = goals.goals_of(contents, model)
    if model is None and any(isinstance(goal, Query) for goal in wanted):
        unroll_samples(contents)
        wanted = goals.goals_of(contents, model)
    scope = contents.final_scope()
    if model is not None:
        bounds = [fact for fact in model.facts() if isinstance(fact, Rel) and ZERO in fact.terms]
        above = [fact.terms[fact.ops[0][0] == "<"] for fact in bounds if fact.ops[0][0] in "<>"]
        scope = replace(scope, unsigned=frozenset(term.id for term in above if isinstance(term, Name)))
    return Problem(
        text=text,
        title=titles[0] or None if titles else None,
        goals=wanted,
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
