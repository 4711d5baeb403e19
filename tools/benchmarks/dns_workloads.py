"""Generated zones, and the Ansible commands that apply them through each interface, for any DNS provider."""

import itertools
import json
from functools import partial
from ipaddress import ip_address

from tests.contract.adapter import load_adapters
from tools.benchmarks.timing import LATENCY, REPEATS, create_runner, get_median, measure

ZONE = "example.com"
TTL = 300


def build_hosts(count):
    """Return items for `records`, with one A record for each name."""
    return [_build_item(f"host{number}", "A", ip_address("198.18.0.1") + number) for number in range(count)]


def build_mixed_records(count):
    """Return items of four types, with several records for some names, and no value that occurs twice."""

    def iter_items():
        for number in itertools.count():
            name = f"app{number}.region{number % 7}"
            yield _build_item(name, "A", ip_address("198.18.0.1") + number)
            yield _build_item(name, "A", ip_address("198.19.0.1") + number)
            yield _build_item(name, "AAAA", ip_address("2001:db8::1") + number * 0x10001)
            yield _build_item(f"www.{name}", "CNAME", f"{name}.{ZONE}")
            yield _build_item(f"_verify.{name}", "TXT", f"v=verify1; id={number:032x}")

    return list(itertools.islice(iter_items(), count))


def _build_item(name, record_type, value):
    return {"name": name, "type": record_type, "value": str(value), "ttl": TTL}


class Workloads:
    """The `build_*` methods return a command, which `measure` times against a new simulator."""

    def __init__(self, directory, provider):
        self.provider = provider
        self.adapter = load_adapters()[provider]
        self.module = f"cloudnet.failover.{self.adapter.module}"
        self.ansible = create_runner(directory)
        # The records of the zone after the last measurement.
        self.final_records = []
        self._file_numbers = itertools.count()

    def measure(self, command, initial_records, repeats=REPEATS, configure=None):
        """`configure` gets the running simulator, and returns environment variables to set, or to unset with None."""

        def measure_once():
            simulator = self.adapter.build_simulator(ZONE, latency=LATENCY)
            for (name, record_type), items in itertools.groupby(initial_records, lambda r: (r["name"], r["type"])):
                values = [item["value"] for item in items]
                self.adapter.add_record_set(simulator, f"{name}.{ZONE}", record_type, values, TTL)
            environment = self.ansible.environment
            with simulator:
                variables = environment | simulator.get_environment() | (configure(simulator) if configure else {})
                self.ansible.environment = {name: value for name, value in variables.items() if value is not None}
                timing = measure(command, simulator, repeats=1)
            self.ansible.environment = environment
            self.final_records = sorted(self.adapter.list_records(simulator))
            return timing

        return get_median([measure_once() for _ in range(repeats)])

    def write_file(self, suffix, content):
        return self.ansible.write(f"{self.provider}{next(self._file_numbers)}.{suffix}", content)

    def build_play(self, tasks, *flags, **keywords):
        playbook = self.write_file("yml", [{"hosts": "localhost", "gather_facts": False, "tasks": tasks, **keywords}])
        return partial(self.ansible.run_playbook, playbook, *flags)

    def build_list_task(self, records, *flags, purge=False, **keywords):
        return self.build_play([{self.module: {"zone": ZONE, "records": records, "purge": purge}}], *flags, **keywords)

    def build_loop(self, records, module=None, arguments=None):
        arguments = arguments or {"zone": ZONE, "name": "{{ item.name }}", "type": "A", "value": "{{ item.value }}"}
        task = {module or self.module: arguments | {"ttl": TTL}, "loop": "{{ records }}"}
        return self.build_play([task], vars={"records": records})

    def build_separate_tasks(self, records, module=None, **keywords):
        return self.build_play([{module or self.module: {"zone": ZONE, **item}} for item in records], **keywords)

    def build_vars_file_task(self, records):
        return self.build_list_task("{{ records }}", vars_files=[str(self.write_file("yml", {"records": records}))])

    def build_json_file_task(self, records, *flags):
        path = self.write_file("json", json.dumps(records))
        return self.build_list_task(f"{{{{ lookup('file', '{path}') | from_json }}}}", *flags)

    def build_zone_file_task(self, records):
        return self.build_list_task(self.build_zone_file_template(records), purge=True)

    def build_address_map_task(self, records):
        path = self.write_file("json", json.dumps({item["name"]: item["value"] for item in records}))
        return self.build_list_task(f"{{{{ lookup('file', '{path}') | from_json | cloudnet.failover.dns_records }}}}")

    def build_ad_hoc_command(self, arguments, module_suffix=""):
        pairs = " ".join(f"{name}={value}" for name, value in {"zone": ZONE, **arguments}.items())
        return partial(self.ansible.run_adhoc, self.adapter.module + module_suffix, pairs)

    def build_dns_sync(self, records):
        variables = {"zone": ZONE, "file": self._write_zone_file(records), "purge": True, "dns_provider": self.provider}
        extra_vars = " ".join(f"dns_sync_{name}={value}" for name, value in variables.items())
        return partial(self.ansible.run_playbook, "cloudnet.failover.dns_sync", "-e", extra_vars)

    def build_zone_file_template(self, records):
        path = self._write_zone_file(records)
        return f"{{{{ lookup('file', '{path}') | cloudnet.failover.from_zone_file('{ZONE}') }}}}"

    def _write_zone_file(self, records):
        formats = {"CNAME": "{}.", "TXT": '"{}"'}
        lines = (
            f"{item['name']} {TTL} IN {item['type']} {formats.get(item['type'], '{}').format(item['value'])}\n"
            for item in records
        )
        return self.write_file("zone", "".join(lines))
