"""The credal set of a problem: all the distributions that satisfy its facts.

variables, sample_space   the random variables, their values, and the facts about them
chain_graph, parameters   how far the joint distribution factorises, with an unknown for each cell that no fact gives
parametric_joint          P, E, Var and Cov in those unknowns: by `formula_net`, `integrator` or `second_moments`
credal_set, envelopes     the remaining facts as constraints, solved; and the range of a formula over the solutions
"""
