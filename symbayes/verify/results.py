"""What each kind of result claims, and how a witness would contradict it. Each test gives None for what holds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, permutations

from symbayes.errors import LimitError
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.families.construction import build_law
from symbayes.model.families.densities import on_support
from symbayes.model.families.law import Law
from symbayes.model.problem import Estimate
from symbayes.syntax.chances import chance, conjuncts, negated
from symbayes.syntax.evaluation import MP, Environment, Undefined, Unevaluable, Value, close, holds, value
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    ZERO,
    ArgMax,
    Call,
    Group,
    Keyword,
    Logic,
    Name,
    Node,
    Operator,
    Reduction,
    Rel,
    Text,
    add,
    call,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import items_in, mentions, substitute, walk, without_aliases, without_hats
from symbayes.verify.claims import check
from symbayes.verify.findings import Breach, Finding, gravest
from symbayes.verify.laws import VARIABLE
from symbayes.verify.maximisers import holds_at_the_maximum
from symbayes.verify.meanings import DATA, with_squares
from symbayes.verify.measure import ReferenceMeasure
from symbayes.verify.obligation import cases
from symbayes.verify.semantics import Semantics
from symbayes.verify.statements import instances, laws_as_claims, satisfies, statements_in, structures_of, surely

_WITNESSES = 3
_SOME_SIZE = node(Fraction(3, 10))
_NEARBY = (ONE, node(Fraction(9, 10)), node(Fraction(11, 10)))  # multiples of an estimate, of which the first is best
_HAIR = node(Fraction(1, 1000))  # by which a witness is to pass a bound


def claims_of(
    asked: Node,
    formula: Node | None,
    bounds: tuple[Node, Node] | None,
    statement: Node | None,
    semantics: Semantics,
    law: Law | None = None,
    is_approximate: bool = False,
) -> Iterator[Node]:
    """Those of a determined answer, and of the headline that names its law."""
    model, methods = semantics.problem.model, {getattr(each, "method", "MLE") for each in semantics.problem.goals}
    is_by_likelihood = model and methods == {"MLE"} and not model.priors
    of_size = "<=" if model and any(each.discrete for each in model.observations) else "="
    match asked:
        case Call("Credible", (target, level)) if bounds:
            of_tail = "<=" if model and any(each.discrete for each in model.priors) else "="
            for miss in (relation(target, "<", bounds[0]), relation(target, ">", bounds[1])):
                yield relation(chance([miss], [DATA]), of_tail, (1 - level) / 2)
        case Call("Asymptotic", (Call("hat", (target,)),)) if formula and is_by_likelihood:
            yield equal(call("CRLB", target), formula)
        case Call("WaldInterval", (target, level)) if bounds and is_by_likelihood:
            margin = call("quantile", call("Normal", 0, 1), (1 + level) / 2) * call("SE", without_hats(target))
            yield from map(equal, bounds, (target - margin, target + margin))  # at the estimate
        case Call("Confidence", (target, level)) if bounds and not is_approximate:
            for miss in (relation(bounds[0], ">", target), relation(bounds[1], "<", target)):
                yield relation(chance([miss]), of_size, (1 - level) / 2)
        case Call("Test", (_, size)) if formula and not is_approximate:
            yield relation(chance([formula]), of_size, size)
        case Call("PValue") if formula and not is_approximate:
            yield relation(chance([relation(formula, "<=", _SOME_SIZE)]), of_size, _SOME_SIZE)
        case Call("UMVUE", (target,)) if formula:
            yield equal(Operator("E", (formula,)), target)
        case Call("BayesEstimate", (target, *typed)) if formula:
            hat = call("hat", target)
            loss = next((each.value if isinstance(each, Keyword) else each for each in typed), (hat - target) ** 2)
            best, *rivals = (Operator("E", (substitute(loss, {hat: formula * k}),), (DATA,)) for k in _NEARBY)
            yield from (relation(best, "<=", each) for each in rivals)
        case Call("ExponentialFamily") if statement and model:
            yield statement
        case Operator("Law", (subject,), given) if formula and law:
            if not law.is_named and isinstance(statement, Rel) and (law.discrete or statement.ops == ("~",)):
                yield statement  # masses can be tried exactly, and a count on a lattice has a law of its own
            if isinstance(formula, Call) and formula.name in SPELLINGS.values():
                yield relation(asked, "~", substitute(formula, {law.variable: VARIABLE}))
            else:
                yield equal(Operator("P", (equal(subject, law.variable),), given), formula)
            return
        case Operator("Stationary", (Name(process),)) if formula and (timeline := semantics.problem.timeline):
            own = sorted((at.time, name) for name, at in timeline.moments.items() if at.process == process)
            yield from _balance([name for _, name in own[-2:]], formula, semantics)
            return
        case Operator("ML" | "MAP") if formula:
            winners = items_in(formula)
            winners = tuple(Text(plain(each)) if mentions(each, semantics.random) else each for each in winners)
            env = semantics.stated(())
            yield equal(asked, Group("[]", tuple(sorted(winners, key=lambda each: str(value(each, env))))))
        case _:
            is_kernel = isinstance(asked, Call) and asked.name == "Jeffreys"
            yield relation(asked, "∝" if is_kernel else "=", formula or Group("[]", bounds or ()))
    match statement and without_aliases(statement):
        case Rel((subject, Call() as family), ("~",)) if formula:
            variables = items_in(subject)
            yield equal(formula, on_support(build_law(family, variables)))


def _balance(step: list[str], law: Node, semantics: Semantics) -> Iterator[Node]:
    """That the shares add up to 1, and that a step from the first variable to the second leaves each as it is."""
    shares, ranges = law.items if isinstance(law, Group) else (law, 1 - law), semantics.problem.ranges
    before, after = (
        [equal(Name(name), each) for each in ranges[name]] if name in ranges else [Name(name), negated(Name(name))]
        for name in step
    )
    yield equal(add(shares), 1)
    for share, state in zip(shares, after, strict=True):
        moves = zip(shares, before, strict=True)
        yield equal(share, add(each * Operator("P", (state,), (origin,)) for each, origin in moves if each != ZERO))


def under_the_null(asked: Node) -> tuple[Node, ...]:
    """The equations under which a test has its size."""
    match asked:
        case Call("Test" | "PValue", (Logic("vs", (null, _)) | null, *_)):
            parts = (link for part in conjuncts(null) if isinstance(part, Rel) for link in part.links())
            return tuple(equal(*each.terms) for each in parts)
    return ()


def estimate(
    subject: Node, claim: Node | None, formulas: Mapping[Node, Node], conditions: Sequence[Node], semantics: Semantics
) -> Finding | None:
    """`claim` holds where the unknowns are at their estimates, and `formulas` are those that have a closed form."""
    goal, unknowns = semantics.goal, semantics.unknowns
    assert isinstance(goal, Estimate)
    if claim is None:
        return Finding(subject, reason="no witness can show that there is no single maximum")
    if semantics.chances:
        return Finding(subject, reason="a fact about moments limits the unknowns")
    known = with_squares(formulas)
    if not all(each in known for each in unknowns):
        if goal.method == "moments":
            return Finding(subject, reason="not every unknown has a formula")
        return holds_at_the_maximum(without_hats(without_aliases(claim)), conditions, semantics)
    point = tuple(known[each] for each in unknowns)
    target = next(claim.children())
    by_invariance = substitute(claim, with_squares(dict(zip(unknowns, point, strict=True))))
    if target not in unknowns and (finding := check(by_invariance, semantics, conditions)):
        return finding
    if goal.method == "moments":
        return _moments_match([*conditions, *map(equal, unknowns, point)], semantics)
    best = equal(Group("()", point), ArgMax(semantics.objective, unknowns))
    findings = semantics.replayed((best, *conditions), lambda: filter(None, [check(best, semantics, conditions)]))
    return next(findings, None)


def _moments_match(conditions: Sequence[Node], semantics: Semantics) -> Finding | None:
    """At the estimate, as many of the first four moments are the sample's as there are unknowns."""
    model = semantics.problem.model
    assert model is not None
    findings: list[Finding | None] = []
    for power in range(1, 5):
        for law in model.observations:
            for term in (variable**power for variable in law.variables):
                moment = Reduction("mean", term, law.span) if law.span else term
                findings.append(check(equal(Operator("E", (moment,)), moment), semantics, conditions))
        if findings.count(None) >= len(model.unknowns):
            return None
    unchecked = [each for each in findings if each and not each.fails]
    return unchecked[0] if unchecked else gravest(findings)


