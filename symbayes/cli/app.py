"""The commands, the options that they share, and the exit status of each kind of error."""

import functools
import gc
import inspect
import io
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

import typer

from symbayes import __version__
from symbayes.cli.check import check
from symbayes.cli.derive import derive
from symbayes.cli.export import export
from symbayes.cli.grade import grade
from symbayes.errors import LimitError, SymbayesError
from symbayes.limits import LIMITS

_EXAMPLES = """\b
Examples:
  symbayes derive "x[i] ~ Normal(mu, sigma^2)" -o gaussian.pdf
  symbayes derive "prove Var(X) = E[X^2] - E[X]^2"
  symbayes derive "P(A) = 0.3; P(B | A) = 0.5; find P(A, B)"
  symbayes check "x[i] ~ Exponential(lambda)" "1/xbar"
  symbayes grade homework.toml class.csv -o marked.csv
  symbayes export "x[i] ~ Poisson(lambda)" --to sql

\b
Exit status: 0 done, 1 incorrect or refuted, 2 bad input, 3 no verdict."""
_LIMIT = Annotated[
    list[str] | None,
    typer.Option("--limit", metavar="NAME=N", help=f"Change a limit: {', '.join(f.name for f in fields(LIMITS))}."),
]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"symbayes {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Derives estimators, solves probability problems and proves identities, step by step."""


def _with_limits(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the option --limit."""

    @functools.wraps(command)
    def limited(*args: Any, limit: list[str] | None = None, **options: Any) -> None:
        for setting in limit or ():
            LIMITS.change(setting)
        command(*args, **options)

    own = inspect.signature(command)
    option = inspect.Parameter("limit", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_LIMIT)
    limited.__signature__ = own.replace(parameters=[*own.parameters.values(), option])  # type: ignore[attr-defined]
    limited.__annotations__ = {**command.__annotations__, "limit": _LIMIT}
    return limited


app.command()(_with_limits(derive))
app.command(context_settings={"ignore_unknown_options": True})(_with_limits(check))  # an answer may start with a minus
app.command()(_with_limits(grade))
app.command()(_with_limits(export))


def main() -> None:
    gc.set_threshold(100_000)  # importing SymPy makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="symbayes")
    except SymbayesError as error:
        typer.echo(f"symbayes: {error}", err=True)
        sys.exit(3 if isinstance(error, LimitError) else 2)
    finally:
        gc.freeze()  # or the interpreter spends its exit collecting them
