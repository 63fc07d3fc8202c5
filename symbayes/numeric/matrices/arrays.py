"""The names of a problem as arrays: their axes, and the indices that run along those."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from symbayes.model.problem import Estimate, Problem
from symbayes.numeric.matrices.forms import Forms
from symbayes.syntax.tree import ONE, Call, Indexed, IndexRange, Name, Node
from symbayes.syntax.walk import literal, names, walk

_SYMMETRIC = ("symmetric", "positive definite", "positive semidefinite", "diagonal")


class Arrays:
    def __init__(self, problem: Problem) -> None:
        assert problem.matrices is not None
        self.problem, self.model = problem, problem.matrices
        self.labels = self.model.labels
        spans = self.model.samples.values()
        classes = (*self.labels.values(), *(span for span in spans if span.index == "k"))
        self.classes = frozenset(span.high for span in classes) - {Name("n")}
        symmetric = {
            names(fact)[0]
            for fact in self.model.assumptions
            if isinstance(fact, Call) and fact.name in _SYMMETRIC and isinstance(fact.args[0], Name | Indexed)
        }
        self.forms = Forms(self.model.shapes, symmetric, {span.high for span in spans} - self.classes)
        every = [axis for name in self.model.shapes for axis in self.axes(name)]
        self.sizes = names(*(end for axis in every for end in (axis.low, axis.high)))

    def is_nominal(self, label: str) -> bool:
        """Whether it only picks a class, so that it may be text. Which of two words is Bernoulli's 1 cannot be told."""
        model, law = self.model, self.model.law_of(label)
        roots = (*(each.written for each in model.laws), *model.log_likelihoods, *filter(None, [model.objective]))
        parts = [part for root in roots for part in walk(root) if isinstance(part, Indexed)]
        as_index = sum(isinstance(part.index, Indexed) and part.index.base == label for part in parts)
        is_counted = literal(self.labels[label].low) is not None and (law is None or law.family == "Categorical")
        return is_counted and as_index == sum(part.base == label for part in parts)

    def axes(self, name: str) -> tuple[IndexRange, ...]:
        own = (IndexRange("", ONE, size) for size in self.forms.of_name(name) if size != ONE)
        return (*filter(None, [self.model.samples.get(name)]), *own)

    def carried(self, data: Iterable[str]) -> set[str]:
        """The dimensions that these have."""
        return {*names(*(axis.high for name in data for axis in self.axes(name)))}

    def free_spans(self, formula: Node, subject: Node = ONE) -> list[IndexRange]:
        """The ranges of the indices that nothing in it binds, as k in mu[k]."""
        targets = (each for goal in self.problem.goals if isinstance(goal, Estimate) for each in goal.targets)
        spans = {span.index: span for span in self.model.samples.values()}
        spans |= dict(pair for each in (*targets, formula) for pair in self._indices(each))
        own = dict(self._indices(subject)) if isinstance(subject, Indexed) else {}
        free = (name for name in names(formula) if name in spans and name not in (*own, *self.sizes))
        return [*own.values(), *(spans[name] for name in free)]

    def _indices(self, formula: Node) -> Iterator[tuple[str, IndexRange]]:
        for part in walk(formula):
            match part:
                case Indexed(base, Name(index)) if base in self.model.samples:
                    yield index, replace(self.model.samples[base], index=index)
                case Call("entry", (inner, *indices)):
                    sizes: Sequence[Node] = [size for size in self.forms.of(inner) if size != ONE]
                    for each, size in zip(indices, sizes, strict=False):
                        if isinstance(each, Name) and each.id not in self.model.shapes:
                            yield each.id, IndexRange(each.id, ONE, size)
