"""A user's sampling density must integrate to 1: a missing constant with the unknown in it changes the estimate."""

from itertools import islice
from typing import TYPE_CHECKING

from symbayes.errors import SymbayesError
from symbayes.model.families.law import Law
from symbayes.model.model import Model
from symbayes.syntax.tree import Node, relation

if TYPE_CHECKING:
    from symbayes.estimation.total_mass import OneObservation

_POINTS = 4  # a formula may be a density on only part of the range stated, so one failure is not enough


def check_normalised(model: Model) -> None:
    """Refuses a density or mass function whose total is clearly not 1 at each of a few values of its parameters."""
    for law in model.observations:
        if law.written.name in ("density", "pmf") and len(law.variables) == 1:
            one = _one(law, model)
            failures = []
            for env in islice(one.worlds(), _POINTS):
                if (total := one.wrong_total(env)) is None:
                    break
                failures.append((total, env))
            else:
                if failures:
                    raise SymbayesError(one.complaint(*min(failures, key=lambda each: each[0].startswith("more"))))


def only_if_positive(law: Law, parameter: Node, model: Model) -> bool:
    """Whether the total is clearly not 1 wherever the parameter is tried below 0, though it is somewhere above."""
    one = _one(law, model)
    below, above = (islice(one.worlds([relation(parameter, op, 0)]), 2) for op in "<>")
    totals = [one.wrong_total(env) for env in below]
    return bool(totals) and None not in totals and any(one.wrong_total(env) is None for env in above)


def _one(law: Law, model: Model) -> "OneObservation":
    from symbayes.estimation.total_mass import OneObservation  # late: most models have no density of the user's own

    return OneObservation(law, model)
