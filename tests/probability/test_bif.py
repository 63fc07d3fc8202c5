from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symbayes.errors import LimitError, SymbayesError
from symbayes.model.bif import read_bif

PLAIN = """network pair { }
variable Age { type discrete [ 3 ] { <5, 5-12, Asy/12+ }; }
variable Ill { type discrete [ 2 ] { yes, no }; }
probability ( Age ) { table 0.2, 0.3, 0.5; }
probability ( Ill | Age ) { (<5) 0.1, 0.9; (5-12) 0.25, 0.75; (Asy/12+) 0.25, 0.75; }
"""
ROWS = "(<5) 0.1, 0.9; (5-12) 0.25, 0.75; (Asy/12+) 0.25, 0.75;"


def test_states_and_rows_are_read_exactly():
    age, ill = read_bif(PLAIN)
    assert (age.states, ill.parents) == (("<5", "5-12", "Asy/12+"), ("Age",))
    assert ill.rows["<5",] == (Fraction(1, 10), Fraction(9, 10))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", " // a comment; with { marks\n"),
        ("{ yes, no }", "{ /* both\n of them */ yes no }"),
        ("variable Ill {", 'variable "Ill" { property "position = (1; 2)"; property see http://a.example ;'),
        ("( Ill | Age )", '( "Ill" "Age" )'),
        ("0.1, 0.9", "1e-1 .9"),
        ("discrete [ 2 ]", "DISCRETE[2]"),
        (ROWS, "table 0.1, 0.25, 0.25, 0.9, 0.75, 0.75;"),
        (ROWS, "default 0.25, 0.75; (<5) 0.1, 0.9;"),
    ],
)
def test_other_spellings_give_the_same_network(old, new):
    assert old in PLAIN
    assert read_bif(PLAIN.replace(old, new)) == read_bif(PLAIN)


def test_a_rounded_row_is_rescaled():
    age, _ = read_bif(PLAIN.replace("0.2, 0.3, 0.5", "0.3333333, 0.3333333, 0.3333333"))
    assert age.rows[()] == (Fraction(1, 3),) * 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.1, 0.9", "0.1, 0.8", "Ill for Age = <5 sums to 0.9"),
        ("0.1, 0.9", "-0.1, 1.1", "outside"),
        ("0.1, 0.9", "1", "needs 2 numbers"),
        ("(<5) 0.1, 0.9;", "", "Ill for Age = <5 is missing"),
        ("(5-12) 0.25", "(<5) 0.25", "given twice"),
        ("(5-12) 0.25", "(5-13) 0.25", "Did you mean 5-12"),
        ("Ill | Age", "Ill | Aeg", "Aeg is not declared"),
        ("[ 3 ]", "[ 4 ]", "4 different states"),
        ("probability ( Age ) { table 0.2, 0.3, 0.5; }", "", "Age has no table"),
        ("( Age ) { table", "( Age | Ill ) { default", "cycle"),
        (PLAIN, "", "no variable"),
    ],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(SymbayesError, match=message):
        read_bif(PLAIN.replace(old, new))


def test_a_huge_default_table_is_refused():
    parents = [f"v{k}" for k in range(40)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in (*parents, "w"))
    text += "".join(f"probability ({name}) {{ table 0.5, 0.5; }}" for name in parents)
    with pytest.raises(LimitError, match="2,199,023,255,632 cells"):
        read_bif(text + f"probability (w | {', '.join(parents)}) {{ default 0.5, 0.5; }}")


PIECES = [*'{}()[],;|"\n', "", "//", "/*", "table", "default", "property", "Age", "Ill", "<5", "1e999", "0", "nan", "٣"]
EDITS = st.tuples(st.integers(0, len(PLAIN)), st.integers(0, 12), st.sampled_from(PIECES) | st.text(max_size=3))


@settings(max_examples=400)
@given(st.lists(EDITS, min_size=1, max_size=3))
def test_damaged_text_gives_a_network_or_a_clear_error(edits):
    text = PLAIN
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        tables = read_bif(text)
    except SymbayesError as error:
        assert str(error)
    else:
        assert all(sum(row) == 1 and min(row) >= 0 for table in tables for row in table.rows.values())
