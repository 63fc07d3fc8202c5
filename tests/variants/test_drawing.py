"""The draw: pinned, equal to its description in the manual, and untouched by edits that should not matter."""

import hashlib
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from peer_laws import PEER_LAWS
from scipy import stats

import symbayes
from symbayes.model.read import read_problem
from symbayes.model.variants.chance import canonical
from symbayes.model.variants.drawing import Drawer

CALLS = [
    "x[i] ~ Poisson(lambda)",
    "lambda ~ Gamma(a, rate=b)",
    "vary a in 2..5, b in {1, 2}",
    "vary x given lambda = 4, n = 6",
    "estimate lambda",
]


def first_draw(text, id="7"):
    return dict(Drawer(read_problem(text)).draw(id, 0).data)


def share(name, place, id="7", attempt=0):
    digest = hashlib.sha256(f"{id}\n{attempt}\n{name}\n{place}".encode()).digest()
    return (int.from_bytes(digest[:8], "big") + 0.5) / 2**64


# Papers that have been handed out rest on these. A change that moves one is a fault, whatever else it mends.
@pytest.mark.parametrize(
    ("text", "id", "numbers"),
    [
        ("; ".join(CALLS), None, "a = 3; b = 2; n = 6; x = [9, 4, 3, 5, 4, 3]"),
        ("; ".join(CALLS), "20261234", "a = 4; b = 1; n = 6; x = [0, 4, 0, 3, 5, 7]"),
        ("; ".join(CALLS), "Zoë@uni.edu", "a = 5; b = 2; n = 6; x = [6, 2, 4, 3, 7, 3]"),
        (
            "x[i] ~ Normal(mu, sigma^2); vary x given mu in 3..9, sigma^2 = 2, n in 4..6",
            "1",
            "n = 4; x = [2.4, 4.9, 2.4, 5.5]",
        ),
        ("x[i] ~ Gamma(2, rate=r); vary x given r = 3, n = 3 to 3 decimals", "1", "n = 3; x = [0.202, 0.861, 0.215]"),
        (
            "y[i] ~ Poisson(b*t[i]); vary t in 0.5..2.5; vary y given b = 4, n = 3; estimate b",
            "1",
            "n = 3; t = [1.4, 1.8, 2.2]; y = [3, 7, 8]",
        ),
        (
            "x[i] ~ Poisson(r) truncated to x > 1; vary x given r = 1, n = 5; find Likelihood(r)",
            "1",
            "n = 5; x = [2, 2, 2, 2, 4]",
        ),
        ("(u, v, w) ~ Multinomial(30, p, p, 1 - 2*p); vary u, v, w given p = 0.2", "1", "u = 6; v = 4; w = 20"),
        ("k ~ Poisson(r); r ~ Gamma(9, rate=1); vary k", "1", "k = 11"),
        (
            "x[i] ~ Normal(mu, s^2); vary mean(x) in 4.5..5.5, sd(x) in 1..9, n in 10..30",
            "1",
            "mean(x) = 5.2; n = 10; sd(x) = 3",
        ),
        ("P(A) = a; P(B) = b; P(A, B) = c; vary a, b, c in 0.1..0.9; find P(A or B)", "1", "a = 0.5; b = 0.5; c = 0.3"),
        ("X ~ Pareto(scale=1, shape=a); vary a in 0.5..2.5; find Var(X)", "1", "a = 2.1"),
    ],
)
def test_pinned(text, id, numbers):
    assert symbayes.derive(text, variant=id).to_dict()["variant"] == numbers


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("in 2..5", "2 3 4 5"),
        ("= -1...1", "-1 0 1"),
        ("from 2 to 8 step 3", "2 5 8"),
        ("in 2..9 in steps of 3", "2 5 8"),
        ("between 2 and 4", "2 3 4"),
        ("in 0.1..0.4", "0.1 0.2 0.3 0.4"),
        ("in 0.98..1", "0.98 0.99 1"),
        ("in 1..2 by 0.5", "1 1.5 2"),
        ("in 1/4..3/4", "1/4 1/2 3/4"),
        ("in 5%..15% step 5%", "0.05 0.1 0.15"),
        ("in {3, 1/2, -2, 3}", "-2 1/2 3"),
        ("in [4, 1, 9]", "1 4 9"),
        ("in {10, 20, ..., 40}", "10 20 30 40"),
        ("in 9, 7, ..., 3", "3 5 7 9"),
        (r"\in \{1, \dots, 3\}", "1 2 3"),
    ],
)
def test_choices(typed, values):
    problem, values = read_problem(f"X ~ Normal(a, 1); find E[X]; vary a {typed}"), [*map(Fraction, values.split())]
    for id in map(str, range(25)):
        assert Drawer(problem).draw(id, 0).data == (("a", values[int(share("a", 0, id) * len(values))]),)


