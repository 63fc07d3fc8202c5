"""The log-likelihood of a plate model, at any values of its unknowns or at their estimates."""

from collections.abc import Iterator

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.array_formulas import tidiest
from symbayes.algebra.arrays import ArrayFacts
from symbayes.algebra.nested_sums import NestedSums
from symbayes.derivation.builder import unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.distributions.likelihood import log_density
from symbayes.model.families.construction import build_law
from symbayes.model.plates.model import PlateLaw, PlateModel
from symbayes.model.problem import Find, Problem
from symbayes.solving.plates.estimators import Estimators, observed_in
from symbayes.solving.plates.simplex import is_on_simplex
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    Add,
    Alias,
    Call,
    Indexed,
    IndexRange,
    Name,
    Node,
    Pow,
    Reduction,
    add,
    call,
    equal,
    nested,
    relation,
)
from symbayes.syntax.walk import is_hat, mentions, names, walk, without_hats

_Spans = tuple[IndexRange, ...]
_Term = tuple[Node, _Spans]


def is_of_all_groups(asked: Node, problem: Problem) -> bool:
    """Whether it is a log-likelihood in something that the groups share. Any other is that of one group."""
    if not (isinstance(asked, Call) and asked.name == "LogLikelihood" and problem.plates):
        return False
    own = (name for each in asked.args for name in names(each)[:1])
    return any(name not in problem.plates.axes or is_on_simplex(problem, name) for name in own)


def find_log_likelihood(problem: Problem, goal: Find) -> Solution:
    """Raises NoAnswer."""
    model, asked = problem.plates, goal.asked
    assert model is not None
    assert isinstance(asked, Call)
    unknowns = [*map(without_hats, asked.args)]
    own = [names(each)[0] for each in unknowns if names(each)]
    for each in (each for each in unknowns if not _is_whole_unknown(each, model)):
        raise unsolved("A likelihood is a function of whole unknowns, as mu[k] and sigma^2 are, and {} is none.", each)
    laws = [law for law in model.laws if law.name not in own]
    if model.hidden or model.likelihoods or any(law.name not in observed_in(model) for law in laws):
        raise unsolved("Beside indices, the log-likelihood needs every other variable with a law to be observed.")
    terms = [each for law in laws for each in _terms(law, model, own)]
    formula = _summed(terms, problem)
    reason = say("The log-likelihood is the sum of the logarithms of the densities.")
    steps, needs = [Step(reason, equal(Call(asked.name, tuple(unknowns)), formula))], list[Node]()
    if hats := [each.args[0] for each in asked.args if isinstance(each, Call) and is_hat(each)]:
        estimators = Estimators(problem, goal)
        terms = [(_at_estimates(term, hats, estimators), spans) for term, spans in terms]
        formula = _summed(terms, problem)
        logarithms = (part for term, _ in terms for part in walk(term) if isinstance(part, Call) and part.name == "log")
        needs += estimators.conditions
        needs += (relation(each.args[0], ">", 0) for each in logarithms if any(map(is_hat, _shown_in(each))))
        steps += [*estimators.steps, Step(say("Put in the estimates."), equal(asked, formula))]
    conditions = tuple(dict.fromkeys(needs))
    result = Result(goal.name, Status.DETERMINED, asked, formula, conditions)
    return Solution(say("{}", asked), (result,), under(conditions, steps))


def _shown_in(formula: Node) -> Iterator[Node]:
    return (part.shown for part in walk(formula) if isinstance(part, Alias))


def _is_whole_unknown(target: Node, model: PlateModel) -> bool:
    base = target.base if isinstance(target, Pow) and target == target.base**2 else target
    if not isinstance(base, Name | Indexed) or not any({*names(base)[:1]} & {*law.arguments} for law in model.laws):
        return False
    return isinstance(base, Name) or all(isinstance(each, Name) for each in base.indices)


def _terms(law: PlateLaw, model: PlateModel, unknowns: list[str]) -> Iterator[_Term]:
    """Those of the logarithm of its density, each with the ranges that it is summed over."""
    if law.statement.given or law.written.name in ("Categorical", "Dirichlet", "any"):
        raise unsolved("Beside indices, symbayes does not write out the log-likelihood of {}.", law.variable)
    if (vector := law.vector) and isinstance(vector.span, IndexRange):
        yield call("log", call("factorial", Reduction("sum", law.variable, vector.span))), law.spans
        yield -call("log", call("factorial", law.variable)), (*law.spans, vector.span)
        yield law.variable * call("log", vector.body), (*law.spans, vector.span)
        return
    built = build_law(law.written, (law.variable,))
    if built.density is None or not built.is_named or any(mentions(each, unknowns) for each in built.support):
        raise unsolved("Beside indices, a log-likelihood needs named laws whose supports hold no unknown.")
    whole = from_sympy(log_density(built.density, ArrayFacts(model, law.variable).about(built.density)))
    yield from ((term, law.spans) for term in (whole.terms if isinstance(whole, Add) else [whole]))


def _at_estimates(formula: Node, targets: list[Node], estimators: Estimators) -> Node:
    """Of a scale that is estimated as its square, the law holds only the square or the size."""
    squares = {names(each)[0] for each in targets if isinstance(each, Pow)}
    own = {names(each)[0] for each in targets}

    def changed(part: Node) -> Node:
        match part:
            case Call("log", (Name(name) | Indexed(name) as scale,)) if name in squares:
                return call("log", changed(scale**2)) / 2
        base = part.base if isinstance(part, Pow) and part == part.base**2 else part
        if not (isinstance(base, Name | Indexed) and not own.isdisjoint(names(base)[:1])):
            return part.map(changed)
        if names(base)[0] not in squares:
            return estimators.of(call("hat", part)) if base is part else part.map(changed)
        square = estimators.of(call("hat", base**2))
        return call("sqrt", square) if base is part else square

    return changed(formula)


def _summed(terms: list[_Term], problem: Problem) -> Node:
    """With the sums worked out, where a term is the same for all or its sum holds no observation."""
    model, same, others = problem.plates, dict[_Spans, list[Node]](), []
    assert model is not None
    for term, spans in terms:
        if spans and not model.free_ranges(term):
            same.setdefault(spans, []).append(term)
        else:
            tidy = _tidied(whole := nested("sum", term, spans), problem)
            others.append(whole if mentions(tidy, observed_in(model)) else tidy)
    return add((*(_tidied(nested("sum", ONE, spans), problem) * add(own) for spans, own in same.items()), *others))


def _tidied(formula: Node, problem: Problem) -> Node:
    assert problem.plates is not None
    sums = NestedSums(problem.plates, formula)
    return tidiest(sums.form(formula), sums, problem.order)
