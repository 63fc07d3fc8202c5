"""Gaussian algebra, against conditioning the whole joint normal in NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import symbayes

KALMAN = "assume m in R^d, H in R^(k x d); x ~ Normal(m, P); z ~ Normal(H*x, R)"
SAMPLE = "assume x[i] in R^d; x[i] ~ Normal(mu, S); mu ~ Normal(m, V)"


def definite(rng, size):
    root = rng.normal(size=(size, size))
    return root @ root.T + np.eye(size)


class Network:
    """Each variable is its mean plus a loading times independent standard normals."""

    def __init__(self):
        self.means, self.loadings, self.used = {}, {}, 0

    def draw(self, name, constant, covariance, **slopes):
        root = np.linalg.cholesky(np.atleast_2d(covariance))
        self.define(name, np.zeros(len(root)) + constant, **slopes)
        self.loadings[name][:, self.used : self.used + len(root)] = root
        self.used += len(root)

    def define(self, name, constant, **slopes):
        slopes = {parent: np.atleast_2d(slope) for parent, slope in slopes.items()}
        self.means[name] = constant + sum(slope @ self.means[parent] for parent, slope in slopes.items())
        loadings = (slope @ self.loadings[parent] for parent, slope in slopes.items())
        self.loadings[name] = sum(loadings, np.zeros((len(self.means[name]), 60)))

    def law(self, name, **seen):
        mean, own = self.means[name], self.loadings[name]
        if not seen:
            return mean, own @ own.T
        others, gap = self._stacked(seen)
        gain = own @ others.T @ np.linalg.inv(others @ others.T)
        return mean + gain @ gap, own @ own.T - gain @ others @ own.T

    def log_density(self, **seen):
        others, gap = self._stacked(seen)
        return stats.multivariate_normal(cov=others @ others.T).logpdf(gap)

    def _stacked(self, seen):
        gaps = [value - self.means[name] for name, value in seen.items()]
        return np.vstack([self.loadings[name] for name in seen]), np.concatenate(gaps)


def agrees(problem, data, expected):
    derivation = symbayes.derive(f"{problem}; find {', '.join(expected)}")
    found = derivation.evaluate(data)
    for name, value in expected.items():
        np.testing.assert_allclose(np.squeeze(found[name]), np.squeeze(value), rtol=1e-7, atol=1e-9, err_msg=name)


def moments(asked, law):
    return {f"E[{asked}]": law[0], f"Cov({asked})": law[1]}


def only(problem):
    (result,) = symbayes.derive(problem).to_dict()["results"]
    return result


@st.composite
def networks(draw):
    """A problem, its data, and the same network in numbers."""
    rng, net = np.random.default_rng(draw(st.integers(0, 999))), Network()
    sizes = draw(st.lists(st.integers(1, 3), min_size=2, max_size=4))
    lines, data = [], {}
    for at, size in enumerate(sizes):
        name, rows, slopes = f"v{at}", f"d{at}" * (size > 1), {}
        data[f"b{at}"] = rng.normal(size=size) if rows else rng.normal()
        terms = [f"b{at}"]
        lines += [f"assume b{at} in R^{rows}"] * bool(rows)
        for parent in sorted(draw(st.sets(st.integers(0, at - 1), min_size=1, max_size=2))) if at else ():
            slope, columns = f"A{at}{parent}", f"d{parent}" * (sizes[parent] > 1)
            slopes[f"v{parent}"] = value = rng.normal(size=(size, sizes[parent]))
            data[slope] = value.squeeze()[()]
            shape = " x ".join(filter(None, (rows, columns)))
            lines += [f"assume {slope} in R^({shape})"] * bool(shape)
            terms.append(f"{slope}{'^T' * bool(columns and not rows)}*v{parent}")
        spread, form = definite(rng, size), draw(st.sampled_from(("var", "precision", "isotropic")))
        if form == "isotropic" and rows:
            data[f"s{at}"], spread, typed = 1.5, 2.25 * np.eye(size), f"s{at}^2*I"
        else:
            form = form.replace("isotropic", "var")
            data[f"C{at}"], typed = (spread if form == "var" else np.linalg.inv(spread)).squeeze()[()], f"{form}=C{at}"
        lines.append(f"{name} ~ Normal({' + '.join(terms)}, {typed})")
        net.draw(name, data[f"b{at}"], spread, **slopes)
    target, *others = draw(st.permutations([*net.means]))
    seen = {name: rng.normal(size=len(net.means[name])) for name in others[: draw(st.integers(1, len(others)))]}
    data |= {name: value.squeeze()[()] for name, value in seen.items()}
    return "; ".join(("assume unused in R^p", *lines)), data, net, target, seen


@settings(max_examples=6, deadline=None, derandomize=True)
@given(networks())
def test_any_linear_gaussian_network(case):
    problem, data, net, target, seen = case
    bar = ", ".join(seen)
    expected = moments(f"{target} | {bar}", net.law(target, **seen))
    agrees(problem, data, expected | {f"log(Evidence({bar}))": net.log_density(**seen)})


def test_two_steps_of_a_filter_and_one_of_smoothing():
    rng, net = np.random.default_rng(0), Network()
    A, H, m = rng.normal(size=(3, 3)), rng.normal(size=(2, 3)), rng.normal(size=3)
    P, Q, R = (definite(rng, size) for size in (3, 3, 2))
    net.draw("x1", m, P)
    net.draw("x2", 0, Q, x1=A)
    net.draw("z1", 0, R, x1=H)
    net.draw("z2", 0, R, x2=H)
    seen = {"z1": rng.normal(size=2), "z2": rng.normal(size=2)}
    problem = "assume m in R^d, H in R^(k x d); x1 ~ Normal(m, P); x2 ~ Normal(A*x1, Q); z1 ~ Normal(H*x1, R)"
    expected = moments("x2 | z1, z2", net.law("x2", **seen)) | moments("x1 | D", net.law("x1", **seen))
    data = dict(A=A, H=H, m=m, P=P, Q=Q, R=R, **seen)
    agrees(f"assume A in R^(d x d); {problem}; z2 ~ Normal(H*x2, R)", data, expected)


def test_regression_on_a_sample_with_an_intercept_and_unequal_noise():
    rng, net = np.random.default_rng(1), Network()
    x, y, v, S, x_new = rng.normal(size=(4, 3)), rng.normal(size=4), rng.uniform(1, 2, 4), definite(rng, 3), np.ones(3)
    net.draw("w", 0, S)
    net.draw("b", 1, 4)
    net.draw("y", 0, np.diag(v), w=x, b=np.ones((4, 1)))
    net.draw("new", 0, 3, w=x_new, b=1)
    problem = "assume w in R^d; y[i] ~ Normal(w^T*x[i] + b, var=v[i]); w ~ Normal(0, S); b ~ Normal(1, var=4)"
    expected = moments("w | y", net.law("w", y=y)) | moments("y_new | y", net.law("new", y=y))
    expected["Evidence(y)"] = np.exp(net.log_density(y=y))
    agrees(problem, {"x": x, "y": y, "v": v, "S": S, "x_new": x_new, "v_new": 3}, expected)


def test_random_effects_share_what_the_other_rows_say():
    rng, net = np.random.default_rng(2), Network()
    H, y, (S0, T, R) = rng.normal(size=(2, 3)), rng.normal(size=(3, 2)), (definite(rng, size) for size in (3, 3, 2))
    net.draw("mu", 0, S0)
    for row in range(3):
        net.draw(f"t{row}", 0, T, mu=np.eye(3))
        net.draw(f"y{row}", 0, R, **{f"t{row}": H})
    net.define("mean", np.zeros(2), **{f"y{row}": np.eye(2) / 3 for row in range(3)})
    seen = {f"y{row}": y[row] for row in range(3)}
    problem = "assume H in R^(k x d); mu ~ Normal(0, S0); t[i] ~ Normal(mu, T); y[i] ~ Normal(H*t[i], R)"
    expected = moments("mu | y", net.law("mu", **seen)) | moments("t[2] | y", net.law("t1", **seen))
    expected |= moments("t[1] | y[2]", net.law("t0", y1=y[1])) | moments("mu | mean(y)", net.law("mu", mean=y.mean(0)))
    agrees(problem, {"H": H, "y": y, "S0": S0, "T": T, "R": R}, expected)


@pytest.mark.parametrize("slot", ["covariance", "precision"])
def test_a_partitioned_normal(slot):
    rng, net = np.random.default_rng(3), Network()
    whole, mean, y = definite(rng, 5), rng.normal(size=5), rng.normal(size=3)
    net.draw("both", mean, whole if slot == "covariance" else np.linalg.inv(whole))
    net.define("x", np.zeros(2), both=np.eye(5)[:2])
    net.define("y", np.zeros(3), both=np.eye(5)[2:])
    data = {"a": mean[:2], "b": mean[2:], "A": whole[:2, :2], "B": whole[2:, 2:], "C": whole[:2, 2:], "y": y}
    problem = f"assume a in R^d, b in R^k; (x, y) ~ Normal([a, b], {slot}=[[A, C], [C^T, B]])"
    agrees(problem, data, moments("x | y", net.law("x", y=y)) | moments("x", net.law("x")))


def test_entries_constraints_and_measures():
    rng, net = np.random.default_rng(4), Network()
    H, m, P, R, z = rng.normal(size=(2, 3)), rng.normal(size=3), definite(rng, 3), definite(rng, 2), rng.normal(size=2)
    net.draw("x", m, P)
    net.draw("z", 0, R, x=H)
    net.define("second", np.zeros(1), x=[0, 1, 0])
    net.define("image", np.zeros(2), x=H)
    mean, spread = net.law("x", z=z)
    before, after = stats.multivariate_normal(m, P), stats.multivariate_normal(mean, spread)
    cross = np.trace(np.linalg.solve(P, spread)) / 2 - before.logpdf(mean)
    expected = moments("x | x[2] = 1, z", net.law("x", second=1, z=z))
    expected |= moments("x | H*x = H*m", net.law("x", image=H @ m))
    expected |= {
        "E[x*x^T | z]": spread + np.outer(mean, mean),
        "P(x[1] > 1 | z)": stats.norm(mean[0], spread[0, 0] ** 0.5).sf(1),
        "Credible(x[1], 90%)": stats.norm(mean[0], spread[0, 0] ** 0.5).interval(0.9),
        "Median(x[2] | z)": mean[1],
        "BayesEstimate(x)": mean,
        "Entropy(x | z)": after.entropy(),
        "MutualInformation(x, z)": before.entropy() - after.entropy(),
        "KL(Posterior(x), Prior(x))": cross - after.entropy(),
        "CrossEntropy(Posterior(x), Normal(m, P))": cross,
        "Cov(E[x | z])": P - spread,
        "E[norm(x - E[x])^2 | z]": np.trace(spread) + (mean - m) @ (mean - m),
    }
    agrees(KALMAN, {"H": H, "m": m, "P": P, "R": R, "z": z}, expected)


@pytest.mark.parametrize(("slot", "family"), [("covariance", "InverseWishart"), ("precision", "Wishart")])
def test_the_posterior_of_a_scale_is_proportional_to_likelihood_times_prior(slot, family):
    rng = np.random.default_rng(5)
    x, m, V = rng.normal(size=(4, 2)), rng.normal(size=2), definite(rng, 2)
    prior = {"Wishart": stats.wishart, "InverseWishart": stats.invwishart}[family](5, V)
    mean = "S/3" if slot == "covariance" else "3*S"
    problem = f"assume x[i] in R^d; x[i] ~ Normal(mu, {slot}=S); mu ~ Normal(m, {slot}={mean}); S ~ {family}(nu, V)"
    derivation = symbayes.derive(f"{problem}; find Law(S | x)")

    def ratio(S):
        spread = np.kron(np.eye(4) + 1 / 3, S if slot == "covariance" else np.linalg.inv(S))
        joint = stats.multivariate_normal(np.tile(m, 4), spread).pdf(x.ravel()) * prior.pdf(S)
        return derivation.evaluate({"x": x, "m": m, "V": V, "nu": 5, "S": S})["Law(S | x)"] / joint

    assert ratio(definite(rng, 2)) == pytest.approx(ratio(definite(rng, 2)))


def test_an_unknown_noise_variance_against_quadrature():
    rng = np.random.default_rng(6)
    X, y = rng.normal(size=(5, 2)), rng.normal(size=5)

    def mass(power):
        def weight(v):
            likelihood = stats.multivariate_normal(cov=v * (np.eye(5) + X @ X.T)).pdf(y)
            return v**power * likelihood * stats.invgamma(3, scale=2).pdf(v)

        return integrate.quad(weight, 0, np.inf, epsabs=0)[0]

    mean, V = mass(1) / mass(0), np.linalg.inv(X.T @ X + np.eye(2))
    problem = "assume X in R^(n x d); y ~ Normal(X*w, s^2*I); w ~ Normal(0, s^2*I); s^2 ~ InverseGamma(3, scale=2)"
    expected = {"E[s^2 | y]": mean, "Var(s^2 | y)": mass(2) / mass(0) - mean**2, "E[1/s^2 | y]": mass(-1) / mass(0)}
    agrees(problem, {"X": X, "y": y}, expected | moments("w | y", (V @ X.T @ y, mean * V)))


@pytest.mark.parametrize(
    ("problem", "formula", "conditions"),
    [
        (f"{KALMAN}; find E[x | z]", "m + P*H^T*inv(H*P*H^T + R)*(z - H*m)", []),
        (f"{KALMAN}; y ~ Normal(x, Q); find Cov(x | z, y)", "inv(H^T*inv(R)*H + inv(Q) + inv(P))", []),
        (f"{KALMAN}; y ~ Normal(x, Q); find Posterior(y | x)", "Normal(x, Q)", []),
        (f"{KALMAN}; find Mode(x | z = H*m)", "m", []),
        (f"{KALMAN}; find Entropy(H*x)", "(k + k*log(2*pi) + log(det(H*P*H^T)))/2", ["H*P*H^T invertible"]),
        (
            "assume X in R^(n x d); y ~ Normal(X*w, s^2*I); find Law(hat(w))",
            "Normal(w, s^2*inv(X^T*X))",
            ["X^T*X invertible"],
        ),
        ("assume x in R^2; x ~ Normal(0, [[1, r], [r, 1]]); find Law(x[1] | x[2])", "Normal(r*x[2], var=1 - r^2)", []),
        ("x ~ MultivariateNormal([1, 2], [[2, 1], [1, 3]]); find Law(x[1] | x[2] = 1)", "Normal(2/3, var=5/3)", []),
    ],
)
def test_results_read_as_in_a_book(problem, formula, conditions):
    result = only(problem)
    assert (result["formula"], result["conditions"]) == (formula, conditions)


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (f"{KALMAN}; assume z[1] > 0; find E[x | z]", "cuts a law down"),
        (f"{KALMAN}; y ~ Normal(x, Q); assume y[1] > 0; find E[x | z]", "cuts a law down"),
        (f"{KALMAN}; find E[x | z[1] > 0]", "Only an equation"),
        (f"{KALMAN}; find E[x | z = H*x]", "must be a constant"),
        (f"{KALMAN}; find Law(x^T*x)", "projection"),
        (f"{KALMAN}; find Law(x | x)", "Nothing is left to chance"),
        (f"{KALMAN}; find MutualInformation(x, H*x)", "Nothing is left to chance"),
        (f"{KALMAN}; y ~ Poisson(exp(m^T*x)); find E[x | z, y]", "Poisson"),
        (f"{KALMAN}; R ~ InverseWishart(nu, V); find Law(x | z)", "posterior of R"),
        (f"{KALMAN}; assume H random; find Law(x | z)", "has no law"),
        (f"{KALMAN}; x, z independent; find E[x | z]", "independent"),
        (f"{KALMAN}; find KL(x | z || x)", "mean over z"),
        ("assume x[i] in R^d; x[i] ~ Normal(m, S); find Law((sum(x[i]) - mean(x))^T*mean(x))", "not affine"),
        (f"{KALMAN}; find E[m | z]", "Give an unknown a prior"),
        (f"{SAMPLE}; find E[x[n + 1] | x]", "x_new"),
        (f"{SAMPLE}; find E[mu | x, x[1] = m]", "cannot put the value"),
        (f"{SAMPLE}; y[i] ~ Normal(w^T*x[i], 1); w ~ Normal(0, I); find E[w | y, mu]", "covariance of yᵢ rests on w"),
        ("assume x[i] in R^d; x[i] ~ Normal(m, S); find Law(x[1] - x[n])", "may or may not"),
    ],
)
def test_what_does_not_follow_is_refused_by_name(problem, words):
    result = only(problem)
    assert result["status"] == "unsolved"
    assert words in result["reason"]


def test_a_law_that_does_not_bear_on_the_question_is_no_obstacle():
    assert only(f"{KALMAN}; y ~ Poisson(exp(m^T*x)); find E[x | z = H*m]")["formula"] == "m"


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("x | z ~ Normal(S*(inv(P)*m + H^T*inv(R)*z), S); S = inv(inv(P) + H^T*inv(R)*H)", "proved"),
        ("z ~ Normal(H*m, R)", "refuted"),
        ("E[x | z] = m", "refuted"),
        ("inv(Cov(x | z)) = inv(P) + H^T*inv(R)*H", "proved"),
        ("x, z - H*x independent", "proved"),
        ("x, z independent", "refuted"),
    ],
)
def test_claims(claim, status):
    assert only(f"{KALMAN}; prove {claim}")["status"] == status


def test_every_step_passes_the_audit():
    problem = f"{KALMAN}; y ~ Normal(x, s^2*I); u ~ Normal(z, Q); find Law(x | z, u), E[x | y]"
    assert not symbayes.derive(f"{problem}; prove z ~ Normal(H*m, R)").audit()


@pytest.mark.parametrize(
    ("equations", "laws"),
    [
        (
            "x ~ Normal(m, P); v ~ Normal(0, R); x, v independent; z = H*x+v; find E[x | z]",
            f"{KALMAN}; find E[x | z]",
        ),
        ("v ~ Normal(0, R); z = v + H*m; estimate m", "assume H in R^(k x d); z ~ Normal(H*m, R); estimate m"),
    ],
)
def test_an_equation_with_noise_of_its_own_is_a_law(equations, laws):
    assert only(f"assume m in R^d, H in R^(k x d); {equations}")["formula"] == only(laws)["formula"]


def test_noise_that_is_shared_stays_shared():
    problem = "assume m in R^d; x ~ Normal(m, P); v ~ Normal(0, R); y = x + v; z = v - x; find Cov(x | y, z)"
    (spread,) = symbayes.derive(problem).evaluate(m=[0, 0], P=[[2, 1], [1, 2]], R=np.eye(2)).values()
    np.testing.assert_allclose(spread, np.zeros((2, 2)), atol=1e-12)
    assert only("assume X in R^(n x d); y = X*w + u; u ~ Normal(b, S); estimate w")["status"] == "unsolved"


def test_a_row_that_is_written_out():
    problem = "x ~ MultivariateNormal([0, 1], [[4, 1], [1, 2]]); H = [[1, 1]]; z ~ Normal(H*x, 1)"
    assert only(f"{problem}; find E[x | z = 3]")["formula"] == "[10/9, 5/3]"


def test_a_new_observation_with_a_law_has_a_shape_of_its_own():
    rng, net = np.random.default_rng(7), Network()
    data = {"X": rng.normal(size=(4, 2)), "y": rng.normal(size=4), "u": rng.normal(size=2)}
    net.draw("w", 0, np.eye(2))
    net.draw("y", 0, np.eye(4), w=data["X"])
    net.draw("new", 0, 1, w=data["u"])
    problem = "assume X in R^(n x d); y ~ Normal(X*w, I); w ~ Normal(0, I); y_new ~ Normal(u^T*w, 1)"
    agrees(problem, data, moments("y_new | D", net.law("new", y=data["y"])))
