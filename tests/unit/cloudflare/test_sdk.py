"""Cloudflare's own SDK drives the simulator."""

import cloudflare as sdk
import pytest

from tests.simulator.cloudflare import PROXY_ADDRESSES, TOKEN


@pytest.fixture
def api(cloudflare):
    with sdk.Cloudflare(
        api_token=TOKEN,
        base_url=cloudflare.get_environment()["CLOUDFLARE_BASE_URL"],
        http_client=sdk.DefaultHttpxClient(trust_env=False),
        max_retries=0,
    ) as api:
        yield api


def test_sdk_creates_updates_and_deletes_records(cloudflare, api):
    (zone,) = api.zones.list(name="example.com")
    records, zone_argument = api.dns.records, {"zone_id": zone.id}
    www = {"name": "www", "type": "A", "content": "192.0.2.1", "ttl": 300}
    created = records.create(**zone_argument, **www)
    assert (created.name, created.proxiable) == ("www.example.com", True)
    with pytest.raises(sdk.BadRequestError, match="81058"):
        records.create(**zone_argument, **www)

    assert records.edit(created.id, **zone_argument, **www, proxied=True).ttl == 1
    assert cloudflare.resolve("www.example.com") == PROXY_ADDRESSES
    assert not records.update(created.id, **zone_argument, **www).proxied

    sip = {"priority": 10, "weight": 20, "port": 5060, "target": "SIP.example.com."}
    posts = [
        {"name": "_sip._tcp", "type": "SRV", "data": sip},
        {"name": "*", "type": "CNAME", "content": "www.example.com"},
    ]
    batch_result = records.batch(**zone_argument, patches=[{"id": created.id, "content": "192.0.2.2"}], posts=posts)
    assert (batch_result.posts[0].content, batch_result.deletes) == ("20 5060 sip.example.com", None)
    assert cloudflare.resolve("any.example.com") == {"192.0.2.2"}
    assert [record.type for record in records.list(**zone_argument, per_page=2)] == ["A", "CNAME", "SRV"]

    with pytest.raises(sdk.BadRequestError, match="81054"):
        records.batch(**zone_argument, deletes=[{"id": created.id}], posts=[www | {"name": "*"}])
    assert records.get(created.id, **zone_argument).content == "192.0.2.2"
    assert api.dns.usage.zone.get(**zone_argument).to_dict() == {"record_usage": 3, "record_quota": 3500}
    assert records.delete(created.id, **zone_argument).id == created.id
    assert list(records.list(**zone_argument, name={"exact": "www.example.com"})) == []
