"""One group of a plate model as an ordinary problem, and that problem's formulas in the model's own terms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Status
from symbayes.derivation.stages import Ordinary, Rows, Stage
from symbayes.errors import SymbayesError, TextError
from symbayes.model.contents import Contents
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.plates.indices import fresh_letter, fresh_name, put, shift_of
from symbayes.model.plates.model import LOG_TERM, PlateLaw, elements_in
from symbayes.model.problem import Problem
from symbayes.model.statements import Statement
from symbayes.model.views import whole_problem
from symbayes.solving.dispatch import solve
from symbayes.syntax.chances import both
from symbayes.syntax.printing import plain
from symbayes.syntax.reading.drafts import INDICES
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    UNSTATED,
    ZERO,
    Alias,
    Call,
    Choice,
    Group,
    Indexed,
    IndexRange,
    Name,
    Node,
    Reduction,
    add,
    call,
    element,
    equal,
    multiply,
    nested,
    relation,
)
from symbayes.syntax.walk import CONSTANTS, has_operator, mentions, names, outermost, substitute, walk

_OUTSIDE = {"prod": ONE, "max": -INFINITY, "min": INFINITY}  # what a row of another group adds


class OneGroup:
    """The group with the indices `axes`. An element that they fix is one number, and any other a column.

    `meanings` has the formula of each array that an earlier stage has filled, under its element.
    """

    def __init__(
        self, problem: Problem, axes: Sequence[IndexRange], meanings: Mapping[Node, Node] | None = None
    ) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.axes, self.meanings = problem, problem.plates, tuple(axes), meanings or {}
        self.letters = tuple(Name(axis.index) for axis in axes)
        self.spans: dict[Rows, IndexRange] = {}  # in the ordinary problem
        self.inputs: dict[str, tuple[Node, Rows | None]] = {}
        self.statements: list[Statement] = []
        self.taken = {*problem.order, *CONSTANTS, *INDICES, *(plate.index for plate in problem.scope.plates)}

    def rows_of(self, spans: Sequence[IndexRange], keys: Sequence[Node | None]) -> tuple[Rows, dict[str, Node]]:
        """Those at which the `keys` equal the group's indices, with what becomes of the letters of the `spans`.

        An index whose key is None is that of another member, and picks nothing here.
        """
        letters = dict[str, Node]()
        for key, axis in ((key, axis) for key, axis in zip(keys, self.axes, strict=True) if key):
            own = next((span for span in spans if key == Name(span.index) and span.index not in letters), None)
            if own and (own.low, own.high) == (axis.low, axis.high):
                letters[own.index] = Name(axis.index)
            elif not isinstance(key, Indexed):
                raise unsolved("The index {} does not split the observations into groups.", key)
        left = [span for span in spans if span.index not in letters]
        for span in (each for each in left if Name(each.index) in self.letters):
            letters[span.index] = Name(fresh_letter({*self.taken, *names(*self.letters, *letters.values())}, "lrsuv"))
        moved = partial(put, values=letters)
        left = [replace(span.map(moved), index=plain(moved(Name(span.index)))) for span in left]
        labels = (
            (moved(key), axis.index) for key, axis in zip(keys, self.axes, strict=True) if isinstance(key, Indexed)
        )
        return Rows(tuple(left), tuple(labels)), letters

    def add_law(self, law: PlateLaw, keys: Sequence[Node | None]) -> None:
        rows, letters = self.rows_of(law.spans, keys)
        if rows.labels and not rows.spans:
            raise unsolved("The law of {} is given for one label only.", law.variable)
        labels: dict[Node, Node] = {label: Name(letter) for label, letter in rows.labels}

        def lowered(formula: Node) -> Node:
            return self.lowered(substitute(put(formula, letters), labels), rows)

        statement = law.statement.map(lowered)
        if law.written.name != LOG_TERM:
            self.statements.append(replace(statement, span=self.spans.get(rows)))
            return
        (term,) = statement.nodes[-1].children()
        total = Reduction("sum", term, self.span_of(rows)) if rows.spans else term
        earlier = [each.nodes[0] for each in self.statements if each.kind == "loglikelihood"]
        self.statements = [each for each in self.statements if each.kind != "loglikelihood"]
        self.statements.append(Statement("loglikelihood", 0, (add((*earlier, total)),)))
        self.statements += (Statement("fact", 0, (fact,)) for fact in statement.given)

    def lowered(self, formula: Node, rows: Rows | None = None) -> Node:
        """In the names of the ordinary problem."""
        moving = [span.index for span in rows.spans] if rows else []
        if isinstance(formula, Reduction):
            raise unsolved("symbayes cannot split {} into groups.", formula)
        is_letter = isinstance(formula, Name) and (formula.id in moving or formula in self.letters)
        if not (isinstance(formula, Indexed) or is_letter):
            if isinstance(formula, Name) and formula.id not in CONSTANTS:
                self.inputs.setdefault(formula.id, (formula, None))
            return formula.map(lambda child: self.lowered(child, rows))
        own = rows if mentions(formula, moving) else None
        name = next((name for name, each in self.inputs.items() if each == (formula, own)), "") or self._name(formula)
        self.inputs[name] = (formula, own)
        return Indexed(name, Name(self.span_of(own).index)) if own else Name(name)

    def _name(self, formula: Node) -> str:
        stem = names(formula)[0]
        if isinstance(formula, Indexed) and stem not in (*self.inputs, *CONSTANTS, *INDICES):
            return stem
        shifts = [shifted[1] for each in walk(formula) if (shifted := shift_of(each))]
        return fresh_name(f"{stem}_lag" if any(shifts) else f"{stem}_value", {*self.taken, *self.inputs})

    def span_of(self, rows: Rows) -> IndexRange:
        if rows not in self.spans:
            used = {name for law in self.model.laws for name in names(*law.formulas)} | {*names(*self.model.facts)}
            taken = {*(self.taken - {"n"}), *used, *names(*self.spans.values())}
            letter = fresh_letter({*(self.taken - INDICES), *(span.index for span in self.spans.values())}, "ijlrs")
            self.spans[rows] = IndexRange(letter, ONE, Name(fresh_name("n", taken)))
        return self.spans[rows]

    def add_facts(self, unknowns: Iterable[str], others: Iterable[str] = ()) -> None:
        """Each fact about what the group has. One about its `unknowns` must fit, and be free of the `others`."""
        observed = {name for each in self.statements if each.kind == "law" for name in names(each.nodes[0])}
        binary = (law.variable for law in self.model.laws if law.written.name == "Bernoulli")
        implied = [relation(each, "in", Group("{}", (ZERO, ONE))) for each in binary if isinstance(each, Indexed)]
        for fact in (*self.model.facts, *implied):
            is_own, before = mentions(fact, unknowns), {*self.inputs}
            found = [] if mentions(fact, others) or has_operator(fact) else list(self._instances(fact))
            # Another member, as in mu[k] > mu[k - 1], is no constant of this group.
            ties = any(mentions(self.inputs[name][0], unknowns) for name in self.inputs.keys() - before)
            if ties or (not found and (is_own or has_operator(fact))):
                reason = "symbayes cannot take {} into account for this goal, and gives no answer that leaves it out."
                raise unsolved(reason, fact)
            needed = (each for each in found if fact not in implied or not mentions(each, observed))
            self.statements += [Statement("fact", 0, (each,)) for each in needed]

    def _instances(self, fact: Node) -> Iterator[Node]:
        if any(isinstance(part, Reduction) for part in walk(fact)):
            return
        elements = [each for each in outermost(fact, (Indexed,)) if isinstance(each, Indexed)]
        if not elements:
            yield from [self.lowered(fact)] * (mentions(fact, self.inputs) and not mentions(fact, self.model.axes))
            return
        free = {span.index for span in self.model.free_ranges(fact)}
        first = max(elements, key=lambda each: len(each.indices))
        if len(free) != len(first.indices) or free != {plain(each) for each in first.indices}:
            return
        for own, rows in list(self.inputs.values()):
            if isinstance(own, Indexed) and own.base == first.base:
                instance = put(fact, dict(zip(map(plain, first.indices), own.indices, strict=True)))
                if rows or not any(mentions(instance, [span.index]) for each in self.spans for span in each.spans):
                    labels = {label: Name(letter) for label, letter in (rows.labels if rows else ())}
                    yield self.lowered(substitute(instance, labels) if own not in labels else instance, rows)

    @property
    def has_single_observation(self) -> bool:
        """As w[k] is, which stays when the labels give the group no rows."""
        laws = [each.nodes for each in self.statements if each.kind == "law"]
        parents = {name for own, *_, law in laws for name in names(law) if name not in names(own)}
        return any(isinstance(own, Name) and own.id not in parents for own, *_ in laws)

    def ordinary(self, goal: Statement, is_empty: bool = False) -> Problem:
        """If the group `is_empty`, its samples are left out. With nothing else observed, the likelihood is then 1."""
        samples = {name: self.spans[rows] for name, (_, rows) in self.inputs.items() if rows}
        statements = self.statements
        if is_empty:
            statements = [each for each in statements if not any(mentions(node, samples) for node in each.nodes)]
            flat = multiply(each.nodes[0] ** 0 for each in statements if each.kind == "law")
            statements = [*[Statement("likelihood", 0, (flat,))] * (not self.has_single_observation), *statements]
            samples = {}
        constants = [Name(name) for name, (own, _) in self.inputs.items() if names(own)[0] in self.model.constants]
        statements = [*statements, *(Statement("constant", 0, (each,)) for each in constants), goal]
        scope = Scope(tuple(self.inputs), samples, families=SPELLINGS)
        try:
            return whole_problem(Contents(self.problem.text, None, scope, statements, Path()))
        except SymbayesError as error:
            if isinstance(error, TextError) and error.position:
                raise
            raise unsolved("{}", getattr(error, "cause", str(error))) from None

    def solved(self, goal: Statement, is_empty: bool = False) -> Ordinary:
        whole = solve(self.ordinary(goal, is_empty), in_scalars=True)
        own, solution = whole.problem.goals[-1], whole.solutions[-1]
        for result in (each for each in solution.results if each.status == Status.UNSOLVED):
            raise NoAnswer(Status.UNSOLVED, self.spoken(result.reason))
        return Ordinary(whole.problem.for_goal(own), own, solution)

    def stage(self, outputs: Sequence[str], ordinary: Ordinary | None, if_empty: Ordinary | None = None) -> Stage:
        return Stage(self.axes, tuple(outputs), ordinary, tuple(self.spans), self.inputs, if_empty)

    def spoken(self, prose: Iterable[str | Node]) -> tuple[str | Node, ...]:
        return tuple(self.lifted(part) if isinstance(part, Node) else part for part in prose)

    def lifted(self, formula: Node) -> Node:
        """A formula of the ordinary problem, in the model's own names."""
        sizes = {span.high: rows for rows, span in self.spans.items()}
        match formula:
            case Name() if formula in sizes:
                return size_of(sizes[formula], self.letters, self.taken)
            case Name(name) if name in self.inputs:
                own, rows = self.inputs[name]
                return Name(names(own)[0]) if rows else self._meant(own)
            case Indexed(name, index, ranked) if name in self.inputs:
                own, rows = self.inputs[name]
                if rows and not ranked and isinstance(index, Name) and index not in sizes:
                    return self._meant(own)
                return Indexed(names(own)[0], self.lifted(index), ranked=True) if ranked else formula
            case Reduction(op, body, IndexRange(_, low, high)) if high in sizes and low == ONE:
                return self._reduction(op, body, sizes[high])
            case Reduction("integral", body, span) if span.index in self.inputs:  # which stays a plain letter
                letter = fresh_letter({*self.taken, *self.inputs, *names(body)}, "uvwz")
                inner = substitute(body, {Name(span.index): Name(letter)})
                return Reduction("integral", self.lifted(inner), replace(span.map(self.lifted), index=letter))
            case Alias(Name(name), meaning) if name not in self.inputs and name not in CONSTANTS:
                shown = name.replace("_value", "").replace("_lag", "L")
                return Alias(element(shown, *self._letters_in(inner := self.lifted(meaning))), inner)
            case Alias(Call("hat", (inner,)), meaning):
                return Alias(call("hat", self.lifted(inner)), self.lifted(meaning))
        return formula.map(self.lifted)

    def _letters_in(self, formula: Node) -> list[Name]:
        return [letter for letter in self.letters if mentions(formula, [letter.id])]

    def _meant(self, own: Node) -> Node:
        return with_meanings(own, self.meanings)

    def _reduction(self, op: str, body: Node, rows: Rows) -> Node:
        inner, chosen = self.lifted(body), [equal(label, Name(letter)) for label, letter in rows.labels]
        if op == "mean":
            mean = self._reduction("sum", body, rows) / size_of(rows, self.letters, self.taken)
            is_short = isinstance(inner, Indexed) and self.letters and len(inner.base) == 1
            return (
                Alias(element(f"{inner.base}bar", *self._letters_in(mean)), mean)
                if isinstance(inner, Indexed) and is_short
                else mean
            )
        if chosen and op == "sum":
            inner = inner * call("indicator", both(chosen))
        elif chosen:
            inner = Choice(inner, both(chosen), _OUTSIDE.get(op, UNSTATED))
        if op == "median" and rows.spans[1:]:
            raise unsolved("symbayes cannot write a median over several indices.")
        return nested(op, inner, rows.spans)


