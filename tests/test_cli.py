import json
import subprocess
import sys

import pytest

import symbayes

COIN = "likelihood theta^T*(1 - theta)^H; assume T >= 0, H >= 0; estimate theta"


def test_json(run):
    status, out, _ = run("derive", COIN, "--json")
    assert (status, json.loads(out)["results"][0]["formula"]) == (0, "T/(T + H)")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["derive", "prove Var(X + Y) = Var(X) + Var(Y)"], 1),
        (["derive", "x[i] ~ Normal(mu, 4)"], 2),
        (["derive", "x[i] ~ density(exp(-a*x), x > 0)"], 2),
        (["derive", "missing.sb"], 2),
        (["derive", COIN, "-o", "proof.docx"], 2),
        (["derive", COIN, "--set", "T=three"], 2),
        (["derive", COIN, "--limit", "nesting=1"], 3),
        (["derive", "x[i] ~ Poisson(r); data x = [1, -2]", "-o", "proof.md"], 2),
        (["check", COIN, "-(-T)/(H + T)"], 0),
        (["check", COIN, "H/(H + T)"], 1),
    ],
)
def test_exit_status(run, tmp_path, words, expected):
    status, _, err = run(*words)
    assert status == expected
    assert bool(err) == (expected >= 2)
    assert list(tmp_path.iterdir()) == []


def test_a_file_as_windows_saves_it(run, tmp_path):
    (tmp_path / "coin.sb").write_bytes(("\ufefftitle Coin\r\n" + COIN.replace("; ", "\r\n") + "\r\n").encode())
    assert run("derive", "coin.sb") == run("derive", "title Coin; " + COIN)


def test_an_error_names_its_file(run, tmp_path):
    (tmp_path / "bad.sb").write_text("title Bad\nx[i] ~ Poison(r)")
    assert "bad.sb: line 2: Poison is not a family. Did you mean Poisson?" in run("derive", ".")[2]


def test_an_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "coin.txt").write_text(COIN)
    assert run("derive", "coin.txt", "-o", "./coin.txt")[0] == 2
    assert (tmp_path / "coin.txt").read_text() == COIN


def test_a_sheet_and_constants(run, tmp_path):
    (tmp_path / "trials.csv").write_text("\ufeffField notes\n\nDay;X\n1;2\n2;5\n", encoding="utf-8")
    status, out, _ = run("derive", "x[i] ~ Binomial(m, p)", "--data", "trials.csv", "--set", "m=10", "--brief")
    assert (status, "7/20" in out or "0.35" in out) == (0, True)


def test_help_and_version_import_no_sympy():
    for flag, expected in (("--help", "Examples:"), ("--version", symbayes.__version__)):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "symbayes", flag], capture_output=True, text=True
        )
        assert expected in done.stdout
        assert "sympy" not in done.stderr


def test_standard_input():
    words = [sys.executable, "-m", "symbayes", "derive", "-", "--brief"]
    done = subprocess.run(words, input="xᵢ ~ Exp(λ)", capture_output=True, encoding="utf-8")
    assert "1/x̄" in done.stdout
    assert "\x1b" not in done.stdout
