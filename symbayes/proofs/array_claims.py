"""The verdict on a claim about arrays: by the normal form of nested sums, or by a small counterexample."""

from collections.abc import Sequence
from dataclasses import dataclass

from symbayes.algebra.array_formulas import divisor_conditions, lettered, tidiest, with_definitions_shown, written
from symbayes.algebra.nested_sums import NestedSums
from symbayes.algebra.sum_atoms import is_sum
from symbayes.derivation.builder import chain
from symbayes.derivation.result import Counterexample, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.derivation.wording import summing
from symbayes.errors import LimitError
from symbayes.model.problem import Problem, Prove
from symbayes.proofs.array_counterexamples import SmallArrays
from symbayes.proofs.counterexamples import false_link
from symbayes.proofs.prover import unsolved, verdict
from symbayes.proofs.squares import by_splitting_a_square
from symbayes.syntax.chances import clauses
from symbayes.syntax.evaluation import Undefined, Value, as_node, value
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import ZERO, Alias, Name, Node, Reduction, Rel, equal, relation
from symbayes.syntax.walk import literal, names, outermost


@dataclass(frozen=True)
class ArrayClaim:
    """`claim` is the goal's with the value of each mean put in, which took the `steps` and needs the `conditions`."""

    problem: Problem
    goal: Prove
    claim: Node
    steps: Sequence[Step]
    conditions: tuple[Node, ...]
    meanings: Sequence[Node]  # of the definitions that it uses

    def settled(self) -> Solution:
        """Nothing is proved until some arrays are seen to satisfy the assumptions and to give the claim a value."""
        model = self.problem.plates
        assert model is not None
        sums = NestedSums(model, self.goal.claim, self.claim)
        proofs = [self._proof(link, sums) for link in clauses([self.claim])]
        needs = divisor_conditions((), sums, self.problem.order, self.claim)
        arrays, has_value = SmallArrays(model, self.goal.claim, self.claim, self.conditions, self.meanings), False
        for env, at in arrays.trials():
            try:
                for side in (side for link in clauses([self.claim]) for side in link.children()):
                    value(side, env.given(at))
                found, has_value = false_link(self.claim, env.given(at)), True
            except (Undefined, LimitError):
                continue
            if found:
                return self._refuted([*arrays.listed(env), *((Name(k), as_node(v)) for k, v in at.items())], *found)
            if all(proofs) and not needs:
                break
        if not has_value:
            reason = say("No small arrays were found that satisfy the assumptions and give both sides a value.")
            return unsolved(self.goal, reason, under(self.conditions, self.steps))
        if not all(proofs):
            reason = say("No proof was found, and no counterexample among the small arrays that were tried.")
            return unsolved(self.goal, reason, under(self.conditions, self.steps))
        conditions = tuple(dict.fromkeys((*self.conditions, *needs)))
        steps = under(conditions, (*self.steps, *(step for proof in proofs for step in proof or ())))
        return verdict(self.goal, Status.PROVED, steps, conditions=conditions)

    def _proof(self, link: Node, sums: NestedSums) -> list[Step] | None:
        if not (isinstance(link, Rel) and link.ops[0] in ("=", "!=", "<", "<=", ">", ">=")):
            return None
        (left, right), (op,), order = link.terms, link.ops, self.problem.order
        gap = right - left if "<" in op else left - right
        if "=" in op and op != "!=" and sums.is_zero(gap):
            if split := self._by_splitting(link, sums):
                return split
            steps = self._expansions(link, sums)
            return steps if steps and steps[-1].claim == link else [*steps, Step(say("The two sides are equal."), link)]
        if op == "=":
            return None
        form = sums.form(gap)
        in_one_sum = lettered(sums.gathered(form, every_sum=True), sums.facts.model, order)
        for formula in (tidiest(form, sums, order), in_one_sum, gap):
            known = sums.facts.sign(formula)
            if known.nonzero if op == "!=" else known.nonnegative if "=" in op else known.positive:
                words = "is not zero" if op == "!=" else "is never negative" if "=" in op else "is positive"
                last = Step(say("The difference of the sides {}.", words), relation(formula, op.replace("<", ">"), 0))
                subtracted = Step(say("Subtract."), chain(gap, formula))
                return [last] if formula == gap else [*self._expansions(link, sums), subtracted, last]
        return None

    def _by_splitting(self, link: Rel, sums: NestedSums) -> list[Step] | None:
        def shown_equal(left: Node, right: Node) -> list[Step] | None:
            reason = "Put in the definitions, and sum term by term." if right == ZERO else "Count the equal terms."
            return [Step(say(reason), equal(left, right))] if sums.is_zero(left - right) else None

        def opened(part: Node) -> Node:
            if isinstance(part, Alias):
                return with_definitions_shown(part.meaning, sums.facts.model, inside=True)
            return part if isinstance(part, Reduction) else part.map(opened)

        return by_splitting_a_square(link, opened, shown_equal)

    def _expansions(self, link: Rel, sums: NestedSums) -> list[Step]:
        """Each sum by itself, and then each side."""
        steps = []
        for name, side in zip(("left", "right"), link.terms, strict=True):
            parts = [each for each in dict.fromkeys(outermost(side, (Reduction, Alias))) if each != side]
            for part in (*parts, side):
                found = written(sums.form(part), sums, self.problem.order)
                if found != part and len({*chain(part, found).children()}) > 1:
                    reason = say("So the {} side is:", name) if part == side and parts else self._reason(part, sums)
                    steps.append(Step(reason, chain(part, found)))
        return [*dict.fromkeys(steps)]

    def _reason(self, part: Node, sums: NestedSums) -> tuple[str | Node, ...]:
        if isinstance(part, Alias):
            return say("By its definition:")
        if not is_sum(part):
            return say("Simplify.")
        labels = [Name(name) for name in sums.facts.labels if name in names(part)]
        grouping = say(" Each row is in just one group of {}.", listed(labels)) if labels else ()
        return say("{}.{}", summing(part), grouping)

    def _refuted(self, values: list[tuple[Node, Node]], link: Node, *sides: Value) -> Solution:
        example = Counterexample(tuple(values), *map(as_node, sides))
        taken = tuple(equal(*pair) for pair in values)
        assumes = " The assumptions hold." * bool(self.problem.plates and self.problem.plates.facts)
        steps = [*under(self.conditions, self.steps), Step(say("Take {}.{}", listed(taken), assumes))]
        for name, part, number in zip(("left", "right"), link.children(), sides, strict=False):
            if part != as_node(number) and not isinstance(number, bool):
                claim = relation(part, "=" if literal(as_node(number)) == number else "≈", as_node(number))
                steps.append(Step(say("The {} side:", name), claim, taken))
        is_equation = isinstance(link, Rel) and link.ops == ("=",)
        steps.append(
            Step(say("The two sides differ, so the claim is false." if is_equation else "The claim is false here."))
        )
        return verdict(self.goal, Status.REFUTED, steps, counterexample=example)
