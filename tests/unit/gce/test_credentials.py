import json

import pytest

from tests.simulator.server import Response
from tests.support.module_runner import get_error_message, run_module, run_module_ok
from tests.unit.gce.sample_project import VIP, WEB_1

MODULE, TASK = "gce_alias_ip", WEB_1 | {"aliases": VIP}
BLANK = {"GCP_ACCESS_TOKEN": "", "GCP_PROJECT": ""}


@pytest.fixture
def key_file(gce, tmp_path):
    (path := tmp_path / "key.json").write_text(json.dumps(gce.create_key()))
    return str(path)


@pytest.fixture
def environments(gce, key_file, tmp_path):
    (federation := tmp_path / "federation.json").write_text(
        json.dumps(gce.create_federation_config(tmp_path / "subject"))
    )
    awx = {"GCP_SERVICE_ACCOUNT_FILE": key_file, "GOOGLE_APPLICATION_CREDENTIALS": key_file}
    environments = {
        "awx": awx | {"GCP_AUTH_KIND": "serviceaccount"},
        "contents": {"GCP_SERVICE_ACCOUNT_CONTENTS": json.dumps(gce.create_key(), indent=2).replace("\n", "\r\n")},
        "default key": {"GOOGLE_APPLICATION_CREDENTIALS": key_file},
        "default on a VM": gce.get_vm_environment(),
        "machine": gce.get_vm_environment() | {"GCP_AUTH_KIND": "machineaccount"},
        "federation": {"GOOGLE_APPLICATION_CREDENTIALS": str(federation), "GCP_PROJECT": gce.project},
    }
    return {name: BLANK | {"CLOUDSDK_CONFIG": str(tmp_path)} | variables for name, variables in environments.items()}


@pytest.mark.parametrize("source", ["awx", "contents", "default key", "default on a VM", "machine", "federation"])
def test_credential_source_yields_one_token_and_project_and_is_masked(gce, environments, source):
    assert run_module_ok(gce, MODULE, TASK | {"aliases": "10.128.0.51"}, environment=environments[source])["changed"]
    assert gce.tokens_issued == 1

    def build_echo_response(call):
        secrets = [
            call.headers["Authorization"],
            *([gce.create_key()["private_key"]] if source in ("awx", "contents") else []),
        ]
        return gce.build_error(400, " ".join(secrets) + "!")

    gce.interceptors.append(lambda call: call.path.startswith("/compute/") and build_echo_response(call))
    message = run_module(gce, MODULE, TASK, environment=environments[source])["msg"]
    assert "Bearer ********" in message
    assert "PRIVATE" not in message


def test_revoked_or_expiring_token_is_refreshed(gce, environments):
    gce.observers.append(lambda _call: gce.tokens_issued == 1 and gce.tokens.clear())
    run_module_ok(gce, MODULE, TASK, environment=environments["machine"])
    assert [call.status for call in gce.compute_calls] == [401, 200]
    gce.token_seconds = 60
    run_module_ok(gce, MODULE, TASK | {"aliases": "/32"}, environment=environments["machine"])
    assert gce.tokens_issued == len(gce.compute_calls)


def test_auth_kind_selects_among_several_credentials(gce, key_file):
    task = TASK | {"service_account_file": key_file}
    assert "Both service_account_file and access_token are set" in get_error_message(gce, MODULE, task)
    run_module_ok(gce, MODULE, task | {"auth_kind": "accesstoken"})
    assert gce.tokens_issued == 0
    run_module_ok(gce, MODULE, task | {"access_token": ""})
    assert gce.tokens_issued == 1


def test_invalid_credential_fails_with_one_line_message(gce, tmp_path):
    key = gce.create_key()
    for arguments, reason in [
        ({}, "No usable Google credential was found (Your default credentials were not found); set"),
        ({"auth_kind": "serviceaccount"}, "service_account_file or service_account_contents is not set"),
        ({"service_account_file": "/no/key.json"}, "/no/key.json cannot be read"),
        ({"service_account_file": json.dumps(key)}, "service_account_file cannot be read"),
        ({"service_account_contents": json.dumps(key)[:-50]}, "not a complete JSON key"),
        ({"service_account_contents": key | {"private_key": key["private_key"][:900]}}, "not a complete JSON key"),
        ({"service_account_contents": key | {"client_email": "gone@example.com"}}, "invalid_grant"),
        ({"access_token": "ya29.long-expired-token", "project": "p"}, "an access token lasts an hour"),
        ({"access_token": "ya29.token\nX-Other: 1", "project": "p"}, "access_token holds a space"),
        ({"access_token": "ya29.long-expired-token"}, "No project is given"),
    ]:
        message = get_error_message(
            gce, MODULE, TASK | arguments, environment=BLANK | {"CLOUDSDK_CONFIG": str(tmp_path)}
        )
        assert reason in message
        assert "PRIVATE" not in message
        assert "\n" not in message


def test_key_given_as_path_is_not_shown(gce):
    message = get_error_message(
        gce, MODULE, TASK, environment=BLANK | {"GOOGLE_APPLICATION_CREDENTIALS": json.dumps(gce.create_key())}
    )
    assert "(GOOGLE_APPLICATION_CREDENTIALS must be a path)" in message


def test_vm_without_service_account_fails_with_remedy(gce, environments):
    gce.interceptors.append(lambda call: "service-accounts" in call.path and gce.build_error(404, "Not found"))
    assert "run this on a VM that has a service account" in get_error_message(
        gce, MODULE, TASK, environment=environments["machine"]
    )


def test_token_request_is_retried_and_never_redirected(gce, environments):
    gce.faults[0] = "applied-lost"
    run_module_ok(gce, MODULE, TASK, environment=environments["awx"])
    gce.interceptors.append(lambda _call: Response(307, {}, {"Location": f"{gce.url}/elsewhere"}))
    assert "token service did not answer" in run_module(gce, MODULE, TASK, environment=environments["awx"])["msg"]
    assert "/elsewhere" not in [call.path for call in gce.log]
