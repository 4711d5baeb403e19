"""Plans forwarding rules and their target instances."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from .._core.addresses import parse_network
from .._core.errors import TaskError
from .._core.plan import Change, Json, Plan, Request, Step
from .forwarding_rules import (
    MANAGED_DESCRIPTION,
    ForwardingRule,
    TargetInstance,
    build_target_path,
    parse_target_location,
)
from .instances import FIRST_INTERFACE, AssignmentSearch, Nic
from .reserved_addresses import ReservedAddress
from .resource_paths import ResourcePath
from .subnetworks import Subnetwork


@dataclass(frozen=True)
class ForwardingRuleSpec:
    addresses: Sequence[str]
    # Names the rule of the only address.
    name: str | None
    present: bool
    move: bool


@dataclass(frozen=True)
class AddressUsage:
    """What determines whether, and with which scheme, a rule can be created for an address."""

    subnetwork: Subnetwork | None = None
    reserved: Mapping[str, ReservedAddress] = field(default_factory=dict)
    search: AssignmentSearch = field(default_factory=AssignmentSearch)


@dataclass(frozen=True)
class ForwardingRuleState:
    nic: Nic
    standby_nics: Sequence[Nic]
    unreachable_standbys: Sequence[ResourcePath]
    # All rules of the region, and the target instances in the zones of the interfaces.
    rules: Sequence[ForwardingRule]
    targets: Sequence[TargetInstance]
    # Read only if there is a rule to create.
    usage: AddressUsage = field(default_factory=AddressUsage)

    @property
    def nics(self) -> list[Nic]:
        return [self.nic, *self.standby_nics]

    def list_targets(self, nic: Nic) -> list[TargetInstance]:
        """Return the target instances that deliver to `nic`, with the conventionally named one first."""
        targets = [
            target
            for target in self.targets
            if target.instance == nic.instance
            and (target.network_link == nic.network_link if target.network_link else nic.name == FIRST_INTERFACE)
        ]
        return sorted(targets, key=lambda target: target.path != build_target_path(nic))

    def find_target_nic(self, rule: ForwardingRule) -> Nic | None:
        return next((nic for nic in self.nics if rule.target in [item.path for item in self.list_targets(nic)]), None)

    def is_held_by_group(self, rule: ForwardingRule) -> bool:
        """Return whether the rule points at the task's instance or at one of its standby instances."""
        holder = self.describe_holder(rule)
        return bool(self.find_target_nic(rule)) or any(
            path.name == holder.get("instance") and path.location in ("", holder["zone"])
            for path in self.unreachable_standbys
        )

    def describe_holder(self, rule: ForwardingRule) -> Json:
        if nic := self.find_target_nic(rule):
            return nic.location
        if not rule.target:
            return {}
        return parse_target_location(rule.target) or {"target": rule.target.name, "zone": rule.target.location}


def find_rule(spec: ForwardingRuleSpec, state: ForwardingRuleState, address: str) -> ForwardingRule | None:
    rules = [
        rule
        for rule in state.rules
        if rule.address == address and rule.is_in_networks([state.nic]) and spec.name in (None, rule.path.name)
    ]
    if len(rules) > 1:
        names = f"{rules[0].path.name} and {rules[1].path.name}"
        raise _build_error(address, f"{address} has the forwarding rules {names}; set name to select one.")
    return rules[0] if rules else None


def plan_forwarding_rules(spec: ForwardingRuleSpec, state: ForwardingRuleState) -> Plan:
    results, first_steps, second_steps = (_plan_presence if spec.present else _plan_absence)(spec, state)
    warnings = [
        f"The zone of standby instance {path.name} did not answer, so its target instance is unchanged."
        for path in state.unreachable_standbys
    ]
    # The steps of a phase run concurrently, and a rule depends on its target instance.
    deferred_changes = [change for step in second_steps for change in step.changes] if first_steps else []
    return Plan({"rules": results}, first_steps or second_steps, deferred_changes, warnings=warnings)


def _plan_presence(spec: ForwardingRuleSpec, state: ForwardingRuleState) -> tuple[list[Json], list[Step], list[Step]]:
    nic = state.nic
    target_path = next((target.path for target in state.list_targets(nic)), build_target_path(nic))
    results, rule_steps = [], []
    for address in spec.addresses:
        rule, holder = find_rule(spec, state, address), nic.location
        if not rule:
            rule, step = _plan_creation(spec, state, address, target_path)
            rule_steps.append(step)
        elif not spec.move and state.is_held_by_group(rule):
            holder = state.describe_holder(rule)
        elif state.find_target_nic(rule) is not nic:
            _check_movable(spec, state, rule, address)
            request = Request("POST", (*rule.path.segments, "setTarget"), {"target": str(target_path)})
            rule_steps.append(_build_rule_step(request, rule, state.describe_holder(rule), holder))
        results.append(_describe_rule(rule, holder))
    own_steps, standby_steps = (
        [_build_target_creation_step(state, member) for member in members if not state.list_targets(member)]
        for members in ([nic], state.standby_nics)
    )
    # No rule depends on a standby's target instance, so a failure in a standby's zone must not prevent a move.
    return results, own_steps, rule_steps + standby_steps


