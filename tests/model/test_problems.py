from fractions import Fraction

import pytest

from symbayes import SymbayesError
from symbayes.model.problem import Find
from symbayes.model.read import read_problem
from symbayes.syntax.printing import plain


def meaning(text):
    problem = read_problem(text)
    laws = [(law.variables, law.density, law.span) for law in problem.laws]
    goals = [getattr(goal, "targets", None) or getattr(goal, "asked", None) or goal.claim for goal in problem.goals]
    return laws, problem.facts, problem.structures, goals, problem.data


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("x₁, …, xₙ ~ iid N(μ, σ²)", "x[i] ~ Normal(mu, sigma^2); estimate mu, sigma^2"),
        (r"X_1, X_2, \ldots, X_n \overset{iid}{\sim} \text{Pois}(\lambda)", "X[i] ~ Poisson(lambda)"),
        ("ESTIMATE p # the bias\r\nx_i ~ bern(p), i = 1, ..., n", "x[i] ~ Bernoulli(p)"),
        ("x_1, ..., x_m ~ Exp(r)", "x[j] ~ Exponential(r) for j in 1..m"),
        ("k | theta ~ Bin(10, theta); k = 7", "k ~ Binomial(10, theta); data k = 7"),
        ("y[i] = a*t[i] + e[i]; e[i] ~ N(0, s^2)", "y[i] ~ Normal(a*t[i], s^2)"),
        ("m[i] = a*t[i]; y[i] ~ N(m[i], 1)", "y[i] ~ Normal(a*t[i], 1)"),
        ("x[i] ~ N(mu, sigma^2) with sigma known", "x[i] ~ Normal(mu, sigma^2); estimate mu"),
        ("x[i] ~ Geo(p); find the MLE of p", "x[i] ~ Geometric(p)"),
        ("x ~ Exp(r); data x = 1 2.5 4", "x[i] ~ Exponential(r); data x = [1, 2.5, 4]"),
        ("x[i] ~ N(m, 1); data x=[1,-2,0.5,\n3,4,5]", "x[i] ~ N(m, 1); data x = [1, -2, 0.5, 3, 4, 5]"),
        ("x[i] ~ Bern(p); data x = HTH, T = 1", "x[i] ~ Bernoulli(p); data x = [0, 1, 0]"),
        ("x[i] ~ Beta(a, b); assume a, b > 1", "x[i] ~ Beta(a, b); assume a > 1, b > 1"),
        ("Let X ~ Bin(10, 0.5). Find Pr(X > 3).", "X ~ Binomial(10, 0.5); find P(X > 3)"),
        ("P(A) = P(B) = 1/3; what is P(A ∩ B^c)?", "P(A) = 1/3; P(B) = 1/3; find P(A and not B)"),
        ("X and Y are independent; show that E[X] = 1", "assume X, Y independent; prove E[X] = 1"),
        ("L in {red, green}; P(red) = 0.2; P(Hit | no Car) = ?", "P(L = red) = 0.2; find P(Hit | not Car)"),
        ("x[i] ~ Exp(r); find the bias of r_hat", "x[i] ~ Exponential(r); find Bias(hat(r))"),
        ("x[i] ~ Exp(r); S^2 = xbar/n; find the mean of S^2", "x[i] ~ Exponential(r); find E[mean(x)/n]"),
        ("X ⊥ Y | Z; prove E[X] = 1", "assume X, Y independent given Z; prove E[X] = 1"),
        ("D[i] ~ DU(1, 6) for i in 1..2; find E[sum(D[i])]", "D1, D2 ~ DiscreteUniform(1, 6); find E[D1 + D2]"),
        ("A_1, ..., A_n disjoint; prove P(A_1 ∪ ... ∪ A_n) = 1", "assume A[i] exclusive; prove P(any(A[i])) = 1"),
    ],
)
def test_usual_spellings(typed, meant):
    assert meaning(typed) == meaning(meant)


@pytest.mark.parametrize(
    ("text", "unknowns", "knowns"),
    [
        ("x[i] ~ Binomial(m, p)", "p", "m"),
        ("y[i] ~ Normal(a + b*t[i], sigma^2)", "a b sigma^2", "t"),
        ("x[i] ~ Normal(mu, sigma^2); estimate sigma", "sigma", "mu"),
        ("x[i] ~ Normal(mu, sigma^2); mu ~ Normal(m, tau^2)", "mu", "sigma m tau"),
        ("x[i] ~ Normal(mu, sigma^2); data sigma = 2", "mu", "sigma"),
        ("x[i] ~ Poisson(lambda); estimate exp(-lambda*t)", "lambda", "t"),
        ("x[i] ~ Normal(mu, sigma^2); find Bias(hat(sigma^2))", "mu sigma^2", ""),
        ("x[i] ~ Gamma(k, rate=b); find Fisher(b)", "b", "k"),
    ],
)
def test_which_names_are_unknown(text, unknowns, knowns):
    model = read_problem(text).model
    assert (list(map(plain, model.unknowns)), list(model.knowns)) == (unknowns.split(), knowns.split())


