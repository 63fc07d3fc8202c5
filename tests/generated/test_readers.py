"""Whatever is typed, the only outcomes are a result or a SymbayesError, and soon. A checker's own fault is raised here.

Each text is one of our own examples, damaged at random.
`PYTHONPATH=tests python -m generated.test_readers problem 0 100000` tries those seeds, and prints each fault.
"""

import ast
import linecache
import os
import re
import sys
import traceback
from collections import Counter
from functools import cache, partial
from pathlib import Path
from random import Random

import pytest

import symbayes
from symbayes.files import Upload, read_text
from symbayes.grading.answers import shorthands
from symbayes.grading.assignment import read_assignment
from symbayes.grading.decisions import read_decisions
from symbayes.grading.working import checking as working
from symbayes.limits import within
from symbayes.model.bif import load_bif
from symbayes.model.python_function import read_function
from symbayes.model.read import read_problem
from symbayes.syntax.reading.tokens import SYMBOLS, WORDS

ROOT = Path(__file__).parents[2]
PATIENCE = 10  # seconds
SIGNS = [*sorted({*SYMBOLS, *WORDS}), *" ()[]{},;\n=\"'#$\\" * 8, *"\0\r\t\ufeff\u200b\u0301½٣😀", "1e999", "9" * 30]
DECISIONS = """question,answer,key,students,verdict,why,points,out of,comment,only for,codes (format 1)
Q1,0.279,0.28,1 (0063),undecided,"Near, but not equal.",50%,2,Close.,,5c4sucqek4-thplfu
Q2,'=x,xbar,2,incorrect,,"1,5",3,,0078,abc-def ghi-jkl
"""
derived = cache(symbayes.derive)


def pieces(text):
    return re.findall(r"\\?[A-Za-z]+|\d+| +|.", text, re.DOTALL)


def damaged(text, examples, random):
    """With pieces lost, repeated, or taken from elsewhere. Most swaps keep a piece's kind, to get past the parser."""
    own = pieces(text)
    for _ in range(random.choice((1, 1, 2, 3))):
        other, at = random.choice((text, random.choice(examples))), random.randrange(len(own) + 1)
        donors, start = pieces(other), random.randrange(len(pieces(other)))
        match random.randrange(8):
            case 0:
                del own[at : at + random.randint(1, 4)]
            case 1:
                own[at : at + random.randint(0, 1)] = [random.choice(SIGNS)]
            case 2:
                own[at : at + random.randint(0, 4)] = donors[start : start + random.randint(1, 8)]
            case 3:
                lines = re.split(r"(?<=[;\n])", "".join(own) + "\n")
                at = random.randrange(len(lines))
                lines[at : at + random.randint(0, 1)] = [random.choice(re.split(r"[;\n]", other)) + "\n"]
                own = pieces("".join(lines))
            case _ if words := [k for k, each in enumerate(own) if each.isalnum()]:
                own[random.choice(words)] = random.choice([each for each in (*donors, "0", "pi") if each.isalnum()])
    return "".join(own)


def text_of(path):
    return (ROOT / path).read_text("utf-8")


def files(pattern):
    return [path.read_text("utf-8") for path in sorted(ROOT.glob(pattern))]


@cache
def problems():
    lines = (line.partition("⟹")[0] for line in text_of("tests/model/notations.txt").splitlines()[::4])
    manual = (each for page in files("docs/*.md") for each in re.findall(r"^```sb\n(.*?)^```", page, re.S | re.M))
    marked = (problem for problem, *_ in (*answers(), *workings()))
    return [*dict.fromkeys((*(line for line in lines if line[:1] not in "!#"), *manual, *marked))]


@cache
def answers():
    found = []
    for section in re.split(r"^@ ", text_of("tests/grading/answers.txt"), flags=re.M)[1:]:
        problem, _, target = section.partition("\n")[0].partition(" @ ")
        found.append((problem, target or None, re.findall(r"^[-+?] (?:.*:  )?(.+)", section, re.M)))
    return found


@cache
def workings():
    sections = re.split(r"^=== ", text_of("tests/grading/workings.txt"), flags=re.M)[1:]
    return [(head.strip(), None, own) for each in sections for head, *own in [re.split(r"^---.*\n", each, flags=re.M)]]


