"""Each engine is corrupted in turn, deep down. The audit of its results alone must then fail, not merely abstain."""

import sys
from dataclasses import replace
from pkgutil import resolve_name

import pytest
import sympy

import symbayes
from symbayes.grading.assignment import Assignment, Question
from symbayes.grading.marks import grade
from symbayes.grading.submissions import read_submissions


def ours():
    return [module for name, module in sys.modules.items() if name.startswith("symbayes")]


def forget():
    for each in (each for module in ours() for each in vars(module).values()):
        if callable(getattr(each, "cache_clear", None)):
            each.cache_clear()


@pytest.fixture
def corrupt(monkeypatch):
    """Changes what a function returns, under every name that it has been imported by. With None it does nothing."""

    def patch(path, change):
        owner, name = f"symbayes.{path}".rsplit(".", 1)
        true = getattr(resolve_name(owner), name)

        def corrupted(*args, **named):
            return change and change(true(*args, **named))

        for holder in (resolve_name(owner), *ours()):
            if vars(holder).get(name) is true:
                monkeypatch.setattr(holder, name, corrupted)
        forget()

    yield patch
    forget()


def scaled(worked):
    return replace(worked, value=worked.value * sympy.Rational(9, 10))


def first_cell_doubled(factor):
    scope, cells = factor
    return scope, {key: weight * (1 + (key == min(cells))) for key, weight in cells.items()}


NETWORK = "assume network; P(A) = 1/3; P(B | A) = 1/2; P(B | not A) = 1/5; P(C | B) = 1/4; P(C | not B) = 2/3"
TRANSFORMATION = "distributions.rules.transformation"
CORRUPTIONS = {
    "estimation": ("x[i] ~ Poisson(r); estimate r", {"algebra.derivatives.derivative": lambda slope: slope - 1}),
    "integrals": ("X ~ Exponential(1); Y ~ Exponential(2); find P(X < Y)", {"algebra.integrals.integral": scaled}),
    "series": ("N ~ Poisson(r); find E[1/(N + 1)]", {"algebra.integrals.series": scaled}),
    "a dropped Jacobian": (
        "X ~ Exponential(r); find Law(X^3)",
        {f"{TRANSFORMATION}._solutions": lambda found: (each._replace(jacobian=sympy.S.One) for each in found)},
    ),
    "a dropped branch": (
        "X ~ Uniform(-1/3, 2); find pdf(X^2 = t)",
        {"algebra.roots.branches": lambda found: found[:1]},
    ),
    "a wrong support": (
        "X ~ Uniform(0, 1); find Law(X/(1 + X))",
        {"algebra.cases.Regions.support": lambda regions: [each[:1] for each in regions]},
    ),
    "a wrong degree of freedom": (
        "x[i] ~ Normal(0, s^2); find Law(sqrt(n)*mean(x)/sqrt(sum((x[i] - mean(x))^2)/(n - 1)))",
        {"distributions.normal_samples.studentised": lambda t: t and (t[0], t[1].map(lambda df: df + 1), t[2])},
    ),
    "a scale, under heavy tails": (
        "X ~ Cauchy(0, 1); find Law(2/X)",
        {"distributions.naming._match": lambda law: replace(law, values=tuple(each * 5 / 4 for each in law.values))},
    ),
    "a mean given a statistic": (
        "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); find E[X | max(X, Y)]",
        {"distributions.rules.dependence.total_weight": lambda found: (found[0] * 11 / 10, found[1])},
    ),
    "independence": (  # which no covariance would show
        "X ~ Uniform(0, 1); Y ~ Uniform(0, 1); prove X + Y, X - Y independent",
        {"inference.laws._share_nothing": lambda _: True},
    ),
    "posteriors": (
        "x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); find Posterior(r)",
        {"algebra.sums.total": lambda total: 2 * total},
    ),
    "variable elimination": (f"{NETWORK}; find P(A | C)", {"algebra.elimination._contract": first_cell_doubled}),
    "linear programming": (
        "P(A) = 3/4; P(B) = 1/3; find P(A, B)",
        {"algebra.simplex.Polyhedron.maximise": lambda best: best and best._replace(value=0)},
    ),
    "rules of proof": (  # with the prover's own trials off, as they would catch this
        "assume X, Y independent; assume Y, Z independent; prove Cov(X, Z) = 0",
        {"proofs.independence.separates": lambda _: True, "proofs.model_finder.has_finite_stand_in": None},
    ),
    "model finder": (
        "assume E[X] = 0; prove Var(X) = E[X^2]",
        {
            "proofs.model_finder.linear_program.LinearProgram.require": None,
            "proofs.model_finder.models._ModelBuilder._verify": None,
        },
    ),
}


@pytest.mark.parametrize(("text", "changes"), CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_a_corrupted_engine_is_noticed(text, changes, corrupt):
    assert symbayes.derive(text).audit(steps=False) == []
    for path, change in changes.items():
        corrupt(path, change)
    assert any(finding.fails for finding in symbayes.derive(text).audit(steps=False))


def test_a_question_whose_key_fails_goes_to_a_person(corrupt, tmp_path):
    text, _ = CORRUPTIONS["integrals"]
    sound = symbayes.derive("x[i] ~ Poisson(r); find Sufficient(r)")  # this one cannot be checked
    corrupt("algebra.integrals.integral", scaled)
    questions = (Question("a", "a", symbayes.derive(text).solved), Question("b", "b", sound.solved))
    (sheet := tmp_path / "class.csv").write_text("a,b\n1/3,sum(x)\n,sum(x^2)\n")
    marks = grade(Assignment("Quiz", questions), read_submissions(sheet, ["a", "b"]))
    outcomes = [[mark.outcome for mark in row] for row in marks.rows.values()]
    assert outcomes == [["for a person", "correct"], ["missing", "incorrect"]]
    assert "fails an independent check" in marks.for_a_person()[0].verdict.feedback
