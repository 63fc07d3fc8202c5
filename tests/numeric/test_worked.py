import subprocess
import sys

import pytest

import symbayes
from symbayes.syntax.printing import plain, prose_text

COIN = "likelihood theta^T*(1 - theta)^H; assume 0 <= theta <= 1, T >= 0, H >= 0; estimate theta"


def test_the_last_step_puts_the_numbers_in():
    derivation = symbayes.derive(COIN + "; data T = 3, H = 7")
    assert plain(derivation.steps[-1].claim) == "hat(theta) = 3/(3 + 7) = 3/10 = 0.3"
    assert plain(derivation["theta"].number) == "3/10"


def test_a_long_sample_goes_through_numpy():
    derivation = symbayes.derive(f"x[i] ~ Normal(mu, sigma^2); data x = {list(range(1, 1001))}")
    assert [plain(result.number) for result in derivation] == ["500.5", "83333.3"]


def test_a_search_is_labelled():
    derivation = symbayes.derive("x[i] ~ Gamma(a, rate=1); data x = [0.8, 2.5, 1.1, 4.2, 0.3]")
    assert plain(derivation["a"].number) == "1.69417"
    assert "a numeric search" in prose_text(derivation.steps[-1].reason)


def test_data_with_no_estimate_change_the_status():
    assert symbayes.derive(COIN + "; data T = 0, H = 0")["theta"].status == "not-unique"
    assert symbayes.derive("x[i] ~ Normal(mu, sigma^2); data x = [0.1, 0.1, 0.1]")["mu"].status == "no-maximum"


def test_missing_data_change_nothing_and_bad_data_are_named():
    assert symbayes.derive(COIN + "; data T = 3").steps == symbayes.derive(COIN).steps
    with pytest.raises(symbayes.SymbayesError, match="x = -2"):
        symbayes.derive("x[i] ~ Poisson(r); data x = [1, -2]")


def test_small_data_need_no_numpy():
    script = (
        "import sys, symbayes; symbayes.derive('x[i] ~ Poisson(r); data x = [1, 2]'); sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_search_that_needs_no_data_is_run():
    assert plain(symbayes.derive("loglikelihood -t^4 + 2*t^2 + t/10; estimate t")["t"].number) == "1.01227"


def test_data_can_break_a_tie():
    result = symbayes.derive("k ~ Binomial(N, 1/2); estimate N; data k = 0")["N"]
    assert (result.status, result.value) == ("closed-form", 0)


def test_a_fractional_count_is_named_with_its_place():
    with pytest.raises(symbayes.SymbayesError, match=r"whole number, but the data have x = 3/2 \(i = 2\)"):
        symbayes.derive("x[i] ~ Poisson(r); data x = [1, 1.5]")
