"""In a probability problem, `D[i] ~ ... for i in 1..20` is twenty variables D1 to D20."""

from dataclasses import replace

from symbayes.model.contents import Contents
from symbayes.model.families.construction import build_law
from symbayes.syntax.reading.drafts import joined
from symbayes.syntax.reading.ellipsis import unrolled
from symbayes.syntax.reading.resolving import combined
from symbayes.syntax.tree import Call, Group, Indexed, IndexRange, Keyword, Name, Node, Reduction
from symbayes.syntax.walk import literal, mentions, names, rewrite


def unroll_samples(contents: Contents) -> None:
    spans = contents.scope.samples
    finite = {name for name, span in spans.items() if None not in (literal(span.low), literal(span.high))}
    if not finite:
        return

    def written_out(node: Node) -> Node:
        match node:
            case Reduction(op, body, IndexRange() as span) if op != "median" and mentions(node, finite):
                terms = unrolled(body, span)
                return rewrite(combined(op, terms), written_out) if terms else node
            case Indexed(base, index, False) if base in finite and literal(index) is not None:
                return Name(joined(base, index) or base)
        return node

    def copies(node: Node) -> list[Node]:
        span = contents.span_of([node]) if mentions(node, finite) else None
        return [rewrite(copy, written_out) for copy in (span and unrolled(node, span)) or [node]]

    laws, contents.laws = contents.laws, []
    for law in laws:
        for copy in copies(Group("()", (law.written, Group("()", law.clauses), *law.variables))):
            written, clauses, *variables = copy.children()
            assert isinstance(written, Call)
            one = build_law(written, tuple(variables), contents.span_of(variables))
            contents.laws.append(
                replace(one, clauses=tuple(each for each in clauses.children() if isinstance(each, Keyword)))
            )
    for place, structure in enumerate(contents.structures):
        members = tuple(copy for member in structure.members for copy in copies(member))
        contents.structures[place] = replace(structure, members=members, span=contents.span_of(members))
    contents.facts = [copy for fact in contents.facts for copy in copies(fact)]
    contents.change(lambda node: rewrite(node, written_out))
    present = names(*(variable for law in contents.laws for variable in law.variables), *contents.facts)
    contents.order = {name: None for name in (*contents.order, *present) if name not in finite}
