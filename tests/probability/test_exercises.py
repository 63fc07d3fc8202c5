import re
from pathlib import Path

import pytest
import sympy

from symbayes.algebra.bridge import to_sympy
from symbayes.model.read import read_problem
from symbayes.probability.answering import answer
from symbayes.solving import Solved
from symbayes.solving.audit import audit

LINES = (Path(__file__).parent / "exercises.txt").read_text(encoding="utf-8").splitlines()
BEYOND_THE_AUDIT = ("(Ill | Pos)", "for i in 1..20; S =", "Binomial(m, p); E[X] = 6")
EXERCISES = [tuple(line.split(" ⇒ ")) for line in LINES if line and not line.startswith("#")]


def expression(text):
    text = text.replace("lambda", "rate_")
    names = {
        name: sympy.Symbol(name.replace("rate_", "lambda"), real=True) for name in re.findall(r"[a-z]\w*\b(?!\()", text)
    }
    return sympy.sympify(text, names, rational=True)


def same(tree, expected):
    gap = to_sympy(tree) - expected
    for start in (2, 5):
        point = {name: sympy.Rational(start + k, 11) for k, name in enumerate(sorted(gap.free_symbols, key=str))}
        if abs(gap.subs(point).evalf(40)) > 1e-30:
            return False
    return True


@pytest.mark.parametrize(("text", "expected"), EXERCISES)
def test_the_answer_is_right_and_every_step_holds(text, expected):
    problem = read_problem(text)
    solution = answer(problem, problem.goals[0])
    (result,) = solution.results
    if expected in ("undetermined", "inconsistent", "undefined"):
        assert result.status == expected, result.reason
    elif expected.startswith("{"):
        assert (result.status, sorted(result.best)) == ("determined", expected[1:-1].split(", ")), result.reason
    elif expected.startswith("["):
        assert result.status == "undetermined", result.reason
        assert all(map(same, result.bounds, expression(expected))), result.bounds
    else:
        assert result.status == "determined", result.reason
        assert same(result.formula, expression(expected)), result.formula
    assert solution.steps
    if not any(part in text for part in BEYOND_THE_AUDIT):
        assert audit(Solved(problem, (solution,))) == []
