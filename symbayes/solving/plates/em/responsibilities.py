"""The E-step for a hidden label: the probability of each of its values, for each observation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from symbayes.derivation.stages import Rows
from symbayes.derivation.step import Step
from symbayes.model.families.law import WEIGHTED
from symbayes.model.plates.indices import fresh_letter, put
from symbayes.model.plates.model import PlateLaw
from symbayes.solving.plates.em.e_step import EStep, at_value, density_of, log_density_of, plain_law, with_value
from symbayes.solving.plates.group import size_of
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Alias,
    Indexed,
    IndexRange,
    Keyword,
    Name,
    Node,
    Operator,
    Reduction,
    add,
    call,
    element,
    equal,
    multiply,
    nested,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, walk

_FLOOR = -(node(10) ** 300)  # stands for the logarithm of 0
_EMPTY = node(1) / 10**8  # of one observation, in a whole component
_MOST_LISTED = 12  # values, for each of which Q has a term of its own


class Responsibilities(EStep):
    def work_out(self, values: IndexRange) -> None:
        laws = (self.hidden, *self.children)
        inner = (law.vector.span for law in self.children if law.vector)
        taken = {*self.problem.order, *(span.index for span in (*inner, *(each for law in laws for each in law.spans)))}
        k = Name(fresh_letter(taken, (*filter(None, [values.index]), *"klrsuv")))
        self.values, other = replace(values, index=k.id), fresh_letter({*taken, k.id}, "lsuv")
        self.r = r = self.array("gamma" if "r" in self.problem.order else "r", self.values)
        low, high = literal(values.low), literal(values.high)
        self.listed: list[Node] = []  # the values, where the laws have a case for each
        if (
            self.hidden.name not in self.model.labels
            and not self.hidden.vector
            and low is not None
            and high is not None
        ):
            self.listed = [node(each) for each in range(int(low), int(high) + 1)] * (high - low < _MOST_LISTED)
        total = (
            add(map(self._joint, self.listed[::-1]))
            if self.listed
            else Reduction("sum", self._joint(Name(other)), replace(values, index=other))
        )
        self.total, self.is_binary = total, self.hidden.written.name == "Bernoulli" and bool(self.listed)
        self._in_logarithms(k)
        self.kinds[names(r)[0]] = "shares"
        for each in filter(self._has_own_unknown, self.listed or [k]):
            self.filled.append(relation(nested("sum", self._weight(each), self.hidden.spans), ">", _EMPTY))
        value = ONE if self.is_binary else k
        chance = Operator("P", (equal(self.z, value),), tuple(element(law.name, *self.rows) for law in self.children))
        reason = say("E-step: by Bayes' rule at the current values, each observation has this responsibility.")
        self.steps.append(Step(reason, equal(self.shown(self._weight(value)), chance, self._joint(value) / total)))
        self.finish([term for law in laws for term in self._terms(law)])

    def _has_own_unknown(self, value: Node) -> bool:
        """Whether an unknown with no prior rests on this component. Otherwise its weight may well be 0."""
        moving = (arg for law in self.children for arg in law.written.args if self.z in walk(arg))
        free = [name for name in self.unknowns if not self.model.law_of(name)]
        return any(mentions(with_value(each, self.z, value), free) for each in moving)

    def _factors(self, value: Node) -> Iterator[tuple[PlateLaw, tuple[IndexRange, ...]]]:
        for law in (self.hidden, *self.children):
            yield at_value(law, self.z, value, gated=True), law.spans[len(self.hidden.spans) :]

    def _joint(self, value: Node) -> Node:
        """The density of one row together with this value."""
        return multiply(nested("prod", density_of(law), spans) for law, spans in self._factors(value))

    def _in_logarithms(self, k: Name) -> None:
        """Each row's greatest term is taken out, so that none underflows."""
        each, scaled = self.array("log_joint", self.values), self.array("scaled", self.values)
        peak, total = self.array("peak"), self.array("total")
        logarithm = add(
            nested("sum", call("max", log_density_of(law), _FLOOR), spans) for law, spans in self._factors(k)
        )
        self.formulas |= {each: logarithm, peak: Reduction("max", each, self.values)}
        self.formulas |= {scaled: call("exp", each - peak), total: Reduction("sum", scaled, self.values)}
        self.formulas[self.r] = scaled / total
        self.objective = nested("sum", peak + call("log", total), self.hidden.spans)

    def _weight(self, value: Node) -> Node:
        return put(self.r, {self.values.index: value})

    def _terms(self, law: PlateLaw) -> Iterator[PlateLaw]:
        """Its part of Q. Two cases that share an unknown have r and 1 - r, whose sum the M-step then knows."""
        k, is_own = Name(self.values.index), law is self.hidden
        values = [ONE, ZERO] if is_own and law.written.name == "Bernoulli" else self.listed or [k]
        spans = (*law.spans, *[self.values] * (values == [k]))
        cases = {value: at_value(law, self.z, value) for value in values}
        shared = {*self.unknowns}.intersection(*(names(each.written) for each in cases.values()))
        is_pair = {*values} == {ZERO, ONE} and bool(shared or is_own)
        for value, there in cases.items():
            share = self._weight(ONE if is_pair else value)
            weight = 1 - share if is_pair and value == ZERO else share
            if law.vector:
                self._need_simplex(law.vector)
                if mentions(law.written, self.unknowns):
                    yield PlateLaw(replace(there.statement, given=(Keyword(WEIGHTED, weight),)), spans)
                continue
            built = plain_law(law)
            fixed = tuple(each for each in built.support if self.z not in walk(each))
            built = replace(built, support=fixed, discrete=built.discrete and not is_own)
            bounds = (relation(share, ">=", 0), relation(share, "<=", 1))
            yield from self.term(
                weight * log_density_of(there), built.map(partial(with_value, z=self.z, value=value)), spans, bounds
            )

    def _need_simplex(self, vector: Reduction) -> None:
        member = self.model.member(names(vector.body)[0]) if isinstance(vector.body, Indexed) else None
        if isinstance(member, Indexed):
            whole = Reduction("sum", member, self.model.axes[member.base][-1])
            self.needs += [relation(member, ">=", 0), relation(call("abs", whole - 1), "<", node(1) / 10**6)]

    def shown(self, formula: Node) -> Node:
        """The responsibilities of each row add up to 1, and a label of 0 or 1 has only one of them."""
        match formula:
            case Reduction("sum", Reduction("sum", Indexed(base) as inner, second), first) if base == names(self.r)[0]:
                if len(self.hidden.spans) == 1 and {*inner.indices} == {Name(first.index), Name(second.index)}:
                    return size_of(Rows(self.hidden.spans, ()), (), ())
            case Indexed(base) if base == names(self.r)[0]:
                *row, value = formula.indices
                meaning = (
                    self._joint(Name("_value") if literal(value) is None else ONE if self.is_binary else value)
                    / self.total
                )
                meaning = put(meaning, {**dict(zip(names(*self.rows), row, strict=True)), "_value": value})
                if not self.is_binary:
                    return Alias(formula, meaning)
                return Alias(element(base, *row), meaning) if value == ONE else 1 - Alias(element(base, *row), meaning)
        return formula.map(self.shown)
