"""The options that Cloudflare modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_token:
    description:
      - An API token with DNS Write (DNS Read is enough for reading and check mode) and Zone Read.
      - Defaults to E(CLOUDFLARE_API_TOKEN), then to E(CLOUDFLARE_TOKEN). It takes precedence over O(account_api_key).
    type: str
  account_email:
    description: The email address that belongs to O(account_api_key). Defaults to E(CLOUDFLARE_EMAIL).
    type: str
  account_api_key:
    description: The global API key, for use without a token. Defaults to E(CLOUDFLARE_API_KEY).
    type: str
    aliases: [account_api_token]
  api_url:
    description: The URL of the API, with its version. E(CLOUDFLARE_BASE_URL) overrides the default.
    type: str
    default: https://api.cloudflare.com/client/v4
  timeout:
    description: How many seconds to wait for one response.
    type: int
    default: 30
  zone_id:
    description: The id of O(zone). It saves the look-up, and is required for tokens that cannot list zones.
    type: str
  account_id:
    description: The account to look for zones in, if the credential can access one zone name in several accounts.
    type: str
requirements:
  - dnspython >= 2.6
  - netaddr >= 1.0
  - requests >= 2.32
attributes:
  action_group:
    description: Takes defaults from C(group/cloudnet.failover.cloudflare) in C(module_defaults).
    support: full
    membership: [cloudnet.failover.cloudflare]
"""
