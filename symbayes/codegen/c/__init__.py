"""A plan as a C99 file that allocates nothing and needs only libm, and its header."""
