"""A function of the data, with one statistic held at a point."""

from dataclasses import dataclass

from symbayes.algebra.bridge import Expr
from symbayes.algebra.signs import Fact
from symbayes.derivation.step import Step
from symbayes.inference.study import names_in
from symbayes.model.families.law import Law
from symbayes.syntax.walk import names

NO_JOINT_LAW = "symbayes cannot find the joint law of its statistics"


@dataclass(frozen=True, slots=True)
class Held:
    body: Expr  # in the point, and in whatever is still random
    law: Law  # of the point
    steps: tuple[Step, ...]
    needs: tuple[Fact, ...] = ()
    others: Law | None = None  # of the rest of the sample, where holding the statistic changes it


def holds_sample(expr: Expr, law: Law) -> bool:
    return names(law.variable)[0] in names_in(expr)
