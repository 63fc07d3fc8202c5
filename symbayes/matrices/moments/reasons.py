"""What a reader is told of one move of the expectation."""

from collections.abc import Sequence

from symbayes.model.matrices.laws import MatrixLaw
from symbayes.syntax.matrices import transpose
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Name, Node, Operator, call, equal


def rule_for(sides: Sequence[Node], degree: int, law: MatrixLaw | None) -> Prose:
    """For the mean of one side or the covariance of two, with at most `degree` random factors in a product."""
    a, b, x = Name("A"), Name("B"), Name("v")
    apart = " Different elements are independent, so only those with the same index have a covariance."
    apart *= bool(law and law.span and degree > 1)
    if degree <= 1:
        return say("The mean is linear.")
    if degree > 2:
        if law and law.family == "Wishart":
            return say("A Wishart matrix is a sum of outer products of normal vectors, so use Isserlis's theorem.")
        if law and law.family == "Normal":
            return say("By Isserlis's theorem, add up the ways to pair normal factors." + apart)
        return say("The mean of a product adds up the ways to group its factors into cumulants." + apart)
    if sides[1:]:
        rule = equal(Operator("Cov", (a * x, b * Name("u"))), a * Operator("Cov", (x, Name("u"))) * transpose(b))
        words = "A covariance is the mean of a product of deviations. That of {} is {}, and constants come out. So {}."
        return say(words + apart, a * x, a * (x - Operator("E", (x,))), rule)
    m, e = Name("m"), Name("e")
    rotated = equal(transpose(e) * a * e, call("tr", a * e * transpose(e)))
    words = (
        "Write a random vector as its mean plus a deviation, {}. Terms with one {} have mean 0, and {} is the "
        "covariance. In a quadratic form, use {} first."
    )
    return say(words + apart, m + e, e, Operator("E", (e * transpose(e),)), rotated)
