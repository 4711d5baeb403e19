"""Network namespaces, and lab hosts: a namespace in which a throwaway copy of a Debian image boots with systemd."""

import os
import shlex
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

LOGIN_ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "LC_ALL": "C.UTF-8",
}
# The hierarchies in which systemd tracks services, on hybrid and on unified systems.
CGROUP_ROOTS = [root for root in map(Path, ["/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd"]) if root.is_dir()] or [
    Path("/sys/fs/cgroup")
]
MIN_POLL_INTERVAL = 0.1


def run_command(*command, fails=False, **options):
    """Return stdout, and stderr too if the command is expected to fail. `fails=None` accepts any exit code."""
    arguments = list(map(str, command))
    process = subprocess.run(arguments, capture_output=True, text=True, check=False, timeout=300, **options)
    output = process.stdout + process.stderr
    assert fails in (None, bool(process.returncode)), f"{shlex.join(arguments)} exited {process.returncode}: {output}"
    return output if fails else process.stdout


def wait_until(condition, timeout=30):
    """Return the first true result of `condition`. An AssertionError counts as false until `timeout` expires."""
    deadline = time.monotonic() + timeout
    while True:
        start = time.monotonic()
        try:
            result = condition()
            assert result, f"The condition is still false after {timeout} s."
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        # Several labs share the CPU, so an expensive condition is polled less often.
        time.sleep(min(max(MIN_POLL_INTERVAL, 3 * (time.monotonic() - start)), 1))


class Namespace:
    def __init__(self, name, stack):
        self.name = name
        self.netns = f"cloudnet-lab-{os.getpid()}-{id(stack):x}-{name}"
        self.netns_path = f"/run/netns/{self.netns}"
        self.command_prefix = ["nsenter", f"--net={self.netns_path}"]
        run_command("ip", "netns", "add", self.netns)
        stack.callback(run_command, "ip", "netns", "delete", self.netns)
        self.run_ip("link set lo up")

    def run_ip(self, *commands):
        return run_command("ip", "-netns", self.netns, "-batch", "-", input="\n".join(commands))

    def run_in_network(self, *command, **options):
        """Run a program of the test machine in this network namespace."""
        return run_command(*self.command_prefix, *command, **options)

    @contextmanager
    def enter_network(self):
        """Sockets, threads and processes that the calling thread creates in this context belong to the namespace."""
        with open("/proc/thread-self/ns/net") as original, open(self.netns_path) as target:
            os.setns(target, os.CLONE_NEWNET)
            try:
                yield
            finally:
                os.setns(original, os.CLONE_NEWNET)

    def read_tcp(self, address, port):
        """Return the greeting of a TCP server, or None."""
        try:
            with self.enter_network(), socket.create_connection((address, port), 1) as connection:
                return connection.recv(64).decode()
        except OSError:
            return None


