"""The engine in warm processes of its own, so that work which nobody waits for can be killed."""

import gc
import json
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from multiprocessing.connection import Connection
from queue import Empty, LifoQueue

from symbayes.limits import LIMITS, advise

_WORKERS = 2  # one is ready while the other is replaced
_TICK = 0.02  # seconds between looks at whether the reply is still wanted
_GRACE = 0.7  # seconds that unwanted work may take, since most of it ends sooner than a new worker is warm
_GOALS = 15  # a request may take as long as this many goals
_ADVICE = "Limits are set when the server is started."
_WARM_UP = {"text": "x[i] ~ Poisson(lambda); estimate lambda", "answer": "2 xbar"}


class Workers:
    def __init__(self) -> None:
        self.idle: LifoQueue[_Worker] = LifoQueue()  # the last to work has the problem in its caches
        self.all: set[_Worker] = set()
        self.lock, self.is_closed = threading.Lock(), False
        for _ in range(_WORKERS):
            self.hire()

    def hire(self) -> None:
        with self.lock:
            if self.is_closed:
                return
            self.all.add(worker := _Worker())

        def once_warm() -> None:
            with suppress(EOFError, OSError):  # the request that finds it dead will say so
                worker.pipe.recv()
            self.idle.put(worker)

        threading.Thread(target=once_warm, daemon=True).start()

    def respond(self, request: str, is_wanted: Callable[[], bool]) -> str | None:
        """The reply, or None if it stopped being wanted."""
        while is_wanted():
            with suppress(Empty):
                return self.reply_of(self.idle.get(timeout=_TICK), request, is_wanted)
        return None

    def reply_of(self, worker: "_Worker", request: str, is_wanted: Callable[[], bool]) -> str | None:
        start, most = time.monotonic(), _GOALS * LIMITS.seconds
        try:
            worker.pipe.send(request)
            while not worker.pipe.poll(_TICK):
                spent = time.monotonic() - start
                if spent > _GRACE and not is_wanted():
                    return self.replace(worker, None)
                if spent > most:
                    return self.replace(worker, f"This was stopped after {most:g} s. {_ADVICE}")
            reply = worker.pipe.recv()
        except (EOFError, OSError):
            return self.replace(worker, "The engine stopped, perhaps for lack of memory. It has been started again.")
        self.idle.put(worker)
        return reply

    def replace(self, worker: "_Worker", error: str | None) -> str | None:
        with self.lock:
            self.all.discard(worker)
        worker.kill()
        self.hire()
        return error and json.dumps({"error": error})

    def close(self) -> None:
        with self.lock:
            self.is_closed = True
            for worker in self.all:
                worker.kill()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the locks of the server's threads
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=_work, args=(far_end, asdict(LIMITS)), daemon=True)
        self.process.start()
        far_end.close()

    def kill(self) -> None:
        self.process.kill()
        self.process.join()


def _work(pipe: Connection, limits: dict[str, float]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends its workers
    gc.set_threshold(100_000)  # importing SymPy makes many objects and no garbage
    from symbayes.web.interface import respond

    for job in ("derive", "check"):
        respond(json.dumps({"job": job, **_WARM_UP}))
    gc.freeze()
    advise(_ADVICE)
    for name, value in limits.items():
        setattr(LIMITS, name, value)
    with suppress(EOFError, OSError):  # the server has gone
        pipe.send("warm")
        while True:
            pipe.send(respond(pipe.recv()))
