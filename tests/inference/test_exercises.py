"""Each answer against the textbook's, on concrete data that satisfy its conditions."""

from itertools import islice

import pytest
from inference.exercises import EXERCISES

from symbayes.inference.answering import answer
from symbayes.inference.method_of_moments import by_moments
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.families.construction import build_law
from symbayes.model.problem import Estimate
from symbayes.model.read import read_problem
from symbayes.model.trials import trials
from symbayes.syntax.evaluation import close, value
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Group, Name, call, relation
from symbayes.syntax.walk import names


def solved(text):
    problem = read_problem(text)
    goal = problem.goals[-1]
    return problem, (by_moments if isinstance(goal, Estimate) else answer)(problem, goal)


def pairs_to_compare(problem, result, answer):
    family = answer.partition("(")[0]
    if family in SPELLINGS.values():
        variable, got = result.statement.terms
        variables = variable.items if isinstance(variable, Group) else (variable,)
        spare = "(o1, o2, o3)" if len(variables) > 1 else "o1"
        expected = read_problem(f"{problem.text}; {spare} ~ {answer}").laws[-1]
        assert got.name == family
        density = build_law(expected.written, variables).density
        return [(result.formula, density), (build_law(got, variables).density, density)]
    expected = read(answer, problem.scope)
    if isinstance(expected, Group):
        return list(zip(result.formula.items, expected.items, strict=True))
    return [(result.formula, expected)]


def check(problem, solution, answer):
    result = solution.results[-1]
    if answer in ("undefined", "unsolved", "implicit"):
        assert result.status == answer
        assert result.reason
        return
    assert result.formula is not None, result.reason
    for got, expected in pairs_to_compare(problem, result, answer):
        new = [Name(name) for name in names(got, expected) if name.endswith("_new")]
        inside = [
            fact for each in new for fact in (call("integer", each), relation(each, ">=", 0), relation(each, "<=", 1))
        ]
        environments = list(islice(trials(problem, (*result.conditions, *inside), also=names(got, expected)), 4))
        assert environments
        for env in environments:
            assert close(value(got, env), value(expected, env))


@pytest.mark.parametrize(("text", "answer"), EXERCISES, ids=[text for text, _ in EXERCISES])
def test_an_exercise_gets_its_textbook_answer(text, answer):
    check(*solved(text), answer)
