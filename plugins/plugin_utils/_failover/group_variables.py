"""Parses the variables of failover_ip and failover_host."""

from __future__ import annotations

import re
from dataclasses import asdict, replace
from typing import cast, get_args

from ...module_utils._agent.config import MAX_MEMBERS, CheckConfig, Provider
from ...module_utils._core.errors import TaskError
from .._action.credentials import NO_CREDENTIALS
from .agent_client import parse_timeouts
from .group_spec import GceMethod, GroupSpec, Instance, MemberSettings
from .providers.registry import PROVIDERS
from .run_directory import RunDirectory
from .serialization import decode
from .variable_names import check_variable_names
from .variables import RoleContext, Variables

SETTINGS_TOPIC = "settings"


def parse_group(context: RoleContext, role: str) -> GroupSpec:
    """Runs for each host, because a member's settings can depend on its own variables."""
    check_variable_names(context, role)
    spec = parse_group_spec(context, role)
    parse_timeouts(context, "failover_host")
    content = {"scope": _get_scope(spec), "settings": asdict(_parse_member_settings(context))}
    spec.directory.write(str(context.get_text("inventory_hostname")), SETTINGS_TOPIC, content)
    return spec


def parse_group_spec(context: RoleContext, role: str) -> GroupSpec:
    provider, members = context.get_choice(f"{role}_provider", *PROVIDERS), context.get_hosts(f"{role}_hosts")
    retired = [host for host in context.get_list("failover_host_retired") if host not in members]
    is_failover_ip, state_variable = role == "failover_ip", f"{role}_state"
    gce_method = cast(GceMethod, context.get_choice("failover_ip_gce_method", *get_args(GceMethod)))
    spec = GroupSpec(
        role=role,
        provider=cast(Provider, provider),
        addresses=context.get_addresses(f"{role}_address"),
        members=members,
        retired=retired,
        instances={host: _parse_instance(context, host) for host in (*members, *retired)},
        is_present=not context.get_raw(state_variable)
        or context.get_choice(state_variable, "present", "absent") == "present",
        configure_hosts=context.get_bool(f"{role}_configure_hosts", default=True),
        has_dns=is_failover_ip and bool(context.get_text("failover_ip_name") or context.get_bool("failover_ip_rdns")),
        sync_group=_parse_sync_group(context),
        gce_method=gce_method if is_failover_ip or gce_method != "interface" else None,
        check_mode=context.check_mode,
        directory=RunDirectory.create(context),
        environment=NO_CREDENTIALS,
    )
    if not spec.addresses:
        raise TaskError(f"{role}_address is not set; give the address that should fail over.")
    if spec.is_present and not 2 <= len(members) <= MAX_MEMBERS:
        raise TaskError(f"{role}_hosts names {len(members)} hosts; failover needs 2 to {MAX_MEMBERS}.")
    return replace(spec, query=PROVIDERS[provider].build_query(spec))


def load_member_settings(context: RoleContext, spec: GroupSpec) -> dict[str, MemberSettings]:
    """Return the settings of the members that this run may change."""
    contents = {
        host: spec.directory.read(host, SETTINGS_TOPIC)
        for host in spec.directory.list_participants(context, SETTINGS_TOPIC)
    }
    for content in contents.values():
        for name, value in _get_scope(spec).items():
            if content["scope"][name] != value:
                raise TaskError(f"The play's hosts differ in {name}; run one play for each set of members.")
    return {host: decode(MemberSettings, contents[host]["settings"]) for host in spec.members if host in contents}


def _get_scope(spec: GroupSpec) -> dict[str, object]:
    """The variables that must be equal on all hosts, because the plan is made once."""
    return {f"{spec.role}_address": sorted(spec.addresses), "failover_host_sync_group": spec.sync_group}


def _parse_instance(context: RoleContext, host: str) -> Instance:
    # A retired member may have left the inventory.
    variables = context.get_host_variables(host) if host in context.groups["all"] else Variables(lambda _name: None)
    return Instance(variables.get_text("failover_host_instance") or host, variables.get_text("failover_host_gce_zone"))


def _parse_sync_group(variables: Variables) -> str | None:
    name = variables.get_text("failover_host_sync_group")
    if name and not re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII):
        raise TaskError(
            f"failover_host_sync_group is {name}; use up to 64 letters, digits, dots, hyphens or underscores."
        )
    return name and name.lower()


def _parse_member_settings(variables: Variables) -> MemberSettings:
    metrics_file = variables.get_text("failover_host_metrics_file")
    if metrics_file and not (metrics_file.isprintable() and re.fullmatch(r"/.*[^/]\.prom", metrics_file)):
        raise TaskError(
            f"failover_host_metrics_file is {metrics_file}; give an absolute path that ends in .prom, "
            "in node_exporter's textfile directory."
        )
    has_interval = variables.get_raw("failover_host_check_interval") is not None
    return MemberSettings(
        sticky=variables.get_bool("failover_host_sticky"),
        fail_open=variables.get_bool("failover_host_fail_open"),
        advert_interval=round(variables.get_float("failover_host_advert_interval", 0.05, 10), 2),
        hold_time=variables.get_int("failover_host_bgp_hold_time", 3, 180),
        check=CheckConfig(
            port=variables.get_optional_int("failover_host_check_port", 1, 65535),
            url=variables.get_url("failover_host_check_url"),
            command=tuple(variables.get_command("failover_host_check_command")),
            timeout=variables.get_float("failover_host_check_timeout", 0.1, 60),
            interval=variables.get_float("failover_host_check_interval", 0.1, 300) if has_interval else None,
            fall=variables.get_int("failover_host_check_fall", 1, 100),
            rise=variables.get_int("failover_host_check_rise", 1, 100),
        ),
        notify_command=tuple(variables.get_command("failover_host_notify_command")),
        promote_command=tuple(variables.get_command("failover_host_promote_command")),
        promote_timeout=variables.get_float("failover_host_promote_timeout", 0.1, 3600),
        webhook_url=variables.get_url("failover_host_webhook_url", allow_password=True),
        metrics_file=metrics_file,
        manage_firewall=variables.get_bool("failover_host_manage_firewall"),
    )
