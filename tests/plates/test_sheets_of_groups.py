"""`derive --data` with text labels, matrices and unequal groups, and what it says of bad sheets."""

from pathlib import Path

import pytest

GROUPS = "y[i] ~ Normal(mu[g[i]], 1); assume g[i] in 1..K; estimate mu[k]"
ROWS = "y[k, j] ~ Normal(mu[k], 1) for k in 1..K, j in 1..m[k]; estimate mu[k]"
BAYES = "y[i] ~ Categorical(p[k] for k in 1..K); x[i, j] ~ Bernoulli(q[y[i], j]) for j in 1..d; estimate p[k], q[k, j]"
MIXTURE = "z[i] ~ Categorical(p[k] for k in 1..K); x[i] ~ Normal(mu[z[i]], 1); assume z hidden; estimate p, mu by EM"


@pytest.mark.parametrize(
    ("model", "sheet", "options", "status", "words"),
    [
        (GROUPS, "g,y oak,0.1 ash,2 oak,4.9", [], 0, ["ash 2 ┃ oak 2.5", "(0.1, 2, 4.9)"]),
        (GROUPS, "g,y AA,1 Aa,2 aa,4", [], 0, ["AA 1 ┃ Aa 2 ┃ aa 4"]),
        (GROUPS, "g,y caf\u00e9,1 cafe\u0301,2", [], 0, ["caf\u00e9 1.5"]),
        (BAYES, "y,free,hi spam,1,0 ham,0,1 spam,1,1", [], 0, ["ham 0 1 ┃ spam 1 0.5"]),
        (ROWS, "north,south 1,4 2,8 6,", [], 0, ["north 3 ┃ south 6"]),
        (ROWS, "k,y a,1 b,5 a,2", [], 0, ["a 1.5 ┃ b 5"]),
        (MIXTURE, "x 0 1 2 20", ["--set", "K=2"], 0, ["0.75", " 20"]),
        (GROUPS, "g,y 1,1 3,2", [], 0, ["No unique maximum", "k = 2"]),
        (ROWS, "north,east 1, 2,", [], 0, ["No unique maximum", "k = east"]),
        (GROUPS, "g,y 1,1 4,2", ["--set", "K=3"], 2, ["g[2] is 4, which is not in 1..3"]),
        (GROUPS, "g,y oak,1 ash,2", ["--set", "K=3"], 2, ["1..3, but the data have 2: ash, oak"]),
        (GROUPS, "g,y", [], 2, ["g is empty"]),
        (GROUPS, "g,y oak,1 ash,2 Oak,3", [], 2, ["row 4, column g: 'Oak' is almost 'oak' of row 2"]),
        (BAYES, "y,x1,x2 ham,0 spam,1,0", [], 2, ["row 2, column x2"]),
        (ROWS.replace("m[k]", "m"), "north,south 1,4 2,", [], 2, ["south of y has 1 value, and row north has 2"]),
        (MIXTURE, "x 0 1 2 20", [], 2, ["data K = 1"]),
    ],
)
def test_a_sheet(run, model, sheet, options, status, words):
    Path("data.csv").write_text(sheet.replace(" ", "\n"), "utf-8")
    code, out, error = run("derive", model, "--data", "data.csv", *options)
    assert code == status, error
    assert all(each in " ".join((out + error).split()) for each in words), out + error
