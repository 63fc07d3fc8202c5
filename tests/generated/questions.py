"""Draws the named questions: on estimators, tests, posteriors and limits, on summaries, and of calculus."""

from random import Random

from generated.grammar import ESTIMATED, PRIORS, Drawn
from generated.laws import COUNTS, common, of_one, one_of

MODELS = [
    *ESTIMATED,
    ("x[i] ~ Exponential(scale=t)", "positive"),
    ("x[i] ~ Normal(t, var=4)", "real"),
    ("x[i] ~ Normal(1, var=t)", "positive"),
    ("x[i] ~ Normal(t, s^2)", "real"),
    ("x[i] ~ LogNormal(t, 1)", "real"),
    ("x[i] ~ Rayleigh(t)", "positive"),
    ("x[i] ~ Gamma(3, scale=t)", "positive"),
    ("x[i] ~ Weibull(shape=2, scale=t)", "positive"),
    ("x[i] ~ Pareto(scale=1, shape=t)", "positive"),
    ("x[i] ~ NegativeBinomial(2, t)", "unit"),
    ("x[i] ~ Poisson(t*w[i]); assume w[i] > 0", "positive"),
    ("x[i] ~ Uniform(t, 1)", "unit"),
    ("x[i] ~ Uniform(t, 2*t)", "positive"),
    ("x[i] ~ density(2*x/t^2, 0 < x < t)", "positive"),
    ("x[i] ~ density(t/(1 + x)^(t + 1), x > 0)", "positive"),
    ("x[i] ~ Bernoulli(t^2); assume t > 0", "unit"),
]
LEVELS = {"real": ["-1", "0", "1", "2"], "positive": ["1/2", "1", "2", "3"], "unit": ["1/4", "1/3", "1/2", "2/3"]}
OF_UNKNOWN = {"real": "t; t; t; t^2; 2*t + 1; exp(t)", "positive": "t; t; t; 1/t; t^2; exp(-t); log(t)"}
OF_UNKNOWN["unit"] = "t; t; t; t*(1 - t); t/(1 - t); t^2"
ON_ESTIMATORS = (
    "find Bias({hat}); find Var({hat}); find MSE({hat}); find Law({hat}); find Asymptotic({hat}); find SE({hat}); "
    "find CRLB({of}); find UMVUE({of}); find Fisher(t); find Jeffreys(t); find Sufficient(t); find Score(t); "
    "find ExponentialFamily(t); estimate {of}; estimate t by moments; find Limit({hat}); "
    "find Limit(sqrt(n)*({hat} - ({of}))); find Limit(n*(hat(t) - t)); find P(hat(t) > t); find Cov(hat(t), mean(x))"
)
ON_TESTS = (
    "find Test({versus}, {size}); find PValue({versus}); find Power({versus}, {size}); find LikelihoodRatio(t = {a}); "
    "find Confidence({of}, {level}); find WaldInterval({of}, {level})"
)
ON_POSTERIORS = (
    "find Posterior(t); find Predictive(x); find Evidence(x); find Credible(t, {level}); find E[{of} | x]; "
    "find Var({of} | x); find BayesFactor({versus}); find Median(t | x); find Mode(t | x); estimate t; "
    "find BayesEstimate(t, loss={loss}); find P(t > {a} | x); find Var(x_new | x); find Var(mean(x))"
)
LOSSES = "(hat(t) - t)^2; abs(hat(t) - t); (hat(t) - t)^2/t; (hat(t)/t - 1)^2; exp(hat(t) - t) - (hat(t) - t) - 1"
SUMMARIES = (
    "MGF({0}, u); CGF({0}, u); Skewness({0}); Kurtosis({0}); Median({0}); Quantile({0}, 0.9); Quantile({0}, 1/4); "
    "IQR({0}); Mode({0}); SD({0}); H({0}); H({0}); Corr({0}, X); KL({0} || Y); KL(Y || {0}); CrossEntropy({0}, Y); "
    "I({0} + Y ;X); H({0} | Y); Median({0} | X > 1/2)"
)
SCALARS = "v; v^2; (v - a)^2; abs(v - 1); exp(v); exp(-v); log(v); v*log(v); 1/v; sqrt(v); v^3; log(1 + exp(v)); v^4"
VECTORS = "u; v; A*u; A^T*v; (u - v); (A*u - v); B*A*u; (A + B)*u"
MATRICES = "A; B; A^T; A*B; A^T*A; (A + B); (I + A^T*A); u*v^T; (I + A^T*A)^(-1)"
OF_ARRAYS = "{u}^T*{v}; {u}^T*{A}*{v}; norm({u})^2; tr({A}); tr({A}*{B}); exp({u}^T*{v}); log(norm({u})); det({A})"