def on_data(formula: Node, number: Node, conditions: Sequence[Node], semantics: Semantics) -> Finding | None:
    """The number is the formula's value on the problem's data, unless they break its conditions."""
    data = semantics.data
    with suppress(Undefined):
        if not all(holds(condition, semantics.stated(data)) for condition in conditions):
            return None
    is_rounded = any(getattr(part, "digits", None) for part in walk(number))
    return check(relation(formula, "≈" if is_rounded else "=", number), semantics, data)


def totals(conditions: Sequence[Node], semantics: Semantics) -> Finding | None:
    """Each typed law adds up to 1, with the constants that were found for it."""
    typed = (law.element(law.span.low) if law.span else law for law in semantics.problem.laws if not law.is_named)
    wholes = (chance([relation(law.variable, "<", INFINITY)]) for law in typed if law.density)
    return gravest(check(equal(whole, 1), semantics, conditions) for whole in wholes)


def refutation(claim: Node, described: Sequence[Node], semantics: Semantics) -> Finding | None:
    """The counterexample satisfies every statement, and not the claim."""
    problem, statements = semantics.problem, list(semantics.facts)
    if env := semantics.described(described):
        structures = (each for structure in structures_of(problem, env) for each in statements_in(structure, problem))
        facts = (each for fact in semantics.chances for each in instances(fact, problem, env))
        statements += [*map(surely, (*facts, *structures)), *laws_as_claims(problem, env)]
    breach = Breach(env or semantics.stated(described), False, True, "in the counterexample")
    for statement in statements:
        with suppress(Unevaluable):
            if not satisfies(statement, breach.env):
                return Finding(statement, breach)
    if (finding := check(claim, semantics, described)) is None:
        if isinstance(claim, Operator) or (isinstance(claim, Rel) and claim.ops in (("~",), ("→",))):
            return Finding(claim, reason="if it is false, that is by too little for a simulation to show")
        return Finding(Logic("not", (claim,)), breach)
    return None if finding.fails else finding


