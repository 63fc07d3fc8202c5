"""The statements that check data: against what the model assumes, and against the conditions of a result."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from symbayes.numeric.matrices.arrays import Arrays
from symbayes.numeric.matrices.conditions import as_test
from symbayes.numeric.matrices.forms import is_call
from symbayes.numeric.matrices.program import Code
from symbayes.numeric.matrices.tasks import Task
from symbayes.numeric.matrices.writing import Writer
from symbayes.numeric.refusals import Inexpressible, demand
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.tree import Call, Indexed, IndexRange, Name, Node, Num, Operator, Reduction, Rel, call
from symbayes.syntax.walk import has_operator, mentions, names, walk, without_aliases


def assumptions(write: Writer, known: Collection[str]) -> Iterator[Code]:
    """Of those that speak only of the names `known`. The simplest come first, as their errors say most."""
    arrays, code = write.arrays, write.lower.program
    for name, span in arrays.labels.items():
        if name in known:
            yield code.call("_labels", code.text(name), write(Name(name)), write(span.low), write(span.high))
    for fact in sorted(dict.fromkeys(_facts(arrays)), key=lambda fact: len([*walk(fact)])):
        indices = [span.index for span in arrays.free_spans(fact)]
        if not has_operator(fact) and all(name in known or name in indices for name in names(fact)):
            with suppress(Inexpressible):
                yield from _checks(write, fact)


def conditions(write: Writer, task: Task, words: Callable[[IndexRange], str | None]) -> Iterator[Code]:
    """A guard names the class for which it fails, by its text if `words` has that."""
    code, guards = write.lower.program, {without_aliases(guard.condition): guard for guard in task.guards[::-1]}
    for condition in task.conditions:
        if guard := guards.get(without_aliases(condition)):
            refusal = code.text(guard.status.value), code.text(prose_text(guard.reason))
            match write.arrays.free_spans(condition):
                case [span] if span.high in write.arrays.classes:
                    holds = write.lower(write.stacking.rows(as_test(write.arrays.forms, condition), span))
                    index = code.text(span.index), write(span.low), code(str(words(span)))
                    yield code.call("_guard_each", holds, *refusal, *index)
                case _:
                    yield code.call("_guard", write.holds(condition), *refusal)
        else:
            yield code.call("_require", write.holds(condition), code.text(_spoken(condition, "is")))


def _spoken(fact: Node, verb: str) -> str:
    if isinstance(fact, Call) and fact.name in PROPERTIES:
        return f"{plain(fact.args[0])} {verb} {fact.name}"
    return demand(fact)


def _facts(arrays: Arrays) -> Iterator[Node]:
    model = arrays.model
    laws = (law.scalar for law in model.laws if law.scalar and law.names[0] not in arrays.labels)
    supports = (each for law in laws for each in (*law.wholeness, *law.support))
    for fact in map(without_aliases, (*model.assumptions, *supports)):
        match fact:
            case Rel((Operator("Cov" | "Var", (_,)), spread), ("=",)):
                yield call("positive semidefinite", spread)
            case Rel((Num(0), Call("sigmoid")) | (Call("sigmoid"), Num(1)), ("<=",)):
                pass  # which always holds
            case Call(name, (Indexed(base, Indexed()),)) if base in model.samples:  # Sigma[k] for Sigma[z[i]]
                yield call(name, Indexed(base, Name(model.samples[base].index)))
            case _:
                yield fact


def _checks(write: Writer, fact: Node) -> Iterator[Code]:
    forms, code, spans = write.arrays.forms, write.lower.program, write.arrays.free_spans(fact)
    operands = [each for each in dict.fromkeys(_operands(fact)) if each not in [Name(span.index) for span in spans]]
    are_numbers = operands and not any(forms.axes(each) or isinstance(each, Reduction) for each in operands)
    match fact:
        case Call("positive definite" | "positive semidefinite" as kind, (matrix,)) if forms.axes(matrix):
            rule = f"{plain(matrix)} to be symmetric and {kind}, but on these data it is not"
            form = write.stacking(matrix)
            if (entries := forms.diagonal(form)) and write.lower.is_positive(entries):
                return
            is_symmetric = forms.transposed(form) == form and not mentions(form, forms.symmetric)
            for own in [kind] if is_symmetric or forms.diagonal(form) else ["symmetric", kind]:
                yield code.call("_check", write.holds(call(own, matrix)), code.text(f"{rule} {own}"))
        case _ if are_numbers and not spans[1:]:
            own_row = write.along(spans[0]) if spans else write
            shown = (part for each in operands for part in (code.text(plain(each)), own_row(each)))
            values = code("{{" + ", ".join(["{}: {}"] * len(operands)) + "}}", *shown)
            yield code.call("_check", own_row(as_test(forms, fact)), code.text(demand(fact)), values)
        case _:
            yield code.call(
                "_check", write.holds(fact), code.text(f"{_spoken(fact, 'to be')}, which fails on these data")
            )


def _operands(formula: Node) -> Iterator[Node]:
    """The values that an error would show."""
    if is_call(formula, "entry") or isinstance(formula, Name | Indexed | Reduction):
        yield from [formula] * bool(names(formula))
    else:
        yield from (each for child in formula.children() for each in _operands(child))
