"""The service behind the address. It answers TCP and UDP with its host's name, and has an HTTP health endpoint."""

import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

PORT = 8080
# The README's example checks this port.
HTTPS_PORT = 443
HEALTH_PORT = 8081
HEALTH_MODE_FILE = "/run/lab-health-mode"


def send_host_name(connection):
    connection.sendall(socket.gethostname().encode())


def send_health(connection):
    mode = Path(HEALTH_MODE_FILE).read_text() if Path(HEALTH_MODE_FILE).exists() else "pass"
    connection.recv(4096)
    response = b"HTTP/1.0 503 Unavailable\r\n\r\n" if mode == "fail" else b"HTTP/1.0 200 OK\r\n\r\n"
    if mode == "slow":
        for byte in response:
            connection.sendall(bytes([byte]))
            time.sleep(1)
    else:
        connection.sendall(response)


def serve_tcp(port, handler):
    def handle_connection(connection):
        with connection, suppress(OSError):
            handler(connection)

    listener = socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
    while True:
        threading.Thread(target=handle_connection, args=(listener.accept()[0],), daemon=True).start()


def serve_udp():
    udp = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    udp.bind(("::", PORT))
    name = socket.gethostname().encode()
    while True:
        index, client = udp.recvfrom(64)
        # There is no route to the client while the host's link is down.
        with suppress(OSError):
            udp.sendto(index + b" " + name, client)


if __name__ == "__main__":
    for arguments in ((PORT, send_host_name), (HTTPS_PORT, send_host_name), (HEALTH_PORT, send_health)):
        threading.Thread(target=serve_tcp, args=arguments, daemon=True).start()
    serve_udp()
