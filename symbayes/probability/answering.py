"""From a query to its solution."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.context import context_of
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.distributions.working.deriving import by_heavy_tail
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.premises import Kind, Premise
from symbayes.model.problem import Find, Problem
from symbayes.probability.credal.chain_graph import ChainGraph
from symbayes.probability.credal.credal_set import CredalSet, credal_set, sample_space_of, with_sample_ranges
from symbayes.probability.credal.envelopes import envelope_of
from symbayes.probability.credal.exact import as_typed
from symbayes.probability.credal.sample_space import SampleSpace
from symbayes.probability.hypotheses import Hypotheses
from symbayes.probability.inconsistency import inconsistent
from symbayes.probability.knowledge_base import KnowledgeBase
from symbayes.probability.numerals import Numerals
from symbayes.probability.quantities import Answer, quantity_answer
from symbayes.probability.relaxation import by_two_moments
from symbayes.probability.tabulating import is_table, table_answer
from symbayes.probability.usual_assumptions import usual_assumptions
from symbayes.probability.validation import validate
from symbayes.syntax.chances import operators
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.printing import prose_text
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Name, Operator, equal

_LARGEST_ASIDE = 64  # outcomes of a joint table that is built only to explain an answer
HEEDED: frozenset[Kind | Premise] = frozenset(Kind) - {Kind.LIKELIHOOD, Kind.TRUNCATION, Kind.CONTINUITY}


def answer(problem: Problem, goal: Find) -> Solution:
    """Any query about the problem's variables, whether or not it is among the problem's goals."""
    found = _solve(problem, goal)
    return (found.results[0].status == Status.UNSOLVED and by_two_moments(problem, goal, _solve)) or found


def _solve(problem: Problem, goal: Find) -> Solution:
    space = None
    try:
        space = sample_space_of(problem, goal.asked)
        result, steps = _answer(space)
    except Diverges as why:
        result = Result("", Status.UNDEFINED, goal.asked, reason=say("It has no value: {}.", str(why)))
        steps = [Step(say("{} has no value: {}.", goal.asked, str(why)))]
        if space and (heavy := by_heavy_tail(context_of(problem), goal.asked)):
            result, steps = replace(result, reason=say("It does not exist: its integral diverges.")), [heavy]
    except LimitError as refusal:
        raise LimitError(f"{refusal} {prose_text(_hint(space, goal) if space else ())}".strip()) from None
    except (Unworkable, Undefined) as why:
        reason = say("No exact answer was found: {}.", str(why).rstrip("."))
        unsolved = Result("", Status.UNSOLVED, goal.asked, reason=reason), [Step(reason)]
        result, steps = (space and space.vague and _shown_open(space, goal)) or unsolved
    if space and result.status == Status.UNDETERMINED and (hint := _hint(space, goal)):
        result, steps = replace(result, reason=say("{} {}", result.reason, hint)), [*steps, Step(hint)]
    results = (replace(result, name=goal.name),)
    return Solution(say("Find {}", goal.asked), results, under(result.conditions, steps), heeded=HEEDED)


def _answer(space: SampleSpace) -> Answer:
    """Raises Diverges where the query has no value. The result is not yet named."""
    validate(space)
    kb, asked, problem = KnowledgeBase(space), space.asked, space.problem
    if not kb.credal.regions:
        return inconsistent(space)
    constants = ((name, each) for name, each in problem.data.items() if name not in space.random)
    if numbers := [equal(Name(name), each) for name, each in constants if isinstance(each, Fraction)]:
        with suppress(Unworkable):
            on_data = sample_space_of(replace(problem, facts=(*problem.facts, *numbers)), asked)
            if not (credal := credal_set(on_data)).regions:
                return inconsistent(on_data)
            for operator in (each for each in operators(asked) if each.given and not is_table(space, each)):
                possible = envelope_of(credal, on_data.likelihood(operator.given))
                if possible.value == 0:
                    raise Diverges(f"{as_typed(on_data.likelihood(operator.given))} is 0 on these data")
    if isinstance(asked, Operator) and asked.name in ("ML", "MAP"):
        return Hypotheses(kb, asked).answer()
    if isinstance(asked, Operator) and is_table(space, asked):
        return table_answer(kb, asked)
    return quantity_answer(kb, asked)


def _shown_open(space: SampleSpace, goal: Find) -> Answer | None:
    """With a variable of unknown range, a few values for it can show that the facts leave the answer open."""
    with suppress(SymbayesError):
        sample = with_sample_ranges(space, goal.asked)
        is_small = not sample.structures or sample.size(sample.values) <= _LARGEST_ASIDE
        if is_small and (found := envelope_of(credal_set(sample), sample.asked)).status == Status.UNDETERMINED:
            low, high = map(Numerals(space).exactly, found.bounds or found.examples)
            reason = say("The facts do not settle this: {} has no declared range.", space.vague[0])
            step = Step(say("Distributions that satisfy the facts give it values from {} to {}, at least.", low, high))
            return Result("", Status.UNDETERMINED, sample.asked, reason=reason), [step]
    return None


def _hint(space: SampleSpace, goal: Find) -> Prose:
    """The first of the usual assumptions that would settle the query."""
    for typed, problem in usual_assumptions(space):
        with suppress(SymbayesError, Undefined):
            assumed = sample_space_of(problem, goal.asked)
            graph = ChainGraph(assumed, assumed.sources, [assumed.asked])
            if assumed.size(graph.block) <= _LARGEST_ASIDE and CredalSet(graph, only_linear=not space.laws).regions:
                result, _ = _answer(assumed)
                if result.status == Status.DETERMINED:
                    outcome = say(", as {}", result.statement) if result.statement else ()
                    return say("The usual assumption, “{}”, would settle it{}.", typed, outcome)
    return ()
