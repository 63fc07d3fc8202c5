"""Expectations given a variable or an event, and indicators."""

from collections.abc import Iterator, Sequence

from symbayes.proofs.logic import all_of, any_of, threshold
from symbayes.proofs.rules.cases import conditioned_pairs, covering_case, merged_into, restricted
from symbayes.proofs.rules.moments import at_value, like
from symbayes.proofs.rules.rule import Rewrite, rule
from symbayes.proofs.setting import Setting
from symbayes.proofs.terms import Term, conjuncts, key, product, single_term
from symbayes.syntax import chances
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import (
    ONE,
    Call,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    add,
    equal,
    multiply,
)
from symbayes.syntax.walk import literal, mentions, walk


def is_known(node: Node, given: Sequence[Node], setting: Setting) -> bool:
    """Whether the values of the given variables settle the value of `node`."""
    if not setting.is_random(node) or key(node) in map(key, given):
        return True
    if isinstance(node, Operator):
        return all(is_known(each, given, setting) for each in setting.event_parts(node.given)[1])
    if isinstance(node, Reduction):
        return setting.cast.depends(node) <= set(given)
    return not isinstance(node, Name | Indexed) and all(is_known(each, given, setting) for each in node.children())


@rule("E", "Take out what is known", "Bring in what is known")
def known_factors(site: Operator, setting: Setting) -> Rewrite | None:
    variables, term = setting.event_parts(site.given)[1], single_term(site.args[0])
    parts = term.parts() if term and variables else []
    known = [part for part in parts if is_known(part, variables, setting)]
    if not (term and any(map(setting.is_random, known))):
        return None
    rest = [part for part in parts if part not in known]
    found = product(Term(term.scale, {}).node(), *known, like(site, "E", product(*rest)) if rest else ONE)
    return Rewrite(found, say("given {}, {} is a constant", listed(variables), product(*known)))


def _values_given(events: Sequence[Node], setting: Setting) -> Iterator[tuple[Node, Node]]:
    """Each variable that the events fix, with its value."""
    for each in conjuncts(events):
        match each:
            case Rel((Name() | Indexed() as variable, value), ("=",)):
                if setting.is_random(variable) and not setting.is_random(value):
                    yield variable, value


@rule("E Var Cov P", "Put in the value that the condition gives")
def given_value(site: Operator, setting: Setting) -> Node | None:
    for variable, value in _values_given(site.given, setting):
        args = tuple(at_value(arg, variable, value, setting) or arg for arg in site.args)
        if args != site.args and (site.name != "P" or all(map(setting.is_random, args))):
            return like(site, site.name, *args)
    return None


@rule("P", "The same event, with the value of the one variable put in")
def fixed_value(site: Operator, setting: Setting) -> Node | None:
    parts = conjuncts(site.args)
    for variable, value in _values_given(parts, setting):
        joint = [part for part in parts if setting.cast.depends(part) > {variable}]
        found = tuple((part in joint and at_value(part, variable, value, setting)) or part for part in parts)
        if found != parts:
            return like(site, "P", *found)
    return None


def _as_mean(inner: Operator) -> Node:
    return inner.args[0] if inner.name == "E" else Call("indicator", (all_of(inner.args),))


def _conditional_factors(site: Operator, setting: Setting) -> list[tuple[Operator, Node]]:
    """Each factor `E[X | G]` whose G settles the condition of `site`, with the product of the other factors."""
    term = single_term(site.args[0])
    return [
        (base, product(site.args[0], 1 / base))
        for base, power in (term.factors.values() if term else ())
        if isinstance(base, Operator) and base.name in ("E", "P") and power > 0 and base.given
        if not (events := setting.event_parts(base.given)[0]) or set(events) <= set(conjuncts(site.given))
        if setting.is_random(base)
        and all(each in events or is_known(each, base.given, setting) for each in conjuncts(site.given))
    ]


@rule("E", "By the tower rule")
def tower(site: Operator, setting: Setting) -> Rewrite | None:
    for inner, rest in _conditional_factors(site, setting):
        if any(isinstance(part, IndexRange) and setting.is_random(part) for part in walk(inner)):
            continue
        alone = not any(other.given == inner.given for other, _ in _conditional_factors(like(site, "E", rest), setting))
        if alone and is_known(rest, inner.given, setting):
            why = say("given {}, {} is a constant", listed(inner.given), rest) if setting.is_random(rest) else ()
            plain = inner.name == "P" and rest == ONE
            return Rewrite(like(site, "P", *inner.args) if plain else like(site, "E", rest * _as_mean(inner)), why)
    return None


