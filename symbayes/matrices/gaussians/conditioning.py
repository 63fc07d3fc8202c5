"""The normal law of the variables in some formulas, given what stands after a bar."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.matrices.gaussians.densities import Density, normal
from symbayes.matrices.gaussians.filtering import Filter
from symbayes.matrices.gaussians.given import Given, is_random, unseen
from symbayes.matrices.gaussians.joint import Joint, symmetric
from symbayes.matrices.gaussians.network import Network, bearing_on, require_normal, unseen_sums
from symbayes.matrices.gaussians.working import Working
from symbayes.matrices.moments import Moments
from symbayes.model.matrices.laws import MatrixLaw
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Indexed, Name, Node, Operator, Reduction, has_law
from symbayes.syntax.walk import mentions, names, rewrite, walk, without_aliases, without_indices


@dataclass(frozen=True, slots=True)
class Conditional:
    """`formulas` are those that were asked about, in the variables of `joint`."""

    work: Working
    joint: Joint
    formulas: tuple[Node, ...]


def conditional(context: Context, formulas: Sequence[Node], given: Given) -> Conditional:
    """It is derived for the first question that needs it, and recalled for the rest."""
    everything = (*formulas, *dict(given.functions))
    laws = bearing_on(context, given, unseen(context, given, *everything, *given.elements))
    if unseen_sums(context, given, *everything):
        return _of_statistics(_working(context, given), formulas, given, laws)
    network = Network(work := _working(context, given), given, laws)
    wanted = tuple(network.variables_in(*formulas))
    done = context.notebook.once(Conditional, dict[object, Conditional])
    if (key := (frozenset(wanted), frozenset(given.whole), given.elements, given.functions)) in done:
        work, joint = done[key].work.copy(), done[key].joint
        work.steps = [replace(each, reason=say("As found above.")) for each in work.steps[-1:]]
    else:
        joint = _filtered(network, wanted).joint.marginal(wanted)
        done[key] = Conditional(work.copy(), joint, wanted)
    return Conditional(work, joint if {*formulas} <= {*wanted} else joint.shortened(work), tuple(formulas))


def evidence(context: Context, given: Given, laws: Sequence[MatrixLaw]) -> tuple[Working, Density]:
    """The density of what is given, so far as these laws are of it, with what is unseen integrated out."""
    if unseen_sums(context, given, *dict(given.functions)):
        raise unsolved("symbayes has no method for the density of {} here.", given.functions[0][0])
    network = Network(_working(context, given), given, laws)
    return network.work, _filtered(network, (), wants_evidence=True).evidence


def _working(context: Context, given: Given) -> Working:
    own = (each for name in context.model.random for each in (name, f"{name}_new") if is_random(context, each))
    return Working(context, {*own} - {*given.whole})


def _filtered(network: Network, wanted: Sequence[Node], wants_evidence: bool = False) -> Filter:
    given = network.given
    network.variables_in(*given.elements)
    needed = [*wanted, *network.variables_in(*dict(given.functions))]
    laws, observed = network.laws(needed)
    found = Filter(network.work, network.constants, wants_evidence)
    found.run(laws, observed, [each for each in needed if each not in observed])
    for formula, value in given.functions:
        found.observe(formula, value)
    return found


def _of_statistics(work: Working, formulas: Sequence[Node], given: Given, laws: Sequence[MatrixLaw]) -> Conditional:
    """Sums over an unseen sample are jointly normal with the rest if all is affine, and the moments then say how."""
    context = work.context
    require_normal(work, given, laws)
    seen = [each for law in laws for each in law.variables if names(each)[0] in given.whole]
    for sample in (Name(each.base) for each in seen if isinstance(each, Indexed)):
        raise unsolved("symbayes cannot take all of {} as given beside a sum over an unseen sample.", sample)
    observed = [*((each, each) for each in (*seen, *given.elements)), *given.functions]
    parts = [*dict.fromkeys((*formulas, *dict(observed)))]
    fixed = [name for name in given.whole if Name(name) not in seen]
    for each in (*parts, *(part for law in laws for part in _means(law))):
        _require_affine(work, each, Given(whole=tuple(fixed)))
    moments, constants = Moments(context, fixed), tuple(Name(each) for each in fixed if is_random(context, each))
    labels: dict[Node, Node] = {work.label(each): each for each in parts}

    def worked(name: str, *own: Node) -> Node:
        found, steps = moments.worked(Operator(name, tuple(labels[each] for each in dict.fromkeys(own))))
        work.steps += steps * (not constants) if not observed else steps[-1:] * (not constants)
        return found

    means = {each: worked("E", each) for each in labels}
    own = Filter(work, ())
    own.seen = constants
    own.joint = Joint(means, symmetric(work, [*labels], lambda u, v: worked("Cov", u, v)), pinned=frozenset(labels))
    for label in labels:
        law = normal(work.algebra, *own.joint.marginal((label,)).only[1:])
        work.step(say("An affine function of jointly normal variables is normal."), has_law(label, constants, law))
    by_formula = {each: label for label, each in labels.items()}
    for formula, value in observed:
        if formula in formulas:
            raise unsolved("{} is given, so nothing is left to chance.", formula)
        own.observe(by_formula[formula], value)
    return Conditional(work, own.joint, tuple(by_formula[each] for each in formulas))


def _means(law: MatrixLaw) -> list[Node]:
    mean = law.parameters["mean"]
    return [*mean.children()] if law.variables[1:] and not mentions(mean, law.names) else [mean]


def _require_affine(work: Working, formula: Node, given: Given) -> None:
    """A sum is affine if its terms are. Each gets a weight of its own, so that no two sums cancel."""

    def term(part: Node) -> Node:
        if isinstance(part, Reduction) and unseen(work.context, given, part):
            if part.op not in ("sum", "mean"):
                raise unsolved("{} is not affine, so no normal law follows.", part)
            return work.label(Name("weight")) * part.body
        return part

    opened = rewrite(without_aliases(formula), term)
    parts = dict.fromkeys(part for part in walk(opened) if isinstance(part, Name | Indexed))
    if not work.is_affine(opened, [each for each in parts if unseen(work.context, given, without_indices(each))]):
        raise unsolved("{} is not affine in what is unseen, so no normal law follows.", formula)
