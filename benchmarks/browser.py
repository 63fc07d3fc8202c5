"""How soon the editor follows a key, how large a site is, and how long a verdict takes there. It needs Chromium."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

from timing import Row, seconds

from symbayes.web.interface import respond

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from browsing import chromium, hosted, run, served  # noqa: E402

ANSWERS = {
    "x[i] ~ Exponential(lambda)": ("1/xbar", "n/sum(xi)", "xbar", "(n-1)/sum(x)"),
    "x[i] ~ Normal(0, sigma^2); estimate sigma^2": (r"\frac1n\sum x_i^2", "Sxx/n + xbar^2", "Sxx/(n-1)"),
    "likelihood p^T (1 - p)^H; p ~ Beta(a, b)": ("(T+a-1)/(T+H+a+b-2)", "(T+a)/(T+H+a+b)", "T/(T+H)"),
    "P(D) = 1%; P(T | D) = 0.95; P(T | not D) = 0.05; find P(D | T)": ("19/118", "0.161", "0.95"),
}
ROUNDS = 15
FROM_KEY_TO_PAINT = """() => {
    window.painted = new Promise((done) => addEventListener("keydown", (key) => new MutationObserver(() =>
        requestAnimationFrame(() => setTimeout(() => done((performance.now() - key.timeStamp) / 1000)))
    ).observe(document.querySelector("#output"), { childList: true }), { once: true }));
}"""
START_WORKER = """() => {
    const worker = new Worker("worker.js", { type: "module" });
    const reply = () => new Promise((done) => { worker.onmessage = ({ data }) => data && done(data) });
    window.timed = async (request) => {
        const start = performance.now();
        worker.postMessage(request);
        return [await reply(), (performance.now() - start) / 1000];
    };
    return reply();
}"""


def measurements() -> Iterator[Row]:
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(300_000)
        with served() as url:
            page.goto(url)
            page.wait_for_selector("#output math")
            times = [after_the_last_key(page, f"{name}[i] ~ Normal(mu, sigma^2") for name in "abcdghjkqrstuvwyz"]
        yield Row("from the last key to the Gaussian's derivation on the screen, median", median(times))
        yield Row("the same, at best", min(times))
        with TemporaryDirectory() as folder:
            arguments = ("site", ROOT / "derivations/exams", "-o", folder, "--runtime", ROOT / "build/runtime")
            time = seconds(lambda: run(*arguments).check_returncode())
            size = sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e6
            yield Row(f"writing a site of the exam problems, which is {size:.1f} MB", time)
            with hosted(folder) as (url, _):
                yield from in_a_site(page, url)


def after_the_last_key(page, text: str) -> float:
    """Each text has a sample of another name, so the engine has not seen it."""
    page.fill("#source", text)
    page.wait_for_selector("#output:not([aria-busy])")
    page.evaluate(FROM_KEY_TO_PAINT)
    page.keyboard.press(")")
    return page.evaluate("painted")


def in_a_site(page, url: str) -> Iterator[Row]:
    """In the browser, a verdict's time includes the messages to the worker and back."""
    requests = [json.dumps({"job": "check", "text": text, "answer": a}) for text, own in ANSWERS.items() for a in own]
    for visit in ("first", "later"):
        page.goto(f"{url}runtime/maths-licence.txt")  # a page of the site that starts no engine of its own
        start = START_WORKER.replace("worker.js", f"{url}worker.js")
        time = seconds(partial(page.evaluate, start)) + page.evaluate("(request) => timed(request)", requests[0])[1]
        yield Row(f"from a {visit} visit to the first verdict, over loopback", time)
        page.evaluate("(request) => timed(request)", requests[0])
        page.wait_for_timeout(5000)  # the bytecode is being stored
    replies = [page.evaluate("(request) => timed(request)", request)[0] for request in requests]
    assert replies == list(map(respond, requests))
    session, batch = page.context.browser.new_browser_cdp_session(), requests * ROUNDS

    def browsers_clock() -> float:
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return sum(each["cpuTime"] for each in processes if each["type"] == "renderer")

    in_turn = partial(page.evaluate, "async (batch) => { for (const each of batch) await timed(each) }", batch)
    in_browser = seconds(in_turn, 3, browsers_clock) / ROUNDS
    native = seconds(lambda: list(map(respond, batch)), 3, process_time) / ROUNDS
    yield Row(f"{len(requests)} verdicts in a site, in processor time", in_browser, "natively", native)
