"""The shortcuts for normalized values agree with the parsers that they bypass."""

from hypothesis import example, given
from hypothesis import strategies as st

from ansible_collections.cloudnet.failover.plugins.module_utils._core.errors import TaskError
from ansible_collections.cloudnet.failover.plugins.module_utils._dns.rdata import parse_value


def parse_or_reject(*arguments):
    try:
        return parse_value(*arguments)
    except TaskError:
        return None


@given(
    st.lists(
        st.sampled_from(["0", "9", "00", "01", "99", "199", "249", "255", "256", "1000", ""]), min_size=3, max_size=5
    )
)
@example(["1", "2", "3", "4", ""])
@example(["1", "2", "3", ""])
@example(["255", "0", "199", "249"])
def test_ipv4_shortcut_equals_parser(octets):
    text = ".".join(octets)
    assert parse_or_reject("A", text) == parse_or_reject("A", f" {text}")


@given(
    st.lists(st.sampled_from(["a", "_x-1", "7", "", "x" * 63, "x" * 64]), max_size=5), st.sampled_from([None, "a.b"])
)
@example(["x" * 63] * 4, None)
@example(["a", "b"], "example.com")
def test_host_shortcut_equals_parser(labels, origin):
    text = ".".join(labels)
    assert parse_or_reject("CNAME", text, origin) == parse_or_reject("CNAME", f"{text} ", origin)
