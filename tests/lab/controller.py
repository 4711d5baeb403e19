"""The Ansible controller of a lab: it runs in the client's namespace and reaches the hosts over SSH."""

import tempfile
from pathlib import Path

from tests.lab.machine import run_command
from tests.support.ansible import Ansible

SSH_USER = "admin"


class Controller(Ansible):
    def __init__(self, directory, simulators, client, image, stack):
        super().__init__(directory, *simulators)
        self._client = client
        # The path of a Unix socket is limited to 108 bytes, which pytest's directories can exceed.
        self._socket_directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-ssh-")))
        stack.callback(self.close_connections)
        private_key = self.directory / "id_ed25519"
        run_command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", private_key)
        self.public_key = private_key.with_suffix(".pub").read_text()
        known_hosts = self.write("known_hosts", "* " + (image / "etc/ssh/ssh_host_ed25519_key.pub").read_text())
        options = {
            "IdentityFile": private_key,
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": known_hosts,
            # The default key exchange takes several times as much CPU time.
            "KexAlgorithms": "curve25519-sha256",
        }
        ssh_config = self.write("ssh_config", "".join(f"{name} {value}\n" for name, value in options.items()))
        self.environment |= {
            "ANSIBLE_SSH_EXECUTABLE": "ssh",
            "ANSIBLE_SSH_COMMON_ARGS": f"-F {ssh_config}",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self._socket_directory),
            "ANSIBLE_SSH_CONTROL_PATH": "%(directory)s/%%h",
        }

    def run_command(self, *command, **options):
        # On real hosts, the daemons do not compete with the controller for CPU time.
        return super().run_command(*self._client.command_prefix, "nice", "-n", "10", *command, **options)

    def close_connections(self, address="*"):
        """Stop the persistent SSH connections to one address, or to all."""
        for path in self._socket_directory.glob(address):
            run_command("ssh", "-F", "none", "-S", path, "-O", "exit", path.name, fails=None)
