"""Plans and applies an interface's static external address."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from http import HTTPStatus

from .._core.errors import ApiError, ConflictError, TaskError
from .._core.parsing import check_not_exclusive_and_absent
from .._core.plan import Change, Json, Plan, Step
from .._core.reconciler import State
from .client import ComputeClient
from .instances import FIRST_INTERFACE, AccessConfig, Instance, Nic, get_instance
from .networks import parse_ipv4_address
from .rdns import UPDATE_ACTION, build_rdns_step
from .reconciler import ComputeReconciler, Permissions
from .reserved_addresses import ReservedAddress, find_holder, find_reserved_addresses, list_address_projects
from .resource_paths import RESOURCE_NAME, ResourcePath, parse_instance_path, parse_path


@dataclass(frozen=True)
class ExternalIpSpec:
    address: str
    present: bool
    exclusive: bool
    move: bool
    # The reverse DNS name to set once the address is attached.
    rdns: str | None = None


@dataclass(frozen=True)
class ExternalIpState:
    nic: Nic
    # These two are read only if the address is to be attached.
    reserved: Mapping[str, ReservedAddress] = field(default_factory=dict)
    holder: Nic | None = None

    def get_static_address(self, nic: Nic) -> str | None:
        return nic.external_address if nic.external_address in self.reserved else None


def plan_external_ip(spec: ExternalIpSpec, state: ExternalIpState) -> Plan:
    nic, address = state.nic, spec.address
    config = nic.access_config if nic.external_address == address else None
    if not spec.present:
        resources = {**nic.location, "address": None if config else nic.external_address}
        if not config:
            return Plan(resources)
        return Plan(resources, _build_detach_steps(nic, address), warnings=_list_detach_warnings(nic))
    steps, warnings = [], []
    if not config:
        _check_attachable(spec, state)
        config = AccessConfig("external-nat", address, state.reserved[address].tier)
        # The target is cleared first, which shortens the time in which the address has no holder.
        steps += _build_detach_steps(nic, state.get_static_address(nic))
        steps += _build_detach_steps(state.holder, address) if state.holder else []
        steps.append(_build_attach_step(nic, config))
        warnings += _list_detach_warnings(nic)
    if spec.rdns and nic.name != FIRST_INTERFACE:
        warnings.append(f"{address} loses its reverse DNS name {spec.rdns}: only {FIRST_INTERFACE} can have one.")
    else:
        steps += _build_rdns_steps(nic, config, spec.rdns)
    return Plan({**nic.location, "address": address}, steps, warnings=warnings)


def _check_attachable(spec: ExternalIpSpec, state: ExternalIpState) -> None:
    address, nic, resource = spec.address, state.nic, _format_resource(spec.address)
    if address not in state.reserved:
        raise _build_not_reserved_error(address, nic.instance.region)
    if user := state.reserved[address].other_user:
        message = f"{address} is used by {user}, which is not an instance; release it there first."
        raise TaskError(message, resource=resource)
    if state.holder:
        if not spec.move:
            raise TaskError(f"{address} is held by {state.holder}; set move to take it from there.", resource=resource)
        nic.check_accepts_writes(resource)
    if (own_address := state.get_static_address(nic)) and not spec.exclusive:
        message = f"{nic} has the static address {own_address}, and can have only one; set exclusive to detach it."
        raise TaskError(message, resource=resource)


def _build_not_reserved_error(address: str, region: str) -> TaskError:
    return TaskError(
        f"{address} is not a static external address in {region}; reserve it there, or correct the address.",
        resource=_format_resource(address),
    )


def _build_detach_steps(nic: Nic, static_address: str | None) -> list[Step]:
    if not nic.access_config:
        return []
    request = nic.build_request("POST", "deleteAccessConfig", accessConfig=nic.access_config.name)
    return [Step(request, [nic.build_remove_change(_format_resource(static_address))])]


def _list_detach_warnings(nic: Nic) -> list[str]:
    """An address that is detached without a new holder has nowhere to store its reverse DNS name."""
    if not (config := nic.access_config) or not config.rdns:
        return []
    return [
        f"Detaching {config.address} from {nic} deletes its reverse DNS name {config.rdns}; "
        "if you attach it again, set the name with gce_rdns."
    ]


def _build_attach_step(nic: Nic, config: AccessConfig) -> Step:
    body: Json = {"name": config.name, "type": "ONE_TO_ONE_NAT", "networkTier": config.tier}
    body |= {"natIP": config.address} if config.address else {}
    request = nic.build_request("POST", "addAccessConfig", body)
    return Step(request, [nic.build_add_change(_format_resource(config.address))])


def _build_rdns_steps(nic: Nic, config: AccessConfig, name: str | None) -> list[Step]:
    """The name is a separate, last write: Google verifies it, and a failed verification must not block a move."""
    return [replace(build_rdns_step(nic, config, name), sequence_key="")] if name and name != config.rdns else []


def _format_resource(static_address: str | None) -> str:
    return f"external address {static_address}" if static_address else "ephemeral external address"


class _AccessConfigReconciler(ComputeReconciler[State]):
    """After the API rejects the reverse DNS name, plans again without it."""

    _rdns_error: ApiError | None = None

    def write(self, step: Step) -> None:
        try:
            super().write(step)
        except ApiError as error:
            if step.request.path[-1] == UPDATE_ACTION:
                self._rdns_error = error
            # These calls have no fingerprint, so a lost race is indistinguishable from another bad request.
            elif error.status != HTTPStatus.BAD_REQUEST:
                raise
            raise ConflictError(str(error)).with_fields_of(error) from None


class ExternalIpReconciler(_AccessConfigReconciler[ExternalIpState]):
    def __init__(
        self,
        client: ComputeClient,
        *,
        instance: str,
        address: str,
        zone: str | None = None,
        interface: str | None = None,
        state: str = "present",
        exclusive: bool = False,
        move: bool = False,
        rdns: str | None = None,
    ) -> None:
        """`address` is an address, or the name or link of a reservation. `rdns` defaults to the holder's name."""
        check_not_exclusive_and_absent(state, exclusive, "omit exclusive")
        self.client = client
        self._instance_path = parse_instance_path(instance, zone, client.project)
        self._interface = interface
        self._reservation: ResourcePath | None = None
        if "/addresses/" in address or RESOURCE_NAME.fullmatch(address.strip().lower()):
            self._reservation = parse_path(address, "address", "region", None, self._instance_path.project)
        else:
            address = parse_ipv4_address(address)
        self._spec = ExternalIpSpec(
            address, state == "present", exclusive, move, rdns and rdns.lower().removesuffix(".")
        )
        self._is_attached = False

    def read_once(self) -> ExternalIpState:
        instance = get_instance(self.client, self._instance_path)
        self._instance_path = instance.path
        if self._reservation:
            self._spec = replace(self._spec, address=self._resolve_reservation(self._reservation, instance))
            self._reservation = None
        address = self._spec.address
        if self._interface is None:
            self._interface = next(
                (nic for nic in instance.nics if nic.external_address == address), instance.nics[0]
            ).name
        nic = instance.select_nic(self._interface)
        self._is_attached = nic.external_address == address
        if self._is_attached or not self._spec.present:
            return ExternalIpState(nic)
        addresses = {address, nic.external_address or address}
        reserved = find_reserved_addresses(self.client, addresses, list_address_projects(nic), instance.path.region)
        holder = find_holder(self.client, reserved[address]) if address in reserved else None
        if holder and holder.access_config and not self._spec.rdns:
            # Detaching deletes the name, so later plans cannot read it.
            self._spec = replace(self._spec, rdns=holder.access_config.rdns)
        return ExternalIpState(nic, reserved, holder)

    def _resolve_reservation(self, path: ResourcePath, instance: Instance) -> str:
        region = instance.path.region
        projects = [project for nic in instance.nics for project in list_address_projects(nic)]
        # A link has a location, and names its project.
        reserved = find_reserved_addresses(
            self.client, {path.name}, [path.project] if path.location else projects, region
        )
        if not reserved or path.location not in ("", region):
            raise _build_not_reserved_error(self._spec.address.strip(), region)
        return reserved[path.name].address

    def plan(self, state: ExternalIpState) -> Plan:
        if not self._rdns_error:
            return plan_external_ip(self._spec, state)
        plan = plan_external_ip(replace(self._spec, rdns=None), state)
        warning = (
            f"{self._spec.address} is attached, but its reverse DNS name {self._spec.rdns} is not set: "
            f"{self._rdns_error} Set it with gce_rdns."
        )
        return replace(plan, warnings=[warning])

    def write(self, step: Step) -> None:
        super().write(step)
        self._is_attached |= step.request.path[-1] == "addAccessConfig"

    def get_attach_permissions(self, state: ExternalIpState) -> Permissions:
        if not (reserved := state.reserved.get(self._spec.address)):
            return {}
        nic = state.nic
        actions = ["addAccessConfig", *(["deleteAccessConfig"] if nic.access_config else [])]
        return {
            nic.instance: [f"compute.instances.{action}" for action in actions],
            reserved.path: ["compute.addresses.use"],
            **({nic.subnetwork: ["compute.subnetworks.useExternalIp"]} if nic.subnetwork else {}),
        }

    def build_rollback(self, initial_state: ExternalIpState, changes: Sequence[Change]) -> list[ExternalIpRollback]:
        if self._is_attached or not self._spec.present:
            return []
        detached_locations = [change.before for change in changes]
        rollbacks = []
        for nic in (initial_state.holder, initial_state.nic):
            if nic and nic.access_config and nic.location in detached_locations:
                # An ephemeral address cannot be recovered, so the interface gets a new one.
                address = initial_state.get_static_address(nic)
                config = replace(nic.access_config, address=address, rdns=address and nic.access_config.rdns)
                rollbacks.append(ExternalIpRollback(self.client, nic, config))
        return rollbacks


@dataclass
class ExternalIpRollback(_AccessConfigReconciler[Nic]):
    """Restores an interface's access config."""

    client: ComputeClient
    nic: Nic
    config: AccessConfig

    def read_once(self) -> Nic:
        return get_instance(self.client, self.nic.instance).select_nic(self.nic.name)

    def plan(self, state: Nic) -> Plan:
        steps = [] if state.access_config else [_build_attach_step(state, self.config)]
        current = state.access_config or replace(self.config, rdns=None)
        if current.address == self.config.address and not self._rdns_error:
            steps += _build_rdns_steps(state, current, self.config.rdns)
        return Plan({}, steps)
