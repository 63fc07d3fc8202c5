"""One result about vectors and matrices, prepared once for all the answers to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from symbayes.derivation.result import Result
from symbayes.grading.answers.cases import Shape as LawShape
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.matrices.notation import Notation
from symbayes.model.problem import Estimate
from symbayes.solving import Solved
from symbayes.solving.matrices.audit import conditions_of, equations_of, law_in, trials_of
from symbayes.syntax.evaluation import Environment, Value
from symbayes.syntax.reading import Scope
from symbayes.syntax.tree import ONE, Alias, Call, Group, Indexed, Name, Node, Reduction, node
from symbayes.syntax.walk import is_hat, mentions, names, walk, without_aliases, without_hats, without_indices
from symbayes.verify.matrices.given import given_values
from symbayes.verify.matrices.results import solutions


class MatrixKey(Key):
    def __init__(self, solved: Solved, result: Result) -> None:
        super().__init__(solved, result)
        assert solved.problem.matrices is not None
        self.model, self.trials = solved.problem.matrices, trials_of(solved, self.goal)
        self.is_implicit = False  # which would have it fitted as a scalar model
        self.unknowns = tuple(names(each)[0] for each in self.trials.unknowns)
        self.conditions = conditions_of(self.solution) if self.is_estimate else result.conditions
        self.law = law_in(result)
        shown = result.subject.shown if isinstance(result.subject, Alias) else result.subject
        self.subject = without_aliases(shown)
        self.values: dict[tuple[Node, int], list[tuple[Environment, Value]]] = {}  # of each truth, at each draw

    @cached_property
    def shape(self) -> LawShape | None:
        return None

    @cached_property
    def data(self) -> dict[str, Value]:
        return given_values(self.model, self.problem.data)

    @cached_property
    def notation(self) -> Notation:
        own, drawer = self.problem.scope, self.trials.drawer()
        spans = {span.index for span in self.model.samples.values()}
        held = frozenset(spans.intersection(names(self.subject)))
        sizes: dict[Node, Node] = {
            Name(name): node(each) for name, each in self.data.items() if name in (*drawer.dimensions, *drawer.counts)
        }
        notation = Notation.of(self.model, replace(own, held=held), sizes)
        for short, meaning in self._class_names():
            if short.base not in notation.scope.names:
                notation = notation.named(short, meaning, notation.shapes.of(meaning))
        return notation

    def _class_names(self) -> Iterator[tuple[Indexed, Node]]:
        """Those that the results use and every book has: a class's size N[k], and responsibilities as r or γ."""
        formulas = (each.formula for each in self.solution.results if each.formula)
        for part in (part for each in formulas for part in walk(each) if isinstance(part, Alias)):
            match part.shown:
                case Indexed(_, Name("k")) as short:
                    yield short, part.meaning
                case Indexed(base, Group(_, (Name("i") as row, Name(letter)))) if own := self.solution.mixture:
                    if base == own.weight and own.classes.low == ONE:
                        shares = Reduction("each", part.meaning, replace(own.classes, index=letter))
                        yield from ((Indexed(name, row), shares) for name in (base, "gamma"))

    @cached_property
    def scope(self) -> Scope:
        return self.notation.scope

    @cached_property
    def objective(self) -> Node:
        """What the estimate makes largest."""
        return self.trials.objective(self.goal.method if isinstance(self.goal, Estimate) else "MLE")

    @cached_property
    def maxima(self) -> tuple[Environment, ...]:
        """Draws, with the unknowns at their estimates as a search finds them."""
        equations = equations_of(self.goal, self.solution) if isinstance(self.goal, Estimate) else []
        return tuple(islice(solutions(equations, self.conditions, self.trials), 2)) if equations else ()

    def is_own(self, label: Node) -> bool:
        label = label.args[0] if isinstance(label, Call) and label.name == "entry" else label
        own = without_indices(without_aliases(self.target))
        is_named = self.is_estimate and without_indices(without_hats(without_aliases(label))) == own
        return is_named or without_aliases(label) == self.subject

    def has_stray_unknown(self, answer: Node, truth: Node) -> bool:
        return self.is_estimate and mentions(answer, self.unknowns) and not mentions(truth, self.unknowns)

    def renewed(self, formula: Node) -> Node:
        """In an M-step, with each other unknown that has no hat at its new value."""
        is_unknown = isinstance(formula, Name | Indexed) and any(name in self.unknowns for name in names(formula)[:1])
        if is_unknown and not self.is_own(formula):
            return self.trials.explained(Call("hat", (formula,)))
        return formula if isinstance(formula, Alias) else formula.map(self.renewed)

    def spelt_out(self, formula: Node) -> Node:
        """With each hat on another unknown as its estimator."""
        if isinstance(formula, Call) and is_hat(formula):
            return without_hats(formula) if self.is_own(formula) else self.trials.explained(formula)
        return formula.map(self.spelt_out)
