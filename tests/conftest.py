import os

from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")

os.environ["SYMBAYES_DEBUG"] = "1"  # an engine's own fault fails the test, and is not reported as unsolved
