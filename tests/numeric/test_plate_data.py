"""Data for models with several indices, in each form that users bring, against pandas and NumPy."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import symbayes
from symbayes.cli import sources
from symbayes.render import document

GROUPS = "y[i] ~ Normal(mu[g[i]], sigma^2); assume g[i] in 1..K; estimate mu[k], sigma^2"
RAGGED = "y[k, j] ~ Normal(mu[k], sigma^2) for k in 1..K, j in 1..m[k]; estimate mu[k], sigma^2"
EQUAL = RAGGED.replace("m[k]", "m")
CLASSES = "y[i] ~ Categorical(p[k] for k in 1..K); x[i, j] ~ {} for j in 1..d; estimate p[k], {}"
GAUSSIAN = CLASSES.format("Normal(mu[y[i], j], var=v[y[i], j])", "mu[k, j], v[k, j]")
BERNOULLI = CLASSES.format("Bernoulli(theta[y[i], j])", "theta[k, j]")
DIE = "x[i] ~ Categorical(p[k] for k in 1..K); p ~ Dirichlet(a for k in 1..K); assume a > 2, K >= 2; estimate p[k]"
RATES = "h[k] ~ Binomial(m[k], p[k]) for k in 1..K; p[k] ~ Beta(a, b) for k in 1..K; find E[p[k] | h]"
derived = cache(symbayes.derive)


def flowers(headings):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(40, len(headings))), columns=headings)
    return frame.assign(y=random.choice(["rose", "iris", "lily"], 40))


@pytest.mark.parametrize("headings", [["length", "width"], [f"x{j}" for j in range(1, 13)]])
def test_a_matrix_from_columns(headings, tmp_path):
    frame = flowers(headings)
    shuffled = frame[sorted(frame.columns)]  # x10 before x2
    found, groups = derived(GAUSSIAN).evaluate(shuffled), frame.groupby("y")
    exported = derived(GAUSSIAN).function()(y=frame.y, x=frame[headings])
    assert found["p[k]"] == pytest.approx(frame.y.value_counts(normalize=True).to_dict())
    for word, rows in groups:
        assert found["mu[k, j]"][word] == pytest.approx(rows[headings].mean().to_numpy())
        assert exported[2][word] == pytest.approx(rows[headings].var(ddof=0).to_numpy())
    shuffled.to_csv(tmp_path / "a.csv", index=False)
    solved = sources.load(GAUSSIAN, tmp_path / "a.csv")
    text = document([solved], "text")
    assert "iris" in text and f"{groups[headings[0]].mean()['iris']:.6g}".lstrip("-") in text


@pytest.mark.parametrize(
    "sheet",
    ["a,b\n1,4\n2,8\n6,\n", "k,y\nb,4\na,1\na,2\nb,8\na,6\n", "y1,y2\n1,4\n2,8\n6\n", "y,k\n4,2\n1,1\n2,1\n8,2\n6,1\n"],
)
def test_unequal_groups(sheet, tmp_path):
    (path := tmp_path / "a.csv").write_text(sheet)
    for found in (
        derived(RAGGED).evaluate(pd.read_csv(path)),
        symbayes.Derivation(sources.load(RAGGED, path)).evaluate(),
    ):
        means = found["mu[k]"]
        assert means == {"a": 3, "b": 6} if "a" in sheet else list(means) == [3, 6]
        assert found["sigma^2"] == pytest.approx(22 / 5)


def test_a_row_for_each_group(tmp_path):
    (path := tmp_path / "a.csv").write_text("k,h,m,note\nRuth,3,10,x\nCobb,1,2,y\n")
    solved = sources.load(RATES, path, {"a": 1, "b": 1})
    assert [*symbayes.Derivation(solved).evaluate().values()] == [pytest.approx({"Ruth": 4 / 12, "Cobb": 2 / 4})]


def test_inline_data_are_shown_as_a_table():
    result = symbayes.derive(f"{GROUPS}; data g = [b, a, b, a], y = [1, 2, 4, 8]").solved.results[0]
    assert [[symbayes.syntax.printing.prose_text(cell).strip('"') for cell in row] for row in result.numbers.rows] == [
        ["a", "5"],
        ["b", "2.5"],
    ]


@pytest.mark.parametrize(
    ("problem", "data", "words"),
    [
        (GROUPS, {"g": [1, 2, 4], "y": [1, 2, 3], "K": 3}, r"g\[3\] is 4, which is not in 1..3"),
        (GROUPS, {"g": [1, 0, 1], "y": [1, 2, 3]}, r"g\[2\] is 0.*Add 1"),
        (GROUPS, {"g": ["a", None, "b"], "y": [1, 2, 3]}, "value 2 of g"),
        (GROUPS, {"g": ["a", 1, "b"], "y": [1, 2, 3]}, "value 2 of g"),
        (GROUPS, {"g": [1, 1], "y": [1, 2, 3]}, "size of g"),
        (GROUPS, {"g": [1, 1], "y": [1, 2], "K": "two"}, "K must be"),
        (GROUPS, {"g": [], "y": []}, "g is empty"),
        (GROUPS, {"g": [1, 1], "y": [1, np.nan]}, r"y\[2\] is missing"),
        (GROUPS, {"g": [1], "yy": [1]}, "yy"),
        (GROUPS.replace("1..K", "1..3"), {"g": ["a", "b"], "y": [1, 2]}, "labels"),
        (EQUAL, {"y": [[1, 2], [3]]}, "Row 2 of y"),
        (EQUAL, {"y": [[1, 2], 3]}, "y has both"),
        (RAGGED, {"y": [1, 2]}, "y "),
        (RAGGED, pd.DataFrame({"a": [1, None, 2], "b": [1, 2, 3]}), r"y\[1, 2\] is missing"),
        (RAGGED, pd.DataFrame({"y": [1.0, 2], "group": ["a", "b"]}), "column k"),
        (GAUSSIAN, flowers(["x1", "x3"]), "x2"),
        (GAUSSIAN, flowers(["u"]).assign(name="a"), "column name"),
        (BERNOULLI, {"y": [1, 1], "x": [[0] * 20, [0] * 12 + [2] * 8]}, "k = 1, j = 13"),
        (DIE, {"x": [1, 2], "a": 1.5}, "assumption a > 2"),
        (DIE, {"x": [1, 1], "a": 3}, "assumption K >= 2"),
        (DIE, {"x": [1, 2], "a": [3, 4]}, "a must be one"),
        (RATES, {"h": {"u": 1}, "m": {"v": 2}, "a": 1, "b": 1}, "keys u"),
        (RATES, {"h": [1, 5], "m": [2, 4], "a": 1, "b": 1}, "k = 2"),
    ],
)
def test_bad_data_name_the_place(problem, data, words):
    with pytest.raises(symbayes.SymbayesError, match=words):
        derived(problem).evaluate(data)


@pytest.mark.parametrize(
    ("problem", "data", "place"),
    [
        (GROUPS, {"g": [1, 3, 3], "y": [1, 2, 3]}, "k = 2"),
        (GROUPS, {"g": pd.Categorical(["a", "a"], ["a", "b"]), "y": [1, 2]}, "k = b"),
        (RAGGED, {"y": {"a": [1, 2], "b": []}}, "k = b"),
        (BERNOULLI, {"y": [1, 3], "x": np.ones((2, 9))}, "k = 2"),
    ],
)
def test_an_empty_group_is_named(problem, data, place):
    with pytest.raises(symbayes.NoEstimate, match=place) as refusal:
        derived(problem).evaluate(data)
    assert refusal.value.status == "not-unique"


def test_a_blank_cell_in_a_sheet_is_named(tmp_path):
    (path := tmp_path / "a.csv").write_text("g,y\na,1\n,2\nb,3\n")
    with pytest.raises(symbayes.SymbayesError, match="row 3, column g"):
        sources.load(GROUPS, path)
