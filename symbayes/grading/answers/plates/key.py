"""One result about a plate model, prepared once for all the answers to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import isclose
from typing import Any

from symbayes.derivation.result import Result
from symbayes.grading.answers.cases import Shape
from symbayes.grading.answers.key import Key
from symbayes.grading.answers.plates.reference import PlateReference
from symbayes.grading.answers.reference import Reference
from symbayes.model.plates.indices import put
from symbayes.solving import Solved
from symbayes.solving.plates.audit import estimators_in
from symbayes.solving.plates.numbers import evaluate
from symbayes.syntax.evaluation import Unevaluable
from symbayes.syntax.printing import plain
from symbayes.syntax.reading import Scope
from symbayes.syntax.tree import (
    Alias,
    Call,
    Indexed,
    IndexRange,
    Name,
    Node,
    Num,
    Operator,
    Reduction,
    Rel,
    nested,
    node,
)
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import mentions, names, walk, without_aliases, without_hats, without_indices
from symbayes.verify.plates.cells import index_ranges
from symbayes.verify.plates.datasets import Setting
from symbayes.verify.plates.estimators import with_estimates
from symbayes.verify.plates.given import arrays_in

_BARE = "·"  # the index that a short name gets where it is typed with none


class PlateKey(Key):
    def __init__(self, solved: Solved, result: Result) -> None:
        super().__init__(solved, result)
        assert solved.problem.plates is not None
        self.model = solved.problem.plates
        self.problem = replace(self.problem, data=arrays_in(self.model, self.problem.data))
        self.is_implicit = False  # no equation is tried at a maximum
        self.unknowns = tuple(names(target)[0] for target, _ in self.estimates if names(target))
        asked = (self.subject, *(without_aliases(target) for target, _ in self.estimates))
        self.letters = index_ranges(self.model, *asked)
        if self.vector:
            assert isinstance(self.vector.span, IndexRange)
            self.letters[self.vector.span.index] = self.vector.span

    @cached_property
    def vector(self) -> Reduction | None:
        """The list of arguments, where the result is a law such as Dirichlet."""
        parts = walk(self.result.statement) if self.result.statement else ()
        return next((part for part in parts if isinstance(part, Reduction) and part.op == "each"), None)

    @cached_property
    def free(self) -> tuple[IndexRange, ...]:
        """The result's own indices."""
        shown = filter(None, (self.subject, self.result.formula, self.result.statement))
        return tuple(self.letters[name] for name in names(*shown) if name in self.letters)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The named values of a network's variables."""
        return tuple(word for own in self.model.words.values() for word in own)

    @cached_property
    def short_names(self) -> dict[str, tuple[tuple[str, ...], Node]]:
        """The indices and the meaning of each name that the problem defines or the derivation brings in, as N[k]."""
        results = self.solved.results
        shown = (each for result in results for each in (result.formula, result.statement, *result.conditions))
        claims = (each.claim for step in self.solution.steps for each in step.flattened())
        parts = (part for root in (self.result.formula, *shown, *claims) if root for part in walk(root))
        aliases = [(part.shown, part.meaning) for part in parts if isinstance(part, Alias)]
        taken = {*self.problem.scope.names, *self.words} - {*names(*self.model.definitions)}
        found: dict[str, tuple[tuple[str, ...], Node]] = {}
        for short, meaning in (*self.model.definitions.items(), *aliases):
            indices = short.indices if isinstance(short, Indexed) else ()
            is_general = len(names(*indices)) == len(indices) and all(isinstance(each, Name) for each in indices)
            if isinstance(short, Name | Indexed) and names(short) and is_general and names(short)[0] not in taken:
                found.setdefault(names(short)[0], (names(*indices), without_aliases(meaning)))
        for name, (own, meaning) in list(found.items()):
            if name.lower() in self.model.sizes and len(own) == 1:  # books write n_k as often as N_k
                found[f"{name.lower()}_{own[0]}"] = (), meaning
        return found

    @cached_property
    def scope(self) -> Scope:
        scope = self.problem.scope
        axes = {
            name: tuple(replace(self.letters[each], index=_BARE) for each in indices)
            for name, (indices, _) in self.short_names.items()
            if indices and self.letters.keys() >= {*indices}
        }
        shown = filter(None, (self.subject, self.result.formula))
        own = (
            *scope.names,
            *self.short_names,
            *self.words,
            *(name for name in names(*shown) if name not in self.letters),
        )
        held = frozenset(span.index for span in self.free)
        samples = {**{name: each[0] for name, each in axes.items()}, **scope.samples}
        scope = replace(scope, names=tuple(dict.fromkeys(own)), axes={**axes, **scope.axes}, samples=samples)
        return replace(scope, held=held, closed=True)

    @cached_property
    def shape(self) -> Shape | None:
        return None

    def shape_of(self, answer: Node) -> Shape | None:
        return None

    def is_own(self, label: Node) -> bool:
        statement = self.result.statement
        is_variable = (
            isinstance(statement, Rel) and statement.ops == ("~",) and names(label)[:1] == names(statement)[:1]
        )
        is_named = self.result.name in (
            plain(each) for each in (without_hats(label), without_indices(without_hats(label)))
        )
        return super().is_own(label) or is_named or (is_variable and isinstance(label, Name | Indexed))

    def reference(
        self, truth: Node, further: Sequence[Node] = (), fixed: frozenset[str] = frozenset(), shape: Shape | None = None
    ) -> Reference:
        identity = (truth, *further, fixed)
        if identity not in self._references:
            values = {name: each for name, each in self.problem.data.items() if name in fixed}
            conditions = tuple(map(self._plain, (*self.result.conditions, *further)))
            setting = Setting(self.model, self.letters, conditions, (self.subject, truth), values)
            listed = [self.letters[self.vector.span.index]] if self.vector else []
            self._references[identity] = PlateReference(self.problem, truth, setting, (*self.free, *listed))
        return self._references[identity]

    def _plain(self, condition: Node) -> Node:
        return with_estimates(without_aliases(condition), self.estimators)

    def evaluated(self, data: Mapping[str, object]) -> dict[str, Any]:
        """On the problem's own data, which are the only ones asked for here."""
        return evaluate(
            replace(self.solved, problem=replace(self.solved.problem, goals=(self.goal,)), solutions=(self.solution,)),
            None,
        )

    def on_data(self, truth: Node) -> Node:
        """The data are read here by themselves, so they must give the numbers that the derivation shows."""
        if truth == self.result.formula and self.result.number is not None and not self._has_the_same_numbers:
            raise Unevaluable("the problem's own data give no answer to compare it with")
        return truth

    @cached_property
    def _has_the_same_numbers(self) -> bool:
        reference = self.reference(self.truth, fixed=frozenset(self.problem.data))
        assert isinstance(reference, PlateReference)
        assert self.result.number is not None
        shown = [part for part in walk(self.result.number) if isinstance(part, Num)]
        pairs = list(zip(shown, reference.first_set, strict=False))
        return bool(pairs) and all(
            isclose(own.value, abs(each.truth), rel_tol=1e-4, abs_tol=1e-9) for own, each in pairs
        )

    @cached_property
    def estimators(self) -> dict[Node, Node]:
        return estimators_in(self.solved, self.goal)

    def spelt_out(self, formula: Node) -> Node:
        match formula:
            case Call("hat", (inside,)):
                if self.is_estimate and without_hats(inside) == self.target:
                    return inside
                if self.is_estimate and mentions(inside, names(self.target)[:1]):
                    raise Unevaluable("it is written in terms of the estimate that is asked for")
                return with_estimates(formula, self.estimators)
            case Operator() | Call() if isinstance(formula, Operator) or formula.name in QUESTIONS:
                raise Unevaluable("it names a quantity, and does not work it out")
            case Rel((Indexed(base) as label, word), ("=" | "!=",)) if base in self.model.words:
                own, typed = self.model.words[base], plain(word).strip('"')
                code = node(own.index(typed) + 1) if typed in own else self.spelt_out(word)
                return replace(formula, terms=(label, code))
            case Indexed(base) if base in self.model.words:
                raise Unevaluable(f"it takes the values of {base} for numbers")
            case Indexed(base) if base in self.short_names and Name(_BARE) in formula.indices:
                return self._bare(base)
            case Name(name) | Indexed(name) if name in self.short_names:
                indices, meaning = self.short_names[name]
                at = map(self.spelt_out, formula.indices if isinstance(formula, Indexed) else ())
                return put(self.spelt_out(meaning), dict(zip(indices, at, strict=True)))
        return formula.map(self.spelt_out)

    def _bare(self, name: str) -> Node:
        """Beside N[k] and xbar[k], N and xbar are the size and the mean of the whole sample."""
        if name.lower() in self.model.sizes:
            return Name(name.lower())
        if len(axes := self.model.axes.get(sample := name.removesuffix("bar"), ())) == 1 and sample != name:
            return nested("mean", self.model.member(sample), axes)
        raise Unevaluable(f"{name} needs its index")
