"""Last touches that make an answer look as it does in a book."""

from itertools import permutations

from symbayes.algebra.bridge import Aggregate, Expr, to_sympy
from symbayes.algebra.signs import Facts
from symbayes.algebra.textbook import tidy
from symbayes.syntax.tree import PI, Add, Alias, Call, Div, Mul, Name, Neg, Node, Num, Pow, add, call, multiply, node
from symbayes.syntax.walk import names, rewrite

_HIGHEST = 12  # power of a number that is worked out


def with_squares_in_means(expr: Expr, facts: Facts) -> Expr:
    """n (x̄ - m)² for (Σx - n m)²/n, also where it is one term of many."""

    def has_square(part: Expr) -> bool:
        return part.is_Mul and any(f.is_Pow and f.exp == 2 and f.base.is_Add and f.has(Aggregate) for f in part.args)

    return expr.replace(has_square, lambda part: tidy(part, facts)) if expr.has(Aggregate) else expr


def with_constants_together(root: Node) -> Node:
    """(2π)^(n/2) and 2^(x + 1), which SymPy takes apart."""

    def merged(product: Node) -> Node:
        if not isinstance(product, Mul):
            return product
        factors: list[Node] = []
        for factor in product.factors:
            last = factors[-1] if factors else None
            is_letter = isinstance(factor, Pow) and isinstance(factor.exponent, Name)
            if isinstance(factor, Pow) and isinstance(last, Pow) and (base := _common_base(last, factor)):
                factors[-1] = base**factor.exponent
            elif isinstance(factor, Pow) and isinstance(last, Num) and last == factor.base and is_letter:
                factors[-1] = last ** (factor.exponent + 1)
            else:
                factors.append(factor)
        return multiply(factors)

    return rewrite(root, merged)


def _common_base(first: Pow, second: Pow) -> Node | None:
    """32π for 2^(5n/2) and π^(n/2), under the second's exponent."""
    if names(first.base, second.base):
        return None
    if first.exponent == second.exponent:
        return first.base * second.base
    times = to_sympy(first.exponent / second.exponent)
    is_multiple = isinstance(first.base, Num) and second.base == PI and times.is_Integer and 1 < times < _HIGHEST
    return node(first.base.value ** int(times)) * PI if is_multiple and isinstance(first.base, Num) else None


def with_beta_functions(root: Node) -> Node:
    """B(a + k, b)/B(a, b) for the six gamma functions that it comes to. Any other formula stays as it is."""
    if not isinstance(root, Div):
        return root
    top, bottom = (list(side.factors) if isinstance(side, Mul) else [side] for side in root.children())
    betas = []
    for own, other in ((top, bottom), (bottom, top)):
        gammas = [each for each in (*own, *other) if isinstance(each, Call) and each.name == "gamma"]
        for a, b, c in permutations(gammas, 3):
            if a in own and b in own and c in other and to_sympy(a.args[0] + b.args[0] - c.args[0]) == 0:
                betas.append(Call("B", tuple(sorted((*a.args, *b.args), key=_minuses))))
                for side, each in ((own, a), (own, b), (other, c)):
                    side.remove(each)
                break
    return Alias(multiply((*top, betas[0])) / multiply((*bottom, betas[1])), root) if len(betas) == 2 else root


def _minuses(total: Node) -> int:
    return sum(isinstance(each, Neg) for each in total.children())


def with_one_root(root: Node) -> Node:
    """(1 - 2p)/√(p (1 - p)) for -(2p - 1)/(√p √(1 - p)), as a skewness or a correlation is written."""

    def merged(part: Node) -> Node:
        match part:
            case Mul(factors):
                roots = [each for each in factors if isinstance(each, Call) and each.name == "sqrt"]
                if roots[1:]:
                    whole = call("sqrt", multiply(each.args[0] for each in roots))
                    return multiply((*(each for each in factors if each not in roots), whole))
            case Neg(Div(Add(terms), bottom)) if any(isinstance(each, Neg) for each in terms):
                return add(sorted((-each for each in terms), key=lambda each: isinstance(each, Neg))) / bottom
        return part

    return rewrite(root, merged)
