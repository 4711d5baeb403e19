#!/usr/bin/python
# Copyright: Contributors to cloudnet.failover
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: internal_inspect_member
short_description: Inspect a failover member (private to the roles)
version_added: 2.0.0
description:
  - Reads a host's addresses, failover groups, agent status, managed files, services and firewall rules.
  - This module is private to the collection's roles and can change in any release.
author: cloudnet.failover maintainers (!UNKNOWN)
attributes:
  check_mode:
    description: Can predict its result without changing anything.
    support: full
"""

EXAMPLES = r"""
- name: Inspect this host
  cloudnet.failover.internal_inspect_member:
  become: true
"""

RETURN = r"""
member:
  description: The member's facts. They contain no secret.
  type: dict
  returned: success
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._agent.errors import AgentError
from ..module_utils._agent.install.inspection import inspect_member


def main() -> None:
    module = AnsibleModule({}, supports_check_mode=True)
    try:
        module.exit_json(member=inspect_member().facts.to_dict())
    except (AgentError, OSError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
