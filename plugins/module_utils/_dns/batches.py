"""Groups and orders edits, for a back end's `build_steps`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from .._core.plan import Change
from .model import Edit, NamePlan, Record
from .record_types import HOST_TYPES

Group = TypeVar("Group")


class RecordSetEdit(NamedTuple):
    name: str
    type: str
    # The whole record set. An empty list means that it does not exist.
    before: list[Record]
    after: list[Record]
    edits: list[Edit]


def list_record_set_edits(plan: NamePlan) -> list[RecordSetEdit]:
    """Return the record sets that change, including the companion, for an API that replaces whole record sets."""
    return [
        RecordSetEdit(
            part.name,
            record_type,
            [record for record in part.current if record.type == record_type],
            [record for record in part.records if record.type == record_type],
            [edit for edit in part.edits if edit.record.type == record_type],
        )
        for part in (plan, plan.companion)
        if part
        for record_type in sorted({edit.record.type for edit in part.edits})
    ]


def order_edits(plan: NamePlan) -> list[Edit]:
    """Order all edits, including the companion's, for an API that makes them one at a time.

    A record never lacks its mark. The name always resolves, except between the deletion and the creation that replace
    a CNAME with another type or the reverse, which are adjacent.
    """
    deleted_types = {edit.record.type for edit in plan.edits if not edit.after}

    def get_rank(edit: Edit) -> tuple[int, bool]:
        is_host_type = edit.record.type in HOST_TYPES
        if not edit.after:
            return 2, is_host_type
        if edit.before:
            return 0, False
        needs_deletion = deleted_types if edit.after.type == "CNAME" else "CNAME" in deleted_types
        return (3 if needs_deletion else 1), not is_host_type

    companion_edits = plan.companion.edits if plan.companion else []
    return [
        *(edit for edit in companion_edits if edit.after),
        *sorted(plan.edits, key=get_rank),
        *(edit for edit in companion_edits if not edit.after),
    ]


def pack_groups(
    groups: Iterable[Group], get_size: Callable[[Group], Sequence[int]], limits: Sequence[int]
) -> list[list[Group]]:
    """Pack groups into few batches that stay within every one of `limits`, by first fit in decreasing order.

    `get_size` returns one number for each limit. A group that exceeds a limit gets a batch of its own.
    """
    sized_groups = sorted(((tuple(get_size(group)), group) for group in groups), key=lambda pair: pair[0], reverse=True)
    smallest = [min(dimension) for dimension in zip(*(size for size, _group in sized_groups), strict=True)]
    batches: list[list[Group]] = []
    # The remaining capacity, by index, of each batch that can still take the smallest group.
    capacities: dict[int, Sequence[int]] = {}
    for size, group in sized_groups:
        index = next((index for index, capacity in capacities.items() if _is_within(size, capacity)), len(batches))
        if index == len(batches):
            batches.append([])
        batches[index].append(group)
        capacities[index] = [free - used for free, used in zip(capacities.get(index, limits), size, strict=True)]
        if not _is_within(smallest, capacities[index]):
            del capacities[index]
    return batches


def count_added_records(edits: Iterable[Edit | Change]) -> int:
    """Return creations minus deletions."""
    return sum((edit.before is None) - (edit.after is None) for edit in edits)


def _is_within(size: Sequence[int], capacity: Sequence[int]) -> bool:
    return all(map(int.__le__, size, capacity))
