"""The options that Linode modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_token:
    description:
      - A personal access token with the IPs and Linodes scopes, or the Domains scope for the DNS modules. Read-only
        access is enough for check mode and for the info modules.
      - Defaults to E(LINODE_API_TOKEN), then E(LINODE_TOKEN).
    type: str
  api_url:
    description:
      - The API's base URL. The module adds the version.
      - E(LINODE_API_URL) replaces the default.
    type: str
    default: https://api.linode.com
  lock_dir:
    description:
      - The directory of the lock files that serialize concurrent tasks.
      - Defaults to E(CLOUDNET_FAILOVER_LOCK_DIR), then to a private directory in the temporary directory.
    type: path
requirements:
  - requests
  - netaddr
attributes:
  action_group:
    description: Takes defaults from C(group/cloudnet.failover.linode) in C(module_defaults).
    support: full
    membership: [cloudnet.failover.linode]
notes:
  - An option for Linode addresses takes at most 10,000 items, and one for Linodes at most 500.
"""
