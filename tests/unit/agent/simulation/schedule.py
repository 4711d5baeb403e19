"""Seeded schedules: a burst of random faults, then an episode in which the traffic must stay where it is."""

from contextlib import suppress

from ansible_collections.cloudnet.failover.plugins.module_utils._agent.events import CheckFinished, RequestReceived
from tests.unit.agent.simulation.cluster import Cluster
from tests.unit.agent.simulation.member import WATCHDOG_TIMEOUT
from tests.unit.agent.simulation.scheduler import InvariantError

# Short pauses hit elections and moves in progress.
PAUSE_LIMITS = (0.1, 0.7, 0.7, 2, 2, 4, 12)


def run_schedule(seed):
    """Raise InvariantError, with the seed and a trace, if an invariant does not hold."""
    try:
        _run(Cluster(seed))
    except InvariantError as error:
        trace = []
        with suppress(InvariantError):
            _run(Cluster(seed, trace))
        error.add_note("\n".join([*trace, f"Seed: {seed}"]))
        raise


def _run(cluster):
    random = cluster.random
    # Maps the name of each fault that has not ended to the function that ends it.
    repairs = {}
    for _index in range(random.randint(1, 5)):
        if repairs and random.random() < 0.3:
            _apply_repair(cluster, repairs, random.choice(list(repairs)))
        else:
            master = cluster.cloud.target
            member = master if master and random.random() < 0.5 else random.choice(cluster.members)
            inject = random.choice(FAULTS)
            cluster.log(f"{inject.__name__}: {member}")
            if repair := inject(cluster, member):
                repairs[f"{inject.__name__}: {member} at {cluster.scheduler.now}"] = repair
        cluster.scheduler.run_for(random.random() * random.choice(PAUSE_LIMITS))
    is_partitioned = bool(cluster.blocked_links)
    master = cluster.wait_for_convergence()
    is_exempt = (
        not master or is_partitioned or (cluster.is_linode and cluster.cloud.is_recovering_from_two_faults(master))
    )
    if not is_exempt and master.is_healthy and master.is_eligible and cluster.is_sticky:
        cluster.guard = 5, {master}
    for name in list(repairs):
        _apply_repair(cluster, repairs, name)
    master = cluster.wait_for_convergence()
    # A failed takeover leaves a back-off, after which a preferred member may return.
    if not cluster.failing_members and (cluster.is_sticky or master is cluster.members[0]):
        episode = random.choice(EPISODES)
        cluster.log(episode.__name__)
        episode(cluster, master)
        cluster.wait_for_convergence()


def _apply_repair(cluster, repairs, name):
    cluster.log(f"end of {name}")
    repairs.pop(name)()


def kill_host(cluster, member):
    member.power_off()
    return member.power_on


def kill_agent(cluster, member):
    member.stop_agent()


def inject_agent_freeze(cluster, member):
    member.stop_agent(WATCHDOG_TIMEOUT)


def kill_keepalived(cluster, member):
    member.keepalived.kill()
    return lambda: member.is_powered and member.keepalived.start()


def block_host(cluster, member):
    def set_isolated(is_isolated):
        member.is_isolated = is_isolated
        cluster.update_network(member)

    set_isolated(True)
    return lambda: set_isolated(False)


def block_vrrp(cluster, member):
    outbound, inbound = {(member, peer) for peer in member.peers}, {(peer, member) for peer in member.peers}
    links = cluster.random.choice(
        (outbound, inbound, outbound | inbound, {(member, cluster.random.choice(member.peers))})
    )

    def restore_links():
        cluster.blocked_links -= links
        cluster.update_network()

    cluster.blocked_links |= links
    cluster.update_network()
    return restore_links


def fail_check(cluster, member):
    member.set_health(False)
    return lambda: member.set_health(True)


def inject_driver_fault(cluster, member):
    member.driver.set_broken(True)
    if not cluster.is_linode:
        cluster.failing_members.add(member)
    return lambda: member.driver.set_broken(False)


def fail_promotion(cluster, member):
    if not cluster.has_promote_command:
        return None
    member.promotion_fails = True
    cluster.failing_members.add(member)
    return lambda: setattr(member, "promotion_fails", False)


def inject_external_change(cluster, member):
    cluster.cloud.inject_external_change(member)


def start_maintenance(cluster, member):
    member.set_maintenance(True)
    return lambda: member.set_maintenance(False)


def request_switch(cluster, member):
    cluster.random.choice(member.peers).post(RequestReceived("take", 3))


def request_step_aside(cluster, member):
    member.post(RequestReceived("step-aside", 3))


FAULTS = (
    kill_host,
    kill_agent,
    inject_agent_freeze,
    kill_keepalived,
    block_host,
    block_vrrp,
    fail_check,
    inject_driver_fault,
    fail_promotion,
    inject_external_change,
    start_maintenance,
    request_switch,
    request_step_aside,
)


def fail_all_checks(cluster, master):
    """The checks fail, and later pass, in any order and up to one check interval apart."""
    cluster.guard = 2, {master}
    spread = master.config.group.check.effective_interval
    for is_healthy in (False, True):
        for member in cluster.members:
            cluster.scheduler.call_later(
                cluster.random.random() * spread * (0.3 if is_healthy else 1), member.set_health, is_healthy
            )
        cluster.scheduler.run_for(cluster.random.uniform(6, 9))


def drop_one_check(cluster, master):
    cluster.guard = 2, {master}
    master.post(CheckFinished("the check times out", cluster.scheduler.now))
    cluster.scheduler.call_later(0.01, master.start_checks)


def disable_standby_briefly(cluster, master):
    cluster.guard = 5, {master}
    repair = cluster.random.choice((block_host, block_host, kill_host))(cluster, cluster.random.choice(master.peers))
    cluster.scheduler.run_for(cluster.random.uniform(0.1, cluster.random.choice((1, 4, 14))))
    repair()


def drop_adverts_or_switch(cluster, master):
    """On GCE, one second without VRRP moves nothing. On Linode, the address is served throughout a switch."""
    if cluster.is_linode:
        cluster.guard = 1, set(cluster.members)
        request_switch(cluster, master)
        return
    cluster.guard = 5, {master}
    repair = block_vrrp(cluster, master)
    cluster.scheduler.run_for(cluster.random.random())
    repair()


EPISODES = (
    fail_all_checks,
    fail_all_checks,
    drop_one_check,
    disable_standby_briefly,
    disable_standby_briefly,
    drop_adverts_or_switch,
)
