import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support", "tests.lab.scenarios")

_any_length = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=25, derandomize=True, **_any_length)
settings.register_profile("long", max_examples=1000, derandomize=False, print_blob=True, **_any_length)
settings.load_profile(os.environ.get("PROPERTY_TESTS", "quick"))
