"""The page in Chromium, both behind `symbayes serve` and as a static site.

The site needs its runtime. To fetch that once: symbayes site derivations/laws -o build/site --runtime build/runtime
"""

import os
import shutil
from pathlib import Path

import pytest
from browsing import chromium, hosted, run, served

ROOT = Path(__file__).parents[2]
PATIENCE = 90_000  # milliseconds, for a busy machine
PRACTICE = """title Calls at a desk
x[i] ~ Poisson(lambda)
vary x given lambda = 40, n = 6
estimate lambda "Estimate the rate." [2 points]
"""


@pytest.fixture(scope="session")
def server():
    with served() as url:
        yield url


@pytest.fixture(scope="session")
def runtime():
    folder = Path(os.environ.get("SYMBAYES_TEST_RUNTIME", ROOT / "build" / "runtime"))
    if not any(folder.glob("pyodide-*")):
        pytest.skip("the browser's runtime has not been fetched")
    return folder


@pytest.fixture(scope="session")
def site(runtime, tmp_path_factory):
    """Its folder, and what the command warned of."""
    folder = tmp_path_factory.mktemp("host") / "course"
    problems = (PRACTICE, ROOT / "derivations/probability/16-greenhouse-network.sb")
    searched = "x[i] ~ Gamma(a, rate=b); data x = [1, 2, 5]; estimate a, b"
    done = run("site", *problems, searched, "-o", folder, "--runtime", runtime, "--title", "<b>Course</b>")
    assert done.returncode == 0, done.stderr
    return folder, done.stderr


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def hosted_site(site):
    """Its address, below the host's root, and each request that the host has had."""
    with hosted(site[0].parent) as (url, requests):
        yield f"{url}course/", requests


def opened(browser, url):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE)
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda fault: faults.append(fault))
    context.on("request", lambda request: request.url.startswith((url, "blob:")) or faults.append(request.url))
    page.goto(url)
    yield page
    assert faults == []


@pytest.fixture(scope="module")
def served_page(browser, server):
    yield from opened(browser, server)


@pytest.fixture(scope="module")
def site_page(browser, hosted_site):
    yield from opened(browser, hosted_site[0])
