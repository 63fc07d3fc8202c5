"""Proofs of equations: both sides are brought to one form, a move at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import permutations

from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.algebra.matrices.normal_form import NormalForm, Rewriting
from symbayes.algebra.matrices.polynomial import Word
from symbayes.algebra.matrices.writing import length
from symbayes.derivation.step import Step
from symbayes.derivation.wording import expanding, summing
from symbayes.matrices.claims.blocks import block_pairs, in_blocks
from symbayes.matrices.claims.lemmas import rewritten
from symbayes.syntax.matrices import inverse, transpose
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    ONE,
    TWO,
    Add,
    Alias,
    Call,
    Div,
    Group,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    call,
    equal,
    multiply,
)
from symbayes.syntax.walk import mentions, rewrite, walk, without_aliases

_A, _B, _C, _I, _J, _K = map(Name, "ABcIjk")
_UNDONE = equal(_A * inverse(_A), _I)
_MOST_LEMMAS, _MOST_TRIES = 3, 60


class _Uncancelled(NormalForm):
    """It multiplies out and no more, so that the cancelling can be seen."""

    def _rewritings(self, word: Word) -> Iterator[Rewriting]:
        return iter(())


def equation(algebra: MatrixAlgebra, left: Node, right: Node) -> list[Step] | None:
    if left == right:
        return [Step(say("That is the other side."))]
    steps, sides = list[Step](), []
    for side in (left, right):
        sides.append(own := without_aliases(side))
        if own != side and not isinstance(side, Alias):
            steps.append(Step(say("Put in the definitions."), equal(side, own)))
        for reason, sides[-1] in in_blocks(algebra, own):
            steps.append(Step(reason, equal(side, sides[-1])))
    rest = _by_blocks(algebra, *sides) if any(isinstance(each, Group) for each in sides) else None
    if any(
        _is_inverse(one) and isinstance(other, Mul) and all(map(_is_inverse, other.factors))
        for one, other in permutations(sides)
    ):
        rest = _by_product(algebra, *sides)  # the rule for a product's inverse cannot be quoted for itself
    rest = rest or _by_entries(algebra, *sides) or _with_lemmas(algebra, *sides)
    return None if rest is None else [*steps, *rest]


def _by_entries(algebra: MatrixAlgebra, left: Node, right: Node) -> list[Step] | None:
    """tr(A B) = tr(B A), which elsewhere is quoted."""
    match left, right:
        case Call("tr", (Mul((a, b)),)), Call("tr", (Mul(turned),)) if turned == (b, a):
            shape = algebra.shapes.of(a)
        case _:
            return None
    if (
        algebra.shapes.split((a, b))[0]
        or shape.is_vector
        or mentions(Group("()", (a, b, shape.rows, shape.columns)), "jk")
    ):
        return None
    rows, columns = IndexRange("j", ONE, shape.rows), IndexRange("k", ONE, shape.columns)
    first, second = call("entry", a, _J, _K), call("entry", b, _K, _J)
    by_rows = Reduction("sum", Reduction("sum", first * second, columns), rows)
    by_columns = Reduction("sum", Reduction("sum", second * first, rows), columns)
    return [
        Step(say("The trace adds up the diagonal entries, and each is a row times a column."), equal(left, by_rows)),
        Step(say("The sums are finite, so swap their order."), equal(by_rows, by_columns)),
        Step(say("The inner sum is now entry (k, k) of {}.", b * a), equal(by_columns, right)),
    ]


def _is_inverse(formula: Node) -> bool:
    return isinstance(formula, Call) and formula.name == "inv"


def _by_product(algebra: MatrixAlgebra, left: Node, right: Node) -> list[Step] | None:
    """Where one side is an inverse."""
    one, other = (left, right) if _is_inverse(left) else (right, left)
    (inverted,) = one.children()
    rest = equation(algebra, Mul((inverted, other)), call("identity", algebra.shapes.of(one).rows))
    return rest and [Step(say("It is enough that the product with {} is the identity.", inverted)), *rest]


def _by_blocks(algebra: MatrixAlgebra, left: Node, right: Node) -> list[Step] | None:
    if _is_inverse(left) or _is_inverse(right):
        return _by_product(algebra, left, right)
    if (pairs := block_pairs(algebra, left, right)) is None:
        return None
    steps = []
    for one, other in (pair for pair in pairs if pair[0] != pair[1]):
        if (own := equation(algebra, one, other)) is None:
            return None
        steps.append(Step(say("Compare one block."), equal(one, other), steps=tuple(own)))
    return [*steps, Step(say("So every block agrees."))]


def _with_lemmas(algebra: MatrixAlgebra, left: Node, right: Node) -> list[Step] | None:
    """Searches, fewest first, for uses of the lemmas after which the two sides meet."""
    queue, seen = [(left, right, list[Step]())], {(left, right)}
    for one, other, steps in queue:
        if (rest := _direct(algebra, one, other)) is not None:
            return [*steps, *rest]
        for reason, old, new, pair in rewritten(algebra, one, other) if len(steps) < _MOST_LEMMAS else ():
            if pair not in seen and len(queue) < _MOST_TRIES:
                seen.add(pair)
                queue.append((*pair, [*steps, Step(reason, equal(old, new))]))
    return None


def _direct(algebra: MatrixAlgebra, left: Node, right: Node) -> list[Step] | None:
    multipliers = algebra.multipliers(left, right)
    if multipliers is None:
        simpler = algebra.kept(left), algebra.kept(right)
        return _met(algebra, left, right) if simpler != (left, right) and algebra.equal(*simpler) else None
    steps = []
    for side, matrix in multipliers:
        left, right = (Mul((matrix, each) if side == "left" else (each, matrix)) for each in (left, right))
        reason = say("Multiply both sides on the {} by {}. It is invertible, so this can be undone.", side, matrix)
        steps.append(Step(reason))
    return [*steps, *_met(algebra, left, right)]


def _met(algebra: MatrixAlgebra, left: Node, right: Node) -> list[Step]:
    """Each side is taken no further than to where the other is."""
    ways = [[((), side), *stages(algebra, side)] for side in (left, right)]
    keys = [[rewrite(formula, partial(_sorted, algebra)) for _, formula in way] for way in ways]
    places = ((i, j) for i, one in enumerate(keys[0]) for j, other in enumerate(keys[1]) if one == other)
    ends = min(places, key=sum, default=None)
    steps = []
    for side, way, end in zip((left, right), ways, ends or map(len, ways), strict=True):
        steps += [Step(reason, equal(side, formula)) for reason, formula in way[1 : end + 1]]
    return [*steps, Step(say("So the two sides agree."))]


def _sorted(algebra: MatrixAlgebra, part: Node) -> Node:
    """Whatever the order of its terms and of its scalar factors, and however a squared length is written."""
    match part:
        case Pow(Call("norm", (inside,)), exponent) if exponent == TWO and algebra.shapes.of(inside).is_vector:
            return Mul((transpose(inside), inside))
        case Add(terms):
            return Add(tuple(sorted(terms, key=repr)))
        case Mul(factors) if (parts := algebra.shapes.split(factors))[0] != [part]:
            return multiply((*sorted(parts[0], key=repr), *parts[1]))
    return part


def stages(algebra: MatrixAlgebra, formula: Node) -> Iterator[tuple[Prose, Node]]:
    """Equal formulas on the way to the normal form, each with its reason."""
    loose = _Uncancelled(algebra, expands=True)
    kept = algebra.kept(formula)
    has_rule = any(rule for part in walk(formula) for rule in _rules_at(algebra, part))
    if kept != formula and (has_rule or length(kept) < length(formula)):
        yield _reason(algebra, formula, kept), (formula := kept)
    opened, whole = loose.tree(loose.of(formula)), algebra.expanded(formula)
    if opened != formula and (_has_brackets(formula) or opened == whole):
        words = summing(formula) if _has(formula, Reduction) else expanding(formula)
        yield say("{}.", words) if _has_brackets(formula) else _reason(algebra, formula, opened), (formula := opened)
    if whole != formula:
        yield _reason(algebra, formula, whole), whole


def _has(formula: Node, kind: type[Node]) -> bool:
    return any(isinstance(part, kind) for part in walk(formula))


def _has_brackets(formula: Node) -> bool:
    if isinstance(formula, Call) and formula.name in ("inv", "det"):
        return False
    parts = [*formula.children()]
    is_around = isinstance(formula, Mul | Pow | Reduction | Call) and any(isinstance(each, Add) for each in parts)
    return is_around or any(map(_has_brackets, parts))


def _rules_at(algebra: MatrixAlgebra, part: Node) -> Iterator[Prose]:
    """The rules for transposes, inverses, traces and determinants that apply to it as a whole, each with its ground."""
    if not (isinstance(part, Call) and part.args):
        return
    inside = part.args[0]
    size = algebra.shapes.of(inside).rows
    scalars, chain = algebra.shapes.split(inside.factors) if isinstance(inside, Mul) else ([], [])
    is_square = sum(algebra.shapes.of(each).rows == size for each in chain) > 1
    det, trace, entry = (partial(call, name) for name in ("det", "tr", "entry"))
    match part.name, inside:
        case "transpose", Mul() if chain[1:]:
            rule = equal(transpose(_A * _B), transpose(_B) * transpose(_A))
            yield say("{}, as entry (j, k) of both is row k of {} times column j of {}.", rule, _A, _B)
        case "transpose", Call("inv"):
            yield say("{}, by transposing {}.", equal(transpose(inverse(_A)), inverse(transpose(_A))), _UNDONE)
        case "inv", Mul() if is_square:
            undone = inverse(_B) * inverse(_A)
            yield say("{}, as {}.", equal(inverse(_A * _B), undone), equal(_A * _B * undone, _I))
        case "det", Mul() if is_square:
            yield say("{}, as a map scales every volume by its determinant.", equal(det(_A * _B), det(_A) * det(_B)))
        case "det", Call("inv"):
            yield say("{}, by the determinant of {}.", equal(det(inverse(_A)), 1 / det(_A)), _UNDONE)
        case "det" | "tr", Call("transpose"):
            rule = equal(call(part.name, transpose(_A)), call(part.name, _A))
            yield say("{}, as both add up the same terms.", rule)
        case "tr", Mul() if chain[1:]:
            rule = equal(trace(_A * _B), trace(_B * _A))
            yield say("{}, as both add up every {}.", rule, entry(_A, _J, _K) * entry(_B, _K, _J))
    if part.name == "det" and (scalars or isinstance(inside, Neg | Div)):
        yield say("{}, as a determinant is linear in each column.", equal(det(_C * _A), _C**size * det(_A)))


def _reason(algebra: MatrixAlgebra, before: Node, after: Node) -> Prose:
    """Names the rules, assumptions and cancelling without which the two would differ."""
    left = {*walk(after)}
    rules = dict.fromkeys(rule for part in walk(before) if part not in left for rule in _rules_at(algebra, part))
    sentences: list[Prose] = [say("Use {}", rule) for rule in rules]
    if used := _used(algebra, before, after):
        sentences.append(say("By assumption, {}.", listed(used)))
    loose, bare = _Uncancelled(algebra, expands=True), _under(algebra, ())
    if _inverses(before) and not (loose.of(before) - loose.of(after)).is_zero:
        is_cancelled = not (_Uncancelled(bare, expands=True).of(before) - bare.form().of(before)).is_zero
        sentences += [say("Cancel each inverse against its matrix.")] * is_cancelled
    if not sentences and algebra.shapes.of(before).is_scalar and any(map(_is_product, walk(before))):
        return say("A scalar is its own transpose and its own trace. Collect the terms.")
    return say(" ".join(["{}"] * len(sentences)), *sentences) or say("Collect the terms.")


def _inverses(formula: Node) -> bool:
    return any(isinstance(part, Call) and part.name == "inv" for part in walk(formula))


def _is_product(part: Node) -> bool:
    return isinstance(part, Call) and part.name in ("transpose", "norm")


def _under(algebra: MatrixAlgebra, facts: Iterable[Node]) -> MatrixAlgebra:
    return MatrixAlgebra(algebra.shapes.of_names, facts, algebra.spans, algebra.order)


def _used(algebra: MatrixAlgebra, before: Node, after: Node) -> list[Node]:
    """Assumptions that are enough for the two to be equal, of which none can be left out."""
    if _under(algebra, ()).equal(before, after):
        return []
    used = [*algebra.facts]
    for fact in algebra.facts:
        if _under(algebra, fewer := [each for each in used if each != fact]).equal(before, after):
            used = fewer
    return used
