"""The parts of the live test. Each modifies only the resources that its variables name, and restores them.

A part is a module with:
- `SIMULATED_VARIABLES`: its environment variables, with the values that fit `Clouds`. It runs if all of them are set.
- `observe_behavior(session, variables)`: yields (name of a simulator's behaviour flag, observed value).
- Optionally `seed_simulators(clouds)`: adds the resources that it needs to the simulators.
"""

from tools.live import cloud_dns, cloudflare, gce, linode, linode_dns

PARTS = {"cloud_dns": cloud_dns, "cloudflare": cloudflare, "gce": gce, "linode": linode, "linode_dns": linode_dns}
SIMULATED_VARIABLES = {name: value for part in PARTS.values() for name, value in part.SIMULATED_VARIABLES.items()}


def seed_simulators(clouds):
    for part in PARTS.values():
        if hasattr(part, "seed_simulators"):
            part.seed_simulators(clouds)
