"""The algebra of sums, means and products."""

from collections.abc import Sequence
from fractions import Fraction

from symbayes.algebra.integrals import Diverges, Unworkable, integral, series
from symbayes.notation.bridge import symbol
from symbayes.notation.prose import say
from symbayes.notation.reading.resolving import combined
from symbayes.notation.tree import (
    INFINITY,
    ONE,
    ZERO,
    Choice,
    Indexed,
    Mul,
    Name,
    Node,
    Operator,
    Over,
    Rel,
    Span,
    Values,
    add,
    multiply,
    node,
)
from symbayes.notation.walk import literal, mentions, names, substitute, walk
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Term, Test, collected, key, linear_terms, look, node_of, polynomial, product

_MOST_WRITTEN_OUT = 40
Spans = tuple[Span | Values, ...]


def size(span: Span) -> Node:
    return collected(span.high - span.low + 1)


def is_counted(span: Span | Values, setting: Setting) -> bool:
    """Whether `size` is the number of terms, which it is not for 3..1."""
    return isinstance(span, Span) and setting.sign(size(span)).nonnegative


def as_sum(over: Over) -> tuple[Node, Over]:
    """A sum or a mean, as a constant times a sum."""
    scale = 1 / size(over.span) if over.op == "mean" and isinstance(over.span, Span) else ONE
    return scale, Over("sum", over.body, over.span)


def renamed(over: Over, index: str) -> Over:
    span = Span(index, *over.span.children()) if isinstance(over.span, Span) else Values(index, over.span.variable)
    return Over(over.op, substitute(over.body, {Name(over.span.index): Name(index)}), span)


def is_finite(over: Over) -> bool:
    return isinstance(over.span, Values) or (over.op != "integral" and INFINITY not in walk(over.span))


def multiplied_out(inside: Node, varies: Test) -> Node | None:
    """None where no product of varying things has a bracket to open or a factor to gather."""
    cores = [core for _, core in linear_terms(inside, varies)]
    if all(
        look(core) == look(node_of(polynomial(core, varies))) and len(linear_terms(core, varies)) == 1 for core in cores
    ):
        return None
    return node_of(polynomial(inside, varies))


def _moves_with(*spans: Span | Values) -> Test:
    return lambda part: mentions(part, [span.index for span in spans])


@rule("sum mean prod all any", "Write out the terms")
def written_out(site: Over, setting: Setting) -> Node | None:
    terms = [substitute(site.body, {Name(site.span.index): point}) for point in _points(site, setting)]
    return combined(site.op, terms) if terms else None


def _points(over: Over, setting: Setting) -> Sequence[Node]:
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


def _is_named_mean(mean: Over, setting: Setting) -> bool:
    return isinstance(mean.body, Indexed) and any(
        isinstance(each, Over) and key(each) == key(mean) for each in setting.written
    )


@rule("mean", "By the definition of the mean")
def mean_as_sum(site: Over, setting: Setting) -> Node | None:
    return None if _is_named_mean(site, setting) or not isinstance(site.span, Span) else product(*as_sum(site))


@rule("sum", "By the definition of the mean")
def sum_as_mean(site: Over, setting: Setting) -> Node | None:
    mean = Over("mean", site.body, site.span)
    return size(site.span) * mean if isinstance(site.span, Span) and _is_named_mean(mean, setting) else None


@rule("sum", "Multiply out", "Factorise")
def expanded_terms(site: Over, setting: Setting) -> Node | None:
    body = multiplied_out(site.body, _moves_with(site.span)) if isinstance(site.span, Span) else None
    return body and Over(site.op, body, site.span)


@rule("sum integral", "Sum term by term, and take out the factors that do not change", "Bring everything under one sum")
def regrouped(site: Over, setting: Setting) -> Node | None:
    if not is_finite(site) or expanded_terms.rewrite(site, setting):
        return None
    found = add(_nested(site.op, spans, term, setting) for spans, term in _flattened(site, (), setting))
    return found if look(found) != look(site) else None


def _flattened(over: Over, outer: Spans, setting: Setting) -> list[tuple[Spans, Term]]:
    """Each term with all the sums that it stands under."""
    spans = (*outer, over.span)
    moves = _moves_with(*spans)
    found = []
    for term in polynomial(over.body, moves).values():
        inner = (base for base, power in term.factors.values() if power == 1 and isinstance(base, Over))
        deeper = next((each for each in inner if each.op == over.op and is_finite(each) and moves(each)), None)
        if deeper is None:
            found.append((spans, term))
            continue
        rest = Term(term.scale, {own: pair for own, pair in term.factors.items() if pair[0] is not deeper}).node()
        if deeper.span.index in (*names(rest, *spans), *(span.index for span in spans)):
            deeper = renamed(deeper, setting.fresh("jkl", over, *spans))
        found += _flattened(Over(over.op, rest * deeper.body, deeper.span), spans, setting)
    return found


