"""Which engines take which goal, and in what order."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from symbayes.derivation.notebook import Notebook
from symbayes.derivation.result import Solution, Status
from symbayes.model.problem import Estimate, Find, Problem, Prove, asked_in
from symbayes.model.questions import has_limit, has_summary, is_about_model
from symbayes.syntax.information import has_logarithmic_sum, measures_in
from symbayes.syntax.tree import Add, Derivative, Div, Indexed, Logic, Name, Node, Num, Operator, Pow, Reduction, Rel
from symbayes.syntax.walk import has_operator, names, walk

Engine: TypeAlias = Callable[[], Solution]
Ask: TypeAlias = Callable[[Problem, Node, dict[str, Node]], Solution]
Settle: TypeAlias = Callable[[Problem, Node], Solution]
_ADD_UP = ("Bernoulli", "Binomial")  # to a named law
_LONG = 12


def engines(
    problem: Problem, goal: Estimate | Find | Prove, notebook: Notebook, ask: Ask, settle: Settle
) -> Iterator[Engine]:
    """Where two can settle a goal they agree, so their order only picks the steps that are shown.

    They are imported as they are needed, since start-up is most of a command's time. An engine may `ask` for another
    quantity, with values put in for some names, or have another claim settled.
    """
    if isinstance(goal, Find | Prove) and (found := _by_graph(problem, goal)):
        yield lambda: found
        return
    match goal:
        case Estimate(method="moments"):
            from symbayes.inference.method_of_moments import by_moments

            yield partial(by_moments, problem, goal)
        case Estimate():
            from symbayes import estimation

            yield partial(estimation.estimate, problem, goal)
        case Find() if measures_in(*problem.facts):
            from symbayes import proofs

            yield partial(proofs.from_stated_information, problem, goal)
        case Find(asked) if measures_in(problem.defined(asked)):
            from symbayes.probability import entropies

            by_tables, by_laws = partial(entropies.answer, problem, goal), partial(_by_laws, problem, goal, notebook)
            yield from (by_tables, by_laws) if entropies.has_tables(problem, asked) else (by_laws, by_tables)
        case Prove(claim) if measures_in(*map(problem.defined, (claim, *problem.facts))):
            from symbayes import proofs

            by_values = partial(proofs.by_values, problem, goal, partial(ask, problem))
            yield from (partial(proofs.by_information, problem, goal, ask), by_values)
            yield partial(proofs.as_means, problem, goal, partial(settle, problem))
        case Find(asked):
            by_laws, by_facts = partial(_by_laws, problem, goal, notebook), partial(_by_facts, problem, goal)
            if is_plain_derivative(problem.defined(asked)):
                from symbayes.solving.derivatives import differentiate

                yield partial(differentiate, problem, goal)
                return
            if any(_ties_elements(each, problem) for each in problem.facts):
                yield partial(_by_bilinearity, problem, goal, ask)
            if _may_fix_constants(problem, goal):
                yield partial(_by_constants, problem, goal, ask)
            if samples := _normal_samples(problem, meaning := problem.defined(asked)):
                both = by_laws, partial(_by_quadratic_forms, problem, goal)
                yield from reversed(both) if _are_mixed(samples, meaning) else both
            elif is_about_model(meaning) or is_about_laws(meaning):
                yield by_laws
            elif has_summary(meaning, *map(problem.defined, problem.facts)):
                both = by_laws, partial(_by_table, problem, goal, ask)
                yield from reversed(both) if is_of_long_sum(problem, meaning) else both
            else:
                prefers_laws = problem.model or _reads_a_law(problem, meaning)
                yield from (by_laws, by_facts) if prefers_laws else (by_facts, by_laws)
        case Prove():
            from symbayes import proofs

            if has_limit(goal.claim):
                yield partial(proofs.by_limits, problem, goal, partial(ask, problem))
                return
            if proofs.is_about_laws(goal.claim):
                yield partial(proofs.by_laws, problem, goal, partial(ask, problem), partial(settle, problem))
                return
            by_values = partial(proofs.by_values, problem, goal, partial(ask, problem))
            by_rules = partial(_by_rules, problem, goal, by_values)
            prefers_values = problem.network or problem.tables or problem.model or _gives_numbers(problem)
            yield from (by_values, by_rules) if prefers_values else (by_rules, by_values)
            yield from [partial(proofs.by_information, problem, goal, ask)] * has_logarithmic_sum(goal.claim)


def _by_graph(problem: Problem, goal: Find | Prove) -> Solution | None:
    """None unless the goal is one that follows a network's graph, at a cost that the general engines cannot match."""
    (asked,) = map(problem.defined, asked_in(goal))
    is_long_run = any(isinstance(part, Operator) and part.name == "Stationary" for part in walk(asked))
    if not (is_long_run or problem.network or problem.tables):
        return None
    from symbayes.algebra.integrals import Unworkable
    from symbayes.probability.graphs import messages, separation, stationary

    if is_long_run:
        return stationary.answer(problem, goal)
    with suppress(Unworkable):
        return separation.by_separation(problem, goal) if isinstance(goal, Prove) else messages.answer(problem, goal)
    return None


