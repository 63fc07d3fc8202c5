"""The named families, as data. Formulas are in the input language, in the variable x."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Form:
    """One way to give a family's arguments."""

    slots: tuple[str, ...]
    density: str
    ranges: str = ""


@dataclass(frozen=True, slots=True)
class Family:
    forms: tuple[Form, ...]
    support: str = ""
    spellings: tuple[str, ...] = ()
    discrete: bool = False
    counts: tuple[str, ...] = ()  # slots that are known unless the problem says otherwise
    synonyms: str = ""  # other names for slots, beside those in SLOT_SYNONYMS, as in "mean:rate mu:rate"
    unclear: tuple[str, ...] = ()  # slots that books order or define differently, so that they must be named


def _normal(z: str, divisor: str = "", factor: int = 1, location: tuple[str, ...] = ("mu",)) -> tuple[Form, ...]:
    """The three ways to give the spread of a law that is normal in `z`."""
    return (
        Form((*location, "var"), f"{factor}/({divisor}sqrt(2*pi*var))*exp(-({z})^2/(2*var))", "var > 0"),
        Form((*location, "sd"), f"{factor}/({divisor}sd*sqrt(2*pi))*exp(-({z})^2/(2*sd^2))", "sd > 0"),
        Form(
            (*location, "precision"),
            f"{factor}*sqrt(precision/(2*pi))/({divisor}1)*exp(-precision*({z})^2/2)",
            "precision > 0",
        ),
    )


def _one(slots: str, density: str, ranges: str = "") -> tuple[Form, ...]:
    return (Form(tuple(slots.split()), density, ranges),)


def _student(slots: str, z: str, scale: str = "1") -> Form:
    density = f"gamma((df + 1)/2)/({scale}*sqrt(df*pi)*gamma(df/2))*(1 + ({z})^2/df)^(-(df + 1)/2)"
    return Form(tuple(slots.split()), density, "df > 0" + ", scale > 0" * (scale != "1"))


_ENDS = "low:a high:b min:a max:b alpha:a beta:b"