def _plan_absence(spec: ForwardingRuleSpec, state: ForwardingRuleState) -> tuple[list[Json], list[Step], list[Step]]:
    rules = [rule for address in spec.addresses if (rule := find_rule(spec, state, address))]
    deleted = [rule for rule in rules if state.is_held_by_group(rule)]
    rule_steps = [
        _build_rule_step(Request("DELETE", rule.path.segments), rule, state.describe_holder(rule), None)
        for rule in deleted
    ]
    # Any remaining rule may need one of these target instances for its next takeover.
    are_targets_needed = any(rule.target and rule not in deleted for rule in state.rules)
    target_steps = [
        Step(
            Request("DELETE", target.path.segments),
            [nic.build_remove_change(_format_target(target.path))],
            sequence_key=str(target.path),
        )
        for nic in state.nics
        for target in state.list_targets(nic)
        if target.is_managed and not are_targets_needed
    ]
    results = [_describe_rule(rule, state.describe_holder(rule)) for rule in rules if rule not in deleted]
    return results, rule_steps, target_steps


def _check_movable(spec: ForwardingRuleSpec, state: ForwardingRuleState, rule: ForwardingRule, address: str) -> None:
    if not rule.target:
        message = (
            f"{address} belongs to forwarding rule {rule.path.name} of a load balancer or VPN; use another address."
        )
        raise _build_error(address, message)
    if not spec.move:
        holder = f"{state.describe_holder(rule).get('instance', rule.target.name)} ({rule.target.location})"
        raise _build_error(address, f"{address} is forwarded to {holder}; set move to take it from there.")


def _plan_creation(
    spec: ForwardingRuleSpec, state: ForwardingRuleState, address: str, target_path: ResourcePath
) -> tuple[ForwardingRule, Step]:
    nic = state.nic
    name = spec.name or f"cloudnet-{address.replace('.', '-')}"
    path = ResourcePath(nic.instance.project, "regions", nic.instance.region, "forwardingRules", name)
    if any(rule.path == path for rule in state.rules):
        message = f"Forwarding rule {name} exists for another address or network; set name to an unused name."
        raise _build_error(address, message)
    if other := find_rule(replace(spec, name=None), state, address):
        raise _build_error(address, f"{address} has the forwarding rule {other.path.name}; correct name, or omit it.")
    scheme_fields = _choose_scheme_fields(state, address)
    body = {
        "name": name,
        "description": MANAGED_DESCRIPTION,
        "IPAddress": address,
        "IPProtocol": "L3_DEFAULT",
        "allPorts": True,
        "target": str(target_path),
        **scheme_fields,
    }
    rule = ForwardingRule(path, address, "subnetwork" in scheme_fields, nic.network_link, target_path)
    return rule, _build_rule_step(Request("POST", path.collection_segments, body), rule, None, nic.location)


def _choose_scheme_fields(state: ForwardingRuleState, address: str) -> Json:
    """Return the fields of an internal or external rule. Raises TaskError if the address is not available."""
    cidr, subnetwork, reserved = parse_network(address), state.usage.subnetwork, state.usage.reserved.get(address)
    remedy = "first, which interrupts its traffic until the rule exists"
    if subnetwork and (range_names := [name for name, outer in subnetwork.ranges.items() if cidr in outer]):
        if range_names[0]:
            location = subnetwork.describe_range(range_names[0])
            raise _build_error(address, f"{address} lies in {location}; a forwarding rule needs the primary range.")
        for assignment in state.usage.search.assignments:
            if cidr in assignment.cidr:
                action = f"remove it with gce_alias_ip {remedy}" if assignment.is_alias else "use another address"
                raise _build_error(address, f"{address} is {assignment}; {action}.")
        # Like an alias, the address is then reachable from every region of the network.
        return {"loadBalancingScheme": "INTERNAL", "subnetwork": str(subnetwork.path), "allowGlobalAccess": True}
    if not reserved:
        raise _build_error(
            address,
            f"{address} is neither in the subnetwork of {state.nic} nor a static external address in "
            f"{state.nic.instance.region}; correct it, reserve it, or set interface.",
        )
    if reserved.instance:
        message = f"{address} is attached to {reserved.instance.name}; detach it with gce_external_ip {remedy}."
        raise _build_error(address, message)
    if reserved.other_user:
        raise _build_error(address, f"{address} is used by {reserved.other_user}; release it there first.")
    return {"loadBalancingScheme": "EXTERNAL", "networkTier": reserved.tier}


def _build_target_creation_step(state: ForwardingRuleState, nic: Nic) -> Step:
    path = build_target_path(nic)
    if any(target.path == path for target in state.targets):
        message = f"Target instance {path.name} in {path.location} does not deliver to {nic}; delete it."
        raise TaskError(message, resource=_format_target(path))
    body = {"name": path.name, "description": MANAGED_DESCRIPTION, "instance": str(nic.instance), "natPolicy": "NO_NAT"}
    body |= {"network": nic.network_link} if nic.name != FIRST_INTERFACE and nic.network_link else {}
    request = Request("POST", path.collection_segments, body)
    return Step(request, [nic.build_add_change(_format_target(path))], sequence_key=str(path))


def _build_rule_step(request: Request, rule: ForwardingRule, before: Json | None, after: Json | None) -> Step:
    change = Change(_format_address(rule.address), before, after, scope=str(rule.path))
    return Step(request, [change], sequence_key=str(rule.path))


def _describe_rule(rule: ForwardingRule, holder: Json) -> Json:
    scheme = "internal" if rule.is_internal else "external"
    holder_fields = {key: holder.get(key) for key in ("instance", "zone", "interface")}
    return {"address": rule.address, "name": rule.path.name, "scheme": scheme, **holder_fields}


def _build_error(address: str, message: str) -> TaskError:
    return TaskError(message, resource=_format_address(address))


def _format_address(address: str | None) -> str:
    return f"forwarded address {address}"


def _format_target(path: ResourcePath) -> str:
    return f"target instance {path.name}"
