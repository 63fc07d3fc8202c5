import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy

import symbayes
from symbayes import files, proofs
from symbayes.limits import LIMITS, within


def spin():
    while True:
        try:  # noqa: SIM105  (as SymPy does)
            sum(range(1000))
        except Exception:
            pass


def test_work_is_stopped_in_any_thread():
    with pytest.raises(TimeoutError):
        within(0.05, spin)
    with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError):
        pool.submit(within, 0.05, spin).result(timeout=30)


def test_an_import_is_left_to_finish(tmp_path, monkeypatch):
    (tmp_path / "slow_to_load.py").write_text(
        "import time\nend = time.thread_time() + 0.3\nwhile time.thread_time() < end: pass\nis_whole = True"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TimeoutError):
        within(0.05, lambda: (__import__("slow_to_load"), spin()))
    assert sys.modules.pop("slow_to_load").is_whole


@pytest.mark.skipif(sys.platform == "win32", reason="it has no interval timer")
def test_a_ticking_signal_stands_in_for_the_thread():
    script = """if True:
        import signal, sys, threading
        from symbayes import limits
        limits.watch_on(signal.SIGALRM)
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        def spin():
            print(threading.active_count(), sys.getprofile())
            while True: pass
        try: limits.within(0.05, spin)
        except TimeoutError: print("stopped")
        signal.setitimer(signal.ITIMER_REAL, 0)"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert run.stdout.split() == ["1", "None", "stopped"]


def test_an_inner_deadline_leaves_the_outer_work_running():
    def outer():
        with pytest.raises(TimeoutError):
            within(0.05, spin)
        return "finished"

    assert within(30, outer) == "finished"
    with pytest.raises(TimeoutError):
        within(0.05, lambda: within(30, spin))


def test_a_goal_out_of_time_leaves_the_others_intact(monkeypatch):
    symbayes.derive("x[i] ~ Poisson(r)")
    monkeypatch.setattr(proofs, "prove", lambda *_: spin())
    monkeypatch.setattr(LIMITS, "seconds", 1.5)
    slow, quick = symbayes.derive("x[i] ~ Poisson(r); prove Var(X) >= 0; estimate r").to_dict()["results"]
    assert (slow["status"], quick["formula"]) == ("unsolved", "mean(x)")
    assert "seconds=1.5" in slow["reason"]


@pytest.mark.parametrize(
    "text",
    [
        "likelihood p^(9^9^9^9); estimate p",
        "likelihood factorial(10^9)*p; estimate p",
        "X in 1..1000000000; find E[X]",
        "X ~ Geometric(1/3); find P(X > 1000000000)",
        "# " + "a" * 600_000,
    ],
    ids=["power", "factorial", "range", "computed power", "length"],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(symbayes.LimitError, match="--limit"):
        symbayes.derive(text)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    path = tmp_path / "proof.tex"
    path.write_text("old")
    monkeypatch.setattr(type(path), "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        files.write(path, "new")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("proof.tex", "old")]


def test_the_clock_works_under_a_profiler():
    code = "import cProfile; from symbayes.limits import within; cProfile.run('within(1, int); (lambda: 2)()')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60).returncode == 0


def test_a_programs_own_sympy_is_left_alone():
    symbayes.derive("x[i] ~ Poisson(r)")
    assert (sympy.Integer(2) ** 3_000_000).p.bit_length() == 3_000_001
