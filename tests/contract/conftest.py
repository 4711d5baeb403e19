from contextlib import ExitStack

import pytest

from tests.contract.adapter import load_adapters
from tests.contract.provider import Provider

ADAPTERS = load_adapters()


@pytest.fixture(params=ADAPTERS, scope="session")
def adapter(request):
    return ADAPTERS[request.param]


@pytest.fixture
def start_provider():
    """Return a function that starts the simulator of an adapter, with the zones example.com and example.org."""
    with ExitStack() as stack:
        yield lambda adapter, **options: stack.enter_context(Provider(adapter, **options))


@pytest.fixture
def provider(start_provider, adapter):
    return start_provider(adapter)


@pytest.fixture(params=[False, True], ids=["default", "alternate"])
def alternate_behavior(request):
    return request.param


@pytest.fixture
def provider_variant(start_provider, adapter, alternate_behavior):
    return start_provider(adapter, alternate_behavior=alternate_behavior)
