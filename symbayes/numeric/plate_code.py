"""The Python function that runs the stages of a plate model. `evaluate` runs it, and the NumPy export prints it."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from symbayes.derivation.stages import Ordinary, Recipe, Rows, Stage
from symbayes.model.plates.indices import shift_of
from symbayes.model.problem import Estimate, Problem
from symbayes.numeric.naming import Namer, Spelling, identifier
from symbayes.numeric.numpy_code import RESERVED, quoted
from symbayes.numeric.plate_columns import Layout
from symbayes.numeric.refusals import NoValue
from symbayes.numeric.tasks import task_of
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import Add, Indexed, IndexRange, Mul, Name, Neg, Node, Num
from symbayes.syntax.walk import has_numeric_part, literal, mentions, names

_OWN = (
    "Callable",
    "Index",
    "Indices",
    "Labelled",
    "Table",
    "cast",
    "partial",
    "cache",
    "count",
    "prod",
    "suppress",
    "product",
    "len",
    "all",
    "int",
    "ValueError",
    "GroupError",
    "DataError",
    "ConditionError",
)
_FEWEST_COLUMNS = 8  # that NumPy sums faster side by side than in turn


def arguments_of(ordinary: Ordinary) -> dict[str, str]:
    """The names that an ordinary problem's results need, each with its spelling as a keyword."""
    problem, goal, solution = ordinary
    needs = (*task_of(problem, goal, solution).needs(problem), *(problem.model.observed if problem.model else ()))
    needs += tuple(by for name, by in problem.rounded.items() if name in needs)
    samples = [name for name in needs if name in problem.scope.samples]
    sizes = names(*(problem.scope.samples[name] for name in samples))
    spelling = Spelling(RESERVED, wanted := [name for name in dict.fromkeys(needs) if name not in sizes])
    return {name: spelling(name) for name in wanted}


