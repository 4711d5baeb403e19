"""cf_record and cf_record_info on example.com."""

from tests.support.module_contract import assert_module_contract
from tests.support.module_runner import get_error_message, run_module_ok

ZONE = {"zone": "example.com"}


def apply_task(cloudflare, **options):
    """Preview, run and rerun a task that must succeed. Return the run's result."""
    result = assert_module_contract(cloudflare, "cf_record", ZONE | options)
    assert not result.get("failed"), result["msg"]
    return result


def get_task_error(cloudflare, **options):
    message = get_error_message(cloudflare, "cf_record", ZONE | options)
    assert "\n" not in message
    return message


def read_records(cloudflare, **options):
    return run_module_ok(cloudflare, "cf_record_info", ZONE | options)["records"]


def get_batch_body(cloudflare):
    """Return the body of the only write so far."""
    (write,) = cloudflare.writes
    assert write.path.endswith("/dns_records/batch")
    return write.body
