"""Text in the notations of books and lecture notes is read as meant, or stops."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import symbayes
from symbayes.algebra.bridge import Opaque, symbol, to_sympy
from symbayes.errors import TextError
from symbayes.model.families.catalogue import FAMILIES
from symbayes.model.families.construction import build_law
from symbayes.model.naming import scope_of
from symbayes.model.splitting import pieces_of
from symbayes.model.statements import Reading
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import read
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.tree import Call, Keyword, Name, node

READ, *STOPPED = Path(__file__).with_name("notations.txt").read_text(encoding="utf-8").split("\n\n! ")
READINGS = [line.split("  ⟹  ") for line in READ.splitlines() if line and not line.startswith("#")]


def reading_of(text):
    """Each statement's kind and formulas, with the names settled."""
    reading = Reading()
    for piece in pieces_of(text):
        reading.add(text, *piece.formal)
    resolve = Resolver(scope_of(reading.statements, reading.asides, text), text)

    def formulas(nodes):
        listed = (part.body if getattr(part, "op", "") == "list" else part for part in nodes)
        return ", ".join(plain(resolve(part)) for part in listed)

    statements = ((each.kind, formulas(each.nodes), formulas(each.given)) for each in reading.statements)
    return "; ".join(f"{kind} {nodes}{given and ' | '}{given}".strip() for kind, nodes, given in statements)


@pytest.mark.parametrize(("typed", "meant"), READINGS)
def test_text_is_read_as_meant(typed, meant):
    assert reading_of(typed) == meant


@pytest.mark.parametrize("section", STOPPED, ids=lambda section: section.partition("\n")[0])
def test_text_stops_at_its_place(section):
    message, *texts = section.splitlines()
    for text in texts:
        with pytest.raises(TextError) as error:
            symbayes.derive(text)
        assert message in error.value.cause, text


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("x[i] ~ Exp(r); find 2*det(hat(r))", "det"),
        ("X ~ Exp(r); find P(X > 2 hours)", "hours"),
        ("X ~ Binomial(n, p); prove E[X] = np", "np"),
        ("x[i] ~ Exp(r); assume mean(x) -> 1/r", "->"),
        ("K ~ Binomial(9, p); find 1 - P_0(K > 5)", "P_0"),
    ],
)
def test_the_caret_is_under_the_word(text, word):
    with pytest.raises(TextError) as error:
        symbayes.derive(text)
    assert error.value.position == text.rindex(word)


@settings(max_examples=60, derandomize=True)
@given(
    word=st.from_regex(r"[bcjkqvwz][aeiou][bcjkqvwz]{1,3}", fullmatch=True),
    template=st.sampled_from(
        [
            "X ~ Exp(r); find {} E[X]",
            "X ~ Exp(r); find E[X] {}",
            "X ~ Exp(r); find {}(X + 1)",
            "X ~ Exp(r); find {}[X]",
            "X ~ Exp(r); find P(X > 2 {})",
            "X ~ Exp(r); {} r > 1; find E[X]",
            "X ~ Exp(r {}); find E[X]",
            "prove P(A {} B) <= 1",
        ]
    ),
)
def test_an_unknown_word_is_never_a_factor(word, template):
    with pytest.raises(TextError, match=word):
        symbayes.derive(template.format(word))