def _nested(op: str, spans: Spans, term: Term, setting: Setting) -> Node:
    """Innermost are the sums that only probabilities depend on: those can be added up."""
    parts = term.parts()

    def depth(span: Span | Values) -> tuple[bool, str]:
        users = [part for part in parts if mentions(part, [span.index])]
        weights = all(isinstance(each, Operator) and each.name in ("P", "pdf") for each in users)
        return weights, repr(span.variable) if isinstance(span, Values) else ""

    tangled = any(_moves_with(*spans)(span) for span in spans)
    for span in reversed(spans if tangled else sorted(spans, key=depth)):
        moves = _moves_with(span)
        inside = [part for part in parts if moves(part)]
        total = (
            size(span)
            if not inside and isinstance(span, Span) and is_counted(span, setting)
            else Over(op, product(*inside or [ONE]), span)
        )
        parts = [*(part for part in parts if not moves(part)), total]
    return product(node(term.scale), *parts)


@rule("sum", "The terms are symmetric, so those above the diagonal are half of those off it")
def triangle(site: Over, setting: Setting) -> Node | None:
    outer, inner = site.span, site.body
    rest: Node = ONE
    if isinstance(inner, Mul) and isinstance(inner.factors[-1], Over):
        rest, inner = multiply(inner.factors[:-1]), inner.factors[-1]
    if not (isinstance(inner, Over) and inner.op == "sum" and isinstance(outer, Span) and isinstance(inner.span, Span)):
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
        or any(isinstance(part, Over) and mentions(part, (i.id, j.id)) for part in walk(body))
    ):
        return None
    if share != 1 and key(body) != key(substitute(body, {i: j, j: i})):
        return None
    whole, diagonal = Over("sum", body, Span(j.id, low, high)), substitute(body, {j: i})
    return product(
        node(share), Over("sum", whole, Span(i.id, low, high)) - Over("sum", diagonal, Span(i.id, low, high))
    )


@rule("sum prod all any", "Set the last term apart", "Take the last term in")
def last_term(site: Over, setting: Setting) -> Node | None:
    """Only an induction uses it."""
    match site.span:
        case Span(_, low, Name(name) as high) if low in (ZERO, ONE) and name in setting.cast.constants:
            return _apart(site, high, low, high - 1)
    return None


@rule("sum prod all any", "Set one term apart", "Take one more term in")
def one_more(site: Over, setting: Setting) -> Node | None:
    """Where the claim has a span that is one term shorter, at either end."""
    span = site.span
    if not isinstance(span, Span) or setting.is_random(span) or not is_finite(site):
        return None
    written = {tuple(map(key, each.children())) for each in setting.written if isinstance(each, Span)}
    for end, low, high in ((span.high, span.low, span.high - 1), (span.low, span.low + 1, span.high)):
        if (key(low), key(high)) in written and setting.sign(size(span)).positive:
            return _apart(site, end, low, high)
    return None


def _apart(whole: Over, end: Node, low: Node, high: Node) -> Node:
    rest = Over(whole.op, whole.body, Span(whole.span.index, collected(low), collected(high)))
    return combined(whole.op, [rest, substitute(whole.body, {Name(whole.span.index): end})])


@rule("sum integral", "By a standard result")
def closed_form(site: Over, setting: Setting) -> Rewrite | None:
    span = site.span
    if (
        not isinstance(span, Span)
        or not _moves_with(span)(site.body)
        or (is_finite(site) and not is_counted(span, setting))
    ):
        return None
    if any(isinstance(part, Indexed | Operator | Over) and _moves_with(span)(part) for part in walk(site.body)):
        return None
    body, low, high = map(setting.expr, (site.body, span.low, span.high))
    try:
        worked = (series if site.op == "sum" else integral)(body, symbol(span.index), low, high, setting.signs)
    except (Diverges, Unworkable):
        return None
    return None if worked.conditions else Rewrite(setting.node(worked.value), say("{}", worked.kernel))


@rule("prod", "A factor that does not change is raised to the number of terms")
def constant_product(site: Over, setting: Setting) -> Node | None:
    if isinstance(site.span, Span) and is_counted(site.span, setting) and not _moves_with(site.span)(site.body):
        return site.body ** size(site.span)
    return None
