"""Variants against the same problem with the numbers typed in; and their documents, verdicts and papers."""

import json
from fractions import Fraction

import pytest

import symbayes
from symbayes.numeric import worked
from symbayes.solving.variants import general
from symbayes.syntax.printing import plain

CALLS = """title Calls
text "In $n$ hours, or $2n$ half hours, with $a = a$ and the prior $Gamma(a, rate=b)$ on $lambda$."
x[i] ~ Poisson(lambda); lambda ~ Gamma(a, rate=b)
vary a in 2..5, b in {1, 2}
vary x given lambda = 4, n = 6
estimate lambda "Use $x_1, ..., x_n$." [3 points]
find Posterior(lambda)
"""
BAYES = "P(A) = a; P(B | A) = 0.9; P(B | not A) = c; find P(A | B); vary a in 0.01..0.20, c in 5%..30% step 5%"
SAMPLE = "vary x given mu = 5, sigma = 2, n = 6"


def typed_in(data):
    each = (f"[{', '.join(map(str, own))}]" if isinstance(own, tuple) else own for own in data.values())
    return "data " + ", ".join(f"{name} = {own}" for name, own in zip(data, each, strict=True))


def outcomes(derivation):
    return [(each.name, each.status, each.formula, each.number, each.bounds, each.best) for each in derivation]


@pytest.mark.parametrize(
    ("question", "vary"),
    [
        ("x[i] ~ Normal(mu, sigma^2); estimate mu, sigma^2; find Bias(hat(sigma^2))", SAMPLE),
        ("x[i] ~ Normal(mu, sigma^2); find Test(mu = m vs mu > m, 5%)", f"{SAMPLE}; vary m in 3..6"),
        ("k ~ Binomial(m, p); p ~ Beta(a, 2); find Credible(p, 90%)", "vary m in 5..9, a in 1..3; vary k"),
        ("y[i] ~ Normal(a + b*t[i], 1^2); data t = [1, 2, 4]", "vary y given a = 1, b = 2"),
        ("x[i] ~ Exponential(r) truncated to x > 1", "vary x given r = 0.5, n = 3"),
        ("X ~ density(c*x^k, 0 < x < b); find c; find E[X]", "vary k in 1..3, b in 2..4"),
        ("X ~ Exponential(r); P(X > c) = 0.1; find E[X + c]", "vary r in 1..5"),
        ("k ~ Binomial(n, 1/2); find P(k >= 2)", "vary n in 1..3"),
        ("X[i] ~ DiscreteUniform(1, 6) for i in 1..n; find P(sum(X) = s)", "vary n in 2..3, s in 4..9"),
        ("P(A) = a; P(B) = b; find P(A, B)", "vary a, b in 0.1..0.9"),
        ("E[X] = m; Var(X) = v; find E[X^2]", "vary m, v in -3..3"),
        (
            "network R -> W; P(R) = r; P(W | R) = 0.9; P(W | not R) = w; find P(R | W)",
            "vary r in 0.0..0.2, w in {0, 0.5}",
        ),
        ("H in {g, h}; P(H = g) = a; P(D | g) = 0.3; P(D | h) = 0.6; find MAP(H | D)", "vary a in 0.1..0.9"),
        ("X ~ Exponential(r); prove E[X] = 1/r; prove Var(X) <= 1", "vary r in {1/2, 1, 2}"),
        ("minimize (x - a)^2 + b*x over x", "vary a, b in -3..3"),
        (
            "y[j] ~ Normal(mu[j], 1) for j in 1..2; mu[j] ~ Normal(m, 1); data y = [1, 5]; estimate mu[j]",
            "vary m in 1..5",
        ),
    ],
)
def test_as_if_typed_in(question, vary):
    solved = symbayes.derive(f"{question}; {vary}")
    for own in map(solved.variant, "ab"):
        assert outcomes(own) == outcomes(symbayes.derive(f"{question}; {typed_in(own.data)}"))
        assert not {each.status for each in own} & {"unsolved", "undefined", "inconsistent"}


def test_a_time_that_varies():
    chain = "assume network; P(X[1]) = a; P(X[t + 1] | X[t]) = 1/2; P(X[t + 1] | not X[t]) = 0; find P(X[m])"
    solved = symbayes.derive(f"{chain}; vary m in 2..4, a in 0.1..0.9")
    for own in map(solved.variant, range(6)):
        numbers = dict(own.solved.drawn.data)
        assert own.evaluate()["P(X[m])"] == pytest.approx(numbers["a"] / 2 ** (numbers["m"] - 1))


