"""From a model to the logarithm that is maximised, in normal form, and the region in which it is maximised."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy

from symbayes.algebra.derivatives import poles
from symbayes.algebra.equality import gammas_cancelled
from symbayes.algebra.logarithms import log_of
from symbayes.algebra.signs import Fact, Facts, facts_in, sign
from symbayes.algebra.sums import joined, normal_form, outside_sums, upright
from symbayes.estimation.needs import Needs
from symbayes.estimation.normalised import only_if_positive
from symbayes.estimation.region import interior, interval_of, simplified
from symbayes.estimation.setting import Decline, Setting, Stuck, ValueOf
from symbayes.families.law import Law
from symbayes.language.model import joint_density
from symbayes.language.problem import Problem
from symbayes.notation import tree
from symbayes.notation.bridge import Aggregate, Expr
from symbayes.notation.prose import listed, say
from symbayes.notation.relations import closed
from symbayes.notation.tree import Alias, Call, Choice, Group, Node, Over, Rel, call, equal
from symbayes.notation.walk import mentions, names, walk
from symbayes.steps.step import Step


@dataclass(frozen=True, slots=True)
class LogLikelihood:
    """The log-likelihood, or with a prior the logarithm of likelihood times prior, with its constants."""

    setting: Setting
    product: Alias  # L(θ), or L(θ) p(θ)
    label: Alias  # ℓ(θ)
    form: dict[Expr, Expr]  # {function of the unknowns: its coefficient}; see `algebra.sums.normal_form`
    givens: Facts  # of the data and the known constants, the conditions included
    constraints: tuple[Fact, ...]  # on the unknowns
    ranges: dict[Expr, tuple[Expr, ...]]  # of the unknowns that take finitely many values
    conditions: tuple[Fact, ...]  # assumed of the data on the way
    restrictions: tuple[Node, ...]  # constraints that the problem leaves unsaid; the steps hold under them
    facts: Facts  # the givens and the constraints
    steps: tuple[Step, ...]

    @property
    def expr(self) -> Expr:
        return joined(self.form)

    @property
    def unknowns(self) -> tuple[Expr, ...]:
        return self.setting.unknowns

    def convert(self, node: Node) -> Expr:
        """A tree in the same symbols, where an unknown σ² is one symbol."""
        return self.setting.convert(node)

    def interval(self, unknown: Expr) -> tuple[Expr, Expr]:
        """The ends of an unknown's range, with each support turned into a least or a greatest observation."""
        inside = self.givens.plus(interior(self.constraints, self.unknowns))
        found = interval_of(unknown, self.constraints, Needs(self.setting, self.facts, inside), self.givens)
        return found.end(-1), found.end(1)


def log_likelihood(problem: Problem, with_prior: bool = False, value_of: ValueOf | None = None) -> LogLikelihood:
    setting = Setting(problem, value_of)
    model, unknowns = setting.model, setting.unknowns
    with_prior = with_prior and bool(model.priors)
    written = tree.multiply((model.likelihood, model.prior)) if with_prior else model.likelihood
    gates: list[Node] = []
    bare = _without_gates(written, model.unknown_names, gates)
    statements = list(dict.fromkeys((*model.facts(with_prior), *gates)))
    domain = [each for each in statements if mentions(each, model.unknown_names)]
    givens = Facts.of((each for each in statements if each not in domain), setting.samples.values())
    needs = Needs(setting, givens, givens, unknowns)

    product = gammas_cancelled(setting.convert(bare))
    ranges = _finite_ranges(domain, setting)
    found = [fact for each in domain for fact in facts_in(each, setting.convert)]
    found = [fact for fact in found if fact.op != "integer" or fact.expr not in ranges]
    found += [Fact(unknown, ">=") for unknown in unknowns if unknown in setting.atoms.values()]
    for typed in model.likelihoods:
        found += _not_negative(setting.convert(_without_gates(typed, model.unknown_names, [])))
    constraints = simplified(_on_unknowns(found, needs), needs)
    proper = list(_proper(setting, needs.closed.plus(constraints)))
    if proper:
        constraints = simplified(
            [*constraints, *(fact for each in proper for fact in facts_in(each, setting.convert))], needs
        )
    facts = needs.closed.plus(constraints)
    densities = [part.body for part in sympy.Mul.make_args(product) if isinstance(part, Aggregate)]
    facts = facts.plus(Fact(body, ">=") for body in densities if not sign(body, facts).nonnegative)
    logarithm = log_of(product, facts)
    form = normal_form(logarithm, unknowns, facts)

    more = [Fact(each, ">=") for each in _under_logarithms(form) if not sign(each, facts).nonnegative]
    if more := list(_on_unknowns(more, needs)):
        constraints = simplified([*constraints, *more], needs)
        facts = needs.closed.plus(constraints)
    _need_finite_statistics(form, facts, needs)

    labels = _labels(setting, bare if gates else written, with_prior, problem)
    steps = () if value_of else _steps(setting, labels, bare, logarithm, form, with_prior)
    if proper:
        steps = (
            Step(say("The formula given is a density only where {}, so that is the range.", listed(proper))),
            *steps,
        )
    if gates:
        steps = (
            Step(say("The likelihood is 0 unless {}, end points included, so look only there.", listed(gates))),
            *steps,
        )
    return LogLikelihood(
        setting,
        *labels,
        form,
        needs.closed,
        tuple(constraints),
        ranges,
        tuple(needs.conditions),
        (*proper, *gates),
        facts,
        steps,
    )


