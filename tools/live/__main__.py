"""`make live-test`. Without LIVE_ variables it runs against the simulators."""

import os
import sys
import tempfile
from contextlib import ExitStack

from tests.support.ansible import Ansible
from tests.support.clouds import Clouds
from tools.live.parts import PARTS, SIMULATED_VARIABLES, seed_simulators
from tools.live.session import Session

variables = {name: os.environ[name] for name in SIMULATED_VARIABLES if os.environ.get(name)}
default_flags = Clouds().get_behavior_flags()

for part in PARTS.values():
    if (missing := part.SIMULATED_VARIABLES.keys() - variables.keys()) and missing != part.SIMULATED_VARIABLES.keys():
        sys.exit(f"Set all of {', '.join(part.SIMULATED_VARIABLES)}, or none of them.")

with ExitStack() as stack:
    ansible = Ansible(stack.enter_context(tempfile.TemporaryDirectory()))
    if variables:
        overrides = {name: value for name, value in ansible.environment.items() if name not in ("HOME", "NO_GCE_CHECK")}
        ansible.environment = {**os.environ, **overrides}
    else:
        print("No LIVE_ variable is set, so this runs against the simulators.\n")
        variables, clouds = SIMULATED_VARIABLES, stack.enter_context(Clouds())
        seed_simulators(clouds)
        for simulator in clouds:
            ansible.environment |= simulator.get_environment()
        os.environ.clear()
        os.environ |= ansible.environment
    print(f"{'Part':12}{'Behaviour flag':40}{'Default':9}Observed")
    for name, part in PARTS.items():
        if part.SIMULATED_VARIABLES.keys() <= variables.keys():
            for flag, observed in part.observe_behavior(Session(ansible), variables):
                note = "" if observed == default_flags[flag] else "  <- differs"
                print(f"{name:12}{flag:40}{default_flags[flag]!s:9}{observed}{note}")
print("\nEvery change was predicted by check mode, was idempotent, and has been reverted.")
