"""The distributions of `scipy.stats` that a Python likelihood may call, as laws of the catalogue."""

from collections.abc import Mapping, Sequence

from symbayes.errors import SymbayesError
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.tree import ONE, ZERO, Call, Keyword, Node, call

# By SciPy's name: its shapes, our family, and SciPy's parameter for each slot of ours.
_FAMILIES = {
    "norm": ("", "Normal", "mu:loc sd:scale"),
    "halfnorm": ("", "HalfNormal", "sd:scale"),
    "lognorm": ("s", "LogNormal", "mu:log_scale sd:s"),
    "expon": ("", "Exponential", "scale:scale"),
    "gamma": ("a", "Gamma", "shape:a scale:scale"),
    "invgamma": ("a", "InverseGamma", "shape:a scale:scale"),
    "chi2": ("df", "ChiSquared", "df:df"),
    "t": ("df", "StudentT", "df:df loc:loc scale:scale"),
    "beta": ("a b", "Beta", "a:a b:b"),
    "uniform": ("", "Uniform", "a:loc b:end"),
    "pareto": ("b", "Pareto", "scale:scale shape:b"),
    "weibull_min": ("c", "Weibull", "shape:c scale:scale"),
    "rayleigh": ("", "Rayleigh", "scale:scale"),
    "laplace": ("", "Laplace", "loc:loc scale:scale"),
    "cauchy": ("", "Cauchy", "loc:loc scale:scale"),
    "logistic": ("", "Logistic", "loc:loc scale:scale"),
    "gumbel_r": ("", "Gumbel", "loc:loc scale:scale"),
    "bernoulli": ("p", "Bernoulli", "p:p"),
    "binom": ("n p", "Binomial", "m:n p:p"),
    "poisson": ("mu", "Poisson", "rate:mu"),
    "geom": ("p", "Geometric", "p:p"),
    "nbinom": ("n p", "NegativeBinomial", "r:n p:p"),
}


def scipy_law(name: str, point: Node, arguments: Sequence[Node], keywords: Mapping[str, Node]) -> Law:
    """The law of `point` less any `loc` that the family has no slot for."""
    if name not in _FAMILIES:
        raise SymbayesError(f"symbayes does not know scipy.stats.{name}. Write its density out.")
    shapes, family, slots = _FAMILIES[name]
    parameters, sources = [*shapes.split(), "loc", "scale"], dict(each.split(":") for each in slots.split())
    given = {"loc": ZERO, "scale": ONE, **dict(zip(parameters, arguments, strict=False)), **keywords}
    if given.keys() != {*parameters} or len(arguments) > len(parameters):
        raise SymbayesError(f"scipy.stats.{name} takes {', '.join(parameters)}.")
    if given["scale"] != ONE and {"scale", "log_scale", "end"}.isdisjoint(sources.values()):
        raise SymbayesError(f"symbayes reads scipy.stats.{name} only without a scale. Write its density out.")
    given |= {"log_scale": call("log", given["scale"]), "end": given["loc"] + given["scale"]}
    written = Call(family, tuple(Keyword(slot, given[source]) for slot, source in sources.items()))
    return build_law(written, (point if "loc" in sources.values() else point - given["loc"],))
