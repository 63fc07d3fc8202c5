import os
import sys
from dataclasses import asdict

import pytest
from hypothesis import HealthCheck, settings

import symbayes
from symbayes.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

os.environ["SYMBAYES_DEBUG"] = "1"  # an engine's own fault fails the test, and is not reported as unsolved


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every optional program, so a skip there means that its set-up has broken."""
    report = yield
    if report.skipped and os.environ.get("CI") and os.environ.get("SYMBAYES_TEST_POSTGRES"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The command line in this process, which saves an import for each run. It gives the status and both streams."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.freeze", lambda: None)
    for name, limit in asdict(symbayes.LIMITS).items():
        monkeypatch.setattr(symbayes.LIMITS, name, limit)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["symbayes", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        return (stop.value.code, *capsys.readouterr())

    return command
