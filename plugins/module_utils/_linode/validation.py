"""The rules of Linode's networking API that several planners check before a write."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._core.errors import TaskError
from .addresses import find_containing_range, is_ipv6, strip_prefix_length
from .model import Address, Linode, PublicInterface, Range

# Values of `error.codes` for errors that the collection detects itself.
NOT_IN_ACCOUNT = "not_in_account"
LINODE_NOT_FOUND = "linode_not_found"


def build_not_in_account_error(address: str) -> TaskError:
    return TaskError(
        f"{address} is not in this Linode account; check the address and api_token. "
        "An IPv4 address that is not reserved is released when its Linode is deleted.",
        codes=[NOT_IN_ACCOUNT],
        resource=address,
    )


def build_linode_not_found_error(name: str) -> TaskError:
    return TaskError(
        f"This account has no Linode {name}; check the id or label, and api_token.",
        codes=[LINODE_NOT_FOUND],
        resource=name,
    )


def find_named_range(text: str, ranges: Mapping[str, Range]) -> Range | None:
    """Return the range that `text` names, with or without its prefix length. A part of a range is an error."""
    cidr = find_containing_range(text, ranges)
    if cidr and text not in (cidr, strip_prefix_length(cidr)):
        raise TaskError(
            f"{text} is only a part of the range {cidr}, which Linode handles as a whole; name the range.",
            resource=text,
        )
    return ranges[cidr] if cidr else None


def get_routable_item(text: str, addresses: Mapping[str, Address], ranges: Mapping[str, Range]) -> Address | Range:
    """Return the IPv4 address or the range that `text` names. Nothing else can be shared or assigned."""
    if item := find_named_range(text, ranges) if is_ipv6(text) else addresses.get(text):
        return item
    if is_ipv6(text):
        raise TaskError(
            f"{text} is not a routed range of this account, and a SLAAC or link-local address cannot leave its "
            "Linode; use a range from linode_ipv6_range.",
            resource=text,
        )
    raise build_not_in_account_error(text)


def format_shared_error(address: str, sharer_ids: Collection[int]) -> str:
    ids = ", ".join(map(str, sorted(sharer_ids)))
    return f"{address} is shared to Linode {ids}; remove the sharing with ip_share first."


def check_not_shared(address: str, sharer_ids: Collection[int] | None) -> None:
    if sharer_ids:
        raise TaskError(format_shared_error(address, sharer_ids), resource=address)


def check_not_in_nat(item: Address | Range) -> None:
    if isinstance(item, Address) and item.in_nat:
        raise TaskError(
            f"{item.address} is in a VPC's 1:1 NAT, which binds it to its Linode; remove the NAT first.",
            resource=item.address,
        )


def check_same_region(item: Address | Range, linode: Linode) -> None:
    if item.region != linode.region:
        raise TaskError(
            f"{item.address} is in {item.region} but {linode.label} is in {linode.region}; "
            "choose an address and a Linode of one region.",
            resource=item.address,
        )


def check_can_receive(item: Address | Range, target: Linode, interfaces: Mapping[int, PublicInterface]) -> None:
    check_same_region(item, target)
    if target.has_interfaces and isinstance(item, Address) and not item.public:
        raise TaskError(
            f"{target.label} uses Linode interfaces, so it cannot receive the private {item.address}; use a VPC.",
            resource=item.address,
        )
    if target.has_interfaces and target.id not in interfaces:
        raise TaskError(
            f"{target.label} has no public interface for {item.address}; add one first.", resource=item.address
        )


def check_owner_stays_reachable(label: str, public_addresses: Collection[str], shared: set[str], remedy: str) -> None:
    if shared.issuperset(public_addresses):
        subject = "is the only" if len(public_addresses) == 1 else "are every"
        raise TaskError(
            f"{' and '.join(public_addresses)} {subject} public IPv4 address of {label}, and sharing an address "
            f"stops its traffic until a host announces it; {remedy}."
        )
