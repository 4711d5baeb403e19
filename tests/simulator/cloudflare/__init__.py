"""Cloudflare's DNS API: zones, records and batches."""

from tests.simulator.cloudflare.api import ACCOUNT_ID, API_KEY, EMAIL, PROXY_ADDRESSES, TOKEN, Cloudflare
from tests.simulator.cloudflare.rules import ALTERNATE_BEHAVIOR

__all__ = ["ACCOUNT_ID", "ALTERNATE_BEHAVIOR", "API_KEY", "EMAIL", "PROXY_ADDRESSES", "TOKEN", "Cloudflare"]