def with_meanings(formula: Node, meanings: Mapping[Node, Node]) -> Node:
    """With each element of an array that has a formula put in as that formula."""
    for own, meaning in meanings.items() if isinstance(formula, Name | Indexed) else ():
        if isinstance(own, Indexed) and isinstance(formula, Indexed) and own.base == formula.base:
            return put(meaning, dict(zip(names(own.index), formula.indices, strict=True)))
        if own == formula:
            return meaning
    return formula if isinstance(formula, Indexed) else formula.map(lambda child: with_meanings(child, meanings))


def size_of(rows: Rows, letters: Sequence[Node], taken: Iterable[str]) -> Node:
    """The number of rows. Where labels pick them it is N, with the group's indices."""
    if rows.labels:
        chosen = call("indicator", both([equal(label, Name(letter)) for label, letter in rows.labels]))
        own = [each for each in letters if mentions(nested("sum", chosen, rows.spans), names(each))]
        return Alias(element(fresh_letter({*taken}, "NMC"), *own), nested("sum", chosen, rows.spans))
    size: Node = ONE
    for span in reversed(rows.spans):
        size = Reduction("sum", size, span) if mentions(size, [span.index]) else multiply((count_of(span), size))
    return size


def elements_of(law: PlateLaw, name: str) -> list[Node]:
    """The different ways in which a law has a name: bare, or with these indices or those."""
    found: list[Node] = [each for each in elements_in(*law.formulas) if each.base == name]
    return list(dict.fromkeys(found or [Name(name)] * (name in names(*law.formulas))))


def keys_of(member: Node) -> tuple[Node, ...]:
    return member.indices if isinstance(member, Indexed) else ()