FAMILIES: dict[str, Family] = {
    "Bernoulli": Family(_one("p", "p^x*(1 - p)^(1 - x)", "0 <= p <= 1"), "0 <= x <= 1", ("Bern", "Ber"), True),
    "Binomial": Family(
        _one("m p", "binomial(m, x)*p^x*(1 - p)^(m - x)", "0 <= p <= 1, m >= 0, integer(m)"),
        "0 <= x <= m",
        ("Bin", "Binom"),
        True,
        counts=("m",),
        synonyms="n:m size:m trials:m",
    ),
    "Poisson": Family(
        _one("rate", "rate^x*exp(-rate)/factorial(x)", "rate >= 0"),
        "x >= 0",
        ("Pois", "Poiss", "Poi", "Po"),
        True,
        synonyms="mean:rate mu:rate",
    ),
    "DiscreteUniform": Family(
        _one("a b", "1/(b - a + 1)", "a <= b, integer(a), integer(b)"),
        "a <= x <= b",
        ("DUnif", "DU"),
        True,
        synonyms=_ENDS,
    ),
    "Geometric": Family(_one("p", "p*(1 - p)^(x - 1)", "0 < p <= 1"), "x >= 1", ("Geom", "Geo"), True),
    "NegativeBinomial": Family(
        _one("r p", "binomial(x + r - 1, x)*p^r*(1 - p)^x", "r > 0, 0 < p <= 1"),
        "x >= 0",
        ("NegBin", "NegBinom", "NegBinomial", "NBin", "NB"),
        True,
        counts=("r",),
        synonyms="size:r",
    ),
    "Hypergeometric": Family(
        _one(
            "population successes draws",
            "binomial(successes, x)*binomial(population - successes, draws - x)/binomial(population, draws)",
            "0 <= successes <= population, 0 <= draws <= population, "
            "integer(population), integer(successes), integer(draws)",
        ),
        "0 <= x <= successes, draws + successes - population <= x <= draws",
        ("HyperGeom", "HGeom"),
        True,
        counts=("draws",),
        unclear=("population", "successes", "draws"),
    ),
    "Normal": Family(
        _normal("x - mu"),
        "",
        ("N", "Norm", "Gaussian", "Gauss"),
        synonyms="mean:mu loc:mu location:mu scale:sd",
        unclear=("var",),
    ),
    "LogNormal": Family(
        _normal("log(x) - mu", divisor="x*"),
        "x > 0",
        ("LogN", "LogNorm"),
        synonyms="meanlog:mu sdlog:sd",
        unclear=("var",),
    ),
    "HalfNormal": Family(_normal("x", factor=2, location=()), "x >= 0", synonyms="scale:sd", unclear=("var",)),
    "Exponential": Family(
        (Form(("rate",), "rate*exp(-rate*x)", "rate > 0"), Form(("scale",), "exp(-x/scale)/scale", "scale > 0")),
        "x >= 0",
        ("Exp", "Expo", "Expon"),
        synonyms="mean:scale",
    ),
    "Gamma": Family(
        (
            Form(("shape", "rate"), "rate^shape*x^(shape - 1)*exp(-rate*x)/gamma(shape)", "shape > 0, rate > 0"),
            Form(("shape", "scale"), "x^(shape - 1)*exp(-x/scale)/(gamma(shape)*scale^shape)", "shape > 0, scale > 0"),
        ),
        "x > 0",
        ("Gam", "Ga"),
        synonyms="alpha:shape k:shape",
        unclear=("rate",),
    ),
    "InverseGamma": Family(
        _one("shape scale", "scale^shape*x^(-shape - 1)*exp(-scale/x)/gamma(shape)", "shape > 0, scale > 0"),
        "x > 0",
        ("InvGamma",),
        synonyms="alpha:shape",
    ),
    "ChiSquared": Family(
        _one("df", "x^(df/2 - 1)*exp(-x/2)/(2^(df/2)*gamma(df/2))", "df > 0"), "x > 0", ("ChiSquare", "ChiSq", "Chi2")
    ),
    "Beta": Family(
        _one("a b", "gamma(a + b)/(gamma(a)*gamma(b))*x^(a - 1)*(1 - x)^(b - 1)", "a > 0, b > 0"),
        "0 <= x <= 1",
        synonyms="alpha:a beta:b",
    ),
    "Uniform": Family(_one("a b", "1/(b - a)", "a < b"), "a <= x <= b", ("U", "Unif"), synonyms=_ENDS),
    "Rayleigh": Family(_one("scale", "x/scale^2*exp(-x^2/(2*scale^2))", "scale > 0"), "x > 0", synonyms="sigma:scale"),
    "Laplace": Family(
        _one("loc scale", "exp(-abs(x - loc)/scale)/(2*scale)", "scale > 0"),
        "",
        ("DoubleExponential",),
        synonyms="mu:loc mean:loc",
    ),
    "Cauchy": Family(
        _one("loc scale", "1/(pi*scale*(1 + ((x - loc)/scale)^2))", "scale > 0"), synonyms="mu:loc sigma:scale"
    ),
    "Logistic": Family(
        _one("loc scale", "exp(-(x - loc)/scale)/(scale*(1 + exp(-(x - loc)/scale))^2)", "scale > 0"),
        synonyms="mu:loc mean:loc",
    ),
    "Gumbel": Family(
        _one("loc scale", "exp(-(x - loc)/scale - exp(-(x - loc)/scale))/scale", "scale > 0"),
        synonyms="mu:loc sigma:scale",
    ),
    "Pareto": Family(
        _one("scale shape", "shape*scale^shape/x^(shape + 1)", "scale > 0, shape > 0"),
        "x >= scale",
        synonyms="alpha:shape",
        unclear=("scale", "shape"),
    ),
    "Weibull": Family(
        _one("shape scale", "shape/scale*(x/scale)^(shape - 1)*exp(-(x/scale)^shape)", "shape > 0, scale > 0"),
        "x > 0",
        unclear=("shape", "scale"),
    ),
    "InverseGaussian": Family(
        _one("mean shape", "sqrt(shape/(2*pi*x^3))*exp(-shape*(x - mean)^2/(2*mean^2*x))", "mean > 0, shape > 0"),
        "x > 0",
        ("InvGaussian", "Wald"),
        synonyms="mu:mean lambda:shape",
    ),
    "StudentT": Family(
        (
            _student("df", "x"),
            _student("df loc", "x - loc"),
            _student("df scale", "x/scale", "scale"),
            _student("df loc scale", "(x - loc)/scale", "scale"),
        ),
        "",
        ("Student",),
        synonyms="mu:loc sigma:scale",
        unclear=("scale",),
    ),
    "F": Family(
        _one(
            "d1 d2",
            "gamma((d1 + d2)/2)/(gamma(d1/2)*gamma(d2/2))*(d1/d2)^(d1/2)*x^(d1/2 - 1)*(1 + d1*x/d2)^(-(d1 + d2)/2)",
            "d1 > 0, d2 > 0",
        ),
        "x > 0",
        ("FDist", "Snedecor"),
        synonyms="df1:d1 df2:d2 dfn:d1 dfd:d2",
    ),
}

# The families with any number of arguments, and the laws that users write out, are built in `construction`.
SPELLINGS: dict[str, str] = {
    **{spelling.lower(): name for name, family in FAMILIES.items() for spelling in (name, *family.spellings)},
    "categorical": "Categorical",
    "cat": "Categorical",
    "multinomial": "Multinomial",
    "multi": "Multinomial",
    "mult": "Multinomial",
    "dirichlet": "Dirichlet",
    "dir": "Dirichlet",
    "density": "density",
    "pdf": "density",
    "pmf": "pmf",
    "any": "any",
}

# Names for a slot that mean the same in every family that has it. Others, such as `mean`, are each family's own.
SLOT_SYNONYMS = "variance:var sigma2:var std:sd stdev:sd sigma:sd location:loc lambda:rate lam:rate prob:p nu:df k:df"
