"""A group of members on one cloud, and the invariants that can be observed from outside."""

import random
from functools import cache

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.config import (
    AddressConfig,
    CheckConfig,
    GceConfig,
    GroupConfig,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.drivers.registry import get_traits
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.election_state import (
    ElectionConfig,
    ElectionState,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.summary import describe_state
from tests.unit.agent.simulation.gce import ComputeApi
from tests.unit.agent.simulation.linode import RouteServer
from tests.unit.agent.simulation.member import Member
from tests.unit.agent.simulation.scheduler import InvariantError, Scheduler

CLOUDS = ("linode", "linode", "interface", "forwarding_rule")
# Seconds from the last fault until an eligible member serves. docs/reference/agent.md states these bounds.
LIVENESS_BOUNDS = {"linode": 20, "interface": 30, "forwarding_rule": 30}
# The addition for each member whose takeover fails: its attempt, and the back-off of the others.
FAILED_TAKEOVER_BOUND = 40


@cache
def build_config(cloud, index, sticky, has_port_check, has_promote_command):
    group = GroupConfig(
        name="group",
        addresses=(AddressConfig("192.0.2.50", "192.0.2.50/32"),),
        members={},
        vrid=1,
        marker="127.112.0.1",
        interface="eth0",
        own_address=f"192.0.2.{index + 1}",
        priority=220 - 5 * index,
        sticky=sticky,
        check=CheckConfig(port=80) if has_port_check else CheckConfig(command=("check",)),
        promote_command=("promote",) if has_promote_command else (),
        gce=None if cloud == "linode" else GceConfig("project", "zone", "instance", method=cloud),
    )
    return ElectionConfig.from_group(group, get_traits(group))


class Cluster:
    def __init__(self, seed, trace=None):
        self.random, self.scheduler, self.trace = random.Random(seed), Scheduler(), trace
        self.cloud_name = self.random.choice(CLOUDS)
        self.is_linode = self.cloud_name == "linode"
        self.cloud = RouteServer(self) if self.is_linode else ComputeApi(self, self.cloud_name == "forwarding_rule")
        self.is_sticky, self.has_promote_command = self.random.random() < 0.8, self.random.random() < 0.2
        options = self.is_sticky, self.random.random() < 0.5, self.has_promote_command
        indexes = range(self.random.choice((2, 2, 2, 3, 3, 4, 5)))
        self.members = [Member(self, index, build_config(self.cloud_name, index, *options)) for index in indexes]
        # Pairs of sender and receiver between which only VRRP is lost.
        self.blocked_links = set()
        self.failing_members = set()
        # While set: the invariant, and the members that may have the traffic.
        self.guard = None
        self.log(f"{self.cloud_name}, {len(indexes)} members; sticky, port check, promote command: {options}")
        self._start_converged(self.random.choice(self.members) if self.is_sticky else self.members[0])

    def _start_converged(self, master):
        for member in self.members:
            member.peers = [peer for peer in self.members if peer is not member]
            member.driver = self.cloud.create_driver(member)
        self.cloud.assign(master)
        master.keepalived.is_master = True
        for member in (master, *master.peers):
            state = ElectionState(joined=True, check_error=None, driver_error=None)
            if member is master:
                state.phase, state.vrrp_master, state.serving, state.acquired_at = "active", True, True, 1.0
            member.start_agent(state)
        self.scheduler.run_for(0.5 + self.random.random())

    def log(self, message):
        if self.trace is not None:
            self.trace.append(f"{self.scheduler.now - 1000:8.3f} {message}")

    def can_send_advert(self, sender, receiver):
        return sender.is_connected and receiver.is_connected and (sender, receiver) not in self.blocked_links

    def update_network(self, member=None):
        if member:
            member.driver.update_link()
        for each in self.members:
            if each.keepalived.is_master:
                each.keepalived.schedule_advert()

    def check_target(self):
        self.log(f"the traffic goes to {self.cloud.target}")
        if self.guard and self.cloud.target not in self.guard[1]:
            raise InvariantError(self.guard[0], f"The traffic goes to {self.cloud.target}, not to {self.guard[1]}.")

    def wait_for_convergence(self):
        """Assert invariants 1, 3 and 6 to 8 once the faults have ended. Return the master, if there must be one."""
        if not any(member.is_eligible for member in self.members):
            return None
        bound = LIVENESS_BOUNDS[self.cloud_name] + FAILED_TAKEOVER_BOUND * len(self.failing_members)
        deadline, stable_step_count = self.scheduler.now + bound, 0
        # In a VRRP partition, two masters can take turns.
        while stable_step_count < (1 if self.blocked_links else 4):
            self.scheduler.run_for(1.0)
            stable_step_count = 0 if (error := self._find_violation()) else stable_step_count + 1
            if error and self.scheduler.now > deadline:
                raise InvariantError(error[0], f"{error[1]} {bound} s after the last fault.")
        return self.cloud.target

    def _find_violation(self):
        target = self.cloud.target
        if not (target and target.is_connected):
            is_blocked = any(member.keepalived.is_master and member.is_connected for member in self.failing_members)
            return 3 if is_blocked else 1, f"The traffic goes to {target}, which is not connected,"
        if self.blocked_links:
            return None
        connected = [member for member in self.members if member.is_connected]
        if not target.is_healthy and any(member.is_healthy and member.is_eligible for member in connected):
            return 1, f"The unhealthy {target} has the traffic"
        if [member for member in connected if member.is_agent_running and member.state.serving] != [target]:
            return 6, f"{target} is not the only member that reports serving"
        for member in connected:
            state = describe_state(member.state)[0]
            could_take_over = member.is_healthy and member.keepalived.is_running and not member.is_in_maintenance
            if (state == "master") != (member is target) or (state == "standby" and not could_take_over):
                return 7, f"{member} reports {state}"
        return None
