"""The algebra of sums, means and products."""

from collections.abc import Sequence
from fractions import Fraction

from symbayes.algebra.bridge import symbol
from symbayes.algebra.integrals import Diverges, Unworkable, integral, series
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Term, Test, collected, key, linear_terms, look, node_of, polynomial, product
from symbayes.syntax.prose import say
from symbayes.syntax.reading.resolving import combined
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    ZERO,
    Choice,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Values,
    add,
    multiply,
    node,
)
from symbayes.syntax.walk import literal, mentions, names, substitute, walk

_MOST_WRITTEN_OUT = 40
Spans = tuple[IndexRange | Values, ...]


def size(span: IndexRange) -> Node:
    return collected(span.high - span.low + 1)


def is_counted(span: IndexRange | Values, setting: Setting) -> bool:
    """Whether `size` is the number of terms, which it is not for 3..1."""
    return isinstance(span, IndexRange) and setting.sign(size(span)).nonnegative


def as_sum(over: Reduction) -> tuple[Node, Reduction]:
    """A sum or a mean, as a constant times a sum."""
    scale = 1 / size(over.span) if over.op == "mean" and isinstance(over.span, IndexRange) else ONE
    return scale, Reduction("sum", over.body, over.span)


def renamed(over: Reduction, index: str) -> Reduction:
    span = (
        IndexRange(index, *over.span.children())
        if isinstance(over.span, IndexRange)
        else Values(index, over.span.variable)
    )
    return Reduction(over.op, substitute(over.body, {Name(over.span.index): Name(index)}), span)


def is_finite(over: Reduction) -> bool:
    return isinstance(over.span, Values) or (over.op != "integral" and INFINITY not in walk(over.span))


def multiplied_out(inside: Node, varies: Test) -> Node | None:
    """None where no product of varying things has a bracket to open or a factor to gather."""
    cores = [core for _, core in linear_terms(inside, varies)]
    if all(
        look(core) == look(node_of(polynomial(core, varies))) and len(linear_terms(core, varies)) == 1 for core in cores
    ):
        return None
    return node_of(polynomial(inside, varies))


def _moves_with(*spans: IndexRange | Values) -> Test:
    return lambda part: mentions(part, [span.index for span in spans])


@rule("sum mean prod all any", "Write out the terms")
def written_out(site: Reduction, setting: Setting) -> Node | None:
    terms = [substitute(site.body, {Name(site.span.index): point}) for point in _points(site, setting)]
    return combined(site.op, terms) if terms else None


def _points(over: Reduction, setting: Setting) -> Sequence[Node]:
    """What the index runs through, where that is a short list."""
    span = over.span
    if isinstance(span, Values):
        declared = setting.cast.problem.ranges.get(span.variable.id, ()) if isinstance(span.variable, Name) else ()
        weighted = (
            declared and over.op == "sum" and all(_has_weight(each, span) for each in polynomial(over.body).values())
        )
        return declared if weighted else ()
    low, high = (literal(collected(end)) for end in span.children())
    if low is None or high is None or low.denominator != 1 or high.denominator != 1 or high - low >= _MOST_WRITTEN_OUT:
        return ()
    return [node(k) for k in range(int(low), int(high) + 1)]


def _has_weight(term: Term, span: Values) -> bool:
    """Whether the term is 0 at a value that the variable never takes."""
    case = key(Rel((span.variable, Name(span.index)), ("=",)))
    return any(
        isinstance(base, Operator) and base.name == "P" and case in map(key, base.args) and power > 0
        for base, power in term.factors.values()
    )


def _is_named_mean(mean: Reduction, setting: Setting) -> bool:
    return isinstance(mean.body, Indexed) and any(
        isinstance(each, Reduction) and key(each) == key(mean) for each in setting.written
    )


@rule("mean", "By the definition of the mean")
def mean_as_sum(site: Reduction, setting: Setting) -> Node | None:
    return None if _is_named_mean(site, setting) or not isinstance(site.span, IndexRange) else product(*as_sum(site))


@rule("sum", "By the definition of the mean")
def sum_as_mean(site: Reduction, setting: Setting) -> Node | None:
    mean = Reduction("mean", site.body, site.span)
    return size(site.span) * mean if isinstance(site.span, IndexRange) and _is_named_mean(mean, setting) else None


@rule("sum", "Multiply out", "Factorise")
def expanded_terms(site: Reduction, setting: Setting) -> Node | None:
    body = multiplied_out(site.body, _moves_with(site.span)) if isinstance(site.span, IndexRange) else None
    return body and Reduction(site.op, body, site.span)


@rule("sum integral", "Sum term by term, and take out the factors that do not change", "Bring everything under one sum")
def regrouped(site: Reduction, setting: Setting) -> Node | None:
    if not is_finite(site) or expanded_terms.rewrite(site, setting):
        return None
    found = add(_nested(site.op, spans, term, setting) for spans, term in _flattened(site, (), setting))
    return found if look(found) != look(site) else None


def _flattened(over: Reduction, outer: Spans, setting: Setting) -> list[tuple[Spans, Term]]:
    """Each term with all the sums that it stands under."""
    spans = (*outer, over.span)
    moves = _moves_with(*spans)
    found = []
    for term in polynomial(over.body, moves).values():
        inner = (base for base, power in term.factors.values() if power == 1 and isinstance(base, Reduction))
        deeper = next((each for each in inner if each.op == over.op and is_finite(each) and moves(each)), None)
        if deeper is None:
            found.append((spans, term))
            continue
        rest = Term(term.scale, {own: pair for own, pair in term.factors.items() if pair[0] is not deeper}).node()
        if deeper.span.index in (*names(rest, *spans), *(span.index for span in spans)):
            deeper = renamed(deeper, setting.fresh("jkl", over, *spans))
        found += _flattened(Reduction(over.op, rest * deeper.body, deeper.span), spans, setting)
    return found