def _may_fix_constants(problem: Problem, goal: Find) -> bool:
    """Whether all that is stated in P, E and their kin is equations about laws, which have constants to solve for."""
    table, stated = problem.symbols, [fact for fact in map(problem.defined, problem.facts) if has_operator(fact)]
    if not stated or table.ties or is_about_model(problem.defined(goal.asked)):
        return False
    laws = [table[name].law for name in table.ancestors(table.random_in(*stated))]
    constants = {*names(*stated, *(law.written for law in laws if law))} - table.random - problem.supplied
    return (
        bool(laws and constants) and all(laws) and all(isinstance(each, Rel) and each.ops == ("=",) for each in stated)
    )


def is_plain_derivative(asked: Node) -> bool:
    """Whether it has a derivative, and nothing else to work out: no moment, estimate or series."""
    parts = list(walk(asked))
    has_series = any(isinstance(each, Reduction) and Indexed not in map(type, walk(each)) for each in parts)
    return Derivative in map(type, parts) and not (has_series or has_operator(asked) or is_about_model(asked))


def is_of_long_sum(problem: Problem, asked: Node) -> bool:
    """Whether it is about a plain sum of many counts, whose laws are all numbers and give it no named law."""
    match asked:
        case Operator(_, (Add(terms) | Div(Add(terms), Num()), *_), ()) if len(terms) > _LONG:
            laws = (e.discrete and not names(e.written) and e.written.name not in _ADD_UP for e in problem.laws)
            is_plain = all(isinstance(each, Name) and each.id in problem.symbols.random for each in terms)
            return is_plain and bool(problem.laws) and all(laws) and not (problem.facts or problem.structures)
    return False


def is_about_laws(asked: Node) -> bool:
    return any(isinstance(part, Operator) and part.name in ("Law", "Limit", "independent") for part in walk(asked))


def _normal_samples(problem: Problem, asked: Node) -> tuple[str, ...]:
    """Those in a statistic whose law is asked for, where every law is a plain normal one."""
    are_normal = all(law.written.name == "Normal" and not law.clauses for law in problem.symbols.laws)
    is_law = isinstance(asked, Operator) and asked.name == "Law" and not (asked.given or is_about_model(asked))
    own = problem.symbols.random_in(asked) if are_normal and is_law else ()
    have_laws = all(problem.symbols[name].law for name in own)
    return tuple(name for name in own if have_laws and name in problem.scope.samples)


def _are_mixed(samples: tuple[str, ...], asked: Node) -> bool:
    """Whether a square under a sum holds more than one of them."""
    inside = (each for part in walk(asked) if isinstance(part, Reduction) for each in walk(part))
    return any(isinstance(each, Pow) and len({*names(each)} & {*samples}) > 1 for each in inside)


