"""Compute Engine's wire conventions: links, errors, pages and partial responses."""

import re
from collections import defaultdict

from tests.simulator.server import Response

# Links in responses name this host, whichever host was called.
LINK_ROOT = "https://www.googleapis.com/compute/v1/"
PROJECT_ROUTE = "/compute/v1/projects/{}"
NAME = re.compile(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?")


def build_error(status, reason, text):
    entry = {"domain": "global", "reason": reason, "message": text}
    return Response(status, {"error": {"code": status, "message": text, "errors": [entry]}})


def build_invalid_error(field, value, reason):
    return build_error(400, "invalid", f"Invalid value for field 'resource.{field}': '{value}'. {reason}")


def build_not_ready_error(path):
    return build_error(400, "resourceNotReady", f"The resource '{path}' is not ready")


class ConflictError(Exception):
    """An error that depends on other resources. The API reports it either in the response or in the operation."""

    def __init__(self, code, text):
        self.code, self.text = code, text

    @property
    def response(self):
        first, *others = self.code.lower().split("_")
        return build_error(400, first + "".join(map(str.title, others)), self.text)


def to_path(link):
    return link.removeprefix(LINK_ROOT)


def drop_empty_lists(resource):
    return {key: value for key, value in resource.items() if value != []}


def get_page(call, resources):
    """Return the requested page of `resources`, and the field with the next page's token."""
    if expression := call.get_parameter("filter"):
        if not (match := re.fullmatch(r'(\w+) eq "(.*)"', expression)):
            raise build_error(
                400, "invalid", f"Invalid value for field 'filter': '{expression}'. Invalid list filter expression."
            )
        resources = [resource for resource in resources if re.fullmatch(match[2], resource[match[1]])]
    start = int(call.get_parameter("pageToken", 0))
    end = start + min(int(call.get_parameter("maxResults", 500)) or 500, 500)
    ordered = sorted(resources, key=lambda resource: resource["selfLink"])
    return ordered[start:end], {"nextPageToken": str(end)} if end < len(ordered) else {}


def build_aggregated_page(call, resources, kind, render, unreachable):
    def get_scope(resource):
        return "/".join(to_path(resource["selfLink"]).split("/")[2:4])

    if unreachable and call.get_parameter("returnPartialSuccess") != "true":
        raise build_error(503, "backendError", "The service is currently unavailable.")
    items_on_page, token = get_page(
        call, [resource for resource in resources if get_scope(resource) not in unreachable]
    )
    empty_scope = "regions/asia-east1" if kind in ("subnetworks", "addresses") else "zones/asia-east1-a"
    scopes = defaultdict(list)
    for resource in items_on_page:
        scopes[get_scope(resource)].append(render(resource))
    items = {empty_scope: {"warning": {"code": "NO_RESULTS_ON_PAGE", "message": "There are no results for scope"}}}
    items |= {scope: {kind: listed} for scope, listed in scopes.items()}
    return drop_empty_lists({"items": items, "unreachables": sorted(unreachable), **token})


def select_fields(body, fields):
    """Apply a `fields` parameter such as `a,b/*/c(d,e)`."""
    return _select(body, _parse_fields(iter(re.findall(r"[\w*/]+\(?|\)", fields))))


def _parse_fields(tokens):
    tree = {}
    for token in tokens:
        if token == ")":
            break
        node = tree
        for name in token.rstrip("(").split("/"):
            node = node.setdefault(name, {})
        if token.endswith("("):
            node.update(_parse_fields(tokens))
    return tree


def _select(value, tree):
    if not tree:
        return value
    if isinstance(value, list):
        return [_select(item, tree) for item in value]
    return {
        key: _select(item, tree.get(key, tree.get("*"))) for key, item in value.items() if key in tree or "*" in tree
    }
