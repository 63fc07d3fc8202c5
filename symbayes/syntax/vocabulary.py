"""The names that mean something in a formula."""

# With the least and the greatest number of arguments. `ln` is read as `log`, `|x|` as `abs`, `n!` as `factorial`,
# `1(x > c)` as `indicator`, and `assume N integer` as `integer(N)`.
FUNCTIONS: dict[str, tuple[int, int]] = {
    **dict.fromkeys(("exp", "log", "sqrt", "abs", "sign", "floor", "ceil", "factorial"), (1, 1)),
    **dict.fromkeys(("gamma", "digamma", "trigamma", "erf", "LambertW", "Phi"), (1, 1)),
    **dict.fromkeys(("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "indicator", "integer"), (1, 1)),
    **dict.fromkeys(("mod", "binomial", "quantile", "cdf"), (2, 2)),
    **dict.fromkeys(("min", "max"), (2, 1000)),
}

OF_A_FAMILY = ("quantile", "cdf")  # the functions whose first argument is a law

AGGREGATES = frozenset({"sum", "prod", "mean", "median", "min", "max", "integral", "all", "any"})

SUMMARIES = ("Median", "Quantile", "Mode")  # what is read off a law, and is no mean

OPERATORS = frozenset({"P", "pdf", "E", "Var", "Cov", "Law", "Limit", *SUMMARIES, "ML", "MAP", "Stationary"})

OF_HYPOTHESES = frozenset({"LikelihoodRatio", "Test", "PValue", "Power", "SampleSize", "BayesFactor"})

QUESTIONS = OF_HYPOTHESES | frozenset(
    {"Likelihood", "LogLikelihood", "AverageLogLikelihood", "Score", "Prior", "Posterior", "Evidence", "Predictive"}
    | {"Bias", "MSE", "Fisher", "CRLB", "Sufficient", "Jeffreys", "Asymptotic", "Credible", "Confidence"}
    | {"WaldInterval", "SE", "ExponentialFamily", "UMVUE", "BayesEstimate", "LogLikelihoodHessian"}
)

NUMBER_SETS = frozenset("ℕℤℝZR")

DATA = frozenset({"D", "data", "Data"})  # all that was observed, after a bar

GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "eta": "η", "theta": "θ",
    "iota": "ι", "kappa": "κ", "lambda": "λ", "mu": "μ", "nu": "ν", "xi": "ξ", "pi": "π", "rho": "ρ", "sigma": "σ",
    "tau": "τ", "upsilon": "υ", "phi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω",
    "Gamma": "Γ", "Delta": "Δ", "Theta": "Θ", "Lambda": "Λ", "Xi": "Ξ", "Phi": "Φ", "Psi": "Ψ", "Omega": "Ω",
    "ell": "ℓ",
}  # fmt: skip
LETTERS = GREEK | {"Sigma": "𝚺", "Pi": "𝚷"}  # as they are printed; the plain Σ and Π are a sum and a product
