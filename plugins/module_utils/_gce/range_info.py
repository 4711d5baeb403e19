"""The read function of gce_secondary_range_info."""

from __future__ import annotations

from .._core.addresses import parse_network
from .._core.errors import TaskError
from .._core.plan import Json
from .client import ComputeClient
from .list_options import parse_strings
from .networks import is_overlapping
from .resource_paths import parse_location, parse_project, parse_resource_name, parse_subnetwork_path, split_link
from .subnetworks import WITH_UTILIZATION, Subnetwork, get_subnetwork, list_subnetworks


def read_range_info(client: ComputeClient, params: Json) -> Json:
    names = {parse_resource_name("range name", name) for name in parse_strings("name", params["name"])}
    cidr_filters = [parse_network(cidr) for cidr in parse_strings("cidr", params["cidr"])]
    if params["subnetwork"] is not None:
        path = parse_subnetwork_path(params["subnetwork"], params["region"], client.project)
        subnetworks_by_prefix = {"": get_subnetwork(client, path, **WITH_UTILIZATION)}
    else:
        subnetworks_by_prefix = {
            f"{subnetwork.path.location}/{subnetwork.path.name}/": subnetwork
            for subnetwork in _list_network_subnetworks(client, params["network"], params["region"])
        }
    return {
        "ranges": {
            prefix + name: _describe_range(subnetwork, name)
            for prefix, subnetwork in subnetworks_by_prefix.items()
            for name, cidr in subnetwork.secondary_ranges.items()
            if params["name"] is None or name in names
            if params["cidr"] is None or any(is_overlapping(cidr, cidr_filter) for cidr_filter in cidr_filters)
        }
    }


def _list_network_subnetworks(client: ComputeClient, network: str, region: str | None) -> list[Subnetwork]:
    project = client.project
    if "projects/" in network and (segments := split_link(network.strip()))[2:-1] == ("global", "networks"):
        project, network = segments[1], segments[-1]
    project, name = parse_project(project), parse_resource_name("network name", network)
    region = region and parse_location("region", region)
    unreachable: set[str] = set()
    listed = list_subnetworks(client, project, unreachable, **WITH_UTILIZATION)
    subnetworks = [subnetwork for subnetwork in listed if subnetwork.network_link.endswith(f"/{name}")]
    if unreachable_regions := sorted(unreachable & {region} if region else unreachable):
        raise TaskError(
            f"Region {unreachable_regions[0]} did not answer, so its ranges are not known; try again later."
        )
    if not subnetworks:
        # Distinguishes a mistyped network from an empty one.
        client.get("projects", project, "global", "networks", name)
    return [subnetwork for subnetwork in subnetworks if not region or subnetwork.path.location == region]


def _describe_range(subnetwork: Subnetwork, name: str) -> Json:
    allocated, free = subnetwork.utilization.get(name, (None, None))
    cidr = str(subnetwork.secondary_ranges[name])
    return {"name": name, "cidr": cidr, "subnetwork": str(subnetwork.path), "allocated": allocated, "free": free}