def _without_gates(root: Node, unknowns: tuple[str, ...], gates: list[Node]) -> Node:
    """Takes out the factors that only switch the likelihood off, and notes their conditions, end points included."""
    match root:
        case tree.Mul() | Over("prod"):
            return root.map(lambda part: _without_gates(part, unknowns, gates))
        case tree.Div(top, bottom):
            return _without_gates(top, unknowns, gates) / bottom
        case Call("indicator", (Rel() as gate,)) | Choice(_, Rel() as gate, tree.ZERO) if "=" not in gate.ops:
            if mentions(gate, unknowns) and set(gate.ops) <= {"<", "<=", ">", ">="}:
                gates += Rel(gate.terms, tuple(op[0] + "=" for op in gate.ops)).links()
                return _without_gates(root.then, unknowns, gates) if isinstance(root, Choice) else tree.ONE
    return root


def _not_negative(likelihood: Expr) -> Iterator[Fact]:
    """A typed likelihood is not negative, and a binomial coefficient in it counts something."""
    parts = sympy.Mul.make_args(likelihood)
    plain = [part for part in parts if part.is_Add or part.is_Symbol or (part.is_Pow and part.exp.is_Integer)]
    if plain:
        yield Fact(sympy.Mul(*plain, *(part for part in parts if part.is_number)), ">=")
    for part in parts:
        base = part.base if part.is_Pow else part
        if isinstance(base, Aggregate) and base.op == "prod":
            yield from _not_negative(base.body)
        elif isinstance(base, sympy.binomial):
            yield Fact(base.args[0] - base.args[1], ">=")
        elif isinstance(base, sympy.factorial):
            yield Fact(base.args[0], ">=")


def _proper(setting: Setting, facts: Facts) -> Iterator[Node]:
    """A user's density may leave unsaid that its parameter is positive, as x exp(-x/θ)/θ² does."""
    for law in setting.model.observations:
        if law.written.name in ("density", "pmf") and law.density is not None:
            density = setting.convert(law.density)
            bases = {each.base for each in density.atoms(sympy.Pow)}
            for unknown, node in setting.nodes.items():
                if unknown in bases and not sign(unknown, facts).side and only_if_positive(law, node, setting.model):
                    yield tree.relation(node, ">", 0)


def _on_unknowns(facts: list[Fact], needs: Needs) -> Iterator[Fact]:
    for fact in facts:
        if not needs.of_data(fact.expr):
            yield replace(fact, expr=needs.setting.numbers_in(fact.expr))


def _under_logarithms(form: dict[Expr, Expr]) -> Iterator[Expr]:
    for core in form:
        for part in sympy.Mul.make_args(core.body if isinstance(core, Aggregate) else core):
            if isinstance(part, sympy.log) and not part.args[0].is_Function:
                yield part.args[0]


def _need_finite_statistics(form: dict[Expr, Expr], facts: Facts, needs: Needs) -> None:
    """Data may sit on the edge of their support, where log x and 1/x are infinite."""
    for core, coefficient in form.items():
        for pole in () if core == 1 else (*poles(core), *poles(coefficient)):
            if needs.of_data(pole) and not (known := sign(pole, facts)).nonzero and known.side:
                try:
                    needs(known.side * pole)
                except Decline:
                    shown = needs.setting.show(pole)
                    raise Stuck(say("{} is 0 on these data, where the likelihood is 0 or infinite.", shown)) from None


def _constant(expr: Expr) -> Expr:
    """With log 2 + log π as log 2π."""
    numbers: dict[Expr, list[Expr]] = {}
    rest = []
    for term in sympy.Add.make_args(expr):
        parts = sympy.Mul.make_args(term)
        number = next((part for part in parts if part.args and part.is_number and not part.is_Pow), sympy.S.One)
        others = sympy.Mul(*(part for part in parts if part is not number))
        for scale, each in (each.as_coeff_Mul() for each in sympy.Add.make_args(number)):
            if isinstance(each, sympy.log):
                numbers.setdefault(scale * others, []).append(each.args[0])
            else:
                rest.append(sympy.Mul(scale, each, others))
    return sympy.Add(*rest, *(scale * sympy.log(sympy.Mul(*each), evaluate=False) for scale, each in numbers.items()))


