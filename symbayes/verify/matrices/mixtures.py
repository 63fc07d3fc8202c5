"""What EM maximises, from its definition: the mean of the complete-data log-likelihood, at fixed responsibilities."""

from dataclasses import replace
from fractions import Fraction

from symbayes.model.matrices.model import MatrixModel
from symbayes.syntax.evaluation import MP, Environment, Unevaluable, Value, real
from symbayes.syntax.evaluation.matrices import points, value
from symbayes.syntax.tree import Name, Node, Reduction, add, element
from symbayes.syntax.walk import mentions, names, substitute


class Responsibilities:
    """They are held in an environment under the name `weight`, so they stay as they are while the unknowns move."""

    def __init__(self, model: MatrixModel, weight: str) -> None:
        self.weight, (label, *others) = weight, sorted(model.hidden)
        law = model.law_of(label)
        if others or law is None or law.span is None or label not in model.labels:
            raise Unevaluable("a hidden variable that is not one label")
        self.rows, self.classes = law.span, replace(model.labels[label], index="class")
        own = [each for each in model.laws if label in names(each.variable, each.written)]
        self.joint = substitute(add(each.log_density for each in own), {law.variable: Name(self.classes.index)})
        self.rest = add(
            each.total_log_density for each in model.laws if not mentions(each.variable + each.written, [label])
        )

    @property
    def objective(self) -> Node:
        share = element(self.weight, Name(self.rows.index), Name(self.classes.index))
        return Reduction("sum", Reduction("sum", share * self.joint, self.classes), self.rows) + self.rest

    def held(self, env: Environment) -> Environment:
        """By Bayes' rule."""
        table: dict[int, dict[int, Value]] = {}
        for row in points(self.rows, env):
            places = {
                k: {self.rows.index: Fraction(row), self.classes.index: Fraction(k)} for k in points(self.classes, env)
            }
            joint = {k: MP.exp(real(value(self.joint, env.given(place)))) for k, place in places.items()}
            table[row] = {k: each / MP.fsum(joint.values()) for k, each in joint.items()}
        return env.given({self.weight: table})
