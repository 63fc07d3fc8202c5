"""What stands after a bar."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbayes.derivation.builder import unsolved
from symbayes.matrices.context import Context
from symbayes.model.problem import Prove
from symbayes.syntax.tree import Alias, Group, Indexed, Logic, Name, Node, Reduction, Rel, equal
from symbayes.syntax.walk import mentions, names, substitute, walk


@dataclass(frozen=True, slots=True)
class Given:
    typed: tuple[Node, ...] = ()
    whole: tuple[str, ...] = ()  # variables, and samples with all their elements
    elements: tuple[Node, ...] = ()
    functions: tuple[tuple[Node, Node], ...] = ()  # each with what stands for its value
    values: tuple[tuple[Node, Node], ...] = ()  # of variables, elements and constants

    @property
    def unvalued(self) -> tuple[Node, ...]:
        """As the working has it, which puts values in last."""
        pairs = {equal(*pair): pair[0] for pair in self.values}
        return tuple(pairs.get(each, each) if isinstance(each, Rel) else each for each in self.typed)

    def holding(self, *more: str) -> Given:
        new = [each for each in more if each not in self.whole]
        return replace(self, typed=(*self.typed, *map(Name, new)), whole=(*self.whole, *new))

    def at_values(self, formula: Node) -> Node:
        found = substitute(formula, dict(self.values))
        for subject, _ in self.values:
            sums = [part for part in walk(found) if isinstance(part, Reduction)]
            if any(mentions(each, names(subject)[:1]) for each in (sums if isinstance(subject, Indexed) else [found])):
                raise unsolved("symbayes cannot put the value of {} into {}.", subject, formula)
        return found


def is_random(context: Context, name: str) -> bool:
    return not context.model.random.isdisjoint((name, name.removesuffix("_new")))


def unseen(context: Context, given: Given, *formulas: Node) -> list[str]:
    return [name for name in names(*formulas) if is_random(context, name) and name not in given.whole]


def data(context: Context, but: Sequence[str] = ()) -> tuple[Node, ...]:
    """A name that is defined from the observations may be what was seen, unless it is there to state a claim."""
    found = context.model.observed(but)
    claims = (goal.claim for goal in context.problem.goals if isinstance(goal, Prove))
    stating = {part.shown for claim in claims for part in walk(claim) if isinstance(part, Alias)}
    rivals = (meaning for defined, meaning in context.model.definitions.items() if defined not in stating)
    if not found or any(mentions(each, names(*found)) for each in rivals):
        raise unsolved("Nothing says which variables are the data. Name them after a bar, as in Law(w | y).")
    return found


def given_in(context: Context, typed: Sequence[Node], asked: Sequence[str] = ()) -> Given:
    meant = (data(context, asked) if context.model.is_data(each) else (each,) for each in _items(typed))
    items = tuple(dict.fromkeys(own for each in meant for own in each))
    for name in (each.base for each in context.model.definitions if isinstance(each, Indexed)):
        if Name(name) in items or f"{name}_new" in (*asked, *names(*items)):
            raise unsolved("symbayes takes {} as a sample only if it has a law, or noise of its own.", Name(name))
    whole, elements, functions, values = list[str](), list[Node](), [], []
    pairs = [_subject_and_value(each) for each in items]
    for subject, value in pairs:
        own = names(subject)[:1]
        is_variable = any(subject in law.variables and not law.span for law in context.model.laws)
        if isinstance(subject, Name) or is_variable:
            whole += own
        elif isinstance(subject, Indexed):
            elements += [subject] * is_random(context, subject.base)
        else:
            functions.append((subject, value or (subject.shown if isinstance(subject, Alias) else subject)))
            continue
        values += [(subject, value)] if value else []
    found = Given(items, tuple(whole), tuple(elements), tuple(functions), tuple(values))
    for subject, value in pairs:
        if value and (unseen(context, found, value) or mentions(value, names(*dict(values)))):
            raise unsolved("The value of {} must be a constant, and {} is not.", subject, value)
        if value and (sum(subject == other for other, _ in pairs) > 1 or not _fits(context, subject, value)):
            raise unsolved("{} must be given one value, of its own shape.", subject)
    for subject, _ in functions:
        if not unseen(context, found, subject):
            raise unsolved("Nothing is left to chance in {}, so leave it out.", subject)
    return found


def _fits(context: Context, subject: Node, value: Node) -> bool:
    is_sample = isinstance(subject, Name) and subject.id in context.model.samples
    return not is_sample and context.algebra.shapes.of(subject) == context.algebra.shapes.of(value)


def _items(typed: Sequence[Node]) -> Iterator[Node]:
    for each in typed:
        is_list = isinstance(each, Group) or (isinstance(each, Logic) and each.op == "and")
        yield from _items([*each.children()]) if is_list else (each,)


def _subject_and_value(item: Node) -> tuple[Node, Node | None]:
    if isinstance(item, Rel) and item.ops == ("=",):
        return item.terms[0], item.terms[1]
    if any(isinstance(part, Rel | Logic) for part in walk(item)):
        raise unsolved("Given {}, no law is normal any more. Only an equation may follow the bar.", item)
    return item, None
