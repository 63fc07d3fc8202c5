from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from symbayes.algebra.simplex import Polytope

small = st.integers(-3, 3)
vectors = st.lists(small, min_size=4, max_size=4)


@given(
    st.lists(st.tuples(vectors, st.sampled_from(["=", "<=", ">="]), small), min_size=1, max_size=4), vectors, vectors
)
def test_agrees_with_scipy(rows, first, second):
    sides = {"=": (1, -1), "<=": (1,), ">=": (-1,)}
    upper = [([side * a for a in row], side * bound) for row, op, bound in rows for side in sides[op]]
    matrix, bounds = zip(*upper, strict=True)
    polytope = Polytope(rows)
    assert polytope.feasible == linprog([0] * 4, matrix, bounds).success
    for costs in (first, second):
        point, peer = polytope.lowest(costs), linprog(costs, matrix, bounds)
        assert (point is not None) == peer.success
        if point is not None:
            assert abs(sum(c * x for c, x in zip(costs, point, strict=True)) - peer.fun) < 1e-9
            assert all(sum(a * x for a, x in zip(row, point, strict=True)) <= bound for row, bound in upper)
