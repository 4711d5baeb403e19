"""Random current and desired states. Each test computes the expected snapshot independently."""

from dataclasses import fields

from hypothesis import given
from hypothesis import strategies as st

from tests.simulator.linode import BehaviorFlags, Linode
from tests.support.module_contract import assert_module_contract
from tests.support.module_runner import run_module_ok

LABELS = ["one", "two", "three"]
# Each Linode's first address is not among these, so no task can remove its last.
MOVABLE = ["192.0.2.50", "192.0.2.51", "192.0.2.52"]
RANGE = "2001:db8:1::/64"
NAMES = ["a.example.com", "b.example.com"]

labels, booleans = st.sampled_from(LABELS), st.booleans()
owners = st.fixed_dictionaries(dict.fromkeys([*MOVABLE, RANGE], labels))
behavior_flags = st.fixed_dictionaries({field.name: booleans for field in fields(BehaviorFlags)})


def build_subset_strategy(values, **sizes):
    return st.lists(st.sampled_from(values), unique=True, **sizes)


def create_account(behavior_flags, owners):
    linode = Linode(**behavior_flags)
    for label in LABELS:
        linode.add_linode(label, slaac=f"2001:db8::{len(linode.instances) + 1}", interfaces=label == "three")
    linode.get_linode("three").status = "offline"
    for address, label in owners.items():
        (linode.add_range if address == RANGE else linode.add_ipv4)(label, address)
    return linode


def assert_converges(linode, module, arguments, expected):
    result = assert_module_contract(linode, module, arguments)
    assert not result.get("failed"), result["msg"]
    assert linode.get_snapshot() == expected


def format_state(is_present):
    return "present" if is_present else "absent"


names = st.dictionaries(st.sampled_from([*MOVABLE, "2001:db8::1", "2001:db8:1::80"]), st.sampled_from(NAMES))


@given(behavior_flags, owners, names, names, booleans)
def test_linode_rdns_converges(behavior_flags, owners, current, desired, is_present):
    with create_account(behavior_flags, owners) as linode:
        other_items = linode.get_snapshot()
        linode.rdns, linode.forward_lookup = dict(current), lambda name: desired
        final = (current | desired).items() if is_present else current.items() - desired.items()
        entries = [{"address": address.upper(), "rdns": f"{name.upper()}."} for address, name in desired.items()]
        arguments = {"entries": entries, "state": format_state(is_present)}
        assert_converges(linode, "linode_rdns", arguments, other_items | {("rdns", *pair) for pair in final})


@given(
    behavior_flags,
    owners,
    build_subset_strategy([(label, address) for label in LABELS for address in [*MOVABLE, RANGE]]),
    build_subset_strategy(LABELS, min_size=1),
    build_subset_strategy([*MOVABLE, RANGE]),
    st.sampled_from(["present", "absent", "exclusive"]),
)
def test_ip_share_converges(behavior_flags, owners, current, members, ips, mode):
    behavior_flags["shared_range_names_its_owner"] |= not behavior_flags["unshared_range_is_routed_again"]
    with create_account(behavior_flags, owners) as linode:
        other_items = linode.get_snapshot()
        own_ipv4 = {(owners[address], address) for address in MOVABLE}
        for label, address in set(current) - own_ipv4:
            linode.add_shares(label, address)
        shares = {item[1:] for item in linode.get_snapshot() - other_items}
        named = {(label, address) for label in members for address in ips} - own_ipv4
        if RANGE in ips and mode != "absent" and not linode.list_sharers(RANGE):
            named.add((owners[RANGE], RANGE))
        retained = {share for share in shares if mode != "exclusive" or share[0] not in members}
        final = retained - named if mode == "absent" else retained | named
        arguments = {
            "linode": members,
            "ips": ips,
            "state": format_state(mode != "absent"),
            "exclusive": mode == "exclusive",
        }
        assert_converges(linode, "ip_share", arguments, other_items | {("shares", *share) for share in final})


