#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_install_member
short_description: Install, update or remove failover on a member (private to the roles)
version_added: 2.0.0
description:
  - Validates and writes the agent and the configuration of keepalived, FRR, systemd and the host firewall, then reloads
    the services whose files changed.
  - This module is private to the collection's roles and can change in any release.
author: cloudnet.failover maintainers (!UNKNOWN)
options:
  spec:
    description: The groups to write and to remove, as JSON.
    type: str
    required: true
  agent_digest:
    description: The digest of the desired agent.
    type: str
    required: true
  agent_archive:
    description: The agent as a ZIP file in Base64. Required if the installed agent has another digest.
    type: str
attributes:
  check_mode:
    description: Can predict its result without changing anything.
    support: full
  diff_mode:
    description: Lists the changes, and shows the modified lines of each updated file without secrets.
    support: full
"""

EXAMPLES = r"""
- name: Remove a group
  cloudnet.failover.internal_install_member:
    spec: '{"groups": [], "removed_groups": ["192-0-2-50"], "retained_addresses": []}'
    agent_digest: 0123456789abcdef
  become: true
"""

RETURN = r"""
changes:
  description: One line for each change.
  type: list
  elements: str
  returned: success
"""

import base64

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._agent.errors import AgentError
from ..module_utils._agent.install.installer import install_member
from ..module_utils._agent.member import MemberSpec

OPTIONS = {
    # One string, because no_log on a dictionary would mask each of its values throughout the result.
    "spec": {"type": "str", "required": True, "no_log": True},
    "agent_digest": {"type": "str", "required": True},
    # It is no secret, but too large for the system log and the task's result.
    "agent_archive": {"type": "str", "no_log": True},
}


def main() -> None:
    module = AnsibleModule(OPTIONS, supports_check_mode=True)
    archive = module.params["agent_archive"] and base64.b64decode(module.params["agent_archive"])
    try:
        spec = MemberSpec.from_json(module.params["spec"])
        result = install_member(spec, module.params["agent_digest"], archive, check_mode=module.check_mode)
    except (AgentError, OSError) as error:
        module.fail_json(msg=str(error))
    diff = {"diff": {"prepared": result.diff}} if module._diff and result.diff else {}
    module.exit_json(changed=bool(result.changes), changes=result.changes, **diff)


if __name__ == "__main__":
    main()