def _nested(op: str, spans: Spans, term: Term, setting: Setting) -> Node:
    """Innermost are the sums that only probabilities depend on: those can be added up."""
    parts = term.parts()

    def depth(span: IndexRange | Values) -> tuple[bool, str]:
        users = [part for part in parts if mentions(part, [span.index])]
        weights = all(isinstance(each, Operator) and each.name in ("P", "pdf") for each in users)
        return weights, repr(span.variable) if isinstance(span, Values) else ""

    tangled = any(_moves_with(*spans)(span) for span in spans)
    for span in reversed(spans if tangled else sorted(spans, key=depth)):
        moves = _moves_with(span)
        inside = [part for part in parts if moves(part)]
        total = (
            size(span)
            if not inside and isinstance(span, IndexRange) and is_counted(span, setting)
            else Reduction(op, product(*inside or [ONE]), span)
        )
        parts = [*(part for part in parts if not moves(part)), total]
    return product(node(term.scale), *parts)


@rule("sum", "The terms are symmetric, so those above the diagonal are half of those off it")
def triangle(site: Reduction, setting: Setting) -> Node | None:
    outer, inner = site.span, site.body
    rest: Node = ONE
    if isinstance(inner, Mul) and isinstance(inner.factors[-1], Reduction):
        rest, inner = multiply(inner.factors[:-1]), inner.factors[-1]
    if not (
        isinstance(inner, Reduction)
        and inner.op == "sum"
        and isinstance(outer, IndexRange)
        and isinstance(inner.span, IndexRange)
    ):
        return None
    i, j, body = Name(outer.index), Name(inner.span.index), inner.body
    ends, (low, high) = tuple(map(key, inner.span.children())), outer.children()
    share = Fraction(1, 2)
    if isinstance(body, Choice) and body.otherwise == ZERO and isinstance(test := body.condition, Rel):
        if ends != (key(low), key(high)) or set(test.terms) != {i, j} or test.ops[0] not in ("<", ">", "!="):
            return None
        body, share = body.then, Fraction(1) if test.ops[0] == "!=" else share
    elif ends == (key(i + 1), key(inner.span.high)) and key(inner.span.high) in (key(high), key(high + 1)):
        high = inner.span.high
    elif ends == (key(inner.span.low), key(i - 1)) and key(inner.span.low) in (key(low), key(low - 1)):
        low = inner.span.low
    else:
        return None
    body = rest * body
    if (
        i == j
        or mentions(rest, [j.id])
        or any(isinstance(part, Reduction) and mentions(part, (i.id, j.id)) for part in walk(body))
    ):
        return None
    if share != 1 and key(body) != key(substitute(body, {i: j, j: i})):
        return None
    whole, diagonal = Reduction("sum", body, IndexRange(j.id, low, high)), substitute(body, {j: i})
    return product(
        node(share),
        Reduction("sum", whole, IndexRange(i.id, low, high)) - Reduction("sum", diagonal, IndexRange(i.id, low, high)),
    )


@rule("sum prod all any", "Set the last term apart", "Take the last term in")
def last_term(site: Reduction, setting: Setting) -> Node | None:
    """Only an induction uses it."""
    match site.span:
        case IndexRange(_, low, Name(name) as high) if low in (ZERO, ONE) and name in setting.cast.constants:
            return _apart(site, high, low, high - 1)
    return None


@rule("sum prod all any", "Set one term apart", "Take one more term in")
def one_more(site: Reduction, setting: Setting) -> Node | None:
    """Where the claim has a span that is one term shorter, at either end."""
    span = site.span
    if not isinstance(span, IndexRange) or setting.is_random(span) or not is_finite(site):
        return None
    written = {tuple(map(key, each.children())) for each in setting.written if isinstance(each, IndexRange)}
    for end, low, high in ((span.high, span.low, span.high - 1), (span.low, span.low + 1, span.high)):
        if (key(low), key(high)) in written and setting.sign(size(span)).positive:
            return _apart(site, end, low, high)
    return None


def _apart(whole: Reduction, end: Node, low: Node, high: Node) -> Node:
    rest = Reduction(whole.op, whole.body, IndexRange(whole.span.index, collected(low), collected(high)))
    return combined(whole.op, [rest, substitute(whole.body, {Name(whole.span.index): end})])


@rule("sum integral", "By a standard result")
def closed_form(site: Reduction, setting: Setting) -> Rewrite | None:
    span = site.span
    if (
        not isinstance(span, IndexRange)
        or not _moves_with(span)(site.body)
        or (is_finite(site) and not is_counted(span, setting))
    ):
        return None
    if any(isinstance(part, Indexed | Operator | Reduction) and _moves_with(span)(part) for part in walk(site.body)):
        return None
    body, low, high = map(setting.expr, (site.body, span.low, span.high))
    try:
        worked = (series if site.op == "sum" else integral)(body, symbol(span.index), low, high, setting.signs)
    except (Diverges, Unworkable):
        return None
    return None if worked.conditions else Rewrite(setting.node(worked.value), say("{}", worked.kernel))


@rule("prod", "A factor that does not change is raised to the number of terms")
def constant_product(site: Reduction, setting: Setting) -> Node | None:
    if isinstance(site.span, IndexRange) and is_counted(site.span, setting) and not _moves_with(site.span)(site.body):
        return site.body ** size(site.span)
    return None