def _reads_a_law(problem: Problem, asked: Node) -> bool:
    """Whether it asks, of variables with laws, for a density, a formula at any point, a central moment, or a mean
    given a statistic."""
    table = problem.symbols
    if not all(table[name].law for name in table.ancestors(table.random_in(asked))):
        return False
    in_laws = names(*(part for law in table.laws for part in (law.subject, law.written)))
    operators = [part for part in walk(asked) if isinstance(part, Operator)]
    has_point = any(each.name in ("P", "E") and {*names(each)} - {*in_laws, *problem.supplied} for each in operators)
    is_central = any(has_operator(arg) for each in operators for arg in each.args)
    given = (part for each in operators for part in each.given)
    has_statistic = not all(isinstance(part, Name | Indexed | Rel | Logic) for part in given)
    sums = (part for each in operators if each.name in ("E", "Var") for part in each.given if isinstance(part, Rel))
    if all(law.written.name in ("Poisson", "Binomial") for law in table.laws) and not problem.facts:
        has_statistic |= any(each.ops == ("=",) and isinstance(each.terms[0], Add) for each in sums)
    long = [] if problem.facts else [law for law in table.laws if law.has_more_trials(_LONG)]
    if isinstance(asked, Operator) and asked.name == "P":  # a table of numbers is quick, but not one of polynomials
        is_long = not (asked.given or table.laws[1:]) and any(names(law.written) for law in long)
    else:
        is_long = bool(long) and not any(each.name == "P" or each.given for each in operators)
    return has_point or is_central or has_statistic or is_long or any(each.name == "pdf" for each in operators)


def _gives_numbers(problem: Problem) -> bool:
    """Whether its facts are several probabilities, each with its number."""
    sides = [fact.terms for fact in problem.facts if isinstance(fact, Rel) and fact.ops == ("=",)]
    chances = [number for of, number in sides if isinstance(of, Operator) and of.name == "P"]
    return len(problem.facts) == len(chances) > 2 and not names(*chances) and not any(map(has_operator, chances))


def _by_rules(problem: Problem, goal: Prove, by_values: Engine) -> Solution:
    """A proof under conditions stands only if the claim is not seen to be false outside them."""
    from symbayes import proofs

    found = proofs.prove(problem, goal)
    if found.results[0].conditions and (other := by_values()).results[0].status == Status.REFUTED:
        return other
    return found


def _by_laws(problem: Problem, goal: Find, notebook: Notebook) -> Solution:
    from symbayes.inference.answering import answer

    return answer(problem, goal, notebook)


def _by_quadratic_forms(problem: Problem, goal: Find) -> Solution:
    from symbayes.solving.plates.laws import as_arrays

    return as_arrays(problem, goal)


def _ties_elements(fact: Node, problem: Problem) -> bool:
    """Whether it gives a covariance of elements, at every index, of samples with laws."""
    match fact:
        case Rel((Operator("Cov", (Indexed(first, Name()), Indexed(second, Name()))), _), ("=",)):
            return all(name in problem.symbols and problem.symbols[name].law for name in (first, second))
    return False


def _by_bilinearity(problem: Problem, goal: Find, ask: Ask) -> Solution:
    from symbayes.solving.tied_samples import by_bilinearity

    return by_bilinearity(problem, goal, ask)


def _by_facts(problem: Problem, goal: Find) -> Solution:
    from symbayes.probability.answering import answer

    return answer(problem, goal)


def _by_table(problem: Problem, goal: Find, ask: Ask) -> Solution:
    from symbayes.solving.tabulated import by_table

    return by_table(problem, goal, ask)


def _by_constants(problem: Problem, goal: Find, ask: Ask) -> Solution:
    from symbayes.solving.constants import by_constants

    return by_constants(problem, goal, ask)
