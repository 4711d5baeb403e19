import pytest

from tests.support.clouds import Clouds
from tests.support.dns_providers import RECORD_MODULES, DnsProvider


@pytest.fixture(params=RECORD_MODULES)
def dns_provider(request):
    with Clouds() as clouds:
        yield DnsProvider(clouds, request.param)