@pytest.mark.parametrize(
    ("text", "is_fit"),
    [
        ("X ~ Uniform(0, b); assume a < b; find P(X > a); vary a, b in 1..4", lambda a, b: a < b),
        ("X ~ Pareto(scale=1, shape=a); find Var(X); vary a in 0..4", lambda a: a > 2),
        ("P(A) = a; P(A, B) = b; find P(B | A); vary a, b in 0.0..0.3", lambda a, b: a >= b and a > 0),
        ("X ~ Exponential(r); r = a - 2; plot Law(X); vary a in 0..4", lambda a: a > 2),
        ("x[i] ~ Poisson(r); vary x given r = 1, n = 2 where x[i] > 0", lambda x, n: min(x) > 0),
        ("x[i] ~ Poisson(r); estimate 1/r; vary x given r = 0.2, n = 2", lambda x, n: sum(x) > 0),
        ("x[i] ~ Poisson(r); vary x given r = 2, n = 2 where max(x) < 3", lambda x, n: max(x) < 3),
        (
            "y[i] ~ Normal(a + b*t[i], 1); vary t in 1..2; vary y given a = 0, b = 1, n = 2",
            lambda t, y, n: t[0] != t[1],
        ),
    ],
)
def test_redrawing(text, is_fit):
    solved = symbayes.derive(text)
    assert all(is_fit(**solved.variant(id).data) for id in range(10))


def test_only_the_draw_itself_is_a_cause_to_redraw():
    """A proviso that a later release may drop, or a goal that it may solve, changes nothing."""
    laws = "k ~ Binomial(n, 1/2); vary n in 1..3; "
    goals = ("find E[k]", "find P(k >= 2)", "assume Z continuous; find Law(Z + k)", "Y ~ Cauchy(n, 1); find E[Y]")
    drawn = [[symbayes.derive(laws + goal, id).data["n"] for id in range(8)] for goal in goals]
    assert drawn == drawn[:1] * 4 and 1 in drawn[0]


def test_a_draw_that_this_machine_cannot_judge_is_not_kept(monkeypatch):
    solved = symbayes.derive("x[i] ~ Gamma(a, rate=b); vary x given a = 3, b = 2, n = 4")

    def lacking(*_, **options):
        raise ModuleNotFoundError(name="scipy")

    monkeypatch.setattr(general, "on_data", lacking)
    with pytest.raises(symbayes.SymbayesError, match="Cannot tell whether a draw has an answer"):
        solved.variant(1)


def test_derived_once(monkeypatch):
    solved = [symbayes.derive(text) for text in (CALLS, BAYES)]
    monkeypatch.setattr(general, "solve", None)
    assert all(len({each.variant(id)[0].number for id in range(20)}) > 10 for each in solved)


def test_steps_are_written_when_read(monkeypatch):
    own = symbayes.derive(CALLS, variant="late")
    with monkeypatch.context() as patch:
        patch.setattr(worked._Worked, "substituted", None)
        assert symbayes.check(own, plain(own[0].number), "lambda").status == "correct"
    typed = symbayes.derive(f"x[i] ~ Poisson(lambda); lambda ~ Gamma(a, rate=b); estimate lambda; {typed_in(own.data)}")
    assert own.solved.solutions[0].steps[-1].claim == typed.steps[-1].claim


def test_a_mistake_is_named_on_each_students_own_numbers():
    for id in range(5):
        own = symbayes.derive(CALLS, variant=id)
        a, b, x = (own.data[name] for name in "abx")
        assert symbayes.check(own, (a + sum(x)) / (b + 6), "lambda").mistake == "posterior-mean"


def test_the_rest_of_a_derivation():
    own = symbayes.derive(CALLS + "plot Posterior(lambda)", variant="20261234")
    a, b, x = (own.data[name] for name in "abx")
    estimate = (sum(x) + a - 1) / (6 + b)
    paper = " ".join(own.markdown(detail="questions").split())
    assert f"In $6$ hours, or $12$ half hours, with $a = {a}$" in paper and r"on $\lambda$" in paper
    assert "x_{6}" in paper and "vary" not in paper and "= 4" not in paper.replace(f"a = {a}", "")
    assert f"On the data, this is Gamma({a + sum(x)}, {6 + b})" in repr(own)
    assert Fraction(own.to_dict()["results"][0]["number"]) == estimate
    assert own.evaluate({"lambda": 1})["lambda"] == pytest.approx(estimate)
    assert own.steps[-1].figure.marks[0][1] == pytest.approx(estimate)
    assert own.function()(x=[1, 2], a=3, b=2) == symbayes.derive(CALLS).function()(x=[1, 2], a=3, b=2)


@pytest.mark.parametrize(
    "text", [BAYES, "X ~ density(c*x, 0 < x < b); vary b in 2..4; find c", "X ~ Exp(r); vary r in 2..3; prove E[X] < 1"]
)
def test_audit(text):
    assert symbayes.derive(text, 5).audit() == []


def test_long_samples_and_squares_are_printed_whole():
    own = symbayes.derive("x[i] ~ Normal(mu, s^2); vary s^2 in {3}; vary x given mu = 0, n = 70; estimate mu")
    (data,) = (each for each in own.markdown(detail="questions").split("\n\n") if "Data" in each)
    assert data.count(",") == 69 and "s^{2} = 3" in data


