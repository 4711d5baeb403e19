"""Paths of zonal and regional resources, parsed from options and from the API's links."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._core.errors import TaskError

RESOURCE_NAME = re.compile(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?")
# An id, a number, or a domain-scoped id such as example.com:shop.
_PROJECT = re.compile(r"[a-z0-9][-a-z0-9.:]{0,127}")
_LINK = re.compile(r"(?:(?:.*?/)?projects/([^/]+)/)?(zones|regions)/([^/]+)/(\w+)/([^/]+)")
_COLLECTIONS = {"instance": "instances", "subnetwork": "subnetworks", "address": "addresses"}


class ResourcePath(NamedTuple):
    project: str
    # "zones" or "regions".
    scope: str
    # The zone or region. Empty for an instance whose zone is not known.
    location: str
    collection: str
    name: str

    @classmethod
    def from_link(cls, link: str) -> ResourcePath:
        return cls(*split_link(link)[1:])

    @property
    def segments(self) -> tuple[str, ...]:
        return ("projects", *self)

    @property
    def collection_segments(self) -> tuple[str, ...]:
        return self.segments[:-1]

    @property
    def region(self) -> str:
        return self.location if self.scope == "regions" else get_zone_region(self.location)

    def __str__(self) -> str:
        return "/".join(self.segments)


def split_link(link: str) -> tuple[str, ...]:
    """Return the path segments from `projects/` on. The API's links name a different host than api_url."""
    return ("projects", *link.split("projects/", 1)[1].split("/"))


def get_zone_region(zone: str) -> str:
    return zone.rpartition("-")[0]


def parse_resource_name(description: str, value: object) -> str:
    name = value.strip().lower() if isinstance(value, str) else ""
    if not RESOURCE_NAME.fullmatch(name):
        raise TaskError(
            f"{value!r} is not a valid {description}; use 1 to 63 letters, digits and hyphens, "
            "with a letter first and no hyphen last."
        )
    return name


def parse_location(scope: str, value: object) -> str:
    """Parse a zone or region, given as a name or as a link."""
    return parse_resource_name(scope, re.sub(rf"^(.*/)?{scope}s/", "", value) if isinstance(value, str) else value)


def parse_project(value: str | None) -> str:
    if not value:
        raise TaskError("No project is given, and the credential names none; set project or GCP_PROJECT.")
    if not _PROJECT.fullmatch(project := value.strip().lower()):
        raise TaskError(f"{value!r} is not a project's id or number; correct project or GCP_PROJECT.")
    return project


def parse_instance_path(value: object, zone: object, project: str | None) -> ResourcePath:
    return parse_path(value, "instance", "zone", zone, project)


def parse_subnetwork_path(value: object, region: object, project: str | None) -> ResourcePath:
    path = parse_path(value, "subnetwork", "region", region, project)
    if not path.location:
        raise TaskError(
            f"The region of subnetwork {path.name} is not given; set region, or give the subnetwork's link."
        )
    return path


def parse_path(value: object, kind: str, scope: str, location: object, project: str | None) -> ResourcePath:
    """Parse a name or a link. A link overrides `location` and `project`."""
    match = _LINK.fullmatch(value.strip()) if isinstance(value, str) else None
    if match and (match[2], match[4]) == (f"{scope}s", _COLLECTIONS[kind]):
        project, location, value = match[1] or project, match[3], match[5]
    name = parse_resource_name(f"{kind} name", value)
    location_name = parse_location(scope, location) if location else ""
    return ResourcePath(parse_project(project), f"{scope}s", location_name, _COLLECTIONS[kind], name)
