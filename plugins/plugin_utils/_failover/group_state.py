"""The current state of a group, as its members report it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ...module_utils._agent.config import GroupConfig
from ...module_utils._agent.member import MemberFacts
from ...module_utils._agent.status import AgentStatus, GroupStatus, parse_status
from .._action.member_connection import Response


@dataclass(frozen=True)
class GroupState:
    statuses: dict[str, AgentStatus]
    # Why each of the other members gave no status.
    errors: dict[str, str]

    @classmethod
    def from_responses(cls, responses: Mapping[str, Response]) -> GroupState:
        return cls(
            {host: parse_status(response.value) for host, response in responses.items() if not response.error},
            {host: response.error for host, response in responses.items() if response.error},
        )

    @property
    def addresses(self) -> list[str]:
        groups = (group for status in self.statuses.values() for group in status.groups)
        return list(dict.fromkeys(address for group in groups for address in group.addresses))

    def get_statuses(self, address: str) -> dict[str, GroupStatus]:
        """A member that does not run the address is in the fault state."""
        return {
            host: status.get_group(address)
            or GroupStatus("", (address,), "fault", status.agent_error or f"not set up for {address}")
            for host, status in self.statuses.items()
        }

    def list_masters(self, address: str) -> list[str]:
        return [host for host, status in self.get_statuses(address).items() if status.state == "master"]

    def list_candidates(self, address: str) -> list[str]:
        """Return the healthy masters, then the standbys."""
        statuses = self.get_statuses(address)
        masters = [host for host in self.list_masters(address) if not statuses[host].health_check_error]
        return masters + [host for host, status in statuses.items() if status.state == "standby"]

    def is_served(self, address: str) -> bool:
        return any(status.state == "master" and status.can_serve for status in self.get_statuses(address).values())

    def describe_members(self, address: str) -> dict[str, str]:
        """Return each member's state, with the reason unless it is a healthy master or a standby."""
        descriptions = {
            host: f"{status.state} ({status.reason})"
            if status.state == "fault" or (status.state == "master" and status.health_check_error)
            else status.state
            for host, status in self.get_statuses(address).items()
        }
        return descriptions | dict.fromkeys(self.errors, "unreachable")


@dataclass(frozen=True)
class GroupFacts:
    members: dict[str, MemberFacts]
    # With the reason.
    unreachable: dict[str, str]

    @property
    def state(self) -> GroupState:
        return GroupState({host: facts.status for host, facts in self.members.items()}, self.unreachable)

    @property
    def stored_groups(self) -> list[GroupConfig]:
        return [group for facts in self.members.values() for group in facts.groups]

    def get_configs(self, address: str) -> dict[str, GroupConfig]:
        return {host: config for host, facts in self.members.items() if (config := facts.get_group(address))}

    def find_stored_owner(self, address: str) -> str | None:
        entries = (entry for group in self.stored_groups for entry in group.addresses)
        return next((entry.owner for entry in entries if entry.address == address), None)

    def is_in_maintenance(self, host: str) -> bool:
        groups = self.members[host].status.groups if host in self.members else ()
        return bool(groups) and all(group.maintenance for group in groups)

    def is_joined(self, host: str, address: str) -> bool:
        status = self.members[host].status.get_group(address)
        return bool(status and status.joined)


def format_roster(descriptions: Mapping[str, Mapping[str, str]]) -> list[str]:
    """Format members' states, by address, as `192.0.2.1, 192.0.2.2: master web-1; standby web-2, web-3`."""
    rosters = {}
    for address, states in descriptions.items():
        hosts_by_state = _group_keys(sorted(states.items(), key=lambda item: _get_state_order(item[1])))
        rosters[address] = "; ".join(f"{state} {', '.join(hosts)}" for state, hosts in hosts_by_state.items())
    return [f"{', '.join(addresses)}: {roster}" for roster, addresses in _group_keys(rosters.items()).items()]


def _get_state_order(description: str) -> int:
    return 0 if description.startswith("master") else 1 if description == "standby" else 2


def _group_keys(items: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    keys_by_value = defaultdict(list)
    for key, value in items:
        keys_by_value[value].append(key)
    return keys_by_value