class PlateCode:
    """`functions` are the ordinary problems that it calls, by name. Each takes keywords and returns a tuple.

    It reads the data `also`, whether or not a stage needs them. The arrays that are `unlabelled` never have text.
    """

    def __init__(
        self, problem: Problem, recipe: Recipe, also: Sequence[str] = (), unlabelled: Container[str] = ()
    ) -> None:
        assert problem.plates is not None
        self.also, self.unlabelled = also, unlabelled
        self.problem, self.model, self.recipe = problem, problem.plates, recipe
        self.stages = _needed(recipe)
        self.made = {name: stage.axes for stage in self.stages for name in stage.outputs}
        self.name = Spelling({*RESERVED, *_OWN}, problem.order)
        self.functions: dict[str, Ordinary] = {}

    @cached_property
    def required(self) -> list[str]:
        """The data that the stages read. Sizes come from those, where they can."""
        read = (name for stage in self.stages for name in _read(stage))
        return [name for name in dict.fromkeys((*read, *self.also)) if name not in (*self.made, *self.model.sizes)]

    @cached_property
    def sizes(self) -> list[str]:
        """Those that the stages use, or that the data have."""
        axes = (axis for name in self.required for axis in self.model.axes.get(name, ()))
        used = {*(name for stage in self.stages for name in _read(stage)), *names(*axes, *self.labels.values())}
        return [name for name in self.model.sizes if name in used]

    @cached_property
    def optional(self) -> list[str]:
        unknown = {name.partition("^")[0] for name in self.made}
        return [name for name in self.problem.order if name not in (*self.required, *unknown)]

    def definition(
        self,
        function: str,
        returns: str,
        wrapper: str,
        docstring: str = "",
        fixed: Mapping[str, float] | None = None,
        labelled: bool = True,
    ) -> str:
        fixed = fixed or {}
        arguments = [f"{self.name(name)}: Labelled" for name in self.required if name not in fixed]
        whole = {*self.model.sizes} - {*self.model.axes} if function == "estimate" else set()
        kinds = {name: "int" if name in whole else "Labelled" for name in self.optional if name not in fixed}
        arguments += [f"{self.name(name)}: {kind} | None = None" for name, kind in kinds.items()]
        lines = [f'"""{docstring}"""'] * bool(docstring)
        lines += [*(f"{self.name(name)}: Labelled = {number!r}" for name, number in fixed.items()), *self._reading()]
        namer, owner = Namer(()), "" if function == "estimate" else function
        for stage in self.stages:
            verb = "check" if stage.refusal else "fit" if stage.rows else "compute"
            subject = "_".join(map(identifier, stage.outputs if not stage.refusal else _read(stage)[:1]))
            lines += ["", *self._stage(stage, namer.fresh(f"{owner}_{verb}_{subject}".rstrip("_")))]
        lines[1:1] = (f"{letter}: Index" for letter in _looped_and_spread(lines))
        results = (self._result(each, labelled) for each in self.recipe.arrays.values())
        lines += ["", f"return {wrapper}({', '.join(results)})"]
        head = f"def {function}({', '.join(['*'] * bool(arguments) + arguments)}) -> {returns}:"
        return re.sub(r"\n{3,}", "\n\n", "\n".join((head, *_indented(lines))))

    def code(self, formula: Node) -> str:
        """Of an index, an element or the end of a range."""
        match formula:
            case Name(name):
                return f"{self.name(name)}.values[()]" if name in self.made else self.name(name)
            case Indexed(base):
                return f"{self.name(base)}[{', '.join(map(self.code, formula.indices))}]"
            case Num(value) if value.denominator == 1:
                return str(value)
            case Neg(operand):
                return f"-({self.code(operand)})" if operand.children() else f"-{self.code(operand)}"
            case Add(terms):
                return " + ".join(map(self.code, terms)).replace("+ -(", "- (")
            case Mul(factors):
                return " * ".join(f"({self.code(each)})" for each in factors)
        raise NoValue(f"symbayes cannot compute with {plain(formula)} as an index.")

    def _range(self, span: IndexRange) -> str:
        return f"{self.code(span.low)}, {self.code(span.high)}"

    @cached_property
    def _codings(self) -> dict[tuple[Node, Node], list[str]]:
        """The labels that may be text, by their range. Which of two words would be Bernoulli's 1 cannot be told."""
        found: dict[tuple[Node, Node], list[str]] = {}
        for name, span in self.labels.items():
            law = self.model.law_of(name)
            is_number = any(each == name for stage in self.stages for each in _as_numbers(stage))
            if not is_number and (law is None or law.written.name == "Categorical") and not self.model.is_network:
                found.setdefault((span.low, span.high), []).append(name)
        numbered = {(span.low, span.high) for span in self.labels.values()}
        arrays = (*self.made.values(), *(self.model.axes.get(name, ()) for name in self.also))
        for axis in (axis for each in arrays for axis in each):  # a mapping's keys may label its groups
            if (axis.low, axis.high) not in numbered and self._along(axis.low, axis.high) and self._is_group(axis):
                found.setdefault((axis.low, axis.high), [])
        return found

    def _along(self, low: Node, high: Node) -> list[str]:
        """The data whose first index has this range."""
        firsts = ((name, self.model.axes[name][0]) for name in self.required if name in self.model.axes)
        return [name for name, axis in firsts if (axis.low, axis.high) == (low, high) and name not in self.unlabelled]

    def _is_group(self, axis: IndexRange) -> bool:
        return Layout(self.problem, self.required).is_grouping(axis)

    @cached_property
    def labels(self) -> dict[str, IndexRange]:
        """Those that stand as an index, and the outcomes of a categorical law."""
        outcomes = {
            law.name: law.vector.span for law in self.model.laws if law.vector and law.written.name == "Categorical"
        }
        spans = {name: span for name, span in outcomes.items() if isinstance(span, IndexRange)} | {**self.model.labels}
        return {name: span for name, span in spans.items() if name in self.required and name in self.model.axes}

    def _words(self, span: IndexRange) -> str:
        ends = (span.low, span.high)
        if ends not in self._codings:
            return "None"
        return self.name(f"#{(*self._codings[ends], *self._along(*ends))[0]}_words")

    def _names(self, axis: IndexRange) -> str:
        """What a message calls its values: as a network states them, or else as the data do."""
        stated = self.model.words.get(self.model.runs_over.get(axis.index, ""))
        return repr(stated) if stated else self._words(axis)

    def _reading(self) -> Iterator[str]:
        name, axes = self.name, self.model.axes
        for each in (own for own in self.model.words if own in self.required):
            yield f'{name(each)} = _by_words("{each}", {name(each)}, {self.model.words[each]!r})'
        for (low, high), labels in self._codings.items():
            given, words = _dict((each, name(each)) for each in labels), self._words(IndexRange("", low, high))
            others = [name(each) for each in self._along(low, high)]
            coded = f"_coded({', '.join((given, self.code(low), *others))})"
            keys = f"{words} = _keys({', '.join(others)})"
            yield f"[{', '.join(map(name, labels))}], {words} = {coded}" if labels else keys
        yield from (f'{name(each)} = _constant("{each}", {name(each)})' for each in self.required if each not in axes)
        arrays = [each for each in self.required if each in axes]
        for each in arrays:
            lows, words = (_tuple(map(part, axes[each])) for part in (lambda axis: self.code(axis.low), self._words))
            is_ragged = any(isinstance(axis.high, Indexed) for axis in axes[each])
            if is_ragged and (len(axes[each]) != 2 or not isinstance(axes[each][1].high, Indexed)):
                raise NoValue(f"symbayes takes rows of unequal length only in a table of two indices, unlike {each}.")
            options = (
                f", {words}" * ("_words" in words and each not in self.unlabelled) + ", is_ragged=True" * is_ragged
            )
            yield f'{name(each)} = _array("{each}", {name(each)}, {lows}{options})'
        ends: dict[Node, list[tuple[str, str]]] = {}
        for each, place, axis in ((own, *pair) for own in arrays for pair in enumerate(axes[own])):
            size, shift = (Name(shifted[0]), shifted[1]) if (shifted := shift_of(axis.high)) else (axis.high, 0)
            end = f"{name(each)}.end({place}){f' - {shift}' * bool(shift)}"
            ends.setdefault(size, []).append((f"the size of {each}", end))
        wanted = map(self.model.member, self.sizes)
        for size in sorted(dict.fromkeys((*ends, *wanted)), key=lambda each: not isinstance(each, Name)):
            yield from self._size(size, _dict(ends.get(size, ())))
        for low, high in (ends for ends, labels in self._codings.items() if labels):
            words = self._words(IndexRange("", low, high))
            yield f"_require_words({words}, {self.code(low)}, {self.code(high)})"
        for each, span in self.labels.items():
            yield f"_require_labels({name(each)}, {self._range(span)})"

    def _size(self, size: Node, ends: str) -> Iterator[str]:
        if not isinstance(size, Name | Indexed):
            yield f'_extent("the last index", {self.code(size)}, {ends})'
            return
        own = names(size)[0]
        labels = [self.name(each) for each, span in self.labels.items() if span.high == size]
        for low, _ in (each for each, coded in self._codings.items() if each[1] == size and coded):
            words = self._words(IndexRange("", low, size))  # a word that no row has is an empty group
            yield from (
                f"if {words} and {self.name(own)} is None:",
                f"    {self.name(own)} = len({words})" + f" + {self.code(low)} - 1" * (literal(low) != 1),
            )
        given = f'"{own}", {self.name(own)}, {ends}' + f", {_tuple(labels)}" * bool(labels)
        found = f"_extents({given})" if isinstance(size, Indexed) else f"_extent({given})"
        lows = _tuple(self.code(axis.low) for axis in self.model.axes.get(own, ()))
        yield f"{self.name(own)} = " + (f'_Array("{own}", {found}, {lows})' if isinstance(size, Indexed) else found)

    def _stage(self, stage: Stage, function: str) -> Iterator[str]:
        letters, ranges = [self.name(axis.index) for axis in stage.axes], [f"({self._range(a)})" for a in stage.axes]
        if source := self._copied(stage):
            runs = {a.index: f"_run({self._range(a)}, {k}, {len(letters)})" for k, a in enumerate(stage.axes)}
            view = f"{self.name(source.base)}[{', '.join(runs[plain(at)] for at in source.indices)}]"
            lows, (own,) = _tuple(self.code(axis.low) for axis in stage.axes), stage.outputs
            yield f'{self.name(own)} = _Array("{own}", np.asarray({view}, float), {lows})'
            return
        for each in stage.outputs:
            yield f'{self.name(each)} = _table("{each}"{"".join(f", {span}" for span in ranges)})'
        if stage.folds:
            (op, table), target = stage.folds, f"{self.name(stage.outputs[0])}.values"
            operation = "np.add" if op == "sum" else f"np.{op}imum"
            yield f"{target}[...] = _folded({operation}, {self.name(table)}.values, {len(stage.axes)})"
            return
        if stage.ordinary is None:
            yield from self._counting(stage)
            return
        for place, rows in enumerate(stage.rows):
            yield from self._rows(stage, rows, f"{function}_rows{place or ''}")
        across = self._across(stage)
        body = [*self._calling(stage, function, letters, across)]
        places = ", ".join(
            f'("{a.index}", {self.name(a.index)}, {self.code(a.low)}, {self._names(a)})' for a in stage.axes
        )
        head = f"def {function}_at({', '.join(f'{each}: Index' for each in letters)}) -> None:"
        whole = ["", head, *_indented(body), ""]
        if not letters:
            yield from body
        elif not stage.rows and not _is_ragged(stage):
            axes = ", ".join(f'("{a.index}", {self._range(a)}, {self._names(a)})' for a in stage.axes)
            yield from (*whole, f"_everywhere({function}_at, {axes})")
        elif not stage.rows:
            yield from (*whole, *self._grid(stage.axes), f"_at_once({function}_at, {places})")
        elif across:
            yield from (*whole, *self._grid([across]))
            yield from [_loop(letters[:-1], ranges[:-1])] * bool(letters[1:])
            yield "    " * bool(letters[1:]) + f"_at_once({function}_at, {places}, fewest={_FEWEST_COLUMNS})"
        else:
            yield from (_loop(letters, ranges), f"    with _group({places}):")
            yield from _indented(_indented(body))

    def _copied(self, stage: Stage) -> Indexed | None:
        """The element, if the stage only copies an array for later stages, which can as well read it where it is."""
        is_result = any(each in arrays for arrays in self.recipe.arrays.values() for each in stage.outputs)
        if not stage.ordinary or stage.rows or is_result or len(stage.outputs) != 1 or _is_ragged(stage):
            return None
        result, letters = stage.ordinary.solution.results[0], [Name(axis.index) for axis in stage.axes]
        own = (
            stage.inputs[result.formula.id][0]
            if isinstance(result.formula, Name) and result.formula.id in stage.inputs
            else None
        )
        is_plain = not result.conditions and not stage.ordinary.problem.model
        return own if is_plain and isinstance(own, Indexed) and Counter(own.indices) == Counter(letters) else None

    def _across(self, stage: Stage) -> IndexRange | None:
        """The last axis, if its groups all have the same rows, as features do, and so can be solved side by side."""
        if not stage.axes or len(stage.rows) != 1 or not stage.ordinary or isinstance(stage.axes[-1].high, Indexed):
            return None
        (rows,), last = stage.rows, stage.axes[-1]
        is_tied = self.name(last.index) in self._fixing(stage, rows) or last.index in dict(rows.labels).values()
        is_closed = all(each.formula and not has_numeric_part(each.formula) for each in stage.ordinary.solution.results)
        has_sample = not stage.ordinary.problem.scope.samples.keys().isdisjoint(arguments_of(stage.ordinary))
        return last if is_closed and has_sample and not is_tied and not stage.ordinary.solution.search else None

    def _grid(self, spans: Sequence[IndexRange]) -> Iterator[str]:
        letters = [self.name(span.index) for span in spans]
        for place, span in enumerate(spans):
            yield f"{_targets(letters[: place + 1])} = _extended({_tuple(letters[:place])}, {self._range(span)})"

    def _labelled(self, stage: Stage, labels: Iterable[tuple[Node, str]]) -> str:
        axes = {axis.index: axis for axis in stage.axes}
        return ", ".join(f"({self.code(label)}, {self._range(axes[letter])})" for label, letter in labels)

    def _counting(self, stage: Stage) -> Iterator[str]:
        (rows,), labels = stage.rows, {letter: label for label, letter in stage.rows[0].labels}
        yield from self._grid([*(axis for axis in stage.axes if axis.index not in labels), *rows.spans])
        keys = self._labelled(stage, ((labels.get(axis.index, Name(axis.index)), axis.index) for axis in stage.axes))
        count = f"_counts({keys})" if keys else f"len({self.name(rows.spans[0].index)})"
        yield f"{self.name(stage.outputs[0])}.values[...] = {count}"

    def _fixing(self, stage: Stage, rows: Rows) -> list[str]:
        """The group's letters on which its rows depend, other than through a label's value."""
        parts = (*rows.spans, *(label for label, _ in rows.labels))
        return [self.name(axis.index) for axis in stage.axes if any(mentions(each, [axis.index]) for each in parts)]

    def _rows(self, stage: Stage, rows: Rows, function: str) -> Iterator[str]:
        indices, fixing = _tuple(self.name(span.index) for span in rows.spans), self._fixing(stage, rows)
        found = f"_split({indices}, {self._labelled(stage, rows.labels)})" if rows.labels else indices
        kind = "Callable[..., Indices]" if rows.labels else "Indices"
        yield from ("", *["@cache"] * (len(fixing) < len(stage.axes)))
        yield f"def {function}({', '.join(f'{each}: int' for each in fixing)}) -> {kind}:"
        yield from _indented([*self._grid(rows.spans), f"return {found}", ""])

    def _calling(self, stage: Stage, function: str, letters: list[str], across: IndexRange | None) -> Iterator[str]:
        assert stage.ordinary is not None
        columns, sizes = dict[str, str](), list[str]()
        for place, rows in enumerate(stage.rows):
            chosen = f"({', '.join(self.name(letter) for _, letter in rows.labels)})" * bool(rows.labels)
            indices = [self.name(span.index) for span in rows.spans]
            yield f"{_targets(indices)} = {function}_rows{place or ''}({', '.join(self._fixing(stage, rows))}){chosen}"
            if across:
                yield f"{_targets(indices)} = _upright({_tuple(indices)}, {self.name(across.index)})"
            own = {name: self.code(each) for name, (each, theirs) in stage.inputs.items() if theirs == rows}
            if place + 1 < len(stage.rows):  # the next rows may have the same letters
                needed = (name for name in own if name in arguments_of(stage.ordinary))
                yield from (f"_{place}_{self.name(name)} = {own[name]}" for name in needed)
                yield f"_{place}_size = len({indices[0]})"
                own = {name: f"_{place}_{self.name(name)}" for name in own}
            sizes.append(f"_{place}_size" if place + 1 < len(stage.rows) else f"len({indices[0]})")
            columns |= own
        values = {name: self.code(each) for name, (each, _) in stage.inputs.items()} | columns
        samples = stage.ordinary.problem.scope.samples
        for name, (_, theirs) in stage.inputs.items():
            if theirs and name in samples:
                values[plain(samples[name].high)] = sizes[stage.rows.index(theirs)]
        targets = [
            f"{self.name(each)}[{', '.join(letters)}]" if letters else f"{self.name(each)}.values[...]"
            for each in stage.outputs
        ]

        def called(ordinary: Ordinary, name: str) -> str:
            self.functions[name] = ordinary
            given = ", ".join(f"{keyword}={values[each]}" for each, keyword in arguments_of(ordinary).items())
            given += ", axis=0" * bool(across and ordinary is stage.ordinary)
            return f"{_targets(targets)} = " * bool(targets) + f"{name}({given})"

        if stage.refusal:
            status, words = stage.refusal
            error = f'GroupError("{status}", {quoted(words)})' if status else f"DataError({quoted(words)})"
            yield from (
                "try:",
                f"    {called(stage.ordinary, function)}",
                "except ConditionError:",
                f"    raise {error} from None",
            )
            return
        if stage.if_empty:
            yield from (f"if {_none_of(sizes)}:", f"    {called(stage.if_empty, function + '_empty')}")
        elif sizes:
            goal, model = stage.ordinary.goal, stage.ordinary.problem.model
            is_free = isinstance(goal, Estimate) and goal.method == "MLE" and model and {*model.observed} <= {*samples}
            status, so = ("not-unique", ", so any value fits") if is_free else ("undefined", "")
            yield f"if {_none_of(sizes)}:"
            yield f'    raise GroupError("{status}", "there is no observation{so}")'
        if sizes[1:]:
            yield f"{'elif' if stage.if_empty else 'if'} not ({' and '.join(sizes)}):"
            yield '    raise ConditionError("the formula needs an observation from each of the samples")'
        yield from ["else:"] * bool(stage.if_empty)
        yield "    " * bool(stage.if_empty) + called(stage.ordinary, function)

    def _result(self, arrays: tuple[str, ...], labelled: bool) -> str:
        values = [f"{self.name(each)}.values" for each in arrays]
        whole = f"np.stack({_tuple(values)}, axis=-1)" if values[1:] else values[0]
        words = [*map(self._words, self.made[arrays[0]] if labelled else ())]
        return f"_labelled({whole}, {_tuple(words)})" if {*words} - {"None"} else whole if words else f"{whole}[()]"


