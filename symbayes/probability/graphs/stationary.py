"""The stationary law of a Markov chain: the one that a step leaves as it is."""

from fractions import Fraction
from itertools import pairwise

import sympy

from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.signs import Facts, follows
from symbayes.algebra.textbook import textbook
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, Table
from symbayes.model.premises import Kind
from symbayes.model.problem import Find, Problem, Prove, asked_in
from symbayes.probability.credal.exact import Quantity, lowest_terms, quantity, total, written
from symbayes.probability.graphs.tables import Tables
from symbayes.probability.numerals import Fractions
from symbayes.probability.quantities import Answer
from symbayes.probability.tabulating import label
from symbayes.syntax.evaluation import Value
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Group, Indexed, Name, Node, Operator, add, equal, node, relation
from symbayes.syntax.walk import has_operator, mentions, names, walk, without_indices

Matrix = list[list[Quantity]]  # a row for each state now, and a column for each state next
_EXAMPLE = "as in P(R[t] | R[t-1]) = 0.7 for t in 1..T; find Stationary(R)"


def answer(problem: Problem, goal: Find | Prove) -> Solution:
    (asked,) = asked_in(goal)
    try:
        match goal:
            case Find(Operator("Stationary", (Name(process),), ())):
                result, steps = _solved(problem, goal, process)
            case _:
                raise Unworkable(f"Stationary stands alone and takes the name of a chain, {_EXAMPLE}")
    except Unworkable as why:
        reason = say("No stationary law was found: {}.", str(why))
        result, steps = Result(goal.name, Status.UNSOLVED, asked, reason=reason), [Step(reason)]
    return Solution(say("Find {}", asked), (result,), tuple(steps), heeded=frozenset(Kind))


def _transitions(problem: Problem, tables: Tables, process: str) -> tuple[tuple[Value, ...], Matrix]:
    timeline = problem.timeline
    moments = timeline.moments if timeline else {}
    own = sorted((at.time, name) for name, at in moments.items() if at.process == process and name in tables.parents)
    if not (timeline and own[1:]):
        raise Unworkable(f"{process} needs the probability of each move, {_EXAMPLE}")
    values, found = tables.values[own[0][1]], []
    for (_, before), (_, name) in pairwise(own):
        if tables.parents[name] != (before,):
            raise Unworkable(f"{process} must depend on its own last value, and on nothing else")
        if not tables.is_complete(name) or tables.values[name] != values:
            raise Unworkable(f"the probability of some move of {process} is not stated")
        found.append([[tables.rows[name][(now,)][then] for then in values] for now in values])
    about = [each.statement for each in timeline.statements if mentions(each.statement, [process])]
    indices = names(*(part.index for each in about for part in walk(each) if isinstance(part, Indexed)))
    if any(each != found[0] for each in found) or any(mentions(without_indices(each), indices) for each in about):
        raise Unworkable(f"the probabilities of the moves of {process} change with time")
    return values, found[0]


def _solved(problem: Problem, goal: Find, process: str) -> Answer:
    tables, numerals = Tables(problem, goal.asked), Fractions(problem.facts)
    values, moves = _transitions(problem, tables, process)
    places = range(len(values))
    labels = [label((tables.event(process, each),)) for each in values]
    shares: list[Node] = [Indexed("pi", node(k + 1)) for k in places]
    rows = tuple((labels[k], *((numerals.tree(each),) for each in moves[k]), (shares[k],)) for k in places)
    balance = [
        equal(shares[k], add(numerals.tree(moves[j][k]) * shares[j] for j in places if moves[j][k] != 0))
        for k in places
    ]
    steps = [
        Step(
            say("These are the probabilities of the moves. Name each state's share of the stationary law."),
            figure=Table((("from \\ to",), *labels, ("share",)), rows),
        ),
        Step(
            say("A step must leave each share as it is, and the shares add up to 1."),
            steps=tuple(Step((each,)) for each in (*balance, equal(add(shares), 1))),
        ),
    ]
    # By the Markov chain tree theorem the shares are in proportion to these minors, unless all of them are 0.
    laplacian = sympy.eye(len(values)) - sympy.Matrix(moves)
    minors = (
        [quantity(laplacian.minor_submatrix(k, k).det(method="domain-ge")) for k in places]
        if values[1:]
        else [Fraction(1)]
    )
    if (whole := lowest_terms(total(minors))) == 0:
        reason = say("There are many stationary laws: the chain has two sets of states that it never leaves.")
        return Result(goal.name, Status.UNDETERMINED, goal.asked, reason=reason), [*steps, Step(reason)]
    law = [lowest_terms(each / whole) for each in minors]
    known = Facts.of(each for each in problem.facts if not has_operator(each))
    formulas = tuple(textbook(sympy.S(each), known, problem.order) for each in law)
    is_unique = relation(written(whole, problem.order), "!=", 0)
    conditions = () if isinstance(whole, Fraction) or follows(is_unique, known) else (is_unique,)
    solution = equal(Group("()", tuple(shares)), Group("()", formulas))
    steps.append(Step(say("These linear equations have one solution, {}.", solution)))
    table = Table(
        ((Name(process),), ("probability",)),
        tuple((name, (each,)) for name, each in zip(labels, formulas, strict=True)),
    )
    is_event = values == (True, False)
    formula = formulas[0] if is_event else Group("()", formulas)
    return Result(goal.name, Status.DETERMINED, goal.asked, formula, conditions, table=table), steps
