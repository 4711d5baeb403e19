import select
import socket
import socketserver
import ssl
import threading
from dataclasses import replace

import pytest
import trustme

from ansible_collections.cloudnet.failover.plugins.module_utils._core.deadline import Deadline
from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import (
    RequestNotSentError,
    TaskError,
    UnknownOutcomeError,
)
from ansible_collections.cloudnet.failover.plugins.module_utils._core.http_client import MAX_ATTEMPTS
from ansible_collections.cloudnet.failover.plugins.module_utils._core.parallel import MAX_PARALLEL, map_concurrently
from ansible_collections.cloudnet.failover.plugins.module_utils._core.plan import Request
from ansible_collections.cloudnet.failover.plugins.module_utils._core.rate_limiter import Quota, RateLimiter
from ansible_collections.cloudnet.failover.plugins.module_utils._core.transport import USER_AGENT, Endpoint
from tests.simulator.server import Response
from tests.unit.core.fake_api import TOKEN, FakeApi

PUT = Request("PUT", ("items", "a"))
FAULT_TYPES = ["503", "html", "applied-500", "applied-truncated", "applied-lost"]


@pytest.fixture
def closed_port():
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield bound_socket.getsockname()[1]


@pytest.fixture
def tls_api(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    fake_api = FakeApi().start(tls=context)
    yield fake_api
    fake_api.stop()


class Tunnel(socketserver.StreamRequestHandler):
    """A proxy that leads to one simulator."""

    def handle(self):
        while self.rfile.readline().strip():
            pass
        self.wfile.write(f"HTTP/1.1 {self.server.status} Tunnel\r\n\r\n".encode())
        with socket.create_connection(self.server.target) as api:
            peers = {api: self.connection, self.connection: api}
            while data := (source := select.select(list(peers), [], [])[0][0]).recv(65536):
                peers[source].sendall(data)


@pytest.fixture
def proxy(tls_api, tmp_path, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads, proxy.status = True, 200
        proxy.target = "127.0.0.1", int(tls_api.url.rpartition(":")[2])
        monkeypatch.setenv("no_proxy", "elsewhere.example")
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy
        proxy.shutdown()


def test_clients_of_one_endpoint_share_connection(fake_api, connect):
    for _ in range(3):
        connect(fake_api.url).get("items")
    assert len({call.client_port for call in fake_api.log}) == 1
    assert fake_api.log[0].headers["User-Agent"] == USER_AGENT


@pytest.mark.parametrize("fault", FAULT_TYPES)
def test_fault_retries_read_but_not_write(fake_api, client, fault):
    fake_api.faults = {0: fault, 2: fault}
    assert client.get("items") == {"items": []}
    with pytest.raises(UnknownOutcomeError):
        client.send(PUT)
    assert len(fake_api.writes) == 1


@pytest.mark.parametrize("fault", FAULT_TYPES)
def test_write_through_proxy_is_not_retried(tls_api, proxy, connect, fault):
    tls_api.faults[0] = fault
    with pytest.raises(UnknownOutcomeError):
        connect(tls_api.url).send(PUT)
    assert len(tls_api.writes) == 1


def test_rejected_proxy_tunnel_raises_request_not_sent(tls_api, proxy, connect):
    proxy.status = 407
    with pytest.raises(RequestNotSentError, match="through the proxy"):
        connect(tls_api.url).send(PUT)


def test_write_with_malformed_response_headers_is_not_retried(fake_api, client):
    fake_api.faults[0] = Response(200, {}, {"Content-Length": "999"})
    with pytest.raises(UnknownOutcomeError):
        client.send(PUT)
    assert len(fake_api.writes) == 1


@pytest.mark.parametrize(
    "second_response", [Response(404, {"error": "gone"}), Response(429, {}, {"Retry-After": "9999"})]
)
def test_failed_retry_of_idempotent_write_raises_unknown_outcome(fake_api, client, second_response):
    fake_api.faults = {0: "applied-lost", 1: second_response}
    with pytest.raises(UnknownOutcomeError):
        client.send(replace(PUT, idempotent=True))
    assert len(fake_api.writes) == 2


def test_lost_write_inside_error_handler_raises_unknown_outcome(fake_api, client, connect, closed_port):
    fake_api.faults[0] = "applied-lost"
    try:
        connect(f"http://127.0.0.1:{closed_port}").get("items")
    except RequestNotSentError:
        with pytest.raises(UnknownOutcomeError):
            client.send(PUT)
    assert len(fake_api.writes) == 1


def test_persistent_html_response_fails_with_clear_message(fake_api, client):
    fake_api.interceptors.append(lambda call: "html")
    with pytest.raises(TaskError, match="answered HTTP 502 with an HTML page; check api_url"):
        client.get("items")
    assert len(fake_api.log) == MAX_ATTEMPTS


def test_unreachable_api_fails_quickly(connect, closed_port, fake_clock):
    with pytest.raises(TaskError, match=r"Cannot reach .* \(Connection refused\)") as raised:
        connect(f"http://127.0.0.1:{closed_port}").send(PUT)
    assert not isinstance(raised.value, UnknownOutcomeError)
    assert fake_clock.skipped < 2


def test_rate_limited_write_waits_for_retry_after(fake_api, client, fake_clock):
    fake_api.faults[0] = Response(429, b"slow down", {"Retry-After": "300"})
    client.send(PUT)
    assert fake_api.items == {"a"}
    assert 299 < fake_clock.skipped < 302


def test_rate_limit_beyond_deadline_fails_immediately(fake_api, connect, fake_clock):
    fake_api.faults[0] = Response(429, {}, {"Retry-After": "300"})
    with pytest.raises(TaskError, match="rate limit to reset in 300 s"):
        connect(fake_api.url, wait_timeout=60).get("items")
    assert fake_clock.skipped < 1


def test_reported_quota_is_not_exceeded(fake_api, client, fake_clock):
    fake_api.faults[0] = Response(200, {}, {"Left": "1", "Reset": "30"})
    client.get("items")
    client.get("items")
    assert fake_clock.skipped == 0
    client.get("items")
    assert fake_clock.skipped > 29


def test_new_rate_limit_window_resets_quota(fake_api, client, fake_clock):
    fake_api.faults = {
        0: Response(200, {}, {"Left": "1", "Reset": "1"}),
        1: Response(200, {}, {"Left": "99", "Reset": "60"}),
    }
    for _ in range(5):
        client.get("items")
    assert fake_clock.skipped == 0


def test_quota_update_does_not_change_block_duration(fake_clock):
    rate_limiter = RateLimiter("Fake API")
    rate_limiter.block_for(10)
    rate_limiter.update_quota(Quota(99, 60))
    with rate_limiter.acquire(Deadline(600)):
        assert 9 < fake_clock.skipped < 11


def test_pagination_by_number_and_token_returns_all_pages(fake_api, client):
    fake_api.interceptors.append(
        lambda call: Response(200, {"n": int(call.get_parameter("page", 1)), "next": "" if call.query else 2})
    )
    request = Request("GET", ("items",))
    assert [page["n"] for page in client.fetch_numbered_pages(request, lambda page: 40)] == list(range(1, 41))
    assert [page["n"] for page in client.iter_linked_pages(request, "next", "page")] == [1, 2]


def test_map_concurrently_uses_at_most_max_parallel_threads():
    barrier = threading.Barrier(MAX_PARALLEL, timeout=30)

    def wait_for_others(_item):
        barrier.wait()
        return threading.get_ident()

    assert len(set(map_concurrently(wait_for_others, range(MAX_PARALLEL * 3)))) == MAX_PARALLEL


def test_redirect_is_not_followed(fake_api, client):
    with FakeApi() as other:
        fake_api.faults[0] = Response(307, {}, {"Location": f"{other.url}/items"})
        with pytest.raises(TaskError, match="redirect"):
            client.get("items")
        assert not other.log


def test_loopback_request_ignores_netrc_and_proxy(fake_api, connect, closed_port, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed_port}")
    connect(fake_api.url).get("items")
    assert fake_api.log[0].headers["Authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize("name", ["a/b", "a?b=c", "a#b", "../a", "a\r\nHost: b", "%2e%2e", "%2f"])
def test_special_characters_stay_in_one_path_segment(fake_api, client, name):
    client.send(Request("PUT", ("items", name)))
    assert fake_api.items == {name}


@pytest.mark.parametrize("name", ["", ".", ".."])
def test_dot_segment_is_rejected(fake_api, client, name):
    with pytest.raises(TaskError, match="cannot name a resource"):
        client.get("items", name)
    assert not fake_api.log


@pytest.mark.parametrize(
    "url",
    ["http://api.example", "http://127.0.0.1.example", "ftp://x", "api.example", "https://u:p@x", "https://x/?a", ""],
)
def test_unsafe_api_url_is_rejected(url):
    with pytest.raises(TaskError, match="api_url"):
        Endpoint.from_url(url)


def test_tls_is_verified_against_ca_path(tls_api, connect, tmp_path, monkeypatch):
    with pytest.raises(TaskError, match="not trusted"):
        connect(tls_api.url).get("items")
    assert connect(tls_api.url, str(tmp_path / "ca.pem")).get("items") == {"items": []}
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert connect(tls_api.url).get("items") == {"items": []}


def test_proxy_error_omits_proxy_password(tls_api, connect, closed_port, monkeypatch):
    monkeypatch.setenv("no_proxy", "elsewhere.example")
    monkeypatch.setenv("https_proxy", f"http://user:proxy-password@127.0.0.1:{closed_port}")
    with pytest.raises(TaskError, match="through the proxy") as raised:
        connect(tls_api.url).get("items")
    assert "proxy-password" not in str(raised.value)
