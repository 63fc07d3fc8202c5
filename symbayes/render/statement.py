"""The problem as a teacher would set it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import groupby

from symbayes.derivation.step import Graph, Table
from symbayes.model.data import square_of_root
from symbayes.model.families.construction import is_bare_square
from symbayes.model.families.law import Law
from symbayes.model.families.tables import Row, rows_of
from symbayes.model.model import Model
from symbayes.model.problem import Find, Goal, Plot, Problem, Structure, asked_in
from symbayes.model.questions import is_about_model
from symbayes.model.symbols import Role, parents_first
from symbayes.render import matrices, plates
from symbayes.render.outline import Block, Formula, Paragraph, Source
from symbayes.syntax.decimals import decimal
from symbayes.syntax.printing import chained
from symbayes.syntax.printing.runs import DOTS, with_runs_cut
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import (
    ONE,
    Add,
    Call,
    Div,
    Group,
    Indexed,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Reduction,
    Rel,
    equal,
    node,
    relation,
)
from symbayes.syntax.walk import literal, mentions, names, substitute, walk

_MOST_VALUES = 60  # of one sample that are printed
_MOST_NAMES = 12  # of one role that are listed
_MOST_TIMES = 5  # of a chain that are drawn
_ROLES = {
    Role.EVENT: ("is an event", "are events"),
    Role.RANDOM: ("is a random variable", "are random variables"),
    Role.KNOWN: ("is a constant", "are constants"),
}
_STRUCTURES = {"exclusive": "are mutually exclusive", "partition": "partition the sample space"}
_MOST_FACTS = 200  # that are all repeated; of more, the first and the last few are
_MOMENTS = {"mean": "mean", "var": "variance"}


def statement(problem: Problem, is_drawn: bool = False) -> Iterator[Block]:
    """Data that are drawn are printed in full, since the reader has them nowhere else."""
    if problem.plates or (problem.matrices and not problem.model):
        yield from (plates if problem.plates else matrices).statement(problem)
        return
    if problem.source_latex:
        yield Source(problem.source_latex)
    model = problem.model
    if model and model.sense:
        yield from (Paragraph((), "Objective"), Formula(model.objective))
    elif (
        model is None
        and all(isinstance(goal, Find | Plot) or _is_about_laws(goal) for goal in problem.goals)
        and all(law.is_named and not law.clauses for law in problem.laws)
    ):
        yield from _named_laws(problem.laws)  # a problem about dice has no use for the formula of a uniform law
    else:
        priors = {law.variables for law in model.priors} if model else set()
        sampling = (block for law in problem.laws if law.variables not in priors for block in _law(law, problem))
        yield from _labelled("Model", [*sampling, *(_likelihoods(model) if model else ())])
        yield from _labelled(
            "Prior", [b for law in problem.laws if law.variables in priors for b in _law(law, problem)]
        )
    if hidden := [law.subject for law in problem.laws if not problem.hidden.isdisjoint(law.names)]:
        yield Paragraph(say("{}.", listed(hidden)), "Hidden")
    if given := _sentences(_given(problem)):
        yield Paragraph(given, "Given")
    if graph := _graph(problem):
        is_cut = problem.timeline and any(name not in graph.variables for name in problem.timeline.moments)
        yield from [Paragraph(("The graph starts like this.",))] * bool(is_cut)
        yield graph
    if model and model.unknowns:
        yield Paragraph(_roles(model), "Unknown")
    elif listing := _names(problem):
        yield Paragraph(listing, "Names")
    if problem.data or problem.summaries:
        data = [_datum(name, value, is_drawn) for name, value in problem.data.items()]
        data += map(_summary, summaries_in(problem))
        values = (part for each in data for part in (*each, "; "))
        yield Paragraph((*tuple(values)[:-1], "."), "Data")


def _is_about_laws(goal: Goal) -> bool:
    parts = (part for each in asked_in(goal) for part in walk(each))
    return any(isinstance(part, Operator) and part.name in ("Law", "independent") for part in parts)


def own_unknowns(problem: Problem, goal: Goal) -> Iterator[Block]:
    """Without `estimate` each question settles its own unknowns, which are stated where they differ."""
    model = problem.for_goal(goal).model
    if model and problem.model and model.unknown_names != problem.model.unknown_names and isinstance(goal, Find):
        yield from [Paragraph(_roles(model), "Unknown")] * is_about_model(problem.defined(goal.asked))


def _labelled(label: str, blocks: Sequence[Block]) -> Iterator[Block]:
    for place, block in enumerate(blocks):
        yield replace(block, label=label) if place == 0 and isinstance(block, Paragraph) else block


def _named_laws(laws: Sequence[Law]) -> Iterator[Block]:
    if len(laws) == 2 and not any(law.span for law in laws) and mentions(laws[1].written, names(laws[0].subject)):
        parent, child = laws
        conditional = Rel((child.subject, parent.subject, child.written), ("|", "~"))
        yield Paragraph(say("{} and {}.", relation(parent.subject, "~", parent.written), conditional), "Model")
        return
    clauses = []
    for (written, span), group in groupby(laws, lambda law: (law.written, law.span)):
        *first, last = with_runs_cut([law.subject for law in group])
        leading = tuple(part for variable in first for part in (variable, ", "))
        clauses.append(say("{}{}{}", leading, relation(last, "~", written), say(" for {}", span) if span else ()))
    if clauses:
        variables = set(names(*(each for law in laws for each in law.variables)))
        linked = any(mentions(law.written, variables) for law in laws)
        how = ", independently" + " given their arguments" * linked if laws[1:] or laws[0].span else ""
        yield Paragraph(say("{}{}.", listed(clauses), how), "Model")


def _law(law: Law, problem: Problem) -> Iterator[Block]:
    yield from _density(law, problem)
    if law.clauses:
        yield Paragraph(say("It is {}.", listed(say(f"{each.name} {{}}", each.value) for each in law.clauses)))


def _density(law: Law, problem: Problem) -> Iterator[Block]:
    variable = law.subject
    has = say("The {} are independent, for {}, each with", variable, law.span) if law.span else say("{} has", variable)
    if law.density is None:
        moments = listed(say("{} {}", _MOMENTS[slot], value) for slot, value in law.parameters.items())
        yield Paragraph(say("{} {}.", has, moments or "some fixed law"))
        return
    kind = "mass function" if law.discrete else "density"
    if law.is_named:
        rest = say("independently for {}, so", law.span) if law.span else say("with {}", kind)
        yield Paragraph(say("{}, {}", relation(variable, "~", law.written), rest))
    else:
        yield Paragraph(say("{} the {}", has, kind))
    if rows := rows_of(law):
        yield _table(law, rows)
        return
    unknowns = problem.model.unknowns if problem.model else ()
    given = tuple(each for each in unknowns if each not in law.variables and mentions(law.written, names(each)))
    points = {} if problem.model else _points(law, problem)
    at = tuple(equal(each, points[each]) for each in law.variables) if points else law.variables
    label = Operator("P" if points and law.discrete else "pdf", at, given)
    where = tuple(substitute(each, points) for each in _support(law))
    yield Formula(equal(label, substitute(law.density, points)), where=where)


def _points(law: Law, problem: Problem) -> dict[Node, Node]:
    """A small letter for the value of each variable, where those are capitals or words."""
    stated = (part for each in problem.laws for part in (each.subject, each.written))
    taken, points = {*names(*stated, *problem.definitions.values()), *problem.definitions}, dict[Node, Node]()
    for variable in law.variables:
        if not (isinstance(variable, Name) and variable.id[0].isupper()):
            return {}
        liked = (*[variable.id.lower()] * (len(variable.id) == 1), *"xyuvw")
        if (letter := next((each for each in liked if each not in taken), None)) is None:
            return {}
        taken.add(letter)
        points[variable] = Name(letter)
    return points


def _support(law: Law) -> tuple[Node, ...]:
    """Whole numbers from a stated one on are listed: x ∈ {0, 1, …, m}."""
    bounds, whole = chained(law.support), () if law.variables[1:] else law.wholeness
    match bounds if whole else ():
        case [Rel((variable, Num() as low), (">=",))] if variable == law.subject:
            values: tuple[Node, ...] = (low, node(low.value + 1), node(low.value + 2), DOTS)
        case [Rel((Num() as low, variable, high), ("<=", "<="))] if variable == law.subject:
            is_short = isinstance(high, Num) and high.value - low.value <= 3
            listing = range(int(low.value), int(literal(high) or 0) + 1)
            values = tuple(map(node, listing)) if is_short else (low, node(low.value + 1), DOTS, high)
        case [Rel((_, Group()), ("in",))]:
            return tuple(bounds)
        case _:
            return (*bounds, *whole)
    return (relation(variable, "in", Group("{}", values)),)


def _table(law: Law, rows: list[Row]) -> Table:
    """A row for each value or, for two variables, a two-way table."""
    if len(law.variables) == 2:
        (down, across), masses = law.variables, dict(rows)
        header = ((), *(say("{}", equal(across, y)) for y in law.listed(across)))
        lines = [(equal(down, x), *(masses[x, y] for y in law.listed(across))) for x in law.listed(down)]
    else:
        header = (*(say("{}", each) for each in law.variables), say("probability"))
        lines = [(*values, mass) for values, mass in rows]
    return Table(header, tuple(tuple(say("{}", cell) for cell in line) for line in lines))


def _likelihoods(model: Model) -> Iterator[Block]:
    for likelihood in model.likelihoods:
        match likelihood:
            case _ if model.likelihoods[1:] or model.observations:
                yield from (Paragraph(("The likelihood has the factor",)), Formula(likelihood))
            case Call("exp", (logarithm,)):
                yield from (
                    Paragraph(("The log-likelihood is",)),
                    Formula(equal(Call("ell", model.unknowns), logarithm)),
                )
            case _:
                yield from (Paragraph(("The likelihood is",)), Formula(equal(Call("L", model.unknowns), likelihood)))


def _given(problem: Problem) -> Iterator[Prose]:
    for path in problem.loads:
        yield say("The Bayes net in the file {}", path.name)
    timed = problem.timeline.moments if problem.timeline else {}  # whose statements are shown as they were typed
    ranges = {name: values for name, values in problem.ranges.items() if name not in timed}
    yield _facts([relation(Name(name), "in", Group("{}", values)) for name, values in ranges.items()])
    yield listed(equal(Name(name), meaning) for name, meaning in problem.definitions.items())
    yield _facts(chained([fact for fact in problem.facts if timed.keys().isdisjoint(names(fact))]))
    for span, group in groupby(problem.timeline.statements if problem.timeline else (), lambda each: each.span):
        repeated = (_arrow(each.statement) if each.kind == "network" else each.statement for each in group)
        yield say("{}{}", listed(repeated), say(", for {}", span) if span else ())
    yield from map(_structure, problem.structures)
    for word, own in {
        "constant": {*problem.constants} - {*(problem.model.knowns if problem.model else ())},
        "continuous": problem.continuous,
        "discrete": problem.discrete,
    }.items():
        if own:
            yield say("{} {} {}", listed(map(Name, sorted(own))), "are" if len(own) > 1 else "is", word)
    edges = [edge for edge in problem.edges if timed.keys().isdisjoint(edge)]
    linked = {name for edge in problem.edges for name in edge}
    lone = (Name(name) for name in problem.drawn if name not in linked and name not in timed)
    yield _facts((*(_arrow(Group("()", tuple(map(Name, edge)))) for edge in edges), *lone))
    if problem.drawn:
        yield ("This is a Bayes net: each variable depends directly only on its parents",)
    elif problem.network:
        yield ("These tables form a Bayes net: each variable depends directly only on what its table is given",)


def _facts(facts: Sequence[Node]) -> Prose:
    if len(facts) <= _MOST_FACTS:
        return listed(facts)
    return say("{}, {} statements in all", listed((*facts[:7], DOTS, *facts[-2:])), f"{len(facts):,}")


def _arrow(part: Node) -> Node:
    return relation(part.items[0], "→", part.items[1]) if isinstance(part, Group) else part


def _graph(problem: Problem) -> Graph | None:
    """Of a long chain, the first few times."""
    table = problem.symbols
    stated = table.random_in(*problem.facts, *(law.subject for law in problem.laws)) if problem.network else ()
    own = dict.fromkeys((*problem.drawn, *problem.tables, *stated))
    moments = problem.timeline.moments if problem.timeline else {}
    if not (own and moments.keys() >= own.keys()):
        return Graph.of({name: [each for each in table.parents(name) if each in own] for name in own})
    first = min(moments[name].time for name in own)
    early = [name for name in own if moments[name].time < first + _MOST_TIMES]
    parents = {name: [each for each in table.parents(name) if each in early] for name in early}
    rows = list(dict.fromkeys(moments[name].process for name in parents_first(parents)))
    return Graph.of(parents, places=tuple((moments[n].time - first, rows.index(moments[n].process)) for n in early))


def _structure(structure: Structure) -> Prose:
    members = say("The {}, for {},", listed(structure.members), structure.span) if structure.span else ()
    given = say(" given {}", listed(structure.given)) if structure.given else ()
    verb = _STRUCTURES.get(structure.kind, f"are {structure.kind}")
    return say("{} {}{}", members or listed(structure.members), verb, given)


def _roles(model: Model) -> Prose:
    unknown = say("{}.", listed(model.unknowns))
    for law in model.observations:  # as in Normal(θ, θ²), where the sign of θ would matter
        if is_bare_square(spread := law.parameters.get("var")) and spread.base in walk(law.parameters.get("mu", ONE)):
            unknown = say("{} As a standard deviation, {} is taken to be positive.", unknown, spread.base)
    if not model.knowns:
        return unknown
    elements = {
        part.base: part
        for formula in (*(law.stated for law in model.observations), *model.likelihoods, model.prior)
        for part in walk(formula)
        if isinstance(part, Indexed)
    }
    return say("{} Taken as known: {}.", unknown, listed(elements.get(name, Name(name)) for name in model.knowns))


def _names(problem: Problem) -> Prose:
    """How the names were read that no law or file introduces."""
    tables = [problem.for_goal(goal).symbols for goal in problem.goals]
    used = [set(names(*_formulas(problem.for_goal(goal)))) for goal in problem.goals]
    if problem.timeline:
        return ()
    sentences = []
    for role, (one, several) in _ROLES.items():
        found = {
            each: table[each]
            for table, own in zip(tables, used, strict=True)
            for each in table.having(role)
            if each in own
        }
        shown = [
            Indexed(name, Name(each.indices[0].index)) if each.indices else Name(name)
            for name, each in found.items()
            if not each.law
        ]
        if shown and len(shown) <= _MOST_NAMES:
            sentences.append(say("{} {}", listed(shown), several if shown[1:] else one))
    return _sentences(sentences) if any(table.random for table in tables) else ()


def _formulas(view: Problem) -> Iterator[Node]:
    yield from (*view.facts, *view.definitions.values(), *(law.written for law in view.laws))
    yield from (*map(Name, view.drawn), *asked_in(view.goals[-1]))


def _datum(name: str, value: Fraction | Sequence[Fraction], in_full: bool) -> Prose:
    if square := square_of_root(value):
        return (equal(Name(name) ** 2, _number(square)),)
    if isinstance(value, Fraction | int | float):
        return (equal(Name(name), _number(value)),)
    if in_full or len(value) <= _MOST_VALUES:
        return (equal(Name(name), Group("()", tuple(map(_number, value)))),)
    ends = (*map(_number, value[:5]), DOTS, _number(value[-1]))
    return say("{}, {} values", equal(Name(name), Group("()", ends)), f"{len(value):,}")


def summaries_in(problem: Problem) -> list[Rel]:
    return [equal(statistic, _number(value)) for statistic, value in problem.summaries.items()]


def _summary(summary: Rel) -> Prose:
    """A sample's variance and standard deviation go by those words."""
    statistic, value = summary.terms
    is_root = isinstance(statistic, Call) and statistic.name == "sqrt"
    match next(statistic.children()) if is_root else statistic:
        case Div(Reduction("sum", Pow(Add((Indexed(sample), Neg(Reduction("mean")))), Num(2))), Add()):
            return say("{} has sample {} {}", Name(sample), "standard deviation" if is_root else "variance", value)
        case Div(Reduction("sum", Mul((Add((Indexed(x), Neg())), Add((Indexed(y), Neg()))))), Add()) if not is_root:
            return say("{} and {} have sample covariance {}", Name(x), Name(y), value)
    return (summary,)


def _number(value: Fraction | float) -> Node:
    """As a decimal where that is exact."""
    rounded = decimal(value, 15)
    return rounded if isinstance(value, float) or literal(rounded) == value else node(value)


def _sentences(sentences: Iterable[Prose]) -> Prose:
    parts = [part for sentence in sentences if sentence for part in (*sentence, ". ")]
    return (*parts[:-1], ".") if parts else ()
