"""Statements, and the Problem that they add up to."""
