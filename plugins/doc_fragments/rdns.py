"""The options that the reverse DNS modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  address:
    description: The addresses to name. Give this or O(entries).
    type: list
    elements: str
    aliases: [addresses]
  rdns:
    description:
      - The name, and the default for O(entries).
      - With O(state=absent), only addresses that have this name now are reset.
    type: str
  entries:
    description: Addresses with different names.
    type: list
    elements: dict
    suboptions:
      address:
        description: One address or several.
        type: list
        elements: str
        required: true
      rdns:
        description: Their name.
        type: str
requirements:
  - dnspython
"""
