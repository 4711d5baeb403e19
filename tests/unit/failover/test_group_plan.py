"""The plan of failover_ip and failover_host, and each safety rule."""

import re
from dataclasses import replace

import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.group_state import GroupState
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.verification import find_election_error
from tests.unit.failover.fake_group import ADDRESS, MASTER, STANDBY, UNHEALTHY

ALIAS, EXTERNAL = "10.128.0.50", "203.0.113.10"
OTHER_ADDRESS, IPV6 = "192.0.2.60", "2001:db8:50::1"


def assert_plan_error(group, expected, **variables):
    with pytest.raises(TaskError, match=re.escape(expected)):
        group.plan(**variables)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"provider": "aws"}, "set it to linode or gce"),
        ({"address": "/32"}, "failover_ip_address: '/32' is not an IP address"),
        ({"address": 2}, "'2' is not an IP address"),
        ({"address": "192.0.2.0/24"}, "is a block of addresses"),
        ({"hosts": "wbe"}, "wbe, which is neither a group nor a host"),
        ({"hosts": "web-1"}, "failover needs 2 to 32"),
        ({"hosts": "web-2 web-3"}, "does not belong to a member"),
        ({"gce_method": "route"}, "set it to interface or forwarding_rule"),
        ({"check_port": 80}, "use failover_host_check_port"),
        ({"failover_host_check_port": "80; reboot"}, "failover_host_check_port is 80; reboot"),
        ({"failover_host_check_port": 0}, "failover_host_check_port is 0"),
        ({"failover_host_check_url": "http://a/\nHost: b"}, "is not a plain URL"),
        ({"failover_host_webhook_url": "ftp://a/"}, "failover_host_webhook_url is not a plain URL"),
        ({"failover_host_check_command": "echo 'a"}, "balance its quotes"),
        ({"failover_host_advert_interval": "1\n}"}, "set it to a number"),
        ({"failover_host_datacenter_id": "6 remote-as 1"}, "set it to a number"),
        ({"failover_host_sync_group": "a }"}, "use up to 64 letters"),
        ({"failover_host_metrics_file": "/etc/passwd"}, "ends in .prom"),
    ],
)
def test_plan_with_invalid_variable_fails(group, variables, expected):
    assert_plan_error(group, expected, **variables)


def test_plan_passes_each_members_own_settings_to_its_config(group):
    group.host_variables["web-2"]["failover_host_check_port"] = 8443
    settings = {"check_port": "443", "fail_open": "no", "manage_firewall": False, "metrics_file": "/var/a.prom"}
    settings |= {"notify_command": "logger 'a b'", "promote_command": ["pg_ctl", "promote"], "promote_timeout": "5"}
    settings |= {"webhook_url": "https://user:hunter2@example.com/"}
    plan = group.plan(**{f"failover_host_{name}": value for name, value in settings.items()})
    (first,), (second,) = (group.get_member_spec(host).groups for host in ("web-1", "web-2"))
    assert (first.check.port, second.check.port) == (443, 8443)
    assert (first.fail_open, first.manage_firewall, first.metrics_file) == (False, False, "/var/a.prom")
    assert (first.notify_command, first.promote_command) == (("logger", "a b"), ("pg_ctl", "promote"))
    assert (first.promote_timeout, first.webhook_url) == (5, settings["webhook_url"])
    assert "hunter2" not in repr((plan, group.spec))


def test_plan_requires_one_region_with_known_datacenter(group):
    group.clouds.linode.get_linode("web-2").region = "eu-west"
    assert_plan_error(group, "failover stays within one region")
    for resource in (*group.clouds.linode.instances.values(), *group.clouds.linode.ipv4.values()):
        resource.region = "no-osl-1"
    assert_plan_error(group, "set failover_host_datacenter_id")
    group.set_up(failover_host_datacenter_id="51")
    assert group.get_config("web-1").datacenter_id == 51


def test_plan_with_wrong_instance_fails(group):
    group.host_variables["web-2"]["failover_host_instance"] = "web-3"
    assert_plan_error(group, "web-2 has no usable interface")
    group.host_variables["web-2"]["failover_host_instance"] = "web-1"
    assert_plan_error(group, "web-1 and web-2 are both web-1")


