"""MathML is well formed, and has the letters and digits of the same formula in LaTeX or Unicode."""

import inspect
import re
import unicodedata
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symbayes
from symbayes.syntax import tree
from symbayes.syntax.printing import unicode
from symbayes.syntax.printing.mathml import MathMLPrinter, mathml, mathml_links
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Add, Div, Group, Mul, Name, Neg, Pow, Text, call, equal, node

TOKENS = {"mi", "mn", "mo", "mtext"}
CHILDREN = {"mfrac": 2, "msub": 2, "msup": 2, "mover": 2, "munder": 2, "msubsup": 3, "munderover": 3, "mspace": 0}
A, X = call("bold", Name("A")), call("bold", Name("mu"))


def parsed(markup):
    root = ElementTree.fromstring(markup)
    for element in root.iter():
        assert element.tag in {*TOKENS, *CHILDREN, "math", "mrow", "msqrt", "mtable", "mtr", "mtd"}
        assert len(element) == CHILDREN.get(element.tag, 0 if element.tag in TOKENS else len(element))
        assert not element.tail and bool(element.text) == (element.tag in TOKENS)
    return root


def characters(text):
    return sorted(re.findall(r"[^\W_]", unicodedata.normalize("NFKC", text)))


LEAVES = st.sampled_from([Name("a"), Name("theta"), Name("mu0"), Name("S_xx"), Name("Rain"), node(12), A])
FORMULAS = st.recursive(
    LEAVES,
    lambda parts: st.one_of(
        *(st.lists(parts, min_size=2, max_size=3).map(tuple).map(kind) for kind in (Add, Mul)),
        *(st.builds(kind, parts, parts) for kind in (Div, Pow)),
        st.builds(Neg, parts),
        st.builds(call, st.sampled_from(["log", "sqrt", "abs", "factorial", "norm", "inv", "sin"]), parts),
    ),
    max_leaves=8,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(FORMULAS, FORMULAS)
def test_nothing_is_lost_whole_or_in_pieces(left, right):
    formula = equal(left, right)
    assert characters("".join(parsed(mathml(formula)).itertext())) == characters(unicode(formula))
    for is_continued, shown in ((False, formula), (True, right)):
        pieces = [parsed(piece) for link in mathml_links(formula, is_continued=is_continued) for piece in link]
        assert characters("".join(text for each in pieces for text in each.itertext())) == characters(unicode(shown))


def test_every_node_has_a_method():
    kinds = {kind for kind in vars(tree).values() if isinstance(kind, type) and issubclass(kind, tree.Node)}
    assert {kind for kind in kinds if not hasattr(MathMLPrinter, f"on_{kind.__name__.lower()}")} == {
        tree.Node,
        tree.Leaf,
    }


def test_nothing_that_a_notation_must_supply_is_left_open():
    methods = inspect.getmembers(MathMLPrinter, inspect.isfunction)
    assert [name for name, method in methods if "NotImplementedError" in inspect.getsource(method)] == []


@pytest.mark.parametrize(
    ("formula", "tag", "text"),
    [
        (read("sum(k^2 for k in 1..m)"), "munderover", "∑k=1m"),
        (read("integral(x for x in 0..1)"), "msubsup", "∫01"),
        (read("x[i]^2"), "msubsup", "xi2"),
        (read("a if x < 0 else b"), "mtable", "a,if\xa0x<0b,otherwise"),
        (read("binomial(n, k)"), "mfrac", "nk"),
        (read("P(not A)"), "msup", "Ac"),
        (call("transpose", call("inv", A)), "msup", "𝐀−⊤"),
        (call("Gradient", Name("f"), X), "msub", "∇𝝁"),
        (call("grid", Group("[]", (A, X)), Group("[]", (X, A))), "mtable", "𝐀𝝁𝝁𝐀"),
        (call("quantile", call("ChiSquared", Name("n")), read("0.95")), "msubsup", "χn,0.052"),
        (call("identity", Name("d")), "math", "𝐈"),
        (call("reals", Name("n"), Name("d")), "msup", "ℝn×d"),
        (Text("</mtext><b>&"), "mtext", "</mtext><b>&"),
    ],
)
def test_layout(formula, tag, text):
    assert "".join(next(parsed(mathml(formula)).iter(tag)).itertext()) == text


@pytest.mark.parametrize(
    "problem",
    [
        "x[i] ~ Uniform(0, theta); estimate theta; find Limit(n*(theta - max(x)))",
        "y[i] ~ Normal(mu[g[i]], 1); assume g[i] in 1..K; estimate mu[k]",
        "assume x[i] in R^d; x[i] ~ Normal(mu, Sigma); estimate mu, Sigma",
        "prove I(X; Y) = H(X) - H(X | Y); prove P(A or B) <= P(A) + P(B)",
    ],
)
def test_every_formula_of_a_document(problem):
    formulas = re.findall("<math.*?</math>", symbayes.derive(problem).html(detail="full"))
    assert len(list(map(parsed, formulas))) > 20
