"""Working in vectors and matrices: each link must hold for all values or, in an equation, at the estimate."""
