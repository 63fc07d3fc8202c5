"""The second opinion on problems in vectors and matrices, at small unequal dimensions and to 50 digits.

trials      the values at which claims are tried, and the meaning of questions such as `Score`
claims      one claim, link by link
optima      whether a point is a maximum, and Newton's method for equations
results     what each kind of result claims
given       data and counterexamples, as values
measure     E, Cov, Law and the other operators, from the laws as they are stated
cubature    the mean of a polynomial in independent noise
laws        normal and Wishart laws with numbers for parameters
mixtures    what EM maximises
lawless     a joint distribution for the variables that have no law
"""
