"""A sum or integral over a hidden variable, with its constants taken out so that a standard kernel shows."""

from contextlib import suppress

import sympy
from sympy import oo

from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Diverges, Unworkable, given, integral, tidy
from symbayes.algebra.integrals.kernel import ONE, TWO, ZERO, Kernel, exponential, kernel_of
from symbayes.algebra.integrals.terms import as_gammas
from symbayes.algebra.intervals import Range, inside
from symbayes.algebra.signs import Fact, Facts
from symbayes.derivation.context import Context
from symbayes.distributions.working.integrand import Move
from symbayes.distributions.working.quoting import times, weighed
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    Add,
    Call,
    Div,
    IndexRange,
    Name,
    Neg,
    Node,
    Reduction,
    add,
    call,
    equal,
    multiply,
    relation,
)
from symbayes.syntax.walk import has_operator, names, outermost, walk


def to_kernel(context: Context, written: Node, facts: Facts) -> Move | None:
    """None unless it is a gamma, beta or Gaussian integral or an exponential series, which does not look like one."""
    if isinstance(written, Add):
        moves = [move for term in written.terms if (move := to_kernel(context, term, facts))]
        is_whole = len(moves) == len(written.terms)
        lines = zip(*(move.lines for move in moves), strict=False)
        return Move(moves[0].reason, tuple(map(add, lines))) if is_whole else None
    if not (isinstance(written, Reduction) and isinstance(span := written.span, IndexRange)):
        return None
    if has_operator(written.body) or any(outermost(written.body)) or written.op not in ("sum", "integral"):
        return None
    x, where = symbol(span.index), Range(to_sympy(span.low), to_sympy(span.high))
    facts = Facts((fact for fact in facts.all if not fact.expr.has(x)), facts.indices)  # the letter is bound here
    with suppress(Unworkable, Diverges):
        if written.op == "sum":
            return _of_series(context, written, x, where, facts)
        kernel = kernel_of(to_sympy(written.body), x, inside(x, where, facts))
        return _of_integral(context, written, span, kernel, where, facts)
    return None


def _of_integral(
    context: Context, written: Node, span: IndexRange, kernel: Kernel, where: Range, facts: Facts
) -> Move | None:
    x, tree, terms = kernel.variable, context.tree, kernel.terms(kernel.exponent)
    scale, shape, end = context.neat(kernel.constant, facts), factored(kernel.degree + 1), where.high

    def over(*factors: Node) -> Node:
        power = tree(x) ** tree(kernel.degree) if kernel.degree != 0 else tree(ONE)
        return scale * Reduction("integral", multiply((power, *factors)), span)

    if where.low == 0 and not kernel.exponent and kernel.brackets.keys() == {end - x}:
        other = kernel.brackets[end - x] + 1
        a, b, both = (call("gamma", tree(each)) for each in (shape, other, shape + other))
        stretch = tree(end ** (shape + other - 1))
        lines = over((tree(end) - tree(x)) ** tree(other - 1)), scale * stretch * (a * b / both)
        return None if (shape + other).is_number else Move(say("Gather the factors: it is a beta integral."), lines)
    if kernel.brackets or not terms:
        return None
    if terms.keys() == {1, 2} and where == Range(-oo, oo) and kernel.degree == 0:
        return _with_square_completed(context, span, kernel, -terms[TWO], terms[ONE], facts)
    (k, slope), *others = terms.items()
    is_apart = sum(isinstance(part, Call) and part.name == "exp" for part in walk(written)) > 1
    is_endless = where.low.is_infinite or where.high.is_infinite
    if others or not (is_apart or (is_endless and (k, kernel.degree) != (1, 0))):
        return None
    rate = context.neat(-slope, facts)
    rate = -context.neat(slope, facts) if isinstance(rate, Add) and isinstance(rate.terms[0], Neg) else rate
    is_ratio = isinstance(rate, Div)
    gathered = over(call("exp", -weighed(rate, tree(x**k))))
    if (k, where) != (1, Range(ZERO, oo)) or kernel.degree == 0:
        found = integral(kernel.shape, x, where.low, where.high, facts)
        value = times(scale, context.neat(found.value, given(facts, *found.conditions)))
        if (k, kernel.degree) == (2, 1):
            return Move(say("Take out the constants, and substitute for {}.", tree(x**2)), (gathered, value))
        return Move(say("Gather the exponents."), (gathered, value), is_routine=True) if is_apart else None
    whole = call("gamma", tree(shape))
    power = context.neat(-1 / slope if is_ratio else -slope, facts) ** tree(shape) if slope != -1 else rate
    closed = scale * (whole * power if is_ratio else whole / power)
    is_gathered = isinstance(gathered, Reduction) and not is_apart
    reason = "It is a gamma integral." if is_gathered else "Gather the factors: it is a gamma integral."
    return Move(say(reason), (gathered, closed)[is_gathered:], is_routine=is_gathered)


