import os
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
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
        (ROWS, "(*) 0.25, 0.75; (<5) 0.1, 0.9;"),
        (ROWS, "(<5) 0.1, 0.9; ( * ) 0.25, 0.75;"),
    ],
)
def test_other_spellings_give_the_same_network(old, new):
    assert old in PLAIN
    assert read_bif(PLAIN.replace(old, new)) == read_bif(PLAIN)


@pytest.mark.parametrize("state", ["yes (sure)", "yes(sure)", "a (b, c) d", "(none)", "(0,5]", "[0.5, Inf)", "*"])
def test_a_state_may_hold_brackets(state):
    age, ill = read_bif(PLAIN.replace("<5", state))
    assert age.states == (state, "5-12", "Asy/12+")
    assert ill.rows[state,] == (Fraction(1, 10), Fraction(9, 10))


def with_two_parents(rows):
    text = "".join(f"variable {name} {{ type discrete [2] {{ on (high) off }}; }}" for name in "ABC")
    text += "probability (A) { table 0.5 0.5; } probability (B) { table 0.5 0.5; }"
    table = read_bif(text + f"probability (C | A, B) {{ {rows} }}")[-1].rows
    return [table[a, b][0] for a in ("on (high)", "off") for b in ("on (high)", "off")]


def test_a_star_stands_for_every_state_and_the_narrower_row_holds():
    assert with_two_parents("(*, *) 0 1; (off, *) 1 0;") == [0, 0, 1, 1]
    assert with_two_parents("(* on (high)) 1 0; (on (high), *) 1 0; default 0 1;") == [1, 1, 1, 0]
    crossing = "(off, *) 1 0; (*, off) 0 1; default 0 1;"
    assert with_two_parents(crossing + "(off, off) 0.5 0.5;") == [0, 0, 1, 0.5]
    with pytest.raises(SymbayesError, match="A = off, B = off is given by two rows"):
        with_two_parents(crossing)


@pytest.mark.parametrize(
    "text",
    [
        "hunter2:x:0:0\n",
        'network={\n ssid="home"\n psk="hunter2"\n}\n',
        'variable "password" { default = "hunter2" }\n',
        "probability (hunter2) { table 2; }",
        f"hunter2\n{PLAIN}",
        "",
    ],
)
def test_load_reveals_nothing_of_a_file_that_is_not_a_network(tmp_path, text):
    def refusals(content):
        (tmp_path / "a.bif").write_text(content)
        (tmp_path / "a.sb").write_text('load "a.bif"; find P(Ill = yes)')
        for action, name in ((symbayes.derive, "a.sb"), (symbayes.load_network, "a.bif")):
            with pytest.raises(SymbayesError, match="is not a Bayes net") as refusal:
                action(tmp_path / name)
            yield str(refusal.value)

    assert list(refusals(text)) == list(refusals("?"))


def test_a_fault_in_a_network_file_is_shown_with_its_line(tmp_path):
    (tmp_path / "a.bif").write_text("// ages\n" + PLAIN.replace("0.1, 0.9", "0.1, 0.8"), encoding="utf-8-sig")
    with pytest.raises(SymbayesError, match=r"line 6: .*\n.*\(<5\) 0.1, 0.8"):
        symbayes.load_network(tmp_path / "a.bif")


def test_what_is_no_file_or_too_large_is_refused_unread(tmp_path, monkeypatch):
    with pytest.raises(SymbayesError, match="Cannot read"):
        symbayes.load_network(tmp_path / "absent.bif")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.bif")
        with pytest.raises(SymbayesError, match="is not a Bayes net"):
            symbayes.load_network(tmp_path / "pipe.bif")
    (tmp_path / "a.bif").write_text(PLAIN + " " * 1000)
    monkeypatch.setattr(symbayes.LIMITS, "cells", 20)
    with pytest.raises(LimitError, match="too large"):
        symbayes.load_network(tmp_path / "a.bif")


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


PIECES = [
    *'{}()[],;|*"\n',
    "",
    "//",
    "/*",
    "table",
    "default",
    "property",
    "Age",
    "Ill",
    "<5",
    "1e999",
    "0",
    "nan",
    "٣",
]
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
