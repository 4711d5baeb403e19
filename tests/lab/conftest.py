import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Add the hosts' journals to the report of a failure."""
    report = yield
    if report.failed and (lab := getattr(item, "funcargs", {}).get("lab")):
        for name, host in lab.hosts.items():
            if host.is_running:
                report.sections.append((f"Journal of {name}", lab.get_journal(name, "--lines=40")))
    return report
