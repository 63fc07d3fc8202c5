"""What `symbayes serve` refuses. Every request goes to the server that the test started."""

import json
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from browsing import run

from symbayes.limits import LIMITS
from symbayes.web import workers
from symbayes.web.server import Server

DERIVE = json.dumps({"job": "derive", "text": "x[i] ~ Poisson(r)"})
SLOW = json.dumps({"job": "derive", "text": "prove (a+b+c+d+f+1)^60 = (a+b+c+d+f)^60"})


def ask(server, method="POST", path="/engine", body=DERIVE, **headers):
    connection = HTTPConnection(urlsplit(server).netloc, timeout=120)
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): each for name, each in headers.items()}
    connection.request(method, path, body if method == "POST" else None, headers)
    reply = connection.getresponse()
    return reply.status, reply.read()


def test_its_own_page_is_answered(server):
    own = f"localhost:{urlsplit(server).port}"
    for headers in ({"Origin": server.rstrip("/")}, {"Host": own, "Origin": f"http://{own}"}):
        status, reply = ask(server, **headers)
        assert (status, json.loads(reply)["results"]) == (200, [{"name": "r", "status": "closed-form"}])


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "other.invalid:PORT", "Origin": "http://other.invalid:PORT"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused(server, headers):
    headers = {name: each.replace("PORT", str(urlsplit(server).port)) for name, each in headers.items()}
    assert [ask(server, **headers)[0], ask(server, "GET", "/", **headers)[0]] == [403, 403]


def test_a_form_a_large_request_and_any_other_file_are_refused(server):
    assert ask(server, Content_Type="text/plain", body="")[0] == 415
    assert {ask(server, body="", Content_Length=each)[0] for each in ("16000001", "-1", "9" * 5000)} == {413}
    assert {ask(server, "GET", path)[0] for path in ("/../server.py", "/%2e%2e/server.py", "/protocol.d.ts")} == {404}


def test_a_limit_names_no_option_of_the_command_line(server):
    deep = json.dumps({"job": "derive", "text": f"find {'(' * 100}1{')' * 100}"})
    assert b"past the limit nesting=60. Limits are set when the server is started." in ask(server, body=deep)[1]


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", "--port", str(taken.getsockname()[1]), "--no-browser")
    assert done.returncode == 2
    assert "--port" in done.stderr and "Traceback" not in done.stderr


def test_slow_work_is_killed_when_it_is_unwanted_or_past_its_time(monkeypatch):
    monkeypatch.setattr(workers, "_WORKERS", 1)
    with Server(0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"
        pool = server.workers
        (first,) = pool.all
        assert pool.reply_of(pool.idle.get(), SLOW, lambda: False) is None
        monkeypatch.setattr(LIMITS, "seconds", 0.01)
        (second,) = pool.all
        assert "stopped after" in pool.respond(SLOW, lambda: True)
        (third,) = pool.all
    assert [each.process.is_alive() for each in {first, second, third}] == [False] * 3
