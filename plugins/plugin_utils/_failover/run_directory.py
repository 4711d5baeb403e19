"""Private files that the tasks of one use of a role share. Ansible deletes them when it exits.

Secrets pass through them, because a task's result can be logged.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible import constants

from .variables import RoleContext


@dataclass(frozen=True)
class RunDirectory:
    path: str

    @classmethod
    def create(cls, context: RoleContext) -> RunDirectory:
        path = Path(constants.DEFAULT_LOCAL_TMP, f"cloudnet-failover-{context.task_id}")
        path.mkdir(mode=0o700, exist_ok=True)
        return cls(str(path))

    def write(self, host: str, topic: str, content: object) -> None:
        temporary_path = self._get_path(host, f"{topic}-partial")
        temporary_path.write_text(json.dumps(content))
        temporary_path.replace(self._get_path(host, topic))

    def read(self, host: str, topic: str) -> Any:
        return json.loads(self._get_path(host, topic).read_bytes())

    def list_participants(self, context: RoleContext, topic: str) -> list[str]:
        """Return the hosts that wrote `topic`. A host of the play that skips the role is not among them."""
        return [host for host in context.batch if self._get_path(host, topic).exists()]

    def _get_path(self, host: str, topic: str) -> Path:
        return Path(self.path, f"{quote(host, safe='')}.{topic}")