def test_plan_with_ssh_or_vrrp_address_fails(group):
    assert_plan_error(group, "which VRRP uses", address=group.clouds.linode.get_linode("web-1").slaac)
    group.host_variables["web-1"]["ansible_host"] = "2001:db8:50::22"
    assert_plan_error(group, "Ansible reaches web-1 at 2001:db8:50::22", address=IPV6, allow_interruption=True)
    group.use_gce("10.128.0.11")
    assert_plan_error(group, "which VRRP uses")


def test_plan_with_address_in_service_needs_consent_only_for_first_share(group):
    group.members["web-1"].interfaces["eth0"].append(ADDRESS)
    assert_plan_error(group, "failover_ip_allow_interruption")
    assert group.set_up(allow_interruption="yes").cloud.arguments["new_shares"]
    assert not group.plan().cloud.arguments["new_shares"]


@pytest.mark.parametrize("state", ["present", "absent"])
def test_plan_with_unmanaged_frr_file_fails(group, state):
    group.set_up()
    group.variables["state"] = state
    group.update_facts("web-2", unmanaged_frr_files=["/etc/frr/frr.conf"])
    assert_plan_error(group, "/etc/frr/frr.conf on web-2 holds configuration that this role did not write")


def test_plan_with_limit_or_outage_keeps_all_members(group):
    group.set_up(hosts="web web-3")
    group.batch, group.unreachable = ["web-1"], ["web-3"]
    plan = group.set_up(hosts="web web-3", failover_host_check_port=80)
    assert ([*plan.installations], [*plan.unreachable_members]) == (["web-1"], ["web-3"])
    assert [*group.get_config("web-1").members] == ["web-1", "web-2", "web-3"]


def test_plan_leaves_member_that_skips_role_unchanged(group):
    group.set_up()
    assert [*group.plan(skipping_hosts=["web-1"], failover_host_check_port=80).installations] == ["web-2"]


def test_plan_drops_member_only_if_retired(group):
    group.set_up(hosts="web web-3")
    assert_plan_error(group, f"web-3 is a member for {ADDRESS} but is missing")
    plan = group.set_up(failover_host_retired="web-3")
    assert [*group.get_config("web-1").members] == ["web-1", "web-2"]
    assert plan.retirements["web-3"].standby_addresses == [ADDRESS]
    assert plan.cloud.arguments["obsolete_sharers"] == [group.clouds.linode.get_linode("web-3").id]


def test_plan_leaves_other_host_at_retired_members_address_unchanged(group):
    group.set_up(hosts="web web-3")
    group.update_facts("web-3", interfaces={"eth0": ["2001:db8::99"]})
    plan = group.plan(failover_host_retired="web-3")
    assert not plan.retirements
    assert plan.warnings[0].startswith("web-3 was not reached, so failover stays installed on it.")


def test_plan_excludes_stopped_agent_outside_batch_from_trial(group):
    group.set_up()
    group.update_facts("web-2", status=replace(group.members["web-2"].status, agent_error="the agent is not running"))
    group.batch = ["web-1"]
    assert [*group.plan(failover_host_check_port=80).peers] == ["web-1"]


def test_trial_won_by_unhealthy_owner_passes_only_with_healthy_member(group):
    group.set_up()
    group.update_status("web-1", **UNHEALTHY | {"vrrp_master": True})
    state = GroupState({host: group.members[host].status for host in ("web-1", "web-2")}, {})
    assert find_election_error(state, ADDRESS, is_trial=True) is None
    assert find_election_error(state, ADDRESS).startswith("No healthy member is master")
    del state.statuses["web-2"]
    assert find_election_error(state, ADDRESS, is_trial=True).startswith("No healthy member is master")


@pytest.mark.parametrize("is_deleted", [False, True])
def test_plan_moves_address_of_retired_owner_to_current_master(group, is_deleted):
    group.clouds.linode.ipv4[ADDRESS].reserved = True
    group.set_up(hosts="web web-3")
    group.unreachable = ["web-1"]
    group.update_status("web-3", **MASTER)
    if is_deleted:
        group.clouds.linode.delete_linode("web-1")
    variables = {"hosts": "web-2 web-3", "failover_host_retired": "web-1"}
    assert_plan_error(group, "run failover_ip, which moves it", role="failover_host", **variables)
    (assignment,) = group.set_up(**variables).cloud.arguments["assignments"]
    assert assignment["linode"] == group.clouds.linode.get_linode("web-3").id
    assert group.get_config("web-2").addresses[0].owner == "web-3"


