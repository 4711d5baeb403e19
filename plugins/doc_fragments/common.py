"""The options, attributes and return values that modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  ca_path:
    description:
      - A bundle of CA certificates to trust, for an API or proxy with a private CA. TLS is always verified.
      - Defaults to E(REQUESTS_CA_BUNDLE), E(CURL_CA_BUNDLE) or E(SSL_CERT_FILE), then to the public CAs.
    type: path
  wait_timeout:
    description:
      - How many seconds the task may spend on retries, rate limits and waiting for a state.
      - With V(0) it neither retries nor waits.
    type: int
    default: 600
attributes:
  check_mode:
    description: Can predict its result without changing anything.
    support: full
  idempotent:
    description: A second run with the same options changes nothing.
    support: full
"""

    READER = r"""
options: {}
attributes:
  diff_mode:
    description: Can show what it changes.
    support: N/A
    details: This module changes nothing.
"""

    WRITER = r"""
options:
  state:
    description: Whether the resources that the task names should exist. Other resources are not modified.
    type: str
    choices: [present, absent]
    default: present
  expect_plan:
    description:
      - The C(plan_id) of a reviewed run, usually one in check mode.
      - If the task would now change something else, it fails before it writes. With nothing to change, it succeeds.
    type: str
attributes:
  diff_mode:
    description: Can show what it changes.
    support: full
notes:
  - A list in the result is truncated at 200 items or 60 kB. C(cut) then gives its full length, and C(counts) the number
    of changes by action. C(plan_id) always covers every change.
"""

    RETURN = r"""
changes:
  description:
    - The changes that were applied, or in check mode would be.
    - Each item has C(action), C(resource), C(before) and C(after).
  returned: always
  type: list
  elements: dict
  sample: [{action: update, resource: www.example.com A, before: {value: 192.0.2.1}, after: {value: 192.0.2.2}}]
plan_id:
  description: A digest of the planned changes, for O(expect_plan).
  returned: always
  type: str
  sample: plan-5f2b1c9e7a3d4b6c8e01
remaining:
  description: The planned changes that were not applied.
  returned: after a failure of the plan
  type: list
  elements: dict
remaining_plan_id:
  description: The digest of RV(remaining), for O(expect_plan).
  returned: after a failure of the plan
  type: str
unconfirmed:
  description: The changes that were sent, but neither rejected nor confirmed.
  returned: if there are any
  type: list
  elements: dict
error:
  description: The HTTP C(status), the provider's error C(codes) and the C(resource) that the failure concerns.
  returned: after a failure for which any of them is known
  type: dict
  version_added: 2.0.0
  sample: {status: 403, codes: [forbidden], resource: 10.20.0.5/32 on app-2}
"""
