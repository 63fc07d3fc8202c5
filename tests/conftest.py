import os

import pytest
from hypothesis import HealthCheck, settings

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
