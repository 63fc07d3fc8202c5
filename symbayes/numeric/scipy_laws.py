"""Each family's twin in scipy.stats, by the family's name and slots. The method is ppf, cdf, sf or pdf."""

from collections.abc import Mapping
from typing import Any

TWINS: dict[tuple[str, ...], str] = {
    ("Normal", "mu", "var"): "norm.{method}({at}, {mu}, np.sqrt({var}))",
    ("Normal", "mu", "sd"): "norm.{method}({at}, {mu}, {sd})",
    ("Normal", "mu", "precision"): "norm.{method}({at}, {mu}, 1 / np.sqrt({precision}))",
    ("LogNormal", "mu", "var"): "lognorm.{method}({at}, np.sqrt({var}), scale=np.exp({mu}))",
    ("LogNormal", "mu", "sd"): "lognorm.{method}({at}, {sd}, scale=np.exp({mu}))",
    ("HalfNormal", "var"): "halfnorm.{method}({at}, scale=np.sqrt({var}))",
    ("HalfNormal", "sd"): "halfnorm.{method}({at}, scale={sd})",
    ("Exponential", "rate"): "expon.{method}({at}, scale=1 / {rate})",
    ("Exponential", "scale"): "expon.{method}({at}, scale={scale})",
    ("Gamma", "shape", "rate"): "gamma.{method}({at}, {shape}, scale=1 / {rate})",
    ("Gamma", "shape", "scale"): "gamma.{method}({at}, {shape}, scale={scale})",
    ("InverseGamma", "shape", "scale"): "invgamma.{method}({at}, {shape}, scale={scale})",
    ("ChiSquared", "df"): "chi2.{method}({at}, {df})",
    ("StudentT", "df"): "t.{method}({at}, {df})",
    ("StudentT", "df", "loc"): "t.{method}({at}, {df}, {loc})",
    ("StudentT", "df", "scale"): "t.{method}({at}, {df}, scale={scale})",
    ("StudentT", "df", "loc", "scale"): "t.{method}({at}, {df}, {loc}, {scale})",
    ("F", "d1", "d2"): "f.{method}({at}, {d1}, {d2})",
    ("InverseGaussian", "mean", "shape"): "invgauss.{method}({at}, {mean} / {shape}, scale={shape})",
    ("Beta", "a", "b"): "beta.{method}({at}, {a}, {b})",
    ("Uniform", "a", "b"): "uniform.{method}({at}, {a}, {b} - {a})",
    ("Pareto", "scale", "shape"): "pareto.{method}({at}, {shape}, scale={scale})",
    ("Weibull", "shape", "scale"): "weibull_min.{method}({at}, {shape}, scale={scale})",
    ("Rayleigh", "scale"): "rayleigh.{method}({at}, scale={scale})",
    ("Laplace", "loc", "scale"): "laplace.{method}({at}, {loc}, {scale})",
    ("Cauchy", "loc", "scale"): "cauchy.{method}({at}, {loc}, {scale})",
    ("Logistic", "loc", "scale"): "logistic.{method}({at}, {loc}, {scale})",
    ("Gumbel", "loc", "scale"): "gumbel_r.{method}({at}, {loc}, {scale})",
    ("Bernoulli", "p"): "bernoulli.{method}({at}, {p})",
    ("DiscreteUniform", "a", "b"): "randint.{method}({at}, {a}, {b} + 1)",
    (
        "Hypergeometric",
        "population",
        "successes",
        "draws",
    ): "hypergeom.{method}({at}, {population}, {successes}, {draws})",
    ("Poisson", "rate"): "poisson.{method}({at}, {rate})",
    ("Binomial", "m", "p"): "binom.{method}({at}, {m}, {p})",
    ("NegativeBinomial", "r", "p"): "nbinom.{method}({at}, {r}, {p})",
    ("Geometric", "p"): "geom.{method}({at}, {p})",
}


def frozen_twin(family: str, arguments: Mapping[str, Any]) -> Any:
    """The twin with these numbers in its slots, or None if there is none."""
    import numpy as np
    from scipy import stats

    from symbayes.numeric.numpy_code import executed  # which prints the twins

    if (twin := TWINS.get((family, *arguments))) is None:
        return None
    source = twin.replace(".{method}({at}, ", "(").format_map({slot: slot for slot in arguments})
    numbers = {slot: np.asarray(each)[()] for slot, each in arguments.items()}
    return executed(f"law = stats.{source}", {"np": np, "stats": stats, **numbers})["law"]


METHODS = {"quantile": "ppf", "cdf": "cdf", "survival": "sf", "density_at": "pdf"}
