"""The paths of Linode's API, as tuples of segments."""

from __future__ import annotations

DOMAINS = ("v4", "domains")
REGIONS = ("v4", "regions")
INSTANCES = ("v4", "linode", "instances")
IPS = ("v4", "networking", "ips")
ASSIGN = (*IPS, "assign")
RANGES = ("v4", "networking", "ipv6", "ranges")
RESERVED = ("v4", "networking", "reserved", "ips")
# v4 has rejected this operation with HTTP 405. v4beta has every operation of v4, so it works in both cases.
SHARE = ("v4beta", "networking", "ips", "share")
