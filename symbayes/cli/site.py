"""`symbayes site`: practice pages that need no server."""

from pathlib import Path

import click

from symbayes.errors import SymbayesError, absence


@click.command()
@click.argument("problems", nargs=-1, required=True, metavar="PROBLEM...")
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Its folder.")
@click.option("--title", default="Practice", metavar="TEXT", help="The name of the course or the sheet.")
@click.option(
    "--runtime",
    "downloads",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Where Pyodide and the libraries are kept. Only what it lacks is fetched.",
)
def site(problems: tuple[str, ...], output: Path, title: str, downloads: Path | None) -> None:
    """Write practice pages for any web host.

    Each PROBLEM is a .sb file, a folder of them, or the problem itself. The pages hold the solutions, so they are for
    practice and not for marks.

    \b
    Examples:
      symbayes site derivations/exams -o practice
      symbayes site week1.sb week2.sb -o practice --title "Statistics 101"
    """
    from tempfile import TemporaryDirectory

    from symbayes.cli import sources
    from symbayes.syntax.printing import prose_text
    from symbayes.web import runtime
    from symbayes.web.site import practice_problem, require_free, write_site
    from symbayes.web.without_scipy import stand_in

    stand_in()  # so that what a browser cannot solve is found here, and not by a student
    try:
        require_free(output)
        entries = []
        for argument in sources.problems_in(problems):
            solved = sources.load(argument)
            entries.append(practice_problem(solved))
            for result in (each for each in solved.results if each.status == "unsolved"):
                click.echo(f"Warning: {argument}: {result.name} gets no verdict. {prose_text(result.reason)}", err=True)
        with TemporaryDirectory() as scratch:
            runtime.fetch(downloads := downloads or Path(scratch))
            size = write_site(output, entries, title, downloads)
    except ModuleNotFoundError as error:
        raise SymbayesError(f"{argument}: {absence(error)}") from None
    except OSError as error:
        raise SymbayesError(f"Cannot use {error.filename}: {error.strerror}.") from None
    click.echo(f"Wrote {output} ({size / 1e6:.1f} MB). To try it: python -m http.server -b 127.0.0.1 -d {output}")
