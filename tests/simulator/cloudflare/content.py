"""What the API accepts as the value of each type, and how it normalizes it."""

import ipaddress
import re

from tests.simulator.cloudflare.rules import build_error_response, require

U8, U16 = (0, 255), (0, 65535)
_TLSA = {"usage": U8, "selector": U8, "matching_type": U8, "certificate": str}
_SVCB = {"priority": U16, "target": str, "value": str}
DATA_FIELDS = {
    "CAA": {"flags": U8, "tag": str, "value": str},
    "CERT": {"type": U16, "key_tag": U16, "algorithm": U8, "certificate": str},
    "DNSKEY": {"flags": U16, "protocol": U8, "algorithm": U8, "public_key": str},
    "DS": {"key_tag": U16, "algorithm": U8, "digest_type": U8, "digest": str},
    "HTTPS": _SVCB,
    "LOC": {
        "lat_degrees": (0, 90),
        "lat_minutes": (0, 59),
        "lat_seconds": (0, 59.999),
        "lat_direction": str,
        "long_degrees": (0, 180),
        "long_minutes": (0, 59),
        "long_seconds": (0, 59.999),
        "long_direction": str,
        "altitude": (-100000, 42849672.95),
        **dict.fromkeys(("size", "precision_horz", "precision_vert"), (0, 90000000)),
    },
    "NAPTR": {"order": U16, "preference": U16, "flags": str, "service": str, "regex": str, "replacement": str},
    "SMIMEA": _TLSA,
    "SRV": {"priority": U16, "weight": U16, "port": U16, "target": str},
    "SSHFP": {"algorithm": U8, "type": U8, "fingerprint": str},
    "SVCB": _SVCB,
    "TLSA": _TLSA,
    "URI": {"weight": U16, "target": str},
}
TYPES = {"A", "AAAA", "CNAME", "MX", "NS", "OPENPGPKEY", "PTR", "TXT", *DATA_FIELDS}

_HEX_FIELD = {"DS": "digest", "SMIMEA": "certificate", "SSHFP": "fingerprint", "TLSA": "certificate"}
_CONTENT_FORMAT = {
    "CAA": '{} {} "{}"',
    "LOC": "{} {} {:.3f} {} {} {} {:.3f} {} {:.2f} {:.2f} {:.2f} {:.2f}",
    "NAPTR": '{} {} "{}" "{}" "{}" {}',
    "SRV": "{1} {2} {3}",
    "URI": '{} "{}"',
}
_HOST = re.compile(r"[\w*/-]{1,63}(\.[\w*/-]{1,63})*", re.ASCII)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')


def to_punycode(name):
    return ".".join(
        label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in name.split(".")
    )


def is_host(name):
    return len(name) <= 253 and _HOST.fullmatch(name)


def normalize_value(record_type, body, behavior_flags):
    """Return the `content`, `data` and `priority` of the stored record."""
    require(record_type in TYPES, 9000, "DNS record type is invalid.")
    value = (
        _normalize_data(record_type, body.get("data"), behavior_flags)
        if record_type in DATA_FIELDS
        else _normalize_content(record_type, body, behavior_flags)
    )
    if record_type in ("MX", "URI"):
        require(_is_in_range(body.get("priority"), U16), 9100, "priority is a required field.")
        value["priority"] = body["priority"]
    return value


def parse_txt_strings(content):
    if not (content.startswith('"') and content.endswith('"')):
        require(content.replace('\\"', "").count('"') % 2 == 0, 9015, "TXT content has unbalanced quotes.")
        return [content.encode()]
    require(not _STRING.sub("", content).strip(), 9015, "TXT content has unbalanced quotes.")
    return [
        re.sub(rb"\\(\d{3}|.)", lambda match: bytes([int(match[1])]) if match[1][1:] else match[1], string.encode())
        for string in _STRING.findall(content)
    ]


def _normalize_content(record_type, body, behavior_flags):
    content = body.get("content")
    require(isinstance(content, str) and content, 9207, "content is a required field.")
    require(not body.get("data"), 9207, f"data is not a field of {record_type} records.")
    if record_type in ("A", "AAAA"):
        try:
            content = str((ipaddress.IPv4Address if record_type == "A" else ipaddress.IPv6Address)(content))
        except ValueError:
            raise build_error_response(
                9005 if record_type == "A" else 9006, f"Content for {record_type} record is invalid."
            ) from None
    elif record_type == "TXT":
        content = _normalize_txt(content, behavior_flags)
    elif record_type != "OPENPGPKEY" and (record_type, content) != ("MX", "."):
        content = to_punycode(content.removesuffix("."))
        is_name = is_host(content) and (record_type == "PTR" or not re.fullmatch("[0-9.]+", content))
        require(is_name, 9009 if record_type == "MX" else 9007, f"Content for {record_type} record must be a hostname.")
        content = content if behavior_flags.preserves_notation and record_type in ("NS", "PTR") else content.lower()
    return {"content": content}


def _normalize_txt(content, behavior_flags):
    strings = [
        string[start : start + 255]
        for string in parse_txt_strings(content)
        for start in range(0, len(string) or 1, 255)
    ]
    require(any(strings), 9015, "TXT content must not be empty.")
    require(sum(len(string) + 1 for string in strings) <= 4096, 9015, "TXT content is too long.")
    if not content.startswith('"') and not behavior_flags.adds_txt_quotes:
        return content
    encoding = "ascii" if behavior_flags.escapes_non_ascii else "utf-8"

    def escape(match):
        return f"\\{match[0]}" if match[0] in '"\\' else f"\\{ord(match[0]) & 255:03}"

    special = re.compile('["\\\\\x00-\x1f\udc80-\udcff]')
    return " ".join(f'"{special.sub(escape, string.decode(encoding, "surrogateescape"))}"' for string in strings)


def _normalize_data(record_type, given, behavior_flags):
    require(isinstance(given, dict), 9101, f"{next(iter(DATA_FIELDS[record_type]))} is a required data field.")
    for name in given:
        require(name in DATA_FIELDS[record_type], 9207, f"{name} is not a data field of {record_type} records.")
    data = {}
    for name, allowed in DATA_FIELDS[record_type].items():
        is_optional = record_type == "LOC" and re.search("minutes|seconds|size|precision", name)
        data[name] = given.get(name, 0 if is_optional else None)
        require(_is_in_range(data[name], allowed), 9101, f"{name} is a required data field, or is out of range.")
    if record_type == "SRV":
        data["target"] = data["target"].removesuffix(".") or "."
    if not behavior_flags.preserves_notation:
        _normalize_notation(record_type, data)
    content = _CONTENT_FORMAT.get(record_type, " ".join(["{}"] * len(data))).format(*data.values()).strip()
    return {"content": content, "data": data} | ({"priority": data["priority"]} if record_type == "SRV" else {})


def _normalize_notation(record_type, data):
    if record_type in _HEX_FIELD:
        data[_HEX_FIELD[record_type]] = data[_HEX_FIELD[record_type]].upper()
    elif record_type == "SRV":
        data["target"] = data["target"].lower()
    elif record_type == "CAA":
        data["tag"] = data["tag"].lower()
    elif record_type in ("HTTPS", "SVCB"):
        parameters = sorted(re.findall(r'([\w-]+)(?:="([^"]*)"|=(\S*))?', data["value"]))
        data["value"] = " ".join(f'{key}="{quoted or bare}"' for key, quoted, bare in parameters)
        data["target"] = data["target"].removesuffix(".") + "."


def _is_in_range(value, allowed):
    if allowed is str:
        return isinstance(value, str)
    return type(value) in (int, float) and allowed[0] <= value <= allowed[1]
