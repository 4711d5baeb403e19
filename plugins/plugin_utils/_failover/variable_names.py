"""Detects near misses of variable names, which Ansible would ignore silently."""

from __future__ import annotations

from collections.abc import Collection
from difflib import SequenceMatcher

from ...module_utils._core.errors import TaskError
from .role_metadata import ROLES_DIRECTORY, list_role_variables
from .variables import RoleContext

# Words that users substitute for each other map to one of them. An empty value is a word that users add.
SYNONYMS = {
    "addr": "address", "addresses": "address", "ip": "address", "ips": "address", "vip": "address",
    "members": "hosts", "group": "hosts", "cloud": "provider", "cmd": "command", "domain": "zone",
    "prune": "purge", "ptr": "rdns", "target": "to", "healthcheck": "check", "health": "", "seconds": "",
}  # fmt: skip
MIN_SUFFIX_SIMILARITY = 0.85
MIN_PREFIX_SIMILARITY = 0.9


def check_variable_names(context: RoleContext, prefix: str, names: Collection[str] = ()) -> None:
    """Raise TaskError for a near miss of `names`, which default to the variables of the role `prefix`."""
    names = names or list_role_variables(prefix)
    parsed_names = {name: _split_name(name) for name in names}
    prefixes = {prefix.partition("_")[0], *(parts[0] for parts in parsed_names.values())}
    for given_name in context.variable_names:
        if given_name in parsed_names or given_name.startswith(("_", "ansible_")):
            continue
        scores = {
            name: _compute_match_score(_split_name(given_name), parts, prefixes) for name, parts in parsed_names.items()
        }
        name = max(scores, key=lambda name: scores[name])
        if scores[name] and not _is_declared(given_name) and not _is_passed_on(context, given_name, name):
            raise TaskError(
                f"{given_name} is not a variable of {prefix}, and would be ignored; "
                f"use {name}, or rename it if it is unrelated."
            )


def _split_name(name: str) -> tuple[str, str]:
    """Every prefix has two words. `failover_check_port` lacks the second one."""
    words = name.lower().split("_")
    prefix_length = 1 if words[:2] == ["failover", "check"] else 2
    return "_".join(words[:prefix_length]), "_".join(words[prefix_length:])


def _compute_match_score(given: tuple[str, str], declared: tuple[str, str], prefixes: Collection[str]) -> float:
    (given_prefix, given_suffix), (prefix, suffix) = given, declared
    if given_prefix not in prefixes:
        return float(given_suffix == suffix and _compute_similarity(given_prefix, prefix) >= MIN_PREFIX_SIMILARITY)
    given_words, words = _normalize_words(given_suffix), _normalize_words(suffix)
    if given_words == words:
        return 1.0
    if given_words and given_words < words and len(words - given_words) == 1:
        return MIN_SUFFIX_SIMILARITY
    similarity = _compute_similarity(given_suffix, suffix)
    # Users name their own variants like failover_ip_address_a and failover_ip_address2.
    is_variant = given_suffix.startswith(f"{suffix}_") or given_suffix[-1:].isdigit()
    return similarity if similarity >= MIN_SUFFIX_SIMILARITY and not is_variant else 0.0


def _normalize_words(suffix: str) -> set[str]:
    return {SYNONYMS.get(word, word) for word in suffix.split("_")} - {""}


def _compute_similarity(first: str, second: str) -> float:
    """Transposed letters count as equal."""
    return 1.0 if sorted(first) == sorted(second) else SequenceMatcher(None, first, second).ratio()


def _is_declared(name: str) -> bool:
    """Whether it belongs to another role, or is a result that an AWX workflow passes to its next job."""
    return name.endswith("_result") or any(name in list_role_variables(path.name) for path in ROLES_DIRECTORY.iterdir())


def _is_passed_on(context: RoleContext, given_name: str, name: str) -> bool:
    """Whether the value has its effect anyway, as with `failover_ip_address: "{{ failover_ip_addresses }}"`."""
    items = {*context.get_list(given_name)}
    return not items or not items.isdisjoint(context.get_list(name))
