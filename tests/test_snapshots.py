"""Whole public results, held against what they were. A change that is meant is recorded by running this file."""

import json
from pathlib import Path

import pytest

import symbayes

DERIVATIONS = Path(__file__).parents[1] / "derivations"
EXAMPLES = sorted(path.relative_to(DERIVATIONS).as_posix() for path in DERIVATIONS.rglob("*.sb"))
DOCUMENTS = Path(__file__).parent / "snapshots" / "derivations.txt"
RESULTS = Path(__file__).parent / "snapshots" / "problems.jsonl"
RULE = "\n\n======== "


def document_of(example):
    return str(symbayes.derive(DERIVATIONS / example))


def results_of(problem):
    return symbayes.derive(problem).to_dict()["results"]


def recorded_results():
    return [json.loads(line) for line in RESULTS.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_worked_example_reads_as_recorded(example):
    recorded = dict(part.split("\n", 1) for part in DOCUMENTS.read_text("utf-8").rstrip().split(RULE)[1:])
    assert document_of(example) == recorded[example]


@pytest.mark.parametrize("case", recorded_results(), ids=lambda case: case["problem"])
def test_a_problem_has_its_recorded_results(case):
    assert results_of(case["problem"]) == case["results"]


if __name__ == "__main__":
    DOCUMENTS.write_text("".join(f"{RULE}{each}\n{document_of(each)}" for each in EXAMPLES) + "\n", "utf-8")
    cases = [{**case, "results": results_of(case["problem"])} for case in recorded_results()]
    RESULTS.write_text("".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases), "utf-8")
