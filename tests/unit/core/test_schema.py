import pytest

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import UnknownOutcomeError
from ansible_collections.cloudnet.failover.plugins.module_utils._core.result import build_failure_result
from ansible_collections.cloudnet.failover.plugins.module_utils._core.schema import find_schema_error
from tests.simulator.server import Response

SCHEMA = {"data": [{"id": int, "rdns": str | None, "tags?": [str]}]}


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ({"id": 1, "rdns": None, "other": 0.5}, None),
        ({"id": 1, "rdns": "a", "tags": None}, None),
        ({"id": 1}, ".data[0].rdns is missing"),
        ({"id": None, "rdns": "a"}, ".data[0].id is null"),
        ({"id": 1, "rdns": "a", "tags": ["a", 2]}, ".data[0].tags[1] has the unexpected type int"),
        ([], ".data[0] has the unexpected type list"),
    ],
)
def test_find_schema_error_returns_path_of_first_mismatch(item, expected):
    assert find_schema_error({"data": [item]}, SCHEMA) == expected


def test_client_with_malformed_response_names_request_and_field(fake_api, client):
    fake_api.interceptors.append(lambda call: Response(200, {"items": [1]}))
    client.get_response_schema = lambda request: {"items": [str]}
    with pytest.raises(UnknownOutcomeError, match=r"GET http://\S+/items is malformed: items\[0\] has") as raised:
        client.get("items")
    assert build_failure_result(raised.value)["error"] == {"status": 200, "codes": [], "resource": None}


def test_find_schema_error_with_wildcard_validates_every_field():
    assert find_schema_error({"a": {"id": 1}, "b": {}}, {"*": {"id": int}}) == ".b.id is missing"