@cache
def functions():
    sources = (text_of(f"tests/{name}.py") for name in ("model/test_python_function", "test_python_interface"))
    parts = (part for source in sources for part in ast.walk(ast.parse(source)))
    own = (each for each in parts if isinstance(each, ast.Lambda | ast.FunctionDef))
    return [ast.unparse(each) for each in own if not getattr(each, "name", "").startswith("test")]


def read_python(text):
    """The function is defined, and never called."""
    names = {}
    exec("import math, numpy as np; from math import *; from scipy import special, stats; HALF = 0.5", names)
    linecache.cache["<damaged>"] = (len(text), None, text.splitlines(keepends=True), "<damaged>")
    try:
        code = next(each for each in compile(text, "<damaged>", "exec").co_consts if hasattr(each, "co_code"))
    except (SyntaxError, ValueError, StopIteration):
        return "no Python"
    return read_function(type(text_of)(code, names))


def read_file(text):
    return read_problem(read_text(Upload("own.sb", text.encode())), ROOT / "derivations/probability")


def read_homework(text):
    beside = [Upload(path.name, path.read_bytes()) for path in ROOT.glob("examples/*/*.sb")]
    return read_assignment(Upload("own.toml", text.encode()), beside)


def marking(check, exercises, seed):
    """Seeds that are close share a problem, which is derived once."""
    problem, target, texts = exercises[seed // 20 * 7 % len(exercises)]

    def read(text):
        verdict = check(derived(problem), text, target)
        assert verdict.feedback
        return verdict.status

    return texts, read


@cache
def reader(kind):
    """Its examples, and what reads one."""
    return {
        "problem": (problems(), read_problem),
        "file": (files("derivations/*/*.sb") + files("examples/*/*.sb"), read_file),
        "assignment": (files("examples/*/*.toml"), read_homework),
        "decisions": ([DECISIONS], lambda text: read_decisions(Upload("own.csv", text.encode()))),
        "network": (files("derivations/*/*.bif"), lambda text: load_bif(Upload("own.bif", text.encode()))),
        "function": (functions(), read_python),
    }[kind]


def drawn(kind, seed):
    marked = {"answer": (symbayes.check, answers()), "working": (symbayes.check_working, workings())}
    examples, read = marking(*marked[kind], seed) if kind in marked else reader(kind)
    random = Random(seed)
    return damaged(random.choice(examples), examples, random), read


def tried(text, read):
    try:
        return found if isinstance(found := within(PATIENCE, partial(read, text)), str) else "read"
    except symbayes.SymbayesError as error:
        assert str(error)
        return "refused"


COUNTS = {"problem": 1500, "file": 200, "answer": 200, "working": 100, "assignment": 20}
COUNTS |= {"decisions": 200, "network": 200, "function": 300}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("kind", COUNTS)
def test_damaged_text_is_read_or_refused(kind):
    outcomes = Counter(tried(*drawn(kind, seed)) for seed in range(COUNTS[kind]))
    assert len(outcomes) > 1, outcomes


OTHER_KINDS = {
    "X ~ Normal(50, sd=6); find P(X > 58)": ["1 - Φ(1.33) = 1 - 0.9082 ≈ 9.18 e-2", "0.0(9) (9%)"],
    "x[i] ~ Uniform(0, t); find Likelihood(t)": ["L(t) ∝ 1/t^n 1(t ≥ X(n))", "t^-n if t > max(x) else 0"],
    "X ~ Poisson(3); find P(X >= 2)": ["P(X ∝ 0) = e^-3 = 0.0498", "1 - 4e^-3 = 0.8 x 1 / 2*0.5"],
    "x[i] ~ Poisson(r); find Sufficient(r)": ["(floor(sum(x)), sum(xi - xbar)^2)", "2 x ln Σx/n"],
    "x[i] ~ Poisson(r); r ~ Gamma(a, rate=b); find Posterior(r)": ["Gamma(a + Σx, b + n)", "∝ r^(a+Σx-1) e^-(b+n)r"],
    "x[i] ~ Bernoulli(p); find WaldInterval(p, 95%)": ["xbar ± 1.96 sqrt(xbar(1 - xbar)/n)", "[0.4, 0.93]"],
    "x[i] ~ Exponential(r); find Asymptotic(hat(r))": ["N(r, r^2/n)"],
    "x[i] ~ Poisson(r); estimate r": ["L = e^(-nr) r^Σx", "-l(r) ∝ nr - Σx ln r ≤ 1", "r̂ = floor(x̄) = 0.50"],
}


@pytest.mark.parametrize("problem", OTHER_KINDS)
def test_every_kind_of_result(problem):
    for random in map(Random, range(20)):
        text = damaged(random.choice(OTHER_KINDS[problem]), OTHER_KINDS[problem], random)
        assert symbayes.check(derived(problem), text).feedback
        assert symbayes.check_working(derived(problem), [text]).feedback


@pytest.mark.parametrize(
    ("module", "part", "check"), [(shorthands, "claim_in", symbayes.check), (working, "judge", symbayes.check_working)]
)
def test_a_fault_of_the_checker_fails_a_test_but_never_stops_a_class(module, part, check, monkeypatch):
    monkeypatch.setattr(module, part, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        check("x[i] ~ Poisson(r)", "r = xbar")
    monkeypatch.delenv("SYMBAYES_DEBUG")
    assert check("x[i] ~ Poisson(r)", "r = xbar").status == "undecided"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x[i] ~ Bernoulli(p); data pi = 1", "meaning of its own"),
        ("x[i] ~ Poisson(r)\ndata n = 2\ndata q = 1", "line 3: data are given for q"),
        ("x[i] ~ Poisson(r)\ndata x = [1, r]\ndata n = 2", "line 2: The data must be numbers"),
        ("Y0 ~ Normal(0, 1); find E[Y40];" + "".join(f"Y{k + 1} = Y{k}*(1 - Y{k});" for k in range(40)), "too long"),
        ("X ~ pmf({" + ", ".join(f"{k}: 1/2000" for k in range(2000)) + "}); find E[X]", "too deep"),
        ("x[i] ~ Normal(mu, 1) " + "weighted by w[i] " * 2000, "once"),
        ("find E[X] " + "“a " * 20_000, "line 1"),
    ],
    ids=range(7),
)
def test_awkward_problems_are_refused(text, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        within(PATIENCE, partial(read_problem, text))


def test_reading_is_on_the_clock(monkeypatch):
    monkeypatch.setattr(symbayes.LIMITS, "seconds", 0.1)
    with pytest.raises(symbayes.LimitError, match="too long to read"):
        read_problem(f"assume {', '.join(f'X{k}' for k in range(300))} uncorrelated; find Var(X1)")


def test_long_chains_and_constants_in_any_place_are_read():
    laws = "".join(f"x{k + 2} ~ Normal(x{k + 1} + x{k}, I);" for k in range(40))
    assert len(read_problem(f"assume x0, x1 in R^d; {laws} find E[x9]").matrices.laws) == 40
    assert read_problem("assume x in R^d; z ~ Normal(pi*x, I); estimate x").matrices.shapes["z"].is_vector
    chain = "".join(f"Y{k + 1} = Y{k} + 1;" for k in range(100))
    assert symbayes.derive(f"Y0 ~ Normal(0, 1); {chain} find E[Y100]")[0].value == 100
    facts = "X in {1, 2, 3}; P(A | X > m) = 1/2; P(B | X > m) = 1/3; find P(A, B | X > m)"
    assert str(symbayes.derive(f"m = 2; assume A, B independent given X > m; {facts}")[0].value) == "1/6"


def test_a_number_is_no_event():
    assert symbayes.derive("U ~ Uniform(0, 1); Y = -log(U); find P(Y)")[0].status == "unsolved"
    assert symbayes.check_working("U ~ Uniform(0, 1); Y = -log(U); find Law(Y)", ["! Y ~ Exponential(2)"]).feedback


@pytest.mark.parametrize("body", ["len(pi)*w", "np.sum(pi @ w)"])
def test_a_constant_is_no_sample(body):
    with pytest.raises(symbayes.SymbayesError, match="cannot read"):
        read_python(f"lambda w: {body}")


if __name__ == "__main__":
    os.environ["SYMBAYES_DEBUG"] = "1"
    outcomes = Counter()
    for seed in range(*map(int, sys.argv[2:])):
        text, read = drawn(sys.argv[1], seed)
        try:
            outcomes[tried(text, read)] += 1
        except Exception as fault:
            outcomes["fault"] += 1
            place = traceback.extract_tb(fault.__traceback__)[-1]
            print(f"{Path(place.filename).name}:{place.lineno}", repr(fault), seed, repr(text), sep="\t", flush=True)
    print(dict(outcomes))