def _finite_ranges(domain: list[Node], setting: Setting) -> dict[Expr, tuple[Expr, ...]]:
    ranges = {}
    for statement in domain:
        match statement:
            case Rel((unknown, Group("{}", values)), ("in",)) if setting.convert(unknown) in setting.unknowns:
                ranges[setting.convert(unknown)] = tuple(dict.fromkeys(map(setting.convert, values)))
            case _ if not any(facts_in(statement, setting.convert)) and tree.INFINITY not in walk(statement):
                raise Stuck(say("symbayes cannot maximise under the assumption {}.", statement))
    return ranges


def _labels(setting: Setting, written: Node, with_prior: bool, problem: Problem) -> tuple[Alias, Alias]:
    unknowns = setting.unknowns
    likelihood = setting.label("L", unknowns, written)
    if not with_prior:
        return likelihood, setting.label("ell", unknowns, call("log", written))
    prior = tree.Operator("pdf", tuple(setting.nodes.values()))
    letter = next((each for each in "ghJG" if each not in problem.order), "g")
    return Alias(likelihood.shown * prior, written), setting.label(letter, unknowns, call("log", written))


def _steps(
    setting: Setting, labels: tuple[Alias, Alias], bare: Node, logarithm: Expr, form: dict[Expr, Expr], with_prior: bool
) -> tuple[Step, ...]:
    product, label = labels
    model = setting.model
    several = len(model.observations) + len(model.likelihoods) > 1 or any(law.span for law in model.observations)
    if with_prior:
        reason = "By Bayes' rule the posterior is proportional to the likelihood times the prior."
    elif several:
        reason = "The observations are independent, so the likelihood is the product of their densities."
    else:
        reason = (
            "Start from the likelihood." if model.likelihoods else "The likelihood is the density of what was observed."
        )
    gated = [_gated(law, setting) for law in model.observations]
    if gated != list(map(joint_density, model.observations)):
        whole = tree.multiply((*gated, *model.likelihoods, model.prior if with_prior else tree.ONE))
        steps = [
            Step(
                say(f"{reason} The support depends on an unknown, so it appears as an indicator."),
                equal(product, whole),
            )
        ]
        steps.append(Step(say("The maximum lies where every indicator is 1."), equal(product, bare)))
    else:
        steps = [Step(say(reason), equal(product, bare))]
    tidied = {
        each: each.of(_constant(each.body)) for each in sympy.Add.make_args(logarithm) if isinstance(each, Aggregate)
    }
    taken, normal = setting.show(_constant(outside_sums(logarithm, tidied))), show_form(form, setting)
    has_sums = any(isinstance(part, Aggregate) for part in sympy.Add.make_args(logarithm))
    definition = Alias(call("log", product.shown), label.meaning)
    reason = "The logarithm is strictly increasing, so it keeps the maximiser, and it turns products into sums."
    steps.append(Step(say(reason), equal(label, definition, taken if has_sums else normal)))
    if has_sums and joined(form) != logarithm:
        steps.append(Step(say("Take what does not depend on the index out of each sum."), equal(label, normal)))
    return tuple(steps)


def _gated(law: Law, setting: Setting) -> Node:
    ends = [closed(each) for each in law.support if mentions(each, setting.model.unknown_names)]
    if not ends or law.density is None:
        return joint_density(law)
    return joint_density(
        replace(law, density=tree.multiply((law.density, *(call("indicator", each) for each in ends))))
    )


def show_form(form: dict[Expr, Expr], setting: Setting) -> Node:
    """Terms with logarithms first and constants last, each coefficient before its function of the unknowns."""
    terms = [setting.show(sympy.Mul(*upright(coefficient), core)) for core, coefficient in form.items() if core != 1]
    terms.sort(key=lambda term: (isinstance(term, tree.Neg), not _has_log(term), _place(term, setting), _length(term)))
    return tree.add((*terms, setting.show(_constant(form.get(1, sympy.S.Zero)))))


def _has_log(term: Node) -> bool:
    return any(isinstance(part, Call) and part.name == "log" for part in walk(term))


def _place(term: Node, setting: Setting) -> list[int]:
    return sorted(setting.order.index(name) for name in names(term) if name in setting.model.unknown_names)


def _length(term: Node) -> int:
    return sum(isinstance(part, tree.Add) for call_ in walk(term) if isinstance(call_, Call) for part in walk(call_))
