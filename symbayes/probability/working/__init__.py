"""The working, as on the board: each step names its rule, states it in symbols and puts the numbers in."""
