"""Every worked example is solved, and every one of its steps passes the auditor."""

from pathlib import Path

import pytest

import symbayes
from symbayes.verify import audit_solutions

FOLDER = Path(__file__).parents[1] / "derivations"


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.sb")), ids=lambda path: str(path.relative_to(FOLDER)))
def test_every_step_holds(path):
    solved = symbayes.derive(path).solved
    assert solved.problem.title
    assert "unsolved" not in [result.status for result in solved.results]
    assert list(map(str, audit_solutions(solved.problem, solved.solutions))) == []
