"""The second opinion on a plate model, which is written out in full at small sizes.

cells       each element as a name of its own, with its own law
given       a problem's own data
datasets    exact numbers that the model allows
walkers     a random walk on the joint density, which climbs it or draws from it
means       P, E, Var and Cov by such walks
estimators  what each hat stands for
results     what posteriors, formulas and steps claim
estimates   what an estimate claims, or an update of EM
"""
