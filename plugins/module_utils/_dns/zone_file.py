"""Converts a BIND zone file to items for the `records` option.

dnspython parses the values. Its zone reader does not fit real exports: it rejects a CNAME beside other types and a
long TXT string, merges TTLs, and silently drops names outside the zone.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from .._core.errors import TaskError
from .._core.plan import Json
from .names import is_within, parse_record_name
from .rdata import parse_value
from .record_types import ADDRESS_TYPES, parse_type
from .zone_file_syntax import (
    Entry,
    expand_template,
    iter_entries,
    parse_generate_range,
    parse_remark,
    parse_ttl,
    split_record,
)

MAX_CHARACTERS = 20_000_000
MAX_RECORDS = 100_000
MAX_WARNINGS = 20
MAX_MESSAGE_LENGTH = 800

# TYPE65534 holds BIND's signing state.
_SIGNER_TYPES = frozenset({"RRSIG", "NSEC", "NSEC3", "NSEC3PARAM", "CDS", "CDNSKEY", "TYPE65534"})
_GENERATED_TYPES = _SIGNER_TYPES | {"TSIG", "ZONEMD"}
# The index of the host name among the words of a value.
_TARGET_INDEXES = {"ALIAS": 0, "CNAME": 0, "NS": 0, "PTR": 0, "HTTPS": 1, "MX": 1, "SVCB": 1, "SRV": 3, "NAPTR": 5}
_COMMON_TLDS = ("com", "net", "org")
_SOA_FIELD_COUNT = 7
_EXPORT_HEADER = re.compile(r"^;; Domain:[ \t]+(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class ZoneFile:
    records: list[Json]
    warnings: list[str]


class _RelativeTarget(NamedTuple):
    line: int
    text: str
    fqdn: str


def parse_zone_file(text: str, zone: str | None, *, comments: bool) -> ZoneFile:
    if len(text) > MAX_CHARACTERS:
        raise TaskError(f"The zone file has more than {MAX_CHARACTERS:,} characters; split it.")
    if re.search("[\0\ud800-\udfff]", text):
        raise TaskError("The zone file contains NUL or bytes that are not UTF-8; save it as UTF-8.")
    text = text.removeprefix("\ufeff")
    parser = _Parser(text, zone, comments)
    for entry in iter_entries(text):
        try:
            parser.parse_entry(entry)
        except TaskError as error:
            raise TaskError(f"line {entry.line}: {_truncate_message(str(error))}") from None
    return parser.build_zone_file()


class _Parser:
    def __init__(self, text: str, zone: str | None, keep_comments: bool) -> None:
        self._text = text
        self._zone = zone
        self._keep_comments = keep_comments
        # The root, with which BIND starts the files that it writes, is "".
        self._origin = self._first_origin = zone
        self._owner: str | None = None
        self._default_ttl: int | None = None
        self._last_ttl: int | None = None
        self._has_soa = self._is_signed = False
        self._record_count = self._generated_count = 0
        self._character_count = len(text)
        self._records: list[Json] = []
        # The line and the name of each address record outside the zone.
        self._glue: list[tuple[int, str]] = []
        # The host names in values.
        self._targets: set[str] = set()
        # Relative targets that look like full names.
        self._suspect_targets: list[_RelativeTarget] = []

    @property
    def _apex(self) -> str | None:
        return self._zone or self._first_origin

    def parse_entry(self, entry: Entry) -> None:
        if entry.words[0][0] == "$":
            self._parse_directive(entry)
        else:
            self._parse_record(entry)

    def build_zone_file(self) -> ZoneFile:
        self._check_suspect_targets()
        # The provider generates the apex NS records, and the keys of a zone that it signs.
        apex, apex_types = f"{self._apex}.", ("NS", "DNSKEY") if self._is_signed else ("NS",)
        records = [record for record in self._records if record["name"] != apex or record["type"] not in apex_types]
        for line, name in self._glue:
            # Otherwise it is a mistyped name, and `purge` would delete the record that the line stands for.
            if name not in self._targets:
                raise TaskError(f"line {line}: {self._format_outside_error(name)}")
        skipped = [(line, f"{name} is outside zone {self._zone}") for line, name in self._glue]
        if spf_records := [record for record in records if record["type"] == "SPF"]:
            txt_names = {record["name"] for record in records if record["type"] == "TXT"}
            records = [record for record in records if record["type"] != "SPF" or record["name"] not in txt_names]
            skipped += [
                (record["line"], f"The type SPF is obsolete and {record['name'][:-1]} has a TXT record")
                for record in spf_records
                if record["name"] in txt_names
            ]
        return ZoneFile(records, _format_warnings(sorted(skipped)))

    def _parse_directive(self, entry: Entry) -> None:
        directive, *arguments = entry.words
        match directive.upper(), arguments:
            case "$ORIGIN", [origin]:
                self._origin = "" if origin == "." else self._resolve_name(origin)
                self._first_origin = self._first_origin or self._origin
            case "$TTL", [ttl]:
                self._default_ttl = parse_ttl(ttl)
            case "$GENERATE", [range_text, *template] if template:
                self._generate_records(entry, parse_generate_range(range_text), template)
            case "$INCLUDE", [*_files]:
                raise TaskError("$INCLUDE is refused, since it reads other files; put their records in this one.")
            case _:
                raise TaskError(f"{' '.join(entry.words)!r} is not a valid directive; use $ORIGIN, $TTL or $GENERATE.")

    def _generate_records(self, entry: Entry, numbers: range, template: list[str]) -> None:
        self._generated_count += len(numbers)
        _check_record_count(self._generated_count)
        self._character_count += len(numbers) * len(entry.remark)
        for words in expand_template(numbers, template):
            self._character_count += sum(map(len, words))
            if self._character_count > MAX_CHARACTERS:
                raise TaskError(
                    f"$GENERATE expands the file to more than {MAX_CHARACTERS:,} characters; "
                    "shorten its remark or narrow its range."
                )
            self._parse_record(entry._replace(is_indented=False, words=words))

    def _parse_record(self, entry: Entry) -> None:
        owner = None if entry.is_indented else entry.words[0]
        ttl, record_type, value_words = split_record(entry.words if entry.is_indented else entry.words[1:])
        if ttl is not None:
            self._last_ttl = ttl
        if record_type == "SOA":
            self._parse_soa(owner or "@", value_words)
            return
        self._owner = self._resolve_name(owner) if owner else self._owner or self._resolve_name("@")
        if record_type in _GENERATED_TYPES:
            self._is_signed |= record_type in _SIGNER_TYPES
            return
        self._record_count += 1
        _check_record_count(self._record_count)
        if self._zone and not is_within(self._owner, self._zone):
            if record_type not in ADDRESS_TYPES:
                raise TaskError(self._format_outside_error(self._owner))
            self._glue.append((entry.line, self._owner))
            return
        if entry.is_remark_attached and record_type == "TXT":
            raise TaskError(
                "A semicolon outside quotes ends the TXT value; quote the value, or put a space before a remark."
            )
        # With its final dot, the name cannot be read as relative to another zone.
        record: Json = {"name": f"{self._owner}.", "type": parse_type(record_type)}
        record["value"] = self._parse_value(entry.line, record_type, value_words)
        if ttl is None:
            ttl = self._last_ttl if self._default_ttl is None else self._default_ttl
        if ttl is not None:
            record["ttl"] = ttl
        if entry.remark:
            record |= parse_remark(record_type, entry.remark, keep_comment=self._keep_comments)
        record["line"] = entry.line
        self._records.append(record)

    def _parse_soa(self, owner: str, value_words: list[str]) -> None:
        self._has_soa = True
        # As in BIND, the SOA minimum is the default TTL of a file that has given no TTL so far.
        if self._default_ttl is None and self._last_ttl is None and len(value_words) == _SOA_FIELD_COUNT:
            self._default_ttl = parse_ttl(value_words[-1])
        if owner == "@" and self._origin == "":
            # Cloudflare's older exports name the zone only in a header.
            header = _EXPORT_HEADER.search(self._text, 0, 1000)
            zone = parse_record_name(header[1]) if header else self._zone
        elif owner != "@" and self._origin in (None, parse_record_name(owner)):
            # Cloudflare's export omits the final dot here.
            zone = parse_record_name(owner)
        else:
            zone = self._resolve_name(owner)
        if self._zone not in (None, zone):
            raise TaskError(f"This is the zone file of {zone}, not of {self._zone}; correct the zone.")
        self._zone = self._owner = zone
        if self._origin is None:
            self._origin = zone

    def _parse_value(self, line: int, record_type: str, words: list[str]) -> str:
        if record_type in ADDRESS_TYPES:
            return parse_value(record_type, " ".join(words)).text
        if record_type in ("TXT", "SPF"):
            return parse_value(record_type, " ".join(word if word[0] == '"' else f'"{word}"' for word in words)).text
        index = _TARGET_INDEXES.get(record_type, len(words))
        # \# starts the generic form of RFC 3597.
        if index < len(words) and words[index] != "." and words[0] != "\\#":
            words = [*words[:index], f"{self._resolve_target(line, words[index])}.", *words[index + 1 :]]
        # The tokenizer splits alpn="h2" in two.
        text = " ".join(words).replace('= "', '="') if record_type in ("HTTPS", "SVCB") else " ".join(words)
        return parse_value(record_type, text, self._origin).text

    def _resolve_target(self, line: int, text: str) -> str:
        fqdn = self._resolve_name(text)
        self._targets.add(fqdn)
        head, _dot, last_label = text.lower().rpartition(".")
        if head and self._origin and last_label in (*_COMMON_TLDS, (self._apex or "").rpartition(".")[2]):
            self._suspect_targets.append(_RelativeTarget(line, text, fqdn))
        return fqdn

    def _check_suspect_targets(self) -> None:
        defined_names = {record["name"] for record in self._records} if self._suspect_targets else set()
        for target in self._suspect_targets:
            if f"{target.fqdn}." not in defined_names:
                raise TaskError(f"line {target.line}: {_format_ambiguity_error(target.text, target.fqdn)}")

    def _resolve_name(self, text: str) -> str:
        name = re.sub(r"\\([0-7]{3})", _decode_octal_escape, text) if "\\" in text else text
        if name[-1] == "." or (self._origin == "" and name[-1] != "@"):
            return parse_record_name(name)
        origin = self._origin or self._zone
        if origin is None:
            raise TaskError(
                f"{text} is relative, and no zone is known; write from_zone_file('example.com') or $ORIGIN."
            )
        # GoDaddy's export ends the names of SRV records in ".@".
        if name == "@" or name.endswith(".@"):
            return parse_record_name(name[:-1] + origin)
        fqdn = parse_record_name(f"{name}.{origin}")
        if self._apex and is_within(fqdn[: -len(origin) - 1], self._apex):
            raise TaskError(_format_ambiguity_error(text, fqdn))
        return fqdn

    def _format_outside_error(self, name: str) -> str:
        return f"{name} is outside zone {self._zone}; remove the record, or correct its name or the zone."


def _decode_octal_escape(escape: re.Match[str]) -> str:
    """Route 53 writes `*` as octal \\052. As decimal that is `4`, which no program would escape."""
    as_decimal, as_octal = chr(int(escape[1])), chr(int(escape[1], 8))
    is_octal = re.fullmatch("[0-9A-Za-z]", as_decimal) and re.fullmatch(r"[^\w.\\-]", as_octal)
    return as_octal if is_octal else escape[0]


def _check_record_count(record_count: int) -> None:
    if record_count > MAX_RECORDS:
        raise TaskError(
            f"The zone file gives more than {MAX_RECORDS:,} records; split it, or narrow its $GENERATE ranges."
        )


def _format_ambiguity_error(text: str, fqdn: str) -> str:
    return f"{text} has no final dot, so it means {fqdn}; write '{text}.' or, if that is intended, '{fqdn}.'"


def _format_warnings(skipped: list[tuple[int, str]]) -> list[str]:
    warnings = [f"line {line}: {reason}, so the record is left out." for line, reason in skipped[:MAX_WARNINGS]]
    if remaining := skipped[MAX_WARNINGS:]:
        warnings.append(f"lines {remaining[0][0]} to {remaining[-1][0]}: {len(remaining):,} more records are left out.")
    return warnings


def _truncate_message(message: str) -> str:
    """Cut the middle, where a message quotes its input."""
    return message if len(message) <= MAX_MESSAGE_LENGTH else f"{message[:100]}...{message[-400:]}"
