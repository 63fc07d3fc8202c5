from dataclasses import replace

import pytest

from symbayes import LimitError, SymbayesError
from symbayes.model.read import read_problem
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.tree import ArgMax, Limit, Name

LINE = read_problem("y[i] ~ Normal(a + b*t[i], sigma^2); mu0 ~ Normal(0, 1); estimate a, b, sigma^2, mu0").scope
ANSWER = replace(LINE, closed=True)
WORKING = replace(ANSWER, labels=frozenset({"L", "l", "ell", "p"}))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2 theta (1 - theta)", "2*theta*(1 - theta)"),
        ("ab", "ab"),
        ("-a^2", "-(a^2)"),
        ("a^b^c", "a^(b^c)"),
        ("2^-x", "2^(-x)"),
        ("a/b/c", "(a/b)/c"),
        ("a**2", "a^2"),
        ("e^x", "exp(x)"),
        ("65%", "0.65"),
        ("||a| - |b||", "abs(abs(a) - abs(b))"),
        ("2|a||b|", "2*abs(a)*abs(b)"),
        ("n!/k!", "factorial(n)/factorial(k)"),
        (r"\frac12", "1/2"),
        (r"\frac{a}{b}^2", "(a/b)^2"),
        (r"\ln(x)^2", "(log(x))^2"),
        (r"\ln x^2", "log(x^2)"),
        (r"\ln^2 x", "(log(x))^2"),
        (r"\log_2 x", "log(x)/log(2)"),
        (r"\ln 2\pi\sigma^2", "log(2*pi*sigma^2)"),
        (r"\sqrt[3]{x}", "x^(1/3)"),
        (r"{n \choose k}", "binomial(n, k)"),
        (r"\Gamma(a)", "gamma(a)"),
        (r"\lfloor x \rfloor", "floor(x)"),
        (r"\mu_0 + \mu_{1}", "mu0 + mu1"),
        (r"\begin{cases} a & x > 0 \\ b & \text{otherwise} \end{cases}", "a if x > 0 else b"),
        ("θ²·(1 − θ)⁻¹", "theta^2*(1 - theta)^(-1)"),
        ("½μ₀", "(1/2)*mu0"),
        ("𝜃\u200b", "theta"),
        ("Pr(A ∪ Bᶜ ∣ ¬C)", "P(A or not B | not C)"),
        ("P(~A, B')", "P(not A, not B)"),
        ("E[|X| | Y]", "E[abs(X) | Y]"),
        ("Var[X]", "Var(X)"),
        (r"\mathbb{1}\{x > c\}", "1(x > c)"),
        ("1(A[i])", "indicator(A[i])"),
        (r"\int_0^1 x^2 \, dx", "integral(x^2 for x in 0..1)"),
    ],
)
def test_spellings(typed, meant):
    assert read(typed) == read(meant)


def test_precedence_is_that_of_the_board():
    from symbayes.syntax.evaluation import Environment, value

    assert value(read("2 + 3*4^2/8 - -1 - 2^3^0 + 6/3*2"), Environment({})) == 2 + 3 * 4**2 / 8 + 1 - 2 + 4


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2ab", "2*a*b"),
        ("nybar", "n*mean(y)"),
        ("e^ybar + 2^ȳ", "exp(mean(y)) + 2^mean(y)"),
        ("y-bar - b hat", "mean(y) - hat(b)"),
        ("a^hat(b)", "a^(hat(b))"),
        ("5.4 x 10^-1", "0.54"),
        ("ψ(a)", "digamma(a)"),
        ("Σtᵢyᵢ/Σtᵢ²", "sum(t[i]*y[i]/sum(t[i]^2))"),
        (r"\sum t_iy_i + 1", "sum(t[i]*y[i]) + 1"),
        (r"1/n \sum Y_i", "(1/n)*sum(y[i])"),
        (r"\overline{y^2}", "mean(y[i]^2)"),
        (r"\overline{Y}_n", "mean(y)"),
        ("y_{(n)} - y_(1)", "max(y) - min(y)"),
        ("max(y_1, ..., y_n)", "max(y)"),
        (r"y_1^2 + y_2^2 + \dots + y_n^2", "sum(y[i]^2)"),
        (r"\hat\sigma^2", "hat(sigma^2)"),
        ("b_hat + a_{MLE}", "hat(b) + hat(a)"),
        (r"\mu_0", "mu0"),
        (r"\sup_i y_i - \inf_i y_i", "max(y) - min(y)"),
        ("0.99 x 0.01", "0.99*0.01"),
        ("(a - b)_+", "max(a - b, 0)"),
        ("∑_(i=1)^n▒y_i", "sum(y[i])"),
        (r"\operatorname{sign}(a)", "sign(a)"),
        ("1/(nb)", "1/(n*b)"),
        ("Y_{n:n}", "max(y)"),
        ("np.sqrt(np.mean(y))", "sqrt(mean(y))"),
        (r"\prod y_i a^n b", "prod(y[i])*a^n*b"),
        (r"\prod y_i a b", "prod(y[i]*a*b)"),
        ("S_{ty}", "sum((t[i] - mean(t))*(y[i] - mean(y)))"),
    ],
)
def test_students_notation(typed, meant):
    assert read(typed, ANSWER) == read(meant, LINE)