@given(behavior_flags, owners, st.dictionaries(st.sampled_from([*MOVABLE, RANGE]), labels))
def test_linode_ip_assign_converges(behavior_flags, owners, desired):
    with create_account(behavior_flags, owners) as linode:
        assignments = [{"address": address, "linode": label} for address, label in desired.items()]
        assert_converges(
            linode,
            "linode_ip_assign",
            {"assignments": assignments},
            create_account({}, owners | desired).get_snapshot(),
        )


@given(
    behavior_flags,
    owners,
    build_subset_strategy(MOVABLE),
    build_subset_strategy(MOVABLE),
    st.sampled_from([True, False, "release"]),
)
def test_linode_ip_by_address_converges(behavior_flags, owners, reserved, named, action):
    with create_account(behavior_flags, owners) as linode:
        for address in reserved:
            linode.ipv4[address].reserved = True
        before, marks = linode.get_snapshot(), {("reserved", address) for address in named}
        if action == "release":
            arguments, expected = {"state": "absent"}, {item for item in before if item[-1] not in named}
        else:
            arguments, expected = {"reserved": action}, before | marks if action else before - marks
        assert_converges(linode, "linode_ip", {"address": named, **arguments}, expected)


@given(owners, st.sampled_from(LABELS[:2]), st.integers(0, 5))
def test_linode_ip_by_count_converges(owners, label, count):
    with create_account({}, owners) as linode:
        model = create_account({}, owners)
        while len(model.get_linode(label).public) < count:
            model.add_ipv4(label)
        assert_converges(linode, "linode_ip", {"linode": label, "count": count}, model.get_snapshot())


@given(behavior_flags, owners, build_subset_strategy(LABELS))
def test_linode_ipv6_range_converges(behavior_flags, owners, members):
    with create_account(behavior_flags, owners) as linode:
        before = linode.get_snapshot()
        result = assert_module_contract(linode, "linode_ipv6_range", {"linode": members})
        owned = {("owns", label, item["range"]) for label, item in zip(members, result["ranges"], strict=True)}
        assert linode.get_snapshot() == before | owned
        assert len(linode.ranges) == len({*members, owners[RANGE]})
        arguments = {"range": [cidr for *_, cidr in owned], "state": "absent"}
        assert_converges(linode, "linode_ipv6_range", arguments, before - owned)


@given(
    st.fixed_dictionaries(dict.fromkeys(LABELS, st.tuples(booleans, booleans))), build_subset_strategy(LABELS), booleans
)
def test_linode_network_helper_converges(current, members, is_present):
    linode, model = Linode(), Linode()
    for label, (interfaces, is_on) in current.items():
        linode.add_linode(label, interfaces=interfaces, configs=2, network_helper=is_on, status="offline")
        model.add_linode(
            label, interfaces=interfaces, configs=2, network_helper=is_present if label in members else is_on
        )
    with linode:
        assert_converges(
            linode,
            "linode_network_helper",
            {"linode": members, "state": format_state(is_present)},
            model.get_snapshot(),
        )


@given(
    behavior_flags,
    owners,
    build_subset_strategy([(label, address) for label in LABELS for address in [*MOVABLE, RANGE]]),
    st.dictionaries(st.sampled_from([*MOVABLE, RANGE]), labels),
    build_subset_strategy(LABELS),
)
def test_linode_ip_assign_with_shared_with_converges(behavior_flags, owners, shares, desired, members):
    behavior_flags["shared_range_names_its_owner"] = True
    with create_account(behavior_flags, owners) as linode:
        model = create_account({}, owners | desired)
        for label, address in shares:
            if address == RANGE or label != owners[address]:
                linode.add_shares(label, address)
                if desired.get(address, owners[address]) == owners[address]:
                    model.add_shares(label, address)
        for address, target in desired.items():
            for label in members:
                if address == RANGE or label != target:
                    model.add_shares(label, address)
        assignments = [{"address": address, "linode": label} for address, label in desired.items()]
        arguments = {"assignments": assignments, "shared_with": members}
        preview = run_module_ok(linode, "linode_ip_assign", arguments, check=True)
        result = run_module_ok(linode, "linode_ip_assign", arguments | {"expect_plan": preview["plan_id"]})
        assert result["changes"] == preview["changes"]
        assert linode.get_snapshot() == model.get_snapshot()
        assert not run_module_ok(linode, "linode_ip_assign", arguments)["changed"]
