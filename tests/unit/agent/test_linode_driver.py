"""The Linode driver's decisions. The lab tests them with FRR and the kernel."""

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import AddressConfig
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.bgp_planner import BgpPlanner
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.bgpd import PRIMARY, SECONDARY
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.routing import RoutingState, plan_address
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.events import Intent
from tests.support.member import create_group

GROUP = create_group()
(IPV4,) = GROUP.addresses
IPV6 = AddressConfig("2001:db8:50::1", "2001:db8:50::/64")


def list_route_maps(steps, current=None, unshared=(), negotiated_hold_time=0):
    """Return the route map after each pair of a time and a mode."""
    planner, route_maps = BgpPlanner([GROUP], 0), []
    planner.negotiated_hold_time = negotiated_hold_time
    for now, mode in steps:
        announced = {IPV4.prefix: current} if current else {}
        changes = planner.plan_changes({GROUP.name: Intent(mode, 1)}, announced, set(unshared), now)
        route_maps.append(current := changes.get(IPV4.prefix, current))
    return route_maps


def test_master_is_primary_for_hold_time_then_secondary():
    steps = [(10, "release"), (10, "acquire"), (19, "acquire"), (21, "acquire"), (22, "release")]
    assert list_route_maps(steps) == [None, PRIMARY, PRIMARY, SECONDARY, None]


def test_primary_period_uses_negotiated_hold_time():
    steps = [(10, "acquire"), (50, "acquire"), (52, "acquire")]
    assert list_route_maps(steps, negotiated_hold_time=40) == [PRIMARY, PRIMARY, SECONDARY]


def test_hold_keeps_route_as_secondary_and_announces_nothing_new():
    assert list_route_maps([(10, "hold"), (10, "acquire"), (11, "hold")]) == [None, PRIMARY, SECONDARY]


def test_reload_and_first_share_announce_as_secondary():
    assert list_route_maps([(0, "acquire")], current=SECONDARY) == [SECONDARY]
    assert list_route_maps([(10, "acquire")], unshared=[GROUP.name]) == [SECONDARY]


def test_prefix_merged_into_group_of_another_master_overlaps():
    assert list_route_maps([(0, "release"), (2, "release")], current=PRIMARY) == [SECONDARY, None]


def test_sync_group_serves_only_when_every_prefix_is_announced():
    planner = BgpPlanner([create_group(addresses=(IPV4, IPV6))], 0)
    changes = planner.plan_changes({GROUP.name: Intent("acquire", 1)}, {}, set(), 10)
    assert changes == {IPV4.prefix: PRIMARY, IPV6.prefix: PRIMARY}
    assert planner.build_report(GROUP.name, changes, 1).serving
    assert not planner.build_report(GROUP.name, {IPV4.prefix: PRIMARY}, 1).serving


def test_missing_session_is_fault():
    report = BgpPlanner([GROUP], 0).build_report(GROUP.name, {IPV4.prefix: PRIMARY}, 0)
    assert (report.serving, report.error, report.is_fault) == (False, "no BGP session is up", True)


@pytest.mark.parametrize("entry", [IPV4, IPV6], ids=["IPv4", "IPv6"])
def test_routing_changes_one_item_between_master_and_standby(entry):
    present, rules = [entry.address], [f"from {entry.address} to {entry.address}"]
    master = RoutingState(present, present, present, rules)
    standby = RoutingState(present if entry is IPV4 else [], [], present, rules)
    assert [*plan_address(entry, True, master), *plan_address(entry, False, standby)] == []
    (demotion,), (promotion,) = plan_address(entry, False, master), plan_address(entry, True, standby)
    kind = "route" if entry is IPV4 else "address"
    assert (demotion.split()[:2], promotion.split()[:2]) == ([kind, "delete"], [kind, "replace"])


def test_master_without_session_announces_again_only_after_two_adverts():
    planner, intents = BgpPlanner([GROUP], 0), {GROUP.name: Intent("acquire", 1)}
    announced = planner.plan_changes(intents, {}, set(), 10)
    planner.has_session = False
    assert planner.plan_changes(intents, announced, set(), 30) == dict.fromkeys(announced)
    planner.has_session = True
    assert not planner.plan_changes(intents, {}, set(), 40)
    assert (resume_time := planner.get_next_deadline(40)) == 40 + 2 * GROUP.advert_interval
    assert planner.plan_changes(intents, {}, set(), resume_time) == dict.fromkeys(announced, SECONDARY)