@pytest.mark.parametrize("typed", ["z_{0.975}", "z_{0.025}"])
def test_z_is_the_upper_quantile_by_either_tail(typed):
    assert plain(read(typed, ANSWER)) == "quantile(Normal(0, 1), 39/40)"


def test_derivatives_in_every_notation():
    forms = ("dl/da", "∂l/∂a", r"\frac{\partial l}{\partial a}", r"\frac{d}{da} l")
    assert len({read(form, WORKING) for form in forms}) == 1
    assert read(r"\frac{\partial^2 l}{\partial a^2}", WORKING).order == 2
    assert plain(read(r"\frac{\partial l}{\partial \sigma^2}", WORKING).variable) == "sigma^2"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("1/2n", "(1/2)*n or 1/(2*n)"),
        ("1,000", "1000 or 1.000"),
        (r"\ln a b", "ln(a)*b or ln(a*b)"),
        (r"\boxed{a} \boxed{b}", "expected a sign"),
        ("(a + b", "never closed"),
        ("a + zeta", "zeta is not a name"),
        ("y_1 + y_3 + ... + y_n", "dots"),
        (r"\farc{a}{b}", r"Did you mean \frac"),
        ("2 (a > b)", "1(x > c)"),
    ],
)
def test_unclear_text_stops_with_its_readings(typed, message):
    with pytest.raises(SymbayesError) as error:
        read(typed, ANSWER)
    assert message in str(error.value)


@pytest.mark.parametrize(
    "text", ["(" * 5000 + "1" + ")" * 5000, "2^" * 500 + "2", "a" + "'" * 500, "1e999999", "a" + "/a" * 500]
)
def test_limits(text):
    with pytest.raises(LimitError):
        read(text)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r"\mathbf{1}_{[0, a)}(y_i)", "1(0 <= y_i < a)"),
        (r"1_{\{y_i > a\}}", "1(y_i > a)"),
        ("p(a | x)", "p(a | data)"),
        ("a + C_1", "a + const"),
        (r"\sum_{1 \le i < j \le n} y_i y_j", r"\sum_{i < j} y_i y_j"),
        (r"\begin{cases} a & \text{if } a \ge 0 \\ 0 & \text{if } a < 0 \end{cases}", "a if a >= 0 else 0"),
        ("2(1/3)", "2*(1/3)"),
    ],
)
def test_spellings_in_working(typed, meant):
    assert read(typed, WORKING) == read(meant, WORKING)


@pytest.mark.parametrize("typed", [r"2\frac{1}{2}", "2½", r"2 \frac12"])
def test_a_mixed_number_is_not_taken_for_a_product(typed):
    with pytest.raises(SymbayesError, match=r"2 \+ 1/2 or 2\*1/2"):
        read(typed, ANSWER)


def test_maximisers_and_points():
    forms = (r"\arg\max_a l(a) + 1", "argmax_{a > 0} l(a) + 1", r"\underset{a}{\operatorname*{argmax}} l(a) + 1")
    assert {read(form, WORKING) for form in forms} == {ArgMax(read("l(a) + 1", WORKING), (Name("a"),))}
    at = read(r"\left.\frac{dl}{da}\right|_{a = \hat a} = 0", WORKING).terms[0]
    assert at == Limit(read("dl/da", WORKING), Name("a"), read("hat(a)"), "+")
