"""What `symbayes site` writes, and what it refuses."""

import os
import shutil
import subprocess
import sys

from browsing import run


def test_a_site_is_small_and_its_author_is_told_what_a_browser_cannot_solve(site):
    folder, warnings = site
    assert sum(path.stat().st_size for path in folder.rglob("*")) <= 20e6
    assert "needs SciPy" in warnings and "Poisson" not in warnings


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("My home page")
    done = run("site", "x[i] ~ Poisson(r)", "-o", tmp_path)
    assert (done.returncode, (tmp_path / "index.html").read_text()) == (2, "My home page")
    assert "holds other files" in done.stderr


def test_a_missing_npm_is_explained(tmp_path):
    command = [sys.executable, "-m", "symbayes", "site", "P(A) = 0.5; find P(not A)", "-o", tmp_path / "site"]
    done = subprocess.run(command, env=os.environ | {"PATH": ""}, capture_output=True, encoding="utf-8")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "--runtime" in done.stderr and "Traceback" not in done.stderr


def test_a_damaged_runtime_is_explained(runtime, tmp_path):
    (broken,) = shutil.copytree(runtime, tmp_path / "runtime").glob("pyodide-*")
    broken.write_bytes(broken.read_bytes()[:1000])
    done = run("site", "P(A) = 0.5; find P(not A)", "-o", tmp_path / "site", "--runtime", broken.parent)
    assert (done.returncode, (tmp_path / "site").exists()) == (2, False)
    assert "damaged" in done.stderr
