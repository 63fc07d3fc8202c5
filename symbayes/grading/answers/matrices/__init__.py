"""Answers in vectors and matrices. Any equal form is right: forms are compared at small unequal dimensions."""