def test_plan_adds_member_only_if_all_others_learn_of_it(group):
    group.set_up()
    group.batch = ["web-3"]
    assert_plan_error(group, "web-1 does not know web-3 yet", hosts="web web-3")
    group.batch, group.unreachable = ["web-1", "web-3"], ["web-2"]
    assert_plan_error(group, "web-2 is unreachable", hosts="web web-3")


def test_plan_sets_up_holder_first(group):
    group.batch = ["web-2"]
    assert_plan_error(group, f"web-1 has {ADDRESS}, and would lose it")
    for host in ("web-1", "web-2"):
        group.batch = [host]
        group.set_up()
    assert group.get_config("web-2").vrid == group.get_config("web-1").vrid


def test_teardown_needs_every_member(group):
    group.set_up(hosts="web web-3")
    assert_plan_error(group, f"web-2 is a member for {ADDRESS} but is missing", hosts="web-1", state="absent")
    group.unreachable = ["web-2"]
    assert_plan_error(group, "web-2 would stay on as master", hosts="web web-3", state="absent")


def test_teardown_retains_address_only_on_owner(group):
    group.set_up()
    assert_plan_error(group, "no healthy member would be left", role="failover_host", state="absent")
    group.plan(state="absent")
    assert [group.get_member_spec(host).retained_addresses for host in ("web-1", "web-2")] == [(ADDRESS,), ()]


def test_plan_with_hosts_that_differ_in_address_fails(group):
    group.host_variables["app-1"]["failover_ip_address"] = ALIAS
    assert_plan_error(group, "run one play for each set of members")


def test_plan_gives_each_address_stable_unused_vrid(group):
    addresses = [group.clouds.linode.add_ipv4("web-1") for _ in range(60)]
    group.update_facts("web-2", reserved_vrids=list(range(1, 100)))
    group.set_up(address=addresses[30:])
    earlier = {address: group.get_config("web-1", address).vrid for address in addresses[30:]}
    group.set_up(address=addresses)
    first, second = ({item: group.get_config(host, item).vrid for item in addresses} for host in ("web-1", "web-2"))
    assert first == second
    assert len({*first.values()} - {*range(100)}) == 60
    assert earlier.items() <= first.items()


def test_plan_with_two_addresses_of_one_range_fails(group):
    assert_plan_error(group, "cannot move independently", address=[IPV6, "2001:db8:50::2"])


def test_plan_lists_missing_packages_and_refuses_unknown_system(group):
    group.update_facts("web-1", package_manager="dnf", python="/usr/bin/python3.12")
    assert group.plan().installations["web-1"].packages == ["keepalived", "frr", "python3.12"]
    group.update_facts("web-1", package_manager=None)
    assert_plan_error(group, "web-1 runs a system that the role does not know")


@pytest.mark.parametrize(
    ("standby", "expected_phase"),
    [
        ({}, "converged"),
        ({"state": "maintenance", "maintenance": True}, "converged"),
        (UNHEALTHY, "converged"),
        (MASTER, "present"),
        ({"converged": False}, "present"),
        ({"joined": False}, "present"),
        ({"driver_error": "no BGP session is up"}, "present"),
    ],
)
def test_plan_skips_verification_only_if_group_is_converged(group, standby, expected_phase):
    assert group.set_up().phase == "present"
    group.update_status("web-2", **standby)
    assert group.plan().phase == expected_phase


def test_sync_group_merges_existing_groups_on_master_of_first(group):
    group.set_up(address=[ADDRESS, IPV6])
    first = group.get_config("web-1")
    group.update_status("web-1", **STANDBY)
    group.update_status("web-2", **MASTER)
    plan = group.set_up(address=[ADDRESS, IPV6], failover_host_sync_group="site")
    (merged,) = group.members["web-1"].groups
    assert (merged.name, merged.vrid, merged.address_list) == (first.name, first.vrid, (ADDRESS, IPV6))
    assert (plan.merge_master, plan.enrollments) == ("web-2", {})


def test_sync_group_keeps_addresses_that_run_does_not_name(group):
    group.variables["failover_host_sync_group"] = "site"
    group.set_up(address=[ADDRESS, IPV6])
    assert group.plan(address=[IPV6, ADDRESS]).phase == group.plan(address=IPV6).phase == "converged"
    group.set_up(address=OTHER_ADDRESS)
    assert group.get_config("web-2").address_list == (ADDRESS, IPV6, OTHER_ADDRESS)
    assert_plan_error(group, "is in the sync group site; set", failover_host_sync_group=None)
    assert_plan_error(group, "list all of its addresses", state="absent")


