"""A client that probes an address every few milliseconds. It runs as a separate process, for steady timing."""

import json
import select
import socket
import subprocess
import sys
import time
from itertools import groupby, pairwise

PORT = 8080
WARM_UP_PROBE_COUNT = 10
RESUME_TIMEOUT = 10


class Probe:
    """After `with Probe(client, address) as probe:`, these attributes are set:

    lost_count: the number of probes without a reply.
    outage: the longest time in seconds between two replies with a lost probe between them.
    servers: the hosts that replied, in order, without consecutive duplicates.
    """

    def __init__(self, client, address, interval=0.005):
        self._address = address
        self._command = [*client.command_prefix, "nice", "-n", "-15", sys.executable, "-IS", __file__]
        self._command += [address, str(interval)]

    def __enter__(self):
        self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._process.stdout.readline()
        return self

    def __exit__(self, error_type, *details):
        if error_type:
            self._process.kill()
            self._process.communicate()
            return
        probes = json.loads(self._process.communicate()[0])
        self.lost_count = sum(server is None for _send_time, server in probes)
        self.servers = [server for server, _group in groupby(server for _send_time, server in probes if server)]
        assert probes[-1][1], f"Traffic to {self._address} did not resume in {RESUME_TIMEOUT} s after {self.servers}."
        replies = [(-1, probes[0][0]), *((index, sent) for index, (sent, server) in enumerate(probes) if server)]
        gaps = [end - start for (before, start), (after, end) in pairwise(replies) if after > before + 1]
        self.outage = max(gaps, default=0.0)


def probe_until_stdin_closes(address, interval):
    udp = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
    probes = []

    def receive_replies(duration):
        deadline = time.monotonic() + duration
        while (remaining := deadline - time.monotonic()) > 0 and select.select([udp], [], [], remaining)[0]:
            index, server = udp.recv(128).decode().split()
            probes[int(index)][1] = server

    def send_probe():
        udp.sendto(str(len(probes)).encode(), (address, PORT))
        probes.append([time.monotonic(), None])
        receive_replies(interval)

    for _ in range(WARM_UP_PROBE_COUNT):
        send_probe()
    print("probing", flush=True)
    while not select.select([sys.stdin], [], [], 0)[0]:
        send_probe()
    # A route changes slightly before the replies resume, so the end of an outage is the first reply.
    deadline = time.monotonic() + RESUME_TIMEOUT
    send_probe()
    while not probes[-1][1] and time.monotonic() < deadline:
        send_probe()
    receive_replies(0.2)
    print(json.dumps(probes))


if __name__ == "__main__":
    probe_until_stdin_closes(sys.argv[1], float(sys.argv[2]))
