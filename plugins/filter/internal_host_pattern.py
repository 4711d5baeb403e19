from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..module_utils._core.parsing import from_json, split_list_values


def build_host_pattern(value: object, groups: Mapping[str, Sequence[str]]) -> str:
    value = from_json(value) or "all"
    names = split_list_values(value if isinstance(value, list) else [value]) or ["all"]
    # A play that matches no host succeeds. With some host, the role runs and reports the wrong name.
    return ",".join(names) if all(groups.get(name) or name in groups["all"] for name in names) else "all,localhost"


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"internal_host_pattern": build_host_pattern}