def _with_square_completed(context: Context, span: IndexRange, kernel: Kernel, a: Expr, b: Expr, facts: Facts) -> Move:
    """Of exp(−a x² + b x)."""
    x, centre = context.tree(kernel.variable), context.neat(b / (2 * a), facts)
    rest = kernel.constant * sympy.exp(b**2 / (4 * a))
    scale = context.neat(sympy.powsimp(rest, combine="exp").replace(sympy.exp, lambda e: sympy.exp(factored(e))), facts)
    bell = Reduction("integral", call("exp", -weighed(context.neat(a, facts), (x - centre) ** 2)), span)
    reason = say("Complete the square in {}. What is left is a normal density without its constant.", x)
    return Move(reason, (scale * bell, scale * context.neat(sympy.sqrt(sympy.pi / a), facts)))


def _of_binomial(context: Context, kernel: Kernel, where: Range, letter: Name, facts: Facts) -> Move | None:
    """Σ c r^k/((k − low)! (high − k)!)."""
    k, tree = kernel.variable, context.tree
    ends = sympy.gamma(k - where.low + 1), sympy.gamma(where.high - k + 1)
    if dict(kernel.powers) != dict.fromkeys(ends, -1) or kernel.exponent.keys() != {k} or where.low == 0:
        return None
    ratio, count = exponential(kernel.exponent[k]), where.high - where.low
    scale = _in_factorials(context, kernel.constant * ratio**where.low / sympy.gamma(count + 1), facts)
    r = context.neat(ratio, facts)
    span = IndexRange(letter.id, tree(ZERO), tree(count))
    series = Reduction("sum", call("binomial", tree(count), letter) * r**letter, span)
    reason = "Take out the constants, and shift the index to {}. Then use the binomial theorem."
    lines, below = (scale * series, scale * (1 + r) ** tree(count)), sympy.denom(factored(ratio))
    holding = (relation(tree(below), "!=", 0),) * (not below.is_number)
    return Move(say(reason, equal(letter, tree(k - where.low))), lines, holding)


def _in_factorials(context: Context, constant: Expr, facts: Facts) -> Node:
    return context.neat(tidy(constant, facts).replace(sympy.gamma, lambda a: sympy.factorial(a - 1)), facts)


def _of_series(context: Context, written: Reduction, k: Expr, where: Range, facts: Facts) -> Move | None:
    """Σ c r^k/(k + d)!, whose index is moved by d."""
    known = inside(k, where, facts, True).plus([Fact(k, "integer")])
    kernel = kernel_of(as_gammas(to_sympy(written.body), k), k, known)
    gammas = [base for base in kernel.powers if isinstance(base, sympy.gamma)]
    letter = context.fresh(*(each for each in "jmlr" if each not in {*names(written), k.name}))
    if where.high != oo:
        return _of_binomial(context, kernel, where, letter, facts)
    if len(gammas) != 1 or {*kernel.powers.values()} != {-1} or kernel.exponent.keys() != {k}:
        return None
    lines = kernel.powers.keys() - {*gammas}  # which lengthen the factorial, as k + 1 does k!
    moved = gammas[0].args[0] - 1 + len(lines)
    skipped = where.low + moved - k
    if lines != {moved - each for each in range(len(lines))} or not (skipped.is_Integer and 0 <= skipped <= 3):
        return None
    ratio, tree = exponential(kernel.exponent[k]), context.tree
    letter = Name(k.name) if moved == k else letter
    scale, r = _in_factorials(context, kernel.constant * ratio ** (k - moved), facts), context.neat(ratio)
    series = Reduction("sum", r**letter / call("factorial", letter), IndexRange(letter.id, tree(skipped), tree(oo)))
    closed = add((call("exp", r), *(-tree(ratio**each / sympy.factorial(each)) for each in range(skipped))))
    shift = say(", and shift the index to {}", equal(letter, tree(moved))) if moved != k else ()
    less = {0: "", 1: ", less its first term"}.get(int(skipped), ", less its first terms")
    return Move(
        say("Take out the constants{}: it is the exponential series{}.", shift, less), (scale * series, scale * closed)
    )