@pytest.mark.parametrize(
    ("typed", "peer"),
    {
        **PEER_LAWS,
        "Normal(1.234, sd=2)": stats.norm(1.234, 2),
        "Normal(500, sd=40)": stats.norm(500, 40),
        "Normal(10^6, sd=0.00001)": stats.norm(1e6, 1e-5),
        "NegativeBinomial(3, 0.4)": stats.nbinom(3, 0.4),
        "Categorical(0.2, 0.5, 0.3)": stats.rv_discrete(values=([1, 2, 3], [0.2, 0.5, 0.3])),
        "pmf({5: 0.2, -1: 0.5, 2: 0.3})": stats.rv_discrete(values=([-1, 2, 5], [0.5, 0.3, 0.2])),
        "pmf((1/2)^x, x >= 1)": stats.geom(0.5),
        "density(c*x^2, 0 < x < 1)": stats.beta(3, 1),
    }.items(),
)
def test_data_are_rounded_quantiles(typed, peer):
    drawn = first_draw(f"x[i] ~ {typed}; vary x given n = 4; find E[x[1]]")["x"]
    steps = (10.0**-k for k in range(9))
    is_discrete = hasattr(peer, "pmf")
    step = next(h for h in steps if is_discrete or round(peer.ppf(0.75) / h) - round(peer.ppf(0.25) / h) >= 20)
    assert drawn == pytest.approx([round(peer.ppf(share("x", i)) / step) * step for i in range(1, 5)], abs=step / 4)


def test_regression():
    data = first_draw("y[i] ~ Normal(a + b*t[i], s^2); vary y given a = 1, b = 2, s = 3, n = 5; vary t in 1..10")
    assert data.keys() == {"y", "t", "n"}
    assert data["t"] == tuple(1 + int(10 * share("t", i)) for i in range(1, 6))
    means = (1 + 2 * float(t) for t in data["t"])
    assert data["y"] == pytest.approx([round(stats.norm(m, 3).ppf(share("y", i)), 1) for i, m in enumerate(means, 1)])


def test_what_the_student_needs_is_shown_and_no_more():
    text = "y[i] ~ Binomial(m, p*t[i]); vary y given p in 0.1..0.3, m = 9, t = [1, 2, 3]; estimate p"
    assert first_draw(text).keys() == {"y", "m", "t"}
    assert first_draw("k ~ Binomial(20, p); p ~ Beta(2, 2); vary k").keys() == {"k"}


def test_supports_are_kept():
    assert min(first_draw("x[i] ~ Exponential(r); vary x given r = 5, n = 40 to 0 decimals")["x"]) == 1
    assert min(first_draw("x[i] ~ Poisson(r) truncated to x > 0; vary x given r = 0.5, n = 40")["x"]) == 1
    assert sum(first_draw("(u, v, w) ~ Multinomial(30, p, p, 1 - 2*p); vary u, v, w given p = 0.2").values()) == 30
    table = "(X, Y) ~ pmf({(0, 1): p, (2, 3): 1 - p}); vary X, Y given p = 1/2; estimate p"
    assert {(own["X"], own["Y"]) for own in (first_draw(table, id) for id in "abcdefgh")} == {(0, 1), (2, 3)}


@settings(max_examples=6)
@given(st.permutations([*CALLS, "title Calls", 'text "In $n$ hours"', "vary c in 1..9; find P(lambda > c)"]))
def test_order_wording_and_other_names_do_not_matter(statements):
    edited = "\n".join(statements).replace("{1, 2}", "{2, 1}").replace("Gamma(a,", "Gamma(shape = a,")
    assert first_draw("\n".join(CALLS)).items() < first_draw(edited).items()


def test_ids_as_sheets_hold_them():
    assert {canonical(each) for each in ("1234", " 001234 ", 1234, 1234.0, "'01234", "1,234", "１２３４")} == {"1234"}
    assert canonical("Ann\u00a0LEE@x.org") == canonical("ann lee@X.org")
    assert len({canonical(each) for each in ("a01", "a1", "1.5", "15", "0", None)}) == 6
    for lost in (" ", "1.23457E+11"):
        with pytest.raises(symbayes.SymbayesError):
            canonical(lost)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("vary", "expected a name"),
        ("vary m in 5..2", "Put the smaller end first"),
        ("vary m in [2, 5]", "a range, as 2..5 is"),
        ("vary m in {}", "no values"),
        ("vary m in 0,5..1,5", "Decimals take a point"),
        ("vary m in 1..5 step 0", "step must be above 0"),
        ("vary m in {1, 3, ..., 8}", "equal steps"),
        ("vary mm in 1..3", "mm is not in the problem"),
        ("vary m", "m has no law"),
        ("vary m in 1..3; vary m in 1..4", "already gives m"),
        ("vary m in 1..3; data m = 2", "already has its value"),
        ("vary m in 1..r, r in 1..m", "rest on each other"),
        ("vary x given r = 2, m = 1", "as in given n = 6"),
        ("vary x given n = 5, m = 1", "needs a value of r"),
        ("vary x given r = -2, m = 1, n = 3", "the law of x needs"),
        ("vary x given r = 2, m = 1, n = 10^6", "limit drawn=1000"),
        ("vary m in 1..3 where m > 3", "None of 500 draws"),
    ],
)
def test_errors(vary, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(f"x[i] ~ Poisson(m*r); estimate r; {vary}")


def test_without_numpy_or_scipy():
    text = "; ".join((*CALLS, "find Credible(lambda, 95%)"))
    script = "import sys; sys.modules.update(numpy=None, scipy=None); import symbayes; print(symbayes.derive(%r, '7'))"
    printed = subprocess.run([sys.executable, "-X", "utf8", "-c", script % text], capture_output=True, encoding="utf-8")
    assert printed.stdout.strip() == repr(symbayes.derive(text, "7"))
