"""Linear-Gaussian models: what is known of some variables given others, by completing the square."""
