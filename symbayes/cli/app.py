"""The commands, the options that they share, and the exit status of each kind of error."""

import gc
import io
import sys
from dataclasses import fields

import click

from symbayes import __version__
from symbayes.cli.check import check
from symbayes.cli.derive import derive
from symbayes.cli.export import export
from symbayes.cli.grade import grade
from symbayes.cli.papers import papers
from symbayes.cli.serve import serve
from symbayes.cli.site import site
from symbayes.errors import LimitError, SymbayesError
from symbayes.limits import LIMITS

_EXAMPLES = """\b
Examples:
  symbayes serve
  symbayes derive "x[i] ~ Normal(mu, sigma^2)" -o gaussian.pdf
  symbayes derive "prove Var(X) = E[X^2] - E[X]^2"
  symbayes derive "P(A) = 0.3; P(B | A) = 0.5; find P(A, B)"
  symbayes check "x[i] ~ Exponential(lambda)" "1/xbar"
  symbayes papers homework.toml class.csv -o week3
  symbayes grade homework.toml class.csv -o marked.csv
  symbayes export "x[i] ~ Poisson(lambda)" --to sql

\b
Exit status: 0 done, 1 incorrect or refuted, 2 bad input, 3 no verdict."""


@click.group(epilog=_EXAMPLES)
@click.version_option(__version__, message="symbayes %(version)s")
def app() -> None:
    """Derives estimators, solves probability problems and proves identities, step by step."""


def _change_limits(_context: click.Context, _option: click.Parameter, settings: tuple[str, ...]) -> None:
    for setting in settings:
        LIMITS.change(setting)


_with_limits = click.option(
    "--limit",
    multiple=True,
    metavar="NAME=N",
    callback=_change_limits,
    expose_value=False,
    help=f"Change a limit: {', '.join(limit.name for limit in fields(LIMITS))}.",
)
for _command in (derive, check, papers, grade, export, serve):
    app.add_command(_with_limits(_command))
app.add_command(site)  # a browser keeps the usual limits


def main() -> None:
    gc.set_threshold(100_000)  # importing SymPy makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app.main(prog_name="symbayes", standalone_mode=False)
    except SymbayesError as error:
        click.echo(f"symbayes: {error}", err=True)
        sys.exit(3 if isinstance(error, LimitError) else 2)
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        sys.exit(130)  # Ctrl-C; click's own status, 1, would be a verdict
    else:
        sys.exit(0)
    finally:
        gc.freeze()  # or the interpreter spends its exit collecting them
