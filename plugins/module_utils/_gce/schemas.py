"""The fields that this package reads from Compute Engine's responses."""

from __future__ import annotations

from .._core.plan import Json, Request
from .._core.schema import Schema

_ACCESS_CONFIG = {
    "name": str,
    "natIP?": str,
    "externalIpv6?": str,
    "networkTier?": str,
    "setPublicPtr?": bool,
    "publicPtrDomainName?": str,
}
_INTERFACE = {
    "name": str,
    "fingerprint": str,
    "network?": str,
    "subnetwork?": str,
    "networkIP?": str,
    "aliasIpRanges?": [{"ipCidrRange": str, "subnetworkRangeName?": str}],
    "accessConfigs?": [_ACCESS_CONFIG],
    "ipv6AccessConfigs?": [_ACCESS_CONFIG],
}
_UTILIZATION = {"rangeName?": str, "totalAllocatedIp?": str, "totalFreeIp?": str}
_RESOURCES: dict[str | int, Json] = {
    "instances": {"selfLink": str, "status": str, "networkInterfaces": [_INTERFACE]},
    "subnetworks": {
        "selfLink": str,
        "network": str,
        "fingerprint": str,
        "ipCidrRange?": str,
        "privateIpGoogleAccess?": bool,
        "secondaryIpRanges?": [{"rangeName": str, "ipCidrRange": str}],
        "utilizationDetails?": {"ipv4Utilizations?": [_UTILIZATION]},
    },
    "networks": {"selfLink": str, "autoCreateSubnetworks?": bool, "peerings?": [{"network": str}]},
    "addresses": {"selfLink": str, "address": str, "addressType?": str, "networkTier?": str, "users?": [str]},
    "forwardingRules": {
        "selfLink": str,
        "IPAddress?": str,
        "loadBalancingScheme?": str,
        "network?": str,
        "target?": str,
    },
    "targetInstances": {"selfLink": str, "instance": str, "network?": str, "description?": str},
}
_OPERATION = {
    "selfLink": str,
    "status": str,
    "httpErrorStatusCode?": int,
    "error?": {"errors?": [{"code?": str}]},
}
_PAGE = {"nextPageToken?": str}


def get_compute_schema(request: Request) -> Schema:
    if request.path[-1] == "testIamPermissions":
        return {"permissions?": [str]}
    # After projects/PROJECT, a path has `aggregated`, `global`, or a scope and a location.
    collection, *name = request.path[3 if request.path[2] in ("aggregated", "global") else 4 :]
    if request.method != "GET" or collection == "operations":
        return _OPERATION
    resource = _RESOURCES[collection]
    if request.path[2] == "aggregated":
        return {**_PAGE, "unreachables?": [str], "items?": {"*": {f"{collection}?": [resource]}}}
    return resource if name else {**_PAGE, "items?": [resource]}