def _looped_and_spread(lines: Sequence[str]) -> list[str]:
    """The letters that are one value in a loop and an array elsewhere, so that their type must be declared."""
    text = "\n".join(lines)
    looped, spread = (re.findall(each, text, re.MULTILINE) for each in (r"^for (.*) in ", r"^([\w(), ]+) = "))
    return sorted({*re.findall(r"\w+", " ".join(looped))} & {*re.findall(r"\w+", " ".join(spread))})


def _loop(letters: Sequence[str], ranges: Sequence[str]) -> str:
    return f"for {_targets(letters)} in _cells({', '.join(ranges)}):"


def _targets(items: Sequence[str]) -> str:
    return ", ".join(items) if items[1:] else _tuple(items)


def _none_of(sizes: Sequence[str]) -> str:
    return " and ".join(f"not {size}" for size in sizes)


def _is_ragged(stage: Stage) -> bool:
    return any(mentions(axis, [each.index for each in stage.axes]) for axis in stage.axes)


def _read(stage: Stage) -> list[str]:
    """The arrays, constants and sizes that a stage takes."""
    wanted = {name for each in (stage.ordinary, stage.if_empty) if each for name in arguments_of(each)}
    spans = [*stage.axes, *(span for rows in stage.rows for span in rows.spans)]
    labels = (label for rows in stage.rows for label, _ in rows.labels)
    found = names(*labels, *(each for name, (each, _) in stage.inputs.items() if name in wanted), *spans)
    return [*(stage.folds or ())[1:], *(name for name in found if all(name != span.index for span in spans))]


def _as_numbers(stage: Stage) -> Iterator[str]:
    """The arrays whose values a stage computes with."""
    for name in arguments_of(stage.ordinary) if stage.ordinary else ():
        if name in stage.inputs:
            own = stage.inputs[name][0]
            labels = (label for rows in stage.rows for label, letter in rows.labels if own == Name(letter))
            yield from (names(each)[0] for each in (own, *labels))


def _needed(recipe: Recipe) -> list[Stage]:
    """Without those whose arrays nothing reads, unless they solve or check something."""
    wanted, kept = {name for each in recipe.arrays.values() for name in each}, []
    for stage in reversed(recipe.stages):
        if stage.rows or not stage.outputs or not wanted.isdisjoint(stage.outputs):
            kept.append(stage)
            wanted.update(_read(stage))
    return kept[::-1]


def _indented(lines: Iterable[str]) -> list[str]:
    return [line and f"    {line}" for line in lines]


def _tuple(items: Iterable[str]) -> str:
    parts = list(items)
    return f"({', '.join(parts)}{',' * (len(parts) == 1)})"


def _dict(pairs: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f'"{key}": {value}' for key, value in pairs) + "}"
