"""The same text gives the same document: in any thread, under any hash seed, and with no thread at all."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import symbayes

FOLDER = Path(__file__).parents[1] / "derivations"
EXAMS = sorted((FOLDER / "exams").glob("*.sb"))

WITHOUT_THREADS = """
import itertools, threading, symbayes
from symbayes import proofs
def refuse(_): raise RuntimeError("can't start new thread")
threading.Thread.start = refuse
print(symbayes.derive("x[i] ~ Poisson(l)")["l"].status)
symbayes.LIMITS.seconds = 0.5
proofs.prove = lambda *_: any(False for _ in itertools.count())
print(symbayes.derive("prove Var(X) >= 0")[0].reason[0])
"""


def run(program, **environment):
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, check=True, env=os.environ | environment
    )
    return done.stdout.decode("utf-8")


def document(path):
    return str(symbayes.derive(path))


def test_eight_threads_write_what_one_does():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(document, EXAMS * 2)) == list(map(document, EXAMS)) * 2


def test_the_hash_seed_changes_nothing():
    texts = ["likelihood p^|T| (1 - p)^|H|; estimate p; data flips = HTHHT", EXAMS[0].read_text("utf-8")]
    program = f"import symbayes\nfor text in {texts!a}: print(symbayes.derive(text))"
    assert len({run(program, PYTHONHASHSEED=seed, PYTHONUTF8="1") for seed in "123"}) == 1


def test_it_derives_and_keeps_its_time_limit_where_no_thread_can_start():
    status, reason = run(WITHOUT_THREADS).splitlines()
    assert status == "closed-form"
    assert "ran out of time" in reason
