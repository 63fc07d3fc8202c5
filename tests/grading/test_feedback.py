"""Every sentence of feedback is held against plain Python versions of the answer and the truth."""

import pickle
import re
import subprocess
import sys
from functools import cache
from random import Random
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes

derived = cache(symbayes.derive)
POISSON = "x[i] ~ Poisson(l); l ~ Gamma(a, rate=b); find E[l | x]"
NORMAL = "x[i] ~ Normal(u, s^2); u ~ Normal(m, t^2); estimate u"
GROUPS = "x[i] ~ Categorical(p[k] for k in 1..K); estimate p[k]"


@pytest.mark.parametrize(
    ("problem", "answer", "sentence"),
    [
        ("x[i] ~ Bernoulli(p)", "sum(x)", "must satisfy p ≤ 1"),
        ("x[i] ~ Uniform(0, theta)", "xbar", "every observation possible"),
        ("x[i] ~ Uniform(0, theta)", "2*xbar", "method of moments"),
        ("X ~ Uniform(2, 6); find E[X]", "7", "range of X"),
        ("P(A) = 0.7; P(B) = 0.6; P(A and B) = 0.4; find P(A or B)", "1.3", "counts twice"),
        ("P(A) = 0.7; P(B) = 0.6; P(A and B) = 0.5; find P(A or B)", "1.1", "between 0 and 1"),
        ("X ~ Poisson(3); find P(X > 2)", "0.801", "end point"),
        ("X ~ Uniform(0, 6); find Var(X)", "-2", "never negative"),
        (POISSON, "(a + sum(x))/(n + 1)", "does not depend on b"),
        ("x[i] ~ Normal(mu, sigma^2); find Var(mean(x))", "sigma^2/n + mu^4", "depends on μ, but"),
        ("x[i] ~ Normal(mu, 1)", "x[1]", "order of the observations"),
        ("x[i] ~ Exponential(scale=t)", "mean(x^2)", "every x doubled, the answer should double"),
        ("x[i] ~ Normal(mu, 1)", "sum(x)/(n + 1)", "every x raised by 1, the answer should go up by 1"),
        ("x[i] ~ Exponential(l)", "(n - 1)/sum(x)", "every observation repeated"),
        (POISSON, "(a + xbar)/(b + 1)", "flat prior"),
        (
            "x[i] ~ Uniform(0, t); find UMVUE(t)",
            "max(x)*(n + 2)/n",
            "close with much data, but .* single",
        ),
        ("X ~ Binomial(m, p); find E[X^2]", "m*p*(1 - p) + m^2*p^2 + 1", "wrong when [mp] = 0"),
        ("(X, Y) ~ density(x + y, 0 < x < 1, 0 < y < 1); find pdf(X = x)", "x + 1", "integrate to 1"),
        ("x[i] ~ Poisson(l); l ~ Gamma(a, rate=b); find Posterior(l)", "Gamma(a + sum(x), b + 1)", "not its rate"),
        ("x[i] ~ Normal(mu, 1); find Confidence(mu, 95%)", "xbar +- 1.96/n", "centre is right"),
        (GROUPS, "sum(1(x[i] = k))/(n + 1)", "repeated|add up to 1 over k"),
        ("assume X in R^(n x d); y ~ Normal(X*w, I); estimate w", "X^T*y", "with X doubled"),
        ("assume x[i] in R^d; x[i] ~ Normal(mu, I); estimate mu", "sum(x[i])", "every observation repeated"),
    ],
)
def test_feedback_says_what_is_wrong(problem, answer, sentence):
    verdict = symbayes.check(derived(problem), answer)
    assert verdict.status == "incorrect"
    assert re.search(sentence, verdict.feedback), verdict.feedback


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.permutations(["(a + xbar)/(b + 1)", "(a + sum(x))/(n + 1)", "(a + sum(x))/(b + n) + l", "xbar + b/(a + n)"]))
def test_feedback_owes_nothing_to_earlier_answers(answers):
    shared = symbayes.derive(POISSON)
    assert [symbayes.check(shared, each).feedback for each in answers] == [*map(feedback_alone, answers)]


@cache
def feedback_alone(answer):
    return symbayes.check(symbayes.derive(POISSON), answer).feedback


