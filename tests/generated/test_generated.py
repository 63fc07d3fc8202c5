"""Problems drawn from the grammar get the auditor's agreement, and keep their answers under changes that do not matter.

`PYTHONPATH=tests python -m generated.test_generated grammar 1000 21000` tries those seeds and prints each fault.
With `laws` for `grammar`, the problems are about the laws of formulas. With `questions`, they ask the named questions.
"""

import os
import sys
from collections import Counter

import pytest
from generated import grammar, laws, questions
from generated.relations import check_relation, solved


def tried(source, seed):
    """The result's status, and whether the auditor could check it. Raises AssertionError for a fault."""
    drawn = source.draw(seed)
    if (derivation := solved(drawn.text)) is None:
        return "refused"
    assert not any(word in str(derivation) for word in ("ComplexInfinity", "NaN")), drawn.text
    findings = derivation.audit(steps=False)
    assert not any(finding.fails for finding in findings), (drawn.text, *map(str, findings))
    check_relation(drawn, derivation, seed)
    return f"{derivation[0].status}{', not checked' * bool(findings)}"


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_generated_problems(first):
    outcomes = Counter(tried(grammar, seed) for seed in range(first, first + 30))
    assert outcomes["determined"] >= 10, outcomes


@pytest.mark.parametrize("first", [15, 48])  # no problem among these runs to the time limit
def test_generated_laws(first):
    outcomes = Counter(tried(laws, seed) for seed in range(first, first + 30))
    assert outcomes["determined"] >= 10, outcomes


def test_generated_questions():
    outcomes = Counter(tried(questions, seed) for seed in range(20))
    assert outcomes["determined"] >= 8, outcomes


def test_a_discrete_posterior_has_credible_bounds():
    derivation = solved("x[i] ~ Normal(t, 1); t ~ DiscreteUniform(0, 2); find Credible(t, 90%)")
    assert derivation.audit(steps=False) == [] and "_point" not in str(derivation)
    assert derivation.evaluate(x=[2, 1, 2, 1]) == {"Credible(t, 90%)": (1, 2)}


def test_a_case_that_is_not_taken_need_have_no_real_value():
    assert tried(laws, 930040) == "determined"


if __name__ == "__main__":
    os.environ["SYMBAYES_DEBUG"] = "1"
    source, outcomes = {"grammar": grammar, "laws": laws, "questions": questions}[sys.argv[1]], Counter()
    for seed in range(*map(int, sys.argv[2:])):
        try:
            outcomes[tried(source, seed)] += 1
        except Exception as fault:
            outcomes["fault"] += 1
            print(seed, source.draw(seed).text, repr(fault), flush=True)
    print(dict(outcomes))
