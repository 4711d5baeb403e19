"""Binds Google Cloud to Ansible. The clients and reconcilers also work without Ansible."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._core.ansible_module import Provider, from_environment
from .._core.deadline import Deadline
from .._core.plan import Json
from .._core.reconciler import Reconciler
from .client import API_URL, ComputeClient
from .credentials import AUTH_KINDS
from .dns_client import CloudDnsClient

DNS_API_URL = "https://dns.googleapis.com/dns/v1"

_CLIENT_OPTIONS: Json = {
    "project": {"type": "str", "fallback": from_environment("GCP_PROJECT")},
    "auth_kind": {"type": "str", "choices": list(AUTH_KINDS), "fallback": from_environment("GCP_AUTH_KIND")},
    "service_account_file": {"type": "path", "fallback": from_environment("GCP_SERVICE_ACCOUNT_FILE")},
    "service_account_contents": {
        "type": "str",
        "no_log": True,
        "fallback": from_environment("GCP_SERVICE_ACCOUNT_CONTENTS"),
    },
    "access_token": {"type": "str", "no_log": True, "fallback": from_environment("GCP_ACCESS_TOKEN")},
}
# Every module accepts both URLs, because module_defaults passes the same options to the whole action group.
_OPTIONS: Json = {
    **_CLIENT_OPTIONS,
    "api_url": {"type": "str", "default": API_URL, "fallback": from_environment("GCE_API_URL")},
    "dns_api_url": {"type": "str", "default": DNS_API_URL, "fallback": from_environment("GCE_DNS_API_URL")},
}
_LIBRARIES = {"requests": "requests", "netaddr": "netaddr", "google-auth": "google.oauth2.service_account"}


def _get_client_options(params: Json) -> Json:
    return {name: params[name] for name in (*_CLIENT_OPTIONS, "ca_path")}


def _connect_compute(params: Json, deadline: Deadline) -> ComputeClient:
    return ComputeClient(deadline, api_url=params["api_url"], **_get_client_options(params))


def _connect_dns(params: Json, deadline: Deadline) -> CloudDnsClient:
    return CloudDnsClient(deadline, api_url=params["dns_api_url"], **_get_client_options(params))


PROVIDER = Provider(_OPTIONS, _LIBRARIES, _connect_compute)
DNS_PROVIDER = Provider(_OPTIONS, {**_LIBRARIES, "dnspython": "dns.name"}, _connect_dns)


def bind_options(
    reconciler_class: Callable[..., Reconciler[Any]], options: Json
) -> Callable[[ComputeClient, Json], Reconciler[Any]]:
    """Return a factory that passes `state` and the module's own `options` as keyword arguments."""
    return lambda client, params: reconciler_class(client, **{name: params[name] for name in ("state", *options)})
