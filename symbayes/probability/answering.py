"""From a query to its solution."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from symbayes.algebra.integrals import Diverges, Unworkable
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.premises import Kind, Premise
from symbayes.model.problem import Find, Problem
from symbayes.probability.assuming import usual_assumptions
from symbayes.probability.checks import check
from symbayes.probability.clashing import inconsistent
from symbayes.probability.credal.layout import Layout
from symbayes.probability.credal.model import Model, model_of, sample_space_of, with_sample_ranges
from symbayes.probability.credal.space import SampleSpace
from symbayes.probability.findings import settle
from symbayes.probability.hypotheses import hypothesis_answer
from symbayes.probability.inquiry import Inquiry
from symbayes.probability.numerals import Numerals
from symbayes.probability.quantities import Answer, quantity_answer, undefined
from symbayes.probability.tabulating import is_table, table_answer
from symbayes.syntax.evaluation import Undefined
from symbayes.syntax.printing import prose_text
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Name, Operator, equal

_LARGEST_FOR_A_HINT = 64
_HEEDED: frozenset[Kind | Premise] = frozenset(Kind) - {Kind.LIKELIHOOD, Kind.TRUNCATION}


def solve(problem: Problem, goal: Find) -> Solution:
    space = None
    try:
        space = sample_space_of(problem, [goal.asked])
        result, steps = _answer(space, goal)
    except Diverges as reason:
        result, steps = undefined(goal.asked, goal.name, str(reason))
    except LimitError as refusal:
        hint = _assumption(space, goal) if space else ()
        if not hint:
            raise
        raise LimitError(f"{refusal} {prose_text(hint)}") from None
    except (Unworkable, Undefined) as reason:
        why = say("No exact answer was found: {}.", str(reason).rstrip("."))
        unsolved = Result(goal.name, Status.UNSOLVED, goal.asked, reason=why), [Step(why)]
        result, steps = (space and space.vague and _shown_open(space, goal)) or unsolved
    if space and result.status == Status.UNDETERMINED and (hint := _assumption(space, goal)):
        result, steps = replace(result, reason=say("{} {}", result.reason, hint)), [*steps, Step(hint)]
    steps = [replace(step, conditions=result.conditions) for step in steps] if result.conditions else steps
    return Solution(say("Find {}", goal.asked), (result,), tuple(steps), heeded=_HEEDED)


def _answer(space: SampleSpace, goal: Find) -> Answer:
    check(space)
    inquiry, (asked,) = Inquiry(space), space.asked
    if not inquiry.model.regions:
        return inconsistent(space, asked, goal.name)
    if numbers := [equal(Name(name), each) for name, each in space.problem.data.items() if isinstance(each, Fraction)]:
        with suppress(Unworkable):
            on_data = sample_space_of(replace(space.problem, facts=(*space.problem.facts, *numbers)), [goal.asked])
            if not model_of(on_data).regions:
                return inconsistent(on_data, asked, goal.name)
    if isinstance(asked, Operator) and asked.name in ("ML", "MAP"):
        return hypothesis_answer(inquiry, asked, goal.name)
    if isinstance(asked, Operator) and is_table(space, asked):
        return table_answer(inquiry, asked, goal.name)
    return quantity_answer(inquiry, asked, goal.name)


def _shown_open(space: SampleSpace, goal: Find) -> Answer | None:
    """With a variable of unknown range, a few values for it can show that the facts leave the answer open."""
    with suppress(SymbayesError):
        sample = with_sample_ranges(space, [goal.asked])
        finding = settle(model_of(sample), sample.asked[0])
        if finding.status == Status.UNDETERMINED:
            low, high = map(Numerals(space).exactly, finding.bounds or finding.examples)
            reason = say("The facts do not settle this: {} has no declared range.", space.vague[0])
            step = Step(say("Distributions that satisfy the facts give it values from {} to {}, at least.", low, high))
            return Result(goal.name, Status.UNDETERMINED, sample.asked[0], reason=reason), [step]
    return None


def _assumption(space: SampleSpace, goal: Find) -> Prose:
    """The first of the usual assumptions that would settle the query, as a hint."""
    for typed, problem in usual_assumptions(space):
        with suppress(SymbayesError, Undefined):
            assumed = sample_space_of(problem, [goal.asked])
            layout = Layout(assumed, assumed.sources, assumed.asked_about)
            # A hint is not worth a large joint table, or polynomial equations.
            if assumed.size(layout.block) > _LARGEST_FOR_A_HINT or not Model(layout, only_linear=True).regions:
                continue
            result, _ = _answer(assumed, goal)
            if result.status == Status.DETERMINED:
                outcome = say(", as {}", result.statement) if result.statement else ()
                return say("The usual assumption, “{}”, would settle it{}.", typed, outcome)
    return ()
