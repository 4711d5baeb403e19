"""The options that the Google Cloud modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  project:
    description:
      - The project's id. A link to a resource overrides it.
      - Defaults to E(GCP_PROJECT), then to the project of the key or of the VM.
    type: str
  auth_kind:
    description:
      - The kind of credential. Defaults to E(GCP_AUTH_KIND).
      - If omitted, it follows from the one credential that is set. With none, it is V(application).
      - V(application) is application default credentials, which include workload identity federation.
        V(machineaccount) is the service account of the VM on which the task runs.
    type: str
    choices: [accesstoken, application, machineaccount, serviceaccount]
  service_account_file:
    description: The path of a service account's JSON key. Defaults to E(GCP_SERVICE_ACCOUNT_FILE).
    type: path
  service_account_contents:
    description: A service account's JSON key, as text or a mapping. Defaults to E(GCP_SERVICE_ACCOUNT_CONTENTS).
    type: str
  access_token:
    description: An OAuth 2.0 access token, which cannot be renewed. Defaults to E(GCP_ACCESS_TOKEN).
    type: str
  api_url:
    description: The URL of the Compute Engine API, including C(/compute/v1). E(GCE_API_URL) overrides the default.
    type: str
    default: https://compute.googleapis.com/compute/v1
  dns_api_url:
    description: The URL of the Cloud DNS API, including C(/dns/v1). E(GCE_DNS_API_URL) overrides the default.
    type: str
    default: https://dns.googleapis.com/dns/v1
    version_added: 2.0.0
requirements:
  - google-auth
  - netaddr
  - requests
attributes:
  action_group:
    description: Use C(group/cloudnet.failover.gce) in C(module_defaults) to set defaults for this module.
    support: full
    membership:
      - cloudnet.failover.gce
"""

    INSTANCE = r"""
options:
  instance:
    description: The instance's name, or its link, which also gives the project and the zone.
    type: str
    required: true
  zone:
    description: The instance's zone. If omitted, the instance is searched for in all zones, which is slower.
    type: str
"""

    MANAGED_ZONE = r"""
options:
  managed_zone:
    description:
      - The name, id or resource path of the managed zone, such as V(example-com). O(zone) is then optional.
      - With it, the account needs no permission to list the project's zones.
    type: str
  visibility:
    description:
      - Use only zones of this visibility.
      - If several zones have the same DNS name, the task fails unless this or O(managed_zone) selects one.
    type: str
    choices: [public, private]
requirements:
  - dnspython
"""
