import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core import cache, deadline, rate_limiter
from ansible_collections.cloudnet.failover.plugins.module_utils._core.transport import Endpoint
from tests.support.module_runner import FakeClock
from tests.unit.core.fake_api import TOKEN, FakeApi, FakeClient


@pytest.fixture
def fake_clock(monkeypatch):
    time = FakeClock()
    monkeypatch.setattr(deadline, "time", time)
    monkeypatch.setattr(rate_limiter, "time", time)
    monkeypatch.setattr(cache, "_cache", {})
    return time


@pytest.fixture
def fake_api():
    with FakeApi() as fake_api:
        yield fake_api


@pytest.fixture
def connect(fake_clock):
    def connect(url, ca_path=None, wait_timeout=600):
        return FakeClient(Endpoint.from_url(url, ca_path), TOKEN, deadline.Deadline(wait_timeout))

    return connect


@pytest.fixture
def client(fake_api, connect):
    return connect(fake_api.url)
