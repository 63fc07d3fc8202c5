"""Solving a comparison such as `exp(X) <= y` for its variable, by undoing one monotone function at a time."""

from symbayes.proofs.context import ProofContext
from symbayes.proofs.logic import simple_events, threshold
from symbayes.proofs.points import as_written, point_of
from symbayes.proofs.rules.events import chance_like
from symbayes.proofs.rules.rule import rule
from symbayes.syntax.chances import clauses
from symbayes.syntax.linearity import linear_terms
from symbayes.syntax.tree import ONE, Call, Div, Logic, Node, Operator, Pow, Rel, add, call, relation
from symbayes.syntax.walk import literal

_REVERSED = str.maketrans("<>", "><")


def solved(event: Node, context: ProofContext) -> Node | None:
    if pair := point_of(event, context):
        return _undone(pair[0], "=", pair[1], context)
    if not (isinstance(event, Rel) and (found := threshold(event, context.is_random))):
        return None
    formula, level, above = found
    return _undone(formula, "<>"[above] + event.ops[0][1:], level, context)


def _undone(formula: Node, op: str, level: Node, context: ProofContext) -> Node | None:
    if context.is_variable(formula):
        return relation(formula, op, as_written(context.node(context.expr(level)), context))
    terms, height, flipped = linear_terms(formula, context.is_random), context.sign(level), op.translate(_REVERSED)

    def monotone(inside: Node, slope: Node, bound: Node) -> Node | None:
        way = context.sign(slope)
        return _undone(inside, op if way.positive else flipped, bound, context) if way.side and way.nonzero else None

    def even(inside: Node, reach: Node) -> Node | None:
        upper, lower = _undone(inside, op, reach, context), _undone(inside, flipped, -reach, context)
        return upper and lower and Logic("and" if op[0] == "<" else "or", (lower, upper))

    match formula:
        case _ if terms != [(ONE, formula)]:
            moving = [pair for pair in terms if pair[1] != ONE]
            if len(moving) == 1:
                ((scale, core),), shift = moving, add(each for each, own in terms if own == ONE)
                return monotone(core, scale, (level - shift) / scale)
        case Call("exp", (inside,)) if height.positive:
            return monotone(inside, ONE, call("log", level))
        case Call("log", (inside,)) if context.sign(inside).positive:
            return monotone(inside, ONE, call("exp", level))
        case Call("sqrt", (inside,)) if height.nonnegative and context.sign(inside).nonnegative:
            return monotone(inside, ONE, level**2)
        case Call("abs", (inside,)) if height.nonnegative:
            return even(inside, level)
        case Div(top, bottom) if top == ONE and height.positive and context.sign(bottom).positive:
            return monotone(bottom, -ONE, 1 / level)
        case Pow(base, power) if not context.is_random(power) and height.nonnegative:
            number, side = literal(power) or 0, context.sign(base)
            if (side.positive and height.positive) or (side.nonnegative and context.sign(power).positive):
                return monotone(base, power, level ** (1 / power))
            if number > 0 and number % 2 in (0, 1):
                return monotone(base, ONE, level ** (1 / power)) if number % 2 else even(base, level ** (1 / power))
    return None


@rule("P", "Solve for the variable")
def solved_event(site: Operator, context: ProofContext) -> Node | None:
    """Where the claim also speaks of the variable's own distribution."""
    written = (event for each in context.operators if each.name in ("P", "pdf") for event in simple_events(*each.args))
    bare = {side for event in written if isinstance(event, Rel) for side in event.terms if context.is_variable(side)}
    is_equation = isinstance(context.claim, Rel) and {*context.claim.ops} == {"="}

    def changed(event: Node) -> Node:
        is_formula = is_equation and bare.isdisjoint(event.children()) and context.depends(event) <= bare
        return (is_formula and solved(event, context)) or event

    found = tuple(map(changed, parts := clauses(site.args)))
    return chance_like(site, *found) if found != parts else None