class Machine(Namespace):
    def __init__(self, name, image, directory, stack):
        super().__init__(name, stack)
        self._console_file = directory / f"{name}.console"
        self._supervisor = None
        self._environment = {}
        disk = directory / name
        disk.mkdir()
        run_command("mount", "-t", "tmpfs", "tmpfs", disk)
        stack.callback(run_command, "umount", "--lazy", disk)
        self.root, upper, work = (disk / part for part in ("root", "upper", "work"))
        for path in (self.root, upper, work):
            path.mkdir()
        layers = f"lowerdir={image},upperdir={upper},workdir={work}"
        run_command("mount", "-t", "overlay", "overlay", "-o", layers, self.root)
        stack.callback(self.power_off)
        self.write_file("/etc/hostname", name)
        self.write_file("/etc/hosts", f"127.0.0.1 localhost {name}\n")

    @property
    def is_running(self):
        return self._supervisor is not None

    def get_path(self, path):
        """The path on the test machine. While the host runs, it includes the host's own mounts, such as /run."""
        return Path(f"/proc/{self.pid}/root" if self.is_running else self.root) / path.lstrip("/")

    def write_file(self, path, text):
        file = self.get_path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def read_file(self, path):
        return self.get_path(path).read_text()

    def has_file(self, path):
        return self.get_path(path).exists(follow_symlinks=False)

    def enable_unit(self, name):
        run_command("systemctl", f"--root={self.root}", "enable", name)

    def set_environment(self, variables):
        """Set variables for services, SSH sessions and sudo. Call it before the first boot."""
        self._environment = variables
        assignments = [f"{name}={value}" for name, value in variables.items()]
        self.write_file("/etc/systemd/system.conf", f"[Manager]\nDefaultEnvironment={' '.join(assignments)}\n")
        self.write_file("/etc/environment", "".join(f"{assignment}\n" for assignment in assignments))
        self.write_file("/etc/sudoers.d/environment", "Defaults env_file=/etc/environment\n")

    def run(self, *command, **options):
        """Run a command on the host as root, without using its network."""
        assert self.is_running, f"{self.name} is powered off."
        variables = [f"{name}={value}" for name, value in (LOGIN_ENVIRONMENT | self._environment).items()]
        enter = ["nsenter", "--target", self.pid, "--all", "--root", "--wd"]
        return run_command(*enter, "env", "-i", *variables, *command, **options)

    def run_shell(self, script, **options):
        return self.run("sh", "-ec", script, **options)

    def boot(self):
        for root in CGROUP_ROOTS:
            (root / self.netns).mkdir()
        enter_cgroups = "".join(f"echo $$ > {root}/{self.netns}/cgroup.procs; " for root in CGROUP_ROOTS)
        options = f"--directory={self.root} --machine={self.netns} --network-namespace-path={self.netns_path}"
        # The agent, keepalived and FRR need these privileges, which root has on a VM.
        options += " --capability=CAP_BPF,CAP_IPC_LOCK,CAP_NET_ADMIN --system-call-filter=bpf"
        options += " --register=no --keep-unit --console=passive --link-journal=no --resolv-conf=off --timezone=off"
        # The variable makes the namespace's /proc/sys/net writable.
        command = f"{enter_cgroups}SYSTEMD_NSPAWN_API_VFS_WRITABLE=network exec systemd-nspawn --quiet --boot {options}"
        with self._console_file.open("w") as console:
            self._supervisor = subprocess.Popen(
                ["sh", "-c", command], stdin=subprocess.DEVNULL, stdout=console, stderr=console
            )
        self.pid = wait_until(self._find_systemd, 60)
        wait_until(lambda: self.run("systemctl", "is-active", "multi-user.target"), 90)

    def power_off(self, *, gracefully=False):
        if not self.is_running:
            return
        os.kill(self.pid, signal.SIGRTMIN + 4 if gracefully else signal.SIGKILL)
        self._clean_up()

    def complete_reboot(self):
        """A system that reboots itself only stops. Boot it again if it has."""
        if self.is_running and self._supervisor.poll() is not None:
            self._clean_up()
            self.boot()

    def _clean_up(self):
        self._supervisor.wait(90)
        self._supervisor = None
        for root in CGROUP_ROOTS:
            wait_until(lambda root=root: not run_command("find", root / self.netns, "-depth", "-type", "d", "-delete"))
        self._reset_network()

    def send_signal(self, pid_file, signal_name):
        self.run_shell(f"kill -{signal_name} $(cat {pid_file})")

    def _reset_network(self):
        """The namespace outlives the system. Remove the state that a real reboot would lose."""
        script = """
            ip address flush dev lo; ip link set lo down; ip link set lo up
            for family in -4 -6; do
                ip $family rule flush; ip $family rule add preference 32766 table main
                for table in $(ip $family route show table all | grep -oP 'table \\K[0-9]+' | sort -u); do
                    ip $family route flush table $table
                done
            done
            nft flush ruleset
            sysctl net.ipv4.ip_nonlocal_bind=0 net.ipv6.ip_nonlocal_bind=0
        """
        self.run_in_network("sh", "-ec", script)

    def _find_systemd(self):
        assert self._supervisor.poll() is None, self._console_file.read_text()
        pid = self._supervisor.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            has_socket = Path(f"/proc/{child}/root/run/systemd/private").exists()
            if has_socket and Path(f"/proc/{child}/comm").read_text() == "systemd\n":
                return int(child)
        return None
