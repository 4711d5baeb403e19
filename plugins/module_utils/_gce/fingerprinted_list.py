"""Updates a list that a fingerprint guards: a subnetwork's ranges, or an interface's aliases.

A request replaces the whole list, and may add or remove entries but not both. Retained entries are in every request,
exactly as they were read.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .._core.plan import Change, Json, Request, Step


class ListEdit(NamedTuple):
    entry: Json
    # The change that adding or removing the entry makes.
    change: Change


@dataclass(frozen=True)
class FingerprintedList:
    patch_request: Request
    fingerprint: str
    field_name: str
    entries: Sequence[Json]

    def build_removal_step(self, edits: Sequence[ListEdit]) -> Step:
        removed = [edit.entry for edit in edits]
        return self._build_step([entry for entry in self.entries if entry not in removed], edits)

    def build_addition_step(self, edits: Sequence[ListEdit]) -> Step:
        return self._build_step([*self.entries, *(edit.entry for edit in edits)], edits)

    def _build_step(self, entries: Sequence[Json], edits: Sequence[ListEdit]) -> Step:
        body = {"fingerprint": self.fingerprint, self.field_name: entries}
        return Step(replace(self.patch_request, body=body), [edit.change for edit in edits])


@dataclass(frozen=True)
class ListUpdate:
    target: FingerprintedList
    removals: Sequence[ListEdit] = ()
    additions: Sequence[ListEdit] = ()


def schedule_updates(updates: Sequence[ListUpdate]) -> tuple[list[Step], list[Change]]:
    """Return the steps to send now, and the changes that need a new fingerprint first.

    A moved address is unreachable between its removal and its addition, so no read is scheduled between the two.
    """
    preparation: list[Step] = []
    steps: list[Step] = []
    for update in updates:
        if update.removals:
            (preparation if update.additions else steps).append(update.target.build_removal_step(update.removals))
    steps += [update.target.build_addition_step(update.additions) for update in updates if update.additions]
    return (preparation, [change for step in steps for change in step.changes]) if preparation else (steps, [])
