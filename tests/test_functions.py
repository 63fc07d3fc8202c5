"""Each back end has its own table of the named functions. This holds every table to the vocabulary and to SciPy."""

import math
from fractions import Fraction

import pytest
from scipy import special

import symbayes
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import to_sympy
from symbayes.numeric.slopes import DERIVATIVES
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.evaluation.intervals import precise
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Name, call
from symbayes.syntax.vocabulary import FUNCTIONS

OF_ONE_NUMBER = [name for name, arity in FUNCTIONS.items() if arity == (1, 1) and name not in ("indicator", "integer")]
PEERS = {
    "abs": abs,
    "sign": lambda u: math.copysign(1, u),
    "factorial": lambda u: math.gamma(u + 1),
    "digamma": special.digamma,
    "trigamma": lambda u: special.polygamma(1, u),
    "LambertW": lambda u: special.lambertw(u).real,
    "Phi": special.ndtr,
}
AT = Environment({"u": Fraction(7, 10)})


@pytest.mark.parametrize("name", OF_ONE_NUMBER)
def test_a_function_means_the_same_in_every_back_end(name):
    peer, formula = PEERS.get(name) or getattr(math, name), call(name, Name("u"))
    expected = pytest.approx(peer(0.7), rel=1e-12)
    assert float(value(read(plain(formula)), AT)) == expected
    assert float(precise(formula, AT)) == expected
    assert float(value(from_sympy(to_sympy(formula)), AT)) == expected
    module = {}
    exec(symbayes.export(f"x[i] ~ Normal(mu + {plain(formula)}, 1); estimate mu; assume u > 0"), module)
    assert -module["estimate"](x=[0.0], u=0.7).mu == expected
    if name in DERIVATIVES:
        difference = (peer(0.7 + 1e-6) - peer(0.7 - 1e-6)) / 2e-6
        assert float(value(DERIVATIVES[name](Name("u")), AT)) == pytest.approx(difference, rel=1e-7)