def test_a_plain_answer_loads_no_arrays():
    script = """import sys, symbayes
assert symbayes.check("x[i] ~ Exponential(r)", "2 + 1/xbar").feedback
sys.exit(" ".join(each for each in sys.modules if each == "numpy" or "grading.answers.matrices" in each) or None)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_verdict_is_whole_however_late_it_is_read():
    first, second = (symbayes.check(derived("x[i] ~ Poisson(l)"), "1/xbar") for _ in range(2))
    assert pickle.loads(pickle.dumps(first)) == second
    assert second.mistake == "reciprocal"


def leaf(name):
    return name, lambda v: v[name]


SIZE = ("n", lambda v: len(v["x"]))
STATISTICS = [
    SIZE,
    ("1", lambda v: 1),
    ("sum(x)", lambda v: sum(v["x"])),
    ("mean(x)", lambda v: fmean(v["x"])),
    ("max(x)", lambda v: max(v["x"])),
    ("x[1]", lambda v: v["x"][0]),
]
OPERATIONS = {"+": lambda a, b: a + b, "*": lambda a, b: a * b, "/": lambda a, b: a / b}
# Each has its truth, its constants, whether its data are whole, and where its prior is flat.
MODELS = {
    "x[i] ~ Exponential(l); estimate l": (lambda v: 1 / fmean(v["x"]), "", False, None),
    "x[i] ~ Normal(u, s^2); assume s known; estimate u": (lambda v: fmean(v["x"]), "s", False, None),
    POISSON: (lambda v: (v["a"] + sum(v["x"])) / (v["b"] + len(v["x"])), "ab", True, {"a": 1, "b": 1e-12}),
    NORMAL: (
        lambda v: (v["m"] / v["t"] ** 2 + sum(v["x"]) / v["s"] ** 2) / (1 / v["t"] ** 2 + len(v["x"]) / v["s"] ** 2),
        "smt",
        False,
        {"t": 1e12},
    ),
}


@st.composite
def wrong_answers(draw):
    problem = draw(st.sampled_from(list(MODELS)))
    leaves = [*STATISTICS, *map(leaf, MODELS[problem][1])]

    def joined(first, sign, second):
        return f"({first[0]} {sign} {second[0]})", lambda v: OPERATIONS[sign](first[1](v), second[1](v))

    signs = st.sampled_from(list(OPERATIONS))
    formula = draw(st.sampled_from(leaves))
    for each in draw(st.permutations(leaves))[: draw(st.integers(1, 5))]:
        formula = joined(formula, draw(signs), each)
    return problem, *formula


def points(problem):
    random, (_, constants, is_whole, _) = Random(0), MODELS[problem]
    for _ in range(30):
        sample = [random.randint(1, 9) if is_whole else random.uniform(0.2, 9) for _ in range(random.randint(2, 6))]
        yield {"x": sample, **{name: random.uniform(0.3, 5) for name in constants}}


def same(a, b):
    return a == pytest.approx(b, rel=1e-7)


def mapped(name, function):
    return lambda v: v | {name: list(map(function, v[name])) if name == "x" else function(v[name])}


WAYS = {"doubled": lambda t: 2 * t, "halved": lambda t: t / 2, "multiplied by 4": lambda t: 4 * t}
WAYS["raised by 1"] = lambda t: t + 1
RESPONSES = {"stay the same": lambda t: t, "double": WAYS["doubled"], "halve": WAYS["halved"]}
RESPONSES |= {"go up by 1": WAYS["raised by 1"], "be 4 times as large": WAYS["multiplied by 4"]}
SAMPLES = {
    "a single observation": lambda x: x[:1],
    "two observations": lambda x: x[:2],
    "observations that are all equal": lambda x: x[:1] * len(x),
    "every observation repeated": lambda x: x * 2,
}


def change_in(words):
    if words in SAMPLES:
        return lambda v: v | {"x": SAMPLES[words](v["x"])}

    def change(v):
        for group, way in re.findall(rf"(.+?) ({'|'.join(WAYS)})", words):
            for name in re.findall(r"\b[a-z]\b", group):
                v = mapped(name, WAYS[way])(v)
        return v

    return change


def is_true(sentence, problem, answer):
    truth, *_, flat = MODELS[problem]

    def always(function, change, response=RESPONSES["stay the same"]):
        return all(same(function(change(v)), response(function(v))) for v in points(problem))

    def is_wrong(change):
        return any(answer(v) != pytest.approx(truth(v), rel=1e-3) for v in map(change, points(problem)))

    if found := re.match(r"It (depends|does not depend) on (\w),", sentence):
        free, bound = (truth, answer) if found[1] == "depends" else (answer, truth)
        return always(free, change := mapped(found[2], WAYS["doubled"])) and not always(bound, change)
    if "order of the observations" in sentence:
        return always(truth, change := lambda v: v | {"x": v["x"][::-1]}) and not always(answer, change)
    if found := re.search(r": with (.+), the answer should (.+?)\.", sentence):
        change, response = change_in(found[1]), RESPONSES[found[2]]
        return always(truth, change, response) and not always(answer, change, response)
    if "flat prior" in sentence:
        return is_wrong(lambda v: v | flat)
    if found := re.search(rf"is wrong for ({'|'.join(SAMPLES)})", sentence):
        many = (v | {"x": v["x"] * 3000} for v in list(points(problem))[:3] if "much data" in sentence)
        return is_wrong(change_in(found[1])) and all(answer(v) == pytest.approx(truth(v), rel=0.02) for v in many)
    if found := re.search(r"wrong when (\w) = (\d)", sentence):
        return is_wrong(lambda v: v | {found[1]: int(found[2])})
    return "small example" in sentence and is_wrong(lambda v: v)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(wrong_answers())
def test_whatever_feedback_says_is_true(case):
    problem, text, answer = case
    verdict = symbayes.check(derived(problem), text)
    if verdict.status == "incorrect" and verdict.mistake is None:
        assert is_true(verdict.feedback, problem, answer), verdict.feedback