def inconsistent(subject: Node, conditions: Sequence[Node], semantics: Semantics) -> Finding | None:
    """It holds if the search for a distribution finds none."""
    model = semantics.problem.model
    if model and any(mentions(fact, model.observed) for fact in model.assumed):
        return Finding(subject, reason="an assumption about what is observed may be meant of every outcome")
    witness = next(semantics.environments(conditions, chance(())), None)
    return Finding(subject, Breach(witness, "inconsistent", "consistent")) if witness else None


def undefined(subject: Node, conditions: Sequence[Node], semantics: Semantics) -> Finding | None:
    """It fails if the quantity has a value wherever it is tried."""
    bounds = (each for law in semantics.problem.laws for each in law.support if isinstance(each, Rel))
    ends = {equal(*pair) for each in bounds if each.ops in (("<",), (">",)) for pair in permutations(each.terms)}
    if any(not ends.isdisjoint(part.given) for part in walk(subject) if isinstance(part, Operator)):
        return Finding(subject, reason="an end of an open support may count as inside or not")
    found = list(_values(subject, conditions, semantics))
    if found and not any(isinstance(each, Exception) for _, each in found):
        return Finding(subject, Breach(found[0][0], found[0][1], "undefined"))
    errors = [each for _, each in found if isinstance(each, Exception)]
    if any(not isinstance(each, Unevaluable | LimitError) for each in errors):
        return None
    return Finding(subject, reason=str(errors[0]) if errors else "nothing satisfies the facts")


def undetermined(
    subject: Node, bounds: tuple[Node, Node] | None, conditions: Sequence[Node], semantics: Semantics
) -> Finding | None:
    """No distribution passes a bound, and some come near each. With no bounds, two must disagree."""
    if bounds is None:
        found = [each for _, each in _values(subject, conditions, semantics) if not isinstance(each, Exception)]
        differ = any(not close(each, found[0], 1e-3) for each in found)
        return None if differ else Finding(subject, reason="no two distributions were found that disagree on it")
    if finding := check(Rel((bounds[0], subject, bounds[1]), ("<=", "<=")), semantics, conditions):
        return finding
    for bound, op, sign in zip(bounds, (">=", "<="), (-1, 1), strict=True):
        if INFINITY not in walk(bound):
            claim, beyond = relation(subject, op, bound), "<=" if sign < 0 else ">="
            finding = check(claim, semantics, [*conditions, relation(subject, beyond, bound + sign * _HAIR)])
            if finding and finding.fails:
                return finding
            near = [*conditions, relation(subject, beyond, bound - sign * 30 * _HAIR)]
            if next(semantics.environments(near, subject), None) is None:
                return Finding(claim, reason=f"no distribution was found that comes near {plain(bound)}")
    return None


def _values(subject: Node, conditions: Sequence[Node], semantics: Semantics) -> Iterator[tuple[Environment, Value]]:
    """In a few environments. Where there is none, or it is too uncertain, the error stands for the value."""
    for env in islice(semantics.environments(conditions, subject), _WITNESSES):
        try:
            there, found = next(cases(lambda case: value(subject, case), env))
            measure = there.measure
            copies = measure.replicates() if isinstance(measure, ReferenceMeasure) else ()
            if not all(close(value(subject, there.given({}, each)), found, 0.01) for each in copies):
                raise Unevaluable("it could not be computed accurately")
            yield there, Undefined("it is infinite") if found in (MP.inf, -MP.inf) else found
        except (Undefined, LimitError) as error:
            yield env, error
