"""Practice pages as a folder of static files."""

import json
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from symbayes import files
from symbayes.errors import SymbayesError
from symbayes.solving import Solved
from symbayes.web import exercises, runtime
from symbayes.web.setup import as_sent, page_files, setup

_MARK = "setup.json"  # by which a folder is known to be a site


def practice_problem(solved: Solved) -> dict[str, Any]:
    """With its questions typeset, so that they show before the engine has loaded.

    A student's progress is kept under `id`, so it outlives a new build unless the problem has changed.
    """
    code = sha256(solved.problem.text.encode()).hexdigest()[:12]
    return {**as_sent(solved.problem), "id": code, "exercise": exercises.questions(solved)}


def require_free(folder: Path) -> None:
    """A site replaces only an earlier site, since names such as index.html are common."""
    if folder.exists() and not folder.is_dir():
        raise SymbayesError(f"{folder} is a file. Name a folder for the site.")
    is_site = (folder / _MARK).exists() and (folder / "runtime").is_dir()
    if folder.exists() and not is_site and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise SymbayesError(f"{folder} holds other files, which the site might replace. Name a new or empty folder.")


def write_site(folder: Path, problems: Sequence[dict[str, Any]], title: str, downloads: Path) -> int:
    """Returns the site's size in bytes. `downloads` is the folder that `runtime.fetch` has filled."""
    contents = {_MARK: json.dumps(setup(engine="browser", pdf=False, title=title, practice=problems)).encode()}
    contents |= page_files() | {f"runtime/{name}": content for name, content in runtime.packed(downloads).items()}
    files.folder(folder / "runtime")
    for name, content in contents.items():
        files.write(folder / name, content)
    return sum(map(len, contents.values()))
