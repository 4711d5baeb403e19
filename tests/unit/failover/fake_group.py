"""Runs the roles' decisions with the real info modules, and with members that exist only as facts."""

import json
import uuid
from dataclasses import replace

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.install.plan import plan_install
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.install.templates import compute_checksum
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.member import MemberFacts, MemberSpec
from ansible_collections.cloudnet.failover.plugins.module_utils._agent.status import (
    AGENT_VERSION,
    AgentStatus,
    GroupStatus,
)
from ansible_collections.cloudnet.failover.plugins.plugin_utils._action.member_connection import CommandResult, Response
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.group_plan import INSTALL_TOPIC, plan_group
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.group_variables import parse_group
from ansible_collections.cloudnet.failover.plugins.plugin_utils._failover.variables import RoleContext, Variables
from tests.support.module_runner import run_module_ok

ADDRESS = "192.0.2.50"
GROUPS = {"web": ["web-1", "web-2"], "app": ["app-1", "app-2"], "all": ["web-1", "web-2", "web-3", "app-1", "app-2"]}
MASTER = {"state": "master", "vrrp_master": True, "serving": True}
STANDBY = {"state": "standby", "vrrp_master": False, "serving": False}
UNHEALTHY = STANDBY | {"state": "fault", "reason": "port 80 fails", "health_check_error": "port 80 fails"}


class FakeConnection:
    def __init__(self, group, host):
        self._group, self.host = group, host

    def run_command(self, _executable, command, *arguments):
        facts = self._group.members[self.host]
        self._group.commands.append((self.host, command, *arguments))
        return CommandResult(0, json.dumps((facts if command == "inspect" else facts.status).to_dict()), "")


class FakeGroup:
    """Also serves as the MemberPool."""

    def __init__(self, clouds):
        self.clouds = clouds
        # So that no host name is ever resolved.
        self.host_variables = {name: {"ansible_host": "127.0.0.1"} for name in GROUPS["all"]}
        self.batch, self.unreachable, self.commands = list(GROUPS["all"]), [], []
        self.variables = {"provider": "linode", "hosts": "web", "address": ADDRESS}
        clouds.linode.add_linode("web-3")
        addresses = {linode.label: linode.slaac for linode in clouds.linode.instances.values()}
        addresses |= {"app-1": "10.128.0.11", "app-2": "10.128.0.12"}
        self.members = {name: MemberFacts(interfaces={"eth0": [address]}) for name, address in addresses.items()}

    def use_gce(self, address):
        self.variables = {"provider": "gce", "hosts": "app", "address": address}

    def run(self, hosts, operation, _timeout, _is_sufficient=None):
        unreachable = Response(error="no route", is_unreachable=True)
        return {
            host: unreachable if host in self.unreachable else Response(operation(FakeConnection(self, host)))
            for host in hosts
        }

    def create_context(self, role, variables, host="localhost", task_id=""):
        """A variable of `role` may be given without its prefix."""
        variables = {
            name if name.startswith("failover_") else f"{role}_{name}": item for name, item in variables.items()
        }
        variables |= self.host_variables.get(host, {}) | {"inventory_hostname": host}
        return RoleContext(
            variables.get,
            list(variables),
            GROUPS,
            lambda name: Variables(self.host_variables[name].get),
            self.batch,
            task_id=task_id,
        )

    def read_cloud(self, spec):
        if spec.provider == "linode":
            return run_module_ok(self.clouds.linode, "linode_ip_info", spec.query)
        query = dict(spec.query)
        query |= dict.fromkeys(("aliases", "external_addresses", "forwarded_addresses"), query.pop("addresses"))
        return run_module_ok(self.clouds.gce, "gce_alias_ip_info", query)

    def plan(self, role="failover_ip", skipping_hosts=(), dns=None, **variables):
        task_id = uuid.uuid4().hex
        hosts = [host for host in self.batch if host not in skipping_hosts]
        contexts = [self.create_context(role, self.variables | variables, host, task_id) for host in hosts]
        self.spec, *_others = [parse_group(context, role) for context in contexts]
        return plan_group(contexts[0], self, self.spec, self.read_cloud(self.spec), dns)

    def get_member_spec(self, host):
        """Return what the last plan would install on the host."""
        return MemberSpec.from_json(self.spec.directory.read(host, INSTALL_TOPIC)["spec"])

    def set_up(self, **variables):
        """Plan, and give the members and the shares the state that the run would leave."""
        plan = self.plan(**variables)
        for host in plan.installations:
            facts, digest = self.members[host], self.spec.directory.read(host, INSTALL_TOPIC)["agent_digest"]
            install = plan_install(self.get_member_spec(host), facts, digest)
            checksums = {
                path: value for path, value in facts.checksums.items() if path not in map(str, install.removed_files)
            }
            checksums |= {str(path): compute_checksum(text) for path, text in install.written_files.items()}
            statuses = [
                facts.status.get_group(config.address_list[0])
                or _create_status(config, is_master=plan.election.masters[config.address_list[0]] == host)
                for config in install.groups
            ]
            statuses = [
                replace(item, addresses=config.address_list)
                for item, config in zip(statuses, install.groups, strict=True)
            ]
            self.members[host] = replace(
                facts,
                groups=tuple(config.redact() for config in install.groups),
                checksums=checksums,
                agent_digest=digest,
                is_loaded=True,
                installed_packages=["keepalived", "frr"],
                status=AgentStatus(AGENT_VERSION, tuple(statuses)),
            )
        if (arguments := plan.cloud.arguments).get("new_shares"):
            run_module_ok(
                self.clouds.linode, "ip_share", {"linode": arguments["linodes"], "ips": arguments["prefixes"]}
            )
        return plan

    def update_facts(self, host, **fields):
        self.members[host] = replace(self.members[host], **fields)

    def update_status(self, host, **fields):
        status = self.members[host].status
        self.update_facts(host, status=replace(status, groups=tuple(replace(item, **fields) for item in status.groups)))

    def get_config(self, host, address=ADDRESS):
        return self.members[host].get_group(address)


def _create_status(config, *, is_master):
    fields = {"reason": "healthy", "members": tuple(config.members), "joined": True, "converged": True}
    return GroupStatus(config.name, config.address_list, **fields, **(MASTER if is_master else STANDBY))
