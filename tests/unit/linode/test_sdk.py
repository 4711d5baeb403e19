"""Linode's own client drives the simulator, which shows that it implements the real protocol."""

import pytest
from linode_api4 import ApiError, Domain, DomainRecord, Instance, IPAddress, IPv6Range, LinodeClient, or_

from tests.simulator.linode import TOKEN
from tests.simulator.linode.sample import RANGE, VIP


def create_client(linode, version="v4beta", token=TOKEN):
    client = LinodeClient(token, base_url=f"{linode.url}/{version}", page_size=25, retry=False)
    client.session.trust_env = False
    return client


def test_sdk_reads_networking(linode):
    linode.add_linode("many", ipv4=60)
    client = create_client(linode)
    [web] = client.linode.instances(Instance.label == "web-1")
    assert [item.address for item in web.ips.ipv4.public] == ["192.0.2.10", VIP]
    assert web.ips.ipv6.slaac.address == "2001:db8::10"
    assert len({item.address for item in client.networking.ips()}) == 66 + 5
    assert client.load(IPv6Range, "2001:db8:1::").linodes == [101]
    assert web.configs[0].helpers.network
    assert Instance(client, 103).interfaces_settings.network_helper
    assert Instance(client, 103).linode_interfaces[0].public.ipv4.addresses[0].primary


def test_sdk_writes_networking(linode):
    client = create_client(linode)
    allocated = client.networking.ip_allocate(102).address
    reserved = client.networking.reserved_ip_create("us-east", tags=["shop-vip"])
    client.networking.ip_addresses_assign([{"address": RANGE, "linode_id": 102}], "us-east")
    client.networking.ip_addresses_share([VIP], 102)
    address = client.load(IPAddress, VIP)
    address.rdns = "www.example.com"
    address.save()
    assert {
        ("owns", "web-2", allocated),
        ("tag", reserved.address, "shop-vip"),
        ("owns", "web-2", RANGE),
        ("shares", "web-2", VIP),
        ("rdns", VIP, "www.example.com"),
    } <= linode.get_snapshot()
    client.load(IPAddress, allocated).delete()
    reserved.delete()
    assert not linode.ipv4.keys() & {allocated, reserved.address}


def test_sdk_parses_errors(linode):
    with pytest.raises(ApiError, match="Invalid Token"):
        create_client(linode, token="wrong").networking.ips()
    with pytest.raises(ApiError, match="Method Not Allowed"):
        create_client(linode, "v4").networking.ip_addresses_share([VIP], 102)
    with pytest.raises(ApiError, match="to its own Linode first"):
        create_client(linode).networking.ip_addresses_share(["2001:db8:1::"], 102)


def test_sdk_manages_domain_records(linode):
    for number in range(30):
        linode.add_domain(f"zone-{number}.example")
        linode.add_record("zone-0.example", f"host-{number}", "A", "192.0.2.1")
    client = create_client(linode, "v4")
    assert len(list(client.domains())) == 30
    assert len(client.domains(or_(Domain.domain == "zone-1.example", Domain.domain == "zone-2.example"))) == 2
    assert len(list(client.domains(Domain.domain == "zone-0.example")[0].records)) == 30
    [domain] = client.domains(Domain.domain == "zone-29.example")
    srv = domain.record_create("SRV", service="sip", protocol="tcp.eu", target="sip", priority=1, weight=2, port=3)
    assert (srv.name, srv.target) == ("_sip._tcp.eu", "sip.zone-29.example")
    created = domain.record_create("A", name="www.zone-29.example", target="192.0.2.1", ttl_sec=60)
    assert (created.name, created.ttl_sec) == ("www", 120)
    record = client.load(DomainRecord, created.id, domain.id)
    record.target = "192.0.2.2"
    record.save()
    assert linode.resolve("www.zone-29.example") == {"192.0.2.2"}
    with pytest.raises(ApiError, match="CNAMES must be unique"):
        domain.record_create("CNAME", name="www", target="example.net")
    record.delete()
    assert not linode.resolve("www.zone-29.example")
