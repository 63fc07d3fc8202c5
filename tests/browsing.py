"""Starts what the browser's tests and benchmarks drive."""

import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


def run(*arguments):
    return subprocess.run([sys.executable, "-m", "symbayes", *arguments], capture_output=True, encoding="utf-8")


@contextmanager
def served(*options):
    command = [sys.executable, "-m", "symbayes", "serve", "--port", "0", "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@contextmanager
def hosted(folder):
    """The plainest of hosts, which knows nothing of symbayes."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append((self.command, self.path))

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/", requests
        finally:
            host.shutdown()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())
