"""The options and libraries that Linode modules share."""

from __future__ import annotations

from dataclasses import replace

from .._core.ansible_module import Provider, from_environment
from .client import LinodeClient

PROVIDER = Provider(
    options={
        "api_token": {"type": "str", "no_log": True, "fallback": from_environment("LINODE_API_TOKEN", "LINODE_TOKEN")},
        "api_url": {"type": "str", "default": "https://api.linode.com", "fallback": from_environment("LINODE_API_URL")},
        "lock_dir": {"type": "path", "fallback": from_environment("CLOUDNET_FAILOVER_LOCK_DIR")},
    },
    libraries={"requests": "requests", "netaddr": "netaddr"},
    connect=LinodeClient,
)
# For the modules that parse DNS names.
DNS_PROVIDER = replace(PROVIDER, libraries={**PROVIDER.libraries, "dnspython": "dns.name"})