def test_finds_go_to_the_right_engine():
    assert isinstance(read_problem("N ~ DU(1, 4); K ~ Bin(N, 1/2); find E[N | K = 2]").goals[0], Find)
    assert isinstance(read_problem("p ~ Beta(a, b); k ~ Bin(m, p); find E[p | k]").goals[0], Find)


def test_counts_come_from_a_sequence_of_letters():
    problem = read_problem("likelihood p^|T| (1 - p)^|H|; estimate p; data flips = HTHHT")
    assert problem.data == {"T": Fraction(2), "H": Fraction(3)}


def test_a_title_is_kept_as_typed():
    title = r"50% of A&B \input{x} <b> (it's #3"
    assert read_problem(f"title {title} # a comment\nx[i] ~ Exp(r)").title == title


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x[i] ~ Normal(mu, 4)", "Normal(mu, var=4) or Normal(mu, sd=4)"),
        ("x[i] ~ Normal(mu, s)", "Normal(mu, var=s) or Normal(mu, sd=s)"),
        ("x[i] ~ Gamma(a, b)", "Gamma(a, rate=b) or Gamma(a, scale=b)"),
        ("x[i] ~ Weibull(a, b)", "shape=..., scale=..."),
        ("x[i] ~ Binomial(n, p)", "n is already the sample size. Give the parameter another name: Binomial(m, p)"),
        ("x[i] ~ N(mu, sigma^2); mu ~ N(0, 1); estimate sigma^2", "Type estimate sigma^2, mu"),
        ("x[i] ~ Poisson(r); r ~ Exp(1); estimate exp(-r)", "a MAP is not invariant"),
        ("x[i] ~ N(0, sigma^2); sigma^2 ~ InverseGamma(a, b); estimate sigma", "a MAP is not invariant"),
        ("P(H) = 1/2; find P(A | H, H)", "two names"),
        ("prove E[x*y] = E[x]*E[y]", "random variables take capitals"),
        ("prove E[XY] = E[X]*E[Y]", "X*Y"),
        ("prove E[aX + bY] = aE[X] + bE[Y]", "a*E[...]"),
        ("prove E[g(X)] = g(E[X])", "g is not a function"),
        ("likelihood exp(-x^2/2s); estimate s", "(x^2/2)*s or x^2/(2*s)"),
        ("x[i] ~ Exp(r); data x = [1,5, 2,5]", "decimal comma"),
        ("P(A) = 0,5; find P(not A)", "with a point"),
        ("x[i] ~ Nromal(mu, 1)", "Did you mean Normal?"),
        ("x[i] ~ N(mu, 1); estmate mu", "Did you mean estimate?"),
        ("x[i] ~ N(mu, 1); y[j] ~ N(mu, 1)", "for j in 1..m"),
        ("x[i] ~ Bernoulli(1.5)", "not a distribution"),
        ("x[i] ~ Bernoulli(p); data x = HTH", "T = 1"),
        ("y[i] ~ Exp(r*t[i]); data y = [1, 2], t = [1, 2, 3]", "t has 3 values"),
        ("likelihood p^T (1 - p)^H", "estimate p"),
        ("P(heart disease) = 0.1; find P(A)", "heart_disease"),
        ("prove P(A | B) = P(A) if A, B independent", "assumptions stand apart"),
        ("f(x) = 2x, 0 < x < 1", "density("),
        ("x[i] ~ Exp(r); find bias r_hat", "Bias(...)"),
        ("A = B + 1; B = A; find E[A]", "circle"),
    ],
)
def test_text_that_must_not_be_guessed_at(text, message):
    with pytest.raises(SymbayesError) as error:
        read_problem(text)
    assert message in str(error.value)


def test_a_syntax_error_shows_its_line_and_a_caret():
    with pytest.raises(SymbayesError) as error:
        read_problem("title A\nx[i] ~ Normal(mu + , 1)")
    assert str(error.value).splitlines() == [
        "line 2: expected a number, a name or a bracket, but found ,.",
        "    x[i] ~ Normal(mu + , 1)",
        "                       ^",
    ]


def test_a_goal_is_named_as_typed():
    claim = r"\mathbb{E}[X] = \text{Var}(Y) + \mathrm{c}"
    assert read_problem(f"prove {claim}").goals[0].name == claim


def test_an_event_can_be_named():
    problem = read_problem("W = A or not B; Big = X > 4; Y = 1 or Y = 2; find P(W, Big)")
    assert {name: plain(event) for name, event in problem.definitions.items()} == {"W": "A or not B", "Big": "X > 4"}
    assert list(map(plain, problem.facts)) == ["Y = 1 or Y = 2"]


def test_a_mass_functions_strict_bounds_are_whole_numbers():
    supports = read_problem("x[i] ~ pmf(p*(1 - p)^(x - 1)/(1 - (1 - p)^4), 0 < x < 5)").model.supports
    assert list(map(plain, supports)) == ["x[i] >= 1", "x[i] <= 4"]


def test_a_posterior_mean_can_be_named_as_an_estimator():
    problem = read_problem("x[i] ~ Bernoulli(p); p ~ Beta(2, 2); T = E[p | x]; find Bias(T, p), E[p]")
    assert (list(problem.definitions), {type(goal) for goal in problem.goals}) == (["T"], {Find})
    assert plain(problem.model.prior) == "6*p*(1 - p)"
