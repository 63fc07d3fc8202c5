"""A long file is converted a block at a time, and reads as it would cell by cell."""

import sys
from contextlib import contextmanager
from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.cli.sources import load
from symbayes.errors import SymbayesError
from symbayes.files import Upload
from symbayes.model import long_samples
from symbayes.model.read import read_problem
from symbayes.numeric.streams import program
from symbayes.render import document
from symbayes.sheets import read_data, separated
from symbayes.sheets.labelled import read_labelled
from symbayes.sheets.numbers import Notation
from symbayes.solving import solve
from symbayes.solving.data import with_numbers

ODD = ["", " ", "NA", "inf", "1,234", "1.234", "1,5", "0.5", "1.234.567", '"1,234.5"', "1 204", "5%", "TRUE", "1/4"]
ODD += [
    '"3"4',
    '"7"',
    "Total",
    "average",
    '"a\nb"',
    "−2",
    "1e3",
    '""',
    "1_0",
    '5" p',
    " 2",
    "3 ",
    '"a  b"',
    "\ufeff1",
    "1\0",
]
ROWS = 3000


@contextmanager
def in_blocks_of(size):
    with patch.object(separated, "_FIRST_BLOCK", size), patch.object(separated, "_BLOCK", size):
        yield


def outcome(read):
    try:
        return {name: [each if isinstance(each, str) else float(each) for each in own] for name, own in read().items()}
    except SymbayesError as refusal:
        return str(refusal)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from([",.", ";,", ";.", "\t,", " ."]), st.integers(0, 3), st.sampled_from(ODD), st.randoms())
def test_blocks_change_neither_the_numbers_nor_the_fault(marks, decimals, odd, chance):
    separator, mark = marks
    numbers = (f"{1 + k * 7919 % 101 / 7:.{decimals}f}".replace(".", mark) for k in range(60))
    rows = [["g", "t", "y"], *([("oak", "a.s")[k % 2], next(numbers), next(numbers)] for k in range(30))]
    chance.choice(rows[1:])[chance.randrange(3)] = odd
    rows.insert(chance.randrange(2, 30), [])
    sheet = Upload("data.csv", "\n".join(map(separator.join, rows)).encode())
    for read in (lambda: read_data(sheet, "ty", "ty", ["ty"]), lambda: read_labelled(sheet, "gty", list, "g")):
        whole = outcome(read)
        with in_blocks_of(chance.randrange(1, 90)):
            assert outcome(read) == whole


def long_sheet(cell, foot="", heading="id,x"):
    return Upload("long.csv", "\n".join([heading, *map(cell, range(ROWS)), foot]).encode())


def test_every_digit_of_a_long_column_is_kept():
    values = np.random.default_rng(0).normal(size=ROWS).tolist()
    column = read_data(long_sheet(lambda k: f'"row, {k}",{values[k]!r}'), "x")["x"]
    assert np.array(column).tolist() == values
    assert [Fraction(column[k]) for k in (0, -1)] == [Fraction(repr(values[k])) for k in (0, -1)]


@pytest.mark.parametrize(
    ("heading", "line"),
    [
        ("x", "{},5"),
        ("id;x", "a.b;{},5;;"),
        ("id, x", "a,  {}.5 \n"),
        ("id x", ' "a"  \t{}.5'),
        ("id|x", '"a|b"|"{}.5"'),
    ],
)
def test_plain_numbers_are_not_read_cell_by_cell_unless_arrow_is_absent(heading, line):
    sheet, due = long_sheet(line.format, heading=heading), [k + 0.5 for k in range(ROWS)]
    with in_blocks_of(500), patch.object(Notation, "number", autospec=True, side_effect=Notation.number) as one:
        assert outcome(lambda: read_data(sheet, "x")) == {"x": due}
    assert one.call_count < ROWS / 10
    with patch.dict(sys.modules, {"arro3.io": None}):
        assert outcome(lambda: read_data(sheet, "x")) == {"x": due}


def test_the_last_cell_can_show_that_all_the_points_were_between_thousands():
    column = read_data(long_sheet(lambda k: f"a;1.{k % 1000:03}", "a;1.234.567,5", "id;x"), "x")["x"]
    assert (column[1], column[-2], column[-1]) == (1001, 1999, 1234567.5)


@pytest.mark.parametrize(
    ("foot", "message"),
    [
        ("Total,1", 'row 3002: "Total" is a summary'),
        ("\nb,4500", "row 3003, column x: 4500 is the sum"),
        ("b,nan\nc,1", 'row 3002, column x: "nan" is not a number'),
        ("b,1,5", "row 3002 has 3 cells under 2 headings"),
        ("b,\nc,1", "row 3002, column x: the cell is empty"),
        ('b,"1"5', 'row 3002: a cell opens with "'),
    ],
)
def test_a_fault_far_down_is_named_with_its_row(foot, message):
    with pytest.raises(SymbayesError, match=message):
        read_data(long_sheet(lambda k: f"row{k},1.5", foot), "x")


@pytest.fixture(scope="module")
def measurements(tmp_path_factory):
    chance, path = np.random.default_rng(1), tmp_path_factory.mktemp("long") / "data.csv"
    t = chance.uniform(1, 9, ROWS)
    columns = [t, 1 + 2 * t + chance.normal(size=ROWS), np.where(np.arange(ROWS) == 2500, -1, t)]
    np.savetxt(path, np.transpose(columns), "%.6f", ",", header="t,y,w", comments="")
    return path


@pytest.fixture
def on_disk(monkeypatch):
    def move():
        monkeypatch.setattr(long_samples, "MOST_HELD", 100)
        monkeypatch.setattr(program, "BLOCK", 700)

    return move


@pytest.mark.parametrize(
    ("problem", "streams"),
    [
        ("y[i] ~ Normal(a + b*t[i], sigma^2)", True),
        ("t[i] ~ Uniform(0, b)", True),
        ("y[i] ~ Normal(mu, sigma^2); find Confidence(mu, 0.95)", True),
        ("y[i] ~ Laplace(m, b)", False),
    ],
)
def test_a_sample_on_disk_gives_the_same_document_and_is_loaded_only_if_need_be(
    measurements, on_disk, problem, streams
):
    whole = document([load(problem, measurements)], "text")
    on_disk()
    solved = load(problem, measurements)
    assert document([solved], "text") == whole
    assert any(map(long_samples.is_on_disk, solved.problem.data.values())) == streams


def test_a_value_on_disk_that_the_model_rules_out_is_named(measurements, on_disk):
    on_disk()
    with pytest.raises(SymbayesError, match=r"w = -1 \(value 2501\)"):
        load("w[i] ~ Exponential(r)", measurements)


def test_a_claim_may_stand_beside_a_sheet():
    sheet = long_sheet(lambda k: f"a,{k % 5}" * (k < 30))
    solved = solve(with_numbers(read_problem("x[i] ~ Poisson(r); estimate r; prove E[x[1]] = r"), sheet, {}))
    assert [result.status for result in solved.results] == ["closed-form", "proved"]
