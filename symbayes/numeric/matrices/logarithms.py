"""Logarithms of determinants, exponentials and sigmoids, which are taken without forming what would overflow."""

from symbayes.numeric.matrices.forms import Forms, fold, is_call
from symbayes.syntax.tree import ONE, TWO, ZERO, Add, Call, Div, Mul, Neg, Node, Pow, Reduction, Text, add, call
from symbayes.syntax.walk import literal, walk

_EXTREME = ("det", "exp", "sigmoid", "softmax", "gamma", "factorial", "binomial")


def logarithm(forms: Forms, formula: Node) -> Node:
    size, sign = in_logarithms(forms, formula)
    if size == call("log", call("abs", formula)):
        return call("log", formula)
    return size if sign == ONE else size + call("log", sign)


def in_logarithms(forms: Forms, formula: Node) -> tuple[Node, Node]:
    """The logarithm of its absolute value, and its sign."""

    def both(part: Node) -> tuple[Node, Node]:
        return in_logarithms(forms, part)

    if (number := literal(formula)) is not None and number > 0:
        return ZERO if number == 1 else call("log", formula), ONE
    match formula if any(is_call(part, *_EXTREME) for part in walk(formula)) else None:
        case Call("det", (matrix,)):
            return call("log det", matrix), call("sign det", matrix)
        case Call("exp", (inner,)):
            return inner, ONE
        case Call("sigmoid", (inner,)):
            return -call("logaddexp", ZERO, -inner), ONE
        case Add((one, Call("exp", (inner,)))) | Add((Call("exp", (inner,)), one)) if one == ONE:
            return call("logaddexp", ZERO, inner), ONE
        case Add((one, Neg(Call("entry", (Call("sigmoid", (inner,)), place))))) if one == ONE:
            return both(call("sigmoid", -call("entry", inner, place)))
        case Call("softmax", (inner,)):
            return call("log softmax", inner), ONE
        case Call("entry", (Call("softmax" | "sigmoid" | "exp") as vector, place)):
            return call("entry", both(vector)[0], place), ONE
        case Call("total", (Call("exp", (inner,)),)) | Call(
            "dot", (Call("transpose", (Call("ones"),)), Call("exp", (inner,)))
        ):
            return call("log sum exp", inner), ONE
        case Call("fold", (Text("sum"), Reduction(op, body, span))) if both(body)[1] == ONE and not forms.axes(body):
            return fold("log sum exp", Reduction(op, both(body)[0], span)), ONE
        case Call("fold", (Text("prod"), Reduction(op, body, span))):
            size, sign = both(body)
            whole = ONE if sign == ONE else fold("prod", Reduction(op, sign, span))
            return fold("sum", Reduction(op, size, span)), whole
        case Call("factorial", (inner,)):
            return call("lgamma", inner + 1), ONE
        case Call("gamma", (inner,)):
            return call("lgamma", inner), call("sign gamma", inner)
        case Call("abs", (inner,)):
            return both(inner)[0], ONE
        case Call("sqrt", (inner,)):
            return both(Pow(inner, ONE / TWO))
        case Neg(inner):
            return both(inner)[0], -both(inner)[1]
        case Div(top, bottom) if top == ONE:
            return -both(bottom)[0], both(bottom)[1]
        case Pow(base, exponent) if not forms.axes(base):
            size, sign = both(base)
            return call("weighted", exponent, size), ONE if sign == ONE else Pow(sign, exponent)
        case Mul(factors) if not forms.axes(formula):
            sizes, signs = zip(*map(both, factors), strict=True)
            return add(sizes), forms.product(*signs)
    if isinstance(formula, Pow) and not forms.axes(formula):  # as (2*pi)^n is, beside a determinant
        return call("weighted", formula.exponent, both(formula.base)[0]), Pow(both(formula.base)[1], formula.exponent)
    if isinstance(formula, Div) and formula.top == ONE:
        return -both(formula.bottom)[0], both(formula.bottom)[1]
    return call("log", call("abs", formula)), call("sign", formula)
