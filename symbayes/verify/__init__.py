"""A second opinion. It gives a problem its meaning from the statements alone, and tries claims by evaluating them.

results, meanings               what a result claims, and questions such as `Bias` by their definitions
lemmas, claims, obligation      steps in turn; one claim, link by link and case by case
relations, equations, laws, maximisers   the test for each kind of link
statistics, draws               densities and means at every value of a statistic, against drawn outcomes
semantics                       the numbers and distributions that a problem allows
statements, finder, fitting     distributions for the variables that have no law
network, measure, enumeration   P, E, Var and Cov under laws, exactly where the outcomes are few
simulation, cubature, arrays    the same in NumPy's floats, with their errors
information, summaries          entropies, quantiles and modes, by their definitions
convergence, smooth             limits, on large samples; densities for the variables that have no law
"""

from symbayes.verify.claims import check
from symbayes.verify.findings import Breach, Finding
from symbayes.verify.semantics import Semantics

__all__ = ["Breach", "Finding", "Semantics", "check"]
