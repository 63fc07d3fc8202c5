"""Laws as they are typed, each with its twin in SciPy."""

from scipy import stats

PEER_LAWS = {
    "Bernoulli(0.3)": stats.bernoulli(0.3),
    "Binomial(7, 0.3)": stats.binom(7, 0.3),
    "Poisson(2.5)": stats.poisson(2.5),
    "DiscreteUniform(2, 6)": stats.randint(2, 7),
    "Geometric(0.3)": stats.geom(0.3),
    "Hypergeometric(population=12, successes=9, draws=5)": stats.hypergeom(12, 9, 5),
    "LogNormal(0, sd=2)": stats.lognorm(2),
    "HalfNormal(var=4)": stats.halfnorm(0, 2),
    "Exponential(2)": stats.expon(0, 0.5),
    "Exponential(scale=2)": stats.expon(0, 2),
    "Gamma(3, scale=2)": stats.gamma(3, 0, 2),
    "InverseGamma(3, 2)": stats.invgamma(3, 0, 2),
    "ChiSquared(5)": stats.chi2(5),
    "Beta(2, 3.5)": stats.beta(2, 3.5),
    "Uniform(1, 4)": stats.uniform(1, 3),
    "Rayleigh(2)": stats.rayleigh(0, 2),
    "Laplace(1, 2)": stats.laplace(1, 2),
    "Cauchy(1, 2)": stats.cauchy(1, 2),
    "Logistic(1, 2)": stats.logistic(1, 2),
    "Gumbel(1, 2)": stats.gumbel_r(1, 2),
    "Pareto(scale=2, shape=3)": stats.pareto(3, 0, 2),
    "Weibull(shape=1.5, scale=2)": stats.weibull_min(1.5, 0, 2),
    "InverseGaussian(2, 3)": stats.invgauss(2 / 3, 0, 3),
    "StudentT(4)": stats.t(4),
    "StudentT(4, scale=2)": stats.t(4, 0, 2),
    "F(3, 8)": stats.f(3, 8),
}
