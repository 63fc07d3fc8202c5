"""Prints each requirement of symbayes and of its extra `pdf`, at the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["pdf"]):
    bounded = re.fullmatch(r"([\w-]+)[>=]=([\d.]+)[^;]*(;.*)?", requirement)
    if not bounded:
        raise SystemExit(f"{requirement} must start with its lowest version.")
    print("{}=={}{}".format(*bounded.groups("")))
