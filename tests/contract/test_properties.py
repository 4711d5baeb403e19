"""Random tasks on random zones, compared with a model of the documented semantics."""

from hypothesis import given
from hypothesis import strategies as st

from tests.contract.provider import ZONE, Provider
from tests.support.module_contract import assert_module_contract

# Maps each stored value to a notation of it in a task.
VALUES = {
    "A": {"192.0.2.1": "192.0.2.1", "192.0.2.2": "192.0.2.2/32", "192.0.2.3": "192.0.2.3"},
    "AAAA": {"2001:db8::1": "2001:DB8:0::1", "2001:db8::2": "2001:db8::2"},
    "CNAME": {"a.example.net": "A.example.net.", "b.example.net": "b.example.net"},
    "TXT": {"one": "one", "two, three": '"two, three"'},
}
REPLACED_TYPES = {"A": {"CNAME"}, "AAAA": {"CNAME"}, "CNAME": {"A", "AAAA"}, "TXT": set()}
INITIAL_TTL = 3600


@st.composite
def generate_record_sets(draw, adapter):
    """Return values by name and type that one zone can hold."""
    alias_types = ["CNAME", "TXT"] if adapter.has_cname_flattening else ["CNAME"]
    record_sets = {}
    for name in ("a", "b", "*.c"):
        for record_type in draw(st.sampled_from([["A", "AAAA", "TXT"], ["A"], alias_types, ["TXT"], []])):
            max_size = 1 if record_type == "CNAME" else 3
            values = st.sets(st.sampled_from(list(VALUES[record_type])), min_size=1, max_size=max_size)
            record_sets[f"{name}.example.com", record_type] = draw(values)
    return record_sets


def compute_expected_record_sets(current, listed, modes, purge):
    record_sets = {} if purge else dict(current)
    for (name, record_type), values in listed.items():
        mode, existing = modes[name, record_type], record_sets.get((name, record_type), set())
        if mode == "exclusive":
            record_sets |= {(name, other): set() for other in REPLACED_TYPES[record_type]}
        added = values if record_type == "CNAME" else existing | values
        results = {"add": added, "exclusive": values, "remove": existing - values, "clear": set()}
        record_sets[name, record_type] = results[mode]
    return {key: values for key, values in record_sets.items() if values}


def build_item(name, record_type, values, mode):
    item = {"name": name, "type": record_type, "exclusive": mode == "exclusive"}
    if mode != "clear":
        item["value"] = [VALUES[record_type][value] for value in sorted(values)]
    return item | ({"state": "absent"} if mode in ("remove", "clear") else {})


@given(data=st.data(), purge=st.booleans(), alternate=st.booleans(), ttl=st.sampled_from([None, 300, 3600]))
def test_random_task_on_random_zone_matches_model(adapter, data, purge, alternate, ttl):
    current, listed = data.draw(generate_record_sets(adapter)), data.draw(generate_record_sets(adapter))
    modes = {key: data.draw(st.sampled_from(["add", "exclusive", "remove", "clear"])) for key in listed}
    owner = data.draw(st.sampled_from([None, "test owner"]))
    purge = purge and bool({"add", "exclusive"} & {*modes.values()})
    items = [build_item(*key, listed[key], mode) for key, mode in modes.items()]
    expected = compute_expected_record_sets(current, listed, modes, purge)
    conflicting_types = {"A", "AAAA"} if adapter.has_cname_flattening else {"A", "AAAA", "TXT"}
    has_conflict = any((name, "CNAME") in expected for name, other in expected if other in conflicting_types)

    with Provider(adapter, alternate_behavior=alternate) as provider:
        for key, values in current.items():
            provider.add_record_set(*key, *sorted(values), ttl=INITIAL_TTL)
        task = ZONE | {"records": items, "ttl": ttl, "owner": owner, "purge": purge, "max_deletes": 100}
        result = assert_module_contract(provider.simulator, adapter.module, task)
        assert result.get("failed", False) == has_conflict
        if has_conflict:
            return
        owned = {
            (record["name"], record["type"], record["value"]) for record in provider.read_records() if record["owner"]
        }
        stored = provider.list_stored_records()

    assert [record[:3] for record in stored] == sorted((*key, value) for key in expected for value in expected[key])
    specified = {(*key, value) for key in listed for value in listed[key] if modes[key] in ("add", "exclusive")}
    assert owned == (specified if owner else set())
    for name, record_type, value, stored_ttl in stored:
        has_shared_ttl = adapter.has_ttl_per_record_set and modes.get((name, record_type)) in ("add", "exclusive")
        if ttl and (has_shared_ttl or (name, record_type, value) in specified):
            assert stored_ttl == ttl
        elif (name, record_type) in current:
            assert stored_ttl == INITIAL_TTL
    created, deleted = (
        {change["resource"] for change in result["changes"] if change["action"] == action}
        for action in ("create", "delete")
    )
    assert not created & deleted
    assert not adapter.has_transactions or len(provider.simulator.writes) <= 1
