"""What the roles need from a cloud. Only its implementations know which cloud they are on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ....module_utils._agent.config import AddressConfig, GroupConfig
from ....module_utils._agent.member import MemberFacts
from ....module_utils._core.plan import Json
from ..group_spec import GroupSpec
from ..group_state import GroupFacts
from ..topology import FailoverAddress, Topology
from ..variables import RoleContext


@dataclass(frozen=True)
class CloudPlan:
    # The module arguments for the provider's task files.
    arguments: Json = field(default_factory=dict)
    # For the summary. Empty if the cloud is in the desired state.
    changes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class CloudProvider(ABC):
    # Appended to the error of a member whose driver fails.
    driver_error_remedy: str

    @abstractmethod
    def build_query(self, spec: GroupSpec) -> Json:
        """Validate the addresses, and return the arguments of the info module."""

    @abstractmethod
    def parse_topology(self, context: RoleContext, spec: GroupSpec, cloud: Json, facts: GroupFacts) -> Topology:
        """Parse the result of the info module."""

    @abstractmethod
    def check_setup(self, context: RoleContext, spec: GroupSpec, topology: Topology, facts: GroupFacts) -> list[str]:
        """Raise TaskError if the members cannot be set up safely. Return warnings."""

    @abstractmethod
    def check_files(self, host: str, facts: MemberFacts) -> None:
        """Raise TaskError if the run would overwrite or delete configuration that the role did not write."""

    @abstractmethod
    def select_owner(self, address: FailoverAddress, stored_owner: str | None, master: str) -> str | None:
        """Return the member that has the address without failover."""

    @abstractmethod
    def add_driver_config(
        self, context: RoleContext, topology: Topology, host: str, config: GroupConfig
    ) -> GroupConfig:
        """Return `config` with what the agent's driver needs."""

    @abstractmethod
    def is_retained(self, host: str, address: AddressConfig) -> bool:
        """Whether the host keeps the address on its loopback interface after a teardown."""

    @abstractmethod
    def plan_cloud(
        self, context: RoleContext, spec: GroupSpec, topology: Topology, facts: GroupFacts, masters: Mapping[str, str]
    ) -> CloudPlan:
        """Plan the writes of failover_ip. `masters` has the expected master of each address."""

    @abstractmethod
    def build_moves(self, topology: Topology, targets: Iterable[tuple[FailoverAddress, str]]) -> Json:
        """Return the module arguments that move each address to its target through the API."""
