"""Counterexamples to claims about continuous variables, from real densities."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from symbayes.proofs.counterexamples import Refuter, Violation
from symbayes.proofs.matching import contains, subtrees
from symbayes.proofs.model_finder.density_models import DensityModel
from symbayes.proofs.rewriting import Rewriter
from symbayes.syntax.chances import clauses
from symbayes.syntax.evaluation import Environment, Undefined, Unevaluable, value
from symbayes.syntax.evaluation.evaluator import switches
from symbayes.syntax.tree import Choice, Node, Rel


def density_violation(models: Iterable[tuple[DensityModel, Environment]], rewriter: Rewriter) -> Violation | None:
    """The rules first write the density of a formula through those of its variables, which a model gives."""
    context = rewriter.context
    links = [link for link in clauses([context.claim]) if isinstance(link, Rel)]
    used = context.problem.symbols.random_in(context.claim, *context.chance_facts)
    for model, env in models:
        for link in links if model.components[0].keys() >= {*used} else ():
            closed = next(_grounded((link, link.map(rewriter.normal)), model), None)
            if closed and not _is_at_a_jump(link, closed, env) and (found := Refuter(closed, context).violation(env)):
                return found._replace(link=link, densities=tuple(model.described(used)))
    return None


def _grounded(forms: Iterable[Node], model: DensityModel) -> Iterator[Node]:
    for form in forms:
        with suppress(Unevaluable):
            yield model.grounded(form)


def _is_at_a_jump(link: Node, closed: Node, env: Environment) -> bool:
    """A density may be given any value there, so it refutes nothing."""
    for condition in (each.condition for each in subtrees(Choice, closed) if contains(link, "pdf")):
        for gap in switches(condition):
            with suppress(Undefined):
                if not value(gap, env):
                    return True
    return False
