"""Error handling for the DNS filters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ansible.errors import AnsibleTemplatePluginError

from ..module_utils._core.ansible_module import find_missing_library
from ..module_utils._core.errors import TaskError

DNS_LIBRARIES = {"dnspython": "dns.name", "netaddr": "netaddr"}


@contextmanager
def as_filter(name: str) -> Iterator[None]:
    """Check for the libraries, and report a failure as the filter's own."""
    try:
        if message := find_missing_library(DNS_LIBRARIES):
            raise TaskError(message)
        yield
        return
    except TaskError as error:
        text = f"{name}: {error}"
    # Raised outside the handler, or Ansible would repeat each cause.
    raise AnsibleTemplatePluginError(text) from None
