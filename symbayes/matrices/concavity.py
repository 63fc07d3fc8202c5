"""An estimate with no closed form: the objective's Hessian, the proof that it is concave, and Newton's update."""

from collections.abc import Mapping

from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.algebra.matrices.differentials import Differentials, differential
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Search
from symbayes.derivation.step import Step
from symbayes.matrices.context import Context
from symbayes.matrices.gradients import hessian, jacobian
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Alias, Group, Name, Node, add, call, relation
from symbayes.syntax.walk import substitute


def newton(
    context: Context, algebra: MatrixAlgebra, label: Alias, slopes: Mapping[Node, Node], sign: int
) -> tuple[Search, list[Step]]:
    """`label` stands for `sign` times what is maximised, and `slopes` are its gradients."""
    unknowns, steps = tuple(slopes), list[Step]()
    curvature: Node | None = None
    curved, extreme = ("concave", "maximum") if sign > 0 else ("convex", "minimum")
    if not any(algebra.shapes.of(each).is_matrix for each in unknowns):
        if unknowns[1:]:
            rows = [
                tuple(algebra.tidy(jacobian(algebra, slope, each)[0]) for each in unknowns) for slope in slopes.values()
            ]
            curvature = Group("[]", tuple(Group("[]", row) for row in rows))
            steps.append(
                Step(
                    say(
                        "Differentiating each gradient in {} gives the blocks of the Hessian, {}.",
                        listed(unknowns),
                        curvature,
                    )
                )
            )
        else:
            curvature, steps = hessian(algebra, slopes[unknowns[0]], unknowns[0], label)
    upward = curvature and (algebra.kept(-curvature) if sign > 0 and not unknowns[1:] else curvature)
    if upward and not unknowns[1:] and algebra.definiteness(upward):
        claim = (
            relation(upward, ">=", 0) if algebra.shapes.of(upward).is_scalar else call("positive semidefinite", upward)
        )
        steps.append(
            Step(say(f"Each term is a square with a weight that is not negative, so the objective is {curved}."), claim)
        )
    else:
        steps.append(_along_a_line(context, algebra, label.meaning, slopes, sign, curved))
    point, slope = (
        Group("[]", tuple(each)) if unknowns[1:] else next(iter(each)) for each in (unknowns, slopes.values())
    )
    reason = say(f"So any point where the gradient is zero is a global {extreme}. No closed solution is found.")
    if curvature:
        second, first = context.short(curvature, "H", "J"), context.short(slope, "g", "s")
        update = "Newton's method takes {} to {}, with the gradient {} and the Hessian {} there, until it stops moving."
        reason = say("{} {}", reason, say(update, point, point - inverse(second) * first, first, second))
    signed = [each if sign > 0 or each is None else -each for each in (label.meaning, slope, curvature)]
    assert signed[0] is not None
    return Search(signed[0], unknowns, (), concave=True, gradient=signed[1], hessian=signed[2]), [*steps, Step(reason)]


def _along_a_line(
    context: Context, algebra: MatrixAlgebra, formula: Node, slopes: Mapping[Node, Node], sign: int, curved: str
) -> Step:
    """The second derivative in any direction has the right sign."""
    directions: dict[Node, Name] = {}
    for unknown in slopes:
        letters = ("U", "V") if algebra.shapes.of(unknown).is_matrix else ("u", "v", "z")
        directions[unknown] = context.letter(*letters, taken=[each.id for each in directions.values()])
    algebra = algebra.assuming(**{own.id: algebra.shapes.of(each) for each, own in directions.items()})
    changes: dict[Node, Node] = {differential(each): own for each, own in directions.items()}

    def derivative(of: Node) -> Node:
        return algebra.kept(substitute(Differentials(tuple(slopes), algebra.shapes).of(of), changes))

    from_slopes = add(call("tr", transpose(slope) * directions[each]) for each, slope in slopes.items())
    for first in (derivative(formula), from_slopes):
        second = derivative(first)
        if algebra.sign(second if sign < 0 else -second).nonnegative:
            never = "positive" if sign > 0 else "negative"
            reason = "In any direction {}, the second derivative is {}. That is never {}, so the objective is {}."
            return Step(say(reason, listed(directions.values()), second, never, curved))
    raise unsolved(
        f"The equations for {{}} have no closed solution, and symbayes cannot show that the objective is {curved}.",
        listed(slopes),
    )
