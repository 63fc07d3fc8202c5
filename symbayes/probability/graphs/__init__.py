"""Answers that follow a network's graph: d-separation, and messages along a chain.

Each engine here takes one kind of goal and raises Unworkable on any other, which the general engines then take.
"""
