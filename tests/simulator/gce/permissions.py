"""Compute Engine's permission checks."""

from tests.simulator.gce.protocol import PROJECT_ROUTE, build_error, drop_empty_lists
from tests.simulator.server import route


class Permissions:
    def deny_permissions(self, instance):
        """Reject every write to the instance named, and every use of its target instance."""
        self.denied_resources |= {instance, f"{instance}-nic0"}

    def _has_resource_permission(self, permission, resource):
        is_read = permission.endswith((".get", ".list"))
        return self._has_permission(permission) and (
            is_read or resource.rpartition("/")[2] not in self.denied_resources
        )

    def _require_permissions(self, *names, resource=""):
        for permission in (f"compute.{name}" for name in names):
            if not self._has_resource_permission(permission, resource):
                raise build_error(403, "forbidden", f"Required '{permission}' permission for 'projects/{self.project}'")

    @route("POST", PROJECT_ROUTE + "/{}/{}/{}/{}/testIamPermissions")
    def list_held_permissions(self, call, _project, _scope, _location, collection, name):
        if collection not in ("instances", "targetInstances", "subnetworks", "addresses"):
            raise build_error(404, "notFound", "Not found")
        self._require_permissions(f"{collection}.list")
        held = [
            permission for permission in call.body["permissions"] if self._has_resource_permission(permission, name)
        ]
        return drop_empty_lists({"permissions": held})
