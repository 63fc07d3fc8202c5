"""What a reviewer asks of an exported module."""

import ast
import pkgutil
import subprocess
import sys
from collections import Counter
from importlib import import_module
from inspect import getsource
from pathlib import Path

import pytest

import symbayes
from symbayes.numeric import embedded

MOST_LINES = {
    "x[i] ~ Normal(mu, sigma^2)": 100,
    "x[i] ~ Poisson(lambda)": 100,
    "x[i] ~ Exponential(rate=l)": 100,
    "x[i] ~ Binomial(m, p)": 100,
    "x[i] ~ Beta(a, b)": 250,
    "x[i] ~ Weibull(shape=k, scale=s)": 250,
    "x[i] ~ Gumbel(m, s)": 250,
    "y[i] ~ Bernoulli(1/(1 + exp(-(a + b*t[i]))))": 250,
    "assume X in R^(n x d); y ~ Normal(X*w, sigma^2*I); w ~ Normal(0, tau^2*I); estimate w": 370,
    "y[i] ~ Normal(mu[g[i]], sigma^2); assume g[i] in 1..K; estimate mu[k], sigma^2": 500,
}
STREAMS = [
    "y[i] ~ Normal(a + b*t[i], var=sigma^2/w[i]); estimate a, b",
    "x[i] ~ Beta(a, b)",
    "x[i] ~ Binomial(m, p)",
    "x[i] ~ Poisson(l); y[j] ~ Poisson(l*c) for j in 1..m; estimate l",
]


@pytest.mark.parametrize("model", MOST_LINES)
def test_it_is_short(model):
    assert len(symbayes.export(model).splitlines()) <= MOST_LINES[model]


@pytest.mark.parametrize("tool", [("ruff", "check", "--config", "pyproject.toml"), ("mypy",)])
def test_it_passes(tool, tmp_path):
    pytest.importorskip(tool[0])
    sources = [*map(symbayes.export, MOST_LINES), *(symbayes.export(each, accumulator=True) for each in STREAMS)]
    for k, source in enumerate(sources):
        assert "Any" not in source
        (tmp_path / f"model_{k}.py").write_text(source, "utf-8")
    root = Path(__file__).parents[2]  # whose settings apply, and whose cache saves reading the types of NumPy
    done = subprocess.run([sys.executable, "-m", *tool, tmp_path], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_it_has_no_method_that_it_never_calls():
    source = symbayes.export("assume x[i] in R^d; x[i] ~ Normal(mu, Sigma); estimate mu, Sigma")
    assert "def solve" in source
    assert "def fit" not in source


def test_no_two_embedded_sources_define_one_name():
    modules = (import_module(f"{embedded.__name__}.{each.name}") for each in pkgutil.iter_modules(embedded.__path__))
    statements = [each for module in modules for each in ast.parse(getsource(module)).body]
    defined = [each.name for each in statements if isinstance(each, ast.FunctionDef | ast.ClassDef)]
    targets = (part for each in statements if isinstance(each, ast.Assign) for part in ast.walk(each.targets[0]))
    defined += [each.id for each in targets if isinstance(each, ast.Name)]
    assert [name for name, count in Counter(defined).items() if count > 1] == []
