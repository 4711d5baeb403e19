"""The simulators' base class: a loopback HTTP server with routes, a request log, latency and faults."""

import json
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

# The request is not applied.
FAULTS_BEFORE = ("429", "503", "html", "timeout")
# The request is applied, but the client cannot know.
FAULTS_AFTER = ("applied-500", "applied-truncated", "applied-timeout", "applied-lost")
FAULTS = FAULTS_BEFORE + FAULTS_AFTER


@dataclass
class Call:
    method: str
    path: str
    # Every value of every parameter; `get_parameter` gives the last.
    query: dict
    headers: Message
    raw: bytes
    client_port: int
    status: int | None = None

    def get_parameter(self, name, default=None):
        return self.query.get(name, [default])[-1]

    @property
    def body(self):
        return json.loads(self.raw) if self.raw else None


@dataclass
class Response(Exception):
    """Returned or raised by a route. A route may also return a bare body, for a 200."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


def route(method, pattern):
    """Mark a method as a handler. Each `{}` in the pattern is a path segment, passed after the call."""

    def mark(handler):
        regex = re.compile(re.escape(pattern).replace(r"\{\}", "([^/]+)"))
        handler.routes = [*getattr(handler, "routes", ()), (method, regex)]
        return handler

    return mark


class Simulator:
    """Subclasses add routes, `build_error` and `get_snapshot`. Routes run one at a time, holding `lock`."""

    def __init__(self, latency=0.0):
        self.latency = latency
        self.log = []
        # CPU time spent on computing responses, in addition to the latency.
        self.busy_seconds = 0.0
        # A fault, a Response, or a function of the call that returns either or None, by index in the log.
        self.faults = {}
        # Functions of the call: interceptors may respond instead of the API, observers run after it.
        self.interceptors = []
        self.observers = []
        # Functions of the call and a successful response's body that return the body to send.
        self.response_filters = []
        # A condition, so that a long poll can wait without holding up other calls.
        self.lock = threading.Condition()
        # Tests that skip sleeps replace this with a FakeClock.
        self.time = time
        self._routes = [
            (method, regex, getattr(self, name))
            for name in dir(type(self))
            for method, regex in getattr(getattr(type(self), name), "routes", ())
        ]

    def build_error(self, status, text):
        """A Response in the API's own error format."""
        raise NotImplementedError

    def get_snapshot(self):
        """All that a user could lose or gain, as a set of hashable items free of ids, order and times."""
        raise NotImplementedError

    def get_environment(self):
        """The variables that point the collection at this simulator."""
        raise NotImplementedError

    def is_write(self, call):
        return call.method != "GET"

    @property
    def writes(self):
        return [call for call in self.log if self.is_write(call)]

    def dispatch(self, call):
        """Override to add what every route shares, such as authentication and rate limits."""
        for method, regex, handler in self._routes:
            if method == call.method and (match := regex.fullmatch(call.path)):
                return handler(call, *map(unquote, match.groups()))
        return self.build_error(404, "Not found")

    def start(self, tls=None):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.simulator = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def stop(self):
        # Wakes the accepting thread, which otherwise notices only twice a second.
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()

    def handle_call(self, call):
        """Return the response, and the fault injected into it, if any."""
        time.sleep(self.latency)
        with self.lock:
            start = time.thread_time()
            fault = self.faults.pop(len(self.log), None)
            self.log.append(call)
            for intercept in [fault] if callable(fault) else [] if fault else self.interceptors:
                if fault := intercept(call):
                    break
            response = fault if isinstance(fault, Response) else self._build_response(call, fault)
            call.status = response.status
            for observe in self.observers:
                observe(call)
            if response.status < 300:
                for filter_body in self.response_filters:
                    response = Response(response.status, filter_body(call, response.body), response.headers)
            # Encoded under the lock, because a body may be part of the state.
            payload = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
            self.busy_seconds += time.thread_time() - start
        return Response(response.status, payload, response.headers), fault

    def _build_response(self, call, fault):
        if fault == "429":
            return Response(429, self.build_error(429, "Too many requests").body, {"Retry-After": "1"})
        if fault == "html":
            return Response(502, b"<html><h1>502 Bad Gateway</h1></html>", {"Content-Type": "text/html"})
        if fault in FAULTS_BEFORE:
            return self.build_error(503, "Service unavailable")
        try:
            response = self.dispatch(call)
        except Response as raised:
            response = raised
        if fault == "applied-500":
            return self.build_error(500, "Internal error")
        return response if isinstance(response, Response) else Response(200, response)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def serve(self):
        url = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = parse_qs(url.query, keep_blank_values=True)
        call = Call(self.command, url.path, query, self.headers, raw, self.client_address[1])
        response, fault = self.server.simulator.handle_call(call)
        if fault in ("timeout", "applied-timeout"):
            self.rfile.read()  # Send nothing until the client disconnects.
        if fault in ("timeout", "applied-timeout", "applied-lost"):
            self.close_connection = True
            return
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(response.body))
        self.end_headers()
        if fault == "applied-truncated":
            self.close_connection = True
        self.wfile.write(response.body[: len(response.body) // 2] if fault == "applied-truncated" else response.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *args):
        pass
