"""The page and the engine over HTTP, for the browser on this machine alone."""

import json
import select
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from symbayes.errors import SymbayesError
from symbayes.web.setup import page_files, setup
from symbayes.web.workers import Workers

_LOOPBACK = "127.0.0.1"
_MOST_BYTES = 16_000_000  # in a request, which lets through the page's 10 MB of files in base 64
_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "json": "application/json",
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page carries the rest of its policy
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    """Port 0 is any that is free."""

    allow_reuse_address = sys.platform != "win32"  # where it would let two servers share a port

    def __init__(self, port: int) -> None:
        self.workers = Workers()
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            raise SymbayesError(f"Cannot use port {port}: {error.strerror}. Choose another with --port N.") from None
        suffix = "" if self.server_port == 80 else f":{self.server_port}"
        self.hosts = {name + suffix for name in (_LOOPBACK, "localhost")}
        self.url = f"http://{_LOOPBACK}{suffix}/"
        has_pdf = all(map(find_spec, ("typst", "pypandoc")))
        self.files = page_files() | {"setup.json": json.dumps(setup(engine="server", pdf=has_pdf)).encode()}

    def server_close(self) -> None:
        self.workers.close()
        super().server_close()

    def handle_error(self, *request: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # which is how a page cancels
            super().handle_error(*request)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30  # seconds for a request to arrive
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        name = urlsplit(self.path).path.removeprefix("/") or "index.html"
        if not self.is_from_the_page():
            self.refuse(HTTPStatus.FORBIDDEN, f"Open {self.server.url}")
        elif name not in self.server.files:
            self.refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        else:
            self.send(HTTPStatus.OK, _TYPES[name.rpartition(".")[2]], self.server.files[name])

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not self.is_from_the_page():
            self.refuse(HTTPStatus.FORBIDDEN, "Only the editor's own page may use this server.")
        elif self.path != "/engine":
            self.refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        elif self.headers.get_content_type() != _TYPES["json"]:  # another site cannot send that type unasked
            self.refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "A request is JSON.")
        elif not (length.isdecimal() and len(length) < 20 and int(length) <= _MOST_BYTES):
            self.refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request states a length up to {_MOST_BYTES:,} bytes.")
        elif reply := self.server.workers.respond(self.rfile.read(int(length)).decode(errors="replace"), self.waits):
            self.send(HTTPStatus.OK, _TYPES["json"], reply.encode())

    def is_from_the_page(self) -> bool:
        """Another Host is another site's name pointed at this machine, and another Origin is another site's script."""
        host = self.headers.get("Host")
        return host in self.server.hosts and self.headers.get("Origin") in (None, f"http://{host}")

    def waits(self) -> bool:
        """A connection carries one request, so there is something more to read only once the page has hung up."""
        return not select.select([self.connection], [], [], 0)[0]

    def refuse(self, status: HTTPStatus, reason: str) -> None:
        self.send(status, _TYPES["json"], json.dumps({"error": reason}).encode())

    def send(self, status: HTTPStatus, kind: str, content: bytes) -> None:
        self.send_response(status)
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(content), **_HEADERS}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        """Each key that is typed would print a line."""