def test_marking():
    def verdicts(*answers):
        return {symbayes.check(CALLS, each, "lambda", variant="123").status for each in answers}

    assert str(symbayes.derive(CALLS, "123").solved.drawn) == "a = 2; b = 2; n = 6; x = [3, 3, 2, 3, 4, 4]"
    assert verdicts("2.5", "20/8", "(sum(x) + a - 1)/(n + b)", "(sum(x) + 1)/8", "(18 + a)/(6 + b)") == {"correct"}
    assert verdicts("25/7", "(sum(x) + a)/(n + b)") == {"incorrect"}
    assert symbayes.check(symbayes.derive(CALLS, "123"), "Gamma(21, rate=8)", "Posterior(lambda)").status == "correct"
    assert symbayes.derive(BAYES, "123").data == {"a": Fraction("0.03"), "c": Fraction("0.3")}
    working = ["P(B) = 0.9*0.03 + 0.3*0.97 = 0.318", "P(A | B) = 0.027/0.318 = 0.085"]
    assert symbayes.check_working(BAYES, working, variant="123").status == "correct"
    assert symbayes.check_working(BAYES, working, variant="124").first_error == 1


def test_commands(run, tmp_path):
    (tmp_path / "calls.sb").write_text(CALLS)
    assert json.loads(run("derive", "calls.sb", "--variant", "0123", "--json")[1])["results"][0]["number"] == "2.5"
    assert "a = 9" in run("derive", "calls.sb", "--variant", "123", "--set", "a=9", "--questions")[1]
    assert [run("check", "calls.sb", "2.5", "--target", "lambda", "--variant", id)[0] for id in ("123", "1")] == [0, 1]


def test_papers(run, tmp_path):
    (tmp_path / "calls.sb").write_text(CALLS)
    (tmp_path / "class.csv").write_text("Name,Student ID\nAnn $5,00123\nBo,../up\nCy,nul\n")
    assert run("papers", "calls.sb", "class.csv", "-o", "out", "--to", "tex")[0] == 0
    written = {path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.rglob("*.tex")}
    names = ("00123", "%2E.%2Fup", "%6Eul")
    assert written == {f"{folder}/{name}.tex" for folder in ("papers", "solutions") for name in names}
    paper, solution = ((tmp_path / "out" / each / "00123.tex").read_text("utf-8") for each in ("papers", "solutions"))
    assert "Ann" in paper and "3, 3, 2, 3, 4, 4" in paper and "2.5" not in paper.partition("begin{document}")[2]
    assert "= 2.5" in solution
    assert run("papers", "calls.sb", "123", "late", "-o", "out", "--to", "tex")[0] == 0
    assert len((tmp_path / "out/variants.csv").read_text("utf-8").splitlines()) == 5
    (tmp_path / "calls.sb").write_text(CALLS.replace("2..5", "6..9"))
    status, _, error = run("papers", "calls.sb", "class.csv", "-o", "out", "--to", "tex")
    assert status == 2 and "The paper of 00123 would change" in error
    assert "one student's" in run("papers", "calls.sb", "7", "007", "-o", "other")[2]


def test_papers_of_an_assignment_keep_its_keys_secret(run, tmp_path):
    (tmp_path / "ids.txt").write_text("1001\n\n1002\n")
    (tmp_path / "week.toml").write_text(
        f'title = "Week 3"\n[[question]]\ncolumn = "q1"\nproblem = "{BAYES}"\n'
        '[[question]]\ncolumn = "q2"\nproblem = \'text "Add 777 to $k$."; vary k in 1..9\'\nanswer = "k + 777"\n'
    )
    assert run("papers", "week.toml", "ids.txt", "-o", "out", "--to", "md")[0] == 0
    paper = (tmp_path / "out/papers/1002.md").read_text("utf-8")
    assert "Week 3" in paper and f"a = {float(symbayes.derive(BAYES, 1002).data['a'])}" in paper
    assert paper.count("777") == 1


def test_a_sample_is_not_drawn_again_until_its_middle_values_tie():
    laplace = symbayes.derive("x[i] ~ Laplace(m, 1); vary x given m = 3, n in 4..5 to 0 decimals; estimate m")
    assert {laplace.variant(id).data["n"] for id in range(12)} == {5}


@pytest.mark.parametrize(("answer", "status"), [("4", "correct"), ("3 + m^2", "correct"), ("9/2", "incorrect")])
def test_a_variance_whose_root_is_irrational_is_exact(answer, status):
    problem = "X ~ Normal(m, sigma^2); data sigma^2 = 3; vary m in {1}; find E[X^2]"
    assert symbayes.check(problem, answer).status == status
    assert symbayes.check_working(problem, ["E[X^2] = sigma^2 + m^2", f"= {answer}"]).status == status
