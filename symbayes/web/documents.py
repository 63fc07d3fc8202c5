"""The editor's jobs: a derivation to show, and a document or code to save."""

import re

from symbayes import render
from symbayes.solving.variants import Variant
from symbayes.syntax.printing import prose_text
from symbayes.web.request import Reply, Request, encoded

_CODE = {"numpy": "py", "c": "c", "sql": "sql"}


def derive(request: Request) -> Reply:
    solved = request.solved()
    return {
        "html": render.document([solved], "html", fragment=True, detail=request.detail),
        "title": prose_text(solved.problem.wording.title),
        "results": [{"name": result.name, "status": result.status.value} for result in solved.results],
        "varies": isinstance(solved, Variant),
    }


def download(request: Request) -> Reply:
    solved = request.solved()
    if request.format in _CODE:
        from symbayes import codegen

        content: str | bytes = codegen.export(solved, request.format)
    else:
        content = render.document([solved], request.format, detail=request.detail)
    words = re.findall(r"[^\W_]+", prose_text(solved.problem.wording.title).lower())
    stem = "_".join(words)[:60] or "derivation"  # which Python can import
    return {"name": f"{stem}.{_CODE.get(request.format, request.format)}", "content": encoded(content)}
