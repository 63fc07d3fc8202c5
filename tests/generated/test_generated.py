"""Problems drawn from the grammar get the auditor's agreement, and keep their answers under changes that do not matter.

`PYTHONPATH=tests python -m generated.test_generated 1000 21000` tries those seeds and prints each fault.
"""

import os
import sys
from collections import Counter

import pytest
from generated.grammar import draw
from generated.relations import check_relation, solved


def tried(seed):
    """The result's status, and whether the auditor could check it. Raises AssertionError for a fault."""
    drawn = draw(seed)
    if (derivation := solved(drawn.text)) is None:
        return "refused"
    assert not any(word in str(derivation) for word in ("ComplexInfinity", "NaN")), drawn.text
    findings = derivation.audit(steps=False)
    assert not any(finding.fails for finding in findings), (drawn.text, *map(str, findings))
    check_relation(drawn, derivation, seed)
    return f"{derivation[0].status}{', not checked' * bool(findings)}"


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_generated_problems(first):
    outcomes = Counter(map(tried, range(first, first + 30)))
    assert outcomes["determined"] >= 10, outcomes


if __name__ == "__main__":
    os.environ["SYMBAYES_DEBUG"] = "1"
    outcomes = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        try:
            outcomes[tried(seed)] += 1
        except Exception as fault:
            outcomes["fault"] += 1
            print(seed, draw(seed).text, repr(fault), flush=True)
    print(dict(outcomes))
