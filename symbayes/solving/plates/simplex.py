"""An unknown vector of probabilities, of any length. Its likelihood is a product of powers of its elements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.signs import Facts, sign
from symbayes.derivation.builder import unsolved
from symbayes.derivation.step import Cue, Step
from symbayes.model.families.law import WEIGHTED
from symbayes.model.plates.indices import fresh_letter, put
from symbayes.model.plates.model import PlateLaw
from symbayes.model.problem import Problem
from symbayes.solving.plates.arrays import Arrays
from symbayes.solving.plates.group import OneGroup, elements_of, keys_of, size_of
from symbayes.syntax.chances import both
from symbayes.syntax.prose import say
from symbayes.syntax.tidying import count_of, plus
from symbayes.syntax.tree import (
    CONST,
    ONE,
    ZERO,
    Alias,
    Call,
    Choice,
    Derivative,
    Indexed,
    IndexRange,
    Keyword,
    Name,
    Node,
    Reduction,
    Rel,
    add,
    call,
    element,
    equal,
    multiply,
    nested,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, without_aliases


def is_on_simplex(problem: Problem, name: str) -> bool:
    assert problem.plates is not None
    return any(
        law.vector and name in (*names(law.vector), law.name * (law.written.name == "Dirichlet"))
        for law in problem.plates.laws
    )


class Simplex:
    """`axes` are those of its rows, if it is a table, and then that along which it adds up to 1."""

    def __init__(self, problem: Problem, name: str, axes: Sequence[IndexRange], unknowns: Sequence[str] = ()) -> None:
        assert problem.plates is not None
        self.problem, self.model, self.name, self.axes = problem, problem.plates, name, tuple(axes)
        self.member, self.along = element(name, *(Name(axis.index) for axis in axes)), axes[-1]
        self.prior = self.model.law_of(name)
        self.laws = [law for law in self.model.laws if name in law.arguments]
        for law in (*self.laws, *filter(None, [self.prior])):
            vector, own = law.vector, elements_of(law, name)
            is_weighted = all(getattr(each, "name", "") == WEIGHTED for each in law.statement.given)
            is_plain = vector and is_weighted and len(own) == 1 and keys_of(own[0])[-1] == Name(vector.span.index)
            is_right = law.written.name == "Dirichlet" if law is self.prior else vector and vector.body == own[0]
            if not (is_plain and is_right) or (law is not self.prior and law.written.name == "Dirichlet"):
                raise unsolved(
                    "symbayes needs {} itself as the probabilities, with no prior or a Dirichlet one.", self.member
                )
            for other in ({*law.arguments} - {name}).intersection(unknowns):
                raise unsolved("symbayes cannot estimate {} together with {}.", Name(other), self.member)
        self.is_open = (">", ZERO) in map(self._bound, self.model.facts)
        for fact in (each for each in self.model.facts if mentions(each, [name]) and not self._is_implied(each)):
            reason = "symbayes cannot take {} into account for this goal, and gives no answer that leaves it out."
            raise unsolved(reason, fact)
        parts = [self._counts(law) for law in self.laws]
        if parts[1:]:  # each has the same short name
            parts = [(without_aliases(count), without_aliases(total)) for count, total in parts]
        self.count, self.size = add(count for count, _ in parts), add(total for _, total in parts)

    def _bound(self, fact: Node) -> tuple[str, Node] | None:
        """The sign and the other side of a bound on every element."""
        match fact:
            case Rel((Indexed(self.name) as own, bound), (op,)) if len(self.model.free_ranges(own)) == len(self.axes):
                return op, bound
            case Rel((bound, Indexed(self.name) as own), (op,)) if op[0] in "<>":
                return self._bound(relation(own, op.translate(str.maketrans("<>", "><")), bound))
        return None

    def _is_implied(self, fact: Node) -> bool:
        """By the simplex, or by its inside if that is assumed."""
        if self._bound(fact) in ((">=", ZERO), (">", ZERO), ("<=", ONE), *[("<", ONE)] * self.is_open):
            return True
        match fact:
            case Rel((Reduction("sum", Indexed(self.name) as own, IndexRange(index, low, high)), total), ("=",)):
                return total == ONE and (own.indices[-1], low, high) == (Name(index), self.along.low, self.along.high)
        return False

    def _counts(self, law: PlateLaw) -> tuple[Node, Node]:
        """How often the law has each element's outcome, and how often any of its row."""
        assert law.vector is not None
        assert isinstance(law.vector.span, IndexRange)
        *row, _ = keys_of(law.vector.body)
        cell, whole = OneGroup(self.problem, self.axes), OneGroup(self.problem, self.axes[:-1])
        weights = [each.value for each in law.statement.given if isinstance(each, Keyword)]
        if law.written.name != "Categorical":
            rows, letters = cell.rows_of((*law.spans, law.vector.span), (*row, Name(law.vector.span.index)))
            weights.append(law.variable)
        elif not law.spans:
            return call("indicator", equal(law.variable, cell.letters[-1])), ONE
        else:
            rows, letters = cell.rows_of(law.spans, (*row, law.variable))
        if not weights:
            all_rows = replace(rows, labels=rows.labels[:-1])
            return size_of(rows, cell.letters, cell.taken), size_of(all_rows, whole.letters, cell.taken)
        chosen = [call("indicator", both([equal(label, Name(at)) for label, at in rows.labels]))] if rows.labels else []
        count = nested("sum", multiply((put(multiply(weights), letters), *chosen)), rows.spans)
        if law.written.name != "Categorical" or not isinstance(law.variable, Indexed):
            return count, self.total(count)
        others = (
            [call("indicator", both([equal(label, Name(at)) for label, at in rows.labels[:-1]]))]
            if rows.labels[1:]
            else []
        )
        return count, nested("sum", multiply((put(multiply(weights), letters), *others)), rows.spans)

    def total(self, term: Node) -> Node:
        """Along the vector, with a letter of its own."""
        if not mentions(term, [self.along.index]):
            size, each = literal(count_of(self.along)), literal(term)
            return count_of(self.along) * term if size is None or each is None else node(size * each)
        taken = {
            *self.problem.order,
            *names(self.member),
            *(span.index for law in self.model.laws for span in law.spans),
        }
        letter = fresh_letter(taken, "jlrsuv")
        return Reduction("sum", put(term, {self.along.index: Name(letter)}), replace(self.along, index=letter))

    @property
    def concentration(self) -> Node:
        """The prior's argument for the element."""
        assert self.prior is not None
        assert self.prior.vector is not None
        letters = zip(names(*keys_of(self.prior.variable)), keys_of(self.member), strict=True)
        return put(self.prior.vector.body, dict(letters))

    def require_valid_data(self, arrays: Arrays) -> None:
        """What the laws need of counts and of the prior's arguments. Labels are checked as they are read."""
        for law in (each for each in self.laws if each.written.name == "Multinomial"):
            assert law.vector is not None
            assert isinstance(law.vector.span, IndexRange)
            spans, counts = (*law.spans, law.vector.span), law.variable
            arrays.require(
                [relation(counts, ">=", 0), call("integer", counts)], spans, "", "counts are whole numbers from 0"
            )
            stated = [equal(Reduction("sum", counts, spans[-1]), each) for each in law.written.args[:-1]]
            arrays.require(stated, spans[:-1], "", "the counts must add up to the number of trials")
        for weight, spans in (
            (each.value, law.spans) for law in self.laws for each in law.statement.given if isinstance(each, Keyword)
        ):
            arrays.require([relation(weight, ">=", 0)], spans, "", "a weight cannot be negative")
        if self.prior and literal(self.concentration) is None:
            arrays.require(
                [relation(self.concentration, ">", 0)], self.axes, "", "a Dirichlet law needs arguments above 0"
            )

    def maximised(
        self, with_prior: bool, arrays: Arrays, of_those_asked: Callable[[Node], list[Node]]
    ) -> tuple[Node, tuple[Node, ...], list[Step]]:
        """The estimate, its conditions and its steps. `arrays` gets the stages that fill the unknown's array.

        `of_those_asked` requires a condition of only the rows that the goal has, if those are not all.
        """
        weight, total, is_safe, is_positive = self.count, self.size, True, False
        if with_prior and self.prior:
            extra = self.concentration
            weight = add((weight, plus(extra, -1)))
            in_all = (
                self.total(extra) - count_of(self.along)
                if mentions(extra, [self.along.index])
                else self.total(plus(extra, -1))
            )
            total = add((total, in_all if literal(extra) != 1 else ZERO))
            group = OneGroup(self.problem, self.axes)
            excess = to_sympy(group.lowered(extra)) - 1
            group.add_facts(())
            known = sign(excess, Facts.of(each.nodes[0] for each in group.statements))
            is_safe, is_positive = known.nonnegative, known.positive
        is_positive |= is_safe and not any(
            isinstance(part, Alias | Reduction) for part in (self.size, *self.size.children())
        )
        signed = [relation(weight, ">=", 0)] * (not is_safe)
        filled: list[Node] = [relation(total, ">", 0)] * (not is_positive)
        inside = [relation(weight, ">", 0)] * self.is_open
        self.require_valid_data(arrays)
        arrays.require(signed, self.axes, "no-maximum", "the posterior density grows without bound towards 0")
        value: Node = weight / total
        if filled and self.axes[1:] and not inside and (needed := of_those_asked(filled[0])):
            value, filled = weight / Choice(total, filled[0], ONE), [*needed]
        else:
            arrays.require(filled, self.axes, "not-unique", "nothing was observed, so any probabilities fit")
        arrays.require(inside, self.axes, "no-maximum", "the likelihood keeps rising towards 0, which is not allowed")
        arrays.fill(self.name, value, self.axes)
        return (
            weight / total,
            (*(inside or signed), *filled),
            list(self._steps(weight, total, with_prior and bool(self.prior))),
        )

    def _steps(self, weight: Node, total: Node, with_prior: bool) -> Iterator[Step]:
        theta, multiplier = self.member, Name(fresh_letter(self.problem.order, ("lambda", "nu", "kappa")))
        label = Call("g" if with_prior else "ell", (Name(self.name),))
        if isinstance(self.count, Alias):
            yield Step(say("Count how often each outcome occurs."), equal(self.count, self.count.meaning))
        what = "likelihood times the prior" if with_prior else "likelihood"
        objective = nested("sum", weight * call("log", theta), self.axes)
        reason = say("The {} is a product of powers of the {}. Take its logarithm.", what, theta)
        yield Step(reason, equal(label, objective + CONST))
        one = equal(Reduction("sum", theta, self.along), 1)
        each_row = "Each row has its own terms, and" if self.axes[1:] else "The probabilities are tied:"
        reason = say(
            "{} {}. With a Lagrange multiplier {} for that, each derivative must equal it:", each_row, one, multiplier
        )
        yield Step(reason, equal(Derivative(label, theta), weight / theta, multiplier))
        yield Step(
            say("So {}. These add up to 1, which fixes the multiplier.", equal(theta, weight / multiplier)),
            equal(multiplier, total),
        )
        hat = Alias(call("hat", theta), weight / total)
        gain = Reduction("sum", weight * call("log", theta / hat), self.along)
        bound = Reduction("sum", multiplier * theta - weight, self.along)
        reason = say("That is the global maximum, since {} with equality only at 1 (Gibbs' inequality).", _LOG_BOUND)
        yield Step(reason, Rel((gain, bound, ZERO), ("<=", "=")))
        yield Step(say("So this is the estimate."), equal(hat, weight / total), cue=Cue.ANNOUNCES)


_LOG_BOUND = relation(call("log", Name("u")), "<=", Name("u") - 1)