@pytest.mark.parametrize(
    ("text", "data", "expected"),
    [
        (r"P(A) = 1/2; P(A, B) = 1/10; find P(A \ B)", {}, 0.4),
        ("A ∩ B = ∅; P(A) = 0.2; P(B) = 0.3; find P(A U B)", {}, 0.5),
        ("X ~ Uniform{1, 6}; find P(X = 3)", {}, 1 / 6),
        ("X ~ Exp(2); find F_X(1)", {}, stats.expon(scale=1 / 2).cdf(1)),
        ("X ~ Beta(a, b); find mean(X)", {"a": 2, "b": 3}, 0.4),
        ("X ~ LogNormal(mean=10, var=4); find E[X^2]", {}, 104),
        ("X ~ LogNormal(mean=10, sd=4); find Var X", {}, 16),
        ("N ~ DU(1, 3); Y | N = m ~ Binomial(m, 1/2); find E[Y]", {}, 1),
        ("likelihood e^(-n λ) λ^Σx_i / Πx_i!; estimate λ", {"x": [3, 1, 4]}, 8 / 3),
        (r"loglikelihood -\sum_{i=1}^m (y^{(i)} - w x^{(i)})^2; estimate w", {"x": [1, 2], "y": [2, 3]}, 8 / 5),
        ("find d/dp (-y log(p) - (1 - y) log(1 - p))", {"p": 0.25, "y": 1}, -4),
    ],
)
def test_answers_are_to_the_question_typed(text, data, expected):
    (number,) = symbayes.derive(text).evaluate(data).values()
    assert number == pytest.approx(expected)


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("prove (d/da) sigmoid(a) = sigmoid(a)*(1 - sigmoid(a))", "proved"),
        ("prove (d/da) sigmoid(a) = sigmoid(a)*(1 + sigmoid(a))", "refuted"),
        (r"prove \frac{\partial}{\partial \sigma^2} \log \sigma^2 = 1/\sigma^2", "proved"),
        ("prove d/dm sum((x[i] - m)^2) = -2 sum(x[i] - m)", "proved"),
        ("y = x^2; z = y^3; prove dz/dx = 6 x^5", "proved"),
        ("prove d/dx |x| = 1", "refuted"),
        ("prove Var X = E X^2 - (E X)^2", "proved"),
        ("prove P(A U B) <= P(A)", "refuted"),
        ("prove (A ∪ B)^c = A^c ∩ B^c", "proved"),
        ("prove A ∪ B ⊂ A", "refuted"),
        ("X ~ Poisson(1); prove P(X = 0) = 1/e", "proved"),
    ],
)
def test_claims(claim, status):
    (result,) = symbayes.derive(claim)
    assert result.status == status


def test_a_derivative_is_a_step_of_its_own():
    assert "Differentiate" in str(symbayes.derive("prove d/dx tanh(x) = 1 - tanh(x)^2"))


SMOOTH = st.recursive(
    st.sampled_from(["x", "a", "2"]),
    lambda parts: st.builds(
        str.format,
        st.sampled_from(["({} + {})", "({}*{})", "{}/(1 + ({})^2)", "sin({})*{}", "sigmoid({} - {})", "Phi({})*{}"]),
        parts,
        parts,
    ),
    max_leaves=5,
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(SMOOTH)
def test_derivatives_agree_with_differences(formula):
    slope = to_sympy(read(f"diff({formula}, x)")).subs({symbol("x"): 0.7, symbol("a"): 1.3})
    above, below = (value(read(formula), Environment({"x": 0.7 + step, "a": 1.3})) for step in (1e-5, -1e-5))
    assert float(slope) == pytest.approx(float(above - below) / 2e-5, rel=1e-5, abs=1e-8)


@pytest.mark.parametrize("formula", ["E[X]", "p*P(A)", "hat(mu)", "abs(p)", "sum(k for k in 1..p)", "x[p]"])
def test_a_derivative_of_what_may_move_unseen_is_not_worked_out(formula):
    slope = to_sympy(read(f"diff({formula}, p)"))
    assert isinstance(slope, Opaque)
    assert slope != sympy.S.Zero


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if not family.discrete])
@pytest.mark.parametrize("keyword", ["mean", "sd", "std", "var", "variance"])
def test_a_keyword_that_names_a_moment_sets_that_moment(name, keyword):
    """Every way to put the keyword in a slot's place either stops, or gives a law with that moment."""
    points = np.concatenate([np.linspace(-40, -1e-9, 1501), np.geomspace(1e-9, 80, 3001)])
    for form in FAMILIES[name].forms:
        for slot in form.slots:
            args = tuple(Keyword(keyword if each == slot else each, node(2 + (each != slot))) for each in form.slots)
            # As the manual says, the spread of these two is that of the normal law beneath.
            if name in ("LogNormal", "HalfNormal") and keyword != "mean":
                continue
            with suppress(symbayes.SymbayesError):
                law = build_law(Call(name, args), (Name("x"),))
                density = sympy.lambdify(symbol("x"), to_sympy(law.density), "scipy")
                x = points[points > 0] if law.support else points
                mean = np.trapezoid(x * density(x), x)
                variance = np.trapezoid((x - mean) ** 2 * density(x), x)
                moment = mean if keyword == "mean" else variance if keyword[0] == "v" else variance**0.5
                assert moment == pytest.approx(2, rel=0.02), plain(law.written)
