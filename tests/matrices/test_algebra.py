"""Random formulas keep their value in every form, and nothing false is proved of them."""

import random
from itertools import islice

from hypothesis import assume, given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.matrices.context import Context
from symbayes.model.matrices.draws import Drawer
from symbayes.model.read import read_problem
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.evaluation.linear_algebra import agree
from symbayes.syntax.evaluation.matrices import value
from symbayes.syntax.printing import plain

DECLARED = (
    "assume A in R^(d x d), S in R^(d x d), Q in R^(d x d), D in R^(d x d), X in R^(k x d), P in R^(k x k), "
    "a in R^d, b in R^d, y in R^k, z[i] in R^d, c > 0; assume S positive definite; assume P symmetric; "
    "assume Q orthogonal; assume D diagonal"
)
LEAVES = {
    "dd": ["A", "S", "Q", "D", "identity(d)"],
    "kd": ["X"],
    "dk": ["X^T"],
    "kk": ["P", "identity(k)"],
    "d1": ["a", "b", "mean(z)", "ones(d)"],
    "1d": ["a^T", "b^T"],
    "k1": ["y"],
    "1k": ["y^T"],
    "11": ["c", "t", "2"],
}


def formula(draw, shape, depth, leaves=LEAVES):
    """The text of a formula of this shape."""
    rows, columns = shape

    def part(own=shape):
        return formula(draw, own, depth - draw.choice((1, 1, 2)), leaves)

    if depth <= 0:
        return draw.choice(leaves[shape])
    inner, size = draw.choice("ddk1"), draw.choice("dk")
    ways = [
        *[lambda: f"({part(rows + inner)})*({part(inner + columns)})"] * 4,
        lambda: f"{part()} + {part()}",
        lambda: f"{part()} - ({part()})",
        lambda: f"({part('11')})*({part()})",
    ]
    if shape != "11":
        ways.append(lambda: f"({part(columns + rows)})^T")
    if rows == columns != "1":
        ways += [lambda: f"inv({part()})", lambda: f"inv({part()} + {part()})", lambda: f"diag({part(rows + '1')})"]
    if shape == "11":
        ways += [lambda: f"tr({part(size * 2)})", lambda: f"det({part(size * 2)})"]
        ways += [lambda: f"norm({part(size + inner)})^2", lambda: f"({part(size + '1')})^T*unit(1, {size})"]
    if columns == "1" != rows:
        ways += [lambda: f"({part()}) .* ({part()})", lambda: f"diag({part(rows * 2)})"]
    if leaves is LEAVES:
        moving = LEAVES | {"d1": ["z[i]", "z[i]", "a"], "1d": ["z[i]^T", "b^T"], "11": ["c", "(a^T*z[i])"]}
        ways.append(lambda: f"sum({formula(draw, shape, min(depth, 2), moving)} for i in 1..n)")
    return draw.choice(ways)()


def values(problem, *formulas):
    for env in islice(Drawer(problem.matrices).environments(), 2):
        try:
            yield [value(each, env) for each in formulas]
        except Undefined:
            assume(False)


def check_forms(seed):
    draw = random.Random(seed)
    text = formula(draw, draw.choice([*LEAVES]), 3)
    problem = read_problem(f"{DECLARED}; find {text}")
    algebra, asked = Context(problem).algebra, problem.goals[0].asked
    expected = [*values(problem, asked)]
    for name in ("kept", "gathered", "expanded", "tidy"):
        changed = getattr(algebra, name)(asked)
        for (one,), (other,) in zip(expected, values(problem, changed), strict=True):
            assert agree(one, other), f"{name} of {text} is {plain(changed)}"


def check_verdict(seed):
    """The two sides differ by one slip, which may or may not matter."""
    draw = random.Random(seed)
    left = formula(draw, draw.choice([*LEAVES]), 2)
    slips = [(old, new) for own in LEAVES.values() for old in own for new in own if old != new and len(old) == 1]
    slips += [(own, f"({own}^T)") for own in "ASQDP"] + [("Q", "inv(Q)"), ("A", "(S*A*inv(S))"), ("X", "(X*Q)")]
    slips = [(old, new) for old, new in slips if old.isupper() and old in left.replace("^T", "")]
    assume(slips)
    claim = f"{DECLARED}; prove {left} = {left.replace(*draw.choice(slips))}"
    problem = read_problem(claim)
    is_true = all(agree(*pair) for pair in values(problem, *problem.goals[0].claim.terms))
    status = symbayes.derive(claim).results[0].status
    assert is_true or status == "refuted", claim
    return is_true, status


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_every_form_keeps_the_value(seed):
    check_forms(seed)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_a_false_claim_is_refuted(seed):
    check_verdict(seed)
