"""When the masses of a finite distribution may stand in for densities."""

from symbayes.proofs.matching import contains, subtrees
from symbayes.proofs.theory import Theory
from symbayes.syntax.chances import clauses
from symbayes.syntax.evaluation.evaluator import switches
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.tree import ONE, Indexed, Name, Node, Operator, Reduction, Rel, Values
from symbayes.syntax.walk import mentions


def has_finite_stand_in(theory: Theory) -> bool:
    """Whether a finite counterexample refutes the claim, with each mass spread over a set of length 1 about its value.

    That fails for the density of a formula, which has a Jacobian, and where `P` or `E` would see the values move.
    In an inequality they may stand only as the points at which a density is taken.
    """
    roots = (theory.claim, *theory.chance_facts)
    if theory.stated_continuous:
        return False
    if not any(contains(root, "pdf") for root in roots) or theory.discrete >= theory.variables > frozenset():
        integrals = (each for each in subtrees(Reduction, *roots) if each.op == "integral")
        return all(_has_plain_steps(each) for each in integrals if theory.is_about_chance(each))
    is_equation = isinstance(theory.claim, Rel) and set(theory.claim.ops) == {"="}
    moving = {*theory.variables, *(each.index for each in subtrees(Values, *roots))}

    def is_plain(event: Node) -> bool:
        """Not about a variable, or a comparison of one with a constant or with the letter of an integral."""
        if isinstance(event, Rel) and mentions(event, theory.variables):
            variable, point = event.terms if theory.is_random(event.terms[0]) else event.terms[::-1]
            is_point = not theory.is_random(point) and (isinstance(point, Name) or not mentions(point, moving))
            return isinstance(variable, Name | Indexed) and is_point and (is_equation or event.ops == ("=",))
        return isinstance(event, Name | Indexed) or not mentions(event, theory.variables)

    def is_safe(part: Node) -> bool:
        match part:
            case Operator(name):
                return all(map(is_plain, clauses(part.children()))) if name == "pdf" else not mentions(part, moving)
            case Reduction(op, body, span):
                return op == "integral" and isinstance(span, Values) and is_safe(body)
            case Rel(_, ops) if theory.is_random(part) and not contains(part, "pdf"):
                return is_equation and all(op[0] in "<>" for op in ops)
            case Name(name) | Indexed(name):
                return is_equation or name not in moving
        return all(map(is_safe, part.children()))

    return all(map(is_safe, roots))


def _has_plain_steps(over: Reduction) -> bool:
    """Whether each comparison is linear in the letter of an integral, so that the jumps of its terms can be found."""
    index = Name(over.span.index)
    gaps = (linear_terms(gap, lambda part: mentions(part, [index.id])) for gap in switches(over.body))
    is_linear = all(core in (ONE, index) for terms in gaps for _, core in terms)
    return is_linear and not isinstance(over.span, Values) and not contains(over, "pdf")
