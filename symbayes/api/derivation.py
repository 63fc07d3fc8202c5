"""A solved problem, with everything that can be done with it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from symbayes import files, render
from symbayes.api.result import Result
from symbayes.derivation.step import Step
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.render import Detail
from symbayes.solving import Solved
from symbayes.solving.variants import variant
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.reading import read

Id: TypeAlias = str | int | float | None  # of a variant, as a sheet may hold it
if TYPE_CHECKING:
    from symbayes.numeric.streams.accumulator import Accumulator
    from symbayes.verify import Finding

FORMATS = {".pdf": "pdf", ".tex": "tex", ".md": "md", ".html": "html", ".htm": "html", ".json": "json", ".txt": "text"}


class NoSuchResult(SymbayesError, KeyError):
    __str__ = Exception.__str__  # KeyError would put the message in quotes


class Derivation:
    """`d["theta"]` is one result, `d.evaluate(data)` gives numbers, and `d.save("proof.pdf")` a document.

    >>> d = symbayes.derive("x[i] ~ Poisson(rate)")
    >>> "rate" in d, d.evaluate(x=[1, 2])
    (True, {'rate': 1.5})
    """

    def __init__(self, solved: Solved, source: Path | None = None, symbols: Mapping[str, Any] | None = None) -> None:
        self.solved, self._source, self._own_symbols = solved, source, symbols or {}

    @property
    def results(self) -> tuple[Result, ...]:
        """One for each unknown, query or claim, in the order typed.

        >>> [each.name for each in symbayes.derive("x[i] ~ Normal(mu, sigma^2)").results]
        ['mu', 'sigma^2']
        """
        return tuple(Result.of(result, self.solved, self._own_symbols) for result in self.solved.results)

    @property
    def steps(self) -> tuple[Step, ...]:
        """The steps of every proof, in order. Each has a `reason` and a `claim`, as trees.

        >>> len(symbayes.derive("x[i] ~ Poisson(rate)").steps) > 3
        True
        """
        return tuple(step for solution in self.solved.solutions for step in solution.steps)

    @property
    def symbols(self) -> dict[str, Any]:
        """The SymPy symbols in the results' values, by name. A sample is an `IndexedBase`.

        >>> d = symbayes.derive("x[i] ~ Poisson(rate)")
        >>> sympy.lambdify([d.symbols["x"], d.symbols["n"]], d["rate"].value)([1, 2], 2)
        1.5
        """
        from symbayes.algebra.standard import standard_symbols

        scope = self.solved.problem.scope
        if self.solved.problem.matrices:
            from symbayes.algebra.standard_matrices import matrix_symbols

            return matrix_symbols(scope)
        indices = (span.index for span in scope.samples.values())
        return standard_symbols((*scope.names, *indices), scope.samples) | dict(self._own_symbols)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __contains__(self, key: object) -> bool:
        try:
            return key in self.results if isinstance(key, Result) else bool(self[str(key)])
        except NoSuchResult:
            return False

    def __len__(self) -> int:
        return len(self.solved.results)

    def __getitem__(self, key: object) -> Result:
        """By position, by name as typed, or by any other spelling of that name."""
        results = self.results
        if isinstance(key, int):
            return results[key]
        for same in (str, self._spelling):
            for result in results:
                if same(result.name) == same(str(key)):
                    return result
        known = [result.name for result in results]
        raise NoSuchResult(
            f"There is no result {key}.{did_you_mean(str(key), known)} The results are: {'; '.join(known)}."
        )

    def _spelling(self, name: str) -> str:
        try:
            return plain(read(name, self.solved.problem.scope))
        except SymbayesError:
            return name

    def variant(self, id: Id = None) -> "Derivation":
        """The problem with the numbers that `vary` gives this ID. It is not derived again.

        >>> d = symbayes.derive("X ~ Poisson(r); vary r in 2..9; find E[X^2]")
        >>> d.variant("s1001").data == d.variant("s1001").data
        True
        """
        return Derivation(variant(self.solved, id), self._source, self._own_symbols)

    @property
    def data(self) -> dict[str, Any]:
        """The problem's own numbers by name, typed or drawn, as fractions. A sample is a tuple.

        >>> symbayes.derive("X ~ Poisson(r); data r = 2; find E[X]").data
        {'r': Fraction(2, 1)}
        """
        problem = self.solved.problem
        return {**problem.data, **{plain(statistic): each for statistic, each in problem.summaries.items()}}

    def evaluate(self, data: Any = None, /, *, dropna: bool = False, **values: Any) -> Any:
        """The results as numbers, by name. `data` is a mapping, a series or a frame, and `values` add to it.

        A `groupby` gives a frame with a row for each group. A missing value is an error, unless `dropna` drops its row.

        >>> symbayes.derive("x[i] ~ Normal(mu, sigma^2)").evaluate(x=[1, 3, None], dropna=True)
        {'mu': 2.0, 'sigma^2': 1.0}
        """
        from symbayes.numeric import frames
        from symbayes.solving.evaluating import evaluate

        if frames.is_grouped(data):
            return frames.by_group(data, lambda group: self.evaluate(group, dropna=dropna, **values))
        data = frames.columns_of(self.solved.problem, self.solved.solutions, data, values)
        if dropna:
            return evaluate(self.solved, frames.without_missing_rows(self.solved.problem, data))
        with frames.naming_missing_values(self.solved.problem, data):
            return evaluate(self.solved, data)

    def accumulator(self, **constants: Any) -> "Accumulator":
        """What `evaluate` gives, from rows that come in batches: it has `update`, `merge` and `result`.

        >>> import symbayes
        >>> trials = symbayes.derive("x[i] ~ Binomial(m, p)").accumulator(m=10)
        >>> trials.update(x=[3, 5]).update(x=7).result()
        {'p': 0.5}
        """
        from symbayes.solving.evaluating import accumulator

        return accumulator(self.solved, constants)

    def iterate(self, data: Any, start: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        """For a problem `by EM`: the estimates after each iteration, without end. `start` is keyed as they are.

        >>> model = "z[i] ~ Categorical(w[k] for k in 1..2); assume z hidden; x[i] ~ Poisson(r[z[i]])"
        >>> d = symbayes.derive(model + "; estimate w[k], r[k] by EM")
        >>> sorted(next(d.iterate({"x": [0, 1, 8, 9]}, {"w[k]": [0.5, 0.5], "r[k]": [1, 5]})))
        ['r[k]', 'w[k]']
        """
        from symbayes.numeric import iteration
        from symbayes.numeric.matrices import iteration as mixtures

        for solution in self.solved.solutions:
            if solution.iteration:
                return iteration.prepared(solution.iteration, data).iterate(start)
            if solution.mixture:
                return mixtures.prepared(solution.mixture, data).iterate(start)
        raise SymbayesError("There is nothing to iterate: that takes a solved goal such as estimate mu[k] by EM.")

    def function(self) -> Callable[..., Any]:
        """The exported NumPy `estimate`, with no file. It also takes a data frame, and it pickles.

        >>> float(symbayes.derive("x[i] ~ Poisson(rate)").function()(x=[1, 2]).rate)
        1.5
        """
        from symbayes import codegen

        return codegen.function(self.solved)

    def audit(self, steps: bool = True) -> list["Finding"]:
        """A second opinion on the results and steps: what fails or could not be checked. Empty if all of it holds.

        >>> symbayes.derive("x[i] ~ Poisson(rate)").audit()
        []
        """
        from symbayes.solving.audit import audit

        return audit(self.solved, steps)

    def hints(self, target: str | None = None) -> list[str]:
        """The steps towards one result, to be shown one at a time. None of them states the answer.

        >>> any("mean(x)" in hint for hint in symbayes.derive("x[i] ~ Poisson(rate)").hints())
        False
        """
        from symbayes.grading.hints import hints

        return [prose_text(hint) for hint in hints(self.solved, target)]

    def to_dict(self) -> dict[str, Any]:
        """The results and steps as plain data: what `--json` prints.

        >>> symbayes.derive("x[i] ~ Poisson(rate)").to_dict()["results"][0]["formula"]
        'mean(x)'
        """
        return render.to_dict(self.solved)

    def latex(self, fragment: bool = False, **options: Any) -> str:
        """A whole document, or a fragment to paste into one that loads amsmath and amssymb.

        The `options`, here and below, are `detail`, `part`, `steps_only`, `title`, `course` and `date`.

        >>> "documentclass" in symbayes.derive("x[i] ~ Poisson(rate)").latex(fragment=True)
        False
        """
        return str(render.document([self.solved], "tex", fragment=fragment, **options))

    def markdown(self, **options: Any) -> str:
        """The document in Markdown, with its formulas in LaTeX.

        >>> "$$" in symbayes.derive("x[i] ~ Poisson(rate)").markdown(detail="brief")
        True
        """
        return str(render.document([self.solved], "md", **options))

    def html(self, fragment: bool = False, **options: Any) -> str:
        """A page that needs no script or network, or a fragment to paste into one.

        >>> "<math" in symbayes.derive("x[i] ~ Poisson(rate)").html(fragment=True)
        True
        """
        return str(render.document([self.solved], "html", fragment=fragment, **options))

    def save(self, path: str | PathLike[str], detail: Detail = "normal", **options: Any) -> None:
        """The suffix picks the format: .pdf, .tex, .md, .html, .json or .txt.

        >>> symbayes.derive("x[i] ~ Poisson(rate)").save("poisson.html")
        """
        save([self.solved], Path(path), filter(None, (self._source,)), detail=detail, **options)

    def __repr__(self) -> str:
        return str(render.document([self.solved], "text")).rstrip()

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return render.notebook(self.solved)


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise SymbayesError(f"Cannot tell the format of {path}. End its name with one of {' '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def save(book: list[Solved], path: Path, inputs: Iterable[Path], **options: Any) -> None:
    content = render.document(book, format_of(path), **options)
    files.write(path, content, (*inputs, *(network for solved in book for network in solved.problem.loads)))
