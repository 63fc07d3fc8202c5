"""Words for moves that several engines make."""

from symbayes.syntax.information import is_measure
from symbayes.syntax.tree import TWO, Add, Alias, Call, Div, Mul, Node, Pow
from symbayes.syntax.walk import walk


def expanding(formula: Node) -> str:
    """`Expand the square`, or whatever else its brackets are."""
    powers = {part for part in walk(formula) if isinstance(part, Pow) and isinstance(part.base, Add)}
    if not powers:
        if any(isinstance(part, Pow) and isinstance(part.base, Mul) for part in walk(formula)):
            return "Raise each factor to the power"
        return "Expand the product"
    kind = "square" if all(each.exponent == TWO for each in powers) else "power"
    return f"Expand the {kind}{'s' * (len(powers) > 1)}"


def summing(formula: Node) -> str:
    """For taking its sums apart, with any brackets opened first."""
    products = (part for part in walk(formula) if isinstance(part, Mul | Pow))
    has_brackets = any(isinstance(each, Add) for part in products for each in part.children())
    return f"{expanding(formula)}, and sum term by term" if has_brackets else "Sum term by term"


def assembling(formula: Node) -> str:
    """For the last step of a formula whose parts are worked out."""
    match formula:
        case Div(top, Call("log", (base,))) if is_measure(top.shown if isinstance(top, Alias) else top):
            return "Divide by ln 2, to turn nats into bits" if base == TWO else "Change the base of the logarithm"
    return "Put the parts together"
