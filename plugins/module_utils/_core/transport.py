"""An API endpoint: URL validation, proxy and CA selection, and classification of connection errors."""

from __future__ import annotations

import os
import ssl
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from .errors import RequestNotSentError, TaskError, UnknownOutcomeError
from .parallel import MAX_PARALLEL

with suppress(ImportError):
    import netaddr
    import requests
    import urllib3

USER_AGENT = "ansible-cloudnet.failover/2.0.0"
CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")


@dataclass(frozen=True)
class Endpoint:
    url: str
    proxy: str | None
    ca_path: str | None

    @classmethod
    def from_url(cls, url: str, ca_path: str | None = None) -> Endpoint:
        url = url.strip().rstrip("/")
        ca_path = ca_path or next(filter(None, map(os.environ.get, CA_VARIABLES)), None)
        if _is_plain_loopback(url):
            # A proxy would see the credential in the clear.
            return cls(url, None, ca_path)
        if ca_path and not os.path.exists(ca_path):
            raise TaskError(f"The CA bundle {ca_path} does not exist; correct ca_path or {', '.join(CA_VARIABLES)}.")
        return cls(url, requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url)), ca_path)

    def open(self) -> requests.Session:
        session = requests.Session()
        # The environment was read above. If enabled, this lets ~/.netrc replace the credential.
        session.trust_env = False
        session.proxies = {"https": self.proxy} if self.proxy else {}
        session.verify = self.ca_path or True
        session.headers.update({"User-Agent": USER_AGENT, "Accept": "application/json"})
        adapter = requests.adapters.HTTPAdapter(pool_maxsize=MAX_PARALLEL, pool_block=True)
        session.mount("http://", adapter)
        session.mount("https://", adapter)
        return session

    def classify_error(self, error: requests.RequestException) -> TaskError:
        """Distinguish a request that was not sent from one that the server may have received."""
        causes: list[BaseException] = [error]
        # A TaskError in the chain belongs to an earlier request, whose handler sent this one.
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and not isinstance(cause, TaskError):
            causes.append(cause)
        root = causes[-1]
        if isinstance(root, ssl.SSLCertVerificationError):
            return TaskError(
                f"The certificate of {self.url} is not trusted ({root.verify_message}); for a private CA, set ca_path."
            )
        # A ProxyError proves nothing: urllib3 also raises it when a tunnel closes after the request.
        was_not_sent = (
            any(isinstance(cause, urllib3.exceptions.ConnectTimeoutError) for cause in causes)
            or isinstance(error, requests.exceptions.InvalidURL | requests.exceptions.InvalidSchema)
            or str(root).startswith("Tunnel connection failed")
        )
        # The error's own text can hold the proxy's password.
        reason = getattr(root, "strerror", None) or (
            "timed out" if isinstance(root, TimeoutError) else "connection lost"
        )
        if not was_not_sent:
            component = "the proxy" if self.proxy else "the network"
            return UnknownOutcomeError(
                f"No complete reply came from {self.url} ({reason}); check {component}, then run again."
            )
        if self.proxy:
            return RequestNotSentError(f"Cannot reach {self.url} through the proxy; check HTTPS_PROXY and NO_PROXY.")
        return RequestNotSentError(f"Cannot reach {self.url} ({reason}); check the network and api_url.")


def _is_plain_loopback(url: str) -> bool:
    """Return whether `url` is HTTP on loopback. Raise TaskError unless it is that or HTTPS."""
    try:
        parts = urlsplit(url)
        host, has_port_zero = parts.hostname or "", parts.port == 0
        requests.Request("GET", url).prepare()
    except ValueError:
        raise TaskError("api_url is not a URL; give one like https://api.example.com.") from None
    if "@" in parts.netloc or has_port_zero or not url.isprintable() or set(url) & set("?# \\"):
        raise TaskError("api_url may hold only a scheme, a host, a port and a path; remove the rest.")
    if parts.scheme == "https":
        return False
    if parts.scheme == "http":
        with suppress(netaddr.AddrFormatError):
            if host == "localhost" or netaddr.IPAddress(host).is_loopback():
                return True
    raise TaskError(
        f"api_url {url} would send the credential unencrypted; use https:// (http:// is for loopback only)."
    )