def test_sync_group_change_in_batches_fails(group):
    group.set_up(address=[ADDRESS, IPV6])
    group.batch = ["web-1"]
    assert_plan_error(group, "web-2 would keep the old", address=[ADDRESS, IPV6], failover_host_sync_group="site")


def test_gce_plan_requires_ipv4_one_subnetwork_and_no_outside_holder(group):
    group.use_gce(ALIAS)
    assert_plan_error(group, "cannot fail over on GCE", address="2001:db8::1")
    assert_plan_error(group, f"does not contain {ALIAS}", secondary_range={"name": "vips", "cidr": "10.20.0.0/24"})
    group.clouds.gce.add_instance("outsider", aliases=[ALIAS])
    assert_plan_error(group, "held by outsider, not a member")
    group.clouds.gce.add_subnetwork("other", "10.9.0.0/24", network="other")
    group.clouds.gce.add_instance("far", subnetwork="other")
    group.host_variables["app-2"]["failover_host_instance"] = "far"
    assert_plan_error(group, "failover stays within one subnetwork")


def test_gce_external_address_needs_other_route_to_api_only_on_interface(group):
    group.use_gce(EXTERNAL)
    assert_plan_error(group, "turn on Private Google Access")
    assert group.plan(gce_method="forwarding_rule").cloud.arguments["forwarding_rule"]
    dns = {"name": "mail.example.com", "rdns": [EXTERNAL]}
    assert group.set_up(failover_host_gce_cloud_nat=True, dns=dns).cloud.arguments["external"]
    assert group.get_config("app-2", EXTERNAL).addresses[0].ptr_name == "mail.example.com"
    assert group.plan(role="failover_host", failover_host_gce_cloud_nat=True).phase == "converged"


def test_gce_plan_with_connection_through_removed_external_address_fails(group):
    group.use_gce(EXTERNAL)
    group.clouds.gce.add_instance("third", external="198.51.100.9")
    group.host_variables["app-2"] |= {"failover_host_instance": "third", "ansible_host": "198.51.100.9"}
    assert_plan_error(group, "Ansible reaches app-2 at 198.51.100.9", failover_host_gce_cloud_nat=True)


def test_gce_plan_warns_about_several_zones_only_with_interface_method(group):
    group.use_gce(ALIAS)
    group.clouds.gce.add_instance("third", zone="us-central1-f", address="10.128.0.13")
    group.host_variables["app-2"]["failover_host_instance"] = "third"
    group.update_facts("app-2", interfaces={"eth0": ["10.128.0.13"]})
    (warning,) = group.plan().warnings
    assert "use failover_ip_gce_method: forwarding_rule" in warning
    assert not group.plan(gce_method="forwarding_rule").warnings


@pytest.mark.parametrize(("current", "desired"), [("interface", "forwarding_rule"), ("forwarding_rule", "interface")])
def test_gce_method_change_of_live_group_fails_with_steps(group, current, desired):
    group.use_gce(ALIAS)
    group.set_up(gce_method=current)
    assert_plan_error(group, "To change it: (1) run failover_ip with failover_ip_state=absent", gce_method=desired)


def test_gce_plan_moves_rule_of_retired_member_to_master(group):
    group.use_gce(ALIAS)
    group.clouds.gce.add_instance("old")
    group.clouds.gce.add_forwarding_rule(ALIAS, "old")
    plan = group.plan(gce_method="forwarding_rule", failover_host_retired="old")
    (rule,) = plan.cloud.arguments["forwarding_rule"]
    assert (rule["instance"], rule["move"], plan.cloud.changes) == ("app-1", True, [f"assign {ALIAS} to app-1"])
    assert [standby["name"] for standby in rule["standby_instances"]] == ["app-2"]


def test_failover_host_follows_existing_forwarding_rule(group):
    group.use_gce(ALIAS)
    group.clouds.gce.add_forwarding_rule(ALIAS, "app-2")
    plan = group.set_up(role="failover_host")
    assert (group.get_config("app-1", ALIAS).gce.method, plan.election.masters) == ("forwarding_rule", {ALIAS: "app-2"})
