"""From formulas to a plan: checks on the data, then the conditions, any search, and the outputs."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from symbayes.algebra.signs import Facts, follows
from symbayes.model.problem import Problem
from symbayes.numeric.centring import centred
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.exact import Exact, as_fraction
from symbayes.numeric.gathering import gathered
from symbayes.numeric.lowering import lowered
from symbayes.numeric.naming import Namer, identifier
from symbayes.numeric.plan import Check, Input, Instruction, Let, Maximise, Plan, Routine
from symbayes.numeric.refusals import demand
from symbayes.numeric.rounding import TINY, Errors, tolerant
from symbayes.numeric.searching import Box, box_of, meanings
from symbayes.numeric.slopes import slope
from symbayes.numeric.subexpressions import CommonSubexpressions
from symbayes.numeric.tasks import Task, column_domains, is_hat, with_hats
from symbayes.numeric.terms import cancelled, divided, factors_of, has_sum
from symbayes.syntax.printing import plain
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Add,
    Alias,
    Call,
    Div,
    Indexed,
    IndexRange,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    Rel,
    call,
    multiply,
    node,
    relation,
)
from symbayes.syntax.walk import (
    literal,
    mentions,
    names,
    outermost,
    rewrite,
    substitute,
    substitute_everywhere,
    walk,
    without_aliases,
)


def unsquared(unknowns: Iterable[Node]) -> dict[Node, Node]:
    """Gives an unknown square a name of its own: sigma^2 is sigma2, and sigma its root."""
    squares = (meanings(each, Name(identifier(plain(each)))) for each in unknowns if isinstance(each, Pow))
    return {old: new for changes in squares for old, new in changes.items()}


def plan_of(
    problem: Problem,
    tasks: Sequence[Task],
    *,
    given: Collection[str] = (),
    optional: Collection[str] = (),
    fixed: Mapping[str, Node] | None = None,
    renamed: Mapping[Node, Node] | None = None,
    finite: bool = True,
) -> Plan:
    """The inputs are what the tasks need, those `given` and those `optional`, less those `fixed`.

    With `finite`, an output that is not finite or that rounding has spoilt is refused.
    """
    return _Planner(problem, tasks, renamed or {}, fixed or {}).plan(given, optional, fixed or {}, finite)


class _Planner:
    def __init__(
        self, problem: Problem, tasks: Sequence[Task], renamed: Mapping[Node, Node], fixed: Mapping[str, Node]
    ) -> None:
        checked = (each for task in tasks for each in (*task.facts, *task.conditions))
        self.domain, self.tasks, self.renamed = InputDomain(problem, checked), tasks, renamed
        self.constants = Exact(problem, {name: literal(number) for name, number in fixed.items()})
        self.samples = problem.scope.samples
        self.sums: dict[Hashable, Node] = {}
        self.shorter: dict[Node, Node] = {}  # for prepared estimates, see `by_substitution`

    def prepared(self, root: Node) -> Node:
        root = self.domain.standard(self.folded(without_aliases(root)))
        sides = root.terms if isinstance(root, Rel) and len(root.ops) == 1 else ()
        if isinstance(root, Rel) and any(map(has_sum, sides)) and all(has_sum(u) or _is_extreme(u) for u in sides):
            root = relation(root.terms[0] - root.terms[1], root.ops[0], 0)  # so that the difference can be centred
        root = root if self.tasks[0].is_likelihood else rewrite(centred(root, self.domain), cancelled)
        root = rewrite(_with_sums(substitute(lowered(root, self.domain), self.renamed)), self.first_spelling)
        return substitute_everywhere(rewrite(root, _without_root) if self.renamed else root, self.shorter)

    def first_spelling(self, root: Node) -> Node:
        """Of a sum of products, so that the order of the factors makes no second statistic."""
        if not (isinstance(root, Reduction) and isinstance(root.body, Mul)):
            return root
        return self.sums.setdefault((root.op, root.span, frozenset(Counter(root.body.factors).items())), root)

    def by_substitution(self, formula: Node) -> Node | None:
        """An estimate that is linear in others, as an intercept is in the slopes, prepared with those kept whole."""
        while isinstance(formula, Alias):
            formula = formula.meaning
        top = formula.top if isinstance(formula, Div) else formula
        factors = [factors_of(term).above for term in top.terms] if isinstance(top, Add) else []
        hats = dict.fromkeys(part for own in factors for part in own if is_hat(part))
        marks: dict[Node, Node] = {hat: Name(f"#{place}") for place, hat in enumerate(hats)}
        inner = outermost(marked := substitute(formula, marks), (Reduction, Call, Pow, Alias))
        if not hats or any(mentions(part, names(*marks.values())) for part in inner):
            return None
        whole = {mark: self.by_substitution(hat) or self.prepared(hat) for hat, mark in marks.items()}
        return substitute(_in_means(self.prepared(marked)), whole)

    def folded(self, root: Node) -> Node:
        """With each constant that could cancel worked out now, at whatever precision it takes."""
        is_number = isinstance(root, Add | Neg | Mul | Div | Pow | Reduction)
        if is_number and self.constants.values.keys() >= set(names(root)) and any(outermost(root, (Add, Reduction))):
            number = self.constants.value(root)
            if number == 0 or TINY < abs(number) < 1 / TINY:
                return node(as_fraction(number))
        return root.map(self.folded)

    def new_names(self, *roots: Node) -> list[str]:
        found = names(*(substitute(root, self.renamed) for root in roots))
        return [name for name in found if name not in self.domain.indices]

    def inputs(self, given: Collection[str], optional: Collection[str], fixed: Collection[str]) -> tuple[Input, ...]:
        needed = self.new_names(
            *(Name(name) for task in self.tasks for name in task.needs(self.domain.problem)), *map(Name, given)
        )
        offered = [name for name in dict.fromkeys((*needed, *optional)) if name not in fixed]
        # A size that is needed comes from its samples where there are any, so one of them must then be given.
        for size in {span.high.id for span in self.samples.values() if isinstance(span.high, Name)}:
            own = [name for name in offered if name in self.samples and self.samples[name].high == Name(size)]
            if own and size in needed and set(own).isdisjoint(needed):
                needed.append(own[0])
            if own and size in offered:
                offered.remove(size)
        order = {name: place for place, name in enumerate(self.domain.problem.order)}
        offered.sort(key=lambda name: (name not in needed, name not in self.samples, order.get(name, len(order))))
        return tuple(Input(name, self.samples.get(name), name not in needed) for name in offered)

    def checks(self, inputs: Sequence[Input], fixed: Collection[str]) -> list[Check]:
        own = [each.name for each in inputs]
        spans = [each.span for each in inputs if each.span and not each.optional]
        there = {*own, *fixed, *names(*spans)}
        facts = [fact for task in self.tasks for fact in task.facts]
        if model := self.domain.problem.model:  # checked but not assumed, since log(t[i]) would then cost another pass
            asked = column_domains(model, [formula for task in self.tasks for formula in task.formulas])
            facts += (fact for fact in asked if not follows(fact, self.domain.facts))
        for size in dict.fromkeys(span.high for span in self.samples.values()):
            if isinstance(size, Name) and size.id in own:
                facts += [call("integer", size), relation(size, ">=", 1)]
        checks = []
        for fact in dict.fromkeys(facts):
            used = self.new_names(fact)
            blamed = tuple(name for name in used if name in own) or tuple(name for name in used if name not in fixed)
            if blamed and there.issuperset(used) and not follows(fact, Facts()):
                holds = tolerant(fact, self.prepared, self.domain, lenient=True)
                checks.append(Check(holds, demand(self.in_squares(fact)), self.domain.span_of(holds), blamed))
        for condition in dict.fromkeys((*self.lengths(), *(each for task in self.tasks for each in task.conditions))):
            holds = tolerant(without_aliases(condition), self.prepared, self.domain)
            checks.append(Check(holds, plain(with_hats(condition)), self.domain.span_of(holds)))
        return [*_without_repeats({check.holds: check for check in checks}.values())]

    def in_squares(self, fact: Node) -> Node:
        """The sign of sigma as that of sigma^2, where the square is the input."""
        match fact:
            case Rel((Name() as root, zero), (op,)) if zero == ZERO and root in self.renamed:
                return relation(root**2, op, zero)
        return fact

    def lengths(self) -> Iterable[Node]:
        """That each element picked by number, such as x[2], is there."""
        roots = (root for task in self.tasks for root in (*task.outputs.values(), *task.conditions))
        for part in (part for root in roots for part in walk(root)):
            if isinstance(part, Indexed) and (literal(part.index) or 0) > 1 and part.base in self.samples:
                yield relation(self.samples[part.base].high, ">=", part.index)

    def plan(self, given: Collection[str], optional: Collection[str], fixed: Mapping[str, Node], finite: bool) -> Plan:
        estimates = (formula for task in self.tasks for formula in task.outputs.values())
        self.shorter = {self.prepared(each): own for each in estimates if (own := self.by_substitution(each))}
        inputs = self.inputs(given, optional, fixed)
        checks = self.checks(inputs, fixed)
        namer = Namer((*(each.name for each in inputs), *fixed, *names(*self.samples.values()), *self.domain.indices))
        outputs: dict[str, Node] = {}
        boxes = []
        for task in self.tasks:
            formulas = {name: self.prepared(formula) for name, formula in task.outputs.items()}
            if task.search:
                boxes.append(box := box_of(task.search, self.domain, namer, task.thorough))
                found = {unknown: _with_sums(formula) for unknown, formula in box.found.items()}
                formulas = {name: substitute(formula, found) for name, formula in formulas.items()}
            outputs |= self.likelihoods(formulas, task.slopes) if task.is_likelihood else formulas

        data = [_with_sums(part) for box in boxes for part in (*box.lower, *box.upper, *box.data_parts())]
        statistics = [("the likelihood", part) for part in data if isinstance(part, Reduction)]
        before, after = (self.accuracy(each) if finite else [] for each in (statistics, outputs.items()))
        after += (Check(_with_sums(each), "the maximum", rounding=True) for box in boxes for each in box.clear)
        weights = [] if boxes else [*dict.fromkeys(_weights_in(outputs.values()))]
        outputs = {name: _with_weights(formula, weights) for name, formula in outputs.items()}
        checks, after = ([replace(c, holds=_with_weights(c.holds, weights)) for c in own] for own in (checks, after))
        maybe = {each.name for each in inputs if each.optional}
        sure = [check.holds for check in checks if maybe.isdisjoint(check.inputs)]
        roots = (*sure, *data, *outputs.values(), *(check.holds for check in before + after))
        everything = (*roots, *(check.holds for check in checks))
        lines: list[Instruction] = [
            Let(name, number) for name, number in fixed.items() if any(mentions(root, (name,)) for root in everything)
        ]
        common = CommonSubexpressions(self.domain, namer, roots, lines)
        common.wish_for({"score_" * self.tasks[0].slopes + identifier(name): each for name, each in outputs.items()})
        for check in checks:
            lines.append(replace(check, holds=common.share(check.holds)) if check.holds in sure else check)
        lines += [replace(check, holds=common.share(check.holds)) for check in before]
        for box in boxes:
            lines.append(self.maximise(box, common))
        results = {name: common.share(formula) for name, formula in outputs.items()}
        lines += [replace(check, holds=common.share(check.holds)) for check in after]
        infinite = any(part == INFINITY for formula in outputs.values() for part in walk(formula))
        counts = frozenset(names(*self.samples.values())) & {each.name for each in inputs}
        positions = frozenset(index for root in everything for index in _bare(root, self.domain.indices))
        return Plan(inputs, tuple(lines), results, finite and not infinite, self.domain.indices, counts, positions)

    def likelihoods(self, formulas: Mapping[str, Node], slopes: bool) -> dict[str, Node]:
        """Each in its simplest form or, with `slopes`, its derivative in the unknown of its name."""
        model = self.domain.problem.model
        unknowns = self.new_names(*model.unknowns) if model else []
        found = {name: gathered(formula, self.domain, unknowns) for name, formula in formulas.items()}
        for name, formula in found.items() if slopes else ():
            found[name] = gathered(slope(formula, name), self.domain, unknowns, is_score=True)
        return found

    def accuracy(self, results: Iterable[tuple[str, Node]]) -> list[Check]:
        """Each check is named for the first result that needs it."""
        checks: dict[Node, Check] = {}
        for name, formula in results:
            for holds in Errors(self.domain).checks(formula, self.tasks[0].strict):
                checks.setdefault(holds, Check(holds, name, rounding=True))
        return list(checks.values())

    def maximise(self, box: Box, common: CommonSubexpressions) -> Maximise:
        lower, upper = (tuple(common.share(_with_sums(end)) for end in ends) for ends in (box.lower, box.upper))
        passed = {part: common.share(_with_sums(part), by_name=True) for part in box.data_parts()}
        parts = dict.fromkeys(part for part in passed.values() if isinstance(part, Indexed | Name))
        columns = tuple(names(part)[0] for part in parts if self.domain.varies(part))
        constants: dict[str, Node] = {names(part)[0]: part for part in parts if not self.domain.varies(part)}

        pairs = [sorted((j, k), key=box.unknowns.index) for j in box.unknowns for k in box.unknowns]
        titles = {
            "objective": ["value", "size"],
            "slopes": [*(f"gradient_{name}" for name in box.unknowns), *(f"hessian_{j}_{k}" for j, k in pairs)],
        }

        def routine(kind: str, roots: Sequence[Node]) -> Routine:
            lets: list[Let] = []
            roots = [substitute_everywhere(root, passed) for root in roots]
            inner = CommonSubexpressions(self.domain, Namer(common.namer.taken), roots, lets)
            inner.wish_for(dict(zip(titles.get(kind, ()), roots, strict=False)))
            outputs = tuple(map(inner.share, roots))
            return Routine(tuple(lets), outputs)

        routines = {name: routine(name, roots) for name, roots in box.routines.items()}
        return Maximise(
            box.unknowns, lower, upper, columns, constants, routines, box.whole, box.concave, box.has_one_peak
        )


def _without_repeats(checks: Iterable[Check]) -> Iterator[Check]:
    """Each without those of its parts that an earlier condition has settled."""
    settled: set[Node] = set()
    for check in checks:
        if isinstance(check.holds, Logic) and check.holds.op == "and":
            left = tuple(part for part in check.holds.children() if part not in settled) or (check.holds,)
            check = replace(check, holds=Logic("and", left) if left[1:] else left[0])
        if not check.inputs:
            settled.add(check.holds)
        yield check


def _in_means(root: Node) -> Node:
    """(Σwy − b Σwt)/Σw in the weighted means, which the slope has needed too."""
    match root:
        case Div(Add(terms) as top, Reduction("sum") as weights):
            sums = [[part for part in factors_of(term).above if has_sum(part)] for term in terms]
            if all(len(own) == 1 and isinstance(own[0], Reduction) for own in sums):
                return substitute(top, {total: Div(total, weights) for (total,) in sums})
    return root


def _is_extreme(root: Node) -> bool:
    return isinstance(root, Reduction) and root.op in ("min", "max")


def _with_weights(root: Node, weights: Collection[Div]) -> Node:
    """With 1/s[i]² as a factor of each term that is divided by s[i]², so that it is worked out once."""

    def change(part: Node) -> Node:
        for weight in weights:
            if isinstance(part, Reduction) and weight.bottom in factors_of(part.body).below:
                return replace(part, body=multiply((weight, divided(part.body, weight))))
        return part

    return rewrite(root, change) if weights else root


def _weights_in(roots: Iterable[Node]) -> Iterator[Div]:
    for part in (part for root in roots for part in walk(root)):
        match part:
            case Reduction("sum", Div(top, Pow(Indexed(), power)) as weight) if (top, power) == (ONE, TWO):
                yield weight


def _without_root(root: Node) -> Node:
    """In an unknown square itself, where the formula had the root of it."""
    match root:
        case Call("log", (Call("sqrt", (Name() as square,)),)):
            return call("log", square) / 2
        case Rel((Call("sqrt", (Name() as square,)), zero), (">" | ">=" as op,)) if zero == ZERO:
            return relation(square, op, zero)
    return root


def _with_sums(root: Node) -> Node:
    """Each mean as a sum over its size, so that the two are one statistic."""

    def change(part: Node) -> Node:
        if isinstance(part, Reduction) and part.op == "mean" and isinstance(part.span, IndexRange):
            return Div(Reduction("sum", part.body, part.span), count_of(part.span))
        match part:
            case Div(top, Div(Reduction("sum") as total, Name() as size)) if top == ONE:
                return size / total
        return part

    return rewrite(root, change)


def _bare(root: Node, indices: frozenset[str]) -> Iterable[str]:
    if isinstance(root, Name) and root.id in indices:
        yield root.id
    elif not isinstance(root, Indexed):
        for child in root.children():
            yield from _bare(child, indices)