def draw(seed):
    random = Random(seed)
    kind = random.choices([on_a_model, on_a_law, optimum, arrays], [10, 4, 2, 3])[0]
    statements, goal = kind(random)
    others = (goal().replace(" by moments", "") for _ in range(2))  # which would change what a hat stands for
    return Drawn(statements, goal(), [*others])


def on_a_model(random):
    model, kind = random.choice(MODELS)
    statements, asked = model.split("; "), random.choice([ON_ESTIMATORS, ON_ESTIMATORS, ON_TESTS, ON_POSTERIORS])
    statements[0] += random.choice(["", "", "", " for i in 1..2", " for i in 1..5"])
    statements += [f"t ~ {random.choice(PRIORS[kind])}"] * (asked == ON_POSTERIORS)

    def goal():
        of, (a, b) = one_of(random, OF_UNKNOWN[kind]), random.sample(LEVELS[kind], 2)
        pairs = [f"t = {a} vs t = {b}", *(f"t {null} {a} vs t {other} {a}" for null, other in SIDES)]
        return one_of(random, asked).format(
            of=of,
            hat=f"hat({of})",
            a=a,
            versus=random.choice(pairs),
            size=one_of(random, "5%; 1%; 0.1"),
            level=one_of(random, "95%; 90%"),
            loss=one_of(random, LOSSES),
        )

    return statements, goal


SIDES = [("=", ">"), ("=", "<"), ("=", "!="), ("<=", ">"), (">=", "<")]


def on_a_law(random):
    written, kind = common(random, "X")
    other = next(law for law, own in iter(lambda: common(random, "Y"), None) if (own in COUNTS) == (kind in COUNTS))

    def goal():
        return "find " + one_of(random, SUMMARIES).format(of_one(random, "X", kind) if random.random() < 0.4 else "X")

    return [f"X ~ {written}", f"Y ~ {other}"], goal


def optimum(random):
    def term():
        return f"{one_of(random, '1; 1; 2; 1/2; b')}*({one_of(random, SCALARS)})"

    formula = f"{term()} {random.choice('++-')} {term()}"
    bounds = one_of(random, "; ;  subject to v > 0;  subject to 1 <= v <= 2;  subject to v >= 1/2")
    goals = [f"{random.choice(['minimize', 'minimize', 'maximize'])} {formula} over v{bounds}"] * 3
    goals += [f"find diff({formula}, v)", f"find diff(({term()})/(1 + {term()}), v)"]
    chosen = random.choice(goals)
    return ["assume b > 0"] * (" b*" in f" {chosen}".replace("(", " ")), lambda: chosen


def arrays(random):
    def formula():
        u, v, A, B = (f"({one_of(random, each)})" for each in (VECTORS, VECTORS, MATRICES, MATRICES))
        return one_of(random, OF_ARRAYS).format(u=u, v=v, A=A, B=B)

    def goal():
        if is_random:
            first, second = (one_of(random, VECTORS) for _ in range(2))
            return "find " + random.choice([f"E[{formula()}]", f"Cov({first}, {second})", f"Law({first})"])
        asked = [f"Gradient({formula()}, {random.choice('uuA')})", f"Hessian({formula()}, u)"]
        return random.choice([*(f"find {each}" for each in asked), f"prove {formula()} = {formula()}"])

    is_random = random.random() < 0.4
    laws = ["u ~ Normal(m, S)", random.choice(["v ~ Normal(0, I)", "v ~ Normal(B*u, I)"])] * is_random
    return ["assume u, v in R^d", "assume A, B in R^(d x d)", *laws], goal
