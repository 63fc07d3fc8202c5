"""Solutions follow the argument that a textbook gives."""

import pytest

import symbayes

NORMAL = "x[i] ~ Normal(mu, sigma^2)"


@pytest.mark.parametrize(
    ("problem", "shown", "absent"),
    [
        ("assume a > 0; prove P(X - E[X] >= a) <= Var(X)/(Var(X) + a^2)", "(Var(X) + c²)/(a + c)²", "E[X²]"),
        ("prove P(A and B) >= P(A) + P(B) - 1", "P(A ∪ B) ≤ 1", "difference"),
        ("assume 0 <= X <= 1; prove Var(X) <= 1/4", "X (1 − X) ≥ 0", "Factorise"),
        ("prove Var(X) = E[X^2] - E[X]^2", "Expand the square.", "Multiply out"),
        ("x[i] ~ Poisson(lambda); find UMVUE(exp(-lambda))", "Rao–Blackwell", "Look for"),
        ("x[i] ~ Exponential(lambda); estimate lambda", "ℓ″(λ) = −n/λ² < 0", "Indeed"),
        ("x[i] ~ Categorical(t^2, 2*t*(1 - t), (1 - t)^2); estimate t", "N₁", "Σ ({1 if"),
        ("x[i] ~ Uniform(0, theta); find Confidence(theta, 95%)", "pivot", "reject"),
        (f"{NORMAL}; find Test(sigma^2 = 4 vs sigma^2 > 4, 5%)", "Cochran", "Differentiate"),
        ("k ~ Binomial(10, p); find PValue(p = 1/2 vs p > 1/2)", "The test statistic is k.", "k = k"),
        ("x[i] ~ Uniform(0, theta); find Limit(n*(theta - max(x)))", "(1 − t/(n θ))ⁿ", "leading term"),
        ("P(A) = 0.6; P(B) = 0.7; find P(A and B)", "No probability is negative.", "depends on"),
        (f"{NORMAL}; find PValue(mu = 5 vs mu != 5)", "gives a t law", "Λ"),
        (f"{NORMAL}; find Test(mu = 5 vs mu != 5, 5%)", "small just when |t| is large", "Differentiate"),
        ("x[i] ~ Exponential(r); find SE(hat(r))", "√n/(Σ xᵢ)", "√(n/"),
        ("x[i] ~ Poisson(r); find CRLB(r), Score(r)", "The score is", "CRLB("),
        ("X ~ Geometric(1/2); find Law(X - 1)", "1/2^(t + 1)", "×"),
        ("x in R^d; x ~ Normal(m, S); find Law(A x + b)", "A Cov(x) Aᵀ", "affine function of jointly"),
        ("x[i] ~ Poisson(r); find Limit(sqrt(n)*(mean(x)^2 - r^2))", "g(x̄) − g(r) ≈ 2r (x̄ − r)", "the error of"),
        ("P(A) = p; P(B | A) = s; P(B | not A) = f; find P(A | B)", "= p s/(p s + f (1 − p))", "s p"),
        (
            "z[i] ~ Categorical(w[k] for k in 1..K); x[i] ~ Bernoulli(q[z[i]]); assume z hidden; "
            "estimate w[k], q[k] by EM",
            "M-step",
            "provided",
        ),
        ("x[i] ~ Poisson(r); find Fisher(r)", "ln p(xᵢ | r)", "ln f"),
        ("x[i] ~ Exponential(scale=t); find CRLB(t^2)", "(2t)²/I(t)", "∂(t²)"),
        ("x[i] ~ Gamma(a, rate=b); estimate a, b by moments", "⇔ a = x̄²/v", "x̄²/((1/n)"),
        ("x[i] ~ LogNormal(m, s^2); estimate m, s^2", "(ln xᵢ − m̂)²", "(Σ ln xᵢ)/n)²"),
        ("x[i] ~ Exponential(r); find Test(r = r0 vs r > r0, alpha)", "non-increasing function", "provided"),
        ("x[i] ~ any(mean=m, var=v); T = c*mean(x); find MSE(T, m)", "Var(T) + Bias(T)²", "MSE(T, m)"),
        (f"{NORMAL}; data sigma^2 = 3, n = 12, mean(x) = 7.1; find Confidence(mu, 99%)", "2.57583 × (√3/√12)", "1.732"),
        (f"{NORMAL}; data x = [5.1, 4.9, 5.6, 5.8]; find Test(mu = 5 vs mu != 5, 5%)", "< 3.18245, do not reject", "Λ"),
        ("x[i] ~ Bernoulli(p); data n = 20; find Test(p = 0.3 vs p > 0.3, 5%)", "P(T > 9) ≈ 0.04796", "T > 10"),
        ("j ~ Binomial(9, p); k ~ Binomial(8, q); find Test(p = q vs p != q, 5%)", "j ln(j/E₁)", "Differentiate"),
        ("k ~ Binomial(m, p); p ~ Beta(a, b); find Evidence(k)", "B(a + k, b + m − k)/B(a, b)", "provided"),
        ("x ~ Uniform(0, t); t ~ Gamma(2, rate=1); find Median(t | x)", "x + ln 2", "10⁻⁸"),
        ("maximize x*y over x, y subject to x + 2*y = 12", "The greatest value is 18.", "one unknown at a time"),
        ("minimize x^2 - 4*x + 7 over x", "The least value is 3.", "greatest"),
        ("assume m in R^d; x ~ Normal(m, S); find Law(2 x - m)", "2² Cov(x)", "2I"),
    ],
)
def test_a_solution_takes_the_usual_road(problem, shown, absent):
    text = " ".join(str(symbayes.derive(problem)).split())
    assert shown in text and absent not in text


@pytest.mark.parametrize(
    ("problem", "limit"),
    [
        ("x[i] ~ Uniform(0, theta); find Limit(n*(theta - max(x)))", "tends to exp(−t/θ)"),
        ("x[i] ~ Exponential(1); find Limit(max(x) - log(n))", "tends to exp(−exp(−t))"),
    ],
)
def test_the_tail_of_an_extreme_tends_to_that_of_its_limit(problem, limit):
    assert limit in " ".join(str(symbayes.derive(problem)).split())


@pytest.mark.parametrize("null", [5, 9])
def test_the_audit_agrees_with_a_decision_on_data(null):
    problem = f"x[i] ~ Normal(mu, 1); data x = [4.1, 5.3, 6.2]; find Test(mu = {null} vs mu != {null}, 5%)"
    assert "fails" not in str(symbayes.derive(problem).audit(steps=False))