@rule("E", "By the tower rule, taking out what is known")
def condition_first(site: Operator, setting: Setting) -> Rewrite | None:
    """E[X E[Z | Y]] is E[E[X | Y] E[Z | Y]]."""
    for inner, _ in _conditional_factors(site, setting):
        parts = (single_term(site.args[0]) or Term(ONE.value, {})).parts()
        unknown = [part for part in parts if not is_known(part, inner.given, setting)]
        finer = any(
            is_known(inner, other.given, setting) and not is_known(other, inner.given, setting)
            for other, _ in _conditional_factors(site, setting)
        )
        if unknown and not finer:
            rest = product(*unknown)
            found = like(site, "E", product(site.args[0], 1 / rest, Operator("E", (rest,), inner.given)))
            return Rewrite(found, say("condition on {}", listed(inner.given)))
    return None


@rule("E Var", "Condition on the number of terms, by the tower rule or the law of total variance")
def random_length(site: Operator, setting: Setting) -> Node | None:
    lengths = [
        part.span.high
        for part in walk(site.args[0])
        if isinstance(part, Reduction) and isinstance(part.span, IndexRange)
    ]
    counts = tuple(dict.fromkeys(each for each in lengths if isinstance(each, Name) and setting.is_random(each)))
    if not counts or site.given or is_known(site.args[0], counts, setting):
        return None
    mean = Operator("E", site.args, counts)
    if site.name == "E":
        return Operator("E", (mean,))
    return Operator("E", (Operator("Var", site.args, counts),)) + Operator("Var", (mean,))


@rule("E", "By the definition of expectation given an event")
def given_event(site: Operator, setting: Setting) -> Node | None:
    events, variables = setting.event_parts(site.given)
    if not events or any(map(setting.is_point_of_density, events)):
        return None
    return restricted(Operator("E", site.args, variables), all_of(events)) / Operator("P", events, variables)


@rule("Mul", "By the definition of expectation given an event")
def weighted_condition(site: Mul, setting: Setting) -> Node | None:
    for first, second in conditioned_pairs(site, ("E",)):
        if second.name == "P":
            return merged_into(
                site, first, second, restricted(Operator("E", first.args, second.given), all_of(second.args))
            )
    return None


def _indicated(term: Term | None) -> tuple[list[Node], list[Node]]:
    """The events of a term's indicators, and its other factors."""
    events, others = [], [Term(term.scale, {}).node()] if term else []
    for (base, power), part in zip(term.factors.values(), term.parts(), strict=True) if term else ():
        if isinstance(base, Call) and base.name == "indicator" and power > 0:
            events.append(base.args[0])
        else:
            others.append(part)
    return events, others


@rule("E", "An indicator is 1 on its event and 0 elsewhere, so its expectation is the probability of the event")
def indicator_mean(site: Operator, setting: Setting) -> Node | None:
    events, others = _indicated(single_term(site.args[0]))
    if not events or any(map(setting.is_random, others)) or not all(map(setting.is_random, events)):
        return None
    return product(*others, like(site, "P", *conjuncts(events)))


@rule("indicator", "Write each indicator through those of simpler events")
def simple_indicators(site: Call, setting: Setting) -> Node | None:
    def of(event: Node) -> Node:
        return Call("indicator", (event,))

    match site.args[0]:
        case Logic("not", (inner,)):
            return 1 - of(inner)
        case Logic("and", parts):
            return multiply(map(of, parts))
        case Logic("or", cases):
            first, last = of(any_of(cases[:-1])), of(cases[-1])
            return first + last - first * last
        case Rel(_, ops) as event if ops == ("!=",) or (threshold(event, setting.is_random) or (0, 0, False))[2]:
            return 1 - of(chances.negated(event))
    return None


@rule("Mul Pow", "An indicator is its own square, and those of exclusive events multiply to 0")
def indicator_products(site: Node, setting: Setting) -> Node | None:
    events, others = _indicated(single_term(site))
    if len(events) > 1 and not setting.outcomes.possible(*events):
        return add(())
    found = product(*others, *(Call("indicator", (event,)) for event in events)) if events else site
    return found if key(found) != key(site) else None


@rule("sum", "By linearity of expectation, as the indicators add up to 1")
def total_expectation(site: Reduction, setting: Setting) -> Rewrite | None:
    body, (case, why) = site.body, covering_case(site, setting)
    if not (isinstance(body, Operator) and body.name == "E" and case):
        return None
    whole = like(body, "E", product(body.args[0], 1 / Call("indicator", (case,))))
    return None if mentions(whole, [site.span.index]) else Rewrite(whole, why)


@rule("E", "By the definition of expectation, a sum of values weighted by their probabilities")
def listed_values(site: Operator, setting: Setting) -> Node | None:
    """For a variable declared with its few values."""
    variable, *others = setting.cast.depends(site.args[0]) or [ONE]
    values = setting.cast.problem.ranges.get(variable.id, ()) if isinstance(variable, Name) and not others else ()
    terms = [at_value(site.args[0], variable, each, setting) for each in values]
    if not terms or None in terms or len({literal(each) for each in values} - {None}) != len(values):
        return None
    return add(
        product(term or ONE, like(site, "P", equal(variable, each))) for term, each in zip(terms, values, strict=True)
    )
