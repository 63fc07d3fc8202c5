"""Events, finite random variables, hypotheses and Bayes nets, worked exactly."""
