"""What the page needs before the engine is up: the gallery, and the words that completion offers."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from symbayes.files import read_text
from symbayes.model.problem import Problem
from symbayes.model.read import read_problem
from symbayes.render import html
from symbayes.web.completions import completions
from symbayes.web.request import encoded

PAGE = Path(str(files("symbayes.web"))) / "page"
_IN_WHEEL, _IN_CLONE = PAGE.parent / "gallery", PAGE.parents[2] / "derivations"


def page_files() -> dict[str, bytes]:
    """All that a browser fetches but `setup.json`. The documents' own style sheet is one of them."""
    own = {path.name: path.read_bytes() for path in PAGE.iterdir() if path.suffix in (".html", ".css", ".js", ".svg")}
    return own | {"document.css": files("symbayes.render").joinpath("style.css").read_bytes()}


def setup(**own: Any) -> dict[str, Any]:
    gallery = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CLONE
    examples = list(map(_example, sorted(gallery.rglob("*.sb"))))
    return {"gallery": examples, "completions": completions(), **own}


def _example(path: Path) -> dict[str, Any]:
    problem = read_problem(read_text(path), path.parent)
    return {"topic": path.parent.name, "title": html.prose(problem.wording.title), **as_sent(problem)}


def as_sent(problem: Problem) -> dict[str, Any]:
    """As a request carries it: the text, and the networks that it loads."""
    return {"text": problem.text, "files": {network.name: encoded(network.read_bytes()) for network in problem.loads}}
