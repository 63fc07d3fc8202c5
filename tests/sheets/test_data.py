import datetime
import zipfile
from fractions import Fraction

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symbayes.errors import SymbayesError
from symbayes.sheets import read_data

CLEAN = {"t": [Fraction(3, 2), 2], "y": [Fraction("1204.25"), Fraction("-3.125")]}


def read(folder, text, names=("t", "y"), name="data.csv", **options):
    (folder / name).write_bytes(text.encode())
    return exact(read_data(folder / name, names, **options))


def exact(columns):
    return {name: list(map(Fraction, values)) for name, values in columns.items()}


def workbook(path, **tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in tabs.items():
        tab = book.create_sheet(name)
        for row in rows:
            tab.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "t,y\n1.5,1204.25\n2,-3.125\n",
        "\ufefft,y\r\n1.5,1204.25\r\n2,-3.125",
        "t;y\n1,5;1204,25\n2;-3,125\n",
        "t;y\n1,5;1.204,25\n2;−3,125\n",
        "sep=;\nt;y\n1.5;1204.25\n2;-3.125\n",
        "t\ty\n1,5\t1 204,25\n2\t-3,125\n",
        't,y\n"1,5","1204,25"\n2,"-3,125"\n',
        't,y\n150%,"1,204.25"\n2e0,-25/8\n',
        "Lab 3, second run\n\nsite, T , Y\n\nnorth,1.5,1204.25\n,,\nsouth,2,-3.125\n,,\n",
        ",t_i,y[i],\n0,1.5,1204.25,\n1,2,-3.125,\n",
        "t y\n1.5 1204.25\n2 -3.125\n",
        "Run 3: t against y\n\n   t        y \r\n ---  -------\r\n 1,5  1204,25\r\n\r\n   2 \t -3,1250\r\n",
        "# t y\n1.5e+00 1.20425e+03\n2.0e+00 -3.125e+00\n",
        "```csv\nt,y\n1.5,1204.25\n2,-3.125\n```\n",
        "# t,y\n1.5,1204.25\n2,-3.125\n",
        "# t y\n1 1.5 1204.25\n2 2 -3.125\n",
        '"site name" "t" "y"\n"1" "far north" 1.5 1204.25\n"2" "south" 2 -3.125\n',
        "     t        y\n0  1.5  1204.25\n1  2.0   -3.125\n",
        "'t','y'\n1.5,1204.25\n2,-3.125\n",
        "'t' 'y'\n1.5 1204.25\n2 -3.125\n",
        "'site, name', 't', 'y'\n'north, far', '1.5', '1,204.25'\nO'Hare, 2, -3.125\n",
        "'site, name','t','y'\n\"north, far\",1.5,1204.25\nsouth,2,-3.125\n",
        "‘t’;“y”\n1,5;1204,25\n2;-3,125\n",
        "rating,t,y,,\naverage,1.5,1204.25,Mean,1.75\naverage,2,-3.125,,\n",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_numbers(tmp_path, text):
    assert read(tmp_path, text) == CLEAN


def test_a_lone_column_keeps_its_decimal_commas(tmp_path):
    assert read(tmp_path, "x\n1,5\n2,25\n3\n", ["x"]) == {"x": [Fraction(3, 2), Fraction(9, 4), 3]}


def test_spaces_in_a_lone_column_are_read_only_where_they_must_be_thousands(tmp_path):
    assert read(tmp_path, "x\n1 204\n102 110\n", ["x"]) == {"x": [1204, 102110]}
    with pytest.raises(SymbayesError, match=r"row 2, column x: .* one number or several"):
        read(tmp_path, "x\n98 102 110\n121 104\n", ["x"])


def test_letter_case_tells_two_names_apart(tmp_path):
    assert read(tmp_path, "T,t,θ\n1,2,3\n", ["t", "T", "theta", "a"]) == {"t": [2], "T": [1], "theta": [3]}
    assert read(tmp_path, "T\n1\n", ["t", "T"]) == {"T": [1]}


def test_separate_samples_and_constants_may_end_early(tmp_path):
    columns = read(tmp_path, "x,y,a\n1,4,2\n2,5,\n,6\n", "xya", together=[["x"], ["y"]])
    assert columns == {"x": [1, 2], "y": [4, 5, 6], "a": [2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;time;y\n1;2;3\n", 'no column t. It has "id", "time", "y"'),
        ("u;v\n1,5;2\n", 'no column t or y. It has "u", "v"'),
        ("t,y\n1,2\n,3\n4,5\n", "row 3, column t: the cell is empty"),
        ("t,y\n1,2\n3,\n", "row 3, column y: the cell is empty"),
        ("id,t,y\na,1,2\nb,,\n", "row 3, column t: the cell is empty"),
        ("Title\n\nt,y\n1,2\n3,n/a\n", 'row 5, column y: "n/a" is not a number'),
        ("t,y\n1,NaN\n", '"NaN" is not a number'),
        ("t,y\n1,1e999999999\n", "is not a number"),
        ('t,y\n1,"1,234"\n', "could be 1234 or 1.234"),
        ("t;y\n1,5;1.234\n", "could be 1234 or 1.234"),
        ("t,y\n1,5,2,5\n", "row 2 has 4 cells under 2 headings"),
        ("id,t,y\na,1,2\nTotal,1,2\n", '"Total" is a summary'),
        ("id,t,y\na,1,2\nMean,1,2\nMin,1,2\nMax,1,2\nn,1,1\n", '"Mean" is a summary'),
        ("t,y\n1,2\n2,5\n\n3,7\n", "row 5, column t: 3 is the sum of the values above"),
        ("t,y\n" + "1.1,1\n" * 5 + "5.5,1\n", "row 7, column t: 5.5 is the sum of the values above"),
        ("t y z\n1 2 3\n  4 5\n", "row 3 has 2 cells under 3 headings"),
        ("t y\n7 1 204\n9 2 300\n", "row 2 has 3 cells under 2 headings"),
        ("t',y\n1,2\n", "no column t"),
        ("t,y,y\n1,2,3\n", "2 columns named y"),
        ('t,y\n1,"2\n3,4\n', 'row 2: a cell opens with "'),
        ("t,y\n", "has no values"),
        ("\n\n", "is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(SymbayesError) as refusal:
        read(tmp_path, text, required=["t", "y"], together=[["t", "y"]])
    assert message in str(refusal.value)


def test_a_workbook_is_searched_for_the_columns(tmp_path):
    rows = [["Lab 3"], [], [None, "T", "Y"], [None, 1.5, 1204.25], [None, 2, "-3.125"]]
    assert exact(read_data(workbook(tmp_path / "data.xlsx", notes=[["read me"]], run=rows), "ty")) == CLEAN


@pytest.mark.parametrize(
    ("tabs", "message"),
    [
        ({"one": [["t"], [datetime.date(2025, 3, 10)]]}, "row 2, column t: .* is a date"),
        ({"one": [["t"], [1], ["#DIV/0!"]]}, 'row 3, column t: "#DIV/0!" is not a number'),
        ({"one": [["t"], [1], ["=A2*2"]]}, "row 3, column t: .* is a formula with no stored value"),
        ({"one": [["t"], [1]], "two": [["t"], [2]]}, '"one" and "two" all have'),
    ],
)
def test_a_fault_in_a_workbook_is_named(tmp_path, tabs, message):
    with pytest.raises(SymbayesError, match=message):
        read_data(workbook(tmp_path / "data.xlsx", **tabs), "t")


@pytest.mark.parametrize("name", ["data.xlsx", "data.zip"])
def test_a_file_that_is_not_what_its_name_says_is_refused(tmp_path, name):
    with pytest.raises(SymbayesError, match=name):
        read(tmp_path, "t,y\n1,2\n", name=name)


def test_a_zipped_sheet_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.csv.zip", "w") as archive:
        archive.writestr("data.csv", "t,y\n1.5,1204.25\n2,-3.125\n")
    assert exact(read_data(tmp_path / "data.csv.zip", "ty")) == CLEAN


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8), st.sampled_from([",.", ";,", "\t,", "\t.", ";."])
)
def test_any_numbers_come_back_exactly(tmp_path_factory, hundredths, marks):
    separator, mark = marks
    lines = [f"r{k}{separator}" + f"{value / 100:.2f}".replace(".", mark) for k, value in enumerate(hundredths)]
    columns = read(tmp_path_factory.mktemp("sheet"), "\n".join([f"id{separator}x", *lines]), ["x"])
    assert columns == {"x": [Fraction(value, 100) for value in hundredths]}
