"""Parses a task's options, or each item of its `records`, into record set specs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from .._core.errors import TaskError
from .._core.names import parse_name
from .._core.parsing import check_not_exclusive_and_absent, from_json, split_list_values
from .._core.plan import Json
from .backend import Backend
from .capabilities import MAX_TTL
from .messages import format_list
from .model import DesiredValue, RecordSetSpec
from .names import to_fqdn
from .ownership import is_companion_name, parse_owner
from .rdata import Value, parse_address_value, parse_fields, parse_value
from .record_types import ADDRESS_TYPES, HOST_TYPES, PRIORITY_TYPES, TEXT_TYPES, TYPES, parse_type
from .scalars import parse_boolean, parse_integer, parse_mapping, parse_text
from .txt import is_quoted

with suppress(ImportError):
    import dns.exception
    import dns.ttl

DEFAULT_MX_PRIORITY = 1
MAX_PRIORITY = 65535
MAX_LINE = 10**9
# Cloudflare's exports write an automatic TTL as 1, and its name servers return 300.
EXPORTED_AUTOMATIC_TTL, SERVED_AUTOMATIC_TTL = 1, 300

ALIASES = {"record": "name", "content": "value", "solo": "exclusive", "domain": "zone"}
_NEUTRAL_ATTRIBUTES = ("ttl", "owner", "switched")
# A loop written for community.general.cloudflare_dns may pass the same options for all of these types.
_LENIENT_TYPES = HOST_TYPES | {"MX", "NS", "PTR", "TXT"}
# Fields of an SRV record's `data` that are part of its name.
_SRV_NAME_FIELDS = ("service", "proto", "name")
_ONE_ADDRESS = re.compile("[0-9a-f.:]+")
_ABSENT_REMEDY = "omit value to remove the whole record set"

# A value, and whether it is an MX value that was given as a bare host.
_ParsedValue = tuple[Value, bool]


def _parse_state(value: object) -> str:
    if (state := str(value).strip().lower()) not in ("present", "absent"):
        raise TaskError(f"state is {value!r}; write present or absent.")
    return state


_TASK_PARSERS: dict[str, Callable[[object], Any]] = {
    "zone": lambda value: parse_name(parse_text("zone", value)),
    "name": partial(parse_text, "name"),
    "type": lambda value: parse_type(parse_text("type", value)),
    "value": lambda value: value,
    "data": partial(parse_mapping, "data"),
    "state": _parse_state,
    "exclusive": partial(parse_boolean, "exclusive"),
    "priority": lambda value: parse_integer("priority", value, MAX_PRIORITY),
    "owner": parse_owner,
    "switched": partial(parse_boolean, "switched"),
}
# Written by the zone file filter and the info modules.
_ORIGIN_PARSERS: dict[str, Callable[[object], Any]] = {
    "line": lambda value: parse_integer("line", value, MAX_LINE),
    "provider": partial(parse_text, "provider"),
    "served_ttl": lambda value: parse_integer("served_ttl", value, MAX_TTL),
}


def parse_specs(backend: Backend[Any], params: Json) -> tuple[list[RecordSetSpec], list[str]]:
    """Return the specs, and warnings."""
    parser = _SpecParser(backend)
    return parser.parse_task(params), parser.list_warnings()


class _SpecParser:
    def __init__(self, backend: Backend[Any]) -> None:
        self._default_zone = backend.default_zone_name
        self._capabilities = backend.capabilities
        self._codec = backend.attribute_codec
        self._task_parsers = {**_TASK_PARSERS, "ttl": self._parse_ttl, **self._codec.parsers}
        self._item_parsers = self._task_parsers | _ORIGIN_PARSERS
        self._warnings: list[str] = []
        # For each option that the provider lacks, the names of the imported records that set it.
        self._dropped_options: dict[str, list[str]] = {}

    def parse_task(self, params: Json) -> list[RecordSetSpec]:
        given = {name: params[name] for name in self._task_parsers if params[name] is not None}
        defaults = self._parse_options(given, is_imported=False)
        if self._default_zone:
            defaults["zone"] = self._default_zone
        if params["records"] is None:
            return self._parse_single_record(defaults)
        if params["records"] == [""]:
            raise TaskError("records is blank; give a list, or check the variable that it comes from.")
        check_not_exclusive_and_absent(defaults["state"], defaults["exclusive"], _ABSENT_REMEDY)
        specs: list[RecordSetSpec] = []
        for index, item in enumerate(params["records"]):
            fields = item if isinstance(item, dict) else {}
            label = f"line {fields['line']}" if fields.get("line") else f"records[{index}]"
            try:
                specs += self._parse_item(label, fields or parse_mapping("The item", item), defaults)
            except TaskError as error:
                name = fields.get("name")
                raise TaskError(f"{label} ({name!r:.80}): {error}" if name else f"{label}: {error}") from None
        return specs

    def list_warnings(self) -> list[str]:
        if not self._dropped_options:
            return self._warnings
        dropped = "; ".join(f"{option} of {format_list(names)}" for option, names in self._dropped_options.items())
        return [*self._warnings, f"Ignored, because {self._capabilities.display_name} cannot store it: {dropped}."]

    def _parse_single_record(self, options: Json) -> list[RecordSetSpec]:
        record_type = options.get("type", "")
        inapplicable = self._list_inapplicable_options(record_type, options) if record_type in _LENIENT_TYPES else []
        ignored = [name for name in inapplicable if name in options]
        self._warnings += [f"{name} is not a field of {record_type} records and is ignored." for name in ignored]
        explicit = {name: value for name, value in options.items() if name not in ignored}
        return list(self._iter_specs("value", options, explicit, is_imported=False))

    def _parse_item(self, label: str, item: Json, defaults: Json) -> Iterator[RecordSetSpec]:
        is_from_other_provider = item.get("provider") not in (None, self._capabilities.provider)
        is_imported = is_from_other_provider or bool(item.get("line"))
        explicit = self._parse_options(item, is_imported=is_imported)
        if is_from_other_provider and "served_ttl" in explicit and explicit.get("ttl", 0) <= EXPORTED_AUTOMATIC_TTL:
            explicit["ttl"] = explicit["served_ttl"]
        elif "line" in explicit and explicit.get("ttl") == EXPORTED_AUTOMATIC_TTL != self._capabilities.ttl.automatic:
            explicit["ttl"] = SERVED_AUTOMATIC_TTL
        return self._iter_specs(label, defaults | explicit, explicit, is_imported=is_imported)

    def _parse_options(self, given: Json, *, is_imported: bool) -> Json:
        options = {}
        for given_name, value in given.items():
            name = ALIASES.get(given_name, given_name)
            if name in options:
                raise TaskError(f"{name} is given twice, once by its alias; keep one.")
            if name not in self._item_parsers:
                if not is_imported:
                    known = ", ".join(self._task_parsers)
                    raise TaskError(f"{given_name!r} is not an option of a record; use only {known}.")
                if value:
                    self._dropped_options.setdefault(name, []).append(str(given.get("name", "@")).removesuffix("."))
            elif value is not None:
                options[name] = self._item_parsers[name](value)
            # A null must not default to the apex or to the whole record set.
            elif name in ("name", "value", "data"):
                raise TaskError(f"{name} is null; give it, or check the variable that it comes from.")
        rule = self._capabilities.ttl
        if "ttl" in options and not (is_imported or rule.steps or rule.is_allowed(options["ttl"])):
            raise self._build_ttl_error(given["ttl"])
        return options

    def _parse_ttl(self, value: object) -> int:
        if type(value) is int and 0 <= value <= MAX_TTL:
            return value
        text = str(value).strip().lower().removesuffix(".0")
        if text == "auto" and self._capabilities.ttl.automatic is not None:
            return self._capabilities.ttl.automatic
        with suppress(dns.exception.DNSException, ValueError):
            if (ttl := dns.ttl.from_text(text)) <= MAX_TTL:
                return ttl
        raise self._build_ttl_error(value)

    def _build_ttl_error(self, value: object) -> TaskError:
        rule = self._capabilities.ttl
        minimum, maximum = rule.round_ttl(0), rule.round_ttl(MAX_TTL)
        automatic = "" if rule.automatic is None else f", or {rule.automatic} for automatic"
        return TaskError(f"ttl is {value!r:.80}; give {minimum} to {maximum} seconds{automatic}.")

    def _iter_specs(self, label: str, options: Json, explicit: Json, *, is_imported: bool) -> Iterator[RecordSetSpec]:
        """`explicit` holds the options that are not inherited. Addresses of both families yield two specs."""
        check_not_exclusive_and_absent(options["state"], explicit.get("exclusive", False), _ABSENT_REMEDY)
        is_present = options["state"] == "present"
        if "data" in options and options.get("type") == "SRV":
            options = _move_srv_fields_to_name(options)
        values = _parse_values(options)
        if values is None and is_present:
            raise TaskError("value is missing; give value, data or records.")
        exclusive = is_present and options["exclusive"]
        if not is_present or (exclusive and not values):
            _check_removal(options, values)
        if "priority" in explicit and options.get("type") in PRIORITY_TYPES:
            _check_priority(explicit["priority"], values)
        zone, line = options.get("zone"), options.get("line", 0)
        name = to_fqdn(options.get("name", "@"), zone)
        has_priority = "priority" in options
        types = (
            [options["type"]] if "type" in options else sorted({value.type for value, _is_bare_host in values or ()})
        )
        for record_type in types:
            if record_type == "TXT" and not self._capabilities.stores_marks and is_companion_name(name):
                if not is_imported:
                    raise TaskError(f"{name} TXT is reserved for marks; set owner or switched on the marked record.")
                self._dropped_options.setdefault("the mark record", []).append(name)
                continue
            attributes = self._select_attributes(record_type, options, explicit)
            typed_values = [
                DesiredValue(value, attributes, line, is_imported, is_bare_host, has_priority or not is_bare_host)
                for value, is_bare_host in values or ()
                if value.type == record_type
            ]
            yield RecordSetSpec(
                label, zone, name, record_type, is_present, exclusive, None if values is None else typed_values, line
            )

    def _select_attributes(self, record_type: str, options: Json, explicit: Json) -> Json:
        """An option that the type lacks is an error, unless it has its default value or is inherited."""
        if inapplicable := self._list_inapplicable_options(record_type, explicit):
            raise TaskError(f"{inapplicable[0]} is not a field of {record_type} records; omit it.")
        attributes = {name: options[name] for name in _NEUTRAL_ATTRIBUTES if name in options}
        return attributes | self._codec.select_options(record_type, options)

    def _list_inapplicable_options(self, record_type: str, options: Json) -> list[str]:
        inapplicable = self._codec.list_inapplicable_options(record_type, options)
        if record_type not in PRIORITY_TYPES and options.get("priority", DEFAULT_MX_PRIORITY) != DEFAULT_MX_PRIORITY:
            return ["priority", *inapplicable]
        return inapplicable


def _check_removal(options: Json, values: list[_ParsedValue] | None) -> None:
    if "name" not in options:
        raise TaskError('name is missing; to remove records, give their name ("@" for the apex).')
    if "type" not in options and (values is None or options["state"] == "present"):
        raise TaskError("type is missing; to remove a whole record set, give its type.")


def _check_priority(priority: int, values: list[_ParsedValue] | None) -> None:
    if values is None and priority != DEFAULT_MX_PRIORITY:
        raise TaskError("priority alone selects no record; give value too, or omit priority to remove the record set.")
    for value, _is_bare_host in values or ():
        if value.fields["priority"] != priority:
            raise TaskError(f"priority is {priority}, but value is {value.text}; give it only once.")


def _move_srv_fields_to_name(options: Json) -> Json:
    data = dict(options["data"])
    service, proto, host = (str(data.pop(field, None) or "").strip().lower() for field in _SRV_NAME_FIELDS)
    name = options.get("name", host or "@")
    labels = name.lower().split(".")
    prefix = [f"_{part.lstrip('_')}" for part in (service, proto) if part]
    missing = [label for label in prefix if label not in labels[:2]]
    if missing and name.startswith("_"):
        raise TaskError(f"data names the service {'.'.join(prefix)}, but name is {name}; keep only the name.")
    if missing:
        name = ".".join(missing if name == "@" else [*missing, name])
    return options | {"data": data} | ({"name": name} if missing or host else {})


def _parse_values(options: Json) -> list[_ParsedValue] | None:
    record_type, priority = options.get("type"), options.get("priority")
    if "data" in options:
        if "value" in options:
            raise TaskError("value and data are both given; keep one.")
        if record_type is None:
            raise TaskError("type is missing; data needs it.")
        inherited = {"priority": priority} if record_type in PRIORITY_TYPES else {}
        return [(parse_fields(record_type, inherited | options["data"]), False)]
    if "value" not in options:
        return None
    given = options["value"]
    if record_type in ADDRESS_TYPES and isinstance(given, str) and _ONE_ADDRESS.fullmatch(given):
        return [(parse_value(record_type, given), False)]
    if record_type not in TEXT_TYPES:
        given = from_json(given)
    texts = [parse_text("value", value) for value in (given if isinstance(given, list) else [given])]
    if record_type is None or record_type in ADDRESS_TYPES:
        texts = [word for text in texts for word in split_list_values([text]) or [text]]
    return [_parse_value_text(record_type, text, priority) for text in texts]


def _parse_value_text(record_type: str | None, text: str, priority: int | None) -> _ParsedValue:
    if record_type is None:
        with suppress(TaskError):
            return parse_address_value(text), False
        raise TaskError(f"{text!r} is not an IP address; correct it, or give the record's type.")
    if record_type in TEXT_TYPES and ("\n" in text or "\r" in text) and not is_quoted(text):
        raise TaskError(
            f"The {record_type} value has a line break; write it on one line, or give a list for several records."
        )
    if record_type == "MX" and len(text.split()) == 1:
        return parse_value(record_type, f"{DEFAULT_MX_PRIORITY if priority is None else priority} {text}"), True
    if priority is not None and record_type in ("SRV", "URI") and len(text.split()) < len(TYPES[record_type].fields):
        text = f"{priority} {text}"
    return parse_value(record_type, text), False
