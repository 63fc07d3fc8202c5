"""Problems with indexed unknowns get the auditor's agreement, are marked rightly, and evaluate to their formulas.

`PYTHONPATH=tests python -m generated.test_plates 1000 3000` tries those seeds, with their steps, and prints each fault.
"""

import os
import sys
from collections import Counter
from itertools import groupby, islice

import numpy as np
import pytest
from generated import plates
from generated.relations import SETTLED, solved

import symbayes
from symbayes.syntax.evaluation import value
from symbayes.syntax.walk import names
from symbayes.verify.plates.cells import index_ranges
from symbayes.verify.plates.datasets import Setting


def tried(seed, steps=False):
    """The first result's status, and whether the auditor could check all. Raises AssertionError for a fault."""
    if (derivation := solved(text := plates.draw(seed).text)) is None:
        return "refused"
    findings = derivation.audit(steps=steps)
    assert not any(finding.fails for finding in findings), (text, *(str(each) for each in findings if each.fails))
    for result, shown in zip(derivation, derivation.to_dict()["results"], strict=True):
        if result.status in SETTLED:
            assert_is_marked(derivation, result, shown["formula"])
    if all(result.status in SETTLED and not result.name.startswith("Posterior") for result in derivation):
        assert_evaluates(derivation)
    return f"{derivation[0].status}{', not checked' * any('result' in each.place for each in findings)}"


def assert_is_marked(derivation, result, formula):
    assert (verdict := symbayes.check(derivation, formula, result.name)).status == "correct", (formula, verdict)
    if not result.name.startswith("Posterior"):
        same, other = (symbayes.check(derivation, f"(({formula}) + {k})/2*2 - 1", result.name) for k in (1, 2))
        assert (same.status, other.status) == ("correct", "incorrect"), (formula, same, other)


def assert_evaluates(derivation):
    model = derivation.solved.problem.plates
    letters = index_ranges(model, *(result.subject for result in derivation))
    conditions = [each for result in derivation for each in result.conditions]
    unknowns = {names(result.subject)[0] for result in derivation if result.status == "closed-form"}
    needed = {*names(*(result.formula for result in derivation))}
    for dataset in islice(Setting(model, letters, conditions, [result.formula for result in derivation]).datasets(), 2):
        data = {
            name: listed(each) for name, each in dataset.env.values.items() if name in needed or name not in unknowns
        }
        data = {name: each for name, each in data.items() if name in (*needed, "x", "c", "g") or not model.law_of(name)}
        found = derivation.evaluate(data)
        for result in derivation:
            places = dataset.cells.places(model.free_ranges(result.subject), {})
            expected = [float(value(result.formula, dataset.env.given(place))) for place in places]
            assert np.ravel(found[result.name]) == pytest.approx(expected, rel=1e-8, abs=1e-10), data


def listed(array):
    if not isinstance(array, dict) or () in array:
        return float(array[()] if isinstance(array, dict) else array)
    return [listed({at[1:]: x for at, x in row}) for _, row in groupby(array.items(), lambda pair: pair[0][0])]


@pytest.mark.parametrize("first", [0, 6])
def test_generated_plate_models(first):
    outcomes = Counter(tried(seed) for seed in range(first, first + 6))
    assert outcomes["closed-form"] + outcomes["determined"] >= 3, outcomes


def test_the_largest_in_a_group_gets_no_false_bias():
    assert (
        symbayes.derive("x[i] ~ Uniform(0, u[g[i]]); assume g[i] in 1..K; find Bias(hat(u[k]))")[0].status == "unsolved"
    )


if __name__ == "__main__":
    os.environ["SYMBAYES_DEBUG"] = "1"
    outcomes = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        try:
            outcomes[outcome := tried(seed, steps=True)] += 1
            if outcome not in (*SETTLED, "iterative"):
                print(seed, outcome, plates.draw(seed).text, flush=True)
        except Exception as fault:
            outcomes["fault"] += 1
            print(seed, "FAULT", plates.draw(seed).text, repr(fault), flush=True)
    print(dict(outcomes))
