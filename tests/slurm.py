"""A Slurm cluster of one node, for a process that is root of a network of its own."""

import contextlib
import os
import socket
import subprocess

from workers import wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={directory}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={directory}
SlurmdSpoolDir={directory}
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MailProg=/bin/true
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def is_idle():
    return subprocess.run(["sinfo", "-ho", "%t"], capture_output=True, text=True, check=False).stdout == "idle\n"


@contextlib.contextmanager
def running_slurm(directory):
    directory.mkdir()
    key, address = directory / "munge.key", directory / "munge.socket"
    key.write_bytes(os.urandom(64))
    key.chmod(0o600)
    (directory / "slurm.conf").write_text(CONFIGURATION.format(host=socket.gethostname(), directory=directory))
    os.environ["SLURM_CONF"] = str(directory / "slurm.conf")

    # Without an address besides 127.0.0.1, getaddrinfo would say that there is no IPv4.
    subprocess.run(["ip", "addr", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    files = [f"--{name}-file={directory}/munge.{name}" for name in ("key", "pid", "seed")]

    with contextlib.ExitStack() as stack:
        log = stack.enter_context((directory / "log").open("w"))
        for command in (["munged", "-F", "-f", f"--socket={address}", *files], ["slurmctld", "-D"], ["slurmd", "-D"]):
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.kill)
            wait_until(address.exists)
        wait_until(is_idle)
        yield
