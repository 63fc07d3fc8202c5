"""Every worked example is solved, and its results and every one of its steps pass the audit."""

from pathlib import Path

import pytest

import symbayes

FOLDER = Path(__file__).parents[1] / "derivations"
BEYOND_THE_AUDIT = ("Sufficient", "Asymptotic", "Confidence", "PValue")


def is_beyond_the_audit(result):
    return result.status in ("no-maximum", "not-unique") or result.name.startswith(BEYOND_THE_AUDIT)


@pytest.mark.parametrize("path", sorted(FOLDER.rglob("*.sb")), ids=lambda path: str(path.relative_to(FOLDER)))
def test_every_result_and_step_holds(path):
    derivation = symbayes.derive(path)
    assert derivation.solved.problem.title
    assert "unsolved" not in [result.status for result in derivation]
    excused = [f"the result {result.name}" for result in derivation if is_beyond_the_audit(result)]
    assert [finding for finding in derivation.audit() if finding.fails or finding.place not in excused] == []
