"""The limit of a formula as the sample grows: a constant in probability, or a law.

Each statistic is written as its limit plus a remainder: roughly, as μ + o(1), or sharply, as μ + Z/√n with a variable
Z that has a limiting law. The formula is then expanded in n. What is left is a function of those variables, and by the
continuous mapping theorem its law is the limit. Slutsky's theorem and the delta method are cases of this.

approximation   what the statistics share: the limiting variables, and the conditions
means           the law of large numbers and the central limit theorem
ranks           order statistics: central ones by those theorems, and extreme ones from the density's tail
sequences       one variable whose law changes with n
mapping         the limit of the whole formula
explaining      the steps for Slutsky's theorem and the delta method
"""

from symbayes.distributions.convergence.approximation import Approximation, Statistic, drop_eventual
from symbayes.distributions.convergence.mapping import Limiting, limit_of

__all__ = ["Approximation", "Limiting", "Statistic", "drop_eventual", "limit_of"]
