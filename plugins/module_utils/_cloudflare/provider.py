"""The options that every Cloudflare module takes."""

from __future__ import annotations

from .._core.ansible_module import Provider, from_environment
from .client import CloudflareClient

PROVIDER = Provider(
    options={
        "api_token": {
            "type": "str",
            "no_log": True,
            "fallback": from_environment("CLOUDFLARE_API_TOKEN", "CLOUDFLARE_TOKEN"),
        },
        "account_email": {"type": "str", "fallback": from_environment("CLOUDFLARE_EMAIL")},
        "account_api_key": {
            "type": "str",
            "no_log": True,
            "aliases": ["account_api_token"],
            "fallback": from_environment("CLOUDFLARE_API_KEY"),
        },
        "api_url": {
            "type": "str",
            "default": "https://api.cloudflare.com/client/v4",
            "fallback": from_environment("CLOUDFLARE_BASE_URL"),
        },
        "timeout": {"type": "int", "default": 30},
        "zone_id": {"type": "str"},
        "account_id": {"type": "str"},
    },
    libraries={"requests": "requests", "netaddr": "netaddr", "dnspython": "dns.rdata"},
    connect=CloudflareClient,
)
